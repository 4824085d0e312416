"""The algorithms of minionpy, among them the winners of the CEC competitions."""

import re
from collections.abc import Collection, Mapping
from functools import cache
from typing import Any

from heurika.core.task import Search, Task
from heurika.optimizers.operators.adapter import Adapter, NativeProblem
from heurika.optimizers.operators.own_loop import Evaluate, as_generator

#: Those whose class has another name than the one that minionpy's Minimizer takes.
_CLASSES = {"DE": "Differential_Evolution", "DA": "Dual_Annealing"}
#: Those that move from one point, and so need to be given one.
_LOCAL = ("NelderMead", "DA", "L_BFGS", "L_BFGS_B", "GradientDescent")
#: Those that start again once their points are within ``x_tol``, where the others would stop.
_RESTARTING = ("ARRDE", "BIPOP_aCMAES", "RCMAES")


class Minion(Adapter):
    """Any algorithm of minionpy, as in minion:algorithm=RDEX. Constraints are a penalty.

    >>> Minion(algorithm="jSO", population_size=50).title
    'jSO from minionpy'
    """

    name = "minion"
    requires = ("minionpy",)
    install = "pip install minionpy"
    citation = r"""@misc{muzakka2025minion,
  author = {Muzakka, K. F. and M{\"o}ller, S. and Finsterbusch, M.},
  title = {Minion: A high-performance derivative-free optimization library designed for solving
  complex optimization problems},
  howpublished = {Zenodo}, doi = {10.5281/zenodo.14794239}, year = {2025}
}"""

    algorithm: str = "ARRDE"

    @classmethod
    @cache
    def algorithms(cls) -> Mapping[str, Any]:
        import minionpy

        names = {long: short for short, long in _CLASSES.items()}
        classes = set(minionpy.MinimizerBase.__subclasses__()) - {minionpy.Minimizer}
        return {names.get(each.__name__, each.__name__): each for each in classes}

    def setting_names(self) -> Collection[str]:
        # They go to the C++ as a dict, and only the docstring's table of defaults lists them.
        return re.findall(r'"(\w+)"\s*:', self.chosen.__init__.__doc__ or "")

    def library_search(self, task: Task, seed: int) -> Search:
        from minionpy import Minimizer

        problem = NativeProblem(task)
        bounds = list(zip(problem.low.tolist(), problem.high.tolist(), strict=True))
        local = self.algorithm in _LOCAL
        start = problem.initial(1) if local else problem.starts(1)
        x0 = None if start is None else start.tolist()
        options = ({} if self.algorithm in _RESTARTING else {"x_tol": -1.0}) | self.settings

        def run(evaluate: Evaluate) -> None:
            ended = False

            def objective(X: list[list[float]]) -> list[float]:
                nonlocal ended
                try:
                    if X:
                        evaluate(problem.to_cube(X))
                        return list(problem.penalised()[:, 0].tolist())
                except GeneratorExit:
                    if not local:  # those would print the stack, so `callback` stops them
                        raise
                    ended = True
                return [0.0] * len(X)

            callback = (lambda _: ended) if local else None
            Minimizer(
                objective, bounds, x0, self.algorithm, task.budget, callback, seed, options
            ).optimize()

        return (yield from as_generator(run))

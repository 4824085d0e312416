"""The algorithms of Nevergrad."""

import threading
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import numpy as np

from heurika.core.arrays import Floats
from heurika.core.space import Space
from heurika.core.task import Search, Task
from heurika.optimizers.operators.adapter import Adapter, NativeProblem

_METAMODELS_FLOAT = "nevergrad.optimization.metamodel.float"


class Nevergrad(Adapter):
    """Any algorithm of Nevergrad, as in nevergrad:algorithm=TwoPointsDE.

    Choices and bits are its own discrete variables. Constraints are a penalty.

    >>> Nevergrad(algorithm="NGOpt").requires
    ('nevergrad',)
    """

    name = "nevergrad"
    requires = ("nevergrad",)
    install = "pip install nevergrad"
    multi_objective = True
    citation = """@misc{rapin2018nevergrad,
  author = {Rapin, J. and Teytaud, O.},
  title = {Nevergrad: A gradient-free optimization platform},
  howpublished = {github.com/facebookresearch/nevergrad}, year = {2018}
}"""

    algorithm: str = "NGOpt"

    @classmethod
    def algorithms(cls) -> Mapping[str, Any]:
        import nevergrad

        return dict(nevergrad.optimizers.registry)

    def setting_names(self) -> Collection[str]:
        return ()  # each name stands for one configuration

    def default_budget(self, space: Space) -> int:
        return super().default_budget(space) // 10  # each trial takes about a millisecond

    def library_search(self, task: Task, seed: int) -> Search:
        problem = NativeProblem(task)
        variables = _Variables(problem)
        variables.parametrization.random_state = np.random.RandomState(seed)
        size = 1 if getattr(self.chosen, "no_parallelization", False) else task.batch_size
        optimizer = self.chosen(variables.parametrization, task.budget, size)
        started: set[Any] = set()
        told: Iterable[tuple[Any, list[float]]] = ()
        try:
            while True:
                before = set(threading.enumerate())
                with _mended(seed):
                    for candidate, values in told:
                        optimizer.tell(candidate, values if values[1:] else values[0])
                    candidates = [optimizer.ask() for _ in range(size)]
                started |= set(threading.enumerate()) - before
                yield problem.to_cube([variables.read(each.value) for each in candidates])
                told = zip(candidates, problem.penalised().tolist(), strict=True)
        finally:
            # It runs other libraries' loops in threads, which it stops only when it is collected.
            for thread in started:
                if type(thread).__module__.startswith("nevergrad"):
                    thread.stop()
                    thread.join()


@contextmanager
def _mended(seed: int) -> Iterator[None]:
    """Its metamodels call float on arrays, which numpy 2.4 refuses; cma seeds by the clock."""
    from cma import fmin

    def seeded(*arguments: Any, options: dict[str, Any], **others: Any) -> Any:
        own = {"seed": np.nan, "randn": np.random.RandomState(seed).randn}  # it runs in a thread
        return fmin(*arguments, options=options | own, **others)

    with (
        patch(_METAMODELS_FLOAT, lambda one: np.asarray(one).item(), create=True),
        patch("cma.fmin", seeded),
    ):
        yield


class _Variables:
    """One array for the ranges, and one for the choices of each number of options."""

    def __init__(self, problem: NativeProblem) -> None:
        from nevergrad import p

        # It samples around its start, and covers the box only from the centre.
        starts = problem.starts(1)
        start = problem.low / 2 + problem.high / 2 if starts is None else starts[0]
        self._size, self._groups = len(start), dict[tuple[float, ...], list[int]]()
        for coordinate in range(self._size):
            options = tuple(problem.options.get(coordinate, ()))
            self._groups.setdefault(options, []).append(coordinate)
        parts = []
        for options, group in self._groups.items():
            if options:
                part = p.TransitionChoice(options, repetitions=len(group), ordered=False)
                if starts is not None:
                    nearest = np.abs(start[group, None] - options).argmin(axis=1)
                    part.value = tuple(options[position] for position in nearest)
            else:
                part = p.Array(
                    init=start[group], lower=problem.low[group], upper=problem.high[group]
                )
            parts.append(part)
        self.parametrization = p.Tuple(*parts) if parts[1:] else parts[0]

    def read(self, value: Any) -> Floats:
        x = np.empty(self._size)
        parts = value if len(self._groups) > 1 else [value]
        for group, part in zip(self._groups.values(), parts, strict=True):
            x[group] = part
        return x

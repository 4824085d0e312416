"""The default optimizer, which chooses among the others."""

from heurika.core.optimizer import Optimizer
from heurika.core.task import Search, Task
from heurika.optimizers.cmaes import CMAES

#: The largest budget that is spent on a Gaussian process.
MOST_BAYES_TRIALS = 300


class Auto(Optimizer):
    """Choose an algorithm from the space and the budget.

    >>> import heurika as hk
    >>> hk.minimize(lambda x: ((x - 1) ** 2).sum(), [(-5, 5)] * 2, seed=0).params.round(4).tolist()
    [1.0, 1.0]
    """

    name = "auto"
    multi_objective = True

    def search(self, task: Task) -> Search:
        yield from task.run(_choice(task))
        return None


def _choice(task: Task) -> Optimizer:
    # Each is imported only when chosen, since some load scipy.
    if len(task.trials.directions) > 1:
        from heurika.optimizers.nsga2 import NSGA2

        return NSGA2()
    if task.space.size <= task.budget:
        from heurika.optimizers.grid import Grid

        return Grid()
    if task.space.named and task.budget <= MOST_BAYES_TRIALS:
        from heurika.optimizers.bayes import Bayes

        return Bayes()
    return CMAES()

"""The default optimizer, which chooses among the others."""

from heurika.core.optimizer import Optimizer
from heurika.core.task import Search, Task
from heurika.optimizers.novelty import EXHAUSTED
from heurika.optimizers.portfolio import Portfolio

#: The largest budget that is spent on a Gaussian process.
MOST_BAYES_TRIALS = 300


class Auto(Optimizer):
    """Choose from the space and the budget: the default.

    Several objectives go to `nsga2`, a finite space that the budget covers to `grid`, and named
    parameters with at most 300 trials to `bayes`. Anything else gets a quasi-Newton descent,
    searches along the coordinates, and restarts of CMA-ES.

    >>> import heurika as hk
    >>> hk.minimize(lambda x: ((x - 1) ** 2).sum(), [(-5, 5)] * 2, seed=0).params.round(4).tolist()
    [1.0, 1.0]
    """

    name = "auto"
    multi_objective = True

    def search(self, task: Task) -> Search:
        yield from task.run(choose(task))
        return EXHAUSTED  # none of them has another reason to end before the budget does


def choose(task: Task) -> Optimizer:
    """The optimizer for this task. The rarer ones are imported on demand, since some load scipy."""
    if len(task.trials.directions) > 1:
        from heurika.optimizers.nsga2 import NSGA2

        return NSGA2()
    if task.space.size <= task.budget:
        from heurika.optimizers.grid import Grid

        return Grid()
    if task.space.named and task.budget <= MOST_BAYES_TRIALS:
        from heurika.optimizers.bayes import Bayes

        return Bayes()
    return Portfolio()

"""Random search."""

from heurika.core.optimizer import Optimizer
from heurika.core.task import Search, Task


class Random(Optimizer):
    """Independent uniform draws: the baseline that any other algorithm has to beat.

    >>> import heurika as hk
    >>> hk.minimize(lambda x: x[0], [(0, 1)], optimizer=Random(), seed=0).value < 0.01
    True
    """

    name = "random"
    adaptive = False
    multi_objective = True

    def search(self, task: Task) -> Search:
        # No draw depends on a loss, so large batches change nothing but the overhead.
        size = max(task.batch_size, 100)
        while True:
            yield task.rng.uniform(-1, 1, (size, task.dimensions))

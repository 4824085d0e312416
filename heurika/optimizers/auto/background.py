"""Work for the workers that would otherwise wait for the slowest of a batch."""

import math

import numpy as np

from heurika.core.arrays import Floats, largest_size
from heurika.core.optimizer import Optimizer
from heurika.core.task import Search, Task
from heurika.optimizers.operators.bounds import halfway_back
from heurika.optimizers.operators.differential import binomial_mask

#: A batch is this share of the candidates in flight. The rest occupy the workers while it ends.
#: At a half, each trial achieves a little more, but 8 workers can be idle over a fifth of the time.
BATCH_SHARE = 0.375


class WithBackground(Optimizer):
    """An optimizer with batches smaller than the flight, and an evolution to fill the rest.

    Trials are told in order, so what is proposed does not depend on how long each takes.
    """

    name = ""  # it adds nothing to the names of stages

    optimizer: Optimizer

    def search(self, task: Task) -> Search:
        trials, seen, size = task.trials, len(task.trials), 10 + task.dimensions
        members, losses = np.empty((0, task.dimensions)), np.empty(0)
        child = task.spawn(self.optimizer, shared=True)
        child.task.batch_size = min(task.batch_size, math.ceil(BATCH_SHARE * task.in_flight))
        while (points := child.ask()) is not None:
            task.stage = ""
            yield from child.submit(points)
            task.stage = "background"
            while child.waiting:
                # The members are the best of all trials, whoever proposed them.
                losses = np.r_[losses, trials.losses[seen:]]
                members = np.vstack([members, trials.points_of(slice(seen, None))])
                kept, seen = np.unique(losses, return_index=True)[1][:size], len(trials)
                if len(kept) == size and largest_size(members[kept] - members[kept[0]]) < 1e-9:
                    kept = kept[:0]  # they are all alike, so it begins again
                members, losses = members[kept], losses[kept]
                count = min(task.in_flight - len(task.pending), task.room)
                yield from task.submit(children(members, count, task.rng))
        return child.reason


def children(members: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Current-to-pbest/1, on members that are in order of loss; at random while they are few."""
    if len(members) < 5 + members.shape[1] // 2:
        return rng.uniform(-1, 1, (count, members.shape[1]))
    parents, first, second = members[rng.integers(len(members), size=(3, count))]
    pbest = members[rng.integers(len(members) // 5, size=count)]
    mutants = parents + rng.uniform(0.5, 1, (count, 1)) * (pbest - parents + first - second)
    taken = binomial_mask(rng.random(mutants.shape), 0.9)
    return halfway_back(np.where(taken, mutants, parents), parents)

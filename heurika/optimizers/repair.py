"""Keeping any optimizer to constraints that are known in advance."""

from typing import Any

import numpy as np

from heurika.core.arrays import Floats
from heurika.core.optimizer import Optimizer
from heurika.core.task import Search, Task
from heurika.optimizers.bayes.search import SAMPLE, AcquisitionSearch, features, untried

_BISECTIONS = 12


class Repair(Optimizer):
    """Runs an optimizer, and moves each point that breaks a constraint to an allowed one nearby.

    The optimizer reads the moved point back. One that looks at ``task.constraints`` needs no help.
    """

    optimizer: Any
    constraints: Any
    multi_objective = True

    def search(self, task: Task) -> Search:
        task.constraints, trials, space = self.constraints, task.trials, task.space
        search = AcquisitionSearch(space, task.rng.spawn(1)[0], self.constraints)
        child = task.spawn(self.optimizer, shared=True, rng=task.rng)

        while (asked := child.ask()) is not None:
            earlier = trials.find(space.resolve(asked))
            new = (earlier < 0) | (earlier >= task.account.measured)  # the others cost nothing
            points, tried = np.array(asked), features(space, trials.codes)
            if (broken := new & ~search.allows(points)).any():
                points[broken] = _onto_boundary(points[broken], search)
            # Points that are moved may coincide, and an experiment is not made twice.
            repeats = new & ~untried(rows := search.encode(points), tried)
            others = search.draw(int(repeats.sum()), np.vstack([tried, rows]))
            if len(others) < repeats.sum():
                if len(last := np.vstack([points[new & ~repeats], others])):
                    yield last
                return "every allowed candidate has been tried"
            points[repeats] = others
            yield from child.evaluate(points)
        return child.reason


def _onto_boundary(outside: Floats, search: AcquisitionSearch) -> Floats:
    """The last allowed point on the way to each, from the nearest of a sample of allowed ones."""
    allowed = search.sample(SAMPLE)
    inside = allowed[[np.square(allowed - point).sum(axis=1).argmin() for point in outside]]
    for _ in range(_BISECTIONS):
        middle = search.on_equations((inside + outside) / 2)
        met = search.allows(middle)[:, None]
        inside, outside = np.where(met, middle, inside), np.where(met, outside, middle)
    return inside

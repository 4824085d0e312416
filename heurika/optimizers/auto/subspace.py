"""Searching a few coordinates as a problem of their own."""

from collections.abc import Generator
from contextlib import closing, suppress

import numpy as np

from heurika.core.arrays import Floats, Indices
from heurika.core.lean_trials import LeanTrials
from heurika.core.optimizer import Optimizer
from heurika.core.parameters import Integer
from heurika.core.space import Space
from heurika.core.task import Task
from heurika.optimizers.operators.bins import bin_widths


def run_within(
    task: Task, group: Indices, optimizer: Optimizer, budget: int
) -> Generator[Floats, Floats, None]:
    """Run an optimizer on these coordinates, with the others as they are in the best trial.

    It sees a space of those coordinates alone, and trials that begin with that best one.
    """
    trials, base, first = task.trials, task.trials.best_point, task.trials.proposed
    if len(group) == task.dimensions:  # a second store of trials would only take memory
        yield from task.run(optimizer, budget, start=base)
        return
    widths = bin_widths(task.space)[group]
    space = Space([Integer(1, round(2 / width)) if width else (-1, 1) for width in widths])
    seen = LeanTrials(space, trials.directions)
    seen.add(base[None, group], base[None, group], trials.outcomes(np.array([trials.best])))
    part = Task(seen, min(budget, task.remaining), task.rng.spawn(1)[0], task.batch_size)
    with closing(part.run(optimizer)) as search, suppress(StopIteration):
        batch = next(search)
        while True:
            points = base[None].repeat(len(batch), axis=0)
            points[:, group] = batch
            task.stage = seen.log.stage
            yield points
            losses = seen.add(batch, batch, trials.outcomes(task.last_trials))
            seen.proposed = 1 + trials.proposed - first  # the background spends its budget too
            batch = search.send(losses)
    task.stage = ""

"""The schedule that `auto` follows for one objective, when the budget allows a real search.

1. The starting points and a Latin hypercube take a fiftieth of the budget, and at most 100 trials.
2. `independent_groups` finds whether the loss is a sum of terms with no parameter in common.
3. If it is, each term is a smaller problem. Lone parameters get line searches. Each group of
   several gets a few descents and, unless they agree, a `Relay` of its own.
4. The whole problem gets a `Relay`, with all that remains.
"""

from collections.abc import Generator

import numpy as np

from heurika.core.arrays import Floats, Indices
from heurika.core.optimizer import Optimizer
from heurika.core.task import Search, Task
from heurika.optimizers.auto.descents import descents
from heurika.optimizers.auto.interactions import independent_groups
from heurika.optimizers.auto.refinement import Refinement
from heurika.optimizers.auto.relay import Relay
from heurika.optimizers.auto.subspace import run_within
from heurika.optimizers.operators.neighbourhood import plain_coordinates

#: With fewer trials than this for each dimension, the 3 that look for groups are not spent.
SPLITTING_NEEDS = 25
#: The groups' share of the budget. The rest is for the whole, in case they only seemed independent.
GROUPS_SHARE = 0.9
#: A group needs no more search if this many descents from random points end at its best.
AGREEING = 3
#: With less, even in 2 dimensions, evolution takes trials that CMA-ES needs to converge.
LONG_ENOUGH_TO_EVOLVE = 1500


class Portfolio(Optimizer):
    """Split the problem where it can be split, and give each part every family of methods."""

    name = "portfolio"

    def search(self, task: Task) -> Search:
        task.stage = "sample"
        wanted = max(min(task.budget // 50, 100), task.batch_size, 2)
        yield task.initial(wanted if len(task.trials) < wanted else 1)  # `bayes` may have sampled
        if worth_splitting(task):
            task.stage = "interactions"
            groups = yield from independent_groups(task, task.remaining // 10)
            task.stage = ""
            yield from search_apart(task, groups)
        task.stage = ""
        yield from task.run(Relay(evolves=task.budget >= LONG_ENOUGH_TO_EVOLVE))
        return None


def worth_splitting(task: Task) -> bool:
    """Constraints and conditions tie parameters together in ways that the losses do not show."""
    tied = task.trials.violations.any() or task.space.conditions.needs
    affordable = task.remaining >= SPLITTING_NEEDS * task.dimensions
    return bool(affordable and not tied and plain_coordinates(task.space).all())


def search_apart(task: Task, groups: list[Indices]) -> Generator[Floats, Floats, None]:
    """Search the lone coordinates together, and then each larger group, unless it is the whole."""
    if lone := [group for group in groups if len(group) == 1]:
        share = task.remaining * len(lone) // task.dimensions
        yield from run_within(task, np.concatenate(lone), Refinement(effort=300), share)
    rugged = []
    for group in groups:
        if 1 < len(group) < task.dimensions and not (yield from is_one_basin(task, group)):
            rugged.append(group)
    needs = [len(group) ** 1.5 for group in rugged]  # difficulty grows faster than size
    budget = GROUPS_SHARE * task.remaining
    for group, need in zip(rugged, needs, strict=True):
        yield from run_within(task, group, Relay(), int(budget * need / sum(needs)))


def is_one_basin(task: Task, group: Indices) -> Generator[Floats, Floats, bool]:
    """Whether descents within a group all end alike. They may take half of its share."""
    trials, ends = task.trials, []
    share = task.remaining * len(group) // (2 * AGREEING * task.dimensions)
    for _ in range(AGREEING):
        first = len(trials)
        yield from run_within(task, group, descents(task, quota=1), share)
        ends.append(trials.losses[first:].min(initial=np.inf))
        lowest = trials.losses[trials.best]
        if max(ends) - lowest > 1e-9 * abs(lowest):
            return False
    return True

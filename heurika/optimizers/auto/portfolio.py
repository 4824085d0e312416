"""The schedule that `auto` follows for one objective, when the budget allows a real search.

1. The starting points and a Latin hypercube take a fiftieth of the budget, and at most 100 trials.
2. `independent_groups` finds whether the loss is a sum of terms with no parameter in common.
3. If it is, each term is a smaller problem. Lone parameters get line searches. Each group of
   several gets a few descents and, unless they agree, a `Cascade` of its own.
4. The whole problem gets a `Cascade`, with all that remains.
"""

from collections.abc import Generator

import numpy as np

from heurika.core.arrays import Floats, Indices, Mask
from heurika.core.losses import INFEASIBLE
from heurika.core.optimizer import Optimizer
from heurika.core.task import Search, Task
from heurika.optimizers.auto.cascade import Cascade, Refinement, descents
from heurika.optimizers.operators.bounds import bin_widths
from heurika.optimizers.operators.descents import resolution
from heurika.optimizers.operators.moves import plain_coordinates

#: After so many trials `auto` may choose again, as it does for a function that can be pruned.
FIRST_LOOK = 8
#: With fewer trials than this for each dimension, the 3 that look for groups are not spent.
SPLITTING_NEEDS = 25
#: The groups' share of the budget. The rest is for the whole, in case they only seemed independent.
GROUPS_SHARE = 0.9
#: A group needs no more search if this many descents from random points end at its best.
AGREEING = 3
#: With less, even in 2 dimensions, evolution takes trials that CMA-ES needs to converge.
LONG_ENOUGH_TO_EVOLVE = 1500
#: A smaller interaction than this share of the losses may be the error of floating-point sums.
ROUNDING = 1e-14


class Portfolio(Optimizer):
    """Split the problem where it can be split, and give each part every family of methods."""

    name = "portfolio"

    def search(self, task: Task) -> Search:
        task.stage = "sample"
        wanted = max(min(task.budget // 50, 100), task.batch_size, 2)
        first = max(FIRST_LOOK, task.batch_size, len(task.trials))
        sample = task.initial(wanted if len(task.trials) < wanted else 1)  # `bayes` may have begun
        yield sample[:first]
        if len(sample) > first:
            yield sample[first:]
        if worth_splitting(task):
            task.stage = "interactions"
            groups = yield from independent_groups(task, task.remaining // 10)
            task.stage = ""
            yield from search_apart(task, groups)
        task.stage = ""
        yield from task.run(Cascade(evolves=task.budget >= LONG_ENOUGH_TO_EVOLVE))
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
        yield from run_within(task, group, Cascade(), int(budget * need / sum(needs)))


def run_within(
    task: Task, group: Indices, optimizer: Optimizer, budget: int
) -> Generator[Floats, Floats, None]:
    """Run an optimizer on these coordinates, with the others as they are in the best trial."""
    if len(group) == task.dimensions:  # a second store of trials would only take memory
        yield from task.run(optimizer, budget, start=task.trials.best_point)
        return
    child = task.spawn(optimizer, min(budget, task.remaining), coordinates=group)
    while (points := child.ask()) is not None:
        yield from child.evaluate(points)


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


def independent_groups(task: Task, budget: int) -> Generator[Floats, Floats, list[Indices]]:
    """Groups of coordinates such that the loss is a sum, with a term for each.

    It takes 3 trials a coordinate if all interact. What ``budget`` cannot part stays together.
    """
    trials, dimensions = task.trials, task.dimensions
    whole: list[Indices] = [np.arange(dimensions)]
    if dimensions == 1:
        return whole
    first = len(trials)
    here, loss = trials.best_point, float(trials.losses[trials.best])
    # Half of the range away, a choice is sure to differ. But a real may have that as its period.
    shifts = np.where(bin_widths(task.space), 1, task.rng.uniform(0.7, 1.3, dimensions))
    there = (here + shifts + 1) % 2 - 1

    def moved(masks: Mask) -> Floats:
        return np.where(masks, there, here)

    each = np.eye(dimensions, dtype=bool)
    found = yield np.vstack([moved(each), moved(~each), there])
    if max(found.max(), loss) >= INFEASIBLE:
        return whole
    alone, others, together = found[:dimensions], found[dimensions:-1], found[-1]
    linked = interact(loss, alone, others, together)
    groups, rest = list(np.flatnonzero(~linked)[:, None]), np.flatnonzero(linked)
    while len(rest):
        group, rest = rest[:1], rest[1:]
        while len(rest):
            if len(trials) + len(rest) >= first + budget:
                return [*groups, np.r_[group, rest]]
            mask = each[group].any(axis=0)
            found = yield moved(np.vstack([mask, mask | each[rest]]))
            joining = interact(loss, found[0], alone[rest], found[1:]) | (found[1:] >= INFEASIBLE)
            if not joining.any():
                break
            group, rest = np.r_[group, rest[joining]], rest[~joining]
        groups.append(group)
    return groups


def interact(neither: float, first: Floats, second: Floats, both: Floats) -> Mask:
    """Whether two moves interact, given the losses after neither, each and both.

    >>> interact(1, np.array([3, 3]), np.array([2, 2]), np.array([4, 5])).tolist()
    [False, True]
    """
    losses = np.array(np.broadcast_arrays(neither, first, second, both), float).T
    rounding = resolution(losses.ravel()).reshape(losses.shape) / 2 + ROUNDING * np.abs(losses)
    return np.asarray(np.abs(both - first - second + neither) > rounding.sum(axis=1))

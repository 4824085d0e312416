"""Grid search."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from pydantic import Field

from heurika.core.arrays import Floats
from heurika.core.errors import InputError
from heurika.core.optimizer import Optimizer
from heurika.core.space import Space
from heurika.core.task import Search, Task
from heurika.optimizers.operators.seen import SeenCandidates

#: How many values each parameter takes.
Shape: TypeAlias = list[int]
#: The coordinates of those values, for each parameter that varies, by its position.
Axes: TypeAlias = dict[int, Floats]

DEFAULT_LEVELS = 10
MAX_UNBUDGETED_CELLS = 1_000_000
_DRAWN_AT_ONCE = 100_000
_BATCH = 1000  # large, since an objective may share work among the candidates of a batch


class Grid(Optimizer):
    """Every cell of a grid once, in random order.

    With no budget it runs the whole grid, of at most a million cells. A smaller budget thins the
    numbers evenly, ends included, to the coarsest grid that has a cell for each trial.

    >>> import heurika as hk
    >>> space = {"n": hk.Integer(0, 100), "sign": ["+", "-"]}
    >>> result = hk.minimize(lambda n, sign: n, space, optimizer=Grid(), budget=10)
    >>> sorted(set(result.trials["n"]))
    [0, 25, 50, 75, 100]
    """

    name = "grid"
    adaptive = False
    multi_objective = True
    levels: int | None = Field(
        None, ge=2, description="Values of each real. By default 10, or what a budget allows."
    )

    def default_budget(self, space: Space) -> int:
        cells = int(space.conditions.count(whole_shape(space, self.levels or DEFAULT_LEVELS)))
        if cells > MAX_UNBUDGETED_CELLS:
            raise InputError(
                f"the whole grid has more than {MAX_UNBUDGETED_CELLS:,} cells; "
                "give a budget to thin it to, or use another optimizer"
            )
        return cells

    def search(self, task: Task) -> Search:
        space, budget = task.space, task.remaining
        whole = whole_shape(space, self.levels or DEFAULT_LEVELS)
        seen = SeenCandidates(space)
        tried = len(seen.admit(task.trials.points))
        if budget <= space.conditions.count(whole) <= budget + tried:
            shape = whole
        elif space.conditions.count(whole) > budget:
            shape = fitted_shape(space, coarsest_shape(space), whole, budget)
        else:
            shape = fitted_shape(space, whole, whole_shape(space, self.levels or budget), budget)
        axes = {
            position: each.grid(shape[position], task.rng)
            for position, each in enumerate(space.parameters.values())
            if each.size > 1
        }
        size = max(task.batch_size, _BATCH)
        for cells in shuffled_cells(seen, axes, space.conditions.count(shape), tried, task):
            for first in range(0, len(cells), size):
                yield cells[first : first + size]
        return "the grid is complete"


def whole_shape(space: Space, levels: int) -> Shape:
    """Every value of what is discrete, and so many of each real."""
    return [each.grid_size(levels) for each in space.parameters.values()]


def coarsest_shape(space: Space) -> Shape:
    """As few values as each parameter allows, but all of one that a condition depends on."""
    parents = {parent for needs in space.conditions.needs.values() for parent in needs}
    return [
        int(each.size) if position in parents else each.coarsest_grid_size()
        for position, each in enumerate(space.parameters.values())
    ]


def fitted_shape(space: Space, least: Shape, most: Shape, budget: int) -> Shape:
    """Grow the axes in turn from ``least`` towards ``most``, until the cells cover the budget."""

    def shape(step: int) -> Shape:
        rounds, ahead = divmod(step, len(least))
        return [min(max(rounds + (i < ahead), least[i]), most[i]) for i in range(len(least))]

    def covers(step: int) -> bool:
        return space.conditions.count(shape(step)) >= budget

    return shape(bisect_left(range(budget * len(least)), True, key=covers))


def shuffled_cells(
    seen: SeenCandidates, axes: Axes, count: float, tried: int, task: Task
) -> Iterator[Floats]:
    """The untried cells, in pieces. They are listed only once a tenth of them are wanted.

    So memory follows the trials that are made, and not a budget that a time limit will cut short.
    """
    while count > 10 * (tried + (wanted := min(task.remaining, _DRAWN_AT_ONCE))):
        yield some_cells(seen, axes, wanted, task.rng)
        tried += wanted
    cells = task.rng.permutation(every_cell(task.space, axes))
    yield cells[seen.admit(cells)] if tried else cells


def every_cell(space: Space, axes: Axes) -> Floats:
    """The points of all cells. A parameter multiplies only the cells in which it is active."""
    cells = np.zeros((1, space.dimensions))
    for position in filter(axes.__contains__, space.conditions.order):
        active = space.conditions.active(position, space.resolve(cells))
        multiplied = cells[active].repeat(len(axes[position]), axis=0)
        multiplied[:, space.blocks[position].coordinates] = np.tile(
            axes[position], (active.sum(), 1)
        )
        cells = np.vstack([cells[~active], multiplied])
    return cells


def some_cells(seen: SeenCandidates, axes: Axes, count: int, rng: np.random.Generator) -> Floats:
    """The points of so many different cells, from a grid with too many to list."""
    found: list[Floats] = []
    while (missing := count - sum(map(len, found))) > 0:
        drawn = np.hstack([rng.choice(values, count) for values in axes.values()])
        found.append(drawn[seen.admit(drawn, missing)])
    return np.vstack(found)

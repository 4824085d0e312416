"""Drawing bags. A bag is stored as the rows that it leaves out, which are the fewer."""

from numbers import Real

import numpy as np

from heurika.core.arrays import Floats, Indices, Mask
from heurika.core.errors import InputError
from heurika.surrogates.solvers.compiling import compiled

SIZE = 0.66


def checked_size(size: object) -> float:
    if not isinstance(size, Real) or not 0 < float(size) < 1:
        raise InputError(f"size is a bag's share of the rows, between 0 and 1; not {size!r}")
    return float(size)


def groups_left_out(groups: int, size: float) -> int:
    """How many of so many groups a bag lacks. It lacks at least one, and keeps at least two."""
    return min(max(groups - round(size * groups), 1), groups - 2)


def draw_left_out(
    groups: Indices, size: float, bags: int, rng: np.random.Generator, excluded: Mask
) -> Indices:
    """The rows that each bag leaves out, in order and padded with -1.

    A group is in or out as a whole, and a group with a ``excluded`` row is always out.

    >>> groups, excluded = np.array([0, 0, 1, 2, 3]), np.arange(5) == 4
    >>> left_out = draw_left_out(groups, 0.66, 50, np.random.default_rng(0), excluded)
    >>> np.unique(left_out, axis=0).tolist()
    [[0, 1, 4], [2, 4, -1], [3, 4, -1]]
    """
    free = np.setdiff1d(groups, groups[excluded])
    uniform = rng.random((bags, groups_left_out(len(free), size)))
    left_out, width = _draw(groups, free, uniform)
    return np.ascontiguousarray(left_out[:, :width])


@compiled
def _draw(groups: Indices, free: Indices, uniform: Floats) -> tuple[Indices, int]:
    bags, count = uniform.shape
    left_out = np.full((bags, len(groups) + 1), -1, np.int32)
    is_out = np.ones(len(groups), np.uint8)
    width = 0
    for bag in range(bags):
        for place in range(len(free)):
            is_out[free[place]] = 0
        for place in range(count):  # the first steps of a Fisher-Yates shuffle
            other = place + int(uniform[bag, place] * (len(free) - place))
            free[place], free[other] = free[other], free[place]
            is_out[free[place]] = 1
        filled = 0
        for row in range(len(groups)):  # always writing is quicker than a random branch
            left_out[bag, filled] = row
            filled += is_out[groups[row]]
        left_out[bag, filled] = -1
        width = max(width, filled)
    return left_out, width

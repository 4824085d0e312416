"""Numbers such as -999 that an instrument or a database writes where it has no value."""

import re
from collections.abc import Hashable, Mapping

import numpy as np

from heurika.core.arrays import Floats

_NINES = re.compile(r"-99+(?:\.9+)?|999+(?:\.9+)?|-?9\.9\d*e\+\d\d|-?1e\+(?:[3-9]\d)|-32768")


def find_markers(columns: Mapping[Hashable, Floats]) -> dict[Hashable, float]:
    """The marker of each column that has one.

    It lies far from the column's other values, and is all nines, or is a negative number that
    also stands apart in another column of the same row, or is a round one that recurs.

    >>> find_markers({"T": np.array([21, -999, 25, 23.5]), "x": np.array([0, 0, 7, 8.0])})
    {'T': -999.0}
    """
    apart = [(name, end) for name, values in columns.items() for end in _far_ends(values)]
    sharing: dict[float, Floats] = {}
    for name, end in apart:
        sharing[end] = sharing.get(end, 0) + (columns[name] == end) * 1.0
    return {
        name: end
        for name, end in apart
        if _NINES.fullmatch(f"{end:.10g}")
        or (end < 0 and _is_filler(columns[name], end, sharing[end]))
    }


def _is_filler(values: Floats, end: float, sharing: Floats) -> bool:
    """``sharing`` counts, for each row, the columns in which ``end`` stands apart."""
    rows = values == end
    recurs = end % 100 == 0 and rows.sum() > 1
    return bool(len(np.unique(values)) > 3 and (recurs or sharing[rows].max() > 1))


def _far_ends(values: Floats) -> list[float]:
    """The lowest and the highest value, if each is further from the rest than those are wide."""
    values = values[np.isfinite(values)]
    lowest, highest = values.min(initial=np.inf), values.max(initial=-np.inf)
    inner = values[(lowest < values) & (values < highest)]
    if not len(inner):
        return []
    low, high = (lowest, inner.min()), (inner.max(), highest)
    lone_negative = low[0] <= -99 and low[1] >= 0
    ends = [low[0]] if lone_negative or low[1] - low[0] > high[1] - low[1] else []
    if high[1] - high[0] > high[0] - low[len(ends)]:
        ends.append(high[1])
    return [float(end) for end in ends]

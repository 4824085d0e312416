"""Rows that are given more than once."""

import numpy as np

from heurika.core.arrays import Floats, Indices, Mask

FEW_COLUMNS = 4


def distinct_rows(matrix: Floats) -> tuple[Indices, Indices]:
    """Where each distinct row first occurs, and which of those each row is.

    The order depends on the rows' values, not on the order in which they are given.

    >>> [part.tolist() for part in distinct_rows(np.array([[2.0, 1.0], [0.0, 5.0], [2.0, 1.0]]))]
    [[1, 0], [1, 0, 1]]
    """
    # The first few columns tell most rows apart, and only ties are sorted by the others.
    order, is_first = _sorted(matrix[:, :FEW_COLUMNS])
    if matrix.shape[1] > FEW_COLUMNS and not is_first.all():
        tied = ~(is_first & np.append(is_first[1:], True))
        among_them, is_first[tied] = _sorted(matrix[order[tied]])
        order[tied] = order[tied][among_them]
    which = np.empty(len(order), np.intp)
    which[order] = np.cumsum(is_first) - 1
    return order[is_first], which


def merge_repeats(X: Floats, y: Floats, weights: Floats | None) -> tuple[Floats, Floats, Floats]:
    """Each distinct sample once, with the summed weight of its repeats.

    >>> X, y = np.array([[2.0], [0.0], [2.0], [2.0]]), np.array([1.0, 5.0, 1.0, 3.0])
    >>> [part.tolist() for part in merge_repeats(X, y, None)]
    [[[0.0], [2.0], [2.0]], [5.0, 1.0, 3.0], [1.0, 2.0, 1.0]]
    """
    first, which = distinct_rows(np.column_stack([X, y]))
    return X[first], y[first], np.bincount(which, weights).astype(float)


def _sorted(matrix: Floats) -> tuple[Indices, Mask]:
    """The order of the rows, and in that order which differ from the one before."""
    order = np.lexsort(matrix.T[::-1])  # several times quicker than np.unique along an axis
    ordered = matrix[order]
    return order, np.append(True, (ordered[1:] != ordered[:-1]).any(axis=1))

"""Rows that are given more than once."""

import numpy as np

from heurika.core.arrays import Floats, Indices


def distinct_rows(matrix: Floats) -> tuple[Indices, Indices]:
    """Where each distinct row first occurs, and which of those each row is.

    The order depends on the rows' values, not on the order in which they are given.

    >>> [part.tolist() for part in distinct_rows(np.array([[2.0, 1.0], [0.0, 5.0], [2.0, 1.0]]))]
    [[1, 0], [1, 0, 1]]
    """
    # As strings of bytes, rows sort many times quicker. Adding 0 makes −0 the same as 0.
    cells = np.ascontiguousarray(matrix + 0.0, ">f8")
    keys = cells.view(f"V{8 * cells.shape[1]}").ravel()
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    return first, which


def merge_repeats(X: Floats, y: Floats, weights: Floats | None) -> tuple[Floats, Floats, Floats]:
    """Each distinct sample once, with the summed weight of its repeats.

    >>> X, y = np.array([[2.0], [0.0], [2.0], [2.0]]), np.array([1.0, 5.0, 1.0, 3.0])
    >>> [part.tolist() for part in merge_repeats(X, y, None)]
    [[[0.0], [2.0], [2.0]], [5.0, 1.0, 3.0], [1.0, 2.0, 1.0]]
    """
    first, which = distinct_rows(np.column_stack([X, y]))
    return X[first], y[first], np.bincount(which, weights).astype(float)

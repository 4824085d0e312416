"""Filling the gaps in a matrix of descriptors."""

import numpy as np

from heurika.core.arrays import Floats

_CELLS_AT_ONCE = 2**21


def fill_values(matrix: Floats) -> Floats:
    """The median of each column's known values, and 0 for a column that has none.

    >>> fill_values(np.array([[1, np.nan], [2, np.nan], [9, np.nan]])).tolist()
    [2.0, 0.0]
    """
    step = max(1, _CELLS_AT_ONCE // max(1, len(matrix)))  # a median takes several copies
    parts = (matrix[:, first : first + step] for first in range(0, matrix.shape[1], step))
    return np.concatenate([_medians(part) for part in parts])


def _medians(matrix: Floats) -> Floats:
    if not (missing := np.isnan(matrix)).any():
        return np.asarray(np.median(matrix, axis=0))  # which is far quicker
    return np.asarray(np.nanmedian(np.where(missing.all(axis=0), 0.0, matrix), axis=0))


def impute(matrix: Floats, fill: Floats) -> Floats:
    """The matrix with its column's ``fill`` in place of each NaN."""
    missing = np.isnan(matrix)
    return np.where(missing, fill, matrix) if missing.any() else matrix

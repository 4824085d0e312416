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
    filled = (np.where(np.isnan(part).all(axis=0), 0.0, part) for part in parts)
    return np.concatenate([np.nanmedian(part, axis=0) for part in filled])


def impute(matrix: Floats, fill: Floats) -> Floats:
    """The matrix with its column's ``fill`` in place of each NaN."""
    missing = np.isnan(matrix)
    return np.where(missing, fill, matrix) if missing.any() else matrix

"""Filling the gaps in a matrix of descriptors."""

import numpy as np

from heurika.core.arrays import Floats


def fill_values(matrix: Floats) -> Floats:
    """The median of each column's known values, and 0 for a column that has none.

    >>> fill_values(np.array([[1, np.nan], [2, np.nan], [9, np.nan]])).tolist()
    [2.0, 0.0]
    """
    empty = np.isnan(matrix).all(axis=0)
    return np.asarray(np.nanmedian(np.where(empty, 0.0, matrix), axis=0))


def impute(matrix: Floats, fill: Floats) -> Floats:
    """The matrix with its column's ``fill`` in place of each NaN."""
    missing = np.isnan(matrix)
    return np.where(missing, fill, matrix) if missing.any() else matrix

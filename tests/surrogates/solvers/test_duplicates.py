import numpy as np
import pytest

from heurika.surrogates.solvers.duplicates import distinct_rows


@pytest.mark.parametrize("columns", [2, 4, 7])
def test_distinct_rows_are_those_of_numpy(columns):
    matrix = np.random.default_rng(0).integers(0, 3, (200, columns)).astype(float)
    matrix[::2][matrix[::2] == 0] = -0.0
    _, first, which = np.unique(matrix, axis=0, return_index=True, return_inverse=True)
    assert [part.tolist() for part in distinct_rows(matrix)] == [first.tolist(), which.tolist()]

"""The region that a model's training rows cover. Beyond it, its intervals promise nothing."""

from functools import cached_property

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from heurika.core.arrays import Floats, Indices, Mask
from heurika.core.scaling import Scaling
from heurika.models.imputation import fill_values, impute

_MOST_PROBES = 2_000
#: A k-d tree is quickest up to so many columns. Beyond that, brute force on up to so many rows
#: takes less time than importing scikit-learn's search.
FEW_COLUMNS, FEW_ROWS = 8, 4_000


class Domain:
    """Within each descriptor's range, and no farther from the rows than they lie from each other.

    ``slack`` is the share of its range by which each descriptor may pass it.

    >>> domain = Domain(np.array([[0.0], [1], [2], [10], [11]]))
    >>> domain.outside(np.array([[1.5], [6], [11.5]])).tolist()
    [False, True, True]
    """

    def __init__(self, training: Floats, slack: Floats | float = 0.0) -> None:
        self.fill, self.had_gaps = fill_values(training), np.isnan(training).any(axis=0)
        rows = impute(training, self.fill)
        self.low, self.high = rows.min(axis=0), rows.max(axis=0)
        # The first term allows for rounding in a file.
        self._slack = 1e-9 * np.abs(rows).max(axis=0) + slack * (self.high - self.low)
        self.scaling = Scaling.of(rows)
        #: The training rows, standardised.
        self.points = self.scaling.apply(rows)

    def standardised(self, matrix: Floats) -> Floats:
        return self.scaling.apply(impute(matrix, self.fill))

    def excess(self, matrix: Floats) -> Floats:
        """Positive where a value is out of range, and infinite for a gap where none has been."""
        beyond = np.maximum(self.low - matrix, matrix - self.high) - self._slack
        gaps = np.where(self.had_gaps, 0, np.inf)
        return np.where(np.isnan(matrix), gaps, beyond / self.scaling.spread)

    def outside(self, matrix: Floats) -> Mask:
        """Which rows are out of range, far away, or lack a value that no training row lacked."""
        outside: Mask = np.asarray((self.excess(matrix) > 0).any(axis=1))
        if not outside.all():
            distances, _ = nearest(self.points, self.standardised(matrix[~outside]), 1)
            outside[~outside] = distances[:, 0] > self._reach
        return outside

    @cached_property
    def _reach(self) -> float:
        distinct = np.unique(self.points, axis=0)
        probes = distinct[:: -(-len(distinct) // _MOST_PROBES)]
        return float(nearest(distinct, probes, 2)[0].max()) + 1e-6


def nearest(points: Floats, new: Floats, count: int) -> tuple[Floats, Indices]:
    """For each new row, the distances to so many nearest points and their positions, in order.

    >>> nearest(np.array([[0.0], [5], [2]]), np.array([[3.0]]), 2)
    (array([[1., 2.]]), array([[2, 1]]))
    """
    count = min(count, len(points))
    if points.shape[1] <= FEW_COLUMNS:
        distances, positions = KDTree(points).query(new, list(range(1, count + 1)))
        return distances, positions
    if len(points) > FEW_ROWS:
        from sklearn.neighbors import NearestNeighbors

        distances, positions = NearestNeighbors().fit(points).kneighbors(new, count)
        return distances, positions
    distances, positions = np.empty((len(new), count)), np.empty((len(new), count), int)
    for first in range(0, len(new), 256):
        block = slice(first, first + 256)
        every = cdist(new[block], points, "sqeuclidean")
        found = every.argpartition(count - 1)[:, :count]
        positions[block] = np.take_along_axis(
            found, np.take_along_axis(every, found, 1).argsort(), 1
        )
        distances[block] = np.sqrt(np.take_along_axis(every, positions[block], 1))
    return distances, positions

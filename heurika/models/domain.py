"""The region that a model's training rows cover. Beyond it, its intervals promise nothing."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from heurika.core.arrays import Floats, Mask
from heurika.core.scaling import Scaling
from heurika.models.imputation import fill_values, impute

_MOST_PROBES = 2_000


class Domain:
    """Within each descriptor's range, and no farther from the rows than they lie from each other.

    >>> domain = Domain(np.array([[0.0], [1], [2], [10], [11]]))
    >>> domain.outside(np.array([[1.5], [6], [11.5]])).tolist()
    [False, True, True]
    """

    def __init__(self, training: Floats) -> None:
        self.fill, self.had_gaps = fill_values(training), np.isnan(training).any(axis=0)
        rows = impute(training, self.fill)
        slack = 1e-9 * np.abs(rows).max(axis=0)  # for numbers that have been through a file
        self.low, self.high = rows.min(axis=0) - slack, rows.max(axis=0) + slack
        self.scaling = Scaling.of(rows)
        distinct = self.scaling.apply(np.unique(rows, axis=0))
        self.neighbours = NearestNeighbors().fit(distinct)
        probes = distinct[:: -(-len(distinct) // _MOST_PROBES)]
        distances, _ = self.neighbours.kneighbors(probes, min(2, len(distinct)))
        self.reach = float(distances.max()) + 1e-6

    def outside(self, matrix: Floats) -> Mask:
        """Which rows are out of range, far away, or lack a value that no training row lacked."""
        rows = impute(matrix, self.fill)
        strange = (rows < self.low) | (rows > self.high) | (np.isnan(matrix) & ~self.had_gaps)
        outside: Mask = strange.any(axis=1)
        if not outside.all():
            distances, _ = self.neighbours.kneighbors(self.scaling.apply(rows[~outside]), 1)
            outside[~outside] = distances[:, 0] > self.reach
        return outside

"""Which neighbours a row disagrees with: those that the bags which predict it well lack."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from heurika.anomaly.sampler import BagSampler, Chunk, groups_left_out
from heurika.core.arrays import Floats, Indices, Mask
from heurika.core.surrogate import Surrogate
from heurika.core.transforms import Scaling
from heurika.models.columns import fill_values, impute
from heurika.surrogates.solvers.compiling import compiled
from heurika.surrogates.solvers.kernels import blocks

NEAREST = 8
#: A prior: so many imaginary bags vote at the chance rate, so that a few votes prove nothing.
PRIOR_BAGS = 5


class Neighbourhood:
    """Rows that are close, by the L1 distance between their standardised descriptors.

    Attributes:
        nearest: Each row's nearest rows outside its own group, nearest first.
        close: Whether two rows are neighbours: within ``radius``, or by default if either is
            among the other's nearest.
    """

    def __init__(self, sampler: BagSampler, radius: float | None) -> None:
        matrix, groups = sampler.dataset.matrix, sampler.dataset.groups
        points, estimator = impute(matrix, fill_values(matrix)), sampler.estimator
        if not isinstance(estimator, Surrogate) or getattr(estimator, "scale", True):
            points = Scaling.of(points).apply(points)
        if sampler.fast_bags:  # a descriptor with a wide kernel matters little
            points = points * np.min(sampler.fast_bags.widths) / sampler.fast_bags.widths
        self.points, self.radius = points, radius
        self.nearest = np.empty((len(points), NEAREST), int)
        self.close = np.zeros((len(points), len(points)), bool)
        for rows in blocks(len(points), len(points)):
            distances = self.distances(rows)
            distances[groups[rows, None] == groups] = np.inf
            self.nearest[rows] = distances.argsort(axis=1, stable=True)[:, :NEAREST]
            furthest = np.take_along_axis(distances, self.nearest[rows, -1:], axis=1)
            self.close[rows] = distances <= (furthest if radius is None else radius)
        self.close |= self.close.T

    def distances(self, rows: slice | list[int]) -> Floats:
        return np.asarray(cdist(self.points[rows], self.points, "cityblock"))


class VoteCounter:
    """When a bag predicts a row within ``delta``, each neighbour that it lacks gets a vote."""

    def __init__(self, close: Mask, groups: Indices, size: float, delta: float) -> None:
        self._voters, self._candidates = np.nonzero(close)
        self._starts = self._voters.searchsorted(np.arange(len(close) + 1))
        self.delta = delta
        self._accurate = np.zeros(len(close), np.int64)
        self._votes = np.zeros(len(self._voters), np.int64)
        count = int(groups.max()) + 1
        self._chance = (groups_left_out(count, size) - 1) / (count - 1)

    def counting(self, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
        """Count the votes of chunks as they pass."""
        for chunk in chunks:
            _count(*chunk, self.delta, self._starts, self._candidates, self._accurate, self._votes)
            yield chunk

    def votes(self) -> NDArray[np.float32]:
        """Row j's vote against row i at [j, i]: 0 is chance, and 1 is always; below 0, j needs i.

        It is (share of accurate bags that lack i − chance share) / (1 − chance share).
        """
        accurate = self._accurate[self._voters]
        excess = (self._votes - self._chance * accurate) / (accurate + PRIOR_BAGS)
        matrix = np.zeros((len(self._accurate),) * 2, np.float32)
        matrix[self._voters, self._candidates] = excess / (1 - self._chance)
        return matrix


@compiled
def _count(
    left_out: Indices,
    residuals: Floats,
    delta: float,
    starts: Indices,
    candidates: Indices,
    accurate: Indices,
    votes: Indices,
) -> None:
    lacked_by = np.full(len(accurate) + 1, -1)  # padding lands in the last place
    for bag in range(len(left_out)):
        for row in left_out[bag]:
            lacked_by[row] = bag
        for place, row in enumerate(left_out[bag]):
            if row >= 0 and abs(residuals[bag, place]) < delta:
                accurate[row] += 1
                for pair in range(starts[row], starts[row + 1]):
                    votes[pair] += lacked_by[candidates[pair]] == bag

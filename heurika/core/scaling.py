"""Standardisation of descriptors and targets."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from heurika.core.arrays import Floats


@dataclass(frozen=True)
class Scaling:
    """The map ``(x - mean) / spread``, for a vector or for each column of a matrix."""

    mean: Floats
    spread: Floats

    @classmethod
    def of(cls, values: Floats, weights: Floats | None = None, enabled: bool = True) -> Self:
        """The scaling that gives these values a weighted mean of 0 and a deviation of 1."""
        if not enabled:
            return cls(np.zeros(values.shape[1:]), np.ones(values.shape[1:]))
        mean = np.average(values, axis=0, weights=weights)
        spread = np.sqrt(np.average((values - mean) ** 2, axis=0, weights=weights))
        constant = spread <= 1e-13 * np.abs(mean)  # what is left is rounding
        return cls(np.asarray(mean), np.where(constant, 1.0, spread))

    def apply(self, values: Floats) -> Floats:
        scaled = np.asarray(values - self.mean)
        scaled /= self.spread  # in place, since a table may be large
        return scaled

    def undo(self, values: Floats) -> Floats:
        return np.asarray(values * self.spread + self.mean)

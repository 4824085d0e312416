"""Kernel ridge regression on many bags, from one inverse.

With A the bordered inverse for all rows and c = Ay, the model fitted without the rows S leaves on
them the residuals (A_SS)⁻¹c_S.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dposv

from heurika.core.arrays import Floats, Indices
from heurika.core.errors import InputError
from heurika.surrogates.solvers.compiling import compiled
from heurika.surrogates.solvers.kernels import Kernel
from heurika.surrogates.solvers.ridge import bordered_inverse

#: Systems solved side by side, one to each lane of the processor's vector instructions.
LANES = 32
#: Beyond this many unknowns, one system is enough to keep LAPACK busy.
WIDEST_SIDE_BY_SIDE = 72


@dataclass(frozen=True, eq=False)
class RidgeBags:
    """The `FastBags` of kernel ridge regression.

    >>> X, y = np.array([[0.0], [99.0], [198.0]]), np.array([1.0, 2.0, 6.0])
    >>> bags = RidgeBags(Kernel("gaussian"), 1.0, X, y)  # far apart, so each bag predicts its mean
    >>> bags.residuals(np.array([[2, -1], [0, 1]])).round(9).tolist()
    [[4.5, 0.0], [-5.0, -4.0]]
    """

    kernel: Kernel
    alpha: float
    X: Floats
    y: Floats

    @property
    def seconds_a_bag(self) -> float:
        rows = len(self.y)
        return 1e-6 + 3e-10 * rows**2 + 4e-13 * rows**3

    @property
    def widths(self) -> Floats | float:
        return self.kernel.sigma

    def residuals(self, left_out: Indices) -> Floats:
        return left_out_residuals(*self._solved, left_out)

    def contributions(self, row: int, left_out: Indices, residuals: Floats) -> Floats:
        """c_i·k(x, x_i) at this row's x, for each bag and each row i; 0 where the bag lacks i."""
        inverse, dual = self._solved
        bags, places = np.nonzero(left_out >= 0)
        spread_out = np.zeros((len(left_out), len(dual)))
        spread_out[bags, left_out[bags, places]] = residuals[bags, places]
        coefficients = dual - spread_out @ inverse
        coefficients[bags, left_out[bags, places]] = 0.0  # as they are, but for rounding
        return np.asarray(coefficients * self.kernel.matrix(self.X[[row]], self.X))

    @cached_property
    def _solved(self) -> tuple[Floats, Floats]:
        """The inverse, and the coefficients of the fit to all rows."""
        try:
            inverse = bordered_inverse(self.kernel.matrix(self.X, self.X), self.alpha)
        except np.linalg.LinAlgError:
            raise InputError(f"krr is singular with alpha={self.alpha:g}; raise alpha") from None
        return np.ascontiguousarray(inverse), inverse @ (self.y - self.y.mean())


def left_out_residuals(inverse: Floats, dual: Floats, left_out: Indices) -> Floats:
    """Measured less predicted, for each bag's left-out rows. Trailing -1s are padding."""
    if left_out.shape[1] <= WIDEST_SIDE_BY_SIDE:
        return np.asarray(_solve_side_by_side(inverse, dual, left_out))
    residuals = np.zeros(left_out.shape)
    for bag, padded in enumerate(left_out):
        rows = padded[padded >= 0]
        block = inverse.take(rows, 0).take(rows, 1)
        _, solution, failed = dposv(block.T, dual[rows], overwrite_a=True)
        residuals[bag, : len(rows)] = np.nan if failed else solution
    return residuals


@compiled
def _solve_side_by_side(inverse: Floats, dual: Floats, left_out: Indices) -> Floats:
    bags, width = left_out.shape
    residuals, systems = np.empty((bags, width)), np.empty((width + 1, width, LANES))
    for first in range(0, bags, LANES):
        # A lane holds A_SS, with c_S as one more row. Padding becomes the equation x = 0.
        for lane in range(LANES):
            rows = left_out[min(first + lane, bags - 1)]
            for i, row in enumerate(rows):
                for j in range(i + 1):
                    systems[i, j, lane] = i == j if row < 0 else inverse[row, np.uint64(rows[j])]
                systems[width, i, lane] = 0.0 if row < 0 else dual[row]
        _solve(systems, width)
        for lane in range(min(LANES, bags - first)):
            for i in range(width):
                residuals[first + lane, i] = systems[width, i, lane]
    return residuals


@compiled
def _solve(L: Floats, width: int) -> None:
    """Cholesky's method in every lane, in place. The last row, c_S, ends as the solution.

    The diagonal is kept as its reciprocal.
    """
    for i in range(width + 1):
        for j in range(min(i + 1, width)):
            entry, a, b = L[i, j], L[i], L[j]
            for k in range(j % 2, j, 2):  # two at a time save half of the stores
                for lane in range(LANES):
                    entry[lane] -= a[k, lane] * b[k, lane] + a[k + 1, lane] * b[k + 1, lane]
            for lane in range(LANES):
                rest = entry[lane] - (a[0, lane] * b[0, lane] if j % 2 else 0.0)
                entry[lane] = 1 / np.sqrt(rest) if i == j else rest * b[j, lane]
    for i in range(width - 1, -1, -1):
        for lane in range(LANES):
            L[width, i, lane] *= L[i, i, lane]
        for j in range(i):
            for lane in range(LANES):
                L[width, j, lane] -= L[i, j, lane] * L[width, i, lane]

"""A cubic radial basis function with a polynomial tail."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from heurika.core.arrays import Floats
from heurika.core.equation import Equation
from heurika.core.errors import positive
from heurika.core.folds import FoldData
from heurika.core.parameters import Parameter, Real
from heurika.core.surrogate import FitError, ShortcutSurrogate
from heurika.surrogates.kernel_model import VARIANCE_ROWS, check_rows
from heurika.surrogates.solvers.kernels import blocks
from heurika.surrogates.solvers.ridge import residuals_from_inverse, stack_sets

MAX_ROWS = 10_000
#: A trace of a penalty on the linear tail, so that collinear columns or few rows have a solution.
TAIL_PENALTY = 1e-8


@dataclass(eq=False, repr=False)
class RBF(ShortcutSurrogate):
    """A cubic radial basis function. It has no width to choose, and it follows a trend outwards.

    With u = x/√d, it predicts ``Σ c_i·(‖u − u_i‖³ + curvature·(u·u_i)²) + tail_ @ [1, *u]``.
    The second term is a quadratic tail, penalised so that it needs no least number of rows.
    ``alpha`` smooths: near 0, the model passes through every row.

    >>> model = RBF(curvature=1e6).fit([[0], [1], [2], [3]], [0, 1, 4, 9])
    >>> model.predict([[1.5], [5]]).round(2).tolist()
    [2.25, 25.0]
    """

    name = "rbf"
    title = "a cubic radial basis function"
    citation = """@article{gutmann2001rbf,
  author = {Gutmann, H.-M.},
  title = {A Radial Basis Function Method for Global Optimization},
  journal = {Journal of Global Optimization},
  volume = {19},
  number = {3},
  pages = {201--227},
  year = {2001}
}"""
    most_descriptors = 64

    alpha: float = 1e-6
    curvature: float = 30.0
    scale: bool = True

    def default_space(self, X: Floats, y: Floats) -> dict[str, Parameter]:
        self._checked_settings()
        return {"alpha": Real(1e-6, 100, log=True), "curvature": Real(1e-3, 100, log=True)}

    def check_size(self, rows: int, descriptors: int) -> None:
        check_rows(self.name, rows, MAX_ROWS)

    def cost(self, rows: int, descriptors: int) -> float:
        return 2e-4 + rows**2 * (3e-8 + 5e-10 * descriptors) + 8e-11 * (rows + descriptors) ** 3

    def fit_scaled(self, X: Floats, y: Floats, weights: Floats) -> None:
        alpha, self.curvature_ = self._checked_settings()
        self.support_, self.ridge_ = _shrunk(X), alpha / weights
        system = equations(self.support_, self.curvature_, self.ridge_)
        try:
            solved = np.linalg.solve(system, np.concatenate([y, np.zeros(X.shape[1] + 1)]))
        except np.linalg.LinAlgError:
            raise FitError(f"rbf is singular with alpha={alpha:g}; raise alpha") from None
        self.dual_coef_, self.tail_ = solved[: len(y)], solved[len(y) :]
        self.variance_ = float(abs(self.dual_coef_ @ y) / max(len(y) - 1, 1))

    def predict_scaled(self, X: Floats) -> Floats:
        U, solved = _shrunk(X), np.concatenate([self.dual_coef_, self.tail_])
        pieces = (U[rows] for rows in blocks(len(U), len(solved)))
        return np.concatenate([basis(u, self.support_, self.curvature_) @ solved for u in pieces])

    def predict_folds(self, data: FoldData) -> Floats:
        if not (data.complementary and data.row_weights.all()):
            return super().predict_folds(data)
        (alpha, curvature), rows = self._checked_settings(), len(data.y)
        system = equations(_shrunk(data.X), curvature, alpha / data.row_weights)
        stacks = data.shared("stacks", lambda: stack_sets([test for _, test in data.folds]))
        inverse = np.asarray(np.linalg.inv(system)[:rows, :rows], float)
        return np.asarray(data.y[data.held_out] - residuals_from_inverse(inverse, data.y, stacks))

    def uncertainty_scaled(self, X: Floats) -> Floats:
        """The power function: the deviation of the Gaussian process that has this mean."""
        some = slice(None, None, -(-len(self.ridge_) // VARIANCE_ROWS))
        U, support = _shrunk(X), self.support_[some]
        inverse = np.linalg.inv(equations(support, self.curvature_, self.ridge_[some]))
        unexplained = self.curvature_ * np.vecdot(U, U) ** 2
        for rows in blocks(len(U), len(inverse)):
            values = basis(U[rows], support, self.curvature_)
            unexplained[rows] -= np.vecdot(values @ inverse, values)
        variances = np.maximum(unexplained, 0) + np.median(self.ridge_)
        return np.asarray(np.sqrt((self.variance_ or 1.0) * variances))

    def equation(self, symbols: Sequence[str]) -> Equation:
        b, a, root = float(self.tail_[0]), self.tail_[1:], len(symbols) ** 0.5
        text = [
            f"f = {b!r} + Σ_j a_j·u_j + Σ_i c_i·k_i, over the {len(self.support_)} rows of weights",
            f"k_i = (Σ_j (u_j − s_ij)²)^1.5 + {self.curvature_!r}·(Σ_j u_j·s_ij)²",
            f"u_j = z_j / {root!r}",
            *(f"a of {z} = {slope!r}" for z, slope in zip(symbols, a.tolist(), strict=True)),
        ]
        columns = {f"s_{z}": column for z, column in zip(symbols, self.support_.T, strict=True)}
        code = [
            "f = np.empty(len(z))",
            f"for i, u in enumerate(z / {root!r}):",
            f"    k = ((s - u) ** 2).sum(axis=1) ** 1.5 + {self.curvature_!r} * (s @ u) ** 2",
            "    f[i] = k @ c + u @ a + b",
        ]
        constants: dict[str, ArrayLike] = {"s": self.support_, "c": self.dual_coef_, "a": a, "b": b}
        return Equation(text, {"c": self.dual_coef_, **columns}, code, constants)

    def _checked_settings(self) -> tuple[float, float]:
        return positive("alpha", self.alpha), positive("curvature", self.curvature, or_zero=True)


def basis(U: Floats, support: Floats, curvature: float) -> Floats:
    """For each row: the kernel with each support row, then 1, then the row itself."""
    r = cdist(U, support)
    return np.hstack([r * r * r + curvature * (U @ support.T) ** 2, np.ones((len(U), 1)), U])


def equations(support: Floats, curvature: float, ridge: Floats) -> Floats:
    """The matrix [[K + R, P], [Pᵀ, 0]], whose last rows keep the sum of kernels free of a trend."""
    upper = basis(support, support, curvature)
    rows, size = upper.shape
    system = np.zeros((size, size))
    system[:rows], system[rows:, :rows] = upper, upper[:, rows:].T
    system.flat[:: size + 1] += np.concatenate([ridge, [0], [-TAIL_PENALTY] * (size - rows - 1)])
    return system


def _shrunk(X: Floats) -> Floats:
    """Standardised rows then have a length of about 1, so that settings suit any table."""
    return np.asarray(X / X.shape[1] ** 0.5)

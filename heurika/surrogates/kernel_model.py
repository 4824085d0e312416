"""What the kernel models share: their fitted state, their size limit and their widths."""

import re
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from heurika.core.arrays import Floats
from heurika.core.equation import Equation
from heurika.core.errors import InputError, one_of, positive, up_to
from heurika.core.folds import FoldData
from heurika.core.parameters import Integer, Parameter, Real
from heurika.core.space import Params
from heurika.core.surrogate import ShortcutSurrogate, Surrogate
from heurika.surrogates.solvers.kernels import (
    KERNELS,
    MAX_PACKED_ROWS,
    WITHOUT_SIGMA,
    Kernel,
    kernel_equation,
    measure_pairs,
    unpack,
)
from heurika.surrogates.solvers.ridge import solve_ridge, unexplained_variance

MAX_ROWS = 20_000
#: A variance takes a factorisation, so it is conditioned on at most so many rows.
VARIANCE_ROWS = 2_000
ONE_WIDTH = re.compile(r"sigma_\d{1,5}")


class KernelExpansion(Surrogate):
    """A model that predicts ``intercept_ + Σ dual_coef_[i] * k(x, support_[i])``, in scaled units.

    The kernel k is ``Kernel(kernel_, sigma_, degree_)``, and ``sigma_`` has one width a descriptor.
    """

    def suits_default_blend(self, rows: int, descriptors: int, of_formulas: bool) -> bool:
        return rows <= MAX_ROWS

    def check_size(self, rows: int, descriptors: int) -> None:
        check_rows(self.name, rows, MAX_ROWS)

    def keep(self, kernel: Kernel, support: Floats, coefficients: Floats, intercept: float) -> None:
        """Store a solution as the fitted state."""
        self.kernel_, self.degree_ = kernel.name, kernel.degree
        self.sigma_ = np.ones(support.shape[1]) * kernel.sigma
        self.support_, self.dual_coef_, self.intercept_ = support, coefficients, float(intercept)

    def fitted_kernel(self) -> Kernel:
        return Kernel(self.kernel_, self.sigma_, self.degree_)

    def predict_scaled(self, X: Floats) -> Floats:
        return self.fitted_kernel().expand(X, self.support_, self.dual_coef_) + self.intercept_

    def equation(self, symbols: Sequence[str]) -> Equation:
        fitted = self.fitted_kernel(), self.support_, self.dual_coef_, self.intercept_
        return kernel_equation(*fitted, symbols)


class RidgeExpansion(KernelExpansion):
    """An expansion that is the mean of a Gaussian process, and so has that process's variance."""

    def solve(self, kernel: Kernel, X: Floats, y: Floats, ridge: Floats) -> None:
        """Fit and keep it. ``ridge`` is each row's noise, over the variance of the signal."""
        self.keep(kernel, X, *solve_ridge(kernel.gram(X), y, ridge))
        self.ridge_ = ridge
        self.variance_ = float(abs(self.dual_coef_ @ y) / max(len(y) - 1, 1))

    def uncertainty_scaled(self, X: Floats) -> Floats | None:
        # A sigmoid is no covariance, and a model file of format 1 does not have the ridge.
        if self.kernel_ == "sigmoid" or not hasattr(self, "ridge_"):
            return None
        kernel, some = self.fitted_kernel(), slice(0, None, -(-len(self.ridge_) // VARIANCE_ROWS))
        unexplained = unexplained_variance(kernel, self.support_[some], self.ridge_[some], X)
        return np.sqrt((self.variance_ or 1.0) * (unexplained + np.median(self.ridge_)))


class KernelMachine(KernelExpansion, ShortcutSurrogate):
    """A kernel model whose kernel is a setting, to be given or searched."""

    kernel: str
    sigma: Any
    degree: int
    per_descriptor: bool
    scale: bool

    def set_params(self, **params: Any) -> Self:
        """Set parameters. ``sigma_0``, ``sigma_1``, ... set the widths of single descriptors."""
        super().set_params(**self.own_params(params))
        return self

    def own_params(self, params: Params) -> Params:
        own = {name: value for name, value in params.items() if not ONE_WIDTH.fullmatch(name)}
        if len(own) < len(params):
            sigma = own.get("sigma", self.sigma)
            widths, others = (dict(enumerate(sigma)), None) if np.ndim(sigma) else ({}, sigma)
            widths |= {
                int(name.removeprefix("sigma_")): params[name] for name in params.keys() - own
            }
            own["sigma"] = tuple(widths.get(column, others) for column in range(max(widths) + 1))
        return own

    def chosen_kernel(self, descriptors: int) -> Kernel:
        """The kernel that the settings describe, once they are checked."""
        name, degree = one_of("kernel", self.kernel, KERNELS), up_to("degree", self.degree, 100)
        if name in WITHOUT_SIGMA:
            return Kernel(name, degree=degree)
        return Kernel(name, checked_widths(self.sigma, descriptors))

    def gram(self, data: FoldData) -> Floats:
        """A fresh kernel matrix of all the rows, from distances that the candidates share."""
        kernel = self.chosen_kernel(data.X.shape[1])
        if isinstance(kernel.sigma, np.ndarray) or len(data.X) > MAX_PACKED_ROWS:
            return kernel.gram(data.X)
        measured = data.shared(kernel.measure, lambda: measure_pairs(kernel.measure, data.X))
        return unpack(kernel.of(measured, kernel.sigma))

    def kernel_space(self, X: Floats) -> dict[str, Parameter]:
        """The kernel's own parameters, in ranges around the usual distance between two rows."""
        name = self.chosen_kernel(np.shape(X)[1]).name
        if name in WITHOUT_SIGMA:
            return {"degree": Integer(2, 4)} if name == "polynomial" else {}
        spreads = self.spreads(X)
        if self.per_descriptor:
            reach = len(spreads) if name == "laplacian" else len(spreads) ** 0.5
            return {
                f"sigma_{column}": log_range(0.1, 100, reach * spread)
                for column, spread in enumerate(spreads)
            }
        if name == "laplacian":
            return {"sigma": log_range(0.1, 100, spreads.sum())}
        return {"sigma": log_range(0.1, 10, float(np.linalg.norm(spreads)))}

    def kernel_size(self, X: Floats) -> float:
        """About how large the kernel's values are, which sets the scale of the penalty."""
        return float((self.spreads(X) ** 2).sum()) if self.kernel in WITHOUT_SIGMA else 1.0

    def kernel_cost(self, rows: int, descriptors: int) -> float:
        """The seconds that a candidate spends on distances, which are shared or else its own."""
        pairs = rows**2 * descriptors * (2e-10 if self.kernel == "laplacian" else 5e-11)
        if self.per_descriptor or rows > MAX_PACKED_ROWS:
            return pairs + 3e-5 + 3e-6 * descriptors
        return pairs / 30

    def spreads(self, values: Floats) -> Floats:
        """Standard deviations in the units that the model takes; 1 for what is constant."""
        if self.scale:
            return np.ones(np.shape(values)[1:])
        spreads = np.nanstd(values, axis=0)
        return np.where(spreads > 0, spreads, 1.0)


def check_rows(model: str, rows: int, most: int) -> None:
    if rows > most:
        raise InputError(
            f"{model} takes at most {most:,} rows, not {rows:,}, because its memory grows with "
            'their square; use the model "elm", or fewer rows'
        )


def checked_widths(sigma: Any, descriptors: int) -> float | Floats:
    """One width, or an array with one for each descriptor."""
    if not isinstance(sigma, list | tuple | np.ndarray):
        return positive("sigma", sigma)
    if np.shape(sigma) != (descriptors,):
        raise InputError(
            f"sigma must be one number, or one for each of the {descriptors} descriptors, "
            f"not {np.size(sigma)}"
        )
    return np.array([positive("sigma", width) for width in sigma])


def log_range(low: float, high: float, unit: float = 1.0) -> Real:
    """A log range in multiples of a unit, with ends that are short to print."""
    return Real(float(f"{low * unit:.3g}"), float(f"{high * unit:.3g}"), log=True)

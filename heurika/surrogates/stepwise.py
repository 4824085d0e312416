"""Stepwise regression on linear, square and product terms (Efroymson, 1960)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from heurika.core.arrays import Floats, Indices
from heurika.core.equation import Equation
from heurika.core.errors import InputError, positive, whole_number
from heurika.core.surrogate import Surrogate
from heurika.core.transforms import Scaling
from heurika.surrogates.linear import least_squares
from heurika.surrogates.solvers.duplicates import distinct_rows

MAX_DESCRIPTORS = 1_000


@dataclass(eq=False, repr=False)
class Stepwise(Surrogate):
    """Stepwise regression: terms enter and leave at the p-values ``enter`` and ``remove``.

    It predicts ``intercept_ + Σ coef_[k] * x[i] * x[j]``, in scaled units, where ``i, j`` is
    ``terms_[k]``. A linear term has ``j = -1``, which stands for a factor of 1.

    >>> X = np.random.default_rng(0).normal(size=(50, 3))
    >>> Stepwise(scale=False).fit(X, 3 * X[:, 0] + X[:, 1] * X[:, 2]).terms_.tolist()
    [[0, -1], [1, 2]]
    """

    name = "stepwise"
    title = "stepwise regression"

    enter: float = 0.05
    remove: float = 0.10
    max_terms: int = 50
    scale: bool = True

    def check_size(self, rows: int, descriptors: int) -> None:
        if descriptors > MAX_DESCRIPTORS:
            raise InputError(
                f"stepwise takes at most {MAX_DESCRIPTORS:,} descriptors, not {descriptors:,}, "
                'because it tries every product of two; use the model "linear", or fewer of them'
            )

    def cost(self, rows: int, descriptors: int) -> float:
        steps = min(self.max_terms, rows / 2, 3 + descriptors**2 / 5)
        return 5e-3 + steps * (4e-4 + rows * (5e-8 * steps + 2.2e-10 * descriptors**2))

    def fit_scaled(self, X: Floats, y: Floats, weights: Floats) -> None:
        self.terms_ = select_terms(X, y, weights, *self._checked_settings())
        columns = term_columns(X, self.terms_)
        spread = Scaling.of(columns, weights).spread
        coefficients, self.intercept_ = least_squares(columns / spread, y, weights)
        self.coef_ = coefficients / spread

    def predict_scaled(self, X: Floats) -> Floats:
        return np.asarray(term_columns(X, self.terms_) @ self.coef_ + self.intercept_)

    def equation(self, symbols: Sequence[str]) -> Equation:
        return Equation.polynomial(symbols, self.intercept_, self.coef_, self.terms_)

    def _checked_settings(self) -> tuple[float, float, int]:
        enter, remove = positive("enter", self.enter), positive("remove", self.remove)
        if not enter <= remove <= 1:
            raise InputError(f"stepwise needs enter <= remove <= 1, not {enter} and {remove}")
        return enter, remove, whole_number("max_terms", self.max_terms)


def term_columns(X: Floats, terms: Indices) -> Floats:
    """The value of each term for each row."""
    return np.asarray(X[:, terms[:, 0]] * np.where(terms[:, 1] < 0, 1.0, X[:, terms[:, 1]]))


def select_terms(
    X: Floats, y: Floats, weights: Floats, enter: float, remove: float, most: int
) -> Indices:
    """The terms that stay, in the order in which they entered."""
    fit = Regression(X, y, weights)
    for _ in range(4 * most):
        position, p_value = fit.weakest()
        if p_value > remove:
            fit.drop(position)
            continue
        term, p_value = fit.strongest()
        if p_value >= enter or len(fit.chosen) == most:
            break
        fit.add(term)
    return np.asarray(fit.pool[fit.chosen])


class Regression:
    """A weighted fit to some terms of a pool, which knows what adding or dropping each would do.

    The pool's columns are never formed: 500 descriptors have 125,750 of them.
    """

    def __init__(self, X: Floats, y: Floats, weights: Floats) -> None:
        linear = [(column, -1) for column in range(X.shape[1])]
        self.pool = np.vstack([linear, np.column_stack(np.triu_indices(X.shape[1]))])
        self.chosen: list[int] = []
        self._X, self._padded = X, np.column_stack([X, np.ones(len(X))])
        self._roots = roots = np.sqrt(weights / weights.sum())
        # Neither a row entered twice nor the unit of the weights is further evidence.
        self._rows = len(distinct_rows(np.column_stack([X, y]))[0])
        self._target = roots * (y - roots**2 @ y)
        self._rounding = 1e-20 * (self._target @ self._target) + 1e-26 * (roots**2 @ y**2) + 1e-300
        # The intercept and the chosen terms, and an orthonormal basis of them.
        self._columns = self._basis = roots[:, None]
        # For each term: its sum of squares, what the basis leaves of that, and its product with
        # the residuals.
        self._sizes = ((X.T**2 * roots**2) @ self._padded**2)[tuple(self.pool.T)]
        self._left = self._sizes - self._products(roots) ** 2
        self._aligned = self._products(self._target)

    def strongest(self) -> tuple[int, float]:
        """The term that would lower the error most, or the simplest of equals, and its p-value."""
        gains = self._aligned**2 / np.where(self._left > 1e-10 * self._sizes, self._left, np.inf)
        term = int(np.argmax(gains >= gains.max() * (1 - 1e-9)))
        return term, self._p_value(gains[term], self._error() - gains[term], len(self.chosen) + 1)

    def weakest(self) -> tuple[int, float]:
        """The position of the chosen term that would be missed least, and its p-value."""
        if not self.chosen:
            return -1, 0.0
        losses = (self._own_directions() @ (self._target @ self._basis)) ** 2
        return int(losses.argmin()), self._p_value(losses.min(), self._error(), len(self.chosen))

    def add(self, term: int) -> None:
        column = direction = self._roots * term_columns(self._X, self.pool[[term]])[:, 0]
        for _ in range(2):  # once leaves too much rounding
            direction = direction - self._basis @ (direction @ self._basis)
        direction /= np.linalg.norm(direction)
        self._account_for(direction, -1)
        self.chosen.append(term)
        self._columns = np.column_stack([self._columns, column])
        self._basis = np.column_stack([self._basis, direction])

    def drop(self, position: int) -> None:
        self._account_for(self._basis @ self._own_directions()[position], +1)
        del self.chosen[position]
        self._columns = np.delete(self._columns, position + 1, axis=1)
        self._basis = self._basis @ np.linalg.qr(self._basis.T @ self._columns)[0]

    def _products(self, vector: Floats) -> Floats:
        return np.asarray(((self._X.T * (self._roots * vector)) @ self._padded)[tuple(self.pool.T)])

    def _account_for(self, direction: Floats, sign: int) -> None:
        shares = self._products(direction)
        self._left += sign * shares**2
        self._aligned += sign * shares * (self._target @ direction)

    def _own_directions(self) -> Floats:
        """For each chosen term, the unit vector in the basis that no other term reaches."""
        inverse = np.linalg.inv(self._basis.T @ self._columns)[1:]
        return np.asarray(inverse / np.linalg.norm(inverse, axis=1, keepdims=True))

    def _error(self) -> float:
        residuals = self._target - self._basis @ (self._target @ self._basis)
        return float(residuals @ residuals)

    def _p_value(self, change: float, error: float, terms: int) -> float:
        """The partial F-test of a change in the sum of squares, beside a model of so many terms."""
        freedom = self._rows - terms - 1
        if freedom < 1 or change <= self._rounding:
            return 1.0
        return float(fdtrc(1, freedom, change * freedom / max(error, self._rounding)))

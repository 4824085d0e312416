"""Stepwise regression on linear, square and product terms (Efroymson, 1960)."""

import numpy as np
from scipy.special import fdtrc

from heurika.core.arrays import Floats, Indices
from heurika.core.errors import InputError, whole_number
from heurika.core.parameters import Parameter
from heurika.core.scaling import Scaling
from heurika.core.surrogate import Surrogate
from heurika.surrogates.duplicates import distinct_rows
from heurika.surrogates.linear import least_squares
from heurika.surrogates.settings import positive

MAX_DESCRIPTORS = 1_000


class Stepwise(Surrogate):
    """Terms enter and leave by a partial F-test, at the p-values ``enter`` and ``remove``.

    It predicts ``intercept_ + Σ coef_[k] * x[i] * x[j]``, in scaled units, where ``i, j`` is
    ``terms_[k]``. A linear term has ``j = -1``, which stands for a factor of 1.

    >>> X = np.random.default_rng(0).normal(size=(50, 3))
    >>> Stepwise(scale=False).fit(X, 3 * X[:, 0] + X[:, 1] * X[:, 2]).terms_.tolist()
    [[0, -1], [1, 2]]
    """

    name = "stepwise"

    def __init__(
        self, enter: float = 0.05, remove: float = 0.10, max_terms: int = 50, scale: bool = True
    ) -> None:
        self.enter = enter
        self.remove = remove
        self.max_terms = max_terms
        self.scale = scale

    def default_space(self, X: Floats, y: Floats) -> dict[str, Parameter]:
        self._settings()
        return {}

    def check_size(self, rows: int, descriptors: int) -> None:
        if descriptors > MAX_DESCRIPTORS:
            raise InputError(
                f"stepwise takes at most {MAX_DESCRIPTORS:,} descriptors, not {descriptors:,}, "
                'because it tries every product of two; use the model "linear", or fewer of them'
            )

    def cost(self, rows: int, descriptors: int) -> float:
        steps = min(self.max_terms, rows, descriptors**2)
        return 5e-3 + steps * (1e-3 + rows * (1e-7 * steps + 4e-10 * descriptors**2))

    def fit_scaled(self, X: Floats, y: Floats, weights: Floats) -> None:
        self.terms_ = select_terms(X, y, weights, *self._settings())
        columns = term_columns(X, self.terms_)
        spread = Scaling.of(columns, weights).spread
        coefficients, self.intercept_ = least_squares(columns / spread, y, weights)
        self.coef_ = coefficients / spread

    def predict_scaled(self, X: Floats) -> Floats:
        return np.asarray(term_columns(X, self.terms_) @ self.coef_ + self.intercept_)

    def _settings(self) -> tuple[float, float, int]:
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
    """The terms that stay. The pool of terms is never formed, only its products with vectors."""
    descriptors = X.shape[1]
    linear = np.column_stack([np.arange(descriptors), np.full(descriptors, -1)])
    pool = np.vstack([linear, np.column_stack(np.triu_indices(descriptors))])
    padded, roots = np.column_stack([X, np.ones(len(X))]), np.sqrt(weights / weights.sum())

    def along(vector: Floats) -> Floats:
        """The product of each weighted term with a vector."""
        return np.asarray(((X.T * (roots * vector)) @ padded)[pool[:, 0], pool[:, 1]])

    # Neither a row entered twice nor the unit of the weights is further evidence.
    rows = len(distinct_rows(np.column_stack([X, y]))[0])
    target = roots * (y - roots**2 @ y)
    sizes = ((X.T**2 * roots**2) @ padded**2)[pool[:, 0], pool[:, 1]]
    unexplained = sizes - along(roots) ** 2  # of each term, by the terms in the model
    basis = roots[:, None]  # orthonormal, and spanning the intercept and the terms
    columns = basis  # the intercept and the terms themselves
    chosen: list[int] = []
    exact = 1e-20 * (roots**2 @ y**2)
    for _ in range(4 * most):
        residuals = target - basis @ (target @ basis)
        error, freedom = max(residuals @ residuals, exact), rows - len(chosen) - 1
        if chosen:
            # Row k of the inverse is the direction that only term k adds to the others.
            own = np.linalg.inv(basis.T @ columns)[1:]
            own /= np.linalg.norm(own, axis=1, keepdims=True)
            losses = (own @ (target @ basis)) ** 2
            weakest = int(losses.argmin())
            if fdtrc(1, freedom, losses[weakest] * freedom / error) > remove:
                unexplained += along(basis @ own[weakest]) ** 2
                del chosen[weakest]
                columns = np.delete(columns, weakest + 1, axis=1)
                basis = basis @ np.linalg.qr(basis.T @ columns)[0]
                continue
        if len(chosen) == most or freedom < 2 or error <= exact:
            break
        gains = along(residuals) ** 2 / np.where(unexplained > 1e-10 * sizes, unexplained, np.inf)
        best = int(np.argmax(gains >= gains.max() * (1 - 1e-9)))  # the simplest of equal terms
        if (
            fdtrc(1, freedom - 1, gains[best] * (freedom - 1) / max(error - gains[best], exact))
            > enter
        ):
            break
        column = direction = roots * term_columns(X, pool[[best]])[:, 0]
        for _ in range(2):  # once leaves too much rounding
            direction = direction - basis @ (direction @ basis)
        direction /= np.linalg.norm(direction)
        unexplained -= along(direction) ** 2
        chosen.append(best)
        basis, columns = np.column_stack([basis, direction]), np.column_stack([columns, column])
    return np.asarray(pool[chosen])

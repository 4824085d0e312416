"""The interface of a model that heurika can tune quickly."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.utils.validation import check_is_fitted, validate_data

from heurika.core.arrays import Floats
from heurika.core.errors import InputError
from heurika.core.folds import FoldData, refit_folds
from heurika.core.parameters import Parameter
from heurika.core.scaling import Scaling
from heurika.core.space import Params


class Surrogate(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn regressor with a name, a default space and a fast cross-validation.

    Write `fit_scaled` and `predict_scaled`, and this class checks the input and, where the model
    has a parameter ``scale`` that is true, standardises it. Or write ``fit`` and ``predict``.

    >>> class Shrunk(Surrogate):
    ...     name = "shrunk"
    ...     def __init__(self, alpha=1.0, scale=True):
    ...         self.alpha, self.scale = alpha, scale
    ...     def fit_scaled(self, X, y, weights):
    ...         self.coef_ = X.T @ (weights * y) / (weights.sum() + self.alpha)
    ...     def predict_scaled(self, X):
    ...         return X @ self.coef_
    >>> Shrunk(alpha=0).fit([[0], [2]], [1, 5]).predict([[1.5]]).tolist()
    [4.0]
    """

    name: ClassVar[str]

    def default_space(self, X: Floats, y: Floats) -> dict[str, Parameter]:
        """The parameters to search for these rows, in the units that the model takes."""
        return {}

    def check_size(self, rows: int, descriptors: int) -> None:
        """Raise `InputError` for a table that is too large, before anything is allocated."""

    def cost(self, rows: int, descriptors: int) -> float:
        """About how many seconds one candidate's five folds take. It sets the default budget."""
        return 5e-3 + 1e-6 * rows * descriptors

    def out_of_fold(self, data: FoldData, candidates: Sequence[Params]) -> Floats:
        """Predictions with a row a candidate, in the order of ``data.held_out``.

        The data is already scaled. A row with NaN marks a candidate that could not be fitted.
        This refits each fold; override it with something faster that gives the same.
        """
        unscaled = clone(self).set_params(scale=False) if is_scaled(self) else self
        return refit_folds(unscaled, data, candidates)

    def fit_scaled(self, X: Floats, y: Floats, weights: Floats) -> None:
        """Learn from checked and scaled rows, all of positive weight."""
        raise NotImplementedError(f"{type(self).__name__} must define fit_scaled, or fit")

    def predict_scaled(self, X: Floats) -> Floats:
        """Predict the scaled target of checked and scaled rows."""
        raise NotImplementedError(f"{type(self).__name__} must define predict_scaled, or predict")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to these rows. A weight of 2 counts as a row given twice."""
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        self.check_size(*X.shape)
        weights = checked_weights(sample_weight, len(y))
        X, y, weights = (part[weights > 0] for part in (X, y.astype(float), weights))
        self.x_scaling_ = Scaling.of(X, weights, is_scaled(self))
        self.y_scaling_ = Scaling.of(y, weights, is_scaled(self))
        self.fit_scaled(self.x_scaling_.apply(X), self.y_scaling_.apply(y), weights)
        return self

    def predict(self, X: Any) -> Floats:
        """Predict the target, in its own units."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return self.y_scaling_.undo(self.predict_scaled(self.x_scaling_.apply(X)))


def is_scaled(estimator: Any) -> bool:
    """Whether this is a surrogate that works in standardised units."""
    return isinstance(estimator, Surrogate) and bool(getattr(estimator, "scale", False))


def checked_weights(sample_weight: Any, rows: int) -> Floats:
    """One finite weight a row, none negative and not all zero; ones if none are given."""
    if sample_weight is None:
        return np.ones(rows)
    weights = np.asarray(sample_weight, float)
    if weights.shape != (rows,):
        raise InputError(f"expected one sample weight for each of {rows} rows, not {weights.shape}")
    if not np.isfinite(weights).all() or weights.min() < 0 or not weights.any():
        raise InputError("sample weights must be finite, not negative, and not all zero")
    return weights

"""The rows and folds that a cross-validation works on, and the plain way to score them."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias, TypeVar

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing  # public despite its name
from sklearn.utils.validation import has_fit_parameter

from heurika.core.arrays import Floats, Indices
from heurika.core.errors import InputError
from heurika.core.space import Params

Fold: TypeAlias = tuple[Indices, Indices]
T = TypeVar("T")


@dataclass(eq=False)
class FoldData:
    """Rows as the model sees them, ``(train, test)`` folds, and what candidates share.

    >>> data = FoldData(np.eye(3), np.ones(3), [(np.array([0, 1]), np.array([2]))])
    >>> data.shared("gram", lambda: data.X @ data.X.T).shape
    (3, 3)
    """

    X: Floats
    y: Floats
    folds: Sequence[Fold]
    weights: Floats | None = None
    _shared: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def held_out(self) -> Indices:
        """The test rows of every fold, end to end: the order of out-of-fold predictions."""
        return np.concatenate([test for _, test in self.folds])

    @cached_property
    def row_weights(self) -> Floats:
        """The weights, or ones if there are none."""
        return np.ones(len(self.y)) if self.weights is None else self.weights

    @cached_property
    def complementary(self) -> bool:
        """Whether each fold trains on exactly the rows that it does not test."""
        rows = np.arange(len(self.y))
        return all(np.array_equal(np.sort(np.concatenate(fold)), rows) for fold in self.folds)

    def shared(self, key: Hashable, compute: Callable[[], T]) -> T:
        """What ``compute`` returns, computed only once for these rows."""
        if key not in self._shared:
            self._shared[key] = compute()
        value: T = self._shared[key]
        return value


def refit_folds(estimator: Any, data: FoldData, candidates: Sequence[Params]) -> Floats:
    """Out-of-fold predictions of any regressor, by one fit for each candidate and fold."""
    predictions = []
    for params in candidates:
        for train, test in data.folds:
            weights = None if data.weights is None else data.weights[train]
            model = fit_copy(estimator, params, take_rows(data.X, train), data.y[train], weights)
            predictions.append(np.ravel(model.predict(take_rows(data.X, test))))
    return np.concatenate(predictions).reshape(len(candidates), -1)


def with_params(estimator: Any, params: Params) -> Any:
    """An unfitted copy with these parameters, which may be estimators themselves."""
    return clone(estimator).set_params(**clone(params, safe=False))


def fit_copy(estimator: Any, params: Params, X: Any, y: Floats, weights: Floats | None) -> Any:
    """A copy of the estimator with these parameters, fitted to these rows."""
    model = with_params(estimator, params)
    return model.fit(X, y, **({} if weights is None else {weight_keyword(model): weights}))


def take_rows(X: Any, rows: Indices) -> Any:
    """Rows of an array or a DataFrame, by position."""
    return X[rows] if isinstance(X, np.ndarray) else _safe_indexing(X, rows)


def weight_keyword(estimator: Any) -> str:
    """The keyword by which an estimator's ``fit`` takes weights."""
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        return f"{step}__{weight_keyword(last)}"
    if not has_fit_parameter(estimator, "sample_weight"):
        raise InputError(f"{type(estimator).__name__} takes no sample weights; leave them out")
    return "sample_weight"

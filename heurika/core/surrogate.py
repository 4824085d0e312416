"""The interface of a model that heurika can tune quickly."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from pydantic_core import core_schema
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.utils.validation import check_is_fitted, validate_data

from heurika.core.arrays import Floats, Indices
from heurika.core.component import model_spec, regressor
from heurika.core.equation import Equation
from heurika.core.errors import InputError
from heurika.core.folds import FoldData, refit_folds
from heurika.core.parameters import Parameter
from heurika.core.space import Params
from heurika.core.transforms import IDENTITY, Scaling, Transform

PREDICTING = ("predict", "predict_scaled")
MODELLING = ("fit", "fit_scaled", *PREDICTING)
CROSS_VALIDATING = ("out_of_fold", "predict_folds")


class FastBags(Protocol):
    """One model fitted to many subsets of the rows, without a fit for each.

    A bag is given by the rows that it leaves out: a row of ``left_out``, padded with -1.

    >>> import heurika as hk
    >>> X, y = np.array([[0.0], [1.0], [2.0]]), np.array([0.0, 1.0, 5.0])
    >>> bags = hk.KRR(alpha=1e-6, kernel="linear").fast_bags(X, y)
    >>> bags.residuals(np.array([[2]])).round(3).tolist()  # the line through the others gives 2
    [[3.0]]
    """

    @property
    def seconds_a_bag(self) -> float:
        """About how long one bag takes. It sets the default number of bags."""

    @property
    def widths(self) -> Floats | float:
        """The kernel's width for each descriptor, or for all. A wide one counts little."""

    def residuals(self, left_out: Indices) -> Floats:
        """Measured less predicted, in the shape of ``left_out``."""

    def contributions(self, row: int, left_out: Indices, residuals: Floats) -> Floats:
        """For each bag, what each training row adds to its prediction of this row."""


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
    #: What a report calls it, such as "kernel ridge regression"; by default, its name.
    title: ClassVar[str] = ""
    #: The BibTeX entry of its source, which a report cites.
    citation: ClassVar[str] = ""
    #: In a blend it gets at most so many descriptors, those that matter most to a forest.
    most_descriptors: ClassVar[int | None] = None
    _given: tuple[str, ...] = ()

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        # Only here can a default that is spelt out be told from one that is left out.
        model: Self = super().__new__(cls)
        named = list(inspect.signature(cls.__init__).parameters)[1:] if arguments else []
        model._given = (*named[: len(arguments)], *keywords)
        return model

    # Otherwise a model with no __init__ would seem to take the arguments above as its settings.
    __new__.__signature__ = inspect.signature(lambda cls: None)  # type: ignore[attr-defined]

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        reset_shortcut(cls, Surrogate.equation, PREDICTING)
        reset_shortcut(cls, Surrogate.uncertainty_scaled, PREDICTING)
        reset_shortcut(cls, Surrogate.fast_bags, MODELLING)
        reset_shortcut(cls, Surrogate.rough_out_of_fold, MODELLING)
        reset_shortcut(cls, Surrogate.own_settings, MODELLING)
        reset_shortcut(cls, Surrogate.out_of_fold_each, (*MODELLING, *CROSS_VALIDATING))

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> core_schema.CoreSchema:
        """As the type of an optimizer's setting it admits any regressor, recorded by its spec."""
        recorded = core_schema.plain_serializer_function_ser_schema(model_spec)
        return core_schema.no_info_plain_validator_function(regressor, serialization=recorded)

    def __sklearn_clone__(self) -> Self:
        copy: Self = super().__sklearn_clone__()
        copy._given = self._given
        return copy

    def set_params(self, **params: Any) -> Self:
        """Set parameters, which from then on count as given."""
        super().set_params(**params)
        self._given = tuple(dict.fromkeys([*self._given, *params]))
        return self

    def given_settings(self) -> Params:
        """The settings that were given, even at their defaults. Tuning does not search them."""
        declared = inspect.signature(type(self).__init__).parameters
        return {
            name: value
            for name, value in self.get_params(deep=False).items()
            if name in self._given or repr(value) != repr(declared[name].default)
        }

    def default_space(self, X: Floats, y: Floats) -> dict[str, Parameter]:
        """The parameters to search for these rows, in the units that the model takes."""
        self._checked_settings()
        return {}

    def _checked_settings(self) -> Any:
        """The settings of a built-in. So a bad one is refused before a search, as in a fit."""

    def check_size(self, rows: int, descriptors: int) -> None:
        """Raise `InputError` for a table that is too large, before anything is allocated."""

    def suits_default_blend(self, rows: int, descriptors: int, of_formulas: bool) -> bool:
        """Whether the model ``auto`` should take it, of its own members, for such a table."""
        return True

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

    def out_of_fold_each(self, parts: Sequence[FoldData], candidates: Sequence[Params]) -> Floats:
        """`out_of_fold` for each of several ``parts``, which differ only in y, as classes do."""
        return np.array([self.out_of_fold(data, candidates) for data in parts])

    def rough_out_of_fold(self, data: FoldData) -> Floats:
        """The same for the present settings, to weigh the model in a blend and never to score it.

        So it may be an approximation, such as a forest of fewer trees.
        """
        return np.asarray(self.out_of_fold(data, [{}])[0])

    def own_settings(self, data: FoldData) -> Params:
        """What a model that tunes itself would choose on these rows. A blend asks only once."""
        return {}

    def fast_bags(self, X: Floats, y: Floats) -> FastBags | None:
        """A shortcut for bagging these scaled rows; with None, each bag is refitted."""
        return None

    def equation(self, symbols: Sequence[str]) -> Equation | None:
        """The fitted model written out for `export`, with these symbols for its descriptors.

        A model that is linear in its descriptors needs none.
        """
        return None

    def fit_scaled(self, X: Floats, y: Floats, weights: Floats) -> None:
        """Learn from checked and scaled rows, all of positive weight."""
        raise NotImplementedError(f"{type(self).__name__} must define fit_scaled, or fit")

    def predict_scaled(self, X: Floats) -> Floats:
        """Predict the scaled target of checked and scaled rows."""
        raise NotImplementedError(f"{type(self).__name__} must define predict_scaled, or predict")

    def uncertainty_scaled(self, X: Floats) -> Floats | None:
        """`uncertainty` in scaled units, if the model has its own."""
        return None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to these rows. A weight of 2 counts as a row given twice."""
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        self.check_size(*X.shape)
        weights = checked_weights(sample_weight, len(y))
        y, used = y.astype(float), weights > 0
        X, y, weights = np.ascontiguousarray(X) if used.all() else X[used], y[used], weights[used]
        self.x_scaling_ = Scaling.of(X, weights, is_scaled(self))
        self.y_scaling_ = Scaling.of(y, weights, is_scaled(self))
        self.fit_scaled(self.x_scaling_.apply(X), self.y_scaling_.apply(y), weights)
        return self

    def predict(self, X: Any) -> Floats:
        """Predict the target, in its own units."""
        scaled = self.predict_scaled(self._scaled_rows(X))
        return self.y_scaling_.undo(scaled)

    def uncertainty(self, X: Any) -> Floats | None:
        """About one standard deviation of a new measurement of each row, in the target's units.

        It is None for a model that has no such measure. Intervals take their shape from it and
        their size from held-out errors, so it need only be right in proportion.
        """
        if type(self).uncertainty_scaled is Surrogate.uncertainty_scaled:
            return None
        scaled = self.uncertainty_scaled(self._scaled_rows(X))
        return None if scaled is None else scaled * self.y_scaling_.spread

    def _scaled_rows(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self.x_scaling_.apply(validate_data(self, X, dtype=np.float64, reset=False))

    @property
    def target_transform(self) -> Transform:
        """The scale on which it models the target. `predict` has already undone it."""
        return IDENTITY


def uncertainty_of(estimator: object, X: Any) -> Floats | None:
    """`Surrogate.uncertainty`, for any fitted regressor."""
    return estimator.uncertainty(X) if isinstance(estimator, Surrogate) else None


def transform_of(estimator: object) -> Transform:
    """`Surrogate.target_transform`, for any regressor."""
    return estimator.target_transform if isinstance(estimator, Surrogate) else IDENTITY


def reset_shortcut(cls: type, default: Callable[..., object], methods: Sequence[str]) -> None:
    """Put a shortcut back to its default in a class that overrides the methods that it mimics."""
    for ancestor in cls.__mro__:
        if default.__name__ in vars(ancestor):
            return
        if vars(ancestor).keys() & methods:
            setattr(cls, default.__name__, default)
            return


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


class FitError(InputError):
    """The settings are valid, but cannot be solved for on these rows."""


class ShortcutSurrogate(Surrogate):
    """Candidates go one by one through `predict_folds`, so none can change another's value."""

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        reset_shortcut(cls, ShortcutSurrogate.predict_folds, MODELLING)

    def predict_folds(self, data: FoldData) -> Floats:
        """This model's predictions of ``data.held_out``. By default, from a fit for each fold."""
        return np.asarray(super().out_of_fold(data, [{}])[0])

    def own_params(self, params: Params) -> Params:
        """A candidate in the constructor's names, if the space has any others."""
        return params

    def out_of_fold(self, data: FoldData, candidates: Sequence[Params]) -> Floats:
        predictions = np.full((len(candidates), len(data.held_out)), np.nan)
        for row, params in enumerate(candidates):
            with suppress(FitError, np.linalg.LinAlgError):
                if params.get("scale"):  # each fold then has its own scaling, and shares nothing
                    predictions[row] = super().out_of_fold(data, [params])[0]
                else:
                    predictions[row] = self._with(params).predict_folds(data)
        return predictions

    def _with(self, params: Params) -> Self:
        model: Self
        params = self.own_params(params)
        if params.keys() <= vars(self).keys():  # clone takes longer than a small table's folds
            model = object.__new__(type(self))
            model.__dict__ = vars(self) | params
        else:
            model = clone(self).set_params(**params)
        return model

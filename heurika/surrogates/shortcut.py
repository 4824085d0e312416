"""The base of models that cross-validate a candidate without a fit for each fold."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from heurika.core.arrays import Floats
from heurika.core.errors import InputError
from heurika.core.folds import FoldData
from heurika.core.space import Params
from heurika.core.surrogate import MODELLING, Surrogate, reset_shortcut


class FitError(InputError):
    """The settings are valid, but cannot be solved for on these rows."""


class ShortcutSurrogate(Surrogate):
    """Candidates go one by one through `predict_folds`, so none can change another's value."""

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        reset_shortcut(cls, ShortcutSurrogate.predict_folds, MODELLING)

    def predict_folds(self, data: FoldData) -> Floats:
        """This model's predictions of ``data.held_out``; NaN if it cannot be fitted."""
        return self._refit(data, {})

    def own_params(self, params: Params) -> Params:
        """A candidate in the constructor's names, if the space has any others."""
        return params

    def out_of_fold(self, data: FoldData, candidates: Sequence[Params]) -> Floats:
        predictions = np.empty((len(candidates), len(data.held_out)))
        for row, params in enumerate(candidates):
            if params.get("scale"):  # each fold then has its own scaling, and shares nothing
                predictions[row] = self._refit(data, params)
            else:
                predictions[row] = self._with(params).predict_folds(data)
        return predictions

    def _refit(self, data: FoldData, params: Params) -> Floats:
        """The same predictions by a fit for each fold, where there is no shortcut."""
        try:
            return np.asarray(super().out_of_fold(data, [params])[0])
        except FitError:
            return np.full(len(data.held_out), np.nan)

    def _with(self, params: Params) -> Self:
        model: Self
        params = self.own_params(params)
        if params.keys() <= vars(self).keys():  # clone takes longer than a small table's folds
            model = object.__new__(type(self))
            model.__dict__ = vars(self) | params
        else:
            model = clone(self).set_params(**params)
        return model

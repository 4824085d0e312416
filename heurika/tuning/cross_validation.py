"""A model's cross-validated error, as an objective."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from copy import copy
from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401  (its BLAS must be loaded to be found)
from sklearn.base import clone
from threadpoolctl import ThreadpoolController

from heurika.core.arrays import Floats
from heurika.core.errors import InputError
from heurika.core.folds import Fold, FoldData, fit_copy, with_params
from heurika.core.objective import Objective, Outcome
from heurika.core.space import Params, Space
from heurika.core.surrogate import is_scaled
from heurika.core.transforms import IDENTITY, Scaling, Transform, get_transform, transformed
from heurika.plugins.lookup import check_parameter_names
from heurika.tuning.dataset import Dataset, digest
from heurika.tuning.groupings import regrouped
from heurika.tuning.metrics import Metric
from heurika.tuning.search_space import (
    Ranges,
    get_regressor,
    model_identity,
    search_space,
    takes_classes,
)
from heurika.tuning.splitting import Splitting, inner_folds, make_folds, warn_of_leaks
from heurika.tuning.target_kinds import Scored

LEAST_ROWS = 5
#: The most predictions to hold at once, over all the candidates of a batch.
PREDICTIONS_AT_ONCE = 5_000_000


@dataclass(frozen=True)
class HoldOut:
    """An objective on some rows of a table, and the ``error`` of a candidate on the others.

    Attributes:
        measure: What that error is called.
        baseline: The error without any search, which goes by ``baseline_name``.
        ratio: The held-out rows, as a multiple of the others.
        power: That of the mean which pools such errors: 2 for a root mean square.
    """

    objective: Objective
    error: Callable[[Params], float]
    measure: str
    baseline: float
    baseline_name: str
    ratio: float
    power: int = 1
    higher_is_better: bool = False


class Folded:
    """A dataset as a model takes it: the ``parts`` for each of its targets, on a ``scale``.

    ``rows`` are those that the folds hold out, in the order of their scores.
    """

    def __init__(self, model: Any, dataset: Dataset, folds: list[Fold], scale: Transform) -> None:
        X, weights = dataset.inputs(dataset.fill_for(model)), dataset.weights
        X = Scaling.of(X, weights).apply(X) if is_scaled(model) else X
        targets = dataset.kind.targets(transformed(scale, dataset.y))
        self.scalings = [Scaling.of(y, weights, is_scaled(model)) for y in targets]
        scaled = map(Scaling.apply, self.scalings, targets)
        self.parts = [FoldData(X, y, folds, weights) for y in scaled]
        self.model, self.scale, self.rows = model, scale, dataset.take(self.parts[0].held_out)

    def unscaled(self, scores: Sequence[Floats]) -> Floats:
        """Scores of the ``parts``, no longer standardised."""
        return np.array(list(map(Scaling.undo, self.scalings, scores)))

    def scores(self, candidates: Sequence[Params], columns: Sequence[int] = ()) -> Floats:
        """By target, candidate and row, in the target's units; perhaps from some columns alone."""
        parts = [_narrowed(data, columns) for data in self.parts] if columns else self.parts
        with one_thread():
            scores = self.rows.kind.out_of_fold(self.model, parts, candidates)
        return self.scale.undo(self.unscaled(scores))


def _narrowed(data: FoldData, columns: Sequence[int]) -> FoldData:
    part = FoldData(data.X.take(columns, axis=1), data.y, data.folds, data.weights)
    part.held_out, part.complementary = data.held_out, data.complementary
    return part


def predictor(model: Any, dataset: Dataset, seed: int) -> Any:
    """The unfitted estimator that predicts the dataset's target by a model with its settings."""

    def scored() -> Scored:  # on other folds than a search's, which flatter what it chose
        folded = Folded(model, dataset, inner_folds(None, dataset, seed + 1), IDENTITY)
        return folded.scores([{}])[:, 0], folded.rows.y, folded.rows.row_weights

    return dataset.kind.predictor([model] * len(dataset.kind.targets(dataset.y)), scored)


class CrossValidation(Objective):
    """The metric of a model's pooled out-of-fold predictions, for each candidate.

    A surrogate's rows are imputed and standardised once, so that folds share their distances. Any
    other estimator gets X as it is. The lowest value that a search finds is a selection score and
    flatters the model; `tune` gives the error to expect.

    >>> import heurika as hk
    >>> X, y = hk.load("diabetes", return_X_y=True)
    >>> objective = CrossValidation("krr", X, y)
    >>> (error,) = objective.evaluate([{"alpha": 1.0, "sigma": 30.0}])
    >>> 50 < error < 60
    True

    Args:
        model: A surrogate or its name, or any scikit-learn regressor or classifier.
        space: The hyperparameters to search. By default, the surrogate's that you have not set.
        ranges: Changes to that default.
        cv: A number of shuffled folds (5), a scikit-learn splitter, or (train, test) pairs.
        groups: A label a row. Rows with one label, one name or equal descriptors share a fold.
        sample_weight: Weights of the rows, in fitting and in the metric.
        metric: ``rmse``, ``mae`` or ``mape`` to minimize; ``cc`` or ``r2`` to maximize; a `Metric`.
            For classes, ``log_loss``, ``accuracy``, ``balanced_accuracy`` or ``auc``, once each
            candidate's scores are calibrated. By default, the first.
        classes: Whether a target of whole numbers holds classes. By default that is guessed.
        seed: Draws the folds.
        transform: ``"sqrt"`` or ``"log"`` models that of the target. The metric keeps its units.
    """

    deterministic = True
    space: Space

    def __init__(
        self,
        model: Any,
        X: Any,
        y: Any = None,
        *,
        space: Ranges = None,
        ranges: Ranges = None,
        cv: Splitting = None,
        groups: Any = None,
        sample_weight: Any = None,
        metric: str | Metric | None = None,
        classes: bool | None = None,
        seed: int = 0,
        transform: str = "none",
    ) -> None:
        self.estimator, self.label = get_regressor(model)
        classes = takes_classes(classes, [self.estimator])
        dataset = Dataset.of(X, y, LEAST_ROWS, groups, sample_weight, cv, classes, metric)
        self.metric, self.directions = dataset.metric, (dataset.metric.direction,)
        self.transform = get_transform(dataset.kind.transform(transform, dataset.y))
        self._ranges = space, ranges
        if dataset is X:  # a part of a tuning, which has settled its groups and warned already
            self._divide(dataset, inner_folds(dataset.cv, dataset, seed))
        else:
            dataset, _ = regrouped(dataset)
            self._divide(dataset, make_folds(dataset.cv, dataset, seed))
            warn_of_leaks(self.folds, dataset)

    def _divide(self, dataset: Dataset, folds: list[Fold]) -> None:
        self.dataset, self.folds = dataset, folds
        self.space = search_space(self.estimator, dataset, *self._ranges)
        self.folded = Folded(self.estimator, dataset, folds, self.transform)
        self._known = {*self.estimator.get_params(), *self.space.parameters}

    def evaluate(self, candidates: Sequence[Params], columns: Sequence[int] = ()) -> list[Any]:
        """The metric of each candidate, or an `Outcome` with an error if it cannot be fitted.

        With ``columns``, the model gets only the descriptors at these positions.
        """
        if strange := set().union(*candidates) - self._known:
            check_parameter_names(self.estimator, strange)
        rows, values = self.folded.rows, []
        step = max(1, PREDICTIONS_AT_ONCE // len(rows) // len(self.folded.parts))
        for first in range(0, len(candidates), step):
            scores = self.folded.scores(candidates[first : first + step], columns)
            values += rows.score(rows.kind.predictions(scores, rows.y, rows.row_weights)).tolist()
        failed = Outcome(error="the model could not be fitted")
        return [value if math.isfinite(value) else failed for value in values]

    def hold_out(self, seed: int) -> HoldOut:
        """Set aside one fold, drawn by this seed, to judge what a search on the rest finds."""
        folds = make_folds(self.dataset.cv, self.dataset, seed)
        train, test = map(self.dataset.take, fold := folds[seed % len(folds)])
        inner = copy(self)  # a subclass keeps what it has added
        inner._divide(train, inner_folds(train.cv, train, seed))

        def error(params: Params) -> float:
            fill, y = train.fill_for(self.estimator), self.transform.apply(train.y)
            with one_thread(), suppress(InputError):  # it may not fit on more rows than it had
                model = predictor(with_params(self.estimator, params), train, seed)
                model = fit_copy(model, {}, train.inputs(fill), y, train.weights)
                predicted = test.kind.predict(model, test.inputs(fill))
                return float(test.score(self.transform.undo(predicted)))
            return math.inf

        mean = float(test.score(self.dataset.baseline(fold)))
        ratio = float(np.mean([len(held) / len(kept) for kept, held in folds]))
        measure, name = f"held-out {self.metric.label}", f"the {test.kind.baseline_name}"
        higher = self.metric.direction == "maximize"
        return HoldOut(inner, error, measure, mean, name, ratio, self.metric.power, higher)

    def identity(self) -> Mapping[str, Any]:
        rows = (part for fold in self.folds for part in (*fold, [-1]))
        table = self.dataset.description()
        return {
            "table": table if self.transform is IDENTITY else f"{table}, as {self.transform.name}",
            "model": model_identity(self.estimator, self.label),
            "metric": self.metric.name,
            "set of folds": digest(*rows),
            "code": SimpleNamespace(
                model=clone(self.estimator),
                metric=self.metric.function,
                space=self.space.parameters,
            ),
        }


def one_thread() -> AbstractContextManager[Any]:
    """Threads change the rounding, and a value must be the same here as in a worker."""
    limit: AbstractContextManager[Any] = _libraries().limit(limits=1)
    return limit


@cache
def _libraries() -> Any:
    return ThreadpoolController().select(user_api="blas")

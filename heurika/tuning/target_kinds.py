"""The kind of target, numbers or classes. It holds all that differs between the two.

A row of classes has a code as its ``y``, and its prediction is a line of `Classifier.predict`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from heurika.core.arrays import Floats, Indices
from heurika.core.errors import InputError
from heurika.core.folds import Fold, FoldData, refit_folds, with_params
from heurika.core.space import Params
from heurika.core.surrogate import Surrogate
from heurika.core.transforms import AUTOMATIC, IDENTITY, get_transform, transformed
from heurika.core.wording import listed
from heurika.models.class_model import ClassModel, as_columns
from heurika.models.model import Model
from heurika.surrogates.classifier import Classifier, class_scores, indicators, with_class
from heurika.surrogates.solvers.softmax import calibrate, calibrated
from heurika.tuning.metrics import LOG_LOSS, RMSE, USUAL, ClassMetric, Metric

#: One row to test a class on, one to calibrate it on, and one to learn it from.
LEAST_OF_A_CLASS, MOST_CLASSES = 3, 100
IF_CLASSES = "if the target holds classes, say so with --classes (classes=True)"

#: A model's scores of held-out rows, a line for each of the `targets`; their y; and their weights.
Scored: TypeAlias = tuple[Floats, Floats, Floats]


@dataclass(frozen=True)
class Numbers:
    """A target of amounts, and the ``metric`` by which predictions of it are judged."""

    metric: Metric = RMSE

    #: The metric by default, and what a model has to beat.
    error: ClassVar[Metric] = RMSE
    baseline_name: ClassVar[str] = Model.baseline_name
    model: ClassVar[type[Model]] = Model
    #: About how many seconds it adds to the cross-validation of a candidate.
    seconds: ClassVar[float] = 0.0
    #: What tells it, in a journal, from the same column as another kind.
    described: ClassVar[str] = ""
    #: Whether a row can be wrong by any amount.
    has_outliers: ClassVar[bool] = True
    #: The least for `blend_weights`. A row's class says less of a model than its value would.
    prior_rows: ClassVar[int] = 0

    def judged_by(self, metric: Metric) -> Self:
        if isinstance(metric, ClassMetric):
            raise InputError(f"{metric.name} scores classes; {IF_CLASSES}")
        return replace(self, metric=metric)

    @property
    def blend_metrics(self) -> tuple[Metric, Metric]:
        """That by which a blend's members are tuned, and that which weighs them on `targets`."""
        return self.metric, self.metric

    def transform(self, given: str, y: Floats) -> str:
        """The scale to model the target on, if the user asks for this one and it is possible."""
        if given != AUTOMATIC:
            transformed(get_transform(given), y)
        return given

    def targets(self, y: Floats) -> list[Floats]:
        """What a regressor is fitted to, each in turn."""
        return [y]

    def strata(self, y: Floats) -> Indices:
        """A number a row. Each fold gets its share of the rows of each."""
        return np.zeros(len(y), int)

    def perfect(self, y: Floats) -> Floats:
        """Predictions without error."""
        return y

    def given(self, values: Floats, what: str) -> Floats:
        """A user's column of numbers as predictions."""
        return values

    def baseline(self, y: Floats, weights: Floats) -> Floats:
        """The prediction that uses no descriptor."""
        return np.asarray(np.average(y, weights=weights))

    def out_of_fold(self, model: Any, parts: list[FoldData], each: Sequence[Params]) -> Any:
        """For the data of each of the `targets`, ``each`` candidate's held-out scores."""
        if isinstance(model, Surrogate):
            return model.out_of_fold_each(parts, each)
        return [refit_folds(model, data, each) for data in parts]

    def predictions(self, scores: Floats, y: Floats, weights: Floats) -> Floats:
        """Each candidate's, from its held-out scores by target, candidate and row."""
        return np.asarray(scores[0])

    def predictor(self, models: list[Any], scored: Callable[[], Scored]) -> Any:
        """The unfitted estimator of the target, from a model for each of the `targets`."""
        return models[0]

    def predict(self, estimator: Any, X: Any) -> Floats:
        return np.ravel(estimator.predict(X))

    def residuals(self, y: Floats, predicted: Floats) -> Floats:
        return np.asarray(y - predicted)

    def row_errors(self, y: Floats, predicted: Floats) -> dict[str, Floats]:
        """What each row adds to the figures that describe a group of rows."""
        return {"rmse": (y - predicted) ** 2, "mae": abs(y - predicted), "bias": y - predicted}

    def columns(self, y: Floats, predicted: Floats) -> dict[str, Any]:
        """What was ``measured`` and ``predicted``, as the user reads it."""
        return {"measured": y, "predicted": predicted}

    def caveats(self, y: Floats, folds: Sequence[Fold]) -> list[str]:
        """What these outer folds cannot tell of the target."""
        return []

    def compared(self, rows: pd.DataFrame) -> tuple[Floats, Floats, list[bool]]:
        """Of intervals with a column ``measured``: the ``y``, the predictions, and which hold."""
        inside = rows["measured"].between(rows["lower"], rows["upper"]).tolist()
        return rows["measured"].to_numpy(), rows["value"].to_numpy(), inside


@dataclass(frozen=True)
class Classes(Numbers):
    """A target of classes, whose ``labels`` are the user's, sorted."""

    metric: Metric = LOG_LOSS
    labels: tuple[Any, ...] = ()

    error: ClassVar[Metric] = LOG_LOSS
    baseline_name: ClassVar[str] = ClassModel.baseline_name
    model: ClassVar[type[Model]] = ClassModel
    seconds: ClassVar[float] = 1e-3
    described: ClassVar[str] = " as classes"
    has_outliers: ClassVar[bool] = False
    prior_rows: ClassVar[int] = 100

    @classmethod
    def of(cls, y: pd.Series) -> "Classes":
        """Those of a categorical column, if each has rows enough."""
        counts = y.value_counts(sort=False)
        if len(rare := counts[counts < LEAST_OF_A_CLASS]):
            named = listed((f'"{label}" has {count}' for label, count in rare.items()), 5)
            raise InputError(
                f'each class of "{y.name}" needs at least {LEAST_OF_A_CLASS} rows, and {named}; '
                "mend any slip in typing, merge rare classes, or leave their rows out"
            )
        if len(counts) > MOST_CLASSES:
            raise InputError(f'"{y.name}" has {len(counts):,} classes; the most is {MOST_CLASSES}')
        return cls(labels=tuple(y.cat.categories.tolist()))

    def judged_by(self, metric: Metric) -> Self:
        if metric in USUAL:
            names = listed(each.name for each in LOG_LOSS.usual)
            raise InputError(
                f"{metric.name} scores numbers, and the target holds classes, which have {names}; "
                "if it holds amounts, say so with --no-classes (classes=False)"
            )
        if not isinstance(metric, ClassMetric):
            own: Any = vars(metric) | {"vectorized": True}
            metric = ClassMetric(**own, labels=self.labels)
        return replace(self, metric=metric)

    @property
    def blend_metrics(self) -> tuple[Metric, Metric]:
        return LOG_LOSS, RMSE

    def transform(self, given: str, y: Floats) -> str:
        if given not in (AUTOMATIC, IDENTITY.name):
            raise InputError(f'a target of classes takes no transform, so leave "{given}" out')
        return IDENTITY.name

    def targets(self, y: Floats) -> list[Floats]:
        return indicators(y, self.labels)

    def strata(self, y: Floats) -> Indices:
        """The rarest class has the highest."""
        codes = y.astype(int)
        return np.asarray(np.argsort(-np.bincount(codes), stable=True).argsort()[codes])

    def perfect(self, y: Floats) -> Floats:
        return with_class(np.eye(len(self.labels))[y.astype(int)])

    def given(self, values: Floats, what: str) -> Floats:
        if len(self.labels) > 2 or not 0 <= values.min() <= values.max() <= 1:
            raise InputError(f"{what} must be the probabilities of the second of two classes")
        return with_class(class_scores([values]))

    def baseline(self, y: Floats, weights: Floats) -> Floats:
        """The classes' shares. One that these rows lack counts as half a row, not as impossible."""
        counts = np.bincount(y.astype(int), weights / weights.mean(), len(self.labels))
        counts[counts == 0] = 0.5
        return np.asarray(with_class(counts[None] / counts.sum())[0])

    def out_of_fold(self, model: Any, parts: list[FoldData], each: Sequence[Params]) -> Any:
        if not is_classifier(model):
            return super().out_of_fold(model, parts, each)
        data = replace(parts[0], y=class_scores([part.y for part in parts]).argmax(axis=1))
        candidates = [{"scorers": [with_params(model, params)]} for params in each]
        scores = refit_folds(Classifier([], self.labels), data, candidates)
        by_class = scores.reshape(len(each), -1, len(self.labels)).transpose(2, 0, 1)
        return by_class[-len(parts) :]

    def predictions(self, scores: Floats, y: Floats, weights: Floats) -> Floats:
        predicted = np.full((*scores.shape[1:], 1 + len(self.labels)), np.nan)
        for each in np.flatnonzero(np.isfinite(scores).all(axis=(0, 2))):
            predicted[each] = self._calibrated(scores[:, each], y, weights)[0]
        return predicted

    def predictor(self, models: list[Any], scored: Callable[[], Scored]) -> Any:
        _, calibration, priority = self._calibrated(*scored())
        scorers = models[:1] if is_classifier(models[0]) else models
        return Classifier(scorers, self.labels, calibration, priority)

    def predict(self, estimator: Any, X: Any) -> Floats:
        return np.asarray(estimator.predict(X))

    def residuals(self, y: Floats, predicted: Floats) -> Floats:
        """The probability that went to the wrong classes."""
        return np.asarray(1 - predicted[np.arange(len(y)), 1 + y.astype(int)])

    def row_errors(self, y: Floats, predicted: Floats) -> dict[str, Floats]:
        return {"log_loss": LOG_LOSS.losses(y, predicted), "accuracy": predicted[:, 0] == y}

    def columns(self, y: Floats, predicted: Floats) -> dict[str, Any]:
        measured = np.take(self.labels, y.astype(int))
        return {"measured": measured, **as_columns(self.labels, predicted, "predicted")}

    def compared(self, rows: pd.DataFrame) -> tuple[Floats, Floats, list[bool]]:
        y, codes = (
            rows[name].map(self.labels.index).to_numpy(float) for name in ("measured", "value")
        )
        inside = [a in (b or ()) for a, b in zip(rows["measured"], rows["set"], strict=True)]
        return y, np.column_stack([codes, rows.iloc[:, -3 - len(self.labels) : -3]]), inside

    def caveats(self, y: Floats, folds: Sequence[Fold]) -> list[str]:
        tried = np.hstack([np.intersect1d(y[train], y[test]) for train, test in folds])
        names = [f'"{label}"' for code, label in enumerate(self.labels) if code not in tried]
        said = (
            f"No fold both learns and tests {listed(names, 5)}, so the score cannot tell how well "
            "the model finds such rows. A class needs rows in several groups, or at several times."
        )
        return [said] if names else []

    def _calibrated(self, scores: Floats, y: Floats, weights: Floats) -> tuple[Floats, ...]:
        """Predictions from held-out scores; and their calibration and the classes' priorities.

        Equal priorities are best for accuracy, and the inverse of the shares for balanced accuracy.
        """
        if not np.isfinite(scores := class_scores(list(scores))).all():
            raise InputError("the model could not be fitted to the folds that calibrate it")
        calibration, shares = calibrate(scores, y, weights), self.baseline(y, weights)[1:]
        priorities = shares ** -np.c_[[0] if self.metric.probabilities else [0, 1, 0.5]]
        probabilities = calibrated(scores, calibration)
        predicted = np.array([with_class(probabilities, each) for each in priorities])
        values = self.metric(y, predicted, weights if np.ptp(weights) else None)
        best = values.argmin() if self.metric.direction == "minimize" else values.argmax()
        return predicted[best], calibration, priorities[best]


def kind_of(model: Model) -> Numbers:
    return Classes(labels=tuple(model.classes)) if isinstance(model, ClassModel) else Numbers()

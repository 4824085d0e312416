"""Measures of fit, on pooled predictions and in the target's units."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from heurika.core.arrays import Floats
from heurika.core.errors import InputError
from heurika.core.objective import Direction
from heurika.plugins.registry import installed
from heurika.plugins.specs import from_file, is_file_spec

Scores: TypeAlias = dict[str, float | None]


@dataclass(frozen=True)
class Metric:
    """A measure of fit that a search can optimize, and that is reported beside the usual ones.

    >>> from sklearn.metrics import median_absolute_error
    >>> median = Metric("medae", median_absolute_error, label="median error")
    >>> float(median(np.array([1.0, 2.0, 3.0]), np.array([1.0, 4.0, 9.0])))
    2.0

    Attributes:
        name: Its key among the scores.
        function: ``function(measured, predicted)``, as in ``sklearn.metrics``. Where the rows have
            weights, it is also given ``sample_weight``.
        direction: Whether it is to be minimized or maximized.
        label: What tables and figures call it; by default, its name.
        row_loss: ``row_loss(measured, predicted)`` is what each row adds to the metric. Two models
            are told apart by a paired test of these; without it, of the squared errors.
        vectorized: ``function`` also takes a matrix with a row of predictions a candidate.
        needs_spread: It says nothing of a constant prediction, so the baseline has none.
        probabilities: For classes, ``function`` takes probabilities, and not the predicted labels:
            a column a class, or of two classes the second's.
    """

    name: str
    function: Callable[..., Any]
    direction: Direction = "minimize"
    _: KW_ONLY
    label: str = ""
    row_loss: Callable[[Floats, Floats], Floats] | None = None
    vectorized: bool = False
    needs_spread: bool = False
    probabilities: bool = False

    def __post_init__(self) -> None:
        if self.direction not in ("minimize", "maximize"):
            raise InputError(f'direction is "minimize" or "maximize", not {self.direction!r}')
        object.__setattr__(self, "label", self.label or self.name)

    @property
    def tested(self) -> "Metric":
        """The metric by which two models are told apart."""
        return self if self.row_loss else RMSE

    @property
    def usual(self) -> tuple["Metric", ...]:
        """Those that are always reported for its kind of target."""
        return USUAL

    @property
    def power(self) -> int:
        """It is this root of the mean ``row_loss``."""
        return 2 if self.function is rmse else 1

    @property
    def is_squared(self) -> bool:
        """Whether large errors rule it, as they do RMSE, R² and CC."""
        return self.row_loss is squared_error or self.function in (r2, cc)

    def __call__(self, y: Floats, predicted: Floats, weights: Floats | None = None) -> Floats:
        """The value for each row of a matrix of predictions, or for one set of them."""
        given = {} if weights is None else {"sample_weight": weights}
        if self.vectorized:
            return np.asarray(self.function(y, predicted, **given))

        def value(row: Floats) -> float:
            return float(self.function(y, row, **given)) if np.isfinite(row).all() else np.nan

        return np.apply_along_axis(value, -1, predicted)

    def losses(self, y: Floats, predicted: Floats) -> Floats:
        """What each row adds to the metric that is `tested`."""
        return (self.tested.row_loss or squared_error)(y, predicted)


@dataclass(frozen=True)
class ClassMetric(Metric):
    """A measure of a `Classifier`'s predictions: as they are, or by the user's ``labels``."""

    labels: tuple[Any, ...] = ()

    @property
    def tested(self) -> Metric:
        """Log loss, since a label alone hides how little a model knows of a rare class."""
        return LOG_LOSS

    @property
    def usual(self) -> tuple[Metric, ...]:
        return LOG_LOSS, ACCURACY, BALANCED_ACCURACY, AUC

    def __call__(self, y: Floats, predicted: Floats, weights: Floats | None = None) -> Floats:
        if predicted.ndim > 2:
            return np.array([self(y, each, weights) for each in predicted])
        if np.isnan(predicted).any():
            return np.array(np.nan)
        if self.labels:
            y, labels = (np.take(self.labels, each.astype(int)) for each in (y, predicted[:, 0]))
            chances = predicted[:, 2] if len(self.labels) == 2 else predicted[:, 1:]
            predicted = chances if self.probabilities else labels
        return super().__call__(y, predicted, weights)


def rmse(y: Floats, predicted: Floats, sample_weight: Floats | None = None) -> Floats:
    return np.asarray(np.sqrt(_mean(squared_error(y, predicted), sample_weight)))


def mae(y: Floats, predicted: Floats, sample_weight: Floats | None = None) -> Floats:
    return _mean(absolute_error(y, predicted), sample_weight)


def mape(y: Floats, predicted: Floats, sample_weight: Floats | None = None) -> Floats:
    return 100 * _mean(relative_error(y, predicted), sample_weight)


def cc(y: Floats, predicted: Floats, sample_weight: Floats | None = None) -> Floats:
    """Pearson's correlation; 0 for predictions that do not vary."""
    y, predicted = (each - _mean(each, sample_weight)[..., None] for each in (y, predicted))
    variance, predicted_variance = _mean(y**2, sample_weight), _mean(predicted**2, sample_weight)
    varies = predicted_variance > 1e-24 * variance
    spread = np.sqrt(variance) * np.sqrt(predicted_variance)
    covariance = _mean(y * predicted, sample_weight)
    return np.asarray(covariance / np.where(varies & (spread > 0), spread, np.inf))


def r2(y: Floats, predicted: Floats, sample_weight: Floats | None = None) -> Floats:
    variance = float(_mean(squared_error(y, _mean(y, sample_weight)), sample_weight))
    return np.asarray(1 - _mean(squared_error(y, predicted), sample_weight) / (variance or np.nan))


def squared_error(y: Floats, predicted: Floats) -> Floats:
    return (predicted - y) ** 2


def absolute_error(y: Floats, predicted: Floats) -> Floats:
    return np.abs(predicted - y)


def relative_error(y: Floats, predicted: Floats) -> Floats:
    """The error as a share of the target; NaN where that is 0."""
    return np.asarray(np.abs((predicted - y) / np.where(y == 0, np.nan, y)))


def log_loss(y: Floats, predicted: Floats, sample_weight: Floats | None = None) -> Floats:
    return _mean(row_log_loss(y, predicted), sample_weight)


def row_log_loss(y: Floats, predicted: Floats) -> Floats:
    return np.asarray(-np.log(predicted[..., np.arange(len(y)), 1 + y.astype(int)].clip(1e-15)))


def accuracy(y: Floats, predicted: Floats, sample_weight: Floats | None = None) -> Floats:
    return _mean(1.0 * (predicted[..., 0] == y), sample_weight)


def balanced_accuracy(y: Floats, predicted: Floats, sample_weight: Floats | None = None) -> Floats:
    """The mean over the classes of the share of their rows that is predicted rightly."""
    weights, codes = np.ones(len(y)) if sample_weight is None else sample_weight, y.astype(int)
    return accuracy(y, predicted, weights / np.bincount(codes, weights).clip(1e-300)[codes])


def auc(y: Floats, predicted: Floats, sample_weight: Floats | None = None) -> float:
    """The area under the ROC curve of each class against the rest, averaged over the classes."""
    weights, areas = np.ones(len(y)) if sample_weight is None else sample_weight, []
    if len(codes := np.unique(y[weights > 0]).astype(int)) < 2:
        return np.nan
    for code in codes:
        ranks = np.unique(predicted[:, 1 + code], return_inverse=True)[1]
        ours, others = (np.bincount(ranks, weights * rows) for rows in (y == code, y != code))
        areas.append(ours @ (others.cumsum() - others / 2) / ours.sum() / others.sum())
    return float(np.mean(areas))


_of_numbers, _of_classes = partial(Metric, vectorized=True), partial(ClassMetric, vectorized=True)
RMSE = _of_numbers("rmse", rmse, label="RMSE", row_loss=squared_error)
MAE = _of_numbers("mae", mae, label="MAE", row_loss=absolute_error)
MAPE = _of_numbers("mape", mape, label="MAPE %", row_loss=relative_error)
CC = _of_numbers("cc", cc, "maximize", label="CC", needs_spread=True)
R2 = _of_numbers("r2", r2, "maximize", label="R²")
USUAL = (RMSE, MAE, MAPE, CC, R2)
LOG_LOSS = _of_classes(
    "log_loss", log_loss, label="log loss", row_loss=row_log_loss, probabilities=True
)
ACCURACY = _of_classes("accuracy", accuracy, "maximize")
BALANCED_ACCURACY = _of_classes(
    "balanced_accuracy", balanced_accuracy, "maximize", label="balanced accuracy"
)
AUC = _of_classes("auc", auc, "maximize", label="AUC", needs_spread=True, probabilities=True)


def get_metric(metric: str | Metric) -> Metric:
    """A metric, its name or ``file.py:name``."""
    given = metric
    if isinstance(metric, str):
        in_file = is_file_spec(metric)
        metric = from_file(metric) if in_file else installed().get("metric", metric.lower())
    if not isinstance(metric, Metric):
        raise InputError(f'expected a metric such as "mae", or hk.Metric(name, function): {given}')
    return metric


def check_metric(metric: Metric, y: Floats, exact: Floats, weights: Floats | None) -> None:
    """Try it on ``exact`` predictions of this target, and on others."""
    if any(metric.name == usual.name and metric != usual for usual in metric.usual):
        raise InputError(f'"{metric.name}" is always reported; give your metric another name')
    perfect, shuffled = metric(y, np.array([exact, np.roll(exact, 1, axis=0)]), weights)
    if np.isnan(perfect):
        raise InputError(
            f"{metric.label} is undefined for this target, which runs from {y.min():g} to "
            f"{y.max():g}{' and has a zero' * (not y.all())}; use rmse or mae"
        )
    if perfect > shuffled if metric.direction == "minimize" else perfect < shuffled:
        raise InputError(
            f'the metric "{metric.name}" is to be {metric.direction}d, yet perfect predictions '
            f"give {perfect:.4g} and wrong ones {shuffled:.4g}; change its direction"
        )


def reported(metric: Metric) -> list[Metric]:
    """The usual metrics, and this one if it is not among them."""
    return list({each.name: each for each in (*metric.usual, metric)}.values())


def scores(
    y: Floats, predicted: Floats, weights: Floats | None = None, metric: Metric = RMSE
) -> Scores:
    """Each `reported` metric by its name; None for one that is undefined.

    >>> scores(np.array([0.0, 2.0]), np.array([1.0, 3.0]))
    {'rmse': 1.0, 'mae': 1.0, 'mape': None, 'cc': 1.0, 'r2': 0.0}
    """
    found = {each.name: float(each(y, predicted, weights)) for each in reported(metric)}
    return {name: value if np.isfinite(value) else None for name, value in found.items()}


def _mean(values: Floats, weights: Floats | None) -> Floats:
    shares = 1 / values.shape[-1] if weights is None else weights / weights.sum()
    # Not a matrix product, whose rounding would depend on the rest of the batch.
    return np.asarray(np.multiply(values, shares, order="C").sum(axis=-1))

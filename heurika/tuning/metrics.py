"""Measures of fit, on pooled predictions and in the target's units."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from heurika.core.arrays import Floats
from heurika.core.errors import InputError, unknown
from heurika.core.objective import Direction

Scores: TypeAlias = dict[str, float | None]


def rmse(y: Floats, predicted: Floats, shares: Floats) -> Floats:
    return np.asarray(np.sqrt(_mean((predicted - y) ** 2, shares)))


def mae(y: Floats, predicted: Floats, shares: Floats) -> Floats:
    return _mean(np.abs(predicted - y), shares)


def mape(y: Floats, predicted: Floats, shares: Floats) -> Floats:
    """In per cent. It is undefined where a target is 0."""
    return 100 * _mean(np.abs((predicted - y) / np.where(y == 0, np.nan, y)), shares)


def cc(y: Floats, predicted: Floats, shares: Floats) -> Floats:
    """Pearson's correlation; 0 for predictions that do not vary."""
    y, predicted = y - _mean(y, shares), predicted - _mean(predicted, shares)[..., None]
    variance, predicted_variance = _mean(y**2, shares), _mean(predicted**2, shares)
    varies = predicted_variance > 1e-24 * variance
    spread = np.sqrt(variance) * np.sqrt(predicted_variance)
    return np.asarray(
        _mean(y * predicted, shares) / np.where(varies & (spread > 0), spread, np.inf)
    )


def r2(y: Floats, predicted: Floats, shares: Floats) -> Floats:
    variance = float(_mean((y - _mean(y, shares)) ** 2, shares))
    return np.asarray(1 - _mean((predicted - y) ** 2, shares) / (variance or np.nan))


@dataclass(frozen=True)
class Metric:
    """``measure`` gives a score for each row of predictions, with weights that sum to 1."""

    name: str
    label: str
    direction: Direction
    measure: Callable[[Floats, Floats, Floats], Floats]

    def row_losses(self, y: Floats, predicted: Floats) -> Floats:
        """What each prediction adds to the error, for a paired comparison of two models."""
        errors = np.abs(predicted - y)
        if self.name == "mape":
            return np.asarray(errors / np.abs(y))
        return np.asarray(errors if self.name == "mae" else errors**2)


METRICS = {
    metric.name: metric
    for metric in (
        Metric("rmse", "RMSE", "minimize", rmse),
        Metric("mae", "MAE", "minimize", mae),
        Metric("mape", "MAPE %", "minimize", mape),
        Metric("cc", "CC", "maximize", cc),
        Metric("r2", "R²", "maximize", r2),
    )
}


def get_metric(name: str, y: Floats) -> Metric:
    """The metric of this name, if it is defined for this target."""
    metric = METRICS.get(str(name).lower())
    if metric is None:
        raise unknown("metric", name, METRICS)
    if metric.name == "mape" and not y.all():
        row = np.flatnonzero(y == 0)[0] + 1
        raise InputError(f"MAPE is undefined, as the target is zero in row {row}; use rmse or mae")
    return metric


def scores(y: Floats, predicted: Floats, weights: Floats | None = None) -> Scores:
    """Every metric; None for one that is undefined.

    >>> scores(np.array([0.0, 2.0]), np.array([1.0, 3.0]))
    {'rmse': 1.0, 'mae': 1.0, 'mape': None, 'cc': 1.0, 'r2': 0.0}
    """
    shares = weight_shares(weights, len(y))
    found = {name: float(metric.measure(y, predicted, shares)) for name, metric in METRICS.items()}
    return {name: value if np.isfinite(value) else None for name, value in found.items()}


def weight_shares(weights: Floats | None, rows: int) -> Floats:
    return np.full(rows, 1 / rows) if weights is None else weights / weights.sum()


def _mean(values: Floats, shares: Floats) -> Floats:
    # Not a matrix product, whose rounding would depend on the rest of the batch.
    return np.asarray(np.multiply(values, shares, order="C").sum(axis=-1))

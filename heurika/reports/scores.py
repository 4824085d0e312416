"""Which scores a page shows, and how. The JSON and the CSV files have them all."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from heurika.core.arrays import Floats
from heurika.core.wording import shown
from heurika.tuning.metrics import CC, MAE, MAPE, R2, RMSE, Metric, Scores, reported

#: MAPE is left out if it is so many times the MAE as a percentage of the mean value.
MOST_INFLATION = 3


def telling(score: Scores, y: Floats | None, metric: Metric = RMSE) -> list[Metric]:
    """The metrics worth showing for a model with this score, whose search optimized ``metric``.

    MAPE divides each error by its value. It says nothing of a target that passes through zero, or
    where a few values near zero make up most of it.

    >>> score = {"mae": 1.0, "mape": 12.0}
    >>> MAPE in telling(score, np.array([5, 10, 15])), MAPE in telling(score, np.array([-5, 25]))
    (True, False)
    """
    mape, mae = score.get(MAPE.name), score.get(MAE.name) or 0.0
    tells = mape is not None
    if mape and y is not None:
        one_sign = y.min() > 0 or y.max() < 0
        tells = one_sign and mape <= MOST_INFLATION * 100 * mae / np.abs(y).mean()
    return [each for each in reported(metric) if tells or each != MAPE or each == metric]


def labelled(scores: pd.DataFrame, metrics: Iterable[Metric]) -> pd.DataFrame:
    """With these metrics' labels as headings, and without MAPE unless it is among them."""
    labels = {metric.name: metric.label for metric in metrics}
    scores = scores.round({R2.name: 10, CC.name: 10}).add(0.0)  # so that 0 shows no rounding error
    return scores.rename(columns=labels).drop(columns=MAPE.name, errors="ignore")


def score_table(rows: Mapping[str, Scores], metrics: Iterable[Metric]) -> pd.DataFrame:
    """A row for each set of scores, `labelled`."""
    return labelled(pd.DataFrame(rows, dtype=float).T, metrics)


def in_words(score: Scores, metrics: Iterable[Metric]) -> str:
    """Those of these metrics that are defined, as in "RMSE 2.5, MAE 2"."""
    return ", ".join(
        f"{m.label} {shown(score[m.name])}" for m in metrics if score[m.name] is not None
    )

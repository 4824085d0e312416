"""A table of scores, as a page shows it."""

from collections.abc import Iterable

import pandas as pd

from heurika.tuning.metrics import CC, R2, Metric


def labelled(scores: pd.DataFrame, metrics: Iterable[Metric]) -> pd.DataFrame:
    """With the metrics' labels as headings. An R² of 0 is not shown as its rounding error."""
    labels = {metric.name: metric.label for metric in metrics}
    return scores.round({R2.name: 10, CC.name: 10}).add(0.0).rename(columns=labels)

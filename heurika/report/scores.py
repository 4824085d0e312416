"""A table of scores, as a page and the command line show it."""

from collections.abc import Iterable, Mapping

import pandas as pd

from heurika.tuning.metrics import CC, R2, Metric, Scores
from heurika.tuning.tuned import Tuned


def labelled(scores: pd.DataFrame, metrics: Iterable[Metric]) -> pd.DataFrame:
    """With the metrics' labels as headings. An R² of 0 is not shown as its rounding error."""
    labels = {metric.name: metric.label for metric in metrics}
    return scores.round({R2.name: 10, CC.name: 10}).add(0.0).rename(columns=labels)


def held_out_scores(tuned: Tuned, suffix: str = "") -> dict[str, Scores]:
    """The model's, their range over the repeats, and the baseline's; none without outer folds."""
    if tuned.score is None:
        return {}
    rows = {f"{tuned.label}{suffix}": tuned.score}
    if len(repeats := tuned.scores_by_repeat) > 1:
        rows |= {"  lowest repeat": dict(repeats.min()), "  highest repeat": dict(repeats.max())}
    return rows | {f"the {tuned.baseline_name}{suffix}": tuned.baseline}


def score_table(rows: Mapping[str, Scores], metrics: Iterable[Metric]) -> pd.DataFrame:
    """A row for each set of scores, `labelled`."""
    return labelled(pd.DataFrame(rows, dtype=float).T, metrics)

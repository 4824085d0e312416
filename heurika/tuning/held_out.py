"""Predictions for rows that a model never saw: their scores, and whether a gain is real."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from heurika.core.arrays import Floats, Indices
from heurika.core.folds import Fold
from heurika.core.wording import shown
from heurika.surrogates.solvers.calibration import beats
from heurika.tuning.dataset import Dataset
from heurika.tuning.metrics import Scores, reported
from heurika.tuning.splitting import goes_forward

LATEST_ROWS = 5


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The outer folds of each repeat, and what a model ``predicted`` of their test rows."""

    dataset: Dataset
    repeats: list[list[Fold]]
    predicted: Floats = field(default_factory=lambda: np.empty(0))
    is_baseline: bool = False

    def of(self, by_fold: Iterable[Floats], is_baseline: bool = False) -> "HeldOut":
        """Another model's predictions of the same rows, from those of each fold."""
        return HeldOut(self.dataset, self.repeats, np.concatenate(list(by_fold)), is_baseline)

    @property
    def folds(self) -> list[Fold]:
        return [fold for folds in self.repeats for fold in folds]

    @cached_property
    def rows(self) -> Indices:
        """The test rows of all the folds, end to end."""
        return np.concatenate([test for _, test in self.folds])

    @cached_property
    def places(self) -> list[Indices]:
        """For each repeat, where its predictions stand among all, in the order of the table."""
        ends = np.cumsum([sum(len(test) for _, test in folds) for folds in self.repeats])
        parts = np.split(np.arange(len(self.rows)), ends[:-1])
        return [part[self.rows[part].argsort(stable=True)] for part in parts]

    @cached_property
    def parts(self) -> list[tuple[Dataset, Floats]]:
        """Each repeat's held-out rows and their predictions, in the order of the table."""
        return [(self.dataset.take(self.rows[at]), self.predicted[at]) for at in self.places]

    @cached_property
    def by_repeat(self) -> pd.DataFrame:
        """The pooled scores of each repeat."""
        each = [rows.scores(predicted) for rows, predicted in self.parts]
        return pd.DataFrame(each, dtype=float).rename_axis("repeat")

    @cached_property
    def score(self) -> Scores:
        """Each metric's mean over the repeats. Some, such as CC, say nothing of a baseline."""
        means = self.by_repeat.mean(skipna=False)
        for metric in reported(self.dataset.metric):
            if self.is_baseline and metric.needs_spread:
                means[metric.name] = np.nan
        return {str(name): None if np.isnan(mean) else float(mean) for name, mean in means.items()}

    @property
    def error(self) -> float:
        """The RMSE, or the log loss of classes; NaN if it is undefined."""
        return float(self.by_repeat[self.dataset.kind.error.name].mean(skipna=False))

    @property
    def loss(self) -> float:
        """The metric that tells two models apart, signed so that less is better; or infinity."""
        tested = self.dataset.metric.tested
        score, sign = self.score[tested.name], 1 if tested.direction == "minimize" else -1
        return np.inf if score is None else sign * score

    def against(self, other: "HeldOut") -> str:
        """That metric beside the other's, in words."""
        tested = self.dataset.metric.tested
        ours, theirs = self.score[tested.name], other.score[tested.name]
        own = "no prediction" if ours is None else f"{tested.label} {shown(ours)}"
        return f"{own} against {shown(theirs)}"

    @cached_property
    def baselines(self) -> dict[str, "HeldOut"]:
        """What a model has to beat on these folds, by name.

        The first is the mean, or the classes' shares, of the training rows. A target that drifts
        leaves that behind, so where the folds go forward in time another is of the latest of them.
        """
        dataset, name = self.dataset, self.dataset.kind.baseline_name
        folds = {name: self.folds}
        if (time := dataset.time) is not None and goes_forward(self.folds, dataset):
            latest = folds[f"latest {name}"] = []
            for train, test in self.folds:
                since = np.sort(time[train][dataset.row_weights[train] > 0])[-LATEST_ROWS:][0]
                latest.append((train[time[train] >= since], test))
        return {name: self.of(map(dataset.baseline, each), True) for name, each in folds.items()}

    def frame(self) -> pd.DataFrame:
        """A line a held-out row: measured, predicted, and ``predicted_2``... of further repeats."""
        columns, *others = (rows.kind.columns(rows.y, predicted) for rows, predicted in self.parts)
        columns |= {f"predicted_{n}": each["predicted"] for n, each in enumerate(others, start=2)}
        return pd.DataFrame(columns, self.dataset.index[self.rows[self.places[0]]])

    def beats(self, other: "HeldOut") -> bool:
        """Whether the error is lower than the other's by more than two paired standard errors.

        A group of rows is one observation, however often it is predicted, and so is a stretch of
        time.
        """
        part, loss = self.dataset.take(self.rows), self.dataset.metric.losses
        observations = part.groups
        if goes_forward(folds := self.folds, self.dataset):
            observations = np.repeat(np.arange(len(folds)), [len(test) for _, test in folds])
        ours, theirs = loss(part.y, self.predicted), loss(part.y, other.predicted)
        return beats(ours, theirs, observations, part.weights)

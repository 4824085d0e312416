"""What a held-out score hides: the rows and columns that it rests on, and harder kinds of row."""

import warnings
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import chdtri

from heurika.core.folds import Fold
from heurika.core.wording import row_name, shown
from heurika.tuning.cross_validation import one_thread
from heurika.tuning.dataset import Dataset
from heurika.tuning.groupings import DOUBTFUL, MUCH_WORSE, WORSE, Grouping, harder_groupings
from heurika.tuning.held_out import HeldOut
from heurika.tuning.splitting import FOLDS, grouped_folds, splits_groups
from heurika.tuning.tuner import Fit

#: Among fewer rows, one may have most of the error by chance.
LEAST_ROWS = 25
#: The shares of the squared error that one row, and two, must have to be named.
DOMINANT = (1 / 2, 2 / 3)
#: The model itself is refitted for so many ways of being new if the verdict is in doubt, else one.
MOST_RETESTS = 2
#: With so many groups, three folds of the five are enough.
MANY_GROUPS = 50
#: Predictions a descriptor: few rows are scrambled many times, and many rows are thinned.
PREDICTIONS = 600


def dominant_rows(held_out: HeldOut) -> Iterator[str]:
    """Name the row or two that make most of the error, as a slip in typing does."""
    if not held_out.dataset.kind.has_outliers:
        return
    (rows, _), names = held_out.parts[0], held_out.frame().index.tolist()
    predicted = np.mean([each for _, each in held_out.parts], axis=0)
    averaged = " on average" if held_out.parts[1:] else ""
    squares = (rows.y - predicted) ** 2 * rows.row_weights
    if len(rows) < LEAST_ROWS or not squares.sum() > 1e-6 * len(rows) * rows.y.var():
        return
    for count, least in enumerate(DOMINANT, start=1):
        worst = np.argsort(-squares, stable=True)[:count]
        if (share := squares[worst].sum() / squares.sum()) > least:
            named = " and ".join(
                f"{row_name(names[row])} (measured {shown(rows.y[row])}, "
                f"predicted {shown(predicted[row])}{averaged})"
                for row in worst
            )
            who = "One row has" if count == 1 else "Two rows have"
            yield f"{who} {share:.0%} of the squared error: {named}. anomalies examines such rows."
            return


@dataclass(frozen=True)
class NewGroups:
    """How a tuned model, and the mean, predict groups that its own folds did not hold out."""

    grouping: Grouping
    model: HeldOut
    mean: HeldOut

    @cached_property
    def beats_mean(self) -> bool:
        """Few groups can show nothing by a test, so half of the mean's error counts too."""
        return self.model.beats(self.mean) or 2 * self.model.error < self.mean.error

    @property
    def caution(self) -> str:
        """A sentence, if the groups are so few that the error's 95% bound is far above it."""
        count = len(np.unique(self.grouping.groups[self.model.rows]))
        # Each group has one offset, so the squared error is χ² with so many degrees of freedom.
        factor = np.sqrt(count / chdtri(count, 0.95))
        if factor < MUCH_WORSE or np.isnan(self.model.error):
            return ""
        return f" If these {count} are batches, that figure may be {factor:.1f} times too low."


def new_groups(held_out: HeldOut, fit: Fit) -> Iterator[NewGroups]:
    """The ways of being new in which the model does clearly worse, up to the first that fails."""
    dataset, harder = held_out.dataset, harder_groupings(held_out.dataset)
    doubtful = [each for each in harder if each.new_error > DOUBTFUL][:MOST_RETESTS]
    for grouping in doubtful or harder[:1]:
        grouped = replace(dataset, groups=grouping.groups, time=None)
        if not splits_groups(held_out.repeats[0], grouped):
            continue  # the user's own folds held them out
        rows, tested = np.arange(len(dataset)), np.flatnonzero(grouping.tested)
        tests = (tested[test] for _, test in grouped_folds(grouped.take(tested), FOLDS, seed=0))
        folds: list[Fold] = [(np.delete(rows, test), test) for test in tests]
        folds = folds[:3] if grouping.groups.max() >= MANY_GROUPS else folds
        mean = HeldOut(grouped, [folds]).baselines[dataset.kind.baseline_name]
        found = NewGroups(grouping, refitted(fit, mean, grouping.columns[0]), mean)
        same = grouping.tested[held_out.rows]
        y, predicted = dataset.y[held_out.rows[same]], held_out.predicted[same]
        error = float(dataset.kind.error(y, predicted)) if same.any() else 0.0
        ratio = found.model.error / max(error, 1e-6 * dataset.y.std())
        if not ratio < (MUCH_WORSE if found.beats_mean else WORSE):  # also where it is NaN
            yield found
            if not found.beats_mean:
                return


def refitted(fit: Fit, like: HeldOut, column: Hashable = None) -> HeldOut:
    """The predictions of the tuned model, fitted again to each of these folds' training rows.

    They are NaN where it cannot make any, as a pipeline may not for an unseen value of ``column``.
    """
    dataset, columns, predicted = like.dataset, like.dataset.columns, []
    levels = [f"{column}={level}" for level in columns.levels.get(column, ())]
    indicators = np.isin(columns.names, levels)
    for train, test in like.folds:
        known, new = dataset.take(train), dataset.take(test)
        new.matrix[:, indicators & ~known.matrix.any(axis=0)] = 0  # as an unseen value is encoded
        try:
            with one_thread(), warnings.catch_warnings(action="ignore"):
                predicted.append(Fit.of(fit.estimator, known).predict(new))
        except Exception:
            predicted.append(np.nan * dataset.baseline((train, test)))
    return like.of(predicted)


def importance(dataset: Dataset, folds: list[Fold], fits: list[Fit], seed: int) -> pd.Series:
    """The rise in the error when a held-out row takes one column from a random training row."""
    rng, names = np.random.default_rng(seed), dataset.columns.labels
    owners = np.arange(len(names)) if fits[0].fill is None else dataset.columns.owners
    losses, total, error = np.zeros(1 + len(names)), 0.0, dataset.kind.error
    for (train, test), fit in zip(folds, fits, strict=False):
        rows = np.resize(rng.permutation(test), max(PREDICTIONS // len(folds), 1))
        part, donors = dataset.take(rows), dataset.take(rng.choice(train, len(rows)))
        inputs, donated = part.inputs(fit.fill), donors.inputs(fit.fill)
        total += part.row_weights.sum()
        for column in range(-1, len(names)):  # -1 scrambles none
            scrambled = inputs.copy()
            if column >= 0 and isinstance(inputs, pd.DataFrame):
                scrambled.isetitem(column, donated.iloc[:, column].array)
            elif column >= 0:
                scrambled[:, owners == column] = donated[:, owners == column]
            predicted = dataset.kind.predict(fit.estimator, scrambled)
            losses[1 + column] += part.row_weights @ error.losses(part.y, predicted)
    errors = (losses / total) ** (1 / error.power)
    rises = pd.Series(errors[1:] - errors[0], list(names), name="importance")
    return rises.rename_axis("descriptor").sort_values(ascending=False, kind="stable")

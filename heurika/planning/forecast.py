"""The model behind the suggestions: what it predicts, and whether it beats the mean."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from heurika.core.arrays import Floats, Indices, Mask
from heurika.core.errors import InputError
from heurika.core.transforms import IDENTITY, LOG, spans_decades
from heurika.core.wording import shown
from heurika.datasets.reading.evidence import linked
from heurika.optimizers.bayes.acquisition import Acquisition
from heurika.optimizers.bayes.predictions import calibrated
from heurika.planning.experiments import Experiments
from heurika.planning.goals import Goal

if TYPE_CHECKING:
    from heurika.tuning.tuned import Tuned

_FOLDS, _LEAST_GROUPS, _LEAST_TUNED, _LEAST_WIDE = 5, 6, 8, 20
#: The share of a normal distribution below two standard deviations.
_TWO_SIGMA = 0.97725


class Forecast:
    """A model of each goal, fitted to the experiments, with the acquisition that rests on it.

    ``rows`` are the experiments' features. ``model`` stands in for the Gaussian process.
    """

    def __init__(
        self,
        experiments: Experiments,
        rows: Floats,
        model: object,
        explore: bool,
        rough: bool,
        seed: int,
    ) -> None:
        self._experiments, self._rows, self._seed = experiments, rows, seed
        self._rough = rough
        self._signs = np.array([goal.sign for goal in experiments.goals])
        self.notes = []
        if model is not None and (~np.isnan(experiments.results)).sum(axis=0).min() < _LEAST_TUNED:
            self.notes.append(
                f"A Gaussian process stands in for the --model until {_LEAST_TUNED} are measured."
            )
            model = None
        self._scales = [
            LOG if model is None and _is_wide(goal, y[~np.isnan(y)]) else IDENTITY
            for goal, y in zip(experiments.goals, experiments.results.T, strict=True)
        ]
        scaled = zip(self._scales, experiments.results.T, strict=True)
        self._y = np.column_stack([scale.apply(y) for scale, y in scaled])
        self._tuned = (
            [] if model is None else [self._tune(model, j) for j in range(len(self._signs))]
        )
        means = [_signed(each, sign) for each, sign in zip(self._tuned, self._signs, strict=False)]
        self.acquisition = self._fitted(~experiments.pending, explore, means or None)
        self.informed = bool(self.acquisition.informed)
        if self.informed and experiments.pending.any():
            self.acquisition.add_pending(rows[experiments.pending])

    def predict(self, rows: Floats) -> tuple[Floats, Floats, Floats]:
        """The value and its 90% interval: a row for each of these, and a column a goal."""
        if self._tuned:
            frames = [tuned.model.predict_interval(rows) for tuned in self._tuned]
            value, lower, upper = (
                np.column_stack([frame[name] for frame in frames])
                for name in ("value", "lower", "upper")
            )
            return value, lower, upper
        value, half_width = self._predicted(self.acquisition, rows)
        held, held_half_width, _ = self._held_out
        half_width = calibrated(half_width, np.abs(self._y - held), held_half_width)
        return (
            self._in_units(value),
            self._in_units(value - half_width),
            self._in_units(value + half_width),
        )

    def outside(self, rows: Floats) -> Mask:
        """Which rows are unlike all that were measured."""
        from heurika.models.domain import Domain

        return Domain(self._rows[self._experiments.measured]).outside(rows)

    @cached_property
    def verdicts(self) -> list[tuple[bool, str]]:
        """For each goal, whether the model beats the mean on rows left out, and in words."""
        if self._tuned:
            return [(bool(each.beats_baseline), each.verdict) for each in self._tuned]
        if self._tested < _LEAST_GROUPS:
            few = f"{self._tested} experiments are too few to test it."
            return [(False, f"The model is not shown to beat the mean: {few}")] * len(self._scales)
        held, _, means = self._held_out
        ours, theirs = (
            self._experiments.results - self._in_units(held),
            self._experiments.results - means,
        )
        return [_verdict(*errors, self._groups) for errors in zip(ours.T, theirs.T, strict=True)]

    @cached_property
    def _held_out(self) -> tuple[Floats, Floats, Floats]:
        """From the other folds, each row's value and half-width, and the mean result."""
        results = self._experiments.results
        value, half_width, means = (np.full(results.shape, np.nan) for _ in range(3))
        for train, test in self._folds():
            value[test], half_width[test] = self._predicted(self._fitted(train), self._rows[test])
            means[test] = pd.DataFrame(results[train]).mean()
        return value, half_width, means

    @property
    def _tested(self) -> int:
        return len(np.unique(self._groups[self._experiments.measured]))

    @cached_property
    def _groups(self) -> Indices:
        """Replicates, and the rows of one batch, are tested together."""
        return linked(
            [np.unique(self._rows, axis=0, return_inverse=True)[1], *self._experiments.groups]
        )

    def _folds(self) -> list[tuple[Mask, Mask]]:
        experiments = self._experiments
        if experiments.time is not None:
            part = pd.Series(experiments.time).rank(method="min", pct=True).to_numpy() * _FOLDS // 1
            pairs = [(part < fold, part == fold) for fold in range(1, _FOLDS + 1)]
        else:
            codes = pd.factorize(np.where(experiments.measured, self._groups, np.nan))[0]
            part = np.random.default_rng(self._seed).permutation(codes.max() + 1)[codes] % _FOLDS
            pairs = [(part != fold, part == fold) for fold in range(_FOLDS)]
        pairs = [
            (train & experiments.measured, test & experiments.measured) for train, test in pairs
        ]
        return [(train, test) for train, test in pairs if train.any() and test.any()]

    def _fitted(
        self,
        rows: Mask,
        explore: bool = True,
        means: list[Callable[[Floats], Floats]] | None = None,
    ) -> Acquisition:
        goals = zip(self._experiments.goals, self._scales, strict=True)
        return Acquisition(
            self._rows[rows],
            self._signs * self._y[rows],
            np.random.default_rng(self._seed),
            matches=[g.value and float(scale.apply(np.array(g.value))) for g, scale in goals],
            means=means,
            explore=explore,
            rough=self._rough,
        )

    def _predicted(self, acquisition: Acquisition, rows: Floats) -> tuple[Floats, Floats]:
        """On the model's scales, the values and their intervals' half-widths."""
        value, lower, upper = acquisition.predict(rows)
        return self._signs * value, (upper - lower) / 2

    def _in_units(self, values: Floats) -> Floats:
        """What has never been negative is not predicted to be."""
        plain = np.column_stack([s.undo(y) for s, y in zip(self._scales, values.T, strict=True)])
        return np.maximum(plain, np.where((self._experiments.results < 0).any(axis=0), -np.inf, 0))

    def _tune(self, model: object, goal: int) -> "Tuned":
        from heurika.tuning.tune import tune

        y = pd.Series(
            self._experiments.results[:, goal], name=self._experiments.goals[goal].name
        ).dropna()
        try:
            return tune(
                model, self._rows[y.index], y, groups=self._groups[y.index], seed=self._seed
            )
        except InputError as error:
            raise InputError(f"cannot tune the --model: {error}") from None


def _is_wide(goal: Goal, y: Floats) -> bool:
    """Whether only the target's logarithm shows its small values."""
    return len(y) >= _LEAST_WIDE and spans_decades(y) and (goal.value is None or goal.value > 0)


def _signed(tuned: "Tuned", sign: int) -> Callable[[Floats], Floats]:
    return lambda rows: sign * tuned.model.predict(rows)


def _verdict(ours: Floats, theirs: Floats, groups: Indices) -> tuple[bool, str]:
    """A paired test in which a group is one observation. Absolute errors suit few rows best."""
    known = ~np.isnan(ours + theirs)
    errors = pd.DataFrame({"ours": ours, "theirs": theirs})[known].abs()
    gains = (errors["theirs"] - errors["ours"]).groupby(groups[known]).mean()
    beats = bool(gains.mean() > stdtrit(len(gains) - 1, _TWO_SIGMA) * gains.sem())
    figures = " against ".join(shown(float(each)) for each in errors.mean())
    how = "beats" if beats else "is not shown to beat"
    return beats, f"The model {how} predicting the mean: MAE {figures}, on rows left out."

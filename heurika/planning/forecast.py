"""The planner, fitted to a table: what it predicts, and whether it beats the mean."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from heurika.core.arrays import Floats, Indices, Mask
from heurika.core.errors import InputError
from heurika.datasets.reading.evidence import linked
from heurika.models.domain import Domain
from heurika.optimizers.bayes.acquisition import SUCCESS, Acquisition
from heurika.optimizers.bayes.model import UNLIMITED, Fitting, Observations, Response, varies
from heurika.optimizers.planner import Validated
from heurika.planning.experiments import CHANCE, FORECASTS, Experiments
from heurika.planning.features import Features
from heurika.surrogates.solvers.calibration import LEVEL

#: With fewer measurements, a Gaussian process stands in for the user's model.
_LEAST_TUNED = 8


class Forecast:
    """A model of each goal and each limited result, with the acquisition that rests on them.

    Args:
        wanted: The goals and the limits, each with its value in every experiment.
        allowed: The experiments in the region that may be suggested. The others are evidence only.
        bounds: For any result, the lowest and the highest value that it can have.
        model: What `tune` takes, to predict in place of the Gaussian process.

    Attributes:
        informed: Whether the results show where to look.
        eligible: The experiments that can be the best so far: allowed, and within the limits.
    """

    def __init__(
        self,
        experiments: Experiments,
        features: Features,
        wanted: Mapping[Response, Floats],
        allowed: Mask,
        bounds: Mapping[Hashable, tuple[float, float]],
        model: object,
        fitting: Fitting,
        explore: bool,
        seed: int,
    ) -> None:
        self.experiments, self.features, self._bounds = experiments, features, bounds
        self.responses, self.notes = [], []
        self.informed, self.eligible = False, experiments.measured
        if experiments.measured.sum() < 2:
            return
        rows, done = features(experiments.settings), ~experiments.pending
        values = np.column_stack(list(wanted.values()))
        groups = linked([np.unique(rows, axis=0, return_inverse=True)[1], *experiments.groups])
        known = allowed[:, None] & ~np.isnan(values)
        if model is not None and known.sum(axis=0).min() < _LEAST_TUNED:
            note = f"A Gaussian process stands in for the --model until {_LEAST_TUNED} are measured"
            self.notes, model = [f"{note}."], None
        self._models: dict[Response, Validated | _Tuned] = {}
        for (response, y), own in zip(wanted.items(), known.T, strict=True):
            if model is not None and varies(y[own]):
                tuned = _Tuned(
                    model, rows[own], pd.Series(y[own], name=response.name), groups[own], seed
                )
                self._models[response := replace(response, predictor=tuned.predictor)] = tuned
            self.responses.append(response)

        seen = Observations(rows, values, allowed, groups, experiments.time).take(done)
        succeeded = ~experiments.failed[done]
        self.acquisition = fitted = Acquisition(
            self.responses, seen, seed, feasible=succeeded, fitting=fitting, explore=explore
        )
        fitted.add_pending(rows[~done])
        for response, process in fitted.models.items():
            self._models.setdefault(response, Validated(process, fitted.evidence[response], seed))
        self.eligible = np.isin(np.arange(len(rows)), np.flatnonzero(done)[fitted.eligible])
        # Nothing shows where to look if a result has always missed its limit by the same value.
        constants = (each for each in self.responses if each not in self._models)
        met = all(each.accepts(fitted.evidence[each].values).all() for each in constants)
        self.informed = fitted.informed and met

    def predict(self, settings: pd.DataFrame) -> dict[str, Floats]:
        """The columns of a plan: each result with its 90% interval, and the chance of the limits.

        Once an experiment has failed, not to fail is one of those limits.
        """
        made, rows = self.experiments, self.features(settings)
        columns, chances = dict[str, Floats](), []
        failures = [SUCCESS] * (self.informed and SUCCESS in self._models)
        for response in [*self.responses, *failures] if self.informed else made.goals:
            found, chance = np.full((3, len(rows)), np.nan), np.ones(len(rows))
            bounds = self._bounds.get(response.name, UNLIMITED)
            if self.informed and response in self._models:
                found = self._models[response].predict(rows)
                chance = _chance(found, response.limits, bounds)
            elif self.informed and len(same := self.acquisition.evidence[response].values):
                found[0] = same[0]
                chance *= (len(same) + 1) / (len(same) + 2)  # Laplace's rule of succession
            if response.name in made.classes:  # 1 or 0, so it has a chance and no interval
                found = _chance(found, (0.5, math.inf), UNLIMITED)[None]
            if response.name in made.results:
                names = (f"{prefix}_{response.name}" for prefix in FORECASTS)
                columns |= zip(names, np.clip(found, *bounds), strict=False)
            chances += [chance] * response.is_limited
        return columns | ({CHANCE: np.prod(chances, axis=0)} if chances else {})

    def outside(self, settings: pd.DataFrame) -> Mask:
        """Which settings are unlike all that were measured."""
        measured = self.experiments.settings[self.experiments.measured]
        return Domain(self.features(measured)).outside(self.features(settings))

    @cached_property
    def verdicts(self) -> list[tuple[bool, str]]:
        """For each goal, whether the model beats the mean on rows left out, and in words."""
        none = False, "There is no model yet: it needs results that differ."
        goals = [each for each in self.responses if each.sign and self.informed]
        found = [self._models[each].verdict() if each in self._models else none for each in goals]
        return found or [none]


class _Tuned:
    """The user's model, tuned as `tune` would, with the methods of `Validated`."""

    def __init__(self, model: object, X: Floats, y: pd.Series, groups: Indices, seed: int) -> None:
        from heurika.tuning.tune import tune

        try:
            self._tuned = tune(model, X, y, groups=groups, classes=False, seed=seed)
        except InputError as error:
            raise InputError(f"cannot tune the --model: {error}") from None
        self.predictor = self._tuned.model.predict

    def predict(self, rows: Floats) -> Floats:
        return np.array(self._tuned.model.predict_interval(rows)[["value", "lower", "upper"]]).T

    def verdict(self) -> tuple[bool, str]:
        return bool(self._tuned.beats_baseline), self._tuned.verdict


def _chance(intervals: Floats, limits: tuple[float, float], bounds: tuple[float, float]) -> Floats:
    """That a result is within the limits, if each half of its interval is half a normal's."""
    value, lower, upper = intervals

    def below(end: float) -> Floats:
        reach = np.maximum(np.where(end > value, upper - value, value - lower), 1e-100)
        return np.asarray(ndtr(ndtri((1 + LEVEL) / 2) * (end - value) / reach))

    (low, high), (least, most), ones = limits, bounds, np.ones(len(value))
    return (below(high) if high < most else ones) - (below(low) if low > least else 0)

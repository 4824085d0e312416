"""A space of candidates, searched for the allowed settings that promise most."""

import re
from collections.abc import Hashable
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from heurika.core.arrays import Floats, Indices, Mask
from heurika.core.errors import InputError
from heurika.core.parameters import Choice, Mixture, Real
from heurika.core.space import Space
from heurika.datasets.chemistry.templates import Template
from heurika.datasets.reading.headings import quoted_names
from heurika.optimizers.bayes.acquisition import Acquisition
from heurika.optimizers.bayes.search import SAMPLE, THOROUGH, AcquisitionSearch, Effort, OfPoints
from heurika.planning.experiments import Experiments
from heurika.planning.features import Features
from heurika.planning.goals import Constraints
from heurika.planning.region import as_column, region, spelt_as_in, within
from heurika.plugins.lookup import OptimizerLike
from heurika.running.minimize import maximize

#: The trials that an ``optimizer`` gets for each pick.
_BUDGET = 2_000
_ZERO_AMOUNT = re.compile(r"[A-Z][a-z]?0(?![.\d])")
_AMOUNT_OF_ONE = re.compile(r"(?<=[A-Za-z])1(?![./\d])")


class CandidateSpace:
    """A space of settings to choose from. A ``template``'s variables stand for the formula.

    ``settings`` are the columns that are modelled, and ``columns`` is a table of no candidates.
    """

    def __init__(
        self,
        experiments: Experiments,
        given: Space,
        template: Template | None,
        optimizer: OptimizerLike | None,
        rng: np.random.Generator,
    ) -> None:
        self._experiments, self._formula = experiments, experiments.formula
        self._template, self._optimizer, self._rng = template, optimizer, rng
        amounts = {name: Real(0, 1, step=0.01) for name in template.variables} if template else {}
        filled = [experiments.formula] if template else []
        made = experiments.settings.drop(columns=filled, errors="ignore")
        self._given = given = spelt_as_in(made, given, amounts)
        self.space = space = region(made, given.parameters, amounts)
        if not space.dimensions:
            raise InputError("no setting varies; give --space NAME=LOW:HIGH for each that may")
        self.columns = self._rows(np.empty((0, space.dimensions)))
        own = [name for name in space.parts if name not in amounts]
        self.settings = list(experiments.settings) or own + filled
        self.log_scaled = [name for name, part in space.parts.items() if part.log]
        self.notes = [
            f"{'A mixture' if isinstance(each, Mixture) else f'{name}:'} {each.describe()}."
            for name, each in space.parameters.items()
        ]
        # Parsing a formula costs as much as scoring a hundred candidates.
        self._slowdown = 4 if template else 1

    def restrict(self, constraints: Constraints) -> None:
        """Keep to these constraints from now on. If nothing meets them, that is an error."""
        self._constraints = constraints
        self.names = constraints.texts + ["no amount is negative"] * bool(self._template)
        effort = Effort._make([*(n // self._slowdown for n in THOROUGH[:-1]), THOROUGH.rounds])
        self._search = AcquisitionSearch(self.space, self._rng, self, effort)

    def violations(self, points: Floats) -> Floats:
        rows = self._rows(points)
        found = self._constraints.violations(rows)
        return np.vstack([found, rows[self._formula].isna()]) if self._template else found

    def equations(self) -> list[OfPoints]:
        residuals = self._constraints.residuals
        return [partial(lambda rule, points: rule(self._rows(points)), each) for each in residuals]

    def contains(self, made: pd.DataFrame) -> Mask:
        return within(made, self._given.parts)

    def sharing(self, names: list[Hashable], row: pd.Series) -> Self:
        """Only the candidates that have the row's values of these settings."""
        if self._template and self._formula in names:
            names = [*names, *self._template.variables]
        values = row[list(dict.fromkeys(names))]
        parameters = dict(self.space.parameters)
        for name, each in self.space.parameters.items():
            if isinstance(each, Mixture):
                ends = zip(each.headings(name), each.parts, strict=True)
                parts = {n: values.get(n, tuple(part.extremes())) for n, part in ends}
                parameters[name] = replace(each, components=parts)
            elif name in values:
                parameters[name] = Choice([values[name]], when=each.when)
        held = copy(self)
        held.space = Space(parameters)
        if not held.space.dimensions:
            raise InputError("--same leaves no setting in which the suggestions could differ")
        held.restrict(self._constraints)
        return held

    def sample(self, count: int = SAMPLE) -> pd.DataFrame:
        """About so many allowed settings from all over the space."""
        return self._rows(self._search.sample(count // self._slowdown))

    def choose(
        self, acquisition: Acquisition, features: Features, tried: Floats, count: int
    ) -> pd.DataFrame:
        def encode(points: Floats) -> Floats:
            return features(self._rows(points))

        best, refine = self._points_of(acquisition.best_rows()), None
        if self._optimizer is not None:
            refine = partial(self._optimized, self._optimizer, lambda p: acquisition(encode(p)))
        return self._rows(self._search.choose(acquisition, encode, tried, best, count, refine))

    def _rows(self, points: Floats) -> pd.DataFrame:
        """The settings at these points, a column each."""
        parts = zip(self.space.parts.items(), self.space.resolve(points).T, strict=True)
        made = self._experiments.settings
        rows = pd.DataFrame({n: as_column(part, codes, made.get(n)) for (n, part), codes in parts})
        if template := self._template:
            amounts = rows[list(template.variables)].to_numpy().tolist()
            rows[self._formula] = pd.Categorical([_filled(template, each) for each in amounts])
        return rows

    def _points_of(self, rows: Indices) -> Floats:
        """The points nearest to these experiments, of those that the space can hold."""
        points = [np.empty((0, self.space.dimensions))]
        made = self._experiments.settings[~self._experiments.pending]
        for cells in made.iloc[rows].to_dict("records"):
            with suppress(InputError):
                codes = self.space.codes([self.space.unflatten(cells)], strict=False)
                points.append(np.nan_to_num(self.space.locate(codes)).clip(-1, 1))
        return np.vstack(points)

    def _optimized(
        self, optimizer: OptimizerLike, acquisition: OfPoints, leaders: Floats
    ) -> Floats:
        """The points that the user's optimizer tries in search of the highest score."""
        visited = []

        def score(points: Floats) -> Floats:
            points = self._search.on_equations(points.copy())
            violation = self._search.violation(points)
            scores, allowed = -1e12 * (1 + violation), violation == 0
            if allowed.any():
                scores[allowed] = acquisition(points[allowed])
            visited.append(points)
            return scores

        cube, seed = [(-1, 1)] * self.space.dimensions, int(self._rng.integers(2**31))
        maximize(
            score,
            cube,
            optimizer=optimizer,
            budget=_BUDGET // self._slowdown,
            seed=seed,
            vectorized=True,
            start=list(leaders),
            batch_size=50,
        )
        return np.vstack(visited)


def template_of(candidates: object, formula: Hashable | None) -> Template | None:
    if not (isinstance(candidates, str) and re.search(r"\{.*\}", candidates)):
        return None
    if formula is None:
        raise InputError("a template needs --formula COLUMN, the table's column of formulas")
    return Template(candidates)


def without_variables(experiments: Experiments, template: Template) -> Experiments:
    """Earlier suggestions brought the template's variables, of which the formula says all."""
    for goal in experiments.goals:
        if goal.name in template.variables:
            raise InputError(f'the template\'s variable "{goal.name}" is also a goal; rename it')
    if not (own := [name for name in template.variables if name in experiments.settings]):
        return experiments
    note = f"Left out: {quoted_names(own)} (named as in the template, so told by the formula)."
    return replace(
        experiments,
        settings=experiments.settings.drop(columns=own),
        notes=(*experiments.notes, note),
    )


def _filled(template: Template, values: list[float]) -> str | None:
    """The formula as a chemist writes it, or None where an amount is negative."""
    try:
        formula = template.fill(*values)
    except InputError:
        return None
    shorter = _AMOUNT_OF_ONE.sub("", _ZERO_AMOUNT.sub("", formula))
    return (formula if "()" in shorter else shorter) or None

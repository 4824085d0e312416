"""Looking through a space for the allowed settings that promise most."""

import re
from collections.abc import Hashable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from heurika.core.arrays import Floats
from heurika.core.errors import InputError
from heurika.core.parameters import Mixture, Parameter, Real, Scalar
from heurika.datasets.reading.cells import spell
from heurika.optimizers.bayes import neighbours
from heurika.planning.chooser import Chooser, Spread, untried
from heurika.planning.constraints import Rules
from heurika.planning.experiments import Experiments
from heurika.planning.features import Features
from heurika.planning.region import region

if TYPE_CHECKING:
    from heurika.datasets.chemistry.templates import Template
    from heurika.plugins.lookup import OptimizerLike

#: A space with no more candidates is gone through whole.
_WHOLE = 5_000
#: The points of the global sample and of each local one, how many local samples a pick gets, and
#: how many of the best points they surround.
_WIDE, _CLOSE, _ROUNDS, _LEADERS = 2_000, 200, 4, 6
#: The most steps towards allowed points, and towards an equation; the trials of an ``optimizer``.
_DESCENTS, _SECANT_STEPS, _BUDGET = 40, 4, 2_000
_ZERO_AMOUNT, _AMOUNT_OF_ONE = (
    re.compile(r"[A-Z][a-z]?0(?![.\d])"),
    re.compile(r"(?<=[A-Za-z])1(?![./\d])"),
)


class SpaceSearch:
    """A space of settings to choose from. A ``template``'s variables stand for the formula."""

    def __init__(
        self,
        experiments: Experiments,
        given: Mapping[str, Parameter],
        template: "Template | None",
        optimizer: "OptimizerLike | None",
        rng: np.random.Generator,
    ) -> None:
        self._experiments, self._template = experiments, template
        self._optimizer, self._rng, self._rules = optimizer, rng, Rules((), {})
        made = experiments.settings
        amounts = {name: Real(0, 1, step=0.01) for name in template.variables} if template else {}
        if template:
            made = made.drop(columns=[experiments.formula], errors="ignore")
        self.space = space = region(made, given, amounts)
        if not space.dimensions:
            raise InputError("no setting varies; give --space NAME=LOW:HIGH for each that may")
        self.names: list[Hashable] = list(space.parts)
        self._categorical = np.array([axis.categorical for axis in space.free.values()])
        self._text = {n: p for n, p in space.parts.items() if self._is_text(n, p)}
        self.notes = [
            f"{'A mixture' if isinstance(each, Mixture) else f'{name}:'} {each.describe()}."
            for name, each in space.parameters.items()
        ]
        # Parsing a formula costs as much as scoring a hundred candidates.
        self._slowdown = 4 if template else 1
        self._points = np.empty((0, space.dimensions))

    @property
    def levels(self) -> dict[Hashable, list[str]]:
        return {n: list(filter(None, map(spell, p.options))) for n, p in self._text.items()}

    def restrict(self, rules: Rules) -> None:
        """Find allowed points to start from. Where they are rare, descend on the violation."""
        self._rules = rules
        whole = self.space.size <= _WHOLE
        points = (
            self._every() if whole else self._on_equations(self._anywhere(_WIDE // self._slowdown))
        )
        seen = points
        for _ in range(0 if whole else _DESCENTS):
            violation = self._violation(points)
            if np.count_nonzero(violation == 0) >= min(_CLOSE, len(points) / 10):
                break
            best = points[violation.argsort(stable=True)[:_CLOSE]]
            points = np.vstack([best, self._near(best, 5 * _CLOSE), self._anywhere(_CLOSE)])
        self._points = points[self._violation(points) == 0]
        if not len(self._points):
            settings = self.settings(np.vstack([seen, points]))
            if self._template and settings[self._experiments.formula].isna().all():
                raise InputError("every formula of the template has a negative amount")
            rules.check(settings[self._has_formula(settings)])

    def sample(self, count: int = _WIDE) -> pd.DataFrame:
        """Allowed settings from all over the space."""
        points = self._points
        if count > _WIDE and self.space.size > _WHOLE:
            more = self._on_equations(self._anywhere(count // self._slowdown))
            points = np.vstack([points, more[self._violation(more) == 0]])
        return self.settings(points)

    def choose(
        self, chooser: Chooser, features: Features, tried: Floats, count: int
    ) -> pd.DataFrame:
        points, rows = self._fresh(self._points, features, tried)
        if self.space.size <= _WHOLE or isinstance(chooser, Spread):
            return self.settings(points[chooser.choose(rows, count) if len(rows) else []])
        chosen = points[:0]
        near_best = self._near(np.vstack([self._best_tried(), points[:1]]), 2 * _CLOSE)
        wide = points, rows
        points, rows = self._with(*wide, near_best, features, tried)
        for _ in range(count):
            scores = chooser(rows)
            for _ in range(_ROUNDS if self._optimizer is None and len(rows) else 1):
                leaders, known = points[(-scores).argsort(stable=True)[:_LEADERS]], len(rows)
                if self._optimizer is None:
                    closer = self._near(leaders, _CLOSE // self._slowdown)
                else:
                    closer = self._optimized(self._optimizer, chooser, features, leaders)
                points, rows = self._with(points, rows, closer, features, tried)
                scores = np.append(scores, chooser(rows[known:]) if rows[known:].size else [])
            if not len(rows):
                break
            best = (-scores).argsort(stable=True)[:_WIDE]
            points, rows = points[best], rows[best]
            [pick] = chooser.choose(rows[:_CLOSE], 1)
            chosen, tried = np.vstack([chosen, points[pick]]), np.vstack([tried, rows[pick]])
            points, rows = np.delete(points, pick, axis=0), np.delete(rows, pick, axis=0)
        return self.settings(chosen)

    def settings(self, points: Floats) -> pd.DataFrame:
        """The settings at these points, a column each."""
        parts = zip(self.space.parts.items(), self.space.resolve(points).T, strict=True)
        columns: dict[Hashable, np.ndarray] = {
            name: self._column(name, part, codes) for (name, part), codes in parts
        }
        if template := self._template:
            amounts = zip(*(columns[name].tolist() for name in template.variables), strict=True)
            formulas = [_filled(template, values) for values in amounts]
            columns[self._experiments.formula] = np.array(formulas, object)
        return pd.DataFrame(columns)

    def _is_text(self, name: Hashable, part: Scalar) -> bool:
        made = self._experiments.settings
        return made[name].dtype.kind != "f" if name in made else not part.numeric

    def _column(self, name: Hashable, part: Scalar, codes: Floats) -> np.ndarray:
        if part.options:
            labels = [spell(each) or None for each in part.options]
            options = (
                np.array([*labels, None], object)
                if name in self._text
                else np.array([*part.options, np.nan])
            )
            return np.asarray(options[np.nan_to_num(codes, nan=-1).astype(int)])
        if isinstance(part, Real) and part.log and part.step is None:
            codes = np.clip([float(f"{code:.3g}") for code in codes.tolist()], part.low, part.high)
        return codes

    def _has_formula(self, settings: pd.DataFrame) -> np.ndarray:
        filled = settings[self._experiments.formula].notna() if self._template else True
        return np.broadcast_to(filled, len(settings))

    def _violation(self, points: Floats) -> Floats:
        violation = np.zeros(len(points))
        if self._rules or self._template:
            settings = self.settings(points)
            valid = self._has_formula(settings)
            violation[~valid] = len(self._rules) + 1
            violation[valid] = self._rules.violation(settings[valid])
        return violation

    def _every(self) -> Floats:
        grids = [b.parameter.grid(int(b.parameter.size), self._rng) for b in self.space.varying]
        picks = np.indices([len(grid) for grid in grids]).reshape(len(grids), -1)
        return np.hstack([grid[pick] for grid, pick in zip(grids, picks, strict=True)])

    def _anywhere(self, count: int) -> Floats:
        # A little beyond the cube, so that some land on its faces, where optima often lie.
        return self._rng.uniform(-1.05, 1.05, (count, self.space.dimensions)).clip(-1, 1)

    def _near(self, centres: Floats, count: int) -> Floats:
        if not len(centres):
            return centres
        return self._on_equations(neighbours(centres, count, self._categorical, self._rng))

    def _on_equations(self, points: Floats) -> Floats:
        """Move each point along one axis until it meets an equation, by the secant method."""
        rows = np.arange(len(points))
        for residual in self._rules.residuals * min(2, len(self._rules.residuals)):
            axis = self._rng.integers(self.space.dimensions, size=len(points))
            before, missed = points[rows, axis], residual(self.settings(points))
            now = np.where(missed == 0, before, before - 0.3 * np.sign(before))
            for _ in range(_SECANT_STEPS):
                points[rows, axis] = now
                miss = residual(self.settings(points))
                with np.errstate(all="ignore"):
                    step = np.nan_to_num(
                        miss * (now - before) / (miss - missed), posinf=0, neginf=0
                    )
                before, missed, now = now, miss, (now - step).clip(-1, 1)
            points[rows, axis] = now
        return points

    def _best_tried(self) -> Floats:
        """The points nearest to the best experiments, of those that the space can hold."""
        made, points = self._experiments, [self._points[:0]]
        for row in np.argsort(made.losses, axis=0)[:_LEADERS].ravel():
            with suppress(InputError):
                cells = made.settings.iloc[row].to_dict()
                codes = self.space.codes([self.space.unflatten(cells)], strict=False)
                points.append(np.nan_to_num(self.space.locate(codes)).clip(-1, 1))
        return np.vstack(points)

    def _fresh(self, points: Floats, features: Features, tried: Floats) -> tuple[Floats, Floats]:
        """Those of these points that are allowed and new, with their features."""
        points = points[self._violation(points) == 0]
        rows = features(self.settings(points))
        new = untried(rows, tried)
        return points[new], rows[new]

    def _with(
        self, points: Floats, rows: Floats, more: Floats, features: Features, tried: Floats
    ) -> tuple[Floats, Floats]:
        more, more_rows = self._fresh(more, features, np.vstack([tried, rows]))
        return np.vstack([points, more]), np.vstack([rows, more_rows])

    def _optimized(
        self, optimizer: "OptimizerLike", chooser: Chooser, features: Features, leaders: Floats
    ) -> Floats:
        """The points that the user's optimizer tries in search of the highest score."""
        from heurika.running.minimize import maximize

        visited = []

        def score(points: Floats) -> Floats:
            points = self._on_equations(points.copy())
            violation = self._violation(points)
            scores, allowed = -1e12 * (1 + violation), violation == 0
            if allowed.any():
                scores[allowed] = chooser(features(self.settings(points[allowed])))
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


def _filled(template: "Template", values: tuple[float, ...]) -> str | None:
    """The formula as a chemist writes it, or None where an amount is negative."""
    try:
        formula = template.fill(*values)
    except InputError:
        return None
    shorter = _AMOUNT_OF_ONE.sub("", _ZERO_AMOUNT.sub("", formula))
    return (formula if "()" in shorter else shorter) or None

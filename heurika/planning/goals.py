"""What the user asks for: goals, constraints on settings, limits on results, and their bounds."""

import math
import re
from collections.abc import Hashable, Mapping, Sequence, Sized
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from heurika.core.arrays import Floats
from heurika.core.errors import InputError, unknown
from heurika.core.expressions import Constraint, Rule, Vocabulary
from heurika.core.wording import shown
from heurika.datasets.chemistry.elements import atomic_numbers
from heurika.datasets.chemistry.formulas import composition
from heurika.datasets.reading.headings import match as match_name
from heurika.optimizers.bayes.model import Response
from heurika.planning.experiments import Experiments

Names: TypeAlias = str | Sequence[str] | None
Matches: TypeAlias = Mapping[str, float] | Names
Bounds: TypeAlias = Mapping[str, tuple[float | None, float | None]] | Names

_PERCENT = re.compile(r"%|(?<![a-z])(?:pct|per ?cent(?:age)?)(?![a-z])", re.IGNORECASE)
#: The share of their range by which noise may carry measurements past their bounds.
_OVERSHOOT = 0.1
#: Among more formulas, a constraint can name elements only.
_MOST_FORMULAS = 1_000


def goals_of(maximize: Names, minimize: Names, match: Matches) -> list[Response]:
    """The goals, from names and from ``name=value``."""
    goals = [Response(name, -1) for name in each_of(maximize)]
    goals += [Response(name) for name in each_of(minimize)]
    for entry, name, value in _assignments(match):
        if not (name != "" and math.isfinite(number := _number(value))):
            raise InputError(f'--match takes COLUMN=VALUE, such as gap=1.4, not "{entry}"')
        goals.append(Response(name, match=number))
    if not goals:
        raise InputError(
            "say what is wanted: --maximize COLUMN, --minimize or --match COLUMN=VALUE"
        )
    return goals


def bounds_of(given: Bounds, experiments: Experiments) -> dict[Hashable, tuple[float, float]]:
    """The least and most that results can be: as given, or 0 and 100 for percentages that fit."""
    results, sheet = experiments.results.select_dtypes("number"), experiments.sheet
    headings = {name: f"{name} {sheet and sheet.unit(name)}" for name in results}
    percentages = (name for name in results if _PERCENT.search(headings[name]))
    bounds = {name: (0.0, 100.0) for name in percentages if _fits(results[name], 0, 100)}
    for entry, word, given_ends in _assignments(given):
        ends = given_ends.split(":") if isinstance(given_ends, str) else given_ends
        pair: Any = ends if isinstance(ends, Sized) and len(ends) == 2 else (math.nan, math.nan)
        low, high = _number(pair[0], -math.inf), _number(pair[1], math.inf)
        if not (word and low < high):
            raise InputError(f'--bounds takes RESULT=LOW:HIGH, such as yield=0:100, not "{entry}"')
        if (name := match_name(word, results)) is None:
            raise unknown("result", word, results)
        cells = results[name]
        if not _fits(cells, low, high):
            raise InputError(
                f'"{name}" was measured from {shown(cells.min())} to {shown(cells.max())}, '
                f"which is far outside its --bounds of {shown(low)} to {shown(high)}"
            )
        bounds[name] = low, high
    return bounds


def each_of(names: Names) -> Sequence[str]:
    return [names] if isinstance(names, str) else names or ()


def _assignments(given: Mapping[str, object] | Names) -> list[tuple[object, str, Any]]:
    """Each entry with its name and its value, from a mapping or from texts such as ``gap=1.4``."""
    if isinstance(given, Mapping):
        return [(entry, *entry) for entry in given.items()]
    return [(text, *map(str.strip, text.rpartition("=")[::2])) for text in each_of(given)]  # type: ignore[misc]


def _number(value: object, blank: float = math.nan) -> float:
    try:
        return blank if value is None or value == "" else float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return math.nan


def _fits(cells: pd.Series, low: float, high: float) -> bool:
    margin = _OVERSHOOT * (high - low if high - low < math.inf else cells.max() - cells.min())
    return not ((cells < low - margin) | (cells > high + margin)).any()


class Constraints:
    """All the constraints. Those on settings are ``rules``, and the others are limits.

    ``settings`` is their vocabulary. A constraint may also name what a category fixes, and with a
    formula an element, which stands for its share of the atoms.
    """

    def __init__(self, texts: Names, settings: Vocabulary, experiments: Experiments) -> None:
        self._experiments, results = experiments, experiments.results
        others = {**experiments.fixed, **dict(results.items())}
        names: dict[Hashable, Sequence[object] | None] = {
            name: None if cells.dtype.kind == "f" else list(cells.dropna().unique())
            for name, cells in others.items()
        }
        names |= settings
        if len(names.get(experiments.formula) or ()) > _MOST_FORMULAS:
            del names[experiments.formula]
        elements = set() if experiments.formula is None else atomic_numbers().keys() - names.keys()
        self.rules: list[Constraint] = []
        self._on_results: list[Constraint] = []
        for text in each_of(texts):
            try:
                whole = Constraint(text, dict.fromkeys(elements) | names)
            except InputError as error:
                if not re.search("unknown setting.*choose from", str(error)):
                    raise
                raise InputError(f"{error}, or name it with --results") from None
            for part in whole.parts() if whole.columns & set(results) else [whole]:
                (self._on_results if part.columns & set(results) else self.rules).append(part)
        self._named = {name for each in (*self.rules, *self._on_results) for name in each.columns}
        self._elements, self.texts = self._named & elements, [r.text for r in self.rules]

    @property
    def residuals(self) -> list[Rule]:
        """Left less right, for each equation between settings."""
        derived = {*self._elements, *self._experiments.fixed}
        return [c.residual for c in self.rules if c.residual and derived.isdisjoint(c.columns)]

    def violations(self, rows: pd.DataFrame) -> Floats:
        """A row for each rule, 0 where it is met, or where it names a column that the rows lack."""
        rows, found = self._completed(rows), np.zeros((len(self.rules), len(rows)))
        for place, rule in enumerate(self.rules):
            found[place] = rule.violation(rows) if rule.columns <= set(rows) else 0
        return found

    def wanted(self) -> dict[Response, Floats]:
        """The goals and the limits on results, each with its value in every experiment."""
        made = self._experiments
        found = {goal.name: (goal, made.results[goal.name].to_numpy()) for goal in made.goals}
        for each in self._on_results if made.measured.sum() > 1 else ():
            rows = self._completed(made.settings).reindex(columns=list(each.columns))
            for name in filter(each.columns.__contains__, made.results):
                if made.sheet and made.sheet.is_numeric(name):
                    made.sheet.check([name])
                rows[name] = made.results[name].to_numpy()
            name, values, low, high = _limit(each, rows)
            old, values = found.get(name, (Response(name, sign=0), values))
            low, high = max(old.limits[0], low), min(old.limits[1], high)
            if low >= high:
                raise InputError(f'the constraints leave no range for "{name}"')
            found[name] = replace(old, limits=(low, high)), values
        return dict(found.values())

    def _completed(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The settings, with the columns that follow from them and that constraints name."""
        rows = self._experiments.with_fixed(rows, self._named)
        if self._elements:
            codes, formulas = pd.factorize(rows[self._experiments.formula])
            shares = [*(dict(composition(formula)) for formula in formulas), {}]
            for name in self._elements:
                rows[name] = np.array([each.get(str(name), 0.0) for each in shares])[codes]
        return rows


def _limit(constraint: Constraint, rows: pd.DataFrame) -> tuple[Hashable, Floats, float, float]:
    """A quantity to be modelled: its name, its values, and the lowest and highest allowed.

    It is a result; else one side less the other; else 1 where the constraint holds.
    """
    known = rows.notna().all(axis=1).to_numpy()
    if known.sum() < 2:
        raise InputError(f'"{constraint.text}" needs at least two rows in which it was measured')
    if constraint.inequality is None:
        holds = constraint.holds(rows)
        if constraint.residual and not holds.any():
            raise InputError(
                f'no result meets "{constraint.text}" exactly; give it a range, or use --match'
            )
        return constraint.text, np.where(known, holds, np.nan), 0.5, math.inf
    with np.errstate(all="ignore"):
        lesser, greater = (side(rows) for side in constraint.inequality[:2])
        margin = np.where(np.isfinite(greater - lesser), greater - lesser, np.nan)
    step = np.nextafter if constraint.inequality[2] else lambda end, _: end
    for name, cells in rows.items():
        if not greater.ndim and np.array_equal(lesser, cells, equal_nan=True):
            return name, lesser, -math.inf, float(step(greater, -np.inf))
        if not lesser.ndim and np.array_equal(greater, cells, equal_nan=True):
            return name, greater, float(step(lesser, np.inf)), math.inf
    return constraint.text, margin, float(step(0.0, np.inf)), math.inf

"""A table of candidates to choose among."""

from collections.abc import Hashable, Mapping, Sequence
from copy import copy
from os import PathLike
from typing import Self, TypeAlias

import numpy as np
import pandas as pd

from heurika.core.arrays import Floats, Mask
from heurika.core.errors import InputError
from heurika.core.parameters import Scalar
from heurika.core.space import Space
from heurika.datasets.mixtures import find_mixtures, misses_total
from heurika.datasets.reading.frames import read_sheet
from heurika.datasets.reading.headings import Hint, find, is_unnamed, match, quoted_names
from heurika.datasets.reading.sheet import ROW, Sheet
from heurika.optimizers.bayes.acquisition import Acquisition
from heurika.optimizers.bayes.search import SAMPLE, meeting_all, untried
from heurika.planning.experiments import FEW_ROWS, Experiments, is_label, truths_as_text
from heurika.planning.features import Features
from heurika.planning.goals import Constraints
from heurika.planning.region import as_column, spelt_as_in, within

Candidates: TypeAlias = str | PathLike[str] | pd.DataFrame | Sequence[str]

MAX_ROWS = 2_000_000
#: A pool is scored in parts of so many features.
_PART_CELLS = 20_000_000


def read_candidates(source: Candidates, formula: Hashable | None, decimal: str | None) -> Sheet:
    if isinstance(source, str | PathLike):
        sheet = read_sheet(source, decimal=decimal)
    elif isinstance(source, pd.DataFrame) or formula is not None:
        frame = source if isinstance(source, pd.DataFrame) else pd.DataFrame({formula: source})
        if not len(frame):
            raise InputError("the candidates have no rows")
        sheet = read_sheet(truths_as_text(frame), decimal=decimal)
    else:
        raise InputError("candidates are a table, or with formula= a list of formulas")
    if len(sheet.rows) > MAX_ROWS:
        raise InputError(f"expected at most {MAX_ROWS:,} candidates, not {len(sheet.rows):,}")
    return sheet


def column_kinds(sheet: Sheet, formula: Hashable | None) -> tuple[list[Hashable], Hashable | None]:
    """The columns of settings, which hold numbers or text that recurs; and any of names."""
    settings, names = [], list(filter(Hint.SAMPLE.fits, sheet.names))
    for name in sheet.names:
        if is_label(name) or is_unnamed(name) or name == sheet.rows.name:
            continue
        cells = [] if sheet.is_numeric(name) else sheet.text(name)[:SAMPLE]
        if not cells or len(set(cells)) < 0.75 * len(cells):
            settings.append(name)
        elif len(cells) > FEW_ROWS and name != formula:
            names.append(name)
    return settings, next(iter(names), None)


class CandidateList:
    """A list of candidates to choose among, as ``rows`` with the experiments' columns."""

    def __init__(self, sheet: Sheet, experiments: Experiments, space: Space) -> None:
        made, formula = experiments.settings, experiments.formula
        varied, identifier = column_kinds(sheet, formula)
        self.settings = names = list(made.columns)
        if not len(made):
            names += [name for name in varied if match(name, experiments.results) is None]
            names += [formula] * (formula not in (None, *names))
        rows = pd.DataFrame(index=sheet.rows)
        for name in names:
            own = sheet.names[0] if name == formula and not sheet.names[1:] else None
            if (own := own or match(name, sheet.names)) is not None:
                rows[name] = _column(sheet, own, made.get(name), name == formula)
        for name in {match(made.index.name, sheet.names) or identifier} - {None, *names}:
            if sheet.rows.name == ROW:  # a DataFrame keeps its index
                rows.index = pd.Index(sheet.text(name), name=name)
            elif name != sheet.rows.name:
                rows.insert(0, name, np.array(sheet.text(name), object))
        self._given = {find(n, names): part for n, part in spelt_as_in(made, space).parts.items()}
        rows = _completed(rows[within(rows, self._given)], made, self._given)
        if lacking := [name for name in names if name not in rows]:
            raise InputError(
                f"the candidates lack {quoted_names(lacking)}; add the column, give its values "
                "with --space, or leave it out with --ignore"
            )
        self.rows = rows if formula is None else rows[rows[formula].notna()]
        if not len(self.rows):
            raise InputError("no candidate lies within the --space")
        self._formula, self.columns = formula, self.rows[names].iloc[:0]
        self.log_scaled = [name for name, part in self._given.items() if part.log]
        self.notes = [f"Chosen among {len(self.rows):,} candidates."]
        self.notes += [f"In the candidates: {note}" for note in sheet.notes]

    def restrict(self, constraints: Constraints) -> None:
        self.rows = self.rows[meeting_all(constraints.texts, constraints.violations(self.rows))]

    def sharing(self, names: list[Hashable], row: pd.Series) -> Self:
        """Only the candidates that have the row's values of these settings."""
        held = copy(self)
        held.rows = self.rows[self.rows[names].astype(object).eq(row[names]).all(axis=1)]
        return held

    def contains(self, made: pd.DataFrame) -> Mask:
        """Which experiments lie in the space, with categories and constants of the list."""
        offered = within(made, self._given)
        for name in set(made) - {self._formula}:
            cells = self.rows[name]
            if cells.dtype.kind != "f" or cells.min() == cells.max():
                offered &= made[name].isin(cells.unique()).to_numpy()
        return offered

    def sample(self, count: int = SAMPLE) -> pd.DataFrame:
        """Some of the rows, among them the ends of each range."""
        if len(self.rows) <= count:
            return self.rows
        numbers = self.rows.select_dtypes("number").to_numpy()
        some = np.random.default_rng(0).choice(len(self.rows), count, replace=False)
        return self.rows.iloc[[*some, *numbers.argmin(axis=0), *numbers.argmax(axis=0)]]

    def choose(
        self, acquisition: Acquisition, features: Features, tried: Floats, count: int
    ) -> pd.DataFrame:
        """The best of a long list are all alike, so a sample of the rest stays in the running."""
        rows, size = self.rows, _PART_CELLS // tried.shape[1]
        if len(rows) > min(size, 2 * SAMPLE):
            parts = (features(rows.iloc[at : at + size]) for at in range(0, len(rows), size))
            scores = [np.where(untried(each, tried), acquisition(each), -np.inf) for each in parts]
            best = np.argsort(-np.concatenate(scores))[: SAMPLE + count]
            rows = pd.concat([rows.iloc[best], self.sample()])
        new = untried(encoded := features(rows), tried)
        return rows[new].iloc[acquisition.choose(encoded[new], count)]


def _column(
    sheet: Sheet, name: Hashable, made: pd.Series | None, formulas: bool
) -> Floats | pd.Categorical:
    """As the experiments have it. Only a formula, or a category that is blank there, may be."""
    if formulas:
        return pd.Categorical(sheet.text(name))
    if numeric := (sheet.is_numeric(name) if made is None else made.dtype.kind == "f"):
        cells = sheet.numbers(name)
    else:
        known = [] if made is None else list(made.dropna().unique())
        cells = pd.Categorical(sheet.labels(name, known))
    if pd.isna(cells).any() and (numeric or (made is not None and not made.hasnans)):
        cause = "the cell is empty, and a candidate needs a value"
        raise sheet.fault(name, pd.isna(cells).argmax(), cause)
    return cells


def _completed(
    rows: pd.DataFrame, made: pd.DataFrame, given: Mapping[Hashable, Scalar]
) -> pd.DataFrame:
    """Each row with each value of the settings that it lacks, where that keeps a mixture's total.

    One part of a mixture that has no values either is the remainder.
    """
    listed = set(rows)
    for name, part in ((name, part) for name, part in given.items() if name not in listed):
        if part.size * len(rows) > MAX_ROWS:
            raise InputError(
                f'"{name}" has too many values to try with each candidate; give it a step'
            )
        codes = part.resolve(part.grid(int(part.size), np.random.default_rng(0)))[:, 0]
        rows = rows.iloc[np.arange(len(rows)).repeat(len(codes))].copy()
        rows[name] = as_column(part, np.resize(codes, len(rows)), made.get(name))
    for parts, total in find_mixtures(made.select_dtypes("number"), given).items():
        lacking = [part for part in parts if part not in rows]
        sums = rows[[part for part in parts if part in rows]].sum(axis=1).to_numpy()
        if len(lacking) == 1:
            rows = rows.copy()
            rows[lacking[0]] = rest = (total - sums).round(9) + 0.0
            rows = rows[rest >= 0]
        elif not (lacking or listed.issuperset(parts)):
            exact = np.isclose(sums, total)
            rows = rows[exact if exact.any() else ~misses_total(sums, total)]
    return rows

"""A column's role where the user has not said: facts about the column, and a guess from them."""

import re
import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from heurika.core.arrays import Floats, Indices
from heurika.datasets.reading import evidence
from heurika.datasets.reading.cells import DATE
from heurika.datasets.reading.evidence import Trend
from heurika.datasets.reading.headings import Hint, deviation_of, is_unnamed, stem, words
from heurika.datasets.reading.sheet import Sheet

#: The quick fits take this many other columns, and text with more levels is no usual category.
_MOST_OTHERS, _FEW_LEVELS = 30, 20
_SIGNIFICANCE = 0.005
_MONTH_OR_CLOCK = re.compile(r"9{4}-99|[^\W\d]{3,9}[ -]9{4}|9?9:99:9[09](?:\.9+)?")
#: Where it recurs, 80-10-10 is more likely a blend than a day.
_RATIO = re.compile(r"99?[/-]99?[/-]99?")
#: A spreadsheet's day numbers have passed this since 1954, and 20240131 and Unix times are larger.
_DAY_NUMBERS = 20_000
#: Nested cross-validation needs three groups. Fewer than five samples are a factor of a design.
LEAST_GROUPS, _LEAST_SAMPLES = 3, 5
_MOST_REPLICATES, _MOST_CODES = 12, 7
EMPTY = "empty"


class Role(Enum):
    """What a column is used as."""

    TARGET = "the target"
    DESCRIPTOR = "a descriptor"
    FORMULA = "the formula"
    NAME = "the rows' names"
    GROUP = "the group"
    TIME = "the time"
    ASIDE = "set aside"
    UNUSED = "ignored"


class Guess(NamedTuple):
    """A role and its reason. ``otherwise`` is the next best, where the table rules this one out."""

    role: Role
    reason: str = ""
    otherwise: Role = Role.UNUSED


@dataclass(frozen=True, eq=False)
class Column:
    """Each fact is worked out when a rule first asks. A bad cell counts as a gap here.

    ``others`` names the columns that might explain the ``target``.
    """

    sheet: Sheet
    name: Hashable
    target: pd.Series
    others: Sequence[Hashable] = ()

    @cached_property
    def y(self) -> Floats:
        return np.asarray(self.target, float)

    @cached_property
    def is_text(self) -> bool:
        return not self.sheet.is_numeric(self.name)

    @property
    def values(self) -> Floats:
        return self.sheet.measured(self.name).values

    @cached_property
    def labels(self) -> np.ndarray:
        return np.array(self.sheet.labels(self.name), object)

    @property
    def names(self) -> list[str]:
        """The labels. A row with none stands alone, under its number."""
        return [
            cell or f"row {row}" for cell, row in zip(self.labels, self.sheet.rows, strict=True)
        ]

    @property
    def time(self) -> Floats:
        """Numbers that put the rows in order. A row with none has the time of the row above."""
        time = self.sheet.numbers(self.name) if self.dates is None else self.dates
        return np.asarray(pd.Series(time).ffill().bfill())

    @cached_property
    def dates(self) -> Floats | None:
        """The column as times, with NaN for a gap; None if it is not one of dates."""
        headed = self.is_headed(Hint.DATE)
        if not self.is_text:
            return self.values if headed and np.fmin.reduce(self.values) > _DAY_NUMBERS else None
        cells = self.sheet.cells(self.name)
        shapes = [shape for shape, cell in cells.shapes.items() if cell.kind != "gap"]
        dated = sum(bool(DATE.fullmatch(s) or _MONTH_OR_CLOCK.fullmatch(s)) for s in shapes)
        if not dated or 2 * dated < len(shapes):
            return None
        codes, distinct = pd.factorize(np.array(cells.text(), object))
        if 2 * len(distinct) <= len(codes) and all(map(_RATIO.fullmatch, shapes)) and not headed:
            return None
        readings = [_seconds(distinct, dayfirst) for dayfirst in (False, True)]
        # Of 01/02 and 02/01, the reading that fits more cells, or else that jumps less.
        best = min(readings, key=lambda s: (np.isnan(s).sum(), np.nansum(np.abs(np.diff(s)))))
        return np.append(best, np.nan)[codes] if np.isnan(best).mean() <= 0.2 else None

    def is_headed(self, *hints: Hint) -> bool:
        return any(hint.fits(self.name) for hint in hints)

    @cached_property
    def levels(self) -> Indices:
        """A number for each distinct value, and -1 for a gap."""
        return np.asarray(pd.factorize(self.labels if self.is_text else self.values)[0])

    @cached_property
    def count(self) -> int:
        """How many distinct values it has."""
        return int(self.levels.max()) + 1

    @property
    def filled(self) -> float:
        """The share of cells that are no gaps."""
        return float(np.mean(self.levels >= 0))

    @property
    def repeats(self) -> bool:
        """Whether any value stands in two rows."""
        return self.count < int(np.sum(self.levels >= 0))

    @cached_property
    def recurs(self) -> bool:
        """Whether at least half of its cells have a value that another has too."""
        sizes = np.bincount(self.levels[self.levels >= 0])
        return bool(2 * sizes[sizes > 1].sum() >= sizes.sum() > 0)

    @cached_property
    def is_whole(self) -> bool:
        """Whether it holds whole numbers."""
        return not self.is_text and not (np.floor(self.values) < self.values).any()

    @property
    def counts_up(self) -> bool:
        """Whether it holds exactly 0, 1, 2, ... or 1, 2, 3, ..., in that order."""
        known = self.values[self.levels >= 0]
        return len(known) > 2 and known[0] in (0, 1) and bool((np.diff(known) == 1).all())

    @property
    def is_classes(self) -> bool:
        """Whether it holds a flag, or a few labels that recur, in most of its rows."""
        few = self.recurs and self.filled > 0.5 and 1 < self.count <= _FEW_LEVELS
        coded = self.sheet.has_numbers(self.name)
        return few and (not coded or are_class_codes(self.name, self.values))

    @property
    def deviation_of(self) -> str | None:
        """The `stem` of what this is the deviation of.

        A bare "SD" belongs to the column before it, and so does "Tc SD" after "Tc onset".
        """
        if (base := deviation_of(self.name)) is None:
            return None
        names = self.sheet.names
        before = stem(names[place - 1]) if (place := names.index(self.name)) else None
        shortened = before and before.startswith(f"{base} ") and words(self.name).startswith(base)
        return before if not base or (shortened and base not in map(stem, names)) else base

    def matters(self) -> bool:
        """Whether the target, or what the others leave of it, differs between its values."""
        targets = self.y, evidence.residuals(self.y, self._encoded_others())
        return min(evidence.chance_of_difference(self.levels, y) for y in targets) < _SIGNIFICANCE

    def trend(self) -> Trend:
        """How the target goes along its values, once the other columns have had their say."""
        return evidence.trend(self.values, self.y, self._encoded_others())

    def _encoded_others(self) -> Floats:
        """The other columns as those of a linear fit, with no gaps."""
        encoded = [np.empty((len(self.y), 0))]
        for other in (Column(self.sheet, name, self.target) for name in self.others[:_MOST_OTHERS]):
            if other.name == self.name or companion(other):
                continue
            if not other.is_text:
                encoded.append(np.asarray(pd.DataFrame(other.values).ffill().bfill().fillna(0)))
            elif other.count <= _FEW_LEVELS:
                encoded.append(np.equal.outer(other.levels, np.arange(other.count)))
        return np.hstack(encoded)


def guess(column: Column) -> Guess:
    """The answer of the first test that has one. What none objects to is a descriptor."""
    if is_unnamed(column.name):
        return Guess(Role.UNUSED, "no heading")
    if column.is_text and not column.count:
        return Guess(Role.UNUSED, EMPTY)
    tests = _time, companion, _remark, _counter, _label
    return next(filter(None, (test(column) for test in tests)), Guess(Role.DESCRIPTOR))


def _time(column: Column) -> Guess | None:
    """A time of annealing or of reaction acts smoothly, and stays a descriptor."""
    if column.dates is not None:
        if evidence.drifts(column.dates, column.y):
            return Guess(Role.TIME, "dates over which the target drifts")
        if column.recurs and column.matters():
            return Guess(Role.GROUP, "dates that recur, and between which the target differs")
        return Guess(Role.UNUSED, "dates over which the target does not drift")
    if column.is_text or not column.is_headed(Hint.TIME) or column.recurs:
        return None
    drifts = not (np.diff(column.values) < 0).any() and evidence.drifts(column.values, column.y)
    wanders = drifts and column.trend() is Trend.WANDERING
    return Guess(Role.TIME, "a time over which the target wanders") if wanders else None


def companion(column: Column) -> Guess | None:
    """What is measured together with the target will not be known of a new sample."""
    sheet, target = column.sheet, stem(column.target.name)
    if not column.is_text and column.deviation_of == target:
        return Guess(Role.UNUSED, "the deviation of the target")
    if column.is_text or not target or stem(column.name) != target:
        return None
    # Replicates are few, and most of them agree with the target, unlike x1, x2, x3.
    alike = [name for name in sheet.names if stem(name) == target and name != column.target.name]
    tested = alike if len(alike) <= _MOST_REPLICATES else []
    agreeing = [name for name in tested if evidence.agree(sheet.measured(name).values, column.y)]
    repeated = column.name in agreeing and 3 * len(agreeing) >= 2 * len(alike)
    return Guess(Role.UNUSED, "repeated measurements of the target") if repeated else None


def _remark(column: Column) -> Guess | None:
    if column.is_headed(Hint.REMARK) and (column.is_text or column.is_whole):
        return Guess(Role.UNUSED, "remarks or references")
    if column.is_text and column.filled < 0.5 and not (column.recurs and column.matters()):
        return Guess(Role.UNUSED, "mostly blank, as remarks are")
    return None


def _counter(column: Column) -> Guess | None:
    """A dose of 1 to 60 counts up too, and is told from a counter by how the target follows it."""
    if not column.is_whole or column.count < max(3, 0.95 * column.filled * len(column.y)):
        return None
    reason, numbers = "counts the rows", np.unique(column.values[column.levels >= 0])
    if column.is_headed(Hint.COUNTER):
        drifts = evidence.drifts(column.values, column.y)
        return Guess(Role.UNUSED, reason, Role.TIME if drifts else Role.UNUSED)
    # As in 1, 2, 3, ... or 2301, 2302, ..., in any order and with gaps.
    serial = (0 <= numbers[0] <= 5 or numbers[0] >= 100) and np.median(np.diff(numbers)) < 2
    if not serial or column.is_headed(Hint.SAMPLE, Hint.BATCH):
        return None
    if column.count < evidence.LEAST_ROWS:
        return Guess(Role.UNUSED, reason, Role.DESCRIPTOR) if column.counts_up else None
    if (trend := column.trend()) is Trend.WANDERING:
        return Guess(Role.UNUSED, reason, Role.TIME)
    if numbers[0] >= 100:  # as wavelengths and temperatures do
        return None
    if trend is Trend.SMOOTH:
        return Guess(Role.DESCRIPTOR, "counts up, but the target follows it smoothly")
    return Guess(Role.UNUSED, reason, Role.DESCRIPTOR)


def _label(column: Column) -> Guess | None:
    """Only its heading tells a batch from a category, or a sample's number from a measurement.

    Other text that recurs is a category, however many values it has.
    """
    if not (column.is_text or column.is_whole):
        return None
    named = "its heading names samples"
    if column.is_headed(Hint.BATCH) and column.recurs:
        dialled = column.is_whole and not np.nansum(column.values % 5)  # as codes are not
        if column.count >= LEAST_GROUPS and not dialled:
            return Guess(Role.GROUP, "its heading names batches")
    elif column.is_headed(Hint.BATCH, Hint.SAMPLE) and not column.is_text:
        return Guess(Role.NAME, named)
    if not column.is_text:
        return None
    if column.recurs and column.count < _LEAST_SAMPLES:
        constant = column.count == 1 and column.filled == 1
        return Guess(Role.UNUSED, "the same in every row") if constant else None
    if column.is_headed(Hint.BATCH, Hint.SAMPLE):
        return Guess(Role.NAME, named, Role.DESCRIPTOR)
    if column.is_headed(Hint.SUBSTANCE):
        return Guess(Role.NAME, "compounds, of which --formula makes descriptors")
    if column.recurs:
        many = column.count > _FEW_LEVELS and column.is_headed(Hint.LABEL)
        return Guess(Role.NAME, named, Role.DESCRIPTOR) if many else None
    if np.mean([label.count(" ") for label in column.labels if label]) >= 3:
        return Guess(Role.UNUSED, "sentences, as remarks are")
    return Guess(Role.NAME, "text that seldom recurs")


def may_be_classes(values: Floats) -> bool:
    """Whether the distinct values are 0, 1, 2, ... or 1, 2, 3, ..., and few for the rows."""
    codes = np.unique(values[~np.isnan(values)])
    serial = len(codes) > 1 and codes[0] in (0, 1) and (np.diff(codes) == 1).all()
    return bool(serial and len(codes) <= min(_MOST_CODES, len(values) / 4))


def are_class_codes(name: Hashable, values: Floats) -> bool:
    """Whether they are a flag, or a few serial numbers under a heading such as "phase"."""
    named = Hint.CLASS.fits(name) and may_be_classes(values)
    return named or set(np.unique(values[~np.isnan(values)])) in ({0, 1}, {-1, 1})


def _seconds(cells: np.ndarray, dayfirst: bool) -> Floats:
    with warnings.catch_warnings(action="ignore"):  # pandas warns of the format that it infers
        times = pd.to_datetime(cells, errors="coerce", dayfirst=dayfirst, utc=True)
        if times.isna().mean() > 0.2 and not re.match(r"\d\d?[./-]\d\d?[./-]", cells[0]):
            times = pd.to_datetime(cells, errors="coerce", format="mixed", utc=True)
    return np.where(times.isna(), np.nan, times.as_unit("ms").asi8 / 1000)

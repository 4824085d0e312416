"""A table's columns as they were saved, each to be read as numbers or as text on request."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Self, TypeAlias

import numpy as np
import pandas as pd

from heurika.core.arrays import Floats, Mask
from heurika.core.errors import InputError, unknown
from heurika.datasets.reading.cells import OTHER_MARK, Cells, as_lines, label_key, spell
from heurika.datasets.reading.measurements import Conventions, Measurements, find_markers, measure
from heurika.datasets.table import UNITS

#: A column as text, or as the numbers that a DataFrame held.
StoredColumn: TypeAlias = Cells | Floats

#: The name of an index that holds the numbers which a spreadsheet shows beside the rows.
ROW = "row"
#: Among the ``missing`` values, this says that -999 and its like are what they seem.
NO_MARKERS = "none"
_MOST_FAULTS = 10
_PLAIN = Conventions()
#: Spelt in the symbols of elements, where case tells BaS from BAs.
_SYMBOLS = re.compile(r"(?:[A-Z][a-z]?|[\d.()])+(?<!\.)")

#: What to write in place of the result of an experiment that gave none.
FAILED = "failed"


class NoRows(InputError):
    """The table has column names at most."""


@dataclass(eq=False)
class Sheet:
    """Columns as they were saved. A bad cell is an error only when its column is asked for.

    ``rows`` labels the rows, and ``given`` is what is known beforehand of how numbers are written.
    ``units`` are those below the headings, and ``categories`` are text whatever they look like.
    ``truths`` are a DataFrame's columns of truth values, which are held as 0 and 1.
    """

    columns: Mapping[Hashable, StoredColumn]
    rows: pd.Index
    given: Conventions = _PLAIN
    units: Mapping[Hashable, str] = field(default_factory=dict)
    categories: set[Hashable] = field(default_factory=set)
    notes: tuple[str, ...] = ()
    truths: Set[Hashable] = frozenset()

    def __post_init__(self) -> None:
        gaps = self.given.missing - {NO_MARKERS}
        self.columns = {name: _blanked(cells, gaps) for name, cells in self.columns.items()}
        self.names = list(self.columns)
        self._written = [cells for cells in self.columns.values() if isinstance(cells, Cells)]
        self._measured: dict[Hashable, Measurements] = {}

    @classmethod
    def of(cls, frame: pd.DataFrame, given: Conventions = _PLAIN) -> Self:
        """A DataFrame's columns, and its index if that has a name."""
        rows, units = frame.index, frame.attrs.get(UNITS, {})
        name = rows.name or ("date" if isinstance(rows, pd.DatetimeIndex) else None)
        if name not in (None, ROW, *frame.columns):
            frame = frame.reset_index(names=name)
        for name in frame.columns[frame.columns.duplicated()][:1]:
            raise InputError(f'two columns are named "{name}"; rename one')
        if not len(frame):
            raise NoRows("the table has no rows")
        columns = {name: _stored(cells, given.decimal or ".") for name, cells in frame.items()}
        categories, truths = (set(frame.select_dtypes(each)) for each in ("category", "bool"))
        return cls(columns, rows, given, units, categories, truths=truths)

    def is_numeric(self, name: Hashable) -> bool:
        """Whether the column is one of numbers, even if some of its cells are bad."""
        cells = self.columns[name]
        numeric = cells.numeric if isinstance(cells, Cells) else not np.isnan(cells).all()
        return numeric and name not in self.categories

    def has_numbers(self, name: Hashable) -> bool:
        """Whether most of the column's cells are numbers, even if they may be codes."""
        cells = self.columns[name]
        coded = isinstance(cells, Cells) and name not in self.categories and cells.mostly_numbers
        return coded or self.is_numeric(name)

    def cells(self, name: Hashable) -> Cells:
        """The column as it was written."""
        cells = self.columns[name]
        return cells if isinstance(cells, Cells) else Cells("\n".join(map(spell, cells)))

    def text(self, name: Hashable) -> list[str | None]:
        """The column as text, with None for a gap."""
        return self.cells(name).text()

    def last_rows(self, count: int) -> list[tuple[str, ...]]:
        """The cells of the last rows as they were written, in the columns that hold any text."""
        ends = (cells.lines.rsplit("\n", count)[-count:] for cells in self._written)
        return list(zip(*ends, strict=True))

    def labels(self, name: Hashable, known: Sequence[str] = ()) -> list[str | None]:
        """The text, with each label in one spelling: a ``known`` one, or else the commonest."""
        cells = self.text(name)
        found = [cell for cell, _ in Counter(cells).most_common() if cell is not None]
        usual = {label_key(cell): cell for cell in reversed([*known, *found])}
        respelt = {cell: usual[label_key(cell)] for cell in set(found) - set(known)}
        if not known:
            respelt = {a: b for a, b in respelt.items() if not all(map(_SYMBOLS.fullmatch, (a, b)))}
        return [cell and respelt.get(cell, cell) for cell in cells]

    def classes(self, name: Hashable) -> list[str | None]:
        """The `labels` of a target. Where one class is a plus, a dash is another, and no gap."""
        labels, written = self.labels(name), self.cells(name).written()
        signs = {"-": "-", "–": "-", "—": "-", "--": "--"} if "+" in labels else {}
        return [signs.get(cell, label) for cell, label in zip(written, labels, strict=True)]

    def measured(self, name: Hashable) -> Measurements:
        """The column as numbers. Bad cells are NaN, and are listed in its ``faults``."""
        if name not in self._measured:
            cells = self.columns[name]
            found = (
                measure(cells, self._conventions)
                if isinstance(cells, Cells)
                else Measurements(cells.copy())
            )
            values = found.values
            for position in np.flatnonzero(np.isinf(values))[:1].tolist():
                found.faults[position] = "the value is infinite; correct or empty the cell"
            values[np.isin(values, [np.inf, -np.inf, *self._markers])] = np.nan
            self._measured[name] = found
        return self._measured[name]

    def numbers(self, name: Hashable) -> Floats:
        """The column as finite numbers, with NaN for a gap."""
        self.refuse(self._bad_cells([name]))
        return self.measured(name).values

    def unit(self, name: Hashable) -> str | None:
        """The unit in the column's cells or in the row below its heading, if there is one."""
        return (self.measured(name).unit or self.units.get(name)) if self.is_numeric(name) else None

    def column(self, name: Hashable) -> np.ndarray:
        """The column's numbers if it is numeric, and else its text."""
        return self.numbers(name) if self.is_numeric(name) else np.array(self.text(name), object)

    def check(self, names: Sequence[Hashable], faults: Sequence[InputError] = ()) -> None:
        """Refuse, in one message, the bad cells and the markers of these numeric columns."""
        self.refuse([*faults, *self._bad_cells(names), *self._marker_cells(names)])

    def fault(self, name: Hashable, position: int, cause: str) -> InputError:
        """The error for one cell, with its place."""
        return InputError(f'row {self.rows[position]}, column "{name}": {cause}')

    @staticmethod
    def refuse(faults: Iterable[InputError]) -> None:
        """Raise these errors as one, if there are any."""
        if causes := list(map(str, faults)):
            more = f"\nAnd {len(causes) - _MOST_FAULTS} more." if causes[_MOST_FAULTS:] else ""
            raise InputError(".\nAlso ".join(causes[:_MOST_FAULTS]) + more)

    def without(self, positions: list[int], notes: Sequence[str]) -> Self:
        """The sheet less these rows, and with these notes more."""
        kept = ~np.isin(np.arange(len(self.rows)), positions)
        columns = {
            name: Cells("\n".join(compress(c.written(), kept))) if isinstance(c, Cells) else c[kept]
            for name, c in self.columns.items()
        }
        return replace(self, columns=columns, rows=self.rows[kept], notes=(*self.notes, *notes))

    def failed(self, name: Hashable) -> Mask:
        """The rows whose cell says that the experiment gave no result."""
        return np.array([cell.casefold() == FAILED for cell in self.cells(name).written()], bool)

    def with_missing(self, cell: str) -> Self:
        """The sheet with this word as a gap too."""
        return replace(
            self, given=replace(self.given, missing={*self.given.missing, cell.casefold()})
        )

    @cached_property
    def _markers(self) -> Floats:
        """The ``missing`` values that are numbers, so that -999 also stands for -999.0."""
        return Cells("\n".join(self.given.missing)).numbers(self.given.decimal or ".")

    @cached_property
    def _conventions(self) -> Conventions:
        numeric = [cells for cells in self._written if cells.numeric]
        marks = {mark for cells in numeric for mark in cells.marks}
        grouping = {m for cells in numeric for m in ".," if cells.holds(m, OTHER_MARK[m])} - marks
        likely = marks or self.given.likely
        return replace(self.given, likely=likely if len(likely) == 1 else set(), grouping=grouping)

    def _bad_cells(self, names: Sequence[Hashable]) -> Iterator[InputError]:
        for name in names:
            for position, cause in sorted(self.measured(name).faults.items()):
                yield self.fault(name, position, cause)

    def _marker_cells(self, names: Sequence[Hashable]) -> Iterator[InputError]:
        columns = {name: self.measured(name).values for name in names}
        while NO_MARKERS not in self.given.missing and (markers := find_markers(columns)):
            first = {marker: name for name, marker in reversed(markers.items())}
            for marker, name in first.items():
                cause = (
                    f"{spell(marker)} lies far from the other values, as a marker of missing ones "
                    f"does; --missing {spell(marker)} reads it as a gap, and --missing "
                    f"{NO_MARKERS} as a number"
                )
                yield self.fault(name, int(np.argmax(columns[name] == marker)), cause)
            # One marker may hide another.
            columns = {n: np.where(np.isin(v, [*first]), np.nan, v) for n, v in columns.items()}


def _blanked(cells: StoredColumn, missing: Set[str]) -> StoredColumn:
    if not (missing and isinstance(cells, Cells)):
        return cells
    return Cells("\n".join("" if c.casefold() in missing else c for c in cells.written()))


def _stored(cells: pd.Series, mark: str) -> StoredColumn:
    if pd.api.types.is_numeric_dtype(cells) and not pd.api.types.is_complex_dtype(cells):
        return np.asarray(cells.to_numpy(float, na_value=np.nan))
    return Cells(as_lines([spell(cell, mark) for cell in cells.tolist()]))


def unique_labels(index: pd.Index) -> pd.Index:
    """The rows' names, with a number after one that is shared.

    >>> unique_labels(pd.Index(["a", "b", "a"])).tolist()
    ['a #1', 'b', 'a #2']
    """
    labels = index.to_flat_index()
    if labels.hasnans:
        labels = pd.Index(labels.astype(object).where(labels.notna(), "unnamed"))
    while not labels.is_unique:  # again, if "a #1" was itself a name
        names = pd.Series([str(label) for label in labels])
        numbered = names + " #" + (names.groupby(names).cumcount() + 1).astype(str)
        labels = pd.Index(numbered.where(names.duplicated(keep=False), names))
    return labels.rename(ROW if index.name == ROW else "name")


def position_of(row: Hashable, labels: pd.Index) -> int:
    """The position of the row with this label, which may be typed as text."""
    names = [str(label) for label in labels]
    if str(row) in names:
        return names.index(str(row))
    if f"{row} #2" in names:
        raise InputError(f'several rows are named "{row}"; choose one, such as "{row} #1"')
    raise unknown("row", row, names)

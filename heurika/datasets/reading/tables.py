"""From a file or a DataFrame to a `Table`: its columns in their roles, with a note for each."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self, Unpack, overload

import numpy as np
import pandas as pd

from heurika.core.arrays import Floats, Indices, Mask
from heurika.core.errors import InputError, check_options, naming_keywords, showing_options
from heurika.datasets.reading import evidence
from heurika.datasets.reading.column import Role, are_class_codes, may_be_classes
from heurika.datasets.reading.files import FileOptions
from heurika.datasets.reading.formula_columns import with_descriptors
from heurika.datasets.reading.frames import Source, read_sheet
from heurika.datasets.reading.headings import quoted_names
from heurika.datasets.reading.measurements import missing_options
from heurika.datasets.reading.roles import GivenRoles, RoleOptions, Roles, guess_target
from heurika.datasets.reading.sheet import ROW, Sheet
from heurika.datasets.table import UNITS, Table, as_codes

#: The key under which ``X.attrs`` holds the `_Origin`, or None if the folds need nothing of it.
_ORIGIN = "heurika.folds"
_MOST_COLUMNS = 100


class Options(FileOptions, RoleOptions, total=False):
    """The keywords of `read_table`."""


@overload
def read_table(
    source: Source, *, return_X_y: Literal[False] = False, **options: Unpack[Options]
) -> Table: ...
@overload
def read_table(
    source: Source, *, return_X_y: Literal[True], **options: Unpack[Options]
) -> tuple[pd.DataFrame, pd.Series]: ...
@showing_options(dict.fromkeys([*RoleOptions.__annotations__, *FileOptions.__annotations__]))
def read_table(source: Source, *, return_X_y: bool = False, **options: Unpack[Options]) -> Any:
    """Read a CSV, text or Excel file as it was saved, or a DataFrame.

    Args:
        source: The file's path, a DataFrame, or a dict of columns.
        return_X_y: Return ``(X, y)`` in place of the `Table`.
        **options: ``target`` is the column to predict, by default the last measurement.
            ``classes`` says whether its whole numbers stand for classes, as text always does.
            ``features`` are the only descriptors to use. ``keep`` are descriptors whatever they
            look like, ``categories`` are text whatever they look like, and ``ignore`` are left
            out. ``aside`` are numeric columns to return in ``Table.aside``. Rows with one value of
            ``group`` share a fold, and folds respect the order of ``time``. ``formula`` is a
            column of chemical formulas to make descriptors of, with those of perovskite sites if
            ``sites``. Cells equal to one of ``missing`` are gaps. For a cell such as "<0.1",
            ``censored`` takes the "limit" or says to "drop" its row; of a range, it takes the
            middle. ``sheet``, ``decimal``, ``delimiter``, ``encoding`` and ``header_row`` settle
            what the file leaves open.

    >>> frame = pd.DataFrame({"name": list("abc"), "x": ["1,5", "2", "4"], "Tc": [3, None, 9]})
    >>> table = read_table(frame, target="tc")
    >>> table.X["x"].to_dict(), table.notes[-1]
    ({'a': 1.5, 'c': 4.0}, 'Left out 1 row with no target: row 1.')
    """
    check_options(options, {*Options.__optional_keys__, "return_X_y"})
    saved: Any = {name: options.get(name) for name in FileOptions.__annotations__}
    with naming_keywords():
        table = _Reading(read_sheet(source, **saved), options).table()
    # X carries what `as_table` needs to make the table again. Rows of one name share a fold anyway.
    groups = None if np.array_equal(np.asarray(table.groups), table.X.index) else table.groups
    needed = groups is not None or table.time is not None or table.groups_given
    origin = _Origin(table.y, groups, table.time, table.groups_given)
    table.X.attrs |= {_ORIGIN: origin if needed else None, UNITS: table.units}
    return (table.X, table.y) if return_X_y else table


class _Reading:
    """Takes a sheet's columns in their roles, and notes what it did with their cells."""

    def __init__(self, sheet: Sheet, choices: RoleOptions) -> None:
        self.sheet, self.choices, self.notes = sheet, choices, list(sheet.notes)
        self.chosen = chosen = GivenRoles(sheet, choices)
        sheet.categories.update(chosen.categories)
        self.y = self._target()
        given, y = chosen.roles | {self.y.name: Role.TARGET}, as_codes(self.y)
        self.roles = roles = Roles(
            sheet, given, y, closed=chosen.closed, grouped=chosen.grouped, timed=chosen.timed
        )
        self.notes += roles.notes
        wanted = dict.fromkeys(
            [*chosen.descriptors, *roles[Role.DESCRIPTOR], *roles.also_descriptors]
        )
        self.descriptors = [n for n in (wanted if chosen.closed else sheet.names) if n in wanted]
        amounts = [] if self.y.dtype == "category" else [self.y.name]
        self.numeric = [*filter(sheet.is_numeric, self.descriptors), *amounts, *roles[Role.ASIDE]]
        sheet.check(self.numeric, [fault for name in amounts for fault in self._undetected(name)])
        self.kept = self._kept_rows()

    def table(self) -> Table:
        sheet, roles, kept = self.sheet, self.roles, self.kept
        X = pd.DataFrame({n: self._descriptor(n) for n in self.descriptors}, sheet.rows)
        X = X if kept.all() else X[kept]
        self._note_cells(X)
        names, groups = (
            [pd.Index(roles.columns[name].names, name=name)[kept] for name in some]
            for some in (roles[Role.NAME], self.chosen.groups or roles[Role.GROUP])
        )
        for formula in roles[Role.FORMULA]:
            sites = self.choices.get("sites")
            X, notes = with_descriptors(X, sheet, formula, kept, sites, self.chosen.derived)
            self.notes += notes
            names.append(X.index)
        X.index = names[0] if names else X.index
        y, classes = self.y[kept].set_axis(X.index), self.choices.get("classes")
        y, guess = typed_target(y.astype(bool) if y.name in sheet.truths else y, classes)
        time, order = _time_of(roles, X, y, kept, not (self.chosen.timed or roles[Role.FORMULA]))
        aside = {name: self._complete(name) for name in roles[Role.ASIDE]}
        return Table(
            X,
            y,
            # Rows of one name share a fold through the index, so the groups need only say the rest.
            _merged([*groups, *names[1:]] or names, X.index),
            (*self.notes, *guess, *order),
            pd.DataFrame(aside, X.index) if aside else None,
            time,
            {name: unit for name in self.numeric if (unit := sheet.unit(name))},
            groups_given=self.chosen.grouped,
            classes=classes,
        )

    def _target(self) -> pd.Series:
        """The target in every row: categorical if it is text, and with NaN for a bad cell."""
        sheet, given, classes = self.sheet, self.chosen.roles, self.choices.get("classes")
        if (name := next((n for n in given if given[n] is Role.TARGET), None)) is None:
            name = guess_target(sheet, given)
            self.notes.append(
                f'Target: "{name}" (a guess: the last measurement; --target names another).'
            )
        # Among classes, "<5" and "2+" are labels, and not amounts.
        is_text = not sheet.has_numbers(name) or (classes and sheet.cells(name).odd)
        if is_text and classes is not False and any(sheet.text(name)):
            return pd.Series(sheet.classes(name), name=name, dtype="category")
        return pd.Series(sheet.measured(name).values, name=name)

    def _undetected(self, name: Hashable) -> Iterator[InputError]:
        """An error for n.d. in the target, where it may hide the lowest values."""
        if undetected := self.sheet.measured(name).undetected:
            cells = list(dict.fromkeys(undetected.values()))
            cause = (
                f'"{cells[0]}" may mean not determined or not detected; {missing_options(cells)} '
                "leaves such rows out, and --censored limit gives them the lowest value"
            )
            yield self.sheet.fault(name, min(undetected), cause)

    def _kept_rows(self) -> Mask:
        sheet, kept = self.sheet, np.ones(len(self.y), bool)
        censored = [row for name in self.numeric for row in sheet.measured(name).censored]
        limited = np.isin(np.arange(len(kept)), censored)
        lacks = {
            "only a limit or a range": limited & (sheet.given.censored == "drop"),
            "no target": self.y.isna().to_numpy(),
        }
        for name in self.roles[Role.FORMULA]:
            lacks["no formula"] = pd.isna(sheet.text(name))
        for what, lacking in lacks.items():
            self._note_rows(f"Left out {{}} with {what}", lacking & kept)
            kept &= ~lacking
        if not kept.any():
            found = " or ".join(what for what, lacking in lacks.items() if lacking.any())
            raise InputError(f'no row is left for the target "{self.y.name}": each has {found}')
        self._note_rows("Took the limit, or a range's middle, for the value in {}", limited & kept)
        return kept

    def _note_rows(self, template: str, rows: Mask) -> None:
        if count := int(rows.sum()):
            noun = "row" if count == 1 else "rows"
            first = ", ".join(map(str, self.sheet.rows[rows][:8])) + (", ..." if count > 8 else "")
            self.notes.append(f"{template.format(f'{count} {noun}')}: {noun} {first}.")

    def _descriptor(self, name: Hashable) -> np.ndarray | pd.Categorical:
        column = self.roles.columns[name]
        if not column.is_text:
            return column.values
        if not column.count:
            raise InputError(f'the column "{name}" is empty, so it cannot be a descriptor')
        # Its type keeps a category that looks like numbers from being read as them again.
        coded = self.sheet.cells(name).mostly_numbers
        return pd.Categorical(column.labels) if coded else column.labels

    def _complete(self, name: Hashable) -> Floats:
        values = self.sheet.numbers(name)
        for position in np.flatnonzero(np.isnan(values) & self.kept)[:1]:
            raise self.sheet.fault(name, position, "the cell is empty; each row needs a value here")
        return values[self.kept]

    def _note_cells(self, X: pd.DataFrame) -> None:
        numbers, roles = X.select_dtypes("number"), self.roles
        if len(text := X.columns.difference(numbers.columns, sort=False)):
            own = ", with a gap as a value of its own" if X[text].isna().any(axis=None) else ""
            self.notes.append(
                f"Categories: {quoted_names(text)} (labels{own}; give --group if one marks "
                "batches)."
            )
        for name in dict.fromkeys([*text, *roles[Role.NAME], *roles[Role.GROUP], self.y.name]):
            if (column := roles.columns[name]).is_text:
                pairs = set(zip(self.sheet.text(name), column.labels, strict=True))
                for spelling, label in sorted((a, b) for a, b in pairs if a != b)[:3]:
                    self.notes.append(f'In "{name}", "{spelling}" was read as "{label}".')
        gaps = numbers.isna().sum()
        if count := int(gaps.sum()):
            cells = "1 cell is" if count == 1 else f"{count} cells are"
            self.notes.append(
                f"{cells} missing in {quoted_names(gaps.index[gaps > 0])}; a model fills each "
                "with the median of the rows that it is trained on."
            )
        alike = defaultdict(list)
        for name in self.numeric:
            for remark in self.sheet.measured(name).remarks:
                alike[remark].append(name)
        self.notes += [f"In {quoted_names(names)}, {remark}." for remark, names in alike.items()]


def typed_target(y: pd.Series, classes: bool | None) -> tuple[pd.Series, list[str]]:
    """The target, as sorted categories if it holds ``classes``; and a note if that is a guess.

    >>> typed_target(pd.Series([1.0, 0, 1], name="y"), None)[0].cat.categories.tolist()
    [0, 1]
    """
    cells, notes = y.astype(object).infer_objects(), []
    numbers = pd.to_numeric(cells, errors="coerce")
    named = numbers.dtype.kind == "b" or 2 * numbers.count() < cells.count()
    if classes is None and not (classes := named or y.dtype == "category"):
        values = numbers.to_numpy(float, na_value=np.nan)
        if (classes := are_class_codes(y.name, values)) or may_be_classes(values):
            taken, other = ("classes", "--no-classes") if classes else ("amounts", "--classes")
            notes.append(
                f'"{y.name}" holds {numbers.min():.0f} to {numbers.max():.0f}, taken as {taken} (a '
                f"guess; {other} overrides that, or in Python classes={not classes})."
            )
    if not classes:
        return (numbers.astype(float) if numbers.count() == cells.count() else cells), notes
    if cells.dtype.kind == "f" and not cells.hasnans and not (cells % 1).any():
        cells = cells.astype(int)
    elif cells.dtype.kind == "O":  # of several types, which could not be sorted
        cells = cells.map(str, na_action="ignore")
    return cells.astype("category"), notes


@dataclass(frozen=True, eq=False)
class _Origin:
    """What `read_table` knew of each row."""

    y: pd.Series
    groups: pd.Series | None
    time: pd.Series | None
    groups_given: bool

    def __deepcopy__(self, memo: object) -> Self:
        return self  # pandas copies attrs at every operation


def as_table(X: pd.DataFrame, y: pd.Series) -> Table:
    """Descriptors that the user chose, with the groups and the time that their folds need.

    Those are what `read_table` found, if it made ``X``, and else are guessed by the same rules.

    >>> X = pd.DataFrame({"lot": list("aabbcc"), "x": [1, 5, 2, 7, 3, 4]})
    >>> as_table(X, pd.Series([1.0, 1.1, 4.2, 4.0, 2.5, 2.4], name="y")).groups.tolist()
    ['a', 'a', 'b', 'b', 'c', 'c']
    """
    units = X.attrs.get(UNITS, {})
    if _ORIGIN not in X.attrs:
        return _guessed(X, y)
    if (origin := X.attrs[_ORIGIN]) is None:
        return Table(X, y, units=units)
    rows = _positions(y, origin.y)
    groups, time = (
        None if each is None else each.iloc[rows].set_axis(X.index)
        for each in (origin.groups, origin.time)
    )
    return Table(X, y, groups, time=time, units=units, groups_given=origin.groups_given)


def _positions(y: pd.Series, read: pd.Series) -> Indices:
    """Where these rows stood in the target that was ``read``, before any were dropped or sorted."""
    if y.index.equals(read.index) or np.array_equal(y, read):
        return np.arange(len(read))
    # Where a label is shared, the target tells its rows apart; rows of one name go together.
    by_label = read.index.is_unique or not pd.api.types.is_numeric_dtype(read.index)
    attempts = [(read.items(), y.items())]
    if by_label and y.index.names == read.index.names:
        attempts.append((read.index, y.index))
    for known, wanted in attempts:
        places = {key: place for place, key in enumerate(known)}
        if (found := np.array([places.get(key, -1) for key in wanted])).min() >= 0:
            return found
    raise InputError(
        "X has lost the index that read_table gave it, and with it the rows' groups or time; "
        "keep the index, or call X.attrs.clear() and give groups= or cv="
    )


def _guessed(X: pd.DataFrame, y: pd.Series) -> Table:
    dated = isinstance(X.index, pd.DatetimeIndex)
    roles = Roles(Sheet.of(X if dated else X.reset_index(drop=True)), {}, as_codes(y), fixed=True)
    groups = _merged([pd.Index(roles.columns[n].names, name=n) for n in roles[Role.GROUP]], X.index)
    time, order = _time_of(roles, X, y, slice(None), guessing=True)
    consequences = {
        Role.GROUP: "Rows with one value there share a fold; groups= or cv= overrides that.",
        Role.TIME: "Folds predict later rows from earlier ones; cv= overrides that.",
        Role.UNUSED: "It stays a descriptor, which read_table would leave out.",
    }
    notes = [
        f'"{name}": {roles.guesses[name].reason}. {consequence}'
        for role, consequence in consequences.items()
        for name in roles[role]
        if role is not Role.UNUSED or (name in X.columns and not roles.columns[name].is_text)
    ]
    return Table(X, y, groups, (*notes, *order), time=time)


def _time_of(
    roles: Roles, X: pd.DataFrame, y: pd.Series, kept: Mask | slice, guessing: bool
) -> tuple[pd.Series | None, list[str]]:
    """The time of the ``kept`` rows, and a note if ``guessing`` took their order for it."""
    for name in roles[Role.TIME]:
        return pd.Series(roles.columns[name].time[kept], X.index, name=name), []
    columns = X.select_dtypes("number").iloc[:, :_MOST_COLUMNS].items()
    numbers = (column.to_numpy(float, na_value=np.nan) for _, column in columns)
    complete = (values for values in numbers if np.isfinite(values).all())
    if not (guessing and evidence.is_time_series(complete, as_codes(y).to_numpy(float))):
        return None, []
    return pd.Series(np.arange(len(y), dtype=float), X.index, name=ROW), [
        "Time: the order of the rows (the target and a descriptor wander from row to row; folds "
        "predict later rows from earlier ones; --time none overrides that, or in Python cv=)."
    ]


def _merged(keys: Sequence[pd.Index], rows: pd.Index) -> pd.Series | None:
    """One label a row, shared by the rows that share any of these keys."""
    if len(keys) < 2:
        return pd.Series(keys[0], rows) if keys else None
    labels = pd.Series(keys[0], rows, name=" and ".join(str(key.name) for key in keys))
    return labels.groupby(evidence.linked([key.to_numpy() for key in keys])).transform("first")

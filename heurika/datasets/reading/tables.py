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
_WANDERING = "the target and a descriptor wander from row to row"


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
    saved: Any = {
        name: each for name, each in options.items() if name in FileOptions.__annotations__
    }
    with naming_keywords():
        table = _Reading(read_sheet(source, **saved), options).table()
    # X carries what `as_table` needs to make the table again. Rows of one name share a fold anyway.
    groups = None if np.array_equal(np.asarray(table.groups), table.X.index) else table.groups
    needed = groups is not None or table.time is not None or table.groups_given
    origin = _Origin(table.y, groups, table.time, table.groups_given) if needed else None
    table.X.attrs |= {_ORIGIN: origin, UNITS: table.units}
    return (table.X, table.y) if return_X_y else table


class _Reading:
    """Takes a sheet's columns in their roles, and notes what it did with their cells."""

    def __init__(self, sheet: Sheet, choices: RoleOptions) -> None:
        self.sheet, self.sites, self.notes = sheet, choices.get("sites"), list(sheet.notes)
        self.chosen = chosen = GivenRoles(sheet, choices)
        sheet.categories.update(chosen.categories)
        given = dict(chosen.roles)
        if Role.TARGET not in given.values():
            given[name := guess_target(sheet, given)] = Role.TARGET
            self.notes.append(
                f'Target: "{name}" (a guess: the last measurement; --target names another).'
            )
        self.target = next(name for name in given if given[name] is Role.TARGET)
        self.classes, is_text = choices.get("classes"), not sheet.has_numbers(self.target)
        if self.classes:  # "<5" and "2+" are then labels, and not amounts
            is_text = is_text or bool(sheet.cells(self.target).odd)
        self.is_text = is_text and self.classes is not False and any(sheet.text(self.target))
        self.y: pd.Series = (
            pd.Series(sheet.classes(self.target), name=self.target, dtype="category")
            if self.is_text
            else pd.Series(sheet.measured(self.target).values, name=self.target)
        )
        y = as_codes(self.y)
        self.roles = Roles(
            sheet, given, y, closed=chosen.closed, grouped=chosen.grouped, timed=chosen.timed
        )
        self.notes += self.roles.notes
        guessed = [*self.roles[Role.DESCRIPTOR], *self.roles.also_descriptors]
        wanted = dict.fromkeys([*chosen.descriptors, *guessed])
        self.descriptors = [n for n in (wanted if chosen.closed else sheet.names) if n in wanted]
        numeric = filter(sheet.is_numeric, self.descriptors)
        self.numeric = [*numeric, *([] if self.is_text else [self.target]), *self.roles[Role.ASIDE]]
        sheet.check(self.numeric, list(self._target_faults()))
        self.kept = self._kept_rows(y.notna().to_numpy())

    def table(self) -> Table:
        sheet, roles, kept = self.sheet, self.roles, self.kept
        X = pd.DataFrame({n: self._descriptor(n) for n in self.descriptors}, sheet.rows)
        X = X if kept.all() else X[kept]
        self._note_cells(X)
        names = [self._labels(name) for name in roles[Role.NAME]]
        for formula in roles[Role.FORMULA]:
            X, notes = with_descriptors(X, sheet, formula, kept, self.sites, self.chosen.derived)
            self.notes += notes
            names.append(X.index)
        X.index = names[0] if names else X.index
        # Rows of one name share a fold through the index, so the groups need only say the rest.
        groups = [self._labels(name) for name in self.chosen.groups or roles[Role.GROUP]]
        links = [*groups, *names[1:]] or names
        if self.is_text:
            self._unified(self.target)  # for its notes
        y = self.y[kept].set_axis(X.index)
        y = y.astype(bool) if self.target in sheet.truths else y
        y, guess = typed_target(y, True if self.is_text else self.classes)
        self.notes += guess
        time = _time_of(roles, X, y, kept, guessing=not (self.chosen.timed or roles[Role.FORMULA]))
        if time is not None and not roles[Role.TIME]:
            self.notes.append(
                f"Time: the order of the rows ({_WANDERING}; folds predict later rows from earlier "
                "ones; --time none overrides that)."
            )
        aside = {name: self._complete(name) for name in roles[Role.ASIDE]}
        return Table(
            X,
            y,
            _merged([pd.Series(link, X.index) for link in links]),
            tuple(self.notes),
            pd.DataFrame(aside, X.index) if aside else None,
            time,
            {name: unit for name in self.numeric if (unit := sheet.unit(name))},
            groups_given=self.chosen.grouped,
            classes=self.classes,
        )

    def _target_faults(self) -> Iterator[InputError]:
        """An error for n.d., which may hide the lowest values."""
        if not self.is_text and (undetected := self.sheet.measured(self.target).undetected):
            cells = list(dict.fromkeys(undetected.values()))
            cause = (
                f'"{cells[0]}" may mean not determined or not detected; {missing_options(cells)} '
                "leaves such rows out, and --censored limit gives them the lowest value"
            )
            yield self.sheet.fault(self.target, min(undetected), cause)

    def _kept_rows(self, measured: Mask) -> Mask:
        sheet, kept = self.sheet, np.ones(len(self.sheet.rows), bool)
        limited = ~kept
        for name in self.numeric:
            limited[list(sheet.measured(name).censored)] = True
        lacks = {
            "only a limit or a range": limited & (sheet.given.censored == "drop"),
            "no target": ~measured,
        }
        for name in self.roles[Role.FORMULA]:
            lacks["no formula"] = pd.isna(self.roles.columns[name].labels)
        for what, lacking in lacks.items():
            self._note_rows(f"Left out {{}} with {what}", lacking & kept)
            kept &= ~lacking
        if not kept.any():
            found = " or ".join(what for what, lacking in lacks.items() if lacking.any())
            raise InputError(f'no row is left for the target "{self.target}": each has {found}')
        self._note_rows("Took the limit, or a range's middle, for the value in {}", limited & kept)
        return kept

    def _note_rows(self, template: str, rows: Mask) -> None:
        if count := int(rows.sum()):
            noun = "row" if count == 1 else "rows"
            first = ", ".join(map(str, self.sheet.rows[rows][:8])) + (", ..." if count > 8 else "")
            self.notes.append(f"{template.format(f'{count} {noun}')}: {noun} {first}.")

    def _descriptor(self, name: Hashable) -> np.ndarray | pd.Categorical:
        numeric = self.sheet.is_numeric(name)
        cells = self.sheet.numbers(name) if numeric else self._unified(name)
        if pd.isna(cells).all():
            raise InputError(f'the column "{name}" is empty, so it cannot be a descriptor')
        # Its type keeps a category that looks like numbers from being read as them again.
        coded = not numeric and self.sheet.cells(name).mostly_numbers
        return pd.Categorical(cells) if coded else cells

    def _unified(self, name: Hashable) -> np.ndarray:
        """The column's labels, each in one spelling."""
        labels = self.roles.columns[name].labels
        changes = {(a, b) for a, b in zip(self.sheet.text(name), labels, strict=True) if a != b}
        for spelling, label in sorted(changes)[:3]:
            self.notes.append(f'In "{name}", "{spelling}" was read as "{label}".')
        return labels

    def _labels(self, name: Hashable) -> pd.Index:
        self._unified(name)
        return pd.Index(self.roles.columns[name].names, name=name)[self.kept]

    def _complete(self, name: Hashable) -> Floats:
        values = self.sheet.numbers(name)
        for position in np.flatnonzero(np.isnan(values) & self.kept)[:1]:
            raise self.sheet.fault(name, position, "the cell is empty; each row needs a value here")
        return values[self.kept]

    def _note_cells(self, X: pd.DataFrame) -> None:
        numbers = X.select_dtypes("number")
        if len(text := X.columns.difference(numbers.columns, sort=False)):
            own = ", with a gap as a value of its own" if X[text].isna().any(axis=None) else ""
            self.notes.append(
                f"Categories: {quoted_names(text)} (labels{own}; give --group if one marks "
                "batches)."
            )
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

    def positions(self, y: pd.Series) -> Indices:
        """Where these rows stood, before any were dropped or sorted."""
        index = self.y.index
        if y.index.equals(index) or np.array_equal(y, self.y):
            return np.arange(len(index))
        # Where a label is shared, the target tells its rows apart; rows of one name go together.
        by_label = index.is_unique or not pd.api.types.is_numeric_dtype(index)
        attempts = [(self.y.items(), y.items())]
        if by_label and y.index.names == index.names:
            attempts.append((index, y.index))
        for known, wanted in attempts:
            places = {key: place for place, key in enumerate(known)}
            if (found := np.array([places.get(key, -1) for key in wanted])).min() >= 0:
                return found
        raise InputError(
            "X has lost the index that read_table gave it, and with it the rows' groups or time; "
            "keep the index, or call X.attrs.clear() and give groups= or cv="
        )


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
    rows = origin.positions(y)
    groups, time = (
        None if each is None else each.iloc[rows].set_axis(X.index)
        for each in (origin.groups, origin.time)
    )
    return Table(X, y, groups, time=time, units=units, groups_given=origin.groups_given)


def _guessed(X: pd.DataFrame, y: pd.Series) -> Table:
    dated = isinstance(X.index, pd.DatetimeIndex)
    sheet = Sheet.of(X if dated else X.reset_index(drop=True))
    roles = Roles(sheet, {}, as_codes(y), fixed=True)
    groups = _merged(
        [pd.Series(roles.columns[n].names, X.index, name=n) for n in roles[Role.GROUP]]
    )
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
    time = _time_of(roles, X, y, slice(None), guessing=True)
    if time is not None and not roles[Role.TIME]:
        notes.append(f"The rows' order: {_WANDERING}. {consequences[Role.TIME]}")
    return Table(X, y, groups, tuple(notes), time=time)


def _time_of(
    roles: Roles, X: pd.DataFrame, y: pd.Series, kept: Mask | slice, guessing: bool
) -> pd.Series | None:
    """The time of the ``kept`` rows. If ``guessing``, a time series needs no column of it."""
    for name in roles[Role.TIME]:
        return pd.Series(roles.columns[name].time[kept], X.index, name=name)
    columns = X.select_dtypes("number").iloc[:, :_MOST_COLUMNS].items()
    numbers = (column.to_numpy(float, na_value=np.nan) for _, column in columns)
    complete = (values for values in numbers if np.isfinite(values).all())
    if guessing and evidence.is_time_series(complete, as_codes(y).to_numpy(float)):
        return pd.Series(np.arange(len(y), dtype=float), X.index, name=ROW)
    return None


def _merged(keys: Sequence[pd.Series]) -> pd.Series | None:
    """One label a row, shared by the rows that share any of these keys."""
    if len(keys) < 2:
        return keys[0] if keys else None
    groups = evidence.linked([key.to_numpy() for key in keys])
    name = " and ".join(str(key.name) for key in keys)
    return keys[0].groupby(groups).transform("first").rename(name)

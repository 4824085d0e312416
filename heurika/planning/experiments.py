"""The experiments so far, read from the lab's table: measured, failed, or still under way."""

import re
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from typing import Any, TypeAlias, cast

import numpy as np
import pandas as pd

from heurika.core.arrays import Floats, Mask
from heurika.core.errors import InputError, unknown
from heurika.core.wording import listed, row_name, shown
from heurika.datasets.mixtures import Totals, find_mixtures, misses_total
from heurika.datasets.reading.column import Column, Role, companion
from heurika.datasets.reading.formula_columns import ATTRIBUTE
from heurika.datasets.reading.frames import read_sheet
from heurika.datasets.reading.headings import Hint, find, is_unnamed, match, quoted_names, words
from heurika.datasets.reading.roles import GivenRoles, RoleOptions, Roles
from heurika.datasets.reading.sheet import FAILED, NoRows, Sheet
from heurika.datasets.table import Table
from heurika.optimizers.bayes.model import Response
from heurika.planning.columns import fixed_by_category, other_results

Source: TypeAlias = str | PathLike[str] | pd.DataFrame | Table | None

#: The columns that a suggestion has beside its settings, and the prefixes of those for each result.
CHANCE, OUTSIDE, REASON, FORECASTS = "chance", "outside", "reason", ("predicted", "lower", "upper")
#: In so few rows, a category need not have recurred yet.
FEW_ROWS = 12
#: The share of the measured rows in which another result may be missing.
_FEW_GAPS = 0.1
_KEEP = "--keep makes it a setting"
_ROUND = r"(?:round|iteration|iter|generation|stage|runde|ronda|rodada)(?: (?:no|nr|number|#))?"


@dataclass(frozen=True, eq=False)
class Experiments:
    """``settings`` and ``results`` have a row an experiment. The goals are the first results.

    ``classes`` names the goals that are 1 for a class and else 0. ``fixed`` has, for each column
    that a category fixes, its value by that category. ``formula`` is the setting that holds
    formulas. Rows with one value in any array of ``groups`` err together, and ``time`` orders rows
    whose results drift.
    """

    goals: list[Response]
    settings: pd.DataFrame
    results: pd.DataFrame
    failed: Mask
    formula: Hashable | None = None
    groups: list[np.ndarray] = field(default_factory=list)
    time: Floats | None = None
    notes: tuple[str, ...] = ()
    fixed: dict[Hashable, pd.Series] = field(default_factory=dict)
    sheet: Sheet | None = None
    classes: Collection[Hashable] = ()

    @cached_property
    def values(self) -> Floats:
        """A column a goal, with NaN for no result."""
        return np.asarray(self.results.iloc[:, : len(self.goals)], float)

    @property
    def measured(self) -> Mask:
        return np.asarray(~np.isnan(self.values).all(axis=1))

    @property
    def pending(self) -> Mask:
        return ~(self.measured | self.failed)

    @property
    def counts(self) -> dict[str, int]:
        kinds = {"measured": self.measured, "under way": self.pending, "failed": self.failed}
        return {kind: int(rows.sum()) for kind, rows in kinds.items() if rows.any()}

    def losses(self, values: Floats) -> Floats:
        """For values with a column a goal."""
        return np.column_stack([goal.loss(y) for goal, y in zip(self.goals, values.T, strict=True)])

    def with_fixed(self, rows: pd.DataFrame, names: Collection[Hashable]) -> pd.DataFrame:
        """The rows with those of these columns that their categories fix."""
        rows = rows.copy(deep=False)
        for name in filter(names.__contains__, self.fixed):
            values = self.fixed[name]
            rows[name] = values.reindex(np.asarray(rows[values.index.name], object)).to_numpy()
        return rows


def read_experiments(
    source: Source,
    goals: list[Response],
    results: Sequence[str] | None,
    in_space: Collection[Hashable],
    in_list: Collection[Hashable],
    identifier: Hashable | None,
    options: dict[str, Any],
) -> Experiments:
    """The table's rows, with the kind of each column.

    The columns that the space or a list of candidates has are settings, whatever they hold, unless
    they are among the ``results``. The ``identifier`` is the column that names the candidates.
    """
    options = dict(options)
    stated = {name: options.get(name) for name in ("features", "keep", "categories")}
    if isinstance(source, Table):
        source = _frame_of(source, [goal.name for goal in goals], options)
    if isinstance(source, pd.DataFrame):
        source = truths_as_text(source)
    choices: Any = {
        name: options.pop(name) for name in RoleOptions.__annotations__ if name in options
    }
    if choices.get("target"):
        raise InputError("name the target with --maximize, --minimize or --match, not --target")
    try:
        sheet = None if source is None else read_sheet(source, **options)
    except NoRows:
        sheet = None
    if sheet is None:
        names = (name.strip() for entry in results or () for name in entry.split(","))
        targets = [goal.name for goal in goals]
        none = pd.DataFrame(
            columns=targets + [n for n in names if not match(n, targets)], dtype=float
        )
        return Experiments(goals, pd.DataFrame(), none, np.empty(0, bool), choices.get("formula"))
    sheet, goals, classes = _find_goals(sheet, goals)
    chosen = GivenRoles(sheet, choices)
    named = [*classes.values(), *GivenRoles(sheet, {"aside": results}).roles]
    ranged, known = ({match(name, sheet.names) for name in each} for each in (in_space, in_list))
    kept = set(GivenRoles(sheet, cast(RoleOptions, stated)).descriptors)
    settings = (kept if chosen.closed else kept | ranged | known) - {None, *named}
    # After a goal, a range may be meant as a limit on a result.
    after = sheet.names[min(sheet.names.index(goal.name) for goal in goals) :]
    reading = _Reading(sheet, goals, chosen, named, settings, identifier)
    stay = kept | known | ranged.difference(after)
    found = reading.experiments(stay, ranged if results is None else sheet.names)
    return replace(found, classes=classes)


def truths_as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """So that TRUE and FALSE are categories, as in a file."""
    return frame.astype(dict.fromkeys(frame.select_dtypes(bool).columns, object))


def _find_goals(
    sheet: Sheet, goals: list[Response]
) -> tuple[Sheet, list[Response], dict[Hashable, Hashable]]:
    """The goals as the sheet names them. One for a class gets a column, mapped to its source."""
    found, classes = [], dict[Hashable, Hashable]()
    for goal in goals:
        name = goal.name
        column, _, label = map(str.strip, str(name).partition("="))
        if label and goal.match is None and match(name, sheet.names) is None:
            sheet, name = _with_indicator(sheet, source := find(column, sheet.names), label)
            classes[name] = source
        found.append(replace(goal, name=(name := find(name, sheet.names))))
        if (cells := Column(sheet, name, pd.Series())).is_text and cells.is_classes:
            label = next(filter(None, cells.labels))
            raise InputError(f'"{name}" holds classes, so name one, as in "{name}={label}"')
    if len(set(names := [goal.name for goal in found])) < len(names):
        raise InputError(f"each column can have one goal, and these are for {quoted_names(names)}")
    return sheet, found, classes


def _with_indicator(sheet: Sheet, heading: Hashable, typed: str) -> tuple[Sheet, str]:
    """With one more column before this one, which is 1 for that class; and the new one's name."""
    cells = sheet.classes(heading)
    known = [cell for cell in dict.fromkeys(cells) if cell is not None]
    if (label := match(typed.strip("'\""), known)) is None:
        raise unknown(f'class of "{heading}"', typed, known)
    name, place = f"P({heading} = {label})", sheet.names.index(heading)
    columns = list(sheet.columns.items())
    columns.insert(
        place, (name, np.array([np.nan if c is None else c == label for c in cells], float))
    )
    return replace(sheet, columns=dict(columns)), name


class _Reading:
    """Gives the columns the roles that `read_table` would, but keeps the rows with no result."""

    def __init__(
        self,
        sheet: Sheet,
        goals: list[Response],
        chosen: GivenRoles,
        results: list[Hashable],
        settings: set[Hashable],
        identifier: Hashable | None,
    ) -> None:
        self.sheet, self.goals, self.settings = sheet, goals, settings
        self.targets = [goal.name for goal in goals]
        for name in set(self.targets) & set(chosen.roles):
            raise InputError(
                f'the column "{name}" cannot be both a goal and {chosen.roles[name].value}'
            )
        sheet.categories.update(chosen.categories)
        self.results = pd.DataFrame({name: sheet.measured(name).values for name in self.targets})
        self._waiting = self.results.isna().all(axis=1).to_numpy()
        given = dict.fromkeys(filter(settings.__contains__, sheet.names), Role.DESCRIPTOR)
        given |= dict.fromkeys(_own_columns(sheet.names, self.targets), Role.UNUSED)
        given |= chosen.roles | dict.fromkeys(results, Role.ASIDE)
        given |= dict.fromkeys(self.targets, Role.TARGET)
        free = (
            [] if chosen.closed else [n for n in sheet.names if not (n in given or is_unnamed(n))]
        )
        self.rounds = list(filter(self._counts_rounds, free))
        free = [name for name in free if not (is_label(name) or name in self.rounds)]
        #: The results that the user did not name, each with the evidence.
        self.evidence = self._filled_in_with_the_goals(free)
        given |= dict.fromkeys(self._early_settings(free, identifier), Role.DESCRIPTOR)
        given |= dict.fromkeys(self.rounds, Role.UNUSED) | dict.fromkeys(self.evidence, Role.ASIDE)
        self.roles = roles = Roles(sheet, given, self.results.iloc[:, 0], closed=chosen.closed)
        wanted = {*chosen.descriptors, *roles.also_descriptors}
        wanted |= {*roles[Role.DESCRIPTOR], *roles[Role.FORMULA]}
        self.names = [name for name in sheet.names if name in wanted and name not in results]

    def experiments(self, stay: set[Hashable], settled: Collection[Hashable]) -> Experiments:
        """Some columns ``stay`` settings in any case, and the ``settled`` ones if in doubt."""
        sheet, roles = self.sheet, self.roles
        formula = next(iter(roles[Role.FORMULA]), None)
        cells = self._cells(self.names, sheet.labels)
        kept = np.asarray(cells.notna().any(axis=1) | (not self.names))
        if formula is not None:
            cells[formula] = np.array(sheet.text(formula), object)
            kept = kept & cells[formula].notna().to_numpy()
        names = [pd.Index(roles.columns[n].labels, name=n) for n in roles[Role.NAME]]
        cells.index = names[0] if names and not names[0].hasnans else sheet.rows
        cells = cells[kept]
        mixtures = find_mixtures(cells.select_dtypes("number"))
        parts = [part for each in mixtures for part in each]
        cells[parts] = cells[parts].fillna(0)  # a blank part of a mixture is none of it

        free = [name for name in self.names if name not in (formula, *stay)]
        fixed = fixed_by_category(
            cells.drop_duplicates(), [n for n in free if n not in (*parts, *self.settings)]
        )
        self.evidence |= other_results(
            cells.drop(columns=list(fixed)),
            self.results[kept].reset_index(drop=True),
            sheet.names,
            [name for name in free if name not in fixed],
            parts,
            settled,
        )
        results = [name for name in sheet.names if name in (*roles[Role.ASIDE], *self.evidence)]
        settings = cells.drop(columns=[*fixed, *results], errors="ignore")
        self._check(settings)
        # Another result that failed ends an experiment only if no goal was measured.
        failed = np.any([sheet.failed(name) for name in (*self.targets, *results)], axis=0)
        failed &= self._waiting | np.any([sheet.failed(name) for name in self.targets], axis=0)
        return Experiments(
            self.goals,
            settings,
            self.results.join(self._cells(results, sheet.classes))[kept],
            failed[kept],
            formula,
            [roles.columns[n].labels[kept] for n in roles[Role.GROUP] + roles[Role.NAME]],
            next((roles.columns[name].time[kept] for name in roles[Role.TIME]), None),
            (*self._notes(), *_wrong_totals(cells, mixtures)),
            fixed,
            sheet,
        )

    def _cells(self, names: list[Hashable], labels: Callable[[Hashable], object]) -> pd.DataFrame:
        columns = (self.roles.columns[name] for name in names)
        cells = {
            c.name: np.array(labels(c.name), object) if c.is_text and c.count else c.values
            for c in columns
        }
        return pd.DataFrame(cells, range(len(self.sheet.rows)))

    def _notes(self) -> tuple[str, ...]:
        notes = [*self.sheet.notes, *self.roles.notes]
        notes += [f'Left out: "{name}" (counts the rounds; {_KEEP}).' for name in self.rounds]
        for why in dict.fromkeys(self.evidence.values()):
            names = quoted_names(name for name, each in self.evidence.items() if each == why)
            notes.append(f"Taken as a result: {names} ({why}; {_KEEP}).")
        return tuple(note.replace("makes it a descriptor", "makes it a setting") for note in notes)

    def _check(self, settings: pd.DataFrame) -> None:
        if len(settings) and not settings.shape[1]:
            raise InputError(
                " ".join(["the table has no settings beside its results.", *self._notes()])
            )
        for name in settings.columns[settings.isna().all()] if len(settings) else ():
            raise InputError(
                f'the setting "{name}" is empty in every row; fill it in, or --ignore it'
            )
        try:
            self.sheet.check([*settings.select_dtypes("number"), *self.targets])
        except InputError as error:
            # Read as a gap, a word such as "cracked" would make its experiment one under way.
            causes = (c for name in self.targets for c in self.sheet.measured(name).faults.values())
            if not any("--missing" in cause for cause in causes):
                raise
            advice = f'A gap is an experiment under way; write "{FAILED}" if it gave no result'
            raise InputError(f"{error}.\n{advice}") from None

    def _counts_rounds(self, name: Hashable) -> bool:
        """Only its heading tells 1, 1, 2, 2, 3 from a setting by which the rows were sorted."""
        named = Hint.BATCH.fits(name) or re.fullmatch(_ROUND, words(name))
        if not (named and self.sheet.is_numeric(name)):
            return False
        steps = pd.Series(self.sheet.measured(name).values).dropna().diff().dropna()
        return bool(steps.isin([0, 1]).all()) and (steps.sum() < 2 or not Hint.BATCH.fits(name))

    def _filled_in_with_the_goals(self, free: list[Hashable]) -> dict[Hashable, str]:
        """The columns whose cells or headings show that they are results, each with the sign."""
        sheet = self.sheet
        numeric = list(filter(sheet.is_numeric, free))
        goals = [y for _, y in self.results.items()]
        signs = {
            "empty so far": [name for name in free if not any(sheet.text(name))],
            "the deviation or a replicate of a goal": [
                name for name in numeric if any(companion(Column(sheet, name, y)) for y in goals)
            ],
            "blank where the results are": self._blank_alike(numeric),
            f'"{FAILED}" in some row': [name for name in free if sheet.failed(name).any()],
        }
        return {name: sign for sign, names in signs.items() for name in names}

    def _blank_alike(self, numeric: list[Hashable]) -> list[Hashable]:
        """Those that are blank where the results are, while other settings are not."""
        sheet, waiting = self.sheet, self._waiting
        blanks = {name: np.isnan(sheet.measured(name).values) for name in numeric}
        most = _FEW_GAPS * np.count_nonzero(~waiting)
        alike = [n for n, b in blanks.items() if b[waiting].all() and b[~waiting].sum() <= most]
        return alike if waiting.sum() > 1 and len(alike) < len(numeric) else []

    def _early_settings(self, free: list[Hashable], identifier: Hashable | None) -> list[Hashable]:
        """In a few rows a category need not have recurred yet, and a setting may be 1, 2, 3."""

        def is_setting(name: Hashable) -> bool:
            cells = self.sheet.text(name)
            if self.sheet.is_numeric(name):
                return cells[:3] in (list("012"), list("123"))
            is_word = (c and len(c) < 25 and not re.search(r"\d$|\d{3}.*[._]", c) for c in cells)
            return all(is_word) and match(name, [identifier]) is None

        return list(filter(is_setting, free)) if len(self.sheet.rows) <= FEW_ROWS else []


def is_label(name: Hashable) -> bool:
    """Whether the heading says that the column is about a row, and nothing that can be set."""
    hints = (Hint.COUNTER, Hint.SAMPLE, Hint.BATCH, Hint.REMARK, Hint.DATE)
    return any(hint.fits(name) for hint in hints)


def _wrong_totals(cells: pd.DataFrame, mixtures: Totals) -> Iterator[str]:
    for parts, total in mixtures.items():
        sums = cells[list(parts)].sum(axis=1)
        if len(wrong := sums[misses_total(sums.to_numpy(), total)]):
            rows = listed((f"{shown(each)} in {row_name(row)}" for row, each in wrong.items()), 5)
            yield f"Check the table: {listed(parts)} add up to {shown(total)}, but to {rows}."


def _own_columns(names: Sequence[Hashable], targets: Sequence[Hashable]) -> list[Hashable]:
    """Those that came with earlier suggestions."""
    prefixes = [f"{prefix}_" for prefix in FORECASTS]
    forecast = {prefix + str(name) for prefix in prefixes for name in (*targets, *names)}
    own: list[Hashable] = [name for name in names if name in forecast]
    return own + [name for name in names if own and name in (CHANCE, OUTSIDE, REASON)]


def _frame_of(table: Table, goals: list[Hashable], options: dict[str, Any]) -> pd.DataFrame:
    """A table's columns as they were read. The ``options`` gain those that keep their roles."""
    frame = table.X.copy()
    if made := frame.attrs.get(ATTRIBUTE):
        named = (e for e in (frame.index, table.groups) if getattr(e, "name", 0) == made.column)
        if (formulas := next(named, None)) is not None:
            frame = frame.drop(columns=list(made.descriptors))
            frame[options.setdefault("formula", made.column)] = np.asarray(formulas)
    results = pd.concat([table.y, table.aside], axis=1)
    if not options.keys() & {"features", "ignore"}:
        options["features"] = [name for name in frame if match(name, goals) is None]
    if "ignore" not in options:
        options.setdefault("aside", [name for name in results if match(name, goals) is None])
    for name, values in results.items():
        frame[name] = values.to_numpy()
    return frame

"""Candidates as a spreadsheet for someone to fill in, and their results read back."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from heurika.core.arrays import Floats
from heurika.core.errors import InputError
from heurika.core.objective import Outcome
from heurika.core.parameters import Scalar
from heurika.core.space import Params, Space
from heurika.core.trials import value_columns
from heurika.datasets.reading.headings import find, match, quoted_names
from heurika.datasets.reading.sheet import FAILED, Sheet
from heurika.running.ask_tell import AskTell, Proposal, is_near
from heurika.running.journal.experiments import rounded_text

PREDICTED = ("predicted", "lower", "upper")


def proposals_sheet(search: AskTell, proposals: Sequence[Proposal]) -> pd.DataFrame:
    """A row a candidate: its id, its parameters, any predictions, and empty cells for values."""
    headings, values = _headings(search.space, len(search.directions))
    rows = [
        {"id": each.id}
        | {
            headings[name]: "None" if cell is None else cell
            for name, cell in search.space.flatten(each.params).items()
        }
        for each in proposals
    ]
    sheet = pd.DataFrame(rows, columns=["id", *headings.values()], dtype=object)
    predictions = search.predict(proposals).reshape(len(sheet), len(values), 3)
    for value, predicted in zip(values, predictions.transpose(1, 2, 0), strict=True):
        if not np.isnan(predicted).all():
            # To two digits of the narrowest interval.
            digits = 1 - int(np.log10(np.ptp(predicted, axis=0).min() + 1e-300) // 1)
            for end, column in zip(PREDICTED, predicted, strict=True):
                sheet[f"{value}_{end}"] = [round(each, digits) for each in column.tolist()]
    return sheet.reindex(columns=[*sheet.columns, *values])


def tell_sheet(sheet: Sheet, search: AskTell, correct: bool) -> str:
    """Tell the rows that have a value, and say so. To replace one takes ``correct``."""
    space = search.space
    headings, values = _headings(space, len(search.directions))
    id_column, columns = find("id", sheet.names), [find(name, sheet.names) for name in values]
    outcomes, ids = _outcomes(sheet, columns), sheet.numbers(id_column)
    given = _cells(sheet, space, {n: h for n, h in headings.items() if match(h, sheet.names)})
    pending = {each.id: each.params for each in search.pending}
    rows_by_id: dict[float, list[int]] = {}
    made, new, changed = {}, {}, dict[int, Any]()
    for row in outcomes:
        if np.isnan(ids[row]):
            made[row] = _candidate(sheet, row, space, given[row])
        else:
            rows_by_id.setdefault(ids[row], []).append(row)
    for number, rows in rows_by_id.items():
        id = int(number) if number.is_integer() else -1
        told = None if id in pending else search.told(id)
        if id not in pending and told is None:
            raise sheet.fault(
                id_column, rows[0], f"trial {number:g} was never asked of this journal"
            )
        stored = told[0] if told else pending[id]
        made |= {row: _as_made(sheet, row, space, stored, given[row]) for row in rows}
        agreeing = [r for r in rows if told and _agrees(space, told, made[r], outcomes[r], correct)]
        first = (agreeing or rows)[0]
        if told and not agreeing and not correct:
            cause = (
                f"trial {id} was told before, as {rounded_text(told[1])} at "
                f"{space.flatten(stored)}; replace that with --correct, or empty the id to add "
                "this as another experiment"
            )
            raise sheet.fault(columns[0], first, cause)
        if agreeing:
            made[first] = stored
        else:
            new[id] = outcomes[first]
            changed |= {} if made[first] is stored else {id: made[first]}
    search.tell_all(new, params=changed, correct=correct)
    # What the journal lacks after that are replicates, and rows with no id.
    added = search.add([(made[row], outcomes[row]) for row in made], correct=correct)
    otherwise = f" ({len(changed)} with other parameters than were asked)" if changed else ""
    more = f", and {added} more that nobody asked for" if added else ""
    return f"Told {len(new)}{otherwise}{more}; {len(search.pending)} still to be told."


def read_measurements(
    sheet: Sheet, space: Space, objectives: int, value: Sequence[str]
) -> list[tuple[Any, Outcome]]:
    """Candidates with their values: the columns named, ``value``, or the other numeric ones."""
    headings, values = _headings(space, objectives)
    constants = {n: part.options[0] for n, part in space.parts.items() if len(part.options) == 1}
    headings = {
        n: h for n, h in headings.items() if space.parts[n].size > 1 or match(h, sheet.names)
    }
    given = _cells(sheet, space, headings)
    if value or match(values[0], sheet.names):
        columns = [find(name, sheet.names) for name in value or values]
    else:
        used = {match(heading, sheet.names) for heading in ("id", *headings.values())}
        columns = [name for name in sheet.names if name not in used and sheet.is_numeric(name)]
        if len(columns) > objectives:
            columns = [name for name in columns if not _counts_up(sheet.text(name))]
    if len(columns) != objectives:
        found = f"it could be {quoted_names(columns)}" if columns else "there is none"
        raise InputError(f"expected {objectives} column(s) of values, but {found}; use --value")
    return [
        (_candidate(sheet, row, space, constants | given[row]), outcome)
        for row, outcome in _outcomes(sheet, columns).items()
    ]


def _headings(space: Space, objectives: int) -> tuple[dict[str, str], list[str]]:
    """The heading of each part of a candidate, and those of the values."""
    values = value_columns(objectives)
    taken = {"id", *values, *(f"{value}_{end}" for value in values for end in PREDICTED)}
    return {n: f"param_{n}" if n.casefold() in taken else n for n in space.parts}, values


def _counts_up(cells: list[str | None]) -> bool:
    numbers = [int(cell) for cell in cells if cell and cell.isdecimal()]
    return len(numbers) == len(cells) > 2 and set(np.diff(numbers)) == {1}


def _outcomes(sheet: Sheet, columns: list[Hashable]) -> dict[int, Outcome]:
    """The outcome of each row that has been filled in, by its position."""
    failed = np.any([sheet.failed(column) for column in columns], axis=0)
    sheet = sheet.with_missing(FAILED)
    sheet.check(columns)
    outcomes = {}
    for row, values in enumerate(np.column_stack([sheet.numbers(c) for c in columns])):
        gaps = np.isnan(values)
        if failed[row]:
            outcomes[row] = Outcome(error="told as failed")
        elif not gaps.any():
            outcomes[row] = Outcome(values.tolist())
        elif not gaps.all():
            raise sheet.fault(columns[gaps.argmax()], row, "it is empty, unlike the other values")
    return outcomes


def _cells(sheet: Sheet, space: Space, headings: dict[str, str]) -> list[Params]:
    """The parts of a candidate that each row gives."""
    rows: list[Params] = [{} for _ in sheet.rows]
    for name, heading in headings.items():
        column, part = find(heading, sheet.names), space.parts[name]
        if part.numeric:
            numbers = enumerate(sheet.numbers(column).tolist())
            cells = {row: number for row, number in numbers if not np.isnan(number)}
        else:
            cells = _options(sheet, column, part)
        for row, cell in cells.items():
            rows[row][name] = cell
    return rows


def _options(sheet: Sheet, column: Hashable, part: Scalar) -> dict[int, Any]:
    """The option in each row. A word that often means a gap, such as NA, may be one."""
    options, texts = {}, sheet.text(column)
    for row, cell in enumerate(sheet.cells(column).written()):
        try:
            part.code(option := part.parse(cell.removeprefix("'")))
            options[row] = option
        except InputError as error:
            if texts[row] is not None:
                raise sheet.fault(column, row, str(error)) from None
    return options


def _candidate(sheet: Sheet, row: int, space: Space, cells: Params) -> Any:
    try:
        candidate = space.unflatten(cells)
        space.codes([candidate], strict=False)
    except InputError as error:
        raise InputError(f"row {sheet.rows[row]}: {error}") from None
    return candidate


def _as_made(sheet: Sheet, row: int, space: Space, asked: Any, cells: Params) -> Any:
    """The candidate in a row; the very one that was asked, if the row says nothing else."""
    made = _candidate(sheet, row, space, space.flatten(asked) | cells)
    return asked if _same(*space.codes([asked, made], strict=False)) else made


def _agrees(
    space: Space, told: tuple[Any, Floats], made: Any, outcome: Outcome, exact: bool
) -> bool:
    before, now = space.codes([told[0], made], strict=False)
    alike = made is told[0] or (not exact and is_near(space, before[None], now[None]))
    return alike and _same(told[1], outcome.values or np.nan)


def _same(first: Any, second: Any) -> bool:
    return bool(np.allclose(first, second, 1e-12, 0, equal_nan=True))

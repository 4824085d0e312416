"""Finding the table in a file's rows: its header below any titles, its units, and where it ends."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from statistics import median_high

from heurika.core.errors import InputError
from heurika.datasets.reading.blocks import HEAD_ROWS, Row, main_columns, main_table
from heurika.datasets.reading.cells import is_gap, is_quantity, tidied
from heurika.datasets.reading.quantities import is_unit, plain_unit
from heurika.datasets.reading.raw_rows import RawRows

MAX_COLUMNS = 16_384  # as in Excel
_PROFILE_ROWS, _FOOT_ROWS = 20, 30

_SUMMARY = re.compile(
    r"(?:(?:grand |sub)?totals?|sum|mean|average|avg|median|std|stdev|sd|standard deviation|min"
    r"|max|minimum|maximum|count|summe|gesamt|mittelwert|σ|∑)[.:]?",
    re.IGNORECASE,
)
_REMARK = re.compile(r"[#*†`]|(?:notes?|sources?)\b|(?:\S+ ){3}", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """The headings, their units, and the rows of data. Reading the rows may add to ``notes``."""

    headings: list[str]
    units: list[str]
    rows: Iterator[Row]
    notes: list[str]


@dataclass(frozen=True)
class _Profile:
    """Which columns the data usually fills, and which of them with numbers."""

    used: set[int]
    numeric: set[int]
    width: int

    @classmethod
    def of(cls, head: list[Row]) -> "_Profile":
        rows = [tidied(cells) for _, cells in head]
        rows = [row for row in rows if sum(map(bool, row)) > 1] or rows
        rows = rows[len(rows) // 2 :]
        filled = Counter(i for row in rows for i, cell in enumerate(row) if cell)
        known = Counter(i for row in rows for i, cell in enumerate(row) if not is_gap(cell))
        numbers = Counter(i for row in rows for i, cell in enumerate(row) if is_quantity(cell))
        used = {i for i in filled if 2 * filled[i] >= len(rows)} or set(filled)
        numeric = {i for i in numbers if 2 * numbers[i] >= known[i]}
        return cls(used, numeric, median_high(sum(map(bool, row)) for row in rows))

    def numbers(self, row: list[str]) -> list[str]:
        return [cell for i, cell in enumerate(row) if i in self.numeric and is_quantity(cell)]

    def words(self, row: list[str]) -> list[str]:
        """What stands where numbers belong and is neither a number nor a gap."""
        cells = (cell for i, cell in enumerate(row) if i in self.numeric and not is_quantity(cell))
        return [cell for cell in cells if any(map(str.isalpha, cell)) or not is_gap(cell)]

    def is_data(self, row: list[str]) -> bool:
        setting = row[0].startswith("#") or row[0].endswith((":", "="))
        numbers, words = self.numbers(row), [c for c in self.words(row) if not is_gap(c)]
        full = 4 * sum(map(bool, row)) > 3 * self.width
        return full and not setting and len(numbers) >= max(len(words), 1)

    def cover(self, row: list[str]) -> float:
        """How well the row would serve as the header: 0 if not at all."""
        names = {cell for i, cell in enumerate(row) if i in self.used and cell}
        filled = sum(bool(cell) or i == 0 for i, cell in enumerate(row) if i in self.used)
        if 2 * filled <= len(self.used) or (self.numeric and not self.words(row)):
            return 0
        return len(names) - 0.5 * (row[0].startswith("#") or row[0].endswith(":"))

    def is_units(self, row: list[str], header: list[str]) -> bool:
        """Whether a row below the header has units or tags, and is no sample with a bad cell."""
        words = [cell for cell in self.words(row) if not is_gap(cell)]
        if set(self.numbers(row)) - {"1"} or not self.numeric:
            return False
        if not words:
            return all(map(is_gap, row))
        if len(words) > 1 or _is_unit(words[0]):
            return True
        labels = [cell for i, cell in enumerate(row) if i not in self.numeric]
        return bool(labels) and all(is_gap(c) or _is_unit(c) or c in header for c in labels)


def find_layout(raw: RawRows, header_row: int | None) -> Layout:
    """Split a file's rows into headings and data. Whatever is passed over gets a note."""
    notes: list[str] = []
    rows = _filled(enumerate(raw.rows, 1))
    if header_row is not None:
        rows = (row for row in rows if row[0] >= header_row)
    top = list(islice(rows, HEAD_ROWS))
    if not top:
        raise InputError("the table is empty" if header_row is None else "no row is that far down")
    if (widest := max(len(cells) for _, cells in top)) > MAX_COLUMNS:
        raise InputError(f"the table has {widest:,} columns, and the limit is {MAX_COLUMNS:,}")
    rows = chain(top, rows)
    if (columns := main_columns(top, notes)) != slice(None):
        rows = _filled((number, cells[columns]) for number, cells in rows)
    rows = main_table(rows, notes, first=header_row is not None)
    head = list(islice(rows, HEAD_ROWS))
    profile = _Profile.of(head[-2 * _PROFILE_ROWS :])
    at = 0 if header_row is not None else _header_position(head, profile)
    header = tidied(head[at][1])
    if head[at][0] != top[0][0]:
        notes.append(f"The header is row {head[at][0]}; what is above it was passed over.")
    above = [header]
    units: list[str] = []
    for number, cells in head[at + 1 : at + 4]:
        if not profile.is_units(row := tidied(cells), header):
            break
        above.append(row)
        if not units and any(map(_is_unit, row)):
            units = ["" if is_gap(cell) else plain_unit(cell) for cell in row]
            notes.append(f"Row {number} was taken for units.")
        else:
            notes.append(f"Row {number} holds no numbers and was passed over.")
    headings = _uncommented(header, raw.delimiter)
    body = _without_foot(chain(head[at + len(above) :], rows), len(headings), profile, notes)
    checked = _checked(body, len(headings), above, raw.delimiter, notes)
    return Layout(headings, units[-len(headings) :], checked, notes)


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if "".join(row[1]).strip())


def _is_unit(cell: str) -> bool:
    return is_unit(plain_unit(cell)) or cell.startswith(("(", "[")) or cell in ("unit", "units")


def _header_position(head: list[Row], profile: _Profile) -> int:
    """The row above the data that names most columns. Of equals, the first after a blank row."""
    best, most = None, 0.0
    for position, (number, cells) in enumerate(head):
        row = tidied(cells)
        if profile.is_data(row):
            break
        cover, apart = profile.cover(row), position > 0 and number > head[position - 1][0] + 1
        rival = apart and profile.numeric and not profile.is_units(row, [])
        if cover > most or (rival and cover and cover == most):
            best, most = position, cover
        if not profile.numeric and most >= len(profile.used) and not row[0].startswith("```"):
            break
    if best is not None:
        return best
    if profile.words(row) and len(set(row)) == len(row):
        return position  # most of its names are numbers, such as wavelengths
    raise InputError(
        f"no row of column names stands above the values in row {number}; add one, or say which "
        "it is with --header-row"
    )


def _uncommented(header: list[str], delimiter: str | None) -> list[str]:
    """The headings without the # that numpy and gnuplot put before them."""
    if delimiter == " " and header[0] == "#":
        return header[1:]
    return [header[0].removeprefix("# "), *header[1:]]


def _without_foot(
    rows: Iterator[Row], width: int, profile: _Profile, notes: list[str]
) -> Iterator[Row]:
    """The rows, less the totals and remarks at their end."""
    last: list[Row] = []
    while block := list(islice(rows, HEAD_ROWS)):
        last += block
        yield from last[:-_FOOT_ROWS]
        last = last[-_FOOT_ROWS:]
    foot = []
    while last:
        row = tidied(last[-1][1])
        filled = [cell for cell in row if cell]
        label = filled[0] if filled else ""
        remark = label == "```" or _is_remark(row, width, profile) or _ends_apart(last, profile)
        # A label such as "average" that other rows share is a category.
        labels = [cell for cell in filled if not is_quantity(cell) and not is_gap(cell)]
        summary = len(labels) == 1 and _SUMMARY.fullmatch(labels[0]) and len(last) > 2
        if not remark and not (summary and all(labels[0] not in row for _, row in last[:-1])):
            break
        foot.append(f'Row {last.pop()[0]} ("{label[:30]}") is not a sample and was passed over.')
    notes += reversed(foot)
    yield from last


def _is_remark(row: list[str], width: int, profile: _Profile) -> bool:
    """Whether the row is one piece of text, which may fill several cells, and no sample's name."""
    text, *others = set(row) - {""} or {""}
    misplaced = (len(row) < width and not is_quantity(text)) or profile.words(row)
    return not others and width > 1 and bool(misplaced or _REMARK.match(text))


def _ends_apart(rows: list[Row], profile: _Profile) -> bool:
    """Whether what follows the last blank row has no numbers, and words where they belong."""
    words = False
    for (above, _), (number, cells) in reversed(list(pairwise(rows))):
        if profile.numbers(tidied(cells)):
            break
        words |= any(not is_gap(word) for word in profile.words(tidied(cells)))
        if number > above + 1:
            return words
    return False


def _checked(
    rows: Iterator[Row], width: int, above: list[list[str]], delimiter: str | None, notes: list[str]
) -> Iterator[Row]:
    """Rows that are as wide as the header. In any other, the cells may have slipped a column."""
    starts = {row[0] for row in above}
    needed = max(i for i, heading in enumerate(above[0][-width:]) if heading) + 1
    repeats = 0
    for number, cells in rows:
        if cells[0].strip() in starts and _is_repeat(tidied(cells), above):
            repeats += 1
            continue
        if len(cells) != width:
            if cells[0].startswith("#") and len(cells) < needed:
                continue
            if len(cells) < needed or "".join(cells[width:]).strip():
                raise _ragged(number, len(cells), width, delimiter)
            cells = (cells + [""] * width)[:width]
        yield number, cells
    if repeats:
        notes.append("Repeats of the header were passed over.")


def _is_repeat(row: list[str], above: list[list[str]]) -> bool:
    """A header that was pasted with its rows may have more headings, as that of suggestions has."""
    header = above[0]
    named = (cell == heading for cell, heading in zip(row, header, strict=False) if heading)
    return row in above or (len(row) >= len(header) and all(named))


def _ragged(number: int, cells: int, width: int, delimiter: str | None) -> InputError:
    if cells < width:
        fix = "give it a cell for each column, even an empty one"
    elif delimiter == ",":
        fix = "quote any cell that holds a comma, or name each column"
    else:
        fix = "name each column, or check --delimiter and --header-row"
    return InputError(f"row {number} has {cells} cells and the header has {width}; {fix}")

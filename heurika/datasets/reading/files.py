"""From a text file or a workbook to its rows of cells, whatever they mean."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from statistics import mode
from typing import TYPE_CHECKING, TypeAlias, TypedDict
from xml.etree.ElementTree import ParseError, fromstring, iterparse
from zipfile import BadZipFile, ZipFile

from heurika.core.errors import InputError, unknown
from heurika.datasets.reading.cells import AMBIGUOUS_NUMBER, UNCALCULATED, as_lines, spell
from heurika.datasets.reading.measurements import Conventions

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

#: A worksheet's cells, a list for each row.
Grid: TypeAlias = list[list[object]]
#: Every row, as a line a cell; what the file shows of how numbers are written; and notes.
_Rows: TypeAlias = tuple[list[str], Conventions, list[str]]

MAX_BYTES = 500_000_000
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 30, 6_000
_COMMENT = re.compile(r'^# +(?:"([^"]*)"|([^ "]+))(?![^ ])')


class FileOptions(TypedDict, total=False):
    """How a file was saved, for the cases that its content does not settle."""

    sheet: str | int | None
    decimal: str | None
    delimiter: str | None
    encoding: str | None
    header_row: int | None
    missing: str | float | Sequence[str | float] | None
    censored: str | None


def read_rows(path: Path, options: FileOptions, given: Conventions) -> _Rows:
    """The rows of a text file or a workbook, told apart by content, since suffixes mislead."""
    if not path.exists() or path.is_dir():
        what = "is a folder, not a table" if path.is_dir() else "does not exist"
        raise InputError(f'the file "{path}" {what}')
    _check_size(path, path.stat().st_size)
    data, sheet, encoding = path.read_bytes(), options.get("sheet"), options.get("encoding")
    if data.startswith(_WORKBOOK_STARTS):
        return _workbook(path, data, sheet, given)
    if sheet is not None:
        raise InputError(f'"{path}" is a text file, which has no sheets; leave out --sheet')

    from chardet import detect

    codec = encoding or detect(data, max_bytes=MAX_BYTES, include_encodings=_ENCODINGS)["encoding"]
    try:
        text = data.decode(codec or "").removeprefix("\ufeff")
    except (LookupError, UnicodeError):
        what = f'text in the encoding "{encoding}"' if encoding else "a CSV, text or Excel file"
        raise InputError(
            f'"{path}" is not {what}; save it as UTF-8, or give its --encoding'
        ) from None
    western = not encoding and str(codec).endswith("1252")
    notes = ["Read as Western Windows text; --encoding names another."] * western
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    delimiter = options.get("delimiter") or _delimiter(_sample(lines))
    delimiter = {"tab": "\t", "\\t": "\t", "space": " "}.get(delimiter, delimiter)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise InputError(f'--delimiter takes one character, "tab" or "space", not "{delimiter}"')
    if delimiter == ";":  # it mostly goes with decimal commas, so a point is not taken for granted
        given = replace(given, likely=set())
    if delimiter == " ":
        width = mode([len(line.split()) for line in reversed(_sample(lines))] or [0])
        lines = [_with_names_quoted(line.strip(), width) for line in lines]
    elif '"' not in text:  # several times faster than the csv module
        return [line.replace(delimiter, "\n") for line in lines], given, notes
    return list(_records(lines, delimiter)), given, notes


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f'"{path}" holds {size / 1e6:,.0f} MB, and the limit is {MAX_BYTES / 1e6:.0f} MB; '
            "save fewer rows or columns"
        )


def _sample(lines: list[str]) -> list[str]:
    """Lines from both ends of the text, since titles may fill the one and notes the other."""
    filled = list(filter(str.strip, lines))
    count = max(3, min(_SAMPLE_LINES, _SAMPLE_CHARACTERS // max(map(len, filled), default=1)))
    return filled[:count] + filled[count:][-count:]


def _delimiter(lines: list[str]) -> str:
    sample = re.sub(" +", " ", "\n".join(line.strip(" ") for line in lines)[:100_000])
    # A space is a candidate only where it parts numbers, or it would split a column of names.
    candidates = ",;\t| " if re.search(r"\d [+-]?\d", sample) else ",;\t|"
    if not set(candidates) & set(sample) - {","}:
        return ","  # without clevercsv, which is slow to load

    from clevercsv import Detector

    dialect = Detector().detect(sample.replace("\0", ""), list(candidates), method="consistency")
    return str((dialect and dialect.delimiter) or ",")


def _with_names_quoted(line: str, width: int) -> str:
    """Keep a name such as "Gas volume" whole, where wider spaces give the line its usual width.

    A # that makes the line too wide opens a comment, and stays with the word after it.
    """
    cells = re.split("  +", line)
    if len(cells) == width and '"' not in line:
        return " ".join(f'"{cell}"' for cell in cells)
    return line if len(line.split()) == width else _COMMENT.sub(r'"# \1\2"', line)


def _records(lines: list[str], delimiter: str) -> Iterator[str]:
    ended = (f"{line}\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
    start = 1
    try:
        for row in reader:
            if reader.line_num > start and _swallows_rows(row, delimiter):
                raise csv.Error("a quoted cell holds whole rows")
            start = reader.line_num + 1
            yield as_lines(row)
    except csv.Error as error:
        raise InputError(
            f"line {start} has a quotation mark that does not enclose one cell ({error}); "
            "close it or remove it"
        ) from None


def _swallows_rows(row: list[str], delimiter: str) -> bool:
    """Whether two stray quotes, such as ditto marks, have made one cell of the rows between."""
    later_lines = (line for cell in row for line in cell.splitlines()[1:])
    return len(row) > 2 and any(line.count(delimiter) == len(row) - 1 for line in later_lines)


def _workbook(path: Path, data: bytes, sheet: str | int | None, given: Conventions) -> _Rows:
    """The cells of this sheet, or else of the first with rows of numbers, or with anything."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    with suppress(BadZipFile), ZipFile(io.BytesIO(data)) as archive:
        _check_size(path, sum(member.file_size for member in archive.infolist()))
    name, cells = "", Grid()
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        names = names if sheet is None else [_sheet_name(str(sheet), book.sheet_names)]
        for each in names:
            grid = _cells(book, each)
            numeric = sum(any(map(_is_number, row)) for row in grid[:500]) > 1
            if numeric or not cells:
                name, cells = each, grid
            if numeric:
                break
    except CalamineError as error:
        raise InputError(
            f'"{path}" is not a workbook that can be read ({error}); save it again as xlsx or CSV'
        ) from None
    with suppress(BadZipFile, KeyError, ParseError):  # a workbook of another format
        for row, column in _uncalculated(ZipFile(io.BytesIO(data)), name):
            if row < len(cells):
                cells[row] += [""] * (column + 1 - len(cells[row]))
                cells[row][column] = UNCALCULATED
    others = ", ".join(f'"{other}"' for other in names if other != name)
    notes = [f'Read the sheet "{name}"; --sheet chooses from {others}.'] * bool(others)
    # Its own numbers leave no doubt; only one that was typed as text can.
    typed = (cell for row in cells for cell in row if isinstance(cell, str))
    if given.decimal is None and not any(map(AMBIGUOUS_NUMBER.search, typed)):
        given = replace(given, decimal=".")
    return [as_lines([spell(c, given.decimal or ".") for c in row]) for row in cells], given, notes


def _sheet_name(wanted: str, names: list[str]) -> str:
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    known = by_number | {name.strip().casefold(): name for name in names}
    if (name := known.get(wanted.strip().casefold())) is None:
        raise unknown("sheet", wanted, names)
    return name


def _cells(book: "CalamineWorkbook", name: str) -> Grid:
    """A merged cell holds for each of its rows and, in a row with numbers, each of its columns."""
    from python_calamine import MergedCellsNotSupported

    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges or []
    except MergedCellsNotSupported:
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    cells: Grid = sheet.to_python(skip_empty_area=False)  # type: ignore[assignment]
    for (top, left), (bottom, right) in merged:
        for row in cells[top : bottom + 1]:
            if left < len(row) and (left == right or any(map(_is_number, row))):
                row[left : right + 1] = [cells[top][left]] * len(row[left : right + 1])
    return cells


def _is_number(cell: object) -> bool:
    return type(cell) in (int, float)


def _uncalculated(archive: ZipFile, name: str) -> Iterator[tuple[int, int]]:
    """The row and column of each formula that a program wrote and no spreadsheet has worked out.

    Calamine reads these as empty, or as the 0 that some writers store for all of them.
    """
    book = fromstring(archive.read("xl/workbook.xml"))
    sheets = (sheet for sheet in book.iterfind(".//{*}sheet") if sheet.get("name") == name)
    links = {link for sheet in sheets for key, link in sheet.items() if key.endswith("}id")}
    for link in fromstring(archive.read("xl/_rels/workbook.xml.rels")):
        if link.get("Id") not in links:
            continue
        stored = dict(_formulas(archive.read("xl/" + link.attrib["Target"].removeprefix("/xl/"))))
        stale = book.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
        placeholders = stale and set(stored.values()) == {"0"}
        if lacking := [cell for cell in stored if placeholders or stored[cell] is None]:
            from xlsxwriter.utility import xl_cell_to_rowcol

            yield from map(xl_cell_to_rowcol, lacking)


def _formulas(xml: bytes) -> Iterator[tuple[str, str | None]]:
    """The address and the stored value of each cell of a worksheet that has a formula."""
    if b"f>" not in xml:  # parsing takes several times as long as reading the values did
        return
    for _, row in iterparse(io.BytesIO(xml)):
        if row.tag.endswith("}row"):
            for cell in row.iterfind("{*}c[@r][{*}f]"):
                empty = "" if cell.get("t") == "str" else None  # text may be empty, a number not
                yield cell.attrib["r"], cell.findtext("{*}v") or empty
            row.clear()

"""From a file's bytes to its rows of cells, before anything is known of what they mean."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from heurika.core.errors import InputError
from heurika.datasets.reading.cells import spell
from heurika.datasets.reading.workbooks import read_workbook

MAX_BYTES = 500_000_000
#: In order of preference, since any bytes are valid in the last.
_ENCODINGS = ["utf_8", "ascii", "utf_32", "utf_16", "cp1252"]
_WIDE_ENCODINGS = ["utf_32", "utf_16", "utf_16_le", "utf_16_be"]
_IN_DOUBT = re.compile(r"[1-9]\d{0,2}[.,]\d{3}(?!\d)")
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 30, 6_000


@dataclass(frozen=True)
class RawRows:
    """Rows of cells, blank ones included. A workbook has no ``delimiter``.

    ``decimal`` is the decimal mark, where that is known, and ``text`` is a text file in UTF-8.
    """

    rows: Iterator[list[str]]
    delimiter: str | None = None
    notes: tuple[str, ...] = ()
    decimal: str | None = None
    text: bytes = b""


def read_raw_rows(
    path: Path, sheet: str | None, decimal: str | None, delimiter: str | None, encoding: str | None
) -> RawRows:
    """The cells of a text file or a workbook, told apart by content, since suffixes mislead."""
    if not path.exists() or path.is_dir():
        what = "is a folder, not a table" if path.is_dir() else "does not exist"
        raise InputError(f'the file "{path}" {what}')
    _check_size(path, path.stat().st_size)
    data = path.read_bytes()
    if data.startswith(_WORKBOOK_STARTS):
        return _workbook(path, data, sheet, decimal)
    if sheet is not None:
        raise InputError(f'"{path}" is a text file, which has no sheets; leave out --sheet')
    text, notes = _as_utf8(path, data, encoding)
    delimiter = _delimiter(text) if delimiter is None else delimiter
    delimiter = {"tab": "\t", "\\t": "\t", "space": " "}.get(delimiter, delimiter)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise InputError(f'--delimiter takes one character, "tab" or "space", not "{delimiter}"')
    return RawRows(records(text, delimiter), delimiter, notes, decimal, text)


def _workbook(path: Path, data: bytes, sheet: str | None, decimal: str | None) -> RawRows:
    with suppress(BadZipFile), ZipFile(io.BytesIO(data)) as archive:
        _check_size(path, sum(member.file_size for member in archive.infolist()))
    cells, notes = read_workbook(path, data, sheet)
    # Its own numbers leave no doubt; only one that was typed as text can.
    typed = (cell for row in cells for cell in row if isinstance(cell, str))
    if decimal is None and not any(map(_IN_DOUBT.search, typed)):
        decimal = "."
    rows = ([spell(cell, decimal or ".") for cell in row] for row in cells)
    return RawRows(rows, None, notes, decimal)


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f'"{path}" holds {size / 1e6:,.0f} MB, and the limit is {MAX_BYTES / 1e6:.0f} MB; '
            "save fewer rows or columns"
        )


def _as_utf8(path: Path, data: bytes, encoding: str | None) -> tuple[bytes, tuple[str, ...]]:
    from charset_normalizer import from_bytes

    if encoding:
        try:
            return data.decode(encoding).removeprefix("\ufeff").encode(), ()
        except (LookupError, UnicodeError):
            raise InputError(
                f'"{path}" is not text in the encoding "{encoding}"; leave out --encoding, or '
                "save it as UTF-8"
            ) from None
    wide = data.count(0, 0, 1000) > min(len(data), 1000) / 5
    if not wide and data.isascii() and not _is_binary(data[:1000].decode()):
        return data, ()
    allowed = _WIDE_ENCODINGS if wide else _ENCODINGS
    # No threshold on how odd the text looks: formulas and units look very odd to it.
    matches = from_bytes(data, cp_isolation=allowed, threshold=float("inf"), enable_fallback=False)
    readable = [each for each in matches if not _is_binary(str(each)[:1000])]
    match = min(readable, key=lambda each: each.encoding == "cp1252", default=None)
    if match is None:
        raise InputError(
            f'"{path}" is not a CSV, text or Excel file; save it as UTF-8, or give its --encoding'
        )
    guessed = match.encoding == "cp1252" and not data.isascii()
    notes = ("Read as Western Windows text; --encoding names another.",) if guessed else ()
    return str(match).encode(), notes


def _is_binary(text: str) -> bool:
    """Whether this has too many zeros for text, or has no digit, letter or comma of a table."""
    return text.count("\0") > len(text) / 5 or (bool(text) and not re.search(r"[\n -~]", text))


def _delimiter(utf8: bytes) -> str:
    # Both ends, since titles may fill the one and notes the other.
    start, end = (part.decode(errors="ignore") for part in (utf8[:200_000], utf8[-200_000:]))
    head = [line for line in start.splitlines() if line.strip()]
    tail = [line for line in end.splitlines()[1:] if line.strip()]
    count = max(3, min(_SAMPLE_LINES, _SAMPLE_CHARACTERS // max(map(len, head), default=1)))
    lines = head[: 2 * count] if len(head) <= 2 * count else head[:count] + tail[-count:]
    sample = re.sub(" +", " ", "\n".join(line.strip(" ") for line in lines)[:100_000])
    sample = sample.replace("\0", "")  # which its parser refuses
    present = [mark for mark in ",;\t|" if 2 * sum(mark in line for line in lines) > len(lines)]
    if present in ([], [","]) and re.search(r"\d [+-]?\d", sample):
        present.append(" ")  # only where it parts numbers, or it would split names
    if present == [","] or not sample:
        return ","

    from clevercsv import Detector  # slow to load

    dialect = Detector().detect(sample, delimiters=present or list(",;\t|"))
    return str(dialect and dialect.delimiter) if dialect and dialect.delimiter else ","


def records(utf8: bytes, delimiter: str) -> Iterator[list[str]]:
    """The cells of each row of a text."""
    # Not StringIO, which takes four bytes a character.
    lines: Iterator[str] = io.TextIOWrapper(io.BytesIO(utf8), "utf-8", newline="")
    if delimiter == " ":
        lines = map(str.strip, lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    start = 1
    try:
        for row in reader:
            if reader.line_num > start and _swallows_rows(row, delimiter):
                raise csv.Error("a quoted cell holds whole rows")
            start = reader.line_num + 1
            yield row
    except csv.Error as error:
        raise InputError(
            f"line {start} has a quotation mark that does not enclose one cell ({error}); "
            "close it or remove it"
        ) from None


def _swallows_rows(row: list[str], delimiter: str) -> bool:
    """Whether two stray quotes, such as ditto marks, have made one cell of the rows between."""
    later_lines = (line for cell in row for line in cell.splitlines()[1:])
    return len(row) > 2 and any(line.count(delimiter) == len(row) - 1 for line in later_lines)

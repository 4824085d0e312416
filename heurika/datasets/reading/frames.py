"""Reading a file's columns as they were saved, with no thought yet of a target."""

from collections.abc import Hashable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias, Unpack

import numpy as np
import pandas as pd

from heurika.core.errors import (
    InputError,
    check_options,
    naming_keywords,
    showing_options,
    whole_number,
)
from heurika.datasets.reading.cells import Cells, spell, tidy
from heurika.datasets.reading.files import FileOptions, read_rows
from heurika.datasets.reading.headings import distinct, is_unnamed
from heurika.datasets.reading.layout import Layout
from heurika.datasets.reading.measurements import Conventions
from heurika.datasets.reading.sheet import ROW, NoRows, Sheet
from heurika.datasets.reading.summaries import without_summaries

MAX_COLUMNS, MAX_CELLS = 16_384, 100_000_000  # as many columns as Excel has
_BLOCK_CELLS = 5_000  # few enough to stay in the processor's cache

#: A file's path, a DataFrame, or columns by name.
Source: TypeAlias = str | PathLike[str] | pd.DataFrame | Mapping[Any, Any]


@showing_options(dict.fromkeys(FileOptions.__annotations__))
@naming_keywords()
def read_frame(path: str | PathLike[str], **options: Unpack[FileOptions]) -> pd.DataFrame:
    """Every column of a file: floats where it is numeric, else text. The index is the row number.

    The keywords are those of `read_table` that say how the file was saved.

    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "a.csv").write_text("Run 7\\n\\nname;T\\n;K\\nA;1,5\\nB;n/a")
    ...     read_frame(Path(folder, "a.csv")).to_dict("index")
    {5: {'name': 'A', 'T': 1.5}, 6: {'name': 'B', 'T': nan}}
    """
    sheet = read_sheet(path, **options)
    sheet.check(list(filter(sheet.is_numeric, sheet.names)))
    return pd.DataFrame({name: sheet.column(name) for name in sheet.names}, index=sheet.rows)


def read_sheet(source: Source, **options: Unpack[FileOptions]) -> Sheet:
    """The columns of a file or a DataFrame, each still to be read as numbers or as text."""
    check_options(options, FileOptions.__optional_keys__)
    decimal = options.get("decimal")
    decimal = {"point": ".", "comma": ","}.get(decimal or "", decimal)
    if decimal not in (None, ".", ","):
        raise InputError(f'--decimal takes "." or ",", not "{decimal}"')
    censored, given = options.get("censored"), options.get("missing")
    if censored not in (None, "limit", "drop"):
        raise InputError(f'--censored takes "limit" or "drop", not "{censored}"')
    spellings = [] if given is None else map(spell, np.ravel(np.array(given, object)))
    conventions = Conventions(decimal, {tidy(cell).casefold() for cell in spellings}, censored)
    if isinstance(source, Mapping):
        try:
            source = pd.DataFrame(dict(source))
        except ValueError:
            raise InputError(
                "a table given as a dict needs equally long lists, one a column"
            ) from None
    if isinstance(source, pd.DataFrame):
        return without_summaries(Sheet.of(source, conventions))
    return without_summaries(_read_file(Path(source).expanduser(), conventions, options))


def _read_file(path: Path, given: Conventions, options: FileOptions) -> Sheet:
    rows, given, notes = read_rows(path, options, given)
    if (header_row := options.get("header_row")) is not None:
        header_row = whole_number("header_row", header_row)
    widths = [row.count("\n") + 1 for row in rows]
    if (widest := max(widths, default=0)) > MAX_COLUMNS:
        raise InputError(f"the table has {widest:,} columns, and the limit is {MAX_COLUMNS:,}")
    if sum(widths) > MAX_CELLS:
        raise InputError(f"the table has more than {MAX_CELLS:,} cells; save a part of it")
    layout = Layout(rows, header_row)
    names = distinct(layout.headings)
    whole = zip(names, _transposed([row.lines for row in layout.rows], len(names)), strict=True)
    columns: dict[Hashable, Cells] = {n: c for n, c in whole if any(c.shapes) or not is_unnamed(n)}
    if not (layout.rows and columns):
        raise NoRows(f'"{path}" has column names but no rows below them')
    numbers = pd.Index([row.number for row in layout.rows], name=ROW)
    units: dict[Hashable, str] = {n: u for n, u in zip(names, layout.units, strict=False) if u}
    return Sheet(columns, numbers, given, units, notes=(*notes, *layout.notes))


def _transposed(rows: list[str], width: int) -> list[Cells]:
    parts, step = [list[str]() for _ in range(width)], max(64, _BLOCK_CELLS // width)
    for start in range(0, len(rows), step):
        cells = "\n".join(rows[start : start + step]).split("\n")
        for position, part in enumerate(parts):
            part.append("\n".join(cells[position::width]))
    return [Cells("\n".join(part)) for part in parts]

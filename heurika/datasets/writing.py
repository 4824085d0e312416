"""Writing result files safely.

A file is replaced only if that was asked for, and only once the new one is complete. A command's
input is never replaced, and no text is written so that a spreadsheet would run it.
"""

import io
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING
from uuid import uuid4

from heurika.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

#: What a spreadsheet would run as a formula, or that already behind the quotes that stop it.
FORMULA_START = re.compile(r"'*(?:\s*[=+\-@]|[\t\r])")
_NUMBER = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?")
_XLSX_ROWS, _XLSX_COLUMNS, _XLSX_CHARACTERS = 1_048_576, 16_384, 32_767
_inputs: ContextVar[tuple[Path, ...]] = ContextVar("inputs", default=())


@contextmanager
def protecting(inputs: Iterable[str | Path]) -> Iterator[None]:
    """In this block, `claim_outputs` refuses these files, even with ``force``."""
    token = _inputs.set(tuple(Path(path).expanduser() for path in inputs))
    try:
        yield
    finally:
        _inputs.reset(token)


def claim_outputs(folder: str | Path, names: Iterable[str], force: bool = False) -> list[Path]:
    """Make the folder and return these paths in it, if they can and may be written."""
    folder = Path(folder)
    if folder.exists() and not folder.is_dir():
        raise InputError(f'"{folder}" is a file; the results need a folder')
    paths = [folder / name for name in names]
    for path in paths:
        if path.is_dir() and path.suffix:
            raise InputError(f'"{path}" is a folder, so it cannot be written; choose another place')
        if any(_same_file(path, given) for given in _inputs.get()):
            raise InputError(f'"{path}" is an input of this command; choose another --out')
        if path.exists() and not force:
            raise InputError(f'"{path}" exists; choose another folder, or replace it with --force')
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f'cannot write in "{folder}": {error.strerror}; choose another') from None
    return paths


def write_files(
    folder: str | Path, contents: Mapping[str, bytes | str], stale: Iterable[str] = ()
) -> None:
    """Write all these files or, if one fails, change none. Then remove any other that is ``stale``.

    Text is written as UTF-8, and a name may include a subfolder.
    """
    drafts: dict[Path, Path] = {}
    try:
        for name, content in contents.items():
            path = Path(folder, name).resolve()  # a link keeps pointing at the new content
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = drafts[path] = path.with_name(f".{uuid4().hex}.draft")
            with draft.open("xb") as stream:
                stream.write(content.encode() if isinstance(content, str) else content)
                stream.flush()
                os.fsync(stream.fileno())
            if path.exists():
                shutil.copymode(path, draft)
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise InputError(f'cannot write "{path}": {error.strerror}') from error
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
    for name in set(stale) - contents.keys():
        Path(folder, name).unlink(missing_ok=True)


def write_table(frame: "pd.DataFrame", path: str | Path, *, index: bool = False) -> None:
    """Write a workbook if the name ends in ``.xlsx``, and otherwise text."""
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix in (".xls", ".xlsb", ".xlsm", ".ods"):
        raise InputError(f'cannot write "{path}": name it .xlsx or .csv')
    if suffix == ".xlsx":
        content: bytes | str = _workbook(frame, index)
    else:
        content = as_csv(frame, index=index, delimiter="\t" if suffix == ".tsv" else ",")
    write_files(path.parent, {path.name: content})


def as_csv(frame: "pd.DataFrame", *, index: bool = False, delimiter: str = ",") -> str:
    """A table with every digit, and a quote before text that a spreadsheet would run.

    >>> import pandas as pd
    >>> print(as_csv(pd.DataFrame({"=1+1": ["@x"], "y": [-1 / 3]})), end="")
    '=1+1,y
    '@x,-0.3333333333333333
    """
    cells = frame.reset_index(allow_duplicates=True) if index else frame.copy(deep=False)
    for position, dtype in enumerate(cells.dtypes):
        if dtype.kind not in "biufc":
            cells.isetitem(position, cells.iloc[:, position].map(_as_text))
    header = [_as_text(str(name)) for name in cells.columns]
    return str(cells.to_csv(sep=delimiter, header=header, index=False, lineterminator="\n"))


def _as_text(cell: object) -> object:
    if not isinstance(cell, str | list):
        return cell
    text = re.sub(r"\r\n?", "\n", str(cell))  # the writer quotes only its own breaks
    return f"'{text}" if FORMULA_START.match(text) and not _NUMBER.fullmatch(text) else text


def _workbook(frame: "pd.DataFrame", index: bool) -> bytes:
    from xlsxwriter import Workbook

    cells = frame.reset_index(allow_duplicates=True) if index else frame
    if len(cells) >= _XLSX_ROWS or cells.shape[1] > _XLSX_COLUMNS:
        raise InputError(
            f"a workbook holds {_XLSX_ROWS - 1:,} rows of {_XLSX_COLUMNS:,} columns, and this "
            f"table has {len(cells):,} of {cells.shape[1]:,}; name the file .csv"
        )
    content = io.BytesIO()
    with Workbook(content, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        sheet = book.add_worksheet()
        # Left to itself it would take some text for formulas, and some for links.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        sheet.set_row(0, None, book.add_format({"bold": True}))
        rows = cells.astype(object).where(cells.notna(), None).to_numpy().tolist()
        for number, row in enumerate([map(str, cells.columns), *rows]):
            sheet.write_row(number, 0, list(map(_workbook_cell, row)))
        sheet.autofit()
    return content.getvalue()


def _workbook_cell(cell: object) -> object:
    plain = cell.tolist() if hasattr(cell, "tolist") else cell
    if isinstance(plain, float | int | None):
        return plain
    if len(text := str(plain)) > _XLSX_CHARACTERS:
        raise InputError(
            f'a workbook\'s cell holds {_XLSX_CHARACTERS:,} characters, and "{text[:20]}..." has '
            f"{len(text):,}; name the file .csv"
        )
    return text


def _same_file(one: Path, other: Path) -> bool:
    if one.exists() and other.exists():
        return one.samefile(other)
    return one.resolve() == other.resolve()

"""Writing results without harm: nothing is replaced unasked, and text stays text."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

import pandas as pd

from heurika.core.errors import InputError

#: What a spreadsheet would run as a formula, or that already behind the quotes that stop it.
FORMULA_START = re.compile(r"'*(?:\s*[=+\-@]|[\t\r])")
_NUMBER = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?")


def write_csv(frame: pd.DataFrame, target: str | Path | IO[str], *, index: bool = False) -> None:
    """Write UTF-8 with every digit, and a quote before text that a spreadsheet would run.

    >>> import sys
    >>> write_csv(pd.DataFrame({"=1+1": ["@x"], "y": [-1 / 3]}), sys.stdout)
    '=1+1,y
    '@x,-0.3333333333333333
    """
    cells = frame.reset_index(allow_duplicates=True) if index else frame.copy(deep=False)
    for position, dtype in enumerate(cells.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            cells.isetitem(position, cells.iloc[:, position].map(_as_text))
    header = [_as_text(str(name)) for name in cells.columns]
    cells.to_csv(target, header=header, index=False, lineterminator="\n")


def _as_text(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    cell = cell.replace("\r\n", "\n").replace("\r", "\n")  # the writer quotes only its own breaks
    return f"'{cell}" if FORMULA_START.match(cell) and not _NUMBER.fullmatch(cell) else cell


def claim_outputs(folder: str | Path, names: Iterable[str], force: bool = False) -> list[Path]:
    """Make the folder and return these paths in it, or refuse if one exists and not ``force``."""
    folder = Path(folder)
    if folder.exists() and not folder.is_dir():
        raise InputError(f'"{folder}" is a file; the results need a folder')
    paths = [folder / name for name in names]
    for path in paths:
        if path.is_dir() and path.suffix:
            raise InputError(f'"{path}" is a folder, so it cannot be written; choose another place')
        if path.exists() and not force:
            raise InputError(f'"{path}" exists; choose another folder, or replace it with --force')
    folder.mkdir(parents=True, exist_ok=True)
    return paths

"""The four ways to show a page: text, JSON, a notebook's cell, and an HTML report."""

from __future__ import annotations

import json
import math
from base64 import b64encode
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from numbers import Real
from typing import TYPE_CHECKING, Any

from heurika.core.wording import aligned, printable, shown
from heurika.reports.page import MOST_ROWS, Block, Detail, Page, Picture, Quotation, Section

if TYPE_CHECKING:
    import pandas as pd
    from jinja2 import Environment

#: A notebook shows this corner of a large table.
CELL_ROWS, CELL_COLUMNS = 25, 30


def as_text(page: Page, rows: int | None = MOST_ROWS, said: Collection[str] = ()) -> str:
    """The notes, the sections and last the verdict, which is what stays on the screen.

    Tables are cut to ``rows``. Notes and warnings that were ``said`` already are left out.
    """
    parts = [[note for note in page.notes if note not in said]]
    for title, blocks in _laid_out(page.sections, rows):
        # A sentence introduces what follows it, so only a bare table needs the heading.
        heading = [f"{title}:"] if title and isinstance(blocks[0], _Table) else []
        parts.append(heading + list(map(str, blocks)))
    parts.append([page.verdict, *(f"Warning: {w}" for w in page.warnings if w not in said)])
    return printable("\n\n".join(filter(None, map("\n".join, parts))))


def as_record(page: Page) -> dict[str, Any]:
    """The entries of the page's JSON."""
    words = {"verdict": page.verdict, "warnings": page.warnings, "notes": page.notes}
    data = page.data()
    return data | {key: value for key, value in words.items() if key not in data}


def as_json(record: Mapping[str, Any]) -> str:
    """One object of strict JSON, with null for a number that is not finite."""
    return json.dumps(_plain(record), indent=2)


def as_cell(page: Page) -> str:
    """A notebook's output. It draws nothing, and names the figures that `plot` can."""
    sections = _laid_out(_with_notes(page), CELL_ROWS, CELL_COLUMNS)
    return _templates().get_template("cell.html").render(page=page, sections=sections)


def as_html(page: Page) -> str:
    """The whole page, as a report that needs no other file."""
    from importlib.metadata import version

    sections = _laid_out(_with_notes(page), MOST_ROWS, in_full=True)
    template = _templates().get_template("page.html")
    return template.render(page=page, sections=sections, version=version("heurika"))


@dataclass(frozen=True)
class _Table:
    """The part of a table that is shown, and a note if that is not all."""

    header: list[str]
    rows: list[Sequence[Any]]
    note: str

    @property
    def numeric(self) -> list[bool]:
        return [
            any(isinstance(row[column], Real) for row in self.rows)
            for column in range(len(self.header))
        ]

    def __str__(self) -> str:
        return "\n".join(filter(None, [aligned(self.header, self.rows), self.note]))


def _with_notes(page: Page) -> list[Section]:
    return [*page.sections, Section("Notes", page.notes)]


def _laid_out(
    sections: Iterable[Section], rows: int | None, columns: int | None = None, in_full: bool = False
) -> list[tuple[str, list[Any]]]:
    """The heading and the blocks of each section that has something to show."""

    def parts(blocks: Iterable[Block]) -> Iterator[str | Picture | _Table]:
        for block in blocks:
            if isinstance(block, Detail):
                yield from parts(block.make() if in_full else ())
            elif not isinstance(block, str | Picture | None):
                yield _table(block, rows, columns)
            elif block and (in_full or isinstance(block, str)):
                yield block

    return [(each.title, blocks) for each in sections if (blocks := list(parts(each.blocks)))]


def _table(
    table: pd.DataFrame | dict[str, list[Any]], rows: int | None, columns: int | None
) -> _Table:
    """A table's first rows and columns. A DataFrame shows its index, unless that only counts."""
    if isinstance(table, dict):
        every = list(zip(*table.values(), strict=True))
        header, cells = list(table), every[:rows]
        sizes = [(len(cells), len(every), "rows")]
    else:
        head = table.iloc[:rows, :columns]
        sizes = list(zip(head.shape, table.shape, ("rows", "columns"), strict=True))
        if any(head.index.names) or head.index.dtype.kind not in "iu":
            names = [name or "" for name in head.index.names]
            head = head.reset_index(names=names, allow_duplicates=True)
        header = [" ".join(map(str, n)) if isinstance(n, tuple) else str(n) for n in head.columns]
        cells = head.astype(object).where(head.notna(), None).to_numpy().tolist()
    cut = " and ".join(f"{part} of {whole:,} {unit}" for part, whole, unit in sizes if part < whole)
    return _Table(header, list(cells), cut and f"The first {cut} are shown.")


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(name): _plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value if isinstance(value, str | int | float | None) else repr(value)


@cache
def _templates() -> Environment:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("heurika.reports", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(shown=shown, base64=lambda svg: b64encode(svg).decode())
    environment.globals.update(Picture=Picture, Quotation=Quotation)
    environment.tests["instance"] = isinstance
    return environment

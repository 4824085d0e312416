"""A verdict, then sections of paragraphs, tables and figures: a report, or a notebook's summary.

>>> scores = pd.DataFrame({"RMSE": [2.5]}, index=pd.Index(["<b>svr"], name="model"))
>>> page = Page("Tc", "It beats the mean.", [Section("Scores", ["On unseen rows:", scores])])
>>> "&lt;b&gt;svr" in page.html()
True
"""

from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.metadata import version
from typing import Any, Literal, TypeAlias

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from heurika.core.wording import shown
from heurika.report.style import render

MOST_ROWS = 60


@dataclass(frozen=True)
class Picture:
    """A figure, drawn when first needed, and its caption. Pictures in a row share a line."""

    draw: Callable[[], Figure]
    caption: str = ""

    @cached_property
    def figure(self) -> Figure:
        return self.draw()

    @cached_property
    def svg(self) -> bytes:
        return render(self.figure)


@dataclass(frozen=True)
class Quotation:
    """A paragraph that is meant to be copied."""

    text: str


Block: TypeAlias = str | Quotation | pd.DataFrame | Picture
Tone: TypeAlias = Literal["good", "caution", "neutral"]


@dataclass(frozen=True)
class Section:
    """A heading and its blocks, if it has any. A table shows its index unless that only counts."""

    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    """A report. All of its text is escaped, so any of it may come from a user's table.

    Attributes:
        verdict: The finding, in a sentence or two.
        facts: A few labelled figures, set large under the verdict.
        tone: Whether the verdict is good news, calls for caution, or is neither.
        warnings: What may make the finding untrue. They stand under the verdict.
        notes: How the input was read. They come last.
        files: Text to be written beside the page, by the file's name.
    """

    title: str
    verdict: str
    sections: Sequence[Section]
    facts: Mapping[str, object] = field(default_factory=dict)
    tone: Tone = "neutral"
    warnings: Sequence[str] = ()
    notes: Sequence[str] = ()
    files: Mapping[str, str] = field(default_factory=dict)

    def html(self) -> str:
        """A page that needs no other file."""
        return render_template("page.html", self, version=version("heurika"))


def render_template(name: str, page: Page, **values: object) -> str:
    sections = [each for each in (*page.sections, Section("Notes", page.notes)) if each.blocks]
    return _environment().get_template(name).render(page=page, sections=sections, **values)


def picked(pictures: Mapping[str, Picture], *names: str) -> list[Block]:
    """Those of these pictures that there are."""
    return [pictures[name] for name in names if name in pictures]


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("heurika.report", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(laid_out=_laid_out, shown=shown)
    return environment


def _laid_out(block: Block, rows: int = MOST_ROWS, columns: int | None = None) -> dict[str, Any]:
    """What a template needs to show a block, and of a table at most so many rows and columns."""
    if isinstance(block, str):
        return {"kind": "paragraph", "text": block}
    if isinstance(block, Quotation):
        return {"kind": "quotation", "text": block.text}
    if isinstance(block, pd.DataFrame):
        return _table(block.iloc[:rows, :columns], *block.shape)
    return {
        "kind": "picture",
        "caption": block.caption,
        "inches": block.figure.get_figwidth(),
        # As an image, an SVG can run no script, and its ids cannot clash with another's.
        "data": b64encode(block.svg).decode(),
    }


def _table(head: pd.DataFrame, rows: int, columns: int) -> dict[str, Any]:
    sizes = zip(head.shape, (rows, columns), ("rows", "columns"), strict=True)
    cut = " and ".join(f"{part} of {whole:,} {unit}" for part, whole, unit in sizes if part < whole)
    if any(head.index.names) or not pd.api.types.is_integer_dtype(head.index):
        head = head.reset_index(
            names=[name or "" for name in head.index.names], allow_duplicates=True
        )
    return {
        "kind": "table",
        "header": [" ".join(map(str, n)) if isinstance(n, tuple) else n for n in head.columns],
        "numeric": [dtype.kind in "iuf" for dtype in head.dtypes],
        "rows": head.astype(object).where(head.notna(), None).to_numpy().tolist(),
        "note": cut and f"The first {cut} are shown.",
    }

"""A page: all that a result has to say, described once.

`heurika.reports.layout` shows it in a terminal, as JSON, in a notebook or as an HTML report. Making
a page is cheap and loads no plotting library: figures, details and files are made on demand.

>>> from heurika.reports.layout import as_html, as_text
>>> scores = {"model": ["<b>svr"], "RMSE": [2.5]}
>>> page = Page("Tc", "It beats the mean.", [Section("Scores", [scores])])
>>> print(as_text(page))
Scores:
model   RMSE
<b>svr   2.5
<BLANKLINE>
It beats the mean.
>>> "&lt;b&gt;svr" in as_html(page)
True
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, ParamSpec, TypeAlias

from heurika.reports.style import render, styled

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from heurika.datasets.table import Table

P = ParamSpec("P")

#: Of a longer table, a report and ``print`` show the first rows.
MOST_ROWS = 60


@dataclass(frozen=True)
class Picture:
    """A figure, drawn when first needed. ``name`` is that of its file, and chooses it in `plot`."""

    name: str
    draw: Callable[[], Figure]
    caption: str = ""

    @cached_property
    def figure(self) -> Figure:
        return styled(self.draw)()

    @cached_property
    def svg(self) -> bytes:
        return render(self.figure)

    def adding(self, sentence: str, where: object = True) -> Picture:
        """With one more sentence in its caption, ``where`` that applies."""
        return replace(self, caption=f"{self.caption} {sentence}".strip()) if where else self


def picture(name: str, caption: str = "") -> Callable[[Callable[P, Figure]], Callable[P, Picture]]:
    """Decorate a function that draws, so that a call gives its `Picture` and draws nothing yet."""
    return lambda draw: lambda *args, **kw: Picture(name, partial(draw, *args, **kw), caption)


class Quotation(str):
    """A paragraph that is meant to be copied."""


@dataclass(frozen=True)
class Detail:
    """Paragraphs and tables that only the HTML report shows. They are made when it is written."""

    make: Callable[[], Sequence[Block]]


#: A table is a DataFrame, or its columns by their headings. None and "" are left out.
Block: TypeAlias = "str | pd.DataFrame | dict[str, list[Any]] | Picture | Detail | None"
Tone: TypeAlias = Literal["good", "caution", "neutral"]


@dataclass(frozen=True)
class Section:
    """A heading and its blocks. Wherever none of the blocks is shown, neither is the heading."""

    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    """All of its text is escaped, so any of it may come from a user's table.

    Attributes:
        verdict: The finding, in a sentence or two.
        sections: The terminal and the notebook show their paragraphs and tables; the report also
            their pictures and details. The first picture is the main one.
        facts: A few labelled figures, set large in a notebook and a report.
        tone: Whether the verdict is good news, calls for caution, or is neither.
        warnings: What may make the finding untrue. They stand under the verdict.
        notes: How the input was read.
        brief: What ``print`` shows in place of the page, if a line or two say it all.
        data: Makes the entries of ``--json``, beside the verdict, the warnings and the notes.
        files: Makes what is written beside the report and its figures, by the file's name. A
            DataFrame is written as CSV, with its index.
    """

    title: str
    verdict: str
    sections: Sequence[Section]
    facts: Mapping[str, object] = field(default_factory=dict)
    tone: Tone = "neutral"
    warnings: Sequence[str] = ()
    notes: Sequence[str] = ()
    brief: str = ""
    data: Callable[[], dict[str, Any]] = dict
    files: Callable[[], dict[str, Any]] = dict

    @property
    def pictures(self) -> dict[str, Picture]:
        """The figures by name, in the order of the page and not yet drawn."""
        blocks = (block for section in self.sections for block in section.blocks)
        return {block.name: block for block in blocks if isinstance(block, Picture)}

    def about(self, table: Table) -> Page:
        """With the table's warnings after its own, and the notes on how the table was read."""
        warnings = [*self.warnings, *table.warnings]
        tone = "caution" if warnings else self.tone
        return replace(self, warnings=warnings, notes=table.notes, tone=tone)

"""The look of every figure. Drawing needs no pyplot, and changes none of matplotlib's settings.

>>> @styled
... def draw(name):
...     figure, axes = new_figure()
...     axes.plot([1, 2], [3, 4], color=BLUE)
...     axes.set_xlabel(plain(name))
...     return figure
>>> b"cost ($), less tax ($)" in render(draw("cost ($), less tax ($)"))
True
"""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable, Sequence
from functools import wraps
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

import numpy as np
from cycler import cycler

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

P = ParamSpec("P")
T = TypeVar("T")

#: Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
BLUE, RED, SKY = COLOURS[0], COLOURS[1], COLOURS[5]
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
INK, GREY, PALE = "#1f2933", "#7b8794", "#d5dae0"
SEQUENTIAL, DIVERGING = "Blues", "RdBu_r"

#: A journal's column and page, in inches.
COLUMN, PAGE = 3.5, 7.2
#: The names along an x axis are turned if they have more letters, and stand on end if many.
_UPRIGHT_LETTERS, _MOST_SLANTED = 24, 10

_SETTINGS: dict[str, Any] = {
    "axes.edgecolor": GREY,
    "axes.formatter.limits": (-4, 6),
    "axes.formatter.useoffset": False,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.7,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
    "axes.axisbelow": True,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial", "sans-serif"],
    "font.size": 9,
    "grid.color": PALE,
    "grid.linewidth": 0.5,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "svg.hashsalt": "heurika",  # else ids are random
    "text.color": INK,
    **{f"{axis}tick.color": GREY for axis in "xy"},
    **{f"{axis}tick.labelcolor": INK for axis in "xy"},
    **{f"{axis}tick.labelsize": 8 for axis in "xy"},
}
_UNDATED: dict[str, dict[str, None]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def styled(draw: Callable[P, T]) -> Callable[P, T]:
    """Decorate a function that draws, so that it has the look whatever the user's settings."""

    @wraps(draw)
    def in_style(*args: P.args, **kwargs: P.kwargs) -> T:
        import matplotlib.ft2font
        import matplotlib.style

        # Imports look for this, and once minionpy is loaded its absence can raise RuntimeError.
        vars(matplotlib.ft2font).setdefault("__path__", [])
        with matplotlib.style.context(_SETTINGS, after_reset=True):
            return draw(*args, **kwargs)

    return in_style


def new_figure(
    rows: int = 1, columns: int = 1, *, size: tuple[float, float] = (4.8, 3.4), **grid: Any
) -> tuple[Figure, Any]:
    """A figure of ``size`` inches and its axes; ``grid`` goes to `Figure.subplots`."""
    from heurika.reports.figure import ResultFigure

    figure = ResultFigure(render, figsize=size, layout="constrained")
    return figure, figure.subplots(rows, columns, **grid)


def name_lines(axes: Axes, names: Sequence[object]) -> None:
    """Label the places 0, 1, ... down the y axis."""
    axes.set_yticks(range(len(names)), [plain(name, 32) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)


def name_levels(axis: Any, levels: Sequence[object], most: int = 25) -> None:
    """Label the places 0, 1, ... along an axis with a category's levels, or ``most`` of them."""
    step = -(-len(levels) // most)
    names = [plain(level, 16) for level in levels[::step]]
    turned: dict[str, Any] = {}
    if axis.axis_name == "x" and len(names) * max(map(len, names)) > _UPRIGHT_LETTERS:
        angle = 90 if len(names) > _MOST_SLANTED else 40
        turned = {"rotation": angle, "ha": "right", "va": "center", "rotation_mode": "anchor"}
    axis.set_ticks(range(0, len(levels), step), names, **turned)
    axis.axes.set(**{f"{axis.axis_name}lim": (-0.5, len(levels) - 0.5)})


def colour_bar(marks: Any, label: str, **look: Any) -> Any:
    """The scale beside an image or a scatter."""
    bar = marks.figure.colorbar(marks, label=label, **look)
    bar.outline.set_visible(False)
    return bar


def panel_figure(count: int, height: float, columns: int = 0) -> tuple[Figure, list[Any]]:
    """So many panels, by default up to three a line."""
    columns = columns or (2 if count == 4 else min(count, 3))
    lines = -(-count // columns)
    size = (max(COLUMN, PAGE * min(columns / 3, 1)), 0.3 + height * lines)
    figure, panels = new_figure(lines, columns, size=size, squeeze=False)
    for spare in panels.flat[count:]:
        spare.remove()
    return figure, list(panels.flat[:count])


def dots(count: int) -> dict[str, Any]:
    """Keywords for a scatter of so many points: smaller and fainter as they grow many."""
    return {
        "s": float(np.clip(300 / max(count, 1) ** 0.5, 3, 22)),
        "alpha": float(np.clip(12 / max(count, 1) ** 0.5, 0.25, 0.85)),
        "linewidths": 0,
        "rasterized": count > 2000,  # or a vector file grows without bound
    }


def plain(text: object, limit: int = 48) -> str:
    r"""A user's text as a label that matplotlib shows as it is, cut to ``limit`` characters.

    >>> print(plain("$x$\nper kg"), plain("abcdefgh", limit=5))
    \$x\$ per kg ab…gh
    """
    label = "".join(character if character.isprintable() else " " for character in str(text))
    if len(label) > limit:
        label = f"{label[: limit // 2]}…{label[len(label) - (limit - 1) // 2 :]}"
    if label.startswith("_"):  # which a legend would leave out
        label = "\N{HAIR SPACE}" + label
    return label.replace("$", r"\$")


@styled
def render(figure: Figure, kind: str = "svg", dpi: int | None = None) -> bytes:
    """The figure as an SVG, PDF or PNG file. The same drawing always gives the same bytes."""
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        if kind == "svg":  # the viewer supplies the glyphs
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
        # Else saving draws it twice, and lays it out anew for each file. A PNG is of a live figure.
        if kind != "png" and (engine := figure.get_layout_engine()):
            engine.execute(figure)
            figure.set_layout_engine(None)
        figure.savefig(buffer, format=kind, dpi=dpi, metadata=_UNDATED.get(kind))
    return buffer.getvalue()

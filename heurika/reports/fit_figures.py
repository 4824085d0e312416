"""Figures of how well a model predicts."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from heurika.core.arrays import Floats
from heurika.core.transforms import IDENTITY, LOG, spans_decades
from heurika.core.wording import shown, with_unit
from heurika.models.model import Model
from heurika.models.sweep import partial_dependence
from heurika.reports import style
from heurika.reports.page import picture
from heurika.reports.style import BLUE, COLUMN, GREY, SKY, dots, new_figure, panel_figure, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_BARS, MOST_TICKS, MOST_EFFECTS = 20, 100, 6
#: The intervals of more rows would hide the points.
MOST_INTERVALS = 150


@picture("predicted")
def parity(
    measured: Floats,
    predicted: Floats,
    target: str,
    scores: Mapping[str, float | None],
    bounds: pd.DataFrame | None,
) -> Figure:
    """With these ``scores`` in a corner, and a bar between each row's ``bounds``."""
    figure, axes = new_figure(size=(COLUMN, 3.3))
    draw_parity(axes, measured, predicted, np.r_[measured, predicted])
    if bounds is not None:
        look = {"color": SKY, "linewidth": 0.8, "alpha": min(0.85, 25 / len(bounds)), "zorder": 0.5}
        axes.vlines(measured, bounds["lower"], bounds["upper"], **look)
    lines = [f"{plain(label, 20)} {shown(value, digits=3)}" for label, value in scores.items()]
    behind = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 2}
    axes.text(0.04, 0.97, "\n".join(lines), transform=axes.transAxes, va="top", size=8, bbox=behind)
    axes.set(xlabel=f"measured {plain(target, 30)}", ylabel=f"predicted {plain(target, 30)}")
    return figure


@picture("predicted", "Held-out predictions, the best model first. All panels have its scale.")
def parities(measured: Floats, predicted: Mapping[str, Floats], target: str) -> Figure:
    """A panel a model, all on one scale."""
    figure, panels = panel_figure(len(predicted), height=2.3)
    # One wild baseline must not squeeze every other panel.
    extent = np.r_[measured, next(iter(predicted.values()))]
    for axes, (name, values) in zip(panels, predicted.items(), strict=True):
        draw_parity(axes, measured, values, extent)
        axes.set_title(plain(name, 26))
    figure.supxlabel(f"measured {plain(target)}", size="medium")
    figure.supylabel(f"predicted {plain(target, 24)}", size="medium")
    return figure


def draw_parity(axes: Axes, measured: Floats, predicted: Floats, extent: Floats) -> None:
    scale = LOG if is_logarithmic(measured, extent) else IDENTITY
    low, high = scale.apply(np.array([np.nanmin(extent), np.nanmax(extent)]))
    margin = 0.05 * ((high - low) or 1.0)
    limits = tuple(scale.undo(np.array([low - margin, high + margin])).tolist())
    axes.plot(limits, limits, color=GREY, linewidth=0.8, zorder=0)
    axes.scatter(measured, predicted, color=BLUE, **dots(len(measured)))
    if scale is LOG:
        axes.set(xscale="log", yscale="log")
    else:
        axes.locator_params(nbins=5)
    axes.set(xlim=limits, ylim=limits, aspect="equal")


def is_logarithmic(measured: Floats, predicted: Floats) -> bool:
    """Whether the target spans decades, and no prediction would fall off a logarithmic axis."""
    return spans_decades(measured) and LOG.accepts(predicted)


@picture("residuals", "A curve or a funnel here means that the error depends on the value.")
def residuals(measured: Floats, predicted: Floats, target: str) -> Figure:
    figure, (axes, side) = new_figure(1, 2, size=(COLUMN, 3.3), sharey=True, width_ratios=[5, 1])
    misses, label = measured - predicted, "measured − predicted"
    if is_logarithmic(measured, predicted):
        misses, label = np.log10(measured / predicted), "log₁₀(measured / predicted)"
        axes.set_xscale("log")
    else:
        axes.locator_params(axis="x", nbins=5)
    axes.axhline(0, color=GREY, linewidth=0.8, zorder=0)
    axes.scatter(predicted, misses, color=BLUE, **dots(len(misses)))
    axes.set(xlabel=f"predicted {plain(target, 30)}", ylabel=label)
    bins = int(np.clip(len(misses) ** 0.5, 5, 40))
    side.hist(misses, bins, orientation="horizontal", color=BLUE, alpha=0.45)
    side.set_axis_off()
    return figure


@picture(
    "effects",
    "The mean prediction as one descriptor is changed in many rows. Ticks mark its values in the "
    "table. This is what the model does, and need not be a cause.",
)
def effects(model: Model, ranking: Callable[[], pd.Series]) -> Figure:
    """The partial dependence on each of the most important descriptors, all on one scale."""
    importance, units = ranking(), model.units
    importance = importance[importance.index.isin(model.columns.labels)]
    leading = importance[importance > 0] if (importance > 0).any() else importance
    curves = [partial_dependence(model, label) for label in leading.index[:MOST_EFFECTS]]
    seen = model.columns.plain(model.training_rows)
    figure, panels = panel_figure(len(curves), height=1.9)
    for axes in panels[1:]:
        axes.sharey(panels[0])
    for axes, curve in zip(panels, curves, strict=True):
        if curve.index.dtype.kind == "f":
            axes.plot(curve.index, curve, color=BLUE, marker="o" if len(curve) < 6 else "")
            ticks = seen[curve.index.name].dropna().drop_duplicates().sort_values()
            ticks = ticks.iloc[:: 1 + len(ticks) // MOST_TICKS]
            along = axes.get_xaxis_transform()
            axes.vlines(ticks, 0, 0.04, color=GREY, linewidth=0.5, transform=along)
            axes.locator_params(axis="x", nbins=4)
        else:
            axes.plot(range(len(curve)), curve, "o", color=BLUE)
            style.name_levels(axes.xaxis, curve.index)
        axes.set_xlabel(plain(with_unit(curve.index.name, units), 28))
    if model.spans_decades and all(curve.min() > 0 for curve in curves):
        panels[0].set_yscale("log")
    figure.supylabel(f"predicted {plain(with_unit(curves[0].name, units), 20)}", size="medium")
    return figure


def bars(
    values: pd.Series, label: str, colours: Any = BLUE, meanings: Mapping[str, str] | None = None
) -> Figure:
    """The first values as labelled bars, from the top down, and what each colour means."""
    head = values.head(MOST_BARS)
    figure, axes = new_figure(size=(4.8, 0.75 + 0.2 * len(head)))
    axes.barh(range(len(head)), head, height=0.68, color=colours)
    style.name_lines(axes, head.index)
    axes.set_xlabel(plain(label, 50))
    axes.grid(axis="x")
    if meanings:
        from matplotlib.patches import Patch

        used = dict.fromkeys(colours[: len(head)])
        keys = [Patch(color=colour, label=meanings[colour]) for colour in used]
        figure.set_figheight(figure.get_figheight() + 0.25)
        figure.legend(handles=keys, loc="outside upper right", ncols=3, handlelength=1)
    return figure

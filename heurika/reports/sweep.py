"""The page of a sweep."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from itertools import cycle
from textwrap import wrap
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from heurika.core.arrays import Floats
from heurika.core.wording import listed, with_unit
from heurika.models.sweep import Sweep
from heurika.reports import style
from heurika.reports.page import Page, Picture, Section
from heurika.reports.predictions import predictions_page
from heurika.reports.style import BLUE, RED, name_levels, new_figure, plain, render, styled

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FILES = ("sweep.csv", "sweep.svg", "sweep.png")
_MOST_MARKERS = 60
_OUTSIDE = "outside the training data"


def page(sweep: Sweep) -> Page:
    table = sweep.table
    picture = Picture("sweep", partial(plot_sweep, sweep))
    predicted = predictions_page(table, sweep.target, sweep.level, sweep.remarks)
    [section] = predicted.sections
    names = list(table.index.names)
    varied = {"varied": names if names[1:] else names[0], "values": table.index, "base": sweep.base}
    return replace(
        predicted,
        title=f"{sweep.target} along {listed(names)}",
        sections=[Section(f"{sweep.target} for {sweep.base}", [picture, *section.blocks])],
        data=lambda: predicted.data() | varied,
        files=lambda: dict(
            zip(FILES, (table, picture.svg, render(picture.figure, "png")), strict=True)
        ),
    )


@styled
def plot_sweep(sweep: Sweep) -> Figure:
    """The prediction with its interval. Hollow marks on a dashed line are extrapolations.

    A map shows the prediction as a colour, and its extrapolations are hatched.

    >>> import heurika as hk
    >>> model = hk.tune("linear", hk.load("diabetes"), seed=0).model
    >>> plot_sweep(hk.sweep(model, "bmi")).axes[0].get_xlabel()
    'bmi'
    """
    figure, axes = new_figure()
    (_draw_map if sweep.table.index.nlevels > 1 else _draw_curves)(axes, sweep)
    axes.set_xlabel(plain(with_unit(sweep.table.index.names[0], sweep.units)))
    lines = wrap(sweep.base, 52, max_lines=3, placeholder=" …")
    axes.set_title("\n".join(plain(line, 52) for line in lines))
    if axes.get_legend_handles_labels()[0]:
        figure.legend(loc="outside lower center", ncols=3)
    return figure


def _places(axis: Any, values: pd.Index) -> Floats:
    """Where values lie along an axis: a range of numbers as they are, and others by their names."""
    if values.dtype.kind == "f" and len(values) > 1:
        return np.asarray(values)
    name_levels(axis, values, most=len(values) if axis.axis_name == "x" else 20)
    if axis.axis_name == "x":  # room for each name
        axis.figure.set_figwidth(float(np.clip(0.16 * len(values), 4.8, 24)))
    return np.arange(len(values), dtype=float)


def _edges(places: Floats) -> Floats:
    """Those of a map's cells, halfway between their places. A lone cell is 1 wide."""
    gaps = np.diff(places) if len(places) > 1 else np.ones(1)
    return np.append(places[0] - gaps[0] / 2, places + np.append(gaps, gaps[-1])[: len(places)] / 2)


def _draw_map(axes: Axes, sweep: Sweep) -> None:
    from matplotlib.colors import ListedColormap

    table = sweep.table[~sweep.table.index.duplicated()]
    value, outside = (table[[name]].iloc[:, -1] for name in ("value", "outside"))
    look: dict[str, Any] = {"cmap": "viridis"}
    if "set" in table:
        codes, classes = pd.factorize(value, sort=True)
        value = pd.Series(codes, table.index)
        colours = np.resize([each for each in style.COLOURS if each != RED], len(classes))
        look = {"cmap": ListedColormap(colours), "vmin": -0.5, "vmax": len(classes) - 0.5}
    elif sweep.logarithmic and (value > 0).all():
        look["norm"] = "log"
    cells = value.unstack(0)
    x, y = _edges(_places(axes.xaxis, cells.columns)), _edges(_places(axes.yaxis, cells.index))
    mesh = axes.pcolormesh(x, y, cells, rasterized=True, **look)
    bar = style.colour_bar(mesh, f"predicted {plain(with_unit(sweep.target, sweep.units), 32)}")
    if "set" in table:
        bar.set_ticks(range(len(classes)), labels=[plain(each, 16) for each in classes])
    if outside.any():
        hatch: dict[str, Any] = {"hatch": "////", "facecolor": "none", "edgecolor": RED, "lw": 0}
        axes.pcolor(x, y, cells.where(outside.unstack(0, fill_value=False)), **hatch)
        axes.fill([], [], label=_OUTSIDE, **hatch)
    axes.set_ylabel(plain(with_unit(table.index.names[1], sweep.units)))


def _draw_curves(axes: Axes, sweep: Sweep) -> None:
    """The prediction and its interval, or each class's probability."""
    numeric, classes = sweep.table.index.dtype.kind == "f", "set" in sweep.table
    table = sweep.table.sort_index() if numeric else sweep.table
    x, outside = _places(axes.xaxis, table.index), table["outside"].to_numpy()
    if classes:
        curves = table.loc[:, "value":"set"].iloc[:, 1:-1]
        axes.set(ylabel=f"probability of each {plain(sweep.target, 24)}", ylim=(-0.03, 1.03))
    else:
        curves = table["value"].to_frame("prediction")
        axes.set_ylabel(plain(with_unit(sweep.target, sweep.units)))
        if sweep.logarithmic and (table["value"] > 0).all():
            axes.set_yscale("log")
        if np.isfinite(table["lower"]).all():
            bounds = x, table["lower"], table["upper"]
            look: dict[str, Any] = {"color": BLUE, "label": f"{100 * sweep.level:g}% interval"}
            if numeric and len(x) > 1:
                axes.fill_between(*bounds, alpha=0.15, linewidth=0, **look)
            else:
                axes.vlines(*bounds, alpha=0.25, linewidth=5, **look)
    marker = "" if numeric and len(x) > _MOST_MARKERS else "o"
    solid: dict[str, Any] = {"marker": marker, "linestyle": "-" if numeric else ""}
    hollow: Any = solid | {"linestyle": "--" if numeric else "", "linewidth": 1, "mfc": "white"}
    for (name, values), colour in zip(curves.items(), cycle(style.COLOURS)):
        # The dashed line lies beneath the solid one, so that it shows wherever that has a gap.
        axes.plot(x, values, color=colour if classes else RED, markevery=outside, **hollow)
        if classes or not outside.all():
            axes.plot(x, values.mask(outside), color=colour, label=plain(name, 22), **solid)
    if outside.any():
        axes.plot([], [], color=style.GREY if classes else RED, label=_OUTSIDE, **hollow)

"""The summary and the figures of an explanation."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure

from heurika.anomaly.labels import position_of, unique_labels
from heurika.core.wording import listed, row_name, shown
from heurika.models.explanation import Explanation
from heurika.report.fit_figures import name_lines
from heurika.report.page import Page, Picture, Section
from heurika.report.style import BLUE, GREY, INK, RED, dots, new_figure, plain, styled

MOST_DESCRIPTORS = 12


def summary(found: Explanation) -> Page:
    importance = found.importance
    rows = found.contributions[importance.index].copy()
    rows.insert(0, f"predicted {found.target}", found.values.to_numpy(), allow_duplicates=True)
    verdict = (
        f"Each prediction is {shown(found.base)} plus its descriptors' contributions. The largest "
        f"come from {listed(importance.index[:3])}."
    )
    sections = [Section("Contributions", [rows.rename_axis(rows.index.name or "row")])]
    return Page(f"Explaining {found.target}", verdict, sections)


def pictures(found: Explanation, row: Any = None) -> dict[str, Picture]:
    """The waterfall is of one ``row``, and comes first if that is given or is the only one."""
    place = 0 if row is None else position_of(row, unique_labels(found.values.index))
    every = {"contributions": Picture(partial(_contributions, found))}
    one = {"waterfall": Picture(partial(_waterfall, found, place))}
    return every | one if row is None and len(found.values) > 1 else one | every


@styled
def _contributions(found: Explanation) -> Figure:
    """A line a descriptor and a dot a row, coloured by the rank of the descriptor's value."""
    names, count = found.importance.index[:MOST_DESCRIPTORS], len(found.values)
    figure, axes = new_figure(size=(5.6, max(2.0, 0.8 + 0.28 * len(names))))
    jitter = np.random.default_rng(0).uniform(-0.25, 0.25, count)
    colours = colormaps["coolwarm"].with_extremes(bad=GREY)
    look = dots(count) | {
        "cmap": colours,
        "vmin": 0,
        "vmax": 1,
        "plotnonfinite": True,
        "alpha": 0.9,
    }
    for line, name in enumerate(names):
        ranks = pd.to_numeric(found.descriptors[name], errors="coerce").rank().to_numpy(float)
        marks = axes.scatter(
            found.contributions[name], line + jitter, c=(ranks - 0.5) / count, **look
        )
    bar = figure.colorbar(marks, label="the descriptor's value", aspect=30)
    bar.set_ticks([0, 1], labels=["low", "high"])
    bar.outline.set_visible(False)
    axes.axvline(0, color=GREY, linewidth=0.8, zorder=0)
    name_lines(axes, list(names))
    axes.set_xlabel(f"contribution to {plain(found.target, 30)}")
    return figure


@styled
def _waterfall(found: Explanation, place: int) -> Figure:
    """From the typical prediction to this row's, the largest contribution first."""
    shares, cells = found.contributions.iloc[place], found.descriptors.iloc[place]
    shares = shares.sort_values(key=abs, ascending=False, kind="stable")
    steps = list(shares.iloc[:MOST_DESCRIPTORS])
    names = [f"{name} = {shown(cells[name])}" for name in shares.index[:MOST_DESCRIPTORS]]
    if len(rest := shares.iloc[MOST_DESCRIPTORS:]):
        steps, names = [*steps, rest.sum()], [*names, f"{len(rest)} others"]
    figure, axes = new_figure(size=(5.6, 1.3 + 0.24 * len(steps)))
    starts = found.base + np.cumsum(steps) - steps
    colours = [RED if step > 0 else BLUE for step in steps]
    bars = axes.barh(range(len(steps)), steps, left=starts, height=0.68, color=colours)
    behind = {"facecolor": "white", "linewidth": 0, "pad": 0.5}
    axes.bar_label(bars, [f"{step:+.3g}" for step in steps], padding=3, size=7, bbox=behind)
    value, look = found.values.iloc[place], {"linewidth": 0.8, "zorder": 0}
    axes.axvline(found.base, color=GREY, ls="--", label=f"typical: {shown(found.base)}", **look)
    axes.axvline(value, color=INK, label=f"this row: {shown(value)}", **look)
    axes.use_sticky_edges = False
    axes.margins(x=0.2)
    name_lines(axes, names)
    row = found.values.index[place]
    axes.set(xlabel=f"predicted {plain(found.target, 30)}", title=plain(row_name(row)))
    figure.legend(loc="outside lower center", ncols=2)
    return figure

"""The page of an explanation."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from heurika.core.wording import listed, row_name, shown
from heurika.datasets.reading.sheet import position_of, unique_labels
from heurika.models.explanation import Explanation
from heurika.reports import style
from heurika.reports.page import Detail, Page, Section, picture
from heurika.reports.style import BLUE, GREY, INK, RED, dots, name_lines, new_figure, plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FILES = ("contributions.csv", "nearest.csv")
#: The descriptors in a figure, those in a row's table, and the rows that get a table.
MOST_DESCRIPTORS, MOST_LISTED, MOST_ROWS = 12, 8, 20


def page(found: Explanation, *, row: Any = None) -> Page:
    """The waterfall is of one ``row``, and comes first if that is given or is the only one."""
    importance, count = found.importance, len(found.values)
    place = 0 if row is None else position_of(row, unique_labels(found.values.index))
    drawn = [_contributions(found), _waterfall(found, place)]
    sections = [Section("Contributions", drawn if row is None and count > 1 else drawn[::-1])]
    verdict = (
        f"Each prediction is {shown(found.base)} plus its descriptors' contributions. The largest "
        f"come from {listed(importance.index[:3])}."
    )
    if found.typical:
        means = importance.head(MOST_ROWS).rename_axis("descriptor").to_frame("contribution, ±")
        about = f"Each descriptor's mean effect on {found.target}, in {count} rows:"
        sections += [Section("Importance", [about, means, Detail(lambda: [found.contributions])])]
    else:
        sections += [_one_row(found, each) for each in range(min(count, MOST_ROWS))]
        if count > MOST_ROWS:
            verdict += f" These are {MOST_ROWS} of {count:,} rows; --out and --json give all."
    data, files = partial(_data, found), partial(_files, found)
    return Page(f"Explaining {found.target}", verdict, sections, data=data, files=files)


def _one_row(found: Explanation, place: int) -> Section:
    steps = [("the typical row", "", found.base), *_steps(found, place, MOST_LISTED)]
    near = _nearest(found, place)
    named = (
        f"{n} (measured {shown(y)})" for n, y in zip(near.neighbour, near.measured, strict=True)
    )
    name = found.values.index[place]
    title = name if isinstance(name, str) else f"Row {name}"
    return Section(
        f"{title}: {found.target} = {shown(found.values.iloc[place])}",
        [
            pd.DataFrame(steps, columns=["", "its value", "adds"]),
            f"Nearest training rows: {', '.join(named)}",
        ],
    )


def _steps(found: Explanation, place: int, most: int) -> list[tuple[str, str, float]]:
    """The name, value and contribution of a row's leading descriptors, and then of all others."""
    shares, cells = found.contributions.iloc[place], found.descriptors.iloc[place]
    shares = shares.sort_values(key=abs, ascending=False, kind="stable")
    steps = [(str(name), shown(cells[name]), share) for name, share in shares.iloc[:most].items()]
    rest = shares.iloc[most:]
    return [*steps, (f"{len(rest)} others", "", rest.sum())] if len(rest) else steps


def _nearest(found: Explanation, place: int) -> pd.DataFrame:
    count = len(found.nearest) // len(found.values)
    return found.nearest.iloc[count * place : count * (place + 1)]


def _data(found: Explanation) -> dict[str, Any]:
    shares = found.contributions.to_dict("records")
    explanations = [
        {
            "row": name,
            "value": value,
            "contributions": shares[place],
            "nearest": _nearest(found, place).to_dict("records"),
        }
        for place, (name, value) in enumerate(found.values.items())
    ]
    return {"target": found.target, "base": found.base, "explanations": explanations}


def _files(found: Explanation) -> dict[str, Any]:
    table = found.contributions.copy()
    table.insert(0, "base", found.base, allow_duplicates=True)
    table.insert(0, "value", found.values.to_numpy(), allow_duplicates=True)
    return dict(zip(FILES, (table, found.nearest), strict=True))


@picture("contributions")
def _contributions(found: Explanation) -> Figure:
    """A line a descriptor and a dot a row, coloured by the rank of the descriptor's value."""
    from matplotlib import colormaps

    names, count = found.importance.index[:MOST_DESCRIPTORS], len(found.values)
    figure, axes = new_figure(size=(5.6, max(2.0, 0.8 + 0.28 * len(names))))
    jitter = np.random.default_rng(0).uniform(-0.25, 0.25, count)
    colours = colormaps["coolwarm"].with_extremes(bad=GREY)
    ranks = found.descriptors[names].apply(pd.to_numeric, errors="coerce").rank().to_numpy(float)
    look = dots(count) | {"alpha": 0.9, "plotnonfinite": True, "vmin": 0, "vmax": 1}
    x, y = found.contributions[names].to_numpy(), jitter[:, None] + np.arange(len(names))
    marks = axes.scatter(x, y, c=(ranks - 0.5) / count, cmap=colours, **look)
    bar = style.colour_bar(marks, "the descriptor's value", aspect=30)
    bar.set_ticks([0, 1], labels=["low", "high"])
    axes.axvline(0, color=GREY, linewidth=0.8, zorder=0)
    name_lines(axes, list(names))
    axes.set_xlabel(f"contribution to {plain(found.target, 30)}")
    return figure


@picture("waterfall")
def _waterfall(found: Explanation, place: int) -> Figure:
    """From the typical prediction to this row's, the largest contribution first."""
    parts = _steps(found, place, MOST_DESCRIPTORS)
    names = [f"{name} = {cell}" if cell else name for name, cell, _ in parts]
    steps = [share for *_, share in parts]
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

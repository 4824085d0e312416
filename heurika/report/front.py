"""The figure of a search with several objectives."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from heurika.core.arrays import Floats
from heurika.core.errors import InputError
from heurika.core.losses import INFEASIBLE
from heurika.core.result import Result
from heurika.core.wording import shown
from heurika.report.style import BLUE, GREY, PAGE, PALE, dots, new_figure, plain, styled


@styled
def plot_front(result: Result, names: Sequence[str] | None = None) -> Figure:
    """Draw the front: a panel for each pair of up to three objectives, else parallel axes.

    >>> import heurika as hk
    >>> result = hk.minimize(lambda x: (x[0], 1 / x[0]), [(1, 9)], objectives=2, budget=50, seed=0)
    >>> plot_front(result, names=["mass", "sag"]).axes[0].get_xlabel()
    'mass (minimized)'
    """
    directions = result.history.directions
    if len(directions) < 2:
        raise InputError("a front needs several objectives, and this search had one")
    if not result.feasible:
        raise InputError("there is no front to draw, since no trial was feasible")
    if names is None:
        names = [f"value_{number}" for number in range(1, len(directions) + 1)]
    if isinstance(names, str) or len(names) != len(directions):
        raise InputError(f"expected a list of {len(directions)} names, not {names!r}")
    labels = [f"{plain(name)} ({way}d)" for name, way in zip(names, directions, strict=True)]
    values, rows = result.history.values, result.front_trials
    if len(labels) > 3:
        return _parallel_axes(values[rows], labels)
    dominated = result.history.losses[:, 0] < INFEASIBLE
    dominated[rows] = False
    return _pairs(values[rows], values[dominated], labels)


def _pairs(front: Floats, dominated: Floats, labels: list[str]) -> Figure:
    pairs = list(combinations(range(len(labels)), 2))
    size = (4.8, 3.6) if len(pairs) == 1 else (PAGE, 2.7)
    figure, panels = new_figure(1, len(pairs), size=size, squeeze=False)
    # The first trials can be far worse than the front, and would squeeze it into a corner.
    low, high = front.min(axis=0), front.max(axis=0)
    margin = np.where(high > low, (high - low) / 2, np.inf)
    near = dominated[((dominated >= low - margin) & (dominated <= high + margin)).all(axis=1)]
    layers = (near, PALE, "dominated trials nearby"), (front, BLUE, f"front ({len(front):,})")
    for axes, (x, y) in zip(panels[0], pairs, strict=True):
        for values, colour, label in layers:
            if len(values):
                marks = dots(len(values)) | {"alpha": 1}
                axes.scatter(values[:, x], values[:, y], color=colour, label=label, **marks)
        axes.set(xlabel=labels[x], ylabel=labels[y])
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure


def _parallel_axes(front: Floats, labels: list[str]) -> Figure:
    figure, axes = new_figure(size=(max(PAGE, 0.9 * len(labels)), 3.4))
    low, high = front.min(axis=0), front.max(axis=0)
    heights = (front - low) / np.where(high > low, high - low, 1)
    places = np.arange(len(labels))
    lines = LineCollection(
        [np.column_stack([places, row]) for row in heights],
        colors=BLUE,
        linewidths=0.7,
        alpha=float(np.clip(30 / len(front), 0.02, 0.8)),
        rasterized=dots(len(front))["rasterized"],
    )
    axes.add_collection(lines)
    axes.vlines(places, 0, 1, color=GREY, linewidth=0.7)
    for place in places:
        axes.text(place, -0.02, shown(low[place]), ha="center", va="top", size=8)
        axes.text(place, 1.02, shown(high[place]), ha="center", va="bottom", size=8)
    axes.set_xticks(places, ["\n".join(label.rsplit(" ", 1)) for label in labels])
    axes.set(ylim=(-0.09, 1.09), yticks=[], title=f"A line for each of {len(front):,} on the front")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return figure

"""The figure of a Pareto front."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from heurika.core.arrays import Floats
from heurika.core.errors import InputError
from heurika.core.lean_trials import LeanTrials
from heurika.core.losses import INFEASIBLE
from heurika.core.result import Result
from heurika.core.wording import shown
from heurika.reports import style
from heurika.reports.style import BLUE, GREY, INK, dots, new_figure, plain, styled

if TYPE_CHECKING:
    from matplotlib.figure import Figure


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
    named = zip(objective_names(result, names), directions, strict=True)
    labels = [f"{name} ({way}d)" for name, way in named]
    values, rows = result.history.values, result.front_trials
    knee = None if isinstance(result.history, LeanTrials) else result.knee.values
    if len(labels) > 3:
        return _parallel_axes(values[rows], knee, labels)
    dominated = result.history.losses[:, 0] < INFEASIBLE
    dominated[rows] = False
    return _pairs(values[rows], values[dominated], knee, labels)


def objective_names(result: Result, names: Sequence[str] | None) -> list[str]:
    """The ``names`` as labels; by default the headings of the trials' values."""
    count = len(result.history.directions)
    if names is None:
        return [f"value_{number + 1}" for number in range(count)] if count > 1 else ["value"]
    if isinstance(names, str) or len(names) != count:
        raise InputError(f"expected a list of {count} name{'s' * (count > 1)}, not {names!r}")
    return list(map(plain, names))


def _pairs(front: Floats, dominated: Floats, knee: Floats | None, labels: list[str]) -> Figure:
    pairs = list(combinations(range(len(labels)), 2))
    size = (4.8, 3.6) if len(pairs) == 1 else (style.PAGE, 2.7)
    figure, panels = new_figure(1, len(pairs), size=size, squeeze=False)
    # The first trials can be far worse than the front, and would squeeze it into a corner.
    low, high = front.min(axis=0), front.max(axis=0)
    margin = np.where(high > low, (high - low) / 2, np.inf)
    near = dominated[((dominated >= low - margin) & (dominated <= high + margin)).all(axis=1)]
    layers = (near, style.PALE, "dominated trials nearby"), (front, BLUE, f"front ({len(front):,})")
    for axes, (x, y) in zip(panels[0], pairs, strict=True):
        for values, colour, label in layers:
            if len(values):
                marks = dots(len(values)) | {"alpha": 1}
                axes.scatter(values[:, x], values[:, y], color=colour, label=label, **marks)
        if knee is not None:
            axes.plot(
                knee[x], knee[y], "o", color=INK, fillstyle="none", markersize=9, label="knee"
            )
        axes.set(xlabel=labels[x], ylabel=labels[y])
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside upper right", ncols=3)
    return figure


def _parallel_axes(front: Floats, knee: Floats | None, labels: list[str]) -> Figure:
    from matplotlib.collections import LineCollection

    figure, axes = new_figure(size=(max(style.PAGE, 0.9 * len(labels)), 3.4))
    low, high = front.min(axis=0), front.max(axis=0)
    spans = np.where(high > low, high - low, 1)
    places, alpha = np.arange(len(labels)), np.clip(30 / len(front), 0.02, 0.8)
    look = {"linewidth": 0.7, "alpha": alpha, "rasterized": dots(len(front))["rasterized"]}
    lines = [np.c_[places, heights] for heights in (front - low) / spans]
    axes.add_collection(LineCollection(lines, color=BLUE, **look))
    if knee is not None:
        axes.plot(places, (knee - low) / spans, "o-", color=INK, label="knee")
        figure.legend(loc="outside upper right")
    axes.vlines(places, 0, 1, color=GREY, linewidth=0.7)
    for place in places:
        axes.text(place, -0.02, shown(low[place]), ha="center", va="top", size=8)
        axes.text(place, 1.02, shown(high[place]), ha="center", va="bottom", size=8)
    axes.set_xticks(places, ["\n".join(label.rsplit(" ", 1)) for label in labels])
    axes.set(ylim=(-0.09, 1.09), yticks=[], title=f"A line for each of {len(front):,} on the front")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return figure

"""The figures of a benchmark."""

import math
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, NullLocator, PercentFormatter

from heurika.bench.convergence import quartiles, target_shares
from heurika.bench.results import Benchmark
from heurika.bench.run import checkpoints
from heurika.report.style import COLOURS, INK, PAGE, new_figure, plain, styled

#: The most problems whose convergence is drawn: more panels could not be read.
MOST_PANELS = 48
_HUES = COLOURS[:7]  # the eighth, yellow, is too pale for a line


@styled
def convergence_figure(result: Benchmark) -> Figure:
    """A panel a problem: each optimizer's median error, in a band between the quartiles."""
    problems = result.problems[:MOST_PANELS]
    columns = min(math.ceil(math.sqrt(len(problems))), 4)
    rows = math.ceil(len(problems) / columns)
    width = min(1.2 + 3 * columns, PAGE)
    figure, grid = new_figure(
        rows, columns, size=(width, 0.8 + rows * 0.72 * width / columns), squeeze=False
    )
    for axes, problem in zip(grid.flat, problems, strict=False):
        budget = result.settings["problems"][problem]["budget"]
        levels = quartiles(result, problem)
        drawn = np.where(np.isfinite(levels), np.minimum(levels, 1e200), np.nan)
        for look, (low, median, high) in zip(_looks(result), drawn.swapaxes(0, 1), strict=True):
            axes.plot(checkpoints(budget), median, linewidth=1.1, **look)
            axes.fill_between(checkpoints(budget), low, high, color=look["color"], alpha=0.18, lw=0)
        if np.isfinite(drawn).any():
            axes.set_yscale("log")
            axes.set_ylim(_decades(drawn))
            axes.yaxis.get_major_locator().set_params(numticks=4)
            axes.yaxis.set_minor_locator(NullLocator())
        else:
            axes.text(0.5, 0.5, "nothing feasible", ha="center", transform=axes.transAxes)
        axes.set_xlim(0, budget)
        axes.xaxis.set(major_locator=MaxNLocator(2), major_formatter=EngFormatter(sep=""))
        axes.set_title(plain(problem, min(96 // columns, 48)), fontsize=8, fontweight="normal")
    for axes in grid.flat[len(problems) :]:
        axes.remove()
    known = all(problem["optimum"] is not None for problem in result.settings["problems"].values())
    figure.supxlabel("evaluations", fontsize=9)
    figure.supylabel("error" if known else "gap to the best value known", fontsize=9)
    entry = 0.6 + 0.07 * max(len(look["label"]) for look in _looks(result))  # in inches
    across = max(int(width / entry), 1)
    figure.legend(handles=grid[0, 0].lines, loc="outside upper center", ncols=across)
    return figure


@styled
def targets_figure(result: Benchmark) -> Figure:
    """The share of targets reached against evaluations, over all problems and runs."""
    figure, axes = new_figure(size=(5.6, 3.2))
    shares = target_shares(result)
    for look, optimizer in zip(_looks(result), shares, strict=True):
        axes.plot(shares.index, shares[optimizer], **look)
    axes.set(xscale="log", xlabel="evaluations", ylabel="targets reached", ylim=(0, None))
    axes.margins(x=0)
    axes.yaxis.set(
        major_locator=MaxNLocator(6, steps=[1, 2, 5]), major_formatter=PercentFormatter(1)
    )
    axes.grid()
    figure.legend(loc="outside right upper")
    return figure


@styled
def critical_difference_figure(result: Benchmark) -> Figure:
    """Mean ranks on a line, with a bar across optimizers that the test cannot tell apart."""
    from scikit_posthocs import critical_difference_diagram  # slow, as it loads seaborn

    count = len(result.optimizers)
    figure, axes = new_figure(size=(6, 1.1 + 0.2 * count))
    # It is given positions for names, since names that are cut to fit may no longer differ.
    apart = [[b in result.beaten_by(a) for b in result.optimizers] for a in result.optimizers]
    p_values = pd.DataFrame(np.where(np.logical_or(apart, np.transpose(apart)), 0.0, 1.0))
    ranks = result.ranks[result.optimizers].reset_index(drop=True)
    looks = _looks(result)
    drawn = critical_difference_diagram(
        ranks,
        p_values,
        ax=axes,
        label_fmt_left="{label}",
        label_fmt_right="{label}",
        crossbar_props={"color": INK, "linewidth": 3, "marker": "|"},
        color_palette={position: look["color"] for position, look in enumerate(looks)},
    )
    for text in drawn["labels"]:
        position = int(text.get_text())
        text.set(text=f" {looks[position]['label']} ({ranks[position]:.2f}) ", color=INK)
    axes.spines["top"].set_visible(True)
    axes.set_xticks(range(1, count + 1))
    axes.set_xlim(0.9, count + 0.1)
    axes.set_xlabel("mean rank (1 is best)")
    axes.xaxis.set_label_position("top")
    return figure


def _looks(result: Benchmark) -> list[dict[str, Any]]:
    """The line of each optimizer, the same in every figure."""
    lines = cycle((hue, dashes) for dashes in ("-", "--", ":", "-.") for hue in _HUES)
    return [
        {"label": plain(optimizer, 30), "color": hue, "linestyle": dashes}
        for optimizer, (hue, dashes) in zip(result.optimizers, lines, strict=False)
    ]


def _decades(levels: Any) -> tuple[float, float]:
    """Limits that hold the curves and at least two powers of ten, so that the axis has labels."""
    low, high = np.log10([np.nanmin(levels), np.nanmax(levels)])
    return 10 ** (np.floor(low) - 0.03 * (high - low)), 10 ** max(np.ceil(high), np.floor(low) + 1)

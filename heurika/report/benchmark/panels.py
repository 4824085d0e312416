"""The figures of a benchmark that have a panel for each problem."""

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, MaxNLocator, NullLocator

from heurika.bench.convergence import quartiles
from heurika.bench.problem import PRECISION
from heurika.bench.results import Benchmark
from heurika.bench.run import checkpoints
from heurika.core.arrays import Floats
from heurika.report.benchmark.figures import looks, new_panels, with_legend
from heurika.report.style import GREY, INK, MARKERS, plain, styled

#: More could not be read.
MOST_PANELS = 48
_LARGEST_DRAWN = 1e200


@styled
def convergence_figure(result: Benchmark) -> Figure:
    """Each optimizer's median error, in a band between the quartiles."""
    figure, panels = _panels(result)
    for axes, problem in zip(panels, result.problems, strict=True):
        steps = checkpoints(result.setup.problems[problem].budget)
        levels = quartiles(result, problem)
        drawn = np.where(np.isfinite(levels), np.minimum(levels, _LARGEST_DRAWN), np.nan)
        for look, (low, median, high) in zip(looks(result), drawn.swapaxes(0, 1), strict=True):
            axes.plot(steps, median, linewidth=1, **look)
            axes.fill_between(steps, low, high, color=look["color"], alpha=0.15, lw=0)
        # The first few trials are far worse than the rest, and would flatten the curves.
        later = drawn[:, :, steps >= steps[-1] / 100]
        _fit_axis(axes, later)
        axes.set_xlim(0, steps[-1])
        axes.set_xticks([0, steps[-1] / 2, steps[-1]])
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    known = all(entry.has_optimum for entry in result.setup.problems.values())
    figure.supxlabel("evaluations", fontsize=9)
    figure.supylabel(result.measure if known else "gap to the best value known", fontsize=9)
    return with_legend(figure, panels[0].lines)


@styled
def box_figure(result: Benchmark) -> Figure:
    """The final errors of the feasible runs."""
    figure, panels = _panels(result)
    patches = [
        Patch(facecolor=look["color"], label=f"{number} {look['label']}")
        for number, look in enumerate(looks(result), start=1)
    ]
    thin = {"linewidth": 0.6, "color": INK}
    for axes, errors, entry in zip(
        panels, result.errors, result.setup.problems.values(), strict=True
    ):
        floor = PRECISION if entry.has_optimum else -_LARGEST_DRAWN
        feasible = [runs[np.isfinite(runs)].clip(floor, _LARGEST_DRAWN) for runs in errors]
        boxes = axes.boxplot(
            feasible,
            widths=0.7,
            patch_artist=True,
            showcaps=False,
            boxprops={"linewidth": 0.4},
            medianprops=thin,
            whiskerprops=thin,
            flierprops={"marker": ".", "markersize": 1.5},
        )["boxes"]
        for box, patch in zip(boxes, patches, strict=True):
            box.set_facecolor(patch.get_facecolor())
        if entry.has_optimum:
            _fit_axis(axes, np.concatenate(feasible))
        else:
            axes.yaxis.set_major_locator(MaxNLocator(3))
    figure.supylabel(result.measure, fontsize=9)
    return with_legend(figure, patches)


@styled
def fronts_figure(result: Benchmark) -> Figure:
    """Points for two or three objectives, and for more a line through each point's values."""
    figure, panels = _panels(result)
    marks = [
        {"label": look["label"], "color": look["color"], "marker": marker, "linestyle": ""}
        for look, marker in zip(looks(result), cycle(MARKERS))
    ]
    for axes, errors, problem in zip(panels, result.errors, result.problems, strict=True):
        pareto = np.array(result.setup.problems[problem].front)
        middle = errors.argsort(axis=1)[:, (errors.shape[1] - 1) // 2]
        runs = zip(result.records[problem], middle, strict=True)
        found = [np.reshape(each[k].front, (-1, pareto.shape[1])) for each, k in runs]
        seen = np.vstack([pareto, found[np.median(errors, axis=1).argmin()]])
        limit = np.quantile(seen, 0.95, axis=0).clip(pareto.max(axis=0)) + 0.5 * np.ptp(
            pareto, axis=0
        )
        if pareto.shape[1] == 3:
            axes = _in_three_dimensions(figure, axes)
        else:
            labels = ("$f_1$", "$f_2$") if pareto.shape[1] == 2 else ("objective", "value")
            axes.set_xlabel(labels[0], size=7, labelpad=1)
            axes.set_ylabel(labels[1], size=7, labelpad=1)
        grey = {"color": GREY, "marker": ".", "linestyle": "", "alpha": 0.6}
        for front, mark in zip([pareto, *found], [grey, *marks], strict=True):
            front = front[(front <= limit).all(axis=1)]
            if pareto.shape[1] <= 3:
                axes.plot(*front.T, markersize=2, markeredgewidth=0, **mark)
            else:
                objectives = np.arange(1, pareto.shape[1] + 1)
                axes.plot(objectives, front.T, color=mark["color"], linewidth=0.3, alpha=0.5)
        axes.locator_params(nbins=3 if pareto.shape[1] <= 3 else pareto.shape[1])
    return with_legend(figure, [Line2D([], [], **mark) for mark in marks])


def _panels(result: Benchmark) -> tuple[Figure, list[Any]]:
    figure, panels = new_panels(len(result.problems))
    room = min(int(13.5 * figure.get_figwidth() / panels[0].get_gridspec().ncols), 48)
    for axes, entry in zip(panels, result.setup.problems.values(), strict=True):
        # A title that is placed by hand spares the layout a search for its place.
        axes.set_title(plain(entry.name, room), fontsize=7.5, fontweight="normal", y=1, pad=3)
        axes.tick_params(labelsize=6.5, length=2, pad=1.5)
    return figure, panels


def _in_three_dimensions(figure: Figure, flat: Any) -> Any:
    axes = figure.add_subplot(flat.get_subplotspec(), projection="3d", computed_zorder=False)
    axes.set_title(flat.get_title("left"), fontsize=7.5, fontweight="normal", y=1, pad=3)
    axes.view_init(25, 25)
    for number, axis in enumerate((axes.xaxis, axes.yaxis, axes.zaxis), start=1):
        axis.set_label_text(f"$f_{number}$", size=7)
        axis.labelpad = -7
        axis.set_rotate_label(False)
    axes.set_box_aspect(None, zoom=0.88)
    axes.tick_params(labelsize=6, pad=-3)
    flat.remove()
    return axes


def _fit_axis(axes: Any, levels: Floats) -> None:
    """An axis that holds these levels: logarithmic, unless they lie within a factor of ten."""
    if not np.isfinite(levels).any():
        axes.text(0.5, 0.5, "nothing feasible", ha="center", size=7, transform=axes.transAxes)
        axes.set_yticks([])
        return
    low, high = np.log10([np.nanmin(levels), np.nanmax(levels)])
    if high - low < 1:
        axes.yaxis.set_major_locator(MaxNLocator(3))
        axes.yaxis.set_major_formatter("{x:.6g}")
        if high > low:
            margin = (10**high - 10**low) / 20
            axes.set_ylim(10**low - margin, 10**high + margin)
        return
    first, last = np.floor(low), np.ceil(high)
    axes.set_yscale("log")
    axes.set_ylim(10 ** (first - 0.04 * (last - first)), 10**last)
    axes.set_yticks(10 ** np.arange(first, last + 1, np.ceil((last - first) / 3)))
    axes.yaxis.set_minor_locator(NullLocator())

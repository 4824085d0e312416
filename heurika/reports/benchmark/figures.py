"""The figures of a benchmark, each named as its file is."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from heurika.bench.problem import PRECISION
from heurika.bench.results import TARGETS, Benchmark, quartiles, target_shares
from heurika.bench.run import checkpoints
from heurika.core.arrays import Floats
from heurika.core.wording import shown
from heurika.reports import style
from heurika.reports.page import Picture, picture
from heurika.reports.style import BLUE, COLOURS, COLUMN, GREY, INK, MARKERS, PAGE, new_figure, plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: More could not be read.
MOST_PANELS, MOST_LOGGED = 48, 12
_HUES = COLOURS[:7]  # the eighth, yellow, is too pale for a line
_DASHES = "-", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1, 1, 1))
_LARGEST_DRAWN = 1e200
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_TARGETS = {
    True: "errors from 100 down to 1e-8",
    False: "steps over four decades towards the best found",
}
_NOT_HELD_OUT = "This follows what the search minimized, and not the held-out rows."


def pictures(result: Benchmark) -> Iterator[Picture]:
    who = "the control from a rival" if result.control else "optimizers apart"
    yield _ranks(result).adding(f"A bar or an arc shows where the test does not tell {who}.")
    held_out = any(entry.held_out for entry in result.entries)
    kinds = sorted({_TARGETS[entry.has_optimum] for entry in result.entries})
    targets = f"A problem has {TARGETS}: {' or, if its optimum is unknown, '.join(kinds)}."
    yield _targets(result).adding(targets).adding(_NOT_HELD_OUT, held_out)
    if any(entry.sweep for entry in result.setup.optimizers.values()):
        yield _sensitivity(result)
    if any(run.log for each in result.records.values() for runs in each for run in runs):
        yield _logs(result)
    for suffix, place, part in result.parts():
        if len(part.problems) > MOST_PANELS:
            part = part.only(part.problems[:MOST_PANELS])
            place += f", on the first {MOST_PANELS} problems"
        drawn = [_convergence(part).adding(_NOT_HELD_OUT, held_out), _boxes(part)]
        if several := [name for name, entry in part.setup.problems.items() if entry.front]:
            drawn.append(_fronts(part.only(several)))
        for each in drawn:
            caption = each.caption.format(place=place, measure=part.measure, runs=part.setup.runs)
            yield replace(each, name=each.name + suffix, caption=caption)


@picture("targets", "The share of targets reached, over all problems and runs.")
def _targets(result: Benchmark) -> Figure:
    figure, axes = new_figure(size=(COLUMN, 2.3))
    shares = target_shares(result)
    for optimizer, look in _looks(result).items():
        axes.plot(shares.index, shares[optimizer], **look)
    axes.set(xscale="log", xlabel="evaluations", ylabel="targets reached", ylim=(0, None))
    axes.margins(x=0)
    axes.locator_params("y", nbins=6, steps=[1, 2, 5])
    axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    axes.grid()
    return _with_legend(figure, axes.lines)


@picture(
    "logs",
    "The diversity of a batch, as its mean distance from its median in [−1, 1], and what the "
    "optimizers logged, as medians over all problems and runs.",
)
def _logs(result: Benchmark) -> Figure:
    table, looks, lines = result.logs, _looks(result), {}
    changing = [name for name, _ in table.columns[table.nunique() > 1]] or [table.columns[0][0]]
    names = list(dict.fromkeys(changing))[:MOST_LOGGED]
    figure, panels = style.panel_figure(len(names), height=1.7)
    for axes, name in zip(panels, names, strict=True):
        for optimizer, levels in table[name].items():
            (lines[optimizer],) = axes.plot(levels, linewidth=1.1, **looks[optimizer])
        low, high = table[name].min().min(), table[name].max().max()
        if low > 0 and high > 1000 * low and name != "exploration":
            _fit_axis(axes, table[name].to_numpy())
        axes.set(xlim=(0, 1), xticks=[0, 0.5, 1], xticklabels=["0%", "50%", "100%"])
        axes.set_title(plain(name, 24), fontsize=8, fontweight="normal")
    figure.supxlabel("budget used", fontsize=9)
    return _with_legend(figure, list(lines.values()))


@picture(
    "sensitivity",
    "Sensitivity to the settings: the mean rank within the sweep, with its standard error.",
)
def _sensitivity(result: Benchmark) -> Figure:
    table = result.sensitivity
    settings = table.groupby(["sweep", "setting"], sort=False)
    figure, panels = style.panel_figure(len(settings), height=2)
    for axes, ((sweep, setting), rows) in zip(panels, settings, strict=True):
        places = range(len(rows))
        spread = rows["standard error"].astype(float).fillna(0)
        axes.errorbar(places, rows["mean rank"], spread, color=BLUE, marker="o", capsize=3)
        axes.set_xticks(places, [plain(shown(value), 12) for value in rows["value"]])
        label = f"{setting} of {sweep}" if table["sweep"].nunique() > 1 else setting
        axes.set(xlabel=plain(label, 36), xlim=(-0.4, len(rows) - 0.6))
        if axes is not panels[0]:
            axes.sharey(panels[0])
            axes.autoscale(axis="y")
        axes.grid(axis="y")
    figure.supylabel("mean rank (1 is best)", fontsize=9)
    return figure


def _looks(result: Benchmark) -> dict[str, dict[str, Any]]:
    """The line of each optimizer: the same in every figure, and distinct in black and white."""
    return {
        name: {"label": plain(name, 30), "color": hue, "linestyle": dashes}
        for name, hue, dashes in zip(result.optimizers, cycle(_HUES), cycle(_DASHES))
    }


def _with_legend(figure: Figure, handles: Sequence[Any]) -> Figure:
    """The figure, grown by a legend above it."""
    *_, second, longest = sorted([0, *(len(handle.get_label()) for handle in handles)])
    entry = 0.55 + 0.031 * (second + longest)  # in inches
    rows = math.ceil(len(handles) / max(int(figure.get_figwidth() / entry), 1))
    figure.set_figheight(figure.get_figheight() + 0.1 + 0.17 * rows)
    across = math.ceil(len(handles) / rows)
    figure.legend(handles=handles, loc="outside upper center", ncols=across, columnspacing=1.2)
    return figure


def ties(
    ranks: Mapping[str, float], tied: set[frozenset[str]]
) -> tuple[list[list[str]], list[tuple[str, str]]]:
    """The bars, which span only optimizers that all tie, and the tied pairs that none holds.

    Wilcoxon's test does not go by mean ranks, so a tie may pass over an optimizer that differs.

    >>> ties({"a": 1, "b": 2, "c": 3}, {frozenset("ab"), frozenset("ac")})
    ([['a', 'b']], [('a', 'c')])
    """
    order = sorted(ranks, key=ranks.__getitem__)
    pairs = [pair for pair in combinations(order, 2) if frozenset(pair) in tied]
    bars: list[list[str]] = []
    for first, last in sorted(pairs, key=lambda pair: (ranks[pair[0]], -ranks[pair[1]])):
        spanned = [name for name in order if ranks[first] <= ranks[name] <= ranks[last]]
        new = not any(set(spanned) <= set(bar) for bar in bars)
        if new and all(frozenset(pair) in tied for pair in combinations(spanned, 2)):
            bars.append(spanned)
    return bars, [pair for pair in pairs if not any(set(pair) <= set(bar) for bar in bars)]


@picture("critical-difference", "Mean ranks.")
def _ranks(result: Benchmark) -> Figure:
    """Mean ranks on a line. Bars lie below it, and arcs above."""
    ranks, pairs = result.ranks, result.comparisons
    tied = pairs.loc[pairs["outcome"] == "tie", ["optimizer", "rival"]].to_numpy()
    bars, arcs = ties(ranks.to_dict(), set(map(frozenset, tied)))
    count, left = len(ranks), math.ceil(len(ranks) / 2)
    top, bottom = 0.2 + 1.2 * bool(arcs), -0.8 - 0.4 * len(bars) - 1.8 * left
    figure, axes = new_figure(size=(COLUMN, 0.55 + 0.16 * (top - bottom)))
    margin = 0.65 * max(count - 1, 1)
    look_of = _looks(result)
    for place, (name, rank) in enumerate(ranks.items()):
        row, side = (place, "left") if place < left else (count - 1 - place, "right")
        depth = bottom + 1.8 * (left - row - 0.6)
        end = 1 - margin if side == "left" else count + margin
        colour = look_of[name]["color"]
        axes.plot([rank, rank, end], [0, depth, depth], color=colour, linewidth=1)
        axes.plot(rank, 0, "o", color=colour, zorder=4)
        label, bracket, settings = look_of[name]["label"].partition(" (")
        above = f"{rank:.2f}  {label}" if side == "left" else f"{label}  {rank:.2f}"
        axes.text(end, depth + 0.1, above, ha=side, va="bottom", size=7.5)
        axes.text(end, depth - 0.15, bracket.strip() + settings, ha=side, va="top", size=6.5)
    for row, bar in enumerate(bars, start=1):
        ends = ranks[[bar[0], bar[-1]]] + np.array([-0.012, 0.012]) * count
        axes.plot(ends, [-0.1 - 0.4 * row] * 2, color=INK, linewidth=2.5)
    turn = np.linspace(0, np.pi, 30)
    for low, high in (ranks[list(pair)] for pair in arcs):
        height = 0.5 + 0.8 * (high - low) / (count - 1)
        across = (low + high) / 2 + (high - low) / 2 * np.cos(turn)
        axes.plot(across, height * np.sin(turn), color=INK, linewidth=0.8)
    axes.set_xticks(range(1, count + 1, math.ceil(count / 8)))
    axes.plot(range(1, count + 1), [0] * count, "|-", color=INK, linewidth=0.7)
    axes.tick_params(length=0)
    axes.set(xlim=(1 - margin, count + margin), ylim=(bottom, top), yticks=[])
    axes.set_xlabel("mean rank (1 is best)")
    axes.xaxis.set(ticks_position="top", label_position="top")
    axes.spines[:].set_visible(False)
    return figure


@picture(
    "convergence", "Convergence{place}: the median of the runs, in a band between the quartiles."
)
def _convergence(result: Benchmark) -> Figure:
    from matplotlib.ticker import EngFormatter

    figure, panels = _problem_panels(result)
    for axes, problem in zip(panels, result.problems, strict=True):
        steps = checkpoints(result.setup.problems[problem].budget)
        levels = quartiles(result, problem)
        drawn = np.where(np.isfinite(levels), np.minimum(levels, _LARGEST_DRAWN), np.nan)
        for look, (low, median, high) in zip(
            _looks(result).values(), drawn.swapaxes(0, 1), strict=True
        ):
            axes.plot(steps, median, linewidth=1, **look)
            axes.fill_between(steps, low, high, color=look["color"], alpha=0.15, lw=0)
        # The first few trials are far worse than the rest, and would flatten the curves.
        _fit_axis(axes, drawn[:, :, steps >= steps[-1] / 100])
        axes.set(xlim=(0, steps[-1]), xticks=[0, steps[-1] / 2, steps[-1]])
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    known = all(entry.ranked_by_optimum for entry in result.entries)
    figure.supxlabel("evaluations", fontsize=9)
    figure.supylabel(result.measure if known else "gap to the best known", fontsize=9)
    return _with_legend(figure, panels[0].lines)


@picture("boxes", "The final {measure} of the {runs} runs{place}.")
def _boxes(result: Benchmark) -> Figure:
    (figure, panels), looks = _problem_panels(result), _looks(result).values()
    thin = {"linewidth": 0.6, "color": INK}
    for axes, errors, entry in zip(panels, result.errors, result.entries, strict=True):
        floor = PRECISION if entry.ranked_by_optimum else -_LARGEST_DRAWN
        feasible = [entry.sign * r[np.isfinite(r)].clip(floor, _LARGEST_DRAWN) for r in errors]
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
        for number, (box, look) in enumerate(zip(boxes, looks, strict=True), start=1):
            box.set(facecolor=look["color"], label=f"{number} {look['label']}")
        if entry.ranked_by_optimum:
            _fit_axis(axes, np.concatenate(feasible))
    figure.supylabel(result.measure, fontsize=9)
    return _with_legend(figure, boxes)


@picture(
    "fronts",
    "The front of each optimizer's median run{place}, with the reference in grey. The axes reach a "
    "little beyond the best of them.",
)
def _fronts(result: Benchmark) -> Figure:
    """Points for two or three objectives, and for more a line through each point's values."""
    figure, panels = _problem_panels(result)
    marks = [
        look | {"marker": marker, "linestyle": ""}
        for look, marker in zip(_looks(result).values(), cycle(MARKERS))
    ]
    for axes, errors, problem in zip(panels, result.errors, result.problems, strict=True):
        pareto = np.array(result.setup.problems[problem].front)
        middle = errors.argsort(axis=1)[:, (errors.shape[1] - 1) // 2]
        runs = zip(result.records[problem], middle, strict=True)
        found = [np.reshape(each[k].front, (-1, pareto.shape[1])) for each, k in runs]
        seen = np.vstack([pareto.max(axis=0), found[np.median(errors, axis=1).argmin()]])
        limit = np.quantile(seen, 0.9, axis=0).clip(pareto.max(axis=0))
        limit += np.ptp(pareto, axis=0) / 2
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
    return _with_legend(figure, [axes.plot([], [], **mark)[0] for mark in marks])


def _problem_panels(result: Benchmark) -> tuple[Figure, list[Any]]:
    count = len(result.problems)
    rows = math.ceil(count / (4 if count <= 20 else 5 if count <= 30 else 6))
    columns = math.ceil(count / rows)
    figure, panels = style.panel_figure(count, min(0.75 * PAGE / columns, 2, 6.6 / rows), columns)
    room = min(int(13.5 * figure.get_figwidth() / columns), 48)
    for axes, entry in zip(panels, result.entries, strict=True):
        # A title that is placed by hand spares the layout a search for its place.
        axes.set_title(plain(entry.name, room), fontsize=7.5, fontweight="normal", y=1, pad=3)
        axes.tick_params(labelsize=6.5, length=2, pad=1.5)
        axes.locator_params("y", nbins=3)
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
        axes.yaxis.set_major_formatter("{x:.6g}")
        if high > low:
            margin = (10**high - 10**low) / 20
            axes.set_ylim(10**low - margin, 10**high + margin)
        return
    first, last = np.floor(low), np.ceil(high)
    axes.set_yscale("log")
    axes.set_ylim(10 ** (first - 0.04 * (last - first)), 10**last)
    powers = np.arange(first, last + 1, np.ceil((last - first) / 3)).astype(int)
    # As plain text, since matplotlib is slow to set formulas.
    axes.set_yticks(10.0**powers, ["10" + str(power).translate(_SUPERSCRIPTS) for power in powers])
    axes.minorticks_off()

"""The figures of how a search went: its values, its parameters and its learning curves."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from heurika.core.arrays import Floats, Indices
from heurika.core.errors import InputError, unknown
from heurika.core.lean_trials import LeanTrials
from heurika.core.losses import FAILED, INFEASIBLE
from heurika.core.parameters import Scalar
from heurika.core.result import Result
from heurika.core.wording import setting
from heurika.reports import style
from heurika.reports.page import Picture, picture
from heurika.reports.style import BLUE, COLOURS, GREY, INK, dots, new_figure, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_PANELS, MOST_DOTS, MOST_CURVES = 12, 10_000, 500
#: Values that fall by this factor are drawn on a logarithmic axis.
_WIDE_RATIO = 1000
#: Beyond this, the limits and ticks of an axis overflow.
_LARGEST = 1e200


def progress_pictures(result: Result, label: str, pair: Sequence[str] | None) -> list[Picture]:
    """All that suit a search of one objective. One has the value against a ``pair`` of names."""
    history, found = result.history, search_pictures({result.optimizer.label: result}, label)
    found += [_curves(result, label)] if history.curves else []
    varying = [name for name, part in history.space.parts.items() if part.size > 1]
    if varying and not isinstance(history, LeanTrials):
        found.append(_values(result, varying[:MOST_PANELS], label))
        found += [_pair(result, pair or varying[:2], label)] if varying[1:] else []
    return found


def search_pictures(searches: Mapping[str, Result], label: str, without: str = "") -> list[Picture]:
    """The convergence of what ``label`` names, and each parameter but the one to go ``without``."""
    caption = "Dots are trials, and the line is the best so far. The worst may be off the scale."
    found = [convergence(searches, label).adding(caption)]
    columns = [
        (name, search, column)
        for name, search in searches.items()
        if not isinstance(search.history, LeanTrials)
        for block in search.history.space.varying
        if block.name != without
        for column in range(block.columns.start, block.columns.stop)
    ]
    if columns:
        drawn = _parameters(columns[:MOST_PANELS], named=len(searches) > 1)
        cut = f"The first {MOST_PANELS} of {len(columns)} are drawn."
        found.append(drawn.adding(cut, columns[MOST_PANELS:]))
    return found


def searched(searches: Mapping[str, Result]) -> dict[str, Result]:
    """Those that had something to search."""
    return {name: search for name, search in searches.items() if search.history.space.dimensions}


@picture("convergence")
def convergence(searches: Mapping[str, Result], label: str) -> Figure:
    """Each trial's value, and a line through the best so far."""
    figure, axes = new_figure(size=(4.8, 3.0))
    in_view, positive = [], []
    for number, ((name, search), colour) in enumerate(zip(searches.items(), cycle(COLOURS))):
        feasible, leaders = _first(search.history.losses) < INFEASIBLE, _leaders(search)
        values = np.where(feasible, _first(search.history.values), np.nan).clip(-_LARGEST, _LARGEST)
        if len(searches) <= 3:
            trials = _dotted(search)
            axes.scatter(trials, values[trials], color=colour, **_faint(len(trials)))
        steps, dashes = _steps(leaders), "-" if number < len(COLOURS) else "--"
        look = {"where": "post", "color": colour, "label": plain(name, 36)}
        axes.step(steps, values[leaders[steps]], dashes, **look)
        if len(search.history.directions) == 1 and search.standard_error is not None:
            # With noise the line follows the luckiest trial, which is not what was found.
            axes.axhline(search.value, color=INK, linestyle=":", label="mean of the best's repeats")
        best = values[leaders[feasible.argmax() :]]
        in_view += [best[-1], np.nanmedian(values), best[min(len(best) // 10, 3)]]
        positive += [best[best > 0].min(initial=np.inf)]
    # The limits leave out the worst trials, which would flatten the rest.
    low, high, least = np.nanmin(in_view), np.nanmax(in_view), min(positive)
    minimised = next(iter(searches.values())).history.directions[0] == "minimize"
    if minimised and low >= 0 and high / _WIDE_RATIO > least:
        margin = high**0.06 / least**0.06
        axes.set(ylim=(max(least / margin, 1 / _LARGEST), 10 * high * margin))
        axes.set_yscale("log")
    elif high > low:
        below, above = (0.1, 1.0) if minimised else (1.0, 0.1)
        axes.set_ylim(low - below * (high - low), high + above * (high - low))
    axes.set_ylabel(label)
    _count_trials(axes, ticks=6)
    if len(axes.lines) > 1:
        axes.legend(frameon=True, edgecolor="none")
    return figure


@picture("curves", "What each trial reported. A cross marks where one was pruned.")
def _curves(search: Result, label: str) -> Figure:
    figure, axes = new_figure(size=(4.8, 3.0))
    found, best = search.history.curves, search.best_trial
    groups: dict[str, list[Floats]] = {"pruned": [], "finished": [], "best": []}
    for trial in {*list(found)[:: 1 + len(found) // MOST_CURVES], best} & found.keys():
        if trial not in search.history.errors:
            group = "best" if trial == best else "pruned" if found[trial].pruned else "finished"
            groups[group].append(found[trial].values.clip(-_LARGEST, _LARGEST))
    for (group, lines), colour, width in zip(groups.items(), (GREY, BLUE, INK), (0.5, 0.7, 1.6)):  # noqa: B905
        look = {"color": colour, "linewidth": width, "marker": "x" * (group == "pruned"), "ms": 3}
        for number, line in enumerate(lines):
            name = "" if number else group
            axes.plot(np.arange(len(line)) + 1, line, markevery=[-1], label=name, **look)
    # The limits leave out trials that diverged, which would flatten the rest.
    firsts = [line[0] for lines in groups.values() for line in lines]
    in_view = np.hstack([*groups["best"], np.nanquantile(firsts, [0.25, 0.75])])
    if (low := np.nanmin(in_view)) < (high := np.nanmax(in_view)):
        axes.set_ylim(low - (high - low) / 10, high + (high - low) / 10)
    axes.set(xlabel="step", ylabel=label, xscale="log")
    axes.legend(frameon=True, edgecolor="none")
    return figure


@picture("diversity", "How widely each batch of candidates is spread.")
def diversity(search: Result) -> Figure:
    figure, axes = new_figure(size=(4.8, 3.0))
    log = search.log
    axes.plot(log["evaluations"], log["diversity"], color=BLUE, linewidth=1)
    axes.set(ylabel="diversity", ylim=(0, None))
    _count_trials(axes, ticks=6)
    return figure


@picture("parameters", "Each parameter in every trial, and in the best trial so far.")
def _parameters(columns: list[tuple[str, Result, int]], named: bool) -> Figure:
    """A panel for each of these columns of a search's codes: its trials, and the best so far."""
    figure, panels = style.panel_figure(len(columns), height=1.8)
    for axes, (name, search, column) in zip(panels, columns, strict=True):
        title, parameter = list(search.history.space.parts.items())[column]
        trials, leaders = _dotted(search), _leaders(search)
        steps, codes_of = _steps(leaders), search.history.codes_of
        steps = steps[_first(search.history.losses)[leaders[steps]] < FAILED]
        codes, best = codes_of(trials)[:, column], codes_of(leaders[steps])[:, column]
        _scale(axes.yaxis, parameter, codes)
        axes.scatter(trials, codes, color=GREY, **_faint(len(trials)))
        axes.step(steps, best, where="post", color=BLUE)
        axes.set_title(plain(f"{name}: {title}" if named else title, 26))
        _count_trials(axes, ticks=4)
    return figure


@picture("values", "The value against each parameter, in the feasible trials that finished.")
def _values(search: Result, names: Sequence[str], label: str) -> Figure:
    figure, panels = style.panel_figure(len(names), height=1.9)
    rows, values, scale = _finished(search)
    for axes, name in zip(panels, names, strict=True):
        axes.scatter(_along(axes.xaxis, search, name, rows), values, color=BLUE, **dots(len(rows)))
        axes.set(yscale=scale, ylabel=label)
    return figure


@picture("pair", "The value against two parameters. The best trials are darkest.")
def _pair(search: Result, names: Sequence[str], label: str) -> Figure:
    if isinstance(names, str) or len(names) != 2:
        raise InputError(f"parameters takes a list of two names, not {names!r}")
    (figure, axes), (rows, values, scale) = new_figure(), _finished(search)
    x, y = _along(axes.xaxis, search, names[0], rows), _along(axes.yaxis, search, names[1], rows)
    colours = "viridis" if search.history.directions[0] == "minimize" else "viridis_r"
    look = dots(len(rows)) | {"alpha": 1, "cmap": colours, "norm": scale}
    style.colour_bar(axes.scatter(x, y, c=values, **look), label)
    return figure


def _finished(search: Result) -> tuple[Indices, Floats, str]:
    """Feasible trials from the worst to the best, their values, and the scale that suits those."""
    trials, rows = search.history, np.union1d(_dotted(search), search.best_trial)
    rows = rows[~np.isnan(trials.values[rows]) & (trials.violations[rows] == 0)]
    rows = rows[np.argsort(-trials.losses[rows])]
    values = trials.values[rows].clip(-_LARGEST, _LARGEST)
    return rows, values, "log" if 0 < values.min() < values.max() / 100 else "linear"


def _along(axis: Any, search: Result, name: str, rows: Indices) -> Floats:
    """Label an axis with a parameter, and give these trials' places on it. Choices are jittered."""
    if name not in (parts := search.history.space.parts):
        raise unknown("parameter", name, parts)
    codes = search.history.codes_of(rows)[:, column := list(parts).index(name)]
    axis.set_label_text(plain(name, 30))
    _scale(axis, parts[name], codes)
    jitter = 0.2 if parts[name].options else 0
    return codes + np.random.default_rng(column).uniform(-jitter, jitter, len(rows))


def _scale(axis: Any, parameter: Scalar, codes: Floats) -> None:
    """Under a decade, a log scale is drawn as a linear one, whose ticks do not crowd."""
    ratio = np.fmax.reduce(codes) / np.fmin.reduce(codes) if parameter.log else 1
    if parameter.options:
        style.name_levels(axis, list(map(setting, parameter.options)), most=10)
    elif ratio >= 10:
        axis.axes.set(**{f"{axis.axis_name}scale": "log"})
        if ratio < 100:  # matplotlib would label minor ticks, which overlap
            axis.get_major_locator().set_params(subs=(1, 3))
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter("")
    elif parameter.whole or parameter.log:
        axis.axes.locator_params(axis.axis_name, nbins=5, integer=parameter.whole)


def _count_trials(axes: Axes, ticks: int) -> None:
    from matplotlib.ticker import EngFormatter

    axes.set_xlabel("trial")
    axes.locator_params("x", nbins=ticks, integer=True, steps=[1, 2, 5], min_n_ticks=1)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def _dotted(search: Result) -> Indices:
    """The trials that get a dot: all, or a sample. Every nth might be one individual."""
    count = search.evaluations
    return np.sort(np.random.default_rng(0).choice(count, min(count, MOST_DOTS), replace=False))


def _leaders(search: Result) -> Indices:
    """After each trial, the position of the best so far."""
    losses = _first(search.history.losses)
    improves = np.r_[True, losses[1:] < np.minimum.accumulate(losses)[:-1]]
    return np.maximum.accumulate(np.where(improves, np.arange(len(losses)), 0))


def _steps(leaders: Indices) -> Indices:
    """The trials that improved on the best, and the last one."""
    return np.append(np.unique(leaders), len(leaders) - 1)


def _first(by_objective: Floats) -> Floats:
    return by_objective.reshape(len(by_objective), -1)[:, 0]


def _faint(count: int) -> dict[str, Any]:
    marks = dots(count)
    return marks | {"s": marks["s"] / 2, "alpha": marks["alpha"] / 2}

"""The page of `suggest`: the next experiments, where they lie, and the progress so far."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from heurika.core.arrays import Floats, Mask
from heurika.core.wording import listed, shown
from heurika.optimizers.bayes.acquisition import nondominated
from heurika.optimizers.bayes.model import Response
from heurika.planning.experiments import CHANCE, FORECASTS, OUTSIDE, REASON
from heurika.planning.plan import Plan
from heurika.reports import style
from heurika.reports.page import Detail, Page, Picture, Section, picture
from heurika.reports.style import BLUE, GREY, INK, RED, SEQUENTIAL, dots, new_figure, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_NUMBERS = ("", "_2", "_3", "_4")
_MAPS, _PROGRESS = ([f"{name}{n}" for n in _NUMBERS] for name in ("map", "progress"))

FILES = ("suggestions.csv", *(f"{name}.svg" for name in (*_MAPS, *_PROGRESS, "front")))
_MOST_CELLS, _SAMPLES_A_CELL, _MOST_NUMBERED = 32, 20, 30


def page(plan: Plan) -> Page:
    made, table = plan.experiments, plan.table
    labels = list(map(str, table.index if plan.is_named else range(1, len(table) + 1)))
    by_reason = pd.Series(labels).groupby(table[REASON].to_numpy(), sort=False)
    reasons = [
        f"{', '.join(whose)}: {reason}" if len(by_reason) > 1 else reason
        for reason, whose in by_reason
    ]
    caveat = "The intervals are made to hold 90% of rows like the measured ones; these may differ."
    rows = table.reset_index(drop=not plan.is_named)
    return Page(
        f"Next experiments, to {listed(map(_aim, made.goals))}",
        plan.verdict,
        [
            Section("Suggestions", [_suggestions(plan, labels)]),
            Section("Why these", [*reasons, Detail(lambda: [caveat] * plan.forecast.informed)]),
            Section("Where they lie", _maps(plan)),
            Section("Progress", _progress(plan)),
        ],
        facts={**made.counts, "suggested": len(table)},
        tone="good" if plan.beats_baseline else "caution",
        notes=plan.notes,
        data=lambda: {
            "suggestions": rows.to_dict("records"),
            "beats_baseline": plan.beats_baseline,
            "seed": plan.seed,
        },
        files=lambda: {
            "suggestions.csv": plan.sheet().set_axis(
                pd.RangeIndex(1, len(table) + 1, name="suggestion")
            )
        },
    )


def _aim(result: Response) -> str:
    if result.match is not None:
        return f"bring {result.name} to {shown(result.match)}"
    return {1: "minimize ", -1: "maximize "}.get(int(result.sign), "") + str(result.name)


def _suggestions(plan: Plan, labels: list[str]) -> pd.DataFrame:
    # As text, since a setting is to be dialled in with every digit.
    cells = plan.settings.astype(object).fillna("").astype(str).reset_index(drop=True)
    if plan.forecast.informed:
        forecasts = plan.table.iloc[:, cells.shape[1] : -1].reset_index(drop=True)
        if CHANCE in forecasts:
            forecasts[CHANCE] = forecasts[CHANCE].map("{:.0%}".format)
        forecasts[OUTSIDE] = forecasts[OUTSIDE].map({True: "yes", False: "no"})
        cells = pd.concat([cells, forecasts], axis=1)
    return cells.set_axis(pd.Index(labels, name=plan.table.index.name if plan.is_named else ""))


def _maps(plan: Plan) -> list[Picture]:
    survey, caption = cache(plan.survey), "The suggestions, numbered, among the experiments so far."
    if not plan.forecast.informed:
        return [Picture("map", lambda: _model_map(plan, survey(), None), caption)]

    def one(name: str, goal: Response) -> Picture:
        where = " It is blank where the limits are unlikely to hold." * (CHANCE in plan.table)
        return Picture(
            name,
            lambda: _model_map(plan, survey(), goal),
            f"{caption} The model's map shows the best {goal.name} that it predicts there, over "
            f"the allowed values of any other settings.{where}",
        )

    pictures = list(map(one, _MAPS, plan.experiments.goals))
    if plan.predicted[1:] and plan.experiments.results[plan.predicted[:2]].count().all():
        pictures.append(_front(plan))
    return pictures


def _progress(plan: Plan) -> list[Picture]:
    caption = "The results in the table's order, and the suggestions with their 90% intervals."
    columns = zip(_PROGRESS, plan.experiments.values.T, strict=False)
    measured = [(i, name) for i, (name, y) in enumerate(columns) if not np.isnan(y).all()]
    return [Picture(name, partial(_progress_figure, plan, i), caption) for i, name in measured]


def _model_map(plan: Plan, survey: pd.DataFrame, goal: Response | None) -> Figure:
    """Along the two settings that matter most to the prediction; or along the only one."""
    figure, axes = new_figure(size=(5.6, 4))
    axes.use_sticky_edges = False
    tried = plan.experiments
    places, levels = _coordinates(plan, where=survey, chosen=plan.settings, made=tried.settings)
    where, chosen = places.loc["where"], places.loc["chosen"]
    made = places.iloc[len(where) + len(chosen) :]
    varying = list(where.columns[where.nunique() > 1]) or list(where.columns[:1])
    # A cell shows its best over any further settings, which a few samples would often miss.
    cells = int(max(4, (len(where) / _SAMPLES_A_CELL) ** 0.5)) if varying[2:] else _MOST_CELLS
    edges = {name: _edges(where[name], len(levels.get(name, ())) or cells) for name in varying}
    values = survey[f"{FORECASTS[0]}_{goal.name}"] if goal else pd.Series(0.0, survey.index)
    x, *others = sorted(varying, key=lambda n: -_explained_variance(values, where[n], edges[n]))
    if CHANCE in survey:
        values = values.where(survey[CHANCE] >= min(0.5, survey[CHANCE].max() / 2))
    heights = np.zeros(len(made)), np.zeros(len(chosen))
    if others:
        heights = made[y := others[0]].to_numpy(), chosen[y].to_numpy()
        if goal:
            # The best come last, and so are what stays in each cell.
            best = values.dropna().sort_values(key=lambda each: -goal.loss(each))
            down, across = where.loc[best.index, [y, x]].to_numpy().T
            grid = np.full((len(edges[y]) - 1, len(edges[x]) - 1), np.nan)
            grid[edges[y][1:-1].searchsorted(down), edges[x][1:-1].searchsorted(across)] = best
            colours = SEQUENTIAL + "_r" * (goal.sign > 0 and goal.match is None)
            mesh = axes.pcolormesh(edges[x], edges[y], grid, cmap=colours, alpha=0.75, linewidth=0)
            style.colour_bar(mesh, f"predicted {plain(goal.name)}")
    elif goal:
        order = where[x].argsort()
        axes.plot(where[x][order], values[order], "_" if x in levels else "-", color=BLUE)
        axes.set(ylabel=plain(goal.name), yscale=_scale(values))
        heights = tried.results[goal.name].to_numpy(), _predicted(plan, goal.name)[0]
    else:
        axes.set_yticks([])
    across = made[x].to_numpy()
    _measurements(
        axes, np.where(tried.measured, across, np.nan), heights[0], plan.forecast.eligible, INK
    )
    for label, marker, rows in ("under way", "^", tried.pending), ("failed", "x", tried.failed):
        if (rows := rows & ~np.isnan(across + heights[0])).any():
            axes.plot(across[rows], heights[0][rows], marker, color=INK, markersize=4, label=label)
    _mark_suggested(axes, chosen[x].to_numpy(), heights[1])
    for name, side in zip([x, *others], "xy", strict=False):
        axes.set(**{f"{side}label": plain(name), f"{side}scale": _scale(where[name])})
        if name in levels:
            style.name_levels(getattr(axes, f"{side}axis"), levels[name])
    figure.legend(loc="outside upper left", ncols=3)
    return figure


def _coordinates(plan: Plan, **tables: pd.DataFrame) -> tuple[pd.DataFrame, dict[Hashable, Any]]:
    """The tables' settings as numbers, and the labels of those that stand for categories.

    Two principal components take the place of a formula.
    """
    names, formula = plan.experiments.settings.columns, plan.experiments.formula
    rows = pd.concat({k: t[names].reset_index(drop=True) for k, t in tables.items() if len(t)})
    if formula is not None:
        for number, axis in enumerate(plan.forecast.features.components(rows.pop(formula)).T[:2]):
            rows[f"{formula}, principal component {number + 1}"] = axis
    levels = {}
    for name, cells in rows.select_dtypes(exclude="number").items():
        rows[name], labels = pd.factorize(cells.astype(object).fillna("none"), sort=True)
        levels[name] = list(labels)
    return rows.astype(float), levels


def _edges(cells: pd.Series, most: int) -> Floats:
    """Even ones over a range; else those of a cell for each value, or for a few neighbours."""
    if len(values := np.unique(cells.dropna())) > max(most, _MOST_CELLS):
        spaced: Any = np.geomspace if _scale(cells) == "log" else np.linspace
        return np.asarray(spaced(values[0], values[-1], min(most, _MOST_CELLS // 2) + 1))
    halves = np.diff(values) / 2 if values[1:].size else np.ones(1)
    starts = np.append(values[0] - halves[0] * (_scale(cells) != "log"), values[1:] - halves)
    return np.append(starts[:: -(-len(values) // most)], values[-1] + halves[-1])


def _progress_figure(plan: Plan, place: int) -> Figure:
    figure, axes = new_figure(size=(5.6, 3))
    goal, y = plan.experiments.goals[place], plan.experiments.values[:, place]
    y, eligible = y[~np.isnan(y)], plan.forecast.eligible[~np.isnan(y)]
    numbers = np.arange(1, len(y) + 1)
    axes.set_yscale(_scale(pd.Series(y)))
    _measurements(axes, numbers, y, eligible)
    if eligible.any():
        loss = np.where(eligible, goal.loss(y), np.inf)
        records = np.where(eligible & (loss == np.minimum.accumulate(loss)), y, np.nan)
        axes.step(
            numbers, pd.Series(records).ffill(), where="post", color=BLUE, label="best so far"
        )
    value, lower, upper = _predicted(plan, goal.name)
    later = len(y) + np.arange(1, len(value) + 1) * max(1, len(y) / max(20, 2 * len(value)))
    axes.vlines(later, lower, upper, color=RED, linewidth=1)
    _mark_suggested(axes, later, value)
    if goal.match is not None:
        axes.axhline(goal.match, color=INK, linestyle=":", linewidth=1, label="wanted")
    ticks = [tick for tick in axes.get_xticks() if 0 < tick <= len(y) and not tick % 1]
    axes.set(xlabel="experiment", ylabel=plain(goal.name), xticks=ticks)
    figure.legend(loc="outside upper left", ncols=4)
    return figure


@picture("front", "One result against another, and what is predicted for the suggestions.")
def _front(plan: Plan) -> Figure:
    """In the plane of the first two results that are predicted, with their limits."""
    figure, axes = new_figure(size=(5.6, 4))
    made, (first, second) = plan.experiments, plan.predicted[:2]
    results = made.results[[first, second]].to_numpy()
    _measurements(axes, results[:, 0], results[:, 1], plan.forecast.eligible)
    if (whole := plan.forecast.eligible & ~np.isnan(made.values).any(axis=1)).any():
        best = results[whole][nondominated(made.losses(made.values[whole]))]
        label = "Pareto front" if made.goals[1:] else "best so far"
        axes.plot(*best.T, "o", color=BLUE, markersize=5, label=label)
    wanted = {each.name: each for each in plan.forecast.responses}
    for name, line in (first, axes.axvline), (second, axes.axhline):
        for end in filter(np.isfinite, wanted[name].limits):
            line(end, color=INK, linestyle=":")
    (x, *across), (y, *up) = _predicted(plan, first), _predicted(plan, second)
    axes.hlines(y, *across, color=RED, linewidth=0.6, alpha=0.5)
    axes.vlines(x, *up, color=RED, linewidth=0.6, alpha=0.5)
    _mark_suggested(axes, x, y)
    axes.set(xlabel=plain(_aim(wanted[first])), ylabel=plain(_aim(wanted[second])))
    figure.legend(loc="outside upper left", ncols=4)
    return figure


def _explained_variance(values: pd.Series, setting: pd.Series, edges: Floats) -> float:
    """The variance that the setting's cells explain, less what so many would by chance."""
    bins = edges[1:-1].searchsorted(setting)
    explained = values.groupby(bins).transform("mean").var()
    return float(explained - values.var() * len(np.unique(bins)) / len(bins))


def _scale(values: pd.Series) -> str:
    """Logarithmic where a linear axis would crowd half of the values into its first tenth."""
    crowded = values.median() < values.max() / 10 and values.max() >= 100 * values.min() > 0
    return "log" if crowded else "linear"


def _measurements(axes: Axes, x: np.ndarray, y: Floats, eligible: Mask, colour: str = GREY) -> None:
    """Hollow where an experiment lies outside the allowed region, or misses a limit."""
    kinds = (~eligible, "not allowed", "none", colour), (eligible, "measured", colour, "white")
    for rows, label, fill, edge in kinds:
        if (rows := rows & ~np.isnan(x + y)).any():
            look: dict[str, Any] = dots(len(y)) | {"linewidths": 0.5}
            axes.scatter(x[rows], y[rows], label=label, facecolors=fill, edgecolors=edge, **look)


def _predicted(plan: Plan, name: Hashable) -> Floats:
    values = plan.table.reindex(columns=[f"{p}_{name}" for p in FORECASTS]).to_numpy(float).T
    return np.where(np.isfinite(values), values, np.nan)


def _mark_suggested(axes: Axes, x: Floats, y: Floats) -> None:
    if np.isnan(y).all():
        return
    axes.scatter(
        x, y, s=95, color=RED, edgecolors="white", linewidths=0.7, zorder=3, label="suggested"
    )
    together: dict[tuple[float, float], list[str]] = {}
    for number, point in enumerate(list(zip(x, y, strict=True))[:_MOST_NUMBERED], 1):
        together.setdefault(point, []).append(str(number))
    font: dict[str, Any] = {"size": 7, "weight": "bold", "ha": "center"}
    for point, (first, *others) in together.items():
        axes.annotate(first, point, color="white", va="center_baseline", **font)
        if others:
            above: dict[str, Any] = {"xytext": (0, 8), "textcoords": "offset points"}
            above["bbox"] = {"color": "white", "pad": 0.8}
            axes.annotate("+" + ",".join(others), point, color=RED, **above, **font)

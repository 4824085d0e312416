"""The page of a search for anomalies, with its figures."""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import dendrogram, leaves_list

from heurika.anomaly.anomalies import Anomalies
from heurika.anomaly.dissimilarity import NEAREST
from heurika.anomaly.distributions import Bags, densities
from heurika.core.arrays import Floats, Indices
from heurika.core.wording import row_name, shown, with_unit
from heurika.datasets.reading.sheet import ROW, position_of
from heurika.reports import method, style
from heurika.reports.fit_figures import MOST_BARS, bars
from heurika.reports.page import Block, Detail, Page, Quotation, Section, picture
from heurika.reports.style import BLUE, GREY, INK, PAGE, RED, SKY, dots, new_figure, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FILES = (
    *("anomalies.csv", "distributions.csv", "mixtures.csv", "dissimilarity.csv"),
    *("ranking.svg", "distributions.svg", "mixture.svg", "sizes.svg", "contributions.svg"),
    *("dissimilarity.svg", "clusters.svg"),
)
#: So many rows are listed after those that stand apart.
RUNNERS_UP = 5
MOST_LISTED, MOST_NEIGHBOURS = 30, 4
#: Up to so many rows are named along an axis.
MOST_NAMED = 70
NEAREST_SHOWN = 30
_HEADINGS = {"neighbours": "disagrees with"}


def page(found: Anomalies, *, row: Any = None) -> Page:
    """``row`` is the one to draw; by default the most suspect."""
    labels, bags = found.bags.summary.index, found.bags
    row = found.ranking.index[0] if row is None else labels[position_of(row, labels)]
    model = f"; the model has {shown(found.params)}" if found.params else ""
    contributions = _contributions(found, row) if found.has_contributions else None
    branches = "On the right are the two main branches."
    clusters = _clusters(found).adding(branches, found.dataset.matrix.shape[1] == 1)
    sections = [
        Section("Ranking", [f"{bags}{model}.", _scores(found), *_suspects(found)]),
        Section("Distributions", [_distributions(found), Detail(partial(_modes, found))]),
        Section("One row", [_mixture(found, row), _sizes(found, row), contributions]),
        Section("Dissimilarity", [_dissimilarity(found), clusters]),
        Section("Method", [Detail(lambda: [Quotation(_method(found))])]),
        Section("Every row", [Detail(lambda: [_ranking(found).rename(columns=_HEADINGS)])]),
    ]
    facts = {
        "stand apart": len(found.anomalies),
        "rows": f"{len(found.ranking):,}",
        "bags": f"{bags.count:,}",
        "bag size": f"{bags.size:.0%}",
        "tolerance δ": found.delta,
    }
    return Page(
        f"Anomalies in {found.dataset.target}",
        found.verdict,
        sections,
        facts,
        tone="caution" if len(found.anomalies) else "good",
        warnings=found.notes,
        data=partial(_data, found),
        files=partial(_files, found),
    ).about(found.dataset.table)


def bags_page(bags: Bags) -> Page:
    """The page of what `bag` found."""
    rows = bags.summary.sort_values("error", ascending=False, kind="stable")
    sections = [Section("Each row's predictions, the largest error first", [rows])]
    drawn = f"{bags.count:,} bags of {bags.size:.0%} of {len(rows):,} rows"
    return Page("Out-of-bag predictions", f"{drawn}.", sections, brief=drawn)


def _suspects(found: Anomalies) -> list[Block]:
    head = found.ranking.head(min(len(found.anomalies) + RUNNERS_UP, MOST_LISTED))
    table = {
        "": ["*" if score > found.threshold else "" for score in head["score"]],
        "row": list(map(str, head.index)),
        **{name: list(head[name]) for name in ("score", "measured", "predicted")},
        "disagrees with": [
            ", ".join(map(str, rows[:MOST_NEIGHBOURS])) for rows in head["neighbours"]
        ],
    }
    score = (
        "The score is z, the row's residual in units of the error to expect there, times one plus "
        "its neighbours' votes against it."
    )
    apart = f"A row stands apart (*) if its score passes {found.threshold:g}."
    how = "as a spreadsheet shows them" if head.index.name == ROW else "by the table's index"
    unnamed = head.index.dtype.kind == "i"
    numbering = f"The rows have no names, so they are numbered {how}." if unnamed else None
    return [table, numbering, apart, Detail(lambda: [score])]


def _modes(found: Anomalies) -> list[Block]:
    several = found.bags.modes[found.bags.modes.map(len) > 1]
    modes = several.map(lambda values: ", ".join(map(shown, values)))
    measured = found.bags.summary["measured"][several.index]
    errors = {f"{size:.0%}": [bags.summary["error"].mean()] for size, bags in found.sizes.items()}
    return [
        f"The predictions have more than one distinct mode for {len(several):,} of the "
        f"{len(found.ranking):,} rows. Such a row is predicted in different ways, depending on "
        "which of its neighbours are in the bag.",
        pd.DataFrame({"measured": measured, "modes": modes}) if len(modes) else None,
        "The error of all rows, by the size of the bags:",
        {"bag size": ["out-of-bag MAE"], **errors},
    ]


def _data(found: Anomalies) -> dict[str, Any]:
    rows = found.anomalies[["score", "neighbours"]].itertuples(name=None)
    return {
        "anomalies": [dict(zip(("name", "score", "neighbours"), row, strict=True)) for row in rows],
        **{key: getattr(found, key) for key in ("threshold", "notes", "params", "delta", "seed")},
        "target": found.dataset.target,
        "warnings": found.dataset.table.warnings,
        "bags": found.bags.count,
    }


def _files(found: Anomalies) -> dict[str, Any]:
    ranking = _ranking(found)
    ranking.insert(1, "stands_apart", ranking.index.isin(found.anomalies.index))
    matrix, labels = found.dissimilarity.to_numpy(), found.dissimilarity.index
    first, second = matrix.nonzero()  # far fewer than all pairs
    values = matrix[first, second]
    pairs = pd.DataFrame({"neighbour": labels[second], "dissimilarity": values}, labels[first])
    modes, clusters = found.bags.modes.map(len), found.clusters()
    return {
        "anomalies.csv": ranking,
        "distributions.csv": found.bags.summary.assign(modes=modes, cluster=clusters),
        "mixtures.csv": found.bags.mixtures,
        "dissimilarity.csv": pairs,
    }


def _ranking(found: Anomalies) -> pd.DataFrame:
    names = found.ranking["neighbours"].map(lambda rows: ", ".join(map(str, rows)))
    return found.ranking.assign(neighbours=names)


def _method(found: Anomalies) -> str:
    dataset, estimator, radius = found.dataset, found.estimator, found.neighbourhood.radius
    model = method.model_name(estimator)
    near = (
        f"within an L1 distance of {shown(radius)}"
        if radius
        else f"its {NEAREST} nearest samples and those to which it is as near"
    )
    return method.paragraph(
        f"We looked for anomalies in {dataset.target} by bagging and dissimilarity voting (after "
        f"Nguyen et al., arXiv:2008.08818), {method.data(dataset)}.",
        method.preparation(dataset, estimator),
        f"We fitted {model}{f' ({shown(found.params)})' if found.params else ''} to "
        f"{found.bags.count:,} random subsets of {found.bags.size:.0%} of the samples, and "
        "predicted those left out.",
        method.grouping(dataset, []),
        "Each sample's predictions were described by a Gaussian mixture chosen by BIC.",
        f"A subset that predicted a sample within {shown(found.delta)} voted against each "
        f"neighbour that it lacked ({near}). The votes were corrected for chance, symmetrised, and "
        "clustered by average linkage.",
        "A sample's score was its mean out-of-bag residual, with suspect samples left out of the "
        "subsets, divided by the error expected there and multiplied by one plus the mean vote of "
        f"its {NEAREST} nearest samples against it; we took scores above {found.threshold:g} as "
        "anomalous.",
        found.verdict,
        method.software(found.seed),
    )


@picture("ranking", "A row beyond the dashed line stands apart.")
def _scores(found: Anomalies) -> Figure:
    scores = found.ranking["score"].head(min(MOST_BARS, len(found.anomalies) + 8))
    colours = [RED if score > found.threshold else SKY for score in scores]
    figure = bars(scores.rename(row_name), "score", colours)
    figure.axes[0].axvline(found.threshold, color=INK, linewidth=0.8, linestyle="--")
    return figure


@picture(
    "distributions",
    "Each strip is one row's predictions by the bags that lack it; darker is more often.",
)
def _distributions(found: Anomalies) -> Figure:
    """Every row's distribution as a strip of colour, under its measured value."""
    summary, target = found.bags.summary, _target(found)
    figure, axes = new_figure(size=(PAGE, 3.6))
    order, along = _along(found, summary["measured"].to_numpy().argsort(stable=True))
    values = np.r_[summary["measured"], np.nanquantile(found.bags.predictions, [0.001, 0.999])]
    margin = 0.04 * np.ptp(values)
    edges = np.linspace(values.min() - margin, values.max() + margin, 151)
    shares = found.bags.shares(edges)[order]
    shares /= np.maximum(shares.max(axis=1, keepdims=True), 1e-12)
    extent = (-0.5, len(order) - 0.5, edges[0], edges[-1])
    axes.imshow(shares.T, style.SEQUENTIAL, origin="lower", extent=extent, aspect="auto", vmax=1.15)
    measured, places = summary["measured"].to_numpy()[order], np.arange(len(order))
    marks = dots(len(order))
    axes.scatter(places, measured, color=INK, label="measured", **marks | {"s": marks["s"] / 2.5})
    if (apart := summary.index[order].isin(found.anomalies.index)).any():
        ring = {"s": 60, "facecolors": "none", "edgecolors": RED, "label": "stands apart"}
        axes.scatter(places[apart], measured[apart], **ring)
    _name_rows(axes.xaxis, found, order, f"rows, by {along or f'measured {target}'}")
    axes.set_ylabel(f"predicted {target}")
    axes.legend(loc="upper left")
    return figure


@picture("mixture", "The row's predictions, and their Gaussian mixture.")
def _mixture(found: Anomalies, row: Hashable) -> Figure:
    figure, axes = new_figure(size=(style.COLUMN, 3.3))
    values = _values(found, row, [found.bags])
    axes.stairs(_density(found.bags, row, values), values, fill=True, color=SKY, label="bags")
    parts = densities(found.bags.mixture(row), values)
    axes.plot(values, parts, color=BLUE, linewidth=0.7, linestyle=":")
    axes.plot(values, parts.sum(axis=1), color=BLUE, label="mixture")
    _mark_measured(axes, found, row)
    axes.set(ylabel="density", yticks=[], ylim=(0, 1.15 * axes.get_ylim()[1]))
    compact = {"ncols": 3, "columnspacing": 0.8, "handlelength": 1.0}
    axes.legend(loc="upper center", frameon=True, edgecolor="none", framealpha=1, **compact)
    return figure


@picture("sizes", "A mode that stays as the bags grow is not an effect of their size.")
def _sizes(found: Anomalies, row: Hashable) -> Figure:
    """The row's distribution and mixture for each size of bag, one above the other."""
    figure, axes = new_figure(size=(style.COLUMN, 3.3))
    values = _values(found, row, list(found.sizes.values()))
    for floor, bags in enumerate(found.sizes.values()):
        counted, fitted = _density(bags, row, values), densities(bags.mixture(row), values).sum(1)
        scale = 0.9 / max(counted.max(), fitted.max())
        axes.stairs(floor + scale * counted, values, baseline=floor, fill=True, color=SKY)
        axes.plot(values, floor + scale * fitted, color=BLUE, linewidth=0.8)
    _mark_measured(axes, found, row)
    axes.set_yticks(range(len(found.sizes)), [f"{size:.0%}" for size in found.sizes])
    axes.set_ylabel("bag size")
    return figure


@picture(
    "contributions",
    "What each other row adds to the prediction, a line a bag. White is a row that the bag lacks, "
    "so a white block shows whose absence gives that prediction.",
)
def _contributions(found: Anomalies, row: Hashable) -> Figure:
    shares = found.contributions(row).iloc[:, :NEAREST_SHOWN]
    figure, axes = new_figure(size=(PAGE, 4.2))
    limit = np.quantile(np.abs(shares), 0.98) or 1.0
    scale = {"vmin": -limit, "vmax": limit, "interpolation": "nearest"}
    image = axes.imshow(shares, style.DIVERGING, origin="lower", aspect="auto", **scale)
    style.colour_bar(image, "contribution", extend="both", aspect=30)
    names = [plain(name, 18) for name in shares.columns]
    axes.set_xticks(range(len(names)), names, rotation=90)
    lines = np.linspace(0, len(shares) - 1, 7).astype(int)
    axes.set_yticks(lines, [f"{value:.4g}" for value in shares.index[lines]])
    axes.set(xlabel="other rows, nearest first", title=plain(row_name(row)))
    axes.set_ylabel(f"bags, by predicted {_target(found)}")
    return figure


@picture(
    "dissimilarity", "Red neighbours are predicted better without each other, and blue ones worse."
)
def _dissimilarity(found: Anomalies) -> Figure:
    order, along = _along(found, leaves_list(found.linkage))
    figure, axes = new_figure(size=(PAGE, 6.2) if _is_named(found) else (4.8, 3.9))
    matrix = found.dissimilarity.to_numpy()[np.ix_(order, order)]
    # Each pixel shows its strongest pair, which averaging would wash out.
    starts = np.arange(0, len(order), 1 + len(order) // 300)
    high, low = (
        f.reduceat(f.reduceat(matrix, starts), starts, 1) for f in (np.maximum, np.minimum)
    )
    limit, end = max(float(high.max()), 0.25), len(order) - 0.5
    scale = {"vmin": -limit, "vmax": limit, "interpolation": "nearest", "aspect": "auto"}
    pixels = np.where(high >= -low, high, low)
    image = axes.imshow(pixels, style.DIVERGING, extent=(-0.5, end, end, -0.5), **scale)
    style.colour_bar(image, "dissimilarity", extend="min", shrink=0.6, aspect=25)
    for axis in axes.xaxis, axes.yaxis:
        _name_rows(axis, found, order, f"rows, by {along or 'cluster'}")
    return figure


@picture("clusters", "Rows that help each other join first, and those that disagree last.")
def _clusters(found: Anomalies) -> Figure:
    """The tree; and for one descriptor, the rows in the colours of its two main branches."""
    from matplotlib.collections import LineCollection

    dataset, single = found.dataset, found.dataset.matrix.shape[1] == 1
    figure, panels = new_figure(1, 1 + single, size=(PAGE, 3.2), squeeze=False)
    axes, members = panels[0, 0], found.clusters().to_numpy()
    tree = dendrogram(found.linkage, MOST_NAMED, "lastp", no_plot=True)
    links = np.stack([(np.array(tree["icoord"]) - 5) / 10, np.array(tree["dcoord"]) - 1], axis=-1)
    floor = links[:, 1, 1].min() - 0.1 * (np.ptp(links[:, 1, 1]) or 1.0)
    axes.add_collection(LineCollection(np.maximum(links, [0, floor]), colors=GREY, linewidths=0.8))
    axes.autoscale()
    axes.set(ylabel="mean dissimilarity", ylim=(floor, None), xlim=(-1, len(tree["leaves"])))
    if len(dataset) <= MOST_NAMED and not single:
        _name_rows(axes.xaxis, found, np.array(tree["leaves"]), "rows", numbers=True)
    else:
        axes.set(xticks=[], xlabel="rows" if len(dataset) <= MOST_NAMED else "clusters of rows")
    for cluster in range(2 * single):
        rows = members == cluster
        look = {"color": style.COLOURS[cluster], "marker": style.MARKERS[cluster]}
        panels[0, 1].scatter(dataset.matrix[rows, 0], dataset.y[rows], **look, **dots(len(dataset)))
        panels[0, 1].set(xlabel=plain(dataset.columns.names[0]), ylabel=_target(found))
    return figure


def _along(found: Anomalies, otherwise: Indices) -> tuple[Indices, str]:
    """The order of the rows along their one descriptor, with its name, if there is just one."""
    matrix, name = found.dataset.matrix, plain(found.dataset.columns.names[0], 30)
    return (otherwise, "") if matrix.shape[1] > 1 else (matrix[:, 0].argsort(stable=True), name)


def _target(found: Anomalies) -> str:
    return plain(with_unit(found.dataset.target, found.dataset.table.units), 30)


def _is_named(found: Anomalies) -> bool:
    labels = found.bags.summary.index
    return len(labels) <= MOST_NAMED and isinstance(labels[0], str)


def _name_rows(
    axis: Any, found: Anomalies, order: Indices, label: str, numbers: bool = False
) -> None:
    """Name the rows along an axis where they fit, with the anomalies in red."""
    axis.set_label_text(label)
    if not (numbers or _is_named(found)):
        return
    names = found.bags.summary.index[order]
    turned = {"rotation": 90 * (axis.axis_name == "x"), "size": 6}
    axis.set_ticks(range(len(names)), [plain(name, 16) for name in names], **turned)
    axis.set_tick_params(length=0)
    for name, text in zip(names, axis.get_ticklabels(), strict=True):
        if name in found.anomalies.index:
            text.set(color=RED, weight="bold")


def _values(found: Anomalies, row: Hashable, baggings: list[Bags]) -> Floats:
    """Edges that take in the row's measured value and nearly all of its predictions."""
    ends = [found.bags.summary["measured"].loc[row]]
    for bags in baggings:
        _, mean, std = bags.mixture(row).to_numpy().T
        ends += [*(mean - 3 * std), *(mean + 3 * std)]
    margin = 0.04 * np.ptp(ends)
    return np.linspace(min(ends) - margin, max(ends) + margin, 121)


def _density(bags: Bags, row: Hashable, edges: Floats) -> Floats:
    return np.asarray(bags.shares(edges)[bags.summary.index.get_loc(row)] / np.diff(edges))


def _mark_measured(axes: Axes, found: Anomalies, row: Hashable) -> None:
    measured = found.bags.summary["measured"].loc[row]
    axes.axvline(measured, color=RED, linewidth=1, linestyle="--", label="measured")
    axes.set(xlabel=f"predicted {_target(found)}", title=plain(row_name(row), 36))
    axes.locator_params(axis="x", nbins=5)

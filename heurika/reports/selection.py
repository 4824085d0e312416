"""The page of a choice of descriptors: that of its tuned model, led by the choice."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from heurika.core.wording import listed
from heurika.reports import tuning
from heurika.reports.fit_figures import MOST_BARS, bars
from heurika.reports.page import Block, Page, Picture, Section, picture
from heurika.reports.style import BLUE, COLUMN, PALE, RED, new_figure
from heurika.tuning.selection import Selection

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FILES = (*tuning.FILES, "front.csv", "frequency.csv", "front.svg", "frequency.svg")
_MEANINGS = {BLUE: "chosen on all rows", PALE: "not chosen"}


def page(selection: Selection) -> Page:
    front, frequency = _front(selection), selection.frequency
    scored = {"selection_score": f"selection {selection.metric.label}"}
    sections = [
        Section("The best of each size", [_front_figure(selection), front.rename(columns=scored)]),
        Section("How often each is chosen", _frequency(selection)),
    ]
    tuned = tuning.page(selection, sections, _choice(selection))
    files: dict[str, Any] = {"front.csv": front}
    if frequency is not None:
        files["frequency.csv"] = frequency.to_frame()
    data = {
        "selected": selection.descriptors,
        "frequency": {} if frequency is None else frequency.to_dict(),
        "front": selection.front.to_dict("records"),
        "verdict": selection.verdict,
    }
    offered = len(selection.dataset.columns.names)
    return replace(
        tuned,
        title=f"Descriptors for {selection.dataset.target}",
        verdict=f"Selected: {', '.join(selection.descriptors)}\n{tuned.verdict}",
        facts={**tuned.facts, "descriptors": f"{len(selection.descriptors)} of {offered:,}"},
        data=lambda: data | tuned.data(),
        files=lambda: files | tuned.files(),
    )


def _frequency(selection: Selection) -> list[Block]:
    if selection.frequency is None:
        return []
    shares = (100 * selection.frequency).rename("% of outer folds").head(MOST_BARS)
    colours = [BLUE if name in selection.descriptors else PALE for name in shares.index]
    caption = "How often each is chosen when the search is repeated without an outer fold."
    draw = partial(bars, shares, "% of outer folds", colours, _MEANINGS)
    return [Picture("frequency", draw, caption), shares[shares > 0].to_frame()]


def _choice(selection: Selection) -> str:
    choice = (
        "Subsets of the descriptors were searched together with the hyperparameters, with the "
        "Bayesian information criterion's penalty on their size, and we kept "
        f"{listed(selection.descriptors)}."
    )
    if rows := selection.screening_rows:
        choice += f" The search began from the best subsets on {rows} samples drawn at random."
    return choice


def _front(selection: Selection) -> pd.DataFrame:
    front = selection.front
    return front.assign(descriptors=front["descriptors"].map(", ".join)).set_index("size")


@picture("front", "The best subset of each size, where it beats every smaller one.")
def _front_figure(selection: Selection) -> Figure:
    figure, axes = new_figure(size=(COLUMN, 2.8))
    front = selection.front
    chosen = front[front["size"] == len(selection.descriptors)]
    axes.plot(front["size"], front["selection_score"], "o-", color=BLUE)
    ring = {"markersize": 10, "fillstyle": "none", "label": "chosen"}
    axes.plot(chosen["size"], chosen["selection_score"], "o", color=RED, **ring)
    axes.set(xlabel="descriptors", ylabel=f"selection {selection.metric.label}")
    axes.locator_params("x", nbins=8, integer=True, min_n_ticks=1)
    axes.margins(0.08)
    axes.legend()
    return figure

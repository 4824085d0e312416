"""The report of a choice of descriptors: that of its tuned model, led by the choice."""

from dataclasses import replace
from functools import partial

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from heurika.core.wording import listed
from heurika.report import tuning
from heurika.report.fit_figures import MOST_BARS, bars
from heurika.report.page import Block, Page, Picture, Section, picked
from heurika.report.style import BLUE, COLUMN, PALE, RED, new_figure, styled
from heurika.tuning.selection import Selection

FILES = (*tuning.FILES, "front.csv", "frequency.csv", "front.svg", "frequency.svg")
_MEANINGS = {BLUE: "chosen on all rows", PALE: "not chosen"}


def tables(selection: Selection) -> dict[str, pd.DataFrame]:
    found = tuning.tables(selection) | {"front": _front(selection)}
    if selection.frequency is not None:
        found["frequency"] = selection.frequency.to_frame()
    return found


def pictures(selection: Selection) -> dict[str, Picture]:
    caption = "The best subset of each size, where it beats every smaller one."
    found = {"front": Picture(partial(_front_figure, selection), caption)}
    if (frequency := selection.frequency) is not None:
        chosen = frequency.index[:MOST_BARS].isin(selection.descriptors)
        colours = [BLUE if each else PALE for each in chosen]
        found["frequency"] = Picture(
            partial(bars, 100 * frequency, "% of outer folds", colours, _MEANINGS),
            "How often each descriptor is chosen when the search is repeated without an outer "
            "fold.",
        )
    return found | tuning.pictures(selection)


def summary(selection: Selection) -> Page:
    tuned, offered = tuning.summary(selection), len(selection.dataset.columns.names)
    return replace(
        tuned,
        title=f"Descriptors for {selection.dataset.target}",
        verdict=f"Selected: {listed(selection.descriptors)}. {tuned.verdict}",
        sections=[Section("The best of each size", [_front_table(selection)]), *tuned.sections],
        facts={**tuned.facts, "descriptors": f"{len(selection.descriptors)} of {offered:,}"},
    )


def page(selection: Selection, pictures: dict[str, Picture]) -> Page:
    choice = (
        "Subsets of the descriptors were searched together with the hyperparameters, with the "
        "Bayesian information criterion's penalty on their size, and we kept "
        f"{listed(selection.descriptors)}."
    )
    if rows := selection.screening_rows:
        choice += f" The search began from the best subsets on {rows} samples drawn at random."
    blocks: list[Block] = [*picked(pictures, "front", "frequency"), _front_table(selection)]
    sections = [Section("Descriptors", blocks), *tuning.sections(selection, pictures)]
    return tuning.in_full(summary(selection), selection, sections, choice)


def _front_table(selection: Selection) -> pd.DataFrame:
    label = f"selection {selection.metric.label}"
    return _front(selection).rename(columns={"selection_score": label})


def _front(selection: Selection) -> pd.DataFrame:
    front = selection.front
    return front.assign(descriptors=front["descriptors"].map(", ".join)).set_index("size")


@styled
def _front_figure(selection: Selection) -> Figure:
    figure, axes = new_figure(size=(COLUMN, 2.8))
    front = selection.front
    chosen = front[front["size"] == len(selection.descriptors)]
    axes.plot(front["size"], front["selection_score"], "o-", color=BLUE)
    ring = {"markersize": 10, "fillstyle": "none", "label": "chosen"}
    axes.plot(chosen["size"], chosen["selection_score"], "o", color=RED, **ring)
    axes.set(xlabel="descriptors", ylabel=f"selection {selection.metric.label}")
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
    axes.margins(0.08)
    axes.legend()
    return figure

"""The report of a search for anomalies."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from heurika.anomaly.analysis import Anomalies
from heurika.anomaly.dissimilarity import NEAREST
from heurika.anomaly.labels import position_of
from heurika.core.wording import shown
from heurika.report import anomaly_figures as draw
from heurika.report import method
from heurika.report.page import Block, Page, Picture, Quotation, Section, picked
from heurika.report.table import about_table

FILES = (
    *("anomalies.csv", "distributions.csv", "mixtures.csv", "dissimilarity.csv"),
    *("ranking.svg", "distributions.svg", "mixture.svg", "sizes.svg", "contributions.svg"),
    *("dissimilarity.svg", "clusters.svg"),
)
#: A summary lists so many rows after those that stand apart.
RUNNERS_UP = 3


def tables(found: Anomalies) -> dict[str, pd.DataFrame]:
    ranking = _ranking(found)
    ranking.insert(1, "stands_apart", ranking.index.isin(found.anomalies.index))
    first, second = (found.dissimilarity.to_numpy() != 0).nonzero()  # far fewer than all pairs
    labels = found.dissimilarity.index
    pairs = {
        "neighbour": labels[second],
        "dissimilarity": found.dissimilarity.to_numpy()[first, second],
    }
    return {
        "anomalies": ranking,
        "distributions": found.bags.summary.assign(
            modes=found.bags.modes.map(len), cluster=found.clusters()
        ),
        "mixtures": found.bags.mixtures,
        "dissimilarity": pd.DataFrame(pairs, labels[first]),
    }


def pictures(found: Anomalies, row: Any = None) -> dict[str, Picture]:
    labels = found.bags.summary.index
    row = found.ranking.index[0] if row is None else labels[position_of(row, labels)]
    drawn = {
        "ranking": Picture(
            partial(draw.ranking, found), "A row beyond the dashed line stands apart."
        ),
        "distributions": Picture(
            partial(draw.distributions, found),
            "Each strip is one row's predictions by the bags that lack it; darker is more often.",
        ),
        "mixture": Picture(
            partial(draw.mixture, found, row), "The row's predictions, and their Gaussian mixture."
        ),
        "sizes": Picture(
            partial(draw.sizes, found, row),
            "A mode that stays as the bags grow is not an effect of their size.",
        ),
    }
    if found.has_contributions:
        drawn["contributions"] = Picture(
            partial(draw.contributions, found, row),
            "What each other row adds to the prediction, a line a bag. White is a row that "
            "the bag lacks, so a white block shows whose absence gives that prediction.",
        )
    single = found.dataset.matrix.shape[1] == 1
    return drawn | {
        "dissimilarity": Picture(
            partial(draw.dissimilarity, found),
            "Red neighbours are predicted better without each other, and blue ones worse.",
        ),
        "clusters": Picture(
            partial(draw.clusters, found),
            "Rows that help each other join first, and those that disagree last."
            + " On the right are the two main branches." * single,
        ),
    }


def summary(found: Anomalies) -> Page:
    facts = {
        "stand apart": len(found.anomalies),
        "rows": f"{len(found.ranking):,}",
        "bags": f"{found.bags.count:,}",
        "bag size": f"{found.bags.size:.0%}",
        "tolerance δ": found.delta,
    }
    suspects = _shown_ranking(found).head(len(found.anomalies) + RUNNERS_UP)
    page = Page(
        f"Anomalies in {found.dataset.target}",
        " ".join([found.verdict, *found.notes]),
        [Section("The most suspect rows", [_about_the_score(found), suspects])],
        facts,
        "caution" if len(found.anomalies) or found.notes else "good",
    )
    return about_table(page, found.dataset.table)


def page(found: Anomalies, pictures: dict[str, Picture]) -> Page:
    several = found.bags.modes[found.bags.modes.map(len) > 1]
    modes: list[Block] = [
        f"The predictions have more than one distinct mode for {len(several):,} of the "
        f"{len(found.ranking):,} rows. Such a row is predicted in different ways, depending on "
        "which of its neighbours are in the bag.",
        pictures["distributions"],
    ]
    if len(several):
        measured = found.bags.summary["measured"][several.index]
        modes.append(pd.DataFrame({"measured": measured, "modes": several.map(_numbers)}))
    errors = {f"{size:.0%}": [bags.summary["error"].mean()] for size, bags in found.sizes.items()}
    by_size = pd.DataFrame(errors, pd.Index(["out-of-bag MAE"], name="bag size"))
    sections = [
        Section("Ranking", [_about_the_score(found), pictures["ranking"], _shown_ranking(found)]),
        Section(
            "Distributions", [*modes, "The error of all rows, by the size of the bags:", by_size]
        ),
        Section("One row", picked(pictures, "mixture", "sizes", "contributions")),
        Section("Dissimilarity", picked(pictures, "dissimilarity", "clusters")),
        Section("Method", [Quotation(_method(found))]),
    ]
    return replace(summary(found), sections=sections)


def _about_the_score(found: Anomalies) -> str:
    return method.paragraph(
        f"A row stands apart if its score passes {found.threshold:g}. The score is z, its residual "
        "in units of the error to expect there, times one plus its neighbours' votes against it.",
        found.numbering,
    )


def _shown_ranking(found: Anomalies) -> pd.DataFrame:
    return _ranking(found).rename(columns={"neighbours": "disagrees with"})


def _ranking(found: Anomalies) -> pd.DataFrame:
    names = found.ranking["neighbours"].map(lambda rows: ", ".join(map(str, rows)))
    return found.ranking.assign(neighbours=names)


def _numbers(values: list[float]) -> str:
    return ", ".join(map(shown, values))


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

"""The report of a comparison of models."""

from dataclasses import replace
from functools import partial

import pandas as pd

from heurika.core.result import Result
from heurika.core.wording import listed, shown, with_unit
from heurika.report import fit_figures, method, search_figures
from heurika.report.page import Block, Page, Picture, Quotation, Section, picked
from heurika.report.scores import labelled
from heurika.report.style import BLUE, PALE, SKY
from heurika.report.table import about_table
from heurika.report.tuning import trials, with_row_label
from heurika.tuning.compare import Comparison
from heurika.tuning.metrics import reported

FILES = (
    *("scores.csv", "superiority.csv", "predictions.csv", "trials.csv"),
    *("scores.svg", "predicted.svg", "convergence.svg"),
)
MOST_PANELS = 9
_MEANINGS = {BLUE: "best", SKY: "within the noise of the best", PALE: "worse"}


def tables(comparison: Comparison) -> dict[str, pd.DataFrame]:
    found = {
        "scores": comparison.scores.join(comparison.training_scores.add_prefix("training_")),
        "superiority": comparison.superiority.set_index("model"),
        "predictions": with_row_label(comparison.predictions),
    }
    if searches := _searches(comparison):
        found["trials"] = trials(searches)
    return found


def pictures(comparison: Comparison) -> dict[str, Picture]:
    metric, predictions = comparison.metric, comparison.predictions
    scores, measured = comparison.scores[metric.name], predictions["measured"].to_numpy()
    beaten = _beaten_by_the_best(comparison)
    colours = [BLUE, *(PALE if name in beaten else SKY for name in scores.index[1:])]
    models = {
        name: predictions[name].to_numpy()
        for name in scores.index.drop(comparison.baselines)[:MOST_PANELS]
    }
    target = with_unit(comparison.dataset.target, comparison.dataset.table.units)
    found = {
        "scores": Picture(
            partial(fit_figures.bars, scores, f"held-out {metric.label}", colours, _MEANINGS),
            "Each model's score on the outer folds.",
        ),
        "predicted": Picture(
            partial(fit_figures.parities, measured, models, target),
            "Held-out predictions, the best model first. All panels have its scale.",
        ),
    }
    if searches := _searches(comparison):
        found["convergence"] = Picture(
            partial(search_figures.convergence, searches, f"selection {metric.label}"),
            "The best selection score so far in each search on all rows.",
        )
    return found


def summary(comparison: Comparison) -> Page:
    dataset, metric = comparison.dataset, comparison.metric
    facts = {
        "best": comparison.scores.index[0],
        f"held-out {metric.label}": float(comparison.scores[metric.name].iloc[0]),
        "models": len(comparison.scores),
        "rows": f"{len(dataset):,}",
    }
    useful = set(comparison.baselines) <= set(_beaten_by_the_best(comparison))
    title, sections = f"Models of {dataset.target}", [Section("Scores", _scores(comparison))]
    page = Page(title, comparison.verdict, sections, facts, "good" if useful else "caution")
    return about_table(page, dataset.table)


def page(comparison: Comparison, pictures: dict[str, Picture]) -> Page:
    metric = comparison.metric
    superiority = comparison.superiority.rename(
        columns={each.name: each.label.removesuffix(" %") + " gain %" for each in reported(metric)}
    )
    superiority["beyond the noise"] = superiority.pop("beyond_noise").map(
        {True: "yes", False: "no"}
    )
    scores: list[Block] = [
        *_scores(comparison),
        pictures["scores"],
        "The same on the rows that each model was fitted to, which flatters it:",
        labelled(comparison.training_scores.dropna(how="all"), reported(metric)),
    ]
    noise = (
        "By how many per cent the better of each pair is so. A gain is beyond the noise if it "
        "exceeds two paired standard errors."
    )
    chosen = {name: shown(each.params) for name, each in comparison.tuned.items() if each.params}
    search: list[Block] = [pd.Series(chosen).rename_axis("model").to_frame("chosen")] * bool(chosen)
    sections = [
        Section("Scores", scores),
        Section("Superiority", [noise, superiority]),
        Section("Predictions", [pictures["predicted"]]),
        Section("Search", [*search, *picked(pictures, "convergence")]),
        Section("Method", [Quotation(_method(comparison))]),
    ]
    return replace(summary(comparison), sections=sections)


def _scores(comparison: Comparison) -> list[Block]:
    target = comparison.dataset.target
    return [
        f"Errors in {target}, by {comparison.evaluation}; the same folds for every model.",
        *comparison.notes,
        labelled(comparison.scores, reported(comparison.metric)),
    ]


def _searches(comparison: Comparison) -> dict[str, Result]:
    return {
        name if len(tuned.searches) == 1 else f"{name}: {member}": search
        for name, tuned in comparison.tuned.items()
        for member, search in search_figures.searched(tuned.searches).items()
    }


def _beaten_by_the_best(comparison: Comparison) -> list[str]:
    pairs = comparison.superiority
    return list(
        pairs["over"][(pairs["model"] == comparison.scores.index[0]) & pairs["beyond_noise"]]
    )


def _method(comparison: Comparison) -> str:
    dataset = comparison.dataset
    given = comparison.scores.index.drop([*comparison.tuned, *comparison.baselines]).tolist()
    return method.paragraph(
        f"We compared {len(comparison.scores)} models of {dataset.target} "
        f"({listed(comparison.scores.index)}), {method.data(dataset)}.",
        f"Their errors were estimated on the same folds by {comparison.evaluation}: each model's "
        f"hyperparameters were chosen for the best cross-validated {comparison.metric.label} "
        "without the outer fold that it then predicted.",
        f"The predictions of {listed(given)} were scored as given." if given else "",
        method.grouping(dataset, comparison.folds[0]),
        "A difference was taken as real if it exceeded two paired standard errors.",
        comparison.verdict,
        method.software(comparison.seed),
    )

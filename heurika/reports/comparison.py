"""The page of a comparison of models."""

from functools import partial
from typing import Any

from heurika.core.result import Result
from heurika.core.wording import listed, shown, with_unit
from heurika.reports import classes, fit_figures, method
from heurika.reports.page import Block, Detail, Page, Picture, Quotation, Section
from heurika.reports.progress import convergence, searched
from heurika.reports.scores import labelled, telling
from heurika.reports.style import BLUE, PALE, SKY
from heurika.reports.tuning import reused, trials, with_row_label
from heurika.tuning.compare import Comparison
from heurika.tuning.metrics import MAPE, Metric
from heurika.tuning.target_kinds import Classes

FILES = (
    *("scores.csv", "superiority.csv", "predictions.csv", "trials.csv"),
    *("scores.svg", "predicted.svg", "confusion.svg", "convergence.svg"),
)
MOST_PANELS = 9
_MEANINGS = {BLUE: "best", SKY: "within the noise of the best", PALE: "worse"}


def page(comparison: Comparison) -> Page:
    dataset, metric, scores = comparison.dataset, comparison.metric, comparison.scores
    pairs, metrics = comparison.superiority, telling(dict(scores.iloc[0]), dataset.y, metric)
    beaten = list(pairs["over"][(pairs["model"] == scores.index[0]) & pairs["beyond_noise"]])
    colours = [BLUE, *(PALE if name in beaten else SKY for name in scores.index[1:])]
    bars = partial(
        fit_figures.bars, scores[metric.name], f"held-out {metric.label}", colours, _MEANINGS
    )
    held_out: list[Block] = [
        Picture("scores", bars, "Each model's score on the outer folds."),
        reused(comparison.reused),
        f"Error in {dataset.target} by {comparison.evaluation}:",
        labelled(scores, metrics),
        *comparison.notes,
    ]
    training = labelled(comparison.training_scores.dropna(how="all"), metrics)
    sections = [
        Section("Scores", held_out),
        Section("Predictions", [_panels(comparison)]),
        Section("Superiority", _superiority(comparison, metrics)),
        Section("On the training rows, which flatter a model", [training]),
        Section("Method", [Detail(lambda: [Quotation(_method(comparison))])]),
        Section("Search", _search(comparison)),
    ]
    facts = {
        "best": scores.index[0],
        f"held-out {metric.label}": float(scores[metric.name].iloc[0]),
        "models": len(scores),
        "rows": f"{len(dataset):,}",
    }
    condition = getattr(comparison.tuned.get(scores.index[0]), "condition", "")
    return Page(
        f"Models of {dataset.target}",
        comparison.verdict,
        sections,
        facts,
        tone="good" if set(comparison.baselines) <= set(beaten) and not condition else "caution",
        data=partial(_data, comparison),
        files=partial(_files, comparison),
    ).about(dataset.table)


def _panels(comparison: Comparison) -> Picture:
    """Each model's held-out predictions, the best first."""
    dataset, predictions = comparison.dataset, comparison.predictions
    names = comparison.scores.index.drop(comparison.baselines)[:MOST_PANELS]
    measured = predictions["measured"].to_numpy()
    models = {name: predictions[name].to_numpy() for name in names}
    if isinstance(dataset.kind, Classes):
        return classes.confusions(measured, models, dataset.kind.labels)
    return fit_figures.parities(measured, models, with_unit(dataset.target, dataset.table.units))


def _superiority(comparison: Comparison, metrics: list[Metric]) -> list[Block]:
    gains = {each.name: each.label.removesuffix(" %") for each in metrics}
    pairs = comparison.superiority.rename(columns=gains).drop(columns=MAPE.name, errors="ignore")
    pairs["beyond the noise"] = pairs.pop("beyond_noise").map({True: "yes", False: "no"})
    return [
        "Superiority in per cent; it is beyond the noise past two paired standard errors:",
        pairs,
    ]


def _search(comparison: Comparison) -> list[Block]:
    chosen = {name: shown(each.params) for name, each in comparison.tuned.items() if each.params}
    blocks: list[Block] = []
    if chosen:
        blocks.append(Detail(lambda: [{"model": list(chosen), "chosen": list(chosen.values())}]))
    if searches := _searches(comparison):
        drawn = convergence(searches, f"selection {comparison.metric.label}")
        blocks.append(drawn.adding("The best selection score so far in each search on all rows."))
    return blocks


def _data(comparison: Comparison) -> dict[str, Any]:
    return {
        "scores": comparison.scores.to_dict("index"),
        "training_scores": comparison.training_scores.to_dict("index"),
        "superiority": comparison.superiority.to_dict("records"),
        "params": {name: tuned.params for name, tuned in comparison.tuned.items()},
        "notes": comparison.notes,
        "reused": comparison.reused,
        "seed": comparison.seed,
    }


def _files(comparison: Comparison) -> dict[str, Any]:
    files = {
        "scores.csv": comparison.scores.join(comparison.training_scores.add_prefix("training_")),
        "superiority.csv": comparison.superiority.set_index("model"),
        "predictions.csv": with_row_label(comparison.predictions),
    }
    if searches := _searches(comparison):
        files["trials.csv"] = trials(searches)
    return files


def _searches(comparison: Comparison) -> dict[str, Result]:
    return {
        name if len(tuned.searches) == 1 else f"{name}: {member}": search
        for name, tuned in comparison.tuned.items()
        for member, search in searched(tuned.searches).items()
    }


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

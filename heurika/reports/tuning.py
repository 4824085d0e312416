"""The page of a tuned model: first how well it predicts and from what, and last its search."""

from collections.abc import Sequence
from functools import cache, partial
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from heurika.core.result import Result
from heurika.core.wording import listed, shown, with_unit
from heurika.models.class_model import ClassModel
from heurika.reports import classes, fit_figures
from heurika.reports.method import tuning_method
from heurika.reports.page import Block, Detail, Page, Picture, Quotation, Section
from heurika.reports.progress import search_pictures, searched
from heurika.reports.references import References
from heurika.reports.scores import labelled, score_table, telling
from heurika.reports.search import best_first, spelt_out
from heurika.tuning.metrics import MAE, MAPE, R2, RMSE, Metric
from heurika.tuning.subsets import SUBSET
from heurika.tuning.tuned import Tuned

FILES = (
    *("model.heurika", "references.bib", "trials.csv", "predictions.csv", "groups.csv"),
    *("predicted.svg", "residuals.svg", "convergence.svg", "parameters.svg"),
    *("importance.svg", "effects.svg", "confusion.svg", "roc.svg", "calibration.svg"),
)
MOST_WORST = 10


def page(tuned: Tuned, leading: Sequence[Section] = (), choice: str = "") -> Page:
    """A choice of descriptors adds ``leading`` sections, and its ``choice`` to the method."""
    facts: dict[str, object] = {"model": tuned.label}
    if tuned.score is not None:
        kind = "holdout" if tuned.protocol == "holdout" else "held-out"
        first, *_, last = tuned.metric.usual
        facts |= {f"{kind} {m.label}": tuned.score[m.name] for m in (tuned.metric, first, last)}
    facts |= {"rows": f"{len(tuned.dataset):,}", "descriptors": len(tuned.model.columns.labels)}

    @cache
    def method() -> tuple[str, References]:
        references = References()
        return tuning_method(tuned, references, choice), references

    sections = [
        *leading,
        Section("Predictions", _fit_pictures(tuned)),
        Section("Importance", _importance(tuned)),
        Section("Scores", [*_scores(tuned), Detail(partial(_training_scores, tuned))]),
        Section("Largest errors", [Detail(partial(_largest_errors, tuned))]),
        Section("Method", [Detail(lambda: [Quotation(method()[0])])]),
        Section("References", [Detail(lambda: method()[1].entries())]),
        Section("Search", [*_chosen(tuned), *_searches(tuned), *_search_pictures(tuned)]),
        Section("Trials", [Detail(partial(_best_trials, tuned))]),
    ]
    return Page(
        f"Predicting {tuned.dataset.target}",
        tuned.verdict,
        sections,
        facts,
        tone="good" if tuned.beats_baseline and not tuned.condition else "caution",
        warnings=tuned.caveats,
        data=partial(_data, tuned),
        files=lambda: _files(tuned, method()[1]),
    ).about(tuned.dataset.table)


def trials(searches: dict[str, Result]) -> pd.DataFrame:
    """The trials of one search, or of several with the model that each belongs to."""
    frames = {name: spelt_out(search.trials) for name, search in searches.items()}
    if len(frames) == 1:
        return next(iter(frames.values()))
    joined = pd.concat(frames, names=["model"])
    last = [name for name in joined if name.startswith("value") or name in ("violation", "error")]
    return joined[[*joined.columns.drop(last), *last]]


def with_row_label(frame: pd.DataFrame) -> pd.DataFrame:
    return frame if any(frame.index.names) or frame.index.nlevels > 1 else frame.rename_axis("row")


def reused(count: int) -> str:
    return f"{count:,} trials were reused from the journal." if count else ""


def targets_page(found: dict[str, Tuned]) -> Page:
    """A row of scores for each of several targets."""
    rows = {
        name: {each.label: tuned.score[each.name] for each in _metrics(tuned)}
        for name, tuned in found.items()
    }
    plain = dict.fromkeys(tuned.model.baseline_name for tuned in found.values())
    table = pd.DataFrame.from_dict(rows, "index").rename_axis("target")
    table[f"beats the {listed(plain)}"] = [
        ("with a condition" if tuned.condition else "yes") if tuned.beats_baseline else "not shown"
        for tuned in found.values()
    ]
    return Page("Targets", "", [Section("All targets, on the same folds", [table])])


def _metrics(tuned: Tuned) -> list[Metric]:
    return telling(tuned.score or tuned.training_score, tuned.dataset.y, tuned.metric)


def _scores(tuned: Tuned) -> list[Block]:
    """The model's, their range over the repeats, and the baseline's; none without outer folds."""
    if tuned.score is None:
        return []
    rows = {tuned.label: tuned.score}
    if len(repeats := tuned.scores_by_repeat) > 1:
        rows |= {"  lowest repeat": dict(repeats.min()), "  highest repeat": dict(repeats.max())}
    rows[f"the {tuned.baseline_name}"] = tuned.baseline
    rows |= {f"{tuned.label}, for {kind}": score for kind, score in tuned.other_scores.items()}
    return [
        f"Error in {tuned.dataset.target} by {tuned.evaluation}:",
        score_table(rows, _metrics(tuned)),
    ]


def _training_scores(tuned: Tuned) -> list[Block]:
    table = score_table({tuned.label: tuned.training_score}, _metrics(tuned))
    return ["On the training rows, which flatter any model:", table]


def _importance(tuned: Tuned) -> list[Block]:
    if not tuned.folds:
        return []
    error = tuned.dataset.kind.error
    caution = "The model is not shown to beat the baseline, so read little into this."
    return [
        Detail(lambda: [caution]) if tuned.beats_baseline is False else None,
        Picture(
            "importance",
            lambda: fit_figures.bars(tuned.importance, f"rise in held-out {error.label}"),
            "How much the error grows when one descriptor is taken from another row. Descriptors "
            "that say the same share their importance.",
        ),
        fit_figures.effects(tuned.model, lambda: tuned.importance),
    ]


def _fit_pictures(tuned: Tuned) -> list[Picture]:
    if tuned.predictions is None:
        return []
    how = "Each row is predicted by a model that was tuned and fitted without it."
    if tuned.protocol == "holdout":
        how = "The holdout rows, on which the model was also chosen."
    elif len(tuned.folds) > 1:
        how += " The figures show the first repeat of the folds, and the scores are of all."
    if isinstance(tuned.model, ClassModel):
        return classes.pictures(tuned.held_out, tuned.model.classes, how)
    measured, predicted = tuned.predictions[["measured", "predicted"]].to_numpy().T
    bounds = tuned.intervals if len(measured) <= fit_figures.MOST_INTERVALS else None
    scores = {metric.label: tuned.score[metric.name] for metric in (R2, RMSE, MAE, tuned.metric)}
    if fit_figures.is_logarithmic(measured, predicted) and MAPE in _metrics(tuned):
        scores[MAPE.label] = tuned.score[MAPE.name]  # the others see only the top decade
    data = measured, predicted, with_unit(tuned.dataset.target, tuned.model.units)
    how += "" if bounds is None else " Bars are 90% intervals."
    return [fit_figures.parity(*data, scores, bounds).adding(how), fit_figures.residuals(*data)]


def _search_pictures(tuned: Tuned) -> list[Picture]:
    if not (searches := searched(tuned.searches)):
        return []
    history = tuned.search.history
    penalised = SUBSET in history.space.parameters and len(history.directions) == 1
    whose = "" if tuned.label in searches else f" of {', '.join(searches)}"
    label = f"{'penalised' if penalised else 'selection'} {tuned.metric.label}{whose}"
    return search_pictures(searches, label, without=SUBSET)


def _predictions(tuned: Tuned) -> pd.DataFrame:
    bounds = {} if tuned.intervals is None else tuned.intervals
    return tuned.predictions.assign(**{name: bounds[name].to_numpy() for name in bounds})


def _largest_errors(tuned: Tuned) -> list[Block]:
    if tuned.predictions is None:
        return []
    rows = with_row_label(_predictions(tuned)).filter(regex=r"^(?!predicted_\d)")
    first, predicted = tuned.held_out.parts[0]
    by_ratio = fit_figures.is_logarithmic(first.y, predicted)
    misses = np.log(first.y / predicted) if by_ratio else first.kind.residuals(first.y, predicted)
    blocks: list[Block] = [
        f"The rows that were predicted worst{', as a ratio' * by_ratio}, when they were held out:",
        rows.iloc[np.argsort(-np.abs(misses), stable=True)[:MOST_WORST]],
    ]
    if (groups := tuned.errors_by_group) is not None:
        blocks += [
            "The error of each group, largest first."
            + " Bias is the mean of measured less predicted." * ("bias" in groups),
            labelled(groups, _metrics(tuned)),
        ]
    return blocks


def _chosen(tuned: Tuned) -> list[Block]:
    scale = f"Transform of the target: {tuned.transform}. Scores are in its own units."
    blocks: list[Block] = [
        f"Best hyperparameters of {tuned.label}: {shown(tuned.params) or 'it has none to tune'}"
    ]
    if tuned.is_blend:
        members = [
            (name, own["weight"], shown({key: own[key] for key in own if key != "weight"}) or "-")
            for name, own in tuned.params.items()
        ]
        blocks = ["Best blend:", pd.DataFrame(members, columns=["member", "weight", "with"])]
    return [*blocks, scale if tuned.transform != "none" else None]


def _searches(tuned: Tuned) -> list[Block]:
    """How each search ended, and what its score means."""
    blocks: list[Block] = []
    for name, search in searched(tuned.searches).items():
        failed = f", {search.failures:,} failed" if search.failures else ""
        unused = tuned.is_blend and name not in tuned.params
        blocks.append(
            f"Search of {name}: {search.evaluations:,} candidates by {search.optimizer.label}"
            f"{failed}; stopped because {search.reason}.{' It got no weight.' * unused}"
        )
    blocks.append(reused(tuned.reused))
    if tuned.search_rows < len(tuned.dataset):
        rows = f"{tuned.search_rows:,} rows"
        blocks.append(f"To save time it searched on {rows}; --budget uses them all.")
    score = f"{tuned.metric.label} {shown(tuned.selection_score)}"
    return [
        *blocks,
        f"Selection score: {score}. It chose the model, so it is not the error to expect.",
    ]


def _best_trials(tuned: Tuned) -> list[Block]:
    if not (searches := searched(tuned.searches)):
        return []
    frame = trials(searches)
    if subset := tuned.search.history.space.parameters.get(SUBSET):
        bits, names = subset.headings(SUBSET), tuned.dataset.columns.names
        chosen = [listed(compress(names, on)) for on in frame[bits].to_numpy(bool)]
        frame = frame.drop(columns=bits).assign(descriptors=chosen)
    frame = best_first(frame[~(frame["violation"] > 0)], tuned.metric.direction)
    return ["The best come first. All are in trials.csv.", frame]


def _data(tuned: Tuned) -> dict[str, Any]:
    own = (
        *("params", "transform", "selection_score", "protocol", "score", "baseline"),
        *("baseline_name", "beats_baseline", "other_scores", "caveats", "reused", "seed"),
    )
    return {
        "model": tuned.label,
        "optimizer": tuned.search.optimizer.label,
        "reason": tuned.search.reason,
        **{name: getattr(tuned, name) for name in own},
        "warnings": tuned.dataset.table.warnings,
        "rows": len(tuned.dataset),
        "features": list(tuned.dataset.columns.labels),
        "target": tuned.dataset.target,
    }


def _files(tuned: Tuned, references: References) -> dict[str, Any]:
    files: dict[str, Any] = {"trials.csv": trials(tuned.searches)}
    if tuned.predictions is not None:
        files["predictions.csv"] = with_row_label(_predictions(tuned))
    if tuned.errors_by_group is not None:
        files["groups.csv"] = tuned.errors_by_group
    if references.entries():
        files["references.bib"] = references.bibtex()
    return files

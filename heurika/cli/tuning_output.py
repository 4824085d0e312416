"""What the commands tune, compare and select print of a search and its score."""

from typing import TYPE_CHECKING, Any

from heurika.cli.printing import print_table
from heurika.core.wording import shown

if TYPE_CHECKING:
    import pandas as pd

    from heurika.tuning.tuned import Tuned


def tuned_json(tuned: "Tuned") -> dict[str, Any]:
    return {
        "model": tuned.label,
        "optimizer": tuned.search.optimizer.label,
        "params": tuned.params,
        "transform": tuned.transform,
        "reason": tuned.search.reason,
        "selection_score": tuned.selection_score,
        "protocol": tuned.protocol,
        "score": tuned.score,
        "baseline": tuned.baseline,
        "baseline_name": tuned.baseline_name,
        "beats_baseline": tuned.beats_baseline,
        "verdict": tuned.verdict,
        "caveats": tuned.caveats,
        "warnings": tuned.dataset.table.warnings,
        "reused": tuned.reused,
        "rows": len(tuned.dataset),
        "features": list(tuned.dataset.columns.labels),
        "target": tuned.dataset.target,
        "seed": tuned.seed,
    }


def print_reused(count: int) -> None:
    if count:
        print(f"{count:,} trials were reused from the journal.")


def print_search(tuned: "Tuned") -> None:
    """The best hyperparameters, and how each search ended."""
    if tuned.is_blend:
        print("\nBest blend:")
        for member, params in tuned.params.items():
            print(f"  {member}: {shown(params)}")
    else:
        chosen = shown(tuned.params) or "it has none to tune"
        print(f"\nBest hyperparameters of {tuned.label}: {chosen}")
    if tuned.transform != "none":
        print(f"Transform of the target: {tuned.transform}. Scores are in its own units.")
    for member, search in tuned.searches.items():
        if search.history.space.dimensions:
            failed = f", {search.failures:,} failed" if search.failures else ""
            print(
                f"Search of {member}: {search.evaluations:,} candidates by {search.optimizer.label}"
                f"{failed}; stopped because {search.reason}."
            )
    print_reused(tuned.reused)
    if tuned.search_rows < len(tuned.dataset):
        print(f"To save time it searched on {tuned.search_rows:,} rows; --budget uses them all.")
    figure = f"{tuned.metric.label} {shown(tuned.selection_score)}"
    print(f"Selection score: {figure}. It chose the model, so it is not the error to expect.")


def print_score(tuned: "Tuned") -> None:
    """The held-out metrics beside the baseline, and the verdict."""
    from heurika.report.scores import held_out_scores, score_table
    from heurika.tuning.metrics import reported

    print()
    if rows := held_out_scores(tuned):
        print(f"Error in {tuned.dataset.target} by {tuned.evaluation}:")
        print_scores(score_table(rows, reported(tuned.metric)))
        print()
    print(tuned.verdict, *tuned.caveats, sep="\n")


def print_scores(table: "pd.DataFrame") -> None:
    print_table(["", *table.columns], table.itertuples())

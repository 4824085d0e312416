"""What the commands tune, compare and select share: their options, and how they print a score."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from heurika.cli import options
from heurika.cli.printing import on_terminal, print_table
from heurika.core.wording import shown

if TYPE_CHECKING:
    from heurika.tuning.tuned import Tuned

Members = Annotated[
    list[str] | None,
    Option("--members", metavar="A,B,...", help="The models that auto blends; plugins will do."),
]
Transform = Annotated[
    str | None,
    Option(
        "--transform",
        metavar="NAME",
        help="The scale to model the target on: auto, none, nonnegative, sqrt or log.",
    ),
]

#: A comma before a name, as against one before a further setting=value or inside brackets.
_BEFORE_A_NAME = re.compile(r",(?!\s*\w+\s*=)(?![^\[(]*[\])])")


@dataclass(frozen=True)
class TuningInput:
    """How a tuning runs, and where its results go."""

    space: options.Ranges = None
    budget: options.Budget = None
    metric: options.Metric = "rmse"
    transform: Transform = None
    folds: options.Folds = None
    seed: options.Seed = 0
    json: options.Json = False
    out: options.Out = None
    force: options.Force = False
    workers: options.Workers = None
    scheduler: options.Scheduler = None
    timeout: options.Timeout = None
    journal: options.Journal = None
    assume_same: options.AssumeSame = False

    @contextmanager
    def keywords(self, kind: type) -> Iterator[dict[str, Any]]:
        """The keywords of the library's function. It refuses an ``--out`` that is taken."""
        from heurika.cli.ranges import parse_ranges
        from heurika.running.workers.cluster import dask_executor

        ranges = parse_ranges(self.space)
        self.claim(kind)
        with dask_executor(self.scheduler) as executor, self._reporting_ctrl_c():
            yield {
                "ranges": ranges,
                "budget": self.budget,
                "metric": self.metric,
                "cv": self.folds,
                "seed": self.seed,
                "workers": self.workers or "auto",
                "executor": executor,
                "timeout": self.timeout,
                "journal": self.journal,
                "assume_same": self.assume_same,
                "progress": on_terminal(),
                **({"transform": self.transform} if self.transform else {}),
            }

    def claim(self, kind: type) -> None:
        """Refuse an ``--out`` that is taken or cannot be written, before any work."""
        if self.out:
            from heurika.report.writing import claim

            claim(kind, self.out, self.force)

    @contextmanager
    def _reporting_ctrl_c(self) -> Iterator[None]:
        try:
            yield
        except KeyboardInterrupt as interruption:
            way_on = "run this again to resume" if self.journal else "--journal lets a run resume"
            print(f"Interrupted; {way_on}.", file=sys.stderr)
            if result := getattr(interruption, "result", None):
                print(f"The search so far: {result}", file=sys.stderr)
            raise

    def write(self, result: Any) -> None:
        """Write the results, if ``--out`` asks for them."""
        if self.out:
            from heurika.report.writing import write_report

            write_report(result, self.out, force=self.force)
            if not self.json:
                print(f"\nWritten to {self.out}; open {self.out / 'report.html'}")


def split_names(entries: list[str]) -> list[str]:
    """The names in repeated options, each of which may list several."""
    from heurika.cli.scaffold import located

    return [located(name.strip()) for entry in entries for name in _BEFORE_A_NAME.split(entry)]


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
    from heurika.tuning.metrics import reported

    print()
    if tuned.score is not None:
        rows = [[tuned.label, *tuned.score.values()]]
        if len(repeats := tuned.scores_by_repeat) > 1:
            rows += [["  lowest repeat", *repeats.min()], ["  highest repeat", *repeats.max()]]
        rows.append([f"the {tuned.baseline_name}", *tuned.baseline.values()])
        print(f"Error in {tuned.dataset.target} by {tuned.evaluation}:")
        print_table(["", *(metric.label for metric in reported(tuned.metric))], rows)
        print()
    print(tuned.verdict, *tuned.caveats, sep="\n")

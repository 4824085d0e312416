"""The options that the commands tune, compare and select share."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

from heurika.cli import options
from heurika.cli.printing import on_terminal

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

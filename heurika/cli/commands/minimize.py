"""``heurika minimize``, and ``watch``."""

import sys
import time
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from heurika.cli.command import INTERRUPTED, Argument, Option, command
from heurika.cli.options import BUDGET, COUNT, FORCE, JSON, MAXIMIZE, OPTIMIZER, OUT, RUNNING, SEED
from heurika.cli.printing import Output, on_terminal

FUNCTION = Argument("function", "The function to minimize.", metavar="FILE.py:FUNCTION")
SPACE = Option(
    "--space NAME=RANGE",
    "A parameter of f(**params): x=-5:5, C=10:1e4:log, n=1:100:int, T=300:900:step=25, kind=a,b, "
    "tour=permutation:52, use=binary:20 or alloy=mixture:Ni=0.3:0.9,Co,Mn; repeat for each. For "
    "f(x) of one array, no name: permutation:52, or -5:5 with --dimensions.",
    multiple=True,
)
DIMENSIONS = Option("--dimensions N", "Repeat the bounds so many times.", type=COUNT, default=1)
SEARCH = [
    Option("--objectives N", "Values that a candidate has.", type=COUNT, default=1),
    Option(
        "--constraint RULE",
        "Such as 'x + y <= 1', or a FILE.py:FUNCTION that must be at most 0.",
        keyword="constraints",
        multiple=True,
    ),
    Option(
        "--equality RULE", "The same, to be 0 within 1e-4.", keyword="equalities", multiple=True
    ),
    Option("--start JOURNAL", "Begin with the best trials of an earlier search."),
    Option("--measured JOURNAL", "Keep the trials of an earlier search, whose values hold."),
    Option("--target VALUE", "Stop at a value this good.", type=float),
    Option("--time-limit SECONDS", "Stop after this.", type=float),
    Option("--pruner SPEC", "Stops trials that yield poor values; or none.", default="halving"),
    Option("--batch-size N", "Candidates at a time, if the optimizer may choose.", type=COUNT),
    Option("--in-flight N", "Candidates under way at once; else from the workers.", type=COUNT),
    Option(
        "--noisy/--not-noisy",
        "End by repeating the best candidates, for a fair mean. By default auto finds out.",
        default=None,
    ),
]


@command(
    [FUNCTION, SPACE, DIMENSIONS, OPTIMIZER, BUDGET, MAXIMIZE, OUT],
    [*SEARCH, SEED, *RUNNING, JSON, FORCE],
)
def minimize_command(function: str, output: Output, maximize: bool, **keywords: Any) -> int:
    """Minimize a Python function from a file."""
    from heurika.cli.ranges import parse_space
    from heurika.core.result import Result
    from heurika.plugins.specs import from_file, is_file_spec
    from heurika.running import minimize as running
    from heurika.running.search import Interrupted
    from heurika.running.workers.endings import TERMINATED, interrupting_on_sigterm
    from heurika.running.workers.pool import dask_executor

    space, status = parse_space(keywords.pop("space"), keywords.pop("dimensions")), 0
    output.claim(Result)
    search = running.maximize if maximize else running.minimize
    try:
        with (
            dask_executor(keywords.pop("scheduler")) as executor,
            interrupting_on_sigterm() as terminated,
        ):
            objective = from_file(function)
            for name in "constraints", "equalities":
                rules = keywords[name] or ()
                keywords[name] = [from_file(each) if is_file_spec(each) else each for each in rules]
            result = search(objective, space, executor=executor, progress=on_terminal(), **keywords)
    except Interrupted as interruption:
        result, status = interruption.result, TERMINATED if terminated.is_set() else INTERRUPTED
    output.show_search(result)
    output.write(result)
    return status


@command([Argument("journal", "The file that a search is writing.", type=Path), OUT], [JSON, FORCE])
def watch_command(journal: Path, output: Output) -> None:
    """Show a search from its journal until it stops, or write the report of it so far."""
    from rich.live import Live
    from rich.text import Text

    from heurika.reports.layout import as_text
    from heurika.reports.watch import status

    (result, page), is_live = (
        status(journal),
        sys.stdout.isatty() and not (output.json or output.out),
    )
    with Live(auto_refresh=False, transient=True) if is_live else nullcontext() as live:
        while live and result.reason == "running":
            live.update(Text(as_text(page)), refresh=True)
            time.sleep(1 + result.evaluations / 10_000)  # a long journal takes a while to read
            result, page = status(journal)
    output.show(page)
    output.write(result)

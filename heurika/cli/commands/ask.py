"""``heurika ask`` and ``tell``: a search whose candidates are measured by hand."""

import sys
from pathlib import Path
from typing import Any

from heurika.cli.command import Option, Whole, command
from heurika.cli.options import BUDGET, COUNT, FORCE, JSON, MAXIMIZE, OUT_FILE, SPACE, component
from heurika.cli.printing import Output
from heurika.cli.table_input import FILE_OPTIONS, TABLE, TableInput
from heurika.core.errors import InputError

JOURNAL = Option("--journal FILE", "The file that keeps the search.", type=Path, required=True)
HOW_MANY = Option("--count -n N", "At most so many; else the whole batch.", type=COUNT)
MEASURED = Option(
    "--measured TABLE",
    "Earlier results: a column a parameter, and one of values.",
    keyword="table",
    into=TableInput,
)
SEARCH = [
    Option("--constraint RULE", "What every candidate must meet: 'x + y <= 1'.", multiple=True),
    component("--optimizer", "By default auto."),
    BUDGET,
    Option("--objectives N", "Values that a candidate has.", type=COUNT),
    Option("--batch-size N", "Candidates in a round; else the first --count, or 1.", type=COUNT),
    Option("--value COLUMN", "Which column of --measured has the values.", multiple=True),
    Option("--correct", "Replace earlier --measured values."),
    Option("--expires SECONDS", "Give up what was asked longer ago and is not told.", type=float),
    Option("--pending", "Write again those that are still to be told."),
    Option("--seed N", "By default 0.", type=Whole(0)),
]


@command([JOURNAL, SPACE, HOW_MANY, MAXIMIZE, MEASURED, OUT_FILE], [*SEARCH, *FILE_OPTIONS, FORCE])
def ask_command(
    journal: Path,
    measured: TableInput,
    output: Output,
    out_file: Path | None,
    count: int | None,
    maximize: bool,
    objectives: int | None,
    value: list[str] | None,
    correct: bool,
    pending: bool,
    **given: Any,
) -> None:
    """Write the next candidates as a table, to be measured by hand.

    The first call needs --space. The journal remembers the options of the search.
    """
    from heurika.core.space import Space
    from heurika.datasets.writing import as_csv, claim_outputs, write_table
    from heurika.planning.sheets import proposals_sheet, read_measurements
    from heurika.running.ask_tell import AskTell, stored_arguments

    if out_file:
        claim_outputs(out_file.parent, [out_file.name], output.force)
    given["space"], given["constraints"] = given.pop("ranges"), given.pop("constraint")
    arguments = stored_arguments(journal) or {"batch_size": count or 1, "seed": 0}
    arguments |= {name: value for name, value in given.items() if value is not None}
    if "space" not in arguments:
        raise InputError(f'"{journal}" holds no search yet; begin one with --space NAME=LOW:HIGH')
    if arguments.get("optimizer", "auto") is None:
        raise InputError(f'the optimizer of "{journal}" is not installed; name it with --optimizer')
    directions = arguments.get("direction", ["minimize"])
    direction = "maximize" if maximize else directions[0]
    if maximize or objectives:
        arguments["direction"] = directions = [direction] * (objectives or len(directions))
    earlier = []
    if measured.table:
        sheet, parameters = measured.columns(), Space(arguments["space"])
        earlier = read_measurements(sheet, parameters, len(directions), value or ())
    search = AskTell(**arguments, journal=journal)
    if measured.table:
        new = search.add(earlier, correct=correct)
        print(f"Read {len(earlier)} measurements, of which {new} are new.", file=sys.stderr)
    proposals = search.pending if pending else search.ask(count)
    if not proposals and not pending:
        proposals = search.pending
        waiting = f"Nothing is new until these {len(proposals)} are told: heurika tell TABLE"
        print(waiting if proposals else f"The search is over: {search.result()}", file=sys.stderr)
    if out_file:
        write_table(proposals_sheet(search, proposals), out_file)
        print(f"Written to {out_file}")
    else:
        print(as_csv(proposals_sheet(search, proposals)), end="")


CORRECT = Option("--correct", "Replace results that were told otherwise.")


@command([TABLE, JOURNAL, CORRECT], [*FILE_OPTIONS, JSON])
def tell_command(results: TableInput, output: Output, journal: Path, correct: bool) -> None:
    """Read back the results of the candidates that ask wrote.

    A row with no value is left for later. Write "failed" for one that gave no result. Change a
    parameter to what was really used. Repeat a row for a replicate, or add one with no id.
    """
    from heurika.planning.sheets import tell_sheet
    from heurika.running.ask_tell import AskTell, stored_arguments

    arguments = stored_arguments(journal)
    if "optimizer" not in arguments:
        raise InputError(f'"{journal}" holds no search; begin one with heurika ask')
    del arguments["optimizer"]  # telling does not run it
    search = AskTell(**arguments, journal=journal)
    print(tell_sheet(results.columns(), search, correct))
    output.show_search(search.result())

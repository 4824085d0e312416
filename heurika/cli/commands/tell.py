"""``heurika tell``."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from heurika.cli import options
from heurika.cli.outcome import print_result


def command(
    table: Annotated[Path, Argument(help="What heurika ask wrote, with values filled in.")],
    journal: options.RequiredJournal,
    decimal: options.Decimal = None,
    json: options.Json = False,
) -> None:
    """Read back the results of the candidates that ask wrote.

    A row with no value is left for later. Write "failed" for one that gave no result.
    """
    from heurika.core.errors import InputError
    from heurika.plugins.lookup import optimizer_names
    from heurika.running.ask_tell import AskTell
    from heurika.running.reopening import stored_arguments
    from heurika.running.sheets import read_results

    arguments = stored_arguments(journal)
    if "optimizer" not in arguments:
        raise InputError(f'"{journal}" holds no search; begin one with heurika ask')
    if arguments["optimizer"]["name"] not in optimizer_names():
        del arguments["optimizer"]  # it came from a file, and telling does not run it
    search = AskTell(**arguments, journal=journal)
    results = read_results(table, search, decimal)
    search.tell_all(results)
    if not json:
        print(f"Told {len(results)}; {len(search.pending)} still to be told.")
    print_result(search.result(), json)

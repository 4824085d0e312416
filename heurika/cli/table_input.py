"""The table argument and its options, written once for every command that takes a table."""

import inspect
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

if TYPE_CHECKING:
    from heurika.datasets.table import Table


@dataclass(frozen=True)
class TableInput:
    """A table as the command line names it."""

    table: Annotated[str, Argument(help="A CSV, text or Excel file, or a bundled table's name.")]
    target: Annotated[
        str | None,
        Option("--target", metavar="COLUMN", help="What to predict; else the last numeric column."),
    ] = None
    features: Annotated[
        list[str] | None,
        Option("--features", metavar="A,B,...", help="Use only these columns as descriptors."),
    ] = None
    group: Annotated[
        str | None,
        Option("--group", metavar="COLUMN", help="Rows with one value here stay in one fold."),
    ] = None

    def read(self, *, json: bool = False, aside: Sequence[str] = ()) -> "Table":
        """Read the table, and print what is used of it: to standard error under ``json``."""
        from heurika.datasets.reading import read_table
        from heurika.plugins.lookup import load

        if Path(self.table).is_file():
            features = [name for text in self.features or () for name in text.split(",")]
            table: Table = read_table(
                self.table, target=self.target, features=features, group=self.group, aside=aside
            )
        else:
            table = load(self.table)
        names = ", ".join(map(str, table.X.columns))
        summary = f"{len(table.y)} rows; target {table.y.name}; descriptors {names}"
        print(summary, *table.notes, sep="\n", file=sys.stderr if json else sys.stdout)
        return table


def takes_table(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the table argument and its options. They arrive as its first parameter."""
    source, *own = inspect.signature(command, eval_str=True).parameters.values()
    shared = inspect.signature(source.annotation).parameters
    argument, *options = shared.values()
    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (argument, *own, *options)]

    @wraps(command)
    def with_table(**given: Any) -> None:
        command(source.annotation(**{name: given.pop(name) for name in shared}), **given)

    with_table.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_table.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_table

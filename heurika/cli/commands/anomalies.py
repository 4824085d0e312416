"""``heurika anomalies``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from heurika.cli import options
from heurika.cli.groups import with_groups
from heurika.cli.printing import on_terminal, print_json, print_table
from heurika.cli.table_input import TableInput
from heurika.core.errors import InputError
from heurika.core.wording import shown

if TYPE_CHECKING:
    from heurika.anomaly.analysis import Anomalies
    from heurika.datasets.table import Table

RUNNERS_UP, MOST_LISTED, NEIGHBOURS_LISTED = 5, 30, 4

Model = Annotated[
    str,
    options.component("--model", "A model to tune, or a model.heurika to take as is."),
]
Bags = Annotated[int | None, Option("--bags", help="How many; by default scaled to the table.")]
Size = Annotated[float, Option("--size", help="Each bag's share of the rows.")]
Delta = Annotated[
    float | None,
    Option("--delta", help="A bag votes if its error is below this; by default the median error."),
]
Radius = Annotated[
    float | None,
    Option("--radius", help="Neighbours are within this L1 distance; by default the 8 nearest."),
]
Row = Annotated[
    str | None,
    Option("--row", metavar="NAME", help="The row that the report draws; by default the first."),
]


@with_groups
def command(
    source: TableInput,
    model: Model = "krr",
    bags: Bags = None,
    size: Size = 0.66,
    delta: Delta = None,
    radius: Radius = None,
    row: Row = None,
    seed: options.Seed = 0,
    json: options.Json = False,
    out: options.Out = None,
    force: options.Force = False,
    workers: options.Workers = None,
) -> None:
    """Find the rows that do not belong, and the neighbours that they disagree with."""
    from heurika.anomaly.anomalies import Anomalies, anomalies
    from heurika.anomaly.labels import position_of, unique_labels

    table = source.read(json=json)
    if row is not None:
        position_of(row, unique_labels(table.X.index))
        if not out:
            raise InputError("--row chooses what the report draws, so it needs --out")
    if out:
        from heurika.report.writing import claim, write_report

        claim(Anomalies, out, force)
    found = anomalies(
        table,
        model=_model(model),
        bags=bags,
        size=size,
        delta=delta,
        radius=radius,
        seed=seed,
        workers=workers or "auto",
        progress=on_terminal(),
    )
    if json:
        _print_json(found)
    else:
        _print(found, table)
    if out:
        page = write_report(found, out, force, row=row)
        if not json:
            print(f"\nWritten to {out}; open {page}")


def _model(name: str) -> object:
    if Path(name).suffix != ".heurika":
        return name
    from heurika.models.file import load_model

    return load_model(name)


def _print_json(found: "Anomalies") -> None:
    rows = [
        {"name": name, "score": score, "neighbours": neighbours}
        for name, score, neighbours in found.anomalies[["score", "neighbours"]].itertuples()
    ]
    settings = {"params": found.params, "bags": found.bags.count, "delta": found.delta}
    words = {"verdict": found.verdict, "notes": found.notes, "target": found.dataset.target}
    words["warnings"] = found.dataset.table.warnings
    print_json(
        {"anomalies": rows, "threshold": found.threshold, **words, **settings, "seed": found.seed}
    )


def _print(found: "Anomalies", table: "Table") -> None:
    model = f"; the model has {shown(found.params)}" if found.params else ""
    notes = [note for note in found.dataset.table.notes if note not in table.notes]
    print(f"\n{found.bags}{model}.", *notes, *found.notes, "", sep="\n")
    head = found.ranking.head(min(len(found.anomalies) + RUNNERS_UP, MOST_LISTED))
    print_table(
        ["", "row", "score", "measured", "predicted", "disagrees with"],
        [
            (
                "*" if row.score > found.threshold else "",
                str(row.Index),
                *(row.score, row.measured, row.predicted),
                ", ".join(map(str, row.neighbours[:NEIGHBOURS_LISTED])),
            )
            for row in head.itertuples()
        ],
    )
    if found.numbering:
        print(found.numbering)
    print(f"\nA row stands apart (*) if its score passes {found.threshold:g}.\n{found.verdict}")

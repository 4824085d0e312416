"""``heurika describe``."""

from heurika.cli import options
from heurika.cli.groups import with_groups
from heurika.cli.printing import print_json, print_table
from heurika.cli.table_input import MOST_MADE, TableInput

_MOST_VALUES = 20


@with_groups
def command(source: TableInput, json: options.Json = False) -> None:
    """Summarise a table's columns, and warn of constant, duplicate and leaking ones."""
    from heurika.datasets.description import describe

    table = source.read(json=json, bare=True)
    found = describe(table)
    if json:
        print_json(
            {
                "rows": found.rows,
                "columns": found.statistics.to_dict("index"),
                "target": table.y.name,
                "units": table.units,
                "categories": found.categories,
                "warnings": found.warnings,
            }
        )
        return
    print()
    strengths = found.statistics.loc[table.made, "cc"].abs()
    hidden = strengths.sort_values(ascending=False, kind="stable").index[MOST_MADE:]
    header = ["", "mean", "std", "min", "max", "CC", "missing"]
    print_table(header, found.statistics.drop(hidden).itertuples())
    if len(hidden):
        print(f"{len(hidden)} more of the formulas' descriptors have a weaker CC; --json has all.")
    for name, counts in found.categories.items():
        tallies = [f"{value} ({count})" for value, count in counts.items()]
        more = f" and {len(tallies) - _MOST_VALUES} more" if tallies[_MOST_VALUES:] else ""
        print(f"{name}: {', '.join(tallies[:_MOST_VALUES])}{more}")

"""``heurika select``."""

from heurika.cli import options
from heurika.cli.groups import with_groups
from heurika.cli.printing import print_json, print_table
from heurika.cli.table_input import TableInput
from heurika.cli.tuning_input import TuningInput
from heurika.cli.tuning_output import print_score, print_search, tuned_json

MOST_LISTED = 20


@with_groups
def command(
    source: TableInput,
    tuning: TuningInput,
    model: options.Model = "krr",
    optimizer: options.Optimizer = "auto",
    evaluate: options.Evaluate = True,
) -> None:
    """Find the descriptors that matter, together with a model's hyperparameters."""
    from heurika.tuning.selection import Selection, select

    table = source.read(json=tuning.json)
    with tuning.keywords(Selection) as keywords:
        selection = select(model, table, optimizer=optimizer, evaluate=evaluate, **keywords)
    frequency = {} if selection.frequency is None else selection.frequency.to_dict()
    if tuning.json:
        front = selection.front.to_dict("records")
        found = {"selected": selection.descriptors, "frequency": frequency, "front": front}
        print_json(found | tuned_json(selection))
    else:
        print(f"\nSelected: {', '.join(selection.descriptors)}\n")
        header = ["size", f"selection {selection.metric.label}", "descriptors"]
        print_table(header, [(*rest, ", ".join(names)) for *rest, names in selection.front.values])
        if frequency:
            print()
            shares = [(name, 100 * share) for name, share in frequency.items() if share]
            print_table(["descriptor", "% of outer folds"], shares[:MOST_LISTED])
        print_search(selection)
        print_score(selection)
    tuning.write(selection)

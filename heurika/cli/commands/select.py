"""``heurika select``."""

from heurika.cli import options
from heurika.cli.groups import with_groups
from heurika.cli.printing import print_json, print_table
from heurika.cli.study import StudyInput, print_score, print_search, tuned_json
from heurika.cli.table_input import TableInput

MOST_LISTED = 20


@with_groups
def command(
    source: TableInput,
    study: StudyInput,
    model: options.Model = "krr",
    optimizer: options.Optimizer = "auto",
    evaluate: options.Evaluate = True,
) -> None:
    """Find the descriptors that matter, together with a model's parameters."""
    from heurika.tuning.selection import Selection, select

    table = source.read(json=study.json)
    with study.keywords(Selection) as keywords:
        selection = select(model, table, optimizer=optimizer, evaluate=evaluate, **keywords)
    frequency = {} if selection.frequency is None else selection.frequency.to_dict()
    if study.json:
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
    study.write(selection)

"""``heurika compare``."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from heurika.cli.groups import with_groups
from heurika.cli.printing import print_json, print_table
from heurika.cli.table_input import TableInput
from heurika.cli.tuning_input import Members, TuningInput, split_names
from heurika.cli.tuning_output import print_reused, print_scores

if TYPE_CHECKING:
    from heurika.tuning.compare import Comparison

_SEVERAL = "Repeat it, or separate names by commas; name:setting=value gives variants of one."
Models = Annotated[
    list[str] | None,
    Option("--model", "--models", metavar="NAME", help=f"By default svr, krr and elm. {_SEVERAL}"),
]
Optimizers = Annotated[
    list[str] | None,
    Option("--optimizer", "--optimizers", metavar="NAME", help=f"By default auto. {_SEVERAL}"),
]
Existing = Annotated[
    str | None,
    Option("--existing", metavar="COLUMN", help="Another model's predictions, to score as well."),
]


@with_groups
def command(
    source: TableInput,
    tuning: TuningInput,
    models: Models = None,
    optimizers: Optimizers = None,
    members: Members = None,
    existing: Existing = None,
) -> None:
    """Compare models and optimizers on the same folds, beside three baselines."""
    from heurika.tuning.compare import Comparison, compare

    table = source.read(json=tuning.json, aside=[existing] if existing else [])
    with tuning.keywords(Comparison) as keywords:
        comparison = compare(
            split_names(models or ["svr", "krr", "elm"]),
            table,
            optimizers=split_names(optimizers or ["auto"]),
            members=split_names(members) if members else None,
            existing=table.aside.iloc[:, 0] if existing and table.aside is not None else None,
            **keywords,
        )
    if tuning.json:
        print_json(
            {
                "scores": comparison.scores.to_dict("index"),
                "training_scores": comparison.training_scores.to_dict("index"),
                "superiority": comparison.superiority.to_dict("records"),
                "params": {name: tuned.params for name, tuned in comparison.tuned.items()},
                "verdict": comparison.verdict,
                "notes": comparison.notes,
                "warnings": table.warnings,
                "reused": comparison.reused,
                "seed": comparison.seed,
            }
        )
    else:
        _print(comparison)
    tuning.write(comparison)


def _print(comparison: "Comparison") -> None:
    from heurika.report.scores import labelled
    from heurika.tuning.metrics import reported

    metrics = reported(comparison.metric)
    print_reused(comparison.reused)
    print(f"\nError in {comparison.dataset.target} by {comparison.evaluation}:")
    print_scores(labelled(comparison.scores, metrics))
    print("\nOn the training rows, which flatter a model:")
    print_scores(labelled(comparison.training_scores.dropna(how="all"), metrics))
    print("\nSuperiority, in per cent:")
    gains = [metric.label.removesuffix(" %") for metric in metrics]
    pairs = [(*rest, "yes" if real else "no") for *rest, real in comparison.superiority.values]
    print_table(["of", "over", *gains, "beyond the noise"], pairs)
    print("", *comparison.notes, comparison.verdict, sep="\n")

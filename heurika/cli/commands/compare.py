"""``heurika compare``."""

import re
from typing import TYPE_CHECKING, Annotated

from typer import Option

from heurika.cli.groups import with_groups
from heurika.cli.printing import print_json, print_table
from heurika.cli.study import StudyInput
from heurika.cli.table_input import TableInput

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

#: A comma before a name, as against one before a further setting=value or inside brackets.
_BEFORE_A_NAME = re.compile(r",(?!\s*\w+\s*=)(?![^\[(]*[\])])")


@with_groups
def command(
    source: TableInput,
    study: StudyInput,
    models: Models = None,
    optimizers: Optimizers = None,
    existing: Existing = None,
) -> None:
    """Compare models and optimizers on the same folds, beside three baselines."""
    from heurika.tuning.compare import Comparison, compare

    table = source.read(json=study.json, aside=[existing] if existing else [])
    with study.keywords(Comparison) as keywords:
        comparison = compare(
            _names(models or ["svr", "krr", "elm"]),
            table,
            optimizers=_names(optimizers or ["auto"]),
            existing=table.aside.iloc[:, 0] if existing and table.aside is not None else None,
            **keywords,
        )
    if study.json:
        print_json(
            {
                "scores": comparison.scores.to_dict("index"),
                "training_scores": comparison.training_scores.to_dict("index"),
                "superiority": comparison.superiority.to_dict("records"),
                "params": {name: tuned.params for name, tuned in comparison.tuned.items()},
                "verdict": comparison.verdict,
                "notes": comparison.notes,
                "seed": comparison.seed,
            }
        )
    else:
        _print(comparison)
    study.write(comparison)


def _names(entries: list[str]) -> list[str]:
    return [name.strip() for entry in entries for name in _BEFORE_A_NAME.split(entry)]


def _print(comparison: "Comparison") -> None:
    from heurika.tuning.metrics import METRICS

    labels = [metric.label for metric in METRICS.values()]
    print(f"\nError in {comparison.sample.target} by {comparison.evaluation}:")
    print_table(["", *labels], comparison.scores.itertuples())
    print("\nOn the training rows, which flatter a model:")
    print_table(["", *labels], comparison.training_scores.dropna(how="all").itertuples())
    print("\nSuperiority, in per cent:")
    pairs = [(*rest, "yes" if real else "no") for *rest, real in comparison.superiority.values]
    print_table(["of", "over", "RMSE", "MAE", "MAPE", "CC", "beyond the noise"], pairs)
    print("", *comparison.notes, comparison.verdict, sep="\n")

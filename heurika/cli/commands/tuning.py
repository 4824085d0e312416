"""``heurika tune``, ``compare`` and ``select``."""

import re
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from heurika.cli import options
from heurika.cli.command import Option, Whole, command
from heurika.cli.options import OPTIMIZER, OUT, component
from heurika.cli.printing import Output, on_terminal, print_json
from heurika.cli.table_input import FORMULA, GROUP, TABLE, TABLE_OPTIONS, TARGET, TableInput, role
from heurika.core.errors import InputError

if TYPE_CHECKING:
    from heurika.datasets.table import Table

#: A comma before a name, as against one before a further setting=value.
_BEFORE_A_NAME = r",(?!\s*\w+\s*=)"


def split_names(entries: list[str]) -> list[str]:
    """The names in repeated options, each of which may list several."""
    from heurika.cli.scaffold import located
    from heurika.plugins.specs import split

    return [located(name) for entry in entries for name in split(entry, _BEFORE_A_NAME)]


_names = partial(Option, multiple=True, parse=split_names)
MEMBERS = _names("--members A,B,...", "The models that auto blends; plugins will do.")
EVALUATE = Option("--evaluate/--no-evaluate", "Run the outer folds, for the error.", default=True)
TUNING = [
    options.SPACE,
    options.BUDGET,
    Option(
        "--metric NAME",
        "To optimize: rmse (the default), mae, mape, cc or r2; for classes log_loss (the default), "
        "accuracy, balanced_accuracy or auc; a plugin's; or file.py:name.",
    ),
    Option(
        "--transform NAME",
        "The scale to model the target on: auto, none, nonnegative, sqrt or log.",
        default="auto",
    ),
    Option("--folds N", "Inner and outer folds; five by default.", keyword="cv", type=Whole(2)),
    *(options.SEED, *TABLE_OPTIONS, *options.RUNNING, options.JSON, options.FORCE),
]


def _run(search: Callable[..., Any], *arguments: Any, scheduler: str | None, **given: Any) -> Any:
    """Call the library's function with the options of `TUNING`. After Ctrl-C, say how to go on."""
    from heurika.running.workers.pool import dask_executor

    given["workers"] = given["workers"] or "auto"
    try:
        with dask_executor(scheduler) as executor:
            return search(*arguments, executor=executor, progress=on_terminal(), **given)
    except KeyboardInterrupt as interruption:
        way_on = "run this again to resume" if given["journal"] else "--journal lets a run resume"
        print(f"Interrupted; {way_on}.", file=sys.stderr)
        if result := getattr(interruption, "result", None):
            print(f"The search so far: {result}", file=sys.stderr)
        raise


def _report(output: Output, kind: type, search: Any, model: Any, table: Any, given: Any) -> None:
    output.claim(kind)
    output.show(result := _run(search, model, table, **given), table)
    output.write(result)


TARGETS = role("--target COLUMN", f"{TARGET.help} Repeat it for several.", multiple=True)
PROTOCOL = Option(
    "--protocol NAME",
    "nested, or holdout: choose the model on the test rows and report their error, which is not "
    "the error to expect.",
    default="nested",
)


@command(
    [TABLE, TARGETS, component("--model", default="auto"), OPTIMIZER, GROUP, FORMULA, OUT],
    [MEMBERS, PROTOCOL, EVALUATE, *TUNING],
)
def tune_command(source: TableInput, output: Output, model: str, **keywords: Any) -> None:
    """Tune a model on a table, and estimate its error on new samples."""
    from heurika.tuning.tune import Tuned, tune

    targets, ignored = source.options.get("target", [None]), source.options.get("ignore", [])
    if len(set(targets)) < len(targets):
        raise InputError("--target names one column twice; keep one")
    tables = []
    for target in targets:
        ignore = [*ignored, *(other for other in targets if other != target)]
        roles = source.options | {"target": target, "ignore": ignore or None}
        tables.append(TableInput(source.table, **roles).read())
    if len(tables) > 1:
        _tune_several(model, tables, output, keywords)
    else:
        _report(output, Tuned, tune, model, tables[0], keywords)


def _tune_several(
    model: str, tables: list["Table"], output: Output, keywords: dict[str, Any]
) -> None:
    """Each target's results go to a folder of its own within ``--out``."""
    from heurika.reports.layout import as_record, as_text
    from heurika.reports.showing import page_of
    from heurika.reports.tuning import targets_page
    from heurika.tuning.tune import Tuned, tune_each

    names = [re.sub(r"[^\w-]+", "_", str(table.y.name)).strip("_") for table in tables]
    if not all(names) or len(set(map(str.casefold, names))) < len(names):
        names = [f"{number}_{name}" for number, name in enumerate(names, 1)]
    outputs = [replace(output, out=output.out and output.out / name) for name in names]
    for each in outputs:
        each.claim(Tuned)
    found = _run(tune_each, model, tables, **keywords)
    if output.json:
        print_json({"targets": {name: as_record(page_of(tuned)) for name, tuned in found.items()}})
    for each, table, (target, tuned) in zip(outputs, tables, found.items(), strict=True):
        if not output.json:
            print(f"\n== {target} ==")
            each.show(tuned, table)
        each.write(tuned)
    if tuned.beats_baseline is not None:
        print(f"\n{as_text(targets_page(found))}")


_SEVERAL = "Repeat it, or separate names by commas; name:setting=value gives variants of one."
MODELS = _names("--model --models NAME", _SEVERAL, keyword="models", default=["svr,krr,elm"])
OPTIMIZERS = _names(
    "--optimizer --optimizers NAME", "As for --model.", keyword="optimizers", default=["auto"]
)
EXISTING = Option("--existing COLUMN", "Another model's predictions, to score as well.")


@command([TABLE, TARGET, MODELS, OPTIMIZERS, GROUP, FORMULA, OUT], [MEMBERS, EXISTING, *TUNING])
def compare_command(
    source: TableInput, output: Output, models: list[str], existing: str | None, **keywords: Any
) -> None:
    """Compare models and optimizers on the same folds, beside three baselines."""
    from heurika.tuning.compare import Comparison, compare

    table = source.read(aside=[existing] if existing else [])
    predictions = table.aside.iloc[:, 0] if existing and table.aside is not None else None
    _report(output, Comparison, compare, models, table, keywords | {"existing": predictions})


@command(
    [TABLE, TARGET, component("--model", default="krr"), GROUP, FORMULA, OUT],
    [OPTIMIZER, EVALUATE, *TUNING],
)
def select_command(source: TableInput, output: Output, model: str, **keywords: Any) -> None:
    """Find the descriptors that matter, together with a model's hyperparameters."""
    from heurika.tuning.selection import Selection, select

    _report(output, Selection, select, model, source.read(), keywords)

"""``heurika predict``, ``explain``, ``sweep`` and ``export``: the uses of a saved model."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from heurika.cli.command import Argument, Option, Whole, command
from heurika.cli.options import FORCE, JSON, OUT
from heurika.cli.printing import Output, print_json
from heurika.cli.table_input import FILE_OPTIONS, TABLE, TableInput
from heurika.core.errors import InputError
from heurika.datasets.writing import claim_outputs, write_files

if TYPE_CHECKING:
    from heurika.models.model import Model


@dataclass(frozen=True)
class ModelInput:
    """A saved model as the command line names it."""

    model: str
    trust: list[str] | None

    def load(self) -> "Model":
        from heurika.models.file import load_model
        from heurika.plugins.specs import from_file, is_file_spec

        trusted = [from_file(name) if is_file_spec(name) else name for name in self.trust or ()]
        return load_model(self.model, trusted=trusted)


MODEL = Argument("model", "A model.heurika, or the folder that tune --out wrote.", into=ModelInput)
TRUST = Option(
    "--trust TYPE",
    "A type that the file may hold, or file.py:Class.",
    multiple=True,
    into=ModelInput,
)
LEVEL = Option("--level SHARE", "The share of new samples that an interval holds.", default=0.9)


@command([MODEL, TABLE, LEVEL, OUT], [TRUST, *FILE_OPTIONS, JSON, FORCE])
def predict_command(saved: ModelInput, source: TableInput, output: Output, level: float) -> None:
    """Predict each row of a table, with an interval, and flag rows unlike the training data.

    If the table has the measured target too, the predictions are scored.
    """
    from heurika.reports.predictions import PREDICTED, table_page
    from heurika.reports.showing import contents

    page = table_page(saved.load(), source.columns(), level)
    if output.out:
        [path] = claim_outputs(output.out, [PREDICTED], output.force)
        write_files(output.out, contents(page))
        page = replace(page, sections=[])
    output.show(page)
    if output.json:
        print(page.verdict)
    if output.out:
        print(f"Written to {path}")


ROWS = Argument(
    "table", "The rows to explain; else training rows.", into=TableInput, required=False
)
CLASS = Option("--class LABEL", "The class whose probability is explained.", keyword="label")


@command([MODEL, ROWS, OUT], [CLASS, TRUST, *FILE_OPTIONS, JSON, FORCE])
def explain_command(
    saved: ModelInput, source: TableInput, output: Output, label: str | None
) -> None:
    """Show what each descriptor adds to a prediction, and the nearest training rows."""
    from heurika.models.explanation import explain
    from heurika.reports.explanation import FILES

    model = saved.load()
    if output.out:
        claim_outputs(output.out, FILES, output.force)
    rows = model.without_target(source.columns()) if source.table else None
    _show_and_write(explain(model, rows, label=label), output)
    if not source.table:
        print("Give a table after the model, to have its rows explained.")


def _held(entries: list[str]) -> dict[str, str]:
    from heurika.datasets.reading.headings import match

    held: dict[str, str] = {}
    for entry in entries:
        name, equals, value = map(str.strip, entry.rpartition("="))
        if not equals:
            raise InputError(f'--set takes NAME=VALUE, not "{entry}"')
        if match(name, held) is not None:
            raise InputError(f'--set gives "{name}" twice; keep one')
        held[name] = value
    return held


SWEEP = [
    Option(
        "--vary NAME[=VALUES]",
        "A descriptor, or the template's variable: field=0:9, field=1,2,5, or just field for its "
        "range in the training rows. Give two for a map.",
        multiple=True,
    ),
    Option("--formula TEMPLATE", "Such as 'Pb(Zr{x}Ti{1-x})O3'."),
    Option("--base ROW", "Hold the rest as in this training row; else at their medians."),
    Option(
        "--set NAME=VALUE",
        "Hold a descriptor at this value. Repeat for each.",
        keyword="fixed",
        multiple=True,
        parse=_held,
    ),
]
STEPS = Option("--steps N", "Values in a range.", type=Whole(2, 10_000), default=21)


@command([MODEL, *SWEEP, OUT], [STEPS, LEVEL, TRUST, JSON, FORCE])
def sweep_command(
    saved: ModelInput, output: Output, vary: list[str] | None, formula: str | None, **keywords: Any
) -> None:
    """Predict along one or two descriptors, or a formula template; --out also draws it."""
    from heurika.cli.ranges import parse_values
    from heurika.datasets.chemistry.templates import Template
    from heurika.models.sweep import sweep
    from heurika.reports.sweep import FILES

    if not (vary or formula):
        raise InputError("say what to sweep, with --vary NAME or --formula TEMPLATE")
    model = saved.load()
    names, values = [formula] if formula else [], {}
    for entry in vary or ():
        name, equals, span = map(str.strip, entry.rpartition("="))
        if not equals or entry in model.columns.labels:
            name, span = entry, ""
        if name in values:
            raise InputError(f'--vary gives "{name}" twice; keep one')
        if not (formula and name in Template(formula).variables):
            names.append(name)
        if span:
            values[name] = parse_values(span, keywords["steps"])
    if output.out:
        claim_outputs(output.out, FILES, output.force)
    _show_and_write(sweep(model, names, values, **keywords), output)


@command([MODEL, OUT], [TRUST, JSON, FORCE])
def export_command(saved: ModelInput, output: Output) -> None:
    """Show a model's equation; --out writes it with the weights and a numpy function."""
    from heurika.models.export import FILES, export

    exported = export(saved.load(), output.out, force=output.force)
    if output.json:
        tables = {"weights": exported.weights, "descriptors": exported.descriptors}
        records = {name: table.to_dict("records") for name, table in tables.items()}
        print_json({"equation": exported.equation, **records, "code": exported.code})
    else:
        print(exported.equation)
    written = f"Written to {output.out}:" if output.out else "With --out DIR it writes"
    print(written, ", ".join(FILES))


def _show_and_write(result: Any, output: Output) -> None:
    """No report is written, so that the files can go to the folder of the model and its report."""
    from heurika.reports.showing import contents, page_of

    page = page_of(result)
    if output.out:
        write_files(output.out, files := contents(page))
    output.show(page)
    if output.out:
        print(f"Written to {output.out}: {', '.join(files)}")

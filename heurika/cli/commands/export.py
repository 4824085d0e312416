"""``heurika export``."""

from heurika.cli import options
from heurika.cli.groups import with_groups
from heurika.cli.model_input import ModelInput
from heurika.cli.printing import print_json


@with_groups
def command(
    saved: ModelInput,
    json: options.Json = False,
    out: options.Out = None,
    force: options.Force = False,
) -> None:
    """Show a model's equation; --out writes it with the weights and a numpy function."""
    from heurika.models.export import FILES, export

    exported = export(saved.load(), out, force=force)
    if json:
        tables = {"weights": exported.weights, "descriptors": exported.descriptors}
        records = {name: table.to_dict("records") for name, table in tables.items()}
        print_json({"equation": exported.equation, **records, "code": exported.code})
        return
    print(exported.equation)
    print(f"Written to {out}: " if out else "With --out DIR it writes ", ", ".join(FILES), sep="")

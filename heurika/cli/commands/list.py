"""``heurika list``."""

from typing import TYPE_CHECKING

from heurika.cli import options
from heurika.cli.printing import print_json, print_table

if TYPE_CHECKING:
    from heurika.plugins.registry import Kind

AUTO = "Blend kernel, tree and linear models by their errors. The default of tune."


def command(json: options.Json = False) -> None:
    """List the installed optimizers, operators, surrogates, metrics, data sets and suites."""
    from heurika.plugins.registry import installed

    registry = installed()
    found = {
        f"{kind}s": {name: _summary(kind, name) for name in registry.names(kind)}
        for kind in registry.offers
    }
    if json:
        print_json({**found, "faults": registry.faults})
        return
    found["surrogates"] = {"auto": AUTO, **found["surrogates"]}
    for kind, summaries in found.items():
        print_table([kind.upper(), ""], summaries.items())
        print()


def _summary(kind: "Kind", name: str) -> str:
    """The first line of a component's docstring, or what is wrong with it."""
    from heurika.core.component import Operator
    from heurika.core.errors import InputError
    from heurika.plugins.lookup import component
    from heurika.plugins.registry import installed

    try:
        thing = component(kind, name)
    except InputError as error:
        return f"BROKEN: {error}"
    plugin = installed().offers[kind][name][0].plugin
    summary = ((thing.__doc__ or "") if callable(thing) else "").strip().partition("\n")[0]
    if kind == "operator":
        role = next(cls for cls in thing.__mro__ if Operator in cls.__bases__)
        summary = f"{role.__name__}. {summary}"
    if kind == "metric":
        summary = f"{thing.label}, to {thing.direction}."
    return summary.replace("``", "") + ("" if plugin == "heurika" else f" [{plugin}]")

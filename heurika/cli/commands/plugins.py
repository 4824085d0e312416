"""``heurika list``, ``new`` and ``check``: for those who use and write plugins."""

import shlex
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from heurika.cli.command import Argument, Option, command
from heurika.cli.options import JSON, SEED, SPEC
from heurika.cli.printing import Output, print_json
from heurika.core.errors import InputError, unknown
from heurika.core.wording import aligned

if TYPE_CHECKING:
    from heurika.plugins.registry import Kind
    from heurika.testing import Finding


AUTO = "Blend kernel, tree and linear models by their errors. The default of tune."


@command([JSON])
def list_command(output: Output) -> None:
    """List the installed optimizers, operators, surrogates, metrics, data sets and suites."""
    from heurika.plugins.registry import installed

    registry = installed()
    found = {
        f"{kind}s": {name: _summary(kind, name) for name in registry.names(kind)}
        for kind in registry.offers
    }
    if output.json:
        print_json({**found, "faults": registry.faults})
        return
    found["surrogates"] = {"auto": AUTO, **found["surrogates"]}
    for kind, summaries in found.items():
        print(aligned([kind.upper(), ""], summaries.items()), end="\n\n")


def _summary(kind: "Kind", name: str) -> str:
    """The first line of a component's docstring, or what is wrong with it."""
    from heurika.core.component import Operator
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


NAME = Argument("name", "The plugin's name and folder, such as my-wolf.", type=Path)


KIND = Option("--kind KIND", "optimizer, operator or surrogate.", default="optimizer")
SEVERAL = Option("--multi-objective", "An optimizer of several objectives.")


@command([NAME, KIND, SEVERAL])
def new_command(name: Path, kind: str, multi_objective: bool) -> None:
    """Write a plugin package, with a working component, tests and a README."""
    from heurika.cli.scaffold import write_package

    source, *others = write_package(name, kind, multi_objective)
    print(f"{source}  <- your {kind} goes here", *others, sep="\n")
    folder = shlex.quote(str(name))
    spec = shlex.quote(f"ga:crossover_operator={name}") if kind == "operator" else folder
    print(f"\nCheck it:    heurika check {spec}")
    if kind != "surrogate":
        rivals = "nsga2 --suite zdt" if multi_objective else "de ga --dimensions 10"
        print(f"Compare it:  heurika bench {spec} {rivals} --out results")
    print(f"Install it:  pip install -e {'' if name.is_absolute() else './'}{folder}")


COMPONENTS = Argument(
    "components", f"Optimizers, operators, pruners or surrogates. {SPEC}", nargs=-1, required=True
)
BUDGET = Option("--budget N", "Evaluations in an optimizer's runs; less for a slow one.", type=int)


@command([COMPONENTS, BUDGET, SEED], [JSON])
def check_command(components: list[str], budget: int | None, seed: int, output: Output) -> int:
    """Find the faults of a component, and an optimizer's centre bias. A fault gives status 1."""
    from heurika.testing.findings import Findings

    examinations = {spec: _findings(spec, budget, seed) for spec in components}
    found: dict[str, list[Finding]] = {spec: [] for spec in components}
    for spec, findings in examinations.items():
        print(spec)
        for finding in findings:
            found[spec].append(finding)
            print(f"  {finding}", flush=True)
    every = Findings(finding for findings in found.values() for finding in findings)
    failed = any(finding.status == "failed" for finding in every)
    if output.json:
        listed = {spec: list(map(asdict, findings)) for spec, findings in found.items()}
        print_json({"passed": not failed, "findings": listed})
    print(every.verdict)
    return int(failed)


def _findings(spec: str, budget: int | None, seed: int) -> "Iterator[Finding]":
    from heurika.cli.scaffold import KINDS, located
    from heurika.optimizers.operators.halving import Pruner
    from heurika.plugins.lookup import component, host_of
    from heurika.plugins.registry import installed
    from heurika.plugins.specs import from_file, is_file_spec, split_spec
    from heurika.testing import optimizer_findings, pruner_findings, surrogate_findings

    name, _ = split_spec(spec := located(spec, KINDS))
    kinds = {each: kind for kind in reversed(KINDS) for each in installed().names(kind)}
    if not (name in kinds or is_file_spec(name)):
        raise unknown("component", name, kinds, "heurika list shows all")
    cls = component(kinds[name], name) if name in kinds else from_file(name)
    if hasattr(cls, "get_params"):
        return surrogate_findings(spec, seed)
    if isinstance(cls, type) and issubclass(cls, Pruner):
        return pruner_findings(spec)
    if isinstance(cls, type) and (host := host_of(cls)):
        print(f"an operator is checked in an optimizer, here as {host}{name}", file=sys.stderr)
        settings = spec.removeprefix(name)
        spec = host + name + (f"({settings[1:]})" if settings.startswith(":") else settings)
    return optimizer_findings(spec, budget, seed)

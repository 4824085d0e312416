"""``heurika check``."""

import sys
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from heurika.cli import options
from heurika.cli.printing import print_json

if TYPE_CHECKING:
    from heurika.testing import Finding


def command(
    components: Annotated[
        list[str],
        Argument(
            help="Optimizers, operators or surrogates: a name, name:setting=value,... or "
            "file.py:Class."
        ),
    ],
    budget: Annotated[
        int | None,
        Option("--budget", help="Evaluations in an optimizer's runs. Lower it for a slow one."),
    ] = None,
    seed: options.Seed = 0,
    json: options.Json = False,
) -> None:
    """Find the faults of an optimizer or surrogate, and any centre bias. A fault gives status 1."""
    from heurika.testing.findings import Findings

    examinations = {spec: _findings(spec, budget, seed) for spec in components}
    found: dict[str, list[Finding]] = {spec: [] for spec in components}
    for spec, findings in examinations.items():
        if not json:
            print(spec)
        for finding in findings:
            found[spec].append(finding)
            if not json:
                print(f"  {finding}", flush=True)
    every = Findings(finding for findings in found.values() for finding in findings)
    failed = any(finding.status == "failed" for finding in every)
    if json:
        listed = {spec: list(map(asdict, findings)) for spec, findings in found.items()}
        print_json({"passed": not failed, "findings": listed})
    else:
        print(every.verdict)
    if failed:
        raise Exit(1)


def _findings(spec: str, budget: int | None, seed: int) -> "Iterator[Finding]":
    from heurika.cli.scaffold import KINDS, located
    from heurika.core.errors import unknown
    from heurika.plugins.lookup import component, host_of, optimizer_names, surrogate_names
    from heurika.plugins.registry import installed
    from heurika.plugins.specs import from_file, is_file_spec, split_spec
    from heurika.testing.checking import optimizer_findings, surrogate_findings

    spec = located(spec, KINDS)
    name, _ = split_spec(spec)
    if is_file_spec(name):
        cls = from_file(name)
        is_surrogate = hasattr(cls, "get_params")
    elif name in (known := optimizer_names() + surrogate_names()):
        cls, is_surrogate = None, name not in optimizer_names()
    elif name in installed().names("operator"):
        cls, is_surrogate = component("operator", name), False
    else:
        raise unknown("optimizer or surrogate", name, known, "heurika list shows all")
    if is_surrogate:
        return surrogate_findings(spec, seed)
    if isinstance(cls, type) and (host := host_of(cls)):
        print(f"an operator is checked in an optimizer, here as {host}{name}", file=sys.stderr)
        settings = spec.removeprefix(name)
        spec = host + name + (f"({settings[1:]})" if settings.startswith(":") else settings)
    return optimizer_findings(spec, budget, seed)

"""The kinds of result, and the module that presents each.

Each module has ``summary(result)``: a short `Page`, which a notebook shows. One that has figures
has ``pictures(result, **options)``, the main one first. One that writes a folder is a `Report`.
"""

from importlib import import_module
from inspect import signature
from types import ModuleType
from typing import Any, Protocol, cast

import pandas as pd

from heurika.core.errors import InputError, unknown
from heurika.report.page import Page, Picture

#: By name, so that one kind does not load what the others need.
_MODULES = {
    "heurika.anomaly.analysis.Anomalies": "anomalies",
    "heurika.anomaly.distributions.Bags": "bags",
    "heurika.bench.results.Benchmark": "benchmark.page",
    "heurika.core.result.Result": "search",
    "heurika.datasets.description.Description": "description",
    "heurika.datasets.table.Table": "table",
    "heurika.models.explanation.Explanation": "explanation",
    "heurika.models.model.Model": "model",
    "heurika.models.sweep.Sweep": "sweep",
    "heurika.planning.plan.Plan": "plan",
    "heurika.testing.findings.Findings": "findings",
    "heurika.tuning.compare.Comparison": "comparison",
    "heurika.tuning.selection.Selection": "selection",
    "heurika.tuning.tuned.Tuned": "tuning",
}


class Report(Protocol):
    """``FILES`` names all that such a result can write, apart from its page."""

    FILES: tuple[str, ...]

    def tables(self, result: Any) -> dict[str, pd.DataFrame]: ...

    def page(self, result: Any, pictures: dict[str, Picture]) -> Page: ...


def report_of(cls: type) -> Report:
    if not hasattr(module := _module(cls), "FILES"):
        raise InputError(
            "a report is written of the result of tune, compare, select, anomalies or suggest, "
            f"not of a {cls.__name__}"
        )
    return cast(Report, module)


def summary_of(result: Any) -> Page:
    return cast(Page, _module(type(result)).summary(result))


def pictures_of(result: Any, options: dict[str, Any]) -> dict[str, Picture]:
    """A result's figures by name, not yet drawn. An option that is None counts as not given."""
    pictures: Any = getattr(_module(type(result)), "pictures", lambda _: {})
    given = {name: value for name, value in options.items() if value is not None}
    _, *known = signature(pictures).parameters
    for name in given.keys() - known:
        raise unknown("option", name, known, f"for the figures of {type(result).__name__}")
    return cast(dict[str, Picture], pictures(result, **given))


def _module(cls: type) -> ModuleType:
    for base in cls.__mro__:
        if name := _MODULES.get(f"{base.__module__}.{base.__name__}"):
            return import_module(f"heurika.report.{name}")
    raise InputError(f"expected a result, such as that of tune or minimize, not a {cls.__name__}")

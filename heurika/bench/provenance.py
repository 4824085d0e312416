"""What it takes to repeat a benchmark, and to notice that something in it has changed."""

import hashlib
import inspect
import linecache
import platform
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from heurika.bench.problem import Problem
from heurika.core.optimizer import Optimizer
from heurika.plugins.registry import installed


def describe_optimizer(optimizer: Optimizer) -> dict[str, Any]:
    """Its name, its settings, and a digest of the files or notebook cells that define it."""
    classes = [cls for cls in type(optimizer).__mro__ if cls not in Optimizer.__mro__]
    methods = [inspect.getattr_static(cls, "search") for cls in classes]
    files = [method.__code__.co_filename for method in methods if inspect.isfunction(method)]
    for file in files:
        linecache.checkcache(file)
    return optimizer.spec() | {"code": _digest([linecache.getlines(file) for file in files])}


def describe_problem(problem: Problem, budget: int) -> dict[str, Any]:
    """Its size, its optimum, and a digest of its values at a few points."""
    return {
        "dimensions": problem.search_space.dimensions,
        "budget": budget,
        "optimum": None if problem.optimum is None else float(f"{problem.optimum:.15g}"),
        "function": _fingerprint(problem),
    }


def versions(names: Iterable[str]) -> dict[str, str]:
    """Those of Python, the numerical libraries, and the plugins that offer these names."""
    offers = installed().offers
    plugins = {o.plugin for name in names for kind in offers.values() for o in kind.get(name, ())}
    found = {"python": platform.python_version(), "platform": platform.platform()}
    for package in ("heurika", "numpy", "scipy", "scikit-learn", "ioh", *sorted(plugins)):
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found


def _fingerprint(problem: Problem) -> str:
    def probe() -> str:
        trials = problem.solve("random", budget=3, seed=0).history
        # Few digits, since the last ones differ between processors.
        return _digest([f"{number:.5g}" for number in (*trials.values, *trials.violations)])

    try:
        first = probe()
        return first if first == probe() else "noisy"
    except Exception:  # three failures prove nothing; a real fault ends the first run
        return "failing"


def _digest(content: object) -> str:
    return hashlib.sha256(repr(content).encode()).hexdigest()[:10]

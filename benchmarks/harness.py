"""What the benchmarks share: timing, tables, and where the larger tables of data are.

A benchmark is a module with a function ``run()`` that returns a list of `Table`.
"""

import json
import os
import platform
import re
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any


@dataclass
class Table:
    """Figures with the method that gave them. Cells are shown as they are, floats to 3 digits."""

    title: str
    method: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]

    def markdown(self) -> str:
        method = " ".join(self.method.split())
        return f"## {self.title}\n\n{method}\n\n{grid(self.header, self.rows)}\n"


def grid(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(_cell, line)) + " |" for line in lines)


def _cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.3g}"


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The median time of some work."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def data_file(name: str) -> Path:
    """A public table that is not part of the project, from the folder that HEURIKA_DATA names."""
    folder = Path(os.environ.get("HEURIKA_DATA", "data"))
    for path in folder.rglob(name):
        return path
    raise FileNotFoundError(f"{name} is not under {folder}; set HEURIKA_DATA to its folder")


def cached(key: str, work: Callable[[], Any]) -> Any:
    """A slow peer's result, kept as JSON in the folder that HEURIKA_CACHE names."""
    path = Path(os.environ.get("HEURIKA_CACHE", ".cache"), f"{key}.json")
    if not path.exists():
        text = json.dumps(work())
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return json.loads(path.read_text())


def machine(packages: Sequence[str] = ("numpy", "scipy", "scikit-learn", "numba")) -> str:
    """The hardware and the versions, in a sentence."""
    details = Path("/proc/cpuinfo")
    models = re.findall(r"model name\s*: (.*)", details.read_text()) if details.exists() else []
    return (
        f"Measured on {models[0] if models else platform.machine()}, {os.cpu_count()} cores, "
        f"{platform.system()}, with Python {platform.python_version()}, "
        f"{', '.join(f'{package} {version(package)}' for package in packages)}."
    )

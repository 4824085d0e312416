"""Each command as a whole process, on inputs of the usual size and on far larger ones."""

import os
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Table, verdict

#: Rows and descriptors of the tables that the commands name.
SHAPES = [(100, 8), (1000, 8), (10_000, 8), (300, 500), (25_000, 8)]
FUNCTIONS = """
def sphere(x): return ((x - 1) ** 2).sum()
def model(kind, rate, depth): return (rate - 0.1) ** 2 + abs(depth - 7) + (kind != "b")
"""
MIXED = "--space kind=a,b,c --space rate=1e-4:1:log --space depth=1:20:int"
COMMANDS = f"""
tune 100x8.csv --out small
tune 1000x8.csv
tune 10000x8.csv --out large
tune 300x500.csv --out wide
tune 1000x8.csv --model svr --optimizer ga
tune 10000x8.csv --model svr --optimizer ga
tune 1000x8.csv --model svr:kernel=polynomial
tune 10000x8.csv --model elm --optimizer grid --group x7
compare 100x8.csv
compare 1000x8.csv
select 100x8.csv
select 300x500.csv
anomalies 100x8.csv --out few
anomalies 1000x8.csv --out many
describe 100x8.csv
describe 25000x8.csv
predict small 100x8.csv
predict large 25000x8.csv --out predicted
explain small 100x8.csv
explain large 100x8.csv --out explained
sweep large --vary x0 --out swept
export large --out exported
minimize functions.py:sphere --space -5:5 --dimensions 10
minimize functions.py:sphere --space -5:5 --dimensions 1000
minimize functions.py:sphere --space -5:5 --dimensions 1000 --optimizer gsa
minimize functions.py:sphere --space -5:5 --dimensions 1000 --optimizer cmaes
minimize functions.py:model {MIXED} --budget 300
ask --journal lab.db {MIXED} --count 50
list
new my-wolf
check my-wolf
bench my-wolf de gsa --dimensions 10 --runs 10 --out bench
"""
REFUSED = """
tune 25000x8.csv --model svr
anomalies 10000x8.csv
describe 600MB.csv
minimize functions.py:sphere --space -5:5 --dimensions 1000000000
minimize functions.py:sphere --space -5:5 --dimensions 30 --optimizer grid
"""
PEAK = """
import pathlib, resource, subprocess, sys
status = subprocess.call(sys.argv[1:])
pathlib.Path("peak").write_text(str(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))
sys.exit(status)
"""
MEMORY_CAP = 2 * 10**9


def write_table(folder: Path, rows: int, descriptors: int) -> str:
    rng, name = np.random.default_rng(7), f"{rows}x{descriptors}.csv"
    X = pd.DataFrame(rng.uniform(-2, 2, (rows, descriptors))).add_prefix("x")
    X["x7"] = X["x7"].round(1)
    X["y"] = np.sin(2 * X["x0"]) + X["x1"] * X["x2"] + 0.2 * rng.normal(size=rows)
    np.savetxt(folder / name, X, "%.5f", ",", header=",".join(X.columns), comments="")
    return name


def write_formulas(folder: Path) -> str:
    rng = np.random.default_rng(7)
    shares = rng.uniform(0.05, 0.95, (10_000, 2)).round(3)
    formulas = [f"Pb{a}Ba{1 - a:.3f}Zr{b}Ti{1 - b:.3f}O3" for a, b in shares]
    table = pd.DataFrame({"formula": formulas, "y": rng.normal(size=len(formulas))})
    table.to_csv(folder / "formulas.csv", index=False)
    return "formulas.csv"


def write_inputs(folder: Path) -> None:
    for shape in SHAPES:
        write_table(folder, *shape)
    (folder / "functions.py").write_text(FUNCTIONS)
    with (folder / "600MB.csv").open("wb") as sparse:
        sparse.truncate(600 * 10**6)


def measure(arguments: list[str], folder: Path, **options) -> tuple[int, float, float]:
    """The exit status, the seconds, and the peak megabytes of the largest process."""
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    # Through a small process, since a child inherits the peak of the one that forks it.
    timed = [sys.executable, "-S", "-c", PEAK, *map(str, arguments)]
    status = subprocess.run(timed, cwd=folder, **quiet, **options).returncode
    return status, time.perf_counter() - start, int((folder / "peak").read_text()) * 1024 / 1e6


def heurika(line: str) -> list[str]:
    return [str(Path(sys.executable).with_name("heurika")), *shlex.split(line)]


def cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))


def run() -> list[Table]:
    done, refused = [], []
    with tempfile.TemporaryDirectory() as name:
        write_inputs(folder := Path(name))
        for line in COMMANDS.strip().splitlines():
            status, seconds, megabytes = measure(heurika(line), folder)
            assert status == 0, line
            done.append([f"`{line.replace(MIXED, '--space ...')}`", seconds, round(megabytes)])
        for line in REFUSED.strip().splitlines():
            status, seconds, _ = measure(heurika(line), folder, preexec_fn=cap_memory)
            refused.append([f"`{line}`", seconds, verdict(status == 2)])
    method = f"""Whole processes at their defaults, which use up to {os.cpu_count()} cores. Memory
        is the peak of the largest process. A table's name gives its rows and descriptors; they are
        random, with a smooth target."""
    limits = f"""Input past a limit, with memory capped at {MEMORY_CAP / 1e9:g} GB. The target is
        one line and exit status 2."""
    return [
        Table("Commands, small and large", method, ["Command", "Seconds", "MB"], done),
        Table("Refusals", limits, ["Command", "Seconds", ""], refused),
    ]

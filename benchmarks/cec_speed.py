"""The time of a benchmark's run on CEC 2017 in 30 dimensions, and its memory."""

import time
import tracemalloc
from pathlib import Path

import mealpy
import minionpy
import opfunu

import heurika as hk
from benchmarks.harness import Table, verdict
from heurika.bench.run import run_once
from heurika.plugins.lookup import get_optimizer

WOLF = Path(__file__).parents[1] / "examples/plugins/grey-wolf/src/grey_wolf/optimizer.py"
DIMENSIONS, WOLVES = 30, 30
#: Every third, so that each of the four kinds has its share.
FUNCTIONS = range(3, 31, 3)


def microseconds(work, evaluations):
    start = time.process_time()
    work()
    return 1e6 * (time.process_time() - start) / evaluations


def ours(optimizer, number, budget):
    (problem,) = hk.suite("cec2017", dimensions=DIMENSIONS, functions=number)
    run_once(optimizer, problem, 1000, 0, False)  # loads the data and any compiled loops
    return microseconds(lambda: run_once(optimizer, problem, budget, 0, False), budget)


def mealpy_with_opfunu(number, budget):
    function = getattr(opfunu.cec_based.cec2017, f"F{number - 1}2017")(ndim=DIMENSIONS)  # no F2
    bounds = mealpy.FloatVar(function.lb, function.ub)
    problem = {"bounds": bounds, "obj_func": function.evaluate, "log_to": None}
    model = mealpy.GWO.OriginalGWO(epoch=budget // WOLVES - 1, pop_size=WOLVES)
    return microseconds(lambda: model.solve(problem, seed=0), budget)


def minion(number, budget):
    function, calls = minionpy.CEC2017Functions(number, DIMENSIONS), []

    def counted(X):
        calls.append(len(X))
        return function(X)

    settings = {"algo": "LSRTDE", "maxevals": budget, "seed": 0}
    search = minionpy.Minimizer(counted, function.bounds, **settings)
    return microseconds(search.optimize, 1) / sum(calls)  # it may stop early, once it has converged


def peak_megabytes(budget):
    (problem,) = (each for each in hk.suite("classic", dimensions=1000) if "sphere" in each.name)
    tracemalloc.start()
    run_once(get_optimizer("de:population=100"), problem, budget, 0, False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def run():
    wolf, lsrtde = get_optimizer(f"{WOLF}:GreyWolf"), hk.LSRTDE()
    pairs = [
        (
            *(ours(wolf, number, 30_000), mealpy_with_opfunu(number, 3000)),
            *(ours(lsrtde, number, 300_000), minion(number, 300_000)),
        )
        for number in FUNCTIONS
    ]
    wolves, theirs, evolution, compiled = (
        sum(each) / len(each) for each in zip(*pairs, strict=True)
    )
    faster, slower = theirs / wolves, evolution / compiled
    speed = Table(
        "A benchmark's runs",
        """Processor time an evaluation, the function included, as `bench` does a run: the mean over
        F3, F6, ... F30 of CEC 2017 in 30 dimensions. The wolves are 30; mealpy has 3,000
        evaluations and ours 30,000. Both L-SRTDEs have 300,000.""",
        ["Work", "heurika, µs", "Peer", "Peer, µs", "Ratio", "Target", ""],
        [
            [
                *("The grey wolf plugin", wolves, "mealpy with opfunu", theirs),
                *(f"{faster:.1f} times as fast", "20", verdict(faster >= 20)),
            ],
            [
                *("`lsrtde`", evolution, "minionpy's C++", compiled),
                *(f"{slower:.2f} times as long", "1.25", verdict(slower <= 1.25)),
            ],
        ],
    )
    memory = Table(
        "A run's memory",
        "The most that one run of `de` allocates, on a sphere in 1,000 dimensions.",
        ["Evaluations", "MB"],
        [[f"{budget:,}", peak_megabytes(budget)] for budget in (5000, 50_000)],
    )
    return [speed, memory]

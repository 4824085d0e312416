"""Gravitational search against its paper, and its defaults against the paper's settings."""

import numpy as np

import heurika as hk
from benchmarks.harness import Table, verdict
from heurika.bench.suites import classic

RUNS, DIMENSIONS, BUDGET = 30, 30, 50_000

#: Medians of the best so far, from Rashedi, Nezamabadi-pour and Saryazdi (2009).
PUBLISHED = {
    "f01-sphere": 7.1e-11,
    "f05-rosenbrock": 25.18,
    "f09-rastrigin": 14.42,
    "f10-ackley": 6.9e-6,
}
WITHIN_A_FIFTH = ("f05-rosenbrock", "f09-rastrigin")


def problems(shifted: bool) -> list[hk.Problem]:
    return [each for each in classic.suite(DIMENSIONS, shifted) if each.name in PUBLISHED]


def as_published(problem: hk.Problem) -> hk.GSA:
    half_width = np.ptp(problem.space[0]) / 2
    return hk.GSA(agents=50, g0=100 / half_width, alpha=20)


def errors(problem: hk.Problem, optimizer: hk.GSA) -> list[float]:
    return [problem.solve(optimizer, budget=BUDGET, seed=seed).value for seed in range(RUNS)]


def against_the_paper() -> Table:
    rows = []
    for problem in problems(shifted=False):
        published = PUBLISHED[problem.name]
        median = np.median(errors(problem, as_published(problem)))
        if problem.name in WITHIN_A_FIFTH:
            target, met = "within 20%", abs(median / published - 1) <= 0.2
        else:
            target, met = "no higher", median <= published
        rows.append([problem.name, published, median, target, verdict(met)])
    return Table(
        "Gravitational search against its paper",
        f"""Median error of {RUNS} runs in {DIMENSIONS} dimensions, with the paper's functions and
        settings: 50 agents, 1,000 iterations, G0 = 100 in the function's units, α = 20.""",
        ["Function", "Published", "`gsa`", "Target", ""],
        rows,
    )


def off_centre() -> Table:
    rows = []
    for problem in problems(shifted=True):
        found = errors(problem, hk.GSA())
        target = ["", ""]
        if problem.name == "f01-sphere":
            target = ["1e-8 in every run", verdict(max(found) <= 1e-8)]
        published = np.median(errors(problem, as_published(problem)))
        rows.append([problem.name, published, np.median(found), max(found), *target])
    return Table(
        "Gravitational search with the optimum off centre",
        f"The same functions, shifted. The error of {RUNS} runs of {BUDGET:,} evaluations.",
        ["Function", "Paper's settings, median", "Defaults, median", "Worst", "Target", ""],
        rows,
    )


def run() -> list[Table]:
    return [against_the_paper(), off_centre()]

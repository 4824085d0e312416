"""`auto` against pymoo's genetic algorithm, on tours, assignments and flow shops."""

import numpy as np
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.operators.crossover.ox import OrderCrossover
from pymoo.operators.mutation.inversion import InversionMutation
from pymoo.operators.sampling.rnd import PermutationRandomSampling

from benchmarks import peers
from benchmarks.harness import Table, cached, data_file, verdict
from heurika.bench.problem import Problem
from heurika.bench.suites.combinatorial import orderings

SEEDS = range(2)
POPULATION = 20
BEST_KNOWN = {
    "eil51.tsp": 426,
    "berlin52.tsp": 7542,
    "kroA100.tsp": 21282,
    "nug12.dat": 578,
    "tai25a.dat": 1167256,
    "nug30.dat": 6124,
    "ta001.fsp": 1278,
    "ta021.fsp": 2297,
    "ta041.fsp": 2991,
}


def pymoo_ga(problem: Problem, budget: int, seed: int) -> np.ndarray:
    operators = {"crossover": OrderCrossover(), "mutation": InversionMutation()}
    algorithm = GA(POPULATION, sampling=PermutationRandomSampling(), **operators)
    return peers.pymoo_run(algorithm, problem, budget, seed)


SEARCHERS = ("auto", "ga", "pymoo GA")


def gaps_of(searcher: str) -> list[float]:
    """On each problem, in per cent."""

    def lowest(name: str, seed: int) -> float:
        (problem,) = orderings(file=str(data_file(name)))
        job = problem, 1000 * problem.search_space.dimensions, seed
        if searcher == "pymoo GA":
            return cached(f"orderings/pymoo-{name}-{seed}", lambda: float(pymoo_ga(*job)[-1]))
        return peers.heurika(searcher, *job)[-1]

    return [
        100 * (np.mean([lowest(name, seed) for seed in SEEDS]) / best - 1)
        for name, best in BEST_KNOWN.items()
    ]


def run() -> list[Table]:
    gaps = dict(zip(BEST_KNOWN, np.transpose(list(map(gaps_of, SEARCHERS))), strict=True))
    gaps["**Mean**"] = means = np.mean(list(gaps.values()), axis=0)
    rows = [[name, *(f"{gap:.2f}" for gap in row), ""] for name, row in gaps.items()]
    ratio = means[0] / means[-1]
    rows[-1][-1] = f"{ratio:.2f} of pymoo's; a third: {verdict(ratio <= 1 / 3)}"
    method = f"""The gap to the best known value, in per cent, after 1,000 evaluations an item; the
        mean of {len(SEEDS)} seeds.
        The files are three tours of TSPLIB, three assignments of QAPLIB
        and three of Taillard's flow shops. Every optimizer sees only values. pymoo's GA has order
        crossover, inversion, no duplicates, and {POPULATION} members, the best of 20, 100 and 200.
        That choice, and all tuning of ours, was made on generated problems of the same kinds."""
    return [Table("Orderings", method, ["Problem", *SEARCHERS, "Target"], rows)]

"""What a search costs beyond its function, and how long the package takes to start."""

import math
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cmaes
import numpy as np
import optuna
import pygad
from niapy.algorithms.basic import GravitationalSearchAlgorithm, ParticleSwarmAlgorithm
from niapy.problems import Problem as NiaPyProblem
from niapy.task import Task as NiaPyTask
from pymoo.algorithms.soo.nonconvex.ga import GA as PymooGA
from pymoo.optimize import minimize as pymoo_minimize
from pymoo.problems.functional import FunctionalProblem
from scipy.optimize import differential_evolution

import heurika as hk
from benchmarks.harness import Table, seconds, verdict
from benchmarks.searchers import suggest

DIMENSIONS, BUDGET, REPEATS = 10, 6000, 3
SHORT_BUDGET = 1500  # before CMA-ES has converged, so that neither side restarts
BOUNDS = [(-4.0, 6.0)] * DIMENSIONS
MIXED = hk.Space(
    {
        "rate": hk.Real(1e-5, 1, log=True),
        "share": hk.Real(0, 1),
        "depth": hk.Integer(1, 20),
        "width": hk.Integer(8, 512, log=True),
        "kind": hk.Choice(["a", "b", "c"]),
    }
)
SMALL_SEARCH = "import heurika as hk; hk.minimize(lambda x: x @ x, [(-4, 6)] * 2, budget=200)"
LIBRARIES = "import numpy.random, pluggy, pydantic; pydantic.create_model('M', x=(int, 0))()"

#: Runs one whole search of the function that it is given.
Runner = Callable[[Callable], object]


def sphere(x):
    return x.dot(x)


def spheres(X):
    return np.einsum("ij,ij->i", X, X)


def mixed(rate, share, depth, width, kind):
    return abs(math.log(rate * width)) + (share - depth / 30) ** 2 + (kind != "b")


def overhead(search: Runner, function: Callable, repeats: int = REPEATS) -> float:
    """Microseconds a candidate, less what the same calls of the function take alone."""
    calls = []

    def recorded(*args, **params):
        calls.append((args, params))
        return function(*args, **params)

    search(recorded)  # which also warms up
    candidates = sum(len(args[0]) if function is spheres else 1 for args, _ in calls)

    def alone():
        for args, params in calls:
            function(*args) if args else function(**params)

    extra = seconds(lambda: search(function), repeats) - seconds(alone, repeats)
    return 1e6 * extra / candidates


def ours(optimizer, space=BOUNDS, budget=BUDGET, **options) -> Runner:
    return lambda f: hk.minimize(f, space, optimizer=optimizer, budget=budget, seed=0, **options)


def pygad_ga(f):
    pygad.GA(
        num_generations=BUDGET // 100,
        sol_per_pop=100,
        num_parents_mating=50,
        num_genes=DIMENSIONS,
        fitness_func=lambda search, x, row: -f(x),
        random_seed=0,
        suppress_warnings=True,
    ).run()


def pymoo_ga(f):
    low, high = np.transpose(BOUNDS)
    problem = FunctionalProblem(DIMENSIONS, f, xl=low, xu=high)
    pymoo_minimize(problem, PymooGA(), ("n_eval", BUDGET), seed=0)


def niapy(algorithm, f):
    class Wrapped(NiaPyProblem):
        def _evaluate(self, x):
            return f(x)

    algorithm(seed=0).run(NiaPyTask(Wrapped(DIMENSIONS, *BOUNDS[0]), max_evals=BUDGET))


def scipy_de(f, **options):
    generations = BUDGET // (15 * DIMENSIONS) - 1
    differential_evolution(f, BOUNDS, maxiter=generations, tol=0, polish=False, rng=0, **options)


def scipy_de_vectorized(f):
    scipy_de(lambda X: f(X.T), vectorized=True, updating="deferred")


def cmaes_cma(f, budget):
    search = cmaes.CMA(np.ones(DIMENSIONS), 2.0, bounds=np.array(BOUNDS), seed=0)
    for _ in range(budget // search.population_size):
        points = [search.ask() for _ in range(search.population_size)]
        search.tell([(x, f(x)) for x in points])


def optuna_search(sampler, budget: int) -> Runner:
    def search(f):
        study = optuna.create_study(sampler=sampler(seed=0))
        axes = MIXED.parameters.items()
        study.optimize(lambda t: f(**{n: suggest(t, n, axis) for n, axis in axes}), n_trials=budget)

    return search


def row(work: str, peers: dict[str, float], own: float, target: float) -> list:
    ratio = min(peers.values()) / own
    theirs = ", ".join(f"{name} {cost:,.1f}" for name, cost in peers.items())
    return [work, theirs, own, f"{ratio:.1f}×", f"{target}×", verdict(ratio >= target)]


def costs() -> list[tuple[str, dict[str, float], float, float]]:
    """For each optimizer: the peers' overheads, ours, and the target for their ratio."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    gsa, pso = (
        partial(niapy, each) for each in (GravitationalSearchAlgorithm, ParticleSwarmAlgorithm)
    )
    batched = ours("de", vectorized=True)
    drawn = optuna_search(optuna.samplers.RandomSampler, 1000)
    cases = [
        ("`ga`", sphere, ours("ga"), {"PyGAD": pygad_ga, "pymoo": pymoo_ga}, 10),
        ("`gsa`", sphere, ours("gsa"), {"NiaPy": gsa}, 10),
        ("`de`", sphere, ours("de"), {"scipy": scipy_de}, 10),
        ("`pso`", sphere, ours("pso"), {"NiaPy": pso}, 10),
        (
            "`cmaes`",
            sphere,
            ours("cmaes", budget=SHORT_BUDGET),
            {"cmaes": partial(cmaes_cma, budget=SHORT_BUDGET)},
            3,
        ),
        ("`de`, vectorized", spheres, batched, {"scipy": scipy_de_vectorized}, 4),
        ("`random`, named mixed space", mixed, ours("random", MIXED, 1000), {"Optuna": drawn}, 50),
    ]
    return [
        (work, {name: overhead(peer, f) for name, peer in peers.items()}, overhead(own, f, 15), aim)
        for work, f, own, peers, aim in cases
    ]


def per_evaluation() -> Table:
    return Table(
        "Overhead of a search",
        f"""Microseconds an evaluation of a whole search, less the function's own time. A
        {DIMENSIONS}-D sphere with {BUDGET:,} evaluations ({SHORT_BUDGET:,} for CMA-ES), each
        library at its default population (100 for PyGAD, which has none). The mixed space has two
        reals, two integers and a choice, and 1,000 trials.""",
        ["Optimizer", "Peers, µs", "heurika, µs", "Against the fastest", "Target", ""],
        [row(*cost) for cost in costs()],
    )


def tpe_and_bayes(budget: int, repeats: int) -> list[float]:
    searches = optuna_search(optuna.samplers.TPESampler, budget), ours("bayes", MIXED, budget)
    return [overhead(search, mixed, repeats) for search in searches]


def per_trial() -> Table:
    rows = []
    for budget, repeats in (100, 5), (300, 3), (1000, 1):
        peer, own = tpe_and_bayes(budget, repeats)
        rows.append([budget, peer / 1000, own / 1000, f"{peer / own:.1f}×", verdict(own <= peer)])
    return Table(
        "Overhead of `bayes`",
        "Milliseconds a trial over a whole search of that mixed space. The target is no slower.",
        ["Trials", "Optuna TPE, ms", "`bayes`, ms", "Speed", ""],
        rows,
    )


def start_up_times() -> dict[str, float]:
    """Milliseconds, the peer's first."""
    commands = {
        "`import optuna`": [sys.executable, "-c", "import optuna"],
        "`import heurika` and a search of 200 evaluations": [sys.executable, "-c", SMALL_SEARCH],
        "numpy, pluggy and one pydantic model alone": [sys.executable, "-c", LIBRARIES],
        "`heurika --help`": [Path(sys.executable).with_name("heurika"), "--help"],
    }
    times = {work: [] for work in commands}
    for _ in range(8):  # in turn, so that a busy moment falls on all alike
        for work, command in commands.items():
            process = partial(subprocess.run, command, check=True, capture_output=True)
            times[work].append(seconds(process, repeats=1))
    return {work: 1000 * np.median(each[1:]) for work, each in times.items()}


def start_up() -> Table:
    (peer, theirs), *own = start_up_times().items()
    rows = [[work, cost, f"{theirs / cost:.1f}×", verdict(cost <= theirs)] for work, cost in own]
    rows[1][-1] = "what any search must load"
    return Table(
        "Start-up",
        "A whole process, as the median of 7 runs after a first. The target is no slower.",
        ["Work", "ms", "Speed", ""],
        [[peer, theirs, "", ""], *rows],
    )


def run() -> list[Table]:
    return [per_evaluation(), per_trial(), start_up()]

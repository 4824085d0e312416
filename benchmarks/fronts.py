"""`nsga2` against pymoo's NSGA-II, by the hypervolume of what each finds."""

import moocore
import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.optimize import minimize as pymoo_minimize
from pymoo.problems import get_problem

import heurika as hk
from benchmarks.harness import Table, verdict

RUNS, BUDGET = 11, 15_000

#: Each problem's reference point, a little beyond the far corner of its true front.
REFERENCES = {
    "zdt1": [1.1, 1.1],
    "zdt2": [1.1, 1.1],
    "zdt3": [1.1, 1.1],
    "dtlz2": [1.1, 1.1, 1.1],
    "tnk": [1.2, 1.2],
}


def ours(name: str, seed: int) -> float:
    problem = get_problem(name)
    limits = [lambda X: problem.evaluate(X, return_values_of=["G"])]
    result = hk.minimize(
        lambda X: problem.evaluate(X, return_values_of=["F"]),
        np.column_stack(problem.bounds()),
        vectorized=True,
        objectives=problem.n_obj,
        constraints=limits if problem.has_constraints() else [],
        optimizer="nsga2",
        budget=BUDGET,
        seed=seed,
    )
    return result.hypervolume(REFERENCES[name])


def theirs(name: str, seed: int) -> float:
    # pymoo returns its last population; score all that it evaluated, as for ours.
    feasible = []

    def keep(algorithm):
        values, violations = algorithm.off.get("F", "CV")
        feasible.append(values[violations[:, 0] <= 0])

    pymoo_minimize(get_problem(name), NSGA2(), ("n_eval", BUDGET), seed=seed, callback=keep)
    return moocore.hypervolume(np.vstack(feasible), ref=REFERENCES[name])


def run() -> list[Table]:
    rows = []
    for name in REFERENCES:
        peer, own = (np.median([f(name, seed) for seed in range(RUNS)]) for f in (theirs, ours))
        figures = [f"{figure:.4f}" for figure in (peer, own, own / peer)]
        rows.append([name.upper(), *figures, "0.995", verdict(own >= 0.995 * peer)])
    return [
        Table(
            "Several objectives",
            f"""Hypervolume of every feasible candidate that a run evaluated; higher is better.
            Median of {RUNS} runs of {BUDGET:,} evaluations, both at their defaults, on pymoo's
            problems. The reference point is 1.1 in each objective, and 1.2 for TNK, which has two
            constraints.""",
            ["Problem", "pymoo NSGA-II", "`nsga2`", "Ratio", "Target", ""],
            rows,
        )
    ]

"""How a benchmark's runs close in on the optimum as their evaluations go by."""

import numpy as np
import pandas as pd

from heurika.bench.problem import PRECISION
from heurika.bench.results import Benchmark
from heurika.bench.run import checkpoints
from heurika.core.arrays import Floats

TARGETS = 51


def gaps_and_targets(result: Benchmark, problem: str) -> tuple[Floats, Floats]:
    """The distance of each curve from the optimum, and the distances that count as targets.

    These are BBOB's, from 100 down to 1e-8. Where the optimum is unknown, the best value of any run
    stands for it, and the targets fall over four decades from the gap of a typical first trial.
    """
    curves = result.curves[problem]
    finite = np.isfinite(curves)
    if result.setup.problems[problem].has_optimum or not finite.any():
        return curves, np.geomspace(100, PRECISION, TARGETS)
    gaps = curves - curves.min()
    first = np.where(finite, gaps, -np.inf).max(axis=2)[finite.any(axis=2)]
    return gaps, (np.median(first) or 1.0) * np.geomspace(1, 1e-4, TARGETS)


def quartiles(result: Benchmark, problem: str) -> Floats:
    """Of the gaps over the runs, no lower than the last target: (3, optimizers, checkpoints)."""
    gaps, targets = gaps_and_targets(result, problem)
    return np.asarray(np.maximum(_quartiles(gaps), targets[-1]))


def target_shares(result: Benchmark) -> pd.DataFrame:
    """The share of all problems' targets that each optimizer has reached, by evaluations."""
    shares = []
    for name, problem in result.setup.problems.items():
        gaps, targets = gaps_and_targets(result, name)
        reached = TARGETS - targets[::-1].searchsorted(gaps)
        share = reached.mean(axis=1).T / TARGETS
        shares.append(pd.DataFrame(share, checkpoints(problem.budget), result.optimizers))
    evaluations = np.unique(np.concatenate([share.index for share in shares]))
    total: pd.DataFrame = sum(share.reindex(evaluations, method="ffill") for share in shares)
    return (total / len(shares)).rename_axis("evaluations")


def curve_table(result: Benchmark) -> pd.DataFrame:
    """The quartiles and the mean of the errors, by problem, optimizer and evaluations."""
    tables = []
    for problem, curves in result.curves.items():
        steps = checkpoints(result.setup.problems[problem].budget)
        low, median, high = _quartiles(curves)
        columns = {"median": median, "q1": low, "q3": high, "mean": curves.mean(axis=1)}
        index = pd.MultiIndex.from_product([[problem], result.optimizers, steps])
        tables.append(pd.DataFrame({name: each.ravel() for name, each in columns.items()}, index))
    return pd.concat(tables).rename_axis(["problem", "optimizer", "evaluations"])


def _quartiles(curves: Floats) -> Floats:
    # Without interpolation, since a run that has nothing feasible yet is at infinity.
    low, high = np.quantile(curves, [0.25, 0.75], axis=1, method="nearest")
    return np.array([low, np.median(curves, axis=1), high])

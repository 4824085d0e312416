"""The solver of support vector regression, as a plain function on arrays."""

import math
from typing import NamedTuple

import numpy as np

from heurika.core.arrays import Floats
from heurika.surrogates.solvers.compiling import compiled
from heurika.surrogates.solvers.svr_active_set import MAX_FREE, improve_free_set
from heurika.surrogates.solvers.svr_dual import survey
from heurika.surrogates.solvers.svr_pairs import improve_pairs

#: Compiled code is deaf to Ctrl-C, so it comes back after so many multiplications.
WORK_AT_ONCE = 1e8


class Solution(NamedTuple):
    """The coefficients β, the residuals y − Kβ of every row, and the intercept."""

    beta: Floats
    residuals: Floats
    intercept: float


def solve_svr(
    gram: Floats,
    y: Floats,
    bounds: Floats,
    epsilon: float,
    tolerance: float,
    limit: float,
    convex: bool = True,
    start: Solution | None = None,
) -> Solution | None:
    """Solve to a ``tolerance`` in the units of y, or give None after ``limit`` multiplications.

    A row's bound is C times its weight, so a bound of 0 holds it out. Unless the kernel is
    positive semi-definite (``convex``), the solution is a local one.

    >>> solution = solve_svr(np.eye(2), np.array([0.0, 4.0]), np.full(2, 9.0), 0.5, 1e-6, 1e6)
    >>> solution.beta.round(5).tolist(), round(solution.intercept, 5)
    ([-1.5, 1.5], 2.0)
    """
    beta = np.zeros(len(y)) if start is None else start.beta.copy()
    residuals = (y if start is None else start.residuals).astype(float)
    problem, state = (gram, bounds, epsilon, tolerance, convex), (beta, beta.copy(), residuals)
    work = on_pairs = 0.0
    while work < limit:
        intercept, work, on_pairs = _iterate(*problem, *state, work, on_pairs, float(limit))
        if not math.isnan(intercept):
            return Solution(beta, residuals, intercept)
    return None


@compiled
def _iterate(
    gram: Floats,
    bounds: Floats,
    epsilon: float,
    tolerance: float,
    convex: bool,
    beta: Floats,
    settled: Floats,
    residuals: Floats,
    work: float,
    on_pairs: float,
    limit: float,
) -> tuple[float, float, float]:
    """The intercept, or NaN if it is not solved yet; the work so far; and that since a free set."""
    rows, pause = np.empty(len(beta), np.intp), min(limit, work + WORK_AT_ONCE)
    while work < pause:
        gap, intercept, size, free, count = survey(
            gram, bounds, epsilon, beta, settled, residuals, rows
        )
        if not 1e-16 * size <= tolerance:  # rounding would decide the answer
            return np.nan, limit, on_pairs
        if gap <= tolerance:
            return intercept, work, on_pairs
        work += len(beta) * (count + 10) + 10_000
        # Pairs get about as much work as factorising the free set would take, and then yield.
        if convex and on_pairs > 0.05 * free**3 and free < MAX_FREE:
            work += improve_free_set(
                gram, bounds, epsilon, beta, settled, residuals, intercept, tolerance, limit - work
            )
            on_pairs = 0.0
        else:
            goal, steps = max(0.9 * tolerance, 1e-5 * gap), 6 * count
            steps = improve_pairs(
                gram, bounds, epsilon, beta, residuals, rows[:count], intercept, gap, goal, steps
            )
            spent = (steps + 1) * (count + 150)
            work, on_pairs = work + spent, on_pairs + spent
    return np.nan, work, on_pairs

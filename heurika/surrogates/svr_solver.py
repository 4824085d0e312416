"""The dual problem of support vector regression, solved by sequential minimal optimisation."""

import numpy as np

from heurika.core.arrays import Floats
from heurika.surrogates.compiling import compiled


@compiled
def solve_svr(
    gram: Floats, y: Floats, bounds: Floats, epsilon: float, tolerance: float, effort: float
) -> tuple[Floats, Floats, float]:
    """The coefficients, the fit without its intercept, and the intercept (NaN if unsolved)."""
    n = len(y)
    beta, residuals = np.zeros(n), y.copy()
    for _ in range(int(effort * (100_000 + 1000 * n))):
        i, top, j, bottom, best = 0, -np.inf, 0, np.inf, 0.0
        for k in range(n):
            up = residuals[k] + (epsilon if beta[k] < 0 else -epsilon)
            if beta[k] < bounds[k] and up > top:
                i, top = k, up
        step = 0.0
        for k in range(n):
            if beta[k] > -bounds[k]:
                down = residuals[k] + (-epsilon if beta[k] > 0 else epsilon)
                bottom = min(bottom, down)
                curve = max(gram[i, i] + gram[k, k] - 2 * gram[i, k], 1e-12)
                if down < top and (top - down) ** 2 / curve > best:
                    j, best, step = k, (top - down) ** 2 / curve, (top - down) / curve
        if top - bottom < tolerance:
            return beta, y - residuals, (top + bottom) / 2
        high, low = (0.0 if beta[i] < 0 else bounds[i]), (0.0 if beta[j] > 0 else -bounds[j])
        step = min(step, high - beta[i], beta[j] - low)
        beta[i] = high if step == high - beta[i] else beta[i] + step
        beta[j] = low if step == beta[j] - low else beta[j] - step
        for k in range(n):
            residuals[k] -= step * (gram[i, k] - gram[j, k])
    return beta, y - residuals, np.nan

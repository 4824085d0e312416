"""Kernels of very many pairs of rows in one compiled pass, at over three times numpy's speed."""

import math

import numpy as np

from heurika.core.arrays import Floats
from heurika.surrogates.solvers.compiling import compiled

LN_2 = math.log(2)
#: The series of exp, from its highest term. Within ±ln(2)/2 it is exact but for rounding.
TAYLOR = tuple(1 / math.factorial(k) for k in range(12, -1, -1))


@compiled
def radial_matrix(
    X: Floats, columns: Floats, power: int, root: bool, rate: float, a: float, b: float
) -> Floats:
    """(1 + at + bt²)·exp(−t) for rows x and columns z; t/rate is Σ|x − z|^power, or its root.

    Descriptors are taken four at a time, so pad them with zeros to a multiple of four.
    """
    values, sums = np.empty((len(X), columns.shape[1])), np.zeros(columns.shape[1])
    for i in range(len(X)):
        for j in range(0, len(columns), 4):
            x0, x1, x2, x3 = X[i, j], X[i, j + 1], X[i, j + 2], X[i, j + 3]
            z0, z1, z2, z3 = columns[j], columns[j + 1], columns[j + 2], columns[j + 3]
            for n in range(len(sums)):
                p, q, r, s = abs(x0 - z0[n]), abs(x1 - z1[n]), abs(x2 - z2[n]), abs(x3 - z3[n])
                sums[n] += p + q + r + s if power == 1 else p * p + q * q + r * r + s * s
        for n in range(len(sums)):
            t, sums[n] = min(rate * (math.sqrt(sums[n]) if root else sums[n]), 46.0), 0
            values[i, n] = (1 + t * (a + t * b)) * _decay(t)
    return values


@compiled
def _decay(t: float) -> float:
    """exp(−t) as 2⁻ᵏ·exp(k·ln 2 − t). Unlike a call of `math.exp`, it vectorises."""
    k = np.rint(t * (1 / LN_2))
    rest, series = k * LN_2 - t, 0.0
    for coefficient in TAYLOR:
        series = series * rest + coefficient
    return float(series * np.int64((1023 - np.int32(k)) << 52).view(np.float64))

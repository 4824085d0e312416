"""Kernel ridge regression with an unpenalised intercept, as plain functions on arrays.

The coefficients c and the intercept b solve (K + R)c + b = y and Σc = 0. R is diagonal, and
``ridge`` is that diagonal: the penalty divided by each row's weight. These functions work in the
memory of ``gram``, which is K, so pass a copy if you need it again.
"""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from scipy.linalg import blas, lapack

from heurika.core.arrays import Floats, Indices
from heurika.surrogates.solvers.kernels import Kernel, blocks

#: Held-out sets of one size, a row a set, and where each of their rows goes in the result.
Stack: TypeAlias = tuple[Indices, Indices]


def solve_ridge(gram: Floats, y: Floats, ridge: Floats | float) -> tuple[Floats, float]:
    """The coefficients and the intercept. Raises `LinAlgError` if the system is singular.

    >>> coefficients, intercept = solve_ridge(np.eye(2), np.array([1.0, 5.0]), 1.0)
    >>> coefficients.round(9).tolist(), round(intercept, 9)
    ([-1.0, 1.0], 3.0)
    """
    sides = np.column_stack([y - y[0], np.ones(len(y))])
    diagonal = gram.diagonal() + ridge
    lower, failed = lapack.dpotrf(_plus(gram, ridge), lower=1, clean=0, overwrite_a=1)
    if failed:  # as a sigmoid kernel may; the other triangle is still intact
        np.fill_diagonal(lower, diagonal)
        *_, solved, failed = lapack.dsysv(lower, sides, lwork=64 * len(y), overwrite_a=1)
    else:
        solved, failed = lapack.dpotrs(lower, sides, lower=1)
    if failed or not np.isfinite(solved).all() or not solved[:, 1].sum():
        raise np.linalg.LinAlgError("the kernel matrix is singular")
    intercept = solved[:, 0].sum() / solved[:, 1].sum()
    return solved[:, 0] - intercept * solved[:, 1], float(intercept + y[0])


def inverse_factor(gram: Floats, ridge: Floats | float) -> Floats:
    """The lower triangular W with WᵀW = (K + R)⁻¹. Raises `LinAlgError` if there is none."""
    lower, failed = lapack.dpotrf(_plus(gram, ridge), lower=1, overwrite_a=1)
    if failed or not math.isfinite(lower[-1, -1]):
        raise np.linalg.LinAlgError("the kernel matrix is not positive definite")
    return np.asarray(lapack.dtrtri(lower, lower=1, overwrite_c=1)[0])


def unexplained_variance(kernel: Kernel, support: Floats, ridge: Floats, X: Floats) -> Floats:
    """k(x, x) − kᵀ(K + R)⁻¹k for each row x (Rasmussen and Williams, 2006, equation 2.26).

    >>> rows = np.array([[0.0], [99.0]])
    >>> unexplained_variance(Kernel("gaussian"), rows[:1], np.ones(1), rows).round(9).tolist()
    [0.5, 1.0]
    """
    gram, kernel = kernel.gram(support), kernel.prepared_for(X, support)
    factor = inverse_factor(gram, ridge + 1e-12 * gram.trace())  # so that rounding cannot fail it
    variance = kernel.diagonal(X)
    for rows in blocks(len(X), len(support)):
        whitened = blas.dtrmm(1, factor, kernel.matrix(X[rows], support).T, lower=1, overwrite_b=1)
        variance[rows] -= np.einsum("ij,ij->j", whitened, whitened)
    return np.asarray(np.maximum(variance, 0))


def bordered_inverse(gram: Floats, ridge: Floats | float) -> Floats:
    """The matrix A with c = Ay. Without a set S of rows, their residuals are (A_SS)⁻¹c_S.

    >>> A = bordered_inverse(np.eye(3), 1.0)
    >>> (A @ [1.0, 2.0, 6.0] / A.diagonal()).round(9).tolist()  # each against the others' mean
    [-3.0, -1.5, 4.5]
    """
    factors, pivots, singular = lapack.dgetrf(_plus(gram, ridge), overwrite_a=1)
    if singular:
        raise np.linalg.LinAlgError("the kernel matrix is singular")
    inverse = lapack.dgetri(factors, pivots, lwork=64 * len(gram), overwrite_lu=1)[0]
    sums = inverse.sum(axis=0)
    return np.asarray(blas.dger(-1 / sums.sum(), sums, sums, a=inverse, overwrite_a=1).T)


def stack_sets(sets: Sequence[Indices]) -> list[Stack]:
    """Held-out sets, grouped by size so that `held_out_residuals` solves many in one call.

    >>> [rows.tolist() for rows, _ in stack_sets([np.array([0, 1]), np.array([2]), np.array([3])])]
    [[[2], [3]], [[0, 1]]]
    """
    rows, sizes = np.concatenate(sets), np.array([len(each) for each in sets])
    starts, stacks = sizes.cumsum() - sizes, []
    for size in np.unique(sizes[sizes > 0]):
        places = starts[sizes == size, None] + np.arange(size)
        parts = blocks(len(places), size * len(rows))
        stacks += [(rows[places[part]], places[part]) for part in parts]
    return stacks


def residuals_from_inverse(inverse: Floats, y: Floats, stacks: Sequence[Stack]) -> Floats:
    """The residuals of each set under a fit to all other rows, given the `bordered_inverse`."""
    return _solve_sets(lambda rows: inverse[rows[:, :, None], rows[:, None]], inverse @ y, stacks)


def held_out_residuals(
    gram: Floats, y: Floats, ridge: Floats | float, stacks: Sequence[Stack]
) -> Floats:
    """The residuals of each set under a fit to all other rows, from one factorisation.

    ``y`` may have a line for each of several targets.

    >>> sets = stack_sets([np.array([2]), np.array([0, 1])])
    >>> held_out_residuals(np.eye(3), np.array([1.0, 2.0, 6.0]), 1.0, sets).round(9).tolist()
    [4.5, -5.0, -4.0]
    """
    factor = inverse_factor(gram, ridge)
    # A = WᵀPW, where P projects out W1. So with V = PW, A = VᵀV, and only blocks are formed.
    ones = factor.dot(np.ones(len(factor)))
    factor = blas.dger(-1 / ones.dot(ones), ones, ones.dot(factor), a=factor, overwrite_a=1)

    def blocks_of(rows: Indices) -> Floats:
        columns = factor.T[rows]
        return np.asarray(columns @ columns.swapaxes(1, 2))

    return _solve_sets(blocks_of, y.dot(factor.T).dot(factor), stacks)


def _solve_sets(
    blocks_of: Callable[[Indices], Floats], coefficients: Floats, stacks: Sequence[Stack]
) -> Floats:
    sides = np.atleast_2d(coefficients).T
    residuals = np.empty((sum(rows.size for rows, _ in stacks), sides.shape[1]))
    for rows, places in stacks:
        residuals[places] = np.linalg.solve(blocks_of(rows), sides[rows])
    return residuals.T.reshape(*coefficients.shape[:-1], -1)


def _plus(gram: Floats, ridge: Floats | float) -> Floats:
    """K + R in place, in the column order that LAPACK takes without a copy."""
    gram = np.ascontiguousarray(gram)
    gram.ravel()[:: len(gram) + 1] += ridge
    return gram.T

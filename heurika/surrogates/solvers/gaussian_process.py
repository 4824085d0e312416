"""Gaussian process regression with a Matérn kernel, as plain functions on arrays.

The process has a constant mean and a variance, both estimated in closed form, so the units of
the target do not matter. What is learnt is one length scale a column and the share of noise, by
restricted marginal likelihood (Rasmussen and Williams, 2006, sections 2.7 and 5.4).

A column often matters at one end of its range and hardly at all at the other, which no single
length scale describes. So each can be warped, by x ↦ (exp(warp·x) − 1)/warp (after Snoek et al.,
ICML 2014).
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack
from scipy.optimize import minimize
from scipy.special import exprel

from heurika.core.arrays import Floats
from heurika.surrogates.solvers.kernels import MATERN, Kernel, measure_pairs, unpack
from heurika.surrogates.solvers.ridge import inverse_factor


class Prior(NamedTuple):
    """A normal prior with one deviation below its centre and another above, and hard bounds.

    >>> X, none = np.linspace(-1, 1, 9)[:, None], Prior(-9, 1, 1, lowest=-9, highest=-9)
    >>> round(learn(X, X[:, 0] ** 2, priors=LOOSE._replace(log_noise=none)).noise, 6)  # exp(−9)
    0.000123
    """

    centre: float
    below: float
    above: float
    lowest: float
    highest: float


class Priors(NamedTuple):
    """What is assumed of a function. Without a prior on the ``warp``, no column is warped.

    Lengths are in units of √columns. If ``standardised``, that is times each column's standard
    deviation; if not, the columns are taken to span about [-1, 1].

    >>> X, wide = np.linspace(-1, 1, 15)[:, None], Prior(0, 2, 2, -9, 9)
    >>> warps = learn(X, np.exp(4 * X[:, 0]), priors=Priors(wide, wide, warp=wide)).warps
    >>> bool(warps[0] > 1)  # the upper end is stretched, where the function is steep
    True
    """

    log_length: Prior
    log_noise: Prior
    warp: Prior | None = None
    standardised: bool = False


#: For regression on a table, in which a column may well be idle.
LOOSE = Priors(Prior(1.5, 2, 4, -6.9, 9.2), Prior(-4, 3, 3, -20.7, 6.9), standardised=True)


@dataclass(frozen=True, eq=False)
class Hyperparameters:
    """One length scale a column, the noise's variance over the signal's, and Matérn's ν.

    >>> kernel = Hyperparameters(np.array([2.0]), noise=0.01, smoothness=0.5).kernel
    >>> kernel.matrix(np.array([[0.0]]), np.array([[2.0]])).round(3).tolist()  # exp(−1)
    [[0.368]]
    """

    lengths: Floats
    noise: float
    smoothness: float = 2.5
    loss: float = np.inf  # the negative log posterior, if they were learnt
    warps: Floats | None = None

    def warped(self, X: Floats) -> Floats:
        """The rows as the `kernel` takes them."""
        return X if self.warps is None else X * exprel(self.warps * X)

    @property
    def kernel(self) -> Kernel:
        return Kernel(MATERN[self.smoothness], self.lengths)


@dataclass(frozen=True, eq=False)
class Posterior:
    """A process that has seen the rows ``X``. ``factor`` is W, with WᵀW = (K + noise)⁻¹.

    >>> condition(np.array([[0.0], [99]]), np.array([1.0, 3]), Kernel("matern52"), 0.0).mean
    2.0
    """

    kernel: Kernel
    X: Floats
    factor: Floats
    coefficients: Floats
    mean: float
    variance: float

    def predict(self, X: Floats) -> tuple[Floats, Floats]:
        """The mean and the standard deviation of the function, without noise, at these rows."""
        cross = self.kernel.matrix(X, self.X)
        means = cross @ self.coefficients + self.mean
        whitened = blas.dtrmm(1.0, self.factor, cross.T, lower=1, overwrite_b=1)
        unexplained = np.maximum(1 - np.einsum("ij,ij->j", whitened, whitened), 1e-14)
        return means, np.sqrt(self.variance * unexplained)

    @property
    def left_out_precisions(self) -> Floats:
        """A row's coefficient over this is its residual when it is left out (Dubrule, 1983)."""
        ones = self.factor.sum(axis=1)
        return np.asarray((self.factor**2).sum(axis=0) - (ones @ self.factor) ** 2 / (ones @ ones))


def condition(X: Floats, y: Floats, kernel: Kernel, noise: Floats | float) -> Posterior:
    """The posterior, given these rows and the noise of each.

    >>> X = np.linspace(0, 3, 12)[:, None]
    >>> y = np.sin(X[:, 0])
    >>> learnt = learn(X, y)
    >>> posterior = condition(X, y, learnt.kernel, learnt.noise)
    >>> mean, deviation = posterior.predict(np.array([[np.pi / 2], [9.0]]))
    >>> mean[0].round(2).item(), bool(deviation[1] > 100 * deviation[0])
    (1.0, True)
    """
    factor = inverse_factor(kernel.gram(X), noise)
    return Posterior(kernel, X, factor, *_estimates(factor, y))


def learn(
    X: Floats,
    y: Floats,
    weights: Floats | None = None,
    *,
    smoothness: float = 2.5,
    start: Hyperparameters | None = None,
    iterations: int = 60,
    tolerance: float = 1e-5,
    priors: Priors = LOOSE,
) -> Hyperparameters:
    """The most probable hyperparameters. A row's noise is inversely proportional to its weight.

    From a ``start`` that was learnt on most of these rows, a few ``iterations`` are enough.

    >>> X = np.random.default_rng(0).uniform(-2, 2, (20, 2))
    >>> lengths = learn(X, np.sin(X[:, 0])).lengths
    >>> bool(lengths[1] > 10 * lengths[0])  # the second column does not matter
    True
    """
    columns = X.shape[1]
    units = np.full(columns, np.sqrt(columns))
    if priors.standardised:
        units *= np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1.0)
        X = X - X.mean(axis=0)
    start = start or Hyperparameters(units, 0.05, smoothness)
    if not np.ptp(y) > 0:
        return start
    warps = [] if priors.warp is None else [priors.warp] * columns
    table = np.array([*[priors.log_length] * columns, *warps, priors.log_noise], float)
    table[:columns, [0, 3, 4]] += np.log(units)[:, None]
    first_warps = np.zeros(len(warps)) if start.warps is None else start.warps
    found = minimize(
        negative_log_posterior,
        np.concatenate([np.log(start.lengths), first_warps, [np.log(start.noise)]]),
        args=(X, (y - y.mean()) / y.std(), 1.0 if weights is None else weights, smoothness, table),
        jac=True,
        method="L-BFGS-B",
        bounds=table[:, 3:],
        options={"maxiter": iterations, "maxfun": 2 * iterations + 5, "ftol": tolerance},
    )
    lengths, noise = np.exp(found.x[:columns]), float(np.exp(found.x[-1]))
    learnt_warps = found.x[columns:-1] if warps else None
    return Hyperparameters(lengths, noise, smoothness, float(found.fun), learnt_warps)


def learn_with_smoothness(X: Floats, y: Floats, weights: Floats) -> Hyperparameters:
    """`learn` with ever rougher kernels, for as long as that explains the rows clearly better.

    >>> x = np.linspace(0, 6, 40)
    >>> walk = np.random.default_rng(0).normal(size=40).cumsum()
    >>> for y in np.sin(x), walk:
    ...     learn_with_smoothness(x[:, None], y, np.ones(40)).smoothness < 2.5
    False
    True
    """
    roughly = partial(learn, X, y, weights, tolerance=1e-4)  # more digits predict no better
    best = roughly()
    for smoothness in (1.5, 0.5):
        rougher = roughly(smoothness=smoothness, start=best, iterations=20)
        if not rougher.loss < best.loss - 0.5:
            break
        best = rougher
    return best


def negative_log_posterior(
    logs: Floats, X: Floats, y: Floats, weights: Floats | float, smoothness: float, priors: Floats
) -> tuple[float, Floats]:
    """What `learn` minimises, and its gradient, at the log lengths, any warps, and the log noise.

    ``priors`` has a `Prior` for each of those as a row.
    """
    lengths, warps = np.exp(logs[: X.shape[1]]), logs[X.shape[1] : -1]
    stretch = exprel(warps * X) if len(warps) else 1.0
    U = X * stretch / lengths
    value, by_rows, by_noise = negative_log_likelihood(U, y, np.exp(logs[-1]) / weights, smoothness)
    by_warps = warps
    if len(warps):
        straight = np.abs(warps) < 1e-6  # where the quotient below tends to x²/2
        growth = X * (np.exp(warps * X) - stretch) / np.where(straight, 1, warps)
        by_warps = (by_rows * np.where(straight, X * X / 2, growth)).sum(axis=0) / lengths
    gradient = np.concatenate([-(by_rows * U).sum(axis=0), by_warps, [by_noise]])
    deviations = np.where(logs < priors[:, 0], priors[:, 1], priors[:, 2])
    z = (logs - priors[:, 0]) / deviations
    return float(value + z @ z / 2), gradient + z / deviations


def negative_log_likelihood(
    U: Floats, y: Floats, noise: Floats | float, smoothness: float
) -> tuple[float, Floats, float]:
    """Its value for rows already divided by the lengths, and its gradients by U and log(noise).

    >>> apart, y = np.array([[0.0], [99.0]]), np.array([-1.0, 1.0])
    >>> round(float(negative_log_likelihood(apart, y, 0.0, 2.5)[0]), 3)  # ln 2
    0.693
    """
    gram, slopes = map(unpack, _matern_with_slopes(measure_pairs("euclidean", U), smoothness))
    try:
        factor = inverse_factor(gram, noise)
    except np.linalg.LinAlgError:  # too little noise for these weights; the line search backs off
        return 1e6, np.zeros(U.shape), 0.0
    coefficients, _, variance = _estimates(factor, y)
    ones = factor.sum(axis=1)
    sums, total = ones @ factor, ones @ ones
    value = ((len(y) - 1) * np.log(variance) + np.log(total)) / 2 - np.log(factor.diagonal()).sum()

    # The gradient is tr(M·dK)/2, where M is the bordered inverse less ccᵀ/variance.
    lower = lapack.dlauum(factor, lower=1, overwrite_c=1)[0]
    lower = blas.dsyr(-1 / total, sums, a=lower, lower=1, overwrite_a=1)
    lower = blas.dsyr(-1 / variance, coefficients, a=lower, lower=1, overwrite_a=1)
    by_noise = (lower.diagonal() * noise).sum() / 2
    slopes *= lower.T
    by_rows = slopes @ U + slopes.T @ U - (slopes.sum(axis=0) + slopes.sum(axis=1))[:, None] * U
    return value, by_rows, by_noise


def _matern_with_slopes(r: Floats, smoothness: float) -> tuple[Floats, Floats]:
    """k(r), and −k′(r)/r, which times v − u is k's gradient by u."""
    gram = Kernel(MATERN[smoothness]).of(r)
    if smoothness == 0.5:
        return gram, gram / np.where(r > 1e-9, r, np.inf)
    r = r * np.sqrt(2 * smoothness)
    if smoothness == 1.5:
        return gram, 3 * gram / (1 + r)
    return gram, gram * (5 + 5 * r) / (3 + r * (3 + r))


def _estimates(factor: Floats, y: Floats) -> tuple[Floats, float, float]:
    """The coefficients, and the process's mean and variance by generalised least squares."""
    ones, whitened = factor.sum(axis=1), factor @ y
    mean = ones @ whitened / (ones @ ones)
    whitened -= mean * ones
    return whitened @ factor, float(mean), float(whitened @ whitened / max(1, len(y) - 1))

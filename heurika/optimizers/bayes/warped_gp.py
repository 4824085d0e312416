"""A Gaussian process with input warping (after Snoek et al., ICML 2014).

A parameter often matters at one end of its range and hardly at all at the other, which no single
length scale describes. So each axis is stretched at one end, by x ↦ (exp(warp·x) − 1)/warp.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.optimize import minimize
from scipy.special import exprel

from heurika.core.arrays import Floats
from heurika.surrogates.solvers.gaussian_process import (
    Hyperparameters,
    condition,
    negative_log_likelihood,
)

#: The normal prior and the bounds of a hyperparameter: centre, deviation, lowest, highest.
Prior: TypeAlias = tuple[float, float, float, float]


class Priors(NamedTuple):
    """What is assumed of a function. The length is for one column, and grows with √columns."""

    log_length: Prior
    warp: Prior
    log_noise: Prior
    smoothness: float  # Matérn's ν
    iterations: int  # of a fit


#: For computed values, which are learnt a few at a time. A cross-validated error has kinks.
EXACT = Priors((-0.55, 0.7, -7, 7), (0, 1.5, -5, 5), (-9, 2, -18, 3), 1.5, 8)
#: For a few noisy measurements, which cannot tell a warp from chance, or that a column is idle.
MEASURED = Priors((0.0, 0.4, -7, 7), (0, 0.2, -5, 5), (-4.5, 1.5, -14, 3), 2.5, 15)
#: A shorter, rougher kernel finds more of the good settings in a list of numbers. In a whole space
#: it would creep along beside the best, and it would learn too little across categories.
ROUGH = MEASURED._replace(log_length=EXACT.log_length, smoothness=EXACT.smoothness)

#: The hyperparameters are learnt again when this share of the rows is new.
STALE = 0.1
#: The most noise in a pending row. With a measurement's own, a batch would repeat one setting.
_PENDING_NOISE = 1e-4


class InputWarpedGP:
    """A process over so many columns in [-1, 1], to be fitted again as trials come in.

    >>> X, process = np.linspace(-1, 1, 15)[:, None], InputWarpedGP(1, EXACT)
    >>> process.fit(X, np.exp(3 * X[:, 0]), trials=15)
    >>> process.predict(np.array([[1 / 3]]))[0].round(1).tolist()
    [2.7]
    """

    def __init__(self, columns: int, priors: Priors) -> None:
        self._smoothness, self._iterations = priors.smoothness, priors.iterations
        self._priors = np.repeat(priors[:3], [columns, columns, 1], axis=0)
        self._priors[:columns, 0] += np.log(columns) / 2
        self._hyperparameters = self._priors[:, 0].copy()
        self._due = 0.0

    def fit(self, X: Floats, y: Floats, trials: int) -> None:
        """Condition on these rows, which stand for so many trials."""
        if trials >= self._due:
            self._hyperparameters = minimize(
                negative_log_posterior,
                self._hyperparameters,
                args=(X, y, self._priors, self._smoothness),
                jac=True,
                method="L-BFGS-B",
                bounds=self._priors[:, 2:],
                options={"maxiter": self._iterations, "maxfun": self._iterations + 7},
            ).x
            self._due = trials + STALE * len(y)
        self._noise = np.full(len(y), np.exp(self._hyperparameters[-1]))
        self._condition(self.warp(X), y)
        self._observed = self._posterior

    @property
    def noise(self) -> float:
        """The standard deviation of a measurement."""
        return float(np.sqrt(self._observed.variance * self._noise[0]))

    def warp(self, X: Floats) -> Floats:
        """Rows on the warped axes, in units of the length scales."""
        return warp_inputs(X, self._hyperparameters)

    def predict(self, X: Floats, pending: bool = True) -> tuple[Floats, Floats]:
        """The mean and the standard deviation at these rows, with or without what is pending."""
        return (self._posterior if pending else self._observed).predict(self.warp(X))

    def add_pending(self, X: Floats, floor: float) -> None:
        """The kriging believer: take what is predicted at these rows, or the floor, as observed."""
        believed = np.maximum(self.predict(X)[0], floor)
        self._noise = np.append(self._noise, np.full(len(X), min(self._noise[0], _PENDING_NOISE)))
        self._condition(np.vstack([self._posterior.X, self.warp(X)]), np.append(self._y, believed))

    def _condition(self, U: Floats, y: Floats) -> None:
        kernel = Hyperparameters(np.ones(U.shape[1]), self._noise[0], self._smoothness).kernel
        self._posterior, self._y = condition(U, y, kernel, self._noise), y


def warp_inputs(X: Floats, hyperparameters: Floats) -> Floats:
    """Warp and scale the columns. The hyperparameters are log lengths, warps and the log noise."""
    log_lengths, warps = hyperparameters[:-1].reshape(2, -1)
    return np.asarray(X * exprel(warps * X) * np.exp(-log_lengths))


def negative_log_posterior(
    hyperparameters: Floats, X: Floats, y: Floats, priors: Floats, smoothness: float
) -> tuple[float, Floats]:
    """What a fit minimises, and its gradient."""
    log_lengths, warps = hyperparameters[:-1].reshape(2, -1)
    U = warp_inputs(X, hyperparameters)
    value, by_rows, by_noise = negative_log_likelihood(
        U, y, np.exp(hyperparameters[-1]), smoothness
    )
    straight = np.abs(warps) < 1e-6  # where the quotient below tends to x²/2
    growth = X * (np.exp(warps * X) - exprel(warps * X)) / np.where(straight, 1, warps)
    by_warps = (by_rows * np.where(straight, X * X / 2, growth)).sum(axis=0) * np.exp(-log_lengths)
    gradient = np.concatenate([-(by_rows * U).sum(axis=0), by_warps, [by_noise]])
    z = (hyperparameters - priors[:, 0]) / priors[:, 1]
    return float(value + z @ z / 2), gradient + z / priors[:, 1]

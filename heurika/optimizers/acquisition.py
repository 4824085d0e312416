"""What Gaussian processes make of the trials so far, and where they expect an improvement."""

import math

import numpy as np
from scipy.special import erfcx, log_ndtr

from heurika.core.arrays import Floats, Indices
from heurika.core.losses import FAILED, INFEASIBLE, compress, to_losses
from heurika.core.trials import Trials
from heurika.optimizers.features import Features
from heurika.surrogates.gaussian_process import Hyperparameters, Posterior, condition, learn

P = dict(warp=1.0, q=0.5, refit=0.15, it=5, n0=8, local=0, near=20, wide=100, close=150, second=100, lo=-2.5, nu=2.5, noise=1.0, end=0, cap=0)


class Process:
    """A Gaussian process that learns its length scales again only now and then."""

    def __init__(self) -> None:
        self.hyperparameters: Hyperparameters | None = None
        self._due = 0.0

    def fit(self, X: Floats, y: Floats, trials: int) -> Posterior:
        if self.hyperparameters is None or trials >= self._due:
            steps = 15 if self.hyperparameters is None else P["it"]
            self.hyperparameters = learn(X, y, start=self.hyperparameters, iterations=steps, smoothness=P["nu"])
            self._due = trials + P["refit"] * len(y)
        self._X, self._y = X, y
        self.posterior = condition(X, y, self.hyperparameters)
        return self.posterior

    def believe(self, X: Floats, floor: float) -> None:
        """Take these rows as tried, with what is predicted there, but nothing below the floor."""
        assert self.hyperparameters is not None
        believed = np.maximum(self.posterior.predict(X)[0], floor)
        self._X, self._y = np.vstack([self._X, X]), np.append(self._y, believed)
        self.posterior = condition(self._X, self._y, self.hyperparameters)


class Acquisition:
    """The expected improvement of a point, times its chance of being feasible and not failing."""

    def __init__(self, trials: Trials, memory: int) -> None:
        self.features = Features(trials.space)
        self._trials, self._memory = trials, memory
        self._rows = self.features.of(trials.points[:0])
        self._value, self._risk = Process(), Process()
        self._best, self._risky = 0.0, False

    def update(self, rng: np.random.Generator, memory=None) -> bool:
        """Take in the new trials. False if they do not yet tell any two candidates apart."""
        trials = self._trials
        self._rows = np.vstack([self._rows, self.features.of(trials.points[len(self._rows) :])])
        kept = self._remembered(rng, memory or self._memory)
        X, losses = self._rows[kept], trials.losses[kept]
        good, scored = losses < INFEASIBLE, losses < FAILED
        values = compress(losses[scored]) if scored.any() else losses[:0]
        if good.any() and (good != scored).any():
            # An infeasible trial's value still shows the slope towards the constraint.
            sign = 1 if trials.directions[0] == "minimize" else -1
            values = to_losses(sign * trials.values[kept[scored], None], np.zeros(len(values)))[:, 0]
        if not len(values) or not np.ptp(values):
            return False
        y = warped(values)
        self._best = y[losses[scored].argmin()]
        self._value.fit(X[scored], y, len(trials))
        if not scored.all():
            self._value.believe(X[~scored], self._best)
        safe = good if good.any() else scored
        self._risky = not safe.all()
        if self._risky:
            self._risk.fit(X, np.where(safe, -1.0, 1.0), len(trials))
        return True

    def __call__(self, points: Floats) -> Floats:
        """The logarithm of the acquisition at each point."""
        rows = self.features.of(points)
        mean, deviation = self._value.posterior.predict(rows)
        scores = log_expected_improvement(self._best - mean, deviation)
        if self._risky:
            mean, deviation = self._risk.posterior.predict(rows)
            scores += log_ndtr(-mean / deviation)
        return scores

    def expect(self, point: Floats) -> None:
        """Count a point as tried, so that the rest of its batch goes elsewhere."""
        self._value.believe(self.features.of(point[None]), self._best)

    def _remembered(self, rng: np.random.Generator, memory) -> Indices:
        count = len(self._rows)
        if count <= memory:
            return np.arange(count)
        known = self._value.hyperparameters
        offsets = (self._rows - self._rows[self._trials.best]) / (known.lengths if known else 1)
        distances = np.einsum("ij,ij->i", offsets, offsets)
        distances[-(memory // 4) :] = distances[self._trials.best] = -1
        near = memory - memory // 4
        order = distances.argpartition(near)
        return np.append(order[:near], rng.choice(order[near:], memory - near, replace=False))


def warped(values: Floats) -> Floats:
    gaps = values - values.min()
    positive = np.sort(gaps[gaps > 0])
    y = np.log1p(gaps / max(P["warp"] * positive[int(P["q"] * len(positive))], 1e-200))
    return np.minimum(y, P["cap"]) if P["cap"] else y


def log_expected_improvement(gain: Floats, deviation: Floats) -> Floats:
    """log E[max(g, 0)] for normal gains g, in a form that ranks hopeless points too."""
    deviation = np.maximum(deviation, gain / 25)  # beyond this the gain is certain
    z = np.maximum(gain / deviation, -1e4)
    # E = σ·φ(z)·(1 + z·Φ(z)/φ(z)) (Ament et al., 2023)
    tail = np.log1p(z * math.sqrt(math.pi / 2) * erfcx(-z / math.sqrt(2)))
    return np.asarray(np.log(deviation / math.sqrt(2 * math.pi)) - z * z / 2 + tail)

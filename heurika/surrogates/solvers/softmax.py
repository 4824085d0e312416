"""Probabilities from scores: Platt's scaling (1999), for any number of classes.

A class's logit is ``a·score + b·log(score) + offset``. The first term suits a score that is a
margin, and the second one that is nearly a probability already. A calibration holds a, b and then
each class's offset.
"""

import numpy as np

from heurika.core.arrays import Floats

#: Below this, a score counts as this in its logarithm.
LEAST_SCORE = 0.005
#: n rows of a class make it certain to (n + this) / (n + twice this). Platt's 1 is too timid.
PSEUDOCOUNT = 0.3
PENALTY = 2e-3
MOST_STEPS, TOLERANCE = 50, 1e-7


def softmax(logits: Floats) -> Floats:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))


def calibrated(scores: Floats, calibration: Floats) -> Floats:
    """The probabilities of these scores, which have a column a class."""
    return softmax(_terms(scores) @ calibration[:2] + calibration[2:])


def calibrate(scores: Floats, y: Floats, weights: Floats | None = None) -> Floats:
    """The calibration with the least log loss on held-out scores of rows of the classes ``y``.

    >>> scores, y = np.repeat(np.eye(2), 8, axis=0), np.repeat([0.0, 1], 8)
    >>> calibrated(np.eye(2), calibrate(scores, y)).round(2).tolist()  # 8.3 / 8.6
    [[0.97, 0.03], [0.03, 0.97]]
    """
    count, terms = scores.shape[1], _terms(scores)
    weights = np.ones(len(y)) if weights is None else weights / weights.mean()
    is_true = np.equal.outer(y, np.arange(count))
    smoothing = PSEUDOCOUNT / (is_true @ is_true.sum(axis=0) + 2 * PSEUDOCOUNT)[:, None]
    targets = np.where(is_true, 1 - smoothing, smoothing / (count - 1))
    while (found := _newton(terms, targets, weights))[:2].min() < 0:
        terms[..., found[:2].argmin()] = 0  # a higher score never makes a class less likely
    return found


def _terms(scores: Floats) -> Floats:
    return np.stack([scores, np.log(scores.clip(LEAST_SCORE, 1))], axis=-1)


def _newton(terms: Floats, targets: Floats, weights: Floats) -> Floats:
    """Newton's method on the penalised log loss, with each step halved until it helps."""
    rows, count = targets.shape
    slopes, weights = terms.reshape(-1, 2), weights[:, None]
    found, step, lowest = np.zeros(2 + count), np.zeros(2 + count), np.inf
    for _ in range(MOST_STEPS):
        tried = found - step
        p = softmax((slopes @ tried[:2]).reshape(rows, count) + tried[2:])
        loss = PENALTY * tried @ tried / 2 - np.vdot(weights * targets, np.log(p + 1e-300))
        if not loss <= lowest:
            step /= 2
            continue
        found, lowest, mass, misses = tried, loss, weights * p, weights * (p - targets)
        gradient = np.concatenate([misses.ravel() @ slopes, misses.sum(axis=0)]) + PENALTY * found
        # The Hessian is the covariance of the terms and the classes' indicators, under p.
        means = np.hstack([np.einsum("rk,rkt->rt", p, terms), p])
        hessian = np.diag(PENALTY + np.r_[0, 0, mass.sum(axis=0)]) - means.T @ (weights * means)
        hessian[:2, :2] += slopes.T @ (mass.reshape(-1, 1) * slopes)
        hessian[:2, 2:] += (mixed := np.einsum("rk,rkt->tk", mass, terms))
        hessian[2:, :2] += mixed.T
        step = np.linalg.solve(hessian, gradient)
        if gradient @ step < TOLERANCE * rows:
            break
    return found

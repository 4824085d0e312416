"""What the trials of any search predict of other candidates."""

import math

import numpy as np

from heurika.core.arrays import Floats, Mask
from heurika.core.losses import to_losses
from heurika.core.trials import Trials
from heurika.optimizers.bayes.features import features

_FOLDS = 5


def plain_losses(trials: Trials) -> Floats:
    """The losses as if there were no constraints: a column an objective, and NaN for a failure."""
    values = _signs(trials) * trials.values.reshape(len(trials), len(trials.directions))
    losses = to_losses(values, np.zeros(len(values)))
    return np.where(np.isnan(values), np.nan, losses) if trials.errors else losses


def predict(trials: Trials, points: Floats) -> Floats:
    """For each point and objective, the value and the ends of its 90% interval; NaN if unknown."""
    if not (len(trials) and len(points) and trials.space.dimensions):
        return np.full((len(points), len(trials.directions), 3), np.nan)
    from heurika.optimizers.bayes.acquisition import Acquisition  # it loads scipy

    rows, losses = features(trials.space, trials.points), plain_losses(trials)
    rng = np.random.default_rng(0)

    def predicted(known: Mask, at: Floats) -> tuple[Floats, Floats]:
        value, lower, upper = Acquisition(rows[known], losses[known], rng).predict(at)
        return value, (upper - lower) / 2

    groups = np.unique(rows, axis=0, return_inverse=True)[1]  # replicates are left out together
    folds = rng.permutation(len(rows))[groups] % _FOLDS
    held, held_half_width = np.full((2, *losses.shape), np.nan)
    for fold in np.unique(folds):
        held[folds == fold], held_half_width[folds == fold] = predicted(
            folds != fold, rows[folds == fold]
        )
    value, half_width = predicted(folds >= 0, features(trials.space, points))
    half_width = calibrated(half_width, np.abs(losses - held), held_half_width)
    return (_signs(trials) * value)[..., None] + half_width[..., None] * [0, -1, 1]


def calibrated(half_width: Floats, errors: Floats, held_half_width: Floats) -> Floats:
    """The half-widths of intervals, widened by the errors and half-widths of rows left out.

    A Gaussian process is too sure just where it expects most: its own intervals would hold about
    half of the new values there.
    """
    return np.maximum(
        half_width * np.maximum(_nine_in_ten(errors / held_half_width), 1), _nine_in_ten(errors)
    )


def _nine_in_ten(errors: Floats) -> Floats:
    """For each column, the size that holds nine in ten new errors; of too few, the largest."""
    known = [np.sort(column[np.isfinite(column)]) for column in errors.T]
    return np.array([e[: math.ceil(9 * (len(e) + 1) / 10)].max(initial=0) for e in known])


def _signs(trials: Trials) -> Floats:
    return np.array([1.0 if way == "minimize" else -1.0 for way in trials.directions])

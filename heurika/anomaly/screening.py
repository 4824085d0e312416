"""How far each row lies from what the others predict, once the suspect ones are set aside.

One wrong row spoils the tuning and its neighbours' predictions, and can hide another. So suspects
are kept out of the bags, round by round, and those that then look ordinary are let back in.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri

from heurika.anomaly.distributions import least_error, robust_spread
from heurika.anomaly.drawing import SIZE
from heurika.anomaly.sampler import BagSampler
from heurika.core.arrays import Floats, Indices, Mask

ROUNDS = 4
#: A row is set aside at this many times the noise, and let back in below this `OutOfBagErrors.z`.
SUSPECT, ORDINARY = 4.0, 3.0
MOST_SET_ASIDE = 0.2
#: The model is tuned again if new suspects hold this share of its squared error.
WORTH_RETUNING = 0.3


@dataclass(frozen=True)
class OutOfBagErrors:
    """Each row's mean out-of-bag residual and its deviation, and the median absolute residual."""

    y: Floats
    residual: Floats
    spread: Floats
    typical: float

    @classmethod
    def of(cls, sampler: BagSampler, excluded: Mask) -> Self:
        y = sampler.fitter.dataset.y
        chunks = sampler.chunks(SIZE, sampler.affordable(0.2, least=100, most=2000), excluded)
        residuals = np.concatenate([chunk.by_row(len(y)) for chunk in chunks])
        typical = max(float(np.nanmedian(np.abs(residuals[:, ~excluded]))), least_error(y))
        return cls(y, np.nanmean(residuals, axis=0), np.nanstd(residuals, axis=0), typical)

    @property
    def noise(self) -> float:
        """A standard deviation of the residuals that outliers do not move."""
        return float(max(np.median(np.abs(self.residual)), least_error(self.y)) / ndtri(0.75))

    def z(self, nearest: Indices) -> Floats:
        """The residual, in units of what noise and the model's own uncertainty would explain.

        The model is uncertain where its bags differ; at the edge of the data, where it predicts
        more, or less, than for all the rows nearby; and a little where the target is steep.
        """
        predicted = self.y - self.residual
        steps = predicted[:, None] - predicted[nearest]
        edge = np.abs(np.sign(steps).mean(axis=1)) * (steps.mean(axis=1) / 2) ** 2
        model_variance = (2 * self.spread) ** 2 + edge + (steps.std(axis=1) / 8) ** 2
        return np.asarray(np.abs(self.residual) / np.sqrt(self.noise**2 + model_variance))


def screen(
    sampler_without: Callable[[Mask], BagSampler], sampler: BagSampler, nearest: Indices
) -> tuple[BagSampler, OutOfBagErrors]:
    """The errors without the suspects, and the sampler that gave them.

    ``sampler_without`` tunes the model again without some rows.
    """
    groups = sampler.fitter.dataset.groups
    excluded = np.zeros(len(groups), bool)
    errors = OutOfBagErrors.of(sampler, excluded)
    for _ in range(ROUNDS):
        misses = np.where(excluded, 0, np.abs(errors.residual))
        # The neighbours of a wrong row are missed too, but by less.
        worst = (misses > SUSPECT * errors.noise) & (misses >= misses[nearest].max(axis=1))
        # Two wrong rows side by side lower each other's z, so a gross miss is suspect anyway.
        # Taking every miss would wear away the edge of the data, a row a round.
        worst &= (errors.z(nearest) > ORDINARY) | (misses > robust_spread(errors.y))
        room = int(MOST_SET_ASIDE * (groups.max() + 1)) - excluded.sum()
        new = np.flatnonzero(worst)[np.argsort(-misses[worst])][:room]
        if not len(new):
            break
        excluded[new] = True
        if (misses[new] ** 2).sum() > WORTH_RETUNING * (misses**2).sum():
            sampler = sampler_without(excluded)
        errors = OutOfBagErrors.of(sampler, excluded)
    still = excluded & (errors.z(nearest) > ORDINARY)
    return sampler, errors if (still == excluded).all() else OutOfBagErrors.of(sampler, still)

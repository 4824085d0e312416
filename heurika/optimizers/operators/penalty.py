"""Following an active constraint from both sides, by putting a price on violation."""

import math

import numpy as np

from heurika.core.arrays import Floats, Indices
from heurika.core.losses import LARGEST_EXACT
from heurika.core.trials import Trials


class Penalty:
    """Value + price × violation, with a price that keeps a share of the chosen trials feasible.

    Losses put every infeasible point last, which leaves only a thin wedge of better points along
    an active constraint. The loop still keeps the best feasible trial.

    >>> here, others = np.array([[10.0], [-1]]), np.array([[4.0, 16], [0.5, -3]])
    >>> Penalty(0.5, rate=1).changes(here, others).tolist()  # at a price of 6 / 0.5
    [0.0, 6.0]
    """

    def __init__(self, feasible_share: float, rate: float) -> None:
        self._share, self._rate, self._price = feasible_share, rate, 0.0

    def changes(self, here: Floats, others: Floats) -> Floats:
        """How much worse the others are than one trial. Each is a column of `values_and_excesses`.

        The first price makes values and violations vary alike.
        """
        rises, violations = others[0] - here[0], np.maximum(others[1], 0) - max(here[1, 0], 0)
        if not self._price and violations.any():
            spread = float(np.abs(rises).max()) or 1
            self._price = min(spread / float(np.abs(violations).max()), LARGEST_EXACT)
        return np.asarray(rises + self._price * violations)

    def adapt(self, excesses: Floats) -> None:
        """Raise the price if too few of these, the trials that were chosen, are feasible."""
        shortfall = self._share - np.count_nonzero(excesses <= 0) / len(excesses)
        self._price = min(self._price * math.exp(self._rate * shortfall), LARGEST_EXACT)


def values_and_excesses(trials: Trials, rows: Indices) -> Floats:
    """Two rows. The excess is the violation or, where there is none, minus the least slack.

    >>> import heurika as hk
    >>> result = hk.minimize(sum, [(0, 9)], constraints=["x[0] <= 5"], start=[[1], [7]], budget=2)
    >>> values_and_excesses(result.history, np.arange(2)).tolist()
    [[1.0, 7.0], [-4.0, 2.0]]
    """
    found = np.array([trials.signed_values[rows], trials.violations[rows]])
    if trials.inequalities.size:  # a journal of 0.1.0 has NaN there
        nearest = np.fmin(trials.inequalities[rows].max(axis=1), 0)
        found[1] = np.where(found[1] > 0, found[1], nearest)
    return np.asarray(np.minimum(np.maximum(found, -LARGEST_EXACT), LARGEST_EXACT))

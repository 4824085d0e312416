"""Choosing parents by their losses."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np
from pydantic import Field

from heurika.core.arrays import Floats, Indices
from heurika.core.component import Operator
from heurika.core.losses import compress
from heurika.core.task import Task
from heurika.core.trials import Trials


class Selection(Operator):
    """How a genetic algorithm chooses parents.

    >>> from heurika.testing import make_task
    >>> class Truncation(Selection):
    ...     def select(self, losses, count, task):
    ...         return task.rng.choice(losses.argsort()[: len(losses) // 2], count)
    >>> set(Truncation().select(np.array([9.0, 1, 7, 2]), 50, make_task()).tolist())
    {1, 3}
    """

    @abstractmethod
    def select(self, losses: Floats, count: int, task: Task) -> Indices:
        """The rows of so many parents, in random order. A row may be chosen more than once."""


class Tournament(Selection):
    """Each parent is the best of a few individuals drawn at random.

    >>> from heurika.testing import make_task
    >>> parents = Tournament().select(np.array([1.0, 2.0]), 100_000, make_task())
    >>> (np.bincount(parents) / 100_000).round(2).tolist()  # the worse wins only against itself
    [0.75, 0.25]
    """

    name = "tournament"
    size: int = Field(2, ge=1, le=1000, description="The entrants of a tournament.")

    def select(self, losses: Floats, count: int, task: Task) -> Indices:
        entrants = task.rng.integers(len(losses), size=(self.size, count))
        return np.asarray(entrants[losses[entrants].argmin(axis=0), np.arange(count)])


class Roulette(Selection):
    """A chance in proportion to how far a loss is below the worst.

    >>> from heurika.testing import make_task
    >>> parents = Roulette().select(np.array([4.0, 1.0, 2.0]), 100_000, make_task())
    >>> (np.bincount(parents) / 100_000).round(2).tolist()
    [0.0, 0.6, 0.4]
    """

    name = "roulette"

    def select(self, losses: Floats, count: int, task: Task) -> Indices:
        return spin(fitness_shares(compress(losses)), count, task.rng)


class Rank(Selection):
    """A chance that falls linearly with the rank (Baker, 1985). Equal losses share their ranks.

    >>> from heurika.testing import make_task
    >>> parents = Rank(pressure=1.5).select(np.array([1.0, 1e9]), 100_000, make_task())
    >>> (np.bincount(parents) / 100_000).round(2).tolist()
    [0.75, 0.25]
    """

    name = "rank"
    pressure: float = Field(2, ge=1, le=2, description="The best's chance, over the mean chance.")

    def select(self, losses: Floats, count: int, task: Task) -> Indices:
        ordered = np.sort(losses)
        ranks = (ordered.searchsorted(losses) + ordered.searchsorted(losses, "right") - 1) / 2
        behind = ranks / max(len(losses) - 1, 1)
        return spin(self.pressure - 2 * (self.pressure - 1) * behind, count, task.rng)


def fitness_shares(losses: Floats) -> Floats:
    """How far each loss is below the worst, as shares of 1. Equal losses have equal shares.

    >>> fitness_shares(np.array([1.0, 2.0, 4.0])).tolist()
    [0.6, 0.4, 0.0]
    """
    leads: Floats = losses.max() - losses
    total = float(leads.sum())
    return leads / total if total else np.full(len(losses), 1 / len(losses))


def best_trials(trials: Trials) -> Indices:
    """The row of the best trial or, with several objectives, the rows that no other dominates.

    >>> import heurika as hk
    >>> costs, starts = lambda x: (x[0], abs(x[0] - 1)), [[0], [1], [2]]
    >>> result = hk.minimize(costs, [(0, 2)], objectives=2, start=starts, budget=3)
    >>> best_trials(result.history).tolist()
    [0, 1]
    """
    if len(trials.directions) == 1:
        return np.array([trials.best])
    import moocore

    return np.flatnonzero(moocore.is_nondominated(trials.losses))


def random_tradeoff(trials: Trials, rng: np.random.Generator) -> Callable[[Floats], Floats]:
    """One objective made of several, for `Task.spawn`: it leads to a random part of the front.

    It is the augmented Chebyshev function (Knowles, 2006), in units of the front's extent so far.

    >>> import heurika as hk
    >>> trials = hk.minimize(lambda x: (x[0], -x[0]), [(0, 1)], objectives=2, budget=9).history
    >>> good, dominated = random_tradeoff(trials, np.random.default_rng(0))(np.eye(2).cumsum(0))
    >>> bool(good < dominated)
    True
    """
    front = np.nan_to_num(trials.signed_values[best_trials(trials)])
    ideal, extent = front.min(axis=0), np.ptp(front, axis=0)
    weights = rng.dirichlet(np.ones(len(ideal))) / np.where(extent > 0, extent, 1)

    def tradeoff(values: Floats) -> Floats:
        weighted = (values - ideal) * weights
        return np.asarray(weighted.max(axis=1) + 0.05 * weighted.sum(axis=1))

    return tradeoff


def spin(weights: Floats, count: int, rng: np.random.Generator) -> Indices:
    """So many spins of a roulette wheel, whose pockets are as wide as the weights.

    >>> spin(np.array([0.0, 5.0, 0.0]), 3, rng=np.random.default_rng(0)).tolist()
    [1, 1, 1]
    """
    edges = weights.cumsum()
    return np.asarray(edges[:-1].searchsorted(rng.random(count) * edges[-1], "right"))

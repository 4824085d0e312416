"""The parts of differential evolution (Storn and Price, 1997), and of L-SHADE and its heirs."""

from abc import abstractmethod

import numpy as np

from heurika.core.arrays import Floats, Indices, Mask, largest_size
from heurika.core.component import Operator
from heurika.core.errors import InputError
from heurika.core.losses import compress
from heurika.core.task import Task

FINAL_POPULATION = 4


class DifferentialMutation(Operator):
    """How differential evolution makes a mutant for each member: base + F·difference.

    >>> from heurika.testing import make_task
    >>> class ToCentroid(DifferentialMutation):
    ...     def vectors(self, members, losses, task):
    ...         return members, members.mean(axis=0) - members
    >>> ToCentroid().vectors(np.array([[0.0], [1.0]]), np.zeros(2), make_task())[1].tolist()
    [[0.5], [-0.5]]
    """

    @abstractmethod
    def vectors(self, members: Floats, losses: Floats, task: Task) -> tuple[Floats, Floats]:
        """The bases and the differences, a row a member. One base may serve for all."""


class Rand1(DifferentialMutation):
    """A random member, plus the difference between two others.

    >>> from heurika.testing import make_task
    >>> bases, differences = Rand1().vectors(np.eye(4), np.zeros(4), make_task())
    >>> mutant = bases[0] + 0.5 * differences[0]  # the weight of each member in the first mutant
    >>> mutant[0].item(), np.sort(mutant[1:]).tolist()
    (0.0, [-0.5, 0.5, 1.0])
    """

    name = "rand1"

    def vectors(self, members: Floats, losses: Floats, task: Task) -> tuple[Floats, Floats]:
        first, second, base = partners(len(members), 3, task.rng)
        return members[base], members[first] - members[second]


class Rand2(DifferentialMutation):
    """A random member, plus two differences.

    >>> from heurika.testing import make_task
    >>> bases, differences = Rand2().vectors(np.eye(6), np.zeros(6), make_task())
    >>> mutant = bases[0] + 0.5 * differences[0]  # the weight of each member in the first mutant
    >>> mutant[0].item(), np.sort(mutant[1:]).tolist()
    (0.0, [-0.5, -0.5, 0.5, 0.5, 1.0])
    """

    name = "rand2"

    def vectors(self, members: Floats, losses: Floats, task: Task) -> tuple[Floats, Floats]:
        first, second, third, fourth, base = members[partners(len(members), 5, task.rng)]
        return base, first - second + third - fourth


class Best1(DifferentialMutation):
    """The best member, plus the difference between two others.

    >>> from heurika.testing import make_task
    >>> members, losses = np.array([[0.0], [0.25], [1.0]]), np.array([7.0, 2.0, 9.0])
    >>> base, differences = Best1().vectors(members, losses, make_task())
    >>> base.tolist(), abs(differences).tolist()
    ([0.25], [[0.75], [1.0], [0.25]])
    """

    name = "best1"

    def vectors(self, members: Floats, losses: Floats, task: Task) -> tuple[Floats, Floats]:
        first, second = partners(len(members), 2, task.rng)
        return members[losses.argmin()], members[first] - members[second]


class CurrentToBest1(DifferentialMutation):
    """The member itself, plus a step to the best and a difference.

    >>> from heurika.testing import make_task
    >>> members, losses = np.array([[0.0], [0.5], [0.5]]), np.array([9.0, 1.0, 1.0])
    >>> bases, differences = CurrentToBest1().vectors(members, losses, make_task())
    >>> bases[0].tolist(), differences[0].tolist()  # the other two are equal
    ([0.0], [0.5])
    """

    name = "current-to-best1"

    def vectors(self, members: Floats, losses: Floats, task: Task) -> tuple[Floats, Floats]:
        first, second = partners(len(members), 2, task.rng)
        return members, members[losses.argmin()] - members + members[first] - members[second]


def partners(size: int, count: int, rng: np.random.Generator) -> list[Indices]:
    """So many random others for each member, all different: its successors in a shuffled ring.

    >>> [others.tolist() for others in partners(3, 2, np.random.default_rng(0))]
    [[1, 2, 0], [2, 0, 1]]
    """
    if size <= count:
        raise InputError(f"this mutation needs a population of at least {count + 1}, not {size}")
    ring = rng.permutation(size)
    successor = np.empty(size, np.intp)
    successor[ring[:-1]], successor[ring[-1]] = ring[1:], ring[0]
    others: list[Indices] = [successor]
    for _ in range(count - 1):
        others.append(successor[others[-1]])
    return others


def binomial_mask(draws: Floats, rates: Floats | float, forced: Indices | None = None) -> Mask:
    """Binomial crossover: where a child takes the mutant's coordinate, given uniform draws.

    One in each row is always taken: that in the column ``forced``, or else that of the lowest draw.

    >>> binomial_mask(np.array([[0.2, 0.9, 0.4], [0.8, 0.6, 0.7]]), 0.5).astype(int).tolist()
    [[1, 0, 1], [0, 1, 0]]
    """
    taken = draws < rates
    taken[np.arange(len(draws)), draws.argmin(axis=1) if forced is None else forced] = True
    return taken


class SuccessHistory:
    """The means of a control parameter, F or CR, in the last few generations that had a success.

    A new mean replaces the oldest, or with ``kept`` is blended with that share of it.

    >>> history = SuccessHistory(3, start=0.5)
    >>> history.learn(np.array([0.25]), gains=np.array([7.0]))
    >>> history.means.tolist()
    [0.25, 0.5, 0.5]
    """

    def __init__(self, size: int, start: float, kept: float = 0) -> None:
        self.means = np.full(size, start)
        self._kept = kept
        self._slot = 0

    @property
    def mean(self) -> float:
        """The mean of all cells, for a log."""
        return float(sum(self.means.tolist()) / len(self.means))

    def learn(self, values: Floats, gains: Floats) -> None:
        """Take in the values that succeeded, and by how much each did."""
        if len(values):
            old, new = self.means[self._slot], lehmer_mean(values, gains)
            self.means[self._slot] = self._kept * old + (1 - self._kept) * new
            self._slot = (self._slot + 1) % len(self.means)


class ArchivedPopulation:
    """Members and their losses, with an archive of the parents that were beaten.

    >>> population = ArchivedPopulation(np.array([[0.1], [0.2]]), np.array([5.0, 3.0]))
    >>> better, gained = population.select(np.array([[0.8], [0.9]]), np.array([1.0, 4.0]))
    >>> population.members.tolist(), population.archive.tolist(), gained.tolist()
    ([[0.8], [0.2]], [[0.1]], [4.0])
    """

    def __init__(self, members: Floats, losses: Floats) -> None:
        self.members = members
        self.losses = losses
        self.archive = members[:0]

    def shrink(self, size: int, archived: int, rng: np.random.Generator) -> None:
        """Keep the best members, in order of loss, and so many of the archive at random."""
        survivors = self.losses.argsort(stable=True)[:size]
        self.members, self.losses = self.members[survivors], self.losses[survivors]
        if len(self.archive) > archived:
            self.archive = self.archive[rng.permutation(len(self.archive))[:archived]]

    def donors(self, elite: float, rng: np.random.Generator) -> tuple[Floats, Floats, Floats]:
        """For current-to-pbest/1: one of the elite, another member, and a third or an archived one.

        The members must be in order, as `shrink` leaves them.
        """
        size = len(self.members)
        own = np.arange(size)
        pbest = rng.integers(max(2, round(elite * size)), size=size)
        first = (own + rng.integers(1, size, size)) % size
        second = rng.integers(size + len(self.archive) - 2, size=size)
        second += second >= np.minimum(own, first)  # it skips those two
        second += second >= np.maximum(own, first)
        pool = np.concatenate([self.members, self.archive])
        return pool[pbest], pool[first], pool[second]

    def select(self, children: Floats, losses: Floats) -> tuple[Mask, Floats]:
        """Replace each member by a child that is no worse. Return which gained, and how much."""
        better = losses < self.losses
        gained = gains(self.losses[better], losses[better])
        self.archive = np.concatenate([self.archive, self.members[better]])
        np.copyto(self.members, children, where=(losses <= self.losses)[:, None])
        np.minimum(self.losses, losses, out=self.losses)
        return better, gained


def reduced_size(first_size: int, task: Task) -> int:
    """The size of a population that falls linearly to four as the budget is spent.

    >>> from heurika.testing import make_task
    >>> task = make_task(budget=100)
    >>> task.account.spent = 50
    >>> reduced_size(24, task)
    14
    """
    return round(FINAL_POPULATION + (first_size - FINAL_POPULATION) * task.remaining / task.budget)


def gains(before: Floats, after: Floats) -> Floats:
    """By how much losses fell. A step out of the infeasible does not swamp the others.

    >>> gains(np.array([5.0, 3.0]), np.array([1.0, 2.0])).tolist()
    [4.0, 1.0]
    """
    both = compress(np.concatenate([before, after]))
    return both[: len(before)] - both[len(before) :]


def positive_cauchy(centres: Floats, rng: np.random.Generator) -> Floats:
    """Cauchy draws of scale 0.1, conditioned on being positive, and cut at 1.

    >>> draws = positive_cauchy(np.full(1000, 0.5), np.random.default_rng(0))
    >>> bool(draws.min() > 0), draws.max().item(), np.median(draws).round(1).item()
    (True, 1.0, 0.5)
    """
    angles = rng.uniform(np.arctan(-centres / 0.1), np.pi / 2)
    return np.asarray(np.minimum(centres + 0.1 * np.tan(angles), 1))


def lehmer_mean(values: Floats, weights: Floats) -> float:
    """Σ weight·value² / Σ weight·value, which leans to the larger values.

    >>> lehmer_mean(np.array([1.0, 3.0]), np.array([1.0, 1.0]))
    2.5
    """
    shares = values * (weights / heaviest if (heaviest := largest_size(weights)) else 1)
    return float(shares @ values / total) if (total := shares.sum()) else 0.0

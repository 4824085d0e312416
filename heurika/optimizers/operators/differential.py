"""The mutations and the crossover of differential evolution (Storn and Price, 1997)."""

from abc import abstractmethod

import numpy as np

from heurika.core.arrays import Floats, Indices, Mask
from heurika.core.component import Operator
from heurika.core.errors import InputError
from heurika.core.task import Task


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

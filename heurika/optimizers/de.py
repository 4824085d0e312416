"""Differential evolution."""

from typing import Literal

import numpy as np
from pydantic import Field

from heurika.core.arrays import Floats, Indices
from heurika.core.optimizer import Optimizer
from heurika.core.task import Search, Task


class DE(Optimizer):
    """Differential evolution (Storn and Price, 1997), with binomial crossover and dither.

    Each member is challenged by a mix of itself and a mutant: a base point plus a multiple of the
    difference between two other members. A population whose losses all tie is drawn afresh.

    >>> import heurika as hk
    >>> hk.minimize(lambda x: abs(x - 1).sum(), [(-5, 5)] * 2, optimizer=DE(), seed=0).value < 1e-6
    True
    """

    name = "de"

    population: int | None = Field(
        None, ge=4, le=100_000, description="Members; by default 10 a dimension, from 20 to 100."
    )
    base: Literal["best", "random"] = Field(
        "best", description="What a difference is added to: DE/best/1 or DE/rand/1."
    )
    weight: float = Field(0.7, gt=0, le=2, description="F, the mean multiple of a difference.")
    dither: float = Field(0.3, ge=0, le=1, description="How far F strays either way, at random.")
    crossover: float = Field(
        0.7, ge=0, le=1, description="CR, the chance that a coordinate comes from the mutant."
    )

    def search(self, task: Task) -> Search:
        size = self.population or min(max(10 * task.dimensions, 20), 100)
        rng = task.rng
        while True:
            members = task.initial(size)
            losses = np.array((yield members))
            while True:
                first, second, third = partners(size, rng)
                base = members[losses.argmin()] if self.base == "best" else members[third]
                weights = rng.uniform(self.weight - self.dither, self.weight + self.dither, size)
                mutants = base + weights[:, None] * (members[first] - members[second])
                children = cross(members, mutants, self.crossover, rng)
                child_losses = yield children
                # A tie goes to the child, so that the population drifts across plateaus.
                wins = child_losses <= losses
                np.copyto(members, children, where=wins[:, None])
                np.minimum(losses, child_losses, out=losses)
                if losses.min() == losses.max():
                    break


def partners(size: int, rng: np.random.Generator) -> tuple[Indices, Indices, Indices]:
    """Three random others for each member, all different: its successors in a shuffled ring."""
    ring = rng.permutation(size)
    successor = np.empty(size, np.intp)
    successor[ring[:-1]], successor[ring[-1]] = ring[1:], ring[0]
    second = successor[successor]
    return successor, second, successor[second]


def cross(
    members: Floats, mutants: Floats, rate: Floats | float, rng: np.random.Generator
) -> Floats:
    """Binomial crossover. A coordinate that leaves the cube goes halfway to the face instead."""
    draws = rng.random(members.shape)
    taken = draws < rate
    taken[np.arange(len(members)), draws.argmin(axis=1)] = True  # at least one from the mutant
    children = np.where(taken, mutants, members)
    outside = np.abs(children) > 1
    if outside.any():
        return np.where(outside, (members + np.sign(children)) / 2, children)
    return children

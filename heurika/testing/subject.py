"""An optimizer under examination."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from heurika.bench.centre_bias import dimensions_for, usual_budget
from heurika.core.arrays import Floats
from heurika.core.optimizer import Optimizer
from heurika.core.result import Result
from heurika.running.minimize import minimize

_LONGEST, _SHORTEST = 1500, 20


class Subject:
    """Runs in the cube, sized by the optimizer's default budget so that a slow one gets few trials.

    Attributes:
        long: The budget of a run that has to make progress.
        short: The budget of one that only has to work.
    """

    def __init__(self, optimizer: Optimizer, budget: int | None, seed: int) -> None:
        self.optimizer, self.given_budget, self.seed = optimizer, budget, seed
        self.rng = np.random.default_rng(seed)

    @cached_property
    def long(self) -> int:
        return self.given_budget or max(min(usual_budget(self.optimizer), _LONGEST), _SHORTEST)

    @property
    def short(self) -> int:
        return max(self.long // 4, _SHORTEST)

    @property
    def dimensions(self) -> int:
        return dimensions_for(self.long)

    @cached_property
    def first_run(self) -> Result:
        """Its very first, before it can have kept anything from another."""
        return self.run(terraces)

    def run(self, function: Callable[..., Any], space: Any = None, **options: Any) -> Result:
        """By default a short run of a vectorized function over the cube."""
        usual = {"optimizer": self.optimizer, "budget": self.short, "seed": self.seed}
        options = usual | {"vectorized": True} | options
        return minimize(function, space or [(-1, 1)] * self.dimensions, **options)


def bowl(X: Floats) -> Floats:
    return np.asarray(((X - 0.3) ** 2).sum(axis=1))


def terraces(X: Floats) -> Floats:
    """A bowl on which many values tie, though seldom all of a batch."""
    return bowl(X).round(2)

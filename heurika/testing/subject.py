"""An optimizer under examination."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from heurika.bench.sizing import budget_for, dimensions_for, usual_budget
from heurika.core.arrays import Floats
from heurika.core.optimizer import Optimizer
from heurika.core.result import Result
from heurika.running.minimize import minimize

GENERATIONS = 30
SHORTEST = 20


class Subject:
    """Runs in the cube, sized by the optimizer's default budget so that a slow one gets few."""

    def __init__(self, optimizer: Optimizer, budget: int | None, seed: int) -> None:
        self.optimizer, self.given_budget, self.seed = optimizer, budget, seed
        self.rng = np.random.default_rng(seed)

    @cached_property
    def long(self) -> int:
        """The budget of a run that has to make progress."""
        return self.given_budget or max(budget_for(self.optimizer, GENERATIONS), SHORTEST)

    @property
    def short(self) -> int:
        """The budget of a run that only has to work."""
        return max(self.long // 4, SHORTEST)

    @cached_property
    def dimensions(self) -> int:
        return dimensions_for(self.given_budget or usual_budget(self.optimizer))

    @cached_property
    def first_run(self) -> Result:
        """Its very first, before it can have kept anything from another, even one to size it."""
        usual = self.given_budget or usual_budget(self.optimizer)
        return self.run(terraces, budget=min(max(usual // 4, SHORTEST), 400))

    def run(
        self, function: Callable[..., Any], space: Any = None, budget: int = 0, **options: Any
    ) -> Result:
        """By default a short run of a vectorized function over the cube."""
        usual = {"optimizer": self.optimizer, "budget": budget or self.short, "seed": self.seed}
        options = {**usual, "vectorized": True, **options}
        return minimize(function, space or [(-1, 1)] * self.dimensions, **options)


def bowl(X: Floats) -> Floats:
    return np.asarray(((X - 0.3) ** 2).sum(axis=1))


def terraces(X: Floats) -> Floats:
    """A bowl on which many values tie, though seldom all of a batch."""
    return bowl(X).round(2)

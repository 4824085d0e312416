"""The surrogate that is being checked, and the tables that the checks share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone

from heurika.core.arrays import Floats
from heurika.core.folds import FoldData
from heurika.core.scaling import Scaling
from heurika.core.space import Params, Space
from heurika.core.surrogate import Surrogate, is_scaled

ROWS, CANDIDATES = 40, 6
#: As a share of the target's spread. An iterative solver stops short of the exact answer.
TOLERANCE = 0.01


@dataclass
class SurrogateUnderTest:
    """A surrogate, with a smooth table that has some rows twice."""

    model: Surrogate
    seed: int

    def table(self, number: int = 0) -> tuple[Floats, Floats]:
        rng = np.random.default_rng([self.seed, number])
        X = rng.uniform(-1, 1, (ROWS, 3))
        X[-3:] = X[:3]
        y = 2 * X[:, 0] - X[:, 1] + np.sin(2 * X[:, 2]) + rng.normal(0, 0.1, ROWS)
        return 3 * X + 5, 10 * y + 50

    @cached_property
    def candidates(self) -> list[Params]:
        """The model as it is, then some from all over its default space."""
        if not (parameters := self.model.default_space(*self.table())):
            return [{}]
        space, rng = Space(parameters), np.random.default_rng(self.seed)
        return [{}, *space.decode(rng.uniform(-1, 1, (CANDIDATES, space.dimensions)))]

    @cached_property
    def first_predictions(self) -> Floats:
        """Those of a fit before any other, so that no state that it keeps has a part in them."""
        return self.predictions(*self.table())

    def predictions(self, X: Floats, y: Floats) -> Floats:
        """Of all rows, by a copy that is fitted to the first three quarters."""
        known = slice(3 * len(y) // 4)
        return np.asarray(clone(self.model).fit(X[known], y[known]).predict(X))

    def fold_data(self, number: int, folds: Any, weights: Floats | None = None) -> FoldData:
        """A table as `CrossValidation` would pass it."""
        X, y = (
            Scaling.of(part, weights, is_scaled(self.model)).apply(part)
            for part in self.table(number)
        )
        return FoldData(X, y, folds, weights)

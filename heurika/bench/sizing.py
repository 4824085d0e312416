"""How large a short trial run of an unknown optimizer should be. No clock has a say."""

import numpy as np

from heurika.bench.problem import Problem
from heurika.bench.suites.functions import sphere
from heurika.core.arrays import Floats
from heurika.core.errors import InputError
from heurika.core.optimizer import Optimizer
from heurika.core.space import Space

LEAST_EVALUATIONS, MOST_EVALUATIONS = 1500, 20_000
_CUBE = [(-1, 1)] * 10


def usual_budget(optimizer: Optimizer) -> int:
    """The optimizer's own default, which is small if each of its trials takes thought."""
    try:
        return optimizer.default_budget(Space(_CUBE))
    except InputError:  # it has none for so large a space
        return MOST_EVALUATIONS


def budget_for(optimizer: Optimizer, generations: int) -> int:
    """Enough for so many batches, since progress and cost both go by those; at most its usual."""
    most = min(usual_budget(optimizer), MOST_EVALUATIONS)
    if most <= LEAST_EVALUATIONS:
        return most
    sizes = []

    def counted(X: Floats) -> Floats:
        sizes.append(len(X))
        return sphere(X - 0.5)

    Problem("sphere", counted, _CUBE, vectorized=True).solve(optimizer, budget=500, seed=0)
    return min(max(int(generations * np.mean(sizes)), LEAST_EVALUATIONS), most)


def dimensions_for(budget: int) -> int:
    """As many as this budget can make headway in."""
    return min(max(budget // 150, 4), len(_CUBE))

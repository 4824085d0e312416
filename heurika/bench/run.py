"""What is kept of one run."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from heurika.core.arrays import Indices
from heurika.core.losses import INFEASIBLE
from heurika.core.result import Result

_CHECKPOINTS_PER_DECADE = 20


@dataclass(frozen=True)
class Run:
    """``curve`` has the best feasible value at each checkpoint: infinity until there is one."""

    seed: int
    evaluations: int
    failures: int
    curve: list[float]

    @classmethod
    def of(cls, result: Result) -> Self:
        trials = result.history
        best = np.minimum.accumulate(np.where(trials.losses < INFEASIBLE, trials.values, np.inf))
        reached = np.minimum(checkpoints(result.budget), len(trials))  # it may have stopped early
        return cls(result.seed, result.evaluations, result.failures, best[reached - 1].tolist())


def checkpoints(budget: int) -> Indices:
    """Numbers of evaluations that end at the budget, and below it are the same for every budget.

    >>> checkpoints(15).tolist()
    [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 13, 14, 15]
    """
    exponents = np.arange(_CHECKPOINTS_PER_DECADE * np.log10(budget)) / _CHECKPOINTS_PER_DECADE
    return np.unique(np.r_[np.round(10**exponents), budget]).astype(int)

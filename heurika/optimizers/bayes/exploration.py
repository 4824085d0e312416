"""How much credit a candidate gets for being uncertain."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from heurika.core.arrays import Floats


class Exploration(NamedTuple):
    """What is done to a prediction, and to the loss to be beaten, before they are compared."""

    optimism: float  # the mean is lowered by so many of its deviations
    doubt: float  # the share of the deviation that is kept
    slack: float  # a gain counts from so many standard deviations of the results short of the best
    far: bool = False  # whether a Pareto front counts as growing out to the worst losses seen

    def of(self, mean: Floats, deviation: Floats) -> tuple[Floats, Floats]:
        kept = self.doubt * deviation if self.doubt else np.full(len(mean), 1e-3)
        return mean - self.optimism * deviation, kept


#: A computed optimum is refined to many digits, which expected improvement does.
EXPECTED_IMPROVEMENT = Exploration(0, 1, 0)
#: A laboratory wants several good settings, and its best may have been lucky. This ranks as the
#: bound μ − 1.3σ does (Srinivas et al., ICML 2010), but is a gain that a chance can multiply.
CONFIDENCE_BOUND = Exploration(1.3, 0.1, 1)
#: Uncertainty cannot bring a result nearer than exactly right, so a match gets no optimism.
MATCH = Exploration(0, 1, 0.25)
#: To spread along a front is to explore already. With the whole deviation, most experiments go to
#: far corners that might extend it. One in five does go far, lest a part of the front be missed.
FRONT = (*[Exploration(0, 0.3, 0)] * 4, Exploration(0, 1.5, 0, far=True))
BEST_PREDICTED = Exploration(0, 0, 0.25)


def exploration(
    matches: Sequence[float | None], exact: bool, explore: bool, number: int = 0
) -> Exploration:
    """For the experiment of this number, with objectives to be low (None) or to match a value."""
    if not explore:
        return BEST_PREDICTED
    if len(matches) > 1:
        return FRONT[number % len(FRONT)]
    if exact:
        return EXPECTED_IMPROVEMENT
    return CONFIDENCE_BOUND if matches[0] is None else MATCH

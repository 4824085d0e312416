"""Asynchronous successive halving (Li et al., MLSys 2020), made safe for curves that cross."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from pydantic import Field

from heurika.core.arrays import Floats
from heurika.core.component import Operator

#: A curve has settled once this share of its fall is left.
SETTLED = 0.02
#: A curve that slows down is expected to keep at least this share of its slope in log(step).
SLOPE_KEPT = 0.3


class Pruner(Operator):
    """Decides after each step whether a trial is hopeless. Plugins offer one as an operator.

    >>> import numpy as np
    >>> class Median(Pruner):
    ...     def stops(self, losses, rivals):
    ...         return losses[-1] > np.nanmedian(rivals[:, len(losses) - 1])
    >>> bool(Median().stops([0.9], np.array([[0.5, 0.2], [0.7, np.nan]])))
    True
    """

    @abstractmethod
    def stops(self, losses: Sequence[float], rivals: Floats) -> bool:
        """Whether to stop the trial that has reported these losses, of which lower is better.

        ``rivals`` has a row for the curve of the best finished trial, and then one for each of the
        latest others, with NaN after its end. It has more columns than there are ``losses``.
        A report that was not finite counts as 1e100.
        """


class Halving(Pruner):
    """Stop a trial that is far behind the others, or that levels off short of the best.

    If the best trial settled in a tenth of its steps, one that learns ten times more slowly may
    still win. So a trial is then compared with where the others were at a tenth of its step.

    >>> rivals = np.array([[0.5, 0.4, 0.3, 0.2], [0.7, 0.6, np.nan, np.nan]])
    >>> Halving().stops([0.45], rivals), Halving().stops([0.9], rivals)
    (False, True)
    """

    name = "halving"

    keep: float = Field(0.2, gt=0, le=1, description="The share of trials that counts as ahead.")
    warmup: int = Field(0, ge=0, description="No trial is stopped in so many first steps.")

    def stops(self, losses: Sequence[float], rivals: Floats) -> bool:
        step, best = len(losses), rivals[0, ~np.isnan(rivals[0])]
        is_rung = step % 2 ** max(step.bit_length() - 4, 0) == 0  # eight to each doubling
        if step <= self.warmup or not is_rung or min(losses) <= max(best[-1], best[:step].min()):
            return False
        if levels_off(losses, rivals.shape[1], best[-1]):
            return True
        fall = np.minimum.accumulate(best) - best.min()
        settled = 1 + np.argmax(fall <= SETTLED * fall[0])
        then = step * settled / rivals.shape[1]
        if step == 1 and then < 1 / min(len(rivals), 4):
            return False  # it takes a second step, or more rivals, to tell how fast it learns
        others = rivals[:, : max(int(then), 1)].min(axis=1)
        if then < 1:  # on a line from an untrained model's loss, which a poor trial still has
            untrained = max(np.quantile(others, 0.75), others[0], 2 * losses[0] - min(losses[:2]))
            others = untrained + then * (others - untrained)
        return bool(min(losses) > max(others[0], np.quantile(others[~np.isnan(others)], self.keep)))


def levels_off(losses: Sequence[float], steps: int, goal: float) -> bool:
    """Whether a curve's fall is slowing, and its trend misses the goal even in so many steps.

    >>> [levels_off([1 / n for n in range(1, 9)], steps=32, goal=goal) for goal in (0.1, -0.1)]
    [False, True]
    """
    if (step := len(losses)) < 4:
        return False
    quarter, half, now = min(losses[: step // 4]), min(losses[: step // 2]), min(losses)
    earlier = (quarter - half) / math.log((step // 2) / (step // 4))
    recent = (half - now) / math.log(step / (step // 2))
    if recent > earlier:
        return False
    slope = (earlier + recent) / 2 * max(SLOPE_KEPT, (recent / (earlier or 1)) ** 2)
    # A curve that jumps up and down may also jump to a new low.
    jitter = max(0, *(after - before for before, after in pairwise(losses[step // 2 - 1 :]))) / 2
    return now - jitter - slope * math.log(steps / step) > goal

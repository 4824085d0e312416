"""Asynchronous successive halving (Li et al., MLSys 2020), made safe for curves that cross."""

import math
from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
from pydantic import Field

from heurika.core.arrays import Floats
from heurika.core.component import Operator

#: A curve has settled once this share of its fall is left.
SETTLED = 0.02
#: A curve that slows down is expected to keep at least this share of its slope in log(step).
SLOPE_KEPT = 0.3
#: A trial may yet fall by these shares of its own trend, and of what the best fell after this step.
OWN_FALL, BEST_FALL = 0.8, 0.3


class Pruner(Operator):
    """Decides after each step whether a trial is hopeless. Plugins offer one as an operator.

    >>> import numpy as np
    >>> class Median(Pruner):
    ...     def stops(self, losses, rivals):
    ...         return losses[-1] > np.nanmedian(rivals[:, len(losses) - 1])
    >>> bool(Median().stops([0.9], np.array([[0.5, 0.2], [0.7, np.nan]])))
    True
    """

    @property
    def screening_steps(self) -> int:
        """Where `auto` may stop its first trials, to choose one to finish; 0 for nowhere."""
        return 0

    @abstractmethod
    def stops(self, losses: Sequence[float], rivals: Floats) -> bool:
        """Whether to stop the trial that has reported these losses, of which lower is better.

        ``rivals`` has a row for the curve of the best finished trial, and then one for each of the
        latest others, with NaN after its end. It has a column for each step that this trial may
        take, and some rival has gone beyond the ``losses``. A report that was not finite is 1e100.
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

    keep: float = Field(0.05, gt=0, le=1, description="The share of trials that counts as ahead.")
    warmup: int = Field(0, ge=0, description="No trial is stopped in so many first steps.")

    @property
    def screening_steps(self) -> int:
        return self.warmup + 2

    def stops(self, losses: Sequence[float], rivals: Floats) -> bool:
        step = len(losses)
        if step <= self.warmup or step % 2 ** max(step.bit_length() - 4, 0):  # 8 rungs a doubling
            return False
        lowest, best = min(losses), rivals[0, ~np.isnan(rivals[0])]
        if lowest <= best[-1]:
            return False
        # A curve that jumps up and down may also jump to a new low.
        jump = np.diff(losses[max(step // 2 - 1, 0) :]).max(initial=0) / 2
        level = best[:step].min()
        own_fall, best_fall = further_fall(losses, rivals.shape[1]), max(level - best[-1], 0)
        if lowest - jump - (OWN_FALL * own_fall + BEST_FALL * best_fall) > best[-1]:
            return True
        return bool(lowest > level and self._is_behind(losses, best, rivals))

    def _is_behind(self, losses: Sequence[float], best: Floats, rivals: Floats) -> bool:
        then = len(losses) * steps_to_settle(best) / rivals.shape[1]
        if len(losses) == 1 and then < 1 / min(len(rivals), 4):
            return False  # it takes a second step, or more rivals, to tell how fast it learns
        others, lowest = rivals[:, : max(int(then), 1)].min(axis=1), min(losses)
        if then < 1:  # on a line from an untrained model's loss, which a poor trial still has
            # In case all rivals are good, the best curve and this one are traced back to step 0.
            traced = (2 * curve[0] - min(curve[:2]) for curve in (best, losses))
            untrained = max(np.quantile(others, 0.75), *traced)
            others = untrained + then * (others - untrained)
        return bool(lowest > others[0] and lowest > np.nanquantile(others, self.keep))


def steps_to_settle(losses: Floats) -> int:
    """The step by which a curve has made nearly all of its fall.

    >>> steps_to_settle(np.array([9, 3, 1.1, 1, 2]))
    3
    """
    fall = np.minimum.accumulate(losses) - losses.min()
    return 1 + int(np.argmax(fall <= SETTLED * fall[0]))


def further_fall(losses: Sequence[float], steps: int) -> float:
    """How far a curve's trend takes it down by so many steps; infinitely, until it slows down.

    >>> round(further_fall([1 / n for n in range(1, 9)], steps=32), 4)  # it will be 0.094
    0.1125
    """
    if (step := len(losses)) < 4:
        return math.inf
    quarter, half, now = min(losses[: step // 4]), min(losses[: step // 2]), min(losses)
    earlier = (quarter - half) / math.log((step // 2) / (step // 4))
    recent = (half - now) / math.log(step / (step // 2))
    if recent > earlier:
        return math.inf
    slope = (earlier + recent) / 2 * max(SLOPE_KEPT, (recent / (earlier or 1)) ** 2)
    return slope * math.log(steps / step)

"""Which earlier trials each trial is judged against, so that a pruned search repeats exactly.

With k candidates in flight, trial n is judged against those up to n - k, and waits for them. That
holds within a batch too, so it does not matter how many workers there are, or which is quickest.
"""

import math
from array import array
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from heurika.core.arrays import Floats
from heurika.core.batch_log import REPEATS
from heurika.core.loop import Batch, SearchLoop
from heurika.core.losses import LARGEST_EXACT
from heurika.core.objective import signs_of
from heurika.core.outcomes import Outcomes
from heurika.core.pruning import Judge, screen, stop_at_once
from heurika.optimizers.operators.halving import Pruner, further_fall

#: A trial is judged against the best, and so many of the latest.
MOST_RIVALS = 100
#: Unless the trials have proved to be of one length, one may be so many times the longest so far.
LONGER = 2


class Pruning:
    """Gives the trials of a search their judges. It ``is_on`` once one of them has reported."""

    def __init__(
        self, pruner: Pruner | None = None, loop: SearchLoop | None = None, timed: bool = False
    ) -> None:
        self._pruner = pruner if loop and len(loop.trials.directions) == 1 else None
        self.is_on = bool(self._pruner and loop and loop.trials.curves)
        # A time limit might end the search before any trial had finished.
        self._screening_steps = self._pruner.screening_steps if self._pruner and not timed else 0
        if loop:
            self._loop, self._lag = loop, max(loop.plan.in_flight, loop.plan.batch_size)

    @property
    def is_sequential(self) -> bool:
        """Whether each trial waits for the one before, so that workers would gain nothing."""
        return self.is_on and self._lag == 1

    def note(self, outcomes: Outcomes) -> None:
        if outcomes.curves and self._pruner:
            self.is_on = True
            ended = (c for row, c in outcomes.curves.items() if row not in outcomes.errors)
            if any(not c.pruned and len(c.values) > self._screening_steps for c in ended):
                self._screening_steps = 0  # as where the journal is of a run with a time limit

    def is_ready(self, batch: Batch, row: int) -> bool:
        """Whether all the trials that this one is judged against are in."""
        end = self._end(batch, row)
        return all(each.done[: max(end - each.first, 0)].all() for each in self._loop.open)

    def screener(self, batch: Batch, row: int) -> Judge | None:
        """The judge of a row that the optimizer wants screened. It needs no rivals."""
        if self._screening_steps and batch.first + row < self._loop.trials.to_screen:
            return partial(screen, self._screening_steps)
        return None

    def judge(self, batch: Batch, row: int) -> Judge | None:
        """That of a row which is ready; None if nothing is to stop it."""
        if screener := self.screener(batch, row):
            return screener
        if self._pruner is None or (end := self._end(batch, row)) <= 0:
            return None
        if not self.is_on:
            return stop_at_once
        trials = self._loop.trials
        curves, (sign,) = dict(trials.curves), signs_of(trials.directions)
        values, violations = trials.signed_values, trials.violations
        for each in self._loop.open:
            curves |= {each.first + row: curve for row, curve in each.outcomes.curves.items()}
            values = np.append(values, sign * each.outcomes.values)
            violations = np.append(violations, each.outcomes.violations)
        is_feasible = (violations == 0) & ~np.isnan(values)
        feasible = [trial for trial in sorted(curves) if trial < end and is_feasible[trial]]
        if not (finished := [trial for trial in feasible if not curves[trial].pruned]):
            return None
        best = finished[values[finished].argmin()]
        # Reports may run against the value, as a loss does against an accuracy.
        # The best of the screened is then the worst, and shows it by ending behind its first step.
        step = 0 if len(finished) == 1 and len(trials.screened) else -1
        others = sign * np.array([curves[trial].values[step] for trial in finished])
        if 2 * np.count_nonzero(others < sign * curves[best].values[-1]) >= len(finished):
            return None
        feasible.remove(best)
        reports = [curves[trial].values for trial in (best, *feasible[-MOST_RIVALS:])]
        lengths = [len(curves[trial].values) for trial in finished]
        is_fixed = len(lengths) > 1 and min(lengths) == max(lengths)
        horizon = max(lengths) * (1 if is_fixed else LONGER)
        return Comparison(self._pruner, reports, horizon, sign, values[best])

    def _end(self, batch: Batch, row: int) -> int:
        """The trials before this number judge the row."""
        return 0 if batch.stage in REPEATS else batch.first + row + 1 - self._lag


@dataclass
class Comparison:
    """One trial's judge. The first of its rivals' ``reports`` are those of the best trial."""

    pruner: Pruner
    reports: list[Floats]
    horizon: int
    sign: float
    #: The best trial's value, with the sign of a loss.
    best_value: float

    def __post_init__(self) -> None:
        self._losses, self._longest = array("d"), max(map(len, self.reports))

    def __call__(self, values: list[float]) -> float | None:
        losses, rivals = self._losses, self._rivals
        losses.append(self.sign * values[-1] if math.isfinite(values[-1]) else LARGEST_EXACT)
        # It may be at its end, if no rival has gone further.
        if len(losses) >= self._longest or not self.pruner.stops(losses, rivals):
            return None
        if (lowest := min(losses)) == LARGEST_EXACT:
            return math.nan  # it diverged, and has failed
        # It would have stayed as far behind the best as it is now, or have levelled off above that.
        best = rivals[0, : len(self.reports[0])]
        levelled = lowest - further_fall(losses, self._longest) / 2
        behind = max(lowest - best[: len(losses)].min(), levelled - best[-1])
        # What is returned may be on another scale than what is reported.
        return self.sign * max(math.nextafter(self.best_value, math.inf), self.best_value + behind)

    @cached_property
    def _rivals(self) -> Floats:
        rivals = np.full((len(self.reports), max(self.horizon, self._longest)), np.nan)
        for row, values in zip(rivals, self.reports, strict=True):
            row[: len(values)] = np.where(np.isfinite(values), self.sign * values, LARGEST_EXACT)
        return rivals

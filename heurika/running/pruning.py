"""Which earlier trials each trial is judged against, so that a pruned search repeats exactly.

With k candidates in flight, trial n is judged against those up to n - k, and waits for them. That
holds within a batch too, so it does not matter how many workers there are, or which is quickest.
"""

import math
from array import array
from functools import cached_property

import numpy as np

from heurika.core.arrays import Floats
from heurika.core.batch_log import REPEATS
from heurika.core.lean_trials import LeanTrials
from heurika.core.loop import Batch, SearchLoop
from heurika.core.losses import INFEASIBLE, LARGEST_EXACT, to_losses
from heurika.core.objective import signs_of
from heurika.core.outcomes import Outcomes, as_numbers
from heurika.core.pruning import Judge, stop_at_once
from heurika.optimizers.operators.halving import Pruner

#: A trial is judged against the best, and so many of the latest.
MOST_RIVALS = 100


class Pruning:
    """Gives the trials of a search their judges. It ``is_on`` once one of them has reported."""

    def __init__(self, pruner: Pruner | None = None, loop: SearchLoop | None = None) -> None:
        self._pruner = pruner if loop and len(loop.trials.directions) == 1 else None
        self.is_on = bool(self._pruner and loop and loop.trials.curves)
        if loop:
            self._loop, self._lag = loop, max(loop.plan.in_flight, loop.plan.batch_size)

    def note(self, outcomes: Outcomes) -> None:
        if outcomes.curves and self._pruner:
            self.is_on = True

    def is_ready(self, batch: Batch, row: int) -> bool:
        """Whether all the trials that this one is judged against are in."""
        end = self._end(batch, row)
        return all(each.done[: max(end - each.first, 0)].all() for each in self._loop.open)

    def judge(self, batch: Batch, row: int) -> Judge | None:
        """That of a row which is ready; None if nothing is to stop it."""
        if self._pruner is None or (end := self._end(batch, row)) <= 0:
            return None
        if not self.is_on:
            return stop_at_once
        trials = self._loop.trials
        curves, losses, (sign,) = dict(trials.curves), trials.losses, signs_of(trials.directions)
        for each in self._loop.open:
            outcomes = each.outcomes
            curves |= {each.first + row: curve for row, curve in outcomes.curves.items()}
            losses = np.append(losses, to_losses(sign * outcomes.values, outcomes.violations))
        feasible = [trial for trial in sorted(curves) if trial < end and losses[trial] < INFEASIBLE]
        if not (finished := [trial for trial in feasible if not curves[trial].pruned]):
            return None
        best = finished[losses[finished].argmin()]
        # Reports may run against the value, as a loss does against an accuracy.
        ends = sign * np.array([curves[trial].values[-1] for trial in finished])
        if 2 * np.count_nonzero(ends < sign * curves[best].values[-1]) >= len(finished):
            return None
        feasible.remove(best)
        rivals = best, *feasible[-MOST_RIVALS:]
        lengths = {trial: len(curves[trial].values) for trial in rivals if not curves[trial].pruned}
        if self._is_longest(batch.codes[row], lengths):
            return None  # no rival shows what so many steps can reach
        return Comparison(self._pruner, [curves[n].values for n in rivals], sign, losses[best])

    def _is_longest(self, own: Floats, lengths: dict[int, int]) -> bool:
        """Whether a parameter has set these finished trials' lengths, and is higher in this one."""
        trials, steps = self._loop.trials, np.array(list(lengths.values()))
        whole = [(n, part) for n, part in enumerate(trials.space.parts.values()) if part.whole]
        if not whole or isinstance(trials, LeanTrials):
            return False
        pending = {b.first + row: c for b in self._loop.open for row, c in enumerate(b.codes)}
        finished = [pending[n] if n in pending else trials.codes_of(n) for n in lengths]
        codes = np.array([*finished, own])
        for column, part in whole:
            values = codes[:, column]
            if part.options:
                options = as_numbers(part.options)
                if options is None or options.ndim > 1 or np.isnan(values).any():
                    continue
                values = options[values.astype(int)]
            # Any number is in proportion to a single length, so it must then be equal.
            ratio = values[0] / steps[0] if np.ptp(steps) else 1
            if np.allclose(values[:-1], ratio * steps) and values[-1] > values[:-1].max() > 0:
                return True
        return False

    def _end(self, batch: Batch, row: int) -> int:
        """The trials before this number judge the row."""
        return 0 if batch.stage in REPEATS else batch.first + row + 1 - self._lag


class Comparison:
    """One trial's judge. Of its rivals' ``reports`` the first is the best's, which has ``loss``."""

    def __init__(self, pruner: Pruner, reports: list[Floats], sign: float, loss: float) -> None:
        self._pruner, self._reports, self._sign, self._loss = pruner, reports, sign, loss
        self._losses = array("d")

    def __call__(self, values: list[float]) -> float | None:
        losses, rivals = self._losses, self._rivals
        losses.append(self._sign * values[-1] if math.isfinite(values[-1]) else LARGEST_EXACT)
        # It may be at its end, if no rival has gone further.
        if len(losses) >= rivals.shape[1] or not self._pruner.stops(losses, rivals):
            return None
        if min(losses) == LARGEST_EXACT:
            return math.nan  # it diverged, and has failed
        # What is returned may be on another scale than what is reported.
        behind = min(losses) - self._sign * self._reports[0][-1]
        return self._sign * max(math.nextafter(self._loss, math.inf), self._loss + behind)

    @cached_property
    def _rivals(self) -> Floats:
        rivals = np.full((len(self._reports), max(map(len, self._reports))), np.nan)
        for row, values in zip(rivals, self._reports, strict=True):
            row[: len(values)] = np.where(np.isfinite(values), self._sign * values, LARGEST_EXACT)
        return rivals

"""Evaluating stored trials again: the best, to see that the values hold, and those timed out."""

import math
import warnings
from collections.abc import Callable
from time import monotonic

import numpy as np

from heurika.core.arrays import Floats
from heurika.core.candidate_index import first_occurrences
from heurika.core.errors import InputError
from heurika.core.outcomes import KINDS, Outcomes
from heurika.core.trials import Trials
from heurika.running.journal.log import SearchLog
from heurika.running.workers.evaluation import Evaluation
from heurika.running.workers.pool import timed_out_sooner

#: A result has moved if it is this many times farther from so many new ones than they are from
#: each other. Gaussian noise does that to the luckiest of 1,000 trials once in about 2,000 times.
FAR, LEAST_REPEATS = 20, 4
#: Coarse noise, as of an accuracy, may repeat itself often. So a quick function is tried more.
MOST_REPEATS, PATIENCE_SECONDS = 40, 10.0
#: Another processor, or another size of batch, may change a result by this share of it.
ROUNDING = 1e-6


def recheck(
    log: SearchLog, codes: Floats, measured: Outcomes, evaluation: Evaluation, noisy: bool
) -> None:
    """Refuse a journal, or measurements that are new to it, if the best result has moved."""
    if log.journal.assume_same:
        return
    if change := _change_of_best(stored := log.trials(), evaluation, noisy):
        raise log.journal.refusal(f"no longer holds: its best trial {change}")
    if len(codes) and (stored.find(codes) < 0).any():
        earlier = Trials(log.space, log.directions)
        earlier.add(log.space.locate(codes), codes, measured)
        if change := _change_of_best(earlier, evaluation, noisy):
            raise InputError(
                f"the values of measured= no longer hold: the best {change}; give those "
                "candidates as start= or, to keep their values, add assume_same=True"
            )
    if stored.has_value:
        log.note_evaluation(evaluation.opened)


def _change_of_best(trials: Trials, evaluation: Evaluation, noisy: bool) -> str | None:
    """Evaluate the best trial again, outside the budget, and say how it differs, if it does."""
    if not trials.has_value:
        return None
    rows = np.flatnonzero(~np.isnan(trials.values.reshape(len(trials), -1)[:, 0]))
    results, codes = _numbers(trials.outcomes(rows)), trials.codes[rows]
    best = trials.losses.reshape(len(trials), -1)[rows, 0].argmin()
    results = results[:, ~np.isnan(results[best])]
    latest, count = Outcomes.blank(1, 1), len(trials.directions)

    def evaluate() -> Floats:
        nonlocal latest
        ((_, _, latest),) = evaluation.run_apart(codes[[best]], timed=False)
        if len(now := _numbers(latest)[0]) != results.shape[1]:
            # A measurement, or a trial of format 1, may have only the total of its violations.
            now = np.r_[now[: count + 1], results[best, count + 1 :]]
        return np.asarray(now)

    noise = np.nan_to_num(np.abs(results - results[first_occurrences(codes)])).max(axis=0)
    scale = np.median(np.nan_to_num(np.abs(results[:20] - results[best])), axis=0)
    if differs(results[best], evaluate, scale, noise, noisy) is None:
        return None
    was, new = (_shown(each, count) for each in (results[best], _numbers(latest)[0]))
    found = f"fails ({latest.errors[0]})" if latest.errors else f"gives {new}"
    return f"gave {was}, and now {found}"


def retry_timeouts(log: SearchLog, evaluation: Evaluation) -> int:
    """Evaluate again the trials that were given less time than they have now, and count them."""
    late = [
        (segment, trial)
        for segment, number, error in log.failures()
        if timed_out_sooner(error, evaluation.timeout or math.inf)
        and (trial := log.read(segment, number))
    ]
    if late and not evaluation.timeout:
        message = (
            f"the trials that timed out ({len(late)}) are evaluated again with no timeout, and "
            "may hang; to keep them as failed, give the same timeout as before"
        )
        warnings.warn(message, stacklevel=2)
    codes, count = np.array([trial.codes[0] for _, trial in late]), 0
    for _, rows, outcomes in evaluation.run_apart(codes, timed=True):
        for position, row in enumerate(rows):
            segment, trial = late[row]
            log.put([(segment, trial._replace(outcomes=outcomes.take(np.array([position]))))])
        count += len(rows)
    return count


def differs(
    stored: Floats,
    evaluate: Callable[[], Floats],
    scale: Floats | float = 0.0,
    noise: Floats | float = 0.0,
    noisy: bool = False,
) -> Floats | None:
    """What ``evaluate`` now gives, if neither rounding nor noise explains it; NaN if it only fails.

    One call settles it if the result is the same. ``scale`` is how far other stored results
    typically are from it, and ``noise`` how far apart two of one candidate are known to be. Of a
    function that is said to be ``noisy``, equal results prove nothing.

    >>> [differs(np.array([1.0]), lambda: np.array([now])) for now in (1 + 1e-12, 2.0)]
    [None, array([2.])]
    """
    size = np.abs(stored)
    # A large offset must not hide a change, nor a result of nearly 0 magnify its rounding.
    rounding = ROUNDING * np.where(scale, np.minimum(size, scale), size)
    rounding += 1e-12 * (size + np.minimum(scale, 1e3))
    results, due = [], monotonic() + PATIENCE_SECONDS
    for repeat in range(MOST_REPEATS):
        if repeat >= LEAST_REPEATS and monotonic() > due:
            break
        if not np.isnan(now := evaluate()).any():
            results.append(now)
            spread = np.maximum(np.ptp(results, axis=0), noise)
            if (np.abs(now - stored) <= rounding + FAR * spread).all():
                return None
    if results and noisy and not spread.any():
        return None
    return results[-1] if results else now


def _numbers(outcomes: Outcomes) -> Floats:
    """A row a trial: its values, its violation, and the value of each constraint."""
    return np.column_stack([outcomes.values, outcomes.violations, *map(outcomes.of_kind, KINDS)])


def _shown(result: Floats, objectives: int) -> str:
    numbers = [f"{number:.10g}" for number in result]
    constraints = ", ".join(numbers[objectives + 1 :])
    return ", ".join(numbers[:objectives]) + (constraints and f" (constraints: {constraints})")

"""Driving a search loop to its end."""

import math
from collections.abc import Callable
from time import monotonic

from heurika.core.evaluator import Evaluator
from heurika.core.loop import SearchLoop
from heurika.core.result import Result


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a search. ``result`` holds the trials that had finished."""

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result


def drive(
    loop: SearchLoop,
    evaluator: Evaluator,
    *,
    time_limit: float | None = None,
    callback: Callable[[Result], object] | None = None,
    advance: Callable[[int], object] | None = None,
) -> Result:
    """Evaluate the loop's batches until it ends. ``advance`` hears of each few that finish."""
    deadline = monotonic() + (math.inf if time_limit is None else time_limit)
    try:
        while (batch := loop.ask()) is not None:
            rows, done = batch.waiting(), 0
            try:
                for outcomes in evaluator.stream(batch.codes[rows]) if len(rows) else ():
                    batch.fill(rows[done : done + len(outcomes)], outcomes)
                    done += len(outcomes)
                    loop.notice(outcomes)
                    if advance:
                        advance(len(outcomes))
                    if monotonic() > deadline:
                        break
            finally:
                loop.tell(batch)
            if advance:
                advance(len(batch) - len(rows))
            if monotonic() > deadline:
                loop.stop("the time limit is reached")
            if callback and callback(loop.result()):
                loop.stop("the callback asked to stop")
    except KeyboardInterrupt:
        loop.stop("interrupted")
        raise Interrupted(loop.result()) from None
    finally:
        loop.stop("an error")
    loop.require_success()
    return loop.result()

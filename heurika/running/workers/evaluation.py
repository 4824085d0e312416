"""Getting candidates evaluated, here or in a pool, with each outcome reported as it finishes."""

import math
import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from time import perf_counter
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from heurika.core.arrays import Floats, Indices
from heurika.core.errors import InputError
from heurika.core.evaluator import Evaluator
from heurika.core.loop import Batch
from heurika.core.objective import Outcome
from heurika.core.outcomes import Outcomes
from heurika.core.pruning import stop_at_once
from heurika.running.pruning import Pruning

if TYPE_CHECKING:  # a plain search does not wait for the machinery of pools to load
    from heurika.running.workers.pool import Pool

#: A worker is sent at most so many candidates at once.
LARGEST_CHUNK = 1024
#: An evaluation that takes longer than this repays being sent to another process.
SLOW_SECONDS = 0.002
#: So many seconds of slow evaluations start the workers of ``workers="auto"``, or earn a hint.
WORTH_WORKERS, WORTH_A_HINT = 1.0, 3.0

Workers: TypeAlias = int | Literal["auto"]
Piece: TypeAlias = tuple[Batch, Indices, Outcomes]


class Evaluation:
    """Evaluates a queue of batches wherever the options say. Close it to end the workers.

    ``workers`` is None if nobody has said: the work stays here, and if it is slow earns a hint.
    For a search with a ``journal``, `opened` gathers the files that evaluations open, wherever they
    run. The ``time_limit`` counts from the first rows that are added, so a replay costs none of it.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        workers: Workers | None,
        executor: Any,
        timeout: float | None,
        time_limit: float | None,
        journal: bool,
    ) -> None:
        self.evaluator, self.timeout, self._watched = evaluator, timeout, journal
        self.opened: dict[str, bool] = {}
        self.pruning = Pruning()
        self._time_limit, self._deadline = time_limit or math.inf, math.inf
        self.is_timed, self._has_begun = bool(time_limit), False
        self._stream = evaluator.stream
        if journal or time_limit:  # neither should wait for a whole batch
            from heurika.running.workers.paced import Paced

            self._stream = partial(Paced(evaluator, journal).stream, opened=self.opened)
        self._undecided = workers == "auto" and executor is None and timeout is None
        self._hint, self._shareable_seconds = WorkersHint() if workers is None else None, 0.0
        if workers is None or workers == "auto":
            workers = -1 if workers and timeout else 1
        self._pool: Pool | None = None
        if (workers, executor, timeout) != (1, None, None):
            self._open_pool(workers, executor)
        self._waiting = deque[tuple[Batch, Indices]]()
        self._singles = math.inf if timeout else 0  # so many of the next jobs are one candidate

    def is_late(self) -> bool:
        """Whether the time limit has passed. The first evaluation, and any in a pool, still run."""
        return self._has_begun and perf_counter() > self._deadline

    def add(self, batch: Batch, rows: Indices, timed: bool = True) -> None:
        """Queue these rows of a batch. Idle workers start on them at once."""
        if len(rows):
            self._waiting.append((batch, rows))
            if self._pool is not None:
                self._keep_busy(self._pool)
            if timed:
                self._deadline = min(self._deadline, perf_counter() + self._time_limit)

    def run(self, until: Batch) -> Iterator[Piece]:
        """Rows of any batch with their outcomes, until this one is finished or none can start."""
        while self._pool is None and self._waiting and not (until.finished or self.is_late()):
            batch, rows = self._waiting.popleft()
            self._has_begun = True
            codes = batch.codes if len(rows) == len(batch) else batch.codes[rows]
            judge = self.pruning.screener(batch, rows[0])
            if self.pruning.is_on:
                codes, judge = codes[:1], self.pruning.judge(batch, rows[0])
            began = perf_counter()
            for outcomes in self._stream(codes, judge):
                self.pruning.note(outcomes)
                seconds, count = perf_counter() - began, len(outcomes)
                yield batch, rows[:count], outcomes
                rows = rows[count:]
                if seconds > SLOW_SECONDS * count:
                    self._consider_workers(seconds, shareable=len(rows) > 0)
                began = perf_counter()
                if began > self._deadline or self._pool is not None or self.pruning.is_on:
                    self._put_back(batch, rows)
                    break
        if (pool := self._pool) is not None:
            self._keep_busy(pool)
            while len(pool) and (not until.finished or pool.any_finished()):
                yield from self._collect(pool)
                self._keep_busy(pool)

    def run_apart(self, codes: Floats, timed: bool) -> Iterator[Piece]:
        """Evaluate candidates that belong to no batch of the search."""
        batch = Batch(0, codes, codes, len(self.evaluator.objective.directions))
        self.add(batch, batch.waiting(), timed)
        return self.run(batch)

    def abandon(self) -> None:
        """Drop what is queued, and what is under way, once that has ended."""
        self._waiting.clear()
        while self._pool is not None and len(self._pool):
            self._pool.collect()

    def close(self) -> None:
        if self._pool is not None:
            self._pool.close()

    def _open_pool(self, workers: int, executor: Any = None) -> None:
        from heurika.running.workers.paced import Paced
        from heurika.running.workers.pool import open_pool

        paced = Paced(self.evaluator, self._watched, shared=workers != 1 or executor is not None)
        self._pool = open_pool(paced.chunk, workers, executor, self.timeout)

    def _consider_workers(self, seconds: float, shareable: bool) -> None:
        """Once slow evaluations have added up, start workers if that was asked, or hint at them."""
        if self._hint:
            self._hint.add(seconds)
        if self._undecided and shareable and not self.pruning.is_sequential:
            self._shareable_seconds += seconds
        if self._undecided and self._shareable_seconds > WORTH_WORKERS:
            self._undecided = False
            with suppress(InputError):  # a function that cannot be sent stays here
                self._open_pool(-1)

    def _keep_busy(self, pool: "Pool") -> None:
        pruning = self.pruning
        while self._waiting and len(pool) < pool.size and not self.is_late():
            if pruning.is_on:  # trials start in order, each once those that judge it are in
                self._waiting = deque(sorted(self._waiting, key=lambda w: w[0].first + w[1][0]))
                if not pruning.is_ready(self._waiting[0][0], self._waiting[0][1][0]):
                    return
            batch, rows = self._waiting.popleft()
            share = 1 if self._singles else min(math.ceil(len(rows) / pool.size), LARGEST_CHUNK)
            share = 1 if pruning.is_on else share
            judge = pruning.judge(batch, rows[share - 1])
            self._has_begun, self._singles = True, max(self._singles - 1, 0)
            self._put_back(batch, rows[share:])
            pool.submit((batch, rows[:share], judge), (batch.codes[rows[:share]], judge))

    def _collect(self, pool: "Pool") -> Iterator[Piece]:
        from heurika.running.workers.pool import Lost

        (batch, rows, judge), answer = pool.collect()
        if not isinstance(answer, Lost):
            pieces, opened = answer
            self.opened.update(opened)
        elif len(rows) > 1:  # they go again one at a time, so that only the culprit fails
            pieces, self._singles = [], self._singles + len(rows)
        else:
            objectives = len(self.evaluator.objective.directions)
            pieces = [Outcomes.read([Outcome(error=answer.cause)], objectives)]
        for outcomes in pieces:
            self.pruning.note(outcomes)
            if outcomes.curves and judge is stop_at_once:
                break  # these begin again, in their turn
            yield batch, rows[: len(outcomes)], outcomes
            rows = rows[len(outcomes) :]
        self._put_back(batch, rows)

    def _put_back(self, batch: Batch, rows: Indices) -> None:
        """Make these rows the next to start, together with what else waits of their batch."""
        if self._waiting and self._waiting[0][0] is batch:
            rows = np.sort(np.concatenate([rows, self._waiting.popleft()[1]]))
        if len(rows):
            self._waiting.appendleft((batch, rows))


def parallelism(workers: Workers | None, executor: object) -> int:
    """How many evaluations these options are sure to run at once."""
    if executor is None and workers in (None, 1, "auto"):
        return 1
    from heurika.running.workers.pool import executor_size, worker_count

    return worker_count(workers) if executor is None else executor_size(executor)  # type: ignore[arg-type]


class WorkersHint:
    """Logs one note, once enough time has gone on work that several processes could share."""

    def __init__(self) -> None:
        self._seconds = 0.0

    def add(self, seconds: float) -> None:
        before, self._seconds = self._seconds, self._seconds + seconds
        if before <= WORTH_A_HINT < self._seconds and (os.cpu_count() or 1) > 1:
            import logging

            logging.getLogger("heurika").info(
                "evaluations run one at a time; if several can run side by side (they write to no "
                "common file), --workers N shares them among N processes"
            )

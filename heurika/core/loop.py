"""The search loop: it proposes batches, records their outcomes, and knows when to stop.

It evaluates nothing itself, so one loop serves a local run, workers, a journal, and ask and tell.
"""

from collections import deque
from collections.abc import Generator, Sequence
from numbers import Real
from typing import Any

import numpy as np

from heurika.core.arrays import Floats
from heurika.core.batch import Batch
from heurika.core.errors import FIRST_ERROR, InputError
from heurika.core.losses import INFEASIBLE
from heurika.core.measured import Measured, NothingNew
from heurika.core.optimizer import Optimizer
from heurika.core.outcomes import Outcomes
from heurika.core.result import Result
from heurika.core.task import BUDGET_SPENT, Start, Submitted, Task, name_of
from heurika.core.trials import Trials

#: How many of the trials that a search inherits are offered to the optimizer as starting points.
INHERITED_STARTS = 20


class SearchLoop:
    """Call `ask` for a batch, fill it, and `tell` it, until `ask` gives None.

    With ``in_flight`` above 1, several batches may be `open`. Then `ask` until it gives None,
    `tell` the oldest, and so on. What is proposed never depends on which of them finish first.

    The search adds to ``trials``. Any that are there already count against ``budget``, and the
    best of them are starting points. With ``unrepeated``, none of their candidates is tried again.
    """

    def __init__(
        self,
        trials: Trials,
        optimizer: Optimizer,
        *,
        budget: int,
        seed: int,
        start: Sequence[Any] = (),
        target: float | None = None,
        batch_size: int = 1,
        in_flight: int = 1,
        deterministic: bool = False,
        unrepeated: bool = False,
    ) -> None:
        if target is not None and (len(trials.directions) > 1 or not isinstance(target, Real)):
            raise InputError(f"a target is one number, for a single objective, not {target!r}")
        self.trials = trials
        trials.budget = budget
        self.optimizer = optimizer
        self._name = name_of(optimizer)
        self.budget = budget
        self.seed = seed
        self.target = target
        self.in_flight = in_flight
        self.reason: str | None = None
        self.open: deque[Batch] = deque()
        self._waits = False  # whether the optimizer waits for the losses of its last batch
        self._first_exception: BaseException | None = None
        self._memory: dict[bytes, int] | None = {} if deterministic else None
        self._remember(0, trials.codes)
        # A search that inherits trials must not draw again the points that led to them.
        rng = np.random.default_rng([self.seed, len(trials)])
        task = Task(trials, self.budget - len(trials), rng, batch_size, in_flight)
        starts = trials.space.codes(start)
        if unrepeated and len(trials):
            trials.measured = Measured(trials.codes)
            starts = starts[trials.measured.trials_of(starts) < 0]
        self._batches = self._propose(task, starts)
        self._losses: Any = None
        if len(trials) < budget:  # the search goes on, and may find better
            trials.log.confirmed = range(0)

    def ask(self) -> Batch | None:
        """The next batch, with repeats filled in from memory; None if there is none for now."""
        trials = self.trials
        if self.open and (self._waits or trials.proposed - len(trials) >= self.in_flight):
            return None
        if self.reason is None and (reason := self._reason_to_stop()):
            self.stop(reason)
        if self.reason is not None:
            return None
        try:
            points, codes = self._batches.send(self._losses)
        except StopIteration as end:
            self.stop(end.value)
            return None
        self._waits, log = type(points) is not Submitted, trials.log
        batch = Batch(trials.proposed, np.asarray(points), codes, len(trials.directions))
        batch.number, batch.stage = log.count + len(self.open), log.stage or self._name
        self.open.append(batch)
        trials.pending.append(batch.points)
        trials.proposed += len(codes)
        if log.statistics:
            batch.statistics, log.statistics = log.statistics, {}
        if self._memory is not None:
            self._recall(batch, self._memory)
        return batch

    def tell(self, batch: Batch) -> None:
        """Record the oldest open batch. It may be partly filled only if `stop` cut it short."""
        points, codes, outcomes = batch.points, batch.codes, batch.outcomes
        self.open.popleft()
        self.trials.pending.popleft()
        if not batch.finished:
            rows = np.flatnonzero(batch.done)
            if not len(rows):
                return
            points, codes, outcomes = points[rows], codes[rows], outcomes.take(rows)
        self._losses = self.trials.add(points, codes, outcomes, batch.stage, batch.statistics)
        self._remember(batch.first, codes)

    def notice(self, outcomes: Outcomes) -> BaseException | None:
        """The search's first exception, if it is among these outcomes."""
        if self._first_exception is not None:
            return None
        raised = (error for error in outcomes.errors.values() if isinstance(error, BaseException))
        self._first_exception = next(raised, None)
        return self._first_exception

    def stop(self, reason: str) -> None:
        """End the search, unless it has ended, and close the optimizer's generator."""
        self.reason = self.reason or reason
        self._batches.close()

    def result(self) -> Result:
        """The search as it stands."""
        reason = self.reason or "running"
        return Result(self.trials, self.optimizer, self.budget, self.seed, reason, self.in_flight)

    def require_success(self, advice: str = "") -> None:
        """Raise the first error if no trial succeeded."""
        if not len(self.trials):
            raise InputError(f'"{self.optimizer.label}" evaluated no candidate: {self.reason}')
        if len(self.trials.errors) == len(self.trials):
            summary = f"all {len(self.trials)} candidates failed{advice}"
            if self._first_exception is None:
                raise InputError(f"{summary}; the first: {self.trials.errors[0]}")
            self._first_exception.add_note(f"{FIRST_ERROR}: {summary}")
            raise self._first_exception

    def _propose(self, task: Task, starts: Floats) -> Generator[tuple[Floats, Floats], Any, str]:
        trials, space = self.trials, self.trials.space
        if not space.dimensions:
            yield np.empty((1, 0)), space.resolve(np.empty((1, 0)))
            return "the space has one candidate"
        inherited = len(trials)
        ranking = trials.losses.reshape(inherited, len(trials.directions))[:, 0].argsort(
            stable=True
        )
        if len(starts := starts[: task.remaining]):
            trials.log.stage = "start"
            yield space.locate(starts), starts
        offered = [*range(inherited, len(trials)), *ranking[:INHERITED_STARTS].tolist()]
        batches = task.drive(self.optimizer, list(map(Start, offered, trials.points_of(offered))))
        losses = None
        try:
            while True:
                points = batches.send(losses)
                losses = yield points, space.resolve(np.asarray(points))
        except StopIteration as end:
            return str(end.value)
        except NothingNew as end:
            return str(end)
        finally:
            batches.close()

    def _reason_to_stop(self) -> str | None:
        trials = self.trials
        if self.target is not None and len(trials) and trials.losses[trials.best] < INFEASIBLE:
            gap = trials.estimate().value - self.target
            if gap <= 0 if trials.directions[0] == "minimize" else gap >= 0:
                return "the target is reached"
        if self._memory is not None and len(self._memory) >= trials.space.size:
            return "the space is exhausted"
        return BUDGET_SPENT if len(trials) >= self.budget else None

    def _remember(self, first: int, codes: Floats) -> None:
        if self._memory is not None:
            for trial, row in enumerate(codes, start=first):
                self._memory.setdefault(row.tobytes(), trial)

    def _recall(self, batch: Batch, memory: dict[bytes, int]) -> None:
        known: dict[int, int] = {}
        originals: dict[bytes, int] = {}
        for row, codes in enumerate(batch.codes):
            key = codes.tobytes()
            if key in memory:
                known[row] = memory[key]
            elif originals.setdefault(key, row) != row:
                batch.duplicates[row] = originals[key]
        if known:
            batch.fill(np.array(list(known)), self.trials.outcomes(np.array(list(known.values()))))

"""Setting up a search and running it: the one way in for `minimize`, tuning and `SearchCV`."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

from heurika.core.arrays import Floats, Indices
from heurika.core.errors import FIRST_ERROR, FailureWarning, InputError, one_line, positive
from heurika.core.evaluator import Evaluator
from heurika.core.lean_trials import Forgotten, LeanTrials
from heurika.core.loop import WARM_STARTS, Batch, SearchLoop, SearchPlan, resolve_seed
from heurika.core.objective import Objective
from heurika.core.outcomes import Outcomes
from heurika.core.result import Result
from heurika.core.trials import Trials
from heurika.optimizers.operators.halving import Pruner
from heurika.plugins.lookup import OptimizerLike, get_optimizer, get_pruner
from heurika.running.plan import Diverged, Location, default_budget, default_in_flight, start_loop
from heurika.running.progress import Forecast, progress_bar
from heurika.running.pruning import Pruning
from heurika.running.warm_start import warm_start
from heurika.running.workers.evaluation import Evaluation, Workers, parallelism

if TYPE_CHECKING:  # a plain search does not wait for SQLite to load
    from heurika.running.journal.experiments import ExperimentLog
    from heurika.running.journal.file import JournalFile


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a search. ``result`` holds the trials that had finished.

    >>> import heurika as hk
    >>> def cost(x):
    ...     if x[0] == 2:
    ...         raise KeyboardInterrupt
    ...     return x[0]
    >>> try:
    ...     hk.minimize(cost, [(0, 9)], start=[[5], [4], [2]])
    ... except Interrupted as interruption:
    ...     interruption.result.evaluations, interruption.result.value
    (2, 4.0)
    """

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result
        self.add_note("In a notebook or at a prompt, sys.last_value.result has these trials.")


def warn_of(error: BaseException) -> None:
    """Show an exception at once, since it may be a bug in the objective."""
    message = f"a candidate failed, and the search goes on: {one_line(error)}"
    warnings.warn(message, FailureWarning, stacklevel=2)


def run_search(
    objective: Objective | Evaluator,
    *,
    optimizer: OptimizerLike,
    budget: int | None,
    seed: int | None,
    batch_size: int | None,
    in_flight: int | None = None,
    pruner: str | Pruner | None = None,
    start: Any = None,
    measured: Any = None,
    time_limit: float | None = None,
    callback: Callable[[Result], object] | None = None,
    on_trial: Callable[[dict[str, Any]], object] | None = None,
    progress: bool | Callable[[int], object] = False,
    workers: Workers | None = 1,
    executor: Any = None,
    timeout: float | None = None,
    lean: bool = False,
    journal: "Location | JournalFile | None" = None,
    assume_same: bool = False,
    name: str = "",
    on_exception: Callable[[BaseException], None] = warn_of,
    **settings: Any,
) -> Result:
    """Search an objective, as `minimize` describes it. Other ``settings`` are a `SearchPlan`'s.

    In a journal that is open already, the search goes by ``name``. ``on_exception`` hears of the
    first exception that a candidate raises, and a ``progress`` function of each finished one.
    """
    evaluator = objective if isinstance(objective, Evaluator) else Evaluator(objective)
    space, directions = evaluator.space, evaluator.objective.directions
    for option, function in ("callback", callback), ("on_trial", on_trial):
        if function and not callable(function):
            raise InputError(f"{option} is one function, not {function!r}")
    for option, seconds in ("timeout", timeout), ("time_limit", time_limit):
        if seconds is not None:
            positive(f"{option}, in seconds,", seconds)
    start, codes, outcomes = warm_start(start, measured, space, directions, strict=True)
    if len(codes):
        evaluator.constrain(outcomes, codes)
    with ExitStack() as stack:
        if isinstance(journal, str | PathLike):
            journal, seed = stack.enter_context(open_journal(journal, seed, assume_same))
        if in_flight is None:
            recorded = journal.last_settings().get("in_flight", 1) if journal else 1
            free = batch_size is None
            in_flight = default_in_flight(parallelism(workers, executor), recorded) if free else 1
        optimizer, pruner, log = get_optimizer(optimizer), get_pruner(pruner), None
        plan = SearchPlan(
            optimizer,
            default_budget(optimizer, space) if budget is None else budget,
            resolve_seed(seed),
            start,
            batch_size=in_flight if batch_size is None else batch_size,
            in_flight=in_flight,
            deterministic=evaluator.objective.deterministic,
            inherited_starts=WARM_STARTS if len(codes) else SearchPlan.inherited_starts,
            **settings,
        )
        if journal is not None or len(codes):  # measurements alone get a journal in memory
            from heurika.running.journal.description import identity
            from heurika.running.journal.experiments import ExperimentLog
            from heurika.running.journal.file import JournalFile

            known = identity(evaluator) if journal else None
            if journal is None:
                journal = stack.enter_context(JournalFile.writing(None))
                journal.assume_same = assume_same
            stack.enter_context(journal.storing_fingerprints())
            log = ExperimentLog(journal, space, directions, known, name)
        evaluation = Evaluation(evaluator, workers, executor, timeout, time_limit, bool(log))
        stack.callback(evaluation.close)
        bar = progress_bar(optimizer.label, plan.budget, bool(progress))
        advance = progress if callable(progress) else stack.enter_context(bar)
        driver = Driver(evaluation, log, callback, advance, on_exception, pruner, on_trial)
        if budget is None and time_limit is None:
            driver.forecast = Forecast(plan.budget, parallelism(workers, executor))
        return driver.run(
            plan, (LeanTrials if lean else Trials)(space, directions), codes, outcomes
        )


@dataclass
class Driver:
    """Fills the batches of one search: from its journal if it has one, and else by evaluation."""

    evaluation: Evaluation
    log: "ExperimentLog | None"
    callback: Callable[[Result], object] | None
    advance: Callable[[int], object] | None
    on_exception: Callable[[BaseException], None]
    pruner: Pruner | None = None
    on_trial: Callable[[dict[str, Any]], object] | None = None
    forecast: Forecast | None = None
    _reused: int = 0
    _first_exception: BaseException | None = None

    def run(self, plan: SearchPlan, trials: Trials, codes: Floats, measured: Outcomes) -> Result:
        """Search to the end, adding to these empty trials or to the journal's and measurements."""
        log, evaluation = self.log, self.evaluation
        if log:
            from heurika.running.recheck import recheck, retry_timeouts

            self._reused = log.count()
            try:
                recheck(log, codes, measured, evaluation, bool(plan.noisy))
                self._reused -= retry_timeouts(log, evaluation)
            except KeyboardInterrupt:
                raise self._interrupted(log.begin(log.with_measurements(plan))) from None
            log.widen()
            log.add_measurements(codes, measured, correct=False)
            plan = log.with_measurements(plan)
        while True:
            try:
                return self._drive(log.begin(plan) if log else start_loop(trials, plan))
            except (Diverged, Forgotten):
                trials = Trials(trials.space, trials.directions)
                evaluation.abandon()

    def _drive(self, loop: SearchLoop) -> Result:
        self.evaluation.pruning = Pruning(self.pruner, loop, timed=self.evaluation.is_timed)
        try:
            while True:
                while (batch := loop.ask()) is not None:
                    self._start(batch)
                if not loop.open:
                    break
                self._finish(loop.open[0])
                loop.tell(loop.open[0])
                if self.evaluation.is_late():
                    loop.stop("the time limit is reached")
                if self.callback and self.callback(loop.result()):
                    loop.stop("the callback asked to stop")
        except KeyboardInterrupt:
            raise self._interrupted(loop) from None
        finally:
            loop.stop("an error")
        result = self._result(loop)
        self._require_success(result)
        return result

    def _start(self, batch: Batch) -> None:
        if self.log:
            self.log.recall(batch)
            if batch.stored.any():
                self.evaluation.pruning.note(batch.outcomes)
        self.evaluation.add(batch, waiting := batch.waiting())
        if self.advance:
            self.advance(len(batch) - len(waiting))

    def _finish(self, oldest: Batch) -> None:
        for batch, rows, outcomes in self.evaluation.run(oldest):
            batch.fill(rows, outcomes)
            if self.log:
                self.log.note_evaluation(self.evaluation.opened)
                self.log.store(batch)
            if outcomes.exception and not self._first_exception:
                self._first_exception = outcomes.exception
                self.on_exception(outcomes.exception)
            if self.advance:
                self.advance(len(rows))
            if self.forecast:
                self.forecast.add(len(rows), self._reused)
            if self.on_trial:
                self._announce(self.on_trial, batch, rows)
        if self.log:
            self.log.store(oldest)  # repeats, which needed no evaluation

    def _announce(self, hear: Callable[[Any], object], batch: Batch, rows: Indices) -> None:
        evaluator = self.evaluation.evaluator
        trials = Trials(evaluator.space, evaluator.objective.directions)
        trials.add(batch.points[rows], batch.codes[rows], batch.outcomes.take(rows))
        for row, cells in zip(rows.tolist(), trials.frame(False).to_dict("records"), strict=True):
            error = {"error": batch.outcomes.errors.get(row)}  # None is false, as NaN is not
            hear({"trial": batch.first + row} | cells | error)

    def _interrupted(self, loop: SearchLoop) -> Interrupted:
        loop.stop("interrupted")
        while loop.open:
            loop.tell(loop.open[0])
        return Interrupted(self._result(loop))

    def _result(self, loop: SearchLoop) -> Result:
        if self.log is None:
            return loop.result()
        if self.log.count() > len(loop.trials):  # it stopped before the replay had caught up
            loop.trials = self.log.trials()
        result = loop.result()
        result.reused, result.made_by = self._reused, self.log.made_by() or result.made_by
        return result

    def _require_success(self, result: Result) -> None:
        """Raise the first error if no trial succeeded."""
        if not result.evaluations:
            raise InputError(f'"{result.optimizer.label}" evaluated no candidate: {result.reason}')
        if not result.history.has_value and result.failures > result.pruned:
            summary = f"all {result.failures} candidates failed"
            summary += f", besides {result.pruned} that were only screened" if result.pruned else ""
            summary += "; the journal keeps them, so name a new one" if self.log else ""
            if self._first_exception is None:
                first, *_ = result.history.errors.values()
                raise InputError(f"{summary}; the first: {first}")
            self._first_exception.add_note(f"{FIRST_ERROR}: {summary}")
            raise self._first_exception


@contextmanager
def open_journal(
    path: Location | None, seed: int | None, assume_same: bool = False
) -> Iterator[tuple["JournalFile | None", int]]:
    """The journal, if one is named, and the seed: the user's, the journal's or a new one."""
    if path is None:
        yield None, resolve_seed(seed)
        return
    from heurika.running.journal.file import JournalFile

    with JournalFile.writing(path) as journal, journal.storing_fingerprints():
        journal.assume_same, journal.reused = assume_same, journal.count()
        yield journal, resolve_seed(journal.last_settings().get("seed") if seed is None else seed)

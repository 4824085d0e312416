"""Running one function on many jobs: here, in worker processes, or on someone's executor."""

import math
import os
import signal
import sys
import time
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from heurika.core.errors import InputError, one_line, whole_number
from heurika.running.workers.cluster import ExecutorPool
from heurika.running.workers.endings import end_with_parent
from heurika.running.workers.lost import WAKE_SECONDS, Lost, timed_out
from heurika.running.workers.sending import pickled

Job = TypeVar("Job")
Answer = TypeVar("Answer")

MAX_WORKERS = 512
_ONE_THREAD = {
    f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA")
} | {"VECLIB_MAXIMUM_THREADS": "1"}
#: loky takes growth for a leak, and would swap the worker for one that lacks the function.
_NEVER_REPLACED = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"}


class Pool(Protocol):
    """Calls one function on up to ``size`` jobs at a time."""

    size: int

    def __len__(self) -> int:
        """The number of jobs that are submitted and not collected."""

    def submit(self, ticket: Any, job: Any) -> None: ...

    def any_finished(self) -> bool:
        """Whether `collect` would not have to wait."""

    def collect(self) -> tuple[Any, Any]:
        """Wait for a job, and return its ticket with the answer, which may be `Lost`."""

    def close(self) -> None: ...


def all_cores() -> int:
    """The number of cores that this process may use."""
    from loky import cpu_count

    return int(cpu_count())


def worker_count(workers: int) -> int:
    """The number of workers that was asked for; -1 is one a core."""
    count = all_cores() if workers == -1 else whole_number("workers (or -1 for all)", workers)
    if count > MAX_WORKERS:
        raise InputError(f"at most {MAX_WORKERS} workers run on one machine; use an executor")
    return count


def open_pool(
    function: Callable[[Any], Any], workers: int, executor: Any, timeout: float | None = None
) -> Pool | None:
    """The pool that these options ask for, or None if the work is to stay in this process."""
    count = worker_count(workers)
    if executor is None:
        return WorkerPool(function, count, timeout) if count > 1 or timeout else None
    if count > 1:
        raise InputError("give workers or an executor, not both")
    if timeout:
        raise InputError("an executor's tasks cannot be killed, so timeout needs workers instead")
    return ExecutorPool(function, executor)


def run_jobs(
    function: Callable[[Job], Answer],
    jobs: Iterable[Job],
    *,
    workers: int = 1,
    executor: Any = None,
) -> Generator[tuple[int, Answer], None, None]:
    """Yield ``(position, function(job))`` as jobs finish. Closing this ends the workers."""
    waiting = list(enumerate(jobs))[::-1]
    pool = open_pool(function, workers, executor)
    if pool is None:
        yield from ((position, function(job)) for position, job in reversed(waiting))
        return
    with closing(pool):
        while waiting or len(pool):
            while waiting and len(pool) < pool.size:
                pool.submit(*waiting.pop())
            position, answer = pool.collect()
            if isinstance(answer, Lost):
                raise InputError(f"{answer.cause}; if memory ran out, use fewer workers")
            yield position, answer


@dataclass(eq=False)
class _Worker:
    executor: Any
    ready: Future[None]
    ticket: Any = None
    answer: Future[Any] | None = None
    started: float | None = None


class WorkerPool:
    """Worker processes, each of which is sent the function once.

    Each has an executor to itself, since a shared one fails every job when one process dies.
    """

    def __init__(self, function: Callable[[Any], Any], size: int, timeout: float | None) -> None:
        self.size = size
        self._function = pickled(function)
        self._timeout = timeout
        self._idle: list[_Worker] = []
        self._busy: list[_Worker] = []

    def __len__(self) -> int:
        return len(self._busy)

    def submit(self, ticket: Any, job: Any) -> None:
        worker = self._idle.pop() if self._idle else self._start()
        worker.ticket, worker.started = ticket, None
        self._busy.append(worker)
        try:
            worker.answer = worker.executor.submit(_call, job)
        except BrokenExecutor:  # it died while idle, which is no fault of this job
            self._retire(worker)
            self.submit(ticket, job)

    def any_finished(self) -> bool:
        return any(worker.answer and worker.answer.done() for worker in self._busy)

    def collect(self) -> tuple[Any, Any]:
        while True:
            now = time.monotonic()
            for worker in self._busy:
                if worker.started is None and worker.ready.done():
                    if error := worker.ready.exception():
                        raise InputError(f"a worker could not start: {one_line(error)}") from error
                    worker.started = now  # starting up does not count towards the timeout
                if worker.started is not None and (done := self._settle(worker, now)):
                    return done
            awaited: list[Any] = [w.ready if w.started is None else w.answer for w in self._busy]
            due = min(worker.started or now for worker in self._busy) + (self._timeout or math.inf)
            wait(awaited, min(due - now, WAKE_SECONDS), FIRST_COMPLETED)

    def close(self) -> None:
        for worker in self._idle + self._busy:
            worker.executor.shutdown(kill_workers=True)
        self._idle, self._busy = [], []

    def _settle(self, worker: _Worker, now: float) -> tuple[Any, Any] | None:
        assert worker.answer is not None
        assert worker.started is not None
        if not worker.answer.done():
            if not self._timeout or now < worker.started + self._timeout:
                return None
            self._retire(worker)
            return worker.ticket, timed_out(self._timeout)
        if isinstance(worker.answer.exception(), BrokenExecutor):
            self._retire(worker)
            return worker.ticket, Lost()
        self._busy.remove(worker)
        self._idle.append(worker)
        return worker.ticket, worker.answer.result()

    def _start(self) -> _Worker:
        from loky import ProcessPoolExecutor

        _start_quiet_tracker()
        executor = ProcessPoolExecutor(max_workers=1, env=_ONE_THREAD | _NEVER_REPLACED)
        return _Worker(executor, executor.submit(_install, self._function, os.getpid()))

    def _retire(self, worker: _Worker) -> None:
        worker.executor.shutdown(kill_workers=True)
        self._busy.remove(worker)


def _start_quiet_tracker() -> None:
    """After ``kill -9``, loky's tracker frees the semaphores. It need not list each as a leak."""
    from loky.backend.resource_tracker import ensure_running

    sys.warnoptions.append("ignore:resource_tracker")  # its interpreter inherits these
    try:
        ensure_running()
    finally:
        sys.warnoptions.pop()


_installed: Callable[[Any], Any]  # in a worker, the function that it serves


def _install(function: bytes, parent: int) -> None:
    import cloudpickle

    global _installed
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C it is the parent that ends workers
    end_with_parent(parent)
    _installed = cloudpickle.loads(function)


def _call(job: Any) -> Any:
    return _installed(job)

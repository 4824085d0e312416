"""Running one function on many jobs: here, in worker processes, or on someone's executor."""

import functools
import io
import os
import pickle
import re
import signal
import sys
import threading
import uuid
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, TypeVar

from heurika.core.errors import InputError, one_line, whole_number
from heurika.running.workers.endings import WAKE_SECONDS, end_with_parent, ending_descendants

Job = TypeVar("Job")
Answer = TypeVar("Answer")

MAX_WORKERS = 512
_ONE_THREAD = {
    f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA")
} | {"VECLIB_MAXIMUM_THREADS": "1"}
#: loky takes growth for a leak, and would swap the worker for one that lacks the function.
_NEVER_REPLACED = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"}
_CACHED = type(functools.cache(len))


class Lost(NamedTuple):
    """In place of the answer to a job whose worker died or was killed."""

    cause: str = "the worker process died"


def timed_out_sooner(cause: str, seconds: float) -> bool:
    """Whether a job that failed of this cause was given less than so many seconds.

    >>> [timed_out_sooner("timed out after 0.666667 s", seconds) for seconds in (2 / 3, 1)]
    [False, True]
    """
    found = re.fullmatch(r"timed out after (\d+\.?\d*(?:e[+-]\d+)?) s", cause)
    return found is not None and float(found[1]) < float(f"{seconds:g}")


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
) -> "Pool | None":
    """The pool that these options ask for, or None if the work is to stay in this process."""
    count = worker_count(workers)
    if executor is None:
        return WorkerPool(function, count, timeout) if count > 1 or timeout else None
    if count > 1:
        raise InputError("give workers or an executor, not both")
    if timeout:
        raise InputError("an executor's tasks cannot be killed, so timeout needs workers instead")
    return (Pool if isinstance(executor, ThreadPoolExecutor) else RemotePool)(function, executor)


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


class Pool:
    """Calls one function on up to ``size`` jobs at a time. It leaves the executor running."""

    size = 4096

    def __init__(self, function: Any, executor: Executor) -> None:
        self._function, self._executor = function, executor
        self._tickets: dict[Future[Any], Any] = {}
        self._finished: SimpleQueue[Future[Any]] = SimpleQueue()

    def __len__(self) -> int:
        """The number of jobs that are submitted and not collected."""
        return len(self._tickets)

    def submit(self, ticket: Any, job: Any) -> None:
        call = self._call(job)
        with _still_open():
            future = self._executor.submit(*call)
        self._tickets[future] = ticket
        future.add_done_callback(self._finished.put)

    def any_finished(self) -> bool:
        """Whether `collect` would not have to wait."""
        return not self._finished.empty()

    def collect(self) -> tuple[Any, Any]:
        """Wait for a job, and return its ticket with the answer, which may be `Lost`."""
        future = None
        while future is None:
            with suppress(Empty):
                future = self._finished.get(timeout=WAKE_SECONDS)
        with _still_open():
            if isinstance(error := future.exception(), CancelledError):
                raise error
        if isinstance(error, BrokenExecutor):
            raise InputError(
                f"the executor broke ({one_line(error)}); with workers=N, a process that dies "
                "fails only its own candidate"
            ) from error
        return self._tickets.pop(future), self._answer(future)

    def close(self) -> None:
        for future in self._tickets:
            future.cancel()

    def _call(self, job: Any) -> tuple[Any, ...]:
        return self._function, job

    def _answer(self, future: Future[Any]) -> Any:
        return future.result()


class RemotePool(Pool):
    """For an executor of other processes, or a Dask client. Everything travels as bytes."""

    def __init__(self, function: Callable[[Any], Any], executor: Any) -> None:
        sent = pickled(function)
        if _is_dask(executor):
            # As a task's result it reaches each worker once, and is made anew if its holder dies.
            with _still_open():
                sent = executor.submit(bytes, sent, pure=False)
            executor = executor.get_executor(pure=False)
        if not isinstance(executor, Executor):
            raise InputError(f"expected a concurrent.futures executor, not {executor!r}")
        super().__init__(sent, executor)

    def _call(self, job: Any) -> tuple[Any, ...]:
        return _call_pickled, self._function, pickled(job), uuid.uuid4().hex

    def _answer(self, future: Future[Any]) -> Any:
        # Dask gives up on a task that keeps killing its workers.
        killed = type(future.exception()).__name__ == "KilledWorker"
        return Lost() if killed else pickle.loads(future.result())


class WorkerPool(Pool):
    """Worker processes, each of which is sent the function once. A thread waits on each job.

    Each worker is an executor to itself, since a shared one fails every job when one process dies.
    """

    def __init__(self, function: Callable[[Any], Any], size: int, timeout: float | None) -> None:
        super().__init__(self._run, ThreadPoolExecutor(size))
        self.size, self._timeout, self._pickled = size, timeout, pickled(function)
        self._workers: list[Any] = []
        self._idle: list[Any] = []
        self._lock, self._closed = threading.Lock(), False

    def close(self) -> None:
        with self._lock:  # so that no worker starts afterwards
            self._closed = True
        self._executor.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            _kill(worker)

    def _run(self, job: Any) -> Any:
        worker = self._free_worker()  # starting one does not count towards the timeout
        try:
            answer = worker.submit(_call_installed, job)
        except BrokenExecutor:  # it died while idle, which is no fault of this job
            return self._run(job)
        try:
            lost = Lost() if isinstance(answer.exception(self._timeout), BrokenExecutor) else None
        except TimeoutError:
            lost = Lost(f"timed out after {self._timeout:g} s")
        if lost:
            _kill(worker)
            return lost
        self._idle.append(worker)
        return answer.result()

    def _free_worker(self) -> Any:
        from loky import ProcessPoolExecutor

        with self._lock:
            if self._closed:
                raise CancelledError
            if self._idle:
                return self._idle.pop()
            _start_quiet_tracker()
            worker = ProcessPoolExecutor(max_workers=1, env=_ONE_THREAD | _NEVER_REPLACED)
            self._workers.append(worker)
            ready = worker.submit(_install, self._pickled, os.getpid())
        if error := ready.exception():
            raise InputError(f"a worker could not start: {one_line(error)}") from error
        return worker


def _kill(worker: Any) -> None:
    with ExitStack() as stack:
        for pid in list(worker._processes or ()):  # loky has no public list of them
            stack.enter_context(ending_descendants(pid))
        worker.shutdown(kill_workers=True)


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
    global _installed
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C it is the parent that ends workers
    end_with_parent(parent)
    _installed = pickle.loads(function)


def _call_installed(job: Any) -> Any:
    return _installed(job)


def executor_size(executor: Any) -> int:
    """How many jobs it runs at once. A cluster that is still growing counts what it asked for."""
    if not _is_dask(executor):
        return int(getattr(executor, "_max_workers", 1))  # the standard pools, and loky's
    with _still_open():
        threads = executor.nthreads()
    each = max(threads.values(), default=1)
    return max(sum(threads.values()), each * len(getattr(executor.cluster, "plan", ())), 1)


def _is_dask(executor: object) -> bool:
    return "distributed" in sys.modules and isinstance(executor, sys.modules["distributed"].Client)


@contextmanager
def dask_executor(address: str | None) -> Iterator[Any]:
    """A connection to the Dask scheduler at this address, for ``executor=``; None without one."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: install heurika's extra [cluster]") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        yield client


@contextmanager
def _still_open() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Dask's have no common base
        raise InputError(
            f"the executor or cluster takes no more work ({one_line(error)}); start it again, "
            "and with a journal the search resumes"
        ) from error


_unpickled = functools.lru_cache(maxsize=2)(pickle.loads)


def _call_pickled(function: bytes, job: bytes, unique: str) -> bytes:
    """``unique`` keeps Dask from merging equal jobs, which a noisy function tells apart."""
    return pickled(_unpickled(function)(pickle.loads(job)))


def pickled(thing: object) -> bytes:
    """Lambdas, closures, and the functions of a notebook or a lone file go by value."""
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, each: Any) -> Any:
            if isinstance(each, _CACHED) and not _importable(each):
                # pickle itself can send a function under functools.cache only by its name.
                return _cached, (each.__wrapped__, each.cache_parameters())
            return super().reducer_override(each)

    try:
        Pickler(buffer := io.BytesIO()).dump(thing)
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(
            f"the objective cannot be sent to another process ({error}); open files, locks and "
            "connections inside the function"
        ) from error
    return buffer.getvalue()


def _cached(function: Callable[..., Any], settings: dict[str, Any]) -> Any:
    return functools.lru_cache(**settings)(function)


def _importable(function: Any) -> bool:
    module = function.__module__
    return module != "__main__" and module in sys.modules and "<" not in function.__qualname__

import copy
import ctypes
import functools
import importlib
import os
import pickle
import random
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context

import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster
from scipy import stats

import heurika as hk
from heurika.running.workers.pool import pickled, run_jobs

BOX = [(-5, 5)] * 2
RANDOM = {"optimizer": "random", "budget": 24, "seed": 0}


def uneven(pause=0.004):
    """A closure, which reaches a worker by value."""
    centre = 1.5

    def function(x):
        time.sleep(pause * (hash(x[0]) % 4))
        return float(((x - centre) ** 2).sum())

    return function


@contextmanager
def dask(workers, processes):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 60}
    options |= {"threads_per_worker": 1, "processes": processes, "protocol": "tcp"}
    with LocalCluster(n_workers=workers, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def client():
    """Its workers are threads, which need import nothing again. All still travels as bytes."""
    with dask(2, processes=False) as client:
        yield client


def trials_of(optimizer, **how):
    options = {"optimizer": optimizer, "budget": 30, "seed": 1, "batch_size": 4}
    return hk.minimize(uneven(0.004 if how else 0), BOX, **options, **how).trials


@pytest.mark.parametrize("optimizer", hk.optimizer_names())
def test_one_worker_and_dask_give_identical_trials(optimizer, client):
    assert trials_of(optimizer, executor=client).equals(trials_of(optimizer))


def test_pruning_is_the_same_here_in_workers_and_on_dask(client):
    def train(x):
        for epoch in range(1, 9):
            hk.report((x**2).sum() + 0.1 / epoch)

    options = {"optimizer": "ga", "budget": 20, "seed": 1, "in_flight": 4}
    here = hk.minimize(train, BOX, **options).trials
    assert here["pruned"].any()
    assert hk.minimize(train, BOX, **options, executor=client).trials.equals(here)
    assert hk.minimize(train, BOX, **options, workers=2).trials.equals(here)


@pytest.mark.parametrize(  # starting the workers takes a second each time
    "optimizer",
    [
        pytest.param(name, marks=[] if name == "auto" else pytest.mark.thorough)
        for name in hk.optimizer_names()
    ],
)
def test_one_worker_and_four_give_identical_trials(optimizer):
    assert trials_of(optimizer, workers=4).equals(trials_of(optimizer))


def test_a_dask_worker_that_is_killed_in_mid_run_loses_nothing(tmp_path):
    def function(x):
        if x[0] > 3 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return x[0]

    with dask(1, processes=True) as client:
        result = hk.minimize(function, BOX, executor=client, **RANDOM)
    assert (tmp_path / "killed").exists()
    assert result.trials.equals(hk.minimize(lambda x: x[0], BOX, **RANDOM).trials)


def test_the_command_line_runs_on_a_scheduler(client, cli):
    command = ["tune", "double-perovskites", "--model", "linear", "--json"]
    assert cli(*command, "--scheduler", client.scheduler.address).out == cli(*command).out != ""


@pytest.mark.parametrize(
    "make", [lambda: ThreadPoolExecutor(3), lambda: ProcessPoolExecutor(1, get_context("spawn"))]
)
def test_any_executor_takes_a_closure(make):
    with make() as executor:
        shared = hk.minimize(uneven(), BOX, executor=executor, **RANDOM)
    assert shared.trials.equals(hk.minimize(uneven(), BOX, **RANDOM).trials)


def test_a_candidate_that_hangs_in_c_or_kills_its_worker_fails_alone():
    def function(n):
        if n == 3:
            ctypes.PyDLL(None).sleep(600)  # holds the interpreter's lock
        if n == 6:
            os._exit(1)
        return n

    space = {"n": hk.Integer(0, 9)}
    trials = hk.minimize(function, space, optimizer="grid", workers=2, timeout=1.5).trials
    failed = trials.dropna(subset="error").set_index("n")["error"].to_dict()
    assert failed == {3: "timed out after 1.5 s", 6: "the worker process died"}


def test_among_cheap_candidates_sent_together_only_the_killer_fails():
    space = {"n": hk.Integer(0, 199)}
    result = hk.minimize(
        lambda n: os._exit(1) if n == 77 else n, space, optimizer="grid", workers=2
    )
    assert result.trials.dropna(subset="error")["n"].tolist() == [77]
    assert result.trials["value"].sum() == sum(range(200)) - 77


def test_an_exception_that_cannot_be_pickled_keeps_its_words():
    class Odd(Exception):
        def __init__(self, a, b):
            super().__init__(f"{a} and {b}")

    def function(x):
        if x[0] > 0:
            raise Odd(1, 2)
        return 0

    with pytest.warns(hk.FailureWarning, match="Odd: 1 and 2"):
        hk.minimize(function, BOX, workers=2, **RANDOM)


def test_data_reaches_a_worker_once_and_its_blas_has_one_thread(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")

    class Data:
        def __reduce__(self):
            return (lambda: (tmp_path / f"{os.getpid()} {time.time_ns()}").touch(), ())

    def threads(x, data=Data()):  # noqa: B008
        import threadpoolctl

        return max(library["num_threads"] for library in threadpoolctl.threadpool_info())

    assert hk.maximize(threads, BOX, workers=2, optimizer="gsa", budget=90).value == 1
    assert len(list(tmp_path.iterdir())) == 2


def test_a_worker_does_not_wait_for_pydantic():
    def loaded(x):
        return float("pydantic" in sys.modules)

    assert hk.maximize(loaded, BOX, timeout=60, **RANDOM).value == 0


def test_automatic_workers_start_only_for_a_slow_function(monkeypatch):
    monkeypatch.setattr("heurika.running.workers.evaluation.WORTH_WORKERS", 0.05)
    monkeypatch.setattr("heurika.running.workers.pool.all_cores", lambda: 2)
    slow = hk.minimize(lambda x: time.sleep(0.01) or os.getpid(), BOX, workers="auto", **RANDOM)
    quick = hk.minimize(lambda x: os.getpid(), BOX, workers="auto", **RANDOM)
    assert slow.trials["value"][0] == os.getpid() != slow.trials["value"][23]
    assert set(quick.trials["value"]) == {os.getpid()}


@pytest.mark.parametrize(("sent", "last_words"), [("SIGINT", "interrupted"), ("SIGKILL", "")])
def test_no_worker_outlives_its_search(sent, last_words):
    script = (
        "import signal, time, heurika as hk\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "def hang(x): print(end='.', flush=True); time.sleep(600)\n"
        "try: hk.minimize(hang, [(0, 1)], optimizer='ga', workers=2)\n"
        "except hk.Interrupted as stop: print(stop.result.reason)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as run:
        assert run.stdout.read(2) == ".."
        family = psutil.Process(run.pid).children(recursive=True)
        run.send_signal(getattr(signal, sent))
        assert run.communicate(timeout=30)[0].strip() == last_words
    _, alive = psutil.wait_procs(family, timeout=2)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)


def test_a_worker_that_grows_keeps_its_place():
    def function(n, hoard=[]):  # noqa: B006
        if n == 0:
            hoard.append(b"x" * 320_000_000)
            time.sleep(1.1)  # loky looks once a second
        return os.getpid()

    result = hk.minimize(function, {"n": [0, 1]}, optimizer="grid", timeout=60)
    assert result.trials["value"].nunique(dropna=False) == 1


def test_a_cached_function_that_cannot_be_imported_is_sent_by_value():
    @functools.cache
    def fibonacci(n):
        return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

    assert pickle.loads(pickled(fibonacci))(80) == 23416728348467685


def test_a_cluster_that_closes_ends_the_search_with_its_cause(client):
    with Client(client.scheduler.address, set_as_default=False) as own:
        threading.Timer(0.5, own.close).start()
        for _ in ("during", "before"):
            with pytest.raises(hk.InputError, match="takes no more work"):
                hk.minimize(lambda x: time.sleep(0.3) or 0, BOX, executor=own, **RANDOM)


def test_what_workers_cannot_do_is_refused():
    lock = threading.Lock()
    with pytest.raises(hk.InputError, match="cannot be sent"):
        hk.minimize(lambda x: lock.locked(), BOX, workers=2)
    with pytest.raises(hk.InputError, match="timeout needs workers"):
        hk.minimize(sum, BOX, executor=ThreadPoolExecutor(), timeout=1)
    with pytest.raises(hk.InputError, match="use fewer workers"):
        list(run_jobs(os._exit, [1], workers=2))


def test_workers_share_no_noise_yet_a_copied_generator_stays_the_same(tmp_path, monkeypatch):
    module = "import numpy as np\nnp.random.seed(0)\nrng = np.random.default_rng(0)\n"
    module += "def draw():\n    return rng.random(), np.random.rand()"
    (tmp_path / "seeded_on_import.py").write_text(module)
    monkeypatch.syspath_prepend(tmp_path)
    imported = importlib.import_module("seeded_on_import")
    new, legacy, plain = np.random.default_rng(), np.random.RandomState(0), random.Random(0)
    parent, fixed, noise = np.random.default_rng(1), np.random.RandomState(2), stats.norm()

    def simulate(x):
        time.sleep(0.02)
        draws = [new.random(), legacy.rand(), plain.random(), noise.rvs(), *imported.draw()]
        draws += [parent.spawn(1)[0].random(), random.random()]
        return hk.Outcome(copy.deepcopy(fixed).rand(), details=(draws, os.getpid()))

    result = hk.minimize(simulate, BOX, workers=2, **RANDOM)
    draws, workers = zip(*result.history.details.values(), strict=True)
    assert [len(set(column)) for column in zip(*draws, strict=True)] == [24] * 8
    assert len(set(workers)) == 2
    assert set(result.trials["value"]) == {np.random.RandomState(2).rand()}

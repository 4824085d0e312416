import os
import signal
import subprocess
import sys

import psutil
import pytest

import heurika as hk

pytestmark = pytest.mark.skipif(os.name != "posix", reason="SIGTERM cannot be caught")


@pytest.mark.parametrize("call", ["os.system(command)", "subprocess.run(command, shell=True)"])
def test_sigterm_ends_the_workers_and_solvers_of_a_search_in_any_thread(call):
    program = f"""
import os, subprocess, threading, heurika as hk
command = "echo solving; exec sleep 600"
search = lambda: hk.minimize(lambda x: {call}, [(0, 1)], timeout=900)
(thread := threading.Thread(target=search)).start()
thread.join()
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as run:
        assert run.stdout.readline() == b"solving\n"
        family = psutil.Process(run.pid).children(recursive=True)
        run.terminate()
        assert run.communicate(timeout=30)[0] == b""  # the solver held the pipe open
    assert family
    assert run.returncode == -signal.SIGTERM


def test_a_search_leaves_signals_to_the_program():
    before, during = signal.getsignal(signal.SIGTERM), []
    hk.minimize(lambda x: during.append(signal.getsignal(signal.SIGTERM)) or 0, [(0, 1)], budget=1)
    assert during == [before]


def test_a_function_may_terminate_processes_that_it_forked():
    program = """
import multiprocessing, time, heurika as hk
from heurika.running.workers.endings import interrupting_on_sigterm
def forks(x):
    context = multiprocessing.get_context("fork")
    ready = context.Event()
    first = context.Process(target=time.sleep, args=[0.3])
    second = context.Process(target=lambda: ready.set() or time.sleep(600))
    first.start(), second.start(), ready.wait(), second.terminate(), first.join()
    return first.exitcode
with interrupting_on_sigterm():
    print(hk.minimize(forks, [(0, 1)], budget=1).value)
"""
    assert subprocess.check_output([sys.executable, "-c", program], timeout=30) == b"0.0\n"


def test_a_search_that_is_killed_outright_leaves_no_warning_behind():
    program = """
import os, heurika as hk
hk.minimize(sum, [(0, 1)], timeout=60, callback=lambda _: os.kill(os.getpid(), 9))
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    assert (run.returncode, run.stderr) == (-signal.SIGKILL, b"")


@pytest.mark.parametrize(
    ("options", "ending"),
    [
        ([], signal.SIGTERM),
        (["--timeout", "600"], signal.SIGTERM),
        (["--timeout", "600"], signal.SIGKILL),
        (["--timeout", "0.3"], None),
    ],
    ids=["terminated", "terminated in a worker", "killed", "timed out"],
)
def test_a_solver_that_is_starting_programs_leaves_none_behind(tmp_path, options, ending):
    script = "echo solving; for i in $(seq 900); do sleep 40 & sleep 0.001; done"
    (tmp_path / "f.py").write_text(f"import os\ndef f(x): os.system({script!r})")
    program = [sys.executable, "-c", "import heurika.cli.app as app; exit(app.main())"]
    command = [*program, "minimize", f"{tmp_path}/f.py:f", "--space=0:1", "--budget=1", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as run:
        assert run.stdout.readline() == b"solving\n"
        if ending:
            run.send_signal(ending)
        run.communicate(timeout=20)  # any program that is left holds the pipe open

import json
import subprocess
import sys

import pandas as pd
import psutil
import pytest

SOURCE = """
def named(x, n, kind):
    print("chatter")
    return (x - 1) ** 2 + n + (kind == "b")

def sphere(x):
    return ((x - 1) ** 2).sum()

def training(x):
    for epoch in range(1, 9):
        yield (x[0] - 1) ** 2 + 0.1 / epoch

def below_zero(x):
    return x[0]

def both(x):
    return x[0] ** 2, (x[0] - 1) ** 2

def buggy(x):
    return undefined

def on_a_line(x):
    return x[0] + x[1] - 1

def length(tour):
    return abs(tour[1:] - tour[:-1]).sum()

def through_a_file(x):
    import pathlib, time
    pathlib.Path("input.txt").write_text(str(x[0]))
    time.sleep(0.005)
    return float(pathlib.Path("input.txt").read_text())

def solver(x):
    import os
    os.system("echo solving; sleep 600")
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "f.py").write_text(SOURCE)
    monkeypatch.chdir(tmp_path)


def test_a_function_that_yields_is_pruned_as_the_option_says(cli):
    words = ["minimize", "f.py:training", "--space", "-5:5", "--budget", 20, "--json"]
    assert json.loads(cli(*words).out)["pruned"] > 5
    for pruner in "none", "halving:warmup=8":
        assert json.loads(cli(*words, "--pruner", pruner).out)["pruned"] == 0


def test_a_function_of_named_parameters_is_minimized(cli):
    space = ["--space", "x=-5:5", "--space", "n=2:6:int", "--space", "kind=a,b"]
    found = json.loads(cli("minimize", "f.py:named", *space, "--budget", 1000, "--json").out)
    assert found["params"] == {"x": pytest.approx(1, abs=0.01), "n": 2, "kind": "a"}


@pytest.mark.parametrize("constraint", ["f.py:below_zero", "x[0] <= 0"])
def test_bounds_with_no_name_give_an_array_and_constraints_hold(cli, constraint):
    options = ["--space", "-5:5", "--dimensions", 3, "--constraint", constraint, "--json"]
    found = json.loads(cli("minimize", "f.py:sphere", *options).out)
    assert found["params"] == pytest.approx([0, 1, 1], abs=0.01)


def test_an_equality_holds_at_the_result(cli):
    options = ["--space", "-5:5", "--dimensions", 2, "--equality", "f.py:on_a_line", "--json"]
    found = json.loads(cli("minimize", "f.py:sphere", *options).out)
    assert found["feasible"]
    assert found["params"] == pytest.approx([0.5, 0.5], abs=0.05)


@pytest.mark.parametrize("space", ["tour=permutation:5", "permutation:5"])
def test_an_ordering_is_searched(cli, space):
    found = json.loads(cli("minimize", "f.py:length", "--space", space, "--json").out)
    assert found["value"] == 4


def test_a_front_is_written_and_not_replaced_unasked(cli):
    command = ["minimize", "f.py:both", "--space", "-2:2", "--objectives", 2, "--out", "out"]
    assert "A front of" in cli(*command, "--budget", 500).out
    assert pd.read_csv("out/front.csv")["x0"].between(-0.05, 1.05).all()
    assert cli(*command).refused("--force")


def test_a_forced_run_with_no_front_leaves_none_of_an_earlier_run(cli, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "front.csv").write_text("of an earlier run")
    problem = ["f.py:both", "--space", "1:2", "--objectives", 2, "--constraint", "f.py:below_zero"]
    assert cli("minimize", *problem, "--budget", 20, "--out", "out", "--force").status == 0
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"report.html", "trials.csv"}


def test_a_bug_in_the_function_is_named_with_its_line(cli):
    run = cli("minimize", "f.py:buggy", "--space", "0:1", "--budget", 3)
    assert run.status == 2
    assert "NameError" in run.err.splitlines()[-1]
    assert "f.py:20" in run.err


def test_a_slow_function_runs_one_call_at_a_time_and_earns_a_hint(cli, monkeypatch):
    monkeypatch.setattr("heurika.running.workers.evaluation.WORTH_A_HINT", 0.05)
    monkeypatch.setattr("heurika.running.workers.evaluation.WORTH_WORKERS", 0.01)
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    command = ["minimize", "f.py:through_a_file", "--space", "0:1", "--optimizer", "random"]
    assert cli(*command, "--budget", 30, "--out", "out").err.count("--workers") == 1
    trials = pd.read_csv("out/trials.csv")
    assert trials["value"].equals(trials["x0"])
    assert cli(*command, "--budget", 30, "--workers", 1).err == ""


def test_a_journal_is_not_used_for_another_function_unless_it_is_vouched_for(cli):
    options = ["--space", "0:1", "--budget", 9, "--journal", "run.db", "--json"]
    assert json.loads(cli("minimize", "f.py:sphere", *options).out)["reused"] == 0
    assert cli("minimize", "f.py:below_zero", *options).refused("function", "--assume-same")
    run = cli("minimize", "f.py:below_zero", *options, "--assume-same")
    assert json.loads(run.out)["reused"] == 9


@pytest.mark.parametrize("options", [[], ["--timeout", "600"]], ids=["here", "in a worker"])
def test_sigterm_ends_the_solvers_and_what_they_print_spoils_no_json(options):
    program = [sys.executable, "-c", "import heurika.cli.app as app; exit(app.main())"]
    command = [*program, "minimize", "f.py:solver", "--space", "0:1", "--json", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        assert run.stderr.readline() == b"solving\n"
        family = psutil.Process(run.pid).children(recursive=True)
        run.terminate()
        assert json.loads(run.communicate(timeout=30)[0])["reason"] == "interrupted"
    assert run.returncode == 143
    _, alive = psutil.wait_procs(family, timeout=0.5)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["f.py:sphear", "--space", "0:1"], 'did you mean "sphere"'),
        (["g.py:f", "--space", "0:1"], "no file"),
        (["sphere", "--space", "0:1"], "file.py:name"),
        (["f.py:sphere"], "--space"),
        (["f.py:sphere", "--space", "x=1:0"], "low is above high"),
        (["f.py:sphere", "--space", "x=0:1:lag"], 'did you mean "log"'),
        (["f.py:sphere", "--space", "y=0:1"], "cannot be called"),
        (["f.py:sphere", "--space", "0:1", "--budget", "many"], "--budget"),
    ],
)
def test_a_mistake_is_one_line(cli, arguments, cause):
    assert cli("minimize", *arguments).refused(cause)


def test_a_missing_solver_is_said_to_have_failed_every_candidate(cli, tmp_path):
    (tmp_path / "g.py").write_text("import subprocess\ndef g(x): subprocess.run(['./absent'])")
    run = cli("minimize", "g.py:g", "--space", "0:1", "--budget", 3)
    assert run.err.splitlines()[-1].startswith("error: every candidate failed: FileNotFoundError")
    assert run.err.rstrip().endswith("g.py:2)")  # and not a line of the standard library


def test_a_constraint_may_be_typed_as_a_rule(cli, tmp_path):
    (tmp_path / "mine.py").write_text("def f(n):\n    return -n\n")
    options = ("--space", "n=0:9:int", "--optimizer", "grid", "--constraint", "2 * n <= 9")
    assert "at n=4" in cli("minimize", f"{tmp_path / 'mine.py'}:f", *options).out

"""A benchmark does only the runs that are new, and reuses only those that are true."""

import json
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import heurika as hk
from heurika.bench import provenance, runner

RELEASED = Path(__file__).parents[1] / "released/0.1.0/benchmark"
MINE = """
import numpy as np

import heurika as hk
import my_steps

class Scatter(hk.Optimizer):
    name = "scatter"
    size: int = 20

    def default_budget(self, space):
        return 20

    def search(self, task):
        while True:
            yield my_steps.shrunk(task.initial(self.size))

def bowl(X):
    return ((X - 1) ** 2).sum(axis=1)

def bowls(dimensions=2, optimum=0):
    return hk.Problem("bowl", bowl, [(-5, 5)] * dimensions, vectorized=True, optimum=optimum)

noisy = hk.Problem("noisy", lambda x: x[0] + np.random.default_rng().random(), [(0, 1)])
"""
STEPS = "def shrunk(points):\n    return 0.9 * points\n"


@pytest.fixture
def done(monkeypatch):
    """The optimizer of each run that is really done."""
    labels, run_once = [], runner.run_once
    monkeypatch.setattr(
        runner, "run_once", lambda *job: labels.append(job[0].label) or run_once(*job)
    )
    return labels


@pytest.fixture
def bench(tmp_path, monkeypatch, done):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("mine.py").write_text(MINE)
    Path("my_steps.py").write_text(STEPS)

    def run(optimizers="mine.py:Scatter", suite="mine.py:bowls", **options):
        sys.modules.pop("my_steps", None)
        done.clear()
        usual = {"runs": 3, "budget": 60, "store": "runs.sqlite", "workers": 1}
        return hk.benchmark(optimizers, suite, **usual | options)

    yield run
    sys.modules.pop("my_steps", None)


@pytest.mark.parametrize(
    ("change", "new"),
    [
        ({}, 0),
        ({"optimizers": "Ours=mine.py:Scatter"}, 0),
        ({"suite": "mine.py:bowls:optimum=-1"}, 0),
        ({"runs": 5}, 2),
        ({"optimizers": "mine.py:Scatter:size=20|7"}, 3),
        ({"dimensions": [2, 3]}, 3),
        ({"seed": 1}, 3),
        ({"budget": 40}, 3),
    ],
)
def test_only_new_runs_are_done_and_the_result_is_that_of_a_fresh_start(bench, done, change, new):
    bench()
    grown = bench(**change)
    assert len(done) == new
    assert_frame_equal(grown.runs, bench(**change, store=None).runs)
    assert_frame_equal(grown.runs, hk.read_benchmark("runs.sqlite").runs)


def test_an_edit_to_an_imported_module_redoes_that_optimizer_alone(bench, done):
    both = ["mine.py:Scatter", "random"]
    bench(both)
    Path("my_steps.py").write_text("# A comment.\n" + STEPS)
    bench(both)
    assert done == []
    Path("my_steps.py").write_text(STEPS.replace("0.9", "0.8"))
    bench(both)
    assert done == ["scatter"] * 3
    Path("my_steps.py").write_text(STEPS)
    bench(both)
    assert done == []


def test_code_that_is_said_to_compute_the_same_keeps_its_runs(bench, done):
    bench()
    Path("my_steps.py").write_text(STEPS.replace("return", "print(end='')\n    return"))
    bench(assume_same=True)
    assert done == []
    bench(runs=4)
    assert len(done) == 1


def test_the_word_may_come_after_a_first_try_and_holds_for_no_rival_version(bench, done):
    Path("old.py").write_text(MINE.replace("my_steps.shrunk(", "0.5 * ("))
    both = ["New=mine.py:Scatter", "Old=old.py:Scatter"]
    first = bench(both)
    for calls, step in enumerate(["print(end='')", "print(end=''), print(end='')"]):
        Path("my_steps.py").write_text(STEPS.replace("return", f"{step}\n    return"))
        if calls:
            bench(both, runs=1)
        assert_frame_equal(bench(both, assume_same=True).runs, first.runs)
        assert len(done) == calls


def test_a_noisy_problem_is_resumed_until_it_is_replaced(bench, done):
    first = bench(suite="mine.py:noisy")
    assert_frame_equal(bench(suite="mine.py:noisy").runs, first.runs)
    Path("mine.py").write_text(MINE.replace("x[0] +", "x[0] -"))
    bench(suite="mine.py:noisy")
    assert len(done) == 3


def test_a_problem_whose_data_file_has_changed_is_run_again(bench, done):
    problem = hk.Problem("read", lambda x: x[0] * float(Path("scale").read_text()), [(0, 1)])
    for scale in "1", "2":
        Path("scale").write_text(scale)
        bench(suite=problem)
        assert len(done) == 3


def well(x):
    """Its depth comes from where no fingerprint looks, and shows only near the optimum."""
    return float(x @ x - float(os.environ["DEPTH"]) * (x @ x < 1))


WELLS = [
    hk.Problem("one value", well, [(-5, 5)] * 2),
    hk.Problem("names", lambda x, k: k * well(np.array([x])), {"x": (-12, 12), "k": [1, 2]}),
    hk.Problem("limit", lambda x: x @ x, [(-5, 5)] * 2, constraints=[lambda x: -well(x) - 20]),
    hk.Problem("front", lambda x: [well(x), x[0]], [(-5, 5)] * 2, objectives=2, front=np.eye(2)),
]


@pytest.mark.parametrize("problem", WELLS, ids=lambda problem: problem.name)
def test_runs_are_redone_if_their_best_point_now_gives_another_value(
    bench, done, problem, monkeypatch
):
    for depth, new in ("1", 3), ("1", 0), ("50", 3), ("50", 0):
        monkeypatch.setenv("DEPTH", depth)
        runs = bench("nsga2", problem).runs
        assert len(done) == new
        assert_frame_equal(runs, bench("nsga2", problem, store=None).runs)


def test_runs_that_were_replaced_are_there_again_once_they_hold_again(bench, done, monkeypatch):
    for depth in "1", "50", "1":
        monkeypatch.setenv("DEPTH", depth)
        assert bench("random", WELLS[0]).errors.min() == pytest.approx(-float(depth), abs=1)
    assert done == []


def test_the_best_point_is_not_evaluated_again_if_it_is_assumed_the_same(bench, done, monkeypatch):
    monkeypatch.setenv("DEPTH", "1")
    first = bench("random", WELLS[0])
    monkeypatch.setenv("DEPTH", "50")
    assert_frame_equal(bench("random", WELLS[0], assume_same=True).runs, first.runs)
    assert done == []


def test_a_file_of_a_noisy_problem_or_of_a_measure_is_watched(bench, done):
    def read(_):
        return float(Path("scale").read_text())

    noisy = hk.Problem("noisy", lambda x: read(x) + np.random.default_rng().random(), [(0, 1)])
    measured = hk.Problem("measured", sum, [(0, 1)], measures={"scale": read})
    for scale, new in ("1", 6), ("1", 0), ("2", 6):
        Path("scale").write_text(scale)
        os.utime("scale", (0, 0))
        bench(suite=[noisy, measured])
        assert len(done) == new


def test_runs_are_redone_if_a_steady_measure_has_changed_unseen(bench, done, monkeypatch):
    measures = {"depth": lambda _: float(os.environ["DEPTH"]), "time": lambda _: perf_counter() % 1}
    problem = hk.Problem("measured", sum, [(0, 1)], measures=measures, ranked_by="depth")
    for depth, new in (1, 3), (1, 0), (50, 3):
        monkeypatch.setenv("DEPTH", str(depth))
        assert bench(suite=problem).errors.ravel().tolist() == [depth] * 3
        assert len(done) == new


def test_runs_on_held_out_rows_are_reused(bench, done):
    first = bench("random", "tuning:table=bifurcation,model=krr", budget=5)
    again = bench("random", "tuning:table=bifurcation,model=krr", budget=5)
    assert done == []
    assert_frame_equal(again.runs, first.runs)


def test_after_an_upgrade_runs_are_reused_if_one_of_them_comes_out_the_same(
    bench, done, monkeypatch
):
    bench("random")
    monkeypatch.setattr(provenance, "_source_digest", lambda package: "a later release")
    bench("random")
    assert len(done) == 1
    monkeypatch.setattr(provenance, "_source_digest", lambda package: "one that searches otherwise")
    monkeypatch.setattr(hk.Random, "search", lambda _, task: (task.initial(9) for _ in range(9)))
    bench("random")
    assert len(done) == 3


def test_an_interrupted_benchmark_can_be_read_and_goes_on(bench, done, monkeypatch):
    run_once = runner.run_once

    def interrupted(*job):
        if len(done) == 5:
            raise KeyboardInterrupt
        return run_once(*job)

    both = ["mine.py:Scatter", "mine.py:Scatter:size=7"]
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(runner, "run_once", interrupted)
        bench(both)
    assert hk.read_benchmark("runs.sqlite").setup.runs == 2
    assert bench(both).settings["versions"]["numpy"] == [np.__version__]
    assert len(done) == 1


def test_stores_merge_by_optimizer_or_by_dimension(bench):
    both = ["mine.py:Scatter", "mine.py:Scatter:size=7"]
    bench(both[0], store="a")
    bench(both[1], store="b")
    bench(both, dimensions=3, store="c")
    whole = bench(both, dimensions=[2, 3], store=None)
    assert_frame_equal(hk.read_benchmark("a", "b", "c").runs, whole.runs)
    with pytest.raises(hk.InputError, match=r'"scatter:size=7" has no run on "bowl 2-D"'):
        hk.read_benchmark("a", "c")
    Path("my_steps.py").write_text(STEPS.replace("0.9", "0.8"))
    bench(both[0], dimensions=3, store="d")
    with pytest.raises(hk.InputError, match='different versions of "scatter"'):
        hk.read_benchmark("a", "d")


def test_a_merger_has_all_that_the_stores_hold_and_names_what_lacks_runs(bench, caplog):
    for size in 2, 3:
        for store, optimizer in ("a", "de"), ("a", "Chance=random"), ("b", "pso"):
            bench(optimizer, dimensions=size, store=store)
    bench("gsa", budget=20, store="b")
    bench("pso", dimensions=3, store="b")
    merged = hk.read_benchmark("a", "b").summary.sort_index()
    whole = bench(["de", "Chance=random", "pso"], dimensions=[2, 3], store=None)
    assert_frame_equal(merged, whole.summary.sort_index())
    assert 'left out, since runs are missing: "gsa"' in caplog.text
    assert hk.read_benchmark("a").optimizers == ["Chance"]


def test_a_file_that_is_no_store_is_refused_and_left_alone(bench):
    Path("notes").write_text("my notes " * 50)
    with closing(sqlite3.connect("database")) as database:
        database.execute("CREATE TABLE mine (x)")
    for path in Path("notes"), Path("database"):
        before = path.read_bytes()
        with pytest.raises(hk.InputError, match="is not a benchmark store"):
            bench(store=path)
        assert path.read_bytes() == before


@pytest.mark.parametrize("curve", ["print()", [1.0]])
def test_a_run_that_was_tampered_with_is_refused(bench, curve):
    bench()
    run = json.dumps({"seed": 0, "evaluations": 60, "failures": 0, "curve": curve})
    with closing(sqlite3.connect("runs.sqlite")) as database, database:
        database.execute("UPDATE results SET content = ? WHERE budget = 60", [run])
    with pytest.raises(hk.InputError, match=r"runs\.sqlite.*damaged"):
        hk.read_benchmark("runs.sqlite")


def test_the_store_of_0_1_0_opens_whole_and_unchanged(tmp_path):
    folder = shutil.copytree(RELEASED, tmp_path / "old")
    result = hk.read_benchmark(folder)
    assert (folder / "runs.sqlite").read_bytes() == (RELEASED / "runs.sqlite").read_bytes()
    tables = result.runs, result.summary.reset_index(), result.centre_bias.reset_index()
    for name, table in zip(("runs", "summary", "centre-bias"), tables, strict=True):
        assert_frame_equal(table, pd.read_csv(RELEASED / f"{name}.csv"))


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0", "0.3.0"])
def test_the_runs_of_a_release_are_reused_where_they_are_still_true(
    tmp_path, done, release, monkeypatch
):
    monkeypatch.setattr(provenance, "_source_digest", lambda package: "of a later release")
    folder = RELEASED.parents[1] / release / "benchmark"
    store = shutil.copy(folder / "runs.sqlite", tmp_path)
    problems = hk.suite("engineering")
    problems[2] = hk.Problem("spring", lambda X: X[:, 0], problems[2].space, vectorized=True)
    options = {"runs": 6, "budget": 200, "store": store, "workers": 1}
    result = hk.benchmark(["de", "ga:population=20"], problems, **options)
    runs, best = result.runs, result.designs["pressure-vessel"]["f(x)"]
    assert best["de"] == pytest.approx(6059.714335 + 3084.138818)
    assert len(done) == 2 * (3 + 6)
    same = runs["problem"] != "spring"
    assert_frame_equal(runs[same], pd.read_csv(folder / "runs.csv")[same])


def test_an_upgrade_of_an_installed_operator_is_noticed_and_its_version_is_recorded(
    bench, done, monkeypatch
):
    # Its module makes it pass for one that came in a wheel.
    Nudge = type("Nudge", (hk.operators.Polynomial,), {"__module__": "pluggy"})
    Nudge.requires = ("pluggy",)
    ga = hk.GA(population=10, mutation_operator=Nudge())
    assert "pluggy" in bench(ga).settings["versions"]
    source_digest = provenance._source_digest
    monkeypatch.setattr(
        provenance, "_source_digest", lambda name: name == "pluggy" or source_digest(name)
    )
    bench(ga)
    assert len(done) == 1

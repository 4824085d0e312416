import json
from unittest.mock import Mock

import pytest

import heurika as hk
from heurika.reports import benchmark
from heurika.reports.benchmark import files

SOURCE = """
import heurika as hk

class Scatter(hk.Optimizer):
    name = "scatter"
    size: int = 20

    def default_budget(self, space):
        return 20

    def search(self, task):
        while True:
            yield task.initial(self.size)

bowl = hk.Problem("bowl", lambda X: ((X - 1) ** 2).sum(axis=1), [(-5, 5)] * 2, vectorized=True,
    optimum=0)
"""


@pytest.fixture
def bench(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(SOURCE)
    usual = "--suite mine.py:bowl --runs 8 --budget 600 --workers 1"
    return lambda more: cli("bench", "mine.py:Scatter", *usual.split(), *more.split())


@pytest.fixture
def plain_report(monkeypatch):
    """Stands in for the drawing, which takes seconds."""

    def contents(result, pictures):
        yield "summary.tex", result.runs.to_csv()
        yield from ((f"{name}.txt", "") for name in result.optimizers)

    monkeypatch.setattr(files, "contents", contents)
    monkeypatch.setattr(benchmark, "as_html", lambda page: "page")


def test_it_prints_the_tables_and_the_verdict_and_writes_nothing_unasked(bench, tmp_path):
    run = bench("pso --centre-bias")
    assert (run.status, run.err) == (0, "")
    assert all(title in run.out for title in ("Median error", "Ranks", "Pairs", "Centre bias"))
    assert "pso is significantly better than scatter over 8 runs" in run.out
    assert [path.name for path in tmp_path.iterdir()] == ["mine.py"]


def test_json_is_one_object(bench):
    found = json.loads(bench("mine.py:Scatter:size=7 mine.py:Scatter:size=9 --json").out)
    assert found["winner"] is None
    assert found["friedman"]["p"] > 0.05
    assert found["centre_bias"]["scatter"]["biased"] is False
    assert len(found["summary"]) == len(found["comparisons"]) == 3


def test_it_runs_on_a_dask_cluster(bench):
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=1,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    ) as cluster:
        remote = bench(f"--json --scheduler {cluster.scheduler_address}")
        assert cluster.scheduler.n_tasks >= 8
    assert remote.out == bench("--json").out


@pytest.mark.usefixtures("plain_report")
def test_the_same_command_again_keeps_edited_files_and_restores_missing_ones(bench, tmp_path):
    first = bench("--out results")
    (tmp_path / "results/summary.tex").write_text("edited")
    (tmp_path / "results/report.html").unlink()
    assert bench("--out results").out == first.out
    assert (tmp_path / "results/summary.tex").read_text() == "edited"
    assert (tmp_path / "results/report.html").read_text() == "page"


@pytest.mark.usefixtures("plain_report")
def test_a_report_that_grows_sets_edited_files_aside_and_drops_stale_ones(bench, tmp_path):
    bench("Old=pso --out results")
    (tmp_path / "results/summary.tex").write_text("edited")
    run = bench("New=pso random --control New --out results")
    assert "reused 16 of 24 runs" in run.err
    assert (tmp_path / "results/edited/summary.tex").read_text() == "edited"
    assert "New" in (tmp_path / "results/summary.tex").read_text()
    assert {path.name for path in tmp_path.glob("results/*.txt")} == {
        "scatter.txt",
        "New.txt",
        "random.txt",
    }
    assert hk.read_benchmark(tmp_path / "results").control == "New"


@pytest.mark.usefixtures("plain_report")
def test_force_runs_afresh_and_loses_nothing_until_it_is_done(bench, tmp_path, monkeypatch):
    broken = (
        "class Broken(Scatter):\n    def search(self, task):\n        yield 9 * task.initial(9)"
    )
    (tmp_path / "mine.py").write_text(SOURCE + broken)
    bench("pso --out results")
    before = {
        name: (tmp_path / "results" / name).read_text() for name in ("summary.tex", "pso.txt")
    }
    assert bench("mine.py:Broken --out results --force").refused("outside the cube")
    with monkeypatch.context() as full_disk:
        full_disk.setattr("os.fsync", Mock(side_effect=OSError(28, "No space left on device")))
        assert "No space left" in bench("--out results --force --seed 1").err
    assert before == {name: (tmp_path / "results" / name).read_text() for name in before}
    assert hk.read_benchmark("results").optimizers == ["scatter", "pso"]
    assert bench("--out results --force --seed 2").err == ""
    assert bench("--out results --force --seed 2").err == ""
    assert not (tmp_path / "results/runs.forced.sqlite").exists()
    assert "reused 8 of 16" in bench("pso --out results").err  # the baseline was kept


@pytest.mark.usefixtures("plain_report")
def test_folders_merge_into_a_new_one(bench, cli):
    bench("--out one")
    bench("--seed 1 --out two")
    assert cli("bench", "--merge", "one", "--merge", "two", "--out", "both").status == 0
    assert hk.read_benchmark("both").runs["seed"].nunique() == 16
    assert "reused 8 of 16" in bench("pso --merge two --seed 1").err


def test_a_folder_with_another_report_is_refused_before_any_run(bench, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    assert bench("--out .").refused("report.html", "--force")
    assert not (tmp_path / "runs.sqlite").exists()


def test_a_mistake_makes_no_folder_and_a_place_that_cannot_be_one_is_named(bench, tmp_path):
    assert bench("gas --out results").refused('did you mean "gsa"')
    assert not (tmp_path / "results").exists()
    assert bench("--out mine.py/results").refused("cannot write in")
    with pytest.raises(hk.InputError, match="cannot write in"):
        hk.benchmark("random", "engineering", store="mine.py/results/runs.sqlite")

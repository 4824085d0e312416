import json

import pytest

from heurika.report import benchmark as report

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

bowl = hk.Problem("bowl", lambda X: ((X - 1) ** 2).sum(axis=1), [(-5, 5)] * 2, vectorized=True)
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
    monkeypatch.setattr(report, "contents", lambda _: [(name, b"new") for name in report.FILES])


def test_it_prints_the_tables_and_the_verdict_and_writes_nothing_unasked(bench, tmp_path):
    run = bench("pso")
    assert (run.status, run.err) == (0, "")
    assert all(title in run.out for title in ("Median errors", "Ranks", "Pairs", "Centre bias"))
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
    assert bench("--out results") == first
    assert (tmp_path / "results/summary.tex").read_text() == "edited"
    assert (tmp_path / "results/report.html").read_text() == "new"


@pytest.mark.usefixtures("plain_report")
def test_other_settings_or_other_code_need_force(bench, tmp_path):
    bench("--out results")
    (tmp_path / "results/summary.tex").write_text("edited")
    assert bench("--out results --seed 1").refused("seed is 0 there and 1 here", "--force")
    (tmp_path / "mine.py").write_text(SOURCE.replace("yield task", "yield 0.5 * task"))
    assert bench("--out results").refused("scatter.code")
    assert bench("gas --out results --force").refused('did you mean "gsa"')
    assert (tmp_path / "results/summary.tex").read_text() == "edited"
    assert bench("--out results --force").status == 0
    assert (tmp_path / "results/summary.tex").read_text() == "new"


def test_a_folder_with_another_report_is_refused_before_any_run(bench, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    assert bench("--out .").refused("report.html", "--force")
    assert not (tmp_path / "runs.sqlite").exists()

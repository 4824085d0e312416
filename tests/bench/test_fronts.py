import numpy as np
import pytest

import heurika as hk
from heurika.bench.fronts import fronts_after, igd_plus, thinned
from heurika.bench.store import Store


def test_igd_plus_counts_only_the_objectives_in_which_a_point_is_worse():
    pareto = np.array([[0.0, 10.0], [2.0, 0.0]])
    values = np.array([[np.inf, np.inf], [1.0, 10.0], [2.0, 0.0], [3.0, 3.0]])
    fronts = list(fronts_after(values, np.array([1, 2, 4])))
    # Scaled, the second trial is (0.5, 1): 0.5 behind (0, 1), and 1 behind (1, 0).
    assert [igd_plus(front, pareto) for front in fronts] == pytest.approx([np.inf, 0.75, 0.25])
    assert fronts[-1].tolist() == [[1, 10], [2, 0]]


def test_a_benchmark_of_several_objectives_ranks_by_igd_plus_and_gives_hypervolumes():
    options = {"dimensions": 4, "runs": 6, "budget": 1000, "workers": 1}
    result = hk.benchmark(
        ["nsga2:population=20", "nsga2:population=250"], "zdt:functions=1", **options
    )
    assert result.winner == "nsga2:population=20"
    # Under 1 − √f₁ lies a third of the unit square, so no front has more than 1.21 − 1/3.
    assert result.runs["hypervolume"].max() == pytest.approx(1.21 - 1 / 3, abs=0.03)
    by_volume = result.by("hypervolume")
    assert by_volume.winner == result.winner
    assert by_volume.summary["best"].max() == result.runs["hypervolume"].max()


class Line(hk.Optimizer):
    """Even steps along the first axis, at one height on the second."""

    multi_objective = True
    height: float = -1

    def search(self, task):
        yield np.c_[np.linspace(-1, 1, task.budget), np.full(task.budget, self.height)]


def line(**options):
    """The front runs from (0, 1) to (1, 0), and the second variable adds to both values."""
    return hk.Problem(
        "line", lambda x: [x[0] + x[1], 1 - x[0] + x[1]], [(0, 1)] * 2, objectives=2, **options
    )


def test_a_front_of_a_stated_size_is_scored_by_so_many_even_points(tmp_path):
    problem = line(front=np.linspace([0, 1], [1, 0], 1001))
    options = {"runs": 1, "budget": 1001, "store": tmp_path / "runs.sqlite"}
    assert hk.benchmark(Line(), problem, **options).errors.item() < 1e-9
    few = hk.benchmark(Line(), problem, front_size=5, **options)
    # Five points are a quarter apart, so the nearest is a sixteenth away on average.
    assert few.errors.item() == pytest.approx(1 / 16, abs=1e-3)
    assert few.runs["hypervolume"].item() == pytest.approx(1.21 - 0.5 - 4 * 0.25**2 / 2)
    with pytest.raises(hk.InputError, match="several objectives"):
        hk.benchmark("random", "engineering", front_size=5)


def test_thinning_passes_over_a_far_point_that_is_barely_better_in_one_objective():
    pareto = np.linspace([0, 1], [1, 0], 21)
    kept = thinned(np.vstack([[-1e-9, 500], pareto]), 5, pareto)
    assert sorted(kept[:, 0]) == pytest.approx([0, 0.25, 0.5, 0.75, 1])


def test_an_unknown_front_is_pooled_from_the_runs_that_are_reported(tmp_path):
    options = {"runs": 1, "budget": 51, "store": tmp_path / "runs.sqlite"}
    alone = hk.benchmark({"high": Line(height=0)}, line(), **options)
    assert alone.errors.item() == 0
    with Store.writing(options["store"]) as store:  # as a report does, with the scores of the time
        store.save(alone.stored)
    both = hk.benchmark({"high": Line(height=0), "low": Line()}, line(), **options)
    # The higher line is 0.5 behind in both objectives, and its ends are no nearer to any point.
    assert both.errors.ravel() == pytest.approx([0.5**0.5, 0])
    assert both.runs["hypervolume"][1] == pytest.approx(1.21 - 0.5 - 0.01)
    curve = both.curves["line"][1, 0]
    assert curve[-1] == 0 < curve[-4] < curve[-7]
    assert np.array_equal(hk.read_benchmark(tmp_path).errors, both.errors)


def test_one_run_of_one_optimizer_that_finds_nothing_feasible_has_a_report(tmp_path):
    single = hk.Problem("single", sum, [(0, 1)] * 2, constraints=["x[1] >= 2"], optimum=2)
    result = hk.benchmark(Line(), [line(constraints=["x[1] >= 2"]), single], runs=1, budget=5)
    hk.write_benchmark(result, tmp_path)
    assert (tmp_path / "errors.tex").read_text().count("none feasible") == 2
    assert "nothing to compare" in (tmp_path / "report.html").read_text()
    assert result.only(["line"]).measure == "IGD+"

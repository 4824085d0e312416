import numpy as np
import pytest

from heurika.bench.convergence import quartiles, target_shares
from heurika.bench.results import Benchmark
from heurika.bench.run import Run


def made_of(values, optimum=0.0):
    """A benchmark with a budget of 1, from values shaped (problems, optimizers, runs)."""
    values = np.array(values, float)
    settings = {
        "runs": values.shape[2],
        "optimizers": dict.fromkeys("abcd"[: values.shape[1]]),
        "problems": {f"p{i}": {"optimum": optimum, "budget": 1} for i in range(len(values))},
    }
    runs = {
        (f"p{i}", "abcd"[j], k): Run(k, 1, 0, [value])
        for (i, j, k), value in np.ndenumerate(values)
    }
    return Benchmark(settings, runs, {})


def noise(*shape, seed=0):
    return np.random.default_rng(seed).uniform(1, 2, shape)


def test_the_summary_is_of_errors_above_the_optimum_and_counts_feasible_runs():
    summary = made_of([[[11, 12, 16], [11, 13, np.inf]]], optimum=10).summary
    assert summary.loc["p0", "a"].tolist() == pytest.approx([2, 3, 7**0.5, 1, 3])
    assert summary.loc["p0", "b"].tolist() == pytest.approx([3, 2, 2**0.5, 1, 2])


def test_a_clear_winner_is_named_and_its_wins_are_counted():
    values = noise(10, 3, 10) + np.array([[5], [0], [9]])
    result = made_of(values)
    assert result.winner == "b"
    assert result.ranks.to_dict() == {"b": 1, "a": 2, "c": 3}
    assert result.comparisons.iloc[0].tolist()[:6] == ["a", "b", 0, 0, 10, 0]
    assert result.comparisons["p"].tolist() == pytest.approx([3 * 2 / 2**10] * 3)


def test_among_equals_a_winner_is_named_no_more_often_than_the_level():
    named = [made_of(noise(12, 2, 1, seed=seed)).winner for seed in range(40)]
    assert named.count(None) >= 36


def test_beating_one_rival_and_not_the_other_makes_no_winner():
    result = made_of(noise(12, 3, 10) + np.array([[0], [0], [9]]))
    assert result.winner is None
    assert result.beaten_by("a") == ["c"]
    assert "not significantly better" in result.verdict


def test_too_few_problems_or_runs_are_said_to_be_too_few():
    result = made_of(noise(4, 2, 5) + np.array([[0], [9]]))
    assert result.winner is None
    assert "4 problems are too few" in result.verdict
    assert "5 run(s)" in result.cautions[0]


def test_a_lone_problem_is_decided_by_its_runs():
    assert made_of(noise(1, 2, 8) + np.array([[9], [0]])).winner == "b"


def test_rounding_noise_at_the_optimum_decides_nothing():
    result = made_of(noise(10, 3, 10) * np.array([[1e-30], [1e-15], [1e-9]]))
    assert set(result.tests["outcome"]) == {"tie"}
    assert "Friedman's test finds no difference" in result.verdict


def test_the_scale_of_a_problem_gives_it_no_more_say():
    values = noise(12, 2, 3)
    scaled = values * 10.0 ** np.arange(12)[:, None, None]
    assert made_of(scaled).comparisons["p"][0] == made_of(values).comparisons["p"][0]


def test_feasible_runs_beat_infeasible_ones():
    assert made_of(noise(8, 2, 8) + np.array([[np.inf], [0]])).winner == "b"


def test_the_share_of_targets_counts_five_a_decade_from_100_down():
    result = made_of([[[1e3, 0.9, 1e-9, np.inf]]])
    assert target_shares(result)["a"].tolist() == pytest.approx([(0 + 11 + 51 + 0) / 4 / 51])


def test_bands_run_between_the_quartiles_of_the_gap_to_the_best_value_if_no_optimum_is_known():
    result = made_of([[[-5, -4, -3, -2, -1]]], optimum=None)
    assert quartiles(result, "p0").ravel().tolist() == [1, 2, 3]

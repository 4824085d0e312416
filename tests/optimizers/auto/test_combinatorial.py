import numpy as np
import pytest

import heurika as hk

CIRCLE = np.exp(2j * np.pi * np.random.default_rng(0).permutation(30) / 30)
PERIMETER = 60 * np.sin(np.pi / 30)


def length(tours):
    return np.abs(CIRCLE[tours] - CIRCLE[np.roll(tours, 1, axis=-1)]).sum(axis=-1)


def moves_drawn(result):
    return result.trials["stage"][4:].str.split("/").str[-1].value_counts(normalize=True)


@pytest.mark.parametrize(("search", "scale"), [(hk.minimize, 1e-9), (hk.maximize, -1e9)])
def test_a_tour_is_solved_in_any_unit(search, scale):
    options = {"budget": 4000, "batch_size": 8, "seed": 0, "vectorized": True}
    result = search(lambda tours: scale * length(tours), hk.Permutation(30), **options)
    assert result.value / scale == pytest.approx(PERIMETER)
    temperatures = result.log["temperature"]
    assert temperatures.iloc[-1] < temperatures.max() / 100


def test_an_assignment_draws_swaps_most():
    costs = np.random.default_rng(0).random((30, 30))
    options = {"budget": 2000, "batch_size": 4, "seed": 0, "vectorized": True}
    result = hk.minimize(lambda p: costs[range(30), p].sum(axis=1), hk.Permutation(30), **options)
    assert moves_drawn(result).idxmax() == "swap"
    assert (moves_drawn(result) > 0.01).sum() == 4  # none is given up
    assert result.value < 3.5  # by chance 15, and at best about 1.6


def test_a_knapsack_is_filled_to_within_a_per_cent():
    from heurika.bench.suites.combinatorial import bits

    knapsack = bits(60, 11)[0]
    result = knapsack.solve("auto", budget=4000, batch_size=4, seed=0)
    assert result.feasible
    assert result.value < 0.99 * knapsack.optimum
    assert 0.2 < (result.history.violations > 0).mean() < 0.8


def test_a_subset_of_a_given_size_is_found():
    costs = np.random.default_rng(0).random(40)
    options = {"equalities": [lambda use: use.sum() - 5], "budget": 2000, "batch_size": 4}
    result = hk.minimize(lambda use: costs @ use, hk.Binary(40), seed=0, **options)
    assert result.value == pytest.approx(np.sort(costs)[:5].sum())


@pytest.mark.parametrize(
    ("limits", "x"), [({}, 0.3), ({"constraints": [lambda x, **others: 0.5 - x]}, 0.5)]
)
def test_other_parameters_are_searched_beside_an_ordering(limits, x):
    def cost(order, x, n, kind):
        return abs(order - np.arange(8)).sum() + (x - 0.3) ** 2 + abs(n - 17) + (kind != "c")

    space = {"order": hk.Permutation(8), "x": (0, 1), "n": hk.Integer(1, 40), "kind": list("abcd")}
    best = hk.minimize(cost, space, budget=2000, batch_size=8, seed=0, **limits).params
    assert (best["order"].tolist(), best["n"], best["kind"]) == (list(range(8)), 17, "c")
    assert best["x"] == pytest.approx(x, abs=1e-6)


def test_a_stepped_mixture_is_solved_exactly():
    best = np.array([0.1, 0, 0.35, 0, 0.05, 0.3, 0.2, 0])
    options = {"budget": 1200, "batch_size": 4, "target": 1e-12, "seed": 0}
    result = hk.minimize(lambda m: ((m - best) ** 2).sum(), hk.Mixture(8, step=0.05), **options)
    assert result.params == pytest.approx(best)


def test_parts_of_a_mixture_end_at_exactly_nothing():
    wanted = np.array([0.7, 0.5, -0.2, 0.1, -0.1])  # its projection takes 0.1 from each of the rest
    result = hk.minimize(lambda m: ((m - wanted) ** 2).sum(), hk.Mixture(5), budget=600, seed=0)
    assert result.params == pytest.approx([0.6, 0.4, 0, 0, 0], abs=1e-4)


def test_failures_and_plateaus_do_not_stop_it():
    def flaky(order):
        return np.nan if order[:2].sum() % 3 == 0 else float(abs(order - np.arange(9)).sum() // 6)

    assert hk.minimize(flaky, hk.Permutation(9), budget=600, seed=0).value == 0


@pytest.mark.parametrize("value", [0, 1e300, 1e-310])
def test_extreme_values_cause_no_numerical_fault(value):
    options = {
        "constraints": [lambda use: value * (use.sum() / 60 - 0.3)],
        "budget": 200,
        "seed": 0,
    }
    assert hk.minimize(lambda use: value * use[0], hk.Binary(60), **options).evaluations == 200


@pytest.mark.parametrize(
    ("space", "budget", "expected"),
    [
        (hk.Permutation(8), 60, {"annealing"}),
        (hk.Binary(51), 30, {"annealing"}),
        (hk.Binary(12), 30, {"bayes"}),
        (hk.Binary(12), 301, {"bayes", "annealing"}),
    ],
)
def test_a_small_budget_on_a_few_bits_goes_to_bayes(space, budget, expected):
    options = {"budget": budget, "batch_size": 10, "seed": 0, "noisy": False}
    result = hk.minimize(lambda x: float(x[0]), space, **options)
    assert set(result.trials["stage"].str.split("/").str[0]) == expected

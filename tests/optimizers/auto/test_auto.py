import subprocess
import sys

import numpy as np
import pytest
from scipy.optimize import rosen

import heurika as hk
from heurika.core.trials import Trials
from heurika.optimizers.auto import stages

MIXED = {"rate": (0, 1), "kind": ["a", "b"]}


@pytest.mark.parametrize(
    ("space", "budget", "objectives", "expected"),
    [
        (MIXED, 300, 2, ["bayes"]),
        (MIXED, 301, 2, ["pareto"]),
        ({"n": [1, 2, 3], "kind": ["a", "b"]}, 6, 1, ["bayes", "grid"]),
        ({"n": [1, 2, 3], "kind": ["a", "b"]}, 5, 1, ["bayes"]),
        (MIXED, 300, 1, ["bayes"]),
        (MIXED, 301, 1, ["bayes", "portfolio"]),
        (MIXED, 1000, 1, ["portfolio"]),
        ([(0, 1)] * 3, 30, 1, ["portfolio"]),
        ([hk.Real(1, 1e3, log=True)] * 3, 100, 1, ["bayes"]),
        ([hk.Real(1, 1e3, log=True)] * 3, 300, 1, ["bayes", "portfolio"]),
    ],
)
def test_the_space_and_the_budget_decide(space, budget, objectives, expected):
    trials = Trials(hk.Space(space), ["minimize"] * objectives)
    task = hk.Task(trials, budget, np.random.default_rng(0))
    assert [optimizer.name for optimizer, _ in stages(task)] == expected


@pytest.mark.parametrize("second", [(0, 9), hk.Integer(0, 9)])
@pytest.mark.parametrize("budget", [20, 310])
def test_a_space_is_searched_alike_as_a_list_and_by_name(second, budget):
    def cost(a, b):
        return (a - 1) ** 2 + (b - a) ** 2

    options = {"budget": budget, "seed": 0, "target": 1e-3}
    listed = hk.minimize(lambda x: cost(*x), [(-4, 4), second], **options)
    named = hk.minimize(cost, {"a": (-4, 4), "b": second}, **options)
    assert listed.history.points.tolist() == named.history.points.tolist()


def yield_lost(metal, solvent, heat):
    return [3, 0, 2, 5]["ABCD".index(metal)] + 2 * (solvent != "c") + (heat - 80) ** 2 / 900


LABORATORY = {"metal": list("ABCD"), "solvent": list("abcd"), "heat": [20, 40, 60, 80, 100, 120]}


def test_the_best_of_few_combinations_comes_early():
    runs = [hk.minimize(yield_lost, LABORATORY, target=0, seed=seed) for seed in range(5)]
    assert np.median([run.evaluations for run in runs]) < 25  # in random order, 48


@pytest.mark.parametrize(("levels", "batch_size"), [(3, 1), (3, 4), (6, 1), (6, 500)])
@pytest.mark.parametrize("spare", [0, 50])
def test_a_finite_space_is_tried_once_whole(levels, batch_size, spare):
    space, size = [hk.Integer(1, levels)] * 3, levels**3
    result = hk.minimize(
        sum, space, budget=size + spare, batch_size=batch_size, seed=0, noisy=False
    )
    assert result.evaluations == len(np.unique(result.history.codes, axis=0)) == size
    assert not spare or result.reason == "the space is exhausted"


def test_a_plain_box_loads_nothing_heavy():
    code = (
        "import sys, heurika as hk; hk.minimize(lambda x: x @ x + x[0] * x[1], [(-1, 2)] * 2);"
        "sys.exit(bool({'scipy', 'sklearn', 'pandas', 'numba'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_smooth_valley_takes_hundreds_of_evaluations():
    assert hk.minimize(rosen, [(-5, 5)] * 3, budget=500, seed=0).value < 1e-10


def test_rotated_ripples_on_a_bowl_are_seen_through():
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]

    def rastrigin(X):
        Z = (X - [1, -2, 3]) @ rotation
        return (Z**2 + 10 - 10 * np.cos(2 * np.pi * Z)).sum(axis=1)

    options = {"budget": 20_000, "target": 1e-8, "seed": 0, "vectorized": True}
    assert hk.minimize(rastrigin, [(-5, 5)] * 3, **options).value <= 1e-8


@pytest.mark.parametrize(("search", "sign"), [(hk.minimize, -1), (hk.maximize, 1)])
def test_an_optimum_on_a_curved_constraint_is_reached(search, sign):
    ball = [lambda x: x @ x - 1]
    result = search(lambda x: sign * x.sum(), [(-3, 5)] * 4, constraints=ball, budget=2500, seed=0)
    assert result.feasible
    assert result.value == pytest.approx(2 * sign, abs=1e-6)


def test_a_conditional_space_is_solved_on_a_middling_budget(branches):
    best = {"shape": "bowl", "x": pytest.approx(5, rel=1e-3), "n": 17}
    found = [hk.minimize(*branches, budget=400, target=1e-7, seed=s).params for s in range(5)]
    assert found.count(best) >= 4


def test_batches_are_mostly_as_large_as_asked():
    sizes = []

    def recorded(X):
        sizes.append(len(X))
        return rosen(X.T)

    hk.minimize(recorded, [(-5, 5)] * 4, budget=4000, batch_size=16, seed=0, vectorized=True)
    rounds = np.ceil(np.array(sizes) / 16).sum()
    assert 4000 / (16 * rounds) > 0.7


def test_a_thousand_dimensions_are_solved_in_a_few_gradients():
    optimum = np.random.default_rng(0).uniform(-4, 4, 1000)

    def coupled(X):
        return ((X - optimum) ** 2).sum(axis=1) + (X - optimum).sum(axis=1) ** 2 / 1000

    options = {"budget": 8000, "target": 1e-4, "seed": 0, "vectorized": True}
    assert hk.minimize(coupled, [(-5, 5)] * 1000, **options).value <= 1e-4


@pytest.mark.parametrize("scale", [1e-300, 1e-150, 1e300, -1e300])
@pytest.mark.parametrize("dimensions", [1, 3])
def test_extreme_values_cause_no_numerical_fault(scale, dimensions):
    def steep(x):
        return scale * float(np.exp(15 * np.sin(3 * x.sum()))) * float(x @ x)

    assert hk.minimize(steep, [(-1, 1)] * dimensions, budget=600, seed=0).evaluations == 600


def evaluations_to_solve(function, dimensions, seed):
    options = {"budget": 3000, "target": 1e-6, "seed": seed, "vectorized": True}
    options["callback"] = lambda so_far: so_far.evaluations > 700
    return hk.minimize(function, [(-5, 5)] * dimensions, **options).evaluations


@pytest.mark.parametrize("seed", range(3))
def test_independent_parameters_are_noticed_and_searched_one_by_one(seed):
    def rastrigin(X):
        Z = X - np.linspace(-3, 3, 8)
        return (Z**2 + 10 - 10 * np.cos(2 * np.pi * Z)).sum(axis=1)

    assert evaluations_to_solve(rastrigin, 8, seed) < 700  # searched as a whole, over 2,000


def test_descents_from_new_starts_find_the_deepest_of_a_dozen_wells():
    centres = np.random.default_rng(1).uniform(-4, 4, (12, 4))
    depths = np.r_[0, np.linspace(1, 3, 11)]

    def wells(X):
        return (((X[:, None] - centres) ** 2).sum(axis=2) + depths).min(axis=1)

    needed = [evaluations_to_solve(wells, 4, seed) for seed in range(10)]
    assert sorted(needed)[2] < 300  # about half are; by CMA-ES alone, none in 25


@pytest.mark.parametrize("lean", [False, True])
def test_independent_groups_are_solved_as_small_problems(lean):
    rotation = np.array([[0.6, 0.8], [-0.8, 0.6]])

    def pairs(X):
        Z = (X - np.linspace(-3, 3, 8)).reshape(-1, 2, 4).mT @ rotation
        return -(Z**2 + 10 - 10 * np.cos(2 * np.pi * Z)).sum(axis=(1, 2))

    options = {"budget": 12_000, "target": -1e-6, "seed": 0, "vectorized": True, "lean": lean}
    assert hk.maximize(pairs, [(-5, 5)] * 8, **options).value >= -1e-6


def test_differential_evolution_takes_over_a_long_search_and_restarts_when_it_settles():
    result = hk.minimize(lambda x: 1 + abs(x[0]), [(-5, 5)], budget=1500, seed=0)
    evolving = result.log[result.log["stage"].str.endswith("evolution")]
    assert 0.4 < result.trials["stage"].str.endswith("evolution").mean() < 0.6
    assert evolving["population"].isna().sum() > 1  # a run's first batch logs none


def test_values_of_four_digits_are_descended_by_models():
    result = hk.minimize(
        lambda x: float(f"{rosen(x):.4g}"), [(-5, 5)] * 3, budget=600, seed=0, target=1e-8
    )
    assert result.value <= 1e-8


def test_a_group_with_one_basin_leaves_its_share_to_a_rugged_one():
    def two_pairs(X):
        a, b, c, d = X.T
        ripples = np.cos(9 * c + 7 * d) + np.cos(8 * c - 9 * d)
        return 9 + (a + b) ** 2 + a**2 + ripples + (c**2 + d**2) / 9

    result = hk.minimize(two_pairs, [(-5, 5)] * 4, budget=1500, seed=0, vectorized=True)
    moving = np.diff(result.history.points, axis=0) != 0
    assert moving[:, 0].mean() < 0.35 < 0.7 < moving[:, 2].mean()


@pytest.mark.parametrize("budget", [300, 400])
@pytest.mark.parametrize("bounds", [(0.01, 9), hk.Real(0.01, 9, log=True)])
def test_one_more_evaluation_does_not_change_the_method(bounds, budget):
    def ripples(x):
        return np.sum((x - np.roll(x, 1) ** 2) ** 2) + np.sin(x.sum())

    options = {"seed": 0, "callback": lambda so_far: so_far.evaluations > 120}
    shorter, longer = (
        hk.minimize(ripples, [bounds] * 4, budget=each, **options).trials
        for each in (budget, budget + 1)
    )
    assert shorter[:70].equals(longer[:70])
    assert abs(sum(shorter["stage"] == "bayes") - sum(longer["stage"] == "bayes")) <= 1

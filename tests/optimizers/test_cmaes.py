import numpy as np
import pytest

import heurika as hk
from heurika.optimizers.cmaes import CMAES
from heurika.optimizers.operators.cma import mirrored_normals


def solve(function, space, optimizer="cmaes", **options):
    return hk.minimize(function, space, optimizer=optimizer, seed=0, vectorized=True, **options)


def test_it_learns_a_rotated_ellipsoid_in_about_the_published_time():
    # Active CMA-ES takes about 4,500 evaluations on this function, and the plain one 6,000.
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(10, 10)))[0]
    scales = np.logspace(0, 6, 10)
    result = solve(lambda X: ((X - 1) @ rotation) ** 2 @ scales, [(-5, 5)] * 10, target=1e-8)
    assert result.evaluations < 5500


def test_the_diagonal_mode_learns_scales_in_many_dimensions():
    scales = np.logspace(0, 4, 120)
    result = solve(lambda X: (X - 1) ** 2 @ scales, [(-5, 5)] * 120, budget=35_000, target=1e-6)
    assert result.value < 1e-6


def test_each_restart_doubles_the_population():
    sizes = []

    def flat(X):
        sizes.append(len(X))
        return np.zeros(len(X))

    solve(flat, [(0, 1)] * 2, CMAES(population=5), budget=1000)
    assert list(dict.fromkeys(sizes))[:4] == [5, 10, 20, 40]


def test_an_optimum_in_a_corner_is_reached_in_one_run():
    result = solve(lambda X: X.sum(axis=1), [(1, 2)] * 5, CMAES(restarts=False))
    assert result.value == pytest.approx(5, abs=1e-9)
    assert result.reason == "the distribution has converged"


def test_integers_with_little_effect_do_not_freeze_on_a_wrong_value():
    space = [hk.Integer(0, 9)] * 4 + [(-5, 5)] * 4
    scales = np.logspace(0, 5, 8)
    result = solve(lambda X: (X - 3) ** 2 @ scales, space, CMAES(restarts=False))
    assert result.params[:4].tolist() == [3, 3, 3, 3]


@pytest.mark.parametrize("budget", [1200, 100_000])
def test_the_settings_run_as_given_whatever_the_budget_and_the_batch_size(budget):
    batches = []

    def flat(X):
        batches.append(X)
        return np.zeros(len(X))

    optimizer = CMAES(population=60, step=0.01, growth=1.5)
    options = {"start": [[50, 50]], "batch_size": 100, "callback": lambda r: r.evaluations > 1100}
    solve(flat, [(0, 100)] * 2, optimizer, budget=budget, **options)
    assert list(dict.fromkeys(map(len, batches)))[:3] == [1, 60, 90]
    assert np.std(batches[1] - 50) == pytest.approx(1, rel=0.15)


@pytest.mark.parametrize(("batch_size", "population"), [(1, 7), (9, 9)])
def test_the_log_has_the_default_population_and_the_first_step_size(batch_size, population):
    result = solve(lambda X: X[:, 0], [(0, 1)] * 3, budget=20, batch_size=batch_size)
    assert result.log[["population", "sigma"]].iloc[0].tolist() == [population, 0.4]


@pytest.mark.parametrize(("count", "dimensions"), [(6, 5), (11, 2), (4, 1)])
def test_mirrored_draws_are_opposite_orthogonal_and_each_standard_normal(count, dimensions):
    rng, pairs = np.random.default_rng(0), (count + 1) // 2
    draws = np.array([mirrored_normals(count, dimensions, rng) for _ in range(500)])
    assert (draws[:, pairs:] == -draws[:, : count - pairs]).all()
    assert dimensions == 1 or np.abs(np.vecdot(draws[:, 0], draws[:, 1])).max() < 1e-12
    assert draws.mean(axis=0) == pytest.approx(0, abs=0.2)
    assert draws.var(axis=0) == pytest.approx(1, abs=0.25)

import numpy as np
import pytest

import heurika as hk
from heurika.bench.suites import classic
from heurika.optimizers.gsa import attractors, field, masses


def test_masses_fall_from_the_best_to_nothing_for_the_worst():
    assert masses(np.array([1.0, 2.0, 3.0])) == pytest.approx([2 / 3, 1 / 3, 0])
    assert masses(np.full(4, 7.0)) == pytest.approx([0.25] * 4)


def test_all_agents_attract_at_first_and_one_in_fifty_at_last():
    assert [attractors(100, progress) for progress in (0, 0.5, 1)] == [100, 51, 2]
    assert attractors(10, 1) == 1


def test_the_field_is_the_papers_sum_even_when_agents_are_close():
    rng = np.random.default_rng(0)
    points, sources = 0.7 + 1e-9 * rng.normal(size=(6, 3)), np.array([4, 0, 2])
    pulls = rng.random((6, 3))
    expected = np.zeros_like(points)
    for i, point in enumerate(points):
        for pull, source in zip(pulls[i], points[sources], strict=True):
            expected[i] += pull * (source - point) / (np.linalg.norm(source - point) + 1e-300)
    np.testing.assert_allclose(field(points, sources, pulls), expected, atol=1e-9)


@pytest.mark.parametrize(("name", "published"), [("rosenbrock", 25.18), ("rastrigin", 14.42)])
def test_the_published_settings_give_the_published_medians(name, published):
    (problem,) = (each for each in classic.suite(30, shifted=False) if each.name.endswith(name))
    gsa = hk.GSA(agents=50, g0=100 / problem.space[0][1], alpha=20)
    values = [problem.solve(gsa, budget=50_000, seed=seed).value for seed in range(11)]
    assert np.median(values) == pytest.approx(published, rel=0.2)


def test_the_defaults_solve_a_shifted_sphere():
    centre = np.random.default_rng(0).uniform(-80, 80, 30)
    options = {"optimizer": "gsa", "budget": 50_000, "seed": 0, "vectorized": True}
    result = hk.minimize(lambda X: ((X - centre) ** 2).sum(axis=1), [(-100, 100)] * 30, **options)
    assert result.value < 1e-8

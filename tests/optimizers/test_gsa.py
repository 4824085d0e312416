import numpy as np
import pytest

import heurika as hk
from heurika.bench.suites import classic
from heurika.optimizers.gsa import attractors, field


def test_two_iterations_by_hand(scripted):
    draws = [[[0.9, 0.6], [0.3, 0.9], [0.6, 0.3]], 0.5, 0.9, 0.5]
    task = scripted([0, 0.5, -0.5], budget=9, random=draws)
    search = hk.GSA(agents=3, g0=1, alpha=3).search(task)
    start = next(search).ravel()
    # The masses are 2/3, 1/3 and 0, and two attract. G = exp(−3·1/3).
    first = np.exp(-1) * np.array([0.6 / 3, -0.3 * 2 / 3, 0.6 * 2 / 3 + 0.3 / 3])
    np.testing.assert_allclose(search.send(np.array([1.0, 2, 3])).ravel(), start + first)
    # Now the last is the heaviest, and attracts alone.
    second = 0.5 * first + np.exp(-2) * np.array([-0.9 * 2 / 3, -0.9 * 2 / 3, 0])
    np.testing.assert_allclose(search.send(np.array([3.0, 2, 1])).ravel(), start + first + second)
    assert task.logged[2] == pytest.approx({"agents": 3, "gravity": np.exp(-2), "attractors": 1})


def test_a_schedule_sets_gravity_and_a_short_one_is_named(scripted):
    class Once(hk.operators.Schedule):
        def values(self, iterations, task):
            yield 1 / iterations

    search = hk.GSA(agents=2, gravity=Once()).search(scripted([0, 0.5], 20, random=[1, 1]))
    next(search)
    np.testing.assert_allclose(search.send(np.array([1.0, 2])).ravel(), [0, 0.4])
    with pytest.raises(StopIteration, match="the schedule of gravity ended"):
        search.send(np.array([1.0, 2]))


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


@pytest.mark.thorough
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

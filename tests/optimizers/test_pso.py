import numpy as np

import heurika as hk
from heurika.optimizers.pso import PSO


def test_three_moves_by_hand(scripted):
    task = scripted([0, 0.8], uniform=[[0.7, 0.8]], random=[[0.5, 0.5, 0.1, 0.25]] * 3)  # r1, r2
    search = PSO(population=2, inertia=0.5, cognitive=1, social=2, speed_limit=0.25).search(task)
    next(search)
    # The speeds were 0.2 and 0.3. Now 0.1 + 2·0.1·0.8, and 0.15.
    np.testing.assert_allclose(search.send(np.array([2.0, 1])).ravel(), [0.26, 0.95])
    # 0.13 + 0.5·(0 − 0.26) + 0.2·(0.95 − 0.26); and 0.075, which bounces at 1.
    np.testing.assert_allclose(search.send(np.array([3.0, 0])).ravel(), [0.398, 0.975])
    # 0.069 − 0.5·0.398 + 0.2·0.552; and −0.01875 − 0.5·0.025 − 0.5·0.025.
    np.testing.assert_allclose(search.send(np.array([3.0, 3])).ravel(), [0.3784, 0.93125])


def test_a_tie_moves_a_particles_best(scripted):
    search = PSO(population=2, inertia=1, social=0).search(
        scripted([0, 0], uniform=[1], random=[1, 1])
    )
    next(search)
    search.send(np.zeros(2))
    np.testing.assert_allclose(search.send(np.zeros(2)), 0.8)  # nothing pulls it back


def test_inertia_follows_a_schedule_to_the_end_of_the_budget(scripted):
    task = scripted([0, 0], budget=5, uniform=[1], random=[0] * 3)
    inertia = hk.operators.LinearDecay(start=1, end=0.5)
    search = PSO(population=2, inertia=inertia, speed_limit=0.1).search(task)
    next(search)
    positions = [search.send(np.zeros(2))[0, 0] for _ in range(3)]
    np.testing.assert_allclose(np.diff([0, *positions]), [0.2, 0.2 * 0.75, 0.2 * 0.75 * 0.5])


def bowl_near_a_corner(X):
    return ((X - 0.97) ** 2).sum(axis=1)


def test_the_swarm_does_not_stick_to_a_face_near_the_optimum():
    for seed in range(5):
        result = hk.minimize(
            bowl_near_a_corner, [(-1, 1)] * 10, optimizer="pso", seed=seed, vectorized=True
        )
        assert result.value < 1e-8


def test_a_diverging_swarm_keeps_to_its_speed_limit():
    optimizer = PSO(population=5, inertia=2, speed_limit=0.1)
    result = hk.minimize(
        bowl_near_a_corner, [(-1, 1)] * 2, optimizer=optimizer, budget=500, seed=0, vectorized=True
    )
    moves = np.diff(result.history.points.reshape(100, 5, 2), axis=0)
    assert 0.19 < np.abs(moves).max() <= 0.2 + 1e-12

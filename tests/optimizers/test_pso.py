import numpy as np

import heurika as hk
from heurika.optimizers.pso import PSO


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

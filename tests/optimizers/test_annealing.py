import numpy as np
import pytest
from scipy import integrate

import heurika as hk
from heurika.optimizers.annealing import Annealing, jumps


def test_jumps_follow_tsallis_visiting_density():
    heat, q = 0.5, 2.2

    def density(x):
        return (1 + (q - 1) * x**2 / heat ** (2 / (3 - q))) ** (-1 / (q - 1))

    expected = integrate.quad(density, 0, 1)[0] / integrate.quad(density, 0, np.inf)[0]
    drawn = jumps(heat, q, (20_000,), np.random.default_rng(0))
    assert np.mean(np.abs(drawn) < 0.2) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("polish", "precision"), [(True, 1e-10), (False, 0.1)])
def test_it_escapes_the_local_optima_of_rastrigin(polish, precision):
    def rastrigin(x):
        return ((x - 2) ** 2 + 10 - 10 * np.cos(2 * np.pi * (x - 2))).sum()

    optimizer = Annealing(polish=polish)
    result = hk.minimize(rastrigin, [(-5, 5)] * 2, optimizer=optimizer, budget=2500, seed=0)
    assert result.value < precision

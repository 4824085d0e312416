import numpy as np
from scipy import optimize

import heurika as hk
from heurika.optimizers.nelder_mead import NelderMead


def test_it_tries_the_same_points_as_scipy_from_the_same_simplex():
    settings = {"optimizer": NelderMead(step=0.01), "budget": 150, "seed": 0}
    result = hk.minimize(optimize.rosen, [(-9, 9)] * 3, start=[[-1, 0.5, 2]], **settings)
    tried, expected = result.history.codes, []

    def recorded(x):
        expected.append(x.copy())
        return optimize.rosen(x)

    options = {"initial_simplex": tried[:4], "adaptive": True, "maxfev": 150}
    optimize.minimize(recorded, tried[0], method="Nelder-Mead", options=options)
    np.testing.assert_allclose(tried, expected, atol=1e-9)


def test_without_restarts_it_ends_when_the_simplex_collapses():
    optimizer = NelderMead(restarts=False)
    result = hk.minimize(optimize.rosen, [(-5, 5)] * 2, optimizer=optimizer, seed=0)
    assert result.reason == "the simplex has collapsed"
    assert result.value < 1e-15

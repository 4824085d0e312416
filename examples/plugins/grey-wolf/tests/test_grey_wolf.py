import numpy as np
import pytest
from grey_wolf.optimizer import GreyWolf

import heurika as hk


def test_it_passes_the_checks_and_is_flagged_for_centre_bias():
    with pytest.warns(hk.testing.CheckWarning, match="has a centre bias"):
        hk.testing.check_optimizer(GreyWolf())


def test_it_reaches_the_published_order_of_magnitude_on_the_centred_sphere():
    # The paper has a mean of 6.59e-28, with 30 wolves and 500 iterations in 30 dimensions.
    sphere = hk.Problem("sphere", lambda X: (X**2).sum(axis=1), [(-100, 100)] * 30, vectorized=True)
    values = [sphere.solve(GreyWolf(), budget=15_000, seed=seed).value for seed in range(10)]
    assert 6.59e-29 < np.median(values) < 6.59e-27

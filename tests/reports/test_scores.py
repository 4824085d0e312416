import numpy as np
import pytest

import heurika as hk

X = np.linspace(0, 1, 40)[:, None]
NOISE = np.random.default_rng(0).normal(0, 1, 40)
THROUGH_ZERO = 20 * X[:, 0] - 10 + NOISE
NEAR_ZERO = np.r_[0.001, np.abs(20 * X[1:, 0] + NOISE[1:])]


def tuned(y, **options):
    return hk.tune("linear", X, y, cv=3, seed=0, **{"transform": "none"} | options)


@pytest.mark.parametrize("y", [THROUGH_ZERO, NEAR_ZERO], ids=["through", "near"])
def test_mape_is_not_shown_where_values_near_zero_make_it_meaningless(y):
    found = tuned(y)
    comparison = hk.compare(["linear"], X, y, cv=3, seed=0)
    assert found.score["mape"] > 0
    for result in found, found.model, comparison:
        assert "RMSE" in repr(result)
        assert "mape" not in repr(result).lower()


def test_mape_is_shown_far_from_zero_on_a_logarithmic_scale_and_when_asked_for():
    assert "MAPE" in repr(tuned(THROUGH_ZERO + 30))
    assert "MAPE" in repr(tuned(10 ** (-8 * X[:, 0] + NOISE / 10), transform="log"))
    assert "MAPE" in repr(tuned(THROUGH_ZERO, metric="mape"))

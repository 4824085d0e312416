from types import SimpleNamespace

import numpy as np
import pytest

import heurika as hk
from heurika.optimizers.annealing.chain import Cooling


@pytest.mark.parametrize("climb", [0.04, 0.24])
def test_the_temperature_settles_where_the_chain_climbs_as_wanted_and_never_runs_away(climb):
    """Every trial would rise by 1, and is accepted with the chance exp(-1/T)."""
    task = SimpleNamespace(budget=4000, remaining=4000, dimensions=9, space=hk.Space(hk.Binary(9)))
    cooling, rng = Cooling(task, 10, climb), np.random.default_rng(0)
    for _ in range(1000):
        cooling.adapt(np.ones(50), rng.exponential(cooling.temperature, 50) > 1)
    settled = cooling.temperature
    assert np.exp(-1 / settled) / min(settled, 1 / 4) == pytest.approx(climb, rel=0.4)
    task.remaining = 1000
    assert cooling.temperature == settled / 4


def test_two_corrections_of_the_temperature_by_hand():
    """100 steps on 10 bits are a quarter of a long search, so half the climb is wanted: 0.16."""
    task = SimpleNamespace(budget=400, remaining=400, dimensions=10, space=hk.Space(hk.Binary(10)))
    cooling = Cooling(task, 4, 0.32)
    cooling.adapt(np.zeros(2), np.ones(2, bool))
    assert cooling.temperature == 0
    cooling.adapt(np.array([-30.0, 10.0]), np.array([True, False]))
    level = 2 * np.exp(0.15 * 0.16 / 0.4)
    assert cooling.temperature == pytest.approx(level)
    task.remaining = 100
    cooling.adapt(np.array([-39.9, 0.1]), np.array([True, True]))
    climb = 0.05 / (level / 4)
    assert cooling.temperature == pytest.approx(level / 4 * np.exp(0.15 * (0.04 - climb) / 0.2))


def test_screening_spares_most_of_the_trials_that_would_be_refused():
    """Near the end nearly every flip or exchange is far worse, and few of those may be tried."""
    weights = np.r_[np.full(54, 100.0), np.linspace(0.1, 1, 6)]
    options = {"budget": 2400, "batch_size": 2, "seed": 0, "vectorized": True}
    result = hk.minimize(lambda bits: bits @ weights, hk.Binary(60), **options)
    assert result.value == 0
    assert 0.1 < np.mean(result.history.values[-400:] > 100) < 0.6  # unscreened, 0.9

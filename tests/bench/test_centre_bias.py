from pathlib import Path

import numpy as np
import pytest

import heurika as hk
from heurika.bench.centre_bias import measure_bias
from heurika.plugins.lookup import get_optimizer

WOLF = Path(__file__).parents[2] / "examples/plugins/grey-wolf/src/grey_wolf/optimizer.py"


def test_grey_wolf_is_flagged():
    bias = measure_bias(get_optimizer(f"{WOLF}:GreyWolf"), budget=2000)
    assert bias.biased
    assert 1000 * bias.centre < min(bias.shifted, bias.corner)


class Contracting(hk.Optimizer):
    """Translation-invariant, and quick enough to reach the end of the floats' precision."""

    name = "contracting"

    def search(self, task):
        points = task.initial(100)
        while True:
            elite = points[(yield points).argsort()[:15]]
            points = task.rng.normal(elite.mean(0), 1.3 * elite.std(0), points.shape).clip(-1, 1)


def test_the_finer_floats_near_zero_are_not_taken_for_a_bias():
    bias = measure_bias(Contracting(), budget=15_000)
    assert bias.centre == pytest.approx(1e-8)
    assert not bias.biased


def test_a_translation_invariant_algorithm_is_not_flagged_with_any_seed():
    assert not any(measure_bias(hk.PSO(), seed, budget=1500).biased for seed in range(10))


def test_trying_the_centre_first_is_flagged_since_it_wins_there():
    class CentreFirst(Contracting):
        def search(self, task):
            yield np.zeros((1, task.dimensions))
            yield from super().search(task)

    assert measure_bias(CentreFirst(), budget=200).biased

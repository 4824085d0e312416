from types import SimpleNamespace

import numpy as np
import pytest
from scipy import integrate

import heurika as hk
from heurika.core.trials import Trials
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
    options = {"optimizer": optimizer, "budget": 2500, "target": precision, "seed": 0}
    result = hk.minimize(rastrigin, [(-5, 5)] * 2, **options)
    assert result.value < precision


def test_two_temperatures_by_hand():
    """With q_v = 2 the heat is T/step, and a jump is 0.2·heat·t. With q_a = -1 and a draw of 0.5,
    a rise is accepted up to (1 - 0.5²)/2 · heat/step: 0.375, then 0.09375."""
    rng = SimpleNamespace(
        random=lambda shape: np.full(shape, 0.5), standard_t=lambda freedom, shape: np.ones(shape)
    )
    task = hk.Task(Trials(hk.Space([(-1, 1)] * 2), ["minimize"]), 100, rng)
    task.initial = lambda count: np.array([[0.0, 0.7]])
    search = Annealing(temperature=1, visiting=2, acceptance=-1, polish=False).search(task)
    next(search)
    steps = [
        (1.00, (0.2, 0.9)),
        (1.37, (0.4, -0.9)),  # accepted; the next jump wraps round
        (1.75, (0.4, 0.9)),  # refused; now one coordinate at a time
        (0.50, (0.4, -0.9)),  # accepted
        (9.00, (0.5, 1.0)),  # refused; now half the heat
        (0.60, (0.5, 1.0)),  # refused
        (0.59, (0.6, 1.0)),  # accepted
    ]
    for loss, expected in steps:
        gap = search.send(np.array([loss]))[0] - expected
        assert (gap + 1) % 2 - 1 == pytest.approx([0, 0], abs=1e-12)


def test_it_anneals_a_tour_and_then_polishes_a_real():
    circle = np.exp(2j * np.pi * np.arange(12) / 12)

    def cost(tour, x):
        return 1000 * np.abs(circle[tour] - circle[np.roll(tour, 1)]).sum() + (x - 0.3) ** 2

    space = {"tour": hk.Permutation(12), "x": (0, 1)}
    result = hk.minimize(cost, space, optimizer="annealing", budget=1200, batch_size=4, seed=0)
    assert result.value == pytest.approx(24_000 * np.sin(np.pi / 12), abs=1e-9)


@pytest.mark.parametrize(("given", "first"), [(8, 8), (None, 2 * 3)])
def test_moves_cool_from_the_temperature_that_is_given_or_measured(given, first):
    values = iter(np.arange(0, -600, -3.0))  # each move gains 3
    optimizer = Annealing(temperature=given, cooling=0.25)
    result = hk.minimize(lambda use: next(values), hk.Binary(9), optimizer=optimizer, budget=200)
    assert result.log["temperature"][[50, 100]].tolist() == pytest.approx(
        [first / 2**0.5, first / 2]
    )


@pytest.mark.parametrize(("temperature", "ones"), [(1e-3, 0), (1e3, 10)])
def test_a_hot_chain_wanders_and_a_cold_one_descends(temperature, ones):
    optimizer = Annealing(temperature=temperature, cooling=1)
    result = hk.minimize(np.sum, hk.Binary(20), optimizer=optimizer, budget=400, seed=0)
    assert result.history.values[200:].mean() == pytest.approx(ones, abs=2.5)


@pytest.mark.parametrize(
    ("space", "setting"), [(hk.Binary(9), "visiting=2"), ([(0, 1)], "cooling=0.5")]
)
def test_a_setting_that_would_not_run_is_refused(space, setting):
    with pytest.raises(hk.InputError, match=setting.partition("=")[0]):
        hk.minimize(np.sum, space, optimizer=f"annealing:{setting}")

import numpy as np
import pytest

import heurika as hk
from heurika.optimizers.ga import BITS, crossed, flip_bits, to_genes, to_points, tournaments


def test_the_defaults_are_the_papers():
    settings = {"population": 100, "selection": 0.8, "crossover": 0.9, "mutation": 0.005}
    assert hk.GA().spec()["settings"] == settings | {"stall": 50}


def test_genes_are_the_reflected_binary_code():
    points = np.arange(8)[:, None] * 2 / (2**BITS - 1) - 1
    assert to_genes(points).ravel().tolist() == [0, 1, 3, 2, 6, 7, 5, 4]


def test_genes_decode_to_within_a_millionth_of_the_range_and_reach_both_ends():
    points = np.r_[-1, 1, np.random.default_rng(0).uniform(-1, 1, 1000)][:, None]
    decoded = to_points(to_genes(points))
    assert np.abs(decoded - points).max() < 1e-6
    assert decoded[:2, 0].tolist() == [-1, 1]


def test_the_mutation_rate_is_per_bit():
    genes = np.zeros((1000, 10), np.int32)
    flip_bits(genes, 0.005, np.random.default_rng(0))
    assert np.bitwise_count(genes).sum() == pytest.approx(0.005 * genes.size * BITS, rel=0.1)


def test_the_crossover_rate_is_per_pair_and_no_bit_is_lost():
    parents = np.repeat([0, 2**BITS - 1], 2000).astype(np.int32)[:, None]
    first, second = crossed(parents, 0.9, np.random.default_rng(0)).reshape(2, -1)
    assert (first + second == 2**BITS - 1).all()
    assert np.mean(first != 0) == pytest.approx(0.9, abs=0.02)


def test_the_better_of_two_wins_three_tournaments_in_four():
    winners = tournaments(np.array([5.0, 1.0]), 4000, np.random.default_rng(0))
    assert winners.mean() == pytest.approx(0.75, abs=0.02)


def test_it_stops_after_fifty_generations_of_eighty_with_no_gain():
    result = hk.minimize(lambda x: 1.0, [(0, 1)] * 3, optimizer="ga", seed=0)
    assert result.evaluations == 100 + 50 * 80
    assert "50 generations" in result.reason


def test_with_no_budget_it_runs_a_hundred_generations():
    result = hk.minimize(lambda x: x @ x, [(-4, 6)] * 30, optimizer="ga", seed=0)
    assert (result.evaluations, result.reason) == (100 + 99 * 80, "the budget is spent")

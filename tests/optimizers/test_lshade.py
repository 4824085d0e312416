import numpy as np
import pytest
from scipy import stats

import heurika as hk
from heurika.optimizers.lshade import LSHADE, lehmer_mean, positive_cauchy


def test_the_lehmer_mean_is_weighted_by_gain():
    # (1·0.04 + 3·0.64) / (1·0.2 + 3·0.8)
    assert lehmer_mean(np.array([0.2, 0.8]), np.array([1.0, 3.0])) == pytest.approx(1.96 / 2.6)


def test_weights_are_cauchy_draws_with_the_negative_ones_drawn_again():
    drawn = positive_cauchy(np.full(5000, 0.2), np.random.default_rng(0))
    slow = stats.cauchy(0.2, 0.1).rvs(5000, random_state=1)
    assert stats.ks_2samp(drawn, np.minimum(slow[slow > 0], 1)).pvalue > 0.01


def test_the_population_shrinks_linearly_to_four_and_solves_rastrigin():
    sizes = []

    def rastrigin(X):
        sizes.append(len(X))
        return ((X - 1) ** 2 + 10 - 10 * np.cos(2 * np.pi * (X - 1))).sum(axis=1)

    optimizer = LSHADE(population=54)
    result = hk.minimize(
        rastrigin, [(-5, 5)] * 3, optimizer=optimizer, budget=6000, seed=0, vectorized=True
    )
    halfway = np.searchsorted(np.cumsum(sizes), 3000)
    assert (sizes[0], sizes[halfway + 1], sizes[-2]) == (54, 29, 4)
    assert result.value < 1e-8

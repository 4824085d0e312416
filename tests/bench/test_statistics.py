from itertools import product

import numpy as np
import pytest
from scipy import stats

from heurika.bench import statistics

# Demšar (2006), Table 6: the AUC of four variants of C4.5 on 14 data sets. He ranks one pair that
# is printed as 0.975 apart, so the higher has a fourth digit here. Negated, since lower is better.
DEMSAR = -np.array(
    [
        [763, 599, 954, 628, 882, 936, 661, 583, 775, 1000, 940, 619, 972, 957],
        [768, 591, 971, 661, 888, 931, 668, 583, 838, 1000, 962, 666, 981, 978],
        [771, 590, 968, 654, 886, 916, 609, 563, 866, 1000, 965, 614, 975.1, 946],
        [798, 569, 967, 657, 898, 931, 685, 625, 875, 1000, 962, 669, 975, 970],
    ]
).T


def test_ranks_and_friedman_match_the_worked_example():
    ranks = stats.rankdata(DEMSAR, axis=1)
    assert ranks.mean(axis=0) == pytest.approx([3.143, 2.000, 2.893, 1.964], abs=1e-3)
    statistic, p = statistics.friedman(ranks)
    # He has 9.28 without the correction for ties: three pairs and a quadruple, in 14 rows of 4.
    assert statistic * (1 - (3 * 6 + 60) / (14 * 60)) == pytest.approx(9.28, abs=0.005)
    assert p == pytest.approx(0.0167, abs=1e-4)


def test_wilcoxon_finds_the_second_variant_better_as_the_worked_example_does():
    gaps = DEMSAR[:, 1] - DEMSAR[:, 0]
    assert statistics.signed_rank(gaps) == (pytest.approx(by_every_signing(gaps)), -1)
    assert by_every_signing(gaps) < 0.05


def by_every_signing(gaps):
    gaps = gaps[gaps != 0]
    ranks = stats.rankdata(np.abs(gaps))
    balances = np.array(list(product([-1, 1], repeat=len(gaps)))) @ ranks
    return np.mean(np.abs(balances) >= abs(np.sign(gaps) @ ranks))


def test_tied_differences_have_their_exact_p():
    assert statistics.signed_rank(np.array([-1.0, 1, 1, 2, 2, 2, 2])) == (0.0625, 1)
    for gaps in np.random.default_rng(0).integers(-2, 4, (30, 9)):
        assert statistics.signed_rank(gaps)[0] == pytest.approx(by_every_signing(gaps))


def test_balanced_differences_have_a_p_of_one_and_no_side():
    assert statistics.signed_rank(np.array([-1.0, 1])) == (1, 0)


def test_many_tied_differences_get_the_normal_approximation_corrected_for_ties():
    gaps = np.random.default_rng(0).integers(-5, 7, 400)
    assert statistics.signed_rank(gaps)[0] == pytest.approx(stats.wilcoxon(gaps).pvalue)


def test_holm_raises_each_p_by_the_hypotheses_left_and_never_past_one():
    # In rising order: 4 × 0.01, 3 × 0.03, 2 × 0.04 held at the last, and 1 × 0.5.
    raised = statistics.holm(np.array([0.5, 0.01, 0.04, 0.03]))
    assert raised == pytest.approx([0.5, 0.04, 0.09, 0.09])
    assert statistics.holm(np.array([0.6, 0.7])).tolist() == [1, 1]


@pytest.mark.parametrize("size", [12, 200])
def test_signed_rank_equals_scipy_on_the_differences_themselves(size):
    gaps = np.random.default_rng(0).normal(0.3, 1, size)
    expected = stats.wilcoxon(gaps, method="exact").pvalue
    assert statistics.signed_rank(gaps)[0] == pytest.approx(expected)


def test_the_effect_size_is_the_share_of_pairs_won_with_ties_as_halves():
    first, second = np.random.default_rng(0).integers(0, 6, (2, 15))
    won = (first[:, None] < second) + 0.5 * (first[:, None] == second)
    assert statistics.effect_size(first, second) == pytest.approx(won.mean())


def test_equal_and_infinite_results_are_ties_and_no_error():
    same = np.full((8, 3), np.inf)
    assert statistics.friedman(stats.rankdata(same, axis=1)) == (0, 1)
    assert statistics.signed_rank(statistics.differences(*same.T[:2])) == (1, 0)
    assert statistics.signed_rank(statistics.differences(np.zeros(8), same[:, 0])) == (2 / 256, -1)


def test_a_relative_difference_is_the_gap_over_the_sum_of_the_sizes():
    first, second = np.array([[1e-6, 3e-6], [-3, 1], [0, 0], [np.inf, 5], [np.inf, np.inf]]).T
    assert statistics.relative_differences(first, second) == pytest.approx([-0.5, -1, 0, 1, 0])


def test_the_corrected_t_test_widens_the_plain_one_by_the_share_of_held_out_rows():
    gaps = np.random.default_rng(0).normal(0.5, 1, 20)
    plain = stats.ttest_1samp(gaps, 0)
    assert statistics.corrected_t(gaps, 0) == pytest.approx(plain.pvalue)
    expected = 2 * stats.t.sf(plain.statistic / np.sqrt(1 + 20 / 4), 19)
    assert statistics.corrected_t(gaps, 1 / 4) == pytest.approx(expected)

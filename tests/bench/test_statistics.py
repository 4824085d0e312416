import numpy as np
import pytest
from scikit_posthocs import posthoc_wilcoxon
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
    assert statistics.mean_ranks(DEMSAR) == pytest.approx([3.143, 2.000, 2.893, 1.964], abs=1e-3)
    statistic, p = statistics.friedman(DEMSAR)
    # He has 9.28 without the correction for ties: three pairs and a quadruple, in 14 rows of 4.
    assert statistic * (1 - (3 * 6 + 60) / (14 * 60)) == pytest.approx(9.28, abs=0.005)
    assert p == pytest.approx(0.0167, abs=1e-4)


def test_wilcoxon_finds_the_second_variant_better_as_the_worked_example_does():
    # Without its two zeros, the example has a rank sum of 6.5 against 71.5. Of the 4,096 ways to
    # sign 12 ranks, 14 give at most 6 and 19 give at most 7.
    p, sign = statistics.signed_rank(DEMSAR[:, 1] - DEMSAR[:, 0])
    assert 2 * 14 / 4096 <= p <= 2 * 19 / 4096
    assert sign == -1


def test_holm_corrected_pairs_equal_those_of_scikit_posthocs():
    table = np.random.default_rng(0).normal(size=(4, 20)) + np.array([[0], [0.3], [1], [1.2]])
    first, second = np.triu_indices(4, 1)
    raw = [statistics.signed_rank(gaps)[0] for gaps in table[first] - table[second]]
    expected = posthoc_wilcoxon(table.tolist(), p_adjust="holm").to_numpy()[first, second]
    assert statistics.holm(np.array(raw)) == pytest.approx(expected)


@pytest.mark.parametrize("size", [12, 80])
def test_signed_rank_equals_scipy_on_the_differences_themselves(size):
    gaps = np.random.default_rng(0).normal(0.3, 1, size)
    assert statistics.signed_rank(gaps)[0] == pytest.approx(stats.wilcoxon(gaps).pvalue)


def test_the_effect_size_is_the_share_of_pairs_won_with_ties_as_halves():
    first, second = np.random.default_rng(0).integers(0, 6, (2, 15))
    won = (first[:, None] < second) + 0.5 * (first[:, None] == second)
    assert statistics.superiority(first, second) == pytest.approx(won.mean())


def test_equal_and_infinite_results_are_ties_and_no_error():
    same = np.full((8, 3), np.inf)
    assert statistics.friedman(same) == (0, 1)
    assert statistics.signed_rank(statistics.differences(*same.T[:2])) == (1, 0)
    assert statistics.signed_rank(statistics.differences(np.zeros(8), same[:, 0])) == (2 / 256, -1)

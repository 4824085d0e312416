import numpy as np
import pytest

from heurika.optimizers.bayes.exploration import exploration
from heurika.optimizers.bayes.improvement import log_expected_improvement

MEAN, DEVIATION = np.array([0.0, 0.35, 0.2, 0.9]), np.array([0.01, 0.3, 0.3, 0.4])


def ranking(rule):
    mean, deviation = rule.of(MEAN, DEVIATION)
    return (-log_expected_improvement(rule.slack - mean, deviation)).argsort().tolist()


def test_measurements_are_ranked_by_their_confidence_bound():
    # μ − 1.3σ is −0.013, −0.04, −0.19 and 0.38.
    assert ranking(exploration([None], exact=False, explore=True)) == [2, 1, 0, 3]


@pytest.mark.parametrize("exact", [False, True])
def test_with_no_exploring_only_the_mean_counts(exact):
    assert ranking(exploration([None], exact, explore=False)) == [0, 2, 1, 3]


def test_one_experiment_in_five_looks_far_from_a_pareto_front():
    rules = [exploration([None, None], False, True, number) for number in range(10)]
    assert [rule.doubt > 1 for rule in rules] == [False, False, False, False, True] * 2

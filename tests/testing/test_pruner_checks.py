import numpy as np
import pytest

import heurika as hk
from heurika.testing import check_pruner, pruner_findings

RNG = np.random.default_rng(0)


def pruner(rule):
    class Mine(hk.operators.Pruner):
        name = "mine"

        def stops(self, losses, rivals):
            return rule(losses[-1], rivals[:, len(losses) - 1])

    return Mine()


def test_the_median_rule_passes():
    findings = check_pruner(pruner(lambda loss, others: loss > np.nanmedian(others)))
    assert {finding.status for finding in findings} == {"passed"}


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        (lambda loss, others: loss < others[0], "stopped a trial that was ahead"),
        (lambda loss, others: False, "stopped none"),
        (lambda loss, others: loss > others[0] and RNG.random() < 0.2, "another way"),
        (lambda loss, others: float(loss - others[0]) / abs(float(others[0])) > 0, "ZeroDivision"),
        (lambda loss, others: loss > np.nanmedain(others), "no attribute 'nanmedain'"),
    ],
)
def test_a_broken_pruner_is_caught_and_its_fault_is_named(rule, words):
    assert words in str(next(f for f in pruner_findings(pruner(rule)) if f.status == "failed"))

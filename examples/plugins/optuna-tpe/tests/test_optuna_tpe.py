from optuna_tpe.optimizer import OptunaTpe

import heurika as hk


def test_it_passes_the_checks():
    findings = hk.testing.check_optimizer(OptunaTpe())
    assert {finding.status for finding in findings} == {"passed"}


def test_it_finds_the_best_choice_and_comes_near_the_best_rate():
    def loss(rate, kind):
        return abs(rate - 0.3) + (kind != "c")

    space = {"rate": (0, 1), "kind": ["a", "b", "c", "d"]}
    result = hk.minimize(loss, space, optimizer=OptunaTpe(), seed=0)
    assert result.params["kind"] == "c"
    assert result.value < 0.01

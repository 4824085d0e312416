import os

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import heurika as hk
from heurika.tuning import nested_cv

X = np.random.default_rng(0).uniform(-2, 2, (30, 2))
Y = X[:, 0] ** 2
QUICK = {"optimizer": "grid", "cv": 2, "seed": 0}


def shifted(shift):
    class Shifted(hk.Surrogate):
        name = "shifted"

        def __init__(self, level=0.0):
            self.level = level

        def fit_scaled(self, X, y, weights):
            self.process_ = os.getpid()

        def predict_scaled(self, X):
            return np.full(len(X), self.level + shift)

    return Shifted()


def long_pipeline(decimals):
    """Its repr is cut in the middle, which is where the decimals stand."""
    idle = [FunctionTransformer(np.asarray, kw_args={}, validate=True) for _ in range(12)]
    step = FunctionTransformer(np.round, kw_args={"decimals": decimals})
    return make_pipeline(*idle[:6], step, *idle[6:], Ridge())


def scaled_error(factor):
    return hk.Metric("scaled", lambda y, predicted: factor * np.abs(y - predicted).mean())


@pytest.mark.parametrize(
    "call",
    [
        lambda n: {"model": shifted(n), "space": {"level": [0.0, 1.0]}},
        lambda n: {"model": long_pipeline(n), "space": {"ridge__alpha": [1.0]}},
        lambda n: {"model": "krr:sigma=1", "budget": 2, "metric": scaled_error(n)},
    ],
)
def test_a_journal_is_tied_to_the_code_and_to_every_setting(call, tmp_path):
    options = QUICK | {"X": X, "y": Y, "evaluate": False, "journal": tmp_path / "tune.db"}
    first = hk.tune(**call(1), **options)
    again = hk.tune(**call(1), **options)
    assert (first.reused, again.reused) == (0, first.search.evaluations)
    assert "reused from the journal" in repr(again)
    with pytest.raises(hk.InputError, match="assume_same"):
        hk.tune(**call(2), **options)
    assert hk.tune(**call(2), assume_same=True, **options).selection_score == first.selection_score


def test_auto_workers_never_run_the_users_own_code_side_by_side(monkeypatch):
    monkeypatch.setattr(nested_cv, "WORTH_WORKERS", 0)
    monkeypatch.setattr(nested_cv, "all_cores", lambda: 2)
    tuned = hk.tune(shifted(0), X, Y, workers="auto", **QUICK)
    assert tuned.model.estimator.process_ == os.getpid()
    monkeypatch.setattr(nested_cv, "all_cores", lambda: pytest.fail("a metric is code too"))
    hk.tune("linear", X, Y, metric=scaled_error(1), workers="auto", **QUICK)

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import Ridge

import heurika as hk
from heurika.surrogates.solvers.calibration import Calibration, beats, half_width


def noisy(rng, rows):
    X = rng.uniform(0, 1, (rows, 2))
    return X, X[:, 1] + np.where(X[:, 0] > 0.5, 1, 0.1) * rng.normal(size=rows)


def test_quiet_and_noisy_rows_are_each_covered_also_after_saving(tmp_path):
    rng = np.random.default_rng(0)
    hk.save_model(hk.tune("linear", *noisy(rng, 1000), seed=0).model, tmp_path / "model.heurika")
    X, y = noisy(rng, 2000)
    table = hk.load_model(tmp_path).predict_interval(X)
    inside, loud = table["lower"].le(y) & table["upper"].ge(y), X[:, 0] > 0.5
    assert 0.87 < inside.mean() < 0.93
    assert min(inside[loud].mean(), inside[~loud].mean()) > 0.82
    widths = table["upper"] - table["lower"]
    assert widths[loud].median() > 4 * widths[~loud].median()


@pytest.mark.parametrize("informative", [True, False])
def test_an_estimators_own_uncertainty_counts_as_far_as_it_is_right(informative):
    rng, rows = np.random.default_rng(0), np.arange(600)
    X, sizes, junk = rng.normal(size=(1200, 2)), *np.exp(rng.normal(size=(2, 1200)))
    own, errors = sizes if informative else junk, sizes * rng.normal(size=1200)
    learnt = Calibration.learn(X[:600], rows, rows, X[:600, 0], errors[:600], own[:600])
    widths = learnt.relative_widths(X[:600], X[600:], X[600:, 0], own[600:])
    covered = np.abs(errors[600:]) <= half_width(learnt.scores, 600, 0.9) * widths
    assert 0.86 < covered.mean() < 0.94
    assert (np.corrcoef(widths, own[600:])[0, 1] > 0.9) == informative


@pytest.mark.parametrize("model", ["krr", "linear", Ridge()])
def test_a_target_that_was_never_negative_gets_no_negative_bound(model, tmp_path):
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(60, 2))
    y = np.exp(6 * X[:, 0] + X[:, 1] + rng.normal(0, 0.2, 60))
    space = {"alpha": (0.1, 1)} if isinstance(model, Ridge) else None
    tuned = hk.tune(model, X, y, space=space, budget=3, cv=2, seed=0)
    hk.save_model(tuned.model, tmp_path / "model.heurika")
    for table in tuned.intervals, hk.load_model(tmp_path).predict_interval(X):
        assert table["lower"].min() == 0
        assert (table["upper"] > table["lower"]).all()


def test_a_target_of_either_sign_keeps_its_negative_bounds():
    X, y = noisy(np.random.default_rng(0), 60)
    assert hk.tune("linear", X, y, seed=0).model.predict_interval(X)["lower"].min() < 0


@pytest.mark.parametrize("seed", range(8))
def test_a_gain_is_real_where_a_paired_t_test_says_so(seed):
    ours, theirs = np.random.default_rng(seed).normal([[0], [1]], size=(2, 10))
    chance = stats.ttest_rel(ours + 9, theirs + 9, alternative="less").pvalue
    assert beats(ours + 9, theirs + 9, np.arange(10)) == (chance < stats.norm.sf(2))

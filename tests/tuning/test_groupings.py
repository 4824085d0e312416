from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold

import heurika as hk
from heurika.reports.method import tuning_method
from heurika.reports.references import References
from heurika.tuning.dataset import Dataset
from heurika.tuning.groupings import regrouped


def curves(samples=12, points=8, seed=0):
    """Each sample has an offset of deviation 1 that its descriptors do not explain."""
    rng = np.random.default_rng(seed)
    sample, point = np.divmod(np.arange(samples * points), points)
    a, b, offset = rng.uniform(size=samples), rng.uniform(size=samples), rng.normal(size=samples)
    X = pd.DataFrame({"a": a[sample], "b": b[sample], "T": 300.0 + 80 * point / points})
    y = X["T"] / 10 + offset[sample] + 0.03 * rng.normal(size=len(X))
    return X, y.rename("y"), sample


def found(X, y, **options):
    dataset, grouping = regrouped(Dataset.of(X, y, 8, **options))
    return grouping and pd.factorize(dataset.groups)[0].tolist()


@pytest.mark.parametrize(
    "change",
    [
        lambda X, noise: X,
        lambda X, noise: X.to_numpy(),
        lambda X, noise: X.drop(columns="b"),
        lambda X, noise: X.assign(T=X["T"] + noise),
        lambda X, noise: X.assign(inverse=1000 / X["T"]),
        lambda X, noise: X.assign(humidity=40 + noise),
        lambda X, noise: X.assign(b=np.where(X["b"] < 0.3, np.nan, X["b"])),
        lambda X, noise: X.assign(b=np.where(X["b"] < 0.5, "air", "argon")),
        lambda X, noise: X.set_axis([f"S{row}" for row in X.index]),
    ],
)
def test_curves_are_found_however_the_table_is_written(change):
    X, y, sample = curves()
    X = change(X, np.random.default_rng(1).normal(size=len(X)))
    assert found(X, y.to_numpy()) == sample.tolist()


def test_a_sweep_of_two_columns_is_one_curve():
    X, y, sample = curves()
    X = pd.concat([X.assign(frequency=f) for f in (1, 2, 5)], ignore_index=True)
    assert found(X, np.tile(y, 3) + np.log(X["frequency"])) == np.tile(sample, 3).tolist()


@pytest.mark.parametrize(("samples", "points"), [(30, 3), (6, 400), (500, 6)])
def test_curves_are_found_at_any_size_in_any_order_and_over_decades(samples, points):
    X, y, sample = curves(samples, points)
    rows = np.random.default_rng(0).permutation(len(X))
    assert found(X.iloc[rows], np.exp(y.iloc[rows])) == pd.factorize(sample[rows])[0].tolist()


@pytest.mark.parametrize("noise", [0.02, 0.3])
@pytest.mark.parametrize("levels", [(3, 3, 3), (2,) * 5, (8, 6), (5, 4, 4), (12, 10, 10)])
def test_a_design_has_no_groups(levels, noise):
    X = np.array(list(product(*(np.linspace(-1, 1, count) for count in levels))))
    y = X.sum(axis=1) + X[:, 0] * X[:, 1] - X[:, 1] ** 2
    assert found(X, y + noise * np.random.default_rng(0).normal(size=len(y))) is None


@pytest.mark.parametrize("code", [lambda lot: lot + 2300, "K{:02}".format, "2024-{:03}".format])
def test_many_serial_codes_between_which_the_target_jumps_are_groups(code):
    rng, lot = np.random.default_rng(0), np.arange(100) // 5
    X = pd.DataFrame(rng.normal(size=(100, 4))).assign(k=list(map(code, lot)))
    assert found(X, rng.normal(size=20)[lot] + rng.normal(size=100) / 5) == lot.tolist()
    assert found(X, X[0] + rng.normal(size=100) / 5) is None


def test_the_score_the_intervals_and_the_method_are_for_a_new_curve():
    X, y, sample = curves(60)
    old = sample < 30
    tuned = hk.tune("krr", X[old], y[old], optimizer="random", budget=10, seed=0)
    assert tuned.score["rmse"] == pytest.approx(1, abs=0.3)
    assert tuned.other_scores["a new point of a known curve"]["rmse"] < tuned.score["rmse"]
    assert 'on new curves along "T"' in tuned.verdict
    assert "each of the 30 curves was held out whole" in tuning_method(tuned, References())
    bounds = tuned.model.predict_interval(X[~old])
    assert y[~old].between(bounds["lower"], bounds["upper"]).mean() > 0.75


def test_compare_select_and_an_objective_hold_curves_out():
    X, y, sample = curves()
    results = hk.compare(["mean"], X, y, cv=2), hk.select("linear", X, y, cv=2, budget=4)
    for folds in (*(each.folds[0] for each in results), hk.CrossValidation("krr", X, y).folds):
        assert not any(np.isin(sample[test], sample[train]).any() for train, test in folds)


@pytest.mark.parametrize("how", ["table", "groups", "cv"])
def test_folds_within_curves_can_be_asked_for_and_the_score_says_so(how):
    X, y, _ = curves()
    options = {"groups": {"groups": "none"}, "cv": {"cv": KFold(3, shuffle=True, random_state=0)}}
    if how == "table":
        X, y = hk.read_table(X.assign(y=y), group="none", return_X_y=True)
    tuned = hk.tune("krr", X, y, optimizer="random", budget=10, seed=0, **options.get(how, {}))
    assert tuned.score["rmse"] < 0.4 < tuned.other_scores['a new curve along "T"']["rmse"]
    assert 'known curves along "T"' in " ".join([tuned.verdict, *tuned.caveats])

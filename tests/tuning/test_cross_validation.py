import numpy as np
import pandas as pd
import pytest
from scipy.stats import pearsonr
from sklearn import metrics
from sklearn.linear_model import Ridge
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneOut,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_predict,
)
from sklearn.preprocessing import scale
from sklearn.svm import SVR

import heurika as hk
from heurika.tuning.splitting import LeakWarning

RNG = np.random.default_rng(0)
X = RNG.normal(size=(40, 3)) * [1, 10, 100]
Y = 10 + np.sin(X[:, 0]) + X[:, 1] / 10 + RNG.normal(0, 0.1, 40)
REFERENCES = {
    "rmse": metrics.root_mean_squared_error,
    "mae": metrics.mean_absolute_error,
    "mape": lambda *a, **k: 100 * metrics.mean_absolute_percentage_error(*a, **k),
    "r2": metrics.r2_score,
    "cc": lambda y, predicted: pearsonr(y, predicted)[0],
}


@pytest.mark.parametrize("metric", REFERENCES)
@pytest.mark.parametrize("cv", [KFold(5), LeaveOneOut()])
def test_the_value_is_the_metric_of_pooled_predictions_after_scaling_once(metric, cv):
    reference = SVR(C=10, epsilon=0.1, gamma=0.5, tol=1e-8)
    predicted = cross_val_predict(reference, scale(X), scale(Y), cv=cv) * Y.std() + Y.mean()
    objective = hk.CrossValidation("svr", X, Y, cv=cv, metric=metric)
    (value,) = objective.evaluate([{"C": 10.0, "epsilon": 0.1, "sigma": 1.0}])
    assert value == pytest.approx(REFERENCES[metric](Y, predicted), rel=2e-3)


@pytest.mark.parametrize("metric", ["rmse", "mae", "mape", "r2"])
def test_weights_count_in_the_fit_and_in_the_metric_of_any_estimator(metric):
    weights = np.arange(40) % 4
    predicted = cross_val_predict(Ridge(30), X, Y, cv=KFold(4), params={"sample_weight": weights})
    objective = hk.CrossValidation(
        Ridge(), X, Y, space={"alpha": (1, 99)}, cv=KFold(4), sample_weight=weights, metric=metric
    )
    expected = REFERENCES[metric](Y, predicted, sample_weight=weights)
    assert objective.evaluate([{"alpha": 30}]) == pytest.approx([expected])


@pytest.mark.parametrize("cv", [ShuffleSplit(3, test_size=15, random_state=0), TimeSeriesSplit(3)])
@pytest.mark.parametrize("name", ["svr", "krr", "elm"])
def test_folds_that_overlap_or_leave_rows_out_are_obeyed(cv, name):
    model = getattr(hk, name.upper())(scale=False)
    rows = scale(X)
    errors = [model.fit(rows[a], Y[a]).predict(rows[b]) - Y[b] for a, b in cv.split(rows)]
    (value,) = hk.CrossValidation(model, rows, Y, cv=cv).evaluate([{}])
    assert value == pytest.approx(np.sqrt(np.mean(np.concatenate(errors) ** 2)), rel=2e-3)


@pytest.mark.parametrize("name", hk.surrogate_names())
def test_a_value_does_not_depend_on_the_rest_of_its_batch(name):
    objective = hk.CrossValidation(name, X, Y, cv=2)
    shape = 6 if objective.space.dimensions else 2, objective.space.dimensions
    candidates = objective.space.decode(RNG.uniform(-1, 1, shape))
    assert objective.evaluate(candidates) == [objective.evaluate([each])[0] for each in candidates]


def test_rows_linked_by_descriptors_name_or_group_share_a_fold():
    frame = pd.DataFrame(X, index=[f"row {i}" for i in range(39)] + ["row 1"])
    frame.iloc[1] = frame.iloc[0]
    groups = [*range(38), 38, 38]
    for seed in range(5):
        folds = hk.CrossValidation("krr", frame, Y, groups=groups, seed=seed).folds
        assert sorted(len({0, 1, 38, 39} & set(test)) for _, test in folds) == [0, 0, 0, 0, 4]
        assert all(abs(len(test) - 8) <= 3 for _, test in folds)


def test_an_explicit_cv_that_splits_duplicates_is_obeyed_with_a_warning():
    twice = np.vstack([X, X]), np.r_[Y, Y]
    with pytest.warns(LeakWarning):
        assert hk.CrossValidation("krr", *twice, cv=KFold(2)).folds[0][1].tolist() == [*range(40)]
    for _, test in hk.CrossValidation("krr", *twice, cv=GroupKFold(2)).folds:
        assert np.bincount(test % 40).max() == 2


def test_what_is_set_on_a_surrogate_is_not_searched():
    for model in ("elm:activation=sigmoid", hk.ELM(activation="sine")):
        assert list(hk.CrossValidation(model, X, Y).space.parameters) == ["nodes"]


def test_a_misspelt_parameter_names_the_nearest():
    with pytest.raises(hk.InputError, match='did you mean "sigma"'):
        hk.CrossValidation("svr", X, Y).evaluate([{"sigam": 1}])
    with pytest.raises(hk.InputError, match='did you mean "epsilon"'):
        hk.CrossValidation("svr", X, Y, space={"epsilom": (0, 1)})


def test_a_range_of_a_whole_setting_is_of_whole_numbers():
    space = hk.CrossValidation("elm", hk.load("bifurcation"), space={"nodes": (1, 50)}).space
    assert space.parameters == {"nodes": hk.Integer(1, 50)}


def test_a_range_that_the_model_cannot_take_is_refused_before_the_search():
    with pytest.raises(hk.InputError, match="C must be a finite number above 0"):
        hk.CrossValidation("svr", hk.load("bifurcation"), space={"C": (-1, 2)})


@pytest.mark.parametrize(("x_unit", "y_unit", "name"), [(1e200, 1, "x"), (1, 1e-200, "y")])
def test_numbers_that_cannot_be_squared_are_refused(x_unit, y_unit, name):
    X, y = hk.load("bifurcation", return_X_y=True)
    with pytest.raises(hk.InputError, match=f'"{name}" reaches.*unit'):
        hk.CrossValidation("krr", X * x_unit, y * y_unit)

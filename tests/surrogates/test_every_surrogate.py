"""What holds for every registered model."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

import heurika as hk
from heurika.core.folds import refit_folds
from heurika.plugins.lookup import get_surrogate
from heurika.surrogates.elm import ACTIVATIONS
from heurika.surrogates.solvers.kernels import KERNELS

every_model = pytest.mark.parametrize("name", hk.surrogate_names())
seeds = st.integers(0, 10**6)
SHORTCUTS = [
    *(f"{name}:kernel={kernel}" for name in ("svr", "krr") for kernel in KERNELS),
    *(f"{name}:per_descriptor=true" for name in ("svr", "krr")),
    *(f"elm:activation={activation}" for activation in ACTIVATIONS),
    "rbf",
]


def draw(model, data, seed, count):
    parameters = model.default_space(data.X, data.y)
    parameters.pop("activation", None)
    space = hk.Space(parameters)
    return space.decode(np.random.default_rng(seed).uniform(-1, 1, (count, space.dimensions)))


@every_model
def test_it_is_a_scikit_learn_estimator(name):
    quick = {"trees": "trees:trees=10", "boosting": "boosting:trees=10,learning_rate=0.5"}
    quick["gp"] = "gp:smoothness=2.5,subset=50"
    check_estimator(get_surrogate(quick.get(name, name)), on_skip=None)


@pytest.mark.parametrize("spec", SHORTCUTS)
@given(seed=seeds)
def test_the_shortcut_equals_the_refit(spec, fold_data, seed):
    model, data = get_surrogate(spec).set_params(scale=False), fold_data(seed)
    candidates = draw(model, data, seed, 1)
    expected = refit_folds(model, data, candidates)
    tolerance = (5e-3 if model.name == "svr" else 1e-5) * max(1, np.abs(expected).max())
    assert model.out_of_fold(data, candidates) == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize("spec", SHORTCUTS)
def test_a_value_does_not_depend_on_the_batch(spec, fold_data):
    model = get_surrogate(spec)
    candidates = draw(model, fold_data(3), 0, 6)
    together = model.out_of_fold(fold_data(3), candidates[::-1])[::-1]
    alone = [model.out_of_fold(fold_data(3), [params])[0] for params in candidates]
    assert np.array_equal(together, alone)


@pytest.mark.parametrize(
    ("name", "candidates"),
    [
        ("svr", [{"kernel": "linear"}, {"kernel": "polynomial", "degree": 2}, {"scale": True}]),
        ("krr", [{"kernel": "gaussian"}, {}, {"sigma_0": 1.0, "sigma_1": 5.0}, {"scale": True}]),
        ("elm", [{"ridge": 0.5}, {"random_state": 4}, {"nodes": 130, "ridge": 1e-3}, {}]),
    ],
)
def test_any_parameter_can_be_searched(name, candidates):
    rng = np.random.default_rng(0)
    X, y, rows = rng.normal(size=(30, 2)), rng.normal(size=30), np.arange(30)
    data = hk.FoldData(X, y, [(rows[:20], rows[20:]), (rows[10:], rows[:10])])
    model = get_surrogate(name).set_params(scale=False)
    expected = refit_folds(model, data, candidates)
    assert model.out_of_fold(data, candidates) == pytest.approx(expected, rel=1e-5, abs=2e-3)


@every_model
def test_a_shifted_target_and_other_units_give_the_same_model(name, table):
    X, y = table(1, rows=80)
    units = 10.0 ** np.linspace(-6, 6, X.shape[1])
    plain = get_surrogate(name).fit(X, y).predict(X + 0.05)
    moved = get_surrogate(name).fit(X * units, y + 1000).predict((X + 0.05) * units)
    assert moved - 1000 == pytest.approx(plain, abs=1e-4)


@every_model
def test_constant_columns_and_targets_are_handled(name, table):
    X, y = table(1, rows=40)
    X = np.column_stack([X, np.full(len(X), 0.1)])
    assert np.isfinite(get_surrogate(name).fit(X, y).predict(X)).all()
    assert get_surrogate(name).fit(X, np.full(len(X), 7.0)).predict(X) == pytest.approx(7.0)
    assert np.isfinite(get_surrogate(name).fit(X[:, -1:], y).predict(X[:, -1:])).all()


@every_model
def test_the_fitted_state_is_plain(name, table):
    model = get_surrogate(name).fit(*table(1))
    state = vars(model).keys() - model.get_params().keys() - {"x_scaling_", "y_scaling_", "_given"}
    assert all(key.endswith("_") for key in state)
    assert all(isinstance(vars(model)[key], np.ndarray | int | float | str) for key in state)


@every_model
def test_the_cost_grows_with_the_table(name):
    model = get_surrogate(name)
    assert 0 < model.cost(30, 4) < model.cost(1000, 4) <= model.cost(1000, 400)


@pytest.mark.parametrize("name", ["svr", "krr", "gp"])
def test_kernel_models_refuse_too_many_rows_and_name_the_way_on(name):
    get_surrogate(name).check_size(20_000, 1)
    with pytest.raises(hk.InputError, match=r"20,000 rows, not 20,001.*elm"):
        get_surrogate(name).fit(np.zeros((20_001, 1)), np.zeros(20_001))


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("svr:kernel=gausian", 'did you mean "gaussian"'),
        ("svr:C=0", "C must be a finite number above 0"),
        ("svr:epsilon=-1", "epsilon must be a finite number of at least 0"),
        ("svr:kernel=polynomial,degree=2.5", "degree must be a whole number"),
        ("svr:kernel=polynomial,degree=1000000000", "degree must be at most"),
        ("krr:sigma=wide", "sigma must be a finite number"),
        ("krr:sigma=[1,2,3]", "one for each of the 2 descriptors"),
        ("krr:alpha=0", "alpha must be"),
        ("elm:activation=sigmod", 'did you mean "sigmoid"'),
        ("elm:nodes=0", "nodes must be a whole number"),
        ("elm:nodes=1000000", "nodes must be at most"),
        ("rbf:curvature=-1", "curvature must be"),
        ("gp:smoothness=3", "unknown smoothness"),
        ("gp:subset=1", "subset must be"),
        ("gp:sigma=2", "both sigma and noise"),
        ("trees:average=mode", "unknown average"),
        ("trees:trees=0", "trees must be a whole number"),
        ("boosting:learning_rate=2", "at most 1"),
        ("stepwise:enter=0.5", "enter <= remove"),
    ],
)
def test_a_bad_setting_is_refused_before_a_search_and_before_a_fit(spec, message):
    X, y = np.eye(6, 2), np.arange(6.0)
    for use in (get_surrogate(spec).default_space, get_surrogate(spec).fit):
        with pytest.raises(hk.InputError, match=message):
            use(X, y)


@pytest.mark.parametrize("name", ["svr", "krr"])
def test_one_width_a_descriptor_survives_a_search_and_a_clone(name):
    X = np.random.default_rng(0).uniform(-2, 2, (60, 3))
    y = np.sin(3 * X[:, 1])
    model = get_surrogate(f"{name}:per_descriptor=true")
    found = hk.minimize(hk.CrossValidation(model, X, y), optimizer="random", budget=100, seed=0)
    widths = [found.params[f"sigma_{column}"] for column in range(3)]
    assert clone(model.set_params(**found.params)).fit(X, y).sigma_.tolist() == widths
    assert np.argmin(widths) == 1


@pytest.mark.parametrize("name", ["svr", "krr"])
def test_the_space_of_an_unscaled_model_is_in_the_units_of_the_table(name, table):
    X, y = table(1)
    model = get_surrogate(f"{name}:scale=false")
    small, large = model.default_space(X, y), model.default_space(1000 * X, 10 * y)
    factors = {"sigma": 1000, "C": 10, "epsilon": 10, "alpha": 1}
    for key, parameter in small.items():
        assert large[key].high == pytest.approx(factors[key] * parameter.high)

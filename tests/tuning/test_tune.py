import inspect
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import GridSearchCV, KFold, LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

import heurika as hk
from heurika.core.parameters import Real

RNG = np.random.default_rng(0)
X = RNG.uniform(-2, 2, (45, 2))
Y = 3 * X[:, 0] + np.sin(2 * X[:, 1]) + RNG.normal(0, 0.1, 45)
QUICK = {"optimizer": "random", "budget": 12, "seed": 0}
# To an optimizer, all the models with nothing to search are alike.
SEARCHED = [
    name for name in hk.surrogate_names() if hk.CrossValidation(name, X, Y).space.dimensions
]
PAIRS = {
    *product([*SEARCHED, "linear"], hk.optimizer_names()),
    *product(hk.surrogate_names(), ["ga"]),
}


@pytest.mark.parametrize(("model", "optimizer"), sorted(PAIRS))
def test_every_optimizer_tunes_every_surrogate(model, optimizer):
    tuned = hk.tune(model, X, Y, optimizer=optimizer, budget=20, evaluate=False, seed=0)
    assert tuned.selection_score == tuned.search.trials["value"].min()
    assert tuned.score is None
    new = np.array([[-1.0, 0.5], [1.0, -0.5]])
    if model != "mean":
        assert tuned.model.predict(new) == pytest.approx([-2.16, 2.16], abs=1.2)


def test_the_score_is_that_of_scikit_learns_nested_cross_validation():
    grid, cv = {"alpha": [0.01, 3, 1000]}, KFold(3)  # equal folds, so pooling changes no choice
    search = GridSearchCV(Ridge(), grid, cv=cv, scoring="neg_mean_squared_error")
    expected = cross_val_predict(search, X, Y, cv=cv)
    tuned = hk.tune(Ridge(), X, Y, space=grid, optimizer="grid", cv=cv)
    assert tuned.predictions["predicted"].to_numpy() == pytest.approx(expected)
    assert tuned.score["rmse"] == pytest.approx(root_mean_squared_error(Y, expected))
    assert tuned.model.predict(X) == pytest.approx(search.fit(X, Y).predict(X))
    mean = cross_val_predict(DummyRegressor(), X, Y, cv=cv)
    assert tuned.baseline["rmse"] == pytest.approx(root_mean_squared_error(Y, mean))
    assert (tuned.baseline["cc"], tuned.beats_baseline) == (None, True)


@pytest.mark.parametrize(
    ("run", "model"), [(hk.tune, "krr"), (hk.tune, "auto"), (hk.select, "svr:scale=false")]
)
def test_nothing_of_a_held_out_row_reaches_the_model_that_predicts_its_neighbours(run, model):
    gappy = np.where(np.arange(90).reshape(45, 2) % 11 == 0, np.nan, X)
    other_X, other_y = gappy.copy(), Y.copy()
    other_X[1], other_y[:15] = 1e3, Y[:15] + 1e3
    cv = [(np.arange(15, 45), np.arange(15))]
    before, after = (
        run(model, *data, cv=cv, **QUICK | {"budget": 20}).predictions["predicted"][2:]
        for data in [(gappy, Y), (other_X, other_y)]
    )
    assert before.tolist() == after.tolist()


@pytest.mark.parametrize("model", ["svr", "krr", "elm", "auto"])
def test_a_shifted_target_and_other_units_give_the_same_model_and_score(model):
    plain = hk.tune(model, X, Y, cv=KFold(2), **QUICK)
    moved = hk.tune(model, X * [1e-6, 1e4] + [0, 5], Y + 1000, cv=KFold(2), **QUICK)
    assert moved.score["rmse"] == pytest.approx(plain.score["rmse"], rel=1e-2)
    expected = plain.model.predict(X) + 1000
    assert moved.model.predict(X * [1e-6, 1e4] + [0, 5]) == pytest.approx(expected, abs=1e-2)


def test_pure_noise_does_not_beat_the_mean():
    tables = [np.random.default_rng(seed).normal(size=(27, 5)) for seed in range(12)]
    found = [hk.tune("krr", table[:, 1:], table[:, 0], cv=3, **QUICK) for table in tables]
    assert not any(tuned.beats_baseline for tuned in found)
    assert "beat predicting the mean" in found[0].verdict


def test_groups_keep_repeated_measurements_from_vouching_for_each_other():
    rng, groups = np.random.default_rng(1), np.repeat(np.arange(15), 4)
    near = rng.normal(size=(15, 3))[groups] + rng.normal(0, 1e-3, (60, 3))
    y = rng.normal(size=15)[groups]
    assert hk.tune("krr", near, y, cv=4, **QUICK).beats_baseline
    honest = hk.tune("krr", near, y, cv=4, groups=groups, **QUICK)
    assert not honest.beats_baseline
    assert honest.selection_score > 0.5 * y.std()


def test_rows_of_no_weight_play_no_part_in_inner_or_outer_folds():
    weights = (np.arange(45) % 5 > 0).astype(float)
    options = QUICK | {"sample_weight": weights, "cv": 2}
    clean, spoilt = (hk.tune("krr", X, y, **options) for y in (Y, np.where(weights, Y, 99)))
    assert spoilt.score == pytest.approx(clean.score)
    assert spoilt.baseline == pytest.approx(clean.baseline)


def test_leave_one_out_gives_a_pooled_r2_and_cc():
    tuned = hk.tune("linear", X, Y, cv=LeaveOneOut())
    expected = cross_val_predict(Ridge(0), X, Y, cv=LeaveOneOut())
    assert tuned.score["cc"] == pytest.approx(np.corrcoef(Y, expected)[0, 1])
    assert 0.9 < tuned.score["r2"] < 0.99
    assert tuned.importance.index.tolist() == ["x0", "x1"]


def test_only_a_small_table_has_its_folds_drawn_three_times():
    many = RNG.normal(size=(200, 2))
    assert len(hk.tune("linear", X, Y).scores_by_repeat) == 3
    assert len(hk.tune("linear", many, many[:, 0]).scores_by_repeat) == 1


def test_a_pipeline_gets_the_table_as_it_is():
    frame = pd.DataFrame({"size": X[:, 0], "kind": np.where(X[:, 1] > 0, "up", "down")})
    columns = make_column_transformer((OneHotEncoder(), ["kind"]), (StandardScaler(), ["size"]))
    space = {"ridge__alpha": hk.Real(1e-3, 10, log=True)}
    tuned = hk.tune(
        make_pipeline(columns, Ridge()), frame, Y, space=space, cv=KFold(2), **QUICK | {"budget": 2}
    )
    expected = (
        make_pipeline(columns, Ridge(tuned.params["ridge__alpha"])).fit(frame, Y).predict(frame)
    )
    assert tuned.model.predict(frame[["kind", "size"]]) == pytest.approx(expected)
    assert tuned.importance.index[0] == "size"


def test_a_space_replaces_the_default_and_ranges_change_it():
    options = QUICK | {"evaluate": False}
    assert hk.tune("svr", X, Y, space={"C": [7]}, **options).params == {"C": 7}
    changed = hk.tune("svr", X, Y, ranges={"C": (1, 2), "kernel": "polynomial"}, **options).params
    assert set(changed) == {"C", "epsilon", "degree", "kernel"}
    assert 1 <= changed["C"] <= 2


def test_a_setting_that_is_given_is_fixed_even_at_its_default():
    assert list(hk.tune(hk.KRR(alpha=0.1), X, Y, evaluate=False, **QUICK).params) == ["sigma"]


def test_a_step_is_kept_and_a_whole_setting_gets_whole_numbers():
    ranges = {"nodes": hk.Real(5, 25, step=10), "activation": "sine"}
    trials = hk.tune("elm", X, Y, ranges=ranges, evaluate=False).search.trials
    assert sorted(trials["nodes"]) == [5, 15, 25]


def test_the_holdout_protocol_says_what_its_figure_is_and_gives_no_interval():
    split = [(np.arange(35), np.arange(35, 45))]
    tuned = hk.tune("krr:scale=false", X, Y, protocol="holdout", cv=split, **QUICK)
    refitted = hk.KRR(scale=False, **tuned.params).fit(X[:35], Y[:35])
    expected = root_mean_squared_error(Y[35:], refitted.predict(X[35:]))
    assert (tuned.score["rmse"], tuned.selection_score) == pytest.approx((expected, expected))
    assert "selection score" in tuned.verdict
    assert (tuned.beats_baseline, tuned.model.residuals) == (None, None)


class Shrunk(hk.Surrogate):
    """Costly on paper, and unable to fit more than 40 rows without a penalty."""

    name = "shrunk"

    def __init__(self, alpha=1.0):
        self.alpha = alpha

    def default_space(self, X, y):
        return {"alpha": Real(0, 50)}

    def cost(self, rows, descriptors):
        return 0.005 + 1e-6 * rows**2

    def fit_scaled(self, X, y, weights):
        if self.alpha == 0 and len(y) > 40:
            raise hk.InputError("singular")
        self.coef_ = np.linalg.solve(X.T @ X + self.alpha * np.eye(X.shape[1]), X.T @ y)

    def predict_scaled(self, X):
        return X @ self.coef_


def test_a_best_candidate_that_cannot_be_refitted_gives_way_to_the_next():
    tuned = hk.tune(Shrunk(), X, Y, space={"alpha": [0, 20, 50]}, evaluate=False)
    assert (tuned.search.params, tuned.params) == ({"alpha": 0}, {"alpha": 20})


def test_the_default_effort_shrinks_on_a_costly_table_and_a_budget_overrides_it():
    many = RNG.normal(size=(3000, 2))
    options = {"optimizer": "random", "evaluate": False}
    small, large = (
        hk.tune(Shrunk(), X, Y, **options),
        hk.tune(Shrunk(), many, many[:, 0], **options),
    )
    assert small.search.evaluations > large.search.evaluations >= 30
    assert (small.search_rows, large.search_rows < 3000) == (45, True)
    assert hk.tune(Shrunk(), many, many[:, 0], budget=2, **options).search_rows == 3000


def test_auto_is_close_to_the_noise_on_a_smooth_table():
    rng = np.random.default_rng(1)
    rows = rng.uniform(-2, 2, (120, 4))
    y = 3 * rows[:, 0] + np.sin(2 * rows[:, 1]) + rng.normal(0, 0.1, 120)
    tuned = hk.tune("auto", rows, y, cv=[(range(90), range(90, 120))], seed=0)
    assert tuned.score["rmse"] < 0.15
    assert sum(member["weight"] for member in tuned.params.values()) == pytest.approx(1)


def test_workers_and_a_journal_change_nothing(tmp_path):
    journal = tmp_path / "tune.db"
    plain = hk.tune("krr", X, Y, cv=2, **QUICK)
    shared = hk.tune("krr", X, Y, cv=2, workers=2, journal=journal, **QUICK)
    resumed = hk.tune("krr", X, Y, cv=2, journal=journal, optimizer="random", budget=12)
    assert resumed.search.reused == 12
    for tuned in (shared, resumed):
        assert tuned.predictions.equals(plain.predictions)
        assert tuned.search.trials.equals(plain.search.trials)
    assert hk.read_journal(journal).groupby("search").size().tolist() == [12] * 7
    with pytest.raises(hk.InputError, match="another table"):
        hk.tune("krr", X, Y + 1, journal=journal, **QUICK)
    with pytest.raises(hk.InputError, match="another model: it has krr, and this has svr"):
        hk.tune("svr", X, Y, journal=journal, **QUICK)


def test_a_constant_column_changes_nothing():
    options = {"space": {"alpha": [0.01, 1], "sigma": [1, 10]}, "cv": 2, "seed": 0}
    padded = hk.tune("krr", np.c_[X, np.full(45, 0.1)], Y, **options)
    assert padded.score == pytest.approx(hk.tune("krr", X, Y, **options).score)


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        (("svr", X[:3], Y[:3]), {}, "too few rows: 3"),
        (("svr", X, np.ones(45)), {}, "constant"),
        (("svr", X, Y[:-1]), {}, "each of 45 rows"),
        (("svr", X, np.r_[Y[:4], np.nan, Y[5:]]), {}, "row 4 of the target"),
        (("svr", X, np.r_[Y[:4], 0, Y[5:]]), {"metric": "mape"}, "MAPE % is undefined.*has a zero"),
        (("svr", X[:, 0], Y), {}, "a column a descriptor"),
        (("svr", pd.DataFrame(X), pd.Series(Y)[::-1]), {}, "different orders"),
        (("svr", X, Y), {"metric": "rsme"}, 'did you mean "rmse"'),
        (("svr", X, Y), {"groups": np.arange(45) % 2}, "at least 3 groups"),
        (("svr", X, Y), {"cv": KFold(99)}, "cannot divide"),
        (("svr", X, Y), {"cv": [([0, 1], [1, 2])]}, "not among them"),
        (("svr", X, Y), {"optimiser": "ga"}, 'did you mean "optimizer"'),
        (("svm", X, Y), {}, 'did you mean "svr"'),
        (("svr:kernel=gausian", X, Y), {}, 'did you mean "gaussian"'),
        (("svr", X, Y), {"ranges": {"kernel": ["linear", "gausian"]}}, 'did you mean "gaussian"'),
        (("auto", X, Y), {"space": {"C": [1]}}, "name the model"),
        ((Ridge(), X, Y), {}, "no default space"),
        ((SVC(), X, Y), {"space": {}, "classes": False}, "SVC predicts classes"),
        (("krr", np.arange(20_001.0)[:, None], np.arange(20_001)), {}, "20,000 rows.*elm"),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, options, cause):
    with pytest.raises(hk.InputError, match=cause):
        hk.tune(*arguments, **options)


@pytest.mark.parametrize("name", ["tune", "tune_each", "compare", "select"])
def test_a_signature_shows_every_keyword(name):
    parameters = inspect.signature(getattr(hk, name)).parameters
    assert (parameters["metric"].default, parameters["workers"].default) == (None, 1)
    assert not any(each.kind is each.VAR_KEYWORD for each in parameters.values())

import pickle

import numpy as np
import pytest
from scipy import stats
from sklearn import config_context
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import make_scorer, mean_absolute_error
from sklearn.model_selection import GridSearchCV, GroupKFold, LeaveOneOut, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import heurika as hk

X, Y = load_iris(return_X_y=True)
WEIGHTS, GROUPS = 1.0 + np.arange(150) % 7, np.arange(150) % 10
PIPELINE = Pipeline([("scale", StandardScaler()), ("model", SVC())])
STEPS = [
    {"model": [SVC()], "model__C": [0.1, 10], "scale": [StandardScaler(), "passthrough"]},
    {"model": [DecisionTreeClassifier(random_state=0)], "model__max_depth": (1, None)},
]


def assert_same_results(ours, theirs):
    assert set(ours.cv_results_) == set(theirs.cv_results_)
    assert repr(ours.cv_results_["params"]) == repr(theirs.cv_results_["params"])
    for key, expected in theirs.cv_results_.items():
        if "test_" in key or "train_" in key:
            np.testing.assert_allclose(ours.cv_results_[key], expected, atol=1e-12)
    for name in ("best_index_", "best_score_", "best_params_", "n_splits_", "multimetric_"):
        assert repr(getattr(ours, name, None)) == repr(
            np.array(getattr(theirs, name, None)).tolist()
        )


@pytest.mark.parametrize(
    ("estimator", "grid", "options", "y"),
    [
        (SVC(), {"kernel": ["rbf", "linear"], "C": np.logspace(-1, 1, 3).tolist()}, {}, Y),
        (PIPELINE, STEPS, {"return_train_score": True}, Y),
        (Ridge(), {"alpha": [1, 99]}, {"scoring": "neg_mean_squared_error"}, Y),
        (SVC(), {"C": [0.1, 9]}, {"scoring": ["f1_macro", "accuracy"], "refit": "accuracy"}, Y),
        (
            SVC(),
            {"C": [0.1, 9]},
            {"scoring": {"a": "accuracy", "b": "f1_micro"}, "refit": False},
            Y,
        ),
        (SVC(), {"C": [0.1, 9]}, {"scoring": lambda m, X, y: {"a": 1, "b": m.C}, "refit": "b"}, Y),
        (SVC(), {"C": [0.1, 9]}, {"refit": lambda results: 0}, Y),
        (PCA(), {"n_components": [1, 3]}, {}, None),
    ],
)
def test_a_grid_gives_what_grid_search_cv_gives(estimator, grid, options, y):
    ours, theirs = (
        cls(estimator, grid, cv=3, **options).fit(X, y) for cls in (hk.SearchCV, GridSearchCV)
    )
    assert_same_results(ours, theirs)
    for method in ("predict", "predict_proba", "decision_function", "transform"):
        assert hasattr(ours, method) == hasattr(theirs, method)
        if hasattr(theirs, method):
            np.testing.assert_allclose(getattr(ours, method)(X), getattr(theirs, method)(X))
    if options.get("refit", True):
        assert ours.score(X, y) == pytest.approx(theirs.score(X, y))


def test_a_precomputed_kernel_is_cut_both_ways():
    arguments = SVC(kernel="precomputed"), {"C": [0.01, 1]}
    assert_same_results(*(cls(*arguments).fit(X @ X.T, Y) for cls in (hk.SearchCV, GridSearchCV)))


@pytest.mark.parametrize("routing", [False, True])
def test_groups_reach_the_splitter_and_weights_the_fit_and_the_score(routing):
    expected = [
        -mean_absolute_error(
            Y[b], Ridge(5).fit(X[a], Y[a], WEIGHTS[a]).predict(X[b]), sample_weight=WEIGHTS[b]
        )
        for a, b in GroupKFold(3).split(X, Y, GROUPS)
    ]
    with config_context(enable_metadata_routing=routing):
        model, scorer = Ridge(), make_scorer(mean_absolute_error, greater_is_better=False)
        if routing:
            model.set_fit_request(sample_weight=True)
            scorer.set_score_request(sample_weight=True)
        search = hk.SearchCV(model, {"alpha": [5]}, scoring=scorer, cv=GroupKFold(3))
        search.fit(X, Y, groups=GROUPS, sample_weight=WEIGHTS)
    assert search.best_score_ == pytest.approx(np.mean(expected))
    assert search.predict(X) == pytest.approx(Ridge(5).fit(X, Y, WEIGHTS).predict(X))


@pytest.mark.parametrize("scoring", ["neg_max_error", lambda m, X, y: -max(abs(m.predict(X) - y))])
def test_a_scorer_that_takes_no_weights_does_without(scoring):
    search = hk.SearchCV(
        Ridge(), {"alpha": [5]}, scoring=scoring, cv=[np.split(np.arange(150), [99])]
    )
    errors = Ridge(5).fit(X[:99], Y[:99], WEIGHTS[:99]).predict(X[99:]) - Y[99:]
    with pytest.warns(UserWarning, match="does not support sample_weight"):
        search.fit(X, Y, sample_weight=WEIGHTS)
    assert search.best_score_ == pytest.approx(-max(abs(errors)))


def test_weights_reach_an_estimators_own_score():
    search = hk.SearchCV(Ridge(), {"alpha": [5]}, cv=[(np.arange(0, 150, 2), np.arange(1, 150, 2))])
    fitted = Ridge(5).fit(X[::2], Y[::2], WEIGHTS[::2])
    expected = fitted.score(X[1::2], Y[1::2], WEIGHTS[1::2])
    assert search.fit(X, Y, sample_weight=WEIGHTS).best_score_ == pytest.approx(expected)


def test_scipys_distributions_keep_their_ranges():
    space = {
        "C": stats.loguniform(0.01, 100),
        "coef0": stats.uniform(2, 1),
        "degree": stats.randint(1, 3),
    }
    search = hk.SearchCV(SVC(), space, optimizer="random", budget=30, cv=2, random_state=0).fit(
        X, Y
    )
    results = search.cv_results_
    assert set(results["param_degree"]) == {1, 2}
    assert 2 <= results["param_coef0"].min() < results["param_coef0"].max() <= 3
    assert 0.2 < np.ma.median(results["param_C"]) < 5


def test_failures_follow_error_score():
    grid = {"C": [-1, 1]}
    for error_score in (np.nan, 0.0):
        with pytest.warns(FitFailedWarning):
            ours = hk.SearchCV(SVC(), grid, error_score=error_score).fit(X, Y)
        np.testing.assert_equal(ours.cv_results_["mean_test_score"][0], error_score)
        assert ours.cv_results_["rank_test_score"].tolist() == [2, 1]
    with pytest.raises(ValueError, match="'C' parameter"):
        hk.SearchCV(SVC(), grid, error_score="raise").fit(X, Y)
    with pytest.raises(ValueError, match="'C' parameter"):
        hk.SearchCV(SVC(), {"C": [-1]}).fit(X, Y)


def test_it_is_an_estimator_that_can_be_cloned_nested_and_pickled():
    search = hk.SearchCV(LogisticRegression(max_iter=500), {"C": [1, 10]}, cv=2)
    assert is_classifier(search)
    assert cross_val_score(clone(search), X, Y, cv=2, scoring="roc_auc_ovr").min() > 0.95
    assert pickle.loads(pickle.dumps(search.fit(X, Y))).classes_.tolist() == [0, 1, 2]


def test_jobs_and_a_journal_change_nothing(tmp_path):
    search = hk.SearchCV(SVC(), {"C": stats.loguniform(0.01, 9)}, budget=12, cv=2, random_state=0)
    plain = clone(search).fit(X, Y)
    search.set_params(journal=tmp_path / "search.db", refit=False)
    assert_same_results(clone(search).set_params(n_jobs=2).fit(X, Y), plain)
    assert_same_results(search.fit(X, Y), plain)
    assert search.search_.reused == 12
    with pytest.raises(hk.InputError, match="another table"):
        search.fit(X + 1, Y)


@pytest.mark.parametrize(
    ("space", "options", "cause"),
    [
        ({"gama": [1]}, {}, 'did you mean "gamma"'),
        ({"C": 1}, {}, "list of values"),
        ({"C": stats.norm()}, {}, "distribution norm"),
        ([], {}, "a dict of parameters, or a list of them"),
    ],
)
def test_a_wrong_call_is_refused_with_its_cause(space, options, cause):
    with pytest.raises(hk.InputError, match=cause):
        hk.SearchCV(SVC(), space, **options).fit(X, Y)


@pytest.mark.parametrize("scoring", [["accuracy", "f1_macro"], lambda m, X, y: {"a": 1, "b": 2}])
def test_several_scores_need_a_name_in_refit(scoring):
    with pytest.raises(ValueError, match="refit must be set to a scorer key"):
        hk.SearchCV(SVC(), {"C": [1]}, scoring=scoring, cv=2).fit(X, Y)


@pytest.mark.parametrize(
    ("estimator", "scoring"),
    [
        (Ridge(), "explained_variance"),
        (Ridge(), None),
        (Ridge(), {"error": "neg_mean_squared_error", "d2": "d2_absolute_error_score"}),
        (LogisticRegression(), "precision"),
        (LogisticRegression(), "matthews_corrcoef"),
        (LogisticRegression(), "roc_auc"),
    ],
)
def test_leave_one_out_refuses_a_score_that_needs_several_rows(estimator, scoring):
    search = hk.SearchCV(estimator, {"tol": [1e-3]}, scoring=scoring, cv=LeaveOneOut(), refit=False)
    with pytest.raises(hk.InputError, match=r"single row.*needs several"):
        search.fit(X[50::5], Y[50::5] - 1)


@pytest.mark.parametrize(
    ("estimator", "scoring"),
    [(Ridge(), "neg_mean_absolute_error"), (SVC(), "accuracy"), (SVC(), lambda m, X, y: m.C)],
)
def test_leave_one_out_takes_a_score_of_single_rows(estimator, scoring):
    ours, theirs = (
        cls(estimator, {"tol": [1e-3]}, scoring=scoring, cv=LeaveOneOut()).fit(X[::10], Y[::10])
        for cls in (hk.SearchCV, GridSearchCV)
    )
    assert_same_results(ours, theirs)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("refit", "error_score"), [("good", np.nan), (False, np.nan), ("good", 0)])
def test_one_scorer_that_fails_leaves_the_others(refit, error_score):
    scoring = {"bad": lambda model, X, y: 1 / 0, "good": "accuracy"}
    options = {"scoring": scoring, "refit": refit, "error_score": error_score, "cv": 2}
    assert_same_results(
        *(cls(SVC(), {"C": [0.01, 1]}, **options).fit(X, Y) for cls in (hk.SearchCV, GridSearchCV))
    )


def test_score_routes_metadata_under_its_alias():
    with config_context(enable_metadata_routing=True):
        scorer = make_scorer(mean_absolute_error).set_score_request(sample_weight="importance")
        ours, theirs = (
            cls(Ridge(), {"alpha": [5]}, scoring=scorer).fit(X, Y).score(X, Y, importance=WEIGHTS)
            for cls in (hk.SearchCV, GridSearchCV)
        )
    assert ours == pytest.approx(theirs)


@pytest.mark.parametrize(
    "call",
    [
        lambda n: (Ridge(), {"alpha": [1]}, lambda model, X, y: n),
        lambda n: (Pipeline([("step", Ridge())]), {"step": [Ridge(n)]}, None),
    ],
)
def test_a_journal_refuses_another_scorer_or_option(call, tmp_path):
    def fit(n, **options):
        estimator, space, scoring = call(n)
        journal = tmp_path / "search.db"
        return hk.SearchCV(estimator, space, scoring=scoring, journal=journal, **options).fit(X, Y)

    assert [fit(1).search_.reused for _ in range(2)] == [0, 1]
    with pytest.raises(hk.InputError, match="name a new journal"):
        fit(2)


def test_steps_are_kept_in_a_list_of_grids():
    grids = [{"C": hk.Real(1, 2, step=0.5)}, {"degree": hk.Integer(1, 5, step=2), "C": [9]}]
    tried = hk.SearchCV(SVC(), grids, cv=2).fit(X, Y).cv_results_["params"]
    assert tried == [{"C": C} for C in (1, 1.5, 2)] + [{"C": 9, "degree": d} for d in (1, 3, 5)]


class TakesAnyName(Ridge):
    """Like CatBoost and LightGBM, it takes names that its ``get_params`` does not list."""

    def set_params(self, **params):
        self.alpha = params.get("lambda_l2", self.alpha)
        return self


@pytest.mark.parametrize("step", ["", "model__"])
def test_any_name_that_grid_search_cv_accepts_is_accepted(step):
    model = Pipeline([("model", TakesAnyName())]) if step else TakesAnyName()
    grid = {f"{step}lambda_l2": [0.1, 1e4]}
    assert_same_results(*(cls(model, grid).fit(X, Y) for cls in (hk.SearchCV, GridSearchCV)))
    tuned = hk.tune(model, X[:, 1:], X[:, 0], space=grid, evaluate=False)
    assert tuned.params == {f"{step}lambda_l2": 0.1}


def test_one_of_several_scores_may_be_named_score():
    options = {"scoring": {"score": "r2", "worst": "neg_max_error"}, "refit": "worst", "cv": 2}
    ours = hk.SearchCV(Ridge(), {"alpha": [1, 99]}, **options).fit(X, Y)
    theirs = GridSearchCV(Ridge(), {"alpha": [1, 99]}, **options).fit(X, Y)
    assert (ours.best_score_, ours.score(X, Y)) == (theirs.best_score_, theirs.score(X, Y))


def test_the_best_estimator_is_refitted_as_grid_search_does():
    class WithoutTarget(PCA):
        def fit(self, X):
            super().fit(X)

    frame = load_iris(as_frame=True).data
    ours = hk.SearchCV(WithoutTarget(), {"n_components": [1, 2]}, cv=2).fit(frame)
    assert ours.best_estimator_.n_components_ == ours.best_params_["n_components"]
    assert ours.feature_names_in_.tolist() == list(frame)


def test_a_name_that_lacks_its_step_is_told_the_full_name():
    with pytest.raises(hk.InputError, match=r"choose from model__C \("):
        hk.SearchCV(PIPELINE, {"C": [1, 10]}).fit(X, Y)


def test_a_scorer_that_always_fails_is_named_as_the_cause():
    search = hk.SearchCV(SVC(), {"C": [1, 10]}, scoring="f1", cv=2)  # which is for two classes
    with (
        pytest.warns(UserWarning, match="Scoring failed"),
        pytest.raises(hk.InputError, match=r'the scorer failed .* error_score="raise"'),
    ):
        search.fit(X, Y)

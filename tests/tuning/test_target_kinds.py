import runpy

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import load_iris
from sklearn.linear_model import Ridge
from sklearn.multiclass import OutputCodeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import heurika as hk
from heurika.datasets.reading.frames import read_sheet
from heurika.datasets.writing import as_csv
from heurika.reports.layout import as_html
from heurika.reports.showing import page_of


def phases(rows=120, seed=0):
    """Three classes along x, blurred by noise; z says nothing."""
    x, z, noise = np.random.default_rng(seed).normal(size=(3, rows))
    labels = np.take(["BCC", "FCC", "σ <b>"], np.digitize(x + noise / 3, [-0.3, 0.9]))
    return pd.DataFrame({"x": x, "z": z}), pd.Series(labels, name="phase")


X, Y = phases()
NEW, TRUTH = phases(2000, seed=1)


@pytest.fixture(scope="module")
def tuned():
    return hk.tune("auto", X, Y, members=["krr", "linear", "trees:trees=20"], budget=5, seed=0)


@pytest.mark.parametrize("weights", [None, 1.0 + np.arange(120) % 4])
def test_the_scores_are_scikit_learns(weights):
    tuned = hk.tune("linear", X, Y, sample_weight=weights, cv=3, seed=0)
    rows, given = tuned.predictions, {"sample_weight": weights}
    chances = rows.filter(like="P(")
    assert rows["measured"].tolist() == Y.tolist()
    assert tuned.scores_by_repeat.iloc[0].to_dict() == pytest.approx(
        {
            "log_loss": metrics.log_loss(Y, chances, **given),
            "accuracy": metrics.accuracy_score(Y, rows["predicted"], **given),
            "balanced_accuracy": metrics.balanced_accuracy_score(Y, rows["predicted"], **given),
            "auc": metrics.roc_auc_score(Y, chances, multi_class="ovr", **given),
        }
    )


def test_the_score_and_the_sets_hold_on_new_rows(tuned):
    found = tuned.model.predict_interval(NEW)
    loss = metrics.log_loss(TRUTH, tuned.model.predict_proba(NEW))
    assert tuned.beats_baseline
    assert loss == pytest.approx(tuned.score["log_loss"], rel=0.25)
    inside = pd.Series([a in b for a, b in zip(TRUTH, found["set"], strict=True)])
    assert 0.87 < inside.mean() < 0.97
    assert inside.groupby(TRUTH).mean().min() > 0.8
    assert found["set"].map(len).mean() < 1.5


@pytest.mark.parametrize(
    "labels", [("fail", "pass"), (False, True), (0, 1), (-1, 1)], ids=lambda each: str(each[0])
)
def test_labels_come_back_as_they_were_given(labels, tmp_path):
    y = pd.Series(np.take(labels, 1 * (X["x"] > 0)), name="y")
    for data in ((X, y), (hk.read_table(X.assign(y=y), target="y"),)):
        hk.save_model(hk.tune("linear", *data, cv=2, seed=0).model, tmp_path / "model.heurika")
        found = hk.load_model(tmp_path).predict({"x": [-2, 2], "z": [0, 0]}).tolist()
        assert repr(found) == repr(list(labels))


@pytest.mark.parametrize(
    ("name", "classes", "metric", "note"),
    [
        ("crystal_type", None, "log_loss", "taken as classes"),
        ("cracks", None, "rmse", "taken as amounts"),
        ("cracks", True, "log_loss", None),
        ("crystal_type", False, "rmse", None),
    ],
)
def test_whole_numbers_get_a_guess_and_an_option(name, classes, metric, note):
    y = pd.Series(pd.factorize(Y, sort=True)[0], name=name)
    table = hk.read_table(X.assign(**{name: y}), target=name, classes=classes)
    for tuned in (hk.tune("linear", X, y, classes=classes, cv=2), hk.tune("linear", table, cv=2)):
        assert tuned.metric.name == metric
        guesses = [each for each in tuned.dataset.table.notes if "taken as" in each]
        assert [note in each for each in guesses] == [True] * bool(note)


@pytest.mark.parametrize("labels", [["+", "-", "±"], ["<5", "5-10", ">10"], ["0", "1", "2+"]])
def test_a_files_labels_may_look_like_gaps_or_limits(labels, tmp_path):
    y = Y.map(dict(zip(Y.unique(), labels, strict=True)))
    X.assign(phase=y).to_csv(path := tmp_path / "lab.csv", index=False)
    table = hk.read_table(path, target="phase", classes=True)
    assert table.y.tolist() == y.tolist()
    assert hk.describe(table).categories["phase"] == y.value_counts().to_dict()
    model = hk.tune("linear", table, evaluate=False, seed=0).model
    assert model.read_target(read_sheet(path), "phase").tolist() == y.tolist()


def test_a_class_of_one_group_is_said_to_be_untested():
    y, groups = np.where(np.arange(120) < 10, "odd", "usual"), np.arange(120) // 10
    tuned = hk.tune(SVC(), X, y, space={"C": [1.0]}, groups=groups, cv=3, seed=0)
    assert 'No fold both learns and tests "odd", so' in " ".join(tuned.caveats)
    assert not tuned.beats_baseline


def test_a_column_that_gives_the_class_away_is_named():
    table = hk.read_table(X.assign(code=1 * (Y == "FCC"), cubic=Y == "FCC"), target="cubic")
    assert '"code" may leak the target: it follows "cubic"' in table.warnings[0]


def test_a_rare_class_impresses_nobody():
    tuned = hk.tune("krr", X, np.arange(120) % 24 == 0, metric="accuracy", budget=5, seed=0)
    assert tuned.score["accuracy"] > 0.94
    assert tuned.baseline["log_loss"] == pytest.approx(0.1732, abs=1e-4)  # the entropy of 1 in 24
    assert not tuned.beats_baseline


def test_the_predicted_label_follows_the_metric():
    (X, _), rng = phases(600), np.random.default_rng(5)
    y, truth = (rows["x"] + rng.normal(size=len(rows)) > 2.2 for rows in (X, NEW))
    plain, balanced = (
        hk.tune("linear", X, y, metric=name, evaluate=False, seed=0).model.predict(NEW)
        for name in ("accuracy", "balanced_accuracy")
    )
    assert metrics.accuracy_score(truth, plain) > metrics.accuracy_score(truth, balanced) + 0.02
    score = metrics.balanced_accuracy_score
    assert score(truth, balanced) > score(truth, plain) + 0.08


def test_a_users_metric_gets_labels_or_probabilities():
    y = np.where(Y == "FCC", "FCC", "other")
    f1 = hk.Metric("f1", lambda a, b: metrics.f1_score(a, b, pos_label="FCC"), "maximize")
    area = hk.Metric("area", metrics.roc_auc_score, "maximize", probabilities=True)
    first, second = (hk.tune("krr", X, y, metric=m, budget=3, cv=2, seed=0) for m in (f1, area))
    assert first.scores_by_repeat["f1"][0] == f1.function(y, first.predictions["predicted"])
    assert second.score["area"] == pytest.approx(second.score["auc"])


@pytest.mark.parametrize(
    ("model", "space"),
    [
        (SVC(class_weight={2: 2}), {"C": [0.01, 10]}),
        (SVC(decision_function_shape="ovo"), {}),
        (KNeighborsClassifier(), {"n_neighbors": [3, 9]}),
        (OutputCodeClassifier(SVC(), code_size=3, random_state=0), {}),
    ],
)
def test_any_classifier_can_be_tuned(model, space):
    tuned = hk.tune(model, *load_iris(return_X_y=True), space=space, cv=2, seed=0)
    assert tuned.score["accuracy"] > 0.9
    assert tuned.score["log_loss"] < 0.35


@pytest.mark.parametrize("model", ["svr", "elm", "gp", "rbf", "boosting", "stepwise", Ridge()])
def test_any_regressor_is_a_classifier(model):
    space = None if isinstance(model, str) else {}
    tuned = hk.tune(model, X, Y, space=space, budget=6, evaluate=False, seed=0)
    assert np.mean(tuned.model.predict(NEW) == TRUTH) > 0.68  # the commonest class has 43%


@pytest.mark.parametrize("weights", [None, np.arange(120) % 4])
def test_classes_that_share_a_factorisation_score_as_they_do_when_each_is_refitted(weights):
    class Refitted(hk.KRR):
        def fit_scaled(self, X, y, weights):
            super().fit_scaled(X, y, weights)

    candidates = [{"alpha": 0.1, "sigma": 2.0}, {"alpha": 3.0, "sigma": 9.0}]
    shared, refitted = (
        hk.CrossValidation(model, X, Y, sample_weight=weights).evaluate(candidates)
        for model in (hk.KRR(), Refitted())
    )
    assert shared == pytest.approx(refitted)


def test_folds_are_stratified_and_keep_groups_whole():
    y, groups = np.repeat(["a", "b", "c"], [90, 20, 10]), np.arange(120) // 2
    for train, test in hk.CrossValidation("linear", X, y, groups=groups).folds:
        assert np.unique(y[test], return_counts=True)[1].tolist() == [18, 4, 2]
        assert not set(groups[train]) & set(groups[test])


@pytest.mark.parametrize("model", ["krr", KNeighborsClassifier(3)])
def test_a_class_that_comes_late_is_scored_as_unknown(model):
    y = Y.mask(np.arange(120) >= 115, "late")
    table = hk.Table(X, y, time=pd.Series(np.arange(120.0)))
    tuned = hk.tune(model, table, space={}, seed=0)
    late = tuned.predictions.query("measured == 'late'")
    assert "earlier rows" in tuned.evaluation
    assert 0 < late["P(late)"].min() <= late["P(late)"].max() < 0.2
    assert tuned.baseline["log_loss"] < 2


def test_a_class_that_ends_early_is_still_predicted():
    x = np.arange(40.0)
    table = hk.Table(pd.DataFrame({"x": x}), pd.Series(x < 15), time=pd.Series(x))
    assert hk.tune("krr", table, budget=5, seed=0).model.predict([[3], [30]]).tolist() == [
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("y", "options", "cause"),
    [
        (Y.mask(Y.index < 2, "FFC"), {}, 'at least 3 rows, and "FFC" has 2'),
        (Y.mask(Y.index == 4), {}, "row 4 of the target .* is empty"),
        (["FCC"] * 120, {}, "constant"),
        (Y, {"metric": "rmse"}, "rmse scores numbers.*log_loss"),
        (Y, {"transform": "log"}, "takes no transform"),
        (X["x"], {"metric": "auc"}, "auc scores classes"),
    ],
)
def test_bad_input_is_refused_with_its_cause(y, options, cause):
    with pytest.raises(hk.InputError, match=cause):
        hk.tune("linear", X, y, **options)


def test_compare_and_select_take_classes():
    comparison = hk.compare(["krr"], X, Y, budget=4, cv=2, seed=0)
    assert comparison.scores.index[-1] == "class shares"
    assert "confusion" in hk.figures(comparison)
    assert hk.select("krr", X, Y, budget=30, evaluate=False, seed=0).descriptors == ["x"]


def test_a_search_is_judged_on_held_out_rows():
    held_out = hk.CrossValidation("krr", X, Y, metric="accuracy").hold_out(0)
    assert held_out.error({"alpha": 1.0}) > held_out.baseline + 0.2


def test_a_file_has_a_set_of_classes_as_plain_text():
    y = np.where(X["x"] + X["z"] > 0, "=a", "b")
    sets = hk.tune("linear", X[["x"]], y, cv=2, seed=0).model.predict_interval({"x": [-3, 0, 3]})
    assert as_csv(sets[["set"]]).splitlines() == ["set", "b", "'=a; b", "'=a"]


def test_a_saved_model_predicts_the_same(tuned, tmp_path):
    hk.save_model(tuned.model, tmp_path / "model.heurika")
    found = hk.load_model(tmp_path).predict_interval(NEW)
    pd.testing.assert_frame_equal(found, tuned.model.predict_interval(NEW))


@pytest.mark.parametrize("y", [Y, Y == "BCC"])
def test_exported_code_predicts_the_same(y, tmp_path):
    options = {"members": ["krr", "linear"], "metric": "balanced_accuracy", "budget": 3}
    model = hk.tune("auto", X, y, evaluate=False, seed=0, **options).model
    hk.export(model, tmp_path)
    code = runpy.run_path(tmp_path / "predict.py")
    assert code["predict_proba"](NEW) == pytest.approx(model.predict_proba(NEW))
    assert code["predict"](NEW).tolist() == model.predict(NEW).tolist()


def test_explain_and_sweep_follow_the_probabilities(tuned):
    row = {"x": [-1.5], "z": [0.0]}
    found = hk.explain(tuned.model, row, label="fcc")
    total = found.base + found.contributions.sum(axis=1).item()
    assert total == pytest.approx(tuned.model.predict_proba(row)[0, 1])
    assert hk.explain(tuned.model, row).target == "P(phase = BCC)"
    swept = hk.sweep(tuned.model, "x", [-1.5, 0.3, 1.8])
    assert swept.table["value"].tolist() == ["BCC", "FCC", "σ <b>"]
    assert len(swept.plot().legends[0].get_texts()) == 3


def test_the_report_has_the_figures_and_the_method(tuned):
    assert {"confusion", "roc", "calibration"} <= set(hk.figures(tuned))
    page = as_html(page_of(tuned))
    assert "Platt, 1999" in page
    assert "σ <b>" not in page


def test_suggest_seeks_a_class_requires_it_and_foresees_failure():
    x = np.linspace(0, 1, 15).round(2)
    lab = pd.DataFrame(
        {"Al": x, "strength": 300 + 500 * x, "phase": np.where(x < 0.4, "FCC", "B2")}
    )
    plan = hk.suggest(lab, maximize="phase=FCC", results="strength", count=2, seed=0)
    assert (plan.table["Al"] < 0.4).all()
    assert (plan.table["predicted_P(phase = FCC)"] > 0.7).all()
    with pytest.raises(hk.InputError, match='name one, as in "phase=FCC"'):
        hk.suggest(lab, maximize="phase")
    options = {"maximize": "strength", "count": 1, "seed": 0}
    signs = lab.replace({"FCC": "+", "B2": "-"})
    required = hk.suggest(signs, constraints="phase = '+'", results="phase", **options)
    failing = lab[["Al"]].assign(strength=lab["strength"].astype(object).where(x < 0.4, "failed"))
    for table in (required.table, hk.suggest(failing, **options).table):
        assert 0.3 < table["Al"].item() < 0.45
        assert 0.2 < table["chance"].item() < 1

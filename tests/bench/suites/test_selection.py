import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import heurika as hk
from heurika.reports.benchmark.tables import printed


def write_table(path, seed, signal=0.0, rows=80, features=20):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, features))).add_prefix("x")
    frame["phase"] = np.where(signal * frame["x0"] + rng.normal(size=rows) > 0, "fcc", "bcc")
    frame.to_csv(path, index=False)


@pytest.mark.parametrize(
    ("settings", "model"),
    [
        ({}, KNeighborsClassifier(5)),
        ({"neighbours": 4}, KNeighborsClassifier(4)),
        ({"model": GaussianNB()}, GaussianNB()),
    ],
)
@pytest.mark.parametrize("table", ["wine", "breast-cancer"])
def test_the_fitness_is_that_of_scikit_learn_s_predictions(table, settings, model):
    (problem,) = hk.suite("selection", tables=table, **settings)
    X, y = hk.load(table, return_X_y=True)
    X, folds = StandardScaler().fit_transform(X), problem.objective.data.folds
    for kept in np.random.default_rng(0).random((3, X.shape[1])) < 0.5:
        errors = cross_val_predict(model, X[:, kept], y.cat.codes, cv=folds) != y.cat.codes
        fitness = problem.evaluate([{"features": kept}]).value
        assert fitness == pytest.approx(0.99 * errors.mean() + 0.01 * kept.mean())
    assert problem.evaluate([{"features": np.zeros_like(kept)}]).value == 0.99


def test_a_column_of_text_is_one_feature(tmp_path):
    frame = pd.DataFrame({"route": ["cast", "rolled", "forged"] * 30})
    frame["x"] = np.random.default_rng(0).normal(size=90)
    frame.assign(formed=frame["route"] == "rolled").to_csv(tmp_path / "routes.csv", index=False)
    (problem,) = hk.suite("selection", tables=tmp_path / "routes.csv")
    assert problem.evaluate([{"features": [True, False]}]).value == pytest.approx(0.01 / 2)


@pytest.mark.parametrize("table", ["wine", "breast-cancer"])
@pytest.mark.parametrize("model", ["krr", RandomForestClassifier(20, random_state=0)], ids=str)
def test_a_surrogate_or_an_ensemble_selects_features_too(table, model):
    (problem,) = hk.suite("selection", tables=table, model=model)
    everything = np.ones(problem.search_space.dimensions, bool)
    assert problem.evaluate([{"features": everything}]).value < 0.08


def test_the_accuracy_and_its_baseline_are_of_rows_that_the_search_never_saw():
    (problem,) = hk.suite("selection:tables=breast-cancer")
    result = hk.benchmark("random", problem, runs=1, budget=20, workers=1)
    (run,) = result.runs.to_dict("records")
    X, y = hk.load("breast-cancer", return_X_y=True)
    seen = problem.objective.hold_out(run["seed"]).objective.dataset.index
    assert len(seen) == pytest.approx(0.8 * len(X), abs=1)

    def accuracy(columns):
        model = make_pipeline(StandardScaler(), KNeighborsClassifier())
        model.fit(X.loc[seen, columns], y[seen])
        return model.score(X.drop(seen)[columns], y.drop(seen))

    kept = [name for name, on in result.solutions.iloc[0].items() if on]
    assert run["held-out accuracy"] == run["error"] == pytest.approx(accuracy(kept))
    assert -result.baselines.item() == pytest.approx(accuracy(X.columns))
    assert run["features kept"] == len(kept)
    assert run["fitness"] == pytest.approx(0.99 * (1 - run["selection score"]) + len(kept) / 3000)


class Blind(hk.Optimizer):
    """It tries one subset: all features but the first."""

    def search(self, task):
        yield np.r_[-1, np.ones(task.dimensions - 1)][None]


def test_on_noise_the_selection_score_flatters_and_nobody_wins(tmp_path):
    for seed in range(6):
        write_table(tmp_path / f"noise-{seed}.csv", seed)
    options = {"runs": 2, "budget": 200, "workers": 1}
    result = hk.benchmark(
        {"ga": "ga:population=20", "blind": Blind()}, f"selection:tables={tmp_path}", **options
    )
    assert result.runs.query("optimizer == 'ga'")["selection score"].mean() > 0.68
    assert result.by("selection score").winner == "ga"
    assert result.runs["held-out accuracy"].mean() == pytest.approx(0.5, abs=0.06)
    assert result.winner is None
    assert "not shown to beat all features" in result.verdict


def test_on_signal_the_higher_accuracy_wins_and_is_printed_as_it_is(tmp_path):
    write_table(tmp_path / "alloys.csv", 0, signal=9, rows=150, features=12)
    options = {"runs": 10, "budget": 100, "workers": 1}
    result = hk.benchmark([Blind(), "ga:population=20"], f"selection:tables={tmp_path}", **options)
    assert result.winner == "ga:population=20"
    summary = result.summary.loc["alloys", result.winner]
    assert 0.85 < summary["mean"] < summary["best"] <= 1
    section = "".join(dict(printed(result)).values())
    assert rf"\textbf{{{summary['mean']:.4f}" in section
    assert "alloys & phase & 150 & 12 & 2" in section.replace("$", "")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tables": "diabetes"}, "diabetes.*amounts"),
        ({"model": Ridge()}, "a surrogate or a classifier"),
        ({"weight": 1}, "below 1"),
        ({"neighbours": 0}, "neighbours"),
        ({"tables": "nowhere"}, "nowhere"),
    ],
)
def test_a_mistake_is_named(settings, message):
    with pytest.raises(hk.InputError, match=message):
        hk.suite("selection", **settings)

import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge
from sklearn.model_selection import TimeSeriesSplit

import heurika as hk


def test_the_default_is_three_models_on_three_tables():
    problems = hk.suite("tuning")
    assert len(problems) == 9
    assert {(problem.default_budget, problem.optimum) for problem in problems} == {(100, None)}


def test_a_given_table_is_tuned_for_the_given_target(tmp_path):
    x = np.linspace(0, 3, 30)
    path = tmp_path / "wave.csv"
    columns = np.column_stack([np.sin(x), x])
    np.savetxt(path, columns, delimiter=",", header="height,x", comments="")
    (problem,) = hk.suite(f"tuning:table={path},target=height,model=krr")
    assert problem.name == "krr on height of wave.csv"
    assert problem.solve("random", budget=20, seed=0).value < np.sin(x).std() / 3


def test_a_target_for_a_bundled_table_is_refused():
    with pytest.raises(hk.InputError, match="only with a file"):
        hk.suite("tuning:table=diabetes,target=bmi")


def test_a_run_is_ranked_by_the_error_on_rows_that_its_search_never_saw():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 3))
    y = X[:, 0] + rng.normal(size=40)
    fold = np.arange(30), np.arange(30, 40)

    def benchmark(y):
        objective = hk.CrossValidation(Ridge(), X, y, space={"alpha": (0.1, 99)}, cv=[fold])
        return hk.benchmark("random", hk.Problem("ridge", objective), runs=1, budget=9, workers=1)

    result = benchmark(y)
    model = Ridge(**result.solutions.iloc[0]).fit(X[:30], y[:30])
    error = np.sqrt(np.mean((model.predict(X[30:]) - y[30:]) ** 2))
    assert (result.measure, result.errors.item()) == ("held-out RMSE", pytest.approx(error))
    assert result.baselines.item() == pytest.approx(np.sqrt(np.mean((y[30:] - y[:30].mean()) ** 2)))
    other = benchmark(np.r_[y[:30], 100 * y[30:]])
    assert other.solutions.iloc[0] == result.solutions.iloc[0]
    assert other.runs["selection score"].item() == result.runs["value"].item()


@pytest.mark.parametrize("by_time", [False, True])
def test_the_held_out_rows_are_of_other_groups_or_later(by_time):
    class Watching(RegressorMixin, BaseEstimator):
        def fit(self, X, y):
            self.seen_ = X[:, 0]
            return self

        def predict(self, X):
            new = X[:, 0].min() > self.seen_.max() or not by_time
            return np.full(len(X), 0.0 if new and not np.isin(X[:, 0], self.seen_).any() else 1e6)

    X = np.c_[np.arange(48) // (1 if by_time else 4), np.arange(48)]
    folds = {"cv": TimeSeriesSplit(3)} if by_time else {"groups": X[:, 0]}
    objective = hk.CrossValidation(Watching(), X, np.sin(X[:, 1]), space={}, **folds)
    runs = hk.benchmark("random", hk.Problem("p", objective), runs=8, budget=1, workers=1).runs
    assert runs[["error", "value"]].max(axis=None) < 1
    assert runs["error"].nunique() > 1


class Stuck(hk.Optimizer):
    def search(self, task):
        yield np.ones((1, task.dimensions))


def test_on_pure_noise_the_better_selection_score_makes_no_winner():
    rng = np.random.default_rng(0)
    tables = [(rng.normal(size=(30, 6)), rng.normal(size=30)) for _ in range(8)]
    problems = [
        hk.Problem(f"noise {n}", hk.CrossValidation("krr:per_descriptor=true", *table))
        for n, table in enumerate(tables)
    ]
    result = hk.benchmark(["random", Stuck()], problems, runs=1, budget=30, workers=1)
    assert result.by("selection score").winner == "random"
    assert result.winner is None
    assert "even the best is not shown to beat the mean" in result.verdict


def test_on_real_signal_a_search_beats_one_that_stays_in_a_bad_corner():
    options = {"runs": 10, "budget": 6, "workers": 1}
    result = hk.benchmark(["random", Stuck()], "tuning:table=diabetes,model=krr", **options)
    assert result.winner == "random"


@pytest.mark.parametrize("metric", [None, "accuracy"])
def test_a_folder_may_hold_tables_of_amounts_and_of_classes(tmp_path, metric):
    table = hk.load("iris")
    table.X.assign(species=table.y).to_csv(tmp_path / "flowers.csv", index=False)
    if metric is None:
        table.X.to_csv(tmp_path / "petals.csv", index=False)
    (tmp_path / "README.md").write_text("Not a table.")
    problems = hk.suite("tuning", tables=tmp_path, model="krr", metric=metric)
    result = hk.benchmark("random", problems, runs=3, budget=15, workers=1)
    entries = result.setup.problems.values()
    expected = ["held-out accuracy"] if metric else ["held-out log loss", "held-out RMSE"]
    assert [entry.ranked_by for entry in entries] == expected
    accuracy = result.by("held-out accuracy")
    assert accuracy.problems == ["krr on species of flowers.csv"]
    assert (accuracy.runs["error"] > 0.85).all()
    assert accuracy.summary["best"].item() == accuracy.runs["error"].max()

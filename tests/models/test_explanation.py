import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import heurika as hk
from heurika.models.sweep import partial_dependence


def test_a_product_is_shared_as_shapley_shares_it(fitted):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)), columns=[*"abc"])
    a, b = X["a"], X["b"]
    found = hk.explain(fitted(hk.Stepwise(), X, a * b), {"a": 2, "b": 3, "c": 9})
    # a joins either before b, or after it.
    expected = [((2 - a) * (b + 3) / 2).mean(), ((3 - b) * (a + 2) / 2).mean(), 0]
    assert found.contributions.iloc[0].tolist() == pytest.approx(expected, abs=1e-6)


def test_contributions_add_up_and_a_training_row_is_its_own_nearest(fitted, lab):
    model = fitted(hk.KRR(), *lab)
    found = hk.explain(model, lab[0][3:6])
    assert found.base + found.contributions.sum(axis=1).to_numpy() == pytest.approx(
        model.predict(lab[0][3:6])
    )
    assert found.nearest.loc["s4"].iloc[0].tolist()[:2] == ["s4", 0]


def test_a_pipeline_is_explained_by_the_tables_own_columns(fitted):
    X = pd.DataFrame({"x": [0.0, 1, 2, 3] * 2, "gas": ["Ar"] * 4 + ["air"] * 4})
    encoded = make_column_transformer((OneHotEncoder(), ["gas"]), remainder="passthrough")
    model = fitted(make_pipeline(encoded, LinearRegression()), X, X["x"] + 10 * (X["gas"] == "Ar"))
    assert hk.explain(model, X[:1]).contributions.iloc[0].tolist() == pytest.approx([-1.5, 5])
    assert partial_dependence(model, "gas").to_dict() == pytest.approx({"Ar": 11.5, "air": 1.5})


def test_typical_rows_match_the_means_of_all_far_better_than_chance(fitted):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 4)))
    typical = fitted(hk.Linear(), X, X[0]).typical_rows(50)
    assert typical.index.is_unique
    assert (typical.mean() - X.mean()).abs().max() < 0.4 / 50**0.5

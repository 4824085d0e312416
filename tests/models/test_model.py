import numpy as np
import pandas as pd
import pytest

import heurika as hk
from heurika.models.columns import Columns
from heurika.models.intervals import half_width


def test_columns_are_matched_by_name_in_any_order_and_case(fitted, lab):
    X, y = lab
    model = fitted(hk.Linear(), X, y)
    other = X[["furnace", "b", "a"]].rename(columns=str.upper).assign(more="?")
    other["FURNACE"] = other["FURNACE"].str.title()
    np.testing.assert_array_equal(model.predict(other), model.predict(X))
    assert not model.outside(other).any()


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ({"a": 1, "furnace": "box"}, 'needs the column "b", and the table has "a", "furnace"'),
        ({"a": [1, "one"], "b": 2, "furnace": "box"}, 'row 2, column "a": "one"'),
        ({"a": [1, np.inf], "b": 2, "furnace": "box"}, 'row 2, column "a": the value is infinite'),
        ([[1, 2]], "each with 3 descriptors"),
    ],
)
def test_rows_that_do_not_fit_are_refused(fitted, lab, rows, words):
    with pytest.raises(hk.InputError, match=words):
        fitted(hk.Linear(), *lab).predict(rows)


def test_one_column_never_stands_for_two_descriptors():
    columns = Columns.learn(pd.DataFrame({"T": [1, 2], "t": [3, 4]}))
    with pytest.raises(hk.InputError, match='needs the column "t"'):
        columns.encode({"T": 1})


def test_free_text_and_dates_keep_rows_apart_in_a_bounded_width():
    X = pd.DataFrame({"text": [f"note {i}" for i in range(500)], "day": pd.Timestamp("2024-03-01")})
    matrix = Columns.learn(X).encode(X)
    assert matrix.shape == (500, 65)
    assert len(np.unique(matrix, axis=0)) == 500


def test_a_gap_is_filled_with_the_training_median(fitted, lab):
    model = fitted(hk.Linear(), *lab)
    gap, median = model.predict({"a": 1, "b": [None, lab[0]["b"].median()], "furnace": "box"})
    assert gap == pytest.approx(median)


def test_a_model_of_formulas_predicts_from_bare_formulas(titanates):
    rows = pd.DataFrame({"Formula": ["Pb(Ti0.75Zr0.25)O3", "PbZrO3"], "T": 400})
    predicted = titanates.predict_interval(rows)
    assert predicted["value"].tolist() == pytest.approx([60.5 + 11.5 / 4 + 4, 72 + 4])
    assert predicted["outside"].tolist() == [False, True]
    with pytest.raises(hk.InputError, match='needs the column "formula"'):
        titanates.predict({"T": 400})


def test_rows_unlike_the_training_rows_are_flagged(fitted):
    along = np.linspace(0, 1, 40)
    X = pd.DataFrame({"a": along, "b": along, "kind": ["p", "q"] * 20})
    rows = {
        "on the line": (0.51, 0.51, "p"),
        "out of range": (1.01, 1.0, "q"),
        "in range, and far from every row": (0.1, 0.9, "p"),
        "a new category": (0.5, 0.5, "r"),
        "a gap": (0.5, np.nan, "p"),
    }
    model = fitted(hk.Linear(), X, along)
    assert model.outside(list(rows.values())).tolist() == [False, True, True, True, True]
    assert not model.outside(X).any()


def test_the_interval_is_the_conformal_rank_of_the_residuals():
    residuals = -np.arange(1.0, 20)
    assert half_width(residuals, 19, 0.5) == 10
    assert half_width(np.tile(residuals, 3), 19, 0.9) == 18
    assert half_width(np.tile(residuals[:8], 3), 8, 0.9) == np.inf


def test_intervals_cover_their_share_of_new_samples():
    def draw(rng, rows):
        X = rng.uniform(-2, 2, (rows, 2))
        return X, np.sin(X[:, 0]) + X[:, 1] + 0.2 * rng.standard_t(4, rows)

    covered = []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        model = hk.tune("krr", *draw(rng, 60), optimizer="random", budget=6, seed=seed).model
        X, y = draw(rng, 500)
        tables = (model.predict_interval(X, level) for level in (0.9, 0.6))
        covered.append([((t["lower"] <= y) & (y <= t["upper"])).mean() for t in tables])
    high, low = np.mean(covered, axis=0)
    assert 0.88 < high < 0.95
    assert 0.57 < low < 0.68


def test_without_outer_folds_there_is_no_interval(fitted, lab):
    model = fitted(hk.Linear(), *lab)
    assert model.predict_interval(lab[0])["lower"].isna().all()
    with pytest.raises(hk.InputError, match=r"such as 0\.9, not 90"):
        model.predict_interval(lab[0], 90)

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import heurika as hk
from heurika.datasets.table import UNITS
from heurika.models.columns import Columns
from heurika.surrogates.solvers.calibration import group_half_width, half_width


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
        ({"a": [1, "one"], "b": 2, "furnace": "box"}, 'row 1, column "a": "one"'),
        ({"a": [1, np.inf], "b": 2, "furnace": "box"}, 'row 1, column "a": the value is infinite'),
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


def test_text_that_recurs_has_a_column_for_each_value_however_many(fitted):
    effects = np.random.default_rng(0).normal(size=250)
    X = pd.DataFrame({"phase": [f"p{i % 250}" for i in range(500)]})
    model = fitted(hk.Linear(), X, np.tile(effects, 2))
    assert model.predict(X[:250]) == pytest.approx(effects, abs=1e-4)


def test_a_gap_in_a_category_is_a_value_of_its_own(fitted):
    X = pd.DataFrame({"flaw": ["cracked", "cracked", "bent", None] * 3})
    model = fitted(hk.Linear(), X, np.array([1, 1, 2, 9] * 3))
    predicted = model.predict_interval({"flaw": [None, "n/a", "Cracked"]})
    assert predicted["value"].tolist() == pytest.approx([9, 9, 1], abs=1e-4)
    assert not predicted["outside"].any()


def test_a_gap_that_no_training_row_had_is_a_new_category(fitted, lab):
    rows = {"a": 5, "b": 5, "furnace": [None, "kiln"]}
    predicted = fitted(hk.Linear(), *lab).predict_interval(rows)
    assert predicted["value"][0] == predicted["value"][1]
    assert predicted["outside"].all()


def test_a_table_in_another_unit_is_refused(fitted, lab):
    X, y = lab
    X.attrs[UNITS] = {"a": "µm"}
    model, other = fitted(hk.Linear(), X, y), X.copy()
    other.attrs[UNITS] = {"a": "um"}
    assert model.predict(other).tolist() == model.predict(X).tolist()
    other.attrs[UNITS] = {"a": "mm"}
    with pytest.raises(hk.InputError, match='"a" is in mm, and the model was trained on µm'):
        model.predict(other)


def test_a_row_without_its_formula_has_no_prediction(titanates):
    values = titanates.predict({"formula": [None, "PbZrO3"], "T": 400})
    assert values == pytest.approx([np.nan, 76], nan_ok=True)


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
        model = hk.tune(hk.KRR(alpha=0.1, sigma=4), *draw(rng, 60), seed=seed).model
        X, y = draw(rng, 500)
        tables = (model.predict_interval(X, level) for level in (0.9, 0.6))
        covered.append([((t["lower"] <= y) & (y <= t["upper"])).mean() for t in tables])
    high, low = np.mean(covered, axis=0)
    assert 0.87 < high < 0.95
    assert 0.57 < low < 0.68


def test_a_large_group_counts_no_more_than_a_small_one():
    residuals, groups = np.array([1.0] * 97 + [2, 3, 4]), np.array([0] * 97 + [1, 2, 3])
    widths = [group_half_width(residuals, groups, level) for level in (0.2, 0.4, 0.8, 0.81)]
    assert widths == [1, 2, 4, np.inf]


def test_intervals_cover_their_share_of_new_groups_or_are_infinite(fitted, lab):
    model, rng = fitted(hk.Linear(), *lab), np.random.default_rng(0)

    def width(groups):
        numbers = np.repeat(np.arange(groups), 15)
        residuals = rng.normal(size=groups)[numbers] + 0.1 * rng.normal(size=len(numbers))
        return replace(model, residuals=residuals, residual_groups=numbers).half_width(0.9)

    assert width(4) == np.inf
    covered = [abs(rng.normal(0, 1.01**0.5, 200)) <= width(12) for _ in range(200)]
    assert 0.89 < np.mean(covered) < 0.95


def test_without_outer_folds_there_is_no_interval(fitted, lab):
    model = fitted(hk.Linear(), *lab)
    assert model.predict_interval(lab[0])["lower"].isna().all()
    with pytest.raises(hk.InputError, match=r"such as 0\.9, not 90"):
        model.predict_interval(lab[0], 90)

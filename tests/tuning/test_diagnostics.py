import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import heurika as hk


def table(rows=48):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.uniform(0, 10, rows)}, [f"S{i}" for i in range(rows)])
    return X, (3 * X["x"] + rng.normal(size=rows)).rename("y")


def test_a_clean_table_has_no_caveat():
    X, y = table()
    assert hk.tune("linear", X.assign(oven=list("abcd") * 12), y, seed=0).caveats == []


def test_a_mistyped_target_is_named():
    X, y = table()
    y["S7"] = 300
    tuned = hk.tune("linear", X, y, seed=0)
    (caveat,) = tuned.caveats
    assert caveat.startswith("One row has")
    assert "S7 (measured 300," in caveat
    assert caveat.count(" on average)") == 1  # of the repeats; a report's table shows the first
    assert caveat in repr(tuned)


@pytest.mark.parametrize(
    "ovens",
    [
        np.tile(list("abcd"), 12),
        np.tile(["old", "new"], 24),
        np.repeat(np.arange(1, 7), 8),
        np.tile([4711, 3902, 6110, 5230], 12),
        np.tile([0.31, 0.52, 0.77, 0.93], 12),
    ],
)
def test_a_verdict_that_is_false_for_a_new_batch_has_its_condition(ovens):
    X, y = table()
    X = X.assign(oven=ovens, z=np.cos(np.arange(48.0)))
    y += 40 * (np.unique(ovens, return_inverse=True)[1] % 2) - 3 * X["x"]
    tuned = hk.tune("trees:trees=10", X, y, seed=0)
    assert tuned.score["rmse"] < 10
    assert tuned.other_scores['a new value of "oven"']["rmse"] > 20  # the offsets' deviation
    assert 'beats predicting the mean for known values of "oven"' in tuned.verdict
    assert 'For a new value of "oven" it is not shown to' in tuned.verdict
    if ovens[0] == "a":  # a comparison words it alike for any kind of batch
        assert 'a new value of "oven"' in hk.compare(["trees:trees=10"], X, y, cv=4, seed=0).verdict


@pytest.mark.parametrize(("ovens", "said"), [(4, "may be 2.4 times too low."), (16, "")])
def test_an_error_from_few_batches_has_its_upper_bound(ovens, said):
    """χ² with 4 degrees of freedom is under 0.711 one time in 20, and √(4 / 0.711) is 2.37."""
    X, _ = table()
    oven = np.arange(48) % ovens
    X["oven"] = np.array(list("abcdefghijklmnop"))[oven]
    condition = hk.tune("linear", X, 40 * (oven % 2) + X["x"] / 9, seed=0).condition
    assert condition.startswith('For a new value of "oven"')
    assert condition.partition("that figure ")[2] == said


@pytest.mark.parametrize("count", [2, 3])
def test_the_advice_to_group_by_batches_is_given_only_where_it_works(count):
    X, y = table()
    oven = np.arange(48) % count
    X, y = X.assign(oven=np.array(list("abc"))[oven]), y + 40 * (oven % 2)
    advised = "as the group" in hk.tune("linear", X, y, seed=0).caveats[-1]
    assert advised == (count == 3)
    if advised:
        assert hk.tune("linear", X, y, groups=oven, seed=0).score["rmse"] > 20


def test_a_new_value_that_is_worse_but_beats_the_mean_is_a_caveat():
    X, y = table()
    ovens = np.tile(np.arange(6), 8)
    tuned = hk.tune("linear", X.assign(oven=np.array(list("abcdef"))[ovens]), y + ovens, seed=0)
    assert "oven" not in tuned.verdict
    assert 'The score is for known values of "oven"' in tuned.caveats[0]


def test_a_pipeline_that_refuses_a_new_value_is_said_to_give_no_prediction():
    X, y = table()
    X["oven"] = np.tile(list("abcd"), 12)
    encoder = make_column_transformer((OneHotEncoder(), ["oven"]), remainder="passthrough")
    model = make_pipeline(encoder, LinearRegression())
    assert "no prediction" in hk.tune(model, X, y + 40 * (X["oven"] < "c"), space={}).verdict


def test_a_category_has_one_importance():
    X, y = table()
    X["oven"] = np.tile(list("abcdef"), 8)
    importance = hk.tune("linear", X, y + 40 * (X["oven"] < "d"), seed=0).importance
    assert importance.index.tolist() == ["oven", "x"]
    assert importance["oven"] == pytest.approx(40 / 2**0.5, rel=0.15)  # wrong by 40 half the time


def test_known_groups_need_no_second_score():
    X, y = table()
    ovens = np.tile(list("abcdef"), 8)
    tuned = hk.tune("linear", X.assign(oven=ovens), y + 20 * (ovens < "d"), groups=ovens, seed=0)
    assert tuned.caveats == []

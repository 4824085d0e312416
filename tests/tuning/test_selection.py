import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import KFold, cross_val_predict

import heurika as hk


def three_among_twenty(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(-1, 1, (80, 20))).add_prefix("d")
    return X, 2 * X["d3"] + np.sin(3 * X["d8"]) + 2 * X["d15"] ** 2 + rng.normal(0, 0.1, 80)


def test_three_true_descriptors_among_twenty_are_found_in_every_fold():
    X, y = three_among_twenty(0)
    selection = hk.select("krr", X, y, budget=400, cv=KFold(4), seed=0)
    assert selection.descriptors == ["d3", "d8", "d15"]
    assert selection.frequency[selection.descriptors].tolist() == [1, 1, 1]
    assert selection.beats_baseline
    assert selection.model.predict(X[selection.descriptors]) == pytest.approx(y.to_numpy(), abs=0.4)


@pytest.mark.parametrize("optimizer", ["ga", "nsga2", "de"])
def test_other_optimizers_find_them_too(optimizer):
    X, y = three_among_twenty(1)
    selection = hk.select("krr", X, y, optimizer=optimizer, budget=1500, evaluate=False, seed=0)
    assert {"d3", "d8", "d15"} <= set(selection.descriptors)
    assert len(selection.descriptors) <= 6
    assert selection.front["selection_score"].is_monotonic_decreasing


def test_two_hundred_noise_columns_on_thirty_rows_do_not_beat_the_mean():
    table = np.random.default_rng(0).normal(size=(30, 201))
    selection = hk.select("krr", table[:, 1:], table[:, 0], budget=500, cv=KFold(3), seed=0)
    assert selection.selection_score < selection.baseline["rmse"] < selection.score["rmse"]
    assert not selection.beats_baseline


def test_with_few_descriptors_the_front_is_that_of_trying_every_subset():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 4))
    y = X @ [3, 0, 1, 0.3] + rng.normal(0, 0.3, 40)
    best = {}
    for number in range(1, 16):
        subset = [column for column in range(4) if number >> column & 1]
        predicted = cross_val_predict(LinearRegression(), X[:, subset], y, cv=KFold(4))
        best[len(subset)] = min(
            best.get(len(subset), np.inf), root_mean_squared_error(y, predicted)
        )
    selection = hk.select("linear", X, y, cv=KFold(4), evaluate=False)
    front = selection.front.set_index("size")["selection_score"]
    assert front[[1, 2, 3]].tolist() == pytest.approx([best[1], best[2], best[3]])
    assert selection.descriptors == ["x0", "x2", "x3"]


def test_what_select_cannot_do_is_refused():
    X, y = three_among_twenty(0)
    with pytest.raises(hk.InputError, match="rmse, mae or log_loss"):
        hk.select("krr", X, y, metric="r2")
    with pytest.raises(hk.InputError, match="2 to 2,000 descriptors"):
        hk.select("krr", X[["d0"]], y)


def test_a_descriptor_too_weak_for_the_screening_is_found_on_all_the_rows():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(5000, 3))).add_prefix("d")
    y = X["d0"] + 0.09 * X["d2"] + rng.normal(size=len(X))
    selection = hk.select("linear", X, y, evaluate=False, seed=0)
    assert selection.descriptors == ["d0", "d2"]
    assert selection.search_rows == len(X)

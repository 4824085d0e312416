import numpy as np
import pandas as pd
import pytest

import heurika as hk

T = np.arange(60.0, 140, 10)
LAB = pd.DataFrame({"T": T, "yield": T / 2, "impurity": 0.0})


def suggested(rule, lab=LAB, model=None):
    options = {"constraints": rule, "results": "impurity", "model": model}
    return hk.suggest(lab, maximize="yield", seed=0, **options).table


@pytest.mark.parametrize("model", [None, "linear"])
def test_a_result_that_has_always_met_its_limit_gets_the_chance_of_succession(model):
    table = suggested("impurity <= 1", model=model)
    assert table["chance"].tolist() == pytest.approx([9 / 10] * 5)
    assert (table["predicted_impurity"] == 0).all()


def test_a_result_that_has_always_missed_its_limit_alike_is_looked_for_all_over():
    assert np.ptp(suggested("impurity >= 1")["T"]) > 35


def test_a_suggestion_beyond_a_limit_says_that_its_chance_is_low():
    lab = LAB.assign(impurity=T / 100)
    for rule, low in ("impurity <= 0.3", True), ("impurity <= 2", False):
        assert (suggested(rule, lab)["reason"].str.contains("chance is low") == low).all()

import numpy as np
import pandas as pd
import pytest

import heurika as hk


@pytest.fixture(scope="module")
def cathode(fitted):
    shares = np.random.default_rng(0).dirichlet([2, 2, 2], 60).round(3)
    X = pd.DataFrame(shares, columns=["Ni", "Co", "Mn"]).assign(T=np.tile([700, 800], 30))
    return fitted(hk.Linear(), X, 200 * X["Ni"] + 100 * X["Co"])


def test_each_flag_gives_its_reason(cathode, titanates):
    rows = {"Ni": [0.4, 0.4, 0.4], "Co": 0.3, "Mn": [0.3, 0.25, 0.3], "T": [700, 700, 900]}
    assert cathode.predict_interval(rows)["reason"].tolist() == [
        "",
        "Ni, Co and Mn add up to 0.95, not 1",
        "T is 900, beyond 700 to 800",
    ]
    doped = titanates.predict_interval({"formula": ["PbZr0.4Ti0.59Hf0.01O3"], "T": 400})
    assert doped.iloc[0][["outside", "reason"]].tolist() == [True, "no training formula has Hf"]


def test_a_sweep_keeps_a_mixtures_total(cathode):
    table = hk.sweep(cathode, "Ni", [0.2, 0.6]).table
    assert (table["Co"] + table["Mn"]).tolist() == pytest.approx([0.8, 0.4])
    assert table["Co"].iloc[0] == pytest.approx(2 * table["Co"].iloc[1])
    held = hk.sweep(cathode, "Ni", [0.5], fixed={"Co": 0.2}).table.iloc[0]
    assert (held["Mn"], held["value"]) == pytest.approx((0.3, 120))
    assert not hk.sweep(cathode, "T", [700]).table["outside"].any()
    with pytest.raises(hk.InputError, match="add up to 1, and Ni and Co alone"):
        hk.sweep(cathode, "Ni", [0.9], fixed={"Co": 0.2})


def test_a_map_of_a_mixture_leaves_out_what_exceeds_the_total(cathode):
    table = hk.sweep(cathode, ["Ni", "Co"], {"Ni": [0.2, 0.7], "Co": [0.1, 0.5]}).table
    expected = {(0.2, 0.1): 0.7, (0.2, 0.5): 0.3, (0.7, 0.1): 0.2}
    assert table["Mn"].to_dict() == pytest.approx(expected)

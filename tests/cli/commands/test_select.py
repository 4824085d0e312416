import json

import numpy as np
import pandas as pd


def test_select_names_the_descriptor_that_matters(cli, tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 4)), columns=[*"abcy"])
    frame.assign(y=2 * frame["a"] + frame["y"] / 10).to_csv(tmp_path / "table.csv", index=False)
    command = "select", tmp_path / "table.csv", "--model", "linear", "--workers", 1
    found = json.loads(cli(*command, "--folds", 3, "--json").out)
    assert (found["selected"], found["frequency"]["a"]) == (["a"], 1)
    assert "Selected: a\n" in cli(*command, "--no-evaluate").out

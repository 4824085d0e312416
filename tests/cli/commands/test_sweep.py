import json

import pandas as pd
import pytest

import heurika as hk


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """A model of y = 2x + 10z."""
    X = pd.DataFrame({"x": [i / 2 for i in range(12)], "z": [0, 1, 2] * 4})
    path = tmp_path_factory.mktemp("line") / "model.heurika"
    hk.save_model(hk.tune("linear", X, 2 * X["x"] + 10 * X["z"], seed=0).model, path)
    return path


def test_it_writes_its_table_and_its_plot(cli, model, tmp_path):
    options = ("--vary", "x=0:4", "--steps", 3, "--set", "z=1", "--json", "--out", tmp_path)
    rows = json.loads(cli("sweep", model, *options).out)["predictions"]
    assert [row["value"] for row in rows] == pytest.approx([10, 14, 18])
    assert {path.name for path in tmp_path.iterdir()} == {"sweep.csv", "sweep.png", "sweep.svg"}


def test_two_descriptors_make_a_map(cli, model, tmp_path):
    options = ("--vary", "x=0,1", "--vary", "z", "--steps", 2, "--json", "--out", tmp_path)
    found = json.loads(cli("sweep", model, *options).out)
    assert (found["varied"], found["values"]) == (["x", "z"], [[0, 0], [0, 2], [1, 0], [1, 2]])
    table = pd.read_csv(tmp_path / "sweep.csv")
    assert table["value"].tolist() == pytest.approx(2 * table["x"] + 10 * table["z"], abs=1e-9)


def test_a_mistaken_sweep_is_one_line(cli, model):
    assert cli("sweep", model).refused("--vary")
    assert cli("sweep", model, "--vary", "x", "--vary", "X").refused("varied")
    twice = ("--vary", "y=0:1", "--vary", "y=0.5")
    assert cli("sweep", model, "--formula", "Ba{y}O", *twice).refused('"y" twice')
    assert cli("sweep", model, "--vary", "x=0:nine").refused("low:high")
    assert cli("sweep", model, "--vary", "x", "--set", "z").refused("NAME=VALUE")
    assert cli("sweep", model, "--vary", "x", "--set", "z=1", "--set", "Z=2").refused("twice")
    assert cli("sweep", model, "--vary", "x", "--set", "x=1").refused("varied")
    assert cli("sweep", model, "--formula", "Ba{x}O", "--vary", "x").refused("--formula COLUMN")

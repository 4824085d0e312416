import json

import pandas as pd
import pytest

import heurika as hk

LINE = "name,x,z,y\n" + "".join(f"s{i},{i / 2},{i % 3},{i + 10 * (i % 3)}\n" for i in range(12))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """It holds line.csv, in which y = 2x + 10z, and a model of it."""
    folder = tmp_path_factory.mktemp("line")
    (folder / "line.csv").write_text(LINE)
    model = hk.tune("linear", hk.read_table(folder / "line.csv"), seed=0).model
    hk.save_model(model, folder / "model.heurika")
    return folder


def test_describe_prints_one_object_and_the_columns_used_beside_it(cli, folder):
    run = cli("describe", folder / "line.csv", "--target", "X", "--json")
    found = json.loads(run.out)
    assert found["rows"] == 12
    assert found["columns"]["x"] == pytest.approx(
        {"mean": 2.75, "std": 13**0.5 / 2, "min": 0, "max": 5.5, "cc": 1, "missing": 0}
    )
    assert "target x; descriptors z, y" in run.err


def test_a_bundled_table_takes_the_same_options(cli):
    run = cli(
        "describe", "double-perovskites", "--formula", "formula", "--features", "field_T,A_radius"
    )
    assert "27 rows; target mtt_K; descriptors field_T, A_radius" in run.out


def test_a_table_of_formulas_alone_is_described_and_tune_asks_for_the_option(cli, tmp_path):
    (tmp_path / "a.csv").write_text("compound,Tc\nFe,1043\nCo,1388\nNi,627\n")
    assert json.loads(cli("describe", tmp_path / "a.csv", "--json").out)["rows"] == 3
    assert cli("tune", tmp_path / "a.csv").refused('--formula "compound"')


def test_a_missing_table_or_model_is_one_line(cli, folder):
    assert cli("describe", "diabetis").refused('did you mean "diabetes"')
    assert cli("describe", "gone.csv").refused('"gone.csv" does not exist')
    assert cli("describe", folder).refused("is a folder")
    assert cli("predict", "gone.heurika", "diabetes").refused("no model file")
    assert cli("predict", folder / "line.csv", folder).refused("not a heurika model")
    assert cli("predict", folder, "diabetes").refused('needs the columns "x", "z"')


def test_predict_gives_each_row_a_value_an_interval_and_a_flag(cli, folder, tmp_path):
    (tmp_path / "new.csv").write_text("New samples\nZ;remark;X\n1;ok;2,5\n2;?;50\n")
    rows = json.loads(cli("predict", folder, tmp_path / "new.csv", "--json").out)["predictions"]
    assert rows == [
        pytest.approx({"value": 15, "lower": 15, "upper": 15, "outside": False}),
        pytest.approx({"value": 120, "lower": 120, "upper": 120, "outside": True}),
    ]


def test_predict_writes_the_rows_names_and_replaces_nothing(cli, folder, tmp_path):
    command = ("predict", folder, folder / "line.csv", "--out", tmp_path)
    assert cli(*command).status == 0
    assert pd.read_csv(tmp_path / "predicted.csv", index_col="name").loc[
        "s4", "value"
    ] == pytest.approx(14)
    assert cli(*command).refused("--force")


def test_too_few_rows_for_the_level_are_said(cli, folder):
    assert "too few for 99%" in cli("predict", folder, folder / "line.csv", "--level", 0.99).out


def test_sweep_writes_its_table_and_its_plot(cli, folder, tmp_path):
    run = cli(
        "sweep",
        folder,
        "--vary",
        "x=0:4",
        "--steps",
        3,
        "--set",
        "z=1",
        "--json",
        "--out",
        tmp_path,
    )
    assert [row["value"] for row in json.loads(run.out)["predictions"]] == pytest.approx(
        [10, 14, 18]
    )
    assert {path.name for path in tmp_path.iterdir()} == {"sweep.csv", "sweep.png", "sweep.svg"}


def test_a_mistaken_sweep_is_one_line(cli, folder):
    assert cli("sweep", folder).refused("--vary")
    assert cli("sweep", folder, "--vary", "x=0:nine").refused("low:high")
    assert cli("sweep", folder, "--vary", "x", "--set", "z").refused("NAME=VALUE")
    assert cli("sweep", folder, "--formula", "Ba{x}O", "--vary", "y").refused('varies "x"')


def test_export_writes_its_files_once(cli, folder, tmp_path):
    assert "z1 = (x − 2.75)" in cli("export", folder, "--out", tmp_path).out
    assert (tmp_path / "predict.py").exists()
    assert cli("export", folder, "--out", tmp_path).refused("--force")

import json

import pytest

LINE = "name,x,z,y\n" + "".join(f"s{i},{i / 2},{i % 3},{i + 10 * (i % 3)}\n" for i in range(12))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """It holds line.csv, in which y = 2x + 10z."""
    folder = tmp_path_factory.mktemp("line")
    (folder / "line.csv").write_text(LINE)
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


def test_a_missing_table_is_one_line(cli, folder):
    assert cli("describe", "diabetis").refused('did you mean "diabetes"')
    assert cli("describe", "gone.csv").refused('"gone.csv" does not exist')
    assert cli("describe", folder).refused("is a folder")


def test_every_command_says_its_guesses_and_warns_of_a_leak(cli, tmp_path):
    rows = "".join(f"{i % 5 / 2},{i * 7 % 12 * 2.5},{i * 7 % 12 * 5}\n" for i in range(12))
    (tmp_path / "a.csv").write_text("x,half,y\n" + rows)
    for command in (["describe"], ["tune", "--model", "linear"]):
        said = cli(command[0], tmp_path / "a.csv", *command[1:]).out
        assert 'Target: "y" (a guess' in said
        assert said.count('"half" may leak the target') == 1


def test_options_settle_markers_and_limits(cli, tmp_path):
    (tmp_path / "a.csv").write_text("x,y\n1.5,2\n-999,<1\n2.5,6\n3.5,3\n")
    command = ("describe", tmp_path / "a.csv", "--json")
    assert cli(*command).refused("--censored limit", "--missing -999")
    found = json.loads(cli(*command, "--missing", "-999", "--censored", "limit").out)["columns"]
    assert (found["x"]["mean"], found["y"]["mean"]) == (2.5, 3)


def test_two_targets_are_refused(cli, folder):
    assert cli("describe", folder / "line.csv", "--target", "x", "--target", "y").refused(
        "--target"
    )


def test_of_the_descriptors_of_formulas_only_those_that_follow_the_target_best_are_shown(cli):
    arguments = "describe", "double-perovskites", "--formula", "formula"
    columns = json.loads(cli(*arguments, "--json").out)["columns"]
    made = [name for name in columns if name.startswith(("mean_", "spread_", "A_", "B_"))]
    shown = {line.split()[0] for line in cli(*arguments).out.splitlines() if line}
    assert "field_T" in shown
    assert len(made) > 20
    assert len(shown.intersection(made)) <= 5

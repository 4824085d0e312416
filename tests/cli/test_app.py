import json
import os
import subprocess
import sys

import pytest

LINE = "x,ΔT\n" + "".join(f"{x / 2},{3 * x + x % 3}\n" for x in range(2, 14))
PROGRAM = "import sys; from heurika.cli.app import main; sys.exit(main())"


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "trials.csv").write_text(LINE, encoding="utf-8")
    return tmp_path / "trials.csv"


@pytest.mark.parametrize(
    ("line", "option"),
    [
        ("describe diabetes --target bmi --target bp", "--target"),
        ("tune diabetes --model=svr --model krr", "--model"),
        ("tune diabetes --evaluate --no-evaluate", "--no-evaluate"),
        ("sweep fit --base a --base b", "--base"),
        ("ask --journal a.db -n 2 --count 3", "--count"),
    ],
)
def test_a_repeated_option_is_refused_and_not_dropped(cli, line, option):
    assert cli(*line.split()).refused(option, "2 times")


def test_an_option_that_takes_a_list_may_be_repeated(cli):
    run = cli("describe", "diabetes", "--ignore", "bmi", "--ignore", "bp", "--json", "--json")
    assert run.status == 0
    assert '"bmi"' not in run.out


@pytest.mark.parametrize(
    "line",
    [
        "tune trials.csv --model linear --out .",
        "tune diabetes --model linear --journal ./report.html --out .",
        "ask --journal lab.db --space x=0:1 --out lab.db",
        "ask --journal lab.db --space x=0:9 --measured trials.csv --out trials.csv",
    ],
)
def test_force_never_replaces_an_input(cli, lab, line):
    run = cli(*line.split(), "--force")
    assert run.status == 2
    assert "is an input" in run.err
    assert lab.read_text(encoding="utf-8") == LINE


def test_ctrl_c_while_the_options_are_read_is_an_interruption(cli, monkeypatch):
    def interrupted(spec):
        raise KeyboardInterrupt

    monkeypatch.setattr("heurika.cli.scaffold.located", interrupted)
    assert cli("tune", "diabetes").status == 130


def test_an_end_of_file_in_a_users_function_is_reported_as_its_failure(cli, lab):
    lab.with_name("cut.py").write_text("def f(x):\n    raise EOFError('cut short')\n")
    line = "minimize cut.py:f --space x=0:1 --optimizer random --budget 3"
    run = cli(*line.split())
    assert run.status == 2
    assert "error: every candidate failed: EOFError: cut short" in run.err


def test_a_bounded_option_asks_for_an_integer_and_not_a_range(cli):
    assert cli("tune", "diabetes", "--budget", "1e4").refused("--budget", "valid integer.")


def test_running_out_of_memory_is_one_line(cli, monkeypatch):
    def exhausted(*arguments, **options):
        raise MemoryError("Unable to allocate 9 TiB")

    monkeypatch.setattr("heurika.plugins.registry.installed", exhausted)
    assert cli("list").refused("memory", "9 TiB")


@pytest.mark.parametrize(
    "locale",
    [
        {"PYTHONIOENCODING": "cp1252"},
        {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
    ],
    ids=["windows", "ascii"],
)
def test_redirected_output_keeps_its_letters_in_any_locale(lab, locale):
    command = [sys.executable, "-c", PROGRAM, "describe", lab]
    run = subprocess.run(command, capture_output=True, env=os.environ | locale)
    assert run.returncode == 0
    assert "ΔT" in run.stdout.decode("utf-8")


def test_what_a_users_code_prints_stays_out_of_the_json(cli, lab):
    lab.with_name("loud.py").write_text(
        "import heurika as hk\n"
        "print('loading')\n"
        "loud = hk.Metric('loud', lambda y, p: print('scoring') or abs(y - p).mean())\n"
    )
    line = "tune trials.csv --model linear --metric loud.py:loud --no-evaluate --json"
    run = cli(*line.split())
    assert json.loads(run.out)["rows"] == 12
    assert "loading\nscoring" in run.err

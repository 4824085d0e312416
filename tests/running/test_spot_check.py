import runpy
import shutil
import subprocess
import warnings
from pathlib import Path

import pytest

import heurika as hk
from heurika.core.errors import one_line
from heurika.plugins.specs import from_file

MODEL = """
import random, subprocess
from pathlib import Path

HERE = Path(__file__).parent
DATA = HERE / "data"
SETTINGS = {"report": "report.txt", "journal": "run.db", "factor": 1, "folder": str(DATA)}

def f(x):
    with open("calls.log", "a") as log:
        print(x, file=log)
    printed = subprocess.check_output(["solver", "-q", "-n"], cwd=SETTINGS["folder"])
    offset = float((DATA / "offset.dat").read_text())
    return SETTINGS["factor"] * (x + float(printed) + offset)

def noisy(x):
    return f(x) + random.random()

def lucky_once(x):
    return 100 * Path("calls.log").exists() + f(x)

def shell(x):
    return x + float(subprocess.check_output(f"sh ./bin/solver {x}", shell=True))
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    files = {"model.py": MODEL, "bin/solver": "#!/bin/sh\necho 10", "data/offset.dat": "200"}
    for name, text in (files | {"report.txt": "of an earlier run"}).items():
        (path := tmp_path / "project" / name).parent.mkdir(exist_ok=True, parents=True)
        path.write_text(text)
        path.chmod(0o755)
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setenv("PATH", str(tmp_path / "project" / "bin"), prepend=":")
    monkeypatch.syspath_prepend(tmp_path / "project")
    with warnings.catch_warnings(action="error", category=UserWarning):
        yield


def search(function="f", **options):
    function = from_file(f"model.py:{function}") if isinstance(function, str) else function
    return hk.minimize(function, {"x": [2, 1, 3]}, optimizer="grid", journal="run.db", **options)


def edit(name, old, new):
    Path(name).write_text(Path(name).read_text().replace(old, new))


def calls():
    return len(Path("calls.log").read_text().split())


@pytest.mark.parametrize(
    ("function", "file", "old", "new", "message"),
    [
        ("f", "data/offset.dat", "200", "300", "^offset.dat changed .* gives 311.0, not 211.0"),
        ("f", "bin/solver", "10", "20", "^solver changed .* gives 221.0, not 211.0"),
        ("shell", "bin/solver", "10", "20", "^./bin/solver changed .* gives 21.0, not 11.0"),
    ],
)
def test_a_changed_data_file_or_program_is_refused_until_undone(function, file, old, new, message):
    search(function)
    edit(file, old, new)
    for _ in range(2):
        with pytest.raises(hk.InputError, match=message):
            search(function)
    edit(file, new, old)
    assert search(function).reused == 3


def test_assume_same_adopts_a_changed_file_without_a_call():
    search()
    edit("data/offset.dat", "200", "300")
    assert (search(assume_same=True).value, search().value, calls()) == (211, 211, 3)


def test_what_the_function_writes_and_a_new_comment_cost_no_call():
    search()
    Path("calls.log").write_text("")
    edit("model.py", "def f(x):", "def f(x):  # in joules")
    assert (search().reused, calls()) == (3, 0)


def test_a_file_that_leaves_the_value_alone_costs_one_call_and_one_warning():
    search()
    Path("report.txt").write_text("of this run")
    with pytest.warns(UserWarning, match="^report.txt changed .* still gives the same"):
        assert search().reused == 3
    assert (search().reused, calls()) == (3, 4)


def test_noise_is_not_taken_for_a_change():
    search("noisy")
    Path("report.txt").write_text("of this run")
    with pytest.warns(UserWarning, match="noisy"):
        assert search("noisy").reused == 3


@pytest.mark.parametrize("options", [{"noisy": True}, {"start": [{"x": 1}, {"x": 1}]}])
def test_noise_that_is_known_refuses_nothing_though_two_results_agree(options):
    def run():
        function = from_file("model.py:lucky_once")
        return hk.minimize(
            function, {"x": (0, 9)}, optimizer="random", budget=6, journal="run.db", **options
        )

    run()
    Path("report.txt").write_text("of this run")
    with pytest.warns(UserWarning, match="noisy"):
        assert run().reused == 6


def test_a_journal_from_the_shell_resumes_in_python_and_in_a_moved_folder(tmp_path, monkeypatch):
    search()
    monkeypatch.chdir(shutil.copytree(tmp_path / "project", tmp_path / "moved"))
    assert search(runpy.run_path(str(tmp_path / "moved" / "model.py"))["f"]).reused == 3
    assert calls() == 3


def test_a_file_that_is_loaded_by_a_relative_name_knows_its_whole_path():
    assert from_file("model.py:HERE") == Path.cwd()


def test_a_value_with_its_constraints_in_a_tuple_is_pointed_to_outcome():
    with pytest.warns(hk.FailureWarning), pytest.raises(TypeError, match=r"hk\.Outcome"):
        hk.minimize(lambda x: (1.0, [2.0, 3.0]), [(0, 1)], budget=2)


@pytest.mark.parametrize("text", [True, False])
def test_the_error_of_a_program_ends_with_what_it_printed(text):
    with pytest.raises(subprocess.CalledProcessError) as caught:
        subprocess.run("sh missing.sh", shell=True, check=True, capture_output=True, text=text)
    assert "missing.sh" in one_line(caught.value).partition("It printed: ")[2]


def test_trying_hung_trials_again_with_no_timeout_is_announced():
    def hung(x):
        return hk.Outcome(error="timed out after 9 s") if x == 3 else x

    search(hung)
    with pytest.warns(UserWarning, match=r"timed out \(1\) are evaluated again with no timeout"):
        search(hung)

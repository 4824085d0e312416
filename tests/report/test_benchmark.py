import json
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import heurika as hk
from heurika.bench.centre_bias import CentreBias
from heurika.bench.run import Run
from heurika.report.benchmark import FILES, contents
from heurika.report.benchmark_figures import critical_difference_figure
from heurika.report.benchmark_tables import latex

HOSTILE = r"=1+1 <script> $\frac{$ & 5%_"


def made_of(levels, problems=1, runs=10):
    """A benchmark with a budget of 2, in which each optimizer ends a little above its level."""
    rng = np.random.default_rng(0)
    names = [f"{HOSTILE}{number}" for number in range(problems)]
    problem = {"dimensions": 2, "budget": 2, "optimum": 0.0, "function": ""}
    settings = {
        "suite": None,
        "runs": runs,
        "seed": 0,
        "optimizers": {name: {"settings": {}} for name in levels},
        "problems": dict.fromkeys(names, problem),
        "versions": {"numpy": ["2.1", "2.2"]},
    }
    results = {
        (name, optimizer, run): Run(run, 2, 0, [np.inf, level + rng.random()])
        for name in names
        for optimizer, level in levels.items()
        for run in range(runs)
    }
    return hk.Benchmark(settings, results, {HOSTILE: CentreBias(1e-8, 1, 2, 12, 12, 10, 2000)})


def test_every_file_is_written_and_a_users_text_stays_text_in_each(tmp_path):
    result = made_of({HOSTILE: 0, "second": 5, "never-feasible": np.inf})
    hk.write_benchmark(result, tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(FILES)

    page = (tmp_path / "report.html").read_text()
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert "has a centre bias" in page
    assert "2.1 and 2.2" in page
    assert all(link.startswith(("data:", "#")) for link in re.findall('(?:src|href)="(.*?)"', page))

    summary = pd.read_csv(tmp_path / "summary.csv")
    assert summary["optimizer"][0] == "'" + HOSTILE
    assert summary["median"].tolist() == pytest.approx(result.summary["median"].tolist())
    assert json.loads((tmp_path / "settings.json").read_text()) == result.settings
    for stem in ("convergence", "targets", "critical-difference"):
        assert HOSTILE in "".join(ElementTree.parse(tmp_path / f"{stem}.svg").getroot().itertext())
        assert (tmp_path / f"{stem}.pdf").read_bytes().startswith(b"%PDF")

    with pytest.raises(hk.InputError, match="exists"):
        hk.write_benchmark(result, tmp_path)


def test_one_run_of_one_optimizer_that_finds_nothing_feasible_has_a_report():
    page = dict(contents(made_of({"alone": np.inf}, runs=1)))["report.html"]
    assert b"nothing to compare" in page


def test_the_diagram_joins_only_optimizers_that_the_test_cannot_tell_apart():
    result = made_of({"a": 0, "b": 0, "c": 5}, problems=12)
    (axes,) = critical_difference_figure(result).axes
    (bar,) = (line for line in axes.lines if line.get_linewidth() == 3)
    assert sorted(bar.get_xdata()) == sorted(result.ranks[["a", "b"]])


def test_latex_escapes_text_and_sets_numbers_in_mathematics():
    table = pd.DataFrame({"a_b": [r"[x] \input{y} ~$", "z"], "n": [123.4, np.inf]})
    assert latex(table).splitlines()[3:8] == [
        r"a\_b & n \\",
        r"\midrule",
        r"\endhead",
        r"{[}x] \textbackslash{}input\{y\} \textasciitilde{}\$ & $123$ \\",
        r"z & $\infty$ \\",
    ]

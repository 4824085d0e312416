"""One page, shown four ways."""

import json
import subprocess
import sys

import pandas as pd
import pytest

import heurika as hk
from heurika.reports.layout import as_cell, as_html, as_json, as_record, as_text
from heurika.reports.page import Detail, Page, Picture, Section
from heurika.reports.style import new_figure


def costly():
    raise AssertionError("only a report needs this")


def test_the_terminal_has_the_notes_first_and_the_verdict_last():
    table = pd.DataFrame({"RMSE": [2.5, None]}, pd.Index(["svr", "mean"], name="model"))
    sections = [Section("Scores", [table]), Section("Search", ["It ran.", None, ""])]
    page = Page("Tc", "Good.", sections, warnings=["T leaks."], notes=["Read.", "Said."])
    assert as_text(page, said=["Said."]).splitlines() == [
        *("Read.", ""),
        *("Scores:", "model  RMSE", "svr     2.5", "mean      -", ""),
        *("It ran.", ""),
        *("Good.", "Warning: T leaks."),
    ]


def test_only_a_report_draws_figures_and_makes_details():
    page = Page("Tc", "Good.", [Section("More", [Picture("fit", costly), Detail(costly)])])
    assert "More" not in as_text(page) + as_cell(page) + as_json(as_record(page))
    blocks = [Picture("fit", lambda: new_figure()[0]), Detail(lambda: ["In full."])]
    report = as_html(Page("Tc", "Good.", [Section("More", blocks)]))
    assert all(part in report for part in ("<h2>More", "<img ", "In full."))


def test_json_is_strict_and_has_the_pages_words():
    page = Page("Tc", "Good.", [], warnings=["T leaks."], data=lambda: {"cc": float("nan")})
    expected = {"cc": None, "verdict": "Good.", "warnings": ["T leaks."], "notes": []}
    assert json.loads(as_json(as_record(page))) == expected


def test_print_cuts_a_long_table_and_a_command_does_not():
    page = Page("Rows", "", [Section("", [{"n": list(range(100))}])])
    assert as_text(page).endswith("59\nThe first 60 of 100 rows are shown.")
    assert as_text(page, rows=None).endswith("99")


def test_a_cell_cannot_steer_the_terminal_or_break_its_row():
    table = hk.Table(pd.DataFrame({"kind\x1b[2J": ["a\nb", "c"]}), pd.Series([1, 2], name="y\x07"))
    assert repr(table).splitlines()[1:3] == [r"y\x07  kind\x1b[2J", "    1  a b"]
    assert repr(table).endswith(r"The target is y\x07.")


def test_printing_a_search_loads_no_heavy_library_and_a_command_no_matplotlib():
    script = (
        "import sys, heurika as hk\n"
        "print(hk.minimize(sum, [(0, 1)] * 2, optimizer='de', budget=200))\n"
        "assert not {'sklearn', 'pandas', 'matplotlib', 'jinja2'} & set(sys.modules)\n"
        "from heurika.cli.app import main\n"
        "assert not main('tune bifurcation --model linear --folds 2 --workers 1'.split())\n"
        "assert 'matplotlib' not in sys.modules"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert run.stdout.startswith(b"best value")


def test_what_is_no_result_has_no_report(tmp_path):
    with pytest.raises(hk.InputError, match=r"expected a result.* not a dict"):
        hk.write_report({}, tmp_path)

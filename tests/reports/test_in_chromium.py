"""Each page in a real browser, beside a script that says what the browser made of it."""

import html
import json
import re
import subprocess

import numpy as np
import pandas as pd
import pytest

import heurika as hk

pytestmark = pytest.mark.browser

INSPECTOR = """<iframe src="report.html" width="{width}" height="900" onload="
    const page = this.contentDocument;
    document.querySelector('pre').textContent = JSON.stringify({{
        verdict: page.querySelector('.verdict').textContent,
        drawn: [...page.images].map(image => image.naturalWidth > 0),
        markup: page.querySelectorAll('script, i').length,
        row: page.querySelector('tbody tr')?.offsetHeight,
        overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    }})"></iframe><pre></pre>"""
CHROMIUM = [
    *("chromium", "--headless", "--no-sandbox", "--disable-background-networking"),
    *("--allow-file-access-from-files", "--dump-dom"),
]


def check(folder, verdict, width, profile):
    inspector = folder / "inspector.html"
    inspector.write_text(INSPECTOR.format(width=width))
    command = [*CHROMIUM, f"--user-data-dir={profile}", inspector.as_uri()]
    page = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120).stdout
    seen = json.loads(html.unescape(re.search("<pre>(.*)</pre>", page)[1]))
    assert verdict in seen["verdict"]
    assert seen["drawn"] == [True] * len(list(folder.glob("*.svg")))
    assert (seen["markup"], seen["overflow"]) == (0, 0)
    return seen


@pytest.mark.parametrize("width", [390, 1280])
def test_a_report_shows_every_figure_and_fits_the_window(reported, kind, width, tmp_path):
    result, folder = reported(kind)
    check(folder, result.verdict, width, tmp_path)


def test_the_page_of_a_benchmark_does_too(tmp_path):
    result = hk.benchmark(["de", "pso"], "engineering", runs=3, budget=300)
    hk.write_benchmark(result, tmp_path / "out")
    check(tmp_path / "out", result.verdict, 1280, tmp_path / "profile")


def test_a_wide_table_does_not_squeeze_its_sentences_into_tall_rows(tmp_path):
    lab = pd.DataFrame(np.random.default_rng(0).random((8, 12))).add_prefix("temperature_")
    plan = hk.suggest(lab, maximize="temperature_0", count=1, seed=0)
    hk.write_report(plan, tmp_path / "out")
    assert check(tmp_path / "out", plan.verdict, 1280, tmp_path / "profile")["row"] < 100

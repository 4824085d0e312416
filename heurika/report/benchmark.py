"""The report of a benchmark: one page, and its tables and figures as files."""

import io
import json
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from heurika.bench.centre_bias import CASES, LEAD, MOST_EXCEPTIONS
from heurika.bench.results import Benchmark
from heurika.bench.statistics import ALPHA
from heurika.datasets.writing import claim_outputs, write_csv
from heurika.report import benchmark_figures as figures
from heurika.report.benchmark_tables import latex, medians, paper_tables
from heurika.report.page import MOST_ROWS, Block, Page, Picture, Section
from heurika.report.style import render

_TABLES = ("summary", "ranks", "comparisons", "tests", "centre-bias")
_FIGURES = {
    "critical-difference": (
        figures.critical_difference_figure,
        "Mean ranks. A bar joins optimizers that the test does not tell apart.",
    ),
    "targets": (
        figures.targets_figure,
        "The share of targets reached, over all problems and runs. A problem has 51: errors from "
        "100 to 1e-8 or, if its optimum is unknown, four decades towards the best value found.",
    ),
    "convergence": (
        figures.convergence_figure,
        "The median over the runs, in a band between the quartiles, down to the last target, on "
        f"up to {figures.MOST_PANELS} problems.",
    ),
}
FILES = (
    *("report.html", "settings.json", "runs.csv"),
    *(f"{stem}.{kind}" for stem in _TABLES for kind in ("csv", "tex")),
    *(f"{stem}.{kind}" for stem in _FIGURES for kind in ("svg", "pdf")),
)


def write_benchmark(result: Benchmark, folder: str | Path, *, force: bool = False) -> None:
    """Write ``report.html``, tables as CSV and LaTeX, figures as SVG and PDF, and the settings.

    >>> import heurika as hk
    >>> result = hk.benchmark(["de", "pso"], "engineering")  # doctest: +SKIP
    >>> write_benchmark(result, "results")  # doctest: +SKIP
    """
    claim_outputs(folder, FILES, force)
    for name, content in contents(result):
        Path(folder, name).write_bytes(content)


def contents(result: Benchmark) -> Iterator[tuple[str, bytes]]:
    """The name and the bytes of each file."""
    yield "settings.json", (json.dumps(result.settings, indent=2) + "\n").encode()
    yield "runs.csv", _csv(result.runs)
    for stem, table in paper_tables(result).items():
        yield f"{stem}.csv", _csv(table)
        yield f"{stem}.tex", latex(table).encode()
    pictures = {stem: Picture(draw(result), caption) for stem, (draw, caption) in _FIGURES.items()}
    for stem, picture in pictures.items():
        yield f"{stem}.svg", picture.svg
        picture.figure.set_layout_engine("none")  # it is laid out now, which is half the work
        yield f"{stem}.pdf", render(picture.figure, "pdf")
    yield "report.html", _page(result, pictures).html().encode()


def _csv(table: pd.DataFrame) -> bytes:
    stream = io.StringIO()
    write_csv(table, stream)
    return stream.getvalue().encode()


def _page(result: Benchmark, pictures: dict[str, Picture]) -> Page:
    settings = result.settings
    errors = (
        "An error is a run's best feasible value less the known optimum, or the value itself where "
        "none is known. A run with nothing feasible has an infinite error, and is left out of the "
        "mean and the standard deviation. In ranks and tests, errors below 1e-8 count as 0."
    )
    bias = (
        "Three functions, each with its optimum at the centre, shifted, and near a corner; the "
        "figures are geometric means of the errors. An optimizer is biased if its error at the "
        f"centre is {LEAD} times smaller than both others in {len(CASES) - MOST_EXCEPTIONS} of "
        f"{len(CASES)} cases. The cases end once that is out of reach."
    )
    sections = [
        Section("Ranks and tests", [pictures["critical-difference"], *_tests(result)]),
        Section("Centre bias", [bias, result.centre_bias]),
        Section("Convergence", [pictures["targets"], pictures["convergence"]]),
        Section("Median errors", [errors, *_whole(medians(result))]),
        Section("Every problem", _whole(result.summary)),
        Section("To repeat it", _provenance(result)),
    ]
    facts = {
        "optimizers": len(result.optimizers),
        "problems": len(result.problems),
        "runs of each": settings["runs"],
    }
    title = f"Benchmark on {settings['suite']}" if settings["suite"] else "Benchmark"
    verdict = " ".join([result.verdict, *result.cautions])
    return Page(title, verdict, sections, facts, "caution" if result.cautions else "neutral")


def _tests(result: Benchmark) -> list[Block]:
    if len(result.optimizers) == 1:
        return []
    friedman = "Friedman's test gives χ² = {:.4g} and p = {:.2g}."
    return [
        *([friedman.format(*result.friedman)] if result.friedman else []),
        "Wins, ties and losses count problems, by Wilcoxon's signed-rank test of the paired runs. "
        "The effect is Vargha and Delaney's A, the chance that a run beats one of the rival's, "
        "averaged over the problems. The p is that of the same test across problems, on the "
        "relative differences of the medians. Each test is two-sided at the level "
        f"{ALPHA}, with Holm's correction for the number of pairs.",
        *_whole(result.comparisons),
    ]


def _provenance(result: Benchmark) -> list[Block]:
    settings = result.settings
    optimizers = {name: json.dumps(o["settings"]) for name, o in settings["optimizers"].items()}
    problems = pd.DataFrame.from_dict(settings["problems"], orient="index").drop(columns="function")
    versions = {name: " and ".join(used) for name, used in settings["versions"].items()}
    return [
        f"The seed is {settings['seed']}. The seed of each run follows from it, is the same for "
        "every optimizer, and is listed in runs.csv.",
        pd.Series(optimizers, name="settings").rename_axis("optimizer").to_frame(),
        *_whole(problems.rename_axis("problem")),
        pd.Series(versions, name="version").rename_axis("software").to_frame(),
    ]


def _whole(table: pd.DataFrame) -> list[Block]:
    """A table in as many parts as the page needs to show every row."""
    return [table.iloc[first : first + MOST_ROWS] for first in range(0, len(table), MOST_ROWS)]

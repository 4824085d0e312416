"""The page of a benchmark."""

import json
from functools import partial
from typing import Any

import pandas as pd

from heurika.bench.centre_bias import BIAS_FACTOR, CASES, MOST_EXCEPTIONS
from heurika.bench.results import Benchmark
from heurika.core.wording import listed
from heurika.reports.benchmark import figures, files, method, tables
from heurika.reports.page import MOST_ROWS, Block, Detail, Page, Picture, Quotation, Section

_PAIRS = (
    "Wins, ties and losses count problems. The effect is the chance that a run beats one of the "
    "rival's, averaged over the problems, and p is that of the test across problems."
)
_BIAS = (
    "Three functions, each with its optimum at the centre, shifted, and near a corner; the figures "
    "are geometric means of the errors. An optimizer is biased if its error at the centre is "
    f"{BIAS_FACTOR} times smaller than both others in {len(CASES) - MOST_EXCEPTIONS} of "
    f"{len(CASES)} cases."
)


def page(result: Benchmark) -> Page:
    setup, pictures = result.setup, list(figures.pictures(result.in_print))

    def drawn(*kinds: str) -> list[Picture]:
        return [each for kind in kinds for each in pictures if each.name.startswith(kind)]

    friedman = f" (Friedman's p = {result.friedman[1]:.2g})" if result.friedman else ""
    pairs = [Detail(lambda: [_PAIRS]), *_whole(result.comparisons)] * bool(result.pairs)
    bias = result.centre_bias.filter(["centre", "shifted", "corner", "biased"])
    untested = listed(name for name in result.optimizers if name not in result.biases)
    left_out = untested and f"Not tested: {untested}. --centre-bias tests all that take reals."
    biases = [Detail(lambda: [_BIAS]), bias, left_out] * bool(result.biases)
    sections = [
        Section(f"Ranks{friedman}", [*drawn("critical"), result.standings]),
        Section("Pairs (Wilcoxon's test, Holm-corrected)", pairs),
        Section("Method", [Detail(partial(_method, result))]),
        Section("Sensitivity", drawn("sensitivity")),
        _errors(result, *drawn("box", "fronts")),
        *(_errors(result.by(name)) for name in result.measures if name != result.measure),
        Section("Convergence", drawn("targets", "convergence", "logs")),
        Section("Best designs", [Detail(partial(_designs, result))]),
        Section("Centre bias (errors, by the place of the optimum)", biases),
        Section("Complexity", [Detail(lambda: _pieces(result.complexity))]),
        Section("Every problem", [Detail(lambda: _pieces(result.summary))]),
        Section("To repeat it", [Detail(partial(_provenance, result))]),
    ]
    counts = len(result.optimizers), len(result.problems), setup.runs
    return Page(
        f"Benchmark on {setup.suite}" if setup.suite else "Benchmark",
        result.verdict,
        sections,
        dict(zip(("optimizers", "problems", "runs of each"), counts, strict=True)),
        "caution" if result.cautions else "neutral",
        warnings=result.cautions,
        data=partial(_data, result),
        files=lambda: dict(files.contents(result, pictures)),
    )


def _data(result: Benchmark) -> dict[str, Any]:
    friedman = result.friedman
    return {
        "winner": result.winner,
        "cautions": result.cautions,
        "measure": result.measure,
        "ranks": result.ranks.to_dict(),
        "budget_used": result.budget_used.to_dict(),
        "friedman": friedman and {"statistic": friedman[0], "p": friedman[1]},
        "comparisons": result.comparisons.to_dict("records"),
        "summary": result.summary.reset_index().to_dict("records"),
        "measures": tables.measures(result).to_dict("records"),
        "centre_bias": result.centre_bias.to_dict("index"),
        "gain": result.gain,
        "settings": result.settings,
    }


def _errors(result: Benchmark, *pictures: Picture) -> Section:
    """The typical errors, with a row a problem and a column an optimizer."""
    column, kind = ("median", "Median") if result.baselines is None else ("mean", "Pooled")
    typical = result.summary[column].to_numpy().reshape(result.errors.shape[:2])
    table = pd.DataFrame(typical, pd.Index(result.problems, name="problem"), result.optimizers)
    if result.baselines is not None:
        each = zip(result.entries, result.baselines, strict=True)
        table[f"({result.baseline})"] = [entry.summary(runs)["mean"] for entry, runs in each]
    title = f"{kind} {result.measure} of {result.setup.runs} runs"
    return Section(title, [*_whole(table), *pictures])


def _method(result: Benchmark) -> list[Block]:
    paragraph, references = method.as_text(result)
    return [Quotation(paragraph), *references]


def _designs(result: Benchmark) -> list[Block]:
    return [block for problem, table in result.designs.items() for block in (problem, table.T)]


def _provenance(result: Benchmark) -> list[Block]:
    setup = result.setup
    optimizers = {name: json.dumps(entry.settings) for name, entry in setup.optimizers.items()}
    problems = {
        name: {"dimensions": e.dimensions, "budget": e.budget, "optimum": e.instances[0].optimum}
        for name, e in setup.problems.items()
    }
    versions = [" and ".join(used) for used in setup.versions.values()]
    return [
        "The seed of each run is the same for every optimizer, and is listed in runs.csv.",
        {"optimizer": list(optimizers), "settings": list(optimizers.values())},
        *_pieces(pd.DataFrame.from_dict(problems, orient="index").rename_axis("problem")),
        {"software": list(setup.versions), "version": versions},
    ]


def _whole(table: pd.DataFrame) -> list[Block]:
    """A table, and for the report the rows that it would leave out."""
    return [table, Detail(lambda: _pieces(table)[1:])]


def _pieces(table: pd.DataFrame) -> list[Block]:
    return [table.iloc[first : first + MOST_ROWS] for first in range(0, len(table), MOST_ROWS)]

"""The tables of a benchmark: as data, and as papers print them."""

import json
import re
from collections.abc import Iterator
from itertools import count

import numpy as np
import pandas as pd

from heurika.bench.fronts import REFERENCE
from heurika.bench.results import Benchmark, curve_table
from heurika.bench.run import SELECTION_SCORE
from heurika.bench.setup import ProblemEntry
from heurika.bench.statistics import ALPHA
from heurika.core.arrays import Floats
from heurika.core.wording import listed
from heurika.reports.benchmark import latex
from heurika.reports.benchmark.latex import Markup

#: A design with more variables and constraints is left to designs.csv.
MOST_QUANTITIES = 30
_MARKS = {"win": "+", "tie": "=", "loss": "-"}
_QUALIFIED = {
    SELECTION_SCORE: ", which flatters the model,",
    "hypervolume": f", up to {REFERENCE} in each scaled objective,",
}


def data(result: Benchmark) -> dict[str, pd.DataFrame]:
    """Every table that has a CSV file, by its stem."""
    designs = [
        (problem, *place, value)
        for problem, table in result.designs.items()
        for place, value in table.astype(object).stack().dropna().items()
    ]
    logs = [(*column, *row) for column, medians in result.logs.items() for row in medians.items()]
    return {
        "runs": result.runs,
        "solutions": result.solutions.map(json.dumps).reset_index(),
        "summary": result.summary.reset_index(),
        "ranks": result.standings.reset_index(),
        "comparisons": result.comparisons,
        "tests": result.tests,
        "centre-bias": result.centre_bias.reset_index(),
        "measures": measures(result),
        "curves": curve_table(result).reset_index(),
        "logs": pd.DataFrame(logs, columns=["figure", "optimizer", "share of budget", "median"]),
        "designs": pd.DataFrame(designs, columns=["problem", "optimizer", "quantity", "value"]),
        "complexity": result.complexity,
        "sensitivity": result.sensitivity,
    }


def measures(result: Benchmark) -> pd.DataFrame:
    """The summary of each measure."""
    each = {name: result.by(name).summary for name in result.measures}
    return pd.concat(each, names=["measure"]).reset_index() if each else pd.DataFrame()


def printed(result: Benchmark) -> Iterator[tuple[str, str]]:
    """The tables of a paper's experimental section, after the stem of their file."""
    if facts := [
        {"problem": name, **e.facts} for name, e in result.setup.problems.items() if e.facts
    ]:
        yield _plain("problems", "The problems.", pd.DataFrame(facts))
    for suffix, place, part in result.parts():
        yield _means(f"errors{suffix}", part, place)
        numbers = count(1)
        for name in (each for each in part.measures if each != part.measure):
            stem = name if name == "hypervolume" else f"measure-{next(numbers)}"
            yield _means(stem + suffix, part.by(name), place)
    if result.pairs:
        caption, ranks = "Mean ranks; 1 is best.", result.standings.reset_index()
        if result.friedman:
            caption += " Friedman's test gives χ² = {:.4g} and p = {:.2g}.".format(*result.friedman)
        if "CEC score" in ranks:
            ranks["CEC score"] = ranks["CEC score"].map("{:,.1f}".format)
            caption += (
                " The CEC score counts the rivals' runs that an optimizer's runs beat, by error "
                "or, where both found the optimum, by speed."
            )
        yield _plain("ranks", caption, ranks)
        pairs = result.comparisons.drop(columns=["optimizer"] * bool(result.control))
        caption = f"{result.control} against each rival. " * bool(result.control) + (
            "Problems won, tied and lost; Vargha and Delaney's A, the chance that a run beats one "
            "of the rival's; and Wilcoxon's test across problems, after Holm's correction."
        )
        yield _plain("comparisons", caption, pairs.rename(columns={"effect": "A"}))
    if designs := "".join(_designs(result)):
        yield "designs", designs
    if len(times := result.complexity):
        caption = (
            f"Complexity, in seconds. T0 is the time of {times['rounds'].max():,} rounds of CEC's "
            f"test loop, T1 that of evaluating the function {times['evaluations'].max():,} times, "
            "and T2 that of a whole run of as many evaluations, as means of five runs."
        )
        times = times.drop(columns=["evaluations", "rounds"]).rename(columns={"dimensions": "D"})
        yield _plain("complexity", caption, times)


def appended(result: Benchmark) -> Iterator[tuple[str, str]]:
    """The tables for an appendix."""
    caption = f"The {result.measure} of each optimizer on each problem."
    yield _plain("summary", caption, result.summary.reset_index())
    caption = "Wilcoxon's test of the paired runs on each problem, after Holm's correction."
    yield _plain("tests", caption, result.tests)
    caption = "Errors with the optimum at the centre, shifted, and near a corner."
    yield _plain("centre-bias", caption, result.centre_bias.reset_index())


def _plain(stem: str, caption: str, frame: pd.DataFrame) -> tuple[str, str]:
    header = [name if name == "p" else name[:1].upper() + name[1:] for name in frame]
    return stem, latex.table(stem, caption, [header, *frame.itertuples(index=False)], narrow=6)


def _means(stem: str, result: Benchmark, place: str) -> tuple[str, str]:
    """A row a problem and a column an optimizer, with marks against the control or the first."""
    entries, first = result.entries, result.control or result.optimizers[0]
    cells = np.array(list(map(_cells, result.errors, entries)), object)
    outcomes = result.tests[result.tests["optimizer"] == first].set_index("rival")["outcome"]
    columns = [["Problem", *(entry.name for entry in entries), Markup("$+$/$=$/$-$"), "Mean rank"]]
    for name in sorted(result.optimizers, key=first.__ne__):
        column, counts = cells[:, result.optimizers.index(name)], ""
        if name != first:
            marks = [_MARKS[outcome] for outcome in outcomes[[name]]]
            column = column + [rf"\makebox[1.2em][r]{{${mark}$}}" for mark in marks]
            counts = "/".join(str(marks.count(mark)) for mark in _MARKS.values())
        columns.append([_heading(name), *map(Markup, column), counts, f"{result.ranks[name]:.2f}"])
    what = result.measure + place + _QUALIFIED.get(result.measure, "")
    caption = f"Mean ± standard deviation of the {what} over {result.setup.runs} runs."
    caption += " The mean of an RMSE is pooled over the rows." * any(e.power == 2 for e in entries)
    if result.pairs:
        caption += (
            f" The best mean is in bold. {first} is significantly better (+), not shown "
            f"to differ (=) or significantly worse (−) by Wilcoxon's test at the level {ALPHA}"
            + ", and by the corrected t-test" * any(entry.held_out for entry in entries)
            + (", with Holm's correction." if len(result.pairs) > 1 else ".")
        )
    for name in dict.fromkeys(e.ranked_by for e in entries if not e.ranked_by_optimum):
        those = [e.name for e in entries if e.ranked_by == name and not e.ranked_by_optimum]
        if len(those) < len(entries):
            given = name or "optimum is unknown, and the value itself"
            caption += f" For {listed(those)} the {given} is given."
    if result.baselines is not None:  # a further column, which takes no part in the tests
        caption += f" The last column is that of predicting by {result.baseline}."
        baselines = [Markup(cell) for (cell,) in map(_cells, result.baselines[:, None], entries)]
        columns.append([result.baseline.capitalize(), *baselines, "", ""])
    if not np.isfinite(result.errors).all():
        caption += " Where some runs found nothing feasible, the others are counted in brackets."
    rows = list(zip(*columns, strict=True))
    footer = rows[-2:] * bool(result.pairs)
    return stem, latex.table(stem, caption, rows[:-2], footer, narrow=2, most=5)


def _cells(errors: Floats, entry: ProblemEntry) -> list[str]:
    """Values with no optimum taken off need more digits. The best has the most feasible runs."""
    brief = entry.held_out and not entry.baseline and entry.ranked_by != SELECTION_SCORE
    digits = ".4G" if brief else ".6G"  # a count of features or a fitness needs few
    form = ".4f" if entry.sign < 0 else ".2E" if entry.ranked_by_optimum else digits
    cells, merits = [], []
    for each in map(entry.summary, errors):
        mean, std = format(each["mean"], form), float(f"{np.nan_to_num(each['std']):.3g}")
        feasible = f" ({each['feasible']})" * (each["feasible"] < errors.shape[1])
        cell = rf"{mean}\,$\pm$\,{std:{form}}{feasible}".replace("-", "$-$")
        cells.append(cell if each["feasible"] else "none feasible")
        merits.append((-each["feasible"], entry.sign * float(mean)))
    best = min(merits) if len(errors) > 1 and min(merits)[0] else None
    return [rf"\textbf{{{c}}}" if m == best else c for c, m in zip(cells, merits, strict=True)]


def _designs(result: Benchmark) -> Iterator[str]:
    for number, (problem, designs) in enumerate(result.designs.items(), start=1):
        # The lowest selection score of all is the luckiest split's.
        if designs.shape[1] > MOST_QUANTITIES or SELECTION_SCORE in designs:
            continue
        caption = f"The best feasible design of each optimizer for {problem}."
        caption += " A constraint g holds where it is at most 0." * ("g1(x)" in designs)
        *rows, value = [_design_row(*row) for row in designs.astype(object).T.itertuples()]
        header = ["", *map(_heading, designs.index)]
        yield latex.table(f"design-{number}", caption, [header, *rows], [value], narrow=3, most=10)


def _design_row(quantity: str, *values: object) -> list[str]:
    """Variables have digits enough to be tried again."""
    digits = 3 if re.fullmatch(r"[gh]\d+\(x\)", quantity) else 8
    whole = all(isinstance(v, float) and v.is_integer() and abs(v) < 1e8 for v in values)
    return [quantity, *(Markup(f"${v:.0f}$" if whole else latex.cell(v, digits)) for v in values)]


def _heading(name: str) -> Markup:
    """With its settings on a second line."""
    first, _, settings = latex.text(name).partition(" (")
    return Markup(rf"\shortstack{{{first} \\ ({settings}}}" if settings else first)

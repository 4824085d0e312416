"""The files of a benchmark's report."""

import io
import json
import re
import zipfile
from collections.abc import Iterator
from typing import Any

import numpy as np

from heurika.bench.results import Benchmark
from heurika.bench.run import checkpoints
from heurika.datasets.writing import as_csv
from heurika.reports.benchmark import latex, method, tables
from heurika.reports.page import Picture
from heurika.reports.style import COLUMN, render

_PREAMBLE = r"""% In the preamble: \usepackage{booktabs,graphicx} \graphicspath{{this-folder/}}
% Then \input{this-folder/section}, and add this-folder/references to \bibliography.
\suppressfloats[t]"""


def contents(result: Benchmark, pictures: list[Picture]) -> Iterator[tuple[str, bytes | str]]:
    """The name and the content of each file but the HTML page."""
    yield "settings.json", json.dumps(result.settings, indent=2) + "\n"
    for stem, table in tables.data(result).items():
        if not table.empty or stem in ("comparisons", "tests", "centre-bias"):
            yield f"{stem}.csv", as_csv(table)
    printed = dict(tables.printed(result.in_print))
    for stem, text in *printed.items(), *tables.appended(result.in_print):
        yield f"{stem}.tex", latex.PACKAGES + text
    floats = list(printed.values())
    for picture in pictures:
        yield f"{picture.name}.svg", picture.svg
        yield f"{picture.name}.pdf", render(picture.figure, "pdf")
        wide = picture.figure.get_figwidth() > COLUMN
        floats.append(latex.figure(picture.name, picture.caption, wide))
    done, bibliography = method.as_latex(result)
    found = f"{latex.contents(''.join(floats))} {latex.prose(method.findings(result.in_print))}"
    prose = [r"\begin{sloppypar}", done, "", found, r"\end{sloppypar}"]  # names can be long
    yield "section.tex", "\n".join([_PREAMBLE, *prose, "", *floats])
    yield "references.bib", bibliography
    yield "iohanalyzer.zip", ioh_archive(result)


def ioh_archive(result: Benchmark) -> bytes:
    """The curves as IOHanalyzer reads them. The same results always give the same bytes."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for j, optimizer in enumerate(result.optimizers):
            folder = f"{j + 1}-{re.sub(r'[^A-Za-z0-9]+', '-', optimizer)[:40]}"
            for name, text in _ioh_logs(result, j):
                archive.writestr(zipfile.ZipInfo(f"{folder}/{name}"), text, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def _ioh_logs(result: Benchmark, j: int) -> Iterator[tuple[str, str]]:
    name, optimizer = list(result.setup.optimizers.items())[j]
    numbers = _ioh_numbers([entry.name for entry in result.setup.problems.values()])
    functions: dict[int, dict[str, Any]] = {}
    for problem, entry in result.setup.problems.items():
        number, steps = numbers[entry.name], checkpoints(entry.budget)
        path = f"data_f{number}/IOHprofiler_f{number}_DIM{entry.dimensions}.dat"
        lines, runs = [], []
        each = result.curves[problem][j], result.records[problem][j], result.setup.repeats(problem)
        for errors, run, (instance, _) in zip(*each, strict=True):
            # The format has no infinity, so a run with nothing feasible has the largest number.
            errors, used = np.nan_to_num(errors), np.minimum(steps, run.evaluations)
            better = np.flatnonzero(np.r_[True, errors[1:] < errors[:-1]])
            rows = dict(zip(used[better].tolist(), errors[better].tolist(), strict=True))
            best = {"evals": max(rows), "y": float(errors[-1]), "x": []}
            rows[run.evaluations] = float(errors[-1])
            lines += ["evaluations raw_y", *(f"{step} {error!r}" for step, error in rows.items())]
            runs.append({"instance": instance.number, "evals": run.evaluations, "best": best})
        yield path, "\n".join([*lines, ""])
        header = {
            "version": "0.3.18",
            "suite": entry.suite or "unknown_suite",
            "function_id": number,
            "function_name": entry.name,
            "maximization": False,
            "algorithm": {"name": name, "info": optimizer.label},
            "attributes": ["evaluations", "raw_y"],
            "scenarios": [],
        }
        scenario = {"dimension": entry.dimensions, "path": path, "runs": runs}
        functions.setdefault(number, header)["scenarios"].append(scenario)
    for number, function in functions.items():
        yield f"IOHprofiler_f{number}.json", json.dumps(function)


def _ioh_numbers(names: list[str]) -> dict[str, int]:
    """The numbers in their names, if those tell them apart, and else their positions."""
    own = {name: int(match[0]) for name in names if (match := re.search(r"\d+", name))}
    distinct = len(set(own.values())) == len(set(names))
    return own if distinct else {name: n for n, name in enumerate(dict.fromkeys(names), start=1)}

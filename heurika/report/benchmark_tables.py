"""The tables of a benchmark, and their form for LaTeX."""

import math
from numbers import Integral
from typing import Any

import pandas as pd

from heurika.bench.results import Benchmark

_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {character: "{" + character + "}" for character in "[*"}  # which \\ would take as its own
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " ", "\r": " "}
)


def paper_tables(result: Benchmark) -> dict[str, pd.DataFrame]:
    """The tables that a paper prints, by the stem of their file."""
    return {
        "summary": result.summary.reset_index(),
        "ranks": result.ranks.reset_index(),
        "comparisons": result.comparisons,
        "tests": result.tests,
        "centre-bias": result.centre_bias.reset_index(),
    }


def medians(result: Benchmark) -> pd.DataFrame:
    """The median errors, with a row a problem and a column an optimizer."""
    wide = result.summary["median"].unstack()
    return wide.loc[result.problems, result.optimizers].rename_axis(columns=None)


def latex(table: pd.DataFrame) -> str:
    r"""A table for the packages booktabs and longtable, in which all text stays text.

    >>> print(latex(pd.DataFrame({"name": ["50%"], "error": [1.5e-7]})).splitlines()[-3])
    50\% & $1.50 \times 10^{-7}$ \\
    """
    alignment = "".join("r" if dtype.kind in "iuf" else "l" for dtype in table.dtypes)
    header, *rows = (
        " & ".join(map(_cell, row)) + r" \\"
        for row in (table.columns, *table.itertuples(index=False))
    )
    head = [r"% \usepackage{booktabs,longtable}", rf"\begin{{longtable}}{{{alignment}}}"]
    body = [r"\toprule", header, r"\midrule", r"\endhead", *rows, r"\bottomrule"]
    return "\n".join([*head, *body, r"\end{longtable}", ""])


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return value.translate(_ESCAPES)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral) or value == 0:
        return f"${int(value)}$"
    if not math.isfinite(value):
        return "--" if math.isnan(value) else r"$\infty$"
    digits, _, exponent = f"{value:#.3g}".partition("e")
    power = rf" \times 10^{{{int(exponent)}}}" if exponent else ""
    return f"${digits.removesuffix('.')}{power}$"

"""The pages of a table, and of what `describe` found in it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from heurika.core.transforms import spans_decades
from heurika.core.wording import listed, with_unit
from heurika.datasets.description import Description
from heurika.datasets.table import Table, as_codes
from heurika.reports.page import Page, Section, picture
from heurika.reports.style import BLUE, dots, name_levels, panel_figure, plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FIRST_ROWS, MOST_PANELS, MOST_DOTS, MOST_LEVELS = 5, 9, 5000, 12
#: A description lists so many values of a category, and so many descriptors of formulas.
MOST_VALUES, MOST_MADE = 20, 5


def page(table: Table) -> Page:
    target, (rows, descriptors) = _target(table), table.X.shape
    head = table.X.head(FIRST_ROWS).copy()
    head.insert(0, target, np.asarray(table.y)[:FIRST_ROWS], allow_duplicates=True)
    facts = {"rows": f"{rows:,}", "descriptors": f"{descriptors:,}"}
    if table.groups is not None:
        facts["groups"] = f"{table.groups.nunique():,}"
    sections = [Section("The first rows", [head, _descriptors(table) if table.X.size else None])]
    return Page("Table", f"The target is {target}.", sections, facts).about(table)


def description_page(found: Description) -> Page:
    statistics, target = found.statistics, found.target
    strengths = statistics.loc[list(found.made), "cc"].abs()
    hidden = strengths.sort_values(ascending=False, kind="stable").index[MOST_MADE:]
    weaker = f"{len(hidden)} more of the formulas' descriptors have a weaker CC; --json has all."
    numbers = statistics.drop(hidden).rename(columns={"cc": "CC"}).rename_axis(None)
    tallies = {
        "column": list(found.categories),
        "values": [
            listed((f"{level} ({count:,})" for level, count in counts.items()), MOST_VALUES)
            for counts in found.categories.values()
        ],
    }
    descriptors = len({*statistics.index, *found.categories} - {target})
    return Page(
        f"Statistics of {target} and its descriptors",
        f"{found.rows:,} rows and {descriptors:,} descriptor{'s' * (descriptors != 1)}.",
        [
            Section("Numbers", [numbers.rename(index=str), weaker if len(hidden) else None]),
            Section("Categories", [tallies] if found.categories else []),
        ],
        tone="caution" if found.warnings else "neutral",
        warnings=found.warnings,
        data=lambda: {
            "rows": found.rows,
            "columns": statistics.to_dict("index"),
            "target": target,
            "units": found.units,
            "categories": found.categories,
        },
    )


@picture("descriptors")
def _descriptors(table: Table) -> Figure:
    """The target against each descriptor, the most correlated first."""
    step = 1 + len(table.X) // MOST_DOTS
    X, y = (
        table.X[::step].reset_index(drop=True),
        pd.Series(np.asarray(as_codes(table.y), float)[::step]),
    )
    numeric = X.select_dtypes("number", exclude="timedelta").columns
    with np.errstate(invalid="ignore", divide="ignore"):  # a constant has no correlation
        strength = X[numeric].rank().corrwith(y.rank()).abs()
        for name in X.columns.drop(numeric):
            X[name] = _common_levels(X[name])
            strength[name] = y.rank().groupby(X[name]).transform("mean").corr(y.rank())
    names = strength.sort_values(ascending=False, kind="stable").index[:MOST_PANELS]
    figure, panels = panel_figure(len(names), height=1.9)
    for axes, name in zip(panels, names, strict=True):
        if name in numeric:
            x = X[name].to_numpy(float, na_value=np.nan)
            axes.locator_params(axis="x", nbins=4)
        else:
            codes, levels = pd.factorize(X[name], sort=True)
            x = codes + np.random.default_rng(0).uniform(-0.2, 0.2, len(y))
            name_levels(axes.xaxis, levels)
        axes.scatter(x, y, color=BLUE, **dots(len(y)))
        axes.set_xlabel(plain(with_unit(name, table.units), 28))
        if table.y.dtype == "category":
            name_levels(axes.yaxis, table.y.cat.categories)
        elif spans_decades(y.dropna().to_numpy()):
            axes.set_yscale("log")
    figure.supylabel(plain(with_unit(_target(table), table.units), 24), size="medium")
    return figure


def _common_levels(cells: pd.Series) -> pd.Series:
    """The cells as text, with the rare ones as one level."""
    text = cells.astype(object).map(str).where(cells.notna(), "missing")
    return text.where(text.isin(text.value_counts().index[:MOST_LEVELS]), "other")


def _target(table: Table) -> str:
    return "y" if table.y.name is None else str(table.y.name)

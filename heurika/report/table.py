"""The summary and the figure of a table."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from heurika.core.transforms import spans_decades
from heurika.core.wording import with_unit
from heurika.datasets.table import Table
from heurika.report.fit_figures import name_levels, panel_figure
from heurika.report.page import Page, Picture, Section
from heurika.report.style import BLUE, dots, plain, styled

FIRST_ROWS, MOST_PANELS, MOST_DOTS, MOST_LEVELS = 5, 9, 5000, 12


def about_table(page: Page, table: Table) -> Page:
    """The page with a table's warnings at the top, and at the end how the table was read."""
    warnings = [*page.warnings, *table.warnings]
    tone = "caution" if warnings else page.tone
    return replace(page, warnings=warnings, notes=table.notes, tone=tone)


def summary(table: Table) -> Page:
    target, (rows, descriptors) = _target(table), table.X.shape
    head = table.X.head(FIRST_ROWS).copy()
    head.insert(0, target, np.asarray(table.y)[:FIRST_ROWS], allow_duplicates=True)
    facts = {"rows": f"{rows:,}", "descriptors": f"{descriptors:,}"}
    if table.groups is not None:
        facts["groups"] = f"{table.groups.nunique():,}"
    page = Page("Table", f"The target is {target}.", [Section("The first rows", [head])], facts)
    return about_table(page, table)


def pictures(table: Table) -> dict[str, Picture]:
    return {"descriptors": Picture(partial(_descriptors, table))} if table.X.size else {}


@styled
def _descriptors(table: Table) -> Figure:
    """The target against each descriptor, the most correlated first."""
    step = 1 + len(table.X) // MOST_DOTS
    X, y = table.X[::step].reset_index(drop=True), pd.Series(np.asarray(table.y, float)[::step])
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
            name_levels(axes, levels)
        axes.scatter(x, y, color=BLUE, **dots(len(y)))
        axes.set_xlabel(plain(with_unit(name, table.units), 28))
        if spans_decades(y.dropna().to_numpy()):
            axes.set_yscale("log")
    figure.supylabel(plain(with_unit(_target(table), table.units), 24), size="medium")
    return figure


def _common_levels(cells: pd.Series) -> pd.Series:
    """The cells as text, with the rare ones as one level."""
    text = cells.astype(object).map(str).where(cells.notna(), "missing")
    return text.where(text.isin(text.value_counts().index[:MOST_LEVELS]), "other")


def _target(table: Table) -> str:
    return "y" if table.y.name is None else str(table.y.name)

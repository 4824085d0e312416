"""The page of a model's predictions for the rows of a table, scored if those were measured."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from heurika.core.errors import InputError
from heurika.datasets.reading.headings import match, quoted_names
from heurika.datasets.reading.sheet import Sheet
from heurika.models.model import Model
from heurika.models.sweep import remarks
from heurika.reports.page import Page, Section
from heurika.reports.scores import in_words, telling
from heurika.surrogates.solvers.kernels import nearest
from heurika.tuning.metrics import CC, Scores, scores
from heurika.tuning.target_kinds import kind_of

#: Not predictions.csv, which tune writes, so that both can go to one folder.
PREDICTED = "predicted.csv"
MEASURED = "measured"


def table_page(model: Model, sheet: Sheet, level: float) -> Page:
    table, notes = _predictions(model, sheet, level)
    score, scored = _score(model, table, level)
    page = predictions_page(table, model.target, level, [*remarks(model, table, level), *scored])
    return replace(
        page,
        notes=notes,
        data=lambda: page.data() | {"rows": table.index, "score": score},
        files=lambda: {PREDICTED: table},
    )


def predictions_page(
    table: pd.DataFrame, target: str, level: float, remarks: Sequence[str]
) -> Page:
    """For rows that end in the columns of `Model.predict_interval`."""
    flags = [reason and f"outside: {reason}" for reason in table["reason"]]
    rows = table.iloc[:, :-1].copy()
    rows.isetitem(-1, flags)
    value = _place_of_value(table)
    rows.columns = [*table.columns[:value], target, *table.columns[value + 1 : -2], ""]
    rows = rows.rename_axis([name or " " for name in rows.index.names])  # else numbers are hidden
    return Page(
        f"Predictions of {target}",
        "\n".join(remarks),
        [Section("", [rows])],
        tone="caution" if table["outside"].any() else "neutral",
        data=lambda: {"predictions": table.to_dict("records"), "target": target, "level": level},
    )


def _place_of_value(table: pd.DataFrame) -> int:
    return int(np.flatnonzero(table.columns == "value")[-1])  # a user's column may have the name


def _predictions(model: Model, sheet: Sheet, level: float) -> tuple[pd.DataFrame, list[str]]:
    """The rows that can be predicted, each with its name and formula; and notes on the reading."""
    columns, notes = model.columns, list(sheet.notes)
    headings = (match(name, sheet.names) for name in columns.labels if name not in columns.levels)
    numeric = [name for name in headings if name is not None]
    sheet.check(numeric)
    rows = columns.select(sheet)
    table = model.predict_interval(model.without_target(sheet), level)
    kept = table["value"].notna().to_numpy(copy=True)
    if not kept.all():
        notes.append(f"Rows left out for having no formula: {quoted_names(sheet.rows[~kept])}.")
    censored = sorted({row for name in numeric for row in sheet.measured(name).censored})
    if censored and sheet.given.censored == "drop":
        kept[censored] = False
        notes.append(f"Rows left out for a limit or a range: {quoted_names(sheet.rows[censored])}.")
    if made := columns.formulas:
        heading = match(made.column, sheet.names)
        if heading not in (None, table.index.name):
            table.insert(0, made.column, sheet.text(heading))
    if (heading := match(model.target, sheet.names)) is not None and heading not in numeric:
        try:
            table.insert(_place_of_value(table), MEASURED, model.read_target(sheet, heading), True)
        except InputError as error:
            notes.append(f"The predictions are not scored: {error}.")
        points = model.domain.standardised(columns.encode(rows))
        distances, _ = nearest(model.domain.points, points, 1)
        if n := int((distances[kept] < 1e-6).sum()):
            notes.append(f"Of these rows, {n} are training rows, which flatter a model's score.")
    gaps = list(filter(columns.is_filled, rows.columns[rows[kept].isna().any()]))
    if gaps and model.fill is not None:
        notes.append(f"Gaps in {quoted_names(gaps)} were filled with the training rows' median.")
    return table[kept], notes


def _score(model: Model, table: pd.DataFrame, level: float) -> tuple[Scores | None, list[str]]:
    """The metrics and the intervals' ``coverage`` on the rows that were measured; and in words."""
    if MEASURED not in table or not len(rows := table[table[MEASURED].notna()]):
        return None, []
    error, (measured, predicted, inside) = (kind := kind_of(model)).error, kind.compared(rows)
    score = scores(measured, predicted, metric=error)
    if len(rows) < 3 and CC.name in score:  # two points always lie on a line
        score[CC.name] = None
    figures = in_words(score, telling(score, measured, error))
    said = [f"Against {len(rows):,} measured values: {figures}."]
    score["coverage"] = None
    if model.residuals is not None:
        score["coverage"] = float(np.mean(inside))
        said.append(f"The {100 * level:g}% {model.intervals_name} hold {sum(inside):,} of them.")
    return score, said

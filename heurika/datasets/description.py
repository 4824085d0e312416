"""`describe`: the statistics that open a paper, and what is wrong with a table."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from heurika.core.display import Displayable
from heurika.core.errors import InputError
from heurika.datasets.checks import correlation
from heurika.datasets.reading.sheet import Sheet
from heurika.datasets.reading.tables import typed_target
from heurika.datasets.table import Table, as_codes


@dataclass(frozen=True, eq=False, repr=False)
class Description(Displayable, page="table:description_page"):
    """``statistics`` has a row for the target and for each numeric descriptor.

    Its columns are ``mean``, ``std`` (of a sample), ``min``, ``max``, ``cc`` (with the target)
    and ``missing``. ``categories`` counts the values of each text column. ``units`` and
    ``made`` are the table's.
    """

    rows: int
    statistics: pd.DataFrame
    categories: dict[Hashable, dict[str, int]]
    warnings: tuple[str, ...]
    units: Mapping[Hashable, str]
    made: Sequence[Hashable]
    target: Hashable


def describe(X: Any, y: Any = None) -> Description:
    """Summarise a `Table`, or ``X`` and ``y``, and warn of constant, duplicate and leaking columns.

    >>> from heurika import load
    >>> describe(load("double-perovskites")).statistics.loc["field_T"].round(2).tolist()
    [5.96, 1.02, 5.0, 7.0, -0.39, 0.0]
    """
    table = X if isinstance(X, Table) else None
    if table is not None:
        X, y = table.X, table.y
    if y is None or np.shape(y) != (len(X),):
        raise InputError("describe needs a table from read_table, or X with one y for each row")
    frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(np.asarray(X)).add_prefix("x")
    target = "y" if getattr(y, "name", None) is None else y.name
    if target in frame.columns:
        raise InputError(f'the target "{target}" is also a column of X; take it out')
    frame = frame.reset_index(drop=True)
    cells = pd.Series(y, name=target).reset_index(drop=True)
    frame.insert(0, target, y := typed_target(cells, table.classes if table else None)[0])
    sheet = Sheet.of(frame)
    values = as_codes(y).to_numpy() if y.dtype == "category" else sheet.numbers(target)
    numeric = {n: sheet.numbers(n) for n in sheet.names if sheet.is_numeric(n)}
    # Only two classes have an order for a correlation.
    paired = values if target in numeric or y.nunique() == 2 else np.nan * values
    numbers = pd.DataFrame(numeric, copy=False).rename_axis(columns="column")
    statistics = pd.DataFrame({name: numbers.agg(name) for name in ("mean", "std", "min", "max")})
    statistics["cc"] = [correlation(each, paired) for each in numeric.values()]
    statistics["missing"] = numbers.isna().sum()
    texts = (name for name in sheet.names if name not in numeric)
    categories = {name: pd.Series(sheet.text(name)).value_counts().to_dict() for name in texts}
    if target in categories:  # a class may be written as a gap is
        categories[target] = y.dropna().map(str).value_counts().to_dict()
    if table is None:
        columns = {name: sheet.column(name) for name in sheet.names if name != target}
        table = Table(pd.DataFrame(columns, frame.index), pd.Series(values, name=target))
    return Description(
        len(frame), statistics, categories, table.warnings, table.units, table.made, target
    )

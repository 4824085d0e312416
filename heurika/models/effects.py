"""Partial dependence: the mean prediction as one descriptor is changed in many rows."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from heurika.core.surrogate import transform_of
from heurika.datasets.reading.sheet import Sheet
from heurika.models.explanation import typical_rows
from heurika.models.model import Model
from heurika.models.sweep import plain_rows

ROWS, STEPS, MOST_LEVELS = 40, 21, 12


def partial_dependence(model: Model, label: Hashable) -> pd.Series:
    """The partial dependence on one descriptor, by its values. A mixture keeps its total.

    The mean is taken on the scale on which the target is modelled.

    >>> import heurika as hk
    >>> X = pd.DataFrame({"a": [0, 1, 2, 3] * 2, "b": [0] * 4 + [2] * 4})
    >>> model = hk.tune("linear", X, 2 * X["a"] - X["b"], evaluate=False).model
    >>> partial_dependence(model, "b").round(9).to_dict()
    {0.0: 3.0, 2.0: 1.0}
    """
    columns, base = model.columns, typical_rows(model, ROWS).reset_index(drop=True)
    seen = columns.select(model.training)[[label]]
    if model.fill is not None:  # any other estimator may rely on the table's own types
        base, seen = (plain_rows(columns, Sheet.of(each)) for each in (base, seen))
    cells = seen[label].dropna()
    if label in columns.levels:
        values = cells[cells.isin(cells.value_counts().index[:MOST_LEVELS])].drop_duplicates()
        values = values.sort_values(key=lambda each: each.astype(str))
    else:
        values = cells.drop_duplicates().sort_values()
    if len(values) > STEPS and values.dtype.kind == "f":
        values = pd.Series(np.linspace(values.iloc[0], values.iloc[-1], STEPS))
    values = values.iloc[np.unique(np.linspace(0, len(values) - 1, STEPS).round().astype(int))]
    rows = base.loc[np.tile(base.index, len(values))]
    rows[label] = values.repeat(len(base)).array
    for parts in model.mixtures:
        if label in parts.labels:  # a slip in one row may exceed the total
            rows[label] = rows[label].clip(upper=parts.total)
            rows = parts.rebalanced(rows, [label])
    scale = transform_of(model.estimator)
    means = scale.apply(model.predict(rows)).reshape(len(values), -1).mean(axis=1)
    index = values.astype(str if label in columns.levels else float)
    return pd.Series(scale.undo(means), pd.Index(index, name=label), name=model.target)

"""From a user's file to a `Table`."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from heurika.core.errors import unknown
from heurika.datasets.table import Table


def read_table(
    source: Any,
    *,
    target: str | None = None,
    features: Sequence[str] | None = None,
    group: str | None = None,
    aside: Sequence[str] = (),
    return_X_y: bool = False,
) -> Any:
    """Read a plain CSV file."""
    frame = source if isinstance(source, pd.DataFrame) else pd.read_csv(source)
    for name in [target, group, *(features or ()), *aside]:
        if name is not None and name not in frame:
            raise unknown("column", name, frame.columns)
    text = [name for name in frame.select_dtypes(exclude="number") if name != group]
    frame = frame.set_index(text[0]) if text else frame.copy()
    groups = frame.pop(group) if group else frame.index.to_series() if text else None
    kept = frame[list(aside)] if aside else None
    X = frame.drop(columns=list(aside))
    y = X.pop(target or X.select_dtypes("number").columns[-1])
    X = X[list(features)] if features else X
    return (X, y) if return_X_y else Table(X, y, groups, aside=kept)

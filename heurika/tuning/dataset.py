"""The rows that a model is tuned on: checked, encoded, and linked into groups."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd

from heurika.core.arrays import Floats, Indices
from heurika.core.errors import InputError
from heurika.core.folds import Fold, take_rows
from heurika.core.surrogate import Surrogate, checked_weights
from heurika.datasets.reading.evidence import linked
from heurika.datasets.reading.tables import as_table, typed_target
from heurika.datasets.table import Table, as_codes
from heurika.models.columns import Columns, fill_values, impute
from heurika.surrogates.classifier import scorer_of
from heurika.surrogates.solvers.duplicates import distinct_rows
from heurika.tuning.metrics import Metric, Scores, check_metric, get_metric, scores
from heurika.tuning.target_kinds import Classes, Numbers

#: Nested folds need so many groups, and one of them should hold at most this share of the rows.
LEAST_GROUPS, LARGEST_GROUP = 3, 0.8


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows of a table, with how to divide them and to judge predictions of them.

    ``given`` is X as the user gave it, and ``matrix`` is X as numbers, NaN where one is missing.
    Rows with the same number in ``groups`` belong in one fold; ``labels`` are the user's groups.
    With a ``time``, folds go forward in it. ``table`` is the whole, with its notes and warnings.
    ``kind`` is that of the target, and for classes ``y`` holds their codes. ``cv`` is the user's.
    """

    given: Any
    matrix: Floats
    y: Floats
    weights: Floats | None
    groups: Indices
    labels: Any
    time: Floats | None
    columns: Columns
    target: str
    table: Table
    kind: Numbers
    cv: Any

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any,
        least_rows: int,
        groups: Any = None,
        sample_weight: Any = None,
        cv: object = None,
        classes: bool | None = None,
        metric: str | Metric | None = None,
    ) -> "Dataset":
        """Check a user's data. ``X`` may also be a `Table`, with no ``y``.

        The groups and the time of a bare X are looked for, unless ``cv`` is a splitter or folds.
        """
        if isinstance(X, Dataset):
            return X
        table = X if isinstance(X, Table) else None
        if table:
            X, y = table.X, table.y if y is None else y
        if y is None:
            raise InputError("the target y is missing; give X and y, or a table from read_table")
        X = X if isinstance(X, pd.DataFrame) else np.asarray(X)
        if X.shape[1:] == (0,):
            raise InputError("X has no descriptors; read_table(..., formula=COLUMN) can make some")
        if X.ndim != 2:
            raise InputError(f"X needs a row a sample and a column a descriptor, not {X.shape}")
        if len(X) < least_rows:
            raise InputError(f"too few rows: {len(X)}, and this needs at least {least_rows}")
        columns = Columns.learn(X)
        matrix = columns.encode(X)
        weights = None if sample_weight is None else checked_weights(sample_weight, len(X))
        series, notes = _checked_target(
            y, X, table.classes if table and classes is None else classes
        )
        target, y = str(series.name), as_codes(series).to_numpy()
        kind = Classes.of(series) if series.dtype == "category" else Numbers()
        kind = kind.judged_by(get_metric(metric or kind.error))
        check_metric(kind.metric, y, kind.perfect(y), weights)
        for column, values in zip(columns.names, matrix.T, strict=True):
            _check_size(column, values)
        frame = X if isinstance(X, pd.DataFrame) else columns.select(X)
        series = series.set_axis(frame.index)
        if table is None:
            table = as_table(frame, series) if is_count(cv) else Table(frame, series)
        elif table.y.dtype != series.dtype or not np.array_equal(table.y, series):
            table = replace(table, y=series)
        if notes := [note for note in notes if note not in table.notes]:
            table = replace(table, notes=(*table.notes, *notes))
        table = table if groups is None else replace(table, groups_given=True)
        if groups is None:
            groups = table.groups
        elif isinstance(groups, str) and groups == "none":
            groups = None
        labels = None if groups is None else np.asarray(groups)
        if labels is not None and labels.shape != y.shape:
            raise InputError(f"expected one group for each of {len(y)} rows, not {labels.shape}")
        timed = table.time is not None and table.time.nunique() > 1
        time = np.asarray(table.time, float) if timed else None
        together = _link(matrix, frame.index, labels)
        cv = list(cv) if isinstance(cv, Iterable) and not hasattr(cv, "split") else cv
        return cls(X, matrix, y, weights, together, labels, time, columns, target, table, kind, cv)

    def __len__(self) -> int:
        return len(self.y)

    @property
    def index(self) -> pd.Index:
        """The rows' names or numbers."""
        return self.given.index if hasattr(self.given, "iloc") else pd.RangeIndex(len(self))

    @property
    def row_weights(self) -> Floats:
        """The weights, or ones if there are none."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def metric(self) -> Metric:
        return self.kind.metric

    @property
    def cv_of_parts(self) -> Any:
        """How some of the rows are divided. A list of folds names the rows of the whole."""
        return None if isinstance(self.cv, list) else self.cv

    def score(self, predicted: Floats) -> Floats:
        """The metric of predictions of these rows, or of each of several sets of them."""
        with np.errstate(over="ignore", invalid="ignore"):
            return self.metric(self.y, predicted, self.weights)

    def scores(self, predicted: Floats) -> Scores:
        return scores(self.y, predicted, self.weights, self.metric)

    def baseline(self, fold: Fold) -> Floats:
        """The predictions of a fold's test rows that use no descriptor, such as the mean."""
        train, test = fold
        return np.array([self.kind.baseline(self.y[train], self.row_weights[train])] * len(test))

    def take(self, rows: Indices) -> Self:
        """These rows alone."""
        parts = ("given", "matrix", "y", "weights", "groups", "labels", "time")
        present = {name: part for name in parts if (part := getattr(self, name)) is not None}
        taken = {name: take_rows(part, rows) for name, part in present.items()}
        return replace(self, **taken, cv=self.cv_of_parts)

    def narrowed(self, columns: list[int]) -> Self:
        """With these columns of the matrix alone."""
        return replace(self, matrix=self.matrix[:, columns])

    def numbers_only(self) -> Self:
        """Without X as it was given, which a surrogate does not need. That halves its memory."""
        return replace(self, given=None, table=Table(pd.DataFrame(), pd.Series()))

    def fill_for(self, estimator: object) -> Floats | None:
        """What stands in for missing descriptors; None for an estimator that takes X as given."""
        return fill_values(self.matrix) if isinstance(scorer_of(estimator), Surrogate) else None

    def inputs(self, fill: Floats | None) -> Any:
        """What an estimator is fitted on or predicts from."""
        return self.given if fill is None else impute(self.matrix, fill)

    def description(self) -> str:
        """Words that tell this table from any other."""
        content = digest(self.matrix, self.y, self.row_weights, self.groups)
        return f'{len(self)} rows of "{self.target}"{self.kind.described} ({content})'


def is_count(cv: object) -> bool:
    """Whether ``cv`` leaves the making of folds to us, and gives at most their number."""
    return cv is None or isinstance(cv, Integral)


def digest(*arrays: Any) -> str:
    """A short hash of numbers, the same on every machine."""
    content = hashlib.sha256()
    for array in arrays:
        content.update(np.nan_to_num(np.asarray(array), nan=np.pi).astype("<f8").tobytes())
    return content.hexdigest()[:12]


def numeric_column(y: Any, what: str, X: Any) -> Floats:
    """One finite number for each row of X."""
    cells = column_of(y, what, X)
    values: Floats = pd.to_numeric(cells, errors="coerce").to_numpy(float)
    for row in np.flatnonzero(~np.isfinite(values))[:1]:
        raise InputError(f"row {cells.index[row]} of {what} is not a number: {cells.iloc[row]}")
    return values


def column_of(y: Any, what: str, X: Any) -> pd.Series:
    """One cell for each row of X, under its index."""
    cells, index = np.asarray(y), X.index if isinstance(X, pd.DataFrame) else None
    if cells.shape not in ((len(X),), (len(X), 1)):
        raise InputError(f"{what} needs one value for each of {len(X)} rows, not {cells.shape}")
    shuffled = isinstance(y, pd.Series) and index is not None and not y.index.equals(index)
    if shuffled and y.index.isin(index).all():
        raise InputError(f"the rows of X and of {what} are in different orders; sort both alike")
    is_categorical = isinstance(getattr(y, "dtype", None), pd.CategoricalDtype)
    return pd.Series(cells.ravel(), index, "category" if is_categorical else None)


def _checked_target(y: Any, X: Any, classes: bool | None) -> tuple[pd.Series, list[str]]:
    """What `typed_target` gives, if a model can learn it."""
    target = "y" if getattr(y, "name", None) is None else str(y.name)
    what = f'the target "{target}"'
    series, notes = typed_target(column_of(y, what, X).rename(target), classes)
    for row in series.index[series.isna()][:1]:
        raise InputError(f"row {row} of {what} is empty; leave out the rows that have none")
    if not np.ptp(values := numeric_column(as_codes(series), what, X)):
        raise InputError(f"{what} is constant, so there is nothing to predict")
    _check_size(target, values)
    return series, notes


def _check_size(column: str, values: Floats) -> None:
    """A model squares its numbers, which must neither overflow nor vanish."""
    size = np.nanmax(np.abs(values), initial=0)
    if size and not 1e-100 <= size <= 1e100:
        raise InputError(
            f'"{column}" reaches {size:.0e}, and a column must reach from 1e-100 to 1e100; change '
            "its unit, or empty the cell if it stands for a missing value"
        )


def _link(matrix: Floats, index: pd.Index, labels: Any) -> Indices:
    """A number a row, shared by rows with the same descriptors, name or group, also indirectly."""
    keys = [distinct_rows(impute(matrix, np.full(matrix.shape[1], np.inf)))[1]]
    if not pd.api.types.is_numeric_dtype(index):
        keys.append(index.to_flat_index())
    if labels is None:
        return linked(keys)
    # Batches that repeat one design would all be linked through it. What is then held out is a
    # new batch of that design.
    together, unlinked = linked([*keys, labels]), linked([labels])
    sizes, own_sizes = np.bincount(together), np.bincount(unlinked)
    merged = (
        len(sizes) < LEAST_GROUPS or sizes.max() > LARGEST_GROUP * len(matrix) >= own_sizes.max()
    )
    return unlinked if merged else together

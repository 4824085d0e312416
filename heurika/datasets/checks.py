"""What may make a table's score untrue: constant, duplicate and leaking columns."""

from collections.abc import Collection, Hashable, Iterator

import numpy as np
import pandas as pd

from heurika.core.arrays import Floats

#: Measured descriptors seldom follow a target this closely; what was computed from it does.
LEAK = 0.999
_LEAST_ROWS, _FEW_ROWS, _MOST_ROWS, _MOST_SUMMED = 8, 2_000, 20_000, 500
_MOST_CLASSES = 7
_ADVICE = "If it was computed from the target, leave it out: --ignore."


def find_warnings(X: pd.DataFrame, y: pd.Series, made: Collection[Hashable] = ()) -> Iterator[str]:
    """A sentence for each doubt. The descriptors that heurika ``made`` raise none."""
    target = "y" if y.name is None else y.name
    own = X.loc[:, ~X.columns.isin(made)].select_dtypes(
        ["number", "bool"], ["complex", "timedelta"]
    )
    values = _scaled(y)
    if not _varies(values):
        yield f'"{target}" is constant, so there is nothing to predict.'
    elif may_be_classes(np.unique(y.to_numpy(float, na_value=np.nan)), len(y)):
        yield (
            f'"{target}" has only the values {y.min():.0f} to {y.max():.0f}, and is modelled as an '
            "amount. If they stand for classes, tune a classifier with hk.SearchCV."
        )
    step = -(-len(values) // _MOST_ROWS)
    yield from _redundant(own, step)
    some = pd.DataFrame(_scaled(own.iloc[::step]), columns=own.columns)
    yield from _leaking(some, values[::step], target)
    if X.shape[1] and (repeats := _repeated_rows(X)):
        rows = "1 row repeats" if repeats == 1 else f"{repeats} rows repeat"
        yield f"{rows} the descriptors of an earlier row; such rows share a fold."


def may_be_classes(codes: Floats, rows: int) -> bool:
    """Whether a target's distinct values are 0, 1, 2, ... or 1, 2, 3, ..., and few for its rows."""
    serial = len(codes) > 2 and codes[0] in (0, 1) and (np.diff(codes) == 1).all()
    return bool(serial and len(codes) <= min(_MOST_CLASSES, rows / 4))


def correlation(a: Floats, b: Floats) -> float:
    """Pearson's correlation, over the rows where both are known."""
    if not (both := ~(np.isnan(a) | np.isnan(b))).all():
        a, b = a[both], b[both]
    if not (_varies(a) and _varies(b)):
        return np.nan
    a, b = a - a.mean(), b - b.mean()
    return float(np.clip(a @ b / np.sqrt(a @ a) / np.sqrt(b @ b), -1, 1))


def _scaled(numbers: pd.Series | pd.DataFrame) -> Floats:
    """At most 1 in size, so that no square overflows."""
    values = numbers.to_numpy(float, na_value=np.nan)
    values = np.where(np.isinf(values), np.nan, values)
    return np.asarray(values / np.fmax.reduce(np.abs(values), axis=0, initial=1e-300))


def _varies(values: Floats) -> bool:
    return bool(len(values) and np.fmin.reduce(values) < np.fmax.reduce(values))


def _repeated_rows(X: pd.DataFrame) -> int:
    cells = X.astype(dict.fromkeys(X.columns[X.dtypes == "object"], str))  # a list has no hash
    # The first few columns tell most rows apart.
    return int(cells[cells.iloc[:, :4].duplicated(keep=False).to_numpy()].duplicated().sum())


def _redundant(numbers: pd.DataFrame, step: int) -> Iterator[str]:
    if step > 1:  # only what is constant or alike in some of the rows can be so in all
        shapes = pd.Series([_shape(column.iloc[::step]) for _, column in numbers.items()])
        numbers = numbers.loc[:, (shapes.isna() | shapes.duplicated(keep=False)).to_numpy()]
    firsts: dict[int, Hashable] = {}
    for name, column in numbers.items():
        if (shape := _shape(column)) is None:
            yield f'"{name}" is constant, so it tells a model nothing.'
        elif len(column) > 2 and (first := firsts.setdefault(shape, name)) != name:
            same = column.equals(numbers[first])
            yield f'"{name}" duplicates "{first}"{"" if same else ", apart from its scale"}.'


def _shape(column: pd.Series) -> int | None:
    """A hash that columns share if they differ only in unit, offset or sign; None if constant."""
    if not _varies(values := _scaled(column)):
        return None
    shifted = values - values[np.isfinite(values).argmax()]
    sizes = np.abs(shifted)
    shape = shifted / shifted[np.argmax(sizes > 0.3 * np.fmax.reduce(sizes))]
    return hash(np.where(np.isnan(shape), np.pi, shape.round(6) + 0.0).tobytes())


def _leaking(X: pd.DataFrame, y: Floats, target: Hashable) -> Iterator[str]:
    leaks = False
    for name, column in zip(X.columns, X.to_numpy().T, strict=True):
        known = ~np.isnan(column + y)
        if known.sum() >= _LEAST_ROWS and _follows(column[known], y[known]):
            leaks = True
            yield f'"{name}" may leak the target: it follows "{target}" closely. {_ADVICE}'
    known = ~np.isnan(X.to_numpy().sum(axis=1) + y)
    testable = 0 < X.shape[1] <= min(_MOST_SUMMED, known.sum() - _LEAST_ROWS)
    if not leaks and testable and _is_sum(X.to_numpy()[known], y[known]):
        yield f'"{target}" is a weighted sum of descriptors, so one of them may leak it. {_ADVICE}'


def _follows(a: Floats, b: Floats) -> bool:
    """Whether they rise together along a line, or along a curve."""
    if abs(correlation(a, b)) >= LEAK:
        return True
    # Ranks take a while, so a few rows go first.
    few = slice(None, None, -(-len(a) // _FEW_ROWS))
    if len(a) > _FEW_ROWS and _rank_correlation(a[few], b[few]) < 0.5:
        return False
    return _rank_correlation(a, b) >= LEAK


def _rank_correlation(a: Floats, b: Floats) -> float:
    return abs(correlation(*(np.searchsorted(np.sort(x), x).astype(float) for x in (a, b))))


def _is_sum(X: Floats, y: Floats) -> bool:
    X, y = X - X.mean(axis=0), y - y.mean()
    X = _scaled(pd.DataFrame(X))
    residuals = y - X @ np.linalg.lstsq(X, y)[0]
    return _varies(y) and bool(residuals.std() < 1e-4 * y.std())

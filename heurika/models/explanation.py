"""`explain`: what each descriptor adds to a prediction, and the training rows that it rests on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from heurika.core.arrays import Floats, Indices
from heurika.core.display import Plottable
from heurika.core.errors import InputError
from heurika.models.columns import Rows
from heurika.models.model import Model
from heurika.surrogates.solvers.kernels import blocks, nearest

MOST_ROWS, NEAREST = 2000, 3
#: How many training rows are explained if no rows are given.
TYPICAL_ROWS = 40
#: The budget of predictions for one row, and the limits on the reference rows that it pays for.
PREDICTIONS, LEAST_REFERENCES, MOST_REFERENCES = 2000, 8, 100
#: A model of more training rows is slow to predict, and gets half as many references.
LARGE_TABLE = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Plottable, page="explanation"):
    """What `explain` returns: ``base`` plus a row's ``contributions`` is its value in ``values``.

    Attributes:
        target: The name of what is predicted.
        base: The mean prediction for the training rows that these are compared with.
        values: Each row's prediction.
        contributions: A line a row and a column a descriptor, in the target's units.
        descriptors: The descriptors' values, in the same shape.
        nearest: Three lines a row: a training row's name (``neighbour``), its ``distance`` in
            standard deviations a descriptor, and what was ``measured`` there.
        typical: Whether no rows were given, so that these stand for the training rows.

    >>> import heurika as hk
    >>> X = pd.DataFrame({"a": [0, 1, 2, 3] * 2, "b": [0] * 4 + [2] * 4})
    >>> found = explain(hk.tune("linear", X, 2 * X["a"] - X["b"], evaluate=False).model)
    >>> round(found.base, 9), found.importance.round(9).to_dict()
    (2.0, {'a': 2.0, 'b': 1.0})
    """

    target: str
    base: float
    values: pd.Series
    contributions: pd.DataFrame
    descriptors: pd.DataFrame
    nearest: pd.DataFrame
    typical: bool = False

    @property
    def importance(self) -> pd.Series:
        """The mean size of each descriptor's contribution, largest first."""
        return self.contributions.abs().mean().sort_values(ascending=False, kind="stable")


def explain(model: Model, rows: Rows = None, *, label: object = None) -> Explanation:
    """Share out each row's prediction among its descriptors, as Shapley values.

    A training row is turned into the row one descriptor at a time, and each is credited with the
    change in the prediction. That is averaged over many training rows and orders. It tells what the
    model does, which need not be what causes the target.

    >>> import heurika as hk
    >>> X = pd.DataFrame({"a": [0, 1, 2, 3] * 2, "b": [0] * 4 + [2] * 4})
    >>> model = hk.tune("linear", X, 2 * X["a"] - X["b"], evaluate=False).model
    >>> explain(model, {"a": 3, "b": 2}).contributions.round(9).to_dict("records")
    [{'a': 3.0, 'b': -1.0}]

    Args:
        model: A fitted model.
        rows: What `Model.predict` takes. By default, 40 of the training rows.
        label: For classes, the one whose probability is explained. By default it is the second of
            two, and else the likeliest for these rows.
    """
    measured_at, model = model.measured_at, model.as_numbers(label, rows)
    frame = model.typical_rows(TYPICAL_ROWS) if rows is None else model.columns.select(rows)
    if len(frame) > MOST_ROWS:
        raise InputError(f"explain takes up to {MOST_ROWS:,} rows, not {len(frame):,}; give fewer")
    values = model.predict(frame)
    frame, values = frame[~np.isnan(values)], values[~np.isnan(values)]
    if not len(frame):
        raise InputError("there is no row to explain")
    count = len(model.columns.labels)
    most = MOST_REFERENCES // 2 if len(model.training) > LARGE_TABLE else MOST_REFERENCES
    references = model.typical_rows(min(max(PREDICTIONS // count // 2, LEAST_REFERENCES), most))
    distances, positions = nearest(
        model.domain.points, model.domain.standardised(model.columns.encode(frame)), NEAREST
    )
    neighbours = {
        "neighbour": model.training_rows.index[positions.ravel()],
        "distance": distances.ravel() / np.sqrt(count),
        "measured": measured_at(positions.ravel()),
    }
    return Explanation(
        model.target,
        float(model.predict(references).mean()),
        pd.Series(values, frame.index, name=model.target),
        pd.DataFrame(_shapley_values(model, references, frame), frame.index, frame.columns),
        frame,
        pd.DataFrame(neighbours, frame.index.repeat(positions.shape[1])),
        typical=rows is None,
    )


def _shapley_values(model: Model, references: pd.DataFrame, rows: pd.DataFrame) -> Floats:
    """Each descriptor's mean step, on paths from each reference to each row."""
    count, first = rows.shape[1], len(references)
    # Each order is also taken in reverse, which makes the shares exact where effects come in pairs.
    ranks = np.random.default_rng(0).random((first, count)).argsort(axis=1)
    ranks, starts = np.vstack([ranks, count - 1 - ranks]), np.tile(np.arange(first), 2)
    taken = ranks[:, None, :] <= np.arange(count)[:, None]  # by path, step and descriptor
    inputs, shares = model.inputs(pd.concat([references, rows])), []
    origins = model.predict(references)[starts, None]
    for part in blocks(len(rows), ranks.size * inputs.shape[1]):
        ends = np.arange(first, len(inputs))[part]
        sources = np.where(taken, ends[:, None, None, None], starts[:, None, None])
        paths = _predict_mixed(model, inputs, sources.reshape(-1, count)).reshape(-1, *ranks.shape)
        steps = np.diff(paths - origins, prepend=0)
        shares.append(np.take_along_axis(steps, ranks[None], axis=2).mean(axis=1))
    return np.vstack(shares)


def _predict_mixed(model: Model, inputs: pd.DataFrame | Floats, sources: Indices) -> Floats:
    """Predict rows that take each descriptor from the row of ``inputs`` that ``sources`` names."""
    if isinstance(inputs, pd.DataFrame):
        columns = zip(inputs.items(), sources.T, strict=True)
        mixed = pd.DataFrame({label: cells.array[rows] for (label, cells), rows in columns})
    else:
        sources = sources if model.fill is None else sources[:, model.columns.owners]
        mixed = np.take_along_axis(inputs, sources, axis=0)
    return np.ravel(model.estimator.predict(mixed))

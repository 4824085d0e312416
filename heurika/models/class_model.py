"""A fitted model of classes: a class, probabilities and a set of classes for each row."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from heurika.core.arrays import Floats, Indices, Mask
from heurika.core.errors import unknown
from heurika.datasets.reading.cells import label_key, spell
from heurika.datasets.reading.sheet import Sheet
from heurika.models.columns import Rows
from heurika.models.model import Model
from heurika.surrogates.classifier import Classifier
from heurika.surrogates.solvers.calibration import LEVEL, checked_level


class Labels(list[Any]):
    """A set of classes. In the cell of a file it reads ``BCC; FCC``."""

    def __str__(self) -> str:
        return "; ".join(map(str, self))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ClassModel(Model):
    """A `Model` of classes. ``measured`` holds positions among them.

    A residual is the probability that a held-out row's own class did not get, and
    ``residual_rows`` has its training row.

    >>> import heurika as hk
    >>> x = np.sin(range(40))
    >>> model = hk.tune("linear", x[:, None], np.where(x < 0, "BCC", "FCC"), seed=0).model
    >>> model.predict([[-1], [1]]).tolist(), model.predict_proba([[-1]]).round().tolist()
    (['BCC', 'FCC'], [[1.0, 0.0]])
    """

    baseline_name = "class shares"
    intervals_name = "sets of classes"

    estimator: Classifier
    residual_rows: Indices | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.residual_rows is not None and self.residuals is not None:
            self._reach_of(0, LEVEL)  # a file whose arrays do not fit together fails here

    @property
    def classes(self) -> list[Any]:
        """The labels, in the order of the columns of `predict_proba`."""
        return list(self.estimator.labels)

    def predict(self, X: Rows) -> Any:
        """Each row's class, by its label. It is None where the formula is missing."""
        return as_columns(self.classes, self._chances(X))["value"]

    def predict_proba(self, X: Rows) -> Floats:
        """Each row's probability of each of the `classes`."""
        return self._chances(X)[:, 1:]

    def predict_interval(self, X: Rows, level: float = LEVEL) -> pd.DataFrame:
        """Each row's class as ``value``, its probabilities, ``set``, ``outside`` and ``reason``.

        The set is a list of labels, which holds the true class of at least ``level`` of new samples
        of each class that has rows enough: 9, for 90%. It is None without outer folds.
        """
        predicted = self._chances(rows := self.columns.select(X))
        columns = as_columns(self.classes, predicted) | {"set": self._sets(predicted, level)}
        return pd.DataFrame(columns | self._flags(X, rows), rows.index)

    def calibrated(self, rows: Indices, predicted: Floats, own: list[Floats | None]) -> Self:
        return replace(self, residual_rows=rows)

    def held_out_intervals(self, predicted: Floats, places: Indices) -> dict[str, Any]:
        return {"set": self._sets(predicted[places], LEVEL)}

    def as_numbers(self, label: object = None, rows: Rows = None) -> Model:
        """A model of one class's probability: by default the second of two, else the likeliest."""
        if label is None:
            chances = np.nansum(self.predict_proba(self.training if rows is None else rows), axis=0)
            code = 1 if len(chances) == 2 else int(chances.argmax())
        else:
            code = self.classes.index(self._label(label))
        return Model(
            estimator=_Probability(self.estimator, code),
            columns=self.columns,
            fill=self.fill,
            training=self.training,
            target=f"P({self.target} = {self.classes[code]})",
        )

    def measured_at(self, rows: Indices) -> Any:
        return np.take(self.classes, np.asarray(self.measured, int)[rows])

    def read_target(self, sheet: Sheet, heading: Hashable) -> Any:
        is_text = isinstance(self.classes[0], str)
        cells = sheet.classes(heading) if is_text else sheet.column(heading).tolist()
        labels = {each: self._label(each) for each in set(cells) if not pd.isna(each)}
        return np.array([labels.get(each) for each in cells], object)

    def _label(self, typed: object) -> Any:
        """The class that is meant, however it is typed."""
        for key in (lambda each: each, spell, lambda each: label_key(spell(each))):
            for label in self.classes:
                if key(label) == key(typed):
                    return label
        raise unknown("class", spell(typed), list(map(str, self.classes)))

    def _chances(self, X: Rows) -> Floats:
        return self._predicted(self.columns.select(X), 1 + len(self.classes))

    def _sets(self, predicted: Floats, level: float) -> list[list[Any] | None]:
        """For predictions of the estimator: the predicted class, and any that is likely enough."""
        checked_level(level)
        if self.residuals is None:
            return [None] * len(predicted)
        codes = np.arange(len(self.classes))
        reaches = [self._reach_of(code, level) for code in codes.tolist()]
        held: Mask = (1 - predicted[:, 1:] <= reaches) | (predicted[:, :1] == codes)
        return [Labels(self.classes[code] for code in codes[row]) for row in held]

    def _reach_of(self, code: int, level: float) -> float:
        """The conformal quantile of a class's residuals (Vovk, 2012), or of too few the largest."""
        rows = np.asarray(self.residual_rows)
        own = np.asarray(self.measured)[rows] == code
        residuals, groups = np.asarray(self.residuals)[own], np.asarray(self.residual_groups)[own]
        reach = self._quantile(residuals, groups, len(set(rows[own])), level)
        return min(reach, residuals.max()) if own.any() else 1.0


def as_columns(labels: Sequence[Any], predicted: Floats, name: str = "value") -> dict[str, Any]:
    """A `Classifier`'s predictions: the label under this name, and each class's ``P(label)``."""
    missing = np.isnan(predicted[:, 0])
    values = np.take(labels, np.where(missing, 0, predicted[:, 0]).astype(int))
    chances = {f"P({label})": each for label, each in zip(labels, predicted.T[1:], strict=True)}
    return {name: np.where(missing, np.array(None), values) if missing.any() else values, **chances}


@dataclass(frozen=True)
class _Probability:
    classifier: Classifier
    code: int

    def predict(self, X: Any) -> Floats:
        return self.classifier.predict(X)[:, 1 + self.code]

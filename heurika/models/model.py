"""A fitted model together with all that it needs to predict from a table."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform

from heurika.core.arrays import Floats, Indices, Mask
from heurika.core.display import Plottable
from heurika.core.errors import InputError
from heurika.core.surrogate import transform_of, uncertainty_of
from heurika.core.transforms import Scaling, spans_decades
from heurika.datasets.reading.headings import match
from heurika.datasets.reading.sheet import Sheet
from heurika.models.columns import Columns, Rows, impute
from heurika.models.domain import ConstantSum, Domain, constant_sums, reasons_outside
from heurika.surrogates.solvers.calibration import (
    LEVEL,
    Calibration,
    checked_level,
    group_half_width,
    half_width,
    interval_ends,
    least_possible,
    on_scale,
)

#: Formulas give hundreds of descriptors, and some one of them is a little out of range for most new
#: compounds. So these may pass their range by this share of it.
SLACK_OF_FORMULAS = 0.1
#: Typical rows are chosen from at most so many training rows.
MOST_CANDIDATES = 1000


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Model(Plottable, page="model"):
    """A fitted regressor, its columns, and how well it predicts.

    New rows may be a DataFrame, a mapping, an array, a file's path or, where the descriptors came
    from formulas, a list of formulas. Columns are matched by name.

    Attributes:
        estimator: The fitted regressor.
        columns: The descriptors that it takes.
        fill: What stands in for each missing descriptor; None if the estimator takes X as given.
        training: The X that it was fitted on.
        target: The name of what it predicts.
        target_unit: Its unit, if the table stated one.
        measured: The target of the training rows.
        residuals: Those of the outer folds.
        residual_groups: Each residual's group, as a number; None if every row stands alone.
        calibration: What sets each row's interval. Without it, all have the same width.
        score: The metrics of the outer folds.
        baseline: The same for predicting the mean.
        params: The tuned parameters.
        seed: The seed of the run that made it.

    >>> import heurika as hk
    >>> model = hk.tune("linear", hk.load("diabetes"), seed=0).model
    >>> model.predict_interval(model.training[:2]).columns.tolist()
    ['value', 'lower', 'upper', 'outside', 'reason']
    """

    #: What a sentence calls its baseline, and what `predict_interval` gives.
    baseline_name: ClassVar[str] = "mean"
    intervals_name: ClassVar[str] = "intervals"

    estimator: Any
    columns: Columns = field(repr=False)
    fill: Floats | None = field(repr=False)
    training: Any = field(repr=False)
    target: str
    target_unit: str = field(default="", repr=False)
    measured: Floats | None = field(default=None, repr=False)
    residuals: Floats | None = field(default=None, repr=False)
    residual_groups: Indices | None = field(default=None, repr=False)
    calibration: Calibration | None = field(default=None, repr=False)
    score: dict[str, float | None] | None = None
    baseline: dict[str, float | None] | None = None
    params: dict[str, Any] = field(default_factory=dict)
    seed: int | None = None

    def predict(self, X: Rows) -> Floats:
        """One value a row, in the target's units. It is NaN where the formula is missing."""
        return self._predicted(self.columns.select(X))[:, 0]

    def predict_interval(self, X: Rows, level: float = LEVEL) -> pd.DataFrame:
        """Each row's ``value``, ``lower``, ``upper``, and any ``reason`` that it is ``outside``.

        The intervals hold ``level`` of new samples that are like the training rows, and each is as
        wide as its row's error is likely to be. The bounds are NaN without outer folds, and
        infinite where the rows or groups are too few for that level.
        """
        rows = self.columns.select(X)
        values = self.predict(rows)
        lower, upper = self._bounds(rows, values, level)
        columns = {"value": values, "lower": lower, "upper": upper}
        return pd.DataFrame(columns | self._flags(X, rows), rows.index)

    def as_numbers(self, label: object = None, rows: Rows = None) -> "Model":
        """A model that predicts a number, to be explained. For classes, that of the ``label``."""
        if label is not None:
            raise InputError(f'"{self.target}" holds numbers, so there is no class "{label}"')
        return self

    def calibrated(self, rows: Indices, predicted: Floats, own: list[Floats | None]) -> Self:
        """With intervals from the outer folds' predictions of these training rows.

        ``own`` is each fold's uncertainty. All is taken to this model's scale, whatever was theirs.
        """
        scale, y = transform_of(self.estimator), np.asarray(self.measured)
        first = uncertainty_of(self.estimator, self.inputs(self.training_rows[:1]))
        known = [each for each in (first, *own) if each is not None]
        uncertainty = np.concatenate(known[1:]) if len(known) > len(own) else None
        values, uncertainty = on_scale(scale, y.min(), predicted, uncertainty)
        residuals, groups = scale.apply(y[rows]) - values, np.asarray(self.residual_groups)
        found = Calibration.learn(self.domain.points, rows, groups, values, residuals, uncertainty)
        return replace(self, calibration=replace(found, least=least_possible(y)))

    def held_out_intervals(self, predicted: Floats, places: Indices) -> dict[str, Any]:
        """The 90% bounds at these places among the predictions that calibrated it, if known."""
        known, reach = self.calibration, self.reach()
        if known is None or np.isinf(reach) or len(known.rows) < len(predicted):
            return {}
        centres, reaches = known.values[places], reach * known.widths[places]
        lower, upper = interval_ends(transform_of(self.estimator), known.least, centres, reaches)
        return {"lower": lower, "upper": upper}

    def half_width(self, level: float = LEVEL) -> float:
        """How far an interval would reach on either side, if all rows had the same."""
        checked_level(level)
        if self.residuals is None:
            return np.nan
        return self._quantile(self.residuals, self.residual_groups, len(self.training), level)

    def reach(self, level: float = LEVEL) -> float:
        """The half-width for a row of average difficulty, on the model's scale of the target."""
        if (known := self.calibration) is None:
            return self.half_width(level)
        return self._quantile(
            known.scores, known.groups, len(set(known.rows)), checked_level(level)
        )

    @cached_property
    def group_count(self) -> int | None:
        """How many groups of rows the intervals rest on; None if every row stands alone."""
        if self.residual_groups is None:
            return None
        count = len(np.unique(self.residual_groups))
        return count if count < min(len(self.training), len(self.residual_groups)) else None

    def outside(self, X: Rows) -> Mask:
        """Which rows are unlike the training rows, so that their prediction is an extrapolation."""
        return np.asarray(self._flags(X, self.columns.select(X))["outside"])

    def inputs(self, rows: pd.DataFrame) -> pd.DataFrame | Floats:
        """What the estimator takes for these descriptors."""
        if self.fill is not None:
            return impute(self.columns.encode(rows), self.fill)
        return rows if self.columns.named else rows.to_numpy()

    def measured_at(self, rows: Indices) -> Any:
        """The target of these training rows, as the user wrote it."""
        return np.nan if self.measured is None else self.measured[rows]

    def without_target(self, sheet: Sheet) -> Sheet:
        """The sheet less any column of the target, whose labels could pass for the rows' names."""
        heading = None if self.target in self.columns.labels else match(self.target, sheet.names)
        return replace(sheet, columns={n: c for n, c in sheet.columns.items() if n != heading})

    def read_target(self, sheet: Sheet, heading: Hashable) -> Any:
        """A column of measurements of the target."""
        return sheet.numbers(heading)

    @property
    def units(self) -> dict[Hashable, str]:
        """Those of the descriptors and of the target."""
        return self.columns.units | {self.target: self.target_unit}

    @property
    def spans_decades(self) -> bool:
        """Whether the target is positive, and so wide that figures show its logarithm."""
        return self.measured is not None and spans_decades(self.measured)

    @cached_property
    def training_rows(self) -> pd.DataFrame:
        """The descriptors of the training rows."""
        return self.columns.select(self.training)

    def typical_rows(self, count: int) -> pd.DataFrame:
        """So many training rows, whose descriptors and predictions are spread as those of all."""
        return self.training_rows.iloc[np.sort(self._typical_order[:count])]

    @cached_property
    def _typical_order(self) -> Indices:
        """Kernel herding (Chen, Welling and Smola, 2010): near to all rows, far from the chosen."""
        rows = np.random.default_rng(0).permutation(len(self.training))[:MOST_CANDIDATES]
        points, values = self.domain.points[rows], self.predict(self.training_rows.iloc[rows])
        values = Scaling.of(values).apply(values) * points.shape[1] ** 0.5
        distances = squareform(pdist(np.column_stack([points, values]), "cityblock"))
        usual, excess, chosen = distances.mean(axis=1), np.zeros(len(rows)), []
        for _ in rows:
            chosen.append(row := (excess + usual).argmin())
            excess += usual - distances[row]
            excess[row] = np.inf
        return rows[chosen]

    @cached_property
    def domain(self) -> Domain:
        """The region that the training rows cover."""
        columns = self.columns
        made = columns.made if columns.formulas and columns.formulas.held else ()
        slack = SLACK_OF_FORMULAS * np.array([label in made for label in columns.labels])
        return Domain(columns.encode(self.training), slack[columns.owners])

    @cached_property
    def constant_sums(self) -> list[ConstantSum]:
        """The sets of the table's own columns that add up to a constant."""
        own = self.training_rows.drop(columns=[*self.columns.levels, *self.columns.made])
        return constant_sums(self.columns.plain(own))

    def _predicted(self, rows: pd.DataFrame, width: int = 1) -> Floats:
        """The estimator's so many numbers for each row; NaN for a row that lacks its formula."""
        made, predicted = list(self.columns.made), np.full((len(rows), width), np.nan)
        known = rows[made].notna().to_numpy().any(axis=1) if made else np.ones(len(rows), bool)
        if known.any():
            found = self.estimator.predict(self.inputs(rows[known]))
            predicted[known] = np.reshape(found, (-1, width))
        return predicted

    def _flags(self, X: Rows, rows: pd.DataFrame) -> dict[str, Any]:
        """Which rows of X are ``outside``, and the ``reason``. ``rows`` are their descriptors."""
        found = reasons_outside(X, rows, self.columns, self.domain, self.constant_sums)
        first = dict(reversed(list(found))) if len(rows) else {}
        reasons = [first.get(row, "") for row in range(len(rows))]
        return {"outside": np.array(reasons, object) != "", "reason": reasons}

    def _bounds(self, rows: pd.DataFrame, values: Floats, level: float) -> tuple[Floats, Floats]:
        reach, known = self.reach(level), ~np.isnan(values)
        if self.calibration is None or not known.any() or np.isinf(reach):
            return values - reach, values + reach
        scale, widths = transform_of(self.estimator), np.full(len(rows), np.nan)
        centres, uncertainty = scale.apply(values), None
        if self.calibration.weights[1]:
            own = uncertainty_of(self.estimator, self.inputs(rows[known]))
            uncertainty = None if own is None else scale.width(values[known], own)
        new = self.domain.standardised(self.columns.encode(rows[known]))
        widths[known] = self.calibration.relative_widths(
            self.domain.points, new, centres[known], uncertainty
        )
        return interval_ends(scale, self.calibration.least, centres, reach * widths)

    def _quantile(self, sizes: Floats, groups: Indices | None, rows: int, level: float) -> float:
        if groups is None or self.group_count is None:
            return half_width(sizes, rows, level)
        return group_half_width(sizes, groups, level)

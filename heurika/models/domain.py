"""The region that a model's training rows cover. Beyond it, its intervals promise nothing."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from heurika.core.arrays import Floats, Mask
from heurika.core.errors import InputError
from heurika.core.transforms import Scaling
from heurika.core.wording import listed, shown
from heurika.datasets.chemistry.formulas import composition
from heurika.datasets.mixtures import find_mixtures
from heurika.datasets.reading.sheet import Sheet
from heurika.models.columns import Columns, Rows, fill_values, impute
from heurika.surrogates.solvers.kernels import nearest

_MOST_PROBES = 2_000
#: A share of the total, by which rounding in a new row may move its sum.
LEAST_TOLERANCE = 0.005


class Domain:
    """The points within each descriptor's range that are also near some training row.

    ``slack`` is the share of its range by which each descriptor may pass it.

    >>> domain = Domain(np.array([[0.0], [1], [2], [10], [11]]))
    >>> domain.outside(np.array([[1.5], [6], [11.5]])).tolist()
    [False, True, True]
    """

    def __init__(self, training: Floats, slack: Floats | float = 0.0) -> None:
        self.fill, self.had_gaps = fill_values(training), np.isnan(training).any(axis=0)
        rows = impute(training, self.fill)
        self.low, self.high = rows.min(axis=0), rows.max(axis=0)
        # The first term allows for rounding in a file.
        self._slack = 1e-9 * np.abs(rows).max(axis=0) + slack * (self.high - self.low)
        self.scaling = Scaling.of(rows)
        #: The training rows, standardised.
        self.points = self.scaling.apply(rows)

    def standardised(self, matrix: Floats) -> Floats:
        return self.scaling.apply(impute(matrix, self.fill))

    def excess(self, matrix: Floats) -> Floats:
        """Positive where a value is out of range, and infinite for a gap where none has been."""
        beyond = np.maximum(self.low - matrix, matrix - self.high) - self._slack
        gaps = np.where(self.had_gaps, 0, np.inf)
        return np.where(np.isnan(matrix), gaps, beyond / self.scaling.spread)

    def outside(self, matrix: Floats) -> Mask:
        """Which rows are out of range, far away, or lack a value that no training row lacked."""
        outside: Mask = np.asarray((self.excess(matrix) > 0).any(axis=1))
        if not outside.all():
            distances, _ = nearest(self.points, self.standardised(matrix[~outside]), 1)
            outside[~outside] = distances[:, 0] > self._largest_gap
        return outside

    @cached_property
    def _largest_gap(self) -> float:
        """The largest distance from a training row to the nearest other one."""
        distinct = np.unique(self.points, axis=0)
        probes = distinct[:: -(-len(distinct) // _MOST_PROBES)]
        return float(nearest(distinct, probes, 2)[0].max()) + 1e-6


class ConstantSum(NamedTuple):
    """Columns whose sum is ``total`` always, within ``tolerance``, as an alloy's shares."""

    labels: tuple[Hashable, ...]
    total: float
    tolerance: float

    def remainder(self, rows: pd.DataFrame, held: Collection[Hashable]) -> Floats:
        """What the parts that are ``held`` leave of the total, in each row."""
        given = [label for label in self.labels if label in held]
        return np.asarray(self.total - rows[given].to_numpy(float).sum(axis=1))

    def rebalanced(self, rows: pd.DataFrame, held: Collection[Hashable]) -> pd.DataFrame:
        """The rows with the parts that are not ``held`` scaled alike, to make up the total."""
        free = [label for label in self.labels if label not in held]
        if not free:
            return rows
        left = self.remainder(rows, held)[:, None]
        if left.min() < -self.tolerance:
            given = listed(label for label in self.labels if label in held)
            raise InputError(
                f"{listed(self.labels)} add up to {shown(self.total)}, and {given} alone "
                f"would be {shown(float(self.total - left.min()))}"
            )
        shares = rows[free].to_numpy(float, copy=True)
        shares[~shares.any(axis=1)] = 1  # nothing says in what proportion
        balanced = rows.copy()
        balanced[free] = left.clip(0) * shares / shares.sum(axis=1, keepdims=True)
        return balanced


def constant_sums(numbers: pd.DataFrame) -> list[ConstantSum]:
    """Each set of these columns that has a constant sum, and how well the rows keep to it."""
    found = []
    for labels, total in find_mixtures(numbers).items():
        miss = (numbers[list(labels)].sum(axis=1, skipna=False) - total).abs().quantile(0.95)
        found.append(ConstantSum(labels, total, max(2 * float(miss), LEAST_TOLERANCE * total)))
    return found


def reasons_outside(
    X: Rows, rows: pd.DataFrame, columns: Columns, domain: Domain, sums: Sequence[ConstantSum]
) -> Iterator[tuple[int, str]]:
    """The position of each row that is unlike the training rows, with a reason, plainest first."""
    if columns.formulas and (held := columns.formulas.held):
        for row, formula in enumerate(columns.formulas_in(X)):
            if formula and (new := [name for name, _ in composition(formula) if name not in held]):
                yield row, f"no training formula has {listed(new)}"
    if columns.made:
        gaps = rows[list(columns.made)].isna()
        for row in np.flatnonzero(gaps.any(axis=1) & ~gaps.all(axis=1)).tolist():
            yield row, "its perovskite sites cannot be worked out"
    for label, levels in columns.levels.items():
        known = {*levels, None}
        for row, level in enumerate(columns.levels_in(Sheet.of(rows[[label]]), label)):
            if level not in known:
                yield row, f'no training row has {label} "{level}"'
    for labels, total, tolerance in sums:
        totals = columns.plain(rows[list(labels)]).to_numpy().sum(axis=1)
        for row in np.flatnonzero(np.abs(totals - total) > tolerance).tolist():
            yield row, f"{listed(labels, 5)} add up to {shown(totals[row])}, not {shown(total)}"
    matrix, names = columns.encode(rows), columns.names
    outside = np.flatnonzero(domain.outside(matrix))
    for row, excess in zip(outside.tolist(), domain.excess(matrix[outside]), strict=True):
        column = excess.argmax()
        if excess[column] <= 0:
            yield row, "far from every training row"
        elif np.isnan(value := matrix[row, column]):
            yield row, f"{names[column]} is missing, as in no training row"
        else:
            ends = f"{shown(domain.low[column])} to {shown(domain.high[column])}"
            yield row, f"{names[column]} is {shown(value)}, beyond {ends}"

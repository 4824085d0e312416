"""One column beside the target: the facts from which its role is guessed."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from heurika.core.arrays import Floats, Indices
from heurika.datasets.reading import evidence
from heurika.datasets.reading.dates import read_dates
from heurika.datasets.reading.sheet import Sheet

#: The quick fits take this many other columns, and leave out a category with more levels.
_MOST_OTHERS, _FEW_LEVELS = 30, 20


@dataclass(frozen=True, eq=False)
class Column:
    """Each fact is worked out when a rule first asks. A bad cell counts as a gap here.

    ``others`` gives the columns that might explain the ``target``.
    """

    sheet: Sheet
    name: Hashable
    target: pd.Series
    others: Callable[[], list["Column"]] = list

    @cached_property
    def y(self) -> Floats:
        return np.asarray(self.target, float)

    @cached_property
    def is_text(self) -> bool:
        return not self.sheet.is_numeric(self.name)

    @property
    def values(self) -> Floats:
        return self.sheet.measured(self.name).values

    @cached_property
    def labels(self) -> np.ndarray:
        return np.array(self.sheet.labels(self.name), object)

    @cached_property
    def dates(self) -> Floats | None:
        return read_dates(self.sheet, self.name)

    @cached_property
    def levels(self) -> Indices:
        """A number for each distinct value, and -1 for a gap."""
        return np.asarray(pd.factorize(self.labels if self.is_text else self.values)[0])

    @cached_property
    def count(self) -> int:
        """How many distinct values it has."""
        return int(self.levels.max()) + 1

    @property
    def filled(self) -> float:
        """The share of cells that are no gaps."""
        return float(np.mean(self.levels >= 0))

    @property
    def repeats(self) -> bool:
        """Whether any value stands in two rows."""
        return self.count < int(np.sum(self.levels >= 0))

    @cached_property
    def recurs(self) -> bool:
        """Whether at least half of its cells have a value that another has too."""
        sizes = np.bincount(self.levels[self.levels >= 0])
        return bool(2 * sizes[sizes > 1].sum() >= sizes.sum() > 0)

    @cached_property
    def is_whole(self) -> bool:
        """Whether it holds whole numbers."""
        return not self.is_text and not (np.floor(self.values) < self.values).any()

    @property
    def is_serial(self) -> bool:
        """Whether its values are 1, 2, 3, ... or 2301, 2302, ..., in any order and with gaps."""
        if not self.is_whole or self.count < 3:
            return False
        numbers = np.unique(self.values[self.levels >= 0])
        return bool((0 <= numbers[0] <= 5 or numbers[0] >= 100) and np.median(np.diff(numbers)) < 2)

    @property
    def counts_up(self) -> bool:
        """Whether it holds exactly 0, 1, 2, ... or 1, 2, 3, ..., in that order."""
        known = self.values[self.levels >= 0]
        return len(known) > 2 and known[0] in (0, 1) and bool((np.diff(known) == 1).all())

    @property
    def is_round(self) -> bool:
        """Whether it holds multiples of five, as settings do and codes do not."""
        return self.is_whole and not np.nansum(self.values % 5)

    @property
    def in_runs(self) -> bool:
        """Whether the rows with one value stand together."""
        return bool(np.count_nonzero(np.diff(self.levels)) < 1.2 * self.count)

    @property
    def is_balanced(self) -> bool:
        """Whether no value has many more rows than is usual."""
        sizes = np.bincount(self.levels[self.levels >= 0])
        return bool(sizes.max() <= 2.5 * np.median(sizes))

    def matters(self, significance: float = 0.005) -> bool:
        """Whether the target differs between its values, of which a gap is one."""
        chances = (evidence.chance_of_difference(self.levels, y) for y in (self.y, self.rest))
        return min(chances) < significance

    @cached_property
    def rest(self) -> Floats:
        """What the other columns leave unexplained of the target, if they are few."""
        wide = len(self.sheet.names) > _MOST_OTHERS
        return self.y if wide else evidence.residuals(self.y, self._others())

    @cached_property
    def trend(self) -> evidence.Trend:
        """How the target goes along its values, once the other columns have had their say."""
        return evidence.trend(self.values, self.y, self._others())

    @property
    def has_trend(self) -> bool:
        """Whether the target's mean at one of its values resembles that at the next."""
        means = pd.DataFrame({"y": self.y, "rest": self.rest}).groupby(self.values).mean()
        along = means.index.to_numpy()
        return any(evidence.trend(along, y) is not evidence.Trend.FLAT for y in means.to_numpy().T)

    @cached_property
    def _encoded(self) -> Floats:
        """As columns of a linear fit, with no gaps."""
        if not self.is_text:
            return np.asarray(pd.DataFrame(self.values).ffill().bfill().fillna(0))
        encoded = np.arange(self.count if self.count <= _FEW_LEVELS else 0)
        return np.equal.outer(self.levels, encoded).astype(float)

    def _others(self) -> Floats:
        others = (other._encoded for other in self.others()[:_MOST_OTHERS] if other is not self)
        return np.hstack([np.empty((len(self.y), 0)), *others])

"""Trials that let go of their old points, for runs whose budget would not fit in memory."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from heurika.core.arrays import Floats
from heurika.core.batch_log import CONFIRMATION, POPULATION_OF_ONE, spread
from heurika.core.estimate import estimate
from heurika.core.objective import Direction
from heurika.core.space import Space
from heurika.core.trials import Rows, Trials

#: How many coordinates and codes are held at a time, unless a few batches are more.
MOST_NUMBERS = 200_000
#: About so many batches get a row in the log.
LOG_ROWS = 100


class Forgotten(Exception):
    """A point that `LeanTrials` has let go of is needed. Run the search again with `Trials`."""

    def __str__(self) -> str:
        return "this search was lean, and has let go of its old candidates; leave out lean=True"


class LeanTrials(Trials):
    """Every outcome, but only the latest points, and that of the result.

    A search goes as it would with `Trials`. If the optimizer reads all `points` before any is
    gone, all are kept from then on. The log has about a hundred batches, spread over the budget.

    >>> import heurika as hk
    >>> result = hk.minimize(lambda n: n, {"n": [3, 1, 2]}, optimizer="grid", lean=True)
    >>> isinstance(result.history, LeanTrials), result.params
    (True, {'n': 1})
    """

    def __init__(self, space: Space, directions: Sequence[Direction]) -> None:
        super().__init__(space, directions)
        self._codes, self._stores_codes = np.empty((0, space.width)), True
        self._keeps_all = False
        self._leaders: dict[int, tuple[Floats, Floats]] = {}
        self._diversities: list[float] = []

    def __copy__(self) -> Self:
        """A snapshot, which needs rows of its own, since these will be written over."""
        snapshot = super().__copy__()
        snapshot._points, snapshot._codes = self._points.copy(), self._codes.copy()
        return snapshot

    @property
    def points(self) -> Floats:
        self._keep_all()
        return super().points

    @property
    def codes(self) -> Floats:
        self._keep_all()
        return super().codes

    def points_of(self, rows: Rows) -> Floats:
        return self._recall(rows, self._points, 0)

    def codes_of(self, rows: Rows) -> Floats:
        return self._recall(rows, self._codes, 1)

    def diversity(self) -> Floats:
        return np.array(self._diversities[: len(self.log.rows(self._count)[0])])

    def _keep_all(self) -> None:
        if self._first_kept:
            raise Forgotten
        self._keeps_all |= self._count > 0

    def _recall(self, rows: Rows, store: Floats, side: int) -> Floats:
        trials = (
            np.arange(*rows.indices(self._count)) if isinstance(rows, slice) else np.array(rows)
        )
        if trials.dtype == bool:
            trials = np.flatnonzero(trials)
        if ((trials >= self._count) | (trials < -self._count)).any():
            raise IndexError(f"there are only {self._count} trials")
        flat = trials.astype(int).ravel() % max(self._count, 1)
        found: Floats = store[np.maximum(flat - self._first_kept, 0)]
        for row in np.flatnonzero(flat < self._first_kept):
            if flat[row] not in self._leaders:
                raise Forgotten
            found[row] = self._leaders[flat[row]][side]
        return found.reshape(*trials.shape, store.shape[1])

    def _log_batch(self, first: int, stage: str, statistics: Mapping[str, float] | None) -> None:
        end, budget = self._count, max(self.budget, 1)
        due = not first or first * LOG_ROWS // budget < end * LOG_ROWS // budget
        if not due and stage != CONFIRMATION:
            self.log.count += 1
            return
        super()._log_batch(first, stage, statistics)
        start = first if end - first > 1 else max(end - POPULATION_OF_ONE, 0)
        population = self._points[start - self._first_kept : end - self._first_kept]
        self._diversities.append(spread(population).item())

    def _make_room(self, count: int) -> None:
        held = self._count - self._first_kept
        rows = max(
            MOST_NUMBERS // (self.space.dimensions + self.space.width), 4 * POPULATION_OF_ONE
        )
        rows = max(rows, 4 * count, len(self._points))
        if self._keeps_all:
            super()._make_room(count)
        elif rows > len(self._points):
            self._resize(rows)
        else:
            dropped = held - rows // 4
            leaders = {self.best, estimate(self).trial}
            self._leaders = {t: (self.points_of(t), self.codes_of(t)) for t in leaders}
            self.indexed()
            for store in self._points, self._codes:  # in place, since fresh memory is slow
                store[: held - dropped] = store[dropped:held]
            self._first_kept += dropped

"""Experiments that were done before a search began, and are not to be asked for again."""

import numpy as np

from heurika.core.arrays import Floats, Indices

#: A search ends after so many batches in a row with no new candidate.
MOST_IDLE_BATCHES = 1000


class NothingNew(Exception):
    """The optimizer keeps to what has been measured, so the search would never end."""


class Measured:
    """The first trials of a search, by their codes."""

    def __init__(self, codes: Floats) -> None:
        self._trials = {row.tobytes(): trial for trial, row in enumerate(codes)}
        self._idle = 0

    def trials_of(self, codes: Floats) -> Indices:
        """The trial of each of these candidates, or -1 for a new one."""
        return np.array([self._trials.get(row.tobytes(), -1) for row in codes], int)

    def count_batch(self, any_new: bool) -> None:
        self._idle = 0 if any_new else self._idle + 1
        if self._idle >= MOST_IDLE_BATCHES:
            raise NothingNew("the optimizer proposes only what has been measured")

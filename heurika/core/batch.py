"""A batch of candidates while its outcomes come in."""

import numpy as np

from heurika.core.arrays import Floats, Indices, Mask
from heurika.core.outcomes import Outcomes


class Batch:
    """Candidates that become the trials numbered from ``first``. They may finish in any order.

    Its ``number``, ``stage`` and ``statistics`` make its row of the log.
    """

    number = 0
    stage = ""
    statistics: dict[str, float] | None = None
    #: The rows that a journal holds, if there is one.
    stored: Mask

    def __init__(self, first: int, points: Floats, codes: Floats, objectives: int) -> None:
        self.first = first
        self.points = points
        self.codes = codes
        self.done = np.zeros(len(codes), bool)
        self.finished = False
        #: Rows that repeat an earlier row of this batch, and share its outcome.
        self.duplicates: dict[int, int] = {}
        self._objectives = objectives
        self._outcomes: Outcomes | None = None  # most batches get theirs in one piece

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def outcomes(self) -> Outcomes:
        """Those of the rows that are done; the other rows are blank."""
        if self._outcomes is None:
            self._outcomes = Outcomes.blank(len(self.codes), self._objectives)
        return self._outcomes

    def waiting(self) -> Indices:
        """The rows that still have to be evaluated."""
        if self._outcomes is None and not self.duplicates:
            return np.arange(len(self.codes))
        waiting = ~self.done
        waiting[list(self.duplicates)] = False
        return waiting.nonzero()[0]

    def fill(self, rows: Indices, outcomes: Outcomes) -> None:
        """Take in the outcomes of these rows, which are in rising order if they are all."""
        if len(rows) == len(self.done):
            self._outcomes, self.finished = outcomes, True
            self.done.fill(True)
            return
        self.outcomes.put(rows, outcomes)
        self.done[rows] = True
        self.finished = bool(self.done.all())
        if ready := [row for row, original in self.duplicates.items() if self.done[original]]:
            originals = np.array([self.duplicates.pop(row) for row in ready])
            self.fill(np.array(ready), self.outcomes.take(originals))

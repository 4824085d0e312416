"""Telling someone whose function is slow that workers exist."""

import logging
import os

#: Seconds spent on slow evaluations.
WORTH_A_HINT = 3.0


class WorkersHint:
    """Logs one note, once enough time has gone on work that several processes could share."""

    def __init__(self) -> None:
        self._seconds = 0.0

    def add(self, seconds: float) -> None:
        before, self._seconds = self._seconds, self._seconds + seconds
        if before <= WORTH_A_HINT < self._seconds and (os.cpu_count() or 1) > 1:
            logging.getLogger("heurika").info(
                "evaluations run one at a time; if several can run side by side (they write to no "
                "common file), --workers N shares them among N processes"
            )

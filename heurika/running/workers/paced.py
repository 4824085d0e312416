"""Evaluating in short slices, here or in a worker, so that results are stored or sent promptly."""

import gc
import os
import pickle
import platform
import random
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from time import perf_counter

import numpy as np

from heurika.core.arrays import Floats
from heurika.core.evaluator import Evaluator
from heurika.core.objective import FunctionObjective
from heurika.core.outcomes import Outcomes
from heurika.core.pruning import Judge
from heurika.running.opened_files import watching
from heurika.running.workers.pool import pickled

#: An objective that answers only for whole batches is given slices that take about this long.
SLICE_SECONDS, LARGEST_SLICE = 0.2, 1024
#: A worker hands back what it has finished after this long.
CHUNK_SECONDS = 0.005


class Paced:
    """An evaluator that answers promptly. If it is ``shared``, several workers get a copy."""

    def __init__(self, evaluator: Evaluator, watched: bool, shared: bool = False) -> None:
        self.evaluator, self.watched, self.slice = evaluator, watched, 1
        self._sender = (platform.node(), os.getpid()) if shared else None
        self._generators: CopiedGenerators | None = None

    def stream(
        self, codes: Floats, judge: Judge | None, opened: dict[str, bool]
    ) -> Iterator[Outcomes]:
        """The outcomes as they finish. If it is ``watched``, ``opened`` gets the files' paths."""
        pieces = self._sliced(codes, judge)
        while True:
            with watching(opened) if self.watched else nullcontext():
                outcomes = next(pieces, None)
            if outcomes is None:
                return
            yield outcomes  # not while watching, since other code runs here

    def chunk(self, job: tuple[Floats, Judge | None]) -> tuple[list[Outcomes], dict[str, bool]]:
        """In a worker: the outcomes that finish in `CHUNK_SECONDS`, and the files opened."""
        if not self._generators and self._sender not in (None, (platform.node(), os.getpid())):
            self._generators = CopiedGenerators()
        pieces, due = [], perf_counter() + CHUNK_SECONDS
        opened: dict[str, bool] = {}
        for outcomes in self.stream(*job, opened):
            outcomes.exception = outcomes.exception and _portable(outcomes.exception)
            pieces.append(outcomes)
            if perf_counter() > due or outcomes.curves:
                break
        if self._generators and self._generators.reseed_used():
            return [], opened  # other workers have drawn the same numbers, so it is done again
        return pieces, opened

    def _sliced(self, codes: Floats, judge: Judge | None) -> Iterator[Outcomes]:
        if isinstance(self.evaluator.objective, FunctionObjective):
            yield from self.evaluator.stream(codes, judge)  # it answers one by one, or all at once
            return
        while len(codes):
            part, codes, began = codes[: self.slice], codes[self.slice :], perf_counter()
            yield from self.evaluator.stream(part)
            fitting = len(part) * SLICE_SECONDS / (perf_counter() - began)
            self.slice = max(1, int(min(fitting, 2 * self.slice, LARGEST_SLICE)))


class CopiedGenerators:
    """In a worker: the random generators that every other worker has too, in the same state.

    One that the function only copies, as scikit-learn's ``clone`` does, must stay the same in all.
    So each is seeded afresh only once it has been seen to advance.
    """

    def __init__(self) -> None:
        random.seed()  # these two may have been forked, or seeded by an import
        np.random.seed()  # noqa: NPY002
        fresh = vars(random)["_inst"], np.random.mtrand._rand, np.random.mtrand._rand._bit_generator
        kinds = np.random.BitGenerator, np.random.RandomState
        self._states = {
            each: pickle.dumps(each)
            for each in gc.get_objects()
            if (type(each) is random.Random or issubclass(type(each), kinds)) and each not in fresh
        }

    def reseed_used(self) -> bool:
        """Seed afresh those that have been drawn from, and say whether there were any."""
        used = [each for each, state in self._states.items() if pickle.dumps(each) != state]
        for generator in used:
            type(generator).__init__(generator)
            del self._states[generator]
        return bool(used)


def _portable(error: BaseException) -> BaseException:
    """The error, or one with its name and message if it cannot be pickled."""
    with suppress(Exception):
        if str(pickle.loads(pickled(error))) == str(error):
            return error
    stand_in: Exception = type(type(error).__name__, (Exception,), {})(str(error))
    return stand_in

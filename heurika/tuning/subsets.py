"""Subsets of descriptors as an objective, and the optimizer that `select` uses by default."""

from collections.abc import Generator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, TypeAlias

import numpy as np

from heurika.core.arrays import Floats, Indices
from heurika.core.errors import InputError
from heurika.core.losses import INFEASIBLE
from heurika.core.objective import Objective, Outcome
from heurika.core.optimizer import Optimizer
from heurika.core.parameters import Binary
from heurika.core.result import Result
from heurika.core.space import Params, Space
from heurika.core.task import Search, Task
from heurika.tuning.cross_validation import CrossValidation

#: The name of the bits in the space, which no hyperparameter can have.
SUBSET = "descriptors used"
#: A step yields batches, and returns the best point that it knows with its loss.
Step: TypeAlias = Generator[Floats, Floats, tuple[Floats, float]]

#: The coordinate of a bit that is on.
ON = 0.5
RETUNING_SCALES = np.repeat([0.6, 0.2, 0.07], 4)[:, None]
#: Candidates that an exhaustive search needs for the parameters, besides those for the subsets.
RETUNING_BUDGET = 150
#: Backward elimination takes d²/2 candidates, which is too many past this many descriptors.
MOST_FOR_BACKWARD = 30
FRUITLESS_RESTARTS = 6
#: Until a restart leads, it tries to add only so many descriptors: the best when last added.
SHORTLIST = 16


class SubsetValidation(Objective):
    """The error of a subset with a model's hyperparameters. Each descriptor has a bit.

    With two objectives the second is the subset's size. With one, the error is multiplied by
    ``penalty(size)``, so that a descriptor has to earn its place.
    """

    deterministic = True
    space: Space

    def __init__(self, whole: CrossValidation, objectives: int) -> None:
        self.whole, names = whole, whole.dataset.columns.names
        self.directions = [*whole.directions] * objectives
        self.space = Space(
            {SUBSET: Binary([f"use {name}" for name in names])} | whole.space.parameters
        )
        self.bits = self.space.blocks[0]

    def evaluate(self, candidates: Sequence[Params]) -> list[Any]:
        answers = []
        # Neighbours with one subset share its distances.
        for subset, pairs in groupby(map(self.split, candidates), itemgetter(0)):
            settings, size = [params for _, params in pairs], len(subset)
            empty = [Outcome([0.0] * len(self.directions), violations=1.0)] * len(settings)
            for error in self.whole.evaluate(settings, subset) if subset else empty:
                if isinstance(error, float):
                    error = (error, size) if self.directions[1:] else error * self.penalty(size)
                answers.append(error)
        return answers

    def split(self, candidate: Params) -> tuple[tuple[int, ...], Params]:
        """The columns that a candidate uses, and the model's hyperparameters."""
        subset = tuple(np.flatnonzero(candidate[SUBSET]).tolist())
        return subset, {n: candidate[n] for n in self.whole.space.parameters if n in candidate}

    def penalty(self, size: Any) -> Any:
        """The Bayesian information criterion, n·ln(error²) + size·ln(n), as a factor."""
        rows = len(self.whole.dataset)
        return np.exp(size * np.log(rows) / (2 * rows))

    def front(self, search: Result) -> list[tuple[float, Params]]:
        """By size, each candidate that no smaller subset matches, after its error."""
        trials = search.history
        sizes = trials.codes[:, self.bits.columns].sum(axis=1)
        losses = trials.losses.reshape(len(trials), -1)[:, 0]
        errors = losses / self.penalty(sizes) if len(self.directions) == 1 else losses
        order = np.lexsort([errors, sizes])
        order = order[losses[order] < INFEASIBLE]
        if not len(order):
            raise InputError("no subset could be fitted; raise the budget, or try another model")
        order = order[errors[order] < np.minimum.accumulate(np.r_[np.inf, errors[order][:-1]])]
        candidates = self.space.candidates(trials.codes[order])
        return list(zip(errors[order].tolist(), candidates, strict=True))

    def identity(self) -> Mapping[str, Any]:
        return self.whole.identity()


class SubsetSearch(Optimizer):
    """Try every subset if the budget allows; else add and drop descriptors one at a time.

    The first ``descriptors`` coordinates are a `Binary`, and the rest are hyperparameters. With
    ``refine``, it only descends from the best starting point.
    """

    name = "subsets"
    descriptors: int
    refine: bool = False

    def search(self, task: Task) -> Search:
        everything = np.zeros(task.dimensions)
        everything[: self.descriptors] = ON
        changes = np.zeros(self.descriptors)  # of the loss, when each was last added
        if self.refine:
            start = task.initial(1)
        elif 2**self.descriptors + RETUNING_BUDGET <= task.budget:
            yield from self._sweep(task, everything)
            return "every subset was tried"
        else:
            start = _flipped(-everything, np.arange(self.descriptors))
        best, lowest = yield from self._descend(task, start, changes, np.inf)
        start = everything if self.descriptors <= MOST_FOR_BACKWARD else self._kick(task, best)
        fruitless = 0
        while fruitless < FRUITLESS_RESTARTS and not self.refine:
            point, loss = yield from self._descend(task, start[None], changes, 0.999 * lowest)
            fruitless = 0 if loss < 0.999 * lowest else fruitless + 1
            if loss < lowest:
                best, lowest = point, loss
            start = self._kick(task, best)
        return "no added or dropped descriptor helps"

    def _sweep(self, task: Task, start: Floats) -> Step:
        """Every subset at the best parameters so far, again while that changes the winner."""
        numbers = np.arange(1, 2**self.descriptors)[:, None]
        bits = np.where(numbers >> np.arange(self.descriptors) & 1, ON, -ON)
        point, loss = yield from self._retune(task, *(yield from _best_of(start[None])), rounds=4)
        while task.remaining >= len(bits):
            before = point[: self.descriptors]
            points = np.tile(point, (len(bits), 1))
            points[:, : self.descriptors] = bits
            point, loss = yield from self._retune(task, *(yield from _best_of(points)), rounds=6)
            if np.array_equal(before, point[: self.descriptors]):
                break
        return point, loss

    def _descend(self, task: Task, starts: Floats, changes: Floats, record: float) -> Step:
        """Flip while that helps. All descriptors are tried only at a loss under the ``record``."""
        point, loss = yield from self._retune(task, *(yield from _best_of(starts)), rounds=2)
        while True:
            is_on = point[: self.descriptors] > 0
            likeliest = np.argsort(np.where(is_on, -np.inf, changes), stable=True)
            bits = np.sort(likeliest if loss < record else likeliest[: is_on.sum() + SHORTLIST])
            neighbours = _flipped(point, bits)
            losses = yield neighbours
            changes[bits] = losses - loss
            if losses.min() >= loss:
                return (yield from self._retune(task, point, loss, rounds=1))
            point, loss = neighbours[losses.argmin()], float(losses.min())
            point, loss = yield from self._retune(task, point, loss, rounds=1)

    def _retune(self, task: Task, point: Floats, loss: float, rounds: int) -> Step:
        """Steps of several sizes in the model's hyperparameters alone."""
        parameters = task.dimensions - self.descriptors
        for _ in range(rounds if parameters else 0):
            points = np.tile(point, (len(RETUNING_SCALES), 1))
            noise = task.rng.normal(size=(len(points), parameters))
            points[:, self.descriptors :] += RETUNING_SCALES * noise
            moved, its_loss = yield from _best_of(points.clip(-1, 1))
            if its_loss < loss:
                point, loss = moved, its_loss
        return point, loss

    def _kick(self, task: Task, point: Floats) -> Floats:
        """Trade one descriptor for two others, which single flips cannot do."""
        bits = point[: self.descriptors]
        chosen, others = np.flatnonzero(bits > 0), np.flatnonzero(bits < 0)
        kicked = point.copy()
        kicked[np.r_[task.rng.permutation(chosen)[:1], task.rng.permutation(others)[:2]]] *= -1
        return kicked


def _flipped(point: Floats, bits: Indices) -> Floats:
    """For each of these bits, the point with that one flipped."""
    return np.where(np.arange(len(point)) == bits[:, None], -point, point)


def _best_of(points: Floats) -> Step:
    losses = yield points
    return points[losses.argmin()], float(losses.min())

"""The record of a search: every candidate so far, with its outcome."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias, TypeVar

import numpy as np

from heurika.core.arrays import Floats, Indices, Mask
from heurika.core.batch_log import BatchLog, diversity
from heurika.core.candidate_index import CandidateIndex
from heurika.core.losses import FAILED, INFEASIBLE, to_losses
from heurika.core.objective import Direction, check_directions, signs_of
from heurika.core.outcomes import Outcomes
from heurika.core.pruning import Curve
from heurika.core.residuals import Residuals
from heurika.core.space import Space

if TYPE_CHECKING:
    import pandas as pd

#: From this many codes a trial, they are worked out from its point, which halves the memory.
MANY_CODES = 100

Rows: TypeAlias = int | slice | Sequence[int] | Indices
T = TypeVar("T")


class Start(NamedTuple):
    """A starting point, with the row of its trial; -1 if it has yet to be evaluated."""

    trial: int
    point: Floats


class Trials:
    """Trials in the order in which they were proposed. Optimizers read it; the loop adds to it.

    ``best`` is the position of the lowest loss, the earliest in a tie. ``budget`` is how many
    trials there are to be, if that is known. A pruned trial has no value, but its loss and its
    signed value are a guess, behind the best. If the function reports, the first ``to_screen``
    trials are pruned at once. With no best to be behind, they have the loss of a failure.

    >>> import heurika as hk
    >>> trials = hk.maximize(sum, [(0, 4)], start=[[1], [3]], budget=2).history
    >>> trials.points.tolist(), trials.values.tolist(), trials.losses.tolist(), trials.best
    ([[-0.5], [0.5]], [1.0, 3.0], [-1.0, -3.0], 1)
    """

    def __init__(self, space: Space, directions: Sequence[Direction]) -> None:
        check_directions(directions)
        self.space = space
        self.directions = tuple(directions)
        self.residuals = Residuals(space)
        self._outcomes = Outcomes.blank(0, len(directions))  # it will have rows to spare
        self._outcomes.residuals = self.residuals
        self.best = 0
        self.budget = self.to_screen = 0
        self.log = BatchLog()
        self._index = CandidateIndex()
        signs = signs_of(directions)
        self._signs = None if signs.min() > 0 else signs
        self._count = 0
        self._lowest = np.inf
        self._first_kept = 0  # the trial in the first row of the points and the codes
        self._points = np.empty((0, space.dimensions))
        self._codes = np.empty((0, space.width if space.width < MANY_CODES else 0))
        self._stores_codes = self._codes.shape[1] == space.width
        self._exact_codes: dict[int, Floats] = {}  # where they are not kept, those that differ
        self._signed, self._losses = np.empty((2, 0, len(directions)))

    def __copy__(self) -> Self:
        """A snapshot. It shares the stores, since trials are only ever added."""
        snapshot = object.__new__(type(self))
        vars(snapshot).update(vars(self), residuals=copy(self.residuals))
        return snapshot

    def __len__(self) -> int:
        return self._count

    @property
    def points(self) -> Floats:
        """The points in the cube, one a row."""
        return self._view(self._points)

    @property
    def codes(self) -> Floats:
        """The candidates, as `Space.resolve` gives them."""
        return self._view(self._codes) if self._stores_codes else self.codes_of(slice(None))

    @property
    def values(self) -> Floats:
        """What the objective returned, NaN if it failed or was pruned. With several, a matrix."""
        values = self._view(self._outcomes.values)
        if self.curves:
            values = np.where(self.pruned[:, None], np.nan, values)
        return self._by_objective(values)

    @property
    def errors(self) -> dict[int, str]:
        """The cause of each failure, by position."""
        return self._so_far(self._outcomes.errors)

    @property
    def details(self) -> dict[int, Any]:
        """Whatever each `Outcome` brought along, by position."""
        return self._so_far(self._outcomes.details)

    @property
    def curves(self) -> dict[int, Curve]:
        """What each trial reported as it went, by position."""
        return self._so_far(self._outcomes.curves)

    @property
    def pruned(self) -> Mask:
        """Which trials were stopped before their end."""
        pruned = np.zeros(len(self), bool)
        pruned[list(self.curves)] = [curve.pruned for curve in self.curves.values()]
        return pruned

    @property
    def screened(self) -> Indices:
        """The trials that were pruned before any had finished."""
        stopped = np.flatnonzero(self.pruned) if self.curves else np.arange(0)
        return stopped.compress(np.isnan(self._outcomes.values[stopped, 0]))

    @property
    def steps(self) -> Indices:
        """How many times each trial reported."""
        steps = np.zeros(len(self), int)
        steps[list(self.curves)] = [len(curve.values) for curve in self.curves.values()]
        return steps

    @property
    def signed_values(self) -> Floats:
        """The values with the sign of losses, so that lower is better, feasible or not."""
        signed = self._outcomes.values if self._signs is None else self._signed
        return self._by_objective(self._view(signed))

    @property
    def violations(self) -> Floats:
        """The sum of what each trial misses its constraints by."""
        return self._view(self._outcomes.violations)

    @property
    def losses(self) -> Floats:
        """What the optimizer was sent. With several objectives, a matrix."""
        return self._by_objective(self._view(self._losses))

    @property
    def inequalities(self) -> Floats:
        """The value of each constraint that is to be at most 0, NaN where it is not known."""
        return self._view(self._outcomes.of_kind("inequalities"))

    @property
    def equalities(self) -> Floats:
        """The value of each constraint that is to be 0, NaN where it is not known."""
        return self._view(self._outcomes.of_kind("equalities"))

    @property
    def has_value(self) -> bool:
        """Whether any trial has finished without failing."""
        return bool(self._lowest < FAILED)

    @property
    def best_point(self) -> Floats:
        """The point of the best trial."""
        return self.points_of(self.best)

    def points_of(self, rows: Rows) -> Floats:
        """A copy of ``points[rows]``. Asking only for the latest or the best saves memory."""
        return np.array(self.points[rows])

    def codes_of(self, rows: Rows) -> Floats:
        """A copy of ``codes[rows]``."""
        if self._stores_codes:
            return np.array(self.codes[rows])
        points = self.points[rows]
        codes = self.space.resolve(np.atleast_2d(points))
        trials = np.atleast_1d(np.arange(self._count)[rows])
        for row in np.flatnonzero(np.isin(trials, list(self._exact_codes))):
            codes[row] = self._exact_codes[trials[row]]
        return codes if points.ndim > 1 else codes[0]

    def losses_of(self, rows: Indices, matrix: bool = False) -> Floats:
        """A copy of ``losses[rows]``; with ``matrix``, it has a column even for one objective."""
        losses = self._losses.take(rows, axis=0)
        return losses if matrix else self._by_objective(losses)

    def find(self, codes: Floats) -> Indices:
        """The first trial of each of these candidates, or -1 for one that has not been tried."""
        return self.indexed().find(codes)

    def indexed(self) -> CandidateIndex:
        """The index of the candidates, which is brought up to date only when it is needed."""
        if self._index.count < self._count:
            self._index.add(self.codes_of(slice(self._index.count, None)))
        return self._index

    def outcomes(self, rows: Indices) -> Outcomes:
        """The outcomes of these trials."""
        return self._outcomes.take(rows)

    def add(
        self,
        points: Floats,
        codes: Floats,
        outcomes: Outcomes,
        stage: str | None = None,
        statistics: Mapping[str, float] | None = None,
    ) -> None:
        """Record trials. With a ``stage`` they are a batch of the log."""
        first, end = self._count, self._count + len(points)
        values = outcomes.values
        signed = values if self._signs is None else values * self._signs
        losses = to_losses(signed, outcomes.violations)
        if end > len(self._losses):
            self._grow(end)
        if end - self._first_kept > len(self._points):
            self._make_room(len(points))
        rows, kept = slice(first, end), slice(first - self._first_kept, end - self._first_kept)
        self._points[kept] = points
        if self._stores_codes:
            self._codes[kept] = codes
        else:  # a starting point or a measurement need not be what its point stands for
            differing = (codes != self.space.resolve(points)).any(axis=1).nonzero()[0]
            self._exact_codes.update((first + row, codes[row].copy()) for row in differing.tolist())
        self._outcomes.put(rows, outcomes)
        self._losses[rows] = losses
        if self._signs is not None:
            self._signed[rows] = signed
        leading = losses[:, 0]
        lowest = int(leading.argmin())
        if leading.item(lowest) < self._lowest:
            self.best, self._lowest = first + lowest, leading.item(lowest)
        if outcomes.residuals and self._signs is None:
            self.residuals.thin(first, codes, self.best)
        elif outcomes.residuals:  # a sum of squares that is maximised is no fit
            self.residuals.clear()
        self._count = end
        if stage is not None:
            self._log_batch(first, stage, statistics)

    def best_so_far(self) -> Floats:
        """After each trial, the best feasible value of a single objective; NaN before the first."""
        better = np.fmin if self.directions[0] == "minimize" else np.fmax
        return better.accumulate(np.where(self.losses < INFEASIBLE, self.values, np.nan))

    def diversity(self) -> Floats:
        """The diversity of each batch in the log."""
        _, firsts, ends, _ = self.log.rows(self._count)
        return diversity(self.points, firsts, ends)

    def frame(self, origins: bool = True) -> "pd.DataFrame":
        """A table of the parameters, the value (or value_1, value_2, ...), violation and error.

        With ``origins``, it also has each trial's batch and stage, where the log knows them. Last
        come the details: a column for each key of a dict, and ``details`` for anything else.
        """
        import pandas as pd

        parts, names = self.space.parts, value_columns(len(self.directions))
        values = self.values.reshape(len(self), len(names))
        outcome: dict[str, Any] = dict(zip(names, values.T, strict=True))
        outcome["violation"] = self.violations
        outcome["error"] = pd.Series(self.errors, dtype=object).reindex(range(len(self)))
        if self.curves:
            outcome |= {"steps": self.steps, "pruned": self.pruned}
        if not any(part.whole for part in parts.values()):
            table = pd.DataFrame(self.codes_of(slice(None)), copy=False)  # as one block
        else:
            columns = (part.column(c) for part, c in zip(parts.values(), self.codes.T, strict=True))
            table = pd.DataFrame(dict(enumerate(columns)))
        table.columns = [f"param_{name}" if name in outcome else name for name in parts]
        for name, column in self.log.origins(len(self)).items() if origins else ():
            outcome[f"trial_{name}" if name in parts else name] = column
        table = table.assign(**outcome)
        if by_trial := self.details:
            given = (by_trial.get(trial, {}) for trial in range(len(self)))
            details = pd.DataFrame([d if isinstance(d, dict) else {"details": d} for d in given])
            taken = {*table, *parts, "trial", "batch", "stage", "search"}
            details.columns = [f"details_{key}" if key in taken else str(key) for key in details]
            table = table.join(details)
        return table.rename_axis("trial")

    def _log_batch(self, first: int, stage: str, statistics: Mapping[str, float] | None) -> None:
        self.log.add(first, self._count, stage, statistics)

    def _grow(self, needed: int) -> None:
        rows, old = self._capacity(needed), self._outcomes
        values, violations = np.empty((rows, len(self.directions))), np.empty(rows)
        self._outcomes = replace(old, values=values, violations=violations, constraints={})
        self._outcomes.put(slice(len(old)), Outcomes(old.values, old.violations, old.constraints))
        self._losses = _grown(self._losses, rows)
        if self._signs is not None:
            self._signed = _grown(self._signed, rows)

    def _make_room(self, count: int) -> None:
        """Make room for so many more points and codes."""
        self._resize(self._capacity(self._count + count))

    def _resize(self, rows: int) -> None:
        held = self._count - self._first_kept
        self._points = _grown(self._points[:held], rows)
        self._codes = _grown(self._codes[:held], rows)

    def _capacity(self, needed: int) -> int:
        # Room for the whole budget is made early, since a late copy would double the memory.
        return self.budget if needed <= self.budget <= 16 * needed else max(256, 2 * needed)

    def _view(self, store: Floats) -> Floats:
        view = store[: self._count]
        view.flags.writeable = False
        return view

    def _so_far(self, by_trial: dict[int, T]) -> dict[int, T]:
        """In a snapshot, without the trials that the search has added since."""
        if next(reversed(by_trial), -1) < self._count:
            return by_trial
        return {trial: each for trial, each in by_trial.items() if trial < self._count}

    def _by_objective(self, matrix: Floats) -> Floats:
        return matrix if len(self.directions) > 1 else matrix[:, 0]


def value_columns(objectives: int) -> list[str]:
    """The headings of the values in a table of trials."""
    return [f"value_{n}" for n in range(1, objectives + 1)] if objectives > 1 else ["value"]


def _grown(store: Floats, rows: int) -> Floats:
    grown = np.empty((rows, store.shape[1]))
    grown[: len(store)] = store
    return grown

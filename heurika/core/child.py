"""A search inside another, and the problem as it sees it.

A `Child` is the one place that sends to an optimizer's generator. The loop runs the outermost
optimizer as a child too, so each batch passes up from parent to parent until it reaches the loop.
"""

import itertools
from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from heurika.core.arrays import Floats, Indices
from heurika.core.contract import NothingNew, Submitted, broken, check_fit, checked_points
from heurika.core.errors import ContractError
from heurika.core.losses import from_losses
from heurika.core.objective import signs_of
from heurika.core.outcomes import Outcomes
from heurika.core.parameters import Integer
from heurika.core.space import Space
from heurika.core.trials import Start, Trials

if TYPE_CHECKING:
    from heurika.core.task import Search, Task

BUDGET_SPENT = "the budget is spent"
#: A search ends after so many batches in a row that have only earlier measurements.
MOST_IDLE_BATCHES = 1000
#: A parent that asks so often for one batch, and evaluates nothing meanwhile, would never end.
MOST_IDLE_ASKS = 1000


class Child:
    """A search inside another. Its parent asks for each batch, and decides what becomes of it.

    >>> import heurika as hk
    >>> class Rounding(hk.Optimizer):
    ...     def search(self, task):
    ...         child = task.spawn(hk.DE())
    ...         while (points := child.ask()) is not None:
    ...             points[:] = points.round(1)
    ...             yield from child.evaluate(points)
    >>> hk.minimize(lambda x: abs(x[0] - 0.32), [(-1, 1)], optimizer=Rounding(), seed=0).params
    array([0.3])

    Attributes:
        name: The stage of its batches; by default, its optimizer's name.
        task: What its optimizer sees.
        trials: Its own, in its view of the problem, with those that it was told.
        reason: Why it ended, once it has.
    """

    def __init__(
        self, parent: "Task", optimizer: Any, task: "Task", view: "View | None", starts: list[Start]
    ) -> None:
        check_fit(optimizer, task.space, task.objectives)
        self.name, self.task, self.trials = name_of(optimizer), task, task.trials
        self.reason: str | None = None
        self._parent, self._optimizer, self._view = parent, optimizer, view
        self._search = self._from_starts(starts)
        self._asked: Floats | None = None  # the batch that has yet to be answered
        self._idle_asks, self._idle_since = 0, (0, 0)
        self._waits = False  # whether the optimizer waits for the losses of that batch
        self._was_cut = False  # whether the budget ended within it
        self._rows: Indices | None = None  # the trial of each of its points so far, or -1
        # That batch and its trials, with the rows that were passed on and the parent's trials.
        self._under_way: tuple[Floats, Indices, Indices, Indices] | None = None
        parent.children.append(self)

    @property
    def remaining(self) -> int:
        """How much of its budget is left."""
        return self.task.remaining

    @property
    def best_point(self) -> Floats:
        """The point of the best of its `trials`, with the other coordinates as now held."""
        if not len(self.trials):
            raise ContractError("a child has no best point until it has a trial")
        best = self.trials.best_point
        return self._view.to_parent(best[None])[0] if self._view else best

    @property
    def waiting(self) -> bool:
        """Whether some of the batch that was submitted is still under way."""
        sources = self._under_way[-1] if self._under_way else ()
        return bool(np.max(sources, initial=-1) >= len(self._parent.trials))

    def ask(self) -> Floats | None:
        """Its batch, until that is answered; None once it has ended.

        Rows may be written to, and the optimizer reads them back. It may change the array later.
        """
        task = self.task
        if self._under_way:
            if self.waiting:
                raise ContractError("a child's batch is under way; yield from task.wait() first")
            self._answer(self._collect())
        if self._asked is not None:
            return self._asked_again(self._asked)
        if self.reason:
            return None
        if self._was_cut or not task.remaining:
            self.close(BUDGET_SPENT)
            return None
        losses: Any = None
        if self._waits:
            losses = self.trials.losses_of(task.last_trials, self._optimizer.multi_objective)
        try:
            batch = self._search.send(losses)
        except StopIteration as end:
            reason = end.value if isinstance(end.value, str) else ""  # many return their best point
            self.close(reason or "the optimizer finished")
            return None
        self._waits = type(batch) is not Submitted
        if self._waits or len(batch):
            batch = checked_points(self._optimizer, batch, task.dimensions)
        affordable = task.remaining
        if len(batch) > affordable:
            affordable = int((self._known(batch) < 0).cumsum().searchsorted(affordable, "right"))
            self._was_cut = affordable < len(batch)
        self._asked, self._rows = batch[:affordable] if self._was_cut else batch, None
        return self._asked

    def evaluate(
        self, points: Floats, only: ArrayLike | None = None
    ) -> Generator[Floats, Floats, Floats]:
        """Make its batch into trials: ``losses = yield from child.evaluate(points)``.

        With ``only``, just those rows are evaluated, and `tell` then answers the rest. There are
        no losses for a batch that a shared child has submitted and does not wait for.
        """
        task, asked = self.task, self._replaced(points)
        only = None if only is None else _positions("only", only, len(asked))
        if len(asked) and (self._view or task.handed or task.account.measured or only is not None):
            yield from self._pass_on_new(asked, only, len(asked), self._waits)
            rows = self._collect()
            if only is not None:
                return self.trials.losses_of(rows[only])
        else:  # nothing is known or to be recorded, so the batch goes up as it is
            yield from self._pass_on(asked, self._waits)
            rows = self._parent.last_trials
        self._answer(rows)
        return self.trials.losses_of(rows if self._waits else rows[:0])

    def advance(self, evaluations: int) -> Generator[Floats, Floats, None]:
        """Evaluate its batches until it has had so many more evaluations, or has ended."""
        pause_at = self.remaining - evaluations
        while self.remaining > pause_at and (points := self.ask()) is not None:
            yield from self.evaluate(points)

    def hold(self, point: Floats) -> None:
        """From now on, take the coordinates that it does not see from this point."""
        if self._view:
            self._view.base = np.array(point, float)

    def submit(self, points: Floats) -> Generator[Floats, Floats, None]:
        """As `evaluate`, but the parent goes on. It may `ask` again once this is not `waiting`."""
        if self._parent.in_flight == 1 or not len(points):
            yield from self.evaluate(points)
        else:
            yield from self._pass_on_new(self._replaced(points), None, self.task.batch_size, False)

    def tell(self, losses: ArrayLike) -> None:
        """Answer its batch with the parent's own losses, at no cost. Evaluated rows keep theirs."""
        asked, view = self._asked, self._view
        if asked is None or view is None or self._under_way:
            raise ContractError("tell answers the batch that ask gave, if the child is not shared")
        told, shape = np.array(losses, float), (len(asked), self.task.objectives)
        if told.size != shape[0] * shape[1]:
            raise ContractError(f"tell takes losses of the shape {shape}, not {told.shape}")
        rows = self._known(asked) if self._rows is None else self._rows
        if (new := rows < 0).any():
            signed, violations = from_losses(told.reshape(shape)[new])
            outcomes = Outcomes(signed * signs_of(self.trials.directions), violations)
            for row in np.flatnonzero(np.isnan(signed[:, 0])).tolist():
                outcomes.fail(row, "told so")
            rows[new] = view.record(asked[new], outcomes)
            self.task.account.spent += len(outcomes)
        self._answer(rows)

    def close(self, reason: str = "its parent ended it") -> None:
        """End it, with its own children. That happens by itself when its parent ends."""
        if self.reason is None:
            self.reason, self._asked, self._under_way = reason, None, None
            self._parent.children.remove(self)
            self._search.close()
            while self.task.children:
                self.task.children[-1].close()

    def _from_starts(self, starts: list[Start]) -> "Search":
        """The starting points that are new, and then the optimizer's batches."""
        task = self.task
        if new := [point for trial, point in starts if trial < 0]:
            yield (points := np.array(new))
            evaluated = map(Start, task.last_trials.tolist(), points)
            starts = [start if start.trial >= 0 else next(evaluated) for start in starts]
        task.starts = starts
        if not isinstance(search := self._optimizer.search(task), Generator):
            raise broken(self._optimizer, "has a search that does not yield its points")
        reason: str | None = yield from search
        return reason

    def _asked_again(self, asked: Floats) -> Floats:
        """The unanswered batch. A generator that nobody runs does nothing, and raises nothing."""
        spent = self._parent.account.spent, self.task.account.spent
        self._idle_asks = self._idle_asks + 1 if spent == self._idle_since else 0
        self._idle_since = spent
        if self._idle_asks >= MOST_IDLE_ASKS:
            raise ContractError(
                "a child's batch is asked for again and again, and never answered; "
                "write `yield from` before child.evaluate(points)"
            )
        return asked

    def _replaced(self, points: Floats) -> Floats:
        """The optimizer's own array, holding these points."""
        asked = self._asked
        if asked is None or self._under_way or np.shape(points) != asked.shape:
            raise ContractError("a child takes the batch that ask gave, once; rows may be replaced")
        if points is not asked:
            asked[:] = points
        return asked

    def _known(self, points: Floats) -> Indices:
        """The trial of each point that is a starting point or an earlier measurement; else -1."""
        task, rows = self.task, np.full(len(points), -1)
        if measured := task.account.measured:
            rows = self.trials.find(task.space.resolve(points))
            rows[rows >= measured] = -1
        for trial, start in task.handed:
            rows[np.flatnonzero((points == start).all(axis=1) & (rows < 0))[:1]] = trial
        return rows

    def _pass_on(self, points: Floats, wait: bool) -> Generator[Floats, Floats, None]:
        """Yield points as the parent's, with this search's stage and statistics."""
        parent, (stage, statistics) = self._parent, self.task.take_notes()
        parent.inner_stage = joined(self.name, stage)
        parent.statistics |= statistics
        yield points if wait else points.view(Submitted)
        parent.inner_stage = ""

    def _pass_on_new(
        self, asked: Floats, only: Indices | None, size: int, wait: bool
    ) -> Generator[Floats, Floats, None]:
        """Pass on the points that have no trial yet, so many at a time."""
        parent, view, account = self._parent, self._view, self.task.account
        self._rows = self._known(asked) if self._rows is None else self._rows
        wanted = np.arange(len(asked)) if only is None else only
        wanted, spent = wanted[self._rows[wanted] < 0], parent.account.spent
        sources = np.empty_like(wanted)
        for first in range(0, len(wanted), size):
            piece = wanted[first : first + size]
            points = view.to_parent(asked[piece]) if view else asked[piece]
            yield from self._pass_on(points, wait)
            asked[piece] = view.to_child(points) if view else points  # rows may have been replaced
            sources[first : first + size] = parent.last_trials
        self._under_way = asked, self._rows, wanted, sources
        if view:  # it pays for whatever the parent was charged meanwhile
            account.spent += parent.account.spent - spent
        account.idle_batches = 0 if len(wanted) else account.idle_batches + 1
        if account.measured and account.idle_batches >= MOST_IDLE_BATCHES:
            raise NothingNew("the optimizer proposes only what has been measured")

    def _collect(self) -> Indices:
        """The trial of each point of the batch, with those that were passed on."""
        assert self._under_way
        (asked, rows, wanted, sources), self._under_way = self._under_way, None
        if (view := self._view) and len(wanted):
            sources = view.record(asked[wanted], view.outcomes(sources))
        rows[wanted] = sources
        return rows

    def _answer(self, rows: Indices) -> None:
        self.task.last_trials, self.task.handed, self._asked = rows, [], None


class View:
    """Translates between a parent's trials and a child's.

    The child varies only ``coordinates``, and the others are those of the first start or else of
    the best trial. It minimizes ``objective``, a function of a matrix of signed values.
    """

    def __init__(
        self,
        parent: Trials,
        starts: list[Start],
        coordinates: ArrayLike | None,
        objective: Callable[[Floats], ArrayLike] | None,
    ) -> None:
        self._parent, self._objective, self._coordinates = parent, objective, None
        space, known = parent.space, [start for start in starts if start.trial >= 0]
        if coordinates is not None:
            if not starts and len(parent):
                known = [Start(parent.best, parent.best_point)]
            self.base = next((point for _, point in starts + known), np.zeros(space.dimensions))
            self._coordinates = _positions("coordinates", coordinates, space.dimensions)
            if not len(self._coordinates):
                raise ContractError("a child needs at least one of the coordinates")
            sizes = np.array([axis.size for axis in space.free.values()], float)[self._coordinates]
            space = Space([Integer(1, int(size)) if size < np.inf else (-1, 1) for size in sizes])
        #: The child's trials, which begin with the starts that have been evaluated.
        self.trials = type(parent)(space, ["minimize"] if objective else parent.directions)
        if known:
            rows, points = map(np.array, zip(*known, strict=True))
            self.record(self.to_child(points), self.outcomes(rows))
        numbers = itertools.count()
        self.starts = [Start(next(numbers) if t >= 0 else t, self.to_child(p)) for t, p in starts]

    def to_child(self, points: Floats) -> Floats:
        return points if self._coordinates is None else points[..., self._coordinates]

    def to_parent(self, points: Floats) -> Floats:
        if self._coordinates is None:
            return points
        whole = self.base[None].repeat(len(points), axis=0)
        whole[:, self._coordinates] = points
        return whole

    def outcomes(self, rows: Indices) -> Outcomes:
        """Those of these trials of the parent."""
        outcomes = self._parent.outcomes(rows)
        if self._objective is None:
            return outcomes
        signed = self._parent.signed_values[rows].reshape(len(rows), -1)
        values = np.array(self._objective(signed), float).reshape(len(rows), 1)
        values[list(outcomes.errors)] = np.nan
        return replace(outcomes, values=values, residuals={})

    def record(self, points: Floats, outcomes: Outcomes) -> Indices:
        """Add to the child's trials, and return their rows."""
        trials = self.trials
        trials.add(points, trials.space.resolve(points), outcomes)
        return np.arange(len(trials) - len(points), len(trials))


def _positions(name: str, given: Any, count: int) -> Indices:
    """Indices or a mask, as positions among so many."""
    with suppress(IndexError):
        positions = np.arange(count)[np.asarray(given) if np.size(given) else []].ravel()
        if len(set(positions.tolist())) == len(positions):
            return positions
    raise ContractError(f"{name} takes different positions from 0 to {count - 1}, not {given}")


def name_of(optimizer: Any) -> str:
    """Its name, without its settings."""
    return getattr(optimizer, "name", type(optimizer).__name__)


def joined(outer: str, inner: str) -> str:
    return f"{outer}/{inner}" if outer and inner else outer or inner

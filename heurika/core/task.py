"""One optimizer's view of a search: its budget, its trials, and the searches that it spawns."""

from collections import deque
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from heurika.core.arrays import Floats, Indices
from heurika.core.child import Child, View, joined
from heurika.core.constraints import KnownConstraints
from heurika.core.contract import Submitted
from heurika.core.errors import ContractError, whole_number
from heurika.core.trials import Start, Trials

Search: TypeAlias = Generator[Floats, Floats, str | None]

#: The candidates in flight are sent off and told in about so many pieces.
PIECES_IN_FLIGHT = 32


@dataclass
class Account:
    """What has been asked for. Tasks that share their trials share this too."""

    #: The candidates that count against the budget, whether or not they are in.
    spent: int = 0
    #: The points of each batch that is under way.
    pending: deque[Floats] = field(default_factory=deque)
    #: So many of the first trials are earlier measurements, which are not evaluated again.
    measured: int = 0
    idle_batches: int = 0


class Task:
    """One optimizer's view of a search.

    Attributes:
        dimensions: The number of coordinates of a point.
        objectives: The number of values of a trial.
        budget: How many candidates this optimizer may try; `remaining` counts down.
        rng: The only source of randomness to use.
        space: The parameters, with ``encode``, ``decode`` and ``blocks_of``.
        trials: Every trial of the search so far.
        last_trials: The row of `trials` for each point of the last batch.
        stage: Set it to name the batches that follow, as in ``task.stage = "scouts"``.
        batch_size: How many points to yield at once, for an algorithm that is free to choose.
        in_flight: How many candidates may be under way at once, for one that uses `submit`.
        experiments: True if the candidates are asked for and told, so that each one is costly.
        constraints: Those of experiments, if any. A point whose ``constraints.violation(points)``
            is above 0 is moved before it is tried.

    >>> from heurika.testing import make_task
    >>> task = make_task([(0, 10)], budget=50)
    >>> np.sort(task.space.decode(task.initial(5)), axis=None) // 2  # one in each fifth
    array([0., 1., 2., 3., 4.])
    """

    def __init__(
        self,
        trials: Trials,
        budget: int,
        rng: np.random.Generator,
        batch_size: int = 1,
        in_flight: int = 1,
        account: Account | None = None,
    ) -> None:
        self.trials, self.space = trials, trials.space
        self.dimensions, self.objectives = trials.space.dimensions, len(trials.directions)
        self.budget, self.rng = budget, rng
        self.batch_size, self.in_flight = batch_size, in_flight
        self.experiments = False
        self.constraints: KnownConstraints | None = None
        self.stage = ""
        self.last_trials: Indices = np.empty(0, int)
        self.account = account or Account()
        self.starts: list[Start] = []  # those that `initial` has yet to hand out
        self.handed: list[Start] = []  # those that it has, since the last batch
        self._end = self.account.spent + budget
        self.inner_stage = ""  # that of the child whose batch is being yielded
        self.statistics: dict[str, float] = {}
        self.children: list[Child] = []

    @property
    def remaining(self) -> int:
        """How much of the budget is left."""
        return max(self._end - self.account.spent, 0)

    @property
    def room(self) -> int:
        """How many points to `submit` next."""
        return self.batch_size if self.in_flight == 1 else -(-self.in_flight // PIECES_IN_FLIGHT)

    @property
    def pending(self) -> Floats:
        """The points that have been submitted and are not yet among the `trials`, oldest first."""
        return np.vstack([np.empty((0, self.dimensions)), *self.account.pending])

    def log(self, **statistics: float) -> None:
        """Put numbers in the next batch's row of ``result.log``, as in ``task.log(gravity=g)``."""
        for name, statistic in statistics.items():
            try:
                self.statistics[name] = float(statistic)
            except (TypeError, ValueError):
                raise ContractError(f"task.log takes numbers, not {name}={statistic!r}") from None

    def initial(self, count: int) -> Floats:
        """Points to begin with: the starting points, then a Latin hypercube.

        Each starting point is handed out once, the best first if they do not all fit. It has been
        evaluated already, so yielding it in the next batch costs nothing.
        """
        if len(self.starts) > count:
            self.starts.sort(key=lambda start: np.ravel(self.trials.losses[start.trial])[0])
        taken, self.starts = self.starts[:count], self.starts[count:]
        self.handed += taken
        fresh = count - len(taken)
        strata = self.rng.permuted(np.tile(np.arange(fresh)[:, None], self.dimensions), axis=0)
        spread = 2 * (strata + self.rng.random(strata.shape)) / max(fresh, 1) - 1
        return np.vstack([*(point for _, point in taken), spread])

    def submit(self, points: Floats) -> Generator[Floats, Floats, None]:
        """Have points evaluated, and go on as soon as fewer than `in_flight` are under way.

        Write ``yield from task.submit(points)``, and read the outcomes from `trials`, which they
        join in order. Workers then need not wait for the slowest of a batch.
        """
        if self.in_flight == 1:
            yield points
            return
        for first in range(0, len(points), self.room):
            yield np.asarray(points[first : first + self.room]).view(Submitted)

    def wait(self) -> Generator[Floats, Floats, None]:
        """Write ``yield from task.wait()`` to go on once all that was submitted is in."""
        if self.last_trials.max(initial=-1) >= len(self.trials):
            yield np.empty((0, self.dimensions)).view(Submitted)

    def spawn(
        self,
        optimizer: Any,
        budget: int | None = None,
        start: ArrayLike | None = None,
        *,
        coordinates: ArrayLike | None = None,
        objective: Callable[[Floats], ArrayLike] | None = None,
        shared: bool = False,
        rng: np.random.Generator | None = None,
    ) -> Child:
        """Begin another optimizer's search, with its own count, trials and random stream.

        Args:
            budget: By default, what remains of this task's.
            start: Points for it to begin from; new ones are its first batch. By default, the
                starting points that this task has not handed out.
            coordinates: The only ones that it sees. The others stay as they are in the first
                starting point or, with none, in the best trial.
            objective: What it minimizes: a function from a matrix of signed values, with a row for
                each trial, to a vector.
            shared: It reads this task's trials and keeps none of its own, so it learns from them
                all, and every one from now on counts against its budget. It cannot be told.
            rng: Its random stream, in place of a new one.
        """
        budget = self.remaining if budget is None else whole_number("a share of budget", budget, 0)
        trials, rng = self.trials, rng or self.rng.spawn(1)[0]
        starts = self._starts_at(start if start is not None or coordinates is None else [])
        if shared:
            if coordinates is not None or objective is not None:
                raise ContractError("a shared child cannot have its own coordinates or objective")
            view = None
            task = Task(trials, budget, rng, self.batch_size, self.in_flight, self.account)
        else:
            view = View(trials, starts, coordinates, objective)
            task, starts = Task(view.trials, budget, rng, self.batch_size), view.starts
        task.experiments = self.experiments
        task.constraints = self.constraints if coordinates is None else None
        return Child(self, optimizer, task, view, starts)

    def run(
        self, optimizer: Any, budget: int | None = None, start: ArrayLike | None = None
    ) -> Generator[Floats, Floats, Floats]:
        """Run another optimizer on a share of the budget, and return the best point that it saw.

        Write ``best = yield from task.run(other, budget=200, start=points)``. It is a shared child
        that runs to its end. With no ``start``, it takes this task's starting points.
        """
        trials, starts = self.trials, self._starts_at(start)
        share = self.remaining if budget is None else min(budget, self.remaining)
        child = self.spawn(optimizer, share, start, shared=True)
        self.starts = [] if start is None else self.starts
        known = [(trials.losses[trial].flat[0], point) for trial, point in starts if trial >= 0]
        lowest, best = min(known, key=lambda each: each[0], default=(np.inf, None))
        seen = len(trials)
        while not child.reason:
            points = child.ask()
            yield from self.wait() if points is None else child.evaluate(points)
            if len(trials) > seen:  # look now, since lean trials let go of their points
                losses = trials.losses_of(np.arange(seen, len(trials)), matrix=True)[:, 0]
                if losses[row := int(losses.argmin())] < lowest:
                    lowest, best = losses[row], trials.points_of(seen + row)
                seen = len(trials)
        if best is None:  # its share was nothing
            return starts[0].point if starts else trials.best_point if seen else self.initial(1)[0]
        return best.copy()

    def take_notes(self) -> tuple[str, dict[str, float]]:
        """The stage and statistics of the batch that was just yielded, for whoever receives it."""
        statistics, self.statistics = self.statistics, {}
        return joined(self.stage, self.inner_stage), statistics

    def _starts_at(self, start: ArrayLike | None) -> list[Start]:
        """These points, each with its trial or -1."""
        if start is None:
            return list(self.starts)
        trials, points = self.trials, np.array(start, float, ndmin=2)
        if points.size and points.shape[1:] != (self.dimensions,):
            raise ContractError(f"start takes points of {self.dimensions} coordinates, not {start}")
        points = points.reshape(-1, self.dimensions)
        rows = np.full(len(points), -1)
        if len(trials):  # the best is the usual start, and needs no index
            rows[(points == trials.best_point).all(axis=1)] = trials.best
            if (others := rows < 0).any():
                rows[others] = trials.find(self.space.resolve(points[others]))
        return list(map(Start, rows.tolist(), points))

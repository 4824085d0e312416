"""What an optimizer knows of its search, and the contract that it is held to."""

from collections.abc import Generator
from contextlib import closing
from typing import Any, ClassVar, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from heurika.core.answers import as_numbers
from heurika.core.arrays import Floats, Indices, largest_size
from heurika.core.errors import ContractError, InputError, whole_number
from heurika.core.parameters import Parameter
from heurika.core.space import Space
from heurika.core.trials import Trials

Search: TypeAlias = Generator[Floats, Floats, str | None]

BUDGET_SPENT = "the budget is spent"
#: The candidates in flight are sent off and told in about so many pieces.
PIECES_IN_FLIGHT = 32


class Submitted(np.ndarray):
    """Points whose losses the optimizer does not wait for.

    >>> trials = Trials(Space([(0, 1)]), ["minimize"])
    >>> task = Task(trials, 100, np.random.default_rng(0), in_flight=4)
    >>> [type(points).__name__ for points in task.submit(np.zeros((2, 1)))]
    ['Submitted', 'Submitted']
    """


class Start(NamedTuple):
    """A starting point, which has been evaluated as this trial."""

    trial: int
    point: Floats


class Algorithm(Protocol):
    """What a task needs of an `Optimizer`."""

    multi_objective: ClassVar[bool]
    only_for: ClassVar[type[Parameter] | None]

    @property
    def label(self) -> str: ...

    def search(self, task: "Task") -> Search: ...


class Task:
    """One optimizer's view of a search.

    Attributes:
        dimensions: The number of coordinates of a point.
        budget: How many candidates this optimizer may try; `remaining` counts down.
        rng: The only source of randomness to use.
        space: The parameters, with ``encode``, ``decode`` and ``blocks_of``.
        trials: Every trial of the whole search so far.
        batch_size: How many points to yield at once, for an algorithm that is free to choose.
        in_flight: How many candidates may be under way at once, for one that uses `submit`.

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
    ) -> None:
        self.trials = trials
        self.space = trials.space
        self.dimensions = trials.space.dimensions
        self.budget = budget
        self.rng = rng
        self.batch_size = batch_size
        self.in_flight = in_flight
        self._end = trials.proposed + budget
        self._starts: list[Start] = []  # those that `initial` has yet to hand out
        self._handed: dict[bytes, int] = {}  # those that it has, since the last batch
        self._answered: int | Indices = 0  # the size of the last batch, or its trials
        self._stage = ""
        self._outer = self._path = ""  # the stages that this is within; those and its own

    @property
    def remaining(self) -> int:
        """How much of the budget is left."""
        return max(self._end - self.trials.proposed, 0)

    @property
    def room(self) -> int:
        """How many points to `submit` next."""
        return self.batch_size if self.in_flight == 1 else -(-self.in_flight // PIECES_IN_FLIGHT)

    @property
    def pending(self) -> Floats:
        """The points that have been submitted and are not yet among the `trials`, oldest first."""
        return np.vstack([np.empty((0, self.dimensions)), *self.trials.pending])

    @property
    def last_trials(self) -> Indices:
        """The trial of each point whose loss was just sent, with which to index `trials`."""
        return self._newest(self._answered) if isinstance(self._answered, int) else self._answered

    @property
    def stage(self) -> str:
        """Set it to name the batches that follow, as in ``task.stage = "scouts"``."""
        return self._stage

    @stage.setter
    def stage(self, name: str) -> None:
        self._stage = name
        self._path = self.trials.log.stage = _joined(self._outer, name)

    def log(self, **statistics: float) -> None:
        """Put numbers in the next batch's row of ``result.log``, as in ``task.log(gravity=g)``."""
        for name, statistic in statistics.items():
            try:
                self.trials.log.statistics[name] = float(statistic)
            except (TypeError, ValueError):
                raise ContractError(f"task.log takes numbers, not {name}={statistic!r}") from None

    def initial(self, count: int) -> Floats:
        """Points to begin with: the starting points, then a Latin hypercube.

        Each starting point is handed out once, the best first if they do not all fit. It has been
        evaluated already, so yielding it in the next batch costs nothing.
        """
        if len(self._starts) > count:
            self._starts.sort(key=lambda start: np.ravel(self.trials.losses[start.trial])[0])
        taken, self._starts = self._starts[:count], self._starts[count:]
        self._handed.update((point.tobytes(), trial) for trial, point in taken)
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

    def run(
        self, optimizer: Algorithm, budget: int | None = None, start: ArrayLike | None = None
    ) -> Generator[Floats, Floats, Floats]:
        """Run another optimizer on a share of the budget, and return the best point that it saw.

        Write ``best = yield from task.run(other, budget=200, start=points)``. With no ``budget``
        it may use all that remains. With no ``start`` it gets the starting points that this task
        has not handed out. It has a random stream of its own, and its name is its trials' stage.
        """
        trials, first = self.trials, len(self.trials)
        share = self.remaining if budget is None else whole_number("a share of budget", budget, 0)
        rng = self.rng.spawn(1)[0]
        part = Task(trials, min(share, self.remaining), rng, self.batch_size, self.in_flight)
        part._outer = part._path = _joined(self._path, name_of(optimizer))
        trials.open_runs.append(first)
        try:
            if start is None:
                starts, self._starts = self._starts, []
            else:
                starts = yield from part._evaluated(np.array(start, float))
            yield from part.drive(optimizer, starts)
        finally:
            trials.open_runs.remove(first)
            trials.log.stage = self._path
        seen = np.r_[[start.trial for start in starts], first : len(trials)].astype(int)
        if not len(seen):  # its share was nothing
            return trials.best_point if first else np.array(self.initial(1)[0])
        best = int(trials.losses[seen].reshape(len(seen), -1)[:, 0].argmin())
        return starts[best].point.copy() if best < len(starts) else trials.points_of(seen[best])

    def drive(self, optimizer: Algorithm, starts: list[Start]) -> Generator[Floats, Any, str]:
        """Pass on an optimizer's batches, checked and cut to the budget; return why it ended."""
        objectives, log = len(self.trials.directions), self.trials.log
        check_fit(optimizer, self.space, objectives)
        self._starts = list(starts)
        search = optimizer.search(self)
        if not isinstance(search, Generator):
            raise _broken(optimizer, "has a search that does not yield its points")
        losses: Any = None
        with closing(search):
            while self.remaining > 0:
                log.stage = self._path  # a run within this one then writes its own
                try:
                    batch = search.send(losses)
                except StopIteration as end:
                    return str(end.value or "the optimizer finished")
                points = self._checked(optimizer, batch)
                if self._handed or self.trials.measured:
                    losses = yield from self._evaluate_unless_known(points)
                elif type(batch) is Submitted and len(points) < self.remaining:
                    losses = yield points.view(Submitted)  # the last batch waits for them all
                    continue
                else:
                    losses = yield points[: self.remaining]
                    self._answered = len(losses)
                if objectives == 1:
                    losses = losses.reshape((-1, 1) if optimizer.multi_objective else -1)
        return BUDGET_SPENT

    def _evaluated(self, start: Floats) -> Generator[Floats, Floats, list[Start]]:
        """These starting points with their trials, once the new ones have had them."""
        points = start.reshape(-1, self.dimensions)
        found = [self.trials.find(point) for point in points]
        if measured := self.trials.measured:
            for row, trial in enumerate(measured.trials_of(self.space.resolve(points)).tolist()):
                found[row] = trial if trial >= 0 else found[row]
        if unseen := [row for row, trial in enumerate(found) if trial is None]:
            self.trials.log.stage = self._path
            yield points[unseen[: max(self.budget, 1)]]
            for row in unseen:
                found[row] = self.trials.find(points[row])
        return [Start(t, point) for t, point in zip(found, points, strict=True) if t is not None]

    def _evaluate_unless_known(self, points: Floats) -> Generator[Floats, Any, Floats]:
        known, self._handed = self._handed, {}
        trials = np.array([known.pop(point.tobytes(), -1) for point in points])
        if measured := self.trials.measured:
            trials = np.where(trials < 0, measured.trials_of(self.space.resolve(points)), trials)
            measured.count_batch(any_new=trials.min() < 0)
        fresh = np.flatnonzero(trials < 0)[: self.remaining]
        losses: Floats = self.trials.losses[trials]
        if len(fresh):
            losses[fresh] = (yield points[fresh]).reshape(losses[fresh].shape)
            trials[fresh] = self._newest(len(fresh))
        self._answered = trials
        return losses

    def _newest(self, count: int) -> Indices:
        trials = self.trials
        if trials.answered is None:
            return np.arange(len(trials) - count, len(trials))
        return trials.answered

    def _checked(self, optimizer: Algorithm, batch: Any) -> Floats:
        points = as_numbers(batch)
        if points is None or points.shape[1:] != (self.dimensions,) or not len(points):
            found = type(batch).__name__ if points is None else f"the shape {points.shape}"
            wanted = f"an array of shape (points, {self.dimensions})"
            if points is not None and points.shape == (self.dimensions,):
                wanted += ", as point[None] is"
            raise _broken(optimizer, f"yielded {found}; yield {wanted}")
        reach = largest_size(points)
        if reach > 1:
            raise _broken(
                optimizer,
                f"yielded a coordinate of size {reach:.17g}, outside the cube [-1, 1]; "
                "bring it back, as with np.clip(points, -1, 1)",
            )
        if reach != reach:
            raise _broken(optimizer, "yielded NaN; look for a division by zero, as when losses tie")
        return points


def check_fit(optimizer: Algorithm, space: Space, objectives: int) -> None:
    """Refuse a problem that an optimizer is not made for."""
    if objectives > 1 and not optimizer.multi_objective:
        raise InputError(
            f'the optimizer "{optimizer.label}" takes one objective, not {objectives}; use "nsga2"'
        )
    if (kind := optimizer.only_for) is not None:
        for name, parameter, _, _ in space.varying:
            if not isinstance(parameter, kind):
                raise InputError(
                    f'the optimizer "{optimizer.label}" searches only a {kind.__name__}, but '
                    f'"{name}" is a {type(parameter).__name__}; use another optimizer'
                )


def name_of(optimizer: Algorithm) -> str:
    """Its name, without its settings."""
    return getattr(optimizer, "name", type(optimizer).__name__)


def _joined(outer: str, inner: str) -> str:
    return f"{outer}/{inner}" if outer and inner else outer or inner


def _broken(optimizer: Algorithm, fault: str) -> ContractError:
    return ContractError(f'the optimizer "{optimizer.label}" {fault}')

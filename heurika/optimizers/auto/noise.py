"""Finding out that an objective is noisy, and then ending on a candidate that is good on average.

The lowest of many noisy values is mostly luck. So the search stops short of its budget, the
likeliest candidates race, and fresh repeats of the winner measure its value without bias.
"""

from collections.abc import Generator
from contextlib import closing
from typing import Any

import numpy as np

from heurika.core.arrays import Floats
from heurika.core.batch_log import CONFIRMATION
from heurika.core.losses import FAILED, INFEASIBLE
from heurika.core.optimizer import Optimizer
from heurika.core.task import Search, Submitted, Task
from heurika.optimizers.operators.bounds import to_cube
from heurika.optimizers.operators.cma import LARGEST_POPULATION, CMAState, default_population
from heurika.optimizers.operators.neighbourhood import plain_coordinates

#: When the best trial is repeated, as shares of the budget. A small budget has only the first.
CHECKS = (0, 0.25, 0.6)
FEWEST_TRIALS, FEWEST_FOR_ALL_CHECKS = 12, 100
#: Two values that differ by less than this share differ by rounding.
ROUNDING = 1e-9
#: The share of the budget that is kept for the ending.
RESERVE = 0.2
#: With less than this, a model of the objective does better than a population.
FEWEST_FOR_CMAES = 300
FIRST_SIGMA = 0.4
#: Its steps stop shrinking once a generation's losses spread less than this many times the noise.
SIGNAL = 2
#: While they spread more than this, its mean is on its way, and is not yet to be averaged.
STILL_DESCENDING = 20


class NoiseAware:
    """An optimizer that is watched for noise or, if that is ``known``, is taken to meet it."""

    def __init__(self, optimizer: Optimizer, known: bool) -> None:
        self._optimizer, self._known = optimizer, known

    def __getattr__(self, name: str) -> Any:
        return getattr(self._optimizer, name)

    def search(self, task: Task) -> Search:
        watch = _Watch(task, self._known)
        if not self._optimizer.automatic:
            yield from watch.follow(task.run(self._optimizer, max(task.budget - watch.reserve, 1)))
        else:
            reason = yield from watch.follow(self._optimizer.search(task), hand_over=True)
            if not watch.noise:
                return reason if isinstance(reason, str) else None
            if watch.suits_cmaes():
                task.stage = "noisy-cmaes"
                yield from watch.follow(watch.evolve())
        from heurika.optimizers.auto.racing import ending

        return (yield from ending(task, watch.favourite()))


class _Watch:
    """Passes on a search's batches, and slips repeats in between them."""

    def __init__(self, task: Task, known: bool) -> None:
        self._task, self._trials, budget = task, task.trials, task.budget
        #: How far apart two values of one candidate have been.
        self.noise = np.inf if known else 0.0
        self.reserve = min(max(round(RESERVE * budget), 6), budget // 2)
        checks = CHECKS[: len(CHECKS) if budget >= FEWEST_FOR_ALL_CHECKS else 1]
        if known or budget < FEWEST_TRIALS or budget - len(checks) < task.space.size <= budget:
            checks = ()
        self._checks = [len(task.trials) + share * budget for share in checks]
        #: A trial, its repeat that is under way, and whether that is a second look.
        self._repeat: tuple[int, int, bool] | None = None
        self._next_confirmation = len(task.trials) + 16 if budget >= 200 else np.inf
        self._tried_favourite = -1  # the first trial of the confirmation that last did
        self._means: list[Floats] = []

    def follow(
        self, search: Generator[Floats, Floats, object], hand_over: bool = False
    ) -> Generator[Floats, Floats, object]:
        """Until it ends or, with noise, until only the reserve is left or CMA-ES takes over."""
        task, losses = self._task, None
        with closing(search):
            while True:
                try:
                    batch = search.send(losses)  # type: ignore[arg-type]
                except StopIteration as end:
                    yield from self._check(last=True)
                    return end.value
                if self._checks or self._repeat:
                    yield from self._check()
                if self.noise:
                    if hand_over and self.suits_cmaes() and self._noise_tells():
                        return None
                    yield from self._confirm_for_now()
                    if len(batch) >= (room := task.remaining - self.reserve):
                        if room > 0:
                            yield np.asarray(batch)[:room]
                        return None
                losses = yield batch

    def suits_cmaes(self) -> bool:
        task = self._task
        if task.remaining - self.reserve < max(FEWEST_FOR_CMAES, 30 * task.dimensions):
            return False
        if task.space.size <= task.budget or task.trials.equalities.size:
            return False
        return bool(2 * plain_coordinates(task.space).sum() > task.dimensions)

    def evolve(self) -> Search:
        """CMA-ES with a population that averages noise out, as large as the budget allows."""
        task = self._task
        affordable = (task.remaining - self.reserve) // (20 + 8 * task.dimensions)  # generations
        population = max(default_population(task.dimensions), task.batch_size, affordable)
        while True:
            self._means.clear()
            start = self._trials.best_point if len(self._trials) else task.initial(1)[0]
            state = CMAState(task.space, start, FIRST_SIGMA, min(population, LARGEST_POPULATION))
            while not (state.generation and state.finished()):
                task.log(sigma=state.sigma)
                self._learn(state, (yield state.sample(task.rng)).ravel())

    def _learn(self, state: CMAState, losses: Floats) -> None:
        """Update it and note its mean, but keep its samples spread wider than the noise."""
        sigma = state.sigma
        state.update(losses)
        estimate, losses = self._trials.estimate(), losses[losses < INFEASIBLE]
        noise = (estimate.standard_error or 0) * estimate.repeats**0.5
        spread = losses.std() if len(losses) else np.inf
        if spread < SIGNAL * noise:
            state.sigma = max(state.sigma, min(1.02 * sigma, FIRST_SIGMA))
        elif spread > STILL_DESCENDING * noise:
            self._means.clear()
        self._means.append(to_cube(state.mean))

    def favourite(self) -> Floats | None:
        """The average of the means of CMA-ES since they have wandered about the optimum."""
        return np.mean(self._means[len(self._means) // 4 :], axis=0) if self._means else None

    def _check(self, last: bool = False) -> Search:
        """Repeat a trial if that is due, and judge a repeat that has come in."""
        trials = self._trials
        if self._checks and not self._repeat and len(trials) > (0 if last else self._checks[0]):
            for trial in filter(self._can_repeat, (trials.best, len(trials) - 1)):
                self._checks = self._checks[1:]
                yield from self._send_repeat(trial, last, doubting=False)
                break
        while self._repeat and self._repeat[1] < len(trials):
            (trial, repeat, doubting), self._repeat = self._repeat, None
            first, again = trials.values[[trial, repeat]].tolist()
            usual = np.nanmedian(np.abs([first, *trials.values[:20]]))
            gap = abs(again - first)
            if not gap > max(ROUNDING * abs(first), 1e-15 * usual):
                continue
            if doubting or gap > 1e-3 * usual:
                self.noise, self._checks = gap, []
            else:  # a vectorized function may round otherwise in a batch of another size
                yield from self._send_repeat(repeat, last, doubting=True)
        return None

    def _can_repeat(self, trial: int) -> bool:
        """A starting point may not be exactly what its coordinates stand for."""
        trials = self._trials
        codes = trials.space.resolve(trials.points_of([trial]))
        exact = np.array_equal(codes, trials.codes_of([trial]), equal_nan=True)
        return exact and bool(trials.losses[trial] < FAILED)

    def _send_repeat(self, trial: int, wait: bool, doubting: bool) -> Search:
        self._repeat = trial, self._trials.proposed, doubting
        return self._aside("noise check", self._trials.points_of([trial]), wait)

    def _noise_tells(self) -> bool:
        """Whether it has begun to blur the latest values, or half of the budget is gone."""
        latest = np.sort(self._trials.losses[-50:])
        if 2 * self._task.remaining < self._task.budget or not len(latest):
            return True
        return bool(self.noise > 1e-3 * (latest[len(latest) // 2] - latest[0]))

    def _confirm_for_now(self) -> Search:
        """Now and then, so that a search that is cut short ends on a fair value too."""
        trials, point = self._trials, None
        if len(trials) >= self._next_confirmation:
            self._next_confirmation, point = 1.4 * len(trials) + 16, self.favourite()
            self._tried_favourite = -1 if point is None else trials.proposed
        elif self._tried_favourite in trials.log.confirmed and trials.estimate().repeats == 1:
            self._tried_favourite = -1  # it was infeasible
        else:
            return None
        if self._task.remaining > 2 * self.reserve:
            repeats = max(len(trials) // 70, 4), 1
            yield from self._aside(
                CONFIRMATION, np.tile(trials.best_point if point is None else point, repeats)
            )
        return None

    def _aside(self, stage: str, points: Floats, wait: bool = False) -> Search:
        """Yield a batch ahead of the search's own, which keeps its stage and statistics."""
        log = self._trials.log
        held, log.stage, log.statistics = (log.stage, log.statistics), stage, {}
        yield points if wait or self._task.in_flight == 1 else points.view(Submitted)
        log.stage, log.statistics = held
        return None

"""Finding out that an objective is noisy, and then ending on a candidate that is good on average.

The lowest of many noisy values is mostly luck. So the search stops short of its budget, the
likeliest candidates race, and fresh repeats of the winner measure its value without bias.
"""

import math
from collections.abc import Generator

import numpy as np

from heurika.core.arrays import Floats, Indices
from heurika.core.batch_log import CONFIRMATION, NOISE_CHECK, RACE
from heurika.core.candidate_index import first_occurrences
from heurika.core.child import Child
from heurika.core.estimate import estimate
from heurika.core.loop import TARGET_REACHED
from heurika.core.losses import INFEASIBLE, LARGEST_EXACT
from heurika.core.optimizer import Optimizer
from heurika.core.outcomes import EQUALITY_TOLERANCE
from heurika.core.task import Search, Task
from heurika.core.trials import Trials
from heurika.optimizers.cmaes import CMAES
from heurika.optimizers.operators.cma import LARGEST_POPULATION, default_population
from heurika.optimizers.operators.moves import plain_coordinates
from heurika.optimizers.operators.seen import SeenCandidates

#: When the best trial is repeated, as shares of the budget. A small budget has only the first.
CHECKS = (0, 0.25, 0.6)
FEWEST_TRIALS, FEWEST_FOR_ALL_CHECKS = 12, 100
#: Two values that differ by less than this share differ by rounding.
ROUNDING = 1e-9
#: Noise is slight below this share of the differences between places so far apart in the cube.
SLIGHT, ELSEWHERE = 1e-3, 0.2
#: The share of the budget that is kept for the ending, and the share of that for the winner.
RESERVE, CONFIRMING = 0.2, 0.3
FEWEST_REPEATS = 6
#: With less than this, a model of the objective does better than a population.
FEWEST_FOR_CMAES = 300
MOST_RIVALS = 256


class Resampling(Optimizer):
    """Runs an optimizer, and repeats trials to see if they are noisy, unless that is ``known``.

    If they are, it ends with a race and a confirmation. An automatic optimizer then hands over to
    CMA-ES where that suits. The ``target`` is reached only when repeats confirm it.
    """

    name = "resampling"

    optimizer: Optimizer
    known: bool = False
    target: float | None = None

    def search(self, task: Task) -> Search:
        automatic = self.optimizer.automatic
        reserve = min(max(round(RESERVE * task.budget), FEWEST_REPEATS), task.budget // 2 or 1)
        budget = None if automatic else max(task.budget - reserve, 1)
        child = task.spawn(self.optimizer, budget, shared=True, rng=task.rng if automatic else None)
        child.name = "" if automatic else child.name
        known = self.known or (not checks(task) and repeats_differ(task.trials))
        if noise := np.inf if known else (yield from self._until_noisy(task, child)):
            return (yield from self._with_noise(task, child, noise, reserve))
        return TARGET_REACHED if self._is_reached(task.trials) else child.reason

    def _until_noisy(self, task: Task, child: Child) -> Generator[Floats, Floats, float]:
        """Search, with a repeat at each check and at the target. Return the noise, or at last 0."""
        due = [len(task.trials) + share * task.budget for share in checks(task)]
        for check in [*due, np.inf]:
            yield from self._follow(child, check)
            reached = self._is_reached(task.trials)
            # A repeat costs as much as many pruned trials, so those get only the last check.
            is_due = check in (due[-1:] if task.trials.curves else due)
            noise = (yield from self._repeat(task, child)) if reached or is_due else 0
            if noise or reached or child.reason:
                return noise
        return 0

    def _repeat(self, task: Task, child: Child) -> Generator[Floats, Floats, float]:
        """Evaluate the best trial again, and return by how much it differs."""
        trials = task.trials
        while (trial := repeatable(trials)) is None:
            if (points := child.ask()) is None:
                return 0
            yield from child.evaluate(points)
        # A vectorized function may round otherwise in a batch of another size, so a very slight
        # difference is looked at again.
        for least in 1e-3, 0:
            task.stage = NOISE_CHECK
            yield from task.submit(trials.points_of([trial]))
            task.stage, repeat = "", int(task.last_trials[0])
            yield from self._follow(child, repeat)  # the other workers need not wait for it
            if len(trials) <= repeat:
                yield from task.wait()
            gap, relative = difference(trials, trial, repeat)
            if relative > least:
                return gap or np.inf
            if not relative:
                break
            trial = repeat
        return 0

    def _with_noise(self, task: Task, child: Child, noise: float, reserve: int) -> Search:
        """Search on, with a confirmation now and then, until only the reserve is left; then end."""
        trials, fewest = task.trials, max(FEWEST_FOR_CMAES, 30 * task.dimensions)
        evolves = self.optimizer.automatic and task.remaining - reserve >= fewest
        slight, evolving = is_slight(noise, trials), False
        confirm_at = len(trials) + 16 if task.budget >= 200 or self.target is not None else np.inf
        while (spare := spare_trials(task, reserve, slight)) > 0:
            task.stage = ""
            if len(trials) >= confirm_at and spare > reserve:
                confirm_at, slight = 1.4 * len(trials) + 16, slight and is_slight(noise, trials)
                if (yield from self._confirm(task, evolving)):
                    return TARGET_REACHED
            elif evolves and not evolving and (not slight or spare <= fewest) and suits_cmaes(task):
                child, evolving = averaging_cmaes(task, spare), True
            elif (points := child.ask()) is not None and len(points) <= spare:
                yield from child.evaluate(points)
            elif points is not None:  # its last batch, cut to fit
                task.stage = child.name
                yield points[:spare]
            elif is_any_feasible(trials) or child.remaining == child.task.budget:
                break
            else:  # it has ended with nothing to confirm, so it begins again
                child = task.spawn(self.optimizer, start=trials.best_point, shared=True)
        yield from task.wait()
        return (yield from ending(task))

    def _follow(self, child: Child, count: float) -> Generator[Floats, Floats, None]:
        """Evaluate its batches until there are more trials than this, or the target is met."""
        while (points := child.ask()) is not None and len(child.trials) <= count:
            if self._is_reached(child.trials):
                return
            yield from child.evaluate(points)

    def _is_reached(self, trials: Trials) -> bool:
        if self.target is None or not len(trials):
            return False
        return estimate(trials).reaches(self.target, trials.directions[0])

    def _confirm(self, task: Task, evolving: bool) -> Generator[Floats, Floats, bool]:
        """Repeat the leader, so that a search that is cut short has a fair value too.

        Return whether the target is reached. Among many looks one may be lucky, so that takes two.
        """
        trials, task.stage = task.trials, CONFIRMATION
        repeats = max(len(trials) // 70, 4)
        point = consensus(trials) if evolving else trials.best_point
        losses = yield np.tile(point, (repeats, 1))
        if evolving and losses.min() >= INFEASIBLE:
            yield np.tile(point := trials.best_point, (repeats, 1))
        if not self._is_reached(trials):
            return False
        yield np.tile(point, (repeats, 1))
        return self._is_reached(trials)


def checks(task: Task) -> tuple[float, ...]:
    """The `CHECKS` that the budget affords; none if they would keep a space from being covered."""
    shares = CHECKS[: len(CHECKS) if task.budget >= FEWEST_FOR_ALL_CHECKS else 1]
    just_covered = task.budget - len(shares) < task.space.size <= task.budget
    return () if task.budget < FEWEST_TRIALS or just_covered else shares


def spare_trials(task: Task, reserve: int, slight: bool) -> int:
    """What is left for searching. Slight noise spoils only the last digits, so it keeps less."""
    kept = max(reserve // 10, FEWEST_REPEATS) if slight else reserve
    if not is_any_feasible(trials := task.trials):
        return task.remaining
    if trials.best in trials.curves:  # repeats run to their end, so their share is one of steps
        steps = trials.steps
        kept = min(kept, max(round(kept * steps.mean() / steps[trials.best]), FEWEST_REPEATS))
    return task.remaining - kept


def is_any_feasible(trials: Trials) -> bool:
    return bool(len(trials) and trials.losses[trials.best] < INFEASIBLE)


def repeatable(trials: Trials) -> int | None:
    """The best trial or the latest, if it has a value and is just what its point stands for."""
    for trial in (trials.best, len(trials) - 1) if len(trials) else ():
        codes = trials.space.resolve(trials.points_of([trial]))
        exact = np.array_equal(codes, trials.codes_of([trial]), equal_nan=True)
        if exact and not np.isnan(trials.values[trial]):
            return trial
    return None


def outputs(trials: Trials, rows: Indices) -> Floats:
    """For each trial, its signed value, its inequalities and its equalities."""
    columns = trials.signed_values[rows], trials.inequalities[rows], trials.equalities[rows]
    return np.column_stack(columns).clip(-LARGEST_EXACT, LARGEST_EXACT)


def difference(trials: Trials, trial: int, repeat: int) -> tuple[float, float]:
    """How far the values of two trials differ, and the most that any output does beyond rounding.

    The latter is a share of that output's usual size.
    """
    found = outputs(trials, np.r_[trial, repeat, : min(len(trials), 20)])
    sizes = np.nan_to_num(np.abs(found[np.isfinite(found[:, 0])]))
    gaps, usual = np.nan_to_num(np.abs(found[1] - found[0])), np.sort(sizes, 0)[len(sizes) // 2]
    gaps[gaps <= np.maximum(ROUNDING * sizes[0], 1e-15 * usual)] = 0
    return float(gaps[0]), float((gaps / np.maximum(usual, gaps + 1e-300)).max())


def repeats_differ(trials: Trials) -> bool:
    """Whether the latest repeats among an earlier search's trials show more than slight noise."""
    rows = np.flatnonzero(~np.isnan(trials.values))
    firsts = rows[first_occurrences(trials.codes_of(rows))]
    latest = np.column_stack([firsts, rows])[firsts != rows][-FEWEST_REPEATS:]
    return any(difference(trials, *pair)[1] > SLIGHT for pair in latest)


def is_slight(noise: float, trials: Trials) -> bool:
    """Whether noise is far below the lead of the best trial over good ones that lie elsewhere."""
    if noise == np.inf or not is_any_feasible(trials):
        return False
    elsewhere = np.abs(trials.points - trials.best_point).max(axis=1) > ELSEWHERE
    losses = trials.losses[elsewhere & (trials.losses < INFEASIBLE) & ~trials.pruned]
    lead = np.quantile(losses, 0.1) - trials.losses[trials.best] if len(losses) else 0
    return bool(noise < SLIGHT * lead)


def suits_cmaes(task: Task) -> bool:
    """Whether the space is mostly of numbers and too large to cover, with no equality to hit."""
    if task.trials.residuals and 2 * task.remaining > task.budget:
        return False  # a fit's descents get further than a population, unless the noise is strong
    numbers = 2 * plain_coordinates(task.space).sum() > task.dimensions
    return bool(numbers and task.space.size > task.budget and not task.trials.equalities.size)


def averaging_cmaes(task: Task, budget: int) -> Child:
    """CMA-ES with a population that averages noise out, as large as the budget allows."""
    affordable = budget // (20 + 8 * task.dimensions)
    size = max(default_population(task.dimensions), task.batch_size, affordable)
    cmaes = CMAES(population=min(size, LARGEST_POPULATION), growth=1)
    start = task.trials.best_point if len(task.trials) else None
    child = task.spawn(cmaes, start=start, shared=True)
    child.name = "noisy-cmaes"
    return child


def ranked(trials: Trials) -> Indices:
    """From best to worst, the trials that are known to be feasible, or else the next best thing.

    A pruned trial or a measurement may lack the values of constraints, and so only seem feasible.
    """
    order = trials.losses.argsort(stable=True)
    seeming = order[trials.losses[order] < INFEASIBLE]
    known = seeming[~np.isnan(trials.inequalities[seeming]).any(axis=1)]
    return next(each for each in (known, seeming, order) if len(each))


def consensus(trials: Trials) -> Floats:
    """The middle of the good trials: a point that no one lucky value can move."""
    good = ranked(trials)[: max(len(trials) // 10, 3)]
    return np.asarray(np.median(trials.points_of(good), axis=0))


def ending(task: Task) -> Search:
    """Spend what remains on a race between the `consensus` and the best trials, and its winner."""
    trials = task.trials
    if not is_any_feasible(trials):
        return "nothing feasible was found to repeat"
    racing = task.remaining - max(round(CONFIRMING * task.remaining), FEWEST_REPEATS)
    rivals = 1 + sum(3 * (n + 1) * rounds(n) <= racing for n in range(2, MOST_RIVALS + 1))
    favourite, ranking = consensus(trials), ranked(trials)
    leaders = trials.points_of(ranking[: max(4 * rivals, len(trials) // 10)])
    if trials.inequalities.size:  # the leaders may be feasible by luck, so safer points run too
        safest = trials.points_of(ranking[trials.inequalities[ranking].max(axis=1).argmin()])
        shares = np.geomspace(1, 0.01, 2 * max(rivals // 2, 1) + 1)[1::2, None]
        leaders = np.vstack([favourite + shares * (safest - favourite), leaders]).clip(-1, 1)
    runners = np.vstack([favourite, leaders[SeenCandidates(task.space).admit(leaders, rivals)]])
    task.stage = RACE
    winner = (yield from race(task, runners, racing)) if racing >= 2 else runners[1]
    task.stage = CONFIRMATION
    yield np.tile(winner, (task.remaining, 1))
    return None


def rounds(rivals: int) -> int:
    """Halvings until one is left, and its round against the favourite."""
    return math.ceil(math.log2(rivals)) + 1


def race(task: Task, runners: Floats, budget: int) -> Generator[Floats, Floats, Floats]:
    """Successive halving (Karnin, Koren and Somekh, 2013), in which the first runner stays.

    The last rival wins if it is nearer to feasible, or ahead by two standard errors.
    """
    rows, end = np.empty((len(runners), 0), int), task.remaining - budget
    for left in range(rounds(len(runners) - 1), 0, -1):
        repeats = max((task.remaining - end) // left // len(runners), 1)
        yield np.tile(runners, (repeats, 1))
        rows = np.hstack([rows, task.last_trials.reshape(repeats, -1).T])
        violations, means, error = standings(task.trials, rows)
        if left > 1:
            kept = np.r_[0, 1 + np.lexsort((means[1:], violations[1:]))[: len(runners) // 2]]
            runners, rows = runners[kept], rows[kept]
    beaten = (violations[1], means[1] + 2 * 2**0.5 * error) < (violations[0], means[0])
    return np.asarray(runners[int(beaten)])


def standings(trials: Trials, rows: Indices) -> tuple[Floats, Floats, float]:
    """For the repeats in each row: the violation, the mean value, and the standard error of that.

    An inequality has to hold by two standard errors. A runner that mostly fails comes last.
    """
    found = np.ma.masked_invalid(outputs(trials, rows.ravel()).reshape(*rows.shape, -1))
    offsets = found - found.max(axis=1, keepdims=True)  # so that equal repeats give exactly 0
    means, count = found.max(axis=1) + offsets.mean(axis=1), rows.shape[1]
    errors = np.median(offsets.std(axis=1).filled(0), axis=0) / max(count - 1, 1) ** 0.5
    split = 1 + trials.inequalities.shape[1]
    inequalities = (means + 2 * errors)[:, 1:split]
    equalities = (np.abs(means) - 2 * errors - EQUALITY_TOLERANCE)[:, split:]
    violations = np.ma.hstack([inequalities, equalities]).filled(0).clip(0).sum(axis=1)
    violations[2 * found[..., 0].count(axis=1) <= count] = np.inf
    return violations, means[:, 0].filled(np.inf), float(errors[0])

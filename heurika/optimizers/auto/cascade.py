"""The methods that `auto` runs in turn on one problem, or on one part of it."""

import math
from collections.abc import Generator

import numpy as np
from pydantic import Field

from heurika.core.arrays import Floats, largest_size
from heurika.core.losses import FAILED, INFEASIBLE
from heurika.core.optimizer import Optimizer
from heurika.core.task import Search, Task
from heurika.optimizers.auto.brent_step import BrentStep
from heurika.optimizers.auto.trust_region import MOST_DIMENSIONS, TrustRegion
from heurika.optimizers.jso import JSO
from heurika.optimizers.operators.bounds import bin_widths, to_cube
from heurika.optimizers.operators.cma import LARGEST_POPULATION, CMAState, default_population
from heurika.optimizers.operators.descents import (
    SQP,
    QuasiNewton,
    is_hopeless,
    resolution,
    smooth_coordinates,
)
from heurika.optimizers.operators.penalty import Penalty, values_and_excesses

#: Differential evolution overtakes CMA-ES at about this many trials times the dimensions squared.
EVOLUTION_NEEDS = 150
#: Where there are that many, it gets this share.
EVOLUTION_SHARE = 0.6
#: A step of SQP costs the cube of the dimensions. Past these, only equalities are worth that.
MOST_SQP_DIMENSIONS = 100
#: Values whose last digit is more than this share of them are too coarse for small differences.
COARSE = 2e-7
#: Between these numbers of batches in a search, gradients take the place of models by degrees.
HANDOVER = 300, 500
#: The most times that a refinement searches the lines through its point.
MOST_PASSES = 4
#: The price is steered so that this share of the better half of a generation is feasible.
FEASIBLE_SHARE = 0.25
#: Trials for descents, for each that CMA-ES took: if they got as low as it did, and if not.
LEVEL_SHARE, BEHIND_SHARE = 1.2, 0.1
#: A fifth of each range.
SIGMA = 0.4
#: From this many trials on, L-SRTDE finds more than jSO, and repays the import of numba.
LONG = 20_000


class Cascade(Optimizer):
    """The quickest method first: a descent, restarts, differential evolution, and a last descent.

    The restarts and the evolution begin afresh, so that each may find what the others missed.
    """

    name = "cascade"

    evolves: bool = Field(True, description="Whether differential evolution may have a share.")

    def search(self, task: Task) -> Search:
        trials, dimensions = task.trials, task.dimensions
        if bin_widths(task.space).any():  # a descent would keep the sample's integers and choices
            yield from task.run(Refinement(effort=10), task.remaining // 2)
        else:
            share = max(task.remaining // 2, 200 * dimensions)
            if (early := handover(task) - len(trials)) > 0:
                yield from task.run(descents(task), min(early, share), trials.best_point)
            if len(trials) >= handover(task):
                yield from task.run(descents(task), share, trials.best_point)

        # The budget may end in the middle of a run, so a little is kept to finish off its best.
        reserve = min(30 * dimensions, task.remaining // 10)
        share = task.remaining - reserve
        # Only CMA-ES and SQP can follow a constraint.
        evolves = self.evolves and not trials.violations.any()
        if evolves and share >= EVOLUTION_NEEDS * dimensions**2:
            share = int((1 - EVOLUTION_SHARE) * share)
        yield from task.run(Restarts(), share)
        while (share := task.remaining - reserve) > max(20 * dimensions, 10 * task.batch_size):
            yield from evolution(task, share)
        yield from task.run(descents(task), start=trials.best_point)
        yield from task.run(Restarts())
        return None


def descents(task: Task, quota: int = 0) -> Optimizer:
    """SQP for constraints, quadratic models for few trials or coarse values, and otherwise BFGS."""
    trials = task.trials
    if trials.equalities.size or (
        task.dimensions <= MOST_SQP_DIMENSIONS and trials.violations.any()
    ):
        return SQP(quota=quota)
    if task.dimensions <= MOST_DIMENSIONS and smooth_coordinates(task.space).all():
        values = trials.losses[:8]
        values = values[values < INFEASIBLE]
        coarse = len(values) and (resolution(values) > COARSE * np.abs(values)).any()
        if coarse or len(trials) < handover(task):
            return TrustRegion(quota=quota)
    return QuasiNewton(quota=quota)


def handover(task: Task) -> int:
    """The trial at which gradients take over from models. A short search cannot spare them."""
    batches = (task.trials.budget or len(task.trials) + task.remaining) / task.batch_size
    return task.batch_size * int(np.interp(batches, HANDOVER, [HANDOVER[0], 0]))


class Refinement(Optimizer):
    """Search the lines through the best trial, descend from there, and repeat while it pays."""

    name = "refinement"

    effort: int = Field(30, ge=2, description="The most trials on each line, in one pass.")

    def search(self, task: Task) -> Search:
        trials, dimensions = task.trials, task.dimensions
        for _ in range(MOST_PASSES):
            before = float(trials.losses[trials.best])
            share = min(self.effort * dimensions, task.remaining * 19 // 20)
            best = yield from task.run(BrentStep(), share, trials.best_point)
            gain = before - trials.losses[trials.best]
            yield from task.run(descents(task), 200 * dimensions, best)
            if gain <= 1e-9 * abs(before):
                break
        return "the lines through the best point hold nothing better"


class Restarts(Optimizer):
    """Take turns: descents from random points, then CMA-ES with a population that doubles.

    Descents suit a few unrelated basins, and CMA-ES ripples on a larger trend. Each new best point
    gets line searches and a descent.
    """

    name = "restarts"

    def search(self, task: Task) -> Search:
        trials, batch_size = task.trials, task.batch_size
        size = 2 * default_population(task.dimensions)  # a smooth bowl has been dealt with already
        quota, refined = min(50 * task.dimensions, task.budget // 6), None
        while True:
            first = len(trials)
            # With inequalities, CMA-ES is the surer, and SQP finishes off what it finds.
            if trials.equalities.size or not trials.violations.any():
                yield from task.run(descents(task, quota))
            second = len(trials)
            start = trials.best_point if refined is None else task.initial(1)[0]
            state = CMAState(task.space, start, SIGMA, batch_size * math.ceil(size / batch_size))
            yield from penalised_cmaes(task, state)
            if trials.equalities.size:  # it seldom hits them, but may have come near a better place
                yield from task.run(descents(task), start=to_cube(state.mean))

            reached = trials.losses[second:].min()
            level = (trials.losses[first:second] <= reached + 1e-9 * abs(reached)).any()
            quota = int((LEVEL_SHARE if level else BEHIND_SHARE) * (len(trials) - second))
            size = min(2 * size, LARGEST_POPULATION)
            if trials.best != refined:
                yield from task.run(Refinement())
                refined = trials.best


def penalised_cmaes(task: Task, state: CMAState) -> Generator[Floats, Floats, None]:
    """One run of CMA-ES, on mirrored samples, which follows a constraint from both sides."""
    task.stage, penalty, settled = "cmaes", Penalty(FEASIBLE_SHARE, rate=1), False
    while not (settled or (state.generation and state.finished())):
        task.log(sigma=state.sigma, population=state.population)
        merits = yield state.sample(task.rng, mirrored=True)
        settled, worked = has_settled(task, merits), merits < FAILED
        if merits[worked].max(initial=0) >= INFEASIBLE:
            found = values_and_excesses(task.trials, task.last_trials[worked])
            if np.ptp(found[0]):
                merits = np.full(len(worked), np.inf)
                merits[worked] = penalty.changes(found[:, :1], found)
                penalty.adapt(found[1, merits[worked].argsort(stable=True)[: state.mu]])
        state.update(merits)
    task.stage = ""


def evolution(task: Task, budget: int) -> Generator[Floats, Floats, None]:
    """jSO or L-SRTDE, until its members have settled or no longer fill a batch.

    The population and the number of generations grow alike with the budget.
    """
    least, root = max(2 * task.batch_size, 10), math.sqrt(budget)
    variant: Optimizer = JSO(population=max(round(0.7 * root), least))
    if budget >= LONG:
        from heurika.optimizers.lsrtde import LSRTDE

        variant = LSRTDE(population=max(round(root), least))
    child = task.spawn(variant, budget, shared=True)
    child.name = "evolution"
    while (points := child.ask()) is not None and len(points) >= task.batch_size:
        losses = yield from child.evaluate(points)
        if has_settled(task, losses) or largest_size(points - points[0]) < 1e-9:
            break
    child.close()


def has_settled(task: Task, losses: Floats) -> bool:
    """Whether a generation varies too little to catch up with the best trial.

    Beside what it may still gain, its spread shrinks as the root of the dimensions.
    """
    lowest, median = np.sort(losses)[[0, len(losses) // 2]].tolist()
    scope = (median - lowest) / 4 * math.sqrt(max(task.dimensions / 50, 1))
    return is_hopeless(task, lowest, scope)

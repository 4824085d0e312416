"""The search of a Pareto front that `auto` runs: descents, then evolution by hypervolume."""

from collections.abc import Generator
from functools import partial

import numpy as np
from pydantic import Field

from heurika.core.arrays import Floats, Indices
from heurika.core.losses import FAILED, INFEASIBLE, LARGEST_EXACT
from heurika.core.optimizer import Optimizer
from heurika.core.task import Search, Task
from heurika.optimizers.operators.breeding import Breeder
from heurika.optimizers.operators.crossover import SBX
from heurika.optimizers.operators.fronts import (
    crowded_order,
    front_numbers,
    hypervolume_contributions,
)
from heurika.optimizers.operators.moves import plain_coordinates, standard_moves
from heurika.optimizers.operators.mutation import Polynomial
from heurika.optimizers.operators.seen import EXHAUSTED, SeenCandidates
from heurika.optimizers.operators.selection import spin

#: A descent needs so many trials a dimension.
DESCENT_NEEDS = 5
#: The share of the budget that evolution has before the descents, beyond so many a dimension.
OPENING, FEWEST_FOR_OPENING = 0.25, 100
#: The reference point of hypervolumes, where the front runs from 0 to 1.
REFERENCE = 1.2
#: The most members that are kept, for up to three objectives and for more.
MOST_MEMBERS = 1000, 300
#: The most children in a generation, whatever the batch size: choosing mates costs its square.
MOST_CHILDREN = 1000
#: The share of parents that are infeasible, where some of those lie ahead of the front.
INFEASIBLE_SHARE = 0.3
#: What is added to each operator's share of the credit, and how much of that a generation renews.
LEAST_SHARE, FORGETTING = 0.055, 0.15


class Pareto(Optimizer):
    """Reach the front by descents on weighted sums, and then fill it by evolution.

    Parents are chosen by what they add to the hypervolume, and each operator by what its children
    have lately added. Infeasible points that lie ahead of the front breed too. No candidate is
    bred twice.

    >>> import heurika as hk
    >>> costs, box = lambda x: (x @ x, (x - 1) @ (x - 1)), [(-5, 5)] * 4
    >>> result = hk.minimize(costs, box, objectives=2, optimizer=Pareto(), budget=1000, seed=0)
    >>> result.knee.params.round(1).tolist()
    [0.5, 0.5, 0.5, 0.5]
    """

    name = "pareto"
    title = "descents on weighted sums, followed by an evolution that is guided by hypervolume"
    multi_objective = True

    descent: Optimizer = Field("auto", description="For each weighted sum.")  # type: ignore[assignment]
    share: float = Field(0.25, ge=0, le=1, description="The most of the budget that descents take.")

    def search(self, task: Task) -> Search:
        size = max(min(max(task.budget // 100, 10), 60), min(task.batch_size, MOST_CHILDREN))
        population, operators = Population(task, size), Operators(task)
        task.stage, points = "sample", task.initial(2 * size)
        yield points[population.seen.admit(points)]
        # A descent keeps to its basin, so evolution looks for a good one first, if trials allow.
        opening = min(OPENING * task.budget, task.budget - FEWEST_FOR_OPENING * task.dimensions)
        yield from evolve(task, population, operators, leaving=task.budget - opening)
        if (budget := int(self.share * task.budget)) > 1 and task.space.size > task.budget:
            yield from self._descend(task, population, budget)
        yield from evolve(task, population, operators, leaving=0)
        return EXHAUSTED

    def _descend(
        self, task: Task, population: "Population", budget: int
    ) -> Generator[Floats, Floats, None]:
        """Minimize weighted sums: to the middle of the front and, if affordable, to each end."""
        directions = [np.ones(task.objectives), *np.eye(task.objectives) + 1e-3]
        if (each := budget // len(directions)) < DESCENT_NEEDS * task.dimensions:
            directions, each = directions[:1], budget // 2
        for direction in directions:
            population.select()
            weights, members = direction / population.extent, population.trials
            best = np.lexsort((population.values() @ weights, task.trials.violations[members]))[0]
            task.stage, start = "", population.points[best]
            child = task.spawn(self.descent, each, start, objective=partial(np.inner, weights))
            while not child.reason:
                yield from child.advance(10)
                population.gather()  # before lean trials let go of their points


def evolve(
    task: Task, population: "Population", operators: "Operators", leaving: float
) -> Generator[Floats, Floats, None]:
    """Breed generations until so much of the budget is left, or no candidate is new."""
    task.stage, seen = "evolution", population.seen
    population.select()
    while task.remaining > leaving and not seen.exhausted:
        parents = population.parents()
        children, used = operators.children(population, parents)
        gains = np.zeros(len(parents))
        if len(new := seen.admit(children)):
            to_beat = task.trials.losses_of(population.trials[parents[new]], matrix=True)
            losses = yield children[new]
            dominates = (losses <= to_beat).all(axis=1) & (losses < to_beat).any(axis=1)
            gains[new] = population.select()[-len(new) :] ** 2 + dominates / 2
        elif len(points := seen.draw(len(parents), task.rng)):
            yield points
        else:
            return
        operators.credit(used, gains)


class Population:
    """The front so far, the next best if it is small, and some infeasible points ahead of it.

    After `select` they stand in that order, and the front in falling order of its contributions.
    """

    def __init__(self, task: Task, size: int) -> None:
        self._task, self._size, self._leaders, self._gathered = task, size, 0, 0
        self.seen = SeenCandidates(task.space)
        self.trials: Indices = np.empty(0, int)
        self.points = np.empty((0, task.dimensions))
        self.ideal, self.extent = np.zeros(task.objectives), np.ones(task.objectives)

    def gather(self) -> None:
        """Take in the trials that are new."""
        trials = self._task.trials
        points = trials.points_of(slice(self._gathered, None))
        self.seen.admit(points)
        self.trials = np.r_[self.trials, self._gathered : len(trials)]
        self.points, self._gathered = np.vstack([self.points, points]), len(trials)

    def values(self) -> Floats:
        """The members' signed values; a failure's are far behind."""
        values = self._task.trials.signed_values[self.trials].reshape(len(self.trials), -1)
        return np.nan_to_num(values, nan=LARGEST_EXACT).clip(-LARGEST_EXACT, LARGEST_EXACT)

    def positions(self) -> Floats:
        """Those values, in units in which the front runs from 0 to 1."""
        return np.asarray(((self.values() - self.ideal) / self.extent).clip(-1e6, 1e6))

    def select(self) -> Floats:
        """Gather, and drop the worst. Return the rank on the front of each, from 0 to about 1."""
        self.gather()
        task, least, values = self._task, 2 * self._size, self.values()
        losses = task.trials.losses_of(self.trials, matrix=True)
        fronts, scored = front_numbers(losses), losses[:, 0] < FAILED
        first = np.flatnonzero(fronts == 0)
        first = first[np.unique(losses[first], axis=0, return_index=True)[1]]
        feasible = losses[first[0], 0] < INFEASIBLE
        known = values[scored] if scored.any() else values
        front, spread = values[first] if feasible else known, known.std(axis=0)
        self.ideal, extent = front.min(axis=0), np.ptp(front, axis=0)
        self.extent = np.where(extent > 1e-100, extent, np.where(spread > 1e-100, spread, 1))
        worth = np.full(len(values), -1.0)
        worth[first] = hypervolume_contributions(self.positions()[first], REFERENCE, task.rng)
        most = MOST_MEMBERS[task.objectives > 3]
        leaders = np.lexsort((-worth, fronts))[: max(min(len(first), most), least)]

        ahead = np.flatnonzero(scored & (losses[:, 0] >= INFEASIBLE))
        if feasible:
            ahead = ahead[~np.any((front <= values[ahead, None]).all(axis=2), axis=1)]
        if len(ahead):
            violations = task.trials.violations[self.trials[ahead]].clip(0, LARGEST_EXACT)
            ahead = ahead[crowded_order(np.c_[values[ahead], violations])[:least]]
        kept = np.r_[leaders, np.setdiff1d(ahead, leaders)]
        self.trials, self.points, self._leaders = self.trials[kept], self.points[kept], len(leaders)
        return np.asarray(
            np.sort(worth[first]).searchsorted(worth) / len(first) + (worth >= 0) / 10
        )

    def parents(self) -> Indices:
        """Mostly the members that add most, and some that are infeasible."""
        rng, size, leaders = self._task.rng, self._size, self._leaders
        parents = (min(leaders, 6 * size) * rng.random(size) ** 2).astype(int)
        if leaders < len(self.trials):
            others = rng.integers(leaders, len(self.trials), size)
            parents = np.where(rng.random(size) < INFEASIBLE_SHARE, others, parents)
        return parents


class Operators:
    """Several ways to make a child, each drawn by its credit."""

    def __init__(self, task: Task) -> None:
        self._task, self._plain = task, plain_coordinates(task.space)
        self._breeder = Breeder(task, (SBX(eta=15), Polynomial(eta=20)))
        self._moves = [] if self._plain.all() else standard_moves(task.space)
        self._credits = np.ones(1 + 6 * bool(self._plain.any()) + len(self._moves))

    def draw(self, count: int) -> Indices:
        chances = (self._credits + 1e-9) / (self._credits + 1e-9).sum() + LEAST_SHARE
        return spin(chances, count, self._task.rng)

    def children(self, population: Population, parents: Indices) -> tuple[Floats, Indices]:
        """A child of each parent, and the operator that made it."""
        rng, points, positions = self._task.rng, population.points, population.positions()
        size, used = len(parents), self.draw(len(parents))
        distances = (positions**2).sum(axis=1) - 2 * positions[parents] @ positions.T
        nearest = distances.argsort(axis=1)[:, min(len(points) - 1, 1) :]

        def among_nearest(counts: Floats | int) -> Floats:
            ranks = np.minimum(counts, nearest.shape[1]) * rng.random(size)
            return np.asarray(points[nearest[np.arange(size), ranks.astype(int)]])

        reach = 2 * (len(points) / 2) ** rng.random(size)  # neighbourhoods of every size
        x, first, second = points[parents], among_nearest(reach), among_nearest(reach)
        made = [self._breeder.children(np.vstack([x, first]), size, 1.0, None)]
        if self._plain.any():
            beside, anyone = among_nearest(2 * self._task.objectives), among_nearest(len(points))
            steps = numeric_children(x, beside, first, second, anyone, rng)
            made += [np.where(self._plain, step.clip(-1, 1), x) for step in steps]
        children = np.array(made)[np.minimum(used, len(made) - 1), np.arange(size)]
        for row in np.flatnonzero(used >= len(made)):
            (children[row],) = self._moves[used[row] - len(made)].apply(x[row], 1, rng)
        return children, used

    def credit(self, used: Indices, gains: Floats) -> None:
        """Move each operator's credit towards the mean gain of its children."""
        count = len(self._credits)
        means = np.bincount(used, gains, count) / np.bincount(used, minlength=count).clip(1)
        self._credits += FORGETTING * (means - self._credits)


def numeric_children(
    x: Floats,
    beside: Floats,
    first: Floats,
    second: Floats,
    anyone: Floats,
    rng: np.random.Generator,
) -> list[Floats]:
    """Six children of each row of ``x``, from its nearest neighbour, two mates and any member."""
    (size, dimensions), difference = x.shape, first - second
    u, normals = rng.random((size, 1)), rng.standard_normal(x.shape)
    one = np.arange(dimensions) == rng.integers(dimensions, size=(size, 1))
    few = one | (rng.random(x.shape) < 1 / dimensions)
    scatter = np.linalg.norm(difference, axis=1, keepdims=True) * 0.01**u / dimensions**0.5
    return [
        x + (1.5 * u - 0.6) * (beside - x),  # along the front
        x + (0.3 + 0.6 * u) * difference,  # differential evolution
        x + few * np.where(u < 0.5, difference, normals * 10 ** rng.uniform(-2.5, 0, (size, 1))),
        (x + first + second) / 3 + scatter * normals,  # about the centre of the family
        np.where(one, rng.uniform(-1.1, 1.1, x.shape), x),  # one coordinate afresh
        np.where(rng.random(x.shape) < u, anyone, x),  # uniform crossover
    ]

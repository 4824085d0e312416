"""The chain that anneals orderings, bits and stepped mixtures by their own moves."""

import math

import numpy as np

from heurika.core.arrays import Floats, Mask
from heurika.core.losses import FAILED
from heurika.core.optimizer import Optimizer
from heurika.core.parameters import Binary, Permutation
from heurika.core.task import Search, Task
from heurika.optimizers.annealing.move_model import MoveModel
from heurika.optimizers.operators.moves import standard_moves
from heurika.optimizers.operators.penalty import Penalty, values_and_excesses
from heurika.optimizers.operators.selection import spin

#: Neighbours are drawn for each trial in proportion to a model's skill, up to so many.
MOST_SCREENED = 16
#: The share of steps that ask no model, and by which it is judged.
BLIND_SHARE = 0.15
#: A long search tries several neighbours in a step, since most are refused. That saves time.
STEPS, MOST_AT_ONCE = 2500, 32
#: The mean accepted rise of a trial, in temperatures, at the start of a long search. With no model
#: to spare it the refusals, a chain at the same temperature accepts far less.
FIRST_CLIMB, FIRST_BLIND_CLIMB = 0.24, 0.04
#: With fewer steps than these, a search starts cooler. An ordering has many more neighbours.
STEPS_A_DIMENSION, STEPS_AN_ITEM = 40, 250
#: The weight that each move keeps, however badly it has done.
LEAST_CHANCE = 0.03


class GuidedChain(Optimizer):
    """Simulated annealing that learns its temperature, its moves, and which are worth a trial.

    Each step draws a kind of move, and many neighbours by it, each with the rise that Metropolis's
    rule would allow it. Models of the value and of the constraints pick those that may pass. A move
    is drawn by its mobility: how far its accepted trials have lately changed the value, up or down.
    """

    name = ""  # its stages are its moves

    #: Those of `Annealing`, for a fixed schedule.
    temperature: float = 0
    cooling: float = 0

    def search(self, task: Task) -> Search:
        trials, rng, moves = task.trials, task.rng, standard_moves(task.space)
        size = max(task.batch_size, min(task.budget // STEPS, MOST_AT_ONCE))
        while (losses := (yield (starts := task.initial(size)))).min() == FAILED:
            pass
        best = losses.argmin()
        point, here = starts[best], values_and_excesses(trials, task.last_trials[[best]])
        models, mobilities = move_models(task), np.ones(len(moves))
        first_climb = FIRST_CLIMB if models else FIRST_BLIND_CLIMB
        cooling = Cooling(task, size, first_climb, self.temperature, self.cooling)
        penalty = Penalty(feasible_share=0.5, rate=cooling.rate)
        while True:
            weights = mobilities**2 + 1e-12
            (drawn,) = spin(weights / weights.sum() + LEAST_CHANCE, 1, rng)
            name, part, neighbours = moves[drawn]
            its_models, blind = models.get(id(part), []), rng.random() < BLIND_SHARE
            screened = its_models[0].worth_screening(name) if its_models and not blind else 1
            count = int(size * min(max(screened, 1), MOST_SCREENED))
            current, temperature = part.read(point[None]), cooling.temperature
            genes = neighbours(current[0], count, rng)
            allowed = temperature * rng.standard_exponential(count)
            if count > size:
                hoped = np.array([model.predict(name, current, genes, rng) for model in its_models])
                shortfalls = (penalty.changes(here, here + hoped) - allowed).clip(0)
                kept = shortfalls.argsort(stable=True)[:size]
                genes, allowed = genes[kept], allowed[kept]
            points = point[None].repeat(size, axis=0)
            part.write(points, genes)
            task.stage = name
            task.log(temperature=temperature)
            if not (worked := (yield points) < FAILED).any():
                continue

            found = values_and_excesses(trials, task.last_trials[worked])
            for model, true_changes in zip(its_models, found - here, strict=False):
                model.learn(name, current, genes[worked], true_changes, unbiased=blind)
            changes = penalty.changes(here, found)
            accepted = changes <= allowed[worked]
            penalty.adapt(here[1])
            if name != "step":  # a short enough step is accepted at any temperature
                cooling.adapt(changes, accepted)
            if temperature:
                distance = min(np.abs(changes[accepted]).sum() / size, 100 * temperature)
                mobilities[drawn] += 0.03 * (distance / temperature - mobilities[drawn])
            if accepted.any():
                row = (accepted * (1 + (changes != 0))).argmax()  # the first, unless it is idle
                point, here = points[worked][row], found[:, [row]]


def move_models(task: Task) -> dict[int, list[MoveModel]]:
    """By the id of each block that the budget could teach: a model of values, and of excesses."""
    blocks = *task.space.blocks_of(Permutation), *task.space.blocks_of(Binary)
    return {
        id(block): [model, MoveModel(block.parameter)]
        for block in blocks
        if (model := MoveModel(block.parameter)).features <= 2 * task.budget
    }


class Cooling:
    """Cools in a straight line to 0, as the budget ends, from a level that it keeps correcting.

    The level is steered so that the chain climbs less and less. So no unit of values is assumed.
    With a ``fall`` it cools geometrically instead, from ``first`` or twice the first change.
    """

    def __init__(
        self, task: Task, size: int, first_climb: float, first: float = 0, fall: float = 0
    ) -> None:
        steps = task.budget / size
        items = sum(len(block.parameter.parts) for block in task.space.blocks_of(Permutation))
        long = STEPS_A_DIMENSION * (task.dimensions - items) + STEPS_AN_ITEM * items
        self.rate = 1.5 / math.sqrt(max(steps, 100))
        self._task, self._level, self._typical = task, first, 0.0
        self._first_climb = first_climb * math.sqrt(min(steps / long, 1))
        self._fixed_fall = fall

    @property
    def temperature(self) -> float:
        fall = self._fixed_fall
        return self._level * (fall ** (1 - self._left) if fall else self._left)

    def adapt(self, changes: Floats, accepted: Mask) -> None:
        if not changes.any():  # a plateau says nothing of the temperature
            return
        size = max(float(np.abs(changes).mean()), 1e-280)
        if self._fixed_fall:
            self._level = self._level or 2 * size
            return
        self._typical += (0.04 if self._typical else 1) * (size - self._typical)
        self._level = self._level or size / 10
        wanted = self._first_climb * self._left
        # Against a high temperature every rise is small, which would call for yet more heat.
        unit = max(min(self.temperature, self._typical / 4), 1e-290)
        climb = float(changes[accepted].clip(0).sum()) / len(changes) / unit
        self._level *= math.exp(max(self.rate * (wanted - climb) / math.sqrt(wanted), -1))

    @property
    def _left(self) -> float:
        return self._task.remaining / self._task.budget

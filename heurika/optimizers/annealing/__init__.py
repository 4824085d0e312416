"""Generalised simulated annealing."""

import numpy as np
from pydantic import Field

from heurika.core.arrays import Floats
from heurika.core.errors import InputError
from heurika.core.optimizer import Optimizer
from heurika.core.task import Search, Task
from heurika.optimizers.annealing.chain import GuidedChain
from heurika.optimizers.operators.descents import (
    SQP,
    Descent,
    QuasiNewton,
    descend,
    smooth_coordinates,
)
from heurika.optimizers.operators.moves import plain_coordinates

#: After so many temperatures the chains are frozen, and begin again.
TEMPERATURES = 1000
FIRST_TEMPERATURE = 5230
COOLING = 0.025
#: Where it makes moves, so many trials are kept for a descent, for each real parameter.
DESCENT = 50


class Annealing(Optimizer):
    """Generalised simulated annealing (Tsallis and Stariolo, 1996; Xiang and others, 1997).

    A chain makes heavy-tailed jumps that shorten as it cools: at each temperature, some in all
    coordinates and then one in each. As in dual annealing, a new best point is polished by a local
    descent. It runs as many chains as the batch size.

    In a space with orderings, bits or a stepped mixture, the standard moves of those take the place
    of jumps (Kirkpatrick and others, 1983). One chain then learns its temperature, unless
    ``temperature`` or ``cooling`` is changed, and which moves are worth a trial.

    >>> import heurika as hk
    >>> hk.minimize(lambda x: abs(x - 1).sum(), [(-5, 5)] * 2, optimizer="annealing").value < 0.1
    True
    """

    name = "annealing"
    title = "generalised simulated annealing"
    citation = """@article{tsallis1996generalized,
  author = {Tsallis, Constantino and Stariolo, Daniel A.},
  title = {Generalized Simulated Annealing},
  journal = {Physica A},
  volume = {233},
  number = {1--2},
  pages = {395--406},
  year = {1996},
  doi = {10.1016/S0378-4371(96)00271-3}
}"""

    temperature: float | None = Field(
        None,
        gt=0,
        le=1e6,
        description="At the start; by default 5,230, or with moves learnt as it goes.",
    )
    cooling: float = Field(
        COOLING, gt=0, le=1, description="With moves, the last temperature as a share of the first."
    )
    visiting: float = Field(2.62, ge=1.5, le=2.9, description="q_v; higher gives longer jumps.")
    acceptance: float = Field(-5, ge=-1e4, lt=1, description="q_a; lower accepts fewer rises.")
    polish: bool = Field(True, description="Whether to descend from each new best point.")

    def search(self, task: Task) -> Search:
        by_moves = not plain_coordinates(task.space).all()
        for idle in ("visiting", "acceptance") if by_moves else ("cooling",):
            if getattr(self, idle) != type(self).model_fields[idle].default:
                kind = "moves" if by_moves else "jumps"
                raise InputError(f'annealing makes {kind} in this space, so leave out "{idle}"')
        if by_moves:
            return (yield from self._search_by_moves(task))
        q, first = self.visiting, self.temperature or FIRST_TEMPERATURE
        while True:
            chains = task.initial(task.batch_size)
            losses = np.array((yield chains))
            polished = np.inf
            for step in range(1, TEMPERATURES + 1):
                temperature = first * (2 ** (q - 1) - 1) / ((1 + step) ** (q - 1) - 1)
                task.stage = "jumps"
                task.log(temperature=temperature)
                best, lowest = yield from self._walk(task, chains, losses, temperature, step)
                if self.polish and lowest < polished:
                    task.stage = "descent"
                    best, polished = yield from descend(task, best, lowest)
                    chain = losses.argmin()
                    chains[chain], losses[chain] = best, polished

    def _walk(self, task: Task, chains: Floats, losses: Floats, heat: float, step: int) -> Descent:
        """Move the chains, in place, at one temperature. Return the best point that they met."""
        rng, dimensions = task.rng, task.dimensions
        best, lowest = chains[losses.argmin()].copy(), float(losses.min())
        # Tsallis's rule accepts a rise with the chance (1 − power·rise·step/heat)^(1/power).
        power, draws = 1 - self.acceptance, rng.random((2 * dimensions, len(chains)))
        for move, rises in enumerate((1 - draws**power) * heat / step / power):
            points = chains.copy()
            moved = points if move < dimensions else points[:, move - dimensions]
            moved[:] = (moved + jumps(heat, self.visiting, moved.shape, rng) + 1) % 2 - 1
            found = yield points
            taken = found - losses <= rises
            if taken.any():
                chains[taken], losses[taken] = points[taken], found[taken]
                if found.min() < lowest:
                    best, lowest = points[found.argmin()], float(found.min())
        return best, lowest

    def _search_by_moves(self, task: Task) -> Search:
        """Anneal everything together; then finish off any real parameters of the best."""
        fixed = self.temperature or self.cooling != COOLING
        chain = GuidedChain(temperature=self.temperature or 0, cooling=self.cooling if fixed else 0)
        reals = int(smooth_coordinates(task.space).sum()) * self.polish
        best = yield from task.run(chain, task.budget - min(DESCENT * reals, task.budget // 5))
        descent = SQP() if task.trials.violations.any() else QuasiNewton()
        best = yield from task.run(descent, start=best)
        yield from task.run(chain, start=best)
        return None


def jumps(temperature: float, q: float, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    """Tsallis's visits, which are Student's t with (3 − q)/(q − 1) degrees of freedom.

    Their unit is a tenth of a range. One so long that rounding would decide its end is uniform.
    """
    unit = 0.2 * temperature ** (1 / (3 - q)) / (3 - q) ** 0.5
    lengths = unit * rng.standard_t((3 - q) / (q - 1), shape)
    return np.where(np.abs(lengths) < 1e6, lengths, 2 * rng.random(shape))

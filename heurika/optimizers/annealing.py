"""Generalised simulated annealing."""

import math

import numpy as np
from pydantic import Field

from heurika.core.arrays import Floats
from heurika.core.optimizer import Optimizer
from heurika.core.task import Search, Task


class Annealing(Optimizer):
    """Generalised simulated annealing (Tsallis and Stariolo, 1996; Xiang and others, 1997).

    A chain makes heavy-tailed jumps that shorten as it cools: at each temperature, some in all
    coordinates and then one in each. It runs as many chains as the batch size.

    >>> import heurika as hk
    >>> hk.minimize(lambda x: abs(x - 1).sum(), [(-5, 5)] * 2, optimizer="annealing").value < 0.1
    True
    """

    name = "annealing"

    temperature: float = Field(5230, gt=0, le=1e6, description="The temperature at the start.")
    visiting: float = Field(2.62, ge=1.5, le=2.9, description="q_v; higher gives longer jumps.")
    acceptance: float = Field(-5, ge=-1e4, lt=1, description="q_a; lower accepts fewer rises.")

    def search(self, task: Task) -> Search:
        rng, dimensions, q = task.rng, task.dimensions, self.visiting
        while True:
            chains = task.initial(task.batch_size)
            losses = np.array((yield chains))
            for step in range(1, 1001):
                heat = self.temperature * (2 ** (q - 1) - 1) / ((1 + step) ** (q - 1) - 1)
                for move in range(2 * dimensions):
                    moved = slice(None) if move < dimensions else [move - dimensions]
                    points = chains.copy()
                    jumps = visits(heat, q, points[:, moved].shape, rng)
                    points[:, moved] = (points[:, moved] + jumps + 1) % 2 - 1
                    new_losses = yield points
                    slack = (1 - rng.random(len(chains)) ** (1 - self.acceptance)) * heat / step
                    taken = new_losses - losses <= slack / (1 - self.acceptance)
                    chains[taken], losses[taken] = points[taken], new_losses[taken]


def visits(heat: float, q: float, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    """Tsallis's jumps, which are Student's t with (3 − q)/(q − 1) degrees of freedom."""
    scale = heat ** (1 / (3 - q)) / math.sqrt(3 - q)
    jumps = 0.2 * scale * rng.standard_t((3 - q) / (q - 1), shape)
    return np.where(np.abs(jumps) < 1e6, jumps, rng.uniform(-1, 1, shape))

"""Particle swarm optimization."""

from collections.abc import Iterator
from itertools import repeat
from typing import Annotated

import numpy as np
from pydantic import Field

from heurika.core.arrays import largest_size
from heurika.core.optimizer import Optimizer
from heurika.core.task import Search, Task
from heurika.optimizers.operators.schedules import Schedule


class PSO(Optimizer):
    """A particle swarm (Kennedy and Eberhart, 1995) with inertia (Shi and Eberhart, 1998).

    Each particle is pulled towards its own best point and the swarm's. One that meets a face of
    the cube bounces off at half its speed; if it stopped there, the swarm could stick to the face.

    >>> import heurika as hk
    >>> hk.minimize(lambda x: abs(x - 1).sum(), [(-5, 5)] * 2, optimizer=PSO(), seed=0).value < 0.01
    True
    """

    name = "pso"
    title = "particle swarm optimization"
    citation = """@inproceedings{shi1998pso,
  author = {Shi, Yuhui and Eberhart, Russell},
  title = {A Modified Particle Swarm Optimizer},
  booktitle = {IEEE International Conference on Evolutionary Computation},
  pages = {69--73},
  year = {1998},
  doi = {10.1109/ICEC.1998.699146}
}"""

    population: int = Field(40, ge=2, le=100_000, description="Particles in the swarm.")
    inertia: Annotated[float, Field(ge=0, le=10)] | Schedule = Field(
        0.6, description="w, the share of its speed that is kept: a number, or a schedule."
    )
    cognitive: float = Field(1.7, ge=0, le=10, description="c1, the pull of a particle's own best.")
    social: float = Field(1.7, ge=0, le=10, description="c2, the pull of the swarm's best.")
    speed_limit: float = Field(
        0.2, gt=0, le=1, description="The longest move of a coordinate, as a share of its range."
    )

    def search(self, task: Task) -> Search:
        positions = task.initial(self.population)
        bests, best_losses = positions.copy(), np.array((yield positions))
        limit = 2 * self.speed_limit
        velocities = task.rng.uniform(-limit, limit, positions.shape)
        inertias: Iterator[float] = (
            self.inertia.values(-(-task.remaining // self.population), task)
            if isinstance(self.inertia, Schedule)
            else repeat(self.inertia)
        )
        for inertia in inertias:
            r1, r2 = task.rng.random((2, *positions.shape))
            velocities *= inertia
            velocities += self.cognitive * r1 * (bests - positions)
            velocities += self.social * r2 * (bests[best_losses.argmin()] - positions)
            if largest_size(velocities) > limit:
                velocities = velocities.clip(-limit, limit)
            positions = positions + velocities
            if largest_size(positions) > 1:
                outside = np.abs(positions) > 1
                positions[outside] = np.copysign(2, positions[outside]) - positions[outside]
                velocities[outside] *= -0.5
            task.log(inertia=inertia)
            losses = yield positions
            np.copyto(bests, positions, where=(losses <= best_losses)[:, None])
            np.minimum(best_losses, losses, out=best_losses)
        return "the schedule of inertia ended"

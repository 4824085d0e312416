"""Particle swarm optimization."""

import numpy as np
from pydantic import Field

from heurika.core.arrays import largest_size
from heurika.core.optimizer import Optimizer
from heurika.core.task import Search, Task


class PSO(Optimizer):
    """A particle swarm (Kennedy and Eberhart, 1995) with inertia (Shi and Eberhart, 1998).

    Each particle is pulled towards its own best point and the swarm's. One that meets a face of
    the cube bounces off at half its speed; if it stopped there, the swarm could stick to the face.

    >>> import heurika as hk
    >>> hk.minimize(lambda x: abs(x - 1).sum(), [(-5, 5)] * 2, optimizer=PSO(), seed=0).value < 0.01
    True
    """

    name = "pso"

    population: int = Field(40, ge=2, le=100_000, description="Particles in the swarm.")
    inertia: float = Field(0.6, ge=0, le=10, description="w, the share of its speed that is kept.")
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
        pulls = np.array([self.cognitive, self.social])[:, None, None]
        moves_at_once = max(10_000 // positions.size, 1)  # random numbers are cheaper in bulk
        while True:
            for own, shared in pulls * task.rng.random((moves_at_once, 2, *positions.shape)):
                velocities *= self.inertia
                velocities += own * (bests - positions)
                velocities += shared * (bests[best_losses.argmin()] - positions)
                if largest_size(velocities) > limit:
                    velocities = velocities.clip(-limit, limit)
                positions = positions + velocities
                if largest_size(positions) > 1:
                    outside = np.abs(positions) > 1
                    positions[outside] = np.copysign(2, positions[outside]) - positions[outside]
                    velocities[outside] *= -0.5
                losses = yield positions
                np.copyto(bests, positions, where=(losses <= best_losses)[:, None])
                np.minimum(best_losses, losses, out=best_losses)

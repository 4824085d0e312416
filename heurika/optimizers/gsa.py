"""Gravitational search (Rashedi, Nezamabadi-pour and Saryazdi, Information Sciences 179, 2009)."""

import math

import numpy as np
from pydantic import Field

from heurika.core.arrays import Floats, Indices
from heurika.core.losses import compress
from heurika.core.optimizer import Optimizer
from heurika.core.space import Space
from heurika.core.task import Search, Task

DEFAULT_AGENTS = 30
DEFAULT_ITERATIONS = 100


class GSA(Optimizer):
    """Gravitational search: agents attract each other, the better the more, while gravity fades.

    The paper's settings on a box [-b, b] are ``GSA(agents=50, g0=100 / b, alpha=20)``. They stall
    when the optimum is off centre, so the defaults follow the dimensions and the budget instead.
    Under 900 trials the default number of agents shrinks, so that they have time to move.

    >>> import heurika as hk
    >>> result = hk.minimize(lambda x: (x[0] - 3) ** 2, [(0, 10)], optimizer=GSA(), seed=0)
    >>> result.params.round(2).tolist()
    [3.0]
    """

    name = "gsa"
    agents: int = Field(DEFAULT_AGENTS, ge=2, le=5000, description="The number of agents.")
    g0: float | None = Field(
        None, gt=0, description="Gravity at the start, in the cube. By default 2√dimensions."
    )
    alpha: float | None = Field(
        None, ge=0, description="The decay of gravity. By default √iterations, at most 20."
    )

    def default_budget(self, space: Space) -> int:
        return DEFAULT_ITERATIONS * self.agents

    def search(self, task: Task) -> Search:
        rng, agents = task.rng, self.agents
        if agents == DEFAULT_AGENTS:
            agents = min(agents, max(task.budget // 30, 5))
        iterations = math.ceil(task.budget / agents)
        g0 = 2 * math.sqrt(task.dimensions) if self.g0 is None else self.g0
        alpha = min(math.sqrt(iterations), 20) if self.alpha is None else self.alpha
        points = task.initial(agents)
        velocities = np.zeros_like(points)
        iteration = 0
        while True:
            mass = masses(compress((yield points)))
            iteration += 1
            progress = iteration / iterations
            heaviest = (-mass).argsort(stable=True)[: attractors(agents, progress)]
            pulls = rng.random((agents, len(heaviest))) * mass[heaviest]
            velocities *= rng.random(points.shape)
            velocities += g0 * math.exp(-alpha * progress) * field(points, heaviest, pulls)
            points = points + velocities
            outside = np.abs(points) > 1
            if strays := np.count_nonzero(outside):
                points[outside] = rng.uniform(-1, 1, strays)


def masses(losses: Floats) -> Floats:
    """How far each loss is below the worst, as shares of 1.

    >>> masses(np.array([1.0, 2.0, 4.0])).tolist()
    [0.6, 0.4, 0.0]
    """
    leads: Floats = losses.max() - losses
    total = float(leads.sum())
    return leads / total if total else np.full(len(losses), 1 / len(losses))


def attractors(agents: int, progress: float) -> int:
    """How many of the heaviest agents attract: all at the start, and 2% at the end."""
    return max(round(agents * (2 + 98 * (1 - progress)) / 100), 1)


def field(points: Floats, sources: Indices, pulls: Floats) -> Floats:
    """At each point i, the sum over the sources j of pulls[i, j]·(x_j − x_i)/R_ij."""
    # Measured from a source, distances keep their digits when the agents have drawn together.
    offsets = points - points[sources[0]]
    norms = np.einsum("ij,ij->i", offsets, offsets)
    scale = norms[:, None] + norms[sources]
    squares = scale - 2 * (offsets @ offsets[sources].T)
    squares[squares <= 1e-13 * scale] = np.inf  # an agent does not attract itself, or its double
    weights = pulls / np.sqrt(squares)
    return np.asarray(weights @ offsets[sources] - weights.sum(axis=1, keepdims=True) * offsets)

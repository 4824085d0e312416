"""L-SRTDE: differential evolution that is steered by its rate of success."""

import math

import numpy as np
from pydantic import Field

from heurika.core.arrays import Floats, Indices
from heurika.core.optimizer import Optimizer
from heurika.core.task import Search, Task
from heurika.optimizers.operators.bounds import redraw_outside
from heurika.optimizers.operators.differential import (
    FINAL_POPULATION,
    SuccessHistory,
    gains,
    reduced_size,
)
from heurika.surrogates.solvers.compiling import compiled


class LSRTDE(Optimizer):
    """Success-rate-based adaptive differential evolution (Stanovov and Semenkin, 2024).

    It keeps two populations: the newest children that succeeded, and the best ever. While many
    succeed, F is large and the elite small. The default population is the paper's, unless that is
    over a twentieth of the budget.

    >>> import heurika as hk
    >>> hk.minimize(lambda x: abs(x - 1).sum(), [(-5, 5)] * 2, optimizer="lsrtde").value < 1e-4
    True
    """

    name = "lsrtde"
    title = "success-rate-based adaptive differential evolution (L-SRTDE)"
    citation = """@inproceedings{stanovov2024lsrtde,
  author = {Stanovov, Vladimir and Semenkin, Eugene},
  title = {Success Rate-based Adaptive Differential Evolution {L-SRTDE} for {CEC} 2024 Competition},
  booktitle = {IEEE Congress on Evolutionary Computation},
  pages = {1--8},
  year = {2024},
  doi = {10.1109/CEC60901.2024.10611907}
}"""

    population: int | None = Field(
        None,
        ge=FINAL_POPULATION,
        le=100_000,
        description="Members of each population at first; by default 20 a dimension.",
    )
    memory: int = Field(5, ge=1, le=1000, description="H, the generations of CR remembered.")

    def search(self, task: Task) -> Search:
        rng, dimensions = task.rng, task.dimensions
        first_size = self.population or max(min(20 * dimensions, task.budget // 20), 10)
        members = task.initial(first_size)
        top, top_losses = best_of(members, (yield members), first_size)
        newest, newest_losses, oldest = top.copy(), top_losses.copy(), 0
        rate_history = SuccessHistory(self.memory, start=1.0, kept=0.5)
        success_rate = 0.5
        while True:
            size = len(top)
            mean_weight = 0.4 + 0.25 * math.tanh(5 * success_rate)
            elite = max(int(size * 0.7 * math.exp(-7 * success_rate)), 2)
            noise = rng.standard_normal((2, size))
            weights = mean_weight + 0.02 * noise[0]  # F
            cells = (self.memory * rng.random(size)).astype(np.intp)
            rates = rate_history.means[cells] + 0.05 * noise[1]  # CR
            draws = rng.random((size, 5 + dimensions))
            task.log(population=size, mean_f=mean_weight, mean_cr=rate_history.mean)
            task.log(success_rate=success_rate)

            # In the paper a child that succeeds can be a parent at once. Two batches come close to
            # that; one alone, in the first half of the search, is far slower along a valley.
            cut = size // 2 if 2 * size > first_size else 0
            ranking, children = newest_losses.argsort(), np.empty_like(newest)
            losses, to_beat, taken = np.empty(size), np.empty(size), np.empty(size)
            for rows in [slice(0, cut), slice(cut, size)] if cut else [slice(0, size)]:
                children[rows], parents, taken[rows] = breed(
                    newest, ranking, top, elite, weights[rows], rates[rows], draws[rows]
                )
                to_beat[rows] = newest_losses[parents]
                redraw_outside(children[rows], rng)
                losses[rows] = yield children[rows]
                wins = rows.start + (losses[rows] <= to_beat[rows]).nonzero()[0]
                ring = (oldest + np.arange(len(wins))) % size  # they replace the oldest
                newest[ring], newest_losses[ring] = children[wins], losses[wins]
                oldest = int(ring[-1]) + 1 if len(wins) else oldest

            (wins,) = (losses <= to_beat).nonzero()
            success_rate = len(wins) / size
            winners, losses = children.take(wins, axis=0), losses[wins]
            rate_history.learn(taken[wins], gains(to_beat[wins], losses))
            size = reduced_size(first_size, task)
            if size < len(newest):
                kept = np.sort(newest_losses.argsort()[:size])
                newest, newest_losses = newest.take(kept, axis=0), newest_losses[kept]
            top, top_losses = best_of(
                np.concatenate([top, winners]), np.concatenate([top_losses, losses]), size
            )


def best_of(points: Floats, losses: Floats, size: int) -> tuple[Floats, Floats]:
    """So many of the best points, in order, and their losses."""
    best = losses.argsort(stable=True)[:size]
    return points.take(best, axis=0), losses[best]


@compiled
def breed(
    newest: Floats,
    ranking: Indices,
    top: Floats,
    elite: int,
    weights: Floats,
    rates: Floats,
    draws: Floats,
) -> tuple[Floats, Indices, Floats]:
    """Children by r-new-to-ptop/n/t, their parents, and the share of coordinates that mutated.

    A child's uniform draws pick its four vectors and a coordinate; the rest are for crossover.
    """
    (size, dimensions), births = newest.shape, len(draws)
    children = np.empty((births, dimensions))
    parents, taken = np.empty(births, np.intp), np.empty(births)
    for i in range(births):
        parent, pbest = int(draws[i, 0] * size), int(draws[i, 1] * elite)
        # A rank's chance is in proportion to exp(−3·rank/size).
        ranked = ranking[int(math.log1p(draws[i, 2] * math.expm1(-3.0)) * size / -3)]
        other = int(draws[i, 3] * (size - 1))
        other += other >= pbest
        forced, count = int(draws[i, 4] * dimensions), 0
        for j in range(dimensions):
            mutates = (draws[i, 5 + j] < rates[i]) | (j == forced)
            step = top[pbest, j] - newest[parent, j] + newest[ranked, j] - top[other, j]
            children[i, j] = newest[parent, j] + mutates * weights[i] * step
            count += mutates
        parents[i], taken[i] = parent, count / dimensions
    return children, parents, taken

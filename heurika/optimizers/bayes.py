"""Bayesian optimization by expected improvement (Jones, Schonlau and Welch, 1998)."""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from heurika.core.arrays import Floats, Mask
from heurika.core.optimizer import Optimizer
from heurika.core.space import Space
from heurika.core.task import Search, Task
from heurika.optimizers.novelty import EXHAUSTED, Novelty

if TYPE_CHECKING:
    from heurika.optimizers.acquisition import Acquisition


class Bayes(Optimizer):
    """Model the losses with a Gaussian process, and try where it expects the most improvement.

    >>> import heurika as hk
    >>> space = {"x": (0, 10), "shape": ["bowl", "plateau"]}
    >>> def cost(x, shape):
    ...     return (x - 3) ** 2 if shape == "bowl" else 5
    >>> best = hk.minimize(cost, space, optimizer=Bayes(), budget=40, seed=0).params
    >>> round(best["x"], 1), best["shape"]
    (3.0, 'bowl')
    """

    name = "bayes"
    initial: int | None = Field(
        None, ge=2, description="Trials before the model is used. By default 2·dimensions + 4."
    )
    memory: int = Field(80, ge=8, le=5000, description="The most trials that the model holds.")

    def default_budget(self, space: Space) -> int:
        return 100

    def search(self, task: Task) -> Search:
        from heurika.optimizers.acquisition import Acquisition, P  # it loads scipy

        trials, rng = task.trials, task.rng
        novelty, acquisition = Novelty(task.space), Acquisition(trials, self.memory)
        novelty.admit(trials.points)
        spread = self.initial or min(2 * task.dimensions + P["n0"] - 4, max(task.budget // 3, 4))
        if len(trials) < spread:
            points = task.initial(max(spread, task.batch_size))
            if len(points := points[novelty.admit(points)]):
                yield points
        while True:
            size = min(task.batch_size, task.remaining)
            batch = trials.points[:0]
            if acquisition.update(rng):
                leaders = trials.points[trials.losses.argsort(stable=True)[:4]]
                for _ in range(size):
                    if len(batch):
                        acquisition.expect(batch[-1])
                    ranked = promising(acquisition, leaders, rng)
                    batch = np.vstack([batch, ranked[novelty.admit(ranked, 1)]])
            batch = np.vstack([batch, novelty.draw(size - len(batch), rng)])
            if not len(batch):
                return EXHAUSTED
            yield batch


def promising(acquisition: "Acquisition", leaders: Floats, rng: np.random.Generator) -> Floats:
    """Points in falling order of the acquisition: a wide look, then a closer one at the best."""
    from heurika.optimizers.acquisition import P

    chosen = acquisition.features.chosen
    wide = rng.uniform(-1.1, 1.1, (P["wide"], len(chosen))).clip(-1, 1)
    points = np.vstack([wide, neighbours(leaders, P["close"], chosen, rng, P["lo"])])
    scores = acquisition(points)
    closer = neighbours(points[(-scores).argsort(stable=True)[:4]], P["second"], chosen, rng, P["lo"])
    points, scores = np.vstack([points, closer]), np.append(scores, acquisition(closer))
    return points[(-scores).argsort(stable=True)]


def neighbours(centres: Floats, count: int, chosen: Mask, rng: np.random.Generator, lo) -> Floats:
    """Points at all scales of distance from the centres, most of them from the first."""
    shape = count, len(chosen)
    origins = centres[(len(centres) * rng.random(count) ** 2).astype(int)]
    steps = rng.standard_normal(shape) * 10 ** rng.uniform(lo, -0.2, (count, 1))
    if len(chosen) > 3:
        steps *= rng.random(shape) < (2 / len(chosen)) ** rng.random((count, 1))
    points: Floats = (origins + steps).clip(-1, 1)
    if chosen.any():
        switched = chosen & (rng.random(shape) < max(0.2, 1 - 1 / chosen.sum()) * 1.5 / chosen.sum())
        points[switched] = rng.uniform(-1, 1, switched.sum())
    return points

"""L-SHADE: differential evolution that tunes itself."""

import numpy as np
from pydantic import Field

from heurika.core.arrays import Floats
from heurika.core.losses import compress
from heurika.core.optimizer import Optimizer
from heurika.core.task import Search, Task
from heurika.optimizers.de import cross

FINAL_POPULATION = 4


class LSHADE(Optimizer):
    """Success-history adaptive differential evolution (Tanabe and Fukunaga, 2014).

    It learns F and CR from the children that win, and its population shrinks linearly to four
    over the budget. So it explores first, and converges only as the budget runs out.

    >>> import heurika as hk
    >>> hk.minimize(lambda x: abs(x - 1).sum(), [(-5, 5)] * 2, optimizer="lshade").value < 1e-4
    True
    """

    name = "lshade"

    population: int | None = Field(
        None,
        ge=FINAL_POPULATION,
        le=100_000,
        description="Members at first; by default 18 a dimension, or fewer on a short budget.",
    )
    memory: int = Field(6, ge=1, le=1000, description="H, the generations of success remembered.")
    elite: float = Field(0.11, gt=0, le=1, description="p, the share of members that lead others.")
    archive: float = Field(2.6, ge=0, le=10, description="Beaten parents kept, for each member.")

    def search(self, task: Task) -> Search:
        rng = task.rng
        first_size = self.population or max(min(18 * task.dimensions, task.budget // 60, 2000), 10)
        members = task.initial(first_size)
        losses = np.array((yield members))
        archive = members[:0]
        mean_weights, mean_rates = np.full((2, self.memory), 0.5)
        slot = 0
        while True:
            size = round(
                FINAL_POPULATION + (first_size - FINAL_POPULATION) * task.remaining / task.budget
            )
            survivors = losses.argsort(stable=True)[:size]
            members, losses = members[survivors], losses[survivors]
            if len(archive) > (room := round(self.archive * size)):
                archive = archive[rng.permutation(len(archive))[:room]]

            recalled = rng.integers(self.memory, size=size)
            weights = positive_cauchy(mean_weights[recalled], rng)
            rates = rng.normal(mean_rates[recalled], 0.1).clip(0, 1) * (mean_rates[recalled] > 0)
            mutants = members + weights[:, None] * self._directions(members, archive, rng)
            children = cross(members, mutants, rates[:, None], rng)
            child_losses = yield children

            if (better := child_losses < losses).any():
                before, after = compress(np.r_[losses[better], child_losses[better]]).reshape(2, -1)
                mean_weights[slot] = lehmer_mean(weights[better], before - after)
                mean_rates[slot] = lehmer_mean(rates[better], before - after)
                slot = (slot + 1) % self.memory
                archive = np.concatenate([archive, members[better]])
            wins = child_losses <= losses
            members[wins], losses[wins] = children[wins], child_losses[wins]

    def _directions(self, members: Floats, archive: Floats, rng: np.random.Generator) -> Floats:
        """Current-to-pbest/1, for members in order of loss."""
        size = len(members)
        own = np.arange(size)
        leaders = rng.integers(max(2, round(self.elite * size)), size=size)
        first = (own + rng.integers(1, size, size)) % size
        second = rng.integers(size + len(archive) - 2, size=size)
        second += second >= np.minimum(own, first)
        second += second >= np.maximum(own, first)
        pool = np.concatenate([members, archive])
        return np.asarray(members[leaders] - members + members[first] - pool[second])


def positive_cauchy(centres: Floats, rng: np.random.Generator) -> Floats:
    """Cauchy draws of scale 0.1, conditioned on being positive, and cut at 1."""
    angles = rng.uniform(np.arctan(-centres / 0.1), np.pi / 2)
    return np.asarray(np.minimum(centres + 0.1 * np.tan(angles), 1))


def lehmer_mean(settings: Floats, gains: Floats) -> float:
    """Σ gain·setting² / Σ gain·setting, which leans to the larger settings that succeeded."""
    shares = settings * (gains / gains.max() if gains.any() else 1)
    return float(shares @ settings / shares.sum()) if shares.any() else 0.0

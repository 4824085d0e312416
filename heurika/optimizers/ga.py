"""The genetic algorithm on Gray-coded bits (Holland, 1975; Goldberg, 1989)."""

import numpy as np
from pydantic import Field

from heurika.core.arrays import Floats, Indices
from heurika.core.optimizer import Optimizer
from heurika.core.space import Space
from heurika.core.task import Search, Task

BITS = 20
DEFAULT_POPULATION = 100
DEFAULT_GENERATIONS = 100
_LAST_LEVEL = 2**BITS - 1


class GA(Optimizer):
    """A generational genetic algorithm: tournaments, uniform crossover, bit flips and an elite.

    Each parameter is a gene of 20 Gray-coded bits, so it is resolved to a millionth of its range.
    Under 500 trials the default population shrinks to a fifth of the budget, so that it can evolve.

    >>> import heurika as hk
    >>> result = hk.minimize(lambda x: (x[0] - 3) ** 2, [(0, 10)], optimizer=GA(stall=10), seed=0)
    >>> result.params.round(2).tolist(), result.reason
    ([3.0], 'the search stalled: no better value in 10 generations')
    """

    name = "ga"
    population: int = Field(
        DEFAULT_POPULATION, ge=2, le=100_000, description="Individuals in a generation."
    )
    selection: float = Field(
        0.8, gt=0, le=1, description="The share of a generation that is offspring; the best stay."
    )
    crossover: float = Field(0.9, ge=0, le=1, description="The chance that a pair mixes its bits.")
    mutation: float = Field(0.005, ge=0, le=1, description="The chance that a bit flips.")
    stall: int = Field(50, ge=1, description="Stop after so many generations with no better loss.")

    def default_budget(self, space: Space) -> int:
        return self.population + (DEFAULT_GENERATIONS - 1) * self._births(self.population)

    def search(self, task: Task) -> Search:
        size = self.population
        if size == DEFAULT_POPULATION:
            size = min(size, max(task.budget // 5, 10))
        births = self._births(size)
        points = task.initial(size)
        losses = yield points
        genes, lowest, stalled = to_genes(points), losses.min(), 0
        while stalled < self.stall:
            parents = genes[tournaments(losses, births + births % 2, task.rng)]
            children = crossed(parents, self.crossover, task.rng)[:births]
            flip_bits(children, self.mutation, task.rng)
            born = yield to_points(children)
            elite = losses.argsort(stable=True)[: size - births]
            genes = np.concatenate([genes[elite], children])
            losses = np.concatenate([losses[elite], born])
            lowest, stalled = (born.min(), 0) if born.min() < lowest else (lowest, stalled + 1)
        return f"the search stalled: no better value in {self.stall} generations"

    def _births(self, size: int) -> int:
        return max(round(self.selection * size), 1)


def to_genes(points: Floats) -> Indices:
    """The Gray code of the level nearest to each coordinate. Adjacent levels differ in one bit."""
    levels = np.rint((points + 1) / 2 * _LAST_LEVEL).astype(np.int32)
    return np.asarray(levels ^ (levels >> 1))


def to_points(genes: Indices) -> Floats:
    """The coordinates that genes stand for."""
    levels = genes.copy()
    for shift in (1, 2, 4, 8, 16):  # each bit becomes the parity of those above it
        levels ^= levels >> shift
    return np.asarray(levels / (_LAST_LEVEL / 2) - 1)


def tournaments(losses: Floats, count: int, rng: np.random.Generator) -> Indices:
    """The winners of so many contests between two individuals drawn at random."""
    first, second = rng.integers(len(losses), size=(2, count))
    return np.asarray(np.where(losses[first] <= losses[second], first, second))


def crossed(parents: Indices, chance: float, rng: np.random.Generator) -> Indices:
    """Two children for each pair of parents, who with this chance swap bits at random."""
    pairs = parents.reshape(2, -1, parents.shape[1])
    swapped = rng.integers(2**BITS, size=pairs.shape[1:], dtype=np.int32)
    swapped[rng.random(len(swapped)) >= chance] = 0
    children: Indices = pairs ^ ((pairs[0] ^ pairs[1]) & swapped)
    return children.reshape(parents.shape)


def flip_bits(genes: Indices, chance: float, rng: np.random.Generator) -> None:
    """Flip each bit with this chance, in place. Only the few that flip cost a random number."""
    total = genes.size * BITS
    flipped = rng.choice(total, rng.binomial(total, chance), replace=False, shuffle=False)
    gene, bit = np.divmod(flipped, BITS)
    np.bitwise_xor.at(genes.reshape(-1), gene, (1 << bit).astype(genes.dtype))

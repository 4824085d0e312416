"""Making two children from two parents."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
from pydantic import Field

from heurika.core.arrays import Floats, Indices, Mask
from heurika.core.component import Operator
from heurika.core.errors import ContractError
from heurika.core.task import Task
from heurika.optimizers.operators.genes import BITS, Encoding, Genes, option_counts
from heurika.optimizers.operators.moves import segments


class Crossover(Operator):
    """How a genetic algorithm mixes parents.

    >>> from heurika.testing import make_task
    >>> class Arithmetic(Crossover):
    ...     def cross(self, first, second, task):
    ...         return 0.75 * first + 0.25 * second, 0.25 * first + 0.75 * second
    >>> Arithmetic().recombine(np.array([[[0.0]], [[1.0]]]), 1.0, make_task()).tolist()
    [[[0.25]], [[0.75]]]
    """

    #: The kinds of genes that it takes.
    encodings: ClassVar[tuple[Encoding, ...]] = ("reals",)

    @abstractmethod
    def cross(self, first: Genes, second: Genes, task: Task) -> tuple[Genes, Genes]:
        """Two children for each pair of rows, in two arrays of the parents' shape."""

    def recombine(self, couples: Genes, rate: float, task: Task) -> Genes:
        """What algorithms call, on both arrays stacked: a pair is crossed with this chance."""
        parents = couples.copy()
        children = np.array(self.cross(parents[0], parents[1], task))
        if children.shape != couples.shape:
            raise ContractError(
                f'the operator "{self.label}" must return two arrays of the shape '
                f"{couples.shape[1:]}"
            )
        np.copyto(children, couples, where=task.rng.random((couples.shape[1], 1)) >= rate)
        return children


class Uniform(Crossover):
    """The parents swap each gene with a chance of a half.

    >>> from heurika.testing import make_task
    >>> one, other = Uniform().cross(np.zeros((1, 1000)), np.ones((1, 1000)), make_task())
    >>> one.mean().round(1).item(), (one + other == 1).all().item()
    (0.5, True)
    """

    name = "uniform"
    encodings = ("gray", "bits", "reals")

    def cross(self, first: Genes, second: Genes, task: Task) -> tuple[Genes, Genes]:
        if first.dtype.kind != "i":
            return _exchanged(first, second, task.rng.random(first.shape) < 0.5)
        changes = (first ^ second) & task.rng.integers(2**BITS, size=first.shape, dtype=np.int32)
        return first ^ changes, second ^ changes


class OnePoint(Crossover):
    """The parents swap all genes after a random cut.

    >>> from heurika.testing import make_task
    >>> children, _ = OnePoint().cross(np.zeros((50, 3)), np.ones((50, 3)), make_task())
    >>> np.unique(children, axis=0).tolist()
    [[0.0, 0.0, 1.0], [0.0, 1.0, 1.0]]
    """

    name = "one-point"
    encodings = ("bits", "reals")

    def cross(self, first: Genes, second: Genes, task: Task) -> tuple[Genes, Genes]:
        pairs, length = first.shape
        cuts = task.rng.integers(1, max(length, 2), size=(pairs, 1))
        return _exchanged(first, second, np.arange(length) >= cuts)


class SBX(Crossover):
    """Simulated binary (Deb and Agrawal, 1995), of half the genes. Choices are swapped.

    >>> from heurika.testing import make_task
    >>> one, other = SBX().cross(np.full((1, 2), 0.1), np.full((1, 2), 0.3), make_task())
    >>> ((one + other) / 2).round(6).tolist()  # far from the faces, the parents' mean is kept
    [[0.2, 0.2]]
    """

    name = "sbx"
    eta: float = Field(15, ge=0, description="The index; higher keeps children nearer to parents.")

    def cross(self, first: Genes, second: Genes, task: Task) -> tuple[Genes, Genes]:
        one, other = self._children(np.array([first, second]), 1, task)
        return one, other

    def recombine(self, couples: Genes, rate: float, task: Task) -> Genes:
        if type(self).cross is not SBX.cross:
            return super().recombine(couples, rate, task)
        return self._children(couples, rate, task)  # spends no powers on pairs that are not crossed

    def _children(self, couples: Floats, rate: float, task: Task) -> Floats:
        rng, children, (pairs, length) = task.rng, couples.copy(), couples.shape[1:]
        crossed = (rng.random((pairs, length)) < 0.5) & (rng.random((pairs, 1)) < rate)
        choices = option_counts(task.space) > 0
        swapped, blended = crossed & choices, crossed & ~choices
        children[:, swapped] = couples[::-1, swapped]
        first, second = couples[:, blended]
        spread = simulated_binary(first, second, self.eta, rng.random(len(first)))
        children[:, blended] = np.where(rng.random(len(first)) < 0.5, spread, spread[::-1])
        return children


class OrderCrossover(Crossover):
    """OX (Davis, 1985): a stretch of one parent, the rest in the other's order.

    >>> from heurika.testing import make_task
    >>> first, second = np.tile([0, 1, 2, 3], (99, 1)), np.tile([3, 2, 1, 0], (99, 1))
    >>> children, _ = OrderCrossover(wrap=False).cross(first, second, make_task())
    >>> np.unique(children, axis=0).tolist()  # keeping 1, 2 gives [3, 1, 2, 0]
    [[0, 1, 2, 3], [0, 1, 3, 2], [1, 0, 2, 3], [3, 1, 2, 0]]
    """

    name = "order"
    encodings = ("orderings",)
    wrap: bool = Field(
        True, description="Fill from the stretch's end, round the ring; or else from the left."
    )

    def cross(self, first: Genes, second: Genes, task: Task) -> tuple[Genes, Genes]:
        start, end = segments(first.shape, task.rng)
        rows, length = np.arange(len(first))[:, None], first.shape[1]
        turn = (np.arange(length) + (end + 1) * self.wrap) % length  # positions, as they are filled
        inside = (start <= turn) & (turn <= end)

        def child(keeper: Indices, filler: Indices) -> Indices:
            kept, placed = np.empty_like(inside), np.empty_like(keeper)
            kept[rows, keeper] = inside
            items = keeper.copy()
            items[~inside] = filler[~kept[rows, filler]]
            placed[rows, turn] = items
            return placed

        first, second = first[rows, turn], second[rows, turn]
        return child(first, second), child(second, first)


class PMX(Crossover):
    """Partially mapped (Goldberg and Lingle, 1985), which keeps items in their places.

    >>> from heurika.testing import make_task
    >>> first, second = np.tile([0, 1, 2, 3], (99, 1)), np.tile([1, 2, 3, 0], (99, 1))
    >>> children, _ = PMX().cross(first, second, make_task())
    >>> np.unique(children, axis=0).tolist()  # keeping 0, 1 gives [0, 1, 3, 2]
    [[0, 1, 2, 3], [0, 1, 3, 2], [1, 0, 2, 3], [3, 1, 2, 0]]
    """

    name = "pmx"
    encodings = ("orderings",)

    def cross(self, first: Genes, second: Genes, task: Task) -> tuple[Genes, Genes]:
        start, end = segments(first.shape, task.rng)
        rows, positions = np.arange(len(first))[:, None], np.arange(first.shape[1])
        inside = (start <= positions) & (positions <= end)

        def child(keeper: Indices, filler: Indices) -> Indices:
            # An item that the stretch holds already gives way to the one that it displaced.
            stand_in = np.empty_like(keeper)
            stand_in[rows, keeper] = np.where(inside, filler, keeper)
            for _ in range(len(positions).bit_length()):  # each pass follows chains twice as far
                stand_in = stand_in[rows, stand_in]
            return np.where(inside, keeper, stand_in[rows, filler])

        return child(first, second), child(second, first)


def _exchanged(first: Genes, second: Genes, where: Mask) -> tuple[Genes, Genes]:
    return np.where(where, second, first), np.where(where, first, second)


def simulated_binary(first: Floats, second: Floats, eta: float, draws: Floats) -> Floats:
    """The lower and the upper child of each pair of coordinates, given uniform draws.

    The children's spread is β times the parents', with a density cut off at the cube's faces.
    """
    middle, half = (first + second) / 2, np.abs(first - second) / 2
    sides = np.reshape([-1.0, 1.0], (2,) + (1,) * middle.ndim)
    widest = np.maximum((1 - sides * middle) / np.maximum(half, 1e-100), 1)
    share = draws * (2 - widest ** -(eta + 1))
    spread = np.where(share <= 1, share, 1 / (2 - share)) ** (1 / (eta + 1))
    return np.asarray(np.clip(middle + sides * spread * half, -1, 1))

"""The forms in which a genetic algorithm's operators see the numbers and choices of a space."""

from functools import lru_cache
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from heurika.core.arrays import Floats, Indices, Mask
from heurika.core.parameters import Binary, Choice, Permutation
from heurika.core.space import Space

#: A row an individual, in one of the encodings.
Genes: TypeAlias = NDArray[Any]
#: Coordinates in [-1, 1]; truth values; `BITS` Gray-coded bits packed in each integer; or 0…n − 1.
Encoding: TypeAlias = Literal["reals", "bits", "gray", "orderings"]

BITS = 20
_LAST_LEVEL = 2**BITS - 1
_PLACES = 1 << np.arange(BITS, dtype=np.int32)[::-1]


class Codec(Protocol):
    """Reads genes from some coordinates of points, and writes them back in place.

    A `Block` of a space is one.

    >>> [bits], points = Space(Binary(2)).blocks, np.zeros((1, 2))
    >>> bits.write(points, [[True, False]])
    >>> points.tolist(), bits.read(points).tolist()
    ([[0.5, -0.5]], [[True, False]])
    """

    def read(self, points: Floats, /) -> Genes: ...

    def write(self, points: Floats, genes: Genes, /) -> None: ...


class Reals:
    """Coordinates as they are. Those written back are clipped to the cube."""

    def __init__(self, columns: Indices | slice) -> None:
        self.columns = columns

    def read(self, points: Floats) -> Genes:
        return points[:, self.columns]

    def write(self, points: Floats, genes: Genes) -> None:
        points[:, self.columns] = np.minimum(np.maximum(genes, -1), 1)


class GrayCodes(Reals):
    """Each coordinate as the Gray code of its nearest level. Adjacent levels differ in one bit."""

    def read(self, points: Floats) -> Genes:
        levels = np.rint((points[:, self.columns] + 1) * (_LAST_LEVEL / 2)).astype(np.int32)
        return np.asarray(levels ^ (levels >> 1))

    def write(self, points: Floats, genes: Genes) -> None:
        levels = genes ^ (genes >> 1)
        for shift in (2, 4, 8, 16):  # each bit becomes the parity of those above it
            levels ^= levels >> shift
        points[:, self.columns] = levels / (_LAST_LEVEL / 2) - 1


class GrayBits(GrayCodes):
    """The Gray codes of all coordinates as one string of bits, each with its highest first."""

    def read(self, points: Floats) -> Mask:
        return np.asarray(super().read(points)[..., None] & _PLACES > 0).reshape(len(points), -1)

    def write(self, points: Floats, genes: Genes) -> None:
        super().write(points, genes.reshape(len(genes), -1, BITS).astype(bool) @ _PLACES)


def number_columns(space: Space) -> Indices:
    """The coordinates that belong to no `Binary` and no `Permutation`.

    >>> number_columns(Space({"rate": (0, 1), "use": Binary(2), "gas": ["Ar", "N2"]})).tolist()
    [0, 3]
    """
    numbers = np.ones(space.dimensions, bool)
    for block in (*space.blocks_of(Binary), *space.blocks_of(Permutation)):
        numbers[block.coordinates] = False
    return np.flatnonzero(numbers)


@lru_cache(maxsize=4)
def option_counts(space: Space) -> Indices:
    """For each of the `number_columns`, how many options it has: 0 unless it is a `Choice`."""
    counts = [each.size if isinstance(each, Choice) else 0 for each in space.free.values()]
    return np.array(counts)[number_columns(space)]

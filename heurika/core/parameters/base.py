"""What every parameter answers for, so that no other code has to know its kind."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from heurika.core.arrays import Floats


@dataclass(frozen=True)
class Parameter(ABC):
    """One thing to search. With ``when``, it is active only for some values of others.

    Coordinates and codes come as matrices: a row a candidate, and a column an axis or a part.

    >>> import heurika as hk
    >>> degree = hk.Integer(2, 4, when={"kernel": "polynomial"})
    >>> hk.Space({"kernel": ["linear", "polynomial"], "degree": degree}).size
    4
    """

    when: Mapping[str, Any] | None = field(default=None, kw_only=True, repr=False)

    #: The type of number that an optimizer reads the codes as.
    dtype: ClassVar[type] = float
    #: Whether its values are alternatives, with nothing in between.
    categorical: ClassVar[bool] = False

    @property
    @abstractmethod
    def size(self) -> float:
        """How many values it can take; infinite if it is continuous."""

    @property
    @abstractmethod
    def axes(self) -> Sequence["Scalar"]:
        """What each of its coordinates is, to an optimizer that takes them one by one."""

    @property
    @abstractmethod
    def parts(self) -> Sequence["Scalar"]:
        """What each of its codes is, as a column of a table."""

    @abstractmethod
    def resolve(self, coordinates: Floats) -> Floats:
        """The codes at these coordinates. Uniform coordinates give an even sample."""

    @abstractmethod
    def locate(self, codes: Floats) -> Floats:
        """Coordinates that resolve to these codes."""

    @abstractmethod
    def code(self, value: Any, strict: bool = True) -> ArrayLike:
        """The code or codes of a value. Unless ``strict``, numbers may miss the range or step."""

    @abstractmethod
    def headings(self, name: str) -> list[str]:
        """What a table calls its parts."""

    @abstractmethod
    def describe(self) -> str:
        """What it ranges over, in words that follow its name."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]:
        """Its settings, but for ``when``, as a journal stores them."""

    @abstractmethod
    def grid(self, count: int, rng: np.random.Generator) -> Floats:
        """The coordinates of so many different values, or nearly, spread over its range."""

    def grid_size(self, levels: int) -> int:
        """How many values it has in a whole grid, in which a real number has so many."""
        return int(self.size)

    def coarsest_grid_size(self) -> int:
        """How few values a grid may thin it to."""
        return int(min(2, self.size))

    def array(self, codes: Floats) -> Any:
        """The values of a batch, as a vectorized function takes them."""
        return codes.astype(self.dtype)

    def values(self, codes: Floats) -> list[Any]:
        """A fresh value for each row of codes."""
        return list(self.array(codes))

    def features(self, codes: Floats) -> Floats:
        """Rows of numbers in [-1, 1] that are as far apart as their values are unlike."""
        return self.locate(codes)

    def join(self, cells: Sequence[Any]) -> Any:
        """The value whose parts have these values."""
        return list(cells)

    def split(self, value: Any) -> list[Any]:
        """The value of each part."""
        return list(value.tolist() if isinstance(value, np.ndarray) else value)

    def extremes(self) -> list[Any]:
        """A few values that stand for all, such as the ends of a range."""
        return self.values(self.resolve(np.repeat([[-1.0], [1.0]], len(self.axes), axis=1)))

    def in_whole_numbers(self) -> "Parameter":
        """A range of reals as one of integers; any other parameter as it is."""
        return self

    def union(self, other: "Parameter") -> Self:
        """The range that spans both; any other parameter as it is."""
        return self


class Scalar(Parameter):
    """A parameter with one coordinate and one code. It maps arrays of any shape."""

    if TYPE_CHECKING:
        #: The values of a choice; a range has none.
        options: tuple[Any, ...]
        #: Whether it is on a logarithmic scale.
        log: bool

    @property
    def axes(self) -> Sequence["Scalar"]:
        return (self,)

    @property
    def parts(self) -> Sequence["Scalar"]:
        return (self,)

    @property
    def whole(self) -> bool:
        """Whether its codes are whole numbers."""
        return self.dtype is int

    @property
    def numeric(self) -> bool:
        """Whether its column of a sheet is read as numbers."""
        return all(isinstance(o, Real) and not isinstance(o, bool) for o in self.options)

    @abstractmethod
    def code(self, value: Any, strict: bool = True) -> float: ...

    @abstractmethod
    def parse(self, text: str) -> Any:
        """The value that the text of a cell stands for, or else the text."""

    @abstractmethod
    def column(self, codes: Floats) -> NDArray[Any] | Any:
        """Its column in a table of trials, with gaps where it is inactive."""

    def array(self, codes: Floats) -> Any:
        return codes[:, 0].astype(self.dtype)

    def values(self, codes: Floats) -> list[Any]:
        return list(map(self.dtype, codes[:, 0].tolist()))

    def headings(self, name: str) -> list[str]:
        return [name]

    def join(self, cells: Sequence[Any]) -> Any:
        return cells[0]

    def split(self, value: Any) -> list[Any]:
        return [value]

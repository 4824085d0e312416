"""The kinds of parameter: real, integer and choice.

Each maps a *coordinate* in [-1, 1] to a *code*, and a code to the value that the user sees. A code
is a float: the number itself, or the position of a choice. So a batch of candidates is one matrix.
"""

import math
import numbers
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from heurika.core.arrays import Floats
from heurika.core.errors import InputError, unknown


@dataclass(frozen=True)
class Parameter(ABC):
    """One thing to search. With ``when``, it is active only for some values of others."""

    when: Mapping[str, Any] | None = field(default=None, kw_only=True, repr=False)

    @property
    @abstractmethod
    def size(self) -> float:
        """How many values it can take; infinite for a range of reals."""

    @abstractmethod
    def resolve(self, coordinates: Floats) -> Floats:
        """The codes at these coordinates."""

    @abstractmethod
    def locate(self, codes: Floats) -> Floats:
        """Coordinates that resolve to these codes."""

    @abstractmethod
    def code(self, value: Any) -> float:
        """The code of a value, which must be one that the parameter can take."""

    @abstractmethod
    def value(self, code: float) -> Any:
        """The value that a code stands for."""


@dataclass(frozen=True)
class Range(Parameter):
    """Numbers from ``low`` to ``high``, ends included."""

    low: float
    high: float
    log: bool = False

    def __post_init__(self) -> None:
        if not all(isinstance(end, numbers.Real) for end in (self.low, self.high)):
            raise InputError(f"the bounds of {self} must be numbers")
        if not (math.isfinite(self.low) and math.isfinite(self.high)):
            raise InputError(f"the bounds of {self} must be finite")
        if self.low > self.high:
            raise InputError(f"low is above high in {self}; swap them")
        if self.log and self.low <= 0:
            raise InputError(f"a log scale needs low above 0, unlike {self}")

    def code(self, value: Any) -> float:
        if not isinstance(value, numbers.Real) or not self.low <= float(value) <= self.high:
            raise InputError(f"{value!r} is not a number from {self.low} to {self.high}")
        return float(value)

    def _warp(self, codes: Any) -> Any:
        return np.log(codes) if self.log else codes


@dataclass(frozen=True)
class Real(Range):
    """A real number. With ``log``, each decade gets an equal share of the search.

    >>> Real(1, 100, log=True).resolve(np.array([-1.0, 0.0, 1.0])).round(9).tolist()
    [1.0, 10.0, 100.0]
    """

    @property
    def size(self) -> float:
        return 1 if self.low == self.high else math.inf

    def resolve(self, coordinates: Floats) -> Floats:
        centre, radius = centre_and_radius(self._warp(self.low), self._warp(self.high))
        codes = centre + radius * coordinates
        if self.log:
            codes = np.exp(codes)
            codes[coordinates == -1], codes[coordinates == 1] = self.low, self.high
        return np.asarray(codes.clip(self.low, self.high))

    def locate(self, codes: Floats) -> Floats:
        centre, radius = centre_and_radius(self._warp(self.low), self._warp(self.high))
        return np.asarray(np.clip((self._warp(codes) - centre) / (radius or 1.0), -1, 1))

    def value(self, code: float) -> float:
        return code


@dataclass(frozen=True)
class Integer(Range):
    """A whole number. Each gets an equal share of the search; with ``log``, each decade does.

    >>> Integer(1, 3).resolve(np.array([-1.0, -0.3, 0.3, 1.0])).tolist()
    [1.0, 2.0, 2.0, 3.0]
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        if any(end % 1 or abs(end) >= 2**53 for end in (self.low, self.high)):
            raise InputError(f"the bounds of {self} must be whole numbers below 2**53")

    @property
    def size(self) -> float:
        return int(self.high) - int(self.low) + 1

    def resolve(self, coordinates: Floats) -> Floats:
        first, last = self._warp(self.low), self._warp(self.high + 1)
        codes = first + (last - first) * (coordinates + 1) / 2
        return np.asarray(np.floor(np.exp(codes) if self.log else codes).clip(self.low, self.high))

    def locate(self, codes: Floats) -> Floats:
        first, last = self._warp(self.low), self._warp(self.high + 1)
        return np.asarray(2 * (self._warp(codes + 0.5) - first) / (last - first) - 1)

    def code(self, value: Any) -> float:
        if super().code(value) % 1:
            raise InputError(f"{value!r} is not a whole number")
        return float(value)

    def value(self, code: float) -> int:
        return int(code)


@dataclass(frozen=True, init=False)
class Choice(Parameter):
    """One of a list of values, which may be any objects.

    >>> Choice(["gaussian", "linear"]).code("linear")
    1.0
    """

    options: tuple[Any, ...]

    def __init__(self, options: Iterable[Any], *, when: Mapping[str, Any] | None = None) -> None:
        if isinstance(options, str | set | frozenset) or not isinstance(options, Iterable):
            raise InputError(f"Choice takes a list of values in a fixed order, not {options!r}")
        listed = tuple(options.tolist() if isinstance(options, np.ndarray) else options)
        if not listed:
            raise InputError("a Choice needs at least one value")
        object.__setattr__(self, "options", listed)
        object.__setattr__(self, "when", when)

    @property
    def size(self) -> float:
        return len(self.options)

    def resolve(self, coordinates: Floats) -> Floats:
        return np.asarray(np.floor((coordinates + 1) / 2 * self.size).clip(0, self.size - 1))

    def locate(self, codes: Floats) -> Floats:
        return np.asarray((2 * codes + 1) / self.size - 1)

    def code(self, value: Any) -> float:
        equal = [
            position
            for position, option in enumerate(self.options)
            if option is value or np.array_equal(np.array(option, object), np.array(value, object))
        ]
        if not equal:
            raise unknown("choice", value, self.options)
        # 1, 1.0 and True are equal, yet mean different things to some estimators.
        return float(max(equal, key=lambda position: type(self.options[position]) is type(value)))

    def value(self, code: float) -> Any:
        return self.options[int(code)]


def centre_and_radius(low: float, high: float) -> tuple[float, float]:
    """The map ``centre + radius * coordinate``, which reaches both ends despite rounding.

    Measuring from the centre keeps full precision near 0 in a symmetric range.
    """
    centre = low / 2 + high / 2
    radius = max(centre - low, high - centre)
    if centre - radius > low or centre + radius < high:
        radius = math.nextafter(radius, math.inf)
    return centre, radius

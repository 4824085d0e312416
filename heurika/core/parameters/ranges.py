"""Parameters that are numbers: reals and integers."""

import math
import numbers
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from heurika.core.arrays import Floats
from heurika.core.errors import InputError, positive
from heurika.core.parameters.base import Parameter, Scalar
from heurika.core.wording import shown

#: A number this near to a whole count of steps is taken to be one, as 0.1 + 0.2 is 3 tenths.
TOLERANCE = 1e-6


@dataclass(frozen=True, repr=False)
class Range(Scalar):
    """Numbers from ``low`` to ``high``, ends included; with a ``step``, only those so far apart."""

    low: float
    high: float
    log: bool = False
    step: float | None = field(default=None, kw_only=True)

    options = ()

    def __post_init__(self) -> None:
        if not all(isinstance(end, numbers.Real) for end in (self.low, self.high)):
            raise InputError(f"the bounds of {self} must be numbers")
        if not (math.isfinite(self.low) and math.isfinite(self.high)):
            raise InputError(f"the bounds of {self} must be finite")
        if self.low > self.high:
            raise InputError(f"low is above high in {self}; swap them")
        if not isinstance(self.log, bool | np.bool_):  # such as a step, given as range() takes it
            raise InputError(f"log is True or False in {self}; for a step, write step={self.log!r}")
        if self.log and self.low <= 0:
            raise InputError(f"a log scale needs low above 0, unlike {self}")
        if self.step is not None:
            self._check_step(self.step)

    def __repr__(self) -> str:
        step = "" if self.step is None else f", step={self.step!r}"
        return f"{type(self).__name__}(low={self.low!r}, high={self.high!r}, log={self.log}{step})"

    @cached_property
    def size(self) -> float:
        if self._spacing:
            return round((self.high - self.low) / self._spacing) + 1
        return 1 if self.low == self.high else math.inf

    def resolve(self, coordinates: Floats) -> Floats:
        first, last = self._ends
        if self._spacing:
            numbers = first + (last - first) * (coordinates + 1) / 2
            numbers = np.exp(numbers) if self.log else numbers
            return self._at(np.floor((numbers - self.low) / self._spacing))
        centre, radius = centre_and_radius(first, last)
        codes = centre + radius * coordinates
        if self.log:
            codes = np.exp(codes)
            codes[coordinates == -1], codes[coordinates == 1] = self.low, self.high
        return np.minimum(np.maximum(codes, self.low), self.high)

    def locate(self, codes: Floats) -> Floats:
        return self.features(np.clip(codes, self.low, self.high)).clip(-1, 1)

    def code(self, value: Any, strict: bool = True) -> float:
        number = float(value) if isinstance(value, numbers.Real) else math.nan
        if self._spacing and math.isfinite(number):
            steps = (number - self.low) / self._spacing
            if is_whole(steps) and 0 <= round(steps) < self.size:
                return self._at(np.array([round(steps)], float)).item()
        elif self.low <= number <= self.high:
            return number
        if self.whole and math.isfinite(number) and number % 1:
            raise InputError(f"{value!r} is not a whole number")
        if strict or not math.isfinite(number):
            steps_of = f" in steps of {self.step}" if self.step else ""
            raise InputError(f"{value!r} is not a number from {self.low} to {self.high}{steps_of}")
        return number

    def parse(self, text: str) -> Any:
        try:
            return float(text)
        except ValueError:
            return text

    def column(self, codes: Floats) -> Any:
        import pandas as pd

        return pd.Series(codes).astype("Int64" if self.when else "int64") if self.whole else codes

    def features(self, codes: Floats) -> Floats:
        """As `locate`, but a number that was measured beyond the range stays beyond it."""
        centre, radius = centre_and_radius(*self._ends)
        if self.log:  # a control at 0 lies a decade below the rest
            codes = np.where(codes > 0, codes, self.low / 10)
        return np.asarray((self._scaled(codes + self._spacing / 2) - centre) / (radius or 1.0))

    def grid_size(self, levels: int) -> int:
        return levels if self.size == math.inf else int(self.size)

    def grid(self, count: int, rng: np.random.Generator) -> Floats:
        if not self._spacing:
            return np.linspace(-1, 1, count)[:, None]
        spaced = (np.geomspace if self.log else np.linspace)(self.low, self.high, count)
        below, origin = divmod(self.low, self._spacing)
        steps, rising = ((spaced - origin) / self._spacing).round() - below, np.arange(count)
        # A log scale crowds its first values onto the same steps, so push those apart.
        return self.locate(self._at(np.maximum.accumulate(steps - rising) + rising))[:, None]

    def describe(self) -> str:
        step = f" in steps of {shown(self.step)}" if self.step else ""
        return f"from {shown(self.low)} to {shown(self.high)}{step}" + ", log scale" * self.log

    def to_json(self) -> dict[str, Any]:
        ends = {"low": float(self.low), "high": float(self.high)}
        step = {"step": float(self.step)} if self.step else {}
        return ends | {"log": bool(self.log), "integer": self.whole} | step

    def in_whole_numbers(self) -> Parameter:
        return Integer(self.low, self.high, self.log, step=self.step, when=self.when)

    def union(self, other: Parameter) -> Self:
        if not isinstance(other, Range):
            return self
        return replace(self, low=min(self.low, other.low), high=max(self.high, other.high))

    @cached_property
    def _spacing(self) -> float:
        """The distance between neighbouring values; 0 if it is continuous."""
        return self.step or int(self.whole)

    @cached_property
    def _ends(self) -> tuple[float, float]:
        """What -1 and 1 stand for. The last step has a bin of its own, as the others do."""
        return self._scaled(self.low), self._scaled(self.high + self._spacing)

    def _scaled(self, numbers: Any) -> Any:
        return np.log(numbers) if self.log else numbers

    def _at(self, steps: Floats) -> Floats:
        numbers = at_steps(np.maximum(steps, 0), self._spacing, self.low)
        numbers[steps >= self.size - 1] = self.high
        return numbers

    def _check_step(self, step: float) -> None:
        positive("a step", step)
        if max(abs(self.low), abs(self.high)) / step > 2**45:
            raise InputError(f"the step of {self} is too fine to count in; leave it out")
        steps = (self.high - self.low) / step
        if not is_whole(steps) or (steps and not round(steps)):
            under, over = at_steps(np.floor(steps) + np.arange(2.0), step, self.low)
            raise InputError(
                f"the steps of {self} miss its high end; "
                f"end at {under:.12g} or {over:.12g}, or take another step"
            )


class Real(Range):
    """A real number. With ``log``, each decade gets an equal share of the search.

    >>> Real(1, 100, log=True).resolve(np.array([-1.0, 0.0, 1.0])).round(9).tolist()
    [1.0, 10.0, 100.0]
    >>> Real(0, 0.3, step=0.1).resolve(np.array([-1.0, -0.1, 0.1, 1.0])).tolist()
    [0.0, 0.1, 0.2, 0.3]
    """


class Integer(Range):
    """A whole number. Each gets an equal share of the search; with ``log``, each decade does.

    >>> Integer(1, 3).resolve(np.array([-1.0, -0.3, 0.3, 1.0])).tolist()
    [1.0, 2.0, 2.0, 3.0]
    """

    dtype = int

    def __post_init__(self) -> None:
        super().__post_init__()
        if any(end % 1 or abs(end) >= 2**53 for end in (self.low, self.high)):
            raise InputError(f"the bounds of {self} must be whole numbers below 2**53")
        if self.step and self.step % 1:
            raise InputError(f"the step of {self} must be a whole number; or use a Real")


def centre_and_radius(low: float, high: float) -> tuple[float, float]:
    """The map ``centre + radius * coordinate``, which reaches both ends despite rounding.

    Measuring from the centre keeps full precision near 0 in a symmetric range.
    """
    centre = low / 2 + high / 2
    radius = max(centre - low, high - centre)
    if centre - radius > low or centre + radius < high:
        radius = math.nextafter(radius, math.inf)
    return centre, radius


def is_whole(steps: float) -> bool:
    return abs(steps - round(steps)) <= max(TOLERANCE, 1e-15 * abs(steps))


def at_steps(counts: Floats, step: float, origin: float = 0) -> Floats:
    """``origin + counts * step``, without the stray digits of binary arithmetic.

    >>> at_steps(np.array([3.0]), 0.05).tolist(), 3 * 0.05
    ([0.15], 0.15000000000000002)
    """
    numbers = origin + counts * step
    decimals = max(_decimals(step), _decimals(origin))
    if not 0 < decimals <= 22:  # larger powers of ten are not exact
        return numbers
    exact = np.abs(numbers) * 10.0**decimals < 2.0**50
    return np.where(exact, numbers.round(decimals), numbers) + 0.0  # never -0.0


@lru_cache(maxsize=1024)
def _decimals(number: float) -> int:
    return 0 if number % 1 == 0 else -int(Decimal(repr(float(number))).as_tuple().exponent)

"""Scales on which descriptors and targets are modelled."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from heurika.core.arrays import Floats
from heurika.core.errors import InputError, one_of

#: A target spans decades if the middle 90% of it covers this ratio.
WIDE_RATIO = 1000
AUTOMATIC = "auto"
#: A target has a long upper tail from this skewness on.
SKEWED = 0.5
#: It crowds against zero if a twentieth of it lies under this share of its highest twentieth.
NEAR_ZERO = 0.01


@dataclass(frozen=True)
class Scaling:
    """The map ``(x - mean) / spread``, for a vector or for each column of a matrix."""

    mean: Floats
    spread: Floats

    @classmethod
    def of(cls, values: Floats, weights: Floats | None = None, enabled: bool = True) -> Self:
        """The scaling that gives these values a weighted mean of 0 and a deviation of 1."""
        if not enabled:
            return cls(np.zeros(values.shape[1:]), np.ones(values.shape[1:]))
        mean = np.average(values, axis=0, weights=weights)
        spread = np.sqrt(np.average((values - mean) ** 2, axis=0, weights=weights))
        constant = spread <= 1e-13 * np.abs(mean)  # what is left is rounding
        return cls(np.asarray(mean), np.where(constant, 1.0, spread))

    def apply(self, values: Floats) -> Floats:
        scaled = np.asarray(values - self.mean)
        scaled /= self.spread  # in place, since a table may be large
        return scaled

    def undo(self, values: Floats) -> Floats:
        return np.asarray(values * self.spread + self.mean)


@dataclass(frozen=True)
class Transform:
    """An increasing map of the target, and its inverse.

    Attributes:
        name: How a user asks for it.
        apply: From the target's units to this scale.
        undo: The way back, for any number.
        accepts: Whether it is defined for all of these targets.
        text: `undo` for a reader, as a format string.
        code: `undo` for numpy alone, likewise.

    >>> SQRT.undo(np.array([-1.0, 3.0])).tolist(), LOG.text.format("f")
    ([0.0, 9.0], 'exp(f)')
    """

    name: str
    apply: Callable[[Floats], Floats]
    undo: Callable[[Floats], Floats]
    accepts: Callable[[Floats], bool]
    text: str
    code: str

    def width(self, value: Floats, uncertainty: Floats) -> Floats:
        """On this scale, the uncertainty of values that are in the target's units."""
        return self.apply(value + uncertainty) - self.apply(value)

    def __reduce__(self) -> tuple[object, ...]:
        return get_transform, (self.name,)  # lambdas cannot be sent to a worker


IDENTITY = Transform("none", np.asarray, np.asarray, lambda y: True, "{}", "{}")
NONNEGATIVE = Transform(
    "nonnegative",
    np.asarray,
    lambda f: np.maximum(f, 0),
    lambda y: bool(y.min() >= 0),
    "max({}, 0)",
    "np.maximum({}, 0)",
)
SQRT = Transform(
    "sqrt",
    lambda y: np.sqrt(np.maximum(y, 0)),
    lambda f: np.maximum(f, 0) ** 2,
    lambda y: bool(y.min() >= 0),
    "max({}, 0)²",
    "np.maximum({}, 0) ** 2",
)
LOG = Transform(
    "log",
    np.log,
    lambda f: np.exp(np.clip(f, -700, 700)),  # neither zero nor infinite
    lambda y: bool(y.min() > 0),
    "exp({})",
    "np.exp(np.clip({}, -700, 700))",
)
TRANSFORMS = {each.name: each for each in (IDENTITY, NONNEGATIVE, SQRT, LOG)}


def transformed(transform: Transform, y: Floats) -> Floats:
    """The targets on that scale, if they all have a place on it."""
    if not transform.accepts(y):
        raise InputError(
            f'the transform "{transform.name}" is undefined for a target of {y.min():g}; use "none"'
        )
    return transform.apply(y)


def spans_decades(y: Floats) -> bool:
    """Whether a target is positive and so wide that only its logarithm shows the small values.

    >>> spans_decades(np.logspace(-6, 0, 20)), spans_decades(np.linspace(0.001, 1, 20))
    (True, False)
    """
    low, high = np.quantile(y, [0.05, 0.95])
    return bool(np.min(y) > 0 and high >= WIDE_RATIO * low)


def scales_to_try(transform: str, y: Floats) -> list[Transform]:
    """The one that was asked for, or else the candidates, the plainest first.

    >>> [each.name for each in scales_to_try("auto", np.array([0.0, 0, 0, 1, 2, 9]))]
    ['nonnegative', 'sqrt']
    """
    if transform != AUTOMATIC:
        return [TRANSFORMS[transform]]
    if spans_decades(y):
        return [LOG]
    if y.min() < 0 or not np.ptp(y):
        return [IDENTITY]
    low, high = np.quantile(y, [0.05, 0.95])
    plain = NONNEGATIVE if low <= NEAR_ZERO * high else IDENTITY
    centred = (y - y.mean()) / np.ptp(y)  # or the squares of tiny values would vanish
    skewness = np.mean((centred / centred.std()) ** 3)
    return [plain, *(each for each in (SQRT, LOG) if skewness > SKEWED and each.accepts(y))]


def get_transform(name: str) -> Transform:
    return TRANSFORMS[one_of("transform", name, TRANSFORMS)]

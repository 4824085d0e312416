"""Checks of a model's settings, which scikit-learn's rules put off until it is fitted."""

import math
from collections.abc import Collection
from numbers import Real
from typing import Any, TypeVar

from heurika.core.errors import InputError, unknown, whole_number

T = TypeVar("T")
_NUMBER = (float, Real)  # the first is the usual one, and far quicker to test for


def positive(name: str, value: Any, *, or_zero: bool = False) -> float:
    """``value`` as a float, if it is a finite number above zero."""
    if isinstance(value, _NUMBER) and (0 < float(value) < math.inf or (or_zero and value == 0)):
        return float(value)
    least = "of at least 0" if or_zero else "above 0"
    raise InputError(f"{name} must be a finite number {least}, not {value!r}")


def up_to(name: str, value: Any, most: int) -> int:
    """``value`` as an int, if it is a whole number from 1 to ``most``."""
    plain = type(value) is int and 0 < value <= most  # checked for each candidate, so kept quick
    return int(value) if plain else whole_number(name, value, most=most)


def one_of(name: str, value: Any, options: Collection[T]) -> T:
    """The option that equals ``value``."""
    for option in options:
        if option == value:
            return option
    raise unknown(name, value, options)


def seed_of(random_state: Any) -> int:
    """The seed. None counts as 0, because a candidate's value must be the same every time."""
    return 0 if random_state is None else whole_number("random_state", random_state, 0)

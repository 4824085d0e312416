"""Choosing a suite's functions or instances by their numbers."""

import re
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from heurika.core.errors import InputError
from heurika.core.wording import listed

Numbers: TypeAlias = int | str | Iterable[int]


def chosen(setting: str, given: Numbers | None, offered: Sequence[int]) -> list[int]:
    """The numbers that a setting names, in rising order: one, a list, or ranges. None is all.

    >>> chosen("functions", "[1-3,8]", range(1, 25)), chosen("functions", 5, range(1, 25))
    ([1, 2, 3, 8], [5])

    A range passes over the numbers that a suite has withdrawn.

    >>> chosen("functions", "1-4", [1, 3, 4, 5])
    [1, 3, 4]
    """
    if given is None:
        return list(offered)
    several = isinstance(given, Iterable) and not isinstance(given, str)
    text = ",".join(map(str, given)) if several else str(given)  # type: ignore[arg-type]
    numbers: set[int] = set()
    for item in text.strip("[]()").split(","):
        match = re.fullmatch(r"\s*(\d+)(?:\s*[-–]\s*(\d+))?\s*", item)
        if not match or int(match[1]) > int(match[2] or match[1]):
            raise InputError(f'{setting} must be as in 3, 1-5 or [1-5,8], not "{given}"')
        first, last = int(match[1]), int(match[2] or match[1])
        for end in (first, last):
            if end not in offered:
                raise InputError(f"there is no {end} among the {setting}, which {_extent(offered)}")
        numbers.update(number for number in range(first, last + 1) if number in offered)
    return sorted(numbers)


def _extent(offered: Sequence[int]) -> str:
    """The numbers on offer, in words.

    >>> _extent([1, 2, 3, 4, 7])
    'run from 1 to 7, without 5 and 6'
    """
    gaps = sorted(set(range(offered[0], offered[-1])) - set(offered))
    return f"run from {offered[0]} to {offered[-1]:,}" + f", without {listed(gaps)}" * bool(gaps)

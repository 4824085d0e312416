"""Reading the ranges that ``--space`` gives."""

import re
from collections.abc import Iterable

from heurika.core.errors import InputError, unknown
from heurika.core.parameters import Choice, Integer, Parameter, Real
from heurika.core.space import MAX_PARAMETERS
from heurika.plugins.specs import literal, split_list

_NEXT_PARAMETER = re.compile(r"[,;\s]+(?=\w+\s*=)")


def parse_ranges(entries: Iterable[str] | None) -> dict[str, Parameter]:
    """Parameters from ``name=low:high[:log][:int]``, ``name=a,b,c`` and ``name=value``.

    >>> parse_ranges(["C=10:1e4:log", "kernel=gaussian,linear"])
    {'C': Real(low=10, high=10000.0, log=True), 'kernel': Choice(options=('gaussian', 'linear'))}
    """
    parameters = {}
    for entry in (part for text in entries or () for part in _NEXT_PARAMETER.split(text)):
        name, _, text = (part.strip() for part in entry.partition("="))
        try:
            if not name or not text:
                raise InputError("expected name=low:high, name=a,b,c or name=value")
            if name in parameters:
                raise InputError(f'"{name}" is given twice')
            parameters[name] = _parameter(text)
        except InputError as error:
            raise InputError(f'--space "{entry}": {error}') from None
    return parameters


def parse_space(
    entries: list[str] | None, dimensions: int
) -> dict[str, Parameter] | list[Parameter]:
    """Named parameters, or ranges with no name as bounds, repeated ``dimensions`` times.

    >>> parse_space(["-5:5"], 2)
    [Real(low=-5, high=5, log=False), Real(low=-5, high=5, log=False)]
    """
    if not entries:
        raise InputError("give a --space: NAME=LOW:HIGH for each parameter, or LOW:HIGH for f(x)")
    if any("=" in entry for entry in entries):
        if dimensions > 1:
            raise InputError("--dimensions repeats bounds with no name, as in --space -5:5")
        return parse_ranges(entries)
    bounds = [part for entry in entries for part in split_list(entry)]
    named = parse_ranges(f"x{position}={text}" for position, text in enumerate(bounds))
    return list(named.values()) * min(dimensions, MAX_PARAMETERS + 1)


def _parameter(text: str) -> Parameter:
    if ":" not in text and ".." not in text:
        return Choice([literal(item) for item in split_list(text)])
    low, high, *flags = (part.strip() for part in re.split(r":|\.\.", text))
    for flag in set(flags) - {"log", "int"}:
        raise unknown("kind of range", flag, ["log", "int"])
    return (Integer if "int" in flags else Real)(literal(low), literal(high), log="log" in flags)

"""Values as a person reads them."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any


def shown(value: Any, digits: int = 4) -> str:
    """A value for a person to read: a few significant digits, and a dash for what is missing.

    >>> [shown(value) for value in (3.14159, 12345.6, None, "svr")]
    ['3.142', '12346', '-', 'svr']
    """
    value = value.tolist() if hasattr(value, "tolist") else value
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "-"
    if isinstance(value, float):
        return f"{value:.0f}" if 10**digits <= abs(value) < 1e7 else f"{value:.{digits}g}"
    if isinstance(value, Mapping):
        return ", ".join(f"{name}={shown(each, digits)}" for name, each in value.items())
    if isinstance(value, list | tuple):
        return f"[{', '.join(shown(each, digits) for each in value)}]"
    return str(value)


def listed(entries: Iterable[object], most: int = 12) -> str:
    """Entries as a sentence lists them, cut short if they are many.

    >>> listed("abc"), listed([1]), listed(range(9), most=3)
    ('a, b and c', '1', '0, 1 and 7 more')
    """
    words = [str(entry) for entry in entries]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def row_name(label: object) -> str:
    """A row as a sentence names it.

    >>> row_name("NaCl"), row_name(7)
    ('NaCl', 'row 7')
    """
    return label if isinstance(label, str) else f"row {label}"


def stable_repr(thing: object) -> str:
    """The same text in every process: no memory address."""
    return " ".join(re.sub(r" at 0x[0-9a-fA-F]+", "", repr(thing)).split())

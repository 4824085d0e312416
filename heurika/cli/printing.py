"""What commands print: aligned tables, numbers and JSON."""

import json
import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from heurika.core.wording import aligned


def on_terminal() -> bool:
    """Whether to show progress: only to a person who is watching."""
    return sys.stderr.isatty()


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print rows in aligned columns, numbers to the right. No cell is cut or read as markup."""
    print(aligned(header, rows))


def print_json(content: Mapping[str, Any]) -> None:
    """Print one object of strict JSON, with null for a number that is not finite."""
    print(json.dumps(_plain(content), indent=2))


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(name): _plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value if isinstance(value, str | int | float | None) else repr(value)

"""Options that are declared once, as a dataclass, for all the commands that take them."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from typing import Any


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Offer the fields of each dataclass parameter as options, and pass them on as one object."""
    declared = inspect.signature(command, eval_str=True).parameters
    groups: dict[str, Any]
    groups = {name: p.annotation for name, p in declared.items() if is_dataclass(p.annotation)}
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}
    own = [parameter for name, parameter in declared.items() if name not in groups]
    shared = [parameter for each in fields.values() for parameter in each.values()]
    required_first = sorted([*own, *shared], key=lambda each: each.default is not each.empty)
    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in required_first]

    @wraps(command)
    def grouped(**given: Any) -> None:
        made = {n: group(**{f: given.pop(f) for f in fields[n]}) for n, group in groups.items()}
        command(**made, **given)

    grouped.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    grouped.__annotations__ = {each.name: each.annotation for each in parameters}
    return grouped

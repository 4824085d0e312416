"""From any way of naming test problems to a list of them."""

import inspect
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from heurika.bench.problem import Problem
from heurika.core.errors import InputError, unknown
from heurika.plugins.registry import installed
from heurika.plugins.specs import from_file, is_file_spec, split_spec

SuiteLike: TypeAlias = str | Problem | Sequence[Problem] | Callable[..., Any]


def get_problems(suite: SuiteLike, dimensions: int | None = None) -> list[Problem]:
    """The problems of a suite: one, a list, a function that returns them, or the name of any.

    >>> len(get_problems("classic:shifted=false", dimensions=5))
    23
    """
    title, found = "the suite", suite
    settings: dict[str, Any] = {}
    if isinstance(suite, str):
        name, settings = split_spec(suite)
        title = f'the suite "{name}"'
        found = from_file(name) if is_file_spec(name) else installed().get("problem", name)
    known = inspect.signature(found).parameters if callable(found) else {}
    if dimensions is not None and settings.setdefault("dimensions", dimensions) != dimensions:
        raise InputError(f"the dimensions of {title} are given twice; give them once")
    if "dimensions" in settings and "dimensions" not in known:
        raise InputError(f"the problems of {title} have their own dimensions; give none")
    for setting in settings.keys() - known.keys():
        raise unknown("setting", setting, known, f"for {title}")
    for setting, parameter in known.items():
        if parameter.default is parameter.empty and setting not in settings:
            raise InputError(
                f'{title} needs the setting "{setting}"; if it is a function to minimize, wrap it '
                "in hk.Problem(name, function, bounds)"
            )
    offered: Any = found(**settings) if callable(found) else found
    problems = list(offered) if isinstance(offered, Iterable) else [offered]
    if not problems or not all(isinstance(problem, Problem) for problem in problems):
        raise InputError(f"{title} must be an hk.Problem or a list of them, not {offered!r:.80}")
    refuse_repeats("problem", [problem.name for problem in problems])
    return problems


def refuse_repeats(kind: str, names: Iterable[str]) -> None:
    """Results are kept by name, so no two things may share one."""
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f'the {kind} "{name}" is given twice; drop or rename one')

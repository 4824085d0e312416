"""Suites of test problems. Each is a function that returns a list of them; `suite` finds one."""

import inspect
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from heurika.bench.problem import Problem
from heurika.core.errors import InputError, one_line, unknown
from heurika.core.wording import listed
from heurika.plugins.registry import installed
from heurika.plugins.specs import from_file, is_file_spec, split, split_spec

SuiteLike: TypeAlias = str | Problem | Sequence[Problem] | Callable[..., Any]
Numbers: TypeAlias = int | str | Iterable[int]

#: A problem whose function takes a whole batch and has no side effects, as all test functions do.
batch_problem = partial(Problem, vectorized=True, parallel=True)
#: Those of the built-in suites. Any other missing module may be the user's own, and not on PyPI.
_OPTIONAL_PACKAGES = "ioh", "minionpy", "pymoo"


def suite(
    name: SuiteLike, dimensions: int | Iterable[int] | None = None, **settings: Any
) -> list[Problem]:
    """The problems of a suite, as `benchmark` runs them.

    >>> sphere = suite("classic", dimensions=5, shifted=False)[0]
    >>> sphere.name, sphere.solve("de", seed=1).value < 1e-8
    ('f01-sphere', True)

    Args:
        name: A name, ``"name:setting=value"``, ``"file.py:name"``, or a function that returns
            problems. A problem or a list of them passes through.
        dimensions: One or several, for a suite that lets you choose.
        settings: The suite's own.
    """
    title, found = "the suite", name
    if isinstance(name, str):
        name, written = split_spec(name)
        title = f'the suite "{name}"'
        found = from_file(name) if is_file_spec(name) else installed().get("problem", name)
        settings = written | settings
    if dimensions is not None and settings.setdefault("dimensions", dimensions) != dimensions:
        raise InputError(f"the dimensions of {title} are given twice; give them once")
    _check_settings(title, found, settings)
    sizes: Any = settings.get("dimensions")
    several = isinstance(sizes, Iterable) and not isinstance(sizes, str)
    problems: dict[tuple[str, int, int], Problem] = {}
    for each in [settings | {"dimensions": size} for size in sizes] if several else [settings]:
        try:
            offered: Any = found(**each) if callable(found) else found
            given = list(offered) if isinstance(offered, Iterable) else [offered]
        except InputError:
            raise
        except Exception as error:
            missing = isinstance(error, ModuleNotFoundError) and str(error.name).partition(".")[0]
            fault = one_line(error) + f"; pip install {missing}" * (missing in _OPTIONAL_PACKAGES)
            raise InputError(f"{title} failed to give its problems: {fault}") from error
        if not given or not all(isinstance(problem, Problem) for problem in given):
            raise InputError(
                f"{title} must be an hk.Problem or a list of them, not {offered!r:.80}"
            )
        keys = [(p.name, p.search_space.dimensions, p.instance) for p in given]
        for key, count in Counter(keys).items():
            if count > 1:
                raise InputError(f'the problem "{key[0]}" is given twice; drop or rename one')
        problems |= zip(keys, given, strict=True)  # one with dimensions of its own comes once
    if not problems:
        raise InputError("name at least one dimension")
    return list(problems.values())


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
    for item in split(text.strip("[]()")) or [text]:
        match = re.fullmatch(r"\s*(\d+)(?:\s*[-–]\s*(\d+))?\s*", item)
        if not match or int(match[1]) > int(match[2] or match[1]):
            raise InputError(f'{setting} must be as in 3, 1-5 or [1-5,8], not "{given}"')
        first, last = int(match[1]), int(match[2] or match[1])
        for end in (each for each in (first, last) if each not in offered):
            gaps = sorted(set(range(offered[0], offered[-1])) - set(offered))
            raise InputError(
                f"there is no {end} among the {setting}, which run from {offered[0]} to "
                f"{offered[-1]:,}" + f", without {listed(gaps)}" * bool(gaps)
            )
        numbers.update(number for number in range(first, last + 1) if number in offered)
    return sorted(numbers)


def files_in(location: object, suffixes: Collection[str]) -> list[Path]:
    """A file, or those of a folder that have these suffixes."""
    given = Path(str(location)).expanduser()
    if not given.is_dir():
        return [given]
    # Hidden files, such as .DS_Store, and Excel's locks are none of the user's.
    files = (path for path in given.iterdir() if path.is_file() and path.name[0] not in ".~")
    if not (paths := sorted(path for path in files if path.suffix.lower() in suffixes)):
        endings = ", ".join(filter(None, suffixes))
        raise InputError(f"the folder {given} has no file that ends in {endings}")
    return paths


@contextmanager
def naming(file: object) -> Iterator[None]:
    """Say which of several files an error is about."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"cannot use {file}: {error}") from None


def _check_settings(title: str, found: object, settings: dict[str, Any]) -> None:
    known = inspect.signature(found).parameters if callable(found) else {}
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

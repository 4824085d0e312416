"""The errors and warnings that heurika raises, and their common wording."""

import inspect
import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any, TypeVar

#: Opens the note on an exception that is raised again because no candidate succeeded.
FIRST_ERROR = "This was the first error"
#: So many characters are kept of what a program printed before it failed.
LAST_PRINTED = 200
_Function = TypeVar("_Function", bound=Callable[..., object])
_OPTION = re.compile(r"(?<!\S)--([a-z][a-z-]+)")
_SPELT_OTHERWISE = {"from": "candidates=", "no-sites": "sites=False"}
T = TypeVar("T")
_NUMBER = (float, Real)  # the first is the usual one, and far quicker to test for


class InputError(ValueError):
    """A mistake that the user can mend. Its message is one line, with the cause and the fix.

    >>> whole_number("budget", 2.5)
    Traceback (most recent call last):
    heurika.core.errors.InputError: budget must be a whole number of at least 1, not 2.5
    """


class ContractError(InputError):
    """A plugin broke the contract of its interface.

    >>> import heurika as hk
    >>> class Stray(hk.Optimizer):
    ...     def search(self, task):
    ...         yield [[2.0]]
    >>> hk.minimize(sum, [(0, 1)], optimizer=Stray())  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    heurika.core.errors.ContractError: the optimizer "Stray" yielded a coordinate of size 2, ...
    """


class FailureWarning(UserWarning):
    """A candidate raised an exception, and the search goes on without it.

    >>> import warnings, heurika as hk
    >>> with warnings.catch_warnings(action="ignore", category=FailureWarning):
    ...     hk.minimize(lambda n: 1 / n, {"n": [0, 1, 2]}, optimizer="grid").failures
    1
    """


def unknown(kind: str, name: object, known: Iterable[object], hint: str = "") -> InputError:
    """The error for a name that is not among ``known``, with the nearest one that is.

    >>> print(unknown("kernel", "gausian", ["gaussian", "linear"]))
    unknown kernel "gausian"; did you mean "gaussian"?
    """
    from difflib import get_close_matches

    by_spelling = {str(option).casefold(): str(option) for option in known}
    spelling = str(name).casefold()
    anagrams = [option for option in by_spelling if sorted(option) == sorted(spelling)]
    nearest = anagrams or get_close_matches(spelling, by_spelling, n=1)
    if nearest:
        advice = f'did you mean "{by_spelling[nearest[0]]}"?'
    elif by_spelling:
        names = list(by_spelling.values())
        advice = "choose from " + ", ".join(names[:20]) + (", ..." if names[20:] else "")
    else:
        advice = "there are none to choose from"
    return InputError(f'unknown {kind} "{name}"; {advice}' + (f" ({hint})" if hint else ""))


def check_options(given: Iterable[str], known: Collection[str]) -> None:
    """Refuse a misspelt keyword, which ``**options`` would let through.

    >>> check_options({"budgt": 9}, ["budget", "seed"])
    Traceback (most recent call last):
    heurika.core.errors.InputError: unknown option "budgt"; did you mean "budget"?
    """
    for option in given:
        if option not in known:
            raise unknown("option", option, sorted(known))


def showing_options(defaults: Mapping[str, object]) -> Callable[[_Function], _Function]:
    """Show these keywords in place of ``**options``, in the signature that help and editors read.

    >>> print(inspect.signature(showing_options({"seed": 0})(lambda f, **options: None)))
    (f, *, seed=0)
    """

    def decorate(function: _Function) -> _Function:
        own, kind = inspect.signature(function), inspect.Parameter.KEYWORD_ONLY
        *named, _ = own.parameters.values()
        options = [inspect.Parameter(name, kind, default=each) for name, each in defaults.items()]
        vars(function)["__signature__"] = own.replace(parameters=[*named, *options])
        return function

    return decorate


@contextmanager
def naming_keywords() -> Iterator[None]:
    """Add the Python keywords, as a note, to an error that names a command's options."""
    try:
        yield
    except InputError as error:
        keywords = [
            f"{_SPELT_OTHERWISE.get(option, option.replace('-', '_') + '=')} for --{option}"
            for option in dict.fromkeys(_OPTION.findall(str(error)))
        ]
        if keywords:
            error.add_note(f"In Python, write {', '.join(keywords)}.")
        raise


def whole_number(name: str, value: object, least: int = 1, most: int | None = None) -> int:
    """``value`` as an int, if it is a whole number (1e4 counts) from ``least`` to ``most``."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")
    if most is not None and int(value) > most:
        raise InputError(f"{name} must be at most {most:,}, not {int(value):,}")
    return int(value)


def one_line(error: BaseException) -> str:
    """An exception's type and message, without line breaks.

    For a program that failed, the end of what it printed follows, since the cause is there.
    """
    text = f"{type(error).__name__}: {error}"
    if type(error).__module__ == "subprocess":
        printed = getattr(error, "stderr", None) or getattr(error, "stdout", None) or ""
        printed = printed.decode(errors="replace") if isinstance(printed, bytes) else str(printed)
        if printed := printed.strip():
            cut = "..." if len(printed) > LAST_PRINTED else ""
            text += f" It printed: {cut}{printed[-LAST_PRINTED:]}"
    return " ".join(text.split())


def positive(name: str, value: Any, *, or_zero: bool = False) -> float:
    """``value`` as a float, if it is a finite number above zero."""
    is_number = isinstance(value, _NUMBER) and type(value) is not bool
    if is_number and (0 < float(value) < math.inf or (or_zero and value == 0)):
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

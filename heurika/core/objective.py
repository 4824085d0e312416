"""The interface of what a search evaluates, and a plain function as one."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from types import GeneratorType
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from heurika.core.arrays import Floats
from heurika.core.errors import InputError
from heurika.core.pruning import UNDER_WAY, Curve, Judge, Pruned, Reports
from heurika.core.space import Space, SpaceLike

Direction: TypeAlias = Literal["minimize", "maximize"]


@dataclass(frozen=True)
class Outcome:
    """All that one evaluation can report, where a bare number is not enough.

    ``values`` has one number an objective. The candidate is feasible where every one of
    ``violations`` is at most 0, and every one of ``equalities`` is within 1e-4 of 0. With an
    ``error``, it has failed. ``details`` play no part in the search. Each key of a dict of them
    is a column of ``result.trials``, and a journal stores them as JSON. A fit gives ``residuals``
    in place of ``values``, and its value is their sum of squares.

    >>> Outcome(3.2, violations=[-1.0, 0.5]).error is None
    True
    """

    values: float | Sequence[float] | None = None
    violations: float | Sequence[float] = ()
    error: str | BaseException | None = None
    details: Any = None
    equalities: float | Sequence[float] = ()
    residuals: ArrayLike | None = None

    def __post_init__(self) -> None:
        if isinstance(self.residuals, np.ndarray | list):  # the function may use a buffer again
            object.__setattr__(self, "residuals", self.residuals.copy())


@dataclass(frozen=True, kw_only=True)
class Reported(Outcome):
    """The outcome of a function that reported as it went."""

    curve: Curve


class Objective(ABC):
    """Something to optimize that knows its own space, and can share work within a batch.

    A value must depend on its candidate alone. If it is also the same every time, set
    ``deterministic``, and repeats are answered from memory.

    >>> class Parabola(Objective):
    ...     space = {"x": (-1, 1)}
    ...     def evaluate(self, candidates):
    ...         return [params["x"] ** 2 for params in candidates]
    """

    space: SpaceLike
    directions: Sequence[Direction] = ("minimize",)
    deterministic: bool = False

    @abstractmethod
    def evaluate(self, candidates: Any) -> Iterable[Any]:
        """A number or an `Outcome` for each parameter dict (for bounds, each row of a matrix).

        If it yields them one by one, a journal stores each as it comes.
        """

    def identity(self) -> Mapping[str, Any]:
        """What the values depend on besides the space, as JSON. A journal refuses a change."""
        return {}


class FunctionObjective(Objective):
    """Calls ``f(x)`` for bounds and ``f(**params)`` for a named space.

    A vectorized function is called once a batch, and `evaluate` takes that as `Space.arrays`.
    """

    space: Space

    def __init__(
        self,
        function: Callable[..., Any],
        space: Space,
        directions: Sequence[Direction] = ("minimize",),
        vectorized: bool = False,
    ) -> None:
        if not callable(function):
            raise InputError(f"expected a function, not {function!r}")
        if not space.parameters:
            raise InputError("the space is empty; give a list of bounds, or a dict of parameters")
        if vectorized and space.conditions.needs:
            raise InputError("a vectorized function cannot have conditional parameters")
        _check_signature(function, space)
        self.function = function
        self.space = space
        self.directions = directions
        self.vectorized = vectorized

    def evaluate(self, candidates: Any, judge: Judge | None = None) -> Iterable[Any]:
        if not self.vectorized:
            return self._one_by_one(candidates, judge)
        return self.function(**candidates) if self.space.named else self.function(candidates)  # type: ignore[no-any-return]

    def _one_by_one(self, candidates: Any, judge: Judge | None) -> Iterator[Any]:
        function, named, reports = self.function, self.space.named, Reports(judge)
        for candidate in candidates:
            outer = UNDER_WAY.set(reports)
            try:
                answer = function(**candidate) if named else function(candidate)
                if type(answer) is GeneratorType:
                    answer = reports.follow(answer)
            except Pruned:
                answer = None
            except Exception as error:
                answer = Outcome(error=error)
            finally:
                UNDER_WAY.reset(outer)
            if reports.values:
                answer, reports = _reported(answer, reports), Reports(judge)
            yield answer


def _reported(answer: Any, reports: Reports) -> Reported:
    """A finished trial's value is what it returned or, failing that, its last report."""
    outcome = answer if isinstance(answer, Outcome) else Outcome(answer)
    if pruned := reports.stand_in is not None:  # even if the function caught `Pruned`
        outcome = Outcome(reports.stand_in)
    elif outcome.values is None and outcome.residuals is None:
        outcome = replace(outcome, values=reports.values[-1])
    given = {field.name: getattr(outcome, field.name) for field in fields(Outcome)}
    return Reported(**given, curve=Curve(np.array(reports.values), pruned))


def _check_signature(function: Callable[..., Any], space: Space) -> None:
    try:
        signature = inspect.signature(function)
    except ValueError:  # some functions written in C have none
        return
    try:
        if space.named:
            signature.bind_partial(**space.parameters)
            signature.bind(**{name: p for name, p in space.parameters.items() if not p.when})
        else:
            signature.bind(None)
    except TypeError as error:
        call = ", ".join(f"{name}=..." for name in space.parameters) if space.named else "array"
        advice = "; give conditional parameters a default" if space.conditions.needs else ""
        name = getattr(function, "__name__", "function")
        raise InputError(
            f"{name}{signature} cannot be called as {name}({call}): {error}{advice}"
        ) from None


def check_directions(directions: Sequence[Direction]) -> None:
    if not directions or not set(directions) <= {"minimize", "maximize"}:
        raise InputError(f'directions must list "minimize" or "maximize", not {directions!r}')


def signs_of(directions: Sequence[Direction]) -> Floats:
    """What each objective's values are multiplied by, so that lower is better.

    >>> signs_of(["minimize", "maximize"]).tolist()
    [1.0, -1.0]
    """
    return np.array([1.0 if way == "minimize" else -1.0 for way in directions])

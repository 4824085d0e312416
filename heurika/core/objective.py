"""The interface of what a search evaluates."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from heurika.core.arrays import Floats
from heurika.core.errors import InputError
from heurika.core.space import SpaceLike

Direction: TypeAlias = Literal["minimize", "maximize"]


@dataclass(frozen=True)
class Outcome:
    """All that one evaluation can report, where a bare number is not enough.

    ``values`` has one number an objective. The candidate is feasible where every one of
    ``violations`` is at most 0, and every one of ``equalities`` is within 1e-4 of 0. With an
    ``error``, it has failed. ``details`` are kept with the trial and play no part in the search;
    a journal stores them as JSON.

    >>> Outcome(3.2, violations=[-1.0, 0.5]).error is None
    True
    """

    values: float | Sequence[float] | None = None
    violations: float | Sequence[float] = ()
    error: str | BaseException | None = None
    details: Any = None
    equalities: float | Sequence[float] = ()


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


def check_directions(directions: Sequence[Direction]) -> None:
    if not directions or not set(directions) <= {"minimize", "maximize"}:
        raise InputError(f'directions must list "minimize" or "maximize", not {directions!r}')


def signs_of(directions: Sequence[Direction]) -> Floats:
    """What each objective's values are multiplied by, so that lower is better.

    >>> signs_of(["minimize", "maximize"]).tolist()
    [1.0, -1.0]
    """
    return np.array([1.0 if way == "minimize" else -1.0 for way in directions])

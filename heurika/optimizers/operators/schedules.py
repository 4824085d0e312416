"""How a coefficient, such as gravity or inertia, changes over a search."""

import math
from abc import abstractmethod
from collections.abc import Iterator

from pydantic import Field

from heurika.core.component import Operator
from heurika.core.task import Task


class Schedule(Operator):
    """A coefficient for each iteration.

    >>> from heurika.testing import make_task
    >>> class Halving(Schedule):
    ...     def values(self, iterations, task):
    ...         return (0.5**t for t in range(iterations))
    >>> list(Halving().values(3, make_task()))
    [1.0, 0.5, 0.25]
    """

    @abstractmethod
    def values(self, iterations: int, task: Task) -> Iterator[float]:
        """Yield one value an iteration. Each is asked for when it is needed, so it may adapt."""


class LinearDecay(Schedule):
    """From start to end in equal steps. The defaults are Shi and Eberhart's, for inertia.

    >>> from heurika.testing import make_task
    >>> list(LinearDecay(start=1, end=0).values(3, make_task()))
    [1.0, 0.5, 0.0]
    """

    name = "linear-decay"
    start: float = Field(0.9, description="The value in the first iteration.")
    end: float = Field(0.4, description="The value in the last.")

    def values(self, iterations: int, task: Task) -> Iterator[float]:
        for t in range(iterations):
            yield self.start + (self.end - self.start) * t / max(iterations - 1, 1)


class ExponentialDecay(Schedule):
    """start·exp(−alpha·t/T) in iteration t of T, as gravity fades in gravitational search.

    >>> from heurika.testing import make_task
    >>> [round(g, 9) for g in ExponentialDecay(start=8, alpha=math.log(8)).values(3, make_task())]
    [4.0, 2.0, 1.0]
    """

    name = "exponential-decay"
    start: float = Field(1, description="The value before the first iteration.")
    alpha: float = Field(20, ge=0, description="How fast it falls.")

    def values(self, iterations: int, task: Task) -> Iterator[float]:
        for t in range(1, iterations + 1):
            yield self.start * math.exp(-self.alpha * (t / iterations))

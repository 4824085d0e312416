"""Following a function that yields or reports as it goes, and stopping it when it is hopeless."""

import math
from collections.abc import Callable, Generator
from contextlib import closing
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeAlias

from heurika.core.arrays import Floats

#: Is given a trial's reports so far. To stop it, it gives the value that the optimizer is to see.
Judge: TypeAlias = Callable[[list[float]], float | None]


class Curve(NamedTuple):
    """What a trial reported at each step, and whether it was stopped before its end."""

    values: Floats
    pruned: bool


def stop_at_once(values: list[float]) -> float:
    """For a worker's trial that is sent before any has reported. If it does, it is sent again."""
    return 0.0


def screen(steps: int, values: list[float]) -> float | None:
    """Stop any trial after so many steps. Nothing is known of where it would have ended."""
    return math.inf if len(values) >= steps and math.isfinite(values[-1]) else None


class Pruned(BaseException):
    """Stops a hopeless trial. Like Ctrl-C, it passes through ``except Exception``."""


class Reports:
    """Those of the trial under way. Once it is pruned, the judge's value is its ``stand_in``."""

    def __init__(self, judge: Judge | None) -> None:
        self.values: list[float] = []
        self.stand_in: float | None = None
        self._judge = judge

    def add(self, value: Any) -> None:
        if not hasattr(value, "__float__"):
            raise TypeError(f"a function yields or reports one number at a time, not {value!r}")
        if self.stand_in is None:
            self.values.append(float(value))
            self.stand_in = self._judge(self.values) if self._judge else None
        if self.stand_in is not None:
            raise Pruned

    def follow(self, steps: Generator[Any, None, Any]) -> Any:
        """Add what a generator yields, and give what it returns."""
        with closing(steps):
            while True:
                try:
                    value = next(steps)
                except StopIteration as end:
                    return end.value
                self.add(value)


UNDER_WAY: ContextVar[Reports | None] = ContextVar("reports", default=None)


def report(value: float) -> None:
    """Say how a trial stands, from a library's callback. A hopeless trial ends in this call.

    It is the same as yielding the value. Outside a search it does nothing, so the same code can
    train the final model.

    >>> import heurika as hk
    >>> def train(rate):
    ...     for epoch in range(1, 21):
    ...         report(abs(rate - 0.3) + 1 / epoch)
    >>> start = [{"rate": 0.3}, {"rate": 5}]
    >>> hk.minimize(train, {"rate": (0, 9)}, start=start, budget=2).trials["pruned"].tolist()
    [False, True]
    """
    if (reports := UNDER_WAY.get()) is not None:
        reports.add(value)

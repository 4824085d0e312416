"""Turning a library that owns its loop into a generator."""

import sys
from collections.abc import Callable
from contextvars import copy_context
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from heurika.core.arrays import Floats
from heurika.core.task import Search

Evaluate: TypeAlias = Callable[[ArrayLike], Any]


def as_generator(run: Callable[[Evaluate], object]) -> Search:
    """Yield what ``run`` asks its argument to evaluate, and hand it back the losses.

    ``run(evaluate)`` calls the library. ``evaluate`` takes a matrix of points and returns their
    losses, or takes one point and returns one. The library runs in a thread, but only while the
    search waits for it, and closing the generator ends it: ``evaluate`` raises GeneratorExit.

    >>> import heurika as hk
    >>> from scipy.optimize import direct
    >>> class Direct(hk.Optimizer):
    ...     def search(self, task):
    ...         cube = [(-1, 1)] * task.dimensions
    ...         yield from as_generator(lambda f: direct(f, cube, maxfun=task.budget))
    >>> hk.minimize(lambda x: abs(x[0] - 3), [(0, 9)], optimizer=Direct(), budget=50).value < 0.1
    True
    """
    requests: SimpleQueue[Floats | BaseException | None] = SimpleQueue()
    answers: SimpleQueue[Floats | None] = SimpleQueue()

    def evaluate(points: ArrayLike) -> Any:
        asked = np.array(points, float)
        requests.put(np.atleast_2d(asked))
        if (losses := answers.get()) is None:
            answers.put(None)  # for a library that asks again
            raise GeneratorExit  # it is no Exception, which a library might catch and go on
        return losses if asked.ndim > 1 else losses[0]

    def serve() -> None:
        try:
            run(evaluate)
            requests.put(None)
        except BaseException as error:
            requests.put(error)

    thread = Thread(target=copy_context().run, args=[serve], daemon=True)
    thread.start()
    try:
        while (request := requests.get()) is not None:
            if isinstance(request, BaseException):
                raise request
            answers.put((yield request))
    finally:
        if not sys.is_finalizing():  # by then no thread can run again
            answers.put(None)
            thread.join()
    return None

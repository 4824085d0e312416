"""A task outside any search, for trying an operator by hand."""

import numpy as np

from heurika.core.space import Space, SpaceLike
from heurika.core.task import Task
from heurika.core.trials import Trials


def make_task(space: SpaceLike = ((-1, 1), (-1, 1)), *, budget: int = 100, seed: int = 0) -> Task:
    """The task of a search that has no trials yet, and one objective to minimize.

    >>> task = make_task({"rate": (0, 1), "depth": [2, 4, 8]}, budget=50)
    >>> task.dimensions, task.remaining
    (2, 50)
    """
    return Task(Trials(Space(space), ["minimize"]), budget, np.random.default_rng(seed))

"""The 24 noiseless BBOB functions (Hansen, Finck, Ros and Auger, 2009), as `ioh` computes them."""

import re
from functools import lru_cache, partial
from importlib.util import find_spec
from typing import Any

import numpy as np

from heurika.bench.problem import Problem
from heurika.core.arrays import Floats
from heurika.core.errors import InputError, whole_number

#: The time to draw a rotation grows with the cube of this. The suite is made for 2 to 40.
MAX_DIMENSIONS = 200


def suite(dimensions: int = 10, instance: int = 1) -> list[Problem]:
    """The 24 BBOB functions. Each instance has its own shifts and rotations.

    >>> [problem.name for problem in suite(5)[:2]]
    ['f01-sphere', 'f02-ellipsoid']
    """
    if find_spec("ioh") is None:
        raise InputError('the suite "bbob" needs the package ioh: pip install ioh')
    dimensions = whole_number("dimensions", dimensions, 2)
    instance = whole_number("instance", instance)
    if dimensions > MAX_DIMENSIONS:
        raise InputError(
            f'the suite "bbob" has at most {MAX_DIMENSIONS} dimensions, not {dimensions}; '
            'use "classic"'
        )
    return [_problem(number, instance, dimensions) for number in range(1, 25)]


def _problem(number: int, instance: int, dimensions: int) -> Problem:
    function = _function(number, instance, dimensions)
    words = re.findall(r"[A-Z][a-z]*|\d+", function.meta_data.name)
    return Problem(
        f"f{number:02}-{'-'.join(words).lower()}",
        partial(_evaluate, number, instance, dimensions),
        [(-5, 5)] * dimensions,
        vectorized=True,
        optimum=function.optimum.y,
        solution=np.array(function.optimum.x),
    )


def _evaluate(number: int, instance: int, dimensions: int, X: Floats) -> Floats:
    return np.atleast_1d(_function(number, instance, dimensions)(X))


@lru_cache(maxsize=128)
def _function(number: int, instance: int, dimensions: int) -> Any:
    """Built in each process that needs it, since it cannot be pickled."""
    import ioh

    return ioh.get_problem(number, instance, dimensions, ioh.ProblemClass.BBOB)

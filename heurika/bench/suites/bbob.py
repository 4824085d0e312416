"""The 24 noiseless BBOB functions (Hansen, Finck, Ros and Auger, 2009), as `ioh` computes them."""

import re
from functools import lru_cache, partial
from importlib.util import find_spec
from typing import Any

import numpy as np

from heurika.bench.problem import Problem
from heurika.bench.suites.numbering import Numbers, chosen
from heurika.core.arrays import Floats
from heurika.core.errors import InputError, whole_number

#: The time to draw a rotation grows with the cube of this. The suite is made for 2 to 40.
MAX_DIMENSIONS = 200
_CITATION = """@techreport{hansen2009bbob,
  author = {Hansen, Nikolaus and Finck, Steffen and Ros, Raymond and Auger, Anne},
  title = {Real-Parameter Black-Box Optimization Benchmarking 2009: Noiseless Functions
  Definitions},
  institution = {INRIA}, number = {RR-6829}, year = {2009}
}"""


def suite(
    dimensions: int = 10,
    functions: Numbers | None = None,
    instances: Numbers | None = None,
    instance: int = 1,
) -> list[Problem]:
    """The 24 BBOB functions, in one ``instance`` or several. Each has its own shifts and rotations.

    >>> [(problem.name, problem.instance) for problem in suite(5, functions=2, instances="1-2")]
    [('f02-ellipsoid', 1), ('f02-ellipsoid', 2)]
    """
    if find_spec("ioh") is None:
        raise InputError('the suite "bbob" needs the package ioh: pip install ioh')
    dimensions = whole_number("dimensions", dimensions, 2)
    numbers = [whole_number("instance", instance)]
    if instances is not None:
        if instance != 1:
            raise InputError(f"give instance={instance} or instances={instances}, not both")
        numbers = chosen("instances", instances, range(1, 1001))
    if dimensions > MAX_DIMENSIONS:
        raise InputError(
            f'the suite "bbob" has at most {MAX_DIMENSIONS} dimensions, not {dimensions}; '
            'use "classic"'
        )
    functions = chosen("functions", functions, range(1, 25))
    return [_problem(function, number, dimensions) for function in functions for number in numbers]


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
        instance=instance,
        parallel=True,
        suite="BBOB",
        citation=_CITATION,
        requires=["ioh"],
    )


def _evaluate(number: int, instance: int, dimensions: int, X: Floats) -> Floats:
    return np.atleast_1d(_function(number, instance, dimensions)(X))


@lru_cache(maxsize=128)
def _function(number: int, instance: int, dimensions: int) -> Any:
    """Built in each process that needs it, since it cannot be pickled."""
    import ioh

    return ioh.get_problem(number, instance, dimensions, ioh.ProblemClass.BBOB)

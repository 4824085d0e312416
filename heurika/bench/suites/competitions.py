"""The suites of the BBOB and CEC competitions, as compiled libraries compute them.

BBOB is `ioh`'s. CEC is minionpy's, which compiles the organisers' C code; `ioh` and opfunu depart
from that on several functions.
"""

import re
from collections.abc import Mapping
from functools import lru_cache, partial
from typing import Any

import numpy as np

from heurika.bench.problem import Problem
from heurika.bench.suites import Numbers, batch_problem, chosen
from heurika.core.arrays import Floats
from heurika.core.errors import InputError, whole_number

#: The time to draw a rotation grows with the cube of this. The suite is made for 2 to 40.
MAX_DIMENSIONS = 200
_BBOB_CITATION = """@techreport{hansen2009bbob,
  author = {Hansen, Nikolaus and Finck, Steffen and Ros, Raymond and Auger, Anne},
  title = {Real-Parameter Black-Box Optimization Benchmarking 2009: Noiseless Functions
  Definitions},
  institution = {INRIA}, number = {RR-6829}, year = {2009}
}"""
_CEC_2017_CITATION = """@techreport{awad2016cec2017,
  author = {Awad, N. H. and Ali, M. Z. and Suganthan, P. N. and Liang, J. J. and Qu, B. Y.},
  title = {Problem definitions and evaluation criteria for the {CEC} 2017 special session and
  competition on single objective real-parameter numerical optimization},
  institution = {Nanyang Technological University}, year = {2016}
}"""
_CEC_2022_CITATION = """@techreport{kumar2021cec2022,
  author = {Kumar, Abhishek and Price, Kenneth V. and Mohamed, Ali Wagdy and Hadi, Anas A. and
  Suganthan, P. N.},
  title = {Problem definitions and evaluation criteria for the {CEC} 2022 special session and
  competition on single objective bound constrained numerical optimization},
  institution = {Nanyang Technological University}, year = {2021}
}"""


def bbob(
    dimensions: int = 10,
    functions: Numbers | None = None,
    instances: Numbers | None = None,
    instance: int = 1,
) -> list[Problem]:
    """The 24 BBOB functions, in one ``instance`` or several. Each has its own shifts and rotations.

    >>> [(problem.name, problem.instance) for problem in bbob(5, functions=2, instances="1-2")]
    [('f02-ellipsoid', 1), ('f02-ellipsoid', 2)]
    """
    dimensions = whole_number("dimensions", dimensions, 2, MAX_DIMENSIONS)
    numbers = [whole_number("instance", instance)]
    if instances is not None:
        if instance != 1:
            raise InputError(f"give instance={instance} or instances={instances}, not both")
        numbers = chosen("instances", instances, range(1, 1001))
    functions = chosen("functions", functions, range(1, 25))
    return [_bbob_problem(each, number, dimensions) for each in functions for number in numbers]


def _bbob_problem(number: int, instance: int, dimensions: int) -> Problem:
    function = _bbob_function(number, instance, dimensions)
    words = re.findall(r"[A-Z][a-z]*|\d+", function.meta_data.name)
    return batch_problem(
        f"f{number:02}-{'-'.join(words).lower()}",
        partial(_evaluate_bbob, number, instance, dimensions),
        [(-5, 5)] * dimensions,
        optimum=function.optimum.y,
        solution=np.array(function.optimum.x),
        instance=instance,
        suite="BBOB",
        citation=_BBOB_CITATION,
        requires=["ioh"],
    )


def _evaluate_bbob(number: int, instance: int, dimensions: int, X: Floats) -> Floats:
    return np.atleast_1d(_bbob_function(number, instance, dimensions)(X))


@lru_cache(maxsize=128)
def _bbob_function(number: int, instance: int, dimensions: int) -> Any:
    """Built in each process that needs it, since it cannot be pickled."""
    import ioh

    return ioh.get_problem(number, instance, dimensions, ioh.ProblemClass.BBOB)


def cec2017(dimensions: int = 10, functions: Numbers | None = None) -> list[Problem]:
    """The 29 functions of CEC 2017, in 10, 30, 50 or 100 dimensions, by their first numbers.

    >>> [(problem.name, problem.optimum) for problem in cec2017(functions="1-3")]
    [('F1', 100.0), ('F3', 300.0)]
    """
    numbers = chosen("functions", functions, [1, *range(3, 31)])  # F2 was withdrawn as unstable
    budgets = {size: 10_000 * size for size in (10, 30, 50, 100)}
    rules = {"runs": 51, "citation": _CEC_2017_CITATION}
    return [_cec(2017, n, dimensions, budgets, timed=10**6 * (n == 18), **rules) for n in numbers]


def cec2022(dimensions: int = 10, functions: Numbers | None = None) -> list[Problem]:
    """The 12 functions of CEC 2022, in 10 or 20 dimensions."""
    numbers, budgets = chosen("functions", functions, range(1, 13)), {10: 200_000, 20: 1_000_000}
    rules = {"runs": 30, "speed_scores": True, "citation": _CEC_2022_CITATION}
    return [_cec(2022, n, dimensions, budgets, timed=200_000 * (n == 1), **rules) for n in numbers]


def _cec(year: int, number: int, size: int, budgets: Mapping[int, int], **rules: Any) -> Problem:
    if size not in budgets:
        offered = ", ".join(map(str, budgets))
        raise InputError(f'the suite "cec{year}" has {offered} dimensions, not {size}')
    return batch_problem(
        f"F{number}",
        partial(_evaluate_cec, year, number, size),
        [(-100, 100)] * size,
        optimum=_cec_function(year, number, size).f_opt,
        budget=budgets[size],
        requires=["minionpy"],
        suite=f"CEC {year}",
        **rules,
    )


def _evaluate_cec(year: int, number: int, dimensions: int, X: Floats) -> Floats:
    return np.array(_cec_function(year, number, dimensions)(X.tolist()))  # it reads lists faster


@lru_cache(maxsize=128)
def _cec_function(year: int, number: int, dimensions: int) -> Any:
    """Built in each process that needs it, since it cannot be pickled."""
    import minionpy

    return getattr(minionpy, f"CEC{year}Functions")(number, dimensions)

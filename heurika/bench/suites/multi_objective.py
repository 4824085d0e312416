"""Problems with several objectives and known fronts: ZDT (2000) and DTLZ (2005)."""

import math
from functools import partial
from itertools import count

import moocore
import numpy as np

from heurika.bench.problem import Problem
from heurika.bench.suites import Numbers, batch_problem, chosen
from heurika.core.arrays import Floats
from heurika.core.errors import whole_number
from heurika.optimizers.operators.fronts import reference_directions

#: The dimensions of each in the paper. ZDT5 is left out, as its variables are strings of bits.
ZDT_DIMENSIONS = {1: 30, 2: 30, 3: 30, 4: 10, 6: 10}
_ZDT_CITATION = """@article{zitzler2000zdt,
  author = {Zitzler, Eckart and Deb, Kalyanmoy and Thiele, Lothar},
  title = {Comparison of Multiobjective Evolutionary Algorithms: Empirical Results},
  journal = {Evolutionary Computation}, volume = {8}, number = {2}, pages = {173--195},
  year = {2000}
}"""


def zdt(dimensions: int | None = None, functions: Numbers | None = None) -> list[Problem]:
    """ZDT1 to ZDT4 and ZDT6, with two objectives, judged by IGD+ and hypervolume.

    >>> [(problem.name, problem.search_space.dimensions) for problem in zdt(functions="3-6")]
    [('ZDT3', 30), ('ZDT4', 10), ('ZDT6', 10)]
    """
    size = None if dimensions is None else whole_number("dimensions", dimensions, 2)
    return [
        batch_problem(
            f"ZDT{number}",
            partial(_zdt, number),
            [(0, 1)]
            + [(-5, 5) if number == 4 else (0, 1)] * ((size or ZDT_DIMENSIONS[number]) - 1),
            objectives=2,
            front=_zdt_front(number),
            budget=25_000,
            suite="the ZDT suite",
            citation=_ZDT_CITATION,
        )
        for number in chosen("functions", functions, list(ZDT_DIMENSIONS))
    ]


def _zdt(number: int, X: Floats) -> Floats:
    first, rest = X[:, 0], X[:, 1:]
    if number == 6:
        first = 1 - np.exp(-4 * first) * np.sin(6 * np.pi * first) ** 6
    if number == 4:
        g = 1 + (10 + rest**2 - 10 * np.cos(4 * np.pi * rest)).sum(axis=1)
    else:
        g = 1 + 9 * rest.mean(axis=1) ** (0.25 if number == 6 else 1)
    return np.column_stack([first, g * _zdt_shape(number, first, g)])


def _zdt_shape(number: int, first: Floats, g: Floats) -> Floats:
    """h in the paper."""
    h = 1 - (first / g) ** (2 if number in (2, 6) else 0.5)
    return np.asarray(h - first / g * np.sin(10 * np.pi * first) if number == 3 else h)


def _zdt_front(number: int) -> Floats:
    """It is where g = 1."""
    first = np.linspace(0.2807753191 if number == 6 else 0, 1, 4000 if number == 3 else 1000)
    points = np.column_stack([first, _zdt_shape(number, first, np.ones(1))])
    return np.asarray(moocore.filter_dominated(points))


MOST_OBJECTIVES, FRONT_POINTS = 10, 1000
_DTLZ_CITATION = """@incollection{deb2005dtlz,
  author = {Deb, Kalyanmoy and Thiele, Lothar and Laumanns, Marco and Zitzler, Eckart},
  title = {Scalable Test Problems for Evolutionary Multiobjective Optimization},
  booktitle = {Evolutionary Multiobjective Optimization}, publisher = {Springer},
  pages = {105--145}, year = {2005}
}"""


def dtlz(
    dimensions: int | None = None, objectives: int = 3, functions: Numbers | None = None
) -> list[Problem]:
    """DTLZ1 to DTLZ7, with three objectives or as many as you set, judged by IGD+ and hypervolume.

    >>> [problem.search_space.dimensions for problem in dtlz()]
    [7, 12, 12, 12, 12, 12, 22]
    """
    objectives = whole_number("objectives", objectives, 2, MOST_OBJECTIVES)
    size = None if dimensions is None else whole_number("dimensions", dimensions, objectives)
    # Beyond three objectives the fronts of DTLZ5 and DTLZ6 are not the curves that were meant.
    offered = range(1, 8) if objectives <= 3 else (1, 2, 3, 4, 7)
    return [
        batch_problem(
            f"DTLZ{number}",
            partial(_dtlz, number, objectives),
            [(0, 1)] * (size or objectives - 1 + {1: 5, 7: 20}.get(number, 10)),
            objectives=objectives,
            front=dtlz_front(number, objectives),
            budget=30_000,
            suite=f"the DTLZ suite with {objectives} objectives",
            citation=_DTLZ_CITATION,
        )
        for number in chosen("functions", functions, offered)
    ]


def _dtlz(number: int, objectives: int, X: Floats) -> Floats:
    position, rest = X[:, : objectives - 1], X[:, objectives - 1 :]
    g = _dtlz_distance(number, rest)[:, None]
    if number == 1:
        return 0.5 * (1 + g) * products(position, 1 - position)
    if number == 7:
        ripples = position * (1 + np.sin(3 * np.pi * position))
        return np.column_stack([position, (1 + g[:, 0]) * objectives - ripples.sum(axis=1)])
    if number == 4:
        position = position**100
    if number in (5, 6):
        position = np.column_stack([position[:, 0], (0.5 + g * position[:, 1:]) / (1 + g)])
    return (1 + g) * products(np.cos(position * np.pi / 2), np.sin(position * np.pi / 2))


def _dtlz_distance(number: int, rest: Floats) -> Floats:
    """g in the paper, which is least on the front."""
    if number in (1, 3):
        terms = 100 * (1 + (rest - 0.5) ** 2 - np.cos(20 * np.pi * (rest - 0.5)))
    elif number == 7:
        terms = (1 + 9 * rest) / rest.shape[1]
    else:
        terms = rest**0.1 if number == 6 else (rest - 0.5) ** 2
    return np.asarray(terms.sum(axis=1))


def products(kept: Floats, last: Floats) -> Floats:
    """The columns a₁⋯aₙ, then a₁⋯aₙ₋₁·bₙ, and so on to b₁."""
    ones = np.ones((len(kept), 1))
    return np.asarray((np.hstack([ones, kept]).cumprod(axis=1) * np.hstack([last, ones]))[:, ::-1])


def dtlz_front(number: int, objectives: int) -> Floats:
    if number <= 4:
        divisions = next(n for n in count(1) if math.comb(n + objectives - 1, n) >= FRONT_POINTS)
        plane = reference_directions(objectives, divisions)
        return plane / 2 if number == 1 else plane / np.linalg.norm(plane, axis=1, keepdims=True)
    # The legacy generator's stream is frozen, so the points are the same with every numpy.
    X = np.random.RandomState(0).random((FRONT_POINTS, objectives))
    X[:2], X[:, -1] = [[0], [1]], 0.5 if number == 5 else 0
    if number == 7:  # each position lies in one of two intervals
        length = X[:, :-1] * (0.251412 + 0.859401 - 0.631627)
        X[:, :-1] = length + (length > 0.251412) * (0.631627 - 0.251412)
    return np.asarray(moocore.filter_dominated(_dtlz(number, objectives, X)))

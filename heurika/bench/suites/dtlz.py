"""The problems of Deb, Thiele, Laumanns and Zitzler (2005), with any number of objectives."""

import math
from functools import partial
from itertools import combinations, count

import moocore
import numpy as np

from heurika.bench.problem import Problem
from heurika.bench.suites.numbering import Numbers, chosen
from heurika.core.arrays import Floats
from heurika.core.errors import whole_number

MOST_OBJECTIVES, FRONT_POINTS = 10, 1000
_CITATION = """@incollection{deb2005dtlz,
  author = {Deb, Kalyanmoy and Thiele, Lothar and Laumanns, Marco and Zitzler, Eckart},
  title = {Scalable Test Problems for Evolutionary Multiobjective Optimization},
  booktitle = {Evolutionary Multiobjective Optimization}, publisher = {Springer},
  pages = {105--145}, year = {2005}
}"""


def suite(
    dimensions: int | None = None, objectives: int = 3, functions: Numbers | None = None
) -> list[Problem]:
    """DTLZ1 to DTLZ7, with three objectives or as many as you set, judged by IGD+ and hypervolume.

    >>> [problem.search_space.dimensions for problem in suite()]
    [7, 12, 12, 12, 12, 12, 22]
    """
    objectives = whole_number("objectives", objectives, 2, MOST_OBJECTIVES)
    size = None if dimensions is None else whole_number("dimensions", dimensions, objectives)
    # Beyond three objectives the fronts of DTLZ5 and DTLZ6 are not the curves that were meant.
    offered = range(1, 8) if objectives <= 3 else (1, 2, 3, 4, 7)
    return [
        Problem(
            f"DTLZ{number}",
            partial(_evaluate, number, objectives),
            [(0, 1)] * (size or objectives - 1 + {1: 5, 7: 20}.get(number, 10)),
            vectorized=True,
            objectives=objectives,
            front=_front(number, objectives),
            budget=30_000,
            parallel=True,
            suite=f"the DTLZ suite with {objectives} objectives",
            citation=_CITATION,
        )
        for number in chosen("functions", functions, offered)
    ]


def _evaluate(number: int, objectives: int, X: Floats) -> Floats:
    position, rest = X[:, : objectives - 1], X[:, objectives - 1 :]
    g = _distance(number, rest)[:, None]
    if number == 1:
        return 0.5 * (1 + g) * _products(position, 1 - position)
    if number == 7:
        ripples = position * (1 + np.sin(3 * np.pi * position))
        return np.column_stack([position, (1 + g[:, 0]) * objectives - ripples.sum(axis=1)])
    if number == 4:
        position = position**100
    if number in (5, 6):
        position = np.column_stack([position[:, 0], (0.5 + g * position[:, 1:]) / (1 + g)])
    return (1 + g) * _products(np.cos(position * np.pi / 2), np.sin(position * np.pi / 2))


def _distance(number: int, rest: Floats) -> Floats:
    """g in the paper, which is least on the front."""
    if number in (1, 3):
        terms = 100 * (1 + (rest - 0.5) ** 2 - np.cos(20 * np.pi * (rest - 0.5)))
    elif number == 7:
        terms = (1 + 9 * rest) / rest.shape[1]
    else:
        terms = rest**0.1 if number == 6 else (rest - 0.5) ** 2
    return np.asarray(terms.sum(axis=1))


def _products(kept: Floats, last: Floats) -> Floats:
    """The columns a₁⋯aₙ, then a₁⋯aₙ₋₁·bₙ, and so on to b₁."""
    ones = np.ones((len(kept), 1))
    return np.asarray((np.hstack([ones, kept]).cumprod(axis=1) * np.hstack([last, ones]))[:, ::-1])


def _front(number: int, objectives: int) -> Floats:
    if number <= 4:
        plane = _simplex(objectives)
        return plane / 2 if number == 1 else plane / np.linalg.norm(plane, axis=1, keepdims=True)
    # The legacy generator's stream is frozen, so the points are the same with every numpy.
    X = np.random.RandomState(0).random((FRONT_POINTS, objectives))
    X[:2], X[:, -1] = [[0], [1]], 0.5 if number == 5 else 0
    if number == 7:  # each position lies in one of two intervals
        length = X[:, :-1] * (0.251412 + 0.859401 - 0.631627)
        X[:, :-1] = length + (length > 0.251412) * (0.631627 - 0.251412)
    return np.asarray(moocore.filter_dominated(_evaluate(number, objectives, X)))


def _simplex(objectives: int) -> Floats:
    """Das and Dennis's even lattice of points that sum to 1."""
    cuts = objectives - 1
    steps = next(n for n in count(1) if math.comb(n + cuts, cuts) >= FRONT_POINTS)
    places = np.array(list(combinations(range(steps + cuts), cuts)))
    return np.asarray((np.diff(places, prepend=-1, append=steps + cuts) - 1) / steps)

"""The suites whose functions pymoo computes: WFG, MW and CEC 2006.

Their fronts and optima are never asked of pymoo, which downloads some and draws others at random.
"""

from functools import lru_cache, partial
from typing import Any

import moocore
import numpy as np

from heurika.bench.fronts import thinned
from heurika.bench.problem import Problem
from heurika.bench.suites import Numbers, batch_problem, chosen
from heurika.bench.suites.multi_objective import FRONT_POINTS, MOST_OBJECTIVES, dtlz_front, products
from heurika.core.arrays import Floats
from heurika.core.errors import InputError, whole_number
from heurika.core.objective import Outcome

_WFG_CITATION = """@article{huband2006wfg,
  author = {Huband, Simon and Hingston, Philip and Barone, Luigi and While, Lyndon},
  title = {A Review of Multiobjective Test Problems and a Scalable Test Problem Toolkit},
  journal = {IEEE Transactions on Evolutionary Computation}, volume = {10}, number = {5},
  pages = {477--506}, year = {2006}
}"""
_MW_CITATION = """@article{ma2019mw,
  author = {Ma, Zhongwei and Wang, Yong},
  title = {Evolutionary Constrained Multiobjective Optimization: Test Suite Construction and
  Performance Comparisons},
  journal = {IEEE Transactions on Evolutionary Computation}, volume = {23}, number = {6},
  pages = {972--986}, year = {2019}
}"""
_CEC_2006_CITATION = """@techreport{liang2006cec,
  author = {Liang, J. J. and Runarsson, T. P. and Mezura-Montes, E. and Clerc, M. and
  Suganthan, P. N. and Coello Coello, C. A. and Deb, K.},
  title = {Problem definitions and evaluation criteria for the {CEC} 2006 special session on
  constrained real-parameter optimization},
  institution = {Nanyang Technological University}, year = {2006}
}"""
#: The best known values with equalities met within 1e-4: the report's, and a later one for g17.
#: No feasible point of g20 is known, and that of g22 has been bettered several times.
CEC_2006_OPTIMA = {
    1: -15.0,
    2: -0.8036191041,
    3: -1.0005001,
    4: -30665.5386717833,
    5: 5126.4967140071,
    6: -6961.8138755802,
    7: 24.3062090682,
    8: -0.0958250414,
    9: 680.6300573744,
    10: 7049.2480205287,
    11: 0.7499,
    12: -1.0,
    13: 0.053941514,
    14: -47.7648884595,
    15: 961.71502229,
    16: -1.9051552585,
    17: 8853.5338748065,
    18: -0.8660254038,
    19: 32.6555929502,
    21: 193.72451007,
    23: -400.0551,
    24: -5.5080132716,
}


def wfg(
    dimensions: int | None = None, objectives: int = 3, functions: Numbers | None = None
) -> list[Problem]:
    """WFG1 to WFG9, with 2(objectives − 1) position variables but at least 4, and 20 others.

    >>> [(problem.name, len(problem.space)) for problem in wfg(objectives=5, functions=4)]
    [('WFG4', 28)]
    """
    objectives = whole_number("objectives", objectives, 2, MOST_OBJECTIVES)
    positions = max(2 * (objectives - 1), 4)
    size = positions + 20 if dimensions is None else dimensions
    sizes = {"n_var": whole_number("dimensions", size, positions + 1), "n_obj": objectives}
    numbers = chosen("functions", functions, range(1, 10))
    if (size - positions) % 2 and {2, 3} & set(numbers):
        raise InputError(f"WFG2 and WFG3 need an even number of dimensions, not {size}")
    title = f"the WFG suite with {objectives} objectives and {positions} position variables"
    rules = {"budget": 25_000, "suite": title, "citation": _WFG_CITATION}
    return [
        _problem(f"WFG{number}", sizes, front=_wfg_front(number, objectives), **rules)
        for number in numbers
    ]


def _wfg_front(number: int, objectives: int) -> Floats | None:
    scales = 2.0 * np.arange(1, objectives + 1)
    if number >= 4:
        return scales * dtlz_front(2, objectives)
    # The legacy generator's stream is frozen, so the points are the same with every numpy.
    X = np.random.RandomState(0).random((FRONT_POINTS * (1 + 2 * (number == 2)), objectives - 1))
    X[:, 0] = first = np.linspace(0, 1, len(X))
    if number == 3:  # beyond two objectives it is more than a line (Ishibuchi et al., 2016)
        return scales * products(X, 1 - X) if objectives == 2 else None
    shape = products(1 - np.cos(X * np.pi / 2), 1 - np.sin(X * np.pi / 2))
    mixed = 1 - first + np.sin(10 * np.pi * first) / (10 * np.pi)
    shape[:, -1] = last = mixed if number == 1 else 1 - first * np.cos(5 * np.pi * first) ** 2
    on_front = shape[last <= np.minimum.accumulate(last)]
    return np.asarray(scales * np.vstack([on_front, np.eye(objectives)]))


def mw(dimensions: int = 15, functions: Numbers | None = None) -> list[Problem]:
    """MW1 to MW14, with constraints and two objectives, or three in MW4, MW8 and MW14.

    >>> [(problem.name, problem.objectives) for problem in mw(functions="3-4")]
    [('MW3', 2), ('MW4', 3)]
    """
    sizes = {"n_var": whole_number("dimensions", dimensions, 3)}
    rules = {"budget": 60_000, "suite": "the MW suite", "citation": _MW_CITATION}
    names = [f"MW{number}" for number in chosen("functions", functions, range(1, 15))]
    return [_problem(name, sizes, front=_mw_front(name), **rules) for name in names]


def _mw_front(name: str) -> Floats:
    """The values depend only on the position and a distance g ≥ 1, so a grid of those finds it."""
    objectives = _function(name).n_obj
    plain = type(_function(name))(n_var=objectives)
    plain.g1 = plain.g2 = plain.g3 = lambda X: X[:, -1]
    steps = np.linspace(0, plain.xu[0], 2001 if objectives == 2 else 71)
    distances = 1 + 0.7 * np.linspace(0, 1, 150) ** 2 if objectives == 2 else [1]
    # MW11 is feasible at one point where x = 1, and MW12 at one where g = 1/0.85.
    grid = np.meshgrid(*[[*steps, 1]] * (objectives - 1), [*distances, 1 / 0.85])
    with np.errstate(all="ignore"):
        values, margins = plain.evaluate(np.column_stack([axis.ravel() for axis in grid]))
    front = moocore.filter_dominated(values[(margins <= 1e-9).all(axis=1)])
    return thinned(front, FRONT_POINTS)


def cec2006(functions: Numbers | None = None) -> list[Problem]:
    """The constrained problems of CEC 2006, with one objective: g01 to g24, without g20 and g22.

    >>> [(problem.name, problem.optimum) for problem in cec2006(functions="11-12")]
    [('g11', 0.7499), ('g12', -1.0)]
    """
    rules = {"budget": 500_000, "runs": 25, "suite": "CEC 2006", "citation": _CEC_2006_CITATION}
    numbers = chosen("functions", functions, list(CEC_2006_OPTIMA))
    return [_problem(f"g{n:02}", {}, optimum=CEC_2006_OPTIMA[n], **rules) for n in numbers]


def _problem(name: str, sizes: dict[str, int], **rules: Any) -> Problem:
    function = _function(name, **sizes)
    bounds = list(zip(function.xl.tolist(), function.xu.tolist(), strict=True))
    rules |= {"objectives": function.n_obj, "requires": ["pymoo"]}
    return batch_problem(name, partial(_evaluate, name, sizes), bounds, **rules)


def _evaluate(name: str, sizes: dict[str, int], X: Floats) -> Floats | list[Outcome]:
    with np.errstate(all="ignore"):
        F, G, H = _function(name, **sizes).evaluate(X, return_values_of=["F", "G", "H"])
    if name == "g11":  # pymoo has made an inequality of the report's equality
        G, H = H, G
    if not G.size + H.size:
        return np.asarray(F)
    return [Outcome(f, g, equalities=h) for f, g, h in zip(F, G, H, strict=True)]


@lru_cache(maxsize=128)
def _function(name: str, **sizes: int) -> Any:
    from pymoo.problems import get_problem

    return get_problem(name.lower().replace("g0", "g"), **sizes)

"""The 23 functions of Yao, Liu and Lin, "Evolutionary programming made faster" (1999)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from heurika.bench.problem import Problem
from heurika.bench.suites import functions as f
from heurika.bench.suites.numbering import Numbers, chosen
from heurika.core.arrays import Floats
from heurika.core.errors import InputError, whole_number
from heurika.core.space import MAX_PARAMETERS

#: A shifted optimum lies within this share of the box's half-width, as in BBOB.
REACH = 0.8
_CITATION = """@article{yao1999evolutionary,
  author = {Yao, Xin and Liu, Yong and Lin, Guangming},
  title = {Evolutionary Programming Made Faster},
  journal = {IEEE Transactions on Evolutionary Computation}, volume = {3}, number = {2},
  pages = {82--102}, year = {1999}
}"""


@dataclass(frozen=True)
class Function:
    """A function as published. If its solution is one number, it takes any dimensions."""

    name: str
    evaluate: Callable[[Floats], Floats]
    low: float | Sequence[float]
    high: float | Sequence[float]
    solution: float | Sequence[float] = 0.0
    optimum: float = 0.0
    noiseless: Callable[[Floats], Floats] | None = None

    def problem(self, dimensions: int, point: Floats | None = None) -> Problem:
        """The function in its own box, with its optimum moved to a point of the cube if given."""
        scalable = np.isscalar(self.solution)
        low, high, solution, _ = np.broadcast_arrays(
            self.low, self.high, self.solution, np.empty(dimensions if scalable else 1)
        )
        evaluate, noiseless = self.evaluate, self.noiseless
        if point is not None:
            published, solution = solution, (low + high) / 2 + (high - low) / 2 * point[: len(low)]
            evaluate = partial(_moved, self.evaluate, published, solution)
            noiseless = noiseless and partial(_moved, noiseless, published, solution)
        return Problem(
            self.name,
            evaluate,
            np.column_stack([low, high]),
            vectorized=True,
            optimum=self.optimum * (dimensions if scalable else 1),
            solution=solution.astype(float),
            noiseless=noiseless,
            parallel=True,
            citation=_CITATION,
        )


def _moved(evaluate: Callable[[Floats], Floats], old: Floats, new: Floats, X: Floats) -> Floats:
    return evaluate(X - new + old)


#: It falls without limit outside its box, so it is never shifted. Its optimum is near a corner.
SCHWEFEL = Function("f08-schwefel-2.26", f.schwefel_2_26, -500, 500, 420.968746, -418.9828872724338)

# fmt: off
FUNCTIONS = (
    Function("f01-sphere", f.sphere, -100, 100),
    Function("f02-schwefel-2.22", f.schwefel_2_22, -10, 10),
    Function("f03-schwefel-1.2", f.schwefel_1_2, -100, 100),
    Function("f04-schwefel-2.21", f.schwefel_2_21, -100, 100),
    Function("f05-rosenbrock", f.rosenbrock, -30, 30, 1),
    Function("f06-step", f.step, -100, 100),
    Function("f07-noisy-quartic", f.noisy_quartic, -1.28, 1.28, noiseless=f.quartic),
    SCHWEFEL,
    Function("f09-rastrigin", f.rastrigin, -5.12, 5.12),
    Function("f10-ackley", f.ackley, -32, 32),
    Function("f11-griewank", f.griewank, -600, 600),
    Function("f12-penalized-1", f.penalized_1, -50, 50, -1),
    Function("f13-penalized-2", f.penalized_2, -50, 50, 1),
    Function("f14-foxholes", f.foxholes, -65.536, 65.536,
             (-31.978334, -31.978341), 0.99800383779445),
    Function("f15-kowalik", f.kowalik, -5, 5,
             (0.19283345, 0.19083624, 0.1231173, 0.13576599), 3.0748598780560e-4),
    Function("f16-six-hump-camel", f.six_hump_camel, -5, 5,
             (0.08984202, -0.7126564), -1.031628453489878),
    Function("f17-branin", f.branin, (-5, 0), (10, 15), (np.pi, 2.275), 5 / (4 * np.pi)),
    Function("f18-goldstein-price", f.goldstein_price, -2, 2, (0, -1), 3),
    Function("f19-hartmann-3", f.hartmann, 0, 1,
             (0.11461434, 0.55564885, 0.85254695), -3.862782147820756),
    Function("f20-hartmann-6", f.hartmann, 0, 1,
             (0.20168951, 0.15001069, 0.47687397, 0.27533243, 0.31165162, 0.65730053),
             -3.322368011415515),
    Function("f21-shekel-5", partial(f.shekel, wells=5), 0, 10,
             (4.00003715, 4.00013328, 4.00003715, 4.00013328), -10.15319967905823),
    Function("f22-shekel-7", partial(f.shekel, wells=7), 0, 10,
             (4.00057291, 4.00068937, 3.99948971, 3.99960616), -10.40294056681866),
    Function("f23-shekel-10", partial(f.shekel, wells=10), 0, 10,
             (4.00074653, 4.00059294, 3.9996634, 3.9995098), -10.53640981669205),
)
# fmt: on


def suite(
    dimensions: int = 30, shifted: bool = True, functions: Numbers | None = None
) -> list[Problem]:
    """The 23 functions of Yao, Liu and Lin (1999).

    The first 13 have these dimensions, and the last 10 have their own, from 2 to 6.

    As published, most have their optimum at or near the centre of the box, which rewards an
    algorithm for drifting there. ``shifted`` moves each to a fixed, arbitrary place.

    >>> sphere = suite(2, shifted=False)[0]
    >>> sphere.name, sphere.solution.tolist()
    ('f01-sphere', [0.0, 0.0])
    """
    dimensions = whole_number("dimensions", dimensions, 2, MAX_PARAMETERS)
    if shifted not in (True, False):
        raise InputError(f"shifted must be true or false, not {shifted!r}")
    problems = []
    title = "the classic suite" + " with shifted optima" * shifted
    for number in chosen("functions", functions, range(1, len(FUNCTIONS) + 1)):
        function = FUNCTIONS[number - 1]
        # The legacy generator's stream is frozen, so the shifts are the same with every numpy.
        point = np.random.RandomState(number).uniform(-REACH, REACH, max(dimensions, 6))
        moved = shifted and function is not SCHWEFEL
        problems.append(
            replace(function.problem(dimensions, point if moved else None), suite=title)
        )
    return problems

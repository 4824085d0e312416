"""The 23 functions of Yao, Liu and Lin, "Evolutionary programming made faster" (1999).

Each takes a matrix, and gives a value a row.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from heurika.bench.problem import Problem
from heurika.bench.suites import Numbers, batch_problem, chosen
from heurika.core.arrays import Floats, Indices
from heurika.core.errors import InputError, whole_number
from heurika.core.space import MAX_PARAMETERS


def sphere(X: Floats) -> Floats:
    return _row_sums(X**2)


def schwefel_2_22(X: Floats) -> Floats:
    # Past some 300 dimensions the product can overflow, so it is held at the largest power of ten.
    with np.errstate(divide="ignore"):
        product = np.exp(np.minimum(_row_sums(np.log(np.abs(X))), 308 * np.log(10)))
    return np.asarray(_row_sums(np.abs(X)) + product)


def schwefel_1_2(X: Floats) -> Floats:
    return sphere(X.cumsum(axis=1))


def schwefel_2_21(X: Floats) -> Floats:
    return np.asarray(np.abs(X).max(axis=1))


def rosenbrock(X: Floats) -> Floats:
    return _row_sums(100 * (X[:, 1:] - X[:, :-1] ** 2) ** 2 + (X[:, :-1] - 1) ** 2)


def step(X: Floats) -> Floats:
    return sphere(np.floor(X + 0.5))


def quartic(X: Floats) -> Floats:
    return _row_sums(np.arange(1, X.shape[1] + 1) * np.square(X**2))


def noisy_quartic(X: Floats) -> Floats:
    return quartic(X) + noise(X)


def noise(X: Floats) -> Floats:
    """Uniform on [0, 1). It is a hash of the point, so that a seeded run can be repeated."""
    bits = np.ascontiguousarray(X, float).view(np.uint64)
    mixed = _scramble(_scramble(bits + np.arange(1, X.shape[1] + 1, dtype=np.uint64)).sum(axis=1))
    return np.asarray((mixed >> 11) / 2.0**53)


def schwefel_2_26(X: Floats) -> Floats:
    return _row_sums(-X * np.sin(np.sqrt(np.abs(X))))


def rastrigin(X: Floats) -> Floats:
    return _row_sums(X**2 - 10 * np.cos(2 * np.pi * X) + 10)


def ackley(X: Floats) -> Floats:
    funnel = np.exp(-0.2 * np.sqrt((X**2).mean(axis=1)))
    ripple = np.exp(np.cos(2 * np.pi * X).mean(axis=1))
    return np.asarray(20 * (1 - funnel) + (np.e - ripple))


def griewank(X: Floats) -> Floats:
    ripple = np.cos(X / np.sqrt(np.arange(1, X.shape[1] + 1))).prod(axis=1)
    return np.asarray(sphere(X) / 4000 + (1 - ripple))


def penalized_1(X: Floats) -> Floats:
    Y = 1 + (X + 1) / 4
    waves, gaps = 10 * np.sin(np.pi * Y) ** 2, (Y - 1) ** 2
    inside = waves[:, 0] + _row_sums(gaps[:, :-1] * (1 + waves[:, 1:])) + gaps[:, -1]
    return np.asarray(np.pi / X.shape[1] * inside + _penalty(X, 10))


def penalized_2(X: Floats) -> Floats:
    waves, gaps = np.sin(3 * np.pi * X) ** 2, (X - 1) ** 2
    last = gaps[:, -1] * (1 + np.sin(2 * np.pi * X[:, -1]) ** 2)
    inside = waves[:, 0] + _row_sums(gaps[:, :-1] * (1 + waves[:, 1:])) + last
    return np.asarray(0.1 * inside + _penalty(X, 5))


_FOXHOLES = np.array([(x, y) for y in range(-32, 33, 16) for x in range(-32, 33, 16)])


def foxholes(X: Floats) -> Floats:
    depths = np.arange(1, 26) + ((X[:, None] - _FOXHOLES) ** 6).sum(axis=2)
    return np.asarray(1 / (1 / 500 + _row_sums(1 / depths)))


_KOWALIK_A = np.array([1957, 1947, 1735, 1600, 844, 627, 456, 342, 323, 235, 246]) / 1e4
_KOWALIK_B = 1 / np.array([0.25, 0.5, 1, 2, 4, 6, 8, 10, 12, 14, 16])


def kowalik(X: Floats) -> Floats:
    (x1, x2, x3, x4), b = X.T[:, :, None], _KOWALIK_B
    with np.errstate(divide="ignore", invalid="ignore"):  # a pole is a failed candidate
        return sphere(_KOWALIK_A - x1 * (b**2 + b * x2) / (b**2 + b * x3 + x4))


def six_hump_camel(X: Floats) -> Floats:
    x, y = X.T
    return np.asarray(4 * x**2 - 2.1 * x**4 + x**6 / 3 + x * y - 4 * y**2 + 4 * y**4)


def branin(X: Floats) -> Floats:
    x, y = X.T
    valley = y - 5.1 / (4 * np.pi**2) * x**2 + 5 / np.pi * x - 6
    return np.asarray(valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x) + 10)


def goldstein_price(X: Floats) -> Floats:
    x, y = X.T
    first = 1 + (x + y + 1) ** 2 * (19 - 14 * x + 3 * x**2 - 14 * y + 6 * x * y + 3 * y**2)
    second = 18 - 32 * x + 12 * x**2 + 48 * y - 36 * x * y + 27 * y**2
    return np.asarray(first * (30 + (2 * x - 3 * y) ** 2 * second))


#: By dimension: how steep each of the four wells is along each axis, and where it lies.
_HARTMANN = {
    3: np.array(
        [
            [(3, 10, 30), (0.3689, 0.1170, 0.2673)],
            [(0.1, 10, 35), (0.4699, 0.4387, 0.7470)],
            [(3, 10, 30), (0.1091, 0.8732, 0.5547)],
            [(0.1, 10, 35), (0.03815, 0.5743, 0.8828)],
        ]
    ),
    6: np.array(
        [
            [(10, 3, 17, 3.5, 1.7, 8), (0.1312, 0.1696, 0.5569, 0.0124, 0.8283, 0.5886)],
            [(0.05, 10, 17, 0.1, 8, 14), (0.2329, 0.4135, 0.8307, 0.3736, 0.1004, 0.9991)],
            [(3, 3.5, 1.7, 10, 17, 8), (0.2348, 0.1451, 0.3522, 0.2883, 0.3047, 0.6650)],
            [(17, 8, 0.05, 10, 0.1, 14), (0.4047, 0.8828, 0.8732, 0.5743, 0.1091, 0.0381)],
        ]
    ),
}


def hartmann(X: Floats) -> Floats:
    """With Hartmann's own 0.1451, which many copies of the six-dimensional table give as 0.1415."""
    steepness, centres = _HARTMANN[X.shape[1]].swapaxes(0, 1)
    wells = np.exp(-(steepness * (X[:, None] - centres) ** 2).sum(axis=2))
    return _row_sums(wells * [-1, -1.2, -3, -3.2])


_SHEKEL_CENTRES = np.array(
    [
        *[(4, 4, 4, 4), (1, 1, 1, 1), (8, 8, 8, 8), (6, 6, 6, 6), (3, 7, 3, 7)],
        *[(2, 9, 2, 9), (5, 5, 3, 3), (8, 1, 8, 1), (6, 2, 6, 2), (7, 3.6, 7, 3.6)],
    ]
)
_SHEKEL_WIDTHS = np.array([0.1, 0.2, 0.2, 0.4, 0.4, 0.6, 0.3, 0.7, 0.5, 0.5])


def shekel(X: Floats, wells: int) -> Floats:
    distances = ((X[:, None] - _SHEKEL_CENTRES[:wells]) ** 2).sum(axis=2)
    return _row_sums(-1 / (distances + _SHEKEL_WIDTHS[:wells]))


def _row_sums(terms: Floats) -> Floats:
    return np.asarray(terms.sum(axis=1))


def _penalty(X: Floats, free: float) -> Floats:
    """The sum of u(x, a, 100, 4), which is zero from -a to a."""
    return 100 * sphere(np.maximum(np.abs(X) - free, 0) ** 2)


def _scramble(bits: Indices) -> Indices:
    """The output function of SplitMix64, in which each bit changes half of all bits."""
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB
    return np.asarray(bits ^ (bits >> 31))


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

    def problem(self, dimensions: int, point: Floats | None = None, suite: str = "") -> Problem:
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
        return batch_problem(
            self.name,
            evaluate,
            np.column_stack([low, high]),
            optimum=self.optimum * (dimensions if scalable else 1),
            solution=solution.astype(float),
            noiseless=noiseless,
            suite=suite,
            citation=_CITATION,
        )


def _moved(evaluate: Callable[[Floats], Floats], old: Floats, new: Floats, X: Floats) -> Floats:
    return evaluate(X - new + old)


#: It falls without limit outside its box, so it is never shifted. Its optimum is near a corner.
SCHWEFEL = Function("f08-schwefel-2.26", schwefel_2_26, -500, 500, 420.968746, -418.9828872724338)

# fmt: off
FUNCTIONS = (
    Function("f01-sphere", sphere, -100, 100),
    Function("f02-schwefel-2.22", schwefel_2_22, -10, 10),
    Function("f03-schwefel-1.2", schwefel_1_2, -100, 100),
    Function("f04-schwefel-2.21", schwefel_2_21, -100, 100),
    Function("f05-rosenbrock", rosenbrock, -30, 30, 1),
    Function("f06-step", step, -100, 100),
    Function("f07-noisy-quartic", noisy_quartic, -1.28, 1.28, noiseless=quartic),
    SCHWEFEL,
    Function("f09-rastrigin", rastrigin, -5.12, 5.12),
    Function("f10-ackley", ackley, -32, 32),
    Function("f11-griewank", griewank, -600, 600),
    Function("f12-penalized-1", penalized_1, -50, 50, -1),
    Function("f13-penalized-2", penalized_2, -50, 50, 1),
    Function("f14-foxholes", foxholes, -65.536, 65.536,
             (-31.978334, -31.978341), 0.99800383779445),
    Function("f15-kowalik", kowalik, -5, 5,
             (0.19283345, 0.19083624, 0.1231173, 0.13576599), 3.0748598780560e-4),
    Function("f16-six-hump-camel", six_hump_camel, -5, 5,
             (0.08984202, -0.7126564), -1.031628453489878),
    Function("f17-branin", branin, (-5, 0), (10, 15), (np.pi, 2.275), 5 / (4 * np.pi)),
    Function("f18-goldstein-price", goldstein_price, -2, 2, (0, -1), 3),
    Function("f19-hartmann-3", hartmann, 0, 1,
             (0.11461434, 0.55564885, 0.85254695), -3.862782147820756),
    Function("f20-hartmann-6", hartmann, 0, 1,
             (0.20168951, 0.15001069, 0.47687397, 0.27533243, 0.31165162, 0.65730053),
             -3.322368011415515),
    Function("f21-shekel-5", partial(shekel, wells=5), 0, 10,
             (4.00003715, 4.00013328, 4.00003715, 4.00013328), -10.15319967905823),
    Function("f22-shekel-7", partial(shekel, wells=7), 0, 10,
             (4.00057291, 4.00068937, 3.99948971, 3.99960616), -10.40294056681866),
    Function("f23-shekel-10", partial(shekel, wells=10), 0, 10,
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
        problems.append(function.problem(dimensions, point if moved else None, title))
    return problems

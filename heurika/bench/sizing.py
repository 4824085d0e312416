"""How large a short trial run of an unknown optimizer should be. It never depends on timing."""

from collections.abc import Callable

import numpy as np

from heurika.bench.suites.functions import sphere
from heurika.core.arrays import Floats
from heurika.core.errors import InputError
from heurika.core.optimizer import Optimizer
from heurika.core.parameters import Binary, Choice, Integer, Mixture, Parameter, Permutation, Real
from heurika.core.space import Space
from heurika.running.minimize import minimize

LEAST_EVALUATIONS, MOST_EVALUATIONS = 1500, 20_000
MOST_DIMENSIONS = 10
#: A population may be evaluated one point at a time, as mealpy's are.
_LEAST_GENERATION = 30


def space_of(kind: type[Parameter], size: int) -> Space:
    """For reals the cube in so many dimensions, and for another kind a space about as hard."""
    if issubclass(Real, kind):
        return Space([(-1, 1)] * size)
    for scalar in Integer(0, 20), Choice(range(8)):
        if isinstance(scalar, kind):
            return Space({f"x{number}": scalar for number in range(2 * size)})
    for vector in Binary(5 * size), Permutation(2 * size + 1), Mixture(size + 1):
        if isinstance(vector, kind):
            return Space({"x": vector})
    raise InputError(f"only_for must be a kind of parameter, such as hk.Permutation, not {kind!r}")


def on_points(function: Callable[[Floats], Floats], space: Space) -> Callable[..., Floats]:
    """A function of points, as one of the named parameters of `space_of`."""
    return lambda **arrays: function(space.locate(np.column_stack([*arrays.values()]) * 1.0))


def usual_budget(optimizer: Optimizer, kind: type[Parameter] = Real) -> int:
    """The optimizer's own default, which is small if each of its proposals is slow."""
    try:
        return optimizer.default_budget(space_of(kind, MOST_DIMENSIONS))
    except InputError:  # it has none for so large a space
        return MOST_EVALUATIONS


def budget_for(optimizer: Optimizer, generations: int, kind: type[Parameter] = Real) -> int:
    """Enough for so many batches, since progress and cost both go by those; at most its usual."""
    most = min(usual_budget(optimizer, kind), MOST_EVALUATIONS)
    if most <= LEAST_EVALUATIONS:
        return most
    sizes = []

    def counted(X: Floats) -> Floats:
        sizes.append(len(X))
        return sphere(X - 0.5)

    space = space_of(kind, MOST_DIMENSIONS)
    function = on_points(counted, space) if space.named else counted
    minimize(function, space, vectorized=True, optimizer=optimizer, budget=500, seed=0)
    return min(
        max(int(generations * max(sum(sizes) / len(sizes), _LEAST_GENERATION)), LEAST_EVALUATIONS),
        most,
    )


def dimensions_for(budget: int) -> int:
    """As many as this budget can make progress in."""
    return min(max(budget // 150, 4), MOST_DIMENSIONS)

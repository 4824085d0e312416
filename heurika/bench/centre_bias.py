"""Whether an optimizer does better when the optimum is at the centre of the box.

Most classic test functions have it there, so an algorithm that drifts to the centre wins on them
and nowhere else.
"""

from dataclasses import dataclass

import numpy as np

from heurika.bench.problem import PRECISION
from heurika.bench.sizing import budget_for, dimensions_for
from heurika.bench.suites.classic import FUNCTIONS
from heurika.core.optimizer import Optimizer

#: The sphere, Schwefel's 2.22 and Ackley's, on which a short run tells good progress from poor.
CASES = (FUNCTIONS[0], FUNCTIONS[1], FUNCTIONS[9]) * 4
#: The centre is nearer to an average start, which helps any algorithm, but by a smaller factor.
BIAS_FACTOR = 10
#: Without bias, the centre is the best of three places one time in three, and so in ten of twelve
#: cases less than one time in a thousand.
MOST_EXCEPTIONS = 2
GENERATIONS = 200


@dataclass(frozen=True)
class CentreBias:
    """The geometric mean of the errors with the optimum in each place.

    Attributes:
        cases: How many were run. They end as soon as it is plain that there is no bias.
        leads: In how many the error at the centre was under a tenth of both others.
    """

    centre: float
    shifted: float
    corner: float
    leads: int
    cases: int
    dimensions: int
    budget: int

    @property
    def biased(self) -> bool:
        return self.leads >= len(CASES) - MOST_EXCEPTIONS

    @property
    def finding(self) -> str:
        """What to say after the optimizer's name."""
        return (
            f"{'has a' if self.biased else 'shows no'} centre bias: its error is {self.centre:.2g} "
            f"with the optimum at the centre, {self.shifted:.2g} with it shifted, and "
            f"{self.corner:.2g} near a corner"
        )


def measure_bias(optimizer: Optimizer, seed: int = 0, budget: int | None = None) -> CentreBias:
    """Run the same functions with the optimum at the centre, shifted, and near a corner.

    >>> import heurika as hk
    >>> measure_bias(hk.PSO()).biased
    False
    """
    budget = budget or budget_for(optimizer, GENERATIONS)
    dimensions = dimensions_for(budget)
    rng = np.random.default_rng(seed)
    errors, leads = [], 0
    for function in CASES:
        sides = rng.choice([-1, 1], (2, dimensions))
        shifted, corner = sides * rng.uniform([[0.2], [0.8]], [[0.6], [0.9]], sides.shape)
        shared_seed = int(rng.integers(2**31))
        results = [
            function.problem(dimensions, place).solve(optimizer, budget=budget, seed=shared_seed)
            for place in (np.zeros(dimensions), shifted, corner)
        ]
        # Floats are densest at zero, so without a floor every converged run would favour it.
        errors.append([max(result.value, PRECISION) for result in results])
        leads += BIAS_FACTOR * errors[-1][0] < min(errors[-1][1:])
        if len(errors) - leads > MOST_EXCEPTIONS:
            break
    at_centre, off_centre, near_corner = np.exp(np.log(errors).mean(axis=0)).tolist()
    return CentreBias(at_centre, off_centre, near_corner, leads, len(errors), dimensions, budget)

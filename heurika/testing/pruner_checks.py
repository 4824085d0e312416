"""The checks of a pruner. The name of each is its title."""

from collections.abc import Callable

import numpy as np

from heurika.core.arrays import Floats, Indices
from heurika.optimizers.operators.halving import Pruner
from heurika.running.minimize import minimize
from heurika.testing.findings import Fault, prerequisite

STEPS = np.arange(1, 41)


@prerequisite
def stops_hopeless_trials_and_spares_the_best(tested: Pruner) -> None:
    if not (steps := _steps(tested, _parallel))[0] == len(STEPS) > min(steps):
        detail = "it stopped " + ("a trial that was ahead" if steps[0] < len(STEPS) else "none")
        raise Fault(detail, "return True to stop; lower losses are better, also under maximize")


def repeats_its_decisions(tested: Pruner) -> None:
    if (_steps(tested, _parallel) != _steps(tested, _parallel)).any():
        mend = "decide from the losses and the rivals alone, with no state and no random numbers"
        raise Fault("the same search was pruned in another way the second time", mend)


def copes_with_flat_or_diverging_curves(tested: Pruner) -> None:
    _steps(tested, lambda x: np.zeros(len(STEPS)))
    _steps(tested, lambda x: np.where(x * STEPS > 20, np.nan, _parallel(x)))


def _parallel(x: float) -> Floats:
    return x - 1 + 0.1 / STEPS


def _steps(pruner: Pruner, curve: Callable[[float], Floats]) -> Indices:
    """How far each trial gets, in the order of x. The lowest x comes last."""
    start = [[x] for x in (0.3, 0.2, *np.linspace(0.4, 1, 17), 0)]
    result = minimize(
        lambda x: (yield from curve(x[0])),
        [(0, 1)],
        optimizer="random",
        start=start,
        budget=len(start),
        pruner=pruner,
    )
    for error in result.history.errors.values():
        if error != "the objective returned nan":
            raise Fault(error, "rivals have NaN after their ends, and a report of NaN is 1e100")
    return result.history.steps[np.ravel(start).argsort()]

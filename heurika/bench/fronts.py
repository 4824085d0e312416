"""How good a front is, beside a problem's own. Both are scaled so that its own spans [0, 1]."""

import moocore
import numpy as np

from heurika.core.arrays import Floats, Indices

#: The reference point of the hypervolume, in each scaled objective.
REFERENCE = 1.1
#: How many points of a front are kept, to be drawn.
MOST_DRAWN = 150


def igd_plus_curve(values: Floats, reached: Indices, pareto: Floats) -> tuple[list[float], Floats]:
    """The IGD+ (Ishibuchi et al., 2015) after so many trials, and the last front.

    A trial that failed or was infeasible has infinite values.
    """
    front, curve, targets = values[:0], [], _scaled(pareto, pareto)
    for piece in np.split(values, reached)[:-1]:
        front = np.vstack([front, piece[np.isfinite(piece).all(axis=1)]])
        if len(front):
            front = moocore.filter_dominated(front)
        curve.append(moocore.igd_plus(_scaled(front, pareto), targets) if len(front) else np.inf)
    return curve, front


def hypervolume(front: Floats, pareto: Floats) -> float:
    """The volume that the front dominates, up to the reference point.

    >>> round(hypervolume(np.array([[1.0, 10.0]]), np.array([[0.0, 20.0], [2.0, 0.0]])), 9)
    0.36
    """
    if not len(front):
        return 0.0
    # The time of the exact method grows exponentially with the objectives.
    measure = moocore.hypervolume if front.shape[1] <= 5 else moocore.hv_approx
    return float(measure(_scaled(front, pareto), ref=np.full(front.shape[1], REFERENCE)))


def subsample(front: Floats) -> list[list[float]]:
    """A sample of a front, to six digits."""
    rows = np.random.default_rng(0).permutation(len(front))[:MOST_DRAWN]
    return [[float(f"{value:.6g}") for value in row] for row in np.asarray(front)[np.sort(rows)]]


def _scaled(values: Floats, pareto: Floats) -> Floats:
    spans = np.ptp(pareto, axis=0)
    return np.asarray((values - np.min(pareto, axis=0)) / np.where(spans > 0, spans, 1))

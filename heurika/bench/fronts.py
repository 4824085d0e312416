"""Scoring the front of a run with several objectives against a reference front."""

from collections.abc import Iterator

import moocore
import numpy as np

from heurika.core.arrays import Floats, Indices

#: The reference point of the hypervolume, in each scaled objective.
REFERENCE = 1.1
#: How many points of a front are kept, to be drawn.
MOST_DRAWN = 150


def fronts_after(values: Floats, reached: Indices) -> Iterator[Floats]:
    """The front after each of these numbers of trials. A failed or infeasible one is infinite."""
    front = values[:0]
    for piece in np.split(values, reached)[:-1]:
        front = np.vstack([front, piece[np.isfinite(piece).all(axis=1)]])
        front = moocore.filter_dominated(front) if len(front) else front
        yield front


def thinned(front: Floats, size: int | None, pareto: Floats | None = None) -> Floats:
    """At most so many of its points: each is the farthest, by IGD+, from those before it.

    Of the Pareto front, only the scale is used.

    >>> thinned(np.array([[0, 9], [1, 8], [4, 4], [5, 3.9], [9, 0]]), 3).tolist()
    [[4.0, 4.0], [0.0, 9.0], [9.0, 0.0]]
    """
    if size is None or len(front) <= size:
        return front
    columns = _scaled(front, front if pareto is None else pareto).T.copy()
    # So that a point far out, and barely better, is dominated.
    columns += columns.sum(axis=0) / 1000
    rows, gaps = [int(columns.max(axis=0).argmin())], np.full(len(front), np.inf)
    while len(rows) < size:
        worse_by = np.maximum(columns[:, rows[-1], None] - columns, 0)
        gaps = np.minimum(gaps, (worse_by**2).sum(axis=0))
        gaps[rows[-1]] = -1
        rows.append(int(np.argmax(gaps)))
    return front[rows]


def igd_plus(front: Floats, pareto: Floats) -> float:
    """The modified inverted generational distance of Ishibuchi et al. (2015)."""
    if not len(front):
        return np.inf
    return float(moocore.igd_plus(_scaled(front, pareto), _scaled(pareto, pareto)))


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
    """In units in which the Pareto front spans 0 to 1."""
    spans = np.ptp(pareto, axis=0)
    return np.asarray((values - np.min(pareto, axis=0)) / np.where(spans > 0, spans, 1))

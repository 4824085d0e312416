"""Each parameter's total Sobol index (Jansen, 1999), in a Gaussian process of a search's trials."""

import numpy as np
import pandas as pd
from scipy.stats.qmc import Sobol

from heurika.core.arrays import Floats
from heurika.core.errors import InputError
from heurika.core.losses import LARGEST_EXACT
from heurika.core.trials import Trials
from heurika.optimizers.bayes.search import features
from heurika.surrogates.solvers.gaussian_process import condition, learn

#: The process learns from so many trials, and is probed at so many points.
MOST_ROWS, PROBES, MOST_DIMENSIONS = 300, 2048, 100


def importance(trials: Trials) -> "pd.Series[float]":
    # These have a forecast for each pruned trial. The few that finish would all be good.
    space, values = trials.space, trials.signed_values.clip(-LARGEST_EXACT, LARGEST_EXACT)
    rows = np.flatnonzero(~np.isnan(values))
    if trials.directions[1:] or not 0 < space.dimensions <= MOST_DIMENSIONS:
        raise InputError(f"importance is for one objective, and 1 to {MOST_DIMENSIONS} dimensions")
    if len(rows) < (least := space.dimensions + 5) or not np.ptp(values[rows]):
        raise InputError(f"importance needs {least} trials that did not fail, not all of one value")
    X = features(space, trials.codes_of(rows))
    chosen = _spread_out(X, min(len(X), MOST_ROWS))
    X, y = X[chosen], values[rows[chosen]] / np.ptp(values[rows])
    learnt = learn(X, y)
    model = condition(X, y, learnt.kernel, learnt.noise)

    def predict(points: Floats) -> Floats:
        return model.predict(features(space, space.resolve(points)))[0]

    points, others = np.hsplit(2 * Sobol(2 * space.dimensions, seed=0).random(PROBES) - 1, 2)
    before, changes = predict(points), pd.Series(name="importance", dtype=float)
    for name, _, coordinates, _ in space.varying:
        moved = points.copy()
        moved[:, coordinates] = others[:, coordinates]
        changes[name] = np.mean((predict(moved) - before) ** 2) + 1e-300
    errors = model.coefficients / model.left_out_precisions
    changes.attrs["r2"] = float(1 - np.mean(errors**2) / y.var())
    return changes.sort_values(ascending=False) / changes.sum()


def _spread_out(X: Floats, count: int) -> list[int]:
    """Rows that are each the farthest from those before, since most trials crowd round the best."""
    squares, distances, rows = (X * X).sum(axis=1), np.full(len(X), np.inf), [len(X) - 1]
    while len(rows) < count:
        distances = np.minimum(distances, squares + squares[rows[-1]] - 2 * (X @ X[rows[-1]]))
        distances[rows[-1]] = -np.inf
        rows.append(int(distances.argmax()))
    return rows

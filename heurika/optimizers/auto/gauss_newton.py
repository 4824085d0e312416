"""Restarted Gauss-Newton descents, for a function that returns residuals: a stage of `auto`."""

import itertools
from contextlib import suppress
from functools import partial

import numpy as np

from heurika.core.arrays import Floats, Indices
from heurika.core.optimizer import Optimizer
from heurika.core.parameters import Real
from heurika.core.residuals import LEAST_UNITS, SLOPE_SPACING, rounding_unit, typical_sizes
from heurika.core.space import Space
from heurika.core.task import Search, Task
from heurika.optimizers.operators.descents import SQP, OverReals, side_by_side
from heurika.optimizers.operators.own_loop import Evaluate, as_generator

#: The trials a dimension that make a few descents.
FIT_TRIALS = 100
#: Bounds are often far too wide, so every other sample is drawn up to so many decades nearer to 0.
DECADES = 5
#: To miss a constraint by the spread of its values weighs so many times the residuals.
PENALTY = 1e3
#: The relative step of a difference, once repeats have shown that there is noise.
NOISY_SPACING = 0.02


class GaussNewton(Optimizer):
    """Descents over the reals, by scipy's trust-region reflective method (Branch et al., 1999)."""

    name = "gauss-newton"

    def search(self, task: Task) -> Search:
        # Workers get several descents at once, if the budget lets each come to its end.
        count = min(task.batch_size, task.budget // FIT_TRIALS) // task.dimensions or 1
        return side_by_side(task, [_restarts(task, polishes=not n) for n in range(count)])


def _restarts(task: Task, polishes: bool) -> Search:
    """Descend from the best of one sample after another and, to polish it, from a new best."""
    trials, rng, zero, lowest = task.trials, task.rng, _zero(task.space), np.inf
    for turn in itertools.count():
        before, lowest = lowest, trials.losses[trials.best]
        if polishes and lowest < (1 - 1e-6) * before:
            point = task.initial(1)[0] if task.starts and not turn else trials.best_point
        else:
            points = rng.uniform(-1, 1, (3 * task.dimensions, task.dimensions))
            decades = DECADES * rng.random((len(points), 1)) * rng.uniform(0.5, 1, points.shape)
            drawn_in = zero + (points - zero) / 10**decades
            yield (points := np.where(np.isnan(zero) | (turn % 2 == 1), points, drawn_in))
            point = points[trials.signed_values[task.last_trials].argsort()[0]].copy()
        yield from as_generator(partial(_descend, task, point, turn, 0))
        last = task.last_trials[-1]
        if trials.violations[last] and trials.values[last] < trials.losses[trials.best]:
            yield from as_generator(partial(_descend, task, point, turn, PENALTY))
            yield from task.run(SQP(), 10 * task.dimensions, point)  # to step onto them
    return None


def _descend(task: Task, point: Floats, turn: int, penalty: float, evaluate: Evaluate) -> None:
    """Move the point downhill, in place."""
    from scipy.optimize import least_squares

    trials = task.trials
    evaluate(point[None])
    if (first := trials.residuals.get(task.last_trials[0])) is None:
        return
    spreads = np.nanstd(np.c_[trials.inequalities, trials.equalities], axis=0) if penalty else 1
    weights = penalty * np.linalg.norm(first) / np.where(spreads, spreads, 1)
    # Rounded residuals need wide differences, and each scaling stalls on some fits.
    spacing = NOISY_SPACING if trials.log.confirmations else SLOPE_SPACING * (1, 1, 1000)[turn % 3]
    scale = "jac" if turn % 4 < 2 else 1

    def outputs(rows: Indices) -> Floats:
        """The residuals, and then the penalties."""
        failed = np.full(len(first), np.nan)
        found = [r if len(r := trials.residuals.get(t, ())) == len(first) else failed for t in rows]
        misses = np.c_[trials.inequalities[rows].clip(0), trials.equalities[rows]]
        return np.hstack([found, weights * misses])

    def residuals(x: Floats) -> Floats:
        # Where nothing has a slope, scipy's steps are NaN. That ends the descent.
        return np.append(function(np.asarray_chkfinite(x) + origin), 0 * x)

    def jacobian(x: Floats) -> Floats:
        point[function.real] = (x + origin).clip(-1, 1)
        steps = widening * _spacings(task, point, spacing)[function.real]
        slopes = function.jacobian(x + origin, steps)
        changes, widest = slopes[: len(first)] * steps, NOISY_SPACING / spacing
        units = np.abs(changes).max(axis=0) / rounding_unit(changes)
        if (short := (units < 2 * LEAST_UNITS) & (widening < widest)).any():
            widening[short] = (widening * 8 * LEAST_UNITS / units.clip(0.5))[short].clip(max=widest)
            return jacobian(x)
        # Without full rank scipy never takes the whole Gauss-Newton step, so add a slight ridge.
        return np.vstack([slopes, 1e-10 * np.abs(slopes).max() * np.eye(len(x))])

    function = OverReals(task, point, evaluate, outputs)
    widening = np.ones(len(function.start))  # of each difference, so that it outgrows rounding
    # scipy's first region is as large as the start is far from the origin.
    origin = np.nan_to_num(_zero(task.space))[function.real]
    x, bounds = function.start - origin, (-1 - origin, 1 - origin)
    with suppress(ValueError), np.errstate(all="ignore"):  # as on an overflow
        least_squares(residuals, x, jacobian, bounds, x_scale=scale, xtol=1e-12, gtol=None)


def _spacings(task: Task, point: Floats, spacing: float) -> Floats:
    """In the cube. They are of random lengths, so that their errors are independent."""
    codes = task.space.resolve(point[None])
    shifts = np.outer([-spacing, spacing], np.nan_to_num(typical_sizes(task.space, codes[0])))
    steps = np.ptp(task.space.locate(codes + shifts), axis=0) / 2  # 0 for a mixture
    return np.where(steps, steps, spacing) * task.rng.uniform(0.5, 1.5, len(point))


def _zero(space: Space) -> Floats:
    """Where 0 is in the cube, for each linear range that holds it or nearly; NaN for the rest."""
    linear = [r if isinstance(r, Real) and not r.log else None for r in space.free.values()]
    zero = np.array([(r.low + r.high) / (r.low - r.high) if r else np.nan for r in linear])
    return np.where(np.abs(zero) < 1.2, zero.clip(-1, 1), np.nan)

"""Restarted Gauss-Newton descents, for a function that returns residuals: a stage of `auto`."""

import itertools
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np

from heurika.core.arrays import Floats, Indices
from heurika.core.optimizer import Optimizer
from heurika.core.parameters import Real
from heurika.core.residuals import LEAST_UNITS, SLOPE_SPACING, rounding_unit, typical_sizes
from heurika.core.space import Space
from heurika.core.task import Search, Task
from heurika.optimizers.operators.descents import OverReals, as_inequalities, side_by_side
from heurika.optimizers.operators.own_loop import Evaluate, as_generator

#: The trials a dimension that make a few descents.
FIT_TRIALS = 100
#: Bounds are often far too wide, so every other sample is drawn up to so many decades nearer to 0.
DECADES = 5
#: Under constraints: the first damping, beside slopes of 1, and the steps that a descent may try.
DAMPING, MOST_STEPS = 0.03, 30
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
        yield from as_generator(partial(_descend, task, point, turn))
    return None


def _descend(task: Task, point: Floats, turn: int, evaluate: Evaluate) -> None:
    """Move the point downhill in place, and then onto the constraints if it ends beyond them."""
    from scipy.optimize import least_squares

    trials = task.trials
    evaluate(point[None])
    if (first := trials.residuals.get(task.last_trials[0])) is None:
        return
    # Rounded residuals need wide differences, and each scaling stalls on some fits.
    spacing = NOISY_SPACING if trials.log.confirmations else SLOPE_SPACING * (1, 1, 1000)[turn % 3]
    scale = "jac" if turn % 4 < 2 else 1

    def outputs(rows: Indices) -> Floats:
        """The residuals, and then the constraints."""
        failed = np.full(len(first), np.nan)
        found = [r if len(r := trials.residuals.get(t, ())) == len(first) else failed for t in rows]
        return np.hstack([found, as_inequalities(task, rows)])

    def residuals(x: Floats) -> Floats:
        # Where nothing has a slope, scipy's steps are NaN. That ends the descent.
        return np.append(function(np.asarray_chkfinite(x) + origin)[: len(first)], 0 * x)

    def differences(x: Floats) -> Floats:
        point[function.real] = x.clip(-1, 1)
        steps = widening * _spacings(task, point, spacing)[function.real]
        slopes = function.jacobian(x, steps)
        changes, widest = slopes[: len(first)] * steps, NOISY_SPACING / spacing
        units = (np.abs(changes).max(axis=0) / rounding_unit(changes.T)).clip(0.5)
        if not slopes[len(first) :][function(x)[len(first) :] > 0].any(axis=1).all():
            units[:] = 0  # a broken constraint shows no slope, so take the widest differences
        if (short := (units < 2 * LEAST_UNITS) & (widening < widest)).any():
            widening[short] = (widening * 8 * LEAST_UNITS / units)[short].clip(max=widest)
            return differences(x)
        return slopes

    def jacobian(x: Floats) -> Floats:
        slopes = differences(x + origin)[: len(first)]
        # Without full rank scipy never takes the whole Gauss-Newton step, so add a slight ridge.
        return np.vstack([slopes, 1e-10 * np.abs(slopes).max() * np.eye(len(x))])

    function = OverReals(task, point, evaluate, outputs)
    widening = np.ones(len(function.start))  # of each difference, so that it outgrows rounding
    # scipy's first region is as large as the start is far from the origin.
    origin = np.nan_to_num(_zero(task.space))[function.real]
    x, bounds = function.start - origin, (-1 - origin, 1 - origin)
    with suppress(ValueError, RuntimeError), np.errstate(all="ignore"):  # as on an overflow
        end = least_squares(residuals, x, jacobian, bounds, x_scale=scale, xtol=1e-12, gtol=None)
        if trials.violations.any() and 2 * end.cost < (1 - 1e-6) * trials.losses[trials.best]:
            _meet_constraints(function, differences, end.x + origin, len(first))


def _meet_constraints(
    function: OverReals, jacobian: Callable[[Floats], Floats], x: Floats, count: int
) -> None:
    """Levenberg-Marquardt steps under the linearized constraints, judged by Powell's (1978) merit.

    The outputs are ``count`` residuals, and then what must not exceed 0.
    """
    here, slopes, prices, damping = function(x), jacobian(x), np.zeros(1), DAMPING
    for _ in range(MOST_STEPS):
        step, multipliers = _constrained_step(x, here, slopes, count, damping)
        prices = np.maximum(2 * multipliers, prices / 2 + multipliers)
        there = function(moved := (x + step).clip(-1, 1))
        old, new = (y[:count] @ y[:count] / 2 + prices @ y[count:].clip(0) for y in (here, there))
        if abs(new - old) < 1e-5 * old and there[count:].max() <= 0:
            return
        if new < old:
            x, here, slopes, damping = moved, there, jacobian(moved), damping / 2
        elif (damping := max(4 * damping, DAMPING)) > 1e3:
            return


def _constrained_step(
    x: Floats, outputs: Floats, slopes: Floats, count: int, damping: float
) -> tuple[Floats, Floats]:
    """The step and its Lagrange multipliers, by Lawson and Hanson's least-distance method."""
    from scipy.optimize import nnls

    norms = np.linalg.norm(slopes[:count], axis=0)
    norms[norms == 0] = norms.max()
    steepness = np.linalg.norm(slopes[count:] / norms, axis=1)
    weights = np.r_[1 / np.where(steepness, steepness, np.inf), norms, norms]
    rows = weights[:, None] * np.r_[slopes[count:], np.eye(len(x)), -np.eye(len(x))] / norms
    # A curved constraint is neared from outside, so the aim is a little beyond it.
    excess = weights * np.r_[1.01 * outputs[count:], x - 1, -1 - x]
    size = max(np.linalg.norm(outputs[:count]), excess.max())
    q, r = np.linalg.qr(np.r_[slopes[:count] / norms, damping * np.eye(len(x))])
    free = -np.linalg.solve(r, outputs[:count] @ q[:count]) / size
    # One more unknown relaxes the constraints at a high price, in case they cannot all be met.
    normals, relaxation = np.linalg.solve(r.T, rows.T), np.full(len(rows), 1e-5)
    system = np.vstack([normals, relaxation, excess / size + rows @ free + 1e-9])
    duals, distance = nnls(system, np.eye(len(system))[-1])
    duals *= size / distance**2
    step = size * free - np.linalg.solve(r, normals @ duals)
    return step / norms, (weights * duals)[: len(steepness)]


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

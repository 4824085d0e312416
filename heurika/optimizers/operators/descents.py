"""Going downhill on finite differences: by BFGS or, under constraints, by SQP.

BFGS keeps its inverse Hessian as ``axes.T @ axes``, and takes differences along those axes. The
curvature along each is about 1, so one spacing suits them all, however narrow the valley.
"""

import itertools
import math
from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Generator
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache, partial
from typing import TypeAlias

import numpy as np
from pydantic import Field

from heurika.core.arrays import Floats, Indices, Mask
from heurika.core.losses import FAILED, INFEASIBLE, LARGEST_EXACT
from heurika.core.optimizer import Optimizer
from heurika.core.outcomes import EQUALITY_TOLERANCE
from heurika.core.space import Space
from heurika.core.task import Search, Task
from heurika.optimizers.operators.bounds import bin_widths, from_cube, to_cube
from heurika.optimizers.operators.moves import plain_coordinates
from heurika.optimizers.operators.own_loop import Evaluate, as_generator

#: It yields points, and returns the best that it reached, with its loss.
Descent: TypeAlias = Generator[Floats, Floats, tuple[Floats, float]]
Line: TypeAlias = list[tuple[float, float]]

#: A run gives up if it is behind the best trial by this many times what it may still gain.
HOPELESS = 30
#: How often a failed line search is blamed on coarse values, such as float32, and tried again.
RETRIES = 2
#: A line search ends this near its lowest point. A value is cheap beside a gradient.
ACCURACY = 0.2
MOST_TRIES = 10
#: The spacings of SQP's differences, in the cube: for exact values, rounded ones and noisy ones.
FINE, COARSE, WIDE = 1e-7, 1e-3, 0.05
#: How far inside each constraint to aim, in the cube, since the last steps may end just outside.
MARGIN = 1e-11
ITERATIONS, REPAIR_ITERATIONS = 60, 10
#: Values that look coarser than this many digits are taken to be round by nature, as counts are.
FEWEST_DIGITS = 4


def descend(task: Task, start: Floats, loss: float) -> Descent:
    """Move the real coordinates of an evaluated point until it converges or meets a constraint.

    >>> import heurika as hk
    >>> class Downhill(hk.Optimizer):
    ...     def search(self, task):
    ...         (loss,) = yield (start := task.initial(1))
    ...         yield from descend(task, start[0], loss)
    >>> hk.minimize(lambda x: (x[0] - 3) ** 2, [(0, 9)], optimizer=Downhill(), seed=0).value < 1e-9
    True
    """
    real = smooth_coordinates(task.space)
    if loss >= INFEASIBLE or not 0 < real.sum() < task.remaining:
        return start, loss
    if np.abs(start[real]).max() > 1 - 1e-6:  # on a face, `to_cube` hides the slope
        start = np.where(real, start.clip(-0.999, 0.999), start)
        (loss,) = (yield start[None]).tolist()
    point, axes = from_cube(start), np.eye(len(start))[real]
    step_sizes = min(task.batch_size, len(axes), 16)  # tried in parallel
    spacing, finest, retries = 1e-6, 0.0, RETRIES
    previous: tuple[Floats, Floats] | None = None  # the last step, and the gradient before it
    gains: deque[float] = deque(maxlen=4)
    while (gradient := (yield from _gradient(point, loss, spacing, axes))) is not None:
        length = 0.0
        if np.abs(gradient).max() > 1e-140:  # its square must not underflow
            if previous:
                axes, gradient = bfgs_update(axes, gradient, *previous)
            elif not gains:  # the first step is a quarter of the cube
                scale = math.sqrt(0.5 / math.hypot(*(gradient @ axes)))
                axes, gradient, spacing = scale * axes, scale * gradient, spacing / scale
            direction, slope = -gradient @ axes, -float(gradient @ gradient)
            length, lower = yield from line_search(point, direction, loss, slope, step_sizes)
        widest = 0.01 / float(np.abs(axes).max())
        if not length:
            if not retries or spacing >= widest:
                break
            spacing = finest = min(1000 * spacing, widest)
            previous, retries = None, retries - 1
            continue
        point, previous = point + length * direction, (-length * gradient, gradient)
        gains.append(loss - lower)
        loss = lower
        rounding = 7e-8 * math.sqrt(abs(loss))  # below this, a difference is rounding error
        spacing = min(max(1e-5 * math.sqrt(gains[-1]), rounding, finest), widest)
        stalled = len(gains) == gains.maxlen and is_hopeless(task, loss, sum(gains))
        if stalled or length * np.abs(direction).max() < 1e-14:
            break
    return to_cube(point), loss


def is_hopeless(task: Task, loss: float, scope: float) -> bool:
    """Whether a run that is at this loss, and varies by about ``scope``, should give up.

    >>> import heurika as hk
    >>> task = Task(hk.minimize(sum, [(0, 9)], start=[[1]], budget=1).history, 9, None)
    >>> is_hopeless(task, loss=5, scope=0.1), is_hopeless(task, loss=5, scope=1)
    (True, False)
    """
    behind = loss - task.trials.losses[task.trials.best]
    return bool(HOPELESS * scope <= behind + 3e-12 * abs(loss))  # the last is for rounding


def smooth_coordinates(space: Space) -> Mask:
    """The coordinates along which there is a gradient: of reals and mixtures that have no step.

    >>> smooth_coordinates(Space({"rate": (0, 1), "depth": [2, 4]})).tolist()
    [True, False]
    """
    return np.asarray(plain_coordinates(space) & (bin_widths(space) == 0))


def bfgs_update(
    axes: Floats, gradient: Floats, step: Floats, old_gradient: Floats
) -> tuple[Floats, Floats]:
    """New axes, and the gradient along them, after a step that is given in units of the old axes.

    This is the product form of BFGS. If the axes prove too short they all grow first, since BFGS
    is slow to mend that by itself.
    """
    change = gradient - old_gradient
    size, curvature = float(step @ step), float(step @ change)
    if not 0 < 1e-12 * size < curvature < 1e24 * size:  # beyond that, an axis would round to 0
        return axes, gradient
    growth = math.sqrt(min(max(size / curvature, 1), 100))
    turn = step / (math.sqrt(size) * math.sqrt(curvature)) - growth * change / curvature
    axes = growth * axes + turn[:, None] * (step @ axes)
    return axes, growth * gradient + turn * (step @ gradient)


def _gradient(
    point: Floats, loss: float, spacing: float, axes: Floats
) -> Generator[Floats, Floats, Floats | None]:
    """One-sided differences along the axes; None if a constraint or failures are in the way."""
    probes = yield to_cube(point + spacing * axes)
    gradient: Floats = (np.minimum(probes, INFEASIBLE) - loss) / spacing
    for other in (-spacing, 2 * spacing, -2 * spacing):
        if probes.max() < FAILED:
            break
        failed, probes = probes == FAILED, probes.copy()
        probes[failed] = yield to_cube(point + other * axes[failed])
        gradient[failed] = (np.minimum(probes[failed], INFEASIBLE) - loss) / other
    return gradient if max(probes.max(), loss) < INFEASIBLE else None


def line_search(
    origin: Floats, direction: Floats, loss: float, slope: float, batch_size: int = 1
) -> Generator[Floats, Floats, tuple[float, float]]:
    """The best step size along ``direction``, with its loss; 0 if none was better.

    ``slope`` is the derivative at the origin. ``batch_size`` step sizes are tried in parallel.
    """
    longest = 1 / float(np.abs(direction).max())
    step = min(1.0, longest)
    factors = [2.0 ** ((-1) ** k * ((k + 1) // 2)) for k in range(batch_size)]  # 1, 1/2, 2, 1/4
    line = [(0.0, loss)]
    for _ in range(MOST_TRIES):
        tried = {known for known, _ in line}
        steps = sorted({min(step * factor, longest) for factor in factors} - tried)
        if not steps:
            break
        losses = yield to_cube(origin + np.array(steps)[:, None] * direction)
        line = sorted([*line, *zip(steps, losses.tolist(), strict=True)])
        lowest = min(range(len(line)), key=lambda position: line[position][1])
        step = next_step(line, lowest, slope)
        if lowest:
            best = line[lowest][0]
            step = min(step, 5 * best, longest)
            if abs(step - best) < ACCURACY * best:
                break
    return min(line, key=lambda found: found[1])


def next_step(line: Line, lowest: int, slope: float) -> float:
    """The bottom of the parabola round the lowest point; infinity if it has none.

    >>> next_step([(0.0, 9.0), (1.0, 4.0), (4.0, 1.0)], lowest=2, slope=-6.0)
    3.0
    """
    if lowest == 0 or len(line) == 2:  # the slope at 0 stands in for a third point
        (_, start), (step, loss) = line[:2]
        excess = loss - start - slope * step
        return step * max(-slope * step / (2 * excess), 0.05) if excess > 0 else math.inf
    middle = min(lowest, len(line) - 2)
    (a, loss_a), (b, loss_b), (c, loss_c) = line[middle - 1 : middle + 2]
    before, after = (loss_b - loss_a) / (b - a), (loss_c - loss_b) / (c - b)
    return (a + b) / 2 - before * (c - a) / (2 * (after - before)) if after > before else math.inf


class Descents(Optimizer):
    """Local searches over the real parameters: one from the start, and more if there is a quota.

    >>> import heurika as hk
    >>> class Downhill(Descents):
    ...     descent = staticmethod(descend)
    >>> hk.minimize(lambda x: (x[0] - 3) ** 2, [(0, 9)], optimizer=Downhill()).value < 1e-9
    True
    """

    quota: int = Field(0, ge=0, description="Begin more descents until so many trials are spent.")

    @abstractmethod
    def descent(self, task: Task, start: Floats, loss: float) -> Generator[Floats, Floats, object]:
        """Go downhill from the best of the last batch."""

    def starts(self, task: Task, turn: int) -> Floats:
        """Lower points tend to lie in deeper basins, so fresh starts are picked from a sample."""
        return task.initial(4 * task.dimensions if self.quota else 1)

    def search(self, task: Task) -> Search:
        if not 0 < smooth_coordinates(task.space).sum() < task.remaining:
            return "no gradient can be had"
        for turn in itertools.count():
            losses = yield (starts := self.starts(task, turn))
            yield from self.descent(task, starts[losses.argmin()], float(losses.min()))
            if task.budget - task.remaining >= self.quota:
                break
        return "every descent has ended"


def side_by_side(task: Task, searches: list[Search]) -> Search:
    """Run searches in step, with their batches joined into one, until all have ended.

    >>> from heurika.testing import make_task
    >>> task = make_task([(0, 1)])
    >>> next(side_by_side(task, [QuasiNewton().search(task) for _ in range(3)])).shape
    (3, 1)
    """
    if len(searches) == 1:
        return (yield from searches[0])
    asked = {each: points for each in searches if (points := next(each, None)) is not None}
    while asked:
        losses = yield np.concatenate(list(asked.values()))
        answered, asked, rows = asked, {}, task.last_trials
        for search, points in answered.items():
            task.last_trials, rows = rows[: len(points)], rows[len(points) :]
            with suppress(StopIteration):
                asked[search] = search.send(losses[: len(points)])
            losses = losses[len(points) :]
    return "every descent has ended"


class QuasiNewton(Descents):
    """BFGS descents over the real parameters, as many in parallel as it takes to fill a batch.

    >>> import heurika as hk
    >>> hk.minimize(lambda x: (x[0] - 3) ** 2, [(0, 9)], optimizer=QuasiNewton()).value < 1e-9
    True
    """

    name = "quasi-newton"

    def descent(self, task: Task, start: Floats, loss: float) -> Descent:
        return descend(task, start, loss)

    def search(self, task: Task) -> Search:
        parallel = task.batch_size // max(int(smooth_coordinates(task.space).sum()), 1) or 1
        return side_by_side(task, [Descents.search(self, task) for _ in range(parallel)])


class SQP(Descents):
    """Sequential quadratic programming over the real parameters, by scipy's SLSQP (Kraft, 1988).

    It reads the value of each constraint, and so can step onto an equality, which the losses show
    only once it has been hit. Further descents begin by turns near the best trial and anywhere.

    >>> import heurika as hk
    >>> circle = {"equalities": [lambda x: x @ x - 2], "start": [[0, -1]]}
    >>> hk.minimize(sum, [(-2, 2)] * 2, optimizer=SQP(), **circle).params.round(2).tolist()
    [-1.0, -1.0]
    """

    name = "sqp"

    def descent(self, task: Task, start: Floats, loss: float) -> Search:
        return as_generator(partial(_descend_by_slsqp, task, start))

    def starts(self, task: Task, turn: int) -> Floats:
        if turn % 2 == 0:
            return task.initial(1)
        hop = task.rng.normal(0, 0.5 * 10 ** -task.rng.random(), (1, task.dimensions))
        return (task.trials.best_point + hop).clip(-1, 1)


class OverReals:
    """Outputs as a function of the real coordinates alone, with its Jacobian, for scipy's solvers.

    ``start`` is the last batch. ``read`` gives a row of outputs for each of some trials, with NaN
    for a failure.

    >>> from heurika.testing import make_task
    >>> function = OverReals(make_task([(0, 1)]), np.array([0.5]), None, lambda _: np.ones((1, 2)))
    >>> function(function.start).tolist()
    [1.0, 1.0]
    """

    def __init__(
        self, task: Task, start: Floats, evaluate: Evaluate, read: Callable[[Indices], Floats]
    ) -> None:
        self._task, self._point, self._evaluate, self._read = task, start, evaluate, read
        self.real = smooth_coordinates(task.space)
        self.start = self._latest = start[self.real]
        self._outputs = read(task.last_trials).ravel()

    def __call__(self, x: Floats) -> Floats:
        if not np.array_equal(x, self._latest):
            self._latest, self._outputs = x.copy(), self._measure(x[None])[0]
        return self._outputs

    def points(self, reals: Floats) -> Floats:
        """Whole points, with the other coordinates as in the start."""
        points = np.tile(self._point, (len(reals), 1))
        points[:, self.real] = np.nan_to_num(reals).clip(-1, 1)
        return points

    def jacobian(self, x: Floats, spacings: Floats | float) -> Floats:
        """A row for each output. A difference that fails is tried again at another spacing."""
        here = self(x)
        slopes = np.full((len(x), len(here)), np.nan)
        for multiple in (1, 2, 3):
            if (missing := np.isnan(slopes).any(axis=1)).any():
                steps = np.copysign(multiple * spacings, -x)  # away from the nearer face
                found = self._measure(x + np.diag(steps)[missing])
                slopes[missing] = (found - here) / steps[missing, None]
        return np.asarray(np.nan_to_num(slopes.T))

    def _measure(self, reals: Floats) -> Floats:
        self._evaluate(self.points(reals))
        return self._read(self._task.last_trials)


def as_inequalities(task: Task, rows: Indices) -> Floats:
    """For each of some trials, all that must not exceed 0. An equality is a thin slab.

    >>> import heurika as hk
    >>> run = hk.minimize(sum, [(0, 9)], equalities=["x[0] == 2"], start=[[3]], budget=1)
    >>> as_inequalities(Task(run.history, 9, None), np.array([0])).tolist()
    [[0.9999, -1.0001]]
    """
    equalities = task.trials.equalities[rows]
    sides = np.c_[equalities, -equalities] - EQUALITY_TOLERANCE
    return np.hstack([task.trials.inequalities[rows], sides])


def _descend_by_slsqp(task: Task, start: Floats, evaluate: Evaluate) -> None:
    from scipy.optimize import minimize

    def outputs(rows: Indices) -> Floats:
        """The value, and then what must not exceed 0."""
        values = task.trials.signed_values[rows].clip(-LARGEST_EXACT, LARGEST_EXACT)
        return np.column_stack([values, as_inequalities(task, rows)])

    function = OverReals(task, start, evaluate, outputs)
    jacobian = lru_cache(4)(lambda x, spacing: function.jacobian(np.array(x), spacing))
    if not np.isfinite(first := function(function.start)).all():
        return
    key = tuple(function.start)
    fine, coarse = jacobian(key, FINE), jacobian(key, COARSE)
    # SLSQP takes the first curvature to be 1, so each output is scaled to a slope of 1.
    scales: Floats = np.linalg.norm(coarse, axis=1)
    # Only noise has slopes that grow as the spacing shrinks.
    noisy = np.linalg.norm(fine, axis=1) > 100 * scales
    exact = np.linalg.norm(fine - coarse, axis=1) <= scales / 4
    spacing = FINE if (exact | noisy).all() else COARSE
    if noisy.any():
        scales[noisy] = np.linalg.norm(jacobian(key, WIDE)[noisy], axis=1)
    scales[scales == 0] = 1

    def scaled(x: Floats) -> Floats:
        return np.where(np.isfinite(found := function(x)), found, first + 10 * scales) / scales

    def gradients(x: Floats) -> Floats:
        wide = jacobian(tuple(x), WIDE) if noisy.any() else 0
        return np.where(noisy[:, None], wide, jacobian(tuple(x), spacing)) / scales[:, None]

    def slsqp(x: Floats, weight: float, iterations: int) -> Floats:
        limits = {"fun": lambda x: -scaled(x)[1:] - MARGIN, "jac": lambda x: -gradients(x)[1:]}
        return np.asarray(
            minimize(
                lambda x: weight * scaled(x)[0],
                x,
                jac=lambda x: weight * gradients(x)[0],
                method="SLSQP",
                bounds=[(-1, 1)] * len(x),
                constraints={"type": "ineq", **limits},
                options={"ftol": 1e-13, "maxiter": iterations},
            ).x
        )

    end = slsqp(function.start, 1, ITERATIONS)
    if (scaled(end)[1:] > 0).any():  # kinks or rounding kept it from settling, so only repair it
        slsqp(end, 0, REPAIR_ITERATIONS)


def resolution(values: Floats) -> Floats:
    """The unit of each value's last digit, judged by the digits that the first few values use.

    >>> resolution(np.array([12.34, 0.5, 0.001234])).round(9).tolist()
    [0.01, 0.0001, 1e-06]
    >>> resolution(np.array([123.45, 15.5, 20.01])).round(9).tolist()
    [0.01, 0.01, 0.01]
    """
    sizes = np.abs(values)
    shown = [Decimal(repr(size)).normalize().as_tuple() for size in sizes[:8].tolist()]
    digits = max(FEWEST_DIGITS, *(len(number.digits) for number in shown))
    finest = 10.0 ** min(int(number.exponent) for number in shown)
    if digits > 9:
        single = sizes.max() < 1e38 and (sizes.astype(np.float32) == sizes).all()
        return sizes * (1e-7 if single else max(10.0 ** (1 - digits), 2e-16))
    leading = 10 ** np.floor(np.log10(np.maximum(sizes, 1e-200)))
    units = np.maximum(leading * 10.0 ** (1 - digits), finest)
    return np.asarray(np.minimum(units, leading * 10.0 ** (1 - FEWEST_DIGITS)))

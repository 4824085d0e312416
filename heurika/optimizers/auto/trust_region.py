"""Going downhill by quadratic models of the trials: a stage of `auto`."""

import numpy as np

from heurika.core.arrays import Floats
from heurika.core.losses import INFEASIBLE
from heurika.core.task import Search, Task
from heurika.optimizers.operators.descents import Descents, is_hopeless

#: Past this many dimensions, a model takes milliseconds to fit and learns more slowly than BFGS.
MOST_DIMENSIONS = 20
#: How many of the trials that came before it a first descent learns from.
INHERITED = 100
#: What the region is scaled by after a step that gained as promised, and after one that did not.
GROWTH, SHRINKAGE = 2.2, 0.8
#: And after one that shows the lowest point to be close to the centre.
ARRIVAL = 0.5
FIRST_RADIUS = 0.4
#: Prior variances, beside 1 for an entry of the Hessian: of a slope, of a change in all the
#: curvatures alike, and of what a quadratic misses at the edge of the region.
SLOPE, BOWL, MISFIT = 1e4, 1e4, 1e-3
#: The share of the way to the shape of the model's contours that the region goes at each step.
RESHAPING = 0.2


class TrustRegion(Descents):
    """Step to the lowest point of a quadratic model, within a region where it has been right.

    As in Powell's NEWUOA, every trial adds to the model. None is a small difference, so it suits
    rounded values, and a budget that would pay for only a few gradients.
    """

    name = "trust-region"

    def descent(self, task: Task, start: Floats, loss: float) -> Search:
        trials, n, model = task.trials, task.dimensions, QuadraticModel(start, loss)
        known = task.last_trials if self.quota else np.arange(len(trials))[-INHERITED:]
        model.add(trials.points_of(known), trials.losses[known])
        stalled = False
        while model.loss < INFEASIBLE and model.radius > 1e-11:
            model.fit()
            step, promise = model.lowest()
            gap, covered = model.widest_gap()
            if covered and is_hopeless(task, model.loss, model.variation):
                break
            # A step that failed is blamed on the region only if the trials surround its centre.
            exploring = (stalled and not covered) or not promise > 0 or model.size <= n
            # The rest of a batch learns what lies round the place that the step leads to.
            spare = step + task.rng.normal(0, n**-0.5, (task.batch_size - 1, n))
            steps = np.vstack([model.along(gap) if exploring else step, spare])
            points, before = (model.centre + steps @ model.axes).clip(-1, 1), model.loss
            losses = yield points
            model.add(points, losses)
            if losses.min() < before:
                model.centre, model.loss = points[losses.argmin()], float(losses.min())

            gain, length = before - float(losses[0]), float(np.linalg.norm(step))
            stalled = not exploring and (gain < 0.1 * promise or length < 0.1)
            blocked = losses[0] >= INFEASIBLE or (exploring and abs(steps[0] @ gap) < 0.2)
            if task.batch_size >= 4:  # half way to the length that did best
                best = np.linalg.norm(steps[losses.argmin()]) if model.loss < before else 0.25
                model.reshape(max(float(best), 0.01) ** 0.5)
            elif covered and length < 1e-3:
                model.reshape(ARRIVAL**3)
            elif stalled and gain > 0.5 * promise:
                model.reshape(ARRIVAL)
            elif blocked or (covered and (stalled or exploring)):
                model.reshape(SHRINKAGE)
            else:
                as_promised = not exploring and gain > 0.6 * promise and length > 0.9
                model.reshape(GROWTH if as_promised else 1)
        return None


class QuadraticModel:
    """The region is ``centre + step @ axes`` for steps of length up to 1, the model's own units.

    Each fit is the least change of the Hessian that explains the nearest trials, with more misfit
    allowed to those farther away.
    """

    def __init__(self, centre: Floats, loss: float) -> None:
        n = len(centre)
        self.centre, self.loss = centre, loss
        self.axes, self.hessian = FIRST_RADIUS * np.eye(n), np.zeros((n, n))
        self._points, self._losses = np.empty((0, n)), np.empty(0)
        self._memory = min((n + 1) * (n + 2), 12 * n) + 2

    @property
    def size(self) -> int:
        """How many trials it holds."""
        return len(self._losses)

    @property
    def radius(self) -> float:
        """About how far the region reaches, in the cube."""
        return float(np.abs(self.axes).max())

    @property
    def variation(self) -> float:
        """About how much the model varies within the region."""
        return float(np.abs(self.gradient).max() + np.abs(self._curvatures).max())

    def add(self, points: Floats, losses: Floats) -> None:
        """Hold those of these trials that are feasible."""
        usable = losses < INFEASIBLE
        self._points = np.vstack([self._points, points[usable]])
        self._losses = np.append(self._losses, losses[usable])

    def fit(self) -> None:
        """Bayesian linear regression in its dual form, so that a few trials are enough."""
        steps = (self._points - self.centre) @ np.linalg.inv(self.axes)
        nearest = np.vecdot(steps, steps).argsort(stable=True)[: self._memory]
        self._points, self._losses = self._points[nearest], self._losses[nearest]
        self._steps = steps = steps[nearest]
        dots = steps @ steps.T
        squares = dots.diagonal()
        kernel = dots * (SLOPE + dots) + BOWL * squares[:, None] * squares
        kernel += np.diag(MISFIT * squares**4 + 1e-13 * kernel.diagonal() + 1e-20)
        unexplained = self._losses - self.loss - np.vecdot(steps @ self.hessian, steps) / 2
        # Near and far trials differ by many powers of ten, which would swamp the pivots.
        units = kernel.diagonal() ** -0.5
        weights = units * np.linalg.solve(kernel * units * units[:, None], units * unexplained)
        self.gradient = SLOPE * weights @ steps
        bowl = BOWL * (weights @ squares) * np.eye(len(self.centre))
        self.hessian = self.hessian + 2 * ((steps.T * weights) @ steps + bowl)
        self._curvatures, self._directions = np.linalg.eigh(self.hessian)

    def lowest(self) -> tuple[Floats, float]:
        """The step to the model's lowest point in the region, and the gain that it promises."""
        step = self._within_cube(self.gradient, self.hessian)
        return step, -float(self.gradient @ step + step @ self.hessian @ step / 2)

    def widest_gap(self) -> tuple[Floats, bool]:
        """The direction in which the nearby trials tell least, and whether they tell enough."""
        steps = self._steps
        near = steps / np.maximum(np.vecdot(steps, steps) / 1.5, 1)[:, None] ** 1.5
        spreads, directions = np.linalg.eigh(near.T @ near)
        gap = directions[:, 0]
        return -gap if gap @ self.gradient > 0 else gap, bool(spreads[0] > 0.2)

    def along(self, direction: Floats) -> Floats:
        """The step that goes farthest this way or, if a face is in the way, the opposite way."""
        step = self._within_cube(-direction, 0 * self.hessian)
        if step @ direction > 0.5:
            return step
        back = self._within_cube(direction, 0 * self.hessian)
        return step if step @ direction > -back @ direction else back

    def reshape(self, scale: float) -> None:
        """Scale the region, and stretch it a little along the model's flatter directions."""
        sizes = np.abs(self._curvatures)
        stretches = np.full(len(sizes), scale, float)
        if sizes.max() > 0 and self.size > 2 * len(sizes):
            logs = np.log(np.maximum(sizes / sizes.max(), 1e-3))
            stretches *= np.exp(RESHAPING / 2 * (logs.mean() - logs))
        change = (self._directions * stretches) @ self._directions.T
        if np.linalg.cond(change @ self.axes) > 1e7:  # any thinner, and it could not be inverted
            change = scale * np.eye(len(sizes))
        change /= max(np.abs(change @ self.axes).max(), 1)
        self.axes, self.hessian = change @ self.axes, change @ self.hessian @ change

    def _within_cube(self, gradient: Floats, hessian: Floats) -> Floats:
        """Minimise a quadratic in the region, fixing on its face each coordinate that crosses."""
        n = len(gradient)
        faces, step, free = np.zeros(n), np.zeros(n), np.eye(n)
        while len(free) and (left := 1 - step @ step) > 0:
            span = left**0.5 * free
            curvatures, directions = np.linalg.eigh(span @ hessian @ span.T)
            span = directions.T @ span
            move = bounded_step(span @ (gradient + hessian @ step), curvatures) @ span
            reached = self.centre + (step + move) @ self.axes
            beyond = (np.abs(reached) - 1) * (faces == 0)
            if beyond.max() <= 0:
                return np.asarray(step + move)
            faces[beyond.argmax()] = np.sign(reached[beyond.argmax()])
            fixed = np.flatnonzero(faces)
            basis, triangle = np.linalg.qr(self.axes[:, fixed], mode="complete")
            offsets = np.linalg.solve(triangle[: len(fixed)].T, (faces - self.centre)[fixed])
            step, free = basis[:, : len(fixed)] @ offsets, basis[:, len(fixed) :].T
        return step / max(float(np.linalg.norm(step)), 1)


def bounded_step(slopes: Floats, curvatures: Floats) -> Floats:
    """The lowest point of a separable quadratic in the unit ball (Moré and Sorensen, 1983).

    >>> bounded_step(np.array([1.0, -1.0]), np.array([2.0, 4.0])).round(6).tolist()
    [-0.5, 0.25]
    >>> bounded_step(np.array([3.0, -4.0]), np.array([1.0, 1.0])).round(6).tolist()
    [-0.6, 0.8]
    """
    if not slopes.any():
        return slopes
    unit = max(np.abs(slopes).max(), np.abs(curvatures).max())
    slopes, curvatures = slopes / unit, curvatures / unit
    shift = max(0, (np.abs(slopes) - curvatures).max()) + 1e-12
    for _ in range(8):
        step = -slopes / (curvatures + shift)
        if (length := np.linalg.norm(step)) < 1.05:
            break
        shift += (length - 1) * length**2 / (step @ (step / (curvatures + shift)))
    return np.asarray(step)

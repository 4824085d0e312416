"""Going downhill by quadratic models of the trials: a stage of `auto`."""

from collections.abc import Generator

import numpy as np
from pydantic import Field

from heurika.core.arrays import Floats
from heurika.core.losses import INFEASIBLE
from heurika.core.optimizer import Optimizer
from heurika.core.task import Search, Task
from heurika.optimizers.auto.quadratic_model import QuadraticModel

#: Past this many dimensions, a model takes milliseconds to fit and learns more slowly than BFGS.
MOST_DIMENSIONS = 20
#: How many of the trials that came before it a first descent learns from.
INHERITED = 100
#: What the region is scaled by after a step that gained as promised, and after one that did not.
GROWTH, SHRINKAGE = 2.2, 0.8
#: And after one that shows the lowest point to be close to the centre.
ARRIVAL = 0.5
#: A descent gives up if it is behind the best trial by this many times the relief of its region.
HOPELESS = 30
#: A quarter of a batch is the model's lowest points within these multiples of the region.
REACHES = (1, 2.5, 0.4, 6, 0.15)


class TrustRegion(Optimizer):
    """Step to the lowest point of a quadratic model, within a region where it has been right.

    As in Powell's NEWUOA, every trial adds to the model. None is a small difference, so it suits
    rounded values, and a budget that would pay for only a few gradients.
    """

    name = "trust-region"

    quota: int = Field(0, ge=0, description="Begin more descents until so many trials are spent.")

    def search(self, task: Task) -> Search:
        trials = task.trials
        first = len(trials) if self.quota else max(len(trials) - INHERITED, 0)
        while True:
            starts = task.initial(max(2 * task.dimensions, task.batch_size) if self.quota else 1)
            losses = yield starts
            if losses.min() < INFEASIBLE:
                model = QuadraticModel(starts[losses.argmin()], float(losses.min()))
                model.add(trials.points_of(slice(first, None)), trials.losses[first:])
                yield from (_descend if task.batch_size < 4 else _descend_in_batches)(task, model)
            if task.budget - task.remaining >= self.quota:
                return "every descent has ended"
            first = len(trials)


def _descend(task: Task, model: QuadraticModel) -> Generator[Floats, Floats, None]:
    stalled = False
    while model.radius > 1e-11:
        model.fit()
        step, promise = model.lowest()
        gap, covered = model.widest_gap()
        if covered and _is_hopeless(task, model):
            return
        # A step that failed is blamed on the region only if the trials surround its centre.
        exploring = (stalled and not covered) or not promise > 0 or model.size <= task.dimensions
        spare = task.rng.normal(0, task.dimensions**-0.5, (task.batch_size - 1, task.dimensions))
        steps = np.vstack([model.along(gap) if exploring else step, spare])
        points = (model.centre + steps @ model.axes).clip(-1, 1)
        before = model.loss
        losses = yield points
        model.add(points, losses)
        model.move_to(points[losses.argmin()], float(losses.min()))

        gain, length = before - float(losses[0]), float(np.linalg.norm(step))
        stalled = not exploring and (gain < 0.1 * promise or length < 0.1)
        blocked = losses[0] >= INFEASIBLE or (exploring and abs(steps[0] @ gap) < 0.2)
        if covered and length < 1e-3:
            model.reshape(ARRIVAL**3)
        elif stalled and gain > 0.5 * promise:
            model.reshape(ARRIVAL)
        elif blocked or (covered and (stalled or exploring)):
            model.reshape(SHRINKAGE)
        else:
            model.reshape(GROWTH if not exploring and gain > 0.6 * promise and length > 0.9 else 1)


def _descend_in_batches(task: Task, model: QuadraticModel) -> Generator[Floats, Floats, None]:
    """Try steps of several lengths at once, and learn what lies round the place they lead to."""
    n, reaches = task.dimensions, REACHES[: max(task.batch_size // 4, 2)]
    while model.radius > 1e-11:
        model.fit()
        if model.size > 2 * n and _is_hopeless(task, model):
            return
        steps = np.array([model.lowest(reach)[0] for reach in reaches])
        spread = task.rng.normal(0, n**-0.5, (task.batch_size - len(steps), n))
        steps = np.vstack([steps, steps[0] + spread])
        points = (model.centre + steps @ model.axes).clip(-1, 1)
        losses = yield points
        best = losses.argmin()
        length = float(np.linalg.norm(steps[best])) if losses[best] < model.loss else 0.25
        model.add(points, losses)
        model.move_to(points[best], float(losses[best]))
        model.reshape(max(length, 0.01) ** 0.5)  # half way to the length that did best


def _is_hopeless(task: Task, model: QuadraticModel) -> bool:
    behind = model.loss - task.trials.losses[task.trials.best]
    return bool(HOPELESS * model.relief <= behind + 1e-12 * abs(model.loss))

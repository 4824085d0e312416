"""One run of CMA-ES that has to keep up with the best trial so far: a stage of `auto`."""

from collections import deque

import numpy as np
from pydantic import Field

from heurika.core.optimizer import Optimizer
from heurika.core.task import Search, Task
from heurika.optimizers.auto.penalty import Penalty
from heurika.optimizers.operators.cma import CMAState

#: A run gives up if it is behind the best trial by this many times the spread of its recent losses.
HOPELESS = 10
#: A fifth of each range.
SIGMA = 0.4


class EarlyStoppedCMAES(Optimizer):
    """CMA-ES that spends nothing on polishing an optimum which is worse than one already known."""

    name = "early-stopped-cmaes"

    population: int = Field(ge=4, description="λ, the points in a generation.")

    def search(self, task: Task) -> Search:
        state = CMAState(task.space, task.initial(1)[0], SIGMA, self.population)
        recent: deque[float] = deque(maxlen=5 + 10 * task.dimensions // self.population)
        typical = self.population // 3
        penalty = Penalty(task.trials)
        while True:
            task.log(sigma=state.sigma, population=state.population)
            losses = yield state.sample(task.rng, mirrored=True)
            state.update(penalty.merits(task.last_trials))
            if state.finished():
                return "the distribution has converged"
            ranked = np.sort(losses)
            recent.append(float(ranked[typical]))
            behind = ranked[0] - task.trials.losses[task.trials.best]
            if len(recent) == recent.maxlen and HOPELESS * (max(recent) - ranked[0]) <= behind:
                return "it has settled, no lower than the best trial"

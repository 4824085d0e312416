"""Bayesian optimization by expected improvement (Jones, Schonlau and Welch, 1998)."""

import numpy as np
from pydantic import Field

from heurika.core.arrays import Floats, Mask
from heurika.core.constraints import KnownConstraints
from heurika.core.objective import signs_of
from heurika.core.optimizer import Optimizer
from heurika.core.parameters import Integer, Real
from heurika.core.space import Space
from heurika.core.task import Search, Task
from heurika.optimizers.bayes.results import misleading, results
from heurika.optimizers.bayes.search import QUICK, THOROUGH, AcquisitionSearch, features, untried
from heurika.optimizers.operators.seen import EXHAUSTED

DEFAULT_TRIALS = 100
#: So many experiments are spread out before the model is used.
FIRST_EXPERIMENTS = 5
#: Where trials are pruned, a first design ends here: a poor point then costs the model little.
SHORT_DESIGN = 8
#: The trials that the model holds, if they are computed and if they are experiments.
MEMORY, MEMORY_OF_EXPERIMENTS = 80, 400
#: After so many computed trials with no gain the model may be wrong: every other batch is random.
PATIENCE = 15


class Bayes(Optimizer):
    """Bayesian optimization: try where a Gaussian process expects the most improvement.

    It learns from every trial of the search, its own or not, and tries no candidate twice. With
    several objectives it expects an improvement in the hypervolume of the Pareto front. Under
    `AskTell` it takes the trials for noisy experiments, and plans them as `suggest` does.

    >>> import heurika as hk
    >>> space = {"x": (0, 10), "shape": ["bowl", "plateau"]}
    >>> def cost(x, shape):
    ...     return (x - 3) ** 2 if shape == "bowl" else 5
    >>> best = hk.minimize(cost, space, optimizer=Bayes(), budget=40, seed=0).params
    >>> round(best["x"], 1), best["shape"]
    (3.0, 'bowl')
    """

    name = "bayes"
    title = "Bayesian optimization"
    citation = """@article{jones1998ego,
  author = {Jones, Donald R. and Schonlau, Matthias and Welch, William J.},
  title = {Efficient Global Optimization of Expensive Black-Box Functions},
  journal = {Journal of Global Optimization},
  volume = {13},
  number = {4},
  pages = {455--492},
  year = {1998}
}"""
    multi_objective = True

    initial: int | None = Field(
        None,
        ge=2,
        le=100_000,
        description="Trials before the model is used. By default 2·dimensions + 4, or 5 "
        "experiments.",
    )
    memory: int | None = Field(
        None,
        ge=8,
        le=2000,
        description="The most trials that the model holds. By default 80, or 400 experiments.",
    )
    constraints: tuple[str, ...] = Field(
        (), description='Known in advance, such as "x + y <= 1". No trial breaks one.'
    )

    def default_budget(self, space: Space) -> int:
        return DEFAULT_TRIALS

    def search(self, task: Task) -> Search:
        from heurika.optimizers.bayes.acquisition import Acquisition  # it loads scipy
        from heurika.optimizers.bayes.model import COMPUTED, MEASURED, Observations, Response

        trials, space, computed = task.trials, task.space, not task.experiments
        rules = [*self.constraints, *(task.constraints.given if task.constraints else ())]
        effort = QUICK if computed else THOROUGH
        search = AcquisitionSearch(space, task.rng, KnownConstraints(space, rules), effort)
        encode, rows = search.encode, features(space, trials.codes)
        design, rest = self._first_design(task, search, computed), trials.points[:0]
        if computed and not self.initial:
            first = max(SHORT_DESIGN, task.batch_size, len(trials)) - len(trials)
            design, rest = design[:first], design[first:]
        if len(design):
            yield from task.submit(design)
        if len(rest) and not trials.pruned.any():
            yield from task.submit(rest)
        memory = self.memory or (MEMORY if computed else MEMORY_OF_EXPERIMENTS)
        responses = [Response(*each) for each in enumerate(signs_of(trials.directions))]
        acquisition, at_random, patience = None, False, PATIENCE * task.batch_size
        while True:
            size, batch = min(task.room, task.remaining), trials.points[:0]
            rows = np.concatenate([rows, features(space, trials.codes[len(rows) :])])
            kept = np.delete(np.arange(len(rows)), misleading(trials))
            tried = rows[kept]  # what was only screened, and then forgotten, may yet be the best
            tried = np.concatenate([tried, encode(task.pending)]) if len(task.pending) else tried
            stalled = computed and trials.has_value and len(trials) - trials.best > patience
            at_random = stalled and not at_random and len(trials.directions) == 1
            if len(kept) < min(len(rows), SHORT_DESIGN):
                acquisition, at_random = None, True
            if not at_random:
                values, feasible = results(trials)
                allowed = computed or within(space, trials.codes) & search.allows(trials.points)
                acquisition = Acquisition(
                    responses,
                    Observations(rows, values, np.full(len(rows), allowed)).take(kept),
                    task.rng,
                    feasible=feasible[kept],
                    fitting=COMPUTED if computed else MEASURED,
                    memory=memory,
                    previous=acquisition,
                )
                acquisition.add_pending(tried[len(kept) :])
            if not at_random and acquisition and acquisition.informed:
                best = trials.points[kept[acquisition.best_rows()]]
                if len(trials) == trials.to_screen and not trials.has_value:
                    yield best[:1]  # the best of the screened is run again, to its end
                    continue
                # Each pending point joins the model, so a larger batch is filled up at random.
                batch = search.choose(acquisition, encode, tried, best, min(size, memory))
            if len(batch) < size:
                rest = search.draw(size - len(batch), np.concatenate([tried, encode(batch)]))
                batch = np.concatenate([batch, rest])
            if not len(batch):
                return EXHAUSTED
            yield from task.submit(batch)

    def _first_design(self, task: Task, search: AcquisitionSearch, computed: bool) -> Floats:
        """A Latin hypercube, with other points in place of those that break a constraint."""
        trials, encode = task.trials, search.encode
        usual = min(2 * task.dimensions + 4, max(task.budget // 3, 4))
        count = self.initial or (usual if computed else FIRST_EXPERIMENTS)
        if len(trials) >= count:
            return trials.points[:0]
        lacking, size = count - len(trials), task.batch_size
        if not (computed or self.initial):  # a laboratory works in whole rounds
            lacking -= lacking % size
        points = task.initial(len(trials) + max(lacking, size))
        allowed, tried = search.allows(points), encode(trials.points)
        points = points[allowed & untried(encode(points), tried)]
        tried = np.concatenate([tried, encode(points)])
        return np.concatenate([points, search.draw(int(np.count_nonzero(~allowed)), tried)])


def within(space: Space, codes: Floats) -> Mask:
    """Which candidates lie within the ranges, as earlier measurements need not."""
    outside = np.zeros(len(codes), bool)
    for part, column in zip(space.parts.values(), codes.T, strict=True):
        if isinstance(part, Real | Integer):
            outside |= (column < part.low) | (column > part.high)
    return ~outside

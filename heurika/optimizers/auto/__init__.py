"""The default optimizer, which chooses among the others."""

from typing import TypeAlias

import numpy as np

from heurika.core.optimizer import Optimizer
from heurika.core.parameters import Permutation, Real
from heurika.core.space import Space
from heurika.core.task import Search, Task
from heurika.optimizers.auto.portfolio import Portfolio
from heurika.optimizers.operators.descents import smooth_coordinates
from heurika.optimizers.operators.moves import plain_coordinates

#: Optimizers to run in turn, each from the best of the last, and each with its budget.
Stages: TypeAlias = list[tuple[Optimizer, int | None]]

#: The largest budget that is spent wholly on a Gaussian process.
MOST_BAYES_TRIALS = 300
#: The same where descents can take over, as among reals; and what it gets of a budget of 500.
FIRST_BAYES_TRIALS = 100
#: With more bits than this, as with any ordering, it learns more slowly than annealing.
MOST_BAYES_BITS = 50
#: Below this, the portfolio has too few restarts for the plateaus and jitter of a model's error.
FEWEST_PORTFOLIO_TRIALS = 1000
#: If workers leave the portfolio fewer batches than this, `bayes`, which waits for none, wins.
FEWEST_BATCHES = 10
#: So many trials of a function that reports are screened, if the budget is at least the second.
SCREENED, FEWEST_TO_SCREEN = 15, 100


class Auto(Optimizer):
    """Choose from the space and the budget: the default.

    Plain reals get a portfolio of descents, CMA-ES and differential evolution. Other parameters
    get `bayes` first, if the budget is small. Orderings and bits are annealed, several objectives
    go to `pareto`, and a finite space that the budget covers is tried whole.

    >>> import heurika as hk
    >>> hk.minimize(lambda x: ((x - 1) ** 2).sum(), [(-5, 5)] * 2, seed=0).params.round(4).tolist()
    [1.0, 1.0]
    """

    name = "auto"
    title = "a portfolio of methods, chosen from the space and the budget"
    automatic = True
    multi_objective = True

    def search(self, task: Task) -> Search:
        trials, planned, start = task.trials, stages(task), None
        if not len(trials) and not task.starts and task.in_flight == task.batch_size == 1:
            affordable = FEWEST_TO_SCREEN <= task.budget < task.space.size
            trials.to_screen = SCREENED * (affordable and _is_learnable(task.space))
        for optimizer, budget in planned:
            child = task.spawn(optimizer, budget, start, shared=True)
            while (points := child.ask()) is not None:
                blind = not trials.has_value
                yield from child.evaluate(points)
                # Only a trial can show that there are equalities or residuals.
                if blind and trials.equalities.size:
                    trials.to_screen = 0  # only `bayes` makes use of it
                if blind and len(trials) and stages(task) != planned:
                    return (yield from self.search(task))
            yield from task.wait()
            start = trials.best_point
        return "the space is exhausted"  # no last stage has another reason to end early


def stages(task: Task) -> Stages:
    """What to run. The rarer optimizers are imported only when chosen."""
    space, budget, learnable = task.space, task.budget, _is_learnable(task.space)
    if len(task.trials.directions) > 1:
        from heurika.optimizers.pareto import Pareto

        return _bayes(None) if learnable and budget <= MOST_BAYES_TRIALS else [(Pareto(), None)]
    if space.size <= budget:
        from heurika.optimizers.grid import Grid

        # Whoever stops early wants the likeliest first. But a model's choice takes a millisecond.
        opening = _bayes(FIRST_BAYES_TRIALS) if space.size > task.batch_size else []
        return [*opening, (Grid(), None)]
    # A pruned trial's loss is a guess, too rough for a descent, and training is never cheap.
    if task.trials.curves and learnable and not task.trials.equalities.size:
        return _bayes(None)
    main: Stages = [(Portfolio(), None)]
    if task.in_flight > 1:
        from heurika.optimizers.auto.background import WithBackground

        main = [(WithBackground(optimizer=Portfolio()), None)]
    few_batches = task.in_flight > 1 and budget < FEWEST_BATCHES * task.in_flight
    if 2 * plain_coordinates(space).sum() <= task.dimensions:
        from heurika.optimizers.annealing import Annealing

        main, suits_bayes = [(Annealing(), None)], learnable
    else:
        suits_bayes = few_batches or task.experiments or not _is_plain_box(space)
    smooth = smooth_coordinates(space)
    if task.trials.residuals and smooth.any() and not task.experiments:
        from heurika.optimizers.auto.gauss_newton import FIT_TRIALS, GaussNewton

        # The usual search is for kinks, integers and choices. What it finds gets a last descent.
        spare = max(budget - FIT_TRIALS * task.dimensions, 0) if smooth.all() else budget
        fit, usual = GaussNewton(), main[0][0]
        return [(fit, budget - spare // 2), (usual, spare * 2 // 5), (fit, None)]
    # A Gaussian process would never come upon an equality.
    if not suits_bayes or budget >= FEWEST_PORTFOLIO_TRIALS or task.trials.equalities.size:
        return main
    descends = smooth.all() and not (space.conditions.needs or few_batches or task.experiments)
    most = FIRST_BAYES_TRIALS if descends else MOST_BAYES_TRIALS
    # Its share falls by degrees, so that one more evaluation changes little.
    budgets = most, FEWEST_PORTFOLIO_TRIALS // 2, FEWEST_PORTFOLIO_TRIALS
    share = round(np.interp(budget, budgets, [most, FIRST_BAYES_TRIALS, 0]))
    return _bayes(None) if budget <= most else _bayes(share) + main


def _is_learnable(space: Space) -> bool:
    return space.dimensions <= MOST_BAYES_BITS and not space.blocks_of(Permutation)


def _is_plain_box(space: Space) -> bool:
    """Whether it has only reals, with no condition, and none on a log scale.

    A range of many decades is mostly plateau, and its order of magnitude is what is wanted.
    """
    logs = any(isinstance(axis, Real) and axis.log for axis in space.free.values())
    return bool(smooth_coordinates(space).all()) and not logs and not space.conditions.needs


def _bayes(budget: int | None) -> Stages:
    from heurika.optimizers.bayes import Bayes

    return [(Bayes(), budget)]

import numpy as np
import pytest

import heurika as hk
from heurika.optimizers.auto.cascade import SIGMA, evolution, penalised_cmaes
from heurika.optimizers.operators import CMAState


def run(stage, function, dimensions, budget, **options):
    class Stage(hk.Optimizer):
        def search(self, task):
            yield from stage(task)

    options |= {"optimizer": Stage(), "budget": budget, "seed": 0, "vectorized": True}
    return hk.minimize(function, [(-5, 5)] * dimensions, **options)


def cmaes(task):
    return penalised_cmaes(task, CMAState(task.space, np.full(task.dimensions, 0.5), SIGMA, 40))


def bowl(X):
    return (X**2).sum(axis=1)


@pytest.mark.parametrize("dimensions", [10, 1000])
def test_cmaes_goes_on_while_its_slope_leads_to_the_best_trial(dimensions):
    assert run(cmaes, bowl, dimensions, 400, start=[np.zeros(dimensions)]).evaluations == 400


def test_cmaes_gives_up_a_basin_that_is_far_above_the_best_trial():
    result = run(cmaes, lambda X: bowl(X) + 1e6 * X.any(axis=1), 10, 400, start=[np.zeros(10)])
    assert result.evaluations == 1 + 40


def test_cmaes_follows_a_constraint_from_both_sides():
    result = run(cmaes, bowl, 5, 3000, constraints=[lambda X: 5 - X.sum(axis=1)])
    assert result.value == pytest.approx(5, abs=1e-3)
    assert 0.5 < (result.history.violations[-1000:] > 0).mean() < 0.95


@pytest.mark.parametrize(("budget", "size", "is_lsrtde"), [(2500, 35, False), (40_000, 200, True)])
def test_the_evolution_and_its_population_follow_the_budget(budget, size, is_lsrtde):
    def stop(so_far):
        return so_far.evaluations > size

    log = run(lambda task: evolution(task, budget), bowl, 4, budget, callback=stop).log
    assert (log["evaluations"].iloc[0], "success_rate" in log) == (size, is_lsrtde)

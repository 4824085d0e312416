from types import SimpleNamespace

import numpy as np
import pytest

import heurika as hk
from heurika.optimizers.annealing.chain import move_models
from heurika.optimizers.annealing.move_model import MoveModel, adjacencies, places, successions
from heurika.optimizers.operators import moves


def test_the_features_of_an_ordering():
    order = np.array([[2, 0, 1]])
    assert places(order).tolist() == [[2 * 3 + 0, 0 * 3 + 1, 1 * 3 + 2]]
    assert successions(order).tolist() == [[2 * 3 + 0, 0 * 3 + 1, 1 * 3 + 2]]
    assert adjacencies(np.array([[2, 1, 0]])).tolist() == [[1 * 3 + 2, 0 * 3 + 1, 0 * 3 + 2]]


@pytest.mark.parametrize("features", [places, adjacencies, successions])
def test_a_model_comes_to_predict_a_sum_over_its_own_features(features):
    rng = np.random.default_rng(0)
    table, model = rng.random(36), MoveModel(hk.Permutation(6))

    def true_changes(order, neighbours):
        return table[features(neighbours)].sum(axis=1) - table[features(order)].sum()

    assert model.worth_screening("swap") == 0
    for _ in range(250):
        order = rng.permutation(6)[None]
        neighbours = moves.swap(order[0], 8, rng)
        model.learn("swap", order, neighbours, true_changes(order, neighbours), unbiased=True)
    assert model.worth_screening("swap") > 100
    neighbours = moves.swap(order[0], 9, rng)
    predicted = model.predict("swap", order, neighbours, rng)
    assert predicted == pytest.approx(true_changes(order, neighbours), abs=0.01)
    assert (predicted < true_changes(order, neighbours)).mean() > 0.5  # it hopes


@pytest.mark.parametrize("copies", [1, 30])
def test_a_change_is_fitted_exactly_and_shared_among_the_features_that_differ(copies):
    model, bits = MoveModel(hk.Binary(3)), np.zeros((1, 3), bool)
    neighbours = np.array([[True, True, False], [True, False, False], [False, False, True]])
    model.learn("flip", bits, neighbours[[0] * copies], np.full(copies, 8.0), unbiased=True)
    hopeless = SimpleNamespace(standard_exponential=np.zeros)
    assert model.predict("flip", bits, neighbours, hopeless) == pytest.approx([8, 4, 0])


@pytest.mark.parametrize(("budget", "modelled"), [(50, ["order", "use"]), (49, ["use"])])
def test_a_parameter_has_models_if_the_budget_could_teach_them(budget, modelled):
    space = {"order": hk.Permutation(10), "use": hk.Binary(3), "x": (0, 1)}
    task = hk.testing.make_task(space, budget=budget)
    assert [block.name for block in task.space.blocks if id(block) in move_models(task)] == modelled

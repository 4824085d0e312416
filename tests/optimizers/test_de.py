import numpy as np
import pytest

import heurika as hk
from heurika.optimizers.de import DE, cross, partners


@pytest.mark.parametrize("size", [4, 5, 30])
def test_a_member_and_its_three_partners_all_differ(size):
    chosen = np.column_stack([np.arange(size), *partners(size, np.random.default_rng(0))])
    assert all(len(set(row)) == 4 for row in chosen)


def test_crossover_takes_at_least_one_coordinate_from_the_mutant():
    children = cross(np.zeros((50, 6)), np.full((50, 6), 0.5), 0, np.random.default_rng(0))
    assert np.count_nonzero(children, axis=1).tolist() == [1] * 50


def test_a_coordinate_that_leaves_the_cube_goes_halfway_to_the_face():
    members, mutants = np.array([[0.5, 0.5, 0.5]]), np.array([[3.0, -2.0, 0.9]])
    assert cross(members, mutants, 1, np.random.default_rng(0)).tolist() == [[0.75, -0.25, 0.9]]


@pytest.mark.parametrize("base", ["best", "random"])
def test_both_strategies_converge(base):
    result = hk.minimize(
        lambda x: ((x - 2) ** 2).sum(), [(-5, 5)] * 3, optimizer=DE(base=base), budget=4000, seed=0
    )
    assert result.params == pytest.approx([2, 2, 2], abs=1e-4)

import numpy as np

import heurika as hk


def test_a_point_is_found_among_many_that_share_its_first_coordinate():
    points = np.column_stack([np.zeros(700), np.linspace(-1, 1, 700)])
    trials = hk.minimize(sum, [(-1, 1)] * 2, optimizer="random", start=points, budget=700).history
    assert [trials.find(trials.points[row]) for row in (0, 256, 699)] == [0, 256, 699]
    assert trials.find(np.array([0, 0.0001])) is None

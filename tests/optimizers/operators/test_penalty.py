import numpy as np
import pytest

import heurika as hk
from heurika.optimizers.operators import Penalty, values_and_excesses


def test_an_excess_is_the_violation_or_minus_the_least_slack():
    values, limits = iter([1, 2, 1e200]), iter([[3, 4], [-5, -2], [-1, 6]])
    options = {"constraints": [lambda x: next(limits)], "budget": 3, "optimizer": "random"}
    trials = hk.maximize(lambda x: next(values), [(0, 1)], **options).history
    assert values_and_excesses(trials, [0, 1, 2]).tolist() == [[-1, -2, -1e100], [7, -2, 6]]


def test_the_first_price_and_the_next_by_hand():
    penalty, feasible = Penalty(feasible_share=0.25, rate=0.2), np.array([[10.0], [-1.0]])
    assert penalty.changes(feasible, np.array([[0.0], [-0.5]])).tolist() == [-10]  # no price yet
    others = np.array([[4.0, 18.0], [0.5, -3.5]])
    assert penalty.changes(feasible, others).tolist() == [-6 + 0.5 * 16, 8]  # the price is 8 / 0.5
    penalty.adapt(others[1])  # a half are feasible, where a quarter are wanted
    assert penalty.changes(others[:, :1], feasible) == pytest.approx([6 - 8 * np.exp(-0.05)])
    penalty.adapt(others[1, :1])
    assert penalty.changes(others[:, :1], feasible) == pytest.approx([6 - 8])

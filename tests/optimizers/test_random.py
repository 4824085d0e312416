import numpy as np
import pytest

import heurika as hk


@pytest.mark.parametrize(("batch_size", "rows"), [(1, 100), (250, 250)])
def test_batches_are_the_uniform_numbers_of_the_stream_whatever_the_losses(batch_size, rows):
    trials = hk.Trials(hk.Space([(0, 1)] * 3), ["minimize"])
    search = hk.Random().search(hk.Task(trials, 1000, np.random.default_rng(5), batch_size))
    batches = [next(search), search.send(np.arange(rows))]
    expected = 2 * np.random.default_rng(5).random((2, rows, 3)) - 1
    np.testing.assert_allclose(batches, expected, atol=1e-15)


@pytest.mark.parametrize("optimizer", ["random", "grid"])
def test_a_design_takes_several_objectives(optimizer):
    options = {"objectives": 2, "optimizer": optimizer, "budget": 100, "seed": 0}
    result = hk.minimize(lambda n: (abs(n - 3), abs(n - 5)), {"n": hk.Integer(0, 9)}, **options)
    assert set(result.front["n"]) == {3, 4, 5}

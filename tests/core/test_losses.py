import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

import heurika as hk
from heurika.core.losses import to_losses


def test_good_values_come_before_infeasible_ones_and_those_before_failures():
    values = np.array([-1.7e308, -1e200, 0.5, 1e200, 1.7e308, -1e300, 0, 0, 0, 0, np.nan])
    violations = np.array([0, 0, 0, 0, 0, 1e-30, 1e-9, 2e-9, 1e200, np.inf, 0])
    losses = to_losses(values[:, None], violations)[:, 0]
    assert (np.diff(losses) > 0).all()
    assert losses[2] == 0.5
    assert np.isfinite(losses**2).all()


@given(
    st.lists(st.tuples(st.floats(-1e6, 1e6), st.sampled_from([0, 1e-9, 3, 1e9, None])), min_size=1)
)
def test_compress_keeps_the_order_and_the_good_values(trials):
    values = np.array([[np.nan if v is None else value] for value, v in trials]).round(3)
    violations = np.array([v or 0 for _, v in trials], float)
    losses = to_losses(values, violations)[:, 0]
    drawn, good = hk.compress(losses), np.array([v == 0 for _, v in trials])
    assert rankdata(drawn).tolist() == rankdata(losses).tolist()
    assert drawn[good].tolist() == losses[good].tolist()
    assert np.abs(drawn).max() < 1e10

from itertools import combinations_with_replacement

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.stats import f as f_distribution
from sklearn.linear_model import LinearRegression
from sklearn.utils.estimator_checks import check_estimator

import heurika as hk
from heurika.surrogates.blend import Blend


def test_the_mean_is_weighted():
    assert hk.Mean().fit([[0], [1]], [0, 8], [3, 1]).predict([[5]]).tolist() == [2]


def test_linear_equals_scikit_learn_despite_a_collinear_column(table):
    X, y = table(1)
    weights, wider = np.linspace(0.1, 2, len(y)), np.column_stack([X, X.sum(axis=1) + 100])
    expected = LinearRegression().fit(X, y, weights).predict(X)
    assert hk.Linear().fit(wider, y, weights).predict(wider) == pytest.approx(expected)


def textbook_stepwise(X, y, weights):
    """The terms that stay and the number of removals, with a regression for every test."""
    columns = np.column_stack([X, np.ones(len(X))])
    pool = [(i, -1) for i in range(X.shape[1])]
    pool += combinations_with_replacement(range(X.shape[1]), 2)

    def error(terms):
        design = np.array([columns[:, i] * columns[:, j] for i, j in [(-1, -1), *terms]])
        return np.linalg.lstsq((design * weights**0.5).T, y * weights**0.5)[1][0]

    def p_value(fewer, more):
        freedom = len(y) - len(more) - 1
        return f_distribution.sf((error(fewer) / error(more) - 1) * freedom, 1, freedom)

    chosen, removals = set(), 0
    while True:
        weakest = min(chosen, key=lambda term: error(chosen - {term}), default=None)
        if weakest and p_value(chosen - {weakest}, chosen) > 0.10:
            chosen, removals = chosen - {weakest}, removals + 1
            continue
        best = min(set(pool) - chosen, key=lambda term: error(chosen | {term}))
        if p_value(chosen, chosen | {best}) > 0.05:
            return chosen, removals
        chosen.add(best)


def entangled(seed):
    """The third descriptor nearly sums the others, so it enters first and may have to leave."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(40, 4))
    X[:, 2] = X[:, 0] + X[:, 1] + 0.5 * X[:, 2]
    y = X[:, 0] + X[:, 1] + 0.4 * X[:, 0] * X[:, 3] + rng.normal(0, 0.2, 40)
    return X, y, rng.uniform(0.5, 2, 40)


@given(seed=st.integers(0, 10**6))
@example(seed=0)
def test_stepwise_equals_the_textbook_procedure(seed):
    expected, removals = textbook_stepwise(*entangled(seed))
    terms = hk.Stepwise(scale=False).fit(*entangled(seed)).terms_
    assert set(map(tuple, terms.tolist())) == expected
    assert removals or seed


def test_stepwise_finds_a_product_among_many_descriptors():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 150))
    model = hk.Stepwise(scale=False).fit(X, 2 * X[:, 17] * X[:, 140] - X[:, 3] + 5)
    assert model.terms_.tolist() == [[17, 140], [3, -1]]
    assert [*model.coef_, model.intercept_] == pytest.approx([2, -1, 5])


def test_stepwise_refuses_too_many_descriptors():
    with pytest.raises(hk.InputError, match="at most 1,000 descriptors"):
        hk.Stepwise().fit(np.zeros((5, 1001)), np.arange(5))


def test_a_blend_is_the_weighted_sum_of_members_on_their_own_columns():
    X, y, weights = entangled(0)
    blend = Blend([hk.KRR(), hk.Linear()], [0.3, 0.7], [[0, 3], [2]]).fit(X, y, weights)
    first = hk.KRR().fit(X[:, [0, 3]], y, weights).predict(X[:, [0, 3]])
    second = LinearRegression().fit(X[:, [2]], y, weights).predict(X[:, [2]])
    assert blend.predict(X) == pytest.approx(0.3 * first + 0.7 * second)


def test_a_blend_is_a_scikit_learn_estimator():
    check_estimator(Blend([hk.KRR(), hk.Linear()], [0.5, 0.5]), on_skip=None)


def test_a_plugin_may_keep_its_own_settings_attribute():
    class Own(hk.Surrogate):
        name, _settings = "own", ("its own",)

    assert Own().default_space(*entangled(0)[:2]) == {}

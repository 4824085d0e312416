import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import heurika as hk

EVEN = np.linspace(-1, 1, 30_001)[:, None]


def decoded(parameter, points=EVEN):
    return np.array([params["p"] for params in hk.Space({"p": parameter}).decode(points)])


def test_each_end_of_an_integer_is_as_likely_as_the_middle():
    assert np.bincount(decoded(hk.Integer(1, 3)))[1:] == pytest.approx([10_000] * 3, abs=2)


def test_a_log_integer_gives_each_decade_an_equal_share():
    values = decoded(hk.Integer(1, 1000, log=True))
    assert (values.min(), values.max()) == (1, 1000)
    assert [np.mean(values < end) for end in (10, 100)] == pytest.approx([1 / 3, 2 / 3], abs=1e-3)


@given(st.floats(1e-300, 1e300), st.floats(1e-300, 1e300), st.booleans(), st.booleans())
def test_a_real_reaches_both_ends_and_never_leaves_them(a, b, log, negative):
    low, high = sorted([-a if negative and not log else a, b])
    if low < high:
        points = np.array([[-1], [-1 + 1e-16], [0.3], [1 - 1e-16], [1]])
        for values in (
            decoded(hk.Real(low, high, log), points),
            hk.Space([hk.Real(low, high, log)]).decode(points)[:, 0],
        ):
            assert (values[0], values[-1]) == (low, high) == (values.min(), values.max())


def test_a_symmetric_box_keeps_full_precision_at_its_centre():
    assert hk.Space([(-100, 100)]).decode([[1e-30]])[0, 0] == pytest.approx(1e-28, abs=0, rel=1e-15)


def test_equal_bounds_are_a_constant_that_takes_no_dimension():
    space = hk.Space([(2, 2), (0, 10)])
    assert space.dimensions == 1
    assert space.decode([[0.0]]).tolist() == [[2, 5]]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: hk.Real(2, 1), "low is above high"),
        (lambda: hk.Real(0, 1, log=True), "above 0"),
        (lambda: hk.Real(0, np.inf), "finite"),
        (lambda: hk.Real("0", 1), "numbers"),
        (lambda: hk.Integer(0.5, 3), "whole"),
        (lambda: hk.Choice([]), "at least one"),
        (lambda: hk.Choice("abc"), "list of values"),
        (lambda: hk.Space((-5, 5)), "pairs"),
        (lambda: hk.Space({"a": hk.Real(0, 1, when={"kernal": 1}), "kernel": [1]}), '"kernel"'),
        (lambda: hk.Space({"a": hk.Real(0, 1, when={"k": "pol"}), "k": ["poly"]}), '"poly"'),
        (lambda: hk.Space({"a": hk.Choice([1], when={"a": 1})}), "depend on each other"),
        (lambda: hk.Space([(0, 1)] * 100_001), "at most 100,000"),
    ],
)
def test_a_bad_space_is_refused_with_its_cause(make, cause):
    with pytest.raises(hk.InputError, match=cause):
        make()


NESTED = {
    "leaf": hk.Integer(1, 2, when={"degree": 3, "fast": True}),
    "degree": hk.Integer(2, 4, when={"kernel": ["poly", "spline"]}),
    "kernel": ["rbf", "poly", "spline"],
    "fast": [False, True],
}


def test_the_size_of_a_conditional_space_is_the_number_of_its_distinct_candidates():
    space = hk.Space(NESTED)
    points = np.array(list(itertools.product(np.linspace(-0.9, 0.9, 6), repeat=4)))
    distinct = {tuple(sorted(params.items())) for params in space.decode(points)}
    assert space.size == len(distinct) == 2 + 2 * (3 + 4)


def test_many_independent_conditions_are_counted_without_listing_them():
    switches = {f"on{i}": [False, True] for i in range(60)}
    children = {f"n{i}": hk.Integer(1, 2, when={f"on{i}": True}) for i in range(60)}
    assert hk.Space(switches | children).size == 3**60


def test_encoding_then_decoding_gives_the_candidate_back():
    space = hk.Space(NESTED | {"n": hk.Integer(1, 1000, log=True), "layers": [(8,), (8, 8), None]})
    candidates = space.decode(np.random.default_rng(0).uniform(-1, 1, (200, space.dimensions)))
    assert space.decode(space.encode(candidates)) == candidates


def test_equal_choices_of_different_types_stay_apart():
    choice = hk.Choice([1, 1.0, True])
    assert [choice.code(value) for value in (True, 1.0, 1)] == [2, 1, 0]


def test_a_misspelt_parameter_of_a_candidate_names_the_nearest():
    with pytest.raises(hk.InputError, match='unknown parameter "raet"; did you mean "rate"'):
        hk.Space({"rate": (0, 1)}).codes([{"raet": 0.5}])


def test_a_condition_that_is_no_dict_is_refused():
    with pytest.raises(hk.InputError, match='the condition of "a" is a dict'):
        hk.Space({"a": hk.Real(0, 1, when="b"), "b": [0, 1]})

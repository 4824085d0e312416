from itertools import product

import pytest

import heurika as hk


def cells(space, optimizer="grid", **options):
    trials = hk.minimize(lambda **params: 0, space, optimizer=optimizer, seed=0, **options).trials
    return [tuple(row) for row in trials[list(space)].astype(object).to_numpy(na_value=None)]


def test_every_cell_is_visited_once_in_a_random_order():
    found = cells({"nodes": hk.Integer(1, 100), "activation": list("abcde")})
    assert sorted(found) == list(product(range(1, 101), "abcde"))
    assert max(found[:25])[0] - min(found[:25])[0] > 70


def test_reals_are_evenly_spaced_and_in_the_logarithm_where_asked():
    found = cells({"C": hk.Real(1, 1000, log=True), "x": (0, 3)}, "grid:levels=4")
    assert sorted({C for C, _ in found}) == pytest.approx([1, 10, 100, 1000])
    assert sorted({x for _, x in found}) == pytest.approx([0, 1, 2, 3])
    assert len(found) == 16


def test_an_inactive_parameter_is_not_multiplied_out():
    space = {"kernel": ["linear", "poly"], "degree": hk.Integer(2, 4, when={"kernel": "poly"})}
    assert sorted(cells(space)) == [("linear", None), ("poly", 2), ("poly", 3), ("poly", 4)]


def test_a_grid_over_budget_is_thinned_evenly():
    found = cells({"a": hk.Integer(0, 100), "b": hk.Integer(0, 100)}, budget=25)
    assert sorted(found) == list(product(range(0, 101, 25), repeat=2))


def test_a_vast_grid_needs_a_budget_and_repeats_no_cell():
    space = {f"x{i}": [0, 1] for i in range(40)}
    with pytest.raises(hk.InputError, match="give a budget"):
        cells(space)
    assert len(set(cells(space, budget=300))) == 300

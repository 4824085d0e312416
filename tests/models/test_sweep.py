import numpy as np
import pandas as pd
import pytest

import heurika as hk
from heurika.datasets.chemistry.templates import Template


@pytest.fixture
def model(fitted, lab):
    X, y = (part.drop("s4") for part in lab)
    return fitted(hk.Stepwise(), X, y, residuals=np.arange(1, 30) / 10)


def test_a_descriptor_is_swept_from_a_base_row(model, lab):
    table = hk.sweep(model, "A", [2, 4, 40], base="s1").table
    expected = 2 * np.array([2, 4, 40]) + lab[0].loc["s1", "b"] ** 2 / 4
    np.testing.assert_allclose(table["value"], expected)
    np.testing.assert_allclose(table["upper"], expected + 2.7)
    assert table["outside"].iloc[-1]


def test_rows_without_names_go_by_their_index(fitted):
    X = pd.DataFrame({"a": [0, 1, 2], "b": [5, 3, 9]}, pd.Index([2, 3, 5], name="row"))
    model = fitted(hk.Linear(), X, X["a"] + X["b"])
    swept = hk.sweep(model, "a", [1], base="3")
    assert (swept.base, swept.table["value"].item()) == ("row 3", pytest.approx(4))
    with pytest.raises(hk.InputError, match="from 2 to 5"):
        hk.sweep(model, "a", base=1)


def test_by_default_it_covers_the_training_range_or_every_category(model, lab):
    assert hk.sweep(model, "b", steps=2).table.index.tolist() == [
        lab[0]["b"].min(),
        lab[0]["b"].max(),
    ]
    values = hk.sweep(model, "furnace", fixed={"a": 1, "b": "2"}).table["value"]
    assert values.to_dict() == pytest.approx({"box": 6, "tube": 3})


def test_a_template_is_swept_through_the_models_own_descriptors(titanates):
    table = hk.sweep(titanates, "Pb(Zr{x}Ti{1-x})O3", steps=3, fixed={"T": 400}).table
    assert table["formula"].tolist() == ["Pb(Zr0Ti1)O3", "Pb(Zr0.5Ti0.5)O3", "Pb(Zr1Ti0)O3"]
    assert table["value"].tolist() == pytest.approx([64.5, 70.25, 76])


def test_a_map_has_every_pair_of_values(model):
    table = hk.sweep(model, ["a", "furnace"], {"A": [1, 2]}, fixed={"b": 2}).table
    expected = {(1, "box"): 6, (1, "tube"): 3, (2, "box"): 8, (2, "tube"): 5}
    assert table["value"].to_dict() == pytest.approx(expected)


@pytest.mark.parametrize(("b", "edges"), [([2], [-0.5, 0.5]), ([4, 1, 2], [0.5, 1.5, 3, 5])])
def test_each_cell_of_a_map_is_drawn_around_its_value(model, b, edges):
    swept = hk.sweep(model, pd.Index(["a", "b"]), {"b": b}, steps=2)
    mesh = swept.plot().axes[0].collections[0]
    assert mesh.get_coordinates()[:, 0, 1].tolist() == edges


def test_a_map_may_be_of_a_template_and_a_descriptor(titanates):
    table = hk.sweep(titanates, ["PbZr{x}Ti{1-x}O3", "T"], steps=2).table
    expected = {(0, 300): 63.5, (0, 500): 65.5, (1, 300): 75, (1, 500): 77}
    assert table["value"].to_dict() == pytest.approx(expected)


def test_a_map_of_a_template_leaves_out_negative_amounts(titanates):
    table = hk.sweep(titanates, "PbZr{x}Hf{y}Ti{1-x-y}O3", steps=2).table
    assert table.index.tolist() == [(0, 0), (0, 1), (1, 0)]


def test_the_base_may_be_a_new_formula(titanates):
    assert hk.sweep(titanates, "T", [100], base="PbZrO3").table["value"].item() == pytest.approx(73)


def test_a_template_by_default_stops_before_an_amount_is_negative(titanates):
    assert hk.sweep(titanates, "Pb(Zr{2y}Ti{1-2y})O3", steps=2).table.index.tolist() == [0, 0.5]


@pytest.mark.parametrize(
    "slot", ["__import__('os')", "x.real", "x**99", "[x]", "x;1", "", "1", "'a'*x", "x}{"]
)
def test_a_template_holds_only_arithmetic(slot):
    with pytest.raises(hk.InputError, match="cannot use the template"):
        Template(f"Ba{{{slot}}}TiO3")


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        (["furnance"], {}, 'did you mean "furnace"'),
        (["furnace", ["boks"]], {}, 'unknown value of "furnace"'),
        (["a", ["one"]], {}, "takes finite numbers"),
        (["a"], {"base": "s100"}, 'unknown row "s100"'),
        (["a"], {"base": 0}, 'unknown row "0"'),
        (["a"], {"steps": 10**9}, "at most 10,000, not"),
        ([["a", "b"]], {"steps": 101}, "at most 10,000, not"),
        ([["a", "b", "furnace"]], {}, "one or two"),
        ([["a", "b"], [1, 2]], {}, "by name"),
        ([["a", "b"], {"c": [1]}], {}, '"c"'),
        (["a"], {"fixed": {"b": [1, 2]}}, "held at one value"),
        (["Ba{x}O"], {}, "--formula"),
        ([{"a": [1, 2]}], {}, "unknown column"),
    ],
)
def test_a_sweep_that_cannot_be_made_is_refused(model, arguments, options, words):
    with pytest.raises(hk.InputError, match=words):
        hk.sweep(model, *arguments, **options)

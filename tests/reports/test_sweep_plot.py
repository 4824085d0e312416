import pandas as pd

from heurika.models.sweep import Sweep
from heurika.reports.style import render
from heurika.reports.sweep import plot_sweep


def sweep_over(index):
    columns = {"value": [1.0, 2, 3], "lower": [0.0, 1, 2], "upper": [2.0, 3, 4]}
    table = pd.DataFrame(columns | {"outside": [False, False, True]}, pd.Index(index, name="$x_$"))
    return Sweep(table, "cost ($)", 0.9, "a row")


def test_extrapolations_are_hollow_and_names_stay_text():
    figure = plot_sweep(sweep_over([5.0, 6.0, 9.0]))
    hollow = next(line for line in figure.axes[0].lines if line.get_markerfacecolor() == "white")
    assert hollow.get_xydata()[hollow.get_markevery()].tolist() == [[9, 3]]
    assert b"$x_$" in render(figure)


def test_categories_are_named_along_the_axis():
    axes = plot_sweep(sweep_over(["box", "tube", "arc"])).axes[0]
    assert [label.get_text() for label in axes.get_xticklabels()] == ["box", "tube", "arc"]


def test_each_of_many_categories_has_its_mark():
    columns = {"value": range(70), "lower": float("nan"), "outside": False}
    table = pd.DataFrame(columns, pd.Index([f"lot {n}" for n in range(70)], name="lot"))
    drawn = plot_sweep(Sweep(table, "y", 0.9, "a row")).axes[0].lines[-1]
    assert (drawn.get_marker(), list(drawn.get_ydata())) == ("o", list(range(70)))


def test_a_map_colours_each_cell_and_hatches_extrapolations():
    index = pd.MultiIndex.from_tuples([(1.0, "a"), (2.0, "a"), (1.0, "b")], names=["T", "gas"])
    table = sweep_over([0, 1, 2]).table.set_axis(index)
    axes = plot_sweep(Sweep(table, "y", 0.9, "a row")).axes[0]
    coloured, hatched = (each.get_array().tolist() for each in axes.collections)
    assert (coloured, hatched) == ([[1, 2], [3, None]], [[None, None], [3, None]])
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("T", "gas")

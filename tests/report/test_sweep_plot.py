import pandas as pd

from heurika.models.sweep import Sweep
from heurika.report.style import render
from heurika.report.sweep import plot_sweep


def sweep_over(index):
    columns = {"value": [1.0, 2, 3], "lower": [0.0, 1, 2], "upper": [2.0, 3, 4]}
    table = pd.DataFrame(columns | {"outside": [False, False, True]}, pd.Index(index, name="$x_$"))
    return Sweep(table, "cost ($)", 0.9, "a row")


def test_extrapolations_are_hollow_and_names_stay_text():
    figure = plot_sweep(sweep_over([5.0, 6.0, 9.0]))
    hollow = [line for line in figure.axes[0].lines if line.get_markerfacecolor() == "white"]
    assert hollow[0].get_xydata().tolist() == [[9, 3]]
    assert b"$x_$" in render(figure)


def test_categories_are_named_along_the_axis():
    axes = plot_sweep(sweep_over(["box", "tube", "arc"])).axes[0]
    assert [label.get_text() for label in axes.get_xticklabels()] == ["box", "tube", "arc"]

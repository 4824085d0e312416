"""The figures of a model of classes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.metrics import auc, confusion_matrix, roc_curve

from heurika.core.arrays import Floats
from heurika.reports import style
from heurika.reports.page import Picture, picture
from heurika.reports.style import COLUMN, GREY, INK, new_figure, panel_figure, plain
from heurika.tuning.held_out import HeldOut

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

#: Curves are drawn for so many of the commonest classes, and counts are written for so many.
MOST_CURVES, MOST_COUNTED = len(style.COLOURS), 15
BINS, ROWS_A_BIN = 10, 15


def pictures(held_out: HeldOut, labels: Sequence[Any], how: str) -> list[Picture]:
    """Of the first repeat's predictions, which were made ``how``."""
    rows, predicted = held_out.parts[0]
    y, chances = rows.y, predicted[:, 1:]
    codes = pd.Series(y.astype(int)).value_counts().index[:MOST_CURVES].sort_values()
    each = {plain(labels[k], 18): (y == k, chances[:, k]) for k in codes[int(len(labels) == 2) :]}
    curves = [_roc(each), _calibration(each)] if len(codes) > 1 else []
    frame = held_out.frame()
    return [confusions(frame["measured"], {"": frame["predicted"]}, labels).adding(how), *curves]


@picture("confusion", "How many rows of each class went to each. The shade is their share of it.")
def confusions(measured: Any, predicted: Mapping[str, Any], labels: Sequence[Any]) -> Figure:
    """A panel for each model's predicted classes."""
    figure, panels = panel_figure(len(predicted), height=2.5 if len(predicted) > 1 else 3.0)
    codes = pd.Index(labels).get_indexer  # scikit-learn takes no label such as 0.5
    for axes, (name, own) in zip(panels, predicted.items(), strict=True):
        counts = confusion_matrix(codes(measured), codes(own), labels=range(len(labels)))
        shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
        axes.imshow(shares, cmap=style.SEQUENTIAL, vmin=0, vmax=1)
        for row, column in np.argwhere(counts) if len(labels) <= MOST_COUNTED else ():
            look: Any = {"color": "white" if shares[row, column] > 0.6 else INK, "size": 8}
            axes.text(column, row, f"{counts[row, column]:,}", ha="center", va="center", **look)
        style.name_levels(axes.xaxis, labels)
        style.name_levels(axes.yaxis, labels)
        axes.invert_yaxis()
        axes.set(title=plain(name, 26), xlabel="predicted", ylabel="measured")
    return figure


@picture("roc", "ROC curves, of each class against the rest. A guess lies on the diagonal.")
def _roc(each: Mapping[str, tuple[Floats, Floats]]) -> Figure:
    figure, axes = _unit_square("false positive rate", "true positive rate")
    for label, (is_own, chances) in each.items():
        false, true, _ = roc_curve(is_own, chances)
        axes.plot(false, true, label=f"{label} (AUC {auc(false, true):.3f})")
    figure.legend(loc="outside lower center", ncols=2)
    return figure


@picture("calibration", "Rows binned by their probability of a class. True ones lie on the line.")
def _calibration(each: Mapping[str, tuple[Floats, Floats]]) -> Figure:
    figure, axes = _unit_square("predicted probability", "observed share")
    for label, (is_own, chances) in each.items():
        bins = int(np.clip(is_own.sum() // ROWS_A_BIN, 3, BINS))
        rows = pd.DataFrame({"chance": chances, "share": is_own})
        means = rows.groupby(np.minimum(bins * chances // 1, bins - 1)).mean()
        axes.plot(means["chance"], means["share"], "o-", label=label)
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def _unit_square(xlabel: str, ylabel: str) -> tuple[Figure, Axes]:
    figure, axes = new_figure(size=(1.3 * COLUMN, 4.0))
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, zorder=0)
    axes.set(xlabel=xlabel, ylabel=ylabel, xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), aspect="equal")
    return figure, axes

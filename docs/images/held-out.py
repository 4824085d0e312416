"""Draw the README's figure: the held-out predictions of the two tables in ``make demo``."""

from pathlib import Path

import numpy as np

import heurika as hk
from heurika.reports.fit_figures import draw_parity
from heurika.reports.style import new_figure, styled


@styled
def draw(studies):
    figure, panels = new_figure(1, 2, size=(6.4, 3.2))
    for axes, (name, tuned) in zip(panels, studies.items(), strict=True):
        measured, predicted = tuned.predictions[["measured", "predicted"]].to_numpy().T
        draw_parity(axes, measured, predicted, np.r_[measured, predicted])
        verdict = "beats the mean" if tuned.beats_baseline else "does not"
        axes.set(title=f"{name}: {verdict}", xlabel="measured", ylabel="predicted, held out")
    return figure


studies = {
    "diabetes": hk.tune("auto", hk.load("diabetes"), seed=0),
    "double perovskites": hk.tune("svr", hk.load("double-perovskites"), optimizer="ga", seed=0),
}
draw(studies).savefig(Path(__file__).with_suffix(".png"))

import numpy as np
import pytest

import heurika as hk
from heurika.tuning.dataset import Dataset
from heurika.tuning.held_out import HeldOut
from heurika.tuning.metrics import MAE


def beats(gains, rows_a_group=1):
    """Whether errors of 10 - gains beat errors of 10, each group held out in turn."""
    groups = np.repeat(np.arange(len(gains)), rows_a_group)
    rows = np.arange(len(groups))
    dataset = Dataset.of(rows[:, None], rows % 3, 1, groups, classes=False, metric=MAE)
    folds = [[(rows[groups != each], rows[groups == each]) for each in range(len(gains))]]
    ours, theirs = (
        HeldOut(dataset, folds, dataset.y + errors) for errors in (10 - np.array(gains)[groups], 10)
    )
    return ours.beats(theirs)


# Gains of mean ± 1 have a standard error of 1 / √(groups - 1). The margins are the points of
# Student's t that leave 2.275% above them, as in tables of coverage factors (JCGM 100, G.2).
@pytest.mark.parametrize(("groups", "margin"), [(4, 3.31), (6, 2.65), (10, 2.32), (20, 2.14)])
@pytest.mark.parametrize("rows_a_group", [1, 15])
def test_the_margin_is_students_t_for_the_number_of_groups(groups, margin, rows_a_group):
    scatter, error = np.tile([-1.0, 1.0], groups // 2), (groups - 1) ** -0.5
    assert not beats(scatter + (margin - 0.01) * error, rows_a_group)
    assert beats(scatter + (margin + 0.01) * error, rows_a_group)


@pytest.mark.parametrize("unit", [1e90, 1e-90])
@pytest.mark.parametrize("signal", [0.35, 3])
def test_a_verdict_does_not_depend_on_the_unit(unit, signal):
    rng = np.random.default_rng(3)
    X = rng.normal(size=(40, 1))
    y = signal * X[:, 0] + rng.normal(size=40)
    plain, scaled = (hk.tune("linear", X, target, seed=0) for target in (y, y * unit))
    assert plain.beats_baseline == scaled.beats_baseline == (signal == 3)
    assert ("is not shown to beat" in scaled.verdict) == (signal < 1)

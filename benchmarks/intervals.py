"""The coverage and the sharpness of the default model's intervals, beside an even width."""

import numpy as np
from scipy.stats import gmean

import heurika as hk
from benchmarks.accuracy import TABLES, read
from benchmarks.harness import Table, verdict
from heurika.core.transforms import TRANSFORMS
from heurika.models.domain import Domain
from heurika.surrogates.solvers.calibration import Calibration, group_half_width, on_scale
from heurika.tuning.dataset import Dataset

LEVEL = 0.9


def held_out(tuned):
    """A table, its outer folds, each one's predictions and uncertainty, and the transform."""
    fits = [(fit.predicted, fit.uncertainty) for fit in tuned._outer_fits]
    return tuned.dataset.table, tuned.folds, fits, tuned.transform


def bounds(table, repeats, fits, transform):
    """The targets, our bounds and even ones; each fold's from the other folds' rows alone."""
    dataset, scale = Dataset.of(table, None, 1), TRANSFORMS[transform]
    rows = np.concatenate([test for folds in repeats for _, test in folds])
    y, groups, points = dataset.y[rows], dataset.groups[rows], Domain(dataset.matrix).points
    predicted, own = np.concatenate([each for each, _ in fits]), [each for _, each in fits]
    own = None if any(each is None for each in own) else np.concatenate(own)
    values, own = on_scale(scale, y.min(), predicted, own)
    residuals, ours, even = scale.apply(y) - values, *np.empty((2, 2, len(y)))
    signs = np.array([[-1], [1]])
    for _, test in repeats[0]:
        new = np.isin(rows, test)
        old_own, new_own = (None, None) if own is None else (own[~new], own[new])
        known = rows[~new], groups[~new], values[~new], residuals[~new], old_own
        learnt = Calibration.learn(points, *known)
        widths = learnt.relative_widths(points, points[rows[new]], values[new], new_own)
        reach = group_half_width(learnt.scores, learnt.groups, LEVEL)
        ours[:, new] = scale.undo(values[new] + signs * reach * widths)
        reach = group_half_width((y - predicted)[~new], groups[~new], LEVEL)
        even[:, new] = predicted[new] + signs * reach
    return y, 1 / np.bincount(groups)[groups], ours, even


def figures(y, weights, ours, even):
    """Coverage; its lowest among the thirds, for ours and the even; and the scores' ratio."""

    def coverage(lower, upper, rows=slice(None)):
        return 100 * float(np.average(((lower <= y) & (y <= upper))[rows], weights=weights[rows]))

    def score(lower, upper):
        misses = np.maximum(lower - y, 0) + np.maximum(y - upper, 0)
        return float(np.average(upper - lower + 2 / (1 - LEVEL) * misses, weights=weights))

    thirds = np.array_split(np.argsort(ours[1] - ours[0], stable=True), 3)
    lowest = (min(coverage(*each, third) for third in thirds) for each in (ours, even))
    return [coverage(*ours), *lowest, score(*ours) / score(*even)]


def run():
    rows = []
    for name in TABLES:
        found = held_out(hk.tune("auto", read(name, TABLES[name]), seed=0))
        covered, lowest, *rest = figures(*bounds(*found))
        met = verdict(87 <= covered <= 93 and lowest >= 82)
        rows.append([name.removesuffix(".csv"), len(found[0].y), covered, lowest, *rest, met])
    ratio = float(gmean([row[-2] for row in rows]))
    rows.append(["**Geometric mean**", "", "", "", "", ratio, verdict(ratio <= 0.85)])
    method = """The default model's 90% intervals for the rows of each outer fold, calibrated on the
        other folds' rows alone, beside conformal intervals of one width in the target's units. A
        group of rows counts once. The thirds are those of the rows by the width of their interval.
        The interval score is the width plus 20 times any miss, so lower is better. Targets: 87 to
        93% coverage, at least 82% in each third, and a score of 0.85 of the even width's."""
    header = ["Table", "Rows", "Coverage %", "Lowest third %", "The same, even width"]
    return [Table("Intervals", method, [*header, "Score / even", ""], rows)]

"""How wide each row's interval is: locally weighted conformal prediction (Lei et al., 2018).

A row's relative width is a weighted sum of four estimates of its difficulty. Held-out residuals,
each divided by its row's relative width, are the nonconformity scores whose quantile sets the size
of all intervals. So a poor estimate costs sharpness, and never coverage.
"""

from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np

from heurika.core.arrays import Floats, Indices
from heurika.core.transforms import Transform
from heurika.models.domain import nearest

#: So many rows fix a quantile to half a per cent, and more would only slow the search for them.
MOST_ROWS = 4000
FOLDS = 5
#: Every split of the weight among the four estimates, in tenths. The constant keeps one or more.
_SHARES = np.array([(10 - sum(s), *s) for s in product(range(10), repeat=3) if sum(s) < 10]) / 10


@dataclass(frozen=True, eq=False)
class Calibration:
    """All is on the scale on which the target is modelled. Each array has an entry a residual.

    Attributes:
        rows: The training row that it belongs to.
        groups: That row's group.
        values: Its held-out prediction.
        errors: Its size.
        widths: Its row's relative width.
        weights: Those of the four estimates: a constant, the estimator's own uncertainty, the
            error of the nearest rows, and the error of the rows with the nearest predictions.
    """

    rows: Indices
    groups: Indices
    values: Floats
    errors: Floats
    widths: Floats
    weights: Floats

    @classmethod
    def learn(
        cls,
        points: Floats,
        rows: Indices,
        groups: Indices,
        values: Floats,
        residuals: Floats,
        uncertainty: Floats | None,
    ) -> Self:
        """From held-out predictions. ``points`` are all the training rows, standardised."""
        distinct = np.unique(rows)
        kept = np.isin(rows, np.random.default_rng(0).permutation(distinct)[:MOST_ROWS])
        errors = np.abs(residuals[kept])
        constant = cls(
            rows[kept], groups[kept], values[kept], errors, np.ones(len(errors)), np.eye(4)[0]
        )
        _, group = np.unique(constant.groups, return_inverse=True)
        if group.max() < FOLDS or not errors.any():
            return constant
        # Cross-fitting: no residual may affect its own width, so a fold's come from the others.
        folds = [group % FOLDS == fold for fold in range(FOLDS)]
        difficulty = np.empty((len(errors), 4))
        for fold in folds:
            own = None if uncertainty is None else uncertainty[kept][fold]
            others = constant._subset(np.flatnonzero(~fold))
            difficulty[fold] = others._difficulty(
                points, points[constant.rows[fold]], constant.values[fold], own
            )
        widths = np.empty(len(errors))
        for fold in folds:
            weights = _posterior_weights(difficulty[~fold], errors[~fold], len(set(group[~fold])))
            widths[fold] = difficulty[fold] @ weights
        return replace(
            constant, widths=widths, weights=_posterior_weights(difficulty, errors, group.max() + 1)
        )

    @property
    def scores(self) -> Floats:
        return self.errors / self.widths

    def relative_widths(
        self, points: Floats, new: Floats, values: Floats, uncertainty: Floats | None
    ) -> Floats:
        """For the standardised rows ``new``, with these predictions. Their mean is about 1."""
        if not self.weights[1:].any():
            return np.ones(len(new))
        return self._difficulty(points, new, values, uncertainty) @ self.weights

    def _subset(self, entries: Indices) -> Self:
        rows, values, errors = self.rows[entries], self.values[entries], self.errors[entries]
        return replace(self, rows=rows, values=values, errors=errors)

    def _difficulty(
        self, points: Floats, new: Floats, values: Floats, uncertainty: Floats | None
    ) -> Floats:
        rows, row, counts = np.unique(self.rows, return_inverse=True, return_counts=True)
        errors, predicted = (np.bincount(row, each) / counts for each in (self.errors, self.values))
        _, neighbours = nearest(points[rows], new, max(round(len(rows) ** 0.5 / 2), 3))
        order, window = predicted.argsort(stable=True), min(round(2 * len(rows) ** 0.5), len(rows))
        at, smoothed = (
            np.convolve(each[order], np.full(window, 1 / window), "valid")
            for each in (predicted, errors)
        )
        own = np.zeros(len(new)) if uncertainty is None else uncertainty
        nearby, alike = errors[neighbours].mean(axis=1), np.interp(values, at, smoothed)
        return np.column_stack([np.ones(len(new)), own, nearby, alike])


def on_scale(
    scale: Transform, least: float, predicted: Floats, uncertainty: Floats | None
) -> tuple[Floats, Floats | None]:
    """Predictions and their uncertainty on a scale. Those off the scale are raised to ``least``."""
    if not scale.accepts(predicted):
        predicted = np.maximum(predicted, least)
    width = None if uncertainty is None else scale.width(predicted, uncertainty)
    return scale.apply(predicted), width


def _posterior_weights(difficulty: Floats, errors: Floats, observations: int) -> Floats:
    """The posterior mean of the weights, from a uniform prior over a grid of them.

    Errors have a Laplace law, with a scale in proportion to the width. Few observations leave
    many splits likely, and their mean is moderate where the best of them would be extreme.
    """
    means = difficulty.mean(axis=0)
    shares = _SHARES[~_SHARES[:, means == 0].any(axis=1)] / np.where(means, means, 1)
    widths = difficulty @ shares.T
    relative = errors / (errors.mean() or 1) + 1e-12
    losses = np.log(widths).mean(axis=0) + np.log((relative[:, None] / widths).mean(axis=0))
    likelihoods = np.exp(observations * (losses.min() - losses))
    return np.asarray(likelihoods @ shares / likelihoods.sum())

"""Planning experiments: the models of `bayes`, with intervals and a verdict from held-out rows."""

from functools import cached_property

import numpy as np

from heurika.core.arrays import Floats, Indices, Mask
from heurika.core.loop import SearchPlan
from heurika.core.objective import signs_of
from heurika.core.task import Task
from heurika.core.trials import Trials
from heurika.core.wording import shown
from heurika.optimizers.bayes import Bayes, within
from heurika.optimizers.bayes.acquisition import Acquisition
from heurika.optimizers.bayes.model import (
    Model,
    Observations,
    Response,
    model_of_measurements,
    varies,
)
from heurika.optimizers.bayes.results import tamed_values
from heurika.optimizers.bayes.search import features, untried
from heurika.surrogates.solvers.calibration import (
    LEVEL,
    Calibration,
    beats,
    group_half_width,
    interval_ends,
    least_possible,
    on_scale,
)

FOLDS = 5
#: With fewer groups of rows, a model is not tested against the mean.
LEAST_GROUPS = 6
#: A row left out at the edge has a large error, which says little of a row amid the others. So an
#: interval is widened by at most this times the factor that the worst row's own interval needed.
_MOST_WIDENING = 2


class Validated:
    """A model whose intervals are widened by its errors on allowed rows that were left out.

    >>> X = np.linspace(-1, 1, 12)[:, None]
    >>> acquisition = Acquisition([y := Response("y")], Observations(X, X**2, X[:, 0] < 2))
    >>> model = Validated(acquisition.models[y], acquisition.evidence[y])
    >>> value, lower, upper = model.predict(np.array([[0.5]])).ravel()
    >>> bool(lower < 0.25 < upper), model.verdict()[0]
    (True, True)
    """

    def __init__(self, model: Model, seen: Observations, seed: int = 0) -> None:
        self._model, self._seen, self._seed = model, seen, seed
        labels = seen.rows if seen.groups is None else seen.groups
        _, first, inverse = np.unique(labels, axis=0, return_index=True, return_inverse=True)
        self._groups: Indices = first[inverse]  # so that no fold depends on their numbering

    def predict(self, rows: Floats) -> Floats:
        """Three rows: the values, and the lower and upper ends of their 90% intervals.

        A process is too sure just where it expects most: its own intervals hold about 75% there.
        """
        (X, y), scale = self._seen[:2], self._model.scale
        value, own = self._model.interval(rows, LEVEL)
        value = value if (least := least_possible(y)) is None else np.maximum(value, least)
        centres, reaches = scale.apply(value), scale.width(value, own)
        if len(tested := np.flatnonzero(~np.isnan(self._held_out[0]))):
            values, widths = on_scale(scale, y.min(), *self._held_out[:2, tested])
            assert widths is not None
            residuals = scale.apply(y[tested]) - values
            learnt = Calibration.learn(X, tested, self._groups[tested], values, residuals, widths)
            # Too few rows fix no quantile, and then their largest error stands in for it.
            scores = learnt.scores
            quantile = min(group_half_width(scores, learnt.groups, LEVEL), scores.max())
            wanted = quantile * learnt.relative_widths(X, rows, centres, reaches)
            worst = np.max(np.abs(residuals) / np.maximum(widths, 1e-100), initial=1)
            reaches = np.clip(wanted, reaches, _MOST_WIDENING * worst * reaches)
        return np.array([value, *interval_ends(scale, least, centres, reaches)])

    def verdict(self) -> tuple[bool, str]:
        """Whether it beats predicting the mean of the allowed rows, and the same in words."""
        y, allowed = self._seen.values, self._seen.allowed
        count = len(np.unique(self._groups[allowed]))
        if count < LEAST_GROUPS or not (tested := ~np.isnan(self._held_out[0])).any():
            where = "" if allowed.all() else " in the allowed region"
            few = f"{count} experiments{where} are too few to test it."
            return False, f"The model is not shown to beat the mean: {few}"
        ours, theirs = np.abs(y - self._held_out[::2])[:, tested]  # absolute errors suit few rows
        better = beats(ours, theirs, self._groups[tested])
        how = "beats" if better else "is not shown to beat"
        figures = f"MAE {shown(float(ours.mean()))} against {shown(float(theirs.mean()))}"
        return better, f"The model {how} predicting the mean: {figures}, on rows left out."

    @cached_property
    def _held_out(self) -> Floats:
        """From the other folds, each row's prediction and half-width, and the mean; or NaN."""
        held = np.full((3, len(self._groups)), np.nan)
        for train, test in self._folds():
            if varies((seen := self._seen.take(train)).values) and test.any():
                model = model_of_measurements(self._model.response, seen, self._model.fitting)
                held[:2, test] = model.interval(self._seen.rows[test], LEVEL)
                held[2, test] = seen.values[seen.allowed | ~seen.allowed.any()].mean()
        return held

    def _folds(self) -> list[tuple[Mask, Mask]]:
        """Only allowed rows are tested, if there are any. Over time, from earlier rows alone."""
        tested, time = self._seen.allowed | ~self._seen.allowed.any(), self._seen.time
        if time is not None:
            part = (np.sort(time[tested]).searchsorted(time) + 1) * FOLDS // tested.sum()
            return [(part < fold, tested & (part == fold)) for fold in range(1, FOLDS + 1)]
        groups = np.random.default_rng(self._seed).permutation(np.unique(self._groups[tested]))
        folds = (tested & np.isin(self._groups, groups[fold::FOLDS]) for fold in range(FOLDS))
        return [(~fold, fold) for fold in folds]


def predict(trials: Trials, codes: Floats) -> Floats:
    """For each candidate and objective, the value and the ends of its interval; NaN if unknown."""
    space, found = trials.space, np.full((len(codes), len(trials.directions), 3), np.nan)
    if len(trials) and len(codes) and space.dimensions:
        responses = [Response(*each) for each in enumerate(signs_of(trials.directions))]
        rows, allowed = features(space, trials.codes), within(space, trials.codes)
        acquisition = Acquisition(responses, Observations(rows, tamed_values(trials), allowed))
        for j, response in enumerate(responses):
            if model := acquisition.models.get(response):
                validated = Validated(model, acquisition.evidence[response])
                found[:, j] = validated.predict(features(space, codes)).T
    return found


def propose(trials: Trials, pending: Floats, count: int, plan: SearchPlan) -> Floats:
    """Up to so many points for experiments, apart from the trials and the pending points."""
    space, rng = trials.space, np.random.default_rng([plan.seed, len(trials), len(pending)])
    task = Task(trials, count, rng, batch_size=count)
    task.experiments, task.constraints = True, plan.constraints
    task.account.pending.append(pending)
    tried = features(space, np.concatenate([trials.codes, space.resolve(pending)]))
    for points in Bayes().search(task):
        if (new := untried(features(space, space.resolve(points)), tried)).any():
            return points[new][:count]
    return pending[:0]

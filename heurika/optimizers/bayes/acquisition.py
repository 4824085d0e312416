"""What the results so far promise of a candidate. `bayes`, ``ask`` and ``suggest`` all use this."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import log_ndtr

from heurika.core.arrays import Floats, Indices, Mask
from heurika.optimizers.bayes.exploration import Exploration, exploration
from heurika.optimizers.bayes.improvement import Boxes, reference_point
from heurika.optimizers.bayes.objective import ObjectiveModel, Predictor
from heurika.optimizers.bayes.warped_gp import EXACT, MEASURED, ROUGH, InputWarpedGP

#: Rows are near-copies if no feature differs by more than this: 0.5% of its range.
NEAR = 0.01
#: The experiments of a batch are kept further apart.
APART = 0.1

_LAST = 1e9  # taken from the score of a near-copy
_CHUNK, _SHORTLIST = 4096, 4096


class Acquisition:
    """Expected improvement, times the chance of a feasible success (Gardner et al., ICML 2014).

    One process models each objective, and with several the improvement is in hypervolume. Once an
    experiment has failed or broken a constraint, another process models where that happens. How
    much credit uncertainty gets depends on the job: see `exploration`.

    >>> X = np.linspace(-1, 1, 6)[:, None]
    >>> acquisition = Acquisition(X, (X - 0.4) ** 2, np.random.default_rng(0))
    >>> pool = np.array([[-0.9], [0.0], [0.4], [0.6]])
    >>> acquisition.choose(pool, 1).tolist()
    [2]

    Args:
        rows: The features of what has been tried, each in about [-1, 1].
        losses: A column an objective. NaN is not measured, and a row of NaN has failed.
        rng: Samples the rows, if there are more than ``memory``.
        matches: For each objective None, or the value that its column is to come near.
        means: For each objective None, or another model to predict it.
        explore: If false, the best predicted comes first, however little it would teach.
        exact: Whether the losses are computed, and so have next to no noise.
        rough: Whether to take the kernel that suits a list of numeric settings.
        memory: The most rows that a process holds.
    """

    def __init__(
        self,
        rows: Floats,
        losses: Floats,
        rng: np.random.Generator,
        *,
        matches: Sequence[float | None] | None = None,
        means: Sequence[Predictor | None] | None = None,
        explore: bool = True,
        exact: bool = False,
        rough: bool = False,
        memory: int = 400,
    ) -> None:
        self._rng, self._explore, self._exact, self._memory = rng, explore, exact, memory
        columns, none = rows.shape[1], [None] * losses.shape[1]
        priors = EXACT if exact else ROUGH if rough and len(none) == 1 else MEASURED
        # Measurements have no penalties to tame, and a hypervolume is meant in their own units.
        warp = exact or len(none) == 1
        self._models = [
            ObjectiveModel(InputWarpedGP(columns, priors), match, predictor, warp)
            for match, predictor in zip(matches or none, means or none, strict=True)
        ]
        self._matches = matches or none
        self._infeasibility = InputWarpedGP(columns, EXACT)
        self.update(rows, losses)

    def update(self, rows: Floats, losses: Floats, feasible: Mask | None = None) -> None:
        """Take in all results so far, and forget what was pending. Infeasible ones show a slope."""
        self._tried, self._pending, trials = rows, rows[:0], len(rows)
        succeeded: Mask = np.asarray(~np.isnan(losses).all(axis=1))
        feasible = succeeded if feasible is None else feasible & succeeded
        if len(rows) > self._memory:
            kept = self._remembered(rows, losses, feasible)
            rows, losses = rows[kept], losses[kept]
            feasible, succeeded = feasible[kept], succeeded[kept]
        known = ~np.isnan(losses)
        self._active = [j for j, column in enumerate(losses.T) if _varies(column[known[:, j]])]
        if not (self._active and feasible.any()):
            self._active = []
            return
        columns = []
        for j in self._active:
            model = self._models[j]
            y = model.fit(rows[known[:, j]], losses[known[:, j], j], trials)
            self._spread = y.std()
            if not self._exact or not known[succeeded, j].all():
                y = model.predict(rows)[0][feasible]  # the luck of a measurement is left out
            else:
                y = y[feasible[succeeded]]
            columns.append(model.loss(y))
        self._aim(np.column_stack(columns))
        if not succeeded.all():
            self._believe(rows[~succeeded])
        self._constrained = not feasible.all()
        if self._constrained:
            self._infeasibility.fit(rows, np.where(feasible, -1.0, 1.0), trials)

    @property
    def informed(self) -> bool:
        """Whether the results tell any two apart. Until then, all scores are 0."""
        return bool(self._active)

    def add_pending(self, rows: Floats) -> None:
        """Count these as under way, with their predicted results, so that others go elsewhere."""
        self._pending = np.vstack([self._pending, rows])
        if self.informed and len(rows):
            rows = rows[-self._memory :]
            if len(self._active) > 1:
                expected = [m.loss(m.predict(rows)[0]) for m in self._active_models()]
                self._aim(np.vstack([self._known, np.column_stack(expected)]))
            self._believe(rows)

    def __call__(self, rows: Floats) -> Floats:
        """The score of each row: the logarithm of its acquisition, with near-copies last."""
        if len(rows) > _CHUNK:
            return np.concatenate([self(part) for part in _chunks(rows)])
        scores, promising = self._scores(rows)
        return scores - _LAST * (self.is_near_copy(rows) & ~promising)

    def is_near_copy(self, rows: Floats) -> Mask:
        """Whether each row is next to one that has been tried or is pending."""
        near = _distances(rows, self._tried) <= NEAR
        if len(self._pending):
            near |= _distances(rows, self._pending) <= (NEAR if self._exact else APART)
        return near

    def choose(self, rows: Floats, count: int) -> Indices:
        """So many of these rows, best first, or all. Each is pending once it is chosen."""
        left = np.arange(len(rows))
        if len(rows) > _SHORTLIST + count:
            # The best of a dense pool are all alike, so a sample of the rest stays in the running.
            scores = np.concatenate([self._scores(part)[0] for part in _chunks(rows)])
            best = np.argpartition(-scores, _SHORTLIST // 2 + count)[: _SHORTLIST // 2 + count]
            left = np.union1d(best, self._rng.choice(left, _SHORTLIST // 2, replace=False))
        chosen = []
        for _ in range(min(count, len(left))):
            place = self(rows[left]).argmax()
            chosen.append(left[place])
            self.add_pending(rows[left[place], None])
            left = np.delete(left, place)
        return np.array(chosen, int)

    def predict(self, rows: Floats) -> Floats:
        """The values, and the lower and upper ends of 90% intervals: each a column an objective."""
        found = np.full((3, len(rows), len(self._models)), np.nan)
        for j in self._active:
            found[..., j] = self._models[j].interval(rows)
        return found

    def _scores(self, rows: Floats) -> tuple[Floats, Mask]:
        """The scores, and where a near-copy is worth its trial, in refining a computed optimum."""
        promising = np.zeros(len(rows), bool)
        if not self.informed:
            return np.zeros(len(rows)), promising
        models = self._active_models()
        predictions = [model.predict(rows) for model in models]
        improvements = [
            model.log_improvement(edges, *self._exploration().of(*prediction))
            for model, edges, prediction in zip(models, self._edges, predictions, strict=True)
        ]
        scores = (
            self._boxes.log_expected_gain(improvements) if models[1:] else improvements[0][:, 0]
        )
        if self._exact and not models[1:]:
            promising = predictions[0][0] < self._edges[0][0]
        if self._constrained:
            mean, deviation = self._infeasibility.predict(rows)
            scores = scores + log_ndtr(-mean / deviation)
        return np.maximum(scores, -_LAST / 2), promising

    def _exploration(self) -> Exploration:
        matches, number = [self._matches[j] for j in self._active], len(self._tried)
        return exploration(matches, self._exact, self._explore, number + len(self._pending))

    def _active_models(self) -> list[ObjectiveModel]:
        return [self._models[j] for j in self._active]

    def _aim(self, losses: Floats) -> None:
        """Set what is to be improved on: the best of these losses, or their Pareto front."""
        self._known = losses
        if losses.shape[1] == 1:
            self._edges = [losses.min(axis=0) + self._exploration().slack * self._spread]
        else:
            front = losses[nondominated(losses)]
            self._boxes = Boxes(front, reference_point(front, losses, self._exploration().far))
            self._edges = self._boxes.edges

    def _believe(self, rows: Floats) -> None:
        """Take rows as observed. For one plain objective, none is believed to beat the best."""
        for j in self._active:
            plain = len(self._active) == 1 and self._matches[j] is None
            self._models[j].process.add_pending(rows, self._known.min() if plain else -np.inf)

    def _remembered(self, rows: Floats, losses: Floats, feasible: Mask) -> Indices:
        """The latest rows, those nearest to the best, and a sample of the rest."""
        misses = [
            c if m is None else np.abs(c - m) for c, m in zip(losses.T, self._matches, strict=True)
        ]
        ranked = np.where(feasible[:, None], np.column_stack(misses), np.nan)
        quarter = self._memory // 4
        leaders = nondominated(np.nan_to_num(ranked, nan=1e300))
        leaders = leaders[:: -(-len(leaders) // quarter)]
        warped = self._models[0].process.warp(rows)
        distances = cdist(warped, warped[leaders], "sqeuclidean").min(axis=1)
        distances[-quarter:] = distances[leaders] = -1
        near, far = np.split(distances.argsort(stable=True), [self._memory - quarter])
        return np.append(near, self._rng.choice(far, quarter, replace=False))


def nondominated(losses: Floats) -> Indices:
    """The rows on the Pareto front; of one column, the first of the lowest."""
    if losses.shape[1] == 1:
        return np.asarray(losses.argmin(axis=0))
    import moocore

    return np.flatnonzero(moocore.is_nondominated(losses))


def _varies(values: Floats) -> bool:
    return bool(len(values) and values.min() < values.max())


def _distances(rows: Floats, others: Floats) -> Floats:
    """From each row to the nearest of the others, in the feature that differs most."""
    return np.asarray(cdist(others, rows, "chebyshev").min(axis=0, initial=np.inf))


def _chunks(rows: Floats) -> list[Floats]:
    return [rows[first : first + _CHUNK] for first in range(0, len(rows), _CHUNK)]

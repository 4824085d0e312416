"""The acquisition function: what the results so far promise of a candidate."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import erfcx, logsumexp

from heurika.core.arrays import Floats, Indices, Mask
from heurika.optimizers.bayes.model import (
    CLEARLY,
    MEASURED,
    Fitting,
    Model,
    Observations,
    Response,
    model_of_measurements,
    varies,
)

#: Rows are near-copies if no feature differs by more than this: 0.5% of its range.
NEAR = 0.01
#: The experiments of a batch are kept further apart.
APART = 0.1
#: What no known point dominates is cut into at most about so many boxes.
MOST_BOXES = 400
#: The reference point lies beyond the front's worst losses by this share of its extent.
MARGIN = 0.1

#: The hyperparameters of computed values are learnt again when this share of the rows is new.
STALE = 0.1
#: That a trial neither fails nor breaks a constraint is one more response, which is 1 or 0.
SUCCESS = Response(None, sign=0, limits=(0.5, math.inf))

_LAST = 1e9  # taken from the score of a near-copy
_CHUNK, _BEST_ROWS = 4096, 4


class Exploration(NamedTuple):
    """How much credit a candidate gets for being uncertain."""

    optimism: float  # the mean is lowered by so many of its deviations
    deviation_share: float  # the share of the deviation that is kept
    slack: float  # a gain counts from so many standard deviations of the results short of the best
    far: bool = False  # whether a Pareto front counts as growing out to the worst losses seen

    def of(self, mean: Floats, deviation: Floats) -> tuple[Floats, Floats]:
        share = self.deviation_share
        kept = share * deviation if share else np.full(len(mean), 1e-3)
        return mean - self.optimism * deviation, kept


#: For an optimum that is to be met closely: a computed one, or a value to match.
EXPECTED_IMPROVEMENT = Exploration(0, 1, 0)
#: Where the best lies on a limit, a gain over it is only to be had by breaking that limit.
WITHIN_LIMITS = Exploration(0, 1, 0.5)
#: A laboratory wants several good settings, and its best may have been lucky. This ranks as the
#: bound μ − 1.3σ does (Srinivas et al., ICML 2010), but is a gain that a chance can multiply.
CONFIDENCE_BOUND = Exploration(1.3, 0.1, 1)
#: To spread along a front is to explore already. With the whole deviation, most experiments go to
#: far corners that might extend it. One in five does go far, lest a part of the front be missed.
FRONT = (*[Exploration(0, 0.3, 0)] * 4, Exploration(0, 1.5, 0, far=True))
BEST_PREDICTED = Exploration(0, 0, 0.25)


class Acquisition:
    """Expected improvement, times the chance that the limits then hold (Gardner et al., ICML 2014).

    One process models each response. With several goals the improvement is in hypervolume.

    >>> X = np.linspace(-1, 1, 6)[:, None]
    >>> acquisition = Acquisition([Response("y")], Observations(X, (X - 0.4) ** 2, X[:, 0] < 2))
    >>> acquisition.choose(np.array([[-0.9], [0.0], [0.4], [0.6]]), 1).tolist()
    [2]

    Args:
        responses: What is measured, and what is wanted of each.
        seen: The trials so far. A row with no values has failed.
        seed: Samples the rows, if there are more than ``memory``.
        feasible: False for a row that broke a constraint, and so marks a place to avoid.
        explore: If false, the best predicted comes first, however little it would teach.
        memory: The most rows that a process holds.
        previous: The acquisition before the latest trials, whose learning this one goes on with.

    Attributes:
        eligible: The rows that can be the best so far: allowed, and within every limit.
        evidence: For each response, the rows that it is modelled on.
        models: For each response whose values differ, its model.
    """

    def __init__(
        self,
        responses: Sequence[Response],
        seen: Observations,
        seed: int | np.random.Generator = 0,
        *,
        feasible: Mask | bool = True,
        fitting: Fitting = MEASURED,
        explore: bool = True,
        memory: int = 400,
        previous: Self | None = None,
    ) -> None:
        self._rng, self._memory, self._explore = np.random.default_rng(seed), memory, explore
        self._tried, self._pending, self._believed = seen.rows, seen.rows[:0], 0
        self._exact, failed = fitting.exact, np.asarray(np.isnan(seen.values).all(axis=1))
        columns = dict(zip(responses, seen.values.T, strict=True))
        columns[SUCCESS] = 1.0 * (feasible & ~failed)
        met = [response.accepts(y) for response, y in columns.items()]
        self.eligible: Mask = seen.allowed & np.all(met, axis=0)
        self._losses = np.column_stack([each.loss(y) for each, y in columns.items() if each.sign])
        self._losses[~self.eligible[:, None] | np.isnan(self._losses)] = 1e300
        # Measurements have no penalties to tame, and a hypervolume is meant in their own units.
        fitting = fitting._replace(compressed=fitting.exact or self._losses.shape[1] == 1)
        earlier = previous.models if previous else {}
        kept = self._remembered(seen, earlier.get(responses[0]))
        due = previous._due if previous else 0  # until then, the hyperparameters are kept
        self._due: float = due if len(failed) < due else len(failed) + STALE * len(kept)
        again = fitting._replace(iterations=0) if len(failed) < due else fitting

        self.evidence: dict[Response, Observations] = {}
        self.models: dict[Response, Model] = {}
        for response, y in columns.items():
            self.evidence[response] = own = seen._replace(values=y).take(kept[~np.isnan(y[kept])])
            if varies(own.values) and self._exact:
                old = earlier.get(response)
                how, start = (again, old.learnt) if old else (fitting, None)
                self.models[response] = Model(response, own.rows, own.values, how, start=start)
            elif varies(own.values):
                self.models[response] = model_of_measurements(response, own, fitting)
        self._goals = [model for response, model in self.models.items() if response.sign]
        self._limited = [model for response, model in self.models.items() if response.is_limited]
        self._factors: tuple[Model, Model] | None = None
        if self.informed:
            if self._exploration() is WITHIN_LIMITS and self.eligible.any():
                self._factorise(seen.take(kept), {each: y[kept] for each, y in columns.items()})
            # Until a row is eligible, whatever is eligible will be a gain.
            eligible = kept[self.eligible[kept]]
            rows = eligible if len(eligible) else kept[~failed[kept]]
            values = [model.to_working(columns[model.response][rows]) for model in self._goals]
            # A measurement's luck is left out.
            losses = np.column_stack(values) if self._exact else self._predicted(seen.rows[rows])
            self._aim(losses if len(eligible) else losses.max(axis=0, keepdims=True))
            self._believe(seen.rows[kept[failed[kept]]])  # or a failure would stay uncertain

    @property
    def informed(self) -> bool:
        """Whether the results of a goal tell any two rows apart. Until then there are no scores."""
        return bool(self._goals)

    def best_rows(self) -> Indices:
        """Of the rows so far, those to look around: the best few, or the Pareto front, shuffled."""
        if self._losses.shape[1] == 1:
            return self._losses[:, 0].argsort(stable=True)[:_BEST_ROWS]
        return self._rng.permutation(nondominated(self._losses))

    def add_pending(self, rows: Floats) -> None:
        """Count these as under way, with their predicted results, so that others go elsewhere."""
        self._pending = np.concatenate([self._pending, rows])

    def __call__(self, rows: Floats) -> Floats:
        """The score of each row: the logarithm of its acquisition, with near-copies last."""
        if len(rows) > _CHUNK:
            return np.concatenate(list(map(self, np.array_split(rows, len(rows) // _CHUNK + 1))))
        self._believe_pending()
        near = _distances(rows, self._tried) <= NEAR
        if len(self._pending):
            near |= _distances(rows, self._pending) <= (NEAR if self._exact else APART)
        if self._factors:
            return self._score(rows, self._log_gain_of_product(rows, *self._factors), near)
        improvements = []
        for model, edges in zip(self._goals, self._edges, strict=True):
            mean, deviation = self._exploration().of(*model.predict(rows))
            loss, deviation = model.loss(mean)[:, None], deviation[:, None]
            if model.response.match is None:
                improvements.append(log_expected_improvement(edges - loss, deviation))
            else:
                improvements.append(log_expected_approach(edges, loss, deviation))
        if self._goals[1:]:
            scores = self._boxes.log_expected_gain(improvements)
        else:  # a near-copy is worth its trial in refining a computed optimum
            scores, near = improvements[0][:, 0], near & ~(self._exact & (mean < edges[0]))
        return self._score(rows, scores, near)

    def choose(self, rows: Floats, count: int) -> Indices:
        """So many of these rows, best first, or all. Each is pending once it is chosen."""
        left, chosen = list(range(len(rows))), []
        for _ in range(min(count, len(rows))):
            chosen.append(left.pop(self(rows[left]).argmax()))
            self.add_pending(rows[chosen[-1:]])
        return np.array(chosen, int)

    def _score(self, rows: Floats, log_gains: Floats, near: Mask) -> Floats:
        return np.asarray(np.maximum(log_gains + self._log_chance(rows), -_LAST / 2) - _LAST * near)

    def _log_chance(self, rows: Floats) -> Floats:
        """That the results are within all of their limits."""
        total = np.zeros(len(rows))
        # A limit is widened by a deviation, or a round would keep to what is known to meet it.
        lenient = self._exploration() is WITHIN_LIMITS and not self._factors
        for model in self._limited:
            mean, latent = model.predict(rows)  # the deviation of the function, without the noise
            slack = latent * (lenient and model.response is not SUCCESS)
            total += model.log_chance(mean, np.hypot(latent, model.noise), slack)
        return total

    def _factorise(self, seen: Observations, columns: dict[Response, Floats]) -> None:
        """Take the goal as a limited result times a ratio, if that predicts it clearly better.

        So a turnover follows from a yield. Modelled apart, a row would have to be lucky twice.
        """
        goal = self._goals[0]
        y, least = columns[goal.response], CLEARLY * goal.left_out_errors.mean()
        for model in self._limited:
            z = columns[model.response]
            known = seen.allowed & ~np.isnan(y + z) & (z != 0)
            if model is not goal and len(set(z[known])) > 2 and not goal.response.predictor:
                ratios = y[known] / z[known] * self._rng.normal(1, 1e-9, known.sum())  # never flat
                ratio = Model(Response(None, sign=0), seen.rows[known], ratios, model.fitting)
                if (error := np.abs(z[known] * ratio.left_out_errors).mean()) < least:
                    self._factors, least = (model, ratio), error

    def _log_gain_of_product(self, rows: Floats, limited: Model, ratio: Model) -> Floats:
        """The expected improvement of the next measurement, given that it is within the limits."""
        values, weights = limited.within_limits(rows)
        middle, reach = np.array(ratio.interval(rows, 0.68))[..., None]
        gains = self._losses.min() - self._goals[0].response.sign * values * middle
        terms = log_expected_improvement(gains, np.abs(values * reach).clip(1e-100))
        return np.asarray(logsumexp(terms, axis=1, b=weights))

    def _exploration(self) -> Exploration:
        if not self._explore:
            return BEST_PREDICTED
        if self._goals[1:]:
            return FRONT[(len(self._tried) + len(self._pending)) % len(FRONT)]
        if self._exact or self._goals[0].response.match is not None:
            return EXPECTED_IMPROVEMENT
        limited = any(each.is_limited and each is not SUCCESS for each in self.evidence)
        return WITHIN_LIMITS if limited else CONFIDENCE_BOUND

    def _predicted(self, rows: Floats) -> Floats:
        return np.column_stack([model.loss(model.predict(rows)[0]) for model in self._goals])

    def _aim(self, losses: Floats) -> None:
        """Set what is to be improved on: the best of these losses, or their Pareto front."""
        self._known = losses
        if losses.shape[1] == 1:
            self._edges = [losses.min(axis=0) + self._exploration().slack * self._goals[0].spread]
        else:
            front = losses[nondominated(losses)]
            self._boxes = Boxes(front, reference_point(front, losses, self._exploration().far))
            self._edges = self._boxes.edges

    def _believe_pending(self) -> None:
        """This waits until a score is wanted, since after the last pick of a batch none is."""
        rows, self._believed = self._pending[self._believed :][-self._memory :], len(self._pending)
        if len(rows) and self._goals[1:]:
            likely = self._log_chance(rows) > math.log(0.5)
            self._aim(np.concatenate([self._known, self._predicted(rows)[likely]]))
        self._believe(rows)

    def _believe(self, rows: Floats) -> None:
        """Take rows as observed. Were they believed to beat the best, others would crowd round."""
        for response, model in self.models.items():
            if len(rows) and response is not SUCCESS:
                alone = self._exact and self._goals == [model]
                model.add_pending(rows, self._known.min() if alone else -math.inf)

    def _remembered(self, seen: Observations, model: Model | None) -> Indices:
        """If not all rows, then the latest, those nearest to the best, and a sample of the rest."""
        if len(seen.rows) <= self._memory:
            return np.arange(len(seen.rows))
        quarter = self._memory // 4
        leaders = nondominated(self._losses)
        leaders = leaders[:: -(-len(leaders) // quarter)]
        scaled = model.learnt.warped(seen.rows) / model.learnt.lengths if model else seen.rows
        distances = cdist(scaled, scaled[leaders], "sqeuclidean").min(axis=1)
        distances[-quarter:] = distances[leaders] = -1
        near, far = np.split(np.lexsort([distances, ~seen.allowed]), [self._memory - quarter])
        return np.append(near, self._rng.choice(far, quarter, replace=False))


def log_expected_improvement(gain: Floats, deviation: Floats) -> Floats:
    """log E[max(g, 0)] for normal gains g, in a form that ranks hopeless points too."""
    deviation = np.maximum(deviation, gain / 25)  # beyond this the gain is certain
    z = np.maximum(gain / deviation, -1e4)
    # E = σ·φ(z)·(1 + z·Φ(z)/φ(z)), as in Ament et al., NeurIPS 2023
    tail = np.log1p(z * math.sqrt(math.pi / 2) * erfcx(-z / math.sqrt(2)))
    return np.asarray(np.log(deviation / math.sqrt(2 * math.pi)) - z * z / 2 + tail)


def log_expected_approach(radius: Floats, miss: Floats, deviation: Floats) -> Floats:
    """log E[max(radius − |m|, 0)] for normal misses m: a tent, which is the sum of three ramps."""
    radius = np.maximum(radius, 1e-3 * deviation)  # the ramps of a narrower one cancel in rounding
    near, middle, far = (
        log_expected_improvement(side * radius - np.abs(miss), deviation) for side in (1, 0, -1)
    )
    share = np.maximum(1 - 2 * np.exp(middle - near) + np.exp(far - near), 1e-12)
    return np.asarray(near + np.log(share))


class Boxes:
    """The region that a set of losses does not dominate, up to a reference point, in boxes.

    The boxes stand on a grid over all objectives but the last, and reach up to the front in that.

    Attributes:
        edges: For each objective the losses, in rising order, at which boxes end.
    """

    def __init__(self, front: Floats, reference: Floats) -> None:
        most = max(int(MOST_BOXES ** (1 / (len(reference) - 1))) - 1, 0)
        *sides, tops = (
            np.unique(np.append(column, end))
            for column, end in zip(front.T, reference, strict=True)
        )
        sides = [
            side[np.unique(np.linspace(len(side) - 1, 0, most + 1).round().astype(int))]
            for side in sides
        ]
        corners = np.stack(np.meshgrid(*sides, indexing="ij"), axis=-1).reshape(-1, 1, len(sides))
        heights = np.where((front[:, :-1] < corners).all(axis=2), front[:, -1], reference[-1])
        self.edges = [*sides, tops]
        self._tops = tops.searchsorted(heights.min(axis=1))

    def log_expected_gain(self, log_improvements: Sequence[Floats]) -> Floats:
        """The expected gain in hypervolume (Emmerich et al., 2006), of independent objectives.

        It takes each objective's log expected improvement on each of its `edges`, a row a point.
        """
        scales = [each[:, -1:] for each in log_improvements]
        *sides, tops = (np.exp(a - b) for a, b in zip(log_improvements, scales, strict=True))
        bases = np.ones((len(tops), 1))
        for side in sides:
            widths = np.diff(side, axis=1, prepend=0)
            bases = (bases[:, :, None] * widths[:, None]).reshape(len(tops), -1)
        volumes = np.einsum("ij,ij->i", bases, tops[:, self._tops])
        # Where that underflows, a point is ranked by its promise in any one objective.
        hopeless = np.max([each[:, 0] for each in log_improvements], axis=0) - 1000
        gains = np.log(np.maximum(volumes, 1e-300)) + sum(scales)[:, 0]  # type: ignore[index]
        return np.asarray(np.where(volumes > 1e-300, gains, hopeless))


def reference_point(front: Floats, losses: Floats, far: bool) -> Floats:
    """Just beyond the front. If ``far``, at least the worst losses, so that a short front grows."""
    extent = np.maximum(np.ptp(front, axis=0), np.median(losses, axis=0) - front.min(axis=0))
    beyond = front.max(axis=0) + MARGIN * np.where(extent > 0, extent, 1)
    return np.asarray(np.maximum(beyond, losses.max(axis=0)) if far else beyond)


def nondominated(losses: Floats) -> Indices:
    """The rows on the Pareto front; of one column, the first of the lowest."""
    if losses.shape[1] == 1:
        return np.asarray(losses.argmin(axis=0))
    import moocore

    return np.flatnonzero(moocore.is_nondominated(losses))


def _distances(rows: Floats, others: Floats) -> Floats:
    """From each row to the nearest of the others, in the feature that differs most."""
    return np.asarray(cdist(others, rows, "chebyshev").min(axis=0, initial=np.inf))

"""Looking through a space for the allowed candidates that an acquisition scores highest."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeAlias

import numpy as np

from heurika.core.arrays import Floats, Mask
from heurika.core.errors import InputError
from heurika.core.space import Space

if TYPE_CHECKING:
    from heurika.optimizers.bayes.acquisition import Acquisition

#: Gives a number, or a row of features, for each point.
OfPoints: TypeAlias = Callable[[Floats], Floats]

#: A space with no more candidates is gone through whole.
WHOLE = 5_000
#: How many points are tried for allowed ones, and how many of those are enough.
SAMPLE, _ENOUGH = 2_000, 200
#: The most steps towards allowed points, of a walk among them, and towards an equation.
_DESCENTS, _WALK, _SECANT_STEPS = 40, 40, 4
#: The most samples that are drawn in search of new points.
_DRAWS = 30


class Rules(Protocol):
    """Constraints on the points of a space that cost nothing to compute."""

    names: list[str]

    def violations(self, points: Floats) -> Floats:
        """A row for each of the ``names`` and a column a point; 0 where it is met."""

    def equations(self) -> Sequence[OfPoints]:
        """Left less right, for those that random points would never meet."""


class Effort(NamedTuple):
    """How many points the acquisition is computed at."""

    wide: int  # from all over the space
    near_best: int  # around the best trials
    close: int  # around the best points so far, in each round
    rounds: int  # for each pick


#: For trials that may take only milliseconds, and for experiments.
QUICK, THOROUGH = Effort(80, 120, 100, 1), Effort(SAMPLE, 400, 200, 4)
#: How many of the best points a closer look surrounds.
_LEADERS = 4


class AcquisitionSearch:
    """Finds points of a space that meet the ``rules``. If it can find none, that is an error.

    >>> from heurika.core.constraints import KnownConstraints
    >>> space, rng = Space([(0, 1)] * 2), np.random.default_rng(0)
    >>> search = AcquisitionSearch(space, rng, KnownConstraints(space, "x0 <= 0.005"))
    >>> bool(space.decode(search.sample(100))[:, 0].max() <= 0.005)
    True
    """

    def __init__(
        self, space: Space, rng: np.random.Generator, rules: Rules, effort: Effort = THOROUGH
    ) -> None:
        self._space, self._rng, self._effort = space, rng, effort
        self._rules, self._equations = rules, list(rules.equations())
        self._categorical = np.array([axis.categorical for axis in space.free.values()])
        combinations = math.prod(float(block.parameter.size) for block in space.varying)
        self._whole = combinations <= min(WHOLE, 3 * effort.wide)
        self._found = self._every() if self._whole else self._anywhere(SAMPLE * bool(rules.names))
        if rules.names:
            tried = self._found if self._whole else self._descend(self._found)
            found = tried[meeting_all(rules.names, rules.violations(tried))]
            # A descent ends in a few corners of the region, so a random walk spreads what it found.
            self._found = found if tried is self._found else self._walk(found.repeat(3, 0), _WALK)

    def encode(self, points: Floats) -> Floats:
        return features(self._space, self._space.resolve(points))

    def violation(self, points: Floats) -> Floats:
        if not (self._rules.names and len(points)):
            return np.zeros(len(points))
        return np.asarray(self._rules.violations(points).sum(axis=0))

    def allows(self, points: Floats) -> Mask:
        return np.asarray(self.violation(points) == 0)

    def sample(self, count: int) -> Floats:
        """So many allowed points from all over; of a small space, all."""
        if self._whole:
            return self._rng.permutation(self._found)
        points = self._anywhere(count)
        if (broken := ~self.allows(points)).any():  # steps from allowed points take their places
            points[broken] = self._walk(self._rng.choice(self._found, broken.sum()), 1)
        return points

    def draw(self, count: int, tried: Floats) -> Floats:
        """So many new points at random; fewer, or none, if the space has next to none left."""
        points, rows = self._found[:0], tried[:0]
        for draw in range(_DRAWS):
            if len(points) >= count:
                break
            more = self.sample(max(count, min(2**draw, SAMPLE)))
            points, rows = self._joined(points, rows, more, self.encode, tried)
        return points[:count]

    def choose(
        self,
        acquisition: "Acquisition",
        encode: OfPoints,
        tried: Floats,
        best: Floats,
        count: int,
        refine: Callable[[Floats], Floats] | None = None,
    ) -> Floats:
        """So many points that are not among the ``tried`` rows, best first, or all that are found.

        It looks all over and around the ``best`` points, and then ever closer at what scores
        highest. ``refine`` stands in for that closer look: it takes points, and gives better ones.
        """
        effort, chosen = self._effort, self._found[:0]
        points, rows = self._joined(chosen, tried[:0], self.sample(effort.wide), encode, tried)
        if self._whole:
            return points[acquisition.choose(rows, count)]
        points, rows = self._joined(points, rows, self._near(best, effort.near_best), encode, tried)
        while len(chosen) < count and len(rows):
            scores = acquisition(rows)
            for _ in range(1 if refine else effort.rounds):
                leaders = points[(-scores).argsort(stable=True)[:_LEADERS]]
                more = refine(leaders) if refine else self._near(leaders, effort.close)
                points, rows = self._joined(points, rows, more, encode, tried)
                if len(rows) > len(scores):
                    scores = np.append(scores, acquisition(rows[len(scores) :]))
            order = (-scores).argsort(stable=True)
            chosen = np.concatenate([chosen, points[order[:1]]])
            tried = np.concatenate([tried, rows[order[:1]]])
            acquisition.add_pending(tried[-1:])
            kept = order[1 : effort.wide + effort.near_best]
            points, rows = points[kept], rows[kept]
        return chosen

    def on_equations(self, points: Floats) -> Floats:
        """Move each point along one axis until it meets an equation, by the secant method."""
        rows = np.arange(len(points))
        for residual in self._equations * min(2, len(self._equations)):
            axis = self._rng.integers(self._space.dimensions, size=len(points))
            before, missed = points[rows, axis], residual(points)
            now = np.where(missed == 0, before, before - 0.3 * np.sign(before))
            for _ in range(_SECANT_STEPS):
                points[rows, axis] = now
                miss = residual(points)
                with np.errstate(all="ignore"):
                    step = miss * (now - before) / (miss - missed)
                step = np.nan_to_num(step, posinf=0, neginf=0)
                before, missed, now = now, miss, (now - step).clip(-1, 1)
            points[rows, axis] = now
        return points

    def _joined(
        self, points: Floats, rows: Floats, more: Floats, encode: OfPoints, tried: Floats
    ) -> tuple[Floats, Floats]:
        """The points and their features, with those of ``more`` that are allowed and new."""
        more_rows = encode(more := more[self.allows(more)])
        new = untried(more_rows, np.concatenate([tried, rows]))
        return np.concatenate([points, more[new]]), np.concatenate([rows, more_rows[new]])

    def _descend(self, points: Floats) -> Floats:
        """These points; or where allowed ones are rare, the end of a descent on their violation."""
        for _ in range(_DESCENTS):
            violation = self.violation(points)
            if np.count_nonzero(violation == 0) >= _ENOUGH:
                break
            best = points[violation.argsort(stable=True)[:_ENOUGH]]
            # Many a rule is met only where several amounts are nil.
            faces = self._anywhere(2 * _ENOUGH)
            faces[self._rng.random(faces.shape) < self._rng.random((len(faces), 1))] = -1
            points = np.concatenate([best, self._near(best, 5 * _ENOUGH), self.on_equations(faces)])
        return points

    def _walk(self, points: Floats, steps: int) -> Floats:
        for _ in range(steps):
            moved = self._moved(points)
            points = np.where(self.allows(moved)[:, None], moved, points)
        return points

    def _every(self) -> Floats:
        grids = [b.parameter.grid(int(b.parameter.size), self._rng) for b in self._space.varying]
        picks = np.indices([len(grid) for grid in grids]).reshape(len(grids), -1)
        return np.hstack([grid[pick] for grid, pick in zip(grids, picks, strict=True)])

    def _anywhere(self, count: int) -> Floats:
        # A little beyond the cube, so that some land on its faces, where optima often lie.
        points = self._rng.uniform(-1.1, 1.1, (count, self._space.dimensions))
        return self.on_equations(points.clip(-1, 1))

    def _near(self, centres: Floats, count: int) -> Floats:
        """Points near and far from the centres, most from the first."""
        if not len(centres):
            return centres
        return self._moved(centres[(len(centres) * self._rng.random(count) ** 2).astype(int)])

    def _moved(self, origins: Floats) -> Floats:
        """Each point after a random step, short or long. Its choices switch at times."""
        rng, (count, dimensions) = self._rng, origins.shape
        steps = rng.standard_normal(origins.shape) * 10 ** rng.uniform(-2.5, -0.2, (count, 1))
        if dimensions > 3:  # move anything from two coordinates to all
            steps *= rng.random(origins.shape) < (2 / dimensions) ** rng.random((count, 1))
        points = (origins + steps).clip(-1, 1)
        if choices := np.count_nonzero(self._categorical):
            switched = self._categorical & (rng.random(origins.shape) < 1.5 / (choices + 4))
            points[switched] = rng.uniform(-1, 1, np.count_nonzero(switched))
        return self.on_equations(points)


def meeting_all(names: Sequence[str], violations: Floats) -> Mask:
    """Which candidates meet every rule. If none does, the error names the fewest rules to blame."""
    if (allowed := ~violations.any(axis=0)).any():
        return np.asarray(allowed)
    blamed = list(range(len(names)))
    for rule in range(len(names)):
        others = [each for each in blamed if each != rule]
        blamed = others if violations[others].any(axis=0).all() else blamed
    named = " together with ".join(dict.fromkeys(f'"{names[rule]}"' for rule in blamed))
    raise InputError(f"no candidate was found that meets {named}; loosen it, or widen the ranges")


def features(space: Space, codes: Floats) -> Floats:
    """Candidates as rows of numbers in about [-1, 1], in which distance means dissimilarity.

    The features of each parameter stand side by side. What is inactive is 0.

    >>> space = Space({"T": (700, 900), "gas": ["Ar", "N2", "air"]})
    >>> features(space, space.codes([{"T": 750, "gas": "N2"}])).tolist()
    [[-0.5, 0.0, 1.0, 0.0]]
    """
    columns = [codes[:, :0]]
    for block in space.varying:
        own = codes[:, block.columns]
        if block.parameter.when:
            active = block.parameter.features(np.nan_to_num(own))
            columns.append(np.where(np.isnan(own[:, :1]), 0, active))
        else:
            columns.append(block.parameter.features(own))
    return np.concatenate(columns, axis=1)


def untried(rows: Floats, tried: Floats) -> Mask:
    """The first of each set of equal rows, unless it is among the ``tried``.

    >>> untried(np.array([[1.0, 2], [2, 1], [2, 1], [0, 0]]), np.array([[0.0, 0]])).tolist()
    [True, True, False, False]
    """
    # Two different rows all but never have one projection on a random direction.
    keys = np.concatenate([tried, rows]) @ _direction(rows.shape[1])
    order = keys.argsort()
    keys, first = keys[order], np.zeros(len(keys), bool)
    if len(keys):
        starts = np.append(0, np.flatnonzero(keys[1:] - keys[:-1] > 1e-13) + 1)
        first[np.minimum.reduceat(order, starts)] = True
    return first[len(tried) :]


@lru_cache(maxsize=16)
def _direction(columns: int) -> Floats:
    return np.random.default_rng(0).normal(size=columns)

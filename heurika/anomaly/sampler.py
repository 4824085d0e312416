"""Drawing bags and fitting a model to each, a chunk at a time so that memory stays bounded.

A bag is stored as the rows that it leaves out, which are the fewer.
"""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from heurika.core.arrays import Floats, Indices, Mask
from heurika.core.errors import InputError
from heurika.core.folds import FoldData, refit_folds
from heurika.core.surrogate import Surrogate, is_scaled
from heurika.core.transforms import Scaling
from heurika.running.fingerprint import has_own_code
from heurika.running.progress import progress_bar
from heurika.running.workers.evaluation import Workers
from heurika.running.workers.pool import worker_count
from heurika.surrogates.solvers.compiling import compiled
from heurika.tuning.cross_validation import one_thread
from heurika.tuning.dataset import Dataset
from heurika.tuning.splitting import FOLDS
from heurika.tuning.tuner import candidate_seconds

CHUNK_SECONDS = 0.05
SIZE = 0.66


class Chunk(NamedTuple):
    """A line a bag: the rows that it leaves out, padded with -1, and their residuals."""

    left_out: Indices
    residuals: Floats

    def by_row(self, rows: int) -> Floats:
        """The residuals with a column a row, NaN where the row is in the bag."""
        dense = np.full((len(self.left_out), rows + 1), np.nan)  # padding lands in the last column
        np.put_along_axis(dense, self.left_out, self.residuals, axis=1)
        return dense[:, :rows]


class FixedModel(NamedTuple):
    """An estimator with fixed settings, those that tuning chose for it, and any notes on why."""

    estimator: BaseEstimator
    params: dict[str, Any]
    notes: tuple[str, ...] = ()


class BagSampler:
    """A model with fixed settings, and its rows. These are imputed and scaled once for all bags.

    Each chunk of bags has its own seed and they come in order, so ``workers`` changes no result.
    """

    def __init__(self, model: FixedModel, dataset: Dataset, seed: int, workers: Workers):
        self.model, self.dataset, self.seed, self.workers = model, dataset, seed, workers
        self.estimator = estimator = model.estimator
        if workers == "auto":  # the user's own code may not be thread-safe
            workers = 1 if has_own_code(estimator) else -1
        self.threads = worker_count(workers)
        self.X, scaled = dataset.inputs(dataset.fill_for(estimator)), is_scaled(estimator)
        if scaled:
            self.X = Scaling.of(self.X).apply(self.X)
        self.y_scaling = Scaling.of(dataset.y, enabled=scaled)
        self.y = self.y_scaling.apply(dataset.y)
        is_surrogate = isinstance(estimator, Surrogate)
        self.fast_bags = estimator.fast_bags(self.X, self.y) if is_surrogate else None

    @property
    def seconds_a_bag(self) -> float:
        """An estimate from the table's size, which sets the default number of bags."""
        if self.fast_bags:
            return float(self.fast_bags.seconds_a_bag)
        return candidate_seconds(self.estimator, *self.dataset.matrix.shape) / FOLDS + 2e-4

    def residuals(self, left_out: Indices) -> Floats:
        """Measured less predicted, in the target's units, for the rows that each bag leaves out."""
        if self.fast_bags:
            return np.asarray(self.fast_bags.residuals(left_out) * self.y_scaling.spread)
        rows, real = np.arange(len(self.y)), left_out >= 0
        folds = [(np.delete(rows, test[test >= 0]), rows[test[test >= 0]]) for test in left_out]
        data = FoldData(self.X, self.y, folds)
        if isinstance(self.estimator, Surrogate):
            (predicted,) = self.estimator.out_of_fold(data, [{}])
        else:
            (predicted,) = refit_folds(self.estimator, data, [{}])
        residuals = np.zeros(left_out.shape)
        residuals[real] = (self.y[data.held_out] - predicted) * self.y_scaling.spread
        return residuals

    def chunks(
        self, size: float, count: int | None, excluded: Mask | None = None, progress: bool = False
    ) -> Iterator[Chunk]:
        """So many bags with this share of the groups, and none of the ``excluded`` rows.

        By default, a few seconds' worth, and enough to leave each row out about a hundred times.
        """
        bags = count or self.affordable(3.0, int(round(min(100 / (1 - size), 1e4), -2)), 100_000)
        groups = self.dataset.groups
        excluded = np.zeros(len(groups), bool) if excluded is None else excluded
        step = int(np.clip(CHUNK_SECONDS / self.seconds_a_bag, 8, 2048))

        def fit(first: int) -> Chunk:
            rng = np.random.default_rng([self.seed, first])
            left_out = draw_left_out(groups, size, min(step, bags - first), rng, excluded)
            residuals = self.residuals(left_out)
            if not np.isfinite(residuals).all():
                raise InputError("the model cannot be fitted to every bag; regularise it more")
            return Chunk(left_out, residuals)

        with (
            one_thread(),
            progress_bar("bags", bags, progress) as advance,
            ThreadPoolExecutor(self.threads) as pool,
        ):
            running: deque[Future[Chunk]] = deque()
            for first in range(0, bags, step):
                if not first or self.threads == 1:  # the first prepares what the others share
                    yield fit(first)
                else:
                    running.append(pool.submit(fit, first))
                if len(running) > self.threads:
                    yield running.popleft().result()
                if advance:
                    advance(step)
            yield from (future.result() for future in running)

    def affordable(self, seconds: float, least: int, most: int) -> int:
        """A round number of bags that takes about so long, within limits."""
        return int(np.clip(float(f"{seconds / self.seconds_a_bag:.1g}"), least, most))


def groups_left_out(groups: int, size: float) -> int:
    """How many of so many groups a bag lacks. It lacks at least one, and keeps at least two."""
    return min(max(groups - round(size * groups), 1), groups - 2)


def draw_left_out(
    groups: Indices, size: float, bags: int, rng: np.random.Generator, excluded: Mask
) -> Indices:
    """The rows that each bag leaves out, in order and padded with -1.

    A group is in or out as a whole, and a group with an ``excluded`` row is always out.

    >>> groups, excluded = np.array([0, 0, 1, 2, 3]), np.arange(5) == 4
    >>> left_out = draw_left_out(groups, 0.66, 50, np.random.default_rng(0), excluded)
    >>> np.unique(left_out, axis=0).tolist()
    [[0, 1, 4], [2, 4, -1], [3, 4, -1]]
    """
    free = np.setdiff1d(groups, groups[excluded])
    uniform = rng.random((bags, groups_left_out(len(free), size)))
    left_out, width = _draw(groups, free, uniform)
    return np.ascontiguousarray(left_out[:, :width])


@compiled
def _draw(groups: Indices, free: Indices, uniform: Floats) -> tuple[Indices, int]:
    bags, count = uniform.shape
    left_out = np.full((bags, len(groups) + 1), -1, np.int32)
    is_out = np.ones(len(groups), np.uint8)
    width = 0
    for bag in range(bags):
        for place in range(len(free)):
            is_out[free[place]] = 0
        for place in range(count):  # the first steps of a Fisher-Yates shuffle
            other = place + int(uniform[bag, place] * (len(free) - place))
            free[place], free[other] = free[other], free[place]
            is_out[free[place]] = 1
        filled = 0
        for row in range(len(groups)):  # always writing is quicker than a random branch
            left_out[bag, filled] = row
            filled += is_out[groups[row]]
        left_out[bag, filled] = -1
        width = max(width, filled)
    return left_out, width

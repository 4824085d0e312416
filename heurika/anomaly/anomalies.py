"""`anomalies`: the rows that disagree with their neighbours (Nguyen et al., arXiv 2008.08818)."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import squareform
from scipy.special import ndtri

from heurika.anomaly.bagging import checked_bags, checked_dataset, fixed_model
from heurika.anomaly.dissimilarity import Neighbourhood, VoteCounter
from heurika.anomaly.distributions import Bags, least_error, robust_spread
from heurika.anomaly.sampler import SIZE, BagSampler
from heurika.core.arrays import Floats, Indices, Mask
from heurika.core.display import Plottable
from heurika.core.errors import InputError, positive, whole_number
from heurika.core.loop import resolve_seed
from heurika.core.wording import listed, row_name
from heurika.datasets.reading.sheet import position_of
from heurika.running.workers.evaluation import Workers

#: A row stands apart above this score. benchmarks/outliers.py tries it on fresh tables.
LEAST_THRESHOLD = 4.2
#: The threshold rises with the rows, so that Gaussian noise passes it in this share of tables.
FALSE_ALARMS = 0.005
#: The vote from which a neighbour is named as disagreeing.
CLEAR_VOTE = 0.1
SIZES = tuple(percent / 100 for percent in range(50, 100, 5))
ROUNDS = 4
#: A row is set aside at this many times the noise, and let back in below this `OutOfBagErrors.z`.
SUSPECT, ORDINARY = 4.0, 3.0
MOST_SET_ASIDE = 0.2
#: The model is tuned again if new suspects hold this share of its squared error.
WORTH_RETUNING = 0.3


@dataclass(frozen=True)
class OutOfBagErrors:
    """Each row's mean out-of-bag residual and its deviation, and the median absolute residual."""

    y: Floats
    residual: Floats
    spread: Floats
    typical: float

    @classmethod
    def of(cls, sampler: BagSampler, excluded: Mask) -> Self:
        y = sampler.dataset.y
        chunks = sampler.chunks(SIZE, sampler.affordable(0.2, least=100, most=2000), excluded)
        residuals = np.concatenate([chunk.by_row(len(y)) for chunk in chunks])
        typical = max(float(np.nanmedian(np.abs(residuals[:, ~excluded]))), least_error(y))
        return cls(y, np.nanmean(residuals, axis=0), np.nanstd(residuals, axis=0), typical)

    @property
    def noise(self) -> float:
        """A standard deviation of the residuals that outliers do not move."""
        return float(max(np.median(np.abs(self.residual)), least_error(self.y)) / ndtri(0.75))

    def z(self, nearest: Indices) -> Floats:
        """The residual, in units of what noise and the model's own uncertainty would explain.

        The model is uncertain where its bags differ; at the edge of the data, where it predicts
        more, or less, than for all the rows nearby; and a little where the target is steep.
        """
        predicted = self.y - self.residual
        steps = predicted[:, None] - predicted[nearest]
        edge = np.abs(np.sign(steps).mean(axis=1)) * (steps.mean(axis=1) / 2) ** 2
        model_variance = (2 * self.spread) ** 2 + edge + (steps.std(axis=1) / 8) ** 2
        return np.asarray(np.abs(self.residual) / np.sqrt(self.noise**2 + model_variance))


def screen(model: Any, sampler: BagSampler, nearest: Indices) -> tuple[BagSampler, OutOfBagErrors]:
    """The errors once the suspect rows are set aside, and the sampler that gave them.

    One wrong row spoils the tuning and its neighbours' predictions, and can hide another. So
    suspects are kept out of the bags, round by round, and those that then look ordinary return.
    A ``model`` that is a name is tuned again without them.
    """
    dataset, groups = sampler.dataset, sampler.dataset.groups
    excluded = np.zeros(len(groups), bool)
    errors = OutOfBagErrors.of(sampler, excluded)
    for _ in range(ROUNDS):
        misses = np.where(excluded, 0, np.abs(errors.residual))
        # The neighbours of a wrong row are missed too, but by less.
        worst = (misses > SUSPECT * errors.noise) & (misses >= misses[nearest].max(axis=1))
        # Two wrong rows side by side lower each other's z, so a gross miss is suspect anyway.
        # Taking every miss would wear away the edge of the data, a row a round.
        worst &= (errors.z(nearest) > ORDINARY) | (misses > robust_spread(errors.y))
        allowed = int(MOST_SET_ASIDE * (groups.max() + 1)) - excluded.sum()
        new = np.flatnonzero(worst)[np.argsort(-misses[worst])][:allowed]
        if not len(new):
            break
        excluded[new] = True
        if (misses[new] ** 2).sum() > WORTH_RETUNING * (misses**2).sum():
            retuned = fixed_model(model, dataset.take(np.flatnonzero(~excluded)), sampler.seed)
            sampler = BagSampler(retuned, dataset, sampler.seed, sampler.workers)
        errors = OutOfBagErrors.of(sampler, excluded)
    still = excluded & (errors.z(nearest) > ORDINARY)
    return sampler, errors if (still == excluded).all() else OutOfBagErrors.of(sampler, still)


class Anomalies(Plottable, page="anomalies"):
    """What `anomalies` returns. Rows that share a name are told apart as ``name #1``, ``name #2``.

    Attributes:
        ranking: Every row, the most suspect first: its ``score``; what was ``measured``, and
            ``predicted`` by the other rows; that residual's ``z``; the mean of the ``votes``
            against it by its nearest rows; and the ``neighbours`` that it disagrees with.
        anomalies: The head of the ranking, whose scores pass ``threshold``.
        bags: Each row's distribution of predictions, with its mixture and modes.
        dissimilarity: For two neighbours, the mean of their votes against each other: 1 if only
            bags that lack the one predict the other, and below 0 if each helps the other.
        delta: How closely a bag had to predict a row to vote.
        estimator: The model that was bagged, and ``params`` what tuning chose for it.
        notes: Sentences on anything that needs care.

    >>> import heurika as hk
    >>> x = np.arange(20.0)
    >>> y = x + np.sin(9 * x) / 5 + 8 * (x == 7)
    >>> hk.anomalies(x[:, None], y, model=hk.KRR(), bags=500, seed=0).ranking.index[0].item()
    7
    """

    def __init__(
        self,
        sampler: BagSampler,
        bags: Bags,
        neighbourhood: Neighbourhood,
        counter: VoteCounter,
        errors: OutOfBagErrors,
    ) -> None:
        self._sampler, self.neighbourhood = sampler, neighbourhood
        self.estimator, self.params, self.notes = sampler.model
        self.dataset, self.bags, self.seed = sampler.dataset, bags, sampler.seed
        self.delta = counter.delta
        by_chance = -float(ndtri(FALSE_ALARMS / 2 / len(self.dataset)))
        self.threshold = max(LEAST_THRESHOLD, round(by_chance, 1))
        self._labels = labels = bags.summary.index
        votes, nearest = counter.votes(), neighbourhood.nearest
        self.dissimilarity = pd.DataFrame((votes + votes.T) / 2, labels, labels, copy=False)
        received = votes[nearest, np.arange(len(labels))[:, None]].mean(axis=1, dtype=float)
        z = errors.z(nearest)
        columns = {
            "score": z * (1 + np.maximum(received, -1)),
            "measured": errors.y,
            "predicted": errors.y - errors.residual,
            "z": z,
            "votes": received,
            "neighbours": [
                self._disagreeing(row, votes[:, row], z, errors) for row in range(len(z))
            ],
        }
        ranking = pd.DataFrame(columns, labels)
        self.ranking = ranking.sort_values("score", ascending=False, kind="stable")
        self.anomalies = self.ranking[self.ranking["score"] > self.threshold]

    @property
    def verdict(self) -> str:
        """Which rows stand apart, in plain words."""
        names, rows = [row_name(label) for label in self.anomalies.index], len(self.ranking)
        if not names:
            return f"None of the {rows:,} rows stands apart from its neighbours."
        stand = "stand apart from their" if names[1:] else "stands apart from its"
        return f"{len(names):,} of the {rows:,} rows {stand} neighbours: {listed(names, most=6)}."

    @cached_property
    def linkage(self) -> Floats:
        """The average linkage of 1 + ``dissimilarity``, as scipy's functions take it."""
        pairs = squareform(self.dissimilarity.to_numpy(), checks=False)
        return np.asarray(linkage(np.maximum(pairs + 1.0, 0), "average"))

    def clusters(self, count: int = 2) -> pd.Series:
        """Each row's cluster, when the tree is cut into so many."""
        count = min(whole_number("count", count), len(self._labels))
        return pd.Series(cut_tree(self.linkage, count)[:, 0], self._labels, name="cluster")

    @cached_property
    def sizes(self) -> dict[float, Bags]:
        """The distributions again for bags of 50%, 55%, ... 95% of the rows, from fewer bags."""
        predictions = int(np.clip(self.bags.count / 200, 25, 2000))
        found = {}
        for size in SIZES:
            chunks = self._sampler.chunks(size, round(predictions / (1 - size)))
            found[size] = Bags(self.dataset, chunks, size, self.seed)
        return found

    @property
    def has_contributions(self) -> bool:
        """Whether the model has fast bags, as KRR does, which `contributions` needs."""
        return self._sampler.fast_bags is not None

    def contributions(self, row: Hashable) -> pd.DataFrame:
        """What each other row adds to this row's prediction, in about 300 bags that lack it.

        Lines are bags, indexed and ordered by their prediction; columns are rows, nearest first.
        A line sums to its prediction less the intercept, and is 0 for rows not in the bag.
        """
        sampler, place = self._sampler, position_of(row, self._labels)
        if sampler.fast_bags is None:
            raise InputError('contributions need a model with fast bags, such as "krr"')
        chunks = self._sampler.chunks(self.bags.size, 300, np.arange(len(self._labels)) == place)
        parts, spread = [], sampler.y_scaling.spread
        for left_out, residuals in chunks:
            predicted = self.dataset.y[place] - residuals[left_out == place]
            shares = spread * sampler.fast_bags.contributions(place, left_out, residuals / spread)
            parts.append(pd.DataFrame(shares, pd.Index(predicted, name="prediction"), self._labels))
        order = self.neighbourhood.distances([place])[0].argsort(stable=True)
        others = order[self.dataset.groups[order] != self.dataset.groups[place]]
        return pd.concat(parts).iloc[:, others].sort_index()

    def _disagreeing(
        self, row: int, votes: NDArray[np.float32], z: Floats, errors: OutOfBagErrors
    ) -> list[Hashable]:
        """Repeats of the row that fit better, then the rows that vote against it, most first."""
        repeats = np.flatnonzero(self.dataset.groups == self.dataset.groups[row])
        repeats = repeats[
            (self.neighbourhood.points[repeats] == self.neighbourhood.points[row]).all(1)
        ]
        misses = np.abs(errors.residual)
        repeats = repeats[misses[repeats] < misses[row] - 2 * errors.noise]
        opposed = votes >= CLEAR_VOTE
        if z[row] > ORDINARY:
            # Its closest rows may have no vote: it spoils them if it is in the bag, and leaves a
            # gap if it is out. They count unless it helps them, or they are suspect too.
            closest = self.neighbourhood.nearest[row, :2]
            opposed[closest] |= (votes[closest] > -CLEAR_VOTE) & (z[closest] <= ORDINARY)
        voters = np.flatnonzero(opposed)
        return list(self._labels[np.r_[repeats, voters[np.argsort(-votes[voters], stable=True)]]])


def anomalies(
    X: Any,
    y: Any = None,
    *,
    model: Any = "krr",
    bags: int | None = None,
    size: float = SIZE,
    delta: float | None = None,
    radius: float | None = None,
    groups: Any = None,
    seed: int | None = None,
    workers: Workers = 1,
    progress: bool = False,
) -> Anomalies:
    """Find the rows that do not belong, and the neighbours that each disagrees with.

    >>> x = np.linspace(0, 6, 40)
    >>> y = np.sin(x)
    >>> y[17] += 1
    >>> anomalies(x[:, None], y, bags=2000, seed=0).anomalies.index.tolist()
    [17]

    Args:
        X: The descriptors, or a whole `Table`.
        y: The target.
        model: A name, which is tuned first; or a regressor, `Tuned` or `Model`, whose settings
            are kept. The default is KRR with a Laplacian kernel, or a Gaussian one where that
            fits clearly better.
        delta: A bag votes on a row's neighbours if it predicts the row within this, in the
            target's units. By default it is the median absolute error.
        radius: Rows are neighbours within this L1 distance, in standard deviations unless the
            model is unscaled. By default each row's radius takes in its 8 nearest.

    Other Parameters:
        bags: With ``size``, ``groups``, ``seed``, ``workers`` and ``progress``, as for `bag`.
    """
    (bags, size), seed = checked_bags(bags, size), resolve_seed(seed)
    delta = None if delta is None else positive("delta", delta)
    radius = None if radius is None else positive("radius", radius)
    dataset = checked_dataset(model, X, y, groups)
    sampler = BagSampler(fixed_model(model, dataset, seed), dataset, seed, workers)
    neighbourhood = Neighbourhood(sampler, radius)
    sampler, errors = screen(model, sampler, neighbourhood.nearest)
    counter = VoteCounter(neighbourhood.close, dataset.groups, size, delta or errors.typical)
    chunks = counter.counting(sampler.chunks(size, bags, progress=progress))
    return Anomalies(sampler, Bags(dataset, chunks, size, seed), neighbourhood, counter, errors)

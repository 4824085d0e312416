"""Extremely randomised trees: a forest of them, and gradient boosting."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from heurika.core.arrays import Floats, Indices
from heurika.core.equation import Equation
from heurika.core.errors import InputError, one_of, positive, seed_of, up_to
from heurika.core.folds import FoldData
from heurika.core.surrogate import Surrogate
from heurika.surrogates.solvers.duplicates import merge_repeats
from heurika.surrogates.solvers.kernels import blocks

MAX_TREES = 10_000
COMBINING = ("sum", "mean", "median")
#: Random numbers are drawn once, and each tree starts at its own place among them.
POOL = 30_011
#: The least weight of a leaf, over that of an average row.
LEAST_LEAF = 0.49
_SINGLE = float(np.finfo(np.float32).max)

#: The columns and values of trees end to end, and each tree's number of nodes.
Nodes: TypeAlias = tuple[NDArray[np.int32], Floats, Indices]
AVERAGES: dict[str, Callable[..., Floats]] = {"mean": np.mean, "median": np.median}
#: By default a forest has about so many leaves, in so many trees.
LEAVES, FEWEST_TREES, MOST_TREES = 400_000, 100, 300
#: Enough to weigh the forest in a blend, and to rank the descriptors.
ROUGH_TREES = 30
DEPTH = 200
MAX_DEPTH = 16
#: For the rough fit that weighs it in a blend: this many times the rate, and that many fewer trees.
ROUGH_STRIDE = 4
#: A small tree finds its cuts in at most this many rows; more make it no better.
PART_ROWS = 25_000


class Grower:
    """Grows trees on one table. Equal rows become one of their summed weight, in ``y``.

    A table of more than ``part_rows`` is split at random, and each tree finds its cuts in one part.
    """

    def __init__(
        self, X: Floats, y: Floats, weights: Floats, seed: int, part_rows: int | None = None
    ) -> None:
        X, self.y, self.weights = merge_repeats(X, y, weights)
        self._X, self._rng = singles(X), np.random.default_rng(seed)
        count = -(-len(X) // (part_rows or len(X)))
        self._parts = [slice(len(X) * k // count, len(X) * (k + 1) // count) for k in range(count)]
        if count > 1:
            order = self._rng.permutation(len(X))
            self._X, self.y, self.weights = self._X[order], self.y[order], self.weights[order]
        # Else a row of little weight, alone in a leaf, would count as much as a heavy one.
        self._least_weight = LEAST_LEAF * float(self.weights.mean())
        self._uniform = self._rng.random(POOL + 2 * self._X.shape[1], np.float32)
        self.removed = np.zeros(self._X.shape[1])
        self.unit = float(np.ptp(y)) or 1.0  # so that no square leaves the range of a single
        self.trees: list[tuple[Indices, Floats]] = []

    def grow(self, y: Floats, depth: int, least_rows: int = 2, penalty: float = 0.0) -> Floats:
        """Add a tree for these targets, and give its predictions of them."""
        from heurika.surrogates.solvers.growing import grow  # loads numba

        y, part = y / self.unit, self._parts[len(self.trees) % len(self._parts)]
        X, weights = self._X[part], self.weights[part]
        chance = self._uniform, int(self._rng.random() * POOL)
        limits = depth, least_rows, self._least_weight, penalty
        columns, values, fitted = grow(X, y[part], weights, *limits, *chance, self.removed)
        if len(self._parts) > 1:  # the leaves take their values from all the rows
            is_leaf = columns < 0
            values[is_leaf] = np.arange(is_leaf.sum())
            nodes = columns.astype(np.int32), values, np.array([len(columns)])
            leaves = _over_trees(np.sum, self._X, nodes).astype(np.intp)
            sums, sizes = (np.bincount(leaves, each) for each in (self.weights * y, self.weights))
            values[is_leaf] = sums / (sizes + penalty)
            fitted = values[is_leaf][leaves]
        self.trees.append((columns.copy(), values.copy()))  # free what the loop did not fill
        return fitted * self.unit

    def gap_between_leaves(self) -> float:
        """How far two leaves of one node usually differ, in the first tree."""
        columns, values = self.trees[0]
        both = (columns[1::2] < 0) & (columns[2::2] < 0)
        gaps = np.abs(values[1::2] - values[2::2])[both]
        return self.unit * max(float(np.median(gaps)) if len(gaps) else 0.0, 1e-6)


class TreeModel(Surrogate):
    """A model of trees, whose nodes lie end to end in ``columns_`` and ``values_``.

    ``sizes_`` has each tree's number of nodes; `solvers.growing` describes their order.
    ``feature_importances_`` is each descriptor's share of the error that the cuts removed.
    """

    def keep(self, grower: Grower, shrinkage: float = 1.0) -> None:
        columns, self.values_ = map(np.concatenate, zip(*grower.trees, strict=True))
        self.values_[columns < 0] *= shrinkage * grower.unit
        self.columns_ = columns.astype(np.int32)
        self.sizes_ = np.array([len(each) for each, _ in grower.trees])
        self.feature_importances_ = grower.removed / (grower.removed.sum() or 1.0)

    def over_trees(self, statistic: Callable[..., Floats], X: Floats) -> Floats:
        """For each row, a statistic such as `np.mean` of the trees' predictions."""
        self._check_nodes(X.shape[1])
        return _over_trees(statistic, singles(X), (self.columns_, self.values_, self.sizes_))

    def written_out(self, symbols: Sequence[str], average: str, intercept: float = 0.0) -> Equation:
        """The equation of a constant and the sum, mean or median of the trees."""
        tree = np.repeat(np.arange(len(self.sizes_)), self.sizes_)
        is_cut = self.columns_ >= 0
        node = np.arange(len(tree)) - (self.sizes_.cumsum() - self.sizes_)[tree]
        lower = 2 * is_cut.cumsum() + tree - 1 - (np.arange(len(tree)) - node)
        return Equation(
            text=[
                f"f = {intercept!r} + the {average} of the values of the leaves that z reaches",
                "From node 0, z goes on to node `next`, or to the one after it if z[cut] > value",
            ],
            weights={
                "tree": tree + 1,
                "node": node,
                "cut": np.array([*symbols, "leaf"], object)[self.columns_],
                "value": self.values_,
                "next": lower * is_cut,
            },
            code=[
                "z = z.astype(np.float32)",
                "lower = 2 * np.cumsum(columns >= 0) + np.repeat(np.arange(len(sizes)), sizes) - 1",
                "nodes = np.tile(np.cumsum(sizes) - sizes, (len(z), 1))",
                "while (columns[nodes] >= 0).any():",
                "    above = np.take_along_axis(z, columns[nodes], axis=1) > values[nodes]",
                "    nodes = np.where(columns[nodes] >= 0, lower[nodes] + above, nodes)",
                f"f = b + np.{one_of('average', average, COMBINING)}(values[nodes], axis=1)",
            ],
            constants={
                "columns": self.columns_,
                "values": self.values_,
                "sizes": self.sizes_,
                "b": intercept,
            },
        )

    def _check_nodes(self, descriptors: int) -> None:
        """The compiled loop checks no index, and these arrays may come from a file."""
        columns, sizes = self.columns_, self.sizes_
        if not (
            0 < sizes.min() <= sizes.max() <= len(columns) == len(self.values_) == sizes.sum()
            and columns.max() < descriptors
            and (2 * np.add.reduceat(columns >= 0, sizes.cumsum() - sizes) + 1 == sizes).all()
        ):
            raise InputError("the model's trees are damaged; tune it again")


def _over_trees(statistic: Callable[..., Floats], X: NDArray[np.float32], nodes: Nodes) -> Floats:
    from heurika.surrogates.solvers.growing import descend

    # Each tree passes over a block once a level, so the block has to stay in the cache.
    parts = blocks(len(X), max(len(nodes[2]), 8 * X.shape[1]))
    return np.concatenate([statistic(descend(X[part], *nodes), axis=0) for part in parts])


def tree_seconds(rows: float, descriptors: int, levels: int) -> float:
    """About how long one tree takes to grow."""
    return 1.5e-5 + rows * levels * (1.2e-8 + 3e-10 * descriptors)


def singles(X: Floats) -> NDArray[np.float32]:
    """Trees compare in single precision, which puts twice the descriptors in one instruction."""
    return X.clip(-_SINGLE, _SINGLE, out=np.empty(X.shape, np.float32))


@dataclass(eq=False, repr=False)
class Trees(TreeModel):
    """Extra trees: each node tries one random cut of every descriptor, and keeps the best.

    It predicts the ``average`` of its trees: the "mean", or the "median", which suits the absolute
    error. By default there are 300 ``trees``, and as few as 100 for a large table.

    >>> X = np.random.default_rng(0).uniform(-1, 1, (200, 2))
    >>> Trees(average="median").fit(X, np.sign(X[:, 0])).predict([[0.2, 0], [-9, 0]]).round(9)
    array([ 1., -1.])
    """

    name = "trees"
    title = "extremely randomised trees"
    citation = """@article{geurts2006trees,
  author = {Geurts, Pierre and Ernst, Damien and Wehenkel, Louis},
  title = {Extremely Randomized Trees},
  journal = {Machine Learning},
  volume = {63},
  pages = {3--42},
  year = {2006}
}"""

    trees: int | None = None
    average: str = "mean"
    random_state: int | None = 0
    scale: bool = True

    def cost(self, rows: int, descriptors: int) -> float:
        trees, _ = self._checked_settings(rows)
        return 5 * trees * tree_seconds(0.8 * rows, descriptors, levels=20)

    def fit_scaled(self, X: Floats, y: Floats, weights: Floats) -> None:
        grower = Grower(X, y, weights, seed_of(self.random_state))
        trees, self.average_ = self._checked_settings(len(grower.y))
        least_rows = 2 + 2 * (len(grower.y) * FEWEST_TREES // LEAVES)
        for _ in range(trees):
            grower.grow(grower.y, DEPTH, least_rows)
        self.keep(grower)
        self.noise_ = grower.gap_between_leaves() / 2

    def predict_scaled(self, X: Floats) -> Floats:
        return self.over_trees(AVERAGES[self.average_], X)

    def uncertainty_scaled(self, X: Floats) -> Floats:
        """The trees' spread; and since they all agree on a training row, a floor for the noise."""
        return np.hypot(self.over_trees(np.std, X), self.noise_)

    def rough_out_of_fold(self, data: FoldData) -> Floats:
        trees = min(self._checked_settings(len(data.y))[0], ROUGH_TREES)
        return np.asarray(self.out_of_fold(data, [{"trees": trees}])[0])

    def equation(self, symbols: Sequence[str]) -> Equation:
        return self.written_out(symbols, self.average_)

    def _checked_settings(self, rows: int = 1) -> tuple[int, str]:
        usual = min(max(LEAVES // rows, FEWEST_TREES), MOST_TREES)
        trees = usual if self.trees is None else up_to("trees", self.trees, MAX_TREES)
        seed_of(self.random_state)
        return trees, one_of("average", self.average, AVERAGES)


def ranked_descriptors(X: Floats, targets: list[Floats], weights: Floats | None) -> list[int]:
    """The columns, in order of how much error small forests of these targets remove with each."""
    forests = (Trees(ROUGH_TREES).fit(X, y, weights) for y in targets)
    importances = np.sum([forest.feature_importances_ for forest in forests], axis=0)
    return [int(column) for column in np.argsort(-importances, stable=True)]


@dataclass(eq=False, repr=False)
class Boosting(TreeModel):
    """Each tree fits what the earlier ones left, and ``learning_rate`` of it is added.

    ``penalty`` counts as so many more rows in each leaf, with nothing left to fit. By default the
    ``depth`` grows with the table, from 3 under 64 rows to 8 from 8,192.

    >>> X = np.random.default_rng(0).uniform(-1, 1, (200, 2))
    >>> Boosting().fit(X, X[:, 0] * X[:, 1]).predict([[0.6, -0.5]]).round(1)
    array([-0.3])
    """

    name = "boosting"
    title = "gradient-boosted trees"
    citation = """@article{friedman2001boosting,
  author = {Friedman, Jerome H.},
  title = {Greedy Function Approximation: A Gradient Boosting Machine},
  journal = {The Annals of Statistics},
  volume = {29},
  pages = {1189--1232},
  year = {2001}
}"""

    trees: int = 750
    learning_rate: float = 0.06
    depth: int | None = None
    penalty: float = 2.0
    random_state: int | None = 0
    scale: bool = True

    def cost(self, rows: int, descriptors: int) -> float:
        trees, _, depth, _ = self._checked_settings(rows)
        return 5 * trees * tree_seconds(0.8 * rows, descriptors, depth)

    def fit_scaled(self, X: Floats, y: Floats, weights: Floats) -> None:
        grower = Grower(X, y, weights, seed_of(self.random_state), PART_ROWS)
        trees, rate, depth, penalty = self._checked_settings(len(grower.y))
        self.intercept_ = float(np.average(y, weights=weights))
        residuals = grower.y - self.intercept_
        for _ in range(trees):
            residuals -= rate * grower.grow(residuals, depth, penalty=penalty)
        self.keep(grower, rate)

    def predict_scaled(self, X: Floats) -> Floats:
        return self.over_trees(np.sum, X) + self.intercept_

    def rough_out_of_fold(self, data: FoldData) -> Floats:
        trees, rate, _, _ = self._checked_settings(len(data.y))
        stride = ROUGH_STRIDE if ROUGH_STRIDE * rate < 0.5 else 1
        quicker = {"trees": -(-trees // stride), "learning_rate": stride * rate}
        return np.asarray(self.out_of_fold(data, [quicker])[0])

    def equation(self, symbols: Sequence[str]) -> Equation:
        return self.written_out(symbols, "sum", self.intercept_)

    def _checked_settings(self, rows: int = 1) -> tuple[int, float, int, float]:
        if (rate := positive("learning_rate", self.learning_rate)) > 1:
            raise InputError(f"learning_rate must be at most 1, not {rate:g}")
        seed_of(self.random_state)
        usual = 3 + int(np.searchsorted([64, 512, 2048, 4096, 8192], rows, "right"))
        return (
            up_to("trees", self.trees, MAX_TREES),
            rate,
            usual if self.depth is None else up_to("depth", self.depth, MAX_DEPTH),
            positive("penalty", self.penalty, or_zero=True),
        )

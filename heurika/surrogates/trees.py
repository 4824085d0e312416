"""A forest of extremely randomised trees."""

from collections.abc import Callable, Sequence

import numpy as np

from heurika.core.arrays import Floats
from heurika.core.equation import Equation
from heurika.core.folds import FoldData
from heurika.core.parameters import Parameter
from heurika.surrogates.settings import one_of, seed_of, up_to
from heurika.surrogates.tree_model import MAX_TREES, Grower, TreeModel, tree_seconds

AVERAGES: dict[str, Callable[..., Floats]] = {"mean": np.mean, "median": np.median}
#: By default a forest has about so many leaves, in so many trees.
LEAVES, FEWEST_TREES, MOST_TREES = 400_000, 100, 300
#: Enough to weigh the forest in a blend, and to rank the descriptors.
ROUGH_TREES, RANKING_TREES = 50, 30
DEPTH = 200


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

    def __init__(
        self,
        trees: int | None = None,
        average: str = "mean",
        random_state: int | None = 0,
        scale: bool = True,
    ) -> None:
        self.trees = trees
        self.average = average
        self.random_state = random_state
        self.scale = scale

    def default_space(self, X: Floats, y: Floats) -> dict[str, Parameter]:
        self._settings(len(y))
        return {}

    def cost(self, rows: int, descriptors: int) -> float:
        return 5 * self._settings(rows)[0] * tree_seconds(0.8 * rows, descriptors, levels=20)

    def fit_scaled(self, X: Floats, y: Floats, weights: Floats) -> None:
        grower = Grower(X, y, weights, seed_of(self.random_state))
        trees, self.average_ = self._settings(len(grower.y))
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
        trees = min(self._settings(len(data.y))[0], ROUGH_TREES)
        return np.asarray(self.out_of_fold(data, [{"trees": trees}])[0])

    def equation(self, symbols: Sequence[str]) -> Equation:
        return self.written_out(symbols, self.average_)

    def _settings(self, rows: int) -> tuple[int, str]:
        usual = min(max(LEAVES // rows, FEWEST_TREES), MOST_TREES)
        trees = usual if self.trees is None else up_to("trees", self.trees, MAX_TREES)
        seed_of(self.random_state)
        return trees, one_of("average", self.average, AVERAGES)


def ranked_descriptors(X: Floats, y: Floats, weights: Floats | None) -> list[int]:
    """The columns, in order of how much error a small forest removes with each."""
    importances = Trees(RANKING_TREES).fit(X, y, weights).feature_importances_
    return [int(column) for column in np.argsort(-importances, stable=True)]

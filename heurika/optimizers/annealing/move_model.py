"""Learning, from the trials alone, how much a move will change the value or the constraints."""

import numpy as np

from heurika.core.arrays import Floats, Indices
from heurika.core.parameters import Parameter, Permutation
from heurika.optimizers.operators.genes import Genes

#: How much of its record of errors a model renews with each batch.
FORGETTING = 0.05
#: A prediction is lowered by this many typical errors, on average, to give a move its chance.
OPTIMISM = 0.4


def places(values: Genes) -> Indices:
    """Which item, or which state of a bit, is in each place."""
    return np.asarray(values * values.shape[1] + np.arange(values.shape[1]))


def successions(orders: Indices) -> Indices:
    """Which item follows which. The first follows the last."""
    return np.asarray(orders * orders.shape[1] + _following(orders))


def adjacencies(orders: Indices) -> Indices:
    """Which items are side by side, either way round."""
    after = _following(orders)
    return np.asarray(np.minimum(orders, after) * orders.shape[1] + np.maximum(orders, after))


class MoveModel:
    """Rival linear models of one output, each a sum of weights over one kind of features.

    Each kind of move is predicted by the rival that has lately erred least on it.
    """

    def __init__(self, parameter: Parameter) -> None:
        ordered, length = isinstance(parameter, Permutation), len(parameter.parts)
        self._rivals = [places, adjacencies, successions] if ordered else [places]
        # Bits have few neighbours, among which hard screening goes round in circles.
        self.features, self._trust = (length**2, 1.5) if ordered else (2 * length, 0.8)
        self._weights = np.zeros((len(self._rivals), self.features))
        # By move: each rival's mean error, and last that of predicting no change.
        self._errors: dict[str, Floats] = {}

    def worth_screening(self, move: str) -> float:
        """How many neighbours to screen for a trial: more, the more its changes exceed errors."""
        if (errors := self._errors.get(move)) is None or errors[-1] < 1e-290:
            return 0
        return self._trust * float(errors[-1] / max(errors.min(), 1e-9 * errors[-1]))

    def predict(
        self, move: str, current: Genes, neighbours: Genes, rng: np.random.Generator
    ) -> Floats:
        """A hopeful change for each neighbour. ``current`` is a matrix of one row."""
        if move not in self._errors:
            return np.zeros(len(neighbours))
        best = (errors := self._errors[move][:-1]).argmin()
        features = self._rivals[best](np.concatenate([current, neighbours]))
        totals = self._weights[best].take(features).sum(axis=1)
        hopes = OPTIMISM * errors[best] * rng.standard_exponential(len(neighbours))
        return np.asarray(totals[1:] - totals[0] - hopes)

    def learn(
        self, move: str, current: Genes, neighbours: Genes, changes: Floats, unbiased: bool
    ) -> None:
        """Fit the neighbours' true changes, by one step of Kaczmarz's method on them all at once.

        Errors are recorded only on neighbours that it did not pick, since those would flatter it.
        """
        if not self._errors and not changes.any():
            return
        weights, genes = self._weights, np.concatenate([current, neighbours])
        features = np.array([of(genes) + self.features * n for n, of in enumerate(self._rivals)])
        totals = weights.take(features).sum(axis=2)
        errors = changes - totals[:, 1:] + totals[:, :1]
        if unbiased:
            sizes = np.abs(np.vstack([errors, changes])).mean(axis=1)
            record = self._errors.setdefault(move, sizes)
            record += FORGETTING * (sizes - record)
        # Each error is shared among the features that its neighbour gains and those that it loses.
        absent = np.ones(weights.size, bool)
        absent[features[:, 0]] = False
        gained = absent.take(features[:, 1:]).sum(axis=2)
        shares = errors / np.where(gained, 2 * gained, np.inf)
        each = np.hstack([-shares.sum(axis=1, keepdims=True), shares]).repeat(genes.shape[1])
        step = np.bincount(features.ravel(), each, weights.size).reshape(weights.shape)
        # Neighbours overlap, so the sum of their steps is scaled to end nearest to the truth.
        weights += step * (np.vecdot(shares, errors) / (np.vecdot(step, step) + 1e-300))[:, None]


def _following(orders: Indices) -> Indices:
    return np.concatenate([orders[:, 1:], orders[:, :1]], axis=1)

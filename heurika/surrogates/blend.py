"""A weighted sum of other models."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.base import clone

from heurika.core.arrays import Floats
from heurika.core.surrogate import Surrogate
from heurika.core.transforms import IDENTITY, Transform, get_transform, transformed


@dataclass(eq=False, repr=False)
class Blend(Surrogate):
    """Fit each member on its own columns, and predict the weighted sum.

    ``subsets`` lists each member's columns by position; by default each has them all. Once
    fitted, it predicts ``Σ weights_[k] * members_[k].predict(X[:, subsets_[k]])``. With the
    ``target_scale`` "sqrt" or "log", the members model that of the target, and the sum is undone.

    >>> from heurika import Linear, Mean
    >>> blend = Blend([Linear(), Mean()], [0.5, 0.5]).fit([[0], [2]], [0, 4])
    >>> blend.predict([[4]]).round(9).tolist()
    [5.0]
    """

    name = "blend"
    title = "a blend"

    members: Sequence[Surrogate]
    weights: Sequence[float]
    subsets: Sequence[Sequence[int]] | None = None
    target_scale: str = "none"

    @property
    def target_transform(self) -> Transform:
        return get_transform(self.target_scale)

    def cost(self, rows: int, descriptors: int) -> float:
        pairs = zip(self.members, self._subsets(descriptors), strict=True)
        return sum(member.cost(rows, len(columns)) for member, columns in pairs)

    def fit_scaled(self, X: Floats, y: Floats, weights: Floats) -> None:
        y = transformed(self.target_transform, y)
        self.weights_ = np.array(self.weights, float)
        self.subsets_ = self._subsets(X.shape[1])
        # A member that takes no weights can still be blended where there are none.
        given = {} if (weights == 1).all() else {"sample_weight": weights}
        every = list(range(X.shape[1]))  # which need no copy
        self.members_ = [
            clone(member).fit(X if columns == every else X[:, columns], y, **given)
            for member, columns in zip(self.members, self.subsets_, strict=True)
        ]

    def predict_scaled(self, X: Floats) -> Floats:
        return self.target_transform.undo(self.weights_ @ self._predictions(X))

    def uncertainty_scaled(self, X: Floats) -> Floats | None:
        """As for a mixture: from the members' own variances, and the variance among them."""
        pairs = zip(self.members_, self.subsets_, strict=True)
        own: list[Floats | None] = [member.uncertainty(X[:, columns]) for member, columns in pairs]
        if len(own) == 1 and self.target_transform is IDENTITY:
            return own[0]  # which spares predicting the rows again
        shares = np.abs(self.weights_) / np.abs(self.weights_).sum()
        known = {k: each**2 for k, each in enumerate(own) if each is not None and shares[k]}
        if not known:
            return None
        each = self._predictions(X)
        within = np.average(list(known.values()), axis=0, weights=shares[list(known)])
        among = shares @ (each - shares @ each) ** 2
        transform = self.target_transform
        value = transform.undo(self.weights_ @ each)
        return transform.undo(transform.apply(value) + np.sqrt(within + among)) - value

    def _predictions(self, X: Floats) -> Floats:
        pairs = zip(self.members_, self.subsets_, strict=True)
        return np.array([member.predict(X[:, columns]) for member, columns in pairs])

    def _subsets(self, descriptors: int) -> list[list[int]]:
        subsets = self.subsets or [range(descriptors)] * len(self.members)
        return [[int(column) for column in columns] for columns in subsets]

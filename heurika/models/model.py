"""A fitted model together with all that it needs to predict from a table."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from heurika.core.arrays import Floats
from heurika.models.columns import Columns
from heurika.models.imputation import impute


@dataclass(frozen=True, eq=False, kw_only=True)
class Model:
    """A fitted regressor, its columns, and how well it predicts."""

    estimator: Any
    columns: Columns
    fill: Floats | None
    training: Any = field(repr=False)
    target: str
    residuals: Floats | None = field(default=None, repr=False)
    score: dict[str, Any] | None = None
    baseline: dict[str, Any] | None = None
    params: dict[str, Any] = field(default_factory=dict)
    seed: int | None = None

    def predict(self, X: Any) -> Floats:
        """One value a row, in the target's units. Columns are matched by name."""
        if self.fill is not None:
            return np.ravel(self.estimator.predict(impute(self.columns.encode(X), self.fill)))
        return np.ravel(self.estimator.predict(self.columns.select(X) if self.columns.named else X))

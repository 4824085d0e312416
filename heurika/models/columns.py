"""The columns that a model takes, and their encoding as a matrix."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from heurika.core.arrays import Floats
from heurika.core.errors import InputError


@dataclass(frozen=True)
class Columns:
    """The labels of the descriptors, and the levels of those that are text."""

    labels: tuple[Any, ...]
    levels: dict[Any, tuple[str, ...]]
    named: bool

    @classmethod
    def learn(cls, X: Any) -> Self:
        """The columns of a DataFrame or an array."""
        if not isinstance(X, pd.DataFrame):
            return cls(tuple(f"x{i}" for i in range(np.shape(X)[1])), {}, named=False)
        text = X.select_dtypes(exclude=["number", "bool"])
        levels = {name: tuple(sorted(set(map(str, text[name].dropna())))) for name in text}
        return cls(tuple(X.columns), levels, named=True)

    @property
    def names(self) -> list[str]:
        """The columns of the matrix."""
        return [
            str(label) if level is None else f"{label}={level}"
            for label in self.labels
            for level in self.levels.get(label, [None])
        ]

    def select(self, X: Any) -> pd.DataFrame:
        """These columns of ``X``, in order."""
        if not (self.named and isinstance(X, pd.DataFrame)):
            return pd.DataFrame(np.asarray(X), columns=list(self.labels))
        for label in self.labels:
            if label not in X:
                raise InputError(f'the column "{label}" is missing')
        return X[list(self.labels)]

    def encode(self, X: Any) -> Floats:
        """A float matrix, with text one-hot encoded and NaN where a cell is missing."""
        parts = []
        for label, cells in self.select(X).items():
            if label in self.levels:
                hot = cells.astype(str).to_numpy()[:, None] == np.array(self.levels[label])
                parts.append(np.where(cells.isna().to_numpy()[:, None], np.nan, hot))
            else:
                parts.append(cells.to_numpy(float))
        return np.column_stack(parts)

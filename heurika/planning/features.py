"""Settings as rows of numbers in about [-1, 1], in which distance means dissimilarity."""

from collections.abc import Collection, Hashable, Iterable

import numpy as np
import pandas as pd

from heurika.core.arrays import Floats
from heurika.core.parameters import Choice, Real
from heurika.core.space import Space
from heurika.core.transforms import WIDE_RATIO
from heurika.datasets.chemistry.descriptors import elemental
from heurika.datasets.chemistry.elements import element_data
from heurika.datasets.chemistry.formulas import composition
from heurika.optimizers.bayes.search import features

#: The descriptors of formulas are cut down to so many principal components.
_COMPONENTS, _BLOCK = 10, 10_000


class Features:
    """Encodes settings as a search encodes a space that just holds the ``examples``.

    Formulas are described by their elements. The settings named in ``log`` get a logarithmic axis,
    as do those that crowd the low end of several decades.

    >>> examples = pd.DataFrame({"T": [700.0, 800, 900], "gas": ["Ar", "N2", "Ar"]})
    >>> Features(examples, {"gas": ["Ar", "N2"]})(examples[1:]).tolist()
    [[0.0, 0.0, 1.0], [1.0, 1.0, 0.0]]
    """

    def __init__(
        self,
        examples: pd.DataFrame,
        levels: dict[Hashable, list[str]],
        formula: Hashable | None = None,
        log: Collection[Hashable] = (),
    ) -> None:
        self._formula = formula
        self._levels = {n: pd.Index(each) for n, each in levels.items() if n != formula}
        numeric = [name for name in examples if name not in levels and name != formula]
        numbers = {name: examples[name].dropna().to_numpy(float) for name in numeric}
        self._medians = {name: np.median(x) for name, x in numbers.items() if len(x)}
        axes: list[Real | Choice] = [_axis(numbers[name], name in log) for name in self._medians]
        for name, known in self._levels.items():  # a blank cell is one more value, the last
            blank = name not in examples or (known.get_indexer(examples[name]) < 0).any()
            axes.append(Choice(map(str, range(len(known) + blank))))
        self._space = Space({str(place): axis for place, axis in enumerate(axes)})
        if formula is not None:
            described = _described(examples[formula].dropna().unique())
            self._centre, spread = described.mean(), described.std(ddof=0).to_numpy()
            weights = np.divide(1, spread, np.zeros(len(spread)), where=spread > 1e-9)
            centred = (described - self._centre).to_numpy()
            _, sizes, directions = np.linalg.svd(centred * weights, full_matrices=False)
            directions = (directions * weights)[sizes > 1e-6 * sizes[0]][:_COMPONENTS].T
            self._axes = directions / np.abs(centred @ directions).max(initial=1e-9)

    def __call__(self, settings: pd.DataFrame) -> Floats:
        codes = np.empty((len(settings), self._space.width))
        for place, (name, median) in enumerate(self._medians.items()):
            cells = np.asarray(settings[name], float)
            codes[:, place] = np.where(np.isnan(cells), median, cells)
        for place, (name, known) in enumerate(self._levels.items(), len(self._medians)):
            codes[:, place] = known.get_indexer(settings[name])
        rows = features(self._space, codes)
        if self._formula is None:
            return rows
        return np.hstack([rows, self.components(settings[self._formula])])

    def components(self, formulas: pd.Series) -> Floats:
        """The principal components of each formula's descriptors."""
        codes, distinct = pd.factorize(formulas)
        rows = [self._axes[:0]]
        for start in range(0, len(distinct), _BLOCK):
            described = _described(distinct[start : start + _BLOCK])
            described = described.reindex(columns=self._centre.index, fill_value=0)
            rows.append((described - self._centre).to_numpy() @ self._axes)
        return np.asarray(np.vstack(rows)[codes])


def _axis(x: Floats, log: bool) -> Real:
    low, high = float(x.min()), float(x.max())
    # Values spread evenly from near 0 span decades too, but do not crowd the low end.
    wide = 0 < WIDE_RATIO * low <= high and np.mean(x < high / 10) > 1 / 3
    least = float(x[x > 0].min(initial=np.inf))
    return Real(least, high, log=True) if (log or wide) and least < high else Real(low, high)


def _described(formulas: Iterable[str]) -> pd.DataFrame:
    return pd.DataFrame(elemental(list(map(composition, formulas)), element_data()))

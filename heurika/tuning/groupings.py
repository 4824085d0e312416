"""The ways in which a row can be new, and how much harder each makes it to predict.

A row may lie on a new curve, which is a set of rows that agree in all columns but one, or have a
new value of a column whose values recur. Each way is tried: quick models predict every curve or
value from the others, and their error is set against that on rows held out one by one.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import pandas as pd

from heurika.core.arrays import Floats, Indices, Mask
from heurika.core.transforms import AUTOMATIC, Scaling, scales_to_try
from heurika.core.wording import listed
from heurika.datasets.reading.evidence import linked
from heurika.models.columns import Columns, fill_values, impute
from heurika.surrogates.solvers.duplicates import distinct_rows
from heurika.surrogates.solvers.kernels import measure
from heurika.surrogates.solvers.ridge import (
    Stack,
    bordered_inverse,
    residuals_from_inverse,
    stack_sets,
)
from heurika.tuning.dataset import LARGEST_GROUP, Dataset, is_count

#: The quick models are kernel ridge regressions: a distance, the kernel's width as a multiple of
#: the mean distance, and the penalty. Two are rough and two smooth, so that one suits a design.
QUICK_MODELS = (
    ("cityblock", 0.5, 1e-2),
    ("cityblock", 2.0, 1e-2),
    ("sqeuclidean", 8.0, 1e-2),
    ("sqeuclidean", 8.0, 1e-4),
)
#: They try every way on few rows. That makes some look harder, so those are tried again on more.
SCREENING_ROWS, MOST_ROWS = 250, 600
#: The groups that those rows are spread over, and the ways of each kind that are tried.
SAMPLED_GROUPS, MOST_WAYS = 15, 12
#: Ratios of the errors: worth a closer look, much worse, and more than designs reach.
WORSE, MUCH_WORSE, FAR_WORSE = 1.15, 1.5, 2.5
#: A rise in the error of this share of the target's deviation is one that a user would mind.
LARGE_RISE = 0.1
#: From an error of this share on, it is in doubt whether a model beats the mean.
DOUBTFUL = 0.5
#: Fewer curves, or fewer serial codes, are the levels of a factor, which new rows have too.
LEAST_CURVES, LEAST_CODES = 5, 15
#: Of so many numbers, the lowest and highest are not held out, as that would test extrapolation.
MANY_NUMBERS = 8
#: Values recur if there are fewer of them than this share of the rows.
RECURRING = 0.75


@dataclass(frozen=True, eq=False)
class Grouping:
    """One way of being new: the rows' curves along ``columns``, or else their values of one.

    ``are_samples`` says that new rows will come in new groups, so that these can be the folds'.
    Only the ``tested`` rows are held out. ``known_error`` and ``new_error`` are the quick models',
    in deviations of the target.
    """

    columns: tuple[Hashable, ...]
    is_curve: bool
    groups: Indices
    are_samples: bool
    tested: Mask
    known_error: float = np.nan
    new_error: float = np.nan

    @property
    def ratio(self) -> float:
        return self.new_error / max(self.known_error, 1e-9)

    def is_harder(self, ratio: float) -> bool:
        """Whether the errors' ratio exceeds this one or, if their rise is small, `FAR_WORSE`."""
        large = self.new_error - self.known_error > LARGE_RISE
        return self.ratio > (ratio if large else FAR_WORSE)

    @property
    def matters(self) -> bool:
        """Whether a new group is much harder, or harder and may be no better than the mean."""
        return self.is_harder(WORSE if self.new_error > DOUBTFUL else MUCH_WORSE)

    @property
    def names(self) -> str:
        return listed(f'"{column}"' for column in self.columns)

    @property
    def plural(self) -> str:
        return f"curves along {self.names}" if self.is_curve else f"values of {self.names}"

    @property
    def reason(self) -> str:
        """Why these are the groups, as a sentence."""
        return (
            f"The {self.groups.max() + 1:,} {self.plural} are the groups, since quick models err "
            f"{self.ratio:,.1f} times as much on a new one as on a known one."
        )

    @property
    def new(self) -> str:
        return f"a new {'curve along' if self.is_curve else 'value of'} {self.names}"

    @property
    def known(self) -> str:
        return "a new point of a known curve" if self.is_curve else f"a known {self.names}"


def regrouped(dataset: Dataset) -> tuple[Dataset, Grouping | None]:
    """The dataset with its curves or batches as groups, if they matter and the folds are ours.

    >>> sample, T = np.divmod(np.arange(60), 10)
    >>> X = pd.DataFrame({"x": sample / 5, "T": T})
    >>> dataset, grouping = regrouped(Dataset.of(X, np.sqrt(T) + 3 * (sample % 2), 8))
    >>> grouping.new, dataset.groups.tolist() == sample.tolist()
    ('a new curve along "T"', True)
    """
    if not is_count(dataset.cv) or dataset.table.groups_given or dataset.time is not None:
        return dataset, None
    found = harder_groupings(dataset, samples_only=True)
    if (best := next((each for each in found if each.is_harder(MUCH_WORSE)), None)) is None:
        return dataset, None
    firsts = pd.Series(dataset.index.to_flat_index()).groupby(best.groups).transform("first")
    labels = pd.Series(firsts.to_numpy(), dataset.index, name="first row")
    table = replace(dataset.table, groups=labels)
    return replace(dataset, groups=best.groups, labels=labels.to_numpy(), table=table), best


def harder_groupings(dataset: Dataset, samples_only: bool = False) -> list[Grouping]:
    """The ways that matter beside the dataset's groups: curves first, then by error."""
    found = [each for each in _candidates(dataset) if each.are_samples or not samples_only]
    if not found:
        return []
    y = scales_to_try(AUTOMATIC, dataset.y)[0].apply(dataset.y)
    X = impute(dataset.matrix, fill_values(dataset.matrix))
    X, y = (Scaling.of(each).apply(each) for each in (X, y))
    on_all_rows = _QuickModels(X, y, dataset.groups)

    def measured(way: Grouping, most: int) -> Grouping:
        rows = _sample(X, way.groups, most)
        few = len(rows) < len(y)
        models = _QuickModels(X[rows], y[rows], dataset.groups[rows]) if few else on_all_rows
        known, new = models.errors(way.groups[rows], way.tested[rows], not way.is_curve)
        return replace(way, known_error=known, new_error=new)

    for most in (SCREENING_ROWS, MOST_ROWS) if len(y) > MOST_ROWS else (MOST_ROWS,):
        found = [way for way in (measured(each, most) for each in found) if way.matters]
    return sorted(found, key=lambda each: (not each.is_curve, -each.new_error))


def _candidates(dataset: Dataset) -> Iterator[Grouping]:
    """Curves and then values, each once, unless the dataset's groups hold them together already."""
    seen, count = set(), len(np.unique(dataset.groups))
    columns, hashes = dataset.columns, _column_hashes(dataset)
    made = set(columns.formulas.descriptors if columns.formulas else ())
    own = {label: each for label, each in hashes.items() if label not in made}
    for kind in (_curves(hashes, columns), _values(own, dataset)):
        recurring = [each for each in kind if each.columns[0] in own and _recurs(each.groups)]
        recurring.sort(key=lambda each: _variance_within(each.groups, dataset.y))
        for each in recurring[:MOST_WAYS]:
            together = linked([each.groups, dataset.groups])
            if together.max() >= RECURRING * count or each.groups.tobytes() in seen:
                continue
            seen.add(each.groups.tobytes())
            sizes = np.bincount(together)
            if len(sizes) >= LEAST_CURVES and sizes.max() <= LARGEST_GROUP * len(dataset):
                yield replace(each, groups=together)
            else:  # too few, or they run across the groups, as a temperature does across samples
                yield replace(each, are_samples=False)


def _column_hashes(dataset: Dataset) -> dict[Hashable, Indices]:
    """A random number for each value of each column that varies. Their sum is a row's hash."""
    owners, rng = dataset.columns.owners, np.random.default_rng(0)
    distinct: dict[bytes, tuple[Hashable, Indices]] = {}
    for position, label in enumerate(dataset.columns.labels):
        block = dataset.matrix[:, owners == position]
        cells = block[:, 0] if block.shape[1] == 1 else distinct_rows(np.nan_to_num(block))[1]
        ranks = np.unique(cells, return_inverse=True)[1]
        # Columns that rise or fall together, such as T and 1/T, count as one.
        order = min(ranks.tobytes(), (ranks.max() - ranks).tobytes())
        if ranks.any():
            distinct.setdefault(order, (label, ranks))
    return {label: rng.integers(2**62, size=len(dataset))[r] for label, r in distinct.values()}


def _curves(hashes: dict[Hashable, Indices], columns: Columns) -> Iterator[Grouping]:
    """The curves along each column, and along all swept columns at once, as T and frequency.

    A column whose values never recur, such as a humidity read at each point, would break every
    curve. It is ignored if at least two numeric columns are left to tell the curves apart.
    """
    recurring = {label: each for label, each in hashes.items() if _recurs(pd.factorize(each)[0])}
    whole = np.sum(list(recurring.values()), axis=0)
    numeric, unique = recurring.keys() - columns.levels.keys(), hashes.keys() - recurring.keys()

    def along(*labels: Hashable) -> Grouping:
        groups = pd.factorize(whole - sum(recurring.get(label, 0) for label in labels))[0]
        return Grouping(labels, True, groups, True, np.ones(len(groups), bool))

    swept, distinct = [], len(np.unique(whole))
    for label in hashes if recurring else ():
        numbers, ignored = numeric - {label}, unique - {label}
        # Nothing can be learnt of a new curve that only one category tells from the others.
        if len(numbers) > 1 or (not ignored and (numbers or len(hashes) > 2)):
            yield (curves := along(label))
            swept += [label] if curves.groups.max() < RECURRING * distinct - 1 else []
    if len(swept) > 1 and len(numeric - {*swept}) > 1:
        yield along(*swept)


def _values(hashes: dict[Hashable, Indices], dataset: Dataset) -> Iterator[Grouping]:
    columns = dataset.columns
    places = {name: place for place, name in enumerate(columns.names)}
    for label, each in hashes.items():
        groups, tested = pd.factorize(each)[0], np.ones(len(each), bool)
        if levels := columns.levels.get(label):
            numbered = all(any(map(str.isdigit, level)) for level in levels)
        else:
            cells = dataset.matrix[:, places[str(label)]]
            numbers = np.unique(cells[~np.isnan(cells)])
            if len(numbers) >= MANY_NUMBERS:
                tested = (numbers[0] < cells) & (cells < numbers[-1])
            numbered = bool(np.mean(np.diff(numbers, append=0) == 1) > 0.5)
        if levels or groups.max() > 1:  # two numbers are a flag, which has no third value
            are_batches = numbered and groups.max() + 1 >= LEAST_CODES
            yield Grouping((label,), False, groups, are_batches, tested)


def _recurs(groups: Indices) -> bool:
    return bool(0 < groups.max() < RECURRING * len(groups))


def _variance_within(groups: Indices, y: Floats) -> float:
    means = np.bincount(groups, y) / np.bincount(groups)
    return float(np.sum((y - means[groups]) ** 2) / (len(y) - len(means)))


def _sample(X: Floats, groups: Indices, most: int) -> Indices:
    """At ``most`` so many rows of neighbouring groups, since a thinner table makes each harder."""
    if len(X) <= most:
        return np.arange(len(X))
    rows = np.random.default_rng(0).permutation(len(X))
    place = pd.Series(rows).groupby(groups[rows]).cumcount().to_numpy()
    rows = rows[place < most / min(groups.max() + 1, SAMPLED_GROUPS)]
    centres = pd.DataFrame(X[rows]).groupby(groups[rows]).transform("mean").to_numpy()
    middle = centres[np.abs(centres).sum(axis=1).argmin()]
    distances = np.abs(centres - middle).sum(axis=1)
    return np.sort(rows[np.lexsort([groups[rows], distances])[:most]])


class _QuickModels:
    """`QUICK_MODELS` on these rows. One factorisation of each serves every grouping."""

    def __init__(self, X: Floats, y: Floats, replicates: Indices) -> None:
        self.y, self.replicates = y, pd.factorize(replicates)[0]
        self._distances = cache(partial(measure, X=X, Z=X))
        self._solved = cache(self._solve)

    def errors(self, groups: Indices, tested: Mask, with_offsets: bool) -> tuple[float, float]:
        """The lowest RMSE of any model on a row of a known group, and on a new group.

        ``with_offsets``, a known group may also correct the prediction by its other rows' errors.
        """
        known = new = np.inf
        groups = pd.factorize(groups)[0]
        if not (groups.any() and self.replicates.any() and tested.any()):
            return np.nan, np.nan
        stacks = _stacks(groups)
        for model in QUICK_MODELS:
            inverse, of_known = self._solved(*model)
            residuals = residuals_from_inverse(inverse, self.y, stacks)
            known, new = min(known, _rms(of_known[tested])), min(new, _rms(residuals[tested]))
            if with_offsets:
                corrected = residuals - self._mean_of_others(residuals, groups)
                known = min(known, _rms(corrected[tested]))
            if new < known * (WORSE if new > DOUBTFUL else MUCH_WORSE):
                break
        return known, new

    def _solve(self, distance: str, width: float, penalty: float) -> tuple[Floats, Floats]:
        """A model's inverse, and its residuals on rows of known groups."""
        distances = self._distances(distance)
        inverse = bordered_inverse(np.exp(distances / (-width * distances.mean() or 1)), penalty)
        return inverse, residuals_from_inverse(inverse, self.y, _stacks(self.replicates))

    def _mean_of_others(self, values: Floats, groups: Indices) -> Floats:
        """Over each row's group, but for the row and its replicates."""
        own = pd.factorize(groups * len(groups) + self.replicates)[0]
        total, count = (
            np.bincount(groups, each)[groups] - np.bincount(own, each)[own]
            for each in (values, None)
        )
        return np.asarray(total / np.maximum(count, 1))


def _stacks(groups: Indices) -> list[Stack]:
    """The groups as held-out sets, whose residuals go to their own rows."""
    sets = np.split(groups.argsort(stable=True), np.bincount(groups).cumsum()[:-1])
    return [(rows, rows) for rows, _ in stack_sets(sets)]


def _rms(residuals: Floats) -> float:
    return float(np.sqrt(np.mean(residuals**2)))

"""Wrapper feature selection, judged by the accuracy on rows that the search never saw."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from heurika.bench.problem import Problem
from heurika.bench.run import SELECTION_SCORE
from heurika.bench.suites import naming
from heurika.bench.suites.tuning import ACCURACY, Tables, facts_of, named_tables
from heurika.core.arrays import Indices, Mask
from heurika.core.errors import InputError, whole_number
from heurika.core.folds import Fold, FoldData, refit_folds
from heurika.core.objective import Objective
from heurika.core.parameters import Binary
from heurika.core.result import Result
from heurika.core.space import Params, Space
from heurika.core.surrogate import Surrogate
from heurika.core.transforms import Scaling
from heurika.models.columns import fill_values
from heurika.plugins.lookup import get_surrogate
from heurika.surrogates.classifier import class_scores
from heurika.tuning.cross_validation import LEAST_ROWS, HoldOut, one_thread
from heurika.tuning.dataset import Dataset
from heurika.tuning.groupings import regrouped
from heurika.tuning.splitting import FOLDS, inner_folds, make_folds
from heurika.tuning.target_kinds import Classes

TABLES = ("iris", "wine", "breast-cancer", "digits")
#: The name of the bits in the space.
FEATURES = "features"
_ROWS_AT_ONCE = 48
#: With so many, neighbours are far enough apart for single precision to rank them.
_FEATURES_FOR_SINGLES = 12


def suite(
    tables: Tables = TABLES,
    model: Any = None,
    neighbours: int = 5,
    weight: float = 0.01,
    target: str | None = None,
    group: str | None = None,
) -> list[Problem]:
    """A bit for each feature of each table of classes: by default, of the four bundled ones.

    >>> [(problem.name, problem.search_space.dimensions) for problem in suite("wine")]
    [('wine', 13)]

    Args:
        tables: A folder, a file, the name of a bundled table, or a list of those.
        model: A surrogate or a scikit-learn classifier, in place of k-NN with ``neighbours``.
        weight: Of the share of features kept, in the fitness. The error rate has the rest.
        target: The files' column of classes; else the last.
        group: The files' column whose values each stay in one fold.
    """
    if not 0 <= weight < 1:
        raise InputError(f"the weight of the features is from 0 to below 1, not {weight}")
    classifier = whole_number("neighbours", neighbours) if model is None else get_surrogate(model)
    title = f"{neighbours}-nearest neighbours" if model is None else model
    method = (
        f"The fitness of a subset was {1 - weight:g} times the error rate of "
        f"{title} in {FOLDS} stratified folds of the "
        f"standardised features, plus {weight:g} times the share of the features that it kept."
    )
    problems = []
    for name, table in named_tables(tables, target=target, group=group, classes=True):
        with naming(name):
            objective = FeatureSelection(Dataset.of(table, None, LEAST_ROWS), classifier, weight)
        problems.append(
            Problem(
                Path(name).stem,
                objective,
                measures={
                    SELECTION_SCORE: objective.accuracy_in,
                    "features kept": _features_kept,
                    "fitness": attrgetter("value"),
                },
                higher_is_better=[SELECTION_SCORE],
                budget=1000,
                parallel=True,
                suite="feature selection",
                method=method,
                facts=facts_of(objective.dataset),
                requires=["scikit-learn"],
            )
        )
    return problems


def _features_kept(result: Result) -> float:
    return float(np.sum(result.params[FEATURES]))


class FeatureSelection(Objective):
    """The fitness of Emary et al. (2016): a weighted sum of the error rate and the share kept.

    ``model`` is an estimator, or the number of neighbours of k-NN.
    """

    deterministic = True
    space: Space

    def __init__(self, dataset: Dataset, model: Any, weight: float) -> None:
        if not isinstance(dataset.kind, Classes):
            raise InputError(f'its target "{dataset.target}" holds amounts, and not classes')
        if not isinstance(model, int | Surrogate) and not is_classifier(model):
            raise InputError(f"the model must be a surrogate or a classifier, not {model!r}")
        self.dataset, self.model, self.weight = regrouped(dataset)[0], model, weight
        self.space = Space({FEATURES: Binary(list(map(str, dataset.columns.labels)))})
        self._owners = dataset.columns.owners
        self.data = _fold_data(self.dataset, self.dataset, make_folds(None, self.dataset, 0))

    def evaluate(self, candidates: Sequence[Params]) -> list[float]:
        with one_thread():
            return [
                (1 - self.weight) * (1 - self._accuracy(self.data, kept))
                + self.weight * kept.mean()
                for kept in (np.asarray(each[FEATURES], bool) for each in candidates)
            ]

    def accuracy_in(self, result: Result) -> float:
        """The cross-validated accuracy that is part of a result's fitness."""
        share = _features_kept(result) / self.space.dimensions
        return round(1 - (result.value - self.weight * share) / (1 - self.weight), 12)

    def hold_out(self, seed: int) -> HoldOut:
        """Set aside one fold, drawn by this seed, to judge what a search on the rest finds."""
        folds = make_folds(None, self.dataset, seed)
        fold, inner = folds[seed % len(folds)], copy(self)
        inner.dataset = train = self.dataset.take(fold[0])
        inner.data = _fold_data(train, train, inner_folds(None, train, seed))
        outer = _fold_data(self.dataset, train, [fold])

        def accuracy(params: Params) -> float:
            with one_thread():
                return self._accuracy(outer, np.asarray(params[FEATURES], bool))

        everything = accuracy({FEATURES: np.ones(self.space.dimensions)})
        ratio = float(np.mean([len(held) / len(kept) for kept, held in folds]))
        return HoldOut(inner, accuracy, ACCURACY, everything, "all features", ratio, 1, True)

    def identity(self) -> Mapping[str, Any]:
        return {"table": self.dataset.description(), "model": self.model, "weight": self.weight}

    def _accuracy(self, data: FoldData, kept: Mask) -> float:
        if not kept.any():
            return 0.0
        columns = kept[self._owners]  # a feature of text has several
        part = FoldData(data.X.compress(columns, axis=1), data.y, data.folds)
        if isinstance(self.model, int):
            predicted = nearest_classes(part, self.model)
        elif isinstance(self.model, Surrogate):  # the class whose indicator is predicted highest
            parts = (replace(part, y=2 * y - 1) for y in self.dataset.kind.targets(data.y))
            scores = [(self.model.out_of_fold(each, [{}])[0] + 1) / 2 for each in parts]
            predicted = class_scores(scores).argmax(axis=1)
        else:
            predicted = refit_folds(self.model, part, [{}])[0]
        return float(np.mean(predicted == data.y[data.held_out]))


def _fold_data(dataset: Dataset, train: Dataset, folds: Sequence[Fold]) -> FoldData:
    """The rows of a dataset, imputed and standardised by those of ``train``."""
    fill = fill_values(train.matrix)
    return FoldData(Scaling.of(train.inputs(fill)).apply(dataset.inputs(fill)), dataset.y, folds)


def nearest_classes(data: FoldData, neighbours: int) -> Indices:
    """The class of each held-out row, by the vote of its nearest training rows."""
    # |a − b|² = |a|² + (−2a, 1)·(b, |b|²), and the first term is the same for every b.
    X = data.X.astype(np.float32) if data.X.shape[1] >= _FEATURES_FOR_SINGLES else data.X
    squares = np.einsum("ij,ij->i", X, X)[:, None]
    left, right = np.hstack([-2 * X, np.ones_like(squares)]), np.hstack([X, squares])
    found = []
    for train, test in data.folds:
        known = right.take(train, axis=0).T.copy()
        nearest = np.empty((min(neighbours, len(train)), len(test)), int)
        buffer = np.empty((_ROWS_AT_ONCE, len(train)), X.dtype)  # which stays in the cache
        for first in range(0, len(test), _ROWS_AT_ONCE):
            rows = left.take(test[first : first + _ROWS_AT_ONCE], axis=0)
            distances = np.matmul(rows, known, out=buffer[: len(rows)])
            starts = np.arange(len(rows)) * len(train)
            for each in nearest[:, first : first + len(rows)]:  # far faster than a partial sort
                distances.put(starts + distances.argmin(axis=1, out=each), np.inf)
        found.append(data.y[train][nearest])
    votes = (np.hstack(found) == np.arange(data.y.max() + 1)[:, None, None]).sum(axis=1)
    return np.asarray(votes.argmax(axis=0))  # the first class wins a tie, as in scikit-learn

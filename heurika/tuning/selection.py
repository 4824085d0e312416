"""`select`: find the descriptors that matter."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np
import pandas as pd

from heurika.core.errors import InputError, showing_options
from heurika.core.parameters import Parameter
from heurika.core.result import Result
from heurika.core.space import Params
from heurika.core.surrogate import Surrogate
from heurika.models.columns import Columns
from heurika.models.model import Model
from heurika.plugins.lookup import OptimizerLike, get_optimizer
from heurika.tuning.dataset import Dataset
from heurika.tuning.nested_cv import DEFAULTS, NestedCV, nested_cv
from heurika.tuning.search_space import Ranges, get_regressor
from heurika.tuning.subsets import RETUNING_BUDGET, SubsetSearch, SubsetValidation
from heurika.tuning.tuned import Tuned
from heurika.tuning.tuner import Fit, RunSearch, Tuner, allowance, candidate_seconds, rows_within

MAX_DESCRIPTORS = 2000
LEAST_SEARCH_ROWS = 300
#: Subsets make a far larger space than hyperparameters alone, and get so many times the effort.
EXTRA_EFFORT = 3
SUBSET_SECONDS = 1e-4  # to set up a subset's distances
STARTS, TYPICAL_SIZE = 20, 10
#: From so many rows on, subsets are screened on fewer, and only the best are refined on all.
SCREENED_FROM = 400


@dataclass(frozen=True)
class SubsetFit(Fit):
    """A fit on some ``descriptors``, and by size each subset that no smaller one matches."""

    descriptors: Sequence[str] = ()
    front: Sequence[tuple[int, float, list[str]]] = ()


@dataclass(frozen=True)
class SubsetTuner(Tuner):
    """Search subsets of descriptors together with a model's hyperparameters."""

    screening: "SubsetTuner | None" = None

    purpose = "subsets for "

    def sized(self, dataset: Dataset, budget: int | None, seconds: float) -> Self:
        (rows, descriptors), exact = dataset.matrix.shape, dataset.kind.perfect(dataset.y)
        if not isinstance(self.estimator, Surrogate):
            raise InputError(f'select takes a surrogate such as "krr", not {self.label}')
        if (metric := dataset.metric).direction != "minimize" or dataset.score(exact):
            raise InputError(
                f"select minimizes an error such as rmse, mae or log_loss, not {metric.name}"
            )
        if not 2 <= descriptors <= MAX_DESCRIPTORS:
            raise InputError(
                f"select takes 2 to {MAX_DESCRIPTORS:,} descriptors, not {descriptors:,}"
            )
        effort = EXTRA_EFFORT * seconds / len(dataset.kind.targets(dataset.y))
        tuner = self._within(effort, dataset, rows, budget)
        if budget is not None or not self.optimizer.automatic or rows < SCREENED_FROM:
            return tuner
        effort *= allowance(LEAST_SEARCH_ROWS) / allowance(rows)
        screening = self._within(effort, dataset, LEAST_SEARCH_ROWS, budget)
        refining = min(tuner.budget, 100 + 3 * descriptors)
        seconds = screening.seconds + refining * tuner._seconds_each(tuner.rows, descriptors)
        return replace(tuner, screening=screening, budget=refining, seconds=seconds)

    def _within(self, seconds: float, dataset: Dataset, rows: int, budget: int | None) -> Self:
        """With as many rows as leave time for enough candidates, or all for a given budget."""
        width, space = dataset.matrix.shape[1], self._space_for_any_subset(dataset)
        typical, needed = min(width, TYPICAL_SIZE), 100 + 8 * width
        if budget is None:
            rows = rows_within(seconds / needed, self.estimator, rows, typical, LEAST_SEARCH_ROWS)
        each = self._seconds_each(rows, width)
        budget = budget or max(needed, int(seconds / each))
        # Two sweeps of every subset usually end a search, whatever its budget.
        enough = 2 ** (width + 1) + (RETUNING_BUDGET if space else 0)
        expected = min(budget, enough) if self.optimizer.automatic else budget
        return replace(self, budget=budget, rows=rows, seconds=expected * each)

    def _seconds_each(self, rows: int, width: int) -> float:
        return candidate_seconds(self.estimator, rows, min(width, TYPICAL_SIZE)) + SUBSET_SECONDS

    def fit(self, dataset: Dataset, run: RunSearch, final: bool) -> Fit:
        start: list[Params] = []
        if self.screening:
            whole = replace(dataset, cv=dataset.cv_of_parts)
            objective, search = self.screening._search(whole, run, "screening", [])
            start = [candidate for _, candidate in objective.front(search)]
        objective, search = self._search(dataset, run, "", start)
        front = [(error, *objective.split(each)) for error, each in objective.front(search)]
        score, subset, params = min(front, key=lambda e: e[0] * objective.penalty(len(e[1])))
        names = dataset.columns.names
        return SubsetFit.of(
            self.model(params, dataset, list(subset)),
            dataset,
            params=params,
            selection_score=score,
            searches={self.label: search},
            descriptors=[names[column] for column in subset],
            front=[(len(own), error, [names[c] for c in own]) for error, own, _ in front],
        )

    def _search(
        self, dataset: Dataset, run: RunSearch, part: str, start: list[Params]
    ) -> tuple[SubsetValidation, Result]:
        optimizer, count = self.optimizer, dataset.matrix.shape[1]
        seeks_a_front = optimizer.multi_objective and optimizer.adaptive and not optimizer.automatic
        tuner = replace(self, space=self._space_for_any_subset(dataset), ranges=None)
        objective = SubsetValidation(tuner.objective(dataset), 2 if seeks_a_front else 1)
        if optimizer.automatic:
            optimizer = SubsetSearch(descriptors=count, refine=bool(start))
        else:  # subsets of all sizes from 1 up, since random bits turn on about half every time
            rng, sizes = np.random.default_rng(self.seed), np.geomspace(1, count, STARTS).round()
            points = rng.uniform(-0.5, 0.5, (STARTS, objective.space.dimensions))
            objective.bits.write(points, [rng.permutation(count) < size for size in sizes])
            start = list(objective.space.decode(points))
        return objective, run(objective, part, optimizer=optimizer, budget=self.budget, start=start)

    def _space_for_any_subset(self, dataset: Dataset) -> dict[str, Parameter]:
        """Default ranges may grow with the number of descriptors; these cover one to all."""
        of_all = self.space_for(dataset).parameters
        of_one = self.space_for(dataset.narrowed([0])).parameters
        if of_all.keys() != of_one.keys():
            raise InputError(f"select cannot search {self.label}, which has a range a descriptor")
        return {name: of_all[name].union(of_one[name]) for name in of_all}


class Selection(Tuned, page="selection"):
    """What `select` returns: all that `Tuned` has, for a model of the chosen descriptors.

    Attributes:
        descriptors: The names of those that are chosen on all rows.
        frequency: The share of outer folds in which each is chosen, the most often first.
        front: By ``size``, each subset with a lower ``selection_score`` than any smaller one.
        screening_rows: On how many rows subsets were screened before the search, if they were.

    >>> X = np.random.default_rng(0).normal(size=(20, 2))
    >>> front = select("linear", X, X[:, 0] + 5 * X[:, 1], evaluate=False, seed=0).front
    >>> front["descriptors"].tolist()
    [['x1'], ['x0', 'x1']]
    """

    def __init__(self, nested: NestedCV, tuner: SubsetTuner, fits: list[Fit]) -> None:
        self._tuner, self.screening_rows = tuner, tuner.screening and tuner.screening.rows
        final, *outer = cast(list[SubsetFit], fits)
        self.descriptors = list(final.descriptors)
        self.front = pd.DataFrame(final.front, columns=["size", "selection_score", "descriptors"])
        self.frequency: Any = None
        if outer:
            names = pd.Index(nested.dataset.columns.names, name="descriptor")
            shares = np.mean([names.isin(fit.descriptors) for fit in outer], axis=0)
            frequency = pd.Series(shares, names, name="frequency")
            self.frequency = frequency.sort_values(ascending=False, kind="stable")
        super().__init__(nested, tuner, fits)

    def _model(self, fit: Fit, dataset: Dataset) -> Model:
        """One that asks new rows only for the columns that it uses; an array's have no names."""
        if isinstance(given := dataset.given, pd.DataFrame):
            chosen = set(self.descriptors)
            given = given[[c for c in given if chosen & set(Columns.learn(given[[c]]).names)]]
            columns = Columns.learn(given)
            dataset = replace(dataset, given=given, matrix=columns.encode(given), columns=columns)
            # Only some values of a category may have been chosen.
            subset = [columns.names.index(name) for name in self.descriptors]
            some = subset if len(subset) < len(columns.names) else None
            fit = Fit.of(self._tuner.model(self.params, dataset, some), dataset)
        return super()._model(fit, dataset)


@showing_options(DEFAULTS)
def select(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    optimizer: OptimizerLike = "auto",
    space: Ranges = None,
    ranges: Ranges = None,
    evaluate: bool = True,
    **options: Any,
) -> Selection:
    """Search subsets of descriptors together with a surrogate's hyperparameters.

    The choice is repeated without each outer fold, so ``score`` does not profit from it. The
    optimizer ``"auto"`` tries every subset where that is cheap; ``"nsga2"`` searches for the Pareto
    front of error against size. The other arguments are those of `tune`.

    >>> X = np.random.default_rng(0).normal(size=(60, 5))
    >>> select("krr", X, X[:, 1] * X[:, 3], evaluate=False, seed=0).descriptors
    ['x1', 'x3']
    """
    tuner = SubsetTuner(*get_regressor(model), get_optimizer(optimizer), space, ranges)
    with nested_cv(select, X, y, options, [tuner]) as nested:
        tuner = nested.prepare(tuner)
        return Selection(nested, tuner, nested.run([tuner], evaluate)[0])

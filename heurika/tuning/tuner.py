"""From rows to a fitted model: how much to search, the search, and the refit.

Nested cross-validation repeats a tuner whole, which is what keeps its error honest. The effort
follows from the table's size, never from the clock.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator, is_classifier

from heurika.core.arrays import Floats
from heurika.core.errors import InputError
from heurika.core.folds import fit_copy, with_params
from heurika.core.loop import MAX_BATCH_SIZE
from heurika.core.losses import INFEASIBLE
from heurika.core.optimizer import Optimizer
from heurika.core.result import Result
from heurika.core.space import Params, Space
from heurika.core.surrogate import Surrogate, is_scaled, uncertainty_of
from heurika.core.transforms import AUTOMATIC, IDENTITY, LOG, spans_decades
from heurika.running.plan import default_budget
from heurika.surrogates.blend import Blend
from heurika.tuning.cross_validation import CrossValidation, predictor
from heurika.tuning.dataset import Dataset
from heurika.tuning.search_space import Ranges, search_space
from heurika.tuning.splitting import some_rows

LEAST_BUDGET = 30
#: A search is never cut to fewer rows than this.
LEAST_SEARCH_ROWS = 800
LOOP_SECONDS = 5e-5
#: How many of the best candidates are tried, should the very best not fit on all the rows.
REFITS = 5

#: `run_search` with the user's options. After the objective it takes the name that tells a fit's
#: further searches from its first, and the least size of a batch.
RunSearch: TypeAlias = Callable[..., Result]


def allowance(rows: int) -> float:
    """About how many seconds of one core all the searches of a tuning may take together."""
    return min(4 + 0.06 * rows, 150)


def candidate_seconds(estimator: BaseEstimator, rows: int, descriptors: int) -> float:
    if isinstance(estimator, Surrogate):
        return estimator.cost(rows, descriptors) + LOOP_SECONDS
    return 0.02 + 1e-5 * rows * descriptors


def rows_within(
    seconds: float, estimator: BaseEstimator, rows: int, descriptors: int, least: int
) -> int:
    """The most rows on which one candidate takes so many seconds, but no fewer than ``least``."""
    while rows > least and candidate_seconds(estimator, rows, descriptors) > seconds:
        rows = max(least, int(0.9 * rows))
    return rows


def least_batch(optimizer: Optimizer, space: Space, budget: int) -> int:
    """Where every candidate will be tried their order is of no use, and one batch shares work."""
    whole = optimizer.automatic and space.size <= min(budget, MAX_BATCH_SIZE)
    return int(space.size) if whole else 1


@dataclass(frozen=True)
class Fit:
    """A fitted estimator, and the searches that chose it, the one that matters most first.

    The fit to an outer fold's training rows has ``predicted`` its test rows, with the estimator's
    own ``uncertainty`` of each if it has one.
    """

    estimator: BaseEstimator
    fill: Floats | None
    params: Params = field(default_factory=dict)
    selection_score: float | None = None
    searches: dict[str, Result] = field(default_factory=dict)
    predicted: Floats = field(default_factory=lambda: np.empty(0))
    uncertainty: Floats | None = None

    def predict(self, dataset: Dataset) -> Floats:
        return dataset.kind.predict(self.estimator, dataset.inputs(self.fill))

    def tested_on(self, dataset: Dataset) -> "Fit":
        """The same fit, with what it says of these held-out rows."""
        uncertainty = uncertainty_of(self.estimator, dataset.inputs(self.fill))
        return replace(self, predicted=self.predict(dataset), uncertainty=uncertainty)

    @classmethod
    def of(cls, estimator: BaseEstimator, dataset: Dataset, **found: Any) -> Self:
        """A copy of the estimator, fitted to the dataset."""
        fill = dataset.fill_for(estimator)
        fitted = fit_copy(estimator, {}, dataset.inputs(fill), dataset.y, dataset.weights)
        return cls(fitted, fill, **found)


@dataclass(frozen=True)
class Tuner:
    """Search a model's hyperparameters by cross-validation, and fit the best to all the rows.

    `sized` sets the ``budget`` of one fit, the most ``rows`` that its search sees, and about how
    many ``seconds`` it takes.
    """

    estimator: BaseEstimator
    label: str
    optimizer: Optimizer
    space: Ranges = None
    ranges: Ranges = None
    seed: int = 0
    budget: int = 1
    rows: int = 0
    seconds: float = 0.0
    transform: str = AUTOMATIC

    #: What a journal's name for the model begins with.
    purpose: ClassVar[str] = ""

    def space_for(self, dataset: Dataset) -> Space:
        return search_space(self.estimator, dataset, self.space, self.ranges)

    def sized(self, dataset: Dataset, budget: int | None, seconds: float) -> Self:
        """The tuner for this table, with about so many seconds a fit unless a budget is given."""
        space, (rows, descriptors) = self.space_for(dataset), dataset.matrix.shape
        # A regressor is fitted for each class, so each gets a share of the time.
        fits = 1 if is_classifier(self.estimator) else len(dataset.kind.targets(dataset.y))
        seconds /= fits
        if budget is None:
            # Too large a table is searched on some of its rows.
            each = seconds / default_budget(self.optimizer, space, LEAST_BUDGET)
            rows = rows_within(each, self.estimator, rows, descriptors, LEAST_SEARCH_ROWS)
            each = candidate_seconds(self.estimator, rows, descriptors)
            affordable = int(seconds / (each + dataset.kind.seconds / fits))
            if self.optimizer.automatic and (rows < len(dataset) or space.size > affordable):
                # It learns from each trial, so that more would only fit the folds' noise.
                affordable = min(affordable, 20 + 10 * space.dimensions, 200)
            budget = default_budget(self.optimizer, space, max(affordable, LEAST_BUDGET))
        seconds = budget * fits * candidate_seconds(self.estimator, rows, descriptors)
        return replace(self, budget=budget, rows=rows, seconds=seconds)

    def fit(self, dataset: Dataset, run: RunSearch, final: bool) -> Fit:
        """Tune, and fit the best candidate that can be fitted. A ``final`` search is reported."""
        if not final and not (space := self.space_for(dataset)).dimensions:
            return Fit.of(self.model(space.decode(np.empty(0))[0], dataset), dataset)
        trials = (search := self.search(dataset, run)).history
        losses, firsts = np.unique(trials.losses, return_index=True)
        *better, last = firsts[losses < INFEASIBLE][:REFITS]

        def fitted(trial: int) -> Fit:
            [params], score = trials.space.candidates(trials.codes[[trial]]), trials.values[trial]
            found = {"selection_score": float(score), "searches": {self.label: search}}
            return Fit.of(self.model(params, dataset), dataset, params=params, **found)

        for trial in better:
            with suppress(InputError):
                return fitted(trial)
        return fitted(last)

    def objective(self, dataset: Dataset) -> CrossValidation:
        objective = CrossValidation(
            self.estimator,
            some_rows(dataset, self.rows, self.seed),
            space=self.space,
            ranges=self.ranges,
            seed=self.seed,
            transform=self._scale_for(dataset),
        )
        objective.label = self.label  # as it was typed
        return objective

    def search(self, dataset: Dataset, run: RunSearch, part: str = "") -> Result:
        rows = (objective := self.objective(dataset)).folded.rows
        minimized = rows.metric.direction == "minimize"
        target = float(rows.score(rows.kind.perfect(rows.y))) if minimized else None
        plan = {"optimizer": self.optimizer, "budget": self.budget, "target": target}
        return run(
            objective, part, least_batch(self.optimizer, objective.space, self.budget), **plan
        )

    def model(self, params: Params, dataset: Dataset, columns: list[int] | None = None) -> Any:
        """The estimator with these settings, on the target's scale and perhaps some columns."""
        model, scale = with_params(self.estimator, params), self._scale_for(dataset)
        if scale != IDENTITY.name or columns:
            model = Blend([model], [1.0], [columns] if columns else None, scale)
        return predictor(model, dataset, self.seed)

    def _scale_for(self, dataset: Dataset) -> str:
        """The user's transform; else the logarithm, for a scaled model of a target over decades."""
        if self.transform != AUTOMATIC:
            return self.transform
        return (LOG if is_scaled(self.estimator) and spans_decades(dataset.y) else IDENTITY).name

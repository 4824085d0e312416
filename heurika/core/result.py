"""What a search found."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from heurika.core.arrays import Floats, Indices
from heurika.core.display import Plottable
from heurika.core.errors import InputError
from heurika.core.estimate import Estimate, estimate
from heurika.core.losses import INFEASIBLE
from heurika.core.optimizer import Optimizer
from heurika.core.outcomes import as_numbers
from heurika.core.trials import Trials

if TYPE_CHECKING:
    import pandas as pd


class Design(NamedTuple):
    """One candidate of a Pareto front, with its row in ``result.trials``.

    >>> import heurika as hk
    >>> costs = {"cheap": (1, 9), "fair": (2, 2), "strong": (9, 1)}
    >>> hk.minimize(lambda kind: costs[kind], {"kind": list(costs)}, objectives=2).knee.params
    {'kind': 'fair'}
    """

    trial: int
    params: Any
    values: Floats


@dataclass(eq=False, repr=False)
class Result(Plottable, page="search"):
    """The best candidate of a search, why the search stopped, and all its trials.

    Attributes:
        reason: Why the search stopped.
        seed: The seed that repeats it, also where none was given.
        in_flight: How many candidates were under way at once. Give it with the seed.
        evaluations: The number of trials, repeats and failures included.
        failures: How many of them failed.
        pruned: How many of them were stopped as hopeless.
        reused: How many of them were taken from a journal.
        history: The trials as arrays; `trials` has them as a table.

    >>> import heurika as hk
    >>> result = hk.minimize(lambda n: abs(n - 3), {"n": hk.Integer(0, 9)}, optimizer="grid")
    >>> result.params, result.value, len(result.trials)
    ({'n': 3}, 0.0, 10)
    """

    history: Trials
    optimizer: Optimizer
    budget: int
    seed: int
    reason: str
    in_flight: int = 1

    def __post_init__(self) -> None:
        self.history = history = copy.copy(self.history)
        self.evaluations, self.failures, self.reused = len(history), len(history.errors), 0
        self.pruned = sum(curve.pruned for curve in history.curves.values())
        self._estimate = estimate(history) if len(history) else None

    @cached_property
    def made_by(self) -> dict[str, int]:
        """How many trials each optimizer proposed, by its label and seed."""
        return {f"{self.optimizer.label}, seed {self.seed}": self.evaluations}

    @property
    def params(self) -> Any:
        """The best candidate: a dict, or an array for a list of bounds."""
        return self.history.space.candidates(self.history.codes_of([self.best_trial]))[0]

    @property
    def value(self) -> float:
        """What the objective returned for the best candidate; with noise, the mean of repeats."""
        return self._best().value

    @property
    def standard_error(self) -> float | None:
        """The standard error of `value`, if the search took the objective to be noisy."""
        return self._best().standard_error

    @cached_property
    def parameter_errors(self) -> dict[str, float]:
        """The standard error of each real parameter, if the function returned residuals.

        It is NaN if the trials near the best do not show the slopes there, as those of `auto` do.
        """
        return self.history.residuals.standard_errors(self.best_trial)

    @property
    def undetermined(self) -> list[str]:
        """The parameters of a fit whose standard error is infinite, or wider than their range."""
        parts, errors = self.history.space.parts, self.parameter_errors
        return [name for name in errors if errors[name] > np.ptp(parts[name].extremes())]

    @property
    def best_trial(self) -> int:
        """The row of `trials` that has the best candidate."""
        return self._best().trial

    @property
    def feasible(self) -> bool:
        """Whether the best candidate meets every constraint; with noise, on average.

        If no trial did, the best is the nearest miss.
        """
        return bool(self._estimate and self._estimate.feasible)

    @property
    def inequalities(self) -> Floats:
        """The value of each of ``constraints`` at the best candidate; with noise, its mean."""
        return self._best().inequalities

    @property
    def equalities(self) -> Floats:
        """The value of each of ``equalities`` at the best candidate; with noise, its mean."""
        return self._best().equalities

    @cached_property
    def trials(self) -> "pd.DataFrame":
        """Every trial, in order: its parameters, value, violation, error, batch and stage."""
        return self.history.frame()

    @cached_property
    def log(self) -> "pd.DataFrame":
        """A row a batch: its stage, the progress so far, its diversity, and what was logged."""
        import pandas as pd

        numbers = self.history.log.rows(len(self.history))[0]
        return pd.DataFrame(self.log_columns(), index=pd.Index(numbers, name="batch"))

    def log_columns(self) -> dict[str, Any]:  # for a benchmark's many short runs, without pandas
        history = self.history
        _, _, ends, stages = history.log.rows(len(history))
        columns: dict[str, Any] = {"stage": stages, "evaluations": ends}
        if len(history.directions) == 1:
            columns["best"] = history.best_so_far()[ends - 1]
        # The shares of Hussain et al. (2019): the diversity, against the most that there was.
        columns["diversity"] = diversity = history.diversity()
        columns["exploration"] = diversity / (diversity.max(initial=0) or 1)
        columns["exploitation"] = 1 - columns["exploration"]
        for name, logged in history.log.logged(len(ends)).items():
            columns[f"logged_{name}" if name in columns else name] = logged
        return columns

    @cached_property
    def importance(self) -> "pd.Series[float]":
        """Each parameter's share in how the value varies; ``attrs["r2"]`` is its model's R²."""
        from heurika.reports.importance import importance

        return importance(self.history)

    @property
    def front(self) -> "pd.DataFrame":
        """The feasible trials that no other beats in every objective, in order of the first."""
        return self.history.frame(origins=False).iloc[self.front_trials]

    @cached_property
    def front_trials(self) -> Indices:
        """The rows of `trials` that make up `front`."""
        import moocore

        losses = self._matrix(self.history.losses)
        rows = np.flatnonzero(losses[:, 0] < INFEASIBLE)
        if len(rows):
            single = losses.shape[1] == 1
            rows = rows[
                rows == self.best_trial if single else moocore.is_nondominated(losses[rows])
            ]
        return np.asarray(rows[losses[rows, 0].argsort(stable=True)])

    @property
    def knee(self) -> Design:
        """Where the front bulges most towards the ideal; if it does not, the nearest to that."""
        shares = self._shares_of_front()
        sums, worst = shares.sum(axis=1), shares.max(axis=1)
        # Judge by the middle: on a hollow front, the least sum is at a corner.
        bulges = sums[worst.argmin()] < sums[shares.argmin(axis=0)].min() - 0.01
        return self._design(sums if bulges else worst)

    def best_for(self, weights: Sequence[float]) -> Design:
        """The design of least weighted sum, where each objective runs from 0 to 1 on the front."""
        count, w = len(self.history.directions), as_numbers(weights)
        if w is None or w.shape != (count,) or w.min() < 0 or not 0 < w.sum() < np.inf:
            raise InputError(f"expected {count} weights, none negative and not all 0: {weights}")
        return self._design(self._shares_of_front() @ w)

    def hypervolume(self, reference: Sequence[float]) -> float:
        """The volume that the front dominates, up to a reference point in the values' units."""
        import moocore

        directions = self.history.directions
        if np.shape(reference) != (len(directions),):
            raise InputError(f"the reference point needs {len(directions)} values, not {reference}")
        if not self.feasible:
            return 0.0
        values = self._matrix(self.history.values)[self.front_trials]
        maximised = [direction == "maximize" for direction in directions]
        return float(moocore.hypervolume(values, ref=reference, maximise=maximised))

    @property
    def finding(self) -> str:
        """What was found, in words."""
        if not self.history.has_value:
            found = "no success" if self.failures > self.pruned else "no result yet"
        elif len(self.history.directions) > 1:
            found = f"a front of {len(self.front_trials)} candidates"
        elif self.standard_error is not None:
            mean = f"{self.value:.6g} ± {self.standard_error:.2g}"
            found = f"best mean value {mean} (noisy; {self._best().repeats} repeats)"
        else:
            found = f"best value {self.value:.6g}"
        if self._estimate and self._estimate.repeats > 1 and not self.feasible:
            found = f"infeasible on average; {found}"
        elif self.history.has_value and not self.feasible:
            least = self.history.violations[self.history.best]
            found = f"no feasible trial (least violation {least:.3g}); {found}"
        return found

    @property
    def effort(self) -> str:
        """How many trials it took, who proposed them, and why the search stopped, in words."""
        shares = "; ".join(f"{count:,} by {maker}" for maker, count in self.made_by.items())
        makers = f" ({shares})" if shares else ""
        makers = f" by {next(iter(self.made_by))}" if len(self.made_by) == 1 else makers
        failed = f", {self.failures:,} failed" if self.failures else ""
        failed += f", {self.pruned:,} pruned" if self.pruned else ""
        reused = f", {self.reused:,} reused from the journal" if self.reused else ""
        flight = f", {self.in_flight} in flight" if self.in_flight > 1 else ""
        return f"{self.evaluations:,} trials{makers}{flight}{failed}{reused}; {self.reason}"

    def _matrix(self, column_or_matrix: Floats) -> Floats:
        return column_or_matrix.reshape(self.evaluations, len(self.history.directions))

    def _shares_of_front(self) -> Floats:
        if not self.feasible:
            raise InputError("there is no front to choose from, since no trial was feasible")
        front = self._matrix(self.history.signed_values)[self.front_trials]
        spans = np.ptp(front, axis=0)
        return np.asarray((front - front.min(axis=0)) / np.where(spans > 0, spans, 1))

    def _design(self, costs: Floats) -> Design:
        history, trial = self.history, int(self.front_trials[costs.argmin()])
        [params] = history.space.candidates(history.codes_of([trial]))
        return Design(trial, params, np.array(history.values[trial]))

    def _best(self) -> Estimate:
        if len(self.history.directions) > 1:
            raise InputError(
                "with several objectives none is best; see result.front or result.knee"
            )
        if self._estimate is None:
            raise InputError("no candidate has been evaluated yet")
        return self._estimate

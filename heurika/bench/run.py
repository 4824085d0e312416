"""One run, and what is kept of it."""

from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict

from heurika.bench import fronts
from heurika.bench.problem import Problem
from heurika.core.arrays import Floats, Indices
from heurika.core.losses import INFEASIBLE
from heurika.core.optimizer import Optimizer
from heurika.core.result import Result

_CHECKPOINTS_PER_DECADE = 20
#: The shares of the budget at which the diversity and the logged numbers are kept.
PROGRESS = np.linspace(0, 1, 41)
#: How often the result of a run on a noisy problem is evaluated again.
REEVALUATIONS = 25


class Run(BaseModel):
    """A run's outcome, which takes the same room whatever its budget.

    Attributes:
        curve: The best feasible value at each checkpoint, and infinity until there is one. With
            several objectives, the IGD+ of the front so far.
        design: The variables of the best candidate, and the values of its constraints.
        log: The diversity and the optimizer's own numbers, at each share of `PROGRESS`.
    """

    model_config = ConfigDict(ser_json_inf_nan="constants")

    seed: int
    evaluations: int
    failures: int
    curve: list[float]
    design: dict[str, int | float | str] = {}
    log: dict[str, list[float]] = {}
    front: list[list[float]] = []
    hypervolume: float = 0.0

    def reproduces(self, other: "Run") -> bool:
        """Whether two runs went the same way, but for the last digits."""
        if (self.evaluations, len(self.curve)) != (other.evaluations, len(other.curve)):
            return False
        return bool(np.allclose(self.curve, other.curve, rtol=1e-12, atol=0))


def checkpoints(budget: int) -> Indices:
    """Numbers of evaluations that end at the budget, and below it are the same for every budget.

    >>> checkpoints(15).tolist()
    [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 13, 14, 15]
    """
    exponents = np.arange(_CHECKPOINTS_PER_DECADE * np.log10(budget)) / _CHECKPOINTS_PER_DECADE
    return np.unique(np.r_[np.round(10**exponents), budget]).astype(int)


def run_once(optimizer: Optimizer, problem: Problem, budget: int, seed: int, noisy: bool) -> Run:
    """Solve the problem once."""
    steps = checkpoints(budget)
    incumbents: dict[int, tuple[int, Any]] = {}  # by checkpoint, the best trial and its candidate

    def follow(result: Result) -> None:
        if result.feasible:
            incumbents[int(steps.searchsorted(result.evaluations))] = (
                result.best_trial,
                result.params,
            )

    noisy = noisy and problem.front is None
    callback = follow if noisy else None
    result = problem.solve(optimizer, budget=budget, seed=seed, callback=callback, lean=True)
    trials = result.history
    reached = np.minimum(steps, len(trials))  # it may have stopped early
    run = Run(seed=seed, evaluations=len(trials), failures=result.failures, curve=[])
    run.log = _log(result)
    if problem.front is not None:
        values = np.where(trials.losses < INFEASIBLE, trials.values, np.inf)
        run.curve, front = fronts.igd_plus_curve(values, reached, problem.front)
        run.front = fronts.subsample(front)
        run.hypervolume = fronts.hypervolume(front, problem.front)
        return run
    best = np.minimum.accumulate(np.where(trials.losses < INFEASIBLE, trials.values, np.inf))
    if noisy:
        follow(result)
    curve = _reevaluated_curve(problem, incumbents, len(steps)) if incumbents else best[reached - 1]
    run.curve = curve.tolist()
    if problem.is_design and result.feasible:
        run.design = _design(problem, result)
    return run


def _reevaluated_curve(
    problem: Problem, incumbents: dict[int, tuple[int, Any]], count: int
) -> Floats:
    """The lowest of many noisy values is lower than the truth, so each incumbent is tried anew."""
    changes = [next(steps) for _, steps in groupby(incumbents, lambda step: incumbents[step][0])]
    candidates = [incumbents[step][1] for step in changes]
    if problem.noiseless:
        values = replace(problem, objective=problem.noiseless).evaluate(candidates).history.values
    else:
        again = problem.evaluate(candidates + candidates[-1:] * (REEVALUATIONS - 1)).history.values
        values = np.r_[again[:-REEVALUATIONS], np.nanmean(again[-REEVALUATIONS:])]
    judged = np.r_[np.inf, np.where(np.isnan(values), np.inf, values)]
    return np.asarray(judged[np.searchsorted(changes, range(count), side="right")])


def _design(problem: Problem, result: Result) -> dict[str, int | float | str]:
    parts = problem.search_space.flatten(result.params)
    design = dict(zip(problem.variables or parts, parts.values(), strict=True))
    for letter, values in (("g", result.inequalities), ("h", result.equalities)):
        design |= {f"{letter}{number}(x)": value for number, value in enumerate(values, start=1)}
    return {name: v if isinstance(v, int | float) else str(v) for name, v in design.items()}


def _log(result: Result) -> dict[str, list[float]]:
    log = result.log.set_index("evaluations").select_dtypes("number")
    kept = {}
    for name, column in log.drop(columns=["best", "exploitation"], errors="ignore").items():
        if len(column := column.dropna()):
            levels = np.interp(PROGRESS * result.budget, column.index, column)
            kept[name] = [float(f"{level:.4g}") for level in levels]
    return kept

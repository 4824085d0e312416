"""One run, and what is measured and kept of it."""

import math
from dataclasses import dataclass, replace
from functools import cache, wraps
from itertools import groupby
from time import perf_counter
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import BaseModel, ConfigDict

from heurika.bench.fronts import fronts_after, hypervolume, igd_plus, subsample, thinned
from heurika.bench.problem import PRECISION, Problem
from heurika.core.arrays import Floats, Indices
from heurika.core.errors import InputError, one_line
from heurika.core.losses import INFEASIBLE
from heurika.core.optimizer import Optimizer
from heurika.core.result import Result
from heurika.running.recheck import differs

if TYPE_CHECKING:  # scikit-learn is slow to load
    from heurika.tuning.cross_validation import HoldOut

#: What the value of a search is called, where a model is judged on other rows.
SELECTION_SCORE = "selection score"
_CHECKPOINTS_PER_DECADE = 20
#: The shares of the budget at which the diversity and the logged numbers are kept.
PROGRESS = np.linspace(0, 1, 41)
_NOT_LOGGED = "stage", "evaluations", "best", "exploitation"
#: How often the result of a run on a noisy problem is evaluated again.
REEVALUATIONS = 25
#: Where the Pareto front is unknown, a run keeps its front at one in so many checkpoints.
_CHECKPOINTS_PER_FRONT = 3
#: CEC's measure of complexity.
TIMED_EVALUATIONS, TIMED_RUNS, ROUNDS = 200_000, 5, 1_000_000


class Run(BaseModel):
    """A run's outcome, which takes the same room whatever its budget.

    Attributes:
        curve: The best feasible value at each checkpoint, and infinity until there is one. With
            several objectives, the IGD+ of the front so far.
        solution: The codes of the best candidate, which the runs of early releases lack.
        outcome: What the problem returned for it: the values, and then the violation.
        solved_after: The evaluations that it took to reach the optimum, if it did.
        baseline: The error on the held-out rows without any search.
        design: The variables of the best candidate, and the values of its constraints.
        log: The diversity and the optimizer's own numbers, at each share of `PROGRESS`.
        fronts: Where the Pareto front is unknown, the run's front from each of these checkpoints.
    """

    model_config = ConfigDict(ser_json_inf_nan="constants")

    seed: int
    evaluations: int
    failures: int
    curve: list[float]
    solution: list[float] = []
    outcome: list[float] = []
    solved_after: int | None = None
    measures: dict[str, float] = {}
    baseline: float | None = None
    design: dict[str, int | float | str] = {}
    log: dict[str, list[float]] = {}
    front: list[list[float]] = []
    fronts: dict[int, list[list[float]]] = {}
    hypervolume: float = 0.0

    def measure(self, name: str) -> float:
        return self.hypervolume if name == "hypervolume" else self.measures[name]

    def reproduces(self, other: "Run") -> bool:
        """Whether two runs went the same way, but for the last digits."""
        ours, theirs = (
            [r.evaluations, *(np.ravel(r.front) if r.fronts else r.curve), *r.measures.values()]
            for r in (self, other)
        )
        return len(ours) == len(theirs) and bool(np.allclose(ours, theirs, rtol=1e-12, atol=0))

    def scored(self, reference: Floats) -> "Run":
        """The run with its ``fronts`` scored against a front that was pooled afterwards."""
        curve, front = np.full(len(self.curve), np.inf), np.empty(0)
        for checkpoint, points in self.fronts.items():
            curve[checkpoint:] = igd_plus(front := np.array(points), reference)
        scores = {"curve": curve.tolist(), "hypervolume": hypervolume(front, reference)}
        return self.model_copy(update=scores)


@dataclass(frozen=True)
class Complexity:
    """Seconds: ``T0`` of a test loop, ``T1`` of a run's evaluations, ``T2`` of the whole run."""

    evaluations: int
    T0: float
    T1: float
    T2: float
    rounds: int = ROUNDS


@cache
def checkpoints(budget: int) -> Indices:
    """Numbers of evaluations that end at the budget, and below it are the same for every budget.

    >>> checkpoints(15).tolist()
    [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 13, 14, 15]
    """
    exponents = np.arange(_CHECKPOINTS_PER_DECADE * np.log10(budget)) / _CHECKPOINTS_PER_DECADE
    return np.unique(np.r_[np.round(10**exponents), budget]).astype(int)


def held_out(problem: Problem, seed: int) -> "tuple[Problem, HoldOut | None]":
    """The problem of one run. If its objective can hold rows out, it is ranked by those."""
    if not hasattr(problem.objective, "hold_out"):
        return problem, None
    split: HoldOut = problem.objective.hold_out(seed)
    measures = {
        split.measure: lambda result: split.error(result.params),
        SELECTION_SCORE: lambda result: result.value,
        **problem.measures,
    }
    higher = [*problem.higher_is_better] + [split.measure] * split.higher_is_better
    higher += [SELECTION_SCORE] * problem.is_maximized
    judged = replace(problem, measures=measures, ranked_by=problem.ranked_by or split.measure)
    return replace(judged, objective=split.objective, higher_is_better=higher), split


def measured(problem: Problem, result: Result) -> dict[str, float]:
    """Each of the problem's measures. Without a feasible result or a number, one is infinite."""
    figures = {}
    for name, measure in problem.measures.items():
        try:
            figure = float(measure(result)) if result.feasible else np.inf
        except Exception as error:
            raise InputError(f'the measure "{name}" failed: {one_line(error)}') from error
        figures[name] = np.inf if np.isnan(figure) else figure
    return figures


def outcome_of(result: Result, trial: int) -> Floats:
    return np.append(result.history.values[trial], result.history.violations[trial])


def still_holds(problem: Problem, run: Run) -> bool:
    """Whether the problem gives for the run's solution what it gave then."""
    problem, stored = held_out(problem, run.seed)[0], np.array(run.outcome)

    def evaluate() -> Floats:
        try:
            candidates = problem.search_space.candidates(np.array([run.solution]))
            return outcome_of(problem.evaluate(candidates), 0)
        except Exception:  # a search in which all fails raises the cause
            return np.full(len(stored), np.nan)

    gains = np.array(run.curve)[np.isfinite(run.curve)] - run.curve[-1]
    return differs(stored, evaluate, float(np.median(gains)) if len(gains) else 0.0) is None


def run_once(optimizer: Optimizer, problem: Problem, budget: int, seed: int, noisy: bool) -> Run:
    """Solve the problem once."""
    steps, (problem, split) = checkpoints(budget), held_out(problem, seed)
    incumbents: dict[int, tuple[int, Any]] = {}  # by checkpoint, the best trial and its candidate

    def follow(result: Result) -> None:
        if result.feasible:
            step = int(steps.searchsorted(result.evaluations))
            incumbents[step] = result.best_trial, result.params

    noisy = noisy and problem.objectives == 1
    callback, lean = follow if noisy else None, not problem.measures  # those may read the trials
    result = problem.solve(optimizer, budget=budget, seed=seed, callback=callback, lean=lean)
    trials = result.history
    chosen = result.best_trial if problem.objectives == 1 else trials.best
    run = Run(
        seed=seed,
        evaluations=len(trials),
        failures=result.failures,
        curve=[],
        solution=trials.codes_of([chosen])[0].tolist(),
        outcome=outcome_of(result, chosen).tolist(),
        measures=measured(problem, result),
        baseline=split.baseline if split else None,
        log=_log(result),
    )
    reached = np.minimum(steps, len(trials))  # it may have stopped early
    values = np.where(trials.losses < INFEASIBLE, trials.signed_values, np.inf)
    if problem.objectives > 1:
        _record_fronts(run, problem, values, reached)
        return run
    if noisy:
        follow(result)
    best = np.minimum.accumulate(values)
    curve = _reevaluated_curve(problem, incumbents, len(steps)) if incumbents else best[reached - 1]
    run.curve = curve.tolist()
    if problem.optimum is not None and (solved := values - problem.optimum < PRECISION).any():
        run.solved_after = int(solved.argmax()) + 1
    if problem.is_design and result.feasible:
        run.design = _design(problem, result)
    return run


def _record_fronts(run: Run, problem: Problem, values: Floats, reached: Indices) -> None:
    """Score the run's front at each checkpoint or, with no Pareto front, keep some for later."""
    pareto, size = problem.front, problem.scored_points
    if pareto is None:
        kept = np.arange(len(reached))[::-_CHECKPOINTS_PER_FRONT][::-1]
        for checkpoint, found in zip(kept, fronts_after(values, reached[kept]), strict=True):
            front = thinned(found, size)
            run.fronts[int(checkpoint)] = front.tolist()
        run.curve = [np.inf] * len(reached)
    else:
        for found in fronts_after(values, reached):
            run.curve.append(igd_plus(front := thinned(found, size, pareto), pareto))
        run.hypervolume = hypervolume(front, pareto)
    run.front = subsample(front)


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
    """Each column at `PROGRESS`, and NaN before the first batch that has it and after the last."""
    columns, kept, at = result.log_columns(), {}, PROGRESS * result.budget
    ends = columns["evaluations"]
    for name, column in columns.items():
        if name not in _NOT_LOGGED and (logged := ~np.isnan(column)).any():
            levels = np.interp(at, ends[logged], column[logged], right=np.nan)
            levels[at < np.r_[0, ends][logged.argmax()]] = np.nan
            kept[name] = [float(f"{level:.4g}") for level in levels.tolist()]
    return kept


def measure_complexity(optimizer: Optimizer, problem: Problem, budget: int) -> Complexity:
    """CEC's times, as means of five runs. One that stops early counts as if it kept its pace."""
    function: Any = problem.objective
    rounds, evaluating = ROUNDS if problem.timed is True else problem.timed, 0.0

    @wraps(function)
    def timed(*candidates: object, **parameters: object) -> object:
        nonlocal evaluating
        start = perf_counter()
        values = function(*candidates, **parameters)
        evaluating += perf_counter() - start
        return values

    problem.solve(optimizer, budget=min(budget, 1000), seed=0)  # imports and compiling, untimed
    problem, start = replace(problem, objective=timed), perf_counter()
    done = sum(
        problem.solve(optimizer, budget=budget, seed=n).evaluations for n in range(TIMED_RUNS)
    )
    share = budget / done
    T1, T2 = evaluating * share, (perf_counter() - start) * share
    return Complexity(budget, time_test_loop(rounds), T1, T2, rounds)


@cache  # so that all optimizers are measured against the same
def time_test_loop(rounds: int) -> float:
    """The arithmetic that CEC prescribes as a measure of the machine and the language."""
    start = perf_counter()
    for step in range(1, rounds + 1):
        x = 0.55 + step
        x = (x + x) / 2
        x = math.exp(math.log(math.sqrt(x * x)))
        x = x / (x + 2)
    return perf_counter() - start

"""heurika's optimizers and their peers behind one call, scored on the BBOB functions."""

import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from itertools import product

import cma
import ioh
import numpy as np
import pymoo.optimize
import scipy.optimize
from pymoo.algorithms.soo.nonconvex.pso import PSO
from pymoo.core.problem import Problem

import heurika as hk
from benchmarks.harness import cached

TARGETS = np.logspace(2, -8, 51)


class Over(BaseException):
    """Ends any library's search at exactly the same point. No library catches it as a failure."""


class Run:
    """A BBOB function that records its errors, until the budget is spent or it is solved."""

    def __init__(self, number: int, instance: int, dimensions: int, budget: int) -> None:
        self.function = ioh.get_problem(number, instance, dimensions)
        self.optimum = self.function.optimum.y
        self.dimensions, self.budget = dimensions, budget
        self.bounds = [(-5, 5)] * dimensions
        self.seed = 100 * instance + number
        self.rng = np.random.default_rng(self.seed)
        self.errors: list[float] = []

    def __call__(self, x: np.ndarray) -> float:
        value = self.function(x)
        self.errors.append(value - self.optimum)
        if len(self.errors) >= self.budget or self.errors[-1] <= TARGETS[-1]:
            raise Over
        return value

    def problem(self) -> tuple[Callable, object]:
        """The function and the space that `minimize` gets."""
        return self, self.bounds

    def start(self) -> np.ndarray:
        """A random start for a peer that needs one, from where BBOB places its optima."""
        return self.rng.uniform(-4, 4, self.dimensions)


Searcher = Callable[[Run], object]


def shares(
    searcher: Searcher,
    dimensions: int,
    instances: Iterable[int],
    budgets: list[int],
    kind: type[Run] = Run,
) -> np.ndarray:
    """The share of targets reached: a row a run, and a column for each point along the run."""
    budget = max(budgets)

    def errors(instance: int, number: int) -> list[float]:
        run = kind(number, instance, dimensions, budget)
        with suppress(Over), warnings.catch_warnings(action="ignore"):
            searcher(run)
        return run.errors

    rows = []
    for instance, number in product(instances, range(1, 25)):
        work, name = partial(errors, instance, number), searcher.__name__
        key = f"bbob/{name}-{kind.__name__}-{dimensions}-{instance}-{number}-{budget}"
        found = cached(key, work) if searcher in SLOW else work()
        rows.append([np.mean(min(found[:mark]) <= TARGETS) for mark in budgets])
    return np.array(rows)


def ours(optimizer: str) -> Searcher:
    return lambda run: hk.minimize(
        *run.problem(), optimizer=optimizer, budget=run.budget, seed=run.seed
    )


def _cma_options(run: Run) -> dict[str, object]:
    return {"bounds": [-5, 5], "seed": run.seed, "verbose": -9, "verb_log": 0}


def pycma_ipop(run: Run) -> None:
    cma.fmin2(run, run.start, 2, _cma_options(run), restarts=9)


def pycma_bipop(run: Run) -> None:
    cma.fmin2(run, run.start, 2, _cma_options(run), restarts=9, bipop=True)


def pycma_lq(run: Run) -> None:
    cma.fmin_lq_surr2(run, run.start, 2, _cma_options(run), restarts=9)


def scipy_cobyqa(run: Run) -> None:
    options = {"initial_tr_radius": 2, "final_tr_radius": 1e-8, "maxfev": run.budget}
    while True:
        scipy.optimize.minimize(
            run, run.start(), method="COBYQA", bounds=run.bounds, options=options
        )


def suggest(trial: object, name: str, axis: object) -> object:
    """A value of a range or a choice, as an Optuna trial proposes it."""
    if isinstance(axis, hk.Choice):
        return trial.suggest_categorical(name, axis.options)
    axis = hk.Real(*axis) if isinstance(axis, tuple) else axis
    draw = trial.suggest_int if isinstance(axis, hk.Integer) else trial.suggest_float
    return draw(name, axis.low, axis.high, log=axis.log)


def optuna_gp(run: Run) -> None:
    _optuna(run, "GPSampler", deterministic_objective=True)


def optuna_tpe(run: Run) -> None:
    _optuna(run, "TPESampler", multivariate=True)


def _optuna(run: Run, sampler: str, **options: bool) -> None:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=getattr(optuna.samplers, sampler)(seed=run.seed, **options))
    while True:
        trial = study.ask()
        x = [suggest(trial, f"x{i}", axis) for i, axis in enumerate(run.bounds)]
        study.tell(trial, run(x))


def scipy_annealing(run: Run) -> None:
    scipy.optimize.dual_annealing(run, run.bounds, rng=run.rng)


def scipy_de(run: Run) -> None:
    while True:
        scipy.optimize.differential_evolution(run, run.bounds, rng=run.rng, tol=0)


def scipy_nelder_mead(run: Run) -> None:
    options = {"xatol": 1e-11, "fatol": 1e-11, "maxfev": run.budget, "adaptive": True}
    while True:
        scipy.optimize.minimize(
            run, run.start(), method="Nelder-Mead", bounds=run.bounds, options=options
        )


def pymoo_pso(run: Run) -> None:
    class Function(Problem):
        def _evaluate(self, X: np.ndarray, out: dict[str, object]) -> None:
            out["F"] = np.array([run(x) for x in X])

    problem = Function(n_var=run.dimensions, xl=-5, xu=5)
    pymoo.optimize.minimize(problem, PSO(), ("n_eval", run.budget), seed=run.seed)


#: The peers whose runs are kept.
SLOW = {pycma_lq, pycma_bipop, scipy_annealing, scipy_cobyqa, optuna_gp, optuna_tpe}

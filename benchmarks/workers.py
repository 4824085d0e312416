"""How busy workers are kept when evaluations take uneven times, and what the search finds."""

import time
import zlib

import numpy as np
import optuna
from distributed import Client, LocalCluster

import heurika as hk
from benchmarks.harness import Table, verdict

WORKERS, DIMENSIONS, RUNS = 8, 5, 3
#: Bent cigar, sharp ridge, Schaffer's F7 and Gallagher's peaks.
FUNCTIONS = (12, 13, 17, 21)
MEDIAN_SECONDS, SIGMA = 0.25, 0.8


class Simulation:
    """A BBOB function's error, after a sleep that is log-normal and is fixed by the candidate."""

    def __init__(self, number: int, seconds: float = MEDIAN_SECONDS) -> None:
        self.number, self.seconds = number, seconds

    def __call__(self, x: np.ndarray) -> hk.Outcome:
        import ioh

        problem, began = ioh.get_problem(self.number, 1, DIMENSIONS), time.time()
        time.sleep(self.seconds * np.random.default_rng(zlib.crc32(x)).lognormal(0, SIGMA))
        return hk.Outcome(problem(x) - problem.optimum.y, details=(began, time.time()))


def busy_share(spans: list[tuple[float, float]], workers: int) -> float:
    """From when the last worker has started up to when the last evaluation ends."""
    starts, ends = np.array(spans).T
    ready = np.sort(starts)[workers - 1]
    return float((ends - np.maximum(starts, ready)).clip(0).sum() / workers / (ends.max() - ready))


def ours(function: Simulation, budget: int, seed: int, count: int = WORKERS, **options):
    result = hk.minimize(function, [(-5, 5)] * DIMENSIONS, budget=budget, seed=seed, **options)
    return result.value, busy_share(list(result.history.details.values()), count)


def optunas(function: Simulation, budget: int, seed: int):
    spans = []

    def objective(trial: optuna.Trial) -> float:
        outcome = function(
            np.array([trial.suggest_float(f"{i}", -5, 5) for i in range(DIMENSIONS)])
        )
        spans.append(outcome.details)
        return outcome.values

    sampler = optuna.samplers.TPESampler(seed=seed, multivariate=True, constant_liar=True)
    study = optuna.create_study(sampler=sampler)
    study.optimize(objective, budget, n_jobs=WORKERS)
    return study.best_value, busy_share(spans, WORKERS)


def eight(budget: int = 200) -> Table:
    rows = []
    for number in FUNCTIONS:
        slow, at_once = Simulation(number), Simulation(number, 0)
        timed = ours(slow, budget, 0, workers=WORKERS)
        # The trials do not depend on the times, so the other runs need not sleep.
        errors = [timed[0], *(ours(at_once, budget, s, in_flight=32)[0] for s in range(1, RUNS))]
        peer_error, peer_busy = np.median([optunas(slow, budget, s) for s in range(RUNS)], axis=0)
        error = float(np.median(errors))
        met = verdict(timed[1] >= 0.8 and error <= peer_error)
        rows.append([f"f{number}", f"{timed[1]:.0%}", f"{peer_busy:.0%}", error, peer_error, met])
    return Table(
        "Eight workers",
        f"""`minimize(f, bounds, workers=8)`, in which `auto` runs `bayes`, beside Optuna's
        multivariate TPE with `n_jobs=8`: {budget} evaluations of BBOB functions in {DIMENSIONS}
        dimensions that sleep for log-normal times (median {MEDIAN_SECONDS} s, σ {SIGMA}). Errors
        are medians of {RUNS} runs. The workers' start-up is left out. The target is to be 80% busy
        with no more error than Optuna.""",
        ["Function", "Busy", "Optuna busy", "Error", "Optuna's error", "Target"],
        rows,
    )


def longer() -> Table:
    found = [(n, 8, 1000, "`auto`", *ours(Simulation(n), 1000, 0, workers=8)) for n in FUNCTIONS]
    found.append((13, 8, 1000, "Optuna", *optunas(Simulation(13), 1000, 0)))
    local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 60}
    with LocalCluster(n_workers=2, threads_per_worker=32, **local) as cluster, Client(cluster) as c:
        found.append((13, 64, 1800, "`auto`", *ours(Simulation(13, 1.0), 1800, 0, 64, executor=c)))
    return Table(
        "Workers on larger budgets",
        """One run each of the same, where `auto` now runs its portfolio. The 8 are processes (for
        Optuna, threads), with a median sleep of 0.25 s. The 64 are the threads of Dask's local
        cluster, in two processes, with 1 s.""",
        ["Function", "Workers", "Evaluations", "Optimizer", "Busy", "Error"],
        [
            [f"f{number}", workers, f"{budget:,}", name, f"{busy:.0%}", error]
            for number, workers, budget, name, error, busy in found
        ],
    )


def run() -> list[Table]:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    return [eight(), longer()]

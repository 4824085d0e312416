"""How near `auto` gets to a model's best hyperparameters in few trials, beside Optuna."""

import warnings
from importlib.util import find_spec

import numpy as np
import optuna
from scipy.stats import gmean

import heurika as hk
from benchmarks.accuracy import TABLES as OPTIONS
from benchmarks.accuracy import read
from benchmarks.harness import Table, cached, verdict

SEEDS, ROWS, TRIALS = 8, 200, 40
#: Every sampler starts at random, so the earlier trials tell nothing.
FIRST_COUNTED = 11
#: Differences below this share of the error are of no use to anyone.
NEGLIGIBLE = 0.001
#: `bayes` was tuned on none of these.
TABLES = ("concrete_slump.csv", "steel_strength.csv", "steel_fatigue.csv", "airfoil_self_noise.csv")
TASKS = [(name, model) for name in TABLES for model in ("svr", "krr")]
SAMPLERS = {
    "Optuna's GP": lambda seed: optuna.samplers.GPSampler(seed=seed, deterministic_objective=True),
    "Optuna's TPE": lambda seed: optuna.samplers.TPESampler(seed=seed, multivariate=True),
    "Random": lambda seed: optuna.samplers.RandomSampler(seed=seed),
}


def objective(model: str, name: str) -> hk.CrossValidation:
    table = read(name, OPTIONS[name])
    rows = np.random.default_rng(0).permutation(len(table.y))[:ROWS]
    return hk.CrossValidation(model, hk.Table(table.X.iloc[rows], table.y.iloc[rows]))


def optuna_losses(sampler: str, task: hk.CrossValidation, seed: int) -> list[float]:
    def loss(trial):
        ranges = task.space.parameters.items()
        params = {n: trial.suggest_float(n, p.low, p.high, log=p.log) for n, p in ranges}
        (value,) = task.evaluate([params])
        return np.inf if isinstance(value, hk.Outcome) else value

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        study = optuna.create_study(sampler=SAMPLERS[sampler](seed))
        study.optimize(loss, n_trials=TRIALS)
    return [trial.value for trial in study.trials]


def regrets(table: str, model: str) -> list[float]:
    """For auto and each sampler, the typical excess of the best so far, in per cent."""
    task, seeds = objective(model, table), range(SEEDS)
    losses = [[hk.minimize(task, budget=TRIALS, seed=seed).history.losses for seed in seeds]]
    losses += cached(
        f"tuning-search/{table}-{model}",
        lambda: [[optuna_losses(sampler, task, seed) for seed in seeds] for sampler in SAMPLERS],
    )
    so_far = np.minimum.accumulate(losses, axis=-1)[..., FIRST_COUNTED - 1 :]
    lowest = min(so_far.min(), hk.minimize(task, optimizer="de", budget=1000, seed=0).value)
    return [100 * float(gmean(each.ravel() / lowest - 1 + NEGLIGIBLE)) for each in so_far]


def run() -> list[Table]:
    title = "Tuning against Optuna"
    if not find_spec("torch"):
        return [Table(title, "Not measured: Optuna's GP, the strongest, needs torch.", [""], [])]
    found = np.array([regrets(*task) for task in TASKS])
    found = np.column_stack([found, found[:, 0] / found[:, 1:].min(axis=1)])
    rows = [
        [name.removesuffix(".csv"), model, *figures, ""]
        for (name, model), figures in zip(TASKS, found.tolist(), strict=True)
    ]
    means = gmean(found).tolist()
    rows.append(["**Geometric mean**", "", *means, verdict(means[-1] <= 0.5)])
    method = f"""The regret of a search of the model's default space: by how many per cent the
        lowest 5-fold RMSE so far exceeds the lowest known, plus {100 * NEGLIGIBLE:g}. Each figure
        is its geometric mean over trials {FIRST_COUNTED} to {TRIALS} and {SEEDS} seeds. All get
        the same folds of at most {ROWS} random rows, of tables that `auto` was not tuned on. TPE
        is multivariate, and the GP sampler is told that there is no noise. Target: half the regret
        of the best peer on each task, in geometric mean."""
    return [Table(title, method, ["Table", "Model", "`auto`", *SAMPLERS, "auto / best", ""], rows)]

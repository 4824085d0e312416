"""How many trials `auto` needs to tune a model as well as Optuna's TPE does in 100."""

import numpy as np
import optuna
import pandas as pd

import heurika as hk
from benchmarks.harness import Table, data_file, verdict

SEEDS, ROWS = 20, 200
THEIR_TRIALS, OUR_TRIALS = 100, 50

#: The settings of `bayes` were chosen on these tables, so only the others count.
SETTLED_ON = ("double-perovskites", "curie_re_co.csv", "yacht_hydrodynamics.csv", "power_plant.csv")
HELD_OUT = (
    "diabetes",
    "perovskite_tetragonality.csv",
    "concrete_strength.csv",
    "airfoil_self_noise.csv",
)


def objective(model: str, table: str) -> hk.CrossValidation:
    if table.endswith(".csv"):
        numbers = pd.read_csv(data_file(table)).select_dtypes("number")
        X, y = numbers.iloc[:, :-1], numbers.iloc[:, -1]
    else:
        X, y = hk.load(table, return_X_y=True)
    rows = np.random.default_rng(0).permutation(len(y))[:ROWS]
    return hk.CrossValidation(model, X.iloc[rows], y.iloc[rows])


def suggest(trial: optuna.Trial, space: hk.Space) -> dict:
    """A candidate of a space of ranges and choices, as Optuna proposes it."""
    params = {}
    for name, each in space.parameters.items():
        if isinstance(each, hk.Choice):
            params[name] = trial.suggest_categorical(name, each.options)
        else:
            draw = trial.suggest_int if isinstance(each, hk.Integer) else trial.suggest_float
            params[name] = draw(name, each.low, each.high, log=each.log)
    return params


def tpe_losses(task: hk.CrossValidation, seed: int) -> list[float]:
    def loss(trial):
        (value,) = task.evaluate([suggest(trial, task.space)])
        return np.inf if isinstance(value, hk.Outcome) else value

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(loss, n_trials=THEIR_TRIALS)
    return [trial.value for trial in study.trials]


def our_losses(task: hk.CrossValidation, seed: int) -> np.ndarray:
    return hk.minimize(task, optimizer="auto", budget=OUR_TRIALS, seed=seed).history.losses


def median_curve(losses, task: hk.CrossValidation) -> np.ndarray:
    """The median over the seeds of the best loss so far."""
    return np.median([np.minimum.accumulate(losses(task, seed)) for seed in range(SEEDS)], axis=0)


def comparison(model: str, table: str) -> list:
    task = objective(model, table)
    theirs, ours = median_curve(tpe_losses, task), median_curve(our_losses, task)
    level = np.flatnonzero(ours <= theirs[-1])
    losses = [f"{loss:.6g}" for loss in (theirs[OUR_TRIALS - 1], theirs[-1], ours[-1])]
    return [table.removesuffix(".csv"), model, *losses, level[0] + 1 if len(level) else "more"]


def run() -> list[Table]:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    rows = []
    for title, tables in ("Held out", HELD_OUT), ("Used to settle `bayes`", SETTLED_ON):
        part = [comparison(model, table) for table in tables for model in ("svr", "krr")]
        reached = sum(row[-1] != "more" for row in part)
        outcome = f"{reached} of {len(part)}"
        if tables is HELD_OUT:
            outcome += f"; target 3 in 4: {verdict(reached >= 0.75 * len(part))}"
        rows += [*part, [f"**{title}**", "", "", "", "", outcome]]
    return [
        Table(
            "Tuning against Optuna's TPE",
            f"""The lowest 5-fold RMSE that a search of the model's default space has found, as the
            median of {SEEDS} seeds. Both searches get the same folds of at most {ROWS} random rows.
            The last column is the trial at which `auto`, with a budget of {OUR_TRIALS}, is level
            with TPE's {THEIR_TRIALS}.""",
            ["Table", "Model", "TPE, 50", "TPE, 100", "`auto`, 50", "Trials to match TPE's 100"],
            rows,
        )
    ]

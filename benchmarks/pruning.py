"""Pruning: replayed learning curves beside Optuna, and real LightGBM and MLP searches."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial

import lightgbm
import numpy as np
import pandas as pd

import heurika as hk
from benchmarks.harness import Table, cached, data_file

#: The default pruner's settings were chosen on these tasks of LCBench, and on no other.
CHOSEN_ON = ["Fashion-MNIST", "cnae-9", "vehicle"]
HELD_OUT = ["albert", "fabert", "jungle_chess_2pcs_raw_endgame_complete", "numerai28.6"]
EPOCHS, SEEDS, NAMES = 1000, 20, [f"x{n}" for n in range(7)]
REAL_TRIALS, REAL_SEEDS = 40, 20


class Spent(BaseException):
    """The replay has used its epochs."""


@cache
def recorded(task: str) -> tuple[np.ndarray, np.ndarray]:
    """A task's settings in the unit cube, and their learning curves."""
    with np.load(data_file("lcbench.npz")) as file:
        settings, curves = file[f"{task}/X"].astype(float), file[f"{task}/Y"].astype(float)
    logs = [0, 1, 5]  # batch size, learning rate and units
    settings[:, logs] = np.log(settings[:, logs])
    return (settings - settings.min(axis=0)) / np.ptp(settings, axis=0), curves


class Replay:
    """A new candidate gets the nearest recorded curve that is not yet used."""

    def __init__(self, task: str) -> None:
        self.settings, self.curves = recorded(task)
        self.rows: dict[tuple[float, ...], int] = {}
        self.epochs = 0
        #: The epoch at which each trial finished, and its lowest loss.
        self.finished: list[tuple[int, float]] = []

    def train(self, **params: float) -> Iterator[float]:
        if (point := tuple(params.values())) not in self.rows:
            distances = ((self.settings - point) ** 2).sum(axis=1)
            distances[list(self.rows.values())] = np.inf
            self.rows[point] = int(distances.argmin())
        for loss in (curve := np.minimum.accumulate(self.curves[self.rows[point]])):
            if self.epochs == EPOCHS:
                raise Spent
            self.epochs += 1
            yield loss
        self.finished.append((self.epochs, curve[-1]))


def ours(replay: Replay, seed: int, **options: object) -> None:
    hk.minimize(replay.train, dict.fromkeys(NAMES, (0, 1)), budget=EPOCHS, seed=seed, **options)


def optuna_halving(replay: Replay, seed: int) -> None:
    import optuna

    def objective(trial: optuna.Trial) -> float:
        params = {name: trial.suggest_float(name, 0, 1) for name in NAMES}
        for epoch, loss in enumerate(replay.train(**params), 1):
            trial.report(loss, epoch)
            if trial.should_prune():
                raise optuna.TrialPruned
        return loss

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    pruner = optuna.pruners.SuccessiveHalvingPruner(min_resource=1, reduction_factor=3)
    optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed), pruner=pruner).optimize(
        objective
    )


def finishes(search: Callable[[Replay, int], None], task: str, seed: int) -> list:
    replay = Replay(task)
    with suppress(Spent):
        search(replay, seed)
    return replay.finished


def regrets(task: str, finished: list) -> np.ndarray:
    """After each epoch, of the best finished trial: 0 at the task's best, and 1 at its median."""
    lowest, found = recorded(task)[1].min(axis=1), np.full(EPOCHS + 1, np.inf)
    for epoch, loss in finished:
        found[epoch] = loss
    return (np.minimum.accumulate(found) - lowest.min()) / (np.median(lowest) - lowest.min())


def optuna_regrets(task: str, seed: int) -> np.ndarray:
    key = f"pruning/optuna-{task}-{seed}"
    return regrets(task, cached(key, lambda: finishes(optuna_halving, task, seed)))


def boost(split: list[np.ndarray], rounds: int, **params: float) -> list[float]:
    """Train LightGBM, and report and return the held-out RMSE of each round."""
    X, y, *held = split
    data, errors = lightgbm.Dataset(X, y), []

    def report(state: lightgbm.callback.CallbackEnv) -> None:
        errors.append(state.evaluation_result_list[0][2])
        hk.report(errors[-1])

    params = {"metric": "rmse", "num_threads": 1, "verbose": -1, **params}
    lightgbm.train(params, data, rounds, [data.create_valid(*held)], callbacks=[report])
    return errors


def boosting(seed: int = 0) -> tuple[Callable[..., None], dict]:
    """300 rounds of LightGBM on Friedman's first problem, with noise: low rates win late."""
    from sklearn.datasets import make_friedman1

    X, y = make_friedman1(2000, noise=1.5, random_state=seed)

    def train(**params: float) -> None:
        boost([X[:800], y[:800], X[800:], y[800:]], 300, max_bin=63, **params)

    return train, {
        "learning_rate": hk.Real(0.003, 1, log=True),
        "num_leaves": hk.Integer(3, 64, log=True),
        "min_data_in_leaf": hk.Integer(2, 100, log=True),
        "feature_fraction": (0.3, 1),
        "lambda_l2": hk.Real(0.001, 100, log=True),
    }


def network(seed: int = 0) -> tuple[Callable[..., Iterator[float]], dict]:
    """40 epochs of scikit-learn's MLP on the digits, by its log loss."""
    from sklearn.datasets import load_digits
    from sklearn.model_selection import train_test_split
    from sklearn.neural_network import MLPClassifier

    X, y = load_digits(return_X_y=True)
    X, held_X, y, held_y = train_test_split(X / 16, y, train_size=600, random_state=seed)

    def train(units: int, **params: float) -> Iterator[float]:
        model = MLPClassifier([units], random_state=0, **params)
        for _ in range(40):
            chances = model.partial_fit(X, y, classes=range(10)).predict_proba(held_X)
            yield -np.log(chances[np.arange(len(held_y)), held_y] + 1e-15).mean()

    return train, {
        "learning_rate_init": hk.Real(1e-4, 0.3, log=True),
        "alpha": hk.Real(1e-6, 1, log=True),
        "units": hk.Integer(16, 128, log=True),
        "batch_size": hk.Integer(32, 256, log=True),
    }


def halves(table: str, seed: int) -> list[np.ndarray]:
    """Standardised descriptors and targets: those to train on, and those to score."""
    rows = pd.read_csv(data_file(table)).sample(frac=1, random_state=seed).to_numpy(float)
    parts = np.array_split((rows - rows.mean(axis=0)) / rows.std(axis=0), 2)
    return [each for part in parts for each in (part[:, :-1], part[:, -1])]


def airfoil(seed: int = 0) -> tuple[Callable[..., float], dict]:
    """1,000 rounds of LightGBM on a measured table, by the error of the best round."""
    split = halves("airfoil_self_noise.csv", seed)

    def train(**params: float) -> float:
        return min(boost(split, 1000, **params))

    return train, {
        "learning_rate": hk.Real(0.001, 0.5, log=True),
        "num_leaves": hk.Integer(4, 128, log=True),
        "min_data_in_leaf": hk.Integer(2, 100, log=True),
        "feature_fraction": (0.4, 1),
        "lambda_l2": hk.Real(0.001, 100, log=True),
    }


def concrete(seed: int = 0) -> tuple[Callable[..., Iterator[float]], dict]:
    """80 epochs of an MLP with two layers on a measured table, by its RMSE."""
    from sklearn.neural_network import MLPRegressor

    X, y, held_X, held_y = halves("concrete_strength.csv", seed)

    def train(units: int, **params: float) -> Iterator[float]:
        model = MLPRegressor(hidden_layer_sizes=[units] * 2, random_state=0, **params)
        for _ in range(80):
            yield np.mean((model.partial_fit(X, y).predict(held_X) - held_y) ** 2) ** 0.5

    return train, {
        "learning_rate_init": hk.Real(1e-5, 0.1, log=True),
        "alpha": hk.Real(1e-6, 10, log=True),
        "units": hk.Integer(8, 128, log=True),
        "batch_size": hk.Integer(32, 256, log=True),
    }


#: The pruner's constants were set on the first two, with other seeds, and not on the others.
REAL_MODELS = {
    "LightGBM, Friedman": boosting,
    "MLP, digits": network,
    "LightGBM, airfoil": airfoil,
    "MLP, concrete": concrete,
}


def timed_search(model: Callable, seed: int, seconds: float = 0, **options: object) -> list:
    """The processor time and the best value after each trial, until so many seconds have gone."""
    (train, space), trace, began = model(seed), [], time.process_time()

    def note(trial: dict) -> None:
        best = np.fmin(trial["value"], trace[-1][1] if trace else np.nan)
        trace.append((time.process_time() - began, float(best)))

    def is_over(result: hk.Result) -> bool:
        return result.evaluations >= REAL_TRIALS and trace[-1][0] > seconds

    hk.minimize(train, space, budget=300, seed=seed, on_trial=note, callback=is_over, **options)
    return trace


def best_within(trace: list, seconds: float) -> float:
    return [best for spent, best in trace if spent <= seconds][-1]


def real_searches() -> Table:
    rows = []
    for name, model in REAL_MODELS.items():
        ratios = []
        for seed in range(REAL_SEEDS):
            unpruned = partial(timed_search, model, seed, pruner=None, noisy=False)
            whole = cached(f"pruning/{model.__name__}-{seed}", unpruned)
            seconds, value = whole[-1]
            trace = timed_search(model, seed, seconds / 3)
            thirds = [best_within(each, seconds / 3) / value for each in (trace, whole)]
            spent, same = trace[REAL_TRIALS - 1]
            ratios.append([*thirds, same / value, spent / seconds])
        logs = np.log(ratios)
        errors = logs.std(axis=0, ddof=1) / REAL_SEEDS**0.5
        means = np.exp(logs.mean(axis=0))
        rows.append([name, *(f"{m:.3f} ± {m * e:.3f}" for m, e in zip(means, errors, strict=True))])
    losses = "Loss in a third of the time", "Unpruned, in a third", f"Loss in {REAL_TRIALS} trials"
    return Table(
        "Pruning real searches",
        f"""The default, over {REAL_TRIALS} trials that all run to their end: geometric means and
        their standard errors on {REAL_SEEDS} seeds, each with its own data or split. Time is that
        of the processor, with the optimizer's own. The pruner's constants were set on the first two
        models, with other data and seeds.""",
        ["Model", *losses, "Time for those"],
        rows,
    )


def replays() -> Table:
    def by_seed(run: Callable[[str, int], np.ndarray]) -> np.ndarray:
        return np.array(
            [[run(task, seed) for seed in range(SEEDS)] for task in CHOSEN_ON + HELD_OUT]
        )

    theirs = by_seed(optuna_regrets)
    own = by_seed(lambda task, seed: regrets(task, finishes(ours, task, seed)))
    groups = {"The three it was set on": np.s_[:3], "The other four": np.s_[3:], "All": np.s_[:]}
    rows = []
    for name, tasks in groups.items():
        level = theirs[tasks, :, -1].mean()
        for searcher, found in ("heurika", own[tasks]), ("Optuna", theirs[tasks]):
            # A seed begins every task at the same points, so only the seeds are independent.
            means, curve = found[:, :, 100:].mean(axis=(0, 2)), found.mean(axis=(0, 1))
            reached = int(np.argmax(curve <= level + 1e-12)) or "more"
            mean = f"{means.mean():.3f} ± {means.std(ddof=1) / SEEDS**0.5:.3f}"
            rows.append([name, searcher, *curve[[250, 500, 1000]].tolist(), mean, reached])
    return Table(
        "Pruning against Optuna",
        f"""Replays of LCBench's learning curves (Zimmer et al., 2021), {SEEDS} seeds a task. A
        candidate gets the nearest recorded network that is not yet used. Regret is that of the best
        finished trial: 0 at the task's best, and 1 at its median. Optuna has TPE and
        `SuccessiveHalvingPruner(min_resource=1, reduction_factor=3)`.""",
        ["Tasks", "", "250 epochs", "500", "1,000", "Mean from 100", "Epochs to Optuna's last"],
        rows,
    )


def run() -> list[Table]:
    return [replays(), real_searches()]

"""The speed of `CrossValidation.evaluate`, beside scikit-learn on the same folds and candidates."""

import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import qmc
from sklearn import kernel_ridge, svm
from sklearn.base import clone
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.model_selection import KFold, cross_val_predict

import heurika as hk
from benchmarks.harness import Table, data_file, verdict
from heurika.core.folds import refit_folds

HEADER = ["Work", "Candidates", "Peer, ms", "heurika, ms", "Ratio", "One a call", "RMSE differs by"]
METHOD = """
    Time a candidate, on one core. Candidates are a Halton sample of the model's whole default
    space, and both sides get the same standardised rows and folds. The ratio is that of the total
    times, with the candidates in one batch; "One a call" is the ratio when `evaluate` gets them
    singly. The last figure is the largest relative difference of a candidate's RMSE.
"""


def rows_of(count):
    """Standardised rows: perovskites (27), concrete strength (to 1,030) or power plant output."""
    if count == 27:
        values = np.column_stack(hk.load("double-perovskites", return_X_y=True))
    else:
        name = "concrete_strength.csv" if count <= 1030 else "power_plant.csv"
        values = pd.read_csv(data_file(name)).sample(count, random_state=0).to_numpy()
    return standardised(values[:, :-1]), standardised(values[:, -1])


def standardised(values, weights=None):
    centred = values - np.average(values, axis=0, weights=weights)
    return centred / np.sqrt(np.average(centred**2, axis=0, weights=weights))


def timed(work):
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def spread_over(space, count):
    return space.decode(2 * qmc.Halton(space.dimensions, rng=0).random(count) - 1)


def kernel_settings(model):
    """A model's kernel in scikit-learn's words."""
    return {
        "gaussian": {"kernel": "rbf", "gamma": 0.5 / model.sigma**2},
        "laplacian": {"kernel": "laplacian", "gamma": 1 / model.sigma},
        "polynomial": {"kernel": "poly", "gamma": 1, "coef0": 1, "degree": model.degree},
        "sigmoid": {"kernel": "sigmoid", "gamma": 1 / model.sigma**2, "coef0": 0},
        "linear": {"kernel": "linear"},
    }[model.kernel]


def peer_predictions(model, data):
    """What a user of scikit-learn would run. It has no ELM, so that is refitted for each fold."""
    if isinstance(model, hk.ELM):
        return refit(model, data)
    X, settings = data.X, kernel_settings(model)
    if isinstance(model, hk.KRR):
        peer = kernel_ridge.KernelRidge(alpha=model.alpha, **settings)
    else:
        if model.kernel == "laplacian":  # libsvm takes this one only as a matrix
            X, settings = laplacian_kernel(X, gamma=settings["gamma"]), {"kernel": "precomputed"}
        peer = svm.SVR(C=model.C, epsilon=model.epsilon, **settings)
    params = None if data.weights is None else {"sample_weight": data.weights}
    if len(data.folds) == 1:  # which cross_val_predict refuses
        return refit_folds(peer, data, [{}])[0]
    return cross_val_predict(peer, X, data.y, cv=data.folds, params=params)[data.held_out]


def refit(model, data):
    return refit_folds(model, data, [{"scale": False}])[0]


def race(label, model, X, y, count, cv=5, weights=None):
    """A row of the table. With no ``count``, the candidates are every size of one ELM."""
    if isinstance(cv, int):
        cv = KFold(cv, shuffle=True, random_state=0)

    def fresh():
        with warnings.catch_warnings(action="ignore"):  # these folds may split equal rows
            return hk.CrossValidation(model, X, y, cv=cv, sample_weight=weights)

    def rmse(predictions):
        errors = (predictions - data.y[data.held_out]) ** 2
        return np.sqrt(
            np.average(errors, weights=None if weights is None else weights[data.held_out])
        )

    def median_time(send):
        """What candidates share is computed anew, and so paid for, in each run."""
        first, values = timed(partial(send, fresh()))
        others = [timed(partial(send, fresh()))[0] for _ in range(4 if first < 1 else 0)]
        return float(np.median([first, *others])), values

    data = fresh().folded.parts[0]
    grid = [{"nodes": nodes} for nodes in range(1, 101)]
    candidates = spread_over(fresh().space, count) if count else grid
    models = [clone(model).set_params(**params) for params in candidates]
    with warnings.catch_warnings(action="ignore"):
        theirs, expected = timed(lambda: [rmse(peer_predictions(each, data)) for each in models])
    ours, values = median_time(lambda objective: objective.evaluate(candidates))
    singly, _ = median_time(lambda objective: [objective.evaluate([each]) for each in candidates])
    if isinstance(model, hk.KRR):  # scikit-learn's has no intercept, so its scores are others
        expected = [rmse(refit(each, data)) for each in models[: 1 + 2000 // len(y)]]
    difference = np.abs(np.array(values[: len(expected)]) / expected - 1).max()
    each = 1000 / len(candidates)
    ratios = [theirs / ours, theirs / singly]
    return [label, len(candidates), theirs * each, ours * each, *ratios, f"{difference:.0e}"]


def with_set_up(model, X, y, count):
    """How many times as fast as scikit-learn, when making the objective counts too."""
    fresh = partial(hk.CrossValidation, model, X, y)
    objective = fresh()
    candidates = spread_over(objective.space, count)
    models = [clone(model).set_params(**params) for params in candidates]
    ratios = []
    for _ in range(3):
        theirs, _ = timed(
            lambda: [peer_predictions(each, objective.folded.parts[0]) for each in models]
        )
        ours = [timed(lambda: fresh().evaluate(candidates))[0] for _ in range(9)]
        ratios.append(theirs / np.median(ours))
    return float(np.median(ratios))


def mark(ratio, target):
    return f"{target}×, {verdict(ratio >= target)}" if target else ""


def warm_up():
    X, y = rows_of(100)
    for model in (hk.SVR(), hk.KRR(), hk.ELM()):
        race("", model, X, y, 4)


def run():
    warm_up()
    cases = [
        ("SVR, 27 rows", hk.SVR(), 27, 100, 5, 30, 50),
        ("SVR, 100 rows", hk.SVR(), 100, 100, 5, 10, 20),
        ("SVR, 500 rows", hk.SVR(), 500, 30, 5, None, 12),
        ("SVR, 1,000 rows", hk.SVR(), 1000, 20, 5, 6, 12),
        ("KRR, 100 rows, 10-fold", hk.KRR(), 100, 60, 10, 50, 100),
        ("KRR, 100 rows, leave-one-out", hk.KRR(), 100, 15, 100, 500, None),
        ("KRR, 1,000 rows, 10-fold", hk.KRR(), 1000, 12, 10, None, 10),
        ("ELM, 100 sizes, 27 rows", hk.ELM(), 27, None, 5, 40, 80),
        ("ELM, 100 sizes, 100 rows", hk.ELM(), 100, None, 5, 40, 80),
        ("ELM, 100 sizes, 1,000 rows", hk.ELM(), 1000, None, 5, 40, 80),
    ]
    rows = []
    for label, model, size, count, cv, floor, target in cases:
        row = race(label, model, *rows_of(size), count, cv)
        rows.append([*row, mark(row[4], floor), mark(row[4], target)])
    method = f"""{METHOD} Five folds unless stated. The tables are the double perovskites (27 rows)
        and samples of the concrete strength data. The peers are `cross_val_predict` of `SVR` and
        `KernelRidge`, and a refit of each ELM. `KernelRidge` has no intercept, so KRR's scores
        are compared with its own refit."""
    return [Table("Cross-validation", method, [*HEADER, "Floor", "Target"], rows)]

"""The nested error of the default model, beside three scikit-learn models on the same folds."""

import warnings

import numpy as np
from scipy.stats import gmean
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

import heurika as hk
from benchmarks.harness import Table, data_file, verdict

SETTLED_ON = (
    "double-perovskites",
    "curie_re_co.csv",
    "perovskite_tetragonality.csv",
    "yacht_hydrodynamics.csv",
    "concrete_strength.csv",
)
OTHERS = ("diabetes", "airfoil_self_noise.csv", "power_plant.csv")
GRID = {"C": [0.1, 1, 10, 100], "gamma": [0.01, 0.1, 1, 10], "epsilon": [0.03, 0.2]}
#: The peers choose their settings on at most so many rows, and are then fitted to all.
TUNING_ROWS = 1250


class Peer(RegressorMixin, BaseEstimator):
    """A grid-tuned SVR, or a Gaussian process with a length scale a descriptor."""

    def __init__(self, kind):
        self.kind = kind

    def fit(self, X, y):
        rows = np.random.default_rng(0).permutation(len(y))[:TUNING_ROWS]
        if self.kind == "svr":
            folds = KFold(5, shuffle=True, random_state=0)
            search = GridSearchCV(
                SVR(), GRID, cv=folds, scoring="neg_mean_squared_error", refit=False
            )
            model = SVR(**search.fit(X[rows], y[rows]).best_params_)
        else:
            kernel = ConstantKernel() * Matern(np.ones(X.shape[1]), nu=2.5) + WhiteKernel(0.1)
            learnt = GaussianProcessRegressor(kernel).fit(X[rows], y[rows]).kernel_
            model = GaussianProcessRegressor(learnt, optimizer=None)
        self.model_ = model.fit(X, y)
        return self

    def predict(self, X):
        return self.model_.predict(X)


def standardised(model):
    return TransformedTargetRegressor(
        make_pipeline(StandardScaler(), model), transformer=StandardScaler()
    )


def errors(name):
    """The RMSE of auto and of each peer. One table and seed give the same outer folds."""
    table = hk.read_table(data_file(name)) if name.endswith(".csv") else hk.load(name)
    peers = (
        standardised(Peer("svr")),
        RandomForestRegressor(random_state=0),
        standardised(Peer("gp")),
    )
    tuned = hk.tune("auto", table, seed=0)
    X, y = table.X.to_numpy(), table.y.to_numpy()

    def rmse(peer, folds):
        misses = [peer.fit(X[train], y[train]).predict(X[test]) - y[test] for train, test in folds]
        return np.sqrt(np.mean(np.concatenate(misses) ** 2))

    draws = tuned.nested.held_out.draws
    return [
        tuned.score["rmse"],
        *(float(np.mean([rmse(p, folds) for folds in draws])) for p in peers),
    ]


def run():
    warnings.simplefilter("ignore", ConvergenceWarning)
    rows, to_svr = [], []
    for name in (*SETTLED_ON, *OTHERS):
        ours, *peers = errors(name)
        label = name.removesuffix(".csv") + (" †" if name in SETTLED_ON else "")
        rows.append([label, ours, *peers, ours / min(peers), verdict(ours <= 1.05 * min(peers))])
        to_svr.append(ours / peers[0])
    mean = float(gmean(to_svr))
    rows.append(["geometric mean of auto / SVR", "", "", "", "", mean, verdict(mean <= 0.8)])
    method = f"""Nested RMSE of bare `heurika tune TABLE`, beside scikit-learn on the same outer
        folds: an SVR tuned over 32 cells, a default random forest, and a Matérn 5/2 Gaussian
        process with a length scale a descriptor. The SVR and the process choose their settings on
        at most {TUNING_ROWS:,} rows, which matters for the power plant alone. `auto` was settled on
        synthetic tables and those marked †. Targets: at most 1.05 times the best peer on every
        table, and at most 0.8 times the SVR in geometric mean."""
    header = ["Table", "auto", "SVR", "Forest", "Gaussian process", "auto / best", ""]
    return [Table("The default model", method, header, rows)]

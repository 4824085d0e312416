"""The whole process of a default ``heurika tune``, beside scripts that do the same job."""

import json
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

import heurika as hk
from benchmarks.harness import Table, data_file, verdict

ROWS, TABLES = 300, ("airfoil_self_noise.csv", "power_plant.csv")
SCRIPT = """
import json, sys
import numpy as np, pandas as pd
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.preprocessing import scale
table, folds = pd.read_csv(sys.argv[1]).to_numpy(), json.load(open(sys.argv[2]))
X, y = scale(table[:, :-1]), scale(table[:, -1])
exec(sys.argv[3])
errors = cross_val_predict(model, X, y, cv=[tuple(map(np.array, fold)) for fold in folds]) - y
model.fit(X, y)
print(json.dumps({"score": {"rmse": np.sqrt(np.mean(errors**2)) * table[:, -1].std()}}))
"""
PEERS = {
    "SVR by GridSearchCV": """
from sklearn.svm import SVR
grid = {"C": np.logspace(-1, 4, 6), "gamma": np.logspace(-3, 1, 5), "epsilon": [0.01, 0.05, 0.2]}
inner = KFold(5, shuffle=True, random_state=0)
model = GridSearchCV(SVR(max_iter=100_000), grid, cv=inner, scoring="neg_mean_squared_error")
""",
    "Gaussian process": """
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
matern = kernels.Matern(np.full(X.shape[1], X.shape[1] ** 0.5), nu=2.5)
model = GaussianProcessRegressor(1.0 * matern + kernels.WhiteKernel(0.1))
""",
    "CatBoost": """
from catboost import CatBoostRegressor
model = CatBoostRegressor(random_seed=0, verbose=0, thread_count=1, allow_writing_files=False)
""",
}


def timed(*command):
    start = time.perf_counter()
    output = subprocess.run(command, capture_output=True, check=True).stdout
    return time.perf_counter() - start, json.loads(output)["score"]["rmse"]


def timings(name, scripts=PEERS):
    """The seconds and the RMSE, ours and each script's."""
    with tempfile.TemporaryDirectory() as folder:
        table, folds = Path(folder, "table.csv"), Path(folder, "folds.json")
        pd.read_csv(data_file(name)).sample(ROWS, random_state=0).to_csv(table, index=False)
        (outer,) = hk.tune("mean", hk.read_table(table), seed=0).folds
        folds.write_text(json.dumps(outer, default=np.ndarray.tolist))
        program = Path(sys.executable).with_name("heurika")
        command = program, "tune", table, "--json", "--workers", "1"
        timed(*command)  # to warm the caches
        peer = sys.executable, "-c", SCRIPT, table, folds
        return timed(*command), {script: timed(*peer, PEERS[script]) for script in scripts}


def comparison(name):
    (ours, our_error), peers = timings(name)
    best = min(peers, key=lambda peer: peers[peer][1])
    return [[name.removesuffix(".csv"), "heurika", ours, our_error, "", "", ""]] + [
        [
            *("", peer, theirs, error, theirs / ours, our_error / error),
            verdict(theirs >= 2 * ours and our_error < error) if peer == best else "",
        ]
        for peer, (theirs, error) in peers.items()
    ]


def run():
    title = "A default tuning, start to finish"
    if not find_spec("catboost"):
        return [Table(title, "Not measured: CatBoost, a leading peer, is not installed.", [""], [])]
    rows = [row for name in TABLES for row in comparison(name)]
    method = f"""Whole processes on one core, caches warm, on {ROWS} random rows of each table:
        `heurika tune TABLE`, and three scripts that score a model
        on the same outer folds and then fit it to all rows. The grid has 90 cells, with C up to
        10,000, and a fit ends after 100,000 iterations. The other two need no search. Target: twice
        as fast as the most accurate script, at a lower error."""
    header = ["Table", "", "Seconds", "RMSE", "Their time / ours", "Our error / theirs", ""]
    return [Table(title, method, header, rows)]

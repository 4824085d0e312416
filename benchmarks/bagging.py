"""The speed and memory of `bag` and `anomalies`, beside refitting scikit-learn's KernelRidge."""

import subprocess
import sys
import time

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.preprocessing import KernelCenterer

import heurika as hk
from benchmarks.harness import Table, seconds, verdict
from benchmarks.outliers import smooth_table

BAGS, REFITS = 1_000_000, 1000
ALPHA, SIGMA = 0.01, 5.0
MODEL = hk.KRR(alpha=ALPHA, sigma=SIGMA, scale=False)

# On Linux. The process's own peak is wanted, and getrusage would inherit its parent's.
PEAK_MEMORY = """
import re, sys, pathlib, heurika as hk
from benchmarks.outliers import smooth_table
X, y, _ = smooth_table(0, 5, 0.05, 3)
hk.anomalies(X, y, bags=int(sys.argv[1]), seed=0).bags.mixtures
print(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
"""


def refit(X, y, left_out):
    """The peer as it is used: no intercept, and so a little less work."""
    for out in left_out:
        model = KernelRidge(alpha=ALPHA, kernel="laplacian", gamma=1 / SIGMA)
        model.fit(X[~out], y[~out]).predict(X[out])


def refit_with_intercept(X, y, out):
    """An unpenalised intercept is the same as centring the kernel and the target."""
    gram = laplacian_kernel(X, X[~out], gamma=1 / SIGMA)
    centred, mean = KernelCenterer().fit(gram[~out]).transform(gram), y[~out].mean()
    model = KernelRidge(alpha=ALPHA, kernel="precomputed").fit(centred[~out], y[~out] - mean)
    return model.predict(centred[out]) + mean


def whole_analysis(X, y, bags=None):
    found = hk.anomalies(X, y, bags=bags, seed=0)
    row = found.ranking.index[0]
    by_size = [each.mixture(row) for each in found.sizes.values()]
    return found, found.bags.modes, by_size, found.contributions(row), found.clusters()


def megabytes(bags):
    command = [sys.executable, "-c", PEAK_MEMORY, str(bags)]
    return int(subprocess.run(command, capture_output=True, check=True).stdout) / 1024


def run() -> list[Table]:
    X, y, _ = smooth_table(0, 5, 0.05, 3)
    whole_analysis(X[:20], y[:20], 1000)  # compiles
    predictions = hk.bag(MODEL, X, y, bags=REFITS, seed=0).predictions.to_numpy()[:REFITS]
    left_out = ~np.isnan(predictions)
    gap = max(
        np.abs(refit_with_intercept(X, y, out) - ours[out]).max()
        for out, ours in zip(left_out[:100], predictions, strict=False)
    )
    peer = seconds(lambda: refit(X, y, left_out)) / len(left_out)
    bagging = seconds(lambda: hk.bag(MODEL, X, y, bags=BAGS, seed=0))
    analysis = seconds(lambda: whole_analysis(X, y, BAGS), repeats=1)
    few, many = megabytes(BAGS // 100), megabytes(BAGS)
    large = smooth_table(0, 5, 0.05, 3, rows=1000)[:2]
    start = time.perf_counter()
    count = whole_analysis(*large)[0].bags.count
    thousand = time.perf_counter() - start
    speed, share = peer * BAGS / bagging, analysis / bagging
    times = f"{1e6 * bagging / BAGS:.2f} µs a bag against {1e6 * peer:,.0f} µs: {speed:.0f}×"
    rows = [
        ["A million bags", times, "200×", verdict(speed >= 200)],
        ["Largest difference in a prediction", f"{gap:.0e}", "equal", verdict(gap < 1e-8)],
        [
            "Whole analysis",
            f"{analysis:.1f} s, {share:.1f}× the bagging",
            "3×",
            verdict(share <= 3),
        ],
        [
            "Peak memory of the process",
            f"{few:.0f} MB for 10,000 bags, {many:.0f} MB for a million",
            "under 500 MB, not growing",
            verdict(many < min(500, 1.05 * few)),
        ],
        [
            "Whole analysis of 1,000 rows",
            f"{thousand:.1f} s for the default {count:,} bags",
            "",
            "",
        ],
    ]
    method = f"""Bags of 66% of 100 rows with 5 descriptors, a Laplacian KRR, one core. The peer
    fits scikit-learn's `KernelRidge` to {len(left_out):,} of the same bags and predicts the rows
    left out. It has no intercept, so predictions are compared with its fit to the centred kernel,
    on 100 bags. The whole analysis is tuning, the million bags with their votes, the ranking, every
    row's mixture and modes, ten bag sizes, one row's contributions, and the clustering."""
    return [Table("Bagging", method, ["", "Measured", "Target", ""], rows)]

"""`auto` against the winners of the CEC competitions, as minionpy implements them."""

import minionpy
import numpy as np
from scipy.stats import gmean, rankdata

import heurika as hk
from benchmarks.harness import Table, cached, verdict

PEERS = {"RDEx": "RDEX", "L-SRTDE": "LSRTDE", "jSO": "jSO", "ARRDE": "ARRDE", "RCMAES": "RCMAES"}
#: These would otherwise stop when their population has converged.
STOPPING = ("RDEx", "L-SRTDE", "jSO")
FUNCTIONS = {2011: range(1, 23), 2017: [1, *range(3, 31)], 2022: range(1, 13)}
#: Year, dimensions, evaluations a dimension, and runs.
ROWS = [
    (2017, 10, 1000, 10),
    (2017, 30, 1000, 4),
    (2022, 10, 1000, 20),
    (2022, 20, 1000, 10),
    (2017, 10, 10_000, 1),
    (2017, 30, 10_000, 1),
    (2022, 10, 10_000, 3),
    (2022, 20, 10_000, 1),
]
#: Smaller errors than this count for little; `auto` stops at a hundredth of it, to save time.
NEGLIGIBLE = 0.01
REAL_BUDGET, REAL_RUNS = 10_000, 1


def lowest(name: str, year: int, number: int, dimensions: int, budget: int, seed: int) -> float:
    """The error at the end of one run, or the value if the optimum is not known."""
    function = getattr(minionpy, f"CEC{year}Functions")(number, dimensions)

    def values(X: list[list[float]]) -> list[float]:
        try:
            return function(X)
        except RuntimeError:  # some trajectories of CEC 2011 cannot be flown
            return [values([x])[0] for x in X] if len(X) > 1 else [1e10]

    if name == "auto":
        found = hk.minimize(
            lambda X: values(X.tolist()),
            function.bounds,
            budget=budget,
            seed=100 + seed,  # it was tuned on others
            target=function.f_opt and function.f_opt + NEGLIGIBLE / 100,
            vectorized=True,
            lean=True,
        ).value
    else:
        options = {"x_tol": -1.0} if name in STOPPING else {}
        peer = getattr(minionpy, PEERS[name])
        search = peer(values, function.bounds, maxevals=budget, seed=1 + seed, options=options)
        found = search.optimize().fun
    return found - (function.f_opt or 0)


def medians(year: int, dimensions: int, budget: int, runs: int) -> np.ndarray:
    """A row for `auto` and for each peer, and a column for each function."""

    def one_run(name: str, seed: int) -> list[float]:
        def work() -> list[float]:
            return [lowest(name, year, n, dimensions, budget, seed) for n in FUNCTIONS[year]]

        key = f"cec/{year}-{dimensions}-{budget}-{name}-{seed}"
        return work() if name == "auto" else cached(key, work)

    found = [[one_run(name, seed) for seed in range(runs)] for name in ["auto", *PEERS]]
    return np.median(found, axis=1)


def over_best(errors: np.ndarray) -> float:
    ours, *peers = gmean(errors, axis=1)
    return float(ours / min(peers))


def synthetic() -> Table:
    rows, ratios = [], []
    for year, dimensions, each, runs in ROWS:
        errors = medians(year, dimensions, each * dimensions, runs).clip(0) + NEGLIGIBLE
        numbers = np.array(FUNCTIONS[year])
        held_out = (numbers % 2 == 0) | (year != 2017)
        compositions = numbers >= (21 if year == 2017 else 9)
        subsets = errors, errors[:, held_out], errors[:, compositions]
        ratios.append([over_best(subset) for subset in subsets])
        setting = [f"CEC {year}", dimensions, f"{each * dimensions:,}", runs]
        rows.append([*setting, *gmean(errors, axis=1), *ratios[-1], verdict(ratios[-1][0] <= 1)])
    overall = gmean(ratios).tolist()
    rows.append(["**All rows**", *[""] * (4 + len(PEERS)), *overall, verdict(overall[0] <= 0.5)])
    method = f"""The geometric mean, over the functions, of the median error plus {NEGLIGIBLE}. The
        peers are minionpy's, at their defaults and with no early stop. The ratio is to the best
        peer of the row; the targets are 1 in each row and 0.5 over all. `auto` was tuned on the odd
        functions of 2017, and "held out" is the ratio on the others; but a first run of 2017 in 30
        dimensions, on all functions, led to its use of L-SRTDE. Most of these functions are sums
        over groups of 2 to 12 variables, which `auto` finds and solves one by one; its lead comes
        from that. The compositions are not such sums, so their ratio stands apart."""
    header = ["Suite", "Dimensions", "Evaluations", "Runs", "`auto`", *PEERS, "Ratio", "Held out"]
    title = "The default optimizer against the competition winners"
    return Table(title, method, [*header, "Compositions", ""], rows)


def real_world() -> Table:
    values = medians(2011, 0, REAL_BUDGET, REAL_RUNS)
    shown = np.vectorize(lambda value: float(f"{value:.5g}") if abs(value) > 1e-8 else 0.0)(values)
    rows = [
        [number, minionpy.CEC2011Functions(number).dimension, *(f"{v:.5g}" for v in column)]
        for number, column in zip(FUNCTIONS[2011], shown.T, strict=True)
    ]
    rows.append(["**Mean rank**", "", *rankdata(shown, axis=0).mean(axis=1)])
    tallies = [f"{(shown[0] < peer).sum()} to {(shown[0] > peer).sum()}" for peer in shown[1:]]
    rows.append(["**`auto` ahead, to behind**", "", "", *tallies])
    method = f"""The 22 problems of CEC 2011, from chemistry, antennas, power grids and spacecraft:
        the median value at {REAL_BUDGET:,} evaluations (runs: {REAL_RUNS}), compared to five
        digits. Lower is better. `auto` was not tuned on them."""
    header = ["Problem", "Dimensions", "`auto`", *PEERS]
    return Table("The default optimizer on real-world problems", method, header, rows)


def run() -> list[Table]:
    return [synthetic(), real_world()]

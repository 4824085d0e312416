"""The Python functions that no command reaches, at a usual size and at ten times that."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from scipy.stats import loguniform
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV

import heurika as hk
from benchmarks.harness import Table, seconds

CONDITIONAL = {
    "kind": ["a", "b", "c"],
    "rate": hk.Real(1e-4, 1, log=True),
    "depth": hk.Integer(1, 20, when={"kind": "b"}),
}


def cost(kind, rate, depth=0):
    return (rate - 0.1) ** 2 + abs(depth - 7) + (kind != "b")


def table(rows):
    rng = np.random.default_rng(7)
    X = rng.uniform(-2, 2, (rows, 8))
    return X, np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] + 0.2 * rng.normal(size=rows)


def conditional(trials):
    return partial(hk.minimize, cost, CONDITIONAL, budget=trials, seed=0)


def front(trials):
    options = {"objectives": 3, "budget": trials, "seed": 0}
    return lambda: hk.minimize(lambda x: x, [(0, 1)] * 3, **options).hypervolume([1, 1, 1])


def ask_and_tell(trials):
    def work():
        search = hk.AskTell(CONDITIONAL, optimizer="de", budget=trials, seed=0)
        while proposals := search.ask(1):
            search.tell(proposals[0], cost(**proposals[0].params))

    return work


def resume(trials):
    def work():
        with tempfile.TemporaryDirectory() as folder:
            options = {"optimizer": "de", "budget": trials, "journal": Path(folder, "run.db")}
            for _ in range(2):
                hk.minimize(cost, CONDITIONAL, **options)
            hk.read_journal(options["journal"])

    return work


def intervals(rows):
    model = hk.tune("krr", *table(300), budget=5, seed=0).model
    return partial(model.predict_interval, table(rows)[0])


def grid(search, cells):
    return partial(search(Ridge(), {"alpha": np.geomspace(1e-3, 1e3, cells)}).fit, *table(300))


def search_cv(trials):
    search = hk.SearchCV(Ridge(), {"alpha": loguniform(1e-3, 1e3)}, budget=trials, random_state=0)
    return partial(search.fit, *table(300))


CASES = [
    ("`minimize`, a conditional space; trials", conditional, 3000),
    ("`minimize`, three objectives, and the hypervolume; trials", front, 10_000),
    ("`AskTell`, one at a time; trials", ask_and_tell, 500),
    ("A journal written, resumed and read; trials", resume, 10_000),
    ("`predict_interval`; rows", intervals, 10_000),
    ("`SearchCV` of `Ridge`; trials", search_cv, 50),
    ("`SearchCV`, a grid; cells", partial(grid, partial(hk.SearchCV, optimizer="grid")), 50),
    ("scikit-learn's `GridSearchCV`; cells", partial(grid, GridSearchCV), 50),
]


def run() -> list[Table]:
    rows = []
    for label, prepare, size in CASES:
        prepare(size)()  # to load what it needs
        usual, large = (seconds(prepare(each), repeats=1) for each in (size, 10 * size))
        rows.append([label, f"{size:,}", usual, large, large / usual])
    method = "Seconds in a process that has loaded its libraries, on one core, with random inputs."
    header = ["Call, and what is counted", "Size", "At that size", "At ten times", "Growth"]
    return [Table("Python calls, small and large", method, header, rows)]

import numpy as np
import pytest

from heurika.core.folds import FoldData


def awkward_table(seed, rows=None):
    """A smooth table with repeated rows, some with the same target and some with another."""
    rng = np.random.default_rng(seed)
    rows = rows or int(rng.integers(12, 60))
    X = rng.normal(size=(rows, int(rng.integers(1, 6))))
    X[rng.choice(rows, 3)] = X[0]
    y = np.sin(2 * X[:, 0]) + X[:, -1] ** 2 / 2 + rng.normal(0, 0.1, rows)
    X[-1], y[-1] = X[1], y[1]
    return X, y


def awkward_folds(seed):
    """That table with uneven folds, which may skip or repeat rows, and weights, which may be 0."""
    X, y = awkward_table(seed)
    rng = np.random.default_rng(seed + 1)
    rows = np.arange(len(y))
    cuts = np.sort(rng.choice(np.arange(1, len(y) // 2), 3, replace=False))
    tests = np.split(rng.permutation(rows), cuts)
    folds = [(np.setdiff1d(rows, test), test) for test in tests]
    if rng.random() < 0.3:
        folds = [(np.sort(np.append(train[1:], train[-1])), test) for train, test in folds[:-1]]
    weights = [None, rng.uniform(0.2, 3, len(y)), rng.uniform(0.2, 3, len(y))][rng.integers(3)]
    if weights is not None and rng.random() < 0.5:
        weights[rng.choice(rows, 2)] = 0
    return FoldData(X, y, folds, weights)


@pytest.fixture(scope="session")
def table():
    return awkward_table


@pytest.fixture(scope="session")
def fold_data():
    return awkward_folds

"""Cross-validation beyond the usual case: other kernels, weights, large tables, a whole search."""

import random
import warnings

import numpy as np
from sklearn import svm
from sklearn.model_selection import KFold
from sklearn_genetic import GASearchCV
from sklearn_genetic.space import Continuous

import heurika as hk
from benchmarks.cross_validation import HEADER, mark, race, rows_of, standardised, timed, warm_up
from benchmarks.harness import Table


def other_settings():
    X, y = rows_of(100)
    rows = [
        race(f"SVR, {kernel}, 100 rows", hk.SVR(kernel=kernel), X, y, count)
        for kernel, count in [("laplacian", 30), ("polynomial", 8), ("sigmoid", 30), ("linear", 12)]
    ]
    rows.append(race("KRR, gaussian, 100 rows", hk.KRR(kernel="gaussian"), X, y, 30))
    weights = np.random.default_rng(0).uniform(0.2, 2, len(y))
    X, y = standardised(X, weights), standardised(y, weights)
    rows.append(race("SVR, weights, 100 rows", hk.SVR(), X, y, 30, weights=weights))
    rows.append(race("KRR, weights, 100 rows", hk.KRR(), X, y, 30, weights=weights))
    X = standardised(np.random.default_rng(0).normal(size=(300, 500)))
    y = standardised(np.sin(X[:, 0]) + X[:, 1:20].sum(axis=1) / 4)
    rows.append(race("SVR, 300 rows of 500 descriptors", hk.SVR(), X, y, 10))
    rows.append(race("KRR, 300 rows of 500 descriptors", hk.KRR(), X, y, 10))
    rows.append(race("ELM, 100 sizes, 9,568 rows", hk.ELM(), *rows_of(9568), None))
    method = """As under "Cross-validation", with five folds. The rows are from the concrete and
        power plant data; those of 500 descriptors are random. A sigmoid kernel has many local
        solutions, and two solvers seldom reach the same one."""
    return Table("Cross-validation with other settings", method, HEADER, rows)


def large_svr():
    X, y = rows_of(5000)
    row = race("SVR, 5,000 rows", hk.SVR(), X, y, 5, cv=[next(KFold(5).split(X))])
    method = """As under "Cross-validation", on the power plant data. To bound scikit-learn's time,
        both sides run only the first of five folds. That counts against heurika, whose distances
        and kernel matrix would serve all five."""
    return Table("SVR on a large table", method, [*HEADER, "Target"], [[*row, mark(row[4], 5)]])


def whole_search():
    X, y = rows_of(100)
    folds = list(KFold(5, shuffle=True, random_state=0).split(X))
    space = hk.SVR().default_space(X, y)
    ends = {name: (parameter.low, parameter.high) for name, parameter in space.items()}
    ends["gamma"] = tuple(0.5 / sigma**2 for sigma in reversed(ends.pop("sigma")))
    random.seed(0)  # the peer draws from this generator
    grid = {
        name: Continuous(*pair, distribution="log-uniform", random_state=seed)
        for seed, (name, pair) in enumerate(ends.items(), 1)
    }
    peer = GASearchCV(
        svm.SVR(), folds, grid, "neg_root_mean_squared_error", generations=8, verbose=False
    )
    with warnings.catch_warnings(action="ignore"):
        theirs, _ = timed(lambda: peer.fit(X, y))
        wanted = len(peer.fitness_cache)

        def search(budget):
            objective = hk.CrossValidation("svr", X, y, cv=folds)
            result = hk.minimize(objective, optimizer=hk.GA(population=50), budget=budget, seed=0)
            hk.SVR(**result.params).fit(X, y)
            return objective, result

        repeats = search(20 * wanted)[1].trials.duplicated(list(space))
        budget = int(np.searchsorted(np.cumsum(~repeats), wanted)) + 1
        ours, (objective, result) = timed(lambda: search(budget))
    best = dict(peer.best_params_)
    best["sigma"] = (2 * best.pop("gamma")) ** -0.5
    distinct = len(result.trials.drop_duplicates(list(space)))
    rows = [
        ["sklearn-genetic-opt", wanted, theirs, objective.evaluate([best])[0], "", ""],
        ["heurika", distinct, ours, result.value, theirs / ours, mark(theirs / ours, 30)],
    ]
    method = """A genetic search of SVR's default space on 100 rows of the concrete data: five
        folds, a population of 50, one core, and the final fit included. heurika's search stops
        once it has evaluated as many distinct candidates as the peer did in eight generations."""
    header = ["Search", "Distinct candidates", "Seconds", "Best RMSE", "Ratio", "Target"]
    return Table("A whole search", method, header, rows)


def run():
    warm_up()
    return [other_settings(), large_svr(), whole_search()]

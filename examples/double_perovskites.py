"""The double-perovskite study step by step, and then the error to expect on new compounds.

The paper predicts the magnetic transition temperature of 27 rare-earth double perovskites, by an
SVR that a genetic algorithm tunes and by extreme learning machines.
"""

import warnings

import numpy as np

import heurika as hk
from heurika.datasets.bundled import double_perovskites_published
from heurika.tuning.metrics import scores

# The paper's splits part two measurements of one compound, which heurika would warn of.
warnings.filterwarnings("ignore", "cv splits rows")

table = hk.load("double-perovskites")
X, y = table.X, table.y
published = double_perovskites_published()


def split(column):
    """One of the paper's splits into 22 training rows and 5 test rows."""
    return np.flatnonzero(published[column] == "train"), np.flatnonzero(published[column] == "test")


def report(label, score):
    print(f"{label:<46} RMSE {score['rmse']:.4f}  MAE {score['mae']:.4f}", end="")
    print("" if score["cc"] is None else f"  CC {score['cc']:.4f}")


print("Table 1", hk.describe(table), sep="\n")

print("\nScored on the five test rows that also chose the model, as in the paper:")
train, test = split("svr_split")
svr = hk.SVR(C=7970.066, epsilon=0.154694, sigma=1, scale=False).fit(X.iloc[train], y.iloc[train])
report("The published SVR", scores(y.to_numpy()[test], svr.predict(X.iloc[test])))

box = {"C": hk.Real(10, 1e4), "epsilon": hk.Real(0.1, 1), "sigma": hk.Real(0.1, 1)}
studies = {
    "SVR by GA": (hk.SVR(scale=False), {"optimizer": "ga", "space": box}, "svr_split"),
    "ELM by grid": (hk.ELM(), {"optimizer": "grid", "budget": 500}, "elm_split"),
}
for label, (model, search, column) in studies.items():
    tuned = hk.tune(model, X, y, protocol="holdout", cv=[split(column)], seed=0, **search)
    report(f"{label}, {tuned.search.evaluations:,} candidates", tuned.score)

print("\nScored by nested cross-validation, on compounds that the search never saw:")
for label, (model, search, _) in studies.items():
    tuned = hk.tune(model, X, y, seed=0, **search)
    report(label, tuned.score)
    print(f"  {tuned.verdict}")
report("Predicting the mean", tuned.baseline)

"""The nested error of the default model, beside its peers on the same folds."""

from importlib.util import find_spec

import numpy as np
import pandas as pd
from scipy.stats import gmean

import heurika as hk
from benchmarks import regressors
from benchmarks.harness import Table, data_file, verdict

FORMULA = {"formula": "formula"}
#: Each table with its options of `read_table`.
TABLES = {
    "double-perovskites": {},
    "shape_memory_alloys.csv": {},
    "curie_re_co.csv": {},
    "concrete_slump.csv": {"target": "strength_MPa", "ignore": ["slump_cm", "flow_cm"]},
    "perovskite_tetragonality.csv": {},
    "steel_strength.csv": {"target": "yield_MPa", "ignore": ["tensile_MPa", "elongation_pct"]},
    "yacht_hydrodynamics.csv": {},
    "solute_diffusion.csv": {"features": ["host", "solute"]},
    "steel_fatigue.csv": {},
    "diabetes": {},
    "concrete_strength.csv": {},
    "double_perovskite_gaps.csv": {"features": ["a1", "b1", "a2", "b2"]},
    "airfoil_self_noise.csv": {},
    "power_plant.csv": {},
    "mpea_hardness.csv": FORMULA,
    "oxide_band_gaps.csv": FORMULA,
    "thermoelectric_zt.csv": FORMULA,
    "formation_enthalpy.csv": FORMULA,
    "curie_compounds.csv": FORMULA,
}
TREES = ("Extra trees", "CatBoost")
LEADING = ("Gaussian process", *TREES)
#: Descriptors of formulas that the peers do without.
FURTHER = r"^(min|max|main|anion|cation|cations|fraction)_"


def read(name, options):
    return hk.read_table(data_file(name), **options) if name.endswith(".csv") else hk.load(name)


def peer_error(peer, table, repeats):
    """The RMSE of the pooled predictions, as the mean over the repeats of the outer folds."""
    X = table.X.drop(columns=table.X.filter(regex=FURTHER))
    X, y = pd.get_dummies(X).to_numpy(float), table.y.to_numpy(float)

    def rmse(folds):
        misses = [regressors.predictions(peer, X[a], y[a], X[b]) - y[b] for a, b in folds]
        return np.sqrt(np.mean(np.concatenate(misses) ** 2))

    return float(np.mean([rmse(folds) for folds in repeats]))


def our_error(table):
    tuned = hk.tune("auto", table, seed=0)
    return tuned.score["rmse"], tuned.folds


def run():
    title = "The default model"
    if not find_spec("catboost"):
        return [Table(title, "Not measured: CatBoost, a leading peer, is not installed.", [""], [])]
    rows, to_trees = [], []
    for name, options in TABLES.items():
        table = read(name, options)
        ours, repeats = our_error(table)
        peers = LEADING if options is FORMULA else regressors.PEERS
        errors = {peer: peer_error(peer, table, repeats) for peer in peers}
        ratio = ours / min(errors[peer] for peer in LEADING)
        to_trees.append(ours / min(errors[peer] for peer in TREES))
        cells = [ours, *(errors.get(peer, "") for peer in regressors.PEERS), to_trees[-1]]
        rows.append(
            [
                name.removesuffix(".csv"),
                len(table.y),
                *cells,
                f"{ratio:.3f}, {verdict(ratio <= 1.02)}",
            ]
        )
    mean = float(gmean(to_trees))
    rows.append(["**Geometric mean**", *[""] * 7, f"{mean:.3f}, {verdict(mean <= 0.85)}", ""])
    method = f"""Nested RMSE of `heurika tune TABLE`, beside peers on the same outer folds:
        scikit-learn's SVR, tuned over {len(regressors.SVR_GRID)} cells (C from 0.1 to 10,000, γ
        from 0.001 to 10, ε from 0.01 to 0.2); its Matérn 5/2 Gaussian process, with a length scale
        a descriptor up to 30 descriptors; its random forest; 300 extra trees; and CatBoost at its
        defaults. The SVR and the process choose their hyperparameters on at most
        {regressors.TUNING_ROWS} rows. Text is one-hot encoded for the peers, so on solute_diffusion
        and double_perovskite_gaps only heurika has the elements' properties. The last five tables
        are of formulas, of which the peers get the means, spreads and stoichiometry; extra trees
        did no better with all the descriptors. The members and descriptors of `auto` were chosen on
        these tables, but for double-perovskites and diabetes; `new_tables` is the
        independent test. Pretrained models such as TabPFN are not measured. Targets: at most 1.02
        times the best of the process, extra trees and CatBoost on every table, and 0.85 times the
        better of the last two in geometric mean."""
    header = ["Table", "Rows", "auto", *regressors.PEERS, "auto / better trees", "auto / best of 3"]
    return [Table(title, method, header, rows)]

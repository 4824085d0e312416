"""Optuna's TPE sampler, as an optimizer for heurika."""

import heurika as hk


@hk.hookimpl
def heurika_optimizers():
    return {"optuna-tpe": "optuna_tpe.optimizer:OptunaTpe"}

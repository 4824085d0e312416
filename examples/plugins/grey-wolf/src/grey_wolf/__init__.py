"""The grey wolf optimizer, as a plugin for heurika."""

import heurika as hk


@hk.hookimpl
def heurika_optimizers():
    return {"grey-wolf": "grey_wolf.optimizer:GreyWolf"}

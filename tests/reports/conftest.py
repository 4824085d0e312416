from functools import cache

import numpy as np
import pandas as pd
import pytest

import heurika as hk

COMMANDS = {
    "tune": lambda X, y: hk.tune("krr", X, y, budget=20, cv=3, seed=0),
    "compare": lambda X, y: hk.compare(["krr"], X, y, budget=10, cv=3, seed=0),
    "select": lambda X, y: hk.select("krr", X, y, budget=60, cv=3, seed=0),
    "anomalies": lambda X, y: hk.anomalies(X, y, bags=1000, seed=0),
}


@pytest.fixture(scope="session")
def reported(tmp_path_factory):
    """Run a command on a table whose every name is markup, and give its result and its folder."""
    rng = np.random.default_rng(0)
    names = [f"=<img src=x onerror=alert({row})>" for row in range(30)]
    X = pd.DataFrame(rng.uniform(-1, 1, (30, 2)), names, ["<script>a</script>", r"$\frac{$ & b"])
    y = (np.sin(2 * X.iloc[:, 0]) + 0.03 * rng.normal(size=30)).rename("</title><i>T</i>")

    @cache
    def report(kind):
        result, folder = COMMANDS[kind](X, y), tmp_path_factory.mktemp(kind)
        hk.write_report(result, folder)
        return result, folder

    return report


@pytest.fixture(params=COMMANDS)
def kind(request):
    return request.param

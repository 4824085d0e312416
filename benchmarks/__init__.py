"""Measurements of heurika beside its peers. README.md says how to run them."""

import os

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"):
    os.environ.setdefault(variable, "1")  # one core each, unless a benchmark says otherwise

os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # timed processes load bytecode, as users' do

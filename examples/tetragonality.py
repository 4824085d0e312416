"""The tetragonality study: an SVR tuned by gravitational search, and a sweep of a composition.

The paper's table is not public, so give one of perovskites, with a column "formula" and c/a last:
    python examples/tetragonality.py perovskite_tetragonality.csv
"""

import sys

import heurika as hk

table = hk.read_table(sys.argv[1], formula="formula", features="formula")
swarms = [hk.GSA(agents=agents) for agents in (10, 20, 50)]
comparison = hk.compare(["svr"], table, optimizers=swarms, budget=300, seed=0)
print(comparison)

# Named in advance: the best of the three would have been chosen by its held-out error.
model = comparison.tuned["svr by gsa:agents=20"].model
print(hk.sweep(model, "Pb0.9Ba0.1(Zr{x}Ti{1-x})O3", steps=11))

"""The band-gap study: extreme learning machines against stepwise regression, and their weights.

The paper's table is not public, so give one with a column "formula" and the gap last:
    python examples/band_gaps.py oxide_band_gaps.csv
"""

import sys

import heurika as hk

table = hk.read_table(sys.argv[1], formula="formula")
networks = ["elm:activation=sigmoid", "elm:activation=triangular"]
comparison = hk.compare(networks, table, optimizers=["grid"], seed=0)
print("On the training rows:", comparison.training_scores.round(3), sep="\n")
print("On held-out rows:", comparison, sep="\n")
print("Improvement, in per cent:", comparison.superiority.round(1).to_string(), sep="\n")

exported = hk.export(comparison.tuned[networks[0]].model)
print(exported.equation, exported.weights, sep="\n")

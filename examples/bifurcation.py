"""Bagging and dissimilarity on the synthetic set of Nguyen et al. (arXiv 2008.08818).

One function splits into two branches, and the rows alternate between them. Give a folder to get
the report with its figures:  python examples/bifurcation.py results
"""

import sys

import heurika as hk

table = hk.load("bifurcation")
model = hk.KRR(alpha=0.01, sigma=0.5, scale=False)
found = hk.anomalies(table, model=model, bags=100_000, size=0.35, delta=0.03, seed=0)

for place, row in ("In the flat part", 8), ("Where the branches are apart", 60):
    modes = ", ".join(f"{mode:.2f}" for mode in found.bags.modes[row])
    adjacent, second = found.dissimilarity.loc[row, [row + 1, row + 2]]
    print(f"{place}, x = {table.X['x'][row]:.2f}: the predictions peak at {modes}")
    print(f"  dissimilarity to the next row {adjacent:z.2f}, and to the one after {second:z.2f}")

print("Each row's cluster, along x:", "".join("ab"[cluster] for cluster in found.clusters(2)))

if len(sys.argv) > 1:
    print("The report is", hk.write_report(found, sys.argv[1]))

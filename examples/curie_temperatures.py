"""The Curie-temperature study: select descriptors, and find the alloys that stand apart.

The paper's table is not public in full, so give one with a column of names and the target last:
    python examples/curie_temperatures.py curie_re_co.csv
"""

import sys

import heurika as hk

table = hk.read_table(sys.argv[1])
selection = hk.select("krr", table, budget=500, seed=0)
print(selection)

found = hk.anomalies(table, model=selection, seed=0)
print(found.verdict, found.ranking.head(6).round(2).to_string(), sep="\n")

first = found.ranking.index[0]
print(f"The predictions of {first}:", found.bags.mixture(first).round(2), sep="\n")

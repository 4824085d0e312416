"""`auto` on the constrained design problems, against their best known values."""

import numpy as np

from benchmarks.harness import Table, verdict
from heurika.bench.suites.engineering import suite

BUDGET = 20_000
TOLERANCE = 0.001
SEEDS = range(100, 120)  # `auto` was settled on others


def run() -> list[Table]:
    rows = []
    for problem in suite():
        results = [problem.solve("auto", budget=BUDGET, seed=seed) for seed in SEEDS]
        # An infeasible trial's loss is enormous, so it never counts as near.
        gaps = np.array([np.minimum.accumulate(r.history.losses) for r in results])
        gaps = gaps / problem.optimum - 1
        near = int((gaps[:, -1] <= TOLERANCE).sum())
        needed = float(np.median((gaps > TOLERANCE).sum(axis=1) + 1))
        worst = max(result.value for result in results)
        values = f"{problem.optimum:.7g}", f"{worst:.7g}"
        count = f"{near} of {len(SEEDS)}"
        rows.append([problem.name, *values, count, needed, verdict(near == len(SEEDS))])
    method = f"""`auto` with {BUDGET:,} evaluations, on {len(SEEDS)} seeds. The target is that every
        run is feasible and within 0.1% of the best known value."""
    header = ["Problem", "Best known", "Worst run", "Feasible and within 0.1%"]
    header += ["Median evaluations to get there", "Target"]
    return [Table("The default optimizer on engineering designs", method, header, rows)]

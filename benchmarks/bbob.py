"""`auto` against the strongest general-purpose peers, on the BBOB functions."""

from benchmarks import searchers
from benchmarks.harness import Table, verdict
from benchmarks.searchers import ours, shares

#: Dimensions, instances and budgets. `auto` was settled on instances 11 to 40.
PLAN = [
    (2, range(1, 5), [200, 1000]),
    (5, range(1, 5), [500, 2500, 5000]),
    (10, range(1, 3), [1000, 5000]),
    (20, range(1, 2), [2000, 10_000]),
]
GOALS = {(5, 500): 0.50, (5, 2500): 0.65}
PEERS = {
    "pycma lq-CMA-ES": searchers.pycma_lq,
    "pycma BIPOP": searchers.pycma_bipop,
    "pycma IPOP": searchers.pycma_ipop,
    "scipy dual_annealing": searchers.scipy_annealing,
    "pymoo GA": searchers.pymoo_ga,
}


def run() -> list[Table]:
    rows = []
    for dimensions, instances, budgets in PLAN:
        peers = []
        for searcher in PEERS.values():
            slow = searcher is searchers.pycma_lq and dimensions > 2
            marks = budgets[:1] if slow else budgets
            means = shares(searcher, dimensions, instances, marks).mean(axis=0)
            peers.append(dict(zip(marks, means, strict=True)))
        for budget in budgets:
            share = shares(ours("auto"), dimensions, instances, [budget]).mean()
            goal = GOALS.get((dimensions, budget), 0)
            best = max(peer.get(budget, 0) for peer in peers)
            cells = [f"{peer[budget]:.3f}" if budget in peer else "not run" for peer in peers]
            target = f"{goal:.2f}, and behind no peer" if goal else "behind no peer"
            outcome = verdict(share >= max(goal, best))
            runs = 24 * len(instances)
            rows.append([dimensions, f"{budget:,}", runs, f"{share:.3f}", *cells, target, outcome])
    method = """The share of 51 targets, from 1e2 to 1e-8 above the optimum, that a run reaches,
        averaged over the 24 BBOB functions; higher is better. There is one run on each instance,
        and `auto` was not settled on these instances. The peers are slow, so there are only two
        instances in 10 dimensions and one in 20, where a difference of 0.05 can be chance. `auto`
        is run once for each budget, and a peer's one run is read at each. The peers are at their
        defaults, and pycma starts at random with σ a fifth of the range. lq-CMA-ES takes
        milliseconds an evaluation, so above 2 dimensions it has only the shortest budget."""
    header = ["Dimensions", "Evaluations", "Runs", "`auto`", *PEERS, "Target", ""]
    return [Table("The default optimizer on BBOB", method, header, rows)]

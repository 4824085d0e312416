"""The continuous optimizers against their namesakes in scipy, pymoo and pycma."""

from functools import cache

from benchmarks import searchers
from benchmarks.harness import Table, verdict
from benchmarks.searchers import ours, shares

PLAN = [(5, range(1, 5), 2500), (20, range(1, 2), 6000)]
PAIRS = [
    ("de", "scipy differential_evolution", searchers.scipy_de),
    ("lshade", "scipy differential_evolution", searchers.scipy_de),
    ("pso", "pymoo PSO", searchers.pymoo_pso),
    ("cmaes", "pycma IPOP", searchers.pycma_ipop),
    ("annealing", "scipy dual_annealing", searchers.scipy_annealing),
    ("nelder-mead", "scipy Nelder-Mead", searchers.scipy_nelder_mead),
]


@cache
def _shares(searcher, dimensions, instances, budget):
    return shares(searcher, dimensions, instances, [budget])[:, 0]


def run() -> list[Table]:
    rows = []
    for name, namesake, searcher in PAIRS:
        for dimensions, instances, budget in PLAN:
            own, peer = (_shares(s, dimensions, instances, budget) for s in (ours(name), searcher))
            lead, error = (own - peer).mean(), (own - peer).std(ddof=1) / len(own) ** 0.5
            setting = f"`{name}`", namesake, dimensions, f"{budget:,}", len(own)
            figures = f"{own.mean():.3f}", f"{peer.mean():.3f}", f"{lead:+.3f} ± {error:.3f}"
            rows.append([*setting, *figures, verdict(lead >= -2 * error)])
    method = """The share of 51 targets, from 1e2 to 1e-8 above the optimum, reached on the 24 BBOB
        functions; higher is better. Each run has its own seed and function instance. The lead is
        given with its paired standard error, and level means behind by no more than two of those.
        All are at their defaults, except that scipy's differential evolution and Nelder-Mead are
        restarted and given tight tolerances, so that they use the budget, and its Nelder-Mead is
        the adaptive one. None of the three libraries has L-SHADE."""
    header = ["Optimizer", "Namesake", "Dimensions", "Evaluations", "Runs", "heurika", "Peer"]
    header += ["Lead", "At least level"]
    return [Table("Continuous optimizers and their namesakes", method, header, rows)]

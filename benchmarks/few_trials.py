"""`auto` where evaluations are few, or values are rounded, beside the methods made for that."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

import heurika as hk
from benchmarks import searchers
from benchmarks.bbob import lead
from benchmarks.harness import Table, verdict
from benchmarks.searchers import Run, ours, shares

DIMENSIONS, BUDGETS, LONG_BUDGET = 5, [30, 100, 300], 2500
#: Each with its instances, and its most trials. `auto` was tuned on instances 11 to 40.
PEERS = {
    "lq-CMA-ES": (searchers.pycma_lq, range(1, 3), 300),
    "COBYQA": (searchers.scipy_cobyqa, range(1, 3), 300),
    "Optuna's GP": (searchers.optuna_gp, range(1, 2), 30),
}
MIXED_PEERS = {
    "Optuna's GP": (searchers.optuna_gp, range(1, 2), 30),
    "TPE": (searchers.optuna_tpe, range(1, 2), 300),
}


class RoundedRun(Run):
    """The searcher sees the error, to four significant digits."""

    def __call__(self, x: np.ndarray) -> float:
        return float(f"{super().__call__(x) - self.optimum:.4g}")


class MixedRun(Run):
    """Two reals, two integers, and a choice of five levels in no order. One level is the best."""

    def __init__(self, *arguments: int) -> None:
        super().__init__(*arguments)
        self.levels = self.rng.permutation(np.linspace(-4, 4, 5))
        self.bounds[2:] = hk.Integer(-5, 5), hk.Integer(-5, 5), hk.Choice(list("abcde"))
        best = self.function.optimum.x[2:]
        self.offsets = (
            best - np.r_[best[:2].round(), self.levels[abs(self.levels - best[2]).argmin()]]
        )

    def __call__(self, x: Sequence) -> float:
        steps = np.array([*x[2:4], self.levels["abcde".index(x[4])]], float) + self.offsets
        return super().__call__(np.r_[np.array(x[:2], float), steps])

    def problem(self) -> tuple[Callable, object]:
        return lambda **x: self(list(x.values())), dict(zip("vwxyz", self.bounds, strict=True))


def compared(peers: dict[str, tuple], kind: type[Run]) -> tuple[list[str], list[list[object]]]:
    """The header, and a row for each budget."""
    runs = {}
    for name, (searcher, instances, most) in peers.items():
        marks = [budget for budget in BUDGETS if budget <= most]
        with suppress(ImportError):  # Optuna's GP needs torch, unless its runs are kept
            found = shares(searcher, DIMENSIONS, instances, marks, kind)
            runs |= {(name, budget): each for budget, each in zip(marks, found.T, strict=True)}
    rows = []
    for budget in BUDGETS:
        own = shares(
            ours("auto"),
            DIMENSIONS,
            max((peer[1] for peer in peers.values()), key=len),
            [budget],
            kind,
        )[:, 0]
        found = [runs.get((name, budget)) for name in peers]
        best = max((each for each in found if each is not None), key=np.mean)
        leads = own[: len(best)] - best
        cells = ["not run" if each is None else f"{each.mean():.3f}" for each in found]
        ahead = round(leads.mean(), 3) > 0
        rows.append([budget, f"{own.mean():.3f}", *cells, lead(leads), verdict(ahead)])
    return ["Evaluations", "`auto`", *peers, "Lead", "Ahead"], rows


def few() -> Table:
    method = f"""The share of targets on BBOB in {DIMENSIONS} dimensions, on two instances. COBYQA
        is scipy's, restarted at random with a first radius of a fifth of the range. Optuna's GP
        sampler needs torch and is slow, so it has one instance and the shortest budget. The lead is
        over the best peer that ran, with its standard error over the 24 functions."""
    return Table("The default optimizer with few evaluations", method, *compared(PEERS, Run))


def mixed() -> Table:
    method = """The same on one instance, where two parameters are real, two are integers from -5
        to 5, and one is a choice of five levels in no order. The optimum is moved onto them.
        `auto` runs `bayes` here. TPE is Optuna's, multivariate."""
    return Table("The default optimizer on mixed spaces", method, *compared(MIXED_PEERS, MixedRun))


def rounded() -> Table:
    own, peer = (
        shares(searcher, DIMENSIONS, range(1, 2), [LONG_BUDGET], RoundedRun)[:, 0]
        for searcher in (ours("auto"), searchers.pycma_lq)
    )
    method = f"""The same with {LONG_BUDGET:,} evaluations, on one instance, where a search sees
        only the first four digits of the error."""
    row = [f"{own.mean():.3f}", f"{peer.mean():.3f}", lead(own - peer)]
    row.append(verdict(own.mean() > peer.mean()))
    header = ["`auto`", "lq-CMA-ES", "Lead", "Ahead"]
    return Table("The default optimizer on rounded values", method, header, [row])


def run() -> list[Table]:
    return [few(), mixed(), rounded()]

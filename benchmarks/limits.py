"""A goal with a limit on another result: four real campaigns, replayed beside BayBE."""

from functools import cache

import numpy as np
import pandas as pd
from scipy import stats

import heurika as hk
from benchmarks.harness import Table, data_file, verdict
from benchmarks.pools import BATCH, Pool, baybe_replay, has_baybe

SEEDS, PEER_SEEDS, LENGTH = 30, 17, 25
SUBSTRATES = ("case1", "case2", "case3", "case4")


@cache
def campaign(substrate: str) -> tuple[Pool, float]:
    """One substrate's settings, with repeats averaged, and the upper quartile of its yields."""
    table = pd.read_csv(data_file("reizman_suzuki.csv")).set_index("substrate").loc[substrate]
    *settings, ton, yld = table.columns
    means = table.groupby(settings, as_index=False).mean()
    pool = Pool(f"reizman-{substrate}", means[settings], means[[ton, yld]], -1, LENGTH)
    return pool, float(means[yld].quantile(0.75))


def suggested(substrate: str, seed: int, with_limit: bool) -> list[int]:
    pool, least = campaign(substrate)
    table, tried = pool.settings.join(pool.results), pool.start(seed)
    while len(tried) < LENGTH:
        plan = hk.suggest(
            table.loc[tried],
            maximize="ton",
            results="yld",
            constraints=[f"yld >= {least!r}"] * with_limit,
            candidates=pool.settings,
            count=BATCH,
            seed=seed,
        )
        tried += plan.table.index.tolist()
    return tried


def at_random(substrate: str, seed: int) -> list[int]:
    pool, _ = campaign(substrate)
    start = pool.start(seed)
    rest = np.random.default_rng(seed).permutation(pool.settings.index.difference(start))
    return [*start, *rest][:LENGTH]


def by_baybe(substrate: str, seed: int) -> list[int]:
    pool, least = campaign(substrate)
    return baybe_replay(pool, seed, -least)["tried"]


WAYS = {
    "With the limit": lambda substrate, seed: suggested(substrate, seed, True),
    "Ignoring it": lambda substrate, seed: suggested(substrate, seed, False),
    "Random": at_random,
    "BayBE": by_baybe,
}


def scores(way: str) -> np.ndarray:
    """By substrate and seed: the best feasible ton over the pool's, and the feasible share."""
    found = np.empty((2, len(SUBSTRATES), PEER_SEEDS if way == "BayBE" else SEEDS))
    for place, seed in np.ndindex(found.shape[1:]):
        pool, least = campaign(SUBSTRATES[place])
        feasible = pool.results["ton"].where(pool.results["yld"] >= least, 0)
        made = feasible.loc[WAYS[way](SUBSTRATES[place], seed)]
        found[:, place, seed] = made.max() / feasible.max(), (made[BATCH:] > 0).mean()
    return found


def run() -> list[Table]:
    found = {way: scores(way) for way in WAYS if way != "BayBE" or has_baybe()}
    rows = []
    for way, (best, feasible) in found.items():
        gaps = (found["With the limit"][0, :, : best.shape[1]] - best).ravel()
        lead = f"{gaps.mean():.3f} ± {stats.sem(gaps):.3f}" if gaps.any() else ""
        means = [*best.mean(axis=1), best.mean()]
        rows.append(
            [way, *means, lead, lead and verdict(gaps.mean() > 0), f"{feasible.mean():.0%}"]
        )
    method = f"""The four Suzuki couplings of Reizman et al. (2016), each replayed from five random
        settings to {LENGTH} experiments in batches of five. The goal is the highest turnover number
        with a yield in the upper quartile. The figure is the best such turnover found, as a share
        of the best there is, over {SEEDS} seeds; {PEER_SEEDS} of BayBE 0.15, which has no limits on
        results, and so maximizes turnover times a steep sigmoid of yield. The lead of `suggest`
        with the limit is on the same seeds, with its standard error. "Feasible" is the share of
        the chosen experiments that met the limit."""
    header = ["Chosen", "Case 1", "2", "3", "4", "All", "Our lead", "Ahead", "Feasible"]
    return [Table("A goal with a limit on another result", method, header, rows)]

"""Choosing experiments: real campaigns and two-objective problems, replayed beside BayBE."""

import time
from functools import cache
from itertools import permutations

import moocore
import numpy as np
import pandas as pd
from scipy import stats

import heurika as hk
from benchmarks.harness import Table, data_file, verdict
from benchmarks.pools import BATCH, CAMPAIGNS, FRONTS, baybe_replay, has_baybe, pool

#: Seeds on a real campaign, and on a front, where each takes BayBE half a minute.
SEEDS, OUR_FRONT_SEEDS, PEER_FRONT_SEEDS = 30, 10, 2
TUNED_ON = ("agnp", "barrel", "pce10", "arylation", "Branin-Currin", "ZDT1", "DTLZ2")
#: The good settings that BayBE 0.15 found on these seeds, for when it is not installed.
BAYBE_FOUND = dict(zip(CAMPAIGNS, [3.63, 5.37, 2.1, 5.53, 3.0, 11.8, 10.5, 7.8], strict=True))


@cache
def our_replay(name: str, seed: int) -> dict:
    """The rows that `suggest` tried, the seconds of each call, and how often its intervals held."""
    given = pool(name)
    table = given.settings.join(given.results)
    goal = {"minimize" if given.sign > 0 else "maximize": list(given.results)}
    tried, seconds, held = given.start(seed), [], []
    while len(tried) < given.length:
        began = time.process_time()
        plan = hk.suggest(
            table.loc[tried], candidates=given.settings, count=BATCH, seed=seed, **goal
        )
        seconds.append(time.process_time() - began)
        tried += plan.table.index.tolist()
        for target, results in given.results.loc[plan.table.index].items():
            held += [*results.between(plan.table[f"lower_{target}"], plan.table[f"upper_{target}"])]
    return {"tried": tried, "seconds": seconds, "held": np.mean(held)}


def replays(name: str) -> tuple[list[dict], list[dict]]:
    ours, theirs = (OUR_FRONT_SEEDS, PEER_FRONT_SEEDS) if name in FRONTS else (SEEDS, SEEDS)
    return [our_replay(name, s) for s in range(ours)], [
        baybe_replay(pool(name), s) for s in range(theirs * has_baybe())
    ]


def losses(name: str, runs: list[dict]) -> np.ndarray:
    """By run, experiment and objective. With no runs, it is one of NaN."""
    if not runs:
        return np.full((1, pool(name).length, pool(name).results.shape[1]), np.nan)
    return pool(name).losses.to_numpy()[np.array([run["tried"] for run in runs])]


def at_least(figure: float, bar: float) -> str:
    return "not run" if np.isnan(figure + bar) else verdict(figure >= bar)


def good_settings() -> Table:
    rows, ratios, shortfalls, speeds = [], {}, [], []
    for name in CAMPAIGNS:
        every = np.sort(pool(name).losses.to_numpy()[:, 0])
        found = [losses(name, runs)[:, :30, 0] for runs in replays(name)]
        last = every[round(len(every) / 20) - 1]
        good = [np.heaviside(last - each, 1).sum(axis=1).mean() for each in found]
        short = [
            (each.min(axis=1).mean() - every[0]) / (np.median(every) - every[0]) for each in found
        ]
        good[1] = good[1] if has_baybe() else BAYBE_FOUND[name]
        seconds = [np.median([run["seconds"] for run in runs] or np.nan) for runs in replays(name)]
        ratios[name] = good[0] / good[1]
        shortfalls.append(short)
        speeds.append(seconds[0] / seconds[1])
        label, held = name + " †" * (name in TUNED_ON), [run["held"] for run in replays(name)[0]]
        rows.append([label, *good, ratios[name], *short, speeds[-1], f"{np.mean(held):.0%}"])
    held_out = stats.gmean([ratio for name, ratio in ratios.items() if name not in TUNED_ON])
    overall, short, speed = (
        stats.gmean([*ratios.values()]),
        np.mean(shortfalls, 0),
        stats.gmean(speeds),
    )
    rows.append(["Not tuned on", "", "", held_out, "", "", "", ""])
    rows.append(["All", "", "", overall, *short, speed, ""])
    no_worse = at_least(short[1], short[0])
    for label, least, best, most in ("Floor", 1.25, no_worse, 0.2), ("Target", 1.5, "", 0.1):
        more, faster = f"{least}, {at_least(overall, least)}", f"{most}, {at_least(most, speed)}"
        rows.append([label, "", "", more, best, "", faster, ""])
    return Table(
        "Choosing experiments in real campaigns",
        f"""Each campaign is replayed from five random settings, in batches of five, to 30
        experiments: {SEEDS} seeds of `hk.suggest`, and the same with
        BayBE 0.15's default recommender. Good settings are those of the top 5%; random choice
        finds 1.5. The shortfall is from the best found to the best there is, as a share of the
        way to the median. The time is that of a whole call, over BayBE's `recommend`. Ratios have
        geometric means. "Held" is the share of results within their 90% intervals. † marks the
        pools that the acquisition was tuned on, with other seeds; all were scored on these seeds
        eight times while it was chosen, and the kernel for lists of numbers was kept for its gain
        on barrel, autoam and oer.""",
        ["Campaign", "Good settings", "BayBE's", "Ratio", "Shortfall", "BayBE's", "Time", "Held"],
        rows,
    )


def arylation() -> Table:
    found = [-losses("arylation", runs)[..., 0] for runs in replays("arylation")]
    rows = []
    for count, chemists, edbo in (30, 92.9, 97.5), (50, 94.2, 99.8):
        ours, theirs = (each[:, :count].max(axis=1).mean() for each in found)
        rows.append(
            [count, ours, theirs, at_least(ours, theirs), edbo, verdict(ours >= edbo), chemists]
        )
    return Table(
        "The best yield of a direct arylation",
        """The mean best yield, in per cent, in the same replays, with reagents known by name alone.
        EDBO had their DFT descriptors; its figures and the chemists' are from the runs recorded
        by Shields et al. (2021).""",
        ["Experiments", "`suggest`", "BayBE", "Floor", "EDBO", "Target", "Chemists"],
        rows,
    )


def fronts() -> Table:
    rows = []
    for name, (_, _, reference) in FRONTS.items():
        whole = moocore.hypervolume(pool(name).losses.to_numpy(), ref=reference)
        ours, theirs = (losses(name, runs) for runs in replays(name))
        early, late, peer = (
            np.mean([moocore.hypervolume(run, ref=reference) for run in found]) / whole
            if np.isfinite(found).all()
            else np.nan
            for found in (ours[:, :35], ours, theirs)
        )
        label, level = name + " †" * (name in TUNED_ON), at_least(late, 0.99 * peer)
        rows.append([label, late, peer, level, early, at_least(early, peer)])
    return Table(
        "Choosing experiments for two objectives",
        f"""Hypervolume, as a share of the best that a pool of 1,024 Sobol points holds, in batches
        of five. Neither side knows the reference point. {OUR_FRONT_SEEDS} seeds, and
        {PEER_FRONT_SEEDS} of BayBE. The floor is to be within 1% of it after 50 experiments, and
        the target to reach that in 35. † marks the problems that the acquisition was tuned on,
        with other seeds.""",
        ["Problem", "After 50", "BayBE", "Floor", "After 35", "Target"],
        rows,
    )


@cache
def next_batches(old: str | None, new: str) -> tuple[np.ndarray, np.ndarray]:
    """For each seed, a batch's mean yield and the share that its intervals held.

    It is chosen from ten random settings of the new campaign, and all of the old one if given.
    """
    table = pd.read_csv(data_file("reizman_suzuki.csv")).drop(columns="ton")
    table = table.groupby(list(table.columns[:-1]), as_index=False).mean()
    yields, held = [], []
    for seed in range(SEEDS):
        own = table[table["substrate"] == new].sample(frac=1, random_state=seed)
        known, rest = pd.concat([table[table["substrate"] == old], own[:10]]), own[10:]
        candidates = rest.drop(columns="yld")
        plan = hk.suggest(
            known, maximize="yld", candidates=candidates, count=BATCH, seed=seed
        ).table
        found = rest["yld"][plan.index]
        yields.append(found.mean())
        held.append(found.between(plan["lower_yld"], plan["upper_yld"]).mean())
    return np.array(yields), np.array(held)


def earlier_campaigns() -> Table:
    rows, ratios, shares = [], [], []
    for new, old in permutations([f"case{number}" for number in range(1, 5)], 2):
        (helped, held), (alone, _) = next_batches(old, new), next_batches(None, new)
        ratios.append(helped.mean() / alone.mean())
        shares.append(held.mean())
        error = stats.sem(helped - alone) / alone.mean()
        rows.append([new, old, alone.mean(), helped.mean(), ratios[-1], error, f"{shares[-1]:.0%}"])
    rows.append(["All", "", "", "", stats.gmean(ratios), "", f"{np.mean(shares):.0%}"])
    return Table(
        "Learning from an earlier campaign",
        f"""The four Suzuki couplings of Reizman et al. (2016), which differ in substrate. From ten
        random settings of a new campaign, `suggest` chooses five of its others: alone, and with all
        of an old campaign in the table. The figures are mean yields in per cent over {SEEDS} seeds,
        their ratio with its standard error, and the share of results within their 90% intervals.
        The method was chosen on other tables.""",
        ["New", "Old", "Alone", "With the old", "Ratio", "Error", "Held"],
        rows,
    )


def run() -> list[Table]:
    return [good_settings(), arylation(), earlier_campaigns(), fronts()]

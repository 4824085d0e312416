"""Pools of experiments whose results are all known, and BayBE's replays of campaigns on them."""

import json
import os
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import qmc

from benchmarks.harness import cached, data_file

BATCH = 5
#: The file of each real campaign, and 1 if lower is better or -1 if higher.
CAMPAIGNS = {
    "p3ht": ("liang_p3ht", -1),
    "agnp": ("liang_agnp", 1),
    "perovskite": ("liang_perovskite", 1),
    "barrel": ("liang_crossed_barrel", -1),
    "autoam": ("liang_autoam", -1),
    "pce10": ("olympus_photo_pce10", 1),
    "oer": ("olympus_oer_plate_3496", 1),
    "arylation": ("edbo_direct_arylation", -1),
}


@dataclass(frozen=True)
class Pool:
    """Settings, their results, and how many experiments a campaign on them has."""

    name: str
    settings: pd.DataFrame
    results: pd.DataFrame
    sign: int
    length: int

    @property
    def losses(self) -> pd.DataFrame:
        return self.sign * self.results

    def start(self, seed: int) -> list[int]:
        return np.random.default_rng(seed).choice(len(self.settings), BATCH, replace=False).tolist()


def branin_currin(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    a, b = X.T
    x, y = 15 * a - 5, 15 * b
    valley = y - 5.1 * x**2 / (4 * np.pi**2) + 5 * x / np.pi - 6
    ratio = np.polyval([2300, 1900, 2092, 60], a) / np.polyval([100, 500, 4, 20], a)
    return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x) + 10, -np.expm1(-0.5 / b) * ratio


def zdt1(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    g = 1 + 9 * X[:, 1:].mean(axis=1)
    return X[:, 0], g - np.sqrt(X[:, 0] * g)


def dtlz2(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    radius, angle = 1 + ((X[:, 1:] - 0.5) ** 2).sum(axis=1), X[:, 0] * np.pi / 2
    return radius * np.cos(angle), radius * np.sin(angle)


def four_bar_truss(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Volume and displacement: RE21 of Tanabe and Ishibuchi (2020)."""
    root = np.sqrt(2)
    low = np.array([1, root, root, 1])
    a, b, c, d = (low + X * (3 - low)).T
    return 200 * (2 * a + root * b + np.sqrt(c) + d), (1 / a + root / b - root / c + 1 / d) / 50


def fonseca_fleming(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    x, centre = 4 * X - 2, X.shape[1] ** -0.5
    return tuple(-np.expm1(-((x - side * centre) ** 2).sum(axis=1)) for side in (1, -1))


#: Each function of two objectives, its dimensions, and the reference point of its hypervolume.
FRONTS = {
    "Branin-Currin": (branin_currin, 2, [18, 6]),
    "ZDT1": (zdt1, 4, [1.1, 5]),
    "DTLZ2": (dtlz2, 6, [1.1, 1.1]),
    "Four-bar truss": (four_bar_truss, 4, [3000, 0.05]),
    "Fonseca-Fleming": (fonseca_fleming, 3, [1, 1]),
}


@cache
def pool(name: str) -> Pool:
    """A real campaign, with repeats averaged; or a test function at 1,024 Sobol points."""
    if name in FRONTS:
        function, dimensions, _ = FRONTS[name]
        X = qmc.Sobol(dimensions, rng=0).random(1024)
        losses = pd.DataFrame(np.column_stack(function(X))).add_prefix("f")
        return Pool(name, pd.DataFrame(X).add_prefix("x"), losses, 1, 50)
    file, sign = CAMPAIGNS[name]
    table = pd.read_csv(data_file(f"{file}.csv"))
    *settings, target = table.columns
    means = table.groupby(settings, as_index=False).mean()
    return Pool(name, means[settings], means[[target]], sign, 50 if name == "arylation" else 30)


def has_baybe() -> bool:
    """Without it, a table has heurika's figures alone."""
    return "HEURIKA_BAYBE" in os.environ


def baybe_replay(given: Pool, seed: int, most: float | None = None) -> dict:
    """The rows that BayBE tried, and its seconds a batch. ``most`` limits the second loss."""

    def replay() -> dict:
        peer = _baybe()
        job = {"settings": given.settings.to_dict("list"), "losses": given.losses.to_dict("list")}
        job |= {"start": given.start(seed), "batch": BATCH, "length": given.length, "seed": seed}
        print(json.dumps(job | {"most": most}), file=peer.stdin, flush=True)
        return json.loads(peer.stdout.readline())

    return cached(f"baybe/{given.name}-{seed}", replay)


@cache
def _baybe() -> subprocess.Popen:
    """BayBE brings PyTorch, so it has an environment of its own, whose Python is HEURIKA_BAYBE."""
    command = [os.environ["HEURIKA_BAYBE"], "-I", Path(__file__).with_name("campaigns_baybe.py")]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

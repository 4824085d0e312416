"""Whom the test of centre bias flags, over many seeds."""

from pathlib import Path

import numpy as np

import heurika as hk
from benchmarks.harness import Table, verdict
from heurika.bench.centre_bias import CASES, measure_bias
from heurika.plugins.lookup import get_optimizer

SEEDS = 20
WOLF = Path(__file__).parents[1] / "examples/plugins/grey-wolf/src/grey_wolf/optimizer.py"


def run() -> list[Table]:
    expected = {f"{WOLF}:GreyWolf": SEEDS} | dict.fromkeys(hk.optimizer_names(), 0)
    rows = []
    for spec, target in expected.items():
        optimizer = get_optimizer(spec)
        biases = [measure_bias(optimizer, seed) for seed in range(SEEDS)]
        errors = np.median([[bias.centre, bias.shifted, bias.corner] for bias in biases], axis=0)
        flagged, leads = sum(bias.biased for bias in biases), max(bias.leads for bias in biases)
        rows.append(
            [optimizer.label, *errors.tolist(), leads, flagged, target, verdict(flagged == target)]
        )
    method = f"""The test that `heurika check` and `heurika bench` run, with {SEEDS} seeds. Errors
        are medians over the seeds. Each optimizer has a budget of its own here, so compare along a
        row only. A lead is a case, of {len(CASES)}, that is ten times better at the centre; ten
        leads are flagged."""
    header = ["Optimizer", "Centre", "Shifted", "Corner", "Most leads", "Flagged", "Target", ""]
    return [Table("Centre bias", method, header, rows)]

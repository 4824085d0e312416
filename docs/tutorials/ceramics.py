"""Simulate ceramics.csv, the table of the first tutorial. None of it was measured."""

from pathlib import Path

import numpy as np

rng = np.random.default_rng(0)
lines = [
    "Barium titanate ceramics (simulated data),,,,",
    ",,,,",
    "No.,formula,sintering,dwell,Tc",
    ",,°C,h,K",
]
grid = [(sr / 100, zr / 100) for sr in range(0, 45, 5) for zr in range(0, 21, 3)]
for number, (sr, zr) in enumerate(rng.permutation(grid)[:48], start=1):
    sintering, dwell = rng.choice([1250, 1300, 1350, 1400]), rng.choice([2, 4, 6])
    curie = 400 - 300 * sr - 350 * zr - 900 * zr**2 + 0.08 * (sintering - 1350) + rng.normal(0, 3)
    parts = {"Ba": 1 - sr, "Sr": sr, "Ti": 1 - zr, "Zr": zr, "O": 3}
    formula = "".join(f"{name}{n:.2g}" if n != 1 else name for name, n in parts.items() if n)
    typed = {9: "n/a", 20: f"{curie - 273.15:.0f}"}.get(number, f"{curie:.0f}")  # one is in °C
    lines.append(f"{number},{formula},{sintering},{dwell},{typed}")
Path(__file__).with_suffix(".csv").write_text("\n".join(lines) + "\n", encoding="utf-8")

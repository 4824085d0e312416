"""What workers gain, what a journal costs, and how a million trials fare."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import heurika as hk
from benchmarks.harness import Table, seconds, verdict

BOX = [(-5, 5)] * 10
MANY_TRIALS = """
import sys, time, heurika as hk
options = {"journal": sys.argv[2]} if sys.argv[2:] else {}
start = time.perf_counter()
options |= {"optimizer": "gsa", "budget": int(sys.argv[1]), "seed": 0}
result = hk.minimize(lambda x: x @ x, [(-5, 5)] * 10, **options)
took = time.perf_counter() - start
assert len(result.trials) == int(sys.argv[1])
print(took, next(line.split()[1] for line in open("/proc/self/status") if "VmHWM" in line))
"""


def burning(duration):
    """An objective that keeps a core busy for so many seconds of processor time."""

    def objective(x):
        until = time.process_time() + duration
        while time.process_time() < until:
            pass
        return float(x @ x)

    return objective


def search_seconds(duration, budget, **options):
    options |= {"optimizer": "ga", "budget": budget, "seed": 0}
    return seconds(lambda: hk.minimize(burning(duration), BOX, **options), repeats=1)


def many_trials(count, *journal):
    command = [sys.executable, "-c", MANY_TRIALS, str(count), *map(str, journal)]
    took, peak = subprocess.run(command, capture_output=True, check=True).stdout.split()
    return float(took) / count * 1e6, int(peak) * 1024 / 1e6


def run():
    speed_up = search_seconds(0.02, 1000) / search_seconds(0.02, 1000, workers=2)
    rows = [
        [
            "Speed-up of 2 workers, 1,000 evaluations of 20 ms",
            speed_up,
            "at least 1.8",
            verdict(speed_up >= 1.8),
        ]
    ]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        added = 100 * (
            search_seconds(0.01, 500, journal=folder / "a") / search_seconds(0.01, 500) - 1
        )
        rows.append(
            [
                "Time that a journal adds, 500 evaluations of 10 ms, %",
                added,
                "under 5",
                verdict(added < 5),
            ]
        )
        for label, journal in (("", False), (" with a journal", True)):
            (few, _), (many, peak) = (
                many_trials(count, *[folder / str(count)] * journal)
                for count in (100_000, 1_000_000)
            )
            rows += [
                [
                    f"µs a trial at 100,000 and 1,000,000 trials{label}",
                    f"{few:.1f}, {many:.1f}",
                    "linear",
                    verdict(many < 1.3 * few),
                ],
                [f"Peak MB at 1,000,000 trials{label}", peak, "under 400", verdict(peak < 400)],
            ]
    method = """A 10-D sphere that burns processor time, searched by the GA; the workers' start-up
        is included. The million trials are GSA's on the plain sphere, in a fresh process whose
        peak memory includes building `result.trials`."""
    return [
        Table("Workers, the journal and long runs", method, ["", "Measured", "Target", ""], rows)
    ]

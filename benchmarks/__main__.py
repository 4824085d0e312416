"""Run the named benchmarks, or all, and print their tables."""

import argparse
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.harness import machine


def main() -> None:
    scripts = Path(__file__).parent.glob("*.py")
    every = sorted(path.stem for path in scripts if "\ndef run(" in path.read_text())
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(every))
    name, *others = names = parser.parse_args().names or every
    if others:  # a process each, so that none slows another or stops the rest
        command = [sys.executable, "-m", "benchmarks"]
        failed = [each for each in names if subprocess.call([*command, each])]
        sys.exit(f"These did not finish: {', '.join(failed)}" if failed else 0)
    for table in import_module(f"benchmarks.{name}").run():
        print(table.markdown())
    print(machine(), flush=True)


if __name__ == "__main__":
    main()

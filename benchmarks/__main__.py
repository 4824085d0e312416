"""Run the named benchmarks, or all, and rewrite their sections of docs/performance.md."""

import os

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"):
    os.environ.setdefault(variable, "1")  # one core each, unless a benchmark says otherwise

os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # timed processes load bytecode, as users' do

import argparse  # noqa: E402
import platform  # noqa: E402
import re  # noqa: E402
import subprocess  # noqa: E402
import sys  # noqa: E402
from importlib import import_module  # noqa: E402
from importlib.metadata import packages_distributions, version  # noqa: E402
from pathlib import Path  # noqa: E402

from filelock import FileLock  # noqa: E402

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "performance.md"
LIBRARIES = ("numpy", "scipy", "sklearn", "numba", "optuna", "pymoo", "cma", "cmaes", "niapy")
LIBRARIES += ("pygad", "sklearn_genetic", "ioh", "distributed")


def provenance(name: str) -> str:
    """The command, the hardware, and the versions of the libraries that have been imported."""
    details = Path("/proc/cpuinfo")
    models = re.findall(r"model name\s*: (.*)", details.read_text()) if details.exists() else []
    packages = packages_distributions()
    used = [packages[module][0] for module in LIBRARIES if module in sys.modules]
    return (
        f"*`python -m benchmarks {name}` on {models[0] if models else platform.machine()}, "
        f"{os.cpu_count()} cores, {platform.system()}; Python {platform.python_version()}, "
        f"{', '.join(f'{package} {version(package)}' for package in used)}.*\n"
    )


def publish(name: str, text: str) -> None:
    opening, closing = f"<!-- {name} -->\n", f"<!-- /{name} -->\n"
    with FileLock(HERE / ".page.lock"):
        before, _, rest = PAGE.read_text().partition(opening)
        after = rest.partition(closing)[2]
        PAGE.write_text(f"{before.rstrip()}\n\n{opening}{text}{closing}{after}")


def main() -> None:
    every = sorted(path.stem for path in HERE.glob("*.py") if "\ndef run(" in path.read_text())
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(every))
    parser.add_argument("--dry", action="store_true", help="print, and leave the page alone")
    arguments = parser.parse_args()
    name, *others = names = arguments.names or every
    if others:  # a process each, so that none slows another or stops the rest
        command = [sys.executable, "-m", "benchmarks", *["--dry"] * arguments.dry]
        failed = [each for each in names if subprocess.call([*command, each])]
        sys.exit(f"These did not finish: {', '.join(failed)}" if failed else 0)
    tables = import_module(f"benchmarks.{name}").run()
    text = "\n".join([*(table.markdown() for table in tables), provenance(name)])
    print(text, flush=True)
    if not arguments.dry:
        publish(name, text)


if __name__ == "__main__":
    main()

"""``heurika bench``."""

from pathlib import Path
from typing import Any

from heurika.cli import options
from heurika.cli.command import LONG_RUNS, Argument, Option, command
from heurika.cli.printing import Output, on_terminal
from heurika.core.errors import InputError

#: Under --force the runs go here, until they are all done and can replace those of the store.
FORCED_STORE = "runs.forced.sqlite"


def _located(given: str) -> str:
    from heurika.bench.contenders import split_name
    from heurika.cli.scaffold import located

    name, spec = split_name(given)
    return f"{name}={located(spec)}" if name else located(spec)


def _sizes(text: str) -> list[int]:
    from heurika.plugins.specs import split

    try:
        return [int(size) for size in split(text)]
    except ValueError:
        raise InputError(f'--dimensions takes whole numbers, as in 10,30, not "{text}"') from None


OPTIMIZERS = Argument(
    "optimizers",
    "Each a name, name:setting=value,... or file.py:Class. NAME=... gives a display name, and "
    "setting=20|50|100 sweeps a setting.",
    nargs=-1,
)
EXPERIMENT = [
    Option(
        "--suite NAME",
        "One that heurika list shows; also name:setting=value,... or file.py:name.",
        default="classic",
    ),
    Option("--dimensions N,...", "One or several, as in 10,30.", parse=_sizes),
    Option("--runs N", "Of each optimizer on each problem; the suite's, or 30.", type=int),
    Option("--budget N", "Evaluations in a run; the suite's, or 1,000 a dimension.", type=int),
    Option("--control NAME", "Compare the others with this optimizer alone."),
    options.output("--out DIR", "Write the report here, and reuse the runs that are.", type=Path),
]
MORE = [
    Option("--front-size N", "Score so many points of each front, as papers do.", type=int),
    Option(
        "--centre-bias/--no-centre-bias",
        "Test for it in full, or not at all. By default, within the benchmark's effort.",
        default=None,
    ),
    options.ranges(
        "--tune",
        "A setting of the first optimizer to tune on half of the problems, as in pack=10:100:int. "
        "The benchmark is run on the other half. Repeat for each.",
    ),
    Option("--tuner NAME", "The optimizer that tunes the settings.", default="auto"),
    Option("--trials N", "The candidates that it tries.", default=30),
    *(options.SEED, options.WORKERS, options.SCHEDULER, options.ASSUME_SAME, options.JSON),
    Option(
        "--merge DIR",
        "Another folder, whose runs count as done. With no optimizers, report what the folders "
        "hold. Repeat for each.",
        type=Path,
        multiple=True,
        heading=LONG_RUNS,
    ),
    options.output("--force", "Do every run again, and then replace what --out holds."),
]


@command([OPTIMIZERS, *EXPERIMENT], MORE)
def bench_command(
    output: Output,
    optimizers: list[str] | None,
    merge: list[Path] | None,
    scheduler: str | None,
    **keywords: Any,
) -> None:
    """Compare optimizers on test problems, with the statistics, tables and figures for a paper."""
    from heurika.bench.experiment import benchmark
    from heurika.bench.store import STORE, Store
    from heurika.datasets.writing import claim_outputs
    from heurika.reports.benchmark import FILES, publish
    from heurika.running.workers.pool import dask_executor

    out, force, only_merging = output.out, output.force, merge and not optimizers
    grows = bool(out and (out / STORE).exists())
    if out and (out.exists() or only_merging):  # else it is made once all has been checked
        claim_outputs(out, FILES, force or grows)
    working = out and out / (FORCED_STORE if force and grows else STORE)
    if only_merging:
        from heurika.bench.reading import merged

        with Store.writing(working) as store:
            result = merged(store, merge or (), keywords["control"])
    else:
        named = list(map(_located, optimizers or ()))
        with dask_executor(scheduler) as executor:
            keywords |= {"merge": merge or (), "executor": executor, "progress": on_terminal()}
            result = benchmark(named, store=working, **keywords)
    output.show(result)
    if not out:
        return
    with Store.writing(out / STORE) as store:
        aside = publish(result, out, store, force)
        if force and grows:
            with Store.reading(out / FORCED_STORE) as forced:
                store.merge(forced, replace=True)
            for path in out.glob(f"{FORCED_STORE}*"):
                path.unlink()
    if not output.json:
        print(f"\nThe report is {out / 'report.html'}, and a paper's is {out / 'section.tex'}.")
        if aside:
            print(f"{len(aside)} file(s) that may have been edited are now in {out / 'edited'}.")

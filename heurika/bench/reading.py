"""`read_benchmark`: the result that one or several stores hold."""

import logging
from collections.abc import Iterable, Iterator
from functools import reduce
from pathlib import Path

import moocore
import numpy as np

from heurika.bench.fronts import subsample, thinned
from heurika.bench.results import Benchmark
from heurika.bench.setup import Setup, labelled
from heurika.bench.store import STORE, Store
from heurika.core.errors import InputError
from heurika.core.wording import listed
from heurika.running.plan import Location

#: The most points of a reference front that is pooled from the runs.
POOLED_POINTS = 1000
_log = logging.getLogger("heurika")
_NAME_THEM = "name the optimizers and the suite beside --merge, and what is missing is run"


def read_benchmark(folder: Location, *more: Location, control: str | None = None) -> Benchmark:
    """The last benchmark that was run into a folder or a store. Nothing is run or written.

    Of several, all that they hold is merged. They may differ in optimizers, problems or seeds.

    >>> from tempfile import TemporaryDirectory
    >>> import heurika as hk
    >>> with TemporaryDirectory() as folder:
    ...     store = f"{folder}/runs.sqlite"
    ...     _ = hk.benchmark("random", "engineering", runs=1, budget=20, workers=1, store=store)
    ...     read_benchmark(folder).optimizers
    ['random']

    Args:
        control: Compare the others with this optimizer, whichever was the control then.
    """
    with Store.writing(None) as store:
        return merged(store, [folder, *more], control, earlier=bool(more))


def merged(
    store: Store, places: Iterable[Location], control: str | None, earlier: bool = True
) -> Benchmark:
    """Add these places to a store, and give their last benchmarks as one, with ``earlier`` ones."""
    if not (held := [setups for setups in merge_stores(store, places) if setups]):
        raise InputError("no benchmark has been run there yet")
    setup = _finished(store, reduce(_joined, (setups[0] for setups in held)))
    older = [each for setups in held for each in setups[1:] if not each.tuning]
    if earlier and not setup.tuning:  # whose training problems must stay out
        setup = _widened(store, setup, older)
    return assemble(store, setup.with_control(control))


def merge_stores(store: Store, places: Iterable[Location]) -> list[list[Setup]]:
    """Add what these folders or stores hold to a store, and give the setups of each."""
    held = []
    for path in (Path(place).expanduser() for place in places):
        with Store.reading(path / STORE if path.is_dir() else path) as other:
            held.append(other.setups())
            for last in held[-1][:1]:
                other.results(last.run_keys().values())  # so that an error names the damaged file
            store.merge(other)
    return held


def assemble(store: Store, setup: Setup) -> Benchmark:
    """The benchmark of a setup whose runs are all stored.

    Where a problem has no Pareto front, its runs are scored against the best of them all.
    """
    keys = [*setup.run_keys().values(), *setup.bias_keys().values(), *setup.timing_keys().values()]
    results, used, setup = store.results(keys), store.versions(), setup.model_copy(deep=True)
    setup.versions = {package: used.get(package, each) for package, each in setup.versions.items()}
    for entry in setup.problems.values():
        for instance in entry.instances * entry.pooled_front:
            runs = {key: run for key, run in results.items() if key.problem == instance.id}
            if points := [point for run in runs.values() for point in run.fronts[max(run.fronts)]]:
                front = thinned(moocore.filter_dominated(np.array(points)), POOLED_POINTS)
                results |= {key: run.scored(front) for key, run in runs.items()}
                entry.front = subsample(front)
    return Benchmark(setup, results)


def _joined(setup: Setup, other: Setup) -> Setup:
    """Every optimizer, problem and seed of both, which must agree where they overlap."""
    for name, optimizer in other.optimizers.items():
        if setup.optimizers.get(name, optimizer).id != optimizer.id:
            raise InputError(f'the folders have different versions of "{name}"; {_NAME_THEM}')
    known = {entry.title: entry for entry in setup.problems.values()}
    for entry in other.problems.values():
        ours = known.setdefault(entry.title, entry)
        if (ours.instances, ours.budget) != (entry.instances, entry.budget):
            fault = f'the folders differ in the problem "{entry.name}" or its budget'
            raise InputError(f"{fault}; {_NAME_THEM}")
    suites = " and ".join(filter(None, [setup.suite, other.suite])).split(" and ")
    return Setup(
        suite=" and ".join(dict.fromkeys(suites)) or None,
        seeds=setup.seeds | {s: max(n, setup.seeds.get(s, 0)) for s, n in other.seeds.items()},
        optimizers=setup.optimizers | other.optimizers,
        problems=labelled(known.values()),
        control=setup.control or other.control,
        centre_bias=setup.centre_bias or other.centre_bias,
        versions=setup.versions | other.versions,
    )


def _widened(store: Store, setup: Setup, earlier: list[Setup]) -> Setup:
    """The setup with each optimizer, problem and seed of earlier ones that has all of its runs."""

    def additions(old: Setup) -> Iterator[tuple[str, dict[str, object]]]:
        for name, optimizer in old.optimizers.items():
            if all(name != n and optimizer.id != e.id for n, e in setup.optimizers.items()):
                yield f'"{name}"', {"optimizers": setup.optimizers | {name: optimizer}}
        for entry in old.problems.values():
            if all(entry.title != known.title for known in setup.problems.values()):
                yield entry.title, {"problems": labelled([*setup.problems.values(), entry])}
        for seed, runs in old.seeds.items():
            if runs > setup.seeds.get(seed, 0):
                yield f"{runs} runs from seed {seed}", {"seeds": setup.seeds | {seed: runs}}

    stored, lacking = store.stored_keys(), []
    for old in earlier:
        for what, fields in additions(old):
            wider = setup.changed(**fields, versions=old.versions | setup.versions)
            if stored.issuperset(wider.run_keys().values()):
                setup = wider
            elif what not in lacking:
                lacking.append(what)
    if lacking:
        _log.warning(f"left out, since runs are missing: {listed(lacking)}; {_NAME_THEM}")
    return setup


def _finished(store: Store, setup: Setup) -> Setup:
    """The setup, cut to the runs that every optimizer has on every problem."""
    stored, seeds = store.stored_keys(), dict(setup.seeds)
    for seed, runs in setup.seeds.items():
        keys = setup.changed(seeds={seed: runs}).run_keys()
        lacking = [place for place, key in keys.items() if key not in stored]
        problem, name, seeds[seed] = min(lacking, key=lambda at: at[2], default=("", "", runs))
        if not seeds[seed]:
            raise InputError(f'"{name}" has no run on "{problem}" from seed {seed}; {_NAME_THEM}')
        if lacking:
            used = f"only {seeds[seed]} of {runs} runs are used"
            _log.warning(f'{used}, as "{name}" has no more on "{problem}"')
    return setup.changed(seeds=seeds)

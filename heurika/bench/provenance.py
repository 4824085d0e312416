"""Identifying optimizers and problems, so that stored runs are reused only for the same ones."""

import hashlib
import logging
import platform
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import numpy as np

from heurika.bench.problem import Problem
from heurika.bench.run import measured, still_holds
from heurika.bench.setup import Key, OptimizerEntry, Setup, digest
from heurika.bench.store import Store
from heurika.core.component import Component, parts_of
from heurika.core.errors import FailureWarning, InputError, one_line
from heurika.core.objective import Objective
from heurika.core.optimizer import Optimizer
from heurika.plugins.registry import installed
from heurika.running.fingerprint import Fingerprint
from heurika.running.journal.description import describe_space
from heurika.running.opened_files import is_own_module, watching

#: A problem is tried at so many points; at the second number, if all of the first fail.
PROBES = 3, 300
#: How often a probe is measured. A measure that varies, such as a time, can show no change.
MEASURINGS = 3


@dataclass
class Subject:
    """An optimizer or a problem, with what tells a store whether it has changed.

    Attributes:
        entry: Its record in a `Setup`, to which `find` gives the id.
        fingerprint: Of the user's own code.
        facts: A digest of what else its runs depend on.
        libraries: A digest of the installed code that it runs, whose change may not matter.
        earlier: The ids of versions whose runs count, once one of them has come out the same again.
    """

    thing: Any
    entry: Any
    name: str
    fingerprint: Fingerprint
    facts: str = ""
    libraries: str = ""
    noisy: bool = False
    earlier: list[str] = field(default_factory=list)

    @property
    def reevaluated(self) -> bool:
        return self.noisy and not self.thing.noiseless

    def find(self, store: Store, rechecked: Mapping[str, list[Key]]) -> dict[str, list[str]]:
        """Take the id of the last version that is the same, or a new one.

        It is not the same if its runs in ``rechecked`` no longer hold. This returns the edits
        since each other version, by id.
        """
        history = store.subjects(self.name, self.facts)
        edits = {id: self.fingerprint.changes(record) for id, *_, record in history}
        self.earlier = [id for id in edits if not edits[id]]
        for id, facts, libraries, _ in history:
            if not edits[id] and (facts, libraries) == (self.facts, self.libraries):
                self.earlier.remove(id)
                if self._holds(store, rechecked.get(id, [])):
                    break
        else:
            id = digest([(self.name, self.facts, self.libraries), self.fingerprint.record()])
            while id in edits:  # only its values show the change
                id = digest(id)
        self.entry.id = id
        self.save(store)
        return {old: parts for old, parts in edits.items() if parts}

    def save(self, store: Store) -> None:
        """Do it again after a run: what the run itself changes, such as a cache, is no edit."""
        known = {id: record for id, *_, record in store.subjects(self.name, self.facts)}
        record = self.fingerprint.record(known.get(self.entry.id))
        store.save_subject(self.entry.id, self.name, self.facts, self.libraries, record)

    def _holds(self, store: Store, keys: list[Key]) -> bool:
        """Evaluate again the best point that each optimizer has stored for a problem."""
        if self.noisy or not isinstance(self.thing, Problem):
            return True
        worst_first = sorted(store.results(keys).items(), key=lambda each: -each[1].curve[-1])
        best = {key.optimizer: run for key, run in worst_first if run.solution}
        if not (holds := all(still_holds(self.thing, run) for run in best.values())):
            message = f"{self.name} has a new value at its best point, so its runs are redone"
            logging.getLogger("heurika").info(message)
        return holds


def optimizer_subject(optimizer: Optimizer, entry: OptimizerEntry) -> Subject:
    classes = [cls for part in _parts(optimizer) for cls in type(part).__mro__]
    modules = [cls.__module__ for cls in classes if issubclass(cls, Component)]
    packages = sorted({module.partition(".")[0] for module in modules})
    sources = [_source_digest(name) for name in packages if not is_own_module(name)]
    libraries, code = digest([optimizer.spec(), sources]), Fingerprint({"optimizer": optimizer})
    return Subject(optimizer, entry, optimizer.label, code, libraries=libraries)


def problem_subjects(rows: list[list[Problem]], setup: Setup) -> list[Subject]:
    """Each is tried at a few points, which shows a fault, noise, or a change in its data."""
    subjects = [  # all fingerprints come before any function has been called
        (entry, Subject(problem, instance, entry.title, _fingerprint(problem)))
        for row, entry in zip(rows, setup.problems.values(), strict=True)
        for problem, instance in zip(row, entry.instances, strict=True)
    ]
    for entry, subject in subjects:
        with watching() as opened:
            values, figures = _probe(problem := subject.thing)
        subject.fingerprint.add_files(opened)
        again = _probe(problem)
        subject.noisy = noisy = problem.noiseless is not None or values != again[0]
        repeats = () if noisy else zip(*figures, *again[1], strict=True)
        steady = [each[0] for each in repeats if len(set(each)) == 1]
        front = None if problem.front is None else _rounded(np.sum(problem.front, axis=0))
        scoring = [*entry.measures, *steady, *filter(None, [problem.scored_points])]
        space = describe_space(problem.search_space)
        subject.facts = digest([space, problem.instance, front, noisy or values, *scoring])
        entry.reevaluated |= subject.reevaluated
    return [subject for _, subject in subjects]


def versions(
    optimizers: Iterable[Optimizer], problems: Iterable[Problem], suite: str | None
) -> dict[str, list[str]]:
    """Those of Python, the numerical libraries, and what offers these optimizers and problems."""
    packages = {"heurika", "numpy", "scipy", *(name for each in problems for name in each.requires)}
    offers = installed().offers
    for part in (part for optimizer in optimizers for part in _parts(optimizer)):
        named = offers["optimizer" if isinstance(part, Optimizer) else "operator"]
        offered = named.get(part.spec()["name"], ())
        packages |= {*part.requires, *(offer.plugin for offer in offered)}
    packages |= {offer.plugin for offer in offers["problem"].get(str(suite).split(":")[0], ())}
    found = {"python": [platform.python_version()], "platform": [platform.platform()]}
    for package in sorted(packages):
        with suppress(PackageNotFoundError):
            found[package] = [version(package)]
    return found


def _parts(component: Component) -> Iterator[Component]:
    """An optimizer or an operator, and each of those among its settings."""
    yield component
    for part in parts_of(component):
        yield from _parts(part) if isinstance(part, Component) else ()


def _fingerprint(problem: Problem) -> Fingerprint:
    objective: object = problem.objective
    if isinstance(objective, Objective) and not is_own_module(type(objective).__module__):
        objective = dict(objective.identity())
    functions = "constraints", "equalities", "noiseless", "measures"
    parts = {name: getattr(problem, name) for name in functions}
    options = [getattr(each, "options", None) for each in problem.search_space.parameters.values()]
    return Fingerprint({"objective": objective, **parts, "options": options})


def _probe(problem: Problem) -> tuple[list[str], list[list[str]]]:
    """Its values at some fixed points, and its measures of a run that has tried only those."""
    space = problem.search_space
    for count in PROBES:
        # The legacy generator's stream is frozen, so the points are the same with every numpy.
        points = np.random.RandomState(0).uniform(-1, 1, (count, space.dimensions))
        try:
            with warnings.catch_warnings(action="ignore", category=FailureWarning):
                result = problem.evaluate(list(space.decode(points)))
            values = np.r_[result.history.values.ravel(), result.history.violations]
            figures = [_rounded(measured(problem, result).values()) for _ in range(MEASURINGS)]
            return _rounded(values), figures
        except Exception as error:
            fault = str(error) if isinstance(error, InputError) else one_line(error)
    raise InputError(f'the problem "{problem.name}" cannot be evaluated: {fault}')


def _rounded(numbers: Iterable[float]) -> list[str]:
    """Few digits, since the last ones differ between processors."""
    return [f"{number:.9g}" for number in numbers]


@cache
def _source_digest(package: str) -> str:
    """A package can be edited and installed again under the same version."""
    module = sys.modules[package]
    files = [
        path for folder in getattr(module, "__path__", ()) for path in Path(folder).rglob("*.py")
    ]
    files = sorted(files) or [Path(str(module.__file__))]
    return digest([hashlib.sha256(path.read_bytes()).hexdigest() for path in files])

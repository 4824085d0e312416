"""Doing the runs that a store lacks."""

import logging
import math
from collections import ChainMap, defaultdict
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from time import monotonic
from typing import Any

from heurika.bench.centre_bias import bias_budget, measure_bias
from heurika.bench.provenance import Subject
from heurika.bench.run import Run, measure_complexity, run_once
from heurika.bench.setup import CENTRE_BIAS, COMPLEXITY, Key, Setup, optimum_tolerance
from heurika.bench.store import Store
from heurika.core.errors import InputError
from heurika.core.parameters import Real
from heurika.running.progress import progress_bar
from heurika.running.workers.evaluation import WorkersHint
from heurika.running.workers.pool import run_jobs


@dataclass
class Runner:
    """Completes in a store the setups whose optimizers and problems it has been given by `add`."""

    store: Store
    assume_same: bool
    workers: int | None
    executor: Any
    progress: bool
    subjects: dict[str, Subject] = field(default_factory=dict)
    hint: WorkersHint = field(default_factory=WorkersHint)

    def add(self, *subjects: Subject) -> None:
        """Give each its id. Edited code is reported or, if assumed the same, keeps its runs."""
        stored = defaultdict(list)
        for key in self.store.stored_keys():
            stored[key.optimizer].append(key)
            stored[key.problem].append(key)
        edits = [each.find(self.store, {} if self.assume_same else stored) for each in subjects]
        self.subjects |= {each.entry.id: each for each in subjects}
        for subject, edited in zip(subjects, edits, strict=True):
            # Two versions of one algorithm may be compared, and then neither replaces the other.
            if not (last := next((old for old in edited if old not in self.subjects), None)):
                continue
            if subject.entry.id in stored:  # assume_same may be meant for other code, so verify
                subject.earlier += [last] * self.assume_same
            elif self.assume_same:
                self.store.copy_results(subject.entry.id, last)
            elif last in stored:
                logging.getLogger("heurika").info(
                    f"{subject.name} has changed ({edited[last][0]}), so its stored runs are not "
                    "used; if it computes the same, add --assume-same"
                )

    def complete(self, setup: Setup) -> int:
        """Do the setup's runs that are not stored, and return how many were reused."""
        places = setup.run_keys()
        keys = [places[at] for at in sorted(places, key=lambda at: at[2])]  # a stop is then fair
        if lacking := self.store.lacking(keys):
            self.store.add_versions(setup.versions)
        reused = len(set(keys)) - len(lacking) + self._reuse_earlier(lacking)
        for key, run in self.store.results(keys).items():
            self._refuse_below_optimum(key, run)
        self._do("runs", self.store.lacking(keys))
        return reused

    def measure_optimizers(self, setup: Setup, in_full: bool) -> None:
        """Their centre bias and complexity.

        The first takes the evaluations spent on one objective of reals, where a centre matters.
        """
        effort, jobs = math.inf if in_full else 0, []
        for entry in setup.problems.values():
            problem = self.subjects[entry.instances[0].id].thing
            if problem.search_space.blocks_of(Real) and problem.objectives == 1:
                effort += setup.runs * entry.budget
        known = self.store.results(setup.bias_keys().values())
        for key in set(setup.bias_keys().values()):
            budget = bias_budget(self.subjects[key.optimizer].thing, effort)
            if budget > (known[key].budget if key in known else 0):  # the longest test is kept
                jobs.append(key._replace(budget=budget))
        self._do(CENTRE_BIAS, jobs)
        self._do("timing", self.store.lacking(setup.timing_keys().values()), alone=True)

    def _reuse_earlier(self, wanted: Iterable[Key]) -> int:
        """Take and count the runs of earlier versions, if one of them comes out the same again."""
        pairs = defaultdict[object, dict[Key, Run]](dict)
        for key in wanted:
            versions = product(*([id, *self.subjects[id].earlier] for id in key[:2]))
            olds = (key._replace(optimizer=one, problem=other) for one, other in versions)
            for old, run in self.store.results(olds).items():
                pairs[key[:2], old[:2]][key] = run
        # The best is repeated, since the tables show its design, which format 1 lacks.
        best = [(min(runs, key=lambda key: runs[key].curve[-1]), runs) for runs in pairs.values()]
        self._do("checking old runs", list(dict(best)))
        again = self.store.results(dict(best))
        same = ChainMap(*(runs for key, runs in best if again[key].reproduces(runs[key])))
        self.store.save(same, replace=False)
        return len(same)

    def _do(self, label: str, keys: list[Key], alone: bool = False) -> None:
        """Do these jobs, ``alone`` if none may slow another, and store each result as it comes."""
        if not keys:
            return
        things = {id: (each.thing, each.noisy) for id, each in self.subjects.items()}
        parallel = all(getattr(thing, "parallel", True) for thing, _ in things.values())
        by_default = self.workers is None and self.executor is None
        workers = (-1 if by_default and parallel else 1) if self.workers is None else self.workers
        where = {} if alone else {"workers": workers, "executor": self.executor}
        could_share = by_default and not parallel and not alone
        answers, since = run_jobs(partial(_job, things), keys, **where), monotonic()
        unseen = dict(self.subjects)
        with closing(answers), progress_bar(label, len(keys), self.progress) as advance:
            try:
                for _, (key, result) in answers:
                    for id in unseen.keys() & key[:2]:
                        unseen.pop(id).save(self.store)
                    self.store.save({key: result})
                    if isinstance(result, Run):
                        self._refuse_below_optimum(key, result)
                    if could_share:
                        self.hint.add(monotonic() - since)
                        since = monotonic()
                    if advance:
                        advance(1)
            finally:
                for subject in self.subjects.values():
                    subject.save(self.store)

    def _refuse_below_optimum(self, key: Key, run: Run) -> None:
        subject, value = self.subjects[key.problem], run.curve[-1]
        if (optimum := subject.thing.optimum) is None or subject.reevaluated:
            return
        if value < optimum - optimum_tolerance(optimum):
            raise InputError(
                f'a run on "{subject.thing.name}" found {value:.10g}, below its stated optimum of '
                f"{optimum:.10g}; correct that, or leave it out (any stored runs still hold)"
            )


def _job(things: Mapping[str, tuple[Any, bool]], key: Key) -> tuple[Key, object]:
    """A result, after its key. ``things`` has each subject by id, with whether it is noisy."""
    optimizer, _ = things[key.optimizer]
    if key.problem == CENTRE_BIAS:
        try:
            return key._replace(budget=0), measure_bias(optimizer, key.seed, key.budget)
        except InputError:  # it may be made for other spaces, such as bits
            return key._replace(budget=0), None
    problem, noisy = things[key.problem.removeprefix(COMPLEXITY)]
    try:
        if key.problem.startswith(COMPLEXITY):
            return key, measure_complexity(optimizer, problem, key.budget)
        return key, run_once(optimizer, problem, key.budget, key.seed, noisy)
    except InputError as error:
        raise InputError(f'on "{problem.name}" with seed {key.seed}: {error}') from error
    except Exception as error:
        error.add_note(f'in "{optimizer.label}" on "{problem.name}" with seed {key.seed}')
        raise

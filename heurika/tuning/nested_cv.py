"""Nested cross-validation: tuners fitted to a whole table, and again without each outer fold."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from inspect import signature
from typing import Any, TypeVar

from heurika.core.errors import InputError, check_options, whole_number
from heurika.core.folds import Fold
from heurika.core.objective import Objective
from heurika.core.result import Result
from heurika.core.surrogate import Surrogate
from heurika.core.transforms import AUTOMATIC, IDENTITY
from heurika.core.wording import stable_repr
from heurika.running.fingerprint import has_own_code
from heurika.running.progress import progress_bar
from heurika.running.search import Interrupted, open_journal, run_search
from heurika.running.workers.pool import all_cores, run_jobs, worker_count
from heurika.tuning.cross_validation import one_thread
from heurika.tuning.dataset import Dataset
from heurika.tuning.groupings import regrouped
from heurika.tuning.held_out import HeldOut
from heurika.tuning.search_space import model_identity, takes_classes
from heurika.tuning.splitting import make_folds, outer_repeats, warn_of_leaks
from heurika.tuning.tuner import Fit, Tuner, allowance

LEAST_ROWS = 8
#: Work of fewer seconds is done before workers have loaded their libraries.
WORTH_WORKERS = 6.0

T = TypeVar("T", bound=Tuner)
#: A tuner, its name in a journal, and the outer fold that it is to predict, if any.
Job = tuple[Tuner, str, Fold | None]

#: The options that `tune`, `compare` and `select` share.
DEFAULTS: dict[str, Any] = {
    "budget": None,
    "cv": None,
    "groups": None,
    "sample_weight": None,
    "metric": None,
    "classes": None,
    "transform": AUTOMATIC,
    "seed": None,
    "batch_size": 1,
    "workers": 1,
    "executor": None,
    "timeout": None,
    "journal": None,
    "assume_same": False,
    "progress": False,
}


class NestedCV:
    """A dataset with its outer folds, on which the ``given`` tuners and others can be compared."""

    def __init__(self, X: Any, dataset: Dataset, options: Any, given: Sequence[Tuner]) -> None:
        self.options, self.given, self.protocol = options, given, "nested"
        self.journal, self.seed = options["journal"], options["seed"]
        self.transform = dataset.kind.transform(options["transform"], dataset.y)
        self.dataset, self.ungrouped, self.grouping = dataset, dataset, None
        if dataset is not X:  # a caller that brings a dataset has settled its groups
            self.dataset, self.grouping = regrouped(dataset)
        #: The outer folds, on which any predictions can be scored.
        self.outer = HeldOut(self.dataset, outer_repeats(self.dataset, self.seed))
        warn_of_leaks(self.outer.repeats[0], self.dataset)

    def prepare(self, tuner: T) -> T:
        """The tuner with its share of the effort, which is the same without outer folds."""
        budget = self.options["budget"]
        budget = None if budget is None else whole_number("budget", budget)
        seconds = allowance(len(self.dataset)) / (1 + len(self.outer.folds))
        if self.transform not in (AUTOMATIC, IDENTITY.name) and not _is_own(tuner):
            raise InputError(
                f"only a surrogate takes a transform; put {tuner.label} in scikit-learn's "
                "TransformedTargetRegressor"
            )
        tuner = replace(tuner, seed=self.seed, transform=self.transform)
        return tuner.sized(self.dataset, budget, seconds)

    def run(self, tuners: Sequence[Tuner], evaluate: bool = True) -> list[list[Fit]]:
        """Each tuner's fit to all rows and then, to ``evaluate`` it, without each outer fold."""
        if self.journal:
            self._claim_journal()
        # Journals know their searches by these names.
        folds: dict[str, Fold | None] = {"all rows": None}
        for repeat, each in enumerate(self.outer.repeats if evaluate else [], start=1):
            folds |= {f"draw {repeat} fold {n}": fold for n, fold in enumerate(each, start=1)}
        jobs = [
            (tuner, f"model {position} {name}" if tuners[1:] else name, fold)
            for position, tuner in enumerate(tuners, start=1)
            for name, fold in folds.items()
        ]
        fits = self._run_jobs(jobs)
        return [fits[first : first + len(folds)] for first in range(0, len(fits), len(folds))]

    def run_holdout(self, tuner: Tuner) -> list[Fit]:
        """Choose by the error on the first fold's test rows, and fit to its training rows."""
        [(train, test)] = folds = make_folds(self.dataset.cv, self.dataset, self.seed)[:1]
        self.protocol, self.dataset = "holdout", replace(self.dataset, cv=folds)
        self.outer = HeldOut(self.dataset, [folds])
        [[chosen]] = self.run([tuner], evaluate=False)
        refitted = Fit.of(chosen.estimator, self.dataset.take(train))
        fit = replace(chosen, estimator=refitted.estimator, fill=refitted.fill)
        return [fit, fit.tested_on(self.dataset.take(test))]

    def _claim_journal(self) -> None:
        """Refuse a journal that is for another table, other models or another metric."""
        each = [model_identity(tuner.estimator, tuner.label) for tuner in self.given]
        names = [name if isinstance(name, str) else stable_repr(name) for name in each]
        purpose = "".join(tuner.purpose for tuner in self.given)
        models = each[0] if len(each) == 1 and not purpose else purpose + ", ".join(names)
        parts = {"table": self.dataset.description(), "model": models}
        self.journal.claim_search("", parts | {"metric": self.dataset.metric.name})

    def _run_jobs(self, jobs: list[Job]) -> list[Fit]:
        tuners = [tuner for tuner, _, _ in jobs]
        workers, executor, timeout = (self.options[o] for o in ("workers", "executor", "timeout"))
        seconds = sum(tuner.seconds for tuner in tuners)
        if workers == "auto":
            worthwhile = executor is None and len(jobs) > 1 and seconds > WORTH_WORKERS
            # The user's own code may not bear running side by side, as when it writes a file.
            alone = not worthwhile or has_own_code(*tuners, self.dataset.metric)
            workers = 1 if alone else all_cores()
        batch_size = whole_number("batch_size", self.options["batch_size"])
        shared = {"seed": self.seed, "journal": self.journal, "batch_size": batch_size}
        # Whole fits are shared out, unless there is one, or each candidate must stay in sight.
        if len(jobs) == 1 or timeout or (executor and self.journal):
            shared |= {"workers": workers, "executor": executor, "timeout": timeout}
            workers, executor = 1, None
        workers = min(worker_count(workers), len(jobs))
        label = ", ".join(dict.fromkeys(tuner.label for tuner in tuners))
        # The bar has no estimate of its own until a worker has ended a fit.
        if executor is None and (planned := seconds / workers) > 10:
            label += f" (about {round(planned, -1):,.0f} s)"
        # Splitters and other libraries' estimators take X as it was given.
        lean = all(map(_is_own, tuners)) and not hasattr(self.dataset.cv, "split")
        dataset = self.dataset.numbers_only() if lean else self.dataset
        fits: dict[int, Fit] = {}
        with progress_bar(label, seconds, self.options["progress"]) as advance:
            here = workers == 1 and executor is None
            work = partial(_fit, dataset, shared, advance if here else None)
            try:
                with closing(run_jobs(work, jobs, workers=workers, executor=executor)) as finished:
                    for position, fit in finished:
                        fits[position] = fit
                        if advance and not here:
                            advance(tuners[position].seconds)
            except KeyboardInterrupt:
                if 0 in fits:  # the search on all rows says more than that of a fold
                    raise Interrupted(next(iter(fits[0].searches.values()))) from None
                raise
        return [fits[position] for position in range(len(jobs))]


@contextmanager
def nested_cv(
    caller: Callable[..., object], X: Any, y: Any, options: dict[str, Any], given: Sequence[Tuner]
) -> Iterator[NestedCV]:
    """Check the data and the options of this ``caller``, and hold the journal."""
    check_options(options, signature(caller).parameters)
    options = DEFAULTS | options
    classes = takes_classes(options["classes"], [tuner.estimator for tuner in given])
    groups, weights, cv = options["groups"], options["sample_weight"], options["cv"]
    dataset = Dataset.of(X, y, LEAST_ROWS, groups, weights, cv, classes, options["metric"])
    with open_journal(options["journal"], options["seed"], options["assume_same"]) as (file, seed):
        yield NestedCV(X, dataset, options | {"journal": file, "seed": seed}, given)


def _is_own(tuner: Tuner) -> bool:
    return isinstance(tuner.estimator, Surrogate)


def _fit(
    dataset: Dataset, shared: dict[str, Any], advance: Callable[[float], None] | None, job: Job
) -> Fit:
    """One job, here or in a worker: a fit to all rows, or one that predicts an outer fold."""
    (tuner, name, fold), counted = job, 0

    def count(candidates: int) -> None:
        nonlocal counted
        candidates = min(candidates, tuner.budget - counted)
        counted += candidates
        if advance:
            advance(tuner.seconds * candidates / tuner.budget)

    def run(objective: Objective, part: str, batch_size: int = 1, **plan: Any) -> Result:
        plan |= shared | {"batch_size": max(batch_size, shared["batch_size"])}
        return run_search(objective, name=f"{name} {part}".strip(), progress=count, **plan)

    with one_thread():
        fit = tuner.fit(dataset if fold is None else dataset.take(fold[0]), run, final=fold is None)
        if fold is not None:
            fit = replace(fit, searches={}).tested_on(dataset.take(fold[1]))
    count(tuner.budget)
    return fit

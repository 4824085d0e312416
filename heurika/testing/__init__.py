"""Conformance checks for plugin authors. The built-in components pass the same ones."""

import copy
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from heurika.core.errors import InputError, whole_number
from heurika.core.space import Space, SpaceLike
from heurika.core.task import Task
from heurika.core.trials import Trials
from heurika.optimizers.operators.halving import Pruner
from heurika.plugins.lookup import OptimizerLike, get_optimizer, get_pruner, get_surrogate
from heurika.testing import optimizer_checks, pruner_checks
from heurika.testing.findings import Finding, Findings, checks_in, run_checks
from heurika.testing.optimizer_checks import LEAST_BUDGET, OptimizerUnderTest
from heurika.testing.progress_checks import checks_for

__all__ = [
    "CheckWarning",
    "Finding",
    "Findings",
    "check_optimizer",
    "check_pruner",
    "check_surrogate",
    "make_task",
]


class CheckWarning(UserWarning):
    """A component works, but has a trait that its users should know of, such as a centre bias.

    To make it fail a test, which a swarm with no bias passes:

    >>> with warnings.catch_warnings(action="error", category=CheckWarning):
    ...     findings = check_optimizer("pso")
    """


def check_optimizer(
    optimizer: OptimizerLike, *, budget: int | None = None, seed: int = 0
) -> Findings:
    """Raise an `AssertionError` that tells how to mend each fault of an optimizer.

    A centre bias is no fault, since it may be the published algorithm's. It is a `CheckWarning`.

    >>> findings = check_optimizer("pso")
    >>> findings[0].check, findings[0].status
    ('keeps to the contract', 'passed')

    Args:
        budget: The most evaluations in a run. By default it follows the optimizer's own.
        seed: Draws the problems and the seeds of the runs.
    """
    __tracebackhide__ = True
    return _raise_on_failure(optimizer_findings(optimizer, budget, seed))


def check_surrogate(surrogate: Any, *, seed: int = 0) -> Findings:
    """Raise an `AssertionError` that tells how to mend each fault of a surrogate.

    >>> {finding.status for finding in check_surrogate("mean")}
    {'passed'}
    """
    __tracebackhide__ = True
    return _raise_on_failure(surrogate_findings(surrogate, seed))


def check_pruner(pruner: str | Pruner) -> Findings:
    """Raise an `AssertionError` that tells how to mend each fault of a pruner.

    >>> {finding.status for finding in check_pruner("halving")}
    {'passed'}
    """
    __tracebackhide__ = True
    return _raise_on_failure(pruner_findings(pruner))


def pruner_findings(pruner: str | Pruner) -> Iterator[Finding]:
    tested = get_pruner(pruner)
    return run_checks(checks_in(pruner_checks), tested, tested)


def optimizer_findings(
    optimizer: OptimizerLike, budget: int | None = None, seed: int = 0
) -> Iterator[Finding]:
    """The finding of each check, as it ends."""
    budget = None if budget is None else whole_number("budget", budget, LEAST_BUDGET)
    tested = OptimizerUnderTest(copy.deepcopy(get_optimizer(optimizer)), budget, seed)
    checks = chain(checks_in(optimizer_checks), checks_for(tested))
    return run_checks(checks, tested, tested.optimizer)


def surrogate_findings(surrogate: Any, seed: int = 0) -> Iterator[Finding]:
    """The finding of each check, as it ends."""
    # These load scikit-learn, which the check of an optimizer need not wait for.
    from heurika.core.surrogate import Surrogate
    from heurika.testing import surrogate_checks

    model = get_surrogate(surrogate)
    if not isinstance(model, Surrogate):
        raise InputError(f"{type(model).__name__} must be a subclass of hk.Surrogate")
    tested = surrogate_checks.SurrogateUnderTest(model, seed)
    return run_checks(checks_in(surrogate_checks), tested, model)


def make_task(space: SpaceLike = ((-1, 1), (-1, 1)), *, budget: int = 100, seed: int = 0) -> Task:
    """The task of a search that has no trials yet, and one objective to minimize.

    >>> task = make_task({"rate": (0, 1), "depth": [2, 4, 8]}, budget=50)
    >>> task.dimensions, task.remaining
    (2, 50)
    """
    return Task(Trials(Space(space), ["minimize"]), budget, np.random.default_rng(seed))


def _raise_on_failure(findings: Iterable[Finding]) -> Findings:
    __tracebackhide__ = True  # pytest then shows the message, and not this code
    found = Findings(findings)
    for finding in found:
        if finding.status == "warning":
            warnings.warn(str(finding), CheckWarning, stacklevel=3)
    if failed := [str(finding) for finding in found if finding.status == "failed"]:
        raise AssertionError("\n".join([f"{len(failed)} check(s) failed", *failed]))
    return found

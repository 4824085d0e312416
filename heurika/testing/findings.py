"""Running checks, so that whatever a component does becomes a finding and harms nothing."""

import io
import pickle
import random
import sysconfig
import traceback
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from inspect import isfunction, signature
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np

from heurika.core.component import describe_error
from heurika.core.display import Displayable
from heurika.core.errors import ContractError

Status: TypeAlias = Literal["passed", "warning", "failed", "skipped"]
T = TypeVar("T")

SEEDING = (
    "draw every random number, and each library's seed, from task.rng; in a surrogate, from "
    "np.random.default_rng(self.random_state), with a default for random_state"
)


@dataclass(frozen=True)
class Finding:
    """The outcome of one check: what was seen and, unless it passed, how to mend it.

    >>> print(Finding("is quiet", "failed", "it printed a line", "use task.log"))
    failed  is quiet
              it printed a line
              mend: use task.log
    """

    check: str
    status: Status
    detail: str = ""
    mend: str = ""

    def __str__(self) -> str:
        lines = [f"{self.status:8}{self.check}", self.detail, self.mend and f"mend: {self.mend}"]
        return "\n          ".join(filter(None, lines))


class Findings(Displayable, list[Finding], page="findings"):
    """The outcome of each check, in order.

    >>> Findings([Finding("is quiet", "passed")]).verdict
    '1 passed, 0 failed, 0 warned'
    """

    @property
    def verdict(self) -> str:
        """How many passed, failed and warned."""
        counts = Counter(finding.status for finding in self)
        return f"{counts['passed']} passed, {counts['failed']} failed, {counts['warning']} warned"


@dataclass
class Fault(Exception):
    """What a check raises."""

    detail: str
    mend: str
    status: Status = "failed"


def prerequisite(check: Callable[[T], None]) -> Callable[[T], None]:
    """Mark a check after whose failure the rest are skipped, as they would fail likewise."""
    check.__dict__["prerequisite"] = True
    return check


def checks_in(module: ModuleType) -> list[Callable[[Any], str | None]]:
    """A module's checks, in the order of its text: its public functions that take ``tested``."""
    public = (each for name, each in vars(module).items() if not name.startswith("_"))
    return [f for f in filter(isfunction, public) if "tested" in signature(f).parameters]


def run_checks(
    checks: Iterable[Callable[[T], str | None]], tested: T, component: object
) -> Iterator[Finding]:
    """Run each check, titled by its name. Then tell of the component's name and side effects."""
    output, files, generators = io.StringIO(), [], set[str]()
    remaining = iter(checks)
    for check in remaining:
        with (
            TemporaryDirectory() as folder,
            chdir(folder),
            redirect_stdout(output),
            redirect_stderr(output),
            global_random_state_kept() as used,
        ):
            finding = _finding(check, tested)
            files += [path.name for path in Path(folder).iterdir()]
        generators |= used
        yield finding
        if finding.status == "failed" and hasattr(check, "prerequisite"):
            yield from (Finding(_title(later), "skipped") for later in remaining)
    cls = type(component)
    is_named = isinstance(vars(cls).get("name"), str)
    faults = [] if is_named else ["has none, or one that is inherited or annotated"]
    mend = f'write name = "..." in the body of {cls.__name__} itself, with no annotation'
    yield _passed_unless(faults, "has its own name", mend)
    faults = [f"uses the global random state of {module}" for module in sorted(generators)]
    yield _passed_unless(faults, "leaves global random state alone", SEEDING)
    faults = [f"printed {line!r:.80}" for line in output.getvalue().strip().splitlines()[:1]]
    faults += [f"wrote the file {name}" for name in files[:1]]
    mend = "print and write nothing; a result holds every trial, and progress=True shows a bar"
    yield _passed_unless(faults, "is quiet", mend)


@contextmanager
def reporting_errors(what: str, mend: str) -> Iterator[None]:
    """Turn an exception in this block into a fault that says what was being tried."""
    try:
        yield
    except Fault:
        raise
    except Exception as error:
        raise Fault(f"{what}: {cause_of(error)}", mend) from error


@contextmanager
def global_random_state_kept() -> Iterator[set[str]]:
    """Put the global generators back. The set then names those that were drawn from or seeded."""

    def states() -> dict[str, Any]:
        return {"np.random": np.random.get_state(), "random": random.getstate()}  # noqa: NPY002

    original, used = states(), set[str]()
    # One draw first, or a component that sets the seed that was last set would leave no trace.
    np.random.random(), random.random()  # noqa: NPY002
    before = {name: pickle.dumps(state) for name, state in states().items()}
    try:
        yield used
    finally:
        used.update(name for name, state in states().items() if pickle.dumps(state) != before[name])
        np.random.set_state(original["np.random"])  # noqa: NPY002
        random.setstate(original["random"])


def _passed_unless(faults: list[str], title: str, mend: str) -> Finding:
    if faults:
        return Finding(title, "failed", "it " + " and ".join(faults), mend)
    return Finding(title, "passed")


def _finding(check: Callable[[T], str | None], tested: T) -> Finding:
    title = _title(check)
    try:
        with warnings.catch_warnings(), np.errstate(all="warn", under="ignore"):
            warnings.simplefilter("ignore")
            warnings.simplefilter("error", RuntimeWarning)
            return Finding(title, "passed", check(tested) or "")
    except Fault as fault:
        return Finding(title, fault.status, fault.detail, fault.mend)
    except Exception as error:
        return Finding(title, "failed", cause_of(error))


def _title(check: Callable[..., object]) -> str:
    return check.__name__.replace("_", " ")


def cause_of(error: Exception) -> str:
    """The error, with the last line that it passed through outside heurika and the libraries."""
    if isinstance(error, ContractError):
        return str(error)
    theirs = (str(Path(__file__).parents[1]), "<", *map(sysconfig.get_path, ("stdlib", "purelib")))
    frames = traceback.extract_tb(error.__traceback__)
    frame = [frames[-1], *(each for each in frames if not each.filename.startswith(theirs))][-1]
    return f"{describe_error(error):.300} ({Path(frame.filename).name}, line {frame.lineno})"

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


def run_checks(checks: Iterable[Callable[[T], str | None]], tested: T) -> Iterator[Finding]:
    """Run each check, titled by its name. What the component prints or writes is noted."""
    output, files = io.StringIO(), []
    remaining = iter(checks)
    for check in remaining:
        with (
            TemporaryDirectory() as folder,
            chdir(folder),
            redirect_stdout(output),
            redirect_stderr(output),
        ):
            finding = _finding(check, tested)
            files += [path.name for path in Path(folder).iterdir()]
        yield finding
        if finding.status == "failed" and hasattr(check, "prerequisite"):
            yield from (Finding(_title(later), "skipped") for later in remaining)
    traces = [f"printed {line!r:.80}" for line in output.getvalue().strip().splitlines()[:1]]
    traces += [f"wrote the file {name}" for name in files[:1]]
    if traces:
        mend = "print and write nothing; a result holds every trial, and progress=True shows a bar"
        yield Finding("is quiet", "failed", "it " + " and ".join(traces), mend)
    else:
        yield Finding("is quiet", "passed")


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
def global_random_state_kept(mend: str) -> Iterator[None]:
    """Raise a fault if this block draws from or seeds a global generator."""

    def states() -> dict[str, bytes]:
        legacy = np.random.get_state()  # noqa: NPY002
        return {"np.random": pickle.dumps(legacy), "random": pickle.dumps(random.getstate())}

    # One draw first, or a component that always sets the same seed would leave no trace.
    np.random.random(), random.random()  # noqa: NPY002
    before = states()
    yield
    for module, state in states().items():
        if state != before[module]:
            raise Fault(f"it uses the global random state of {module}", mend)


def require_own_name(cls: type) -> None:
    if not isinstance(vars(cls).get("name"), str):
        raise Fault(
            f"{cls.__name__} has no name, or one that is inherited or annotated",
            'write name = "..." in the body of the class itself, with no annotation',
        )


def _finding(check: Callable[[T], str | None], tested: T) -> Finding:
    title = _title(check)
    numpy_state, python_state = np.random.get_state(), random.getstate()  # noqa: NPY002
    try:
        with warnings.catch_warnings(), np.errstate(all="warn", under="ignore"):
            warnings.simplefilter("ignore")
            warnings.simplefilter("error", RuntimeWarning)
            return Finding(title, "passed", check(tested) or "")
    except Fault as fault:
        return Finding(title, fault.status, fault.detail, fault.mend)
    except Exception as error:
        return Finding(title, "failed", cause_of(error))
    finally:
        np.random.set_state(numpy_state)  # noqa: NPY002
        random.setstate(python_state)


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

"""The base of optimizers that run another library, and the search as such a library expects it."""

import inspect
import io
import random
import sys
import warnings
from abc import abstractmethod
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, redirect_stdout
from contextvars import ContextVar
from threading import RLock
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import ConfigDict, model_validator

from heurika.core.arrays import Floats
from heurika.core.errors import InputError, one_line, unknown
from heurika.core.losses import LARGEST_EXACT
from heurika.core.optimizer import Optimizer
from heurika.core.outcomes import EQUALITY_TOLERANCE
from heurika.core.task import Search, Task

#: A process has one standard output and one global random state, so libraries take turns.
_LOCK = RLock()
_IN_LIBRARY = ContextVar("in_library", default=False)
#: The penalty for a violation of 1, as a multiple of 1 + |value|.
PRICE = 1e3
#: A narrower range is stretched, since a library's absolute tolerances would take it for a point.
NARROWEST = 1e-2


class Adapter(Optimizer):
    """Any algorithm of a library, by name. Further settings go to the library.

    The library gets global random states of its own, and what it prints or warns of is dropped.

    >>> import heurika as hk
    >>> class Probe:  # stands for a library's class
    ...     def __init__(self, place=0.0):
    ...         self.place = place
    >>> class Library(Adapter):
    ...     requires = ("numpy",)
    ...     algorithms = classmethod(lambda cls: {"Probe": Probe})
    ...     def library_search(self, task, seed):
    ...         yield np.array([[self.chosen(**self.settings).place]])
    >>> hk.minimize(sum, [(0, 4)], optimizer=Library(algorithm="Probe", place=0.5)).value
    3.0
    """

    model_config = ConfigDict(extra="allow")

    takes_replacements = False
    #: The command that installs the library.
    install: ClassVar[str]
    algorithm: str

    @classmethod
    @abstractmethod
    def algorithms(cls) -> Mapping[str, Any]:
        """Import the library, and return what it offers by name."""

    @abstractmethod
    def library_search(self, task: Task, seed: int) -> Search:
        """`search`, for `chosen` with `settings`."""

    def setting_names(self) -> Collection[str]:
        """The settings that the chosen algorithm takes. Libraries tend to ignore any others."""
        signatures = (inspect.signature(cls.__init__) for cls in self.chosen.__mro__[:-1])
        parameters = (each for signature in signatures for each in signature.parameters.values())
        keywords = {each.name for each in parameters if each.kind is not each.VAR_KEYWORD}
        return keywords - {"self", "args", "seed"}

    @property
    def chosen(self) -> Any:
        """The library's own class or factory."""
        return self.algorithms()[self.algorithm]

    @property
    def settings(self) -> dict[str, Any]:
        """What was given for the library."""
        return dict(self.model_extra or {})

    @property
    def title(self) -> str:  # type: ignore[override]
        return f"{self.algorithm} from {self.requires[0]}"

    def search(self, task: Task) -> Search:
        seed = int(task.rng.integers(2**31 - 1))
        isolation = _Isolation(seed)
        search = self.library_search(task, seed)
        losses: Any = None
        try:
            while True:
                with isolation.entered():
                    points = search.send(losses)
                losses = yield _in_cube(points, task.rng)
        except StopIteration:
            return f"{self.title} finished"
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"{self.title} failed: {one_line(error)}") from error
        finally:
            with isolation.entered():
                search.close()
            isolation.close()

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        try:
            with closing(_Isolation(0)) as isolation, isolation.entered():
                offered = self.algorithms()
        except ImportError as error:
            raise InputError(f"{error}; install it with: {self.install}") from None
        if self.algorithm not in offered:
            raise unknown(f"algorithm of {self.requires[0]}", self.algorithm, offered)
        for name in self.settings.keys() - (known := set(self.setting_names())):
            raise unknown("setting", name, sorted(known), f"for {self.title}")
        return self


class _Output:
    """Standard output while a library runs: it drops that one's text, and not other threads'."""

    stream: Any = None

    def __getattr__(self, name: str) -> Any:
        return getattr(io.StringIO() if _IN_LIBRARY.get() else self.stream, name)


_OUTPUT: Any = _Output()  # one for good, since another thread may be in the midst of a print


def _turn() -> AbstractContextManager[object]:
    """A library's thread has its caller's turn: collected garbage may end another search there."""
    return nullcontext() if _IN_LIBRARY.get() else _LOCK


class _Isolation:
    """A library's own global random states, swapped in while its code runs. Close it at the end."""

    def __init__(self, seed: int) -> None:
        with _turn():
            self._found: Any = np.random.get_state()  # noqa: NPY002
        self._numpy: np.random.BitGenerator = np.random.MT19937(seed)
        self._python = random.Random(seed).getstate()

    @contextmanager
    def entered(self) -> Iterator[None]:
        with _turn(), warnings.catch_warnings(action="ignore"):
            if sys.stdout is not _OUTPUT:
                _OUTPUT.stream = sys.stdout
            self._swap()
            token = _IN_LIBRARY.set(True)
            try:
                with redirect_stdout(_OUTPUT):
                    yield
            finally:
                _IN_LIBRARY.reset(token)
                self._swap()

    def close(self) -> None:
        """Put back the spare normal number that a swap drops, unless numpy has drawn since."""
        with _turn():
            now: Any = np.random.get_state()  # noqa: NPY002
            if np.array_equal(now[1], self._found[1]) and now[2] == self._found[2]:
                np.random.set_state(self._found)  # noqa: NPY002

    def _swap(self) -> None:
        numpy, python = self._numpy, self._python
        self._numpy, self._python = np.random.mtrand.get_bit_generator(), random.getstate()
        np.random.mtrand.set_bit_generator(numpy)  # far quicker than copying its state
        random.setstate(python)


def _in_cube(points: Floats, rng: np.random.Generator) -> Floats:
    """Some algorithms overstep their bounds, or divide by zero; a NaN is drawn afresh."""
    lost = np.isnan(points)
    if lost.any():
        points = np.where(lost, rng.uniform(-1, 1, points.shape), points)
    return np.clip(points, -1, 1)


class NativeProblem:
    """A task in the user's own box and values, since libraries expect no cube or loss of 1e125.

    Attributes:
        low, high: The box. A range keeps its own ends, as some algorithms take absolute steps.
        options: For each coordinate that is a choice, the place in the box of each option.

    >>> from heurika.testing import make_task
    >>> problem = NativeProblem(make_task({"T": (300, 900), "gas": ["Ar", "N2"]}))
    >>> problem.high.tolist(), problem.options[1].tolist(), problem.to_cube([750, 0.5]).tolist()
    ([900.0, 1.0], [-0.5, 0.5], [0.5, 0.5])
    """

    def __init__(self, task: Task) -> None:
        self._task = task
        scalars = list(task.space.free.values())
        ends = [(-1, 1) if each.options or each.log else each.extremes() for each in scalars]
        self.low, self.high = np.where(np.diff(ends) < NARROWEST, [-1.0, 1.0], ends).T
        self.options = {
            coordinate: each.locate(np.arange(float(each.size)))
            for coordinate, each in enumerate(scalars)
            if each.options
        }
        self._centre, self._radius = self.low / 2 + self.high / 2, self.high / 2 - self.low / 2
        self._best = self._worst = np.full(task.objectives, np.nan)

    def to_cube(self, x: ArrayLike) -> Floats:
        return np.asarray((np.asarray(x, float) - self._centre) / self._radius)

    def starts(self, count: int) -> Floats | None:
        """A first population if the user gave starting points; else the library draws its own."""
        return self.initial(count) if len(self._task.trials) else None

    def initial(self, count: int) -> Floats:
        """`Task.initial`, in the box."""
        x: Floats = self._centre + self._radius * self._task.initial(count)
        return x.clip(self.low, self.high)

    def outcomes(self) -> tuple[Floats, Floats]:
        """The last batch's values to minimize, a column an objective, and its violations.

        A failure counts as worse than anything so far, in both.
        """
        values, violations = self._last_batch()
        failed = np.isnan(values[:, 0])
        if failed.any():
            violations = np.where(failed, self._task.trials.violations.max(), violations)
        return self._failures_last(values), violations

    def constraints(self) -> Floats:
        """The last batch's signed constraints, met at or below 0. A failure breaks them all."""
        trials, rows = self._task.trials, self._task.last_trials
        equalities = np.abs(trials.equalities) - EQUALITY_TOLERANCE
        known = np.hstack([trials.inequalities, equalities]).clip(-LARGEST_EXACT, LARGEST_EXACT)
        worst = np.fmax.reduce(np.abs(known), initial=EQUALITY_TOLERANCE)
        return np.where(np.isnan(known[rows]), worst, known[rows])

    def penalised(self) -> Floats:
        """The last batch's values with a penalty for violations, for a library that takes none."""
        values, violations = self._last_batch()
        sizes = np.minimum(violations, LARGEST_EXACT)[:, None]
        penalised = values + PRICE * (1 + np.abs(values)) * sizes
        return self._failures_last(np.minimum(penalised, LARGEST_EXACT))

    def _last_batch(self) -> tuple[Floats, Floats]:
        trials, rows = self._task.trials, self._task.last_trials
        values = trials.signed_values[rows].reshape(-1, self._task.objectives)
        return values.clip(-LARGEST_EXACT, LARGEST_EXACT), trials.violations[rows]

    def _failures_last(self, values: Floats) -> Floats:
        self._best = np.fmin(self._best, np.fmin.reduce(values))
        self._worst = np.fmax(self._worst, np.fmax.reduce(values))
        failed = np.isnan(values[:, 0])
        if failed.any():
            behind = self._worst + np.maximum(self._worst - self._best, 1.0)
            values[failed] = behind if np.isfinite(behind).all() else LARGEST_EXACT
        return values

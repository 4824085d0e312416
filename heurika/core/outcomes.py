"""The outcomes of candidates as arrays, read from what a user's function returned."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from heurika.core.arrays import Floats, Indices
from heurika.core.errors import InputError, one_line
from heurika.core.objective import Outcome, Reported
from heurika.core.pruning import Curve

#: An equality is met within this distance of 0, as in the CEC benchmarks.
EQUALITY_TOLERANCE = 1e-4
Kind: TypeAlias = Literal["inequalities", "equalities"]
KINDS: tuple[Kind, ...] = "inequalities", "equalities"

_NUMBERS = {float, int, np.float64}
_UNMASKED = {*_NUMBERS, np.ndarray}
_FLOAT = np.dtype(float)
_RIGHT_FORM = {
    "inequalities": "a number that is at most 0 where it is met: for x[0] >= 2, return 2 - x[0]",
    "equalities": "a number that is 0 where it is met: for x[0] == 2, return x[0] - 2",
}


@dataclass(slots=True)
class Outcomes:
    """A row of values and a total violation a candidate. A failed row is NaN, and has an error.

    Each kind of ``constraints`` that there is has a matrix, with a column for each constraint. What
    only some rows have is kept by row. The value of a pruned row is a stand-in, for optimizers.
    """

    values: Floats
    violations: Floats
    constraints: dict[Kind, Floats] = field(default_factory=dict)
    errors: dict[int, str] = field(default_factory=dict)
    details: dict[int, Any] = field(default_factory=dict)
    curves: dict[int, Curve] = field(default_factory=dict)
    residuals: dict[int, Floats] = field(default_factory=dict)
    #: The first that was raised while these were evaluated.
    exception: BaseException | None = None

    def __len__(self) -> int:
        return len(self.values)

    @classmethod
    def blank(cls, rows: int, objectives: int) -> Self:
        return cls(np.full((rows, objectives), np.nan), np.zeros(rows))

    @classmethod
    def read(cls, answers: Sequence[Any] | Floats, objectives: int) -> Self:
        """From what an objective returned for each candidate: numbers, or an `Outcome`."""
        rows = len(answers)
        numbers = as_numbers(answers)
        if numbers is not None and numbers.size == rows * objectives:
            values = numbers.reshape(rows, objectives)
            if np.count_nonzero(np.isfinite(values)) == values.size:
                return cls(values, np.zeros(rows))
        outcomes = cls.blank(rows, objectives)
        reports = [answer if isinstance(answer, Outcome) else Outcome(answer) for answer in answers]
        for row, report in enumerate(reports):
            outcomes._read_one(row, report)
        outcomes.constrain("inequalities", [report.violations for report in reports])
        outcomes.constrain("equalities", [report.equalities for report in reports])
        return outcomes

    @classmethod
    def told(cls, values: list[Any], objectives: int) -> Self:
        """As `read`, for what a user typed: one that is no number is refused."""
        for value in values:
            if not isinstance(value, Outcome) and as_numbers(value) is None:
                raise InputError(f"expected a number, not {value!r}; or tell it as failed")
        return cls.read(values, objectives)

    def take(self, rows: Indices) -> "Outcomes":
        """The outcomes of these rows."""
        constraints = {kind: matrix[rows] for kind, matrix in self.constraints.items()}
        taken = Outcomes(self.values[rows], self.violations[rows], constraints)
        for own, theirs in zip(self._by_row(), taken._by_row(), strict=True):
            theirs.update((i, own[row]) for i, row in enumerate(rows if own else ()) if row in own)
        return taken

    def put(self, rows: Indices | slice, outcomes: "Outcomes") -> None:
        """Write other outcomes into these rows."""
        self.values[rows], self.violations[rows] = outcomes.values, outcomes.violations
        for kind, given in outcomes.constraints.items():
            own = self.of_kind(kind)
            if (missing := given.shape[1] - own.shape[1]) > 0:
                own = np.pad(own, [(0, 0), (0, missing)], constant_values=np.nan)
            own[rows, : given.shape[1]], self.constraints[kind] = given, own
        if any(notes := outcomes._by_row()):
            places = range(len(self))[rows] if isinstance(rows, slice) else rows.tolist()
            for mine, theirs in zip(self._by_row(), notes, strict=True):
                mine.update((places[row], theirs[row]) for row in sorted(theirs))

    def of_kind(self, kind: Kind) -> Floats:
        """The values of these constraints, of which there may be none."""
        return self.constraints.get(kind, self.values[:, :0])

    def fail(self, row: int, error: str | BaseException) -> None:
        self.values[row], self.violations[row] = np.nan, 0.0
        if isinstance(error, BaseException) and row not in self.errors:
            self.exception, error = self.exception or error, one_line(error)
        self.errors.setdefault(row, str(error))
        self.residuals.pop(row, None)
        for matrix in self.constraints.values():
            matrix[row] = np.nan

    def constrain(self, kind: Kind, answers: Sequence[Any] | Floats) -> None:
        """Take in what a constraint returned for each row, and add to the violations."""
        matrix, errors = constraint_values(kind, answers)
        for row, error in errors.items():
            self.fail(row, error)
        if not matrix.size:
            return
        if self.errors:
            matrix[list(self.errors)] = np.nan
        excess = np.abs(matrix) - EQUALITY_TOLERANCE if kind == "equalities" else matrix
        self.violations += np.fmax(excess, 0).sum(axis=1)
        if (earlier := self.constraints.get(kind)) is not None:
            matrix = np.hstack([earlier, matrix])
            if np.isnan(earlier).any():  # close the gaps, which depend on the other rows
                matrix = np.take_along_axis(matrix, np.isnan(matrix).argsort(stable=True), axis=1)
        self.constraints[kind] = matrix

    def _by_row(self) -> tuple[dict[int, Any], ...]:
        return self.errors, self.details, self.curves, self.residuals

    def _read_one(self, row: int, outcome: Outcome) -> None:
        numbers = as_numbers(outcome.values)
        expected = self.values.shape[1]
        if outcome.residuals is not None:
            if outcome.values is not None or expected > 1:
                raise InputError("residuals stand in place of a value, and for one objective")
            if (residuals := as_numbers(outcome.residuals)) is None or not residuals.size:
                raise InputError(f"residuals are an array of real numbers, not {outcome.residuals}")
            self.residuals[row] = residuals.ravel()
            numbers = np.array(np.vdot(residuals, residuals))
            if len(gaps := np.flatnonzero(np.isnan(residuals))):
                self.fail(row, f"residual {gaps[0]} is NaN; if the data have a gap, leave it out")
        if isinstance(outcome, Reported):
            self.curves[row] = outcome.curve
            if outcome.curve.pruned and outcome.values == np.inf:  # it was only screened
                self.values[row] = np.nan
                return
        if outcome.details is not None:
            self.details[row] = outcome.details
        if outcome.error is not None:
            self.fail(row, outcome.error)
        elif numbers is None:
            message = f"the objective returned {outcome.values!r}, not a number"
            if isinstance(outcome.values, tuple | dict):
                message += "; with constraints, return hk.Outcome(value, violations=[...])"
            self.fail(row, TypeError(message))
        elif not np.isfinite(numbers).all():
            self.fail(row, f"the objective returned {numbers}")
        elif numbers.size != expected:
            raise InputError(
                f"the objective returned {numbers.size} value(s) for one candidate, not "
                f"{expected}; return one number an objective, or set objectives={numbers.size} "
                "or, for a fit, return hk.Outcome(residuals=...)"
            )
        else:
            self.values[row] = numbers.ravel()


def as_numbers(answer: Any) -> Floats | None:
    """A fresh array of floats, NaN where masked; None if the answer holds anything but numbers.

    >>> as_numbers([1, np.ma.masked]).tolist(), as_numbers("1")
    ([1.0, nan], None)
    """
    try:
        array = answer if type(answer) is np.ndarray else np.asarray(_unmasked(answer))
        if array.dtype.kind == "O" and array.ndim == 0:  # a Decimal, a Fraction, a huge int
            return np.array(float(answer))
    except (TypeError, ValueError, OverflowError):
        return None
    return array.astype(float) if array.dtype.kind in "fiub" else None


def constraint_values(
    kind: Kind, answers: Sequence[Any] | Floats
) -> tuple[Floats, dict[int, str | BaseException]]:
    """A row of numbers for each answer of a constraint, filled out with NaN, and the failures."""
    if _holds_truth_value(answers):
        raise InputError(f"a constraint returned True or False; it must return {_RIGHT_FORM[kind]}")
    numbers = as_numbers(answers)
    if numbers is not None and not np.count_nonzero(np.isnan(numbers)):
        return numbers.reshape(len(answers), numbers.size // max(len(answers), 1)), {}
    rows: dict[int, Floats] = {}
    errors: dict[int, str | BaseException] = {}
    for row, answer in enumerate(answers):
        if (numbers := as_numbers(answer)) is not None and not np.isnan(numbers).any():
            rows[row] = numbers.ravel()
        else:
            raised = answer.error if isinstance(answer, Outcome) else None
            errors[row] = f"a constraint returned {answer}" if raised is None else raised
    matrix = np.full((len(answers), max(map(len, rows.values()), default=0)), np.nan)
    for row, numbers in rows.items():
        matrix[row, : len(numbers)] = numbers
    return matrix, errors


def _unmasked(answer: Any) -> Any:
    """numpy reads what lies under a mask as if it were there."""
    if isinstance(answer, (list, tuple)):
        return answer if _UNMASKED.issuperset(map(type, answer)) else list(map(_unmasked, answer))
    return answer.astype(float).filled(np.nan) if hasattr(answer, "filled") else answer


def _holds_truth_value(answer: Any) -> bool:
    """Among other numbers, numpy would turn it into 0 or 1."""
    if type(answer) is np.ndarray and answer.dtype is _FLOAT:
        return False
    if isinstance(answer, (list, tuple)):
        return not _NUMBERS.issuperset(map(type, answer)) and any(map(_holds_truth_value, answer))
    if not hasattr(answer, "__array__"):
        return isinstance(answer, bool)
    array = np.asarray(answer)
    if array.dtype.kind == "O":
        return any(isinstance(entry, bool | np.bool_) for entry in array.flat)
    return array.dtype.kind == "b" and array.size > 0

"""The outcomes of several candidates, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from heurika.core.arrays import Floats, Indices
from heurika.core.errors import InputError, one_line
from heurika.core.objective import Outcome


@dataclass(slots=True)
class Outcomes:
    """A row of values and a total violation a candidate. A failed row is NaN, and has an error."""

    values: Floats
    violations: Floats
    errors: dict[int, str | BaseException] = field(default_factory=dict)
    details: dict[int, Any] = field(default_factory=dict)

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
        for row, answer in enumerate(answers):
            outcomes._read_one(row, answer if isinstance(answer, Outcome) else Outcome(answer))
        return outcomes

    def take(self, rows: Indices) -> Self:
        """The outcomes of these rows."""
        errors, details = (
            {i: notes[row] for i, row in enumerate(rows) if row in notes} if notes else {}
            for notes in (self.errors, self.details)
        )
        return type(self)(self.values[rows], self.violations[rows], errors, details)

    def put(self, rows: Indices, outcomes: "Outcomes") -> None:
        """Write other outcomes into these rows."""
        self.values[rows], self.violations[rows] = outcomes.values, outcomes.violations
        for i, error in outcomes.errors.items():
            self.errors[int(rows[i])] = error
        for i, details in outcomes.details.items():
            self.details[int(rows[i])] = details

    def cause(self, row: int) -> str | None:
        """Why a row failed, in one line; None if it did not."""
        error = self.errors.get(row)
        return one_line(error) if isinstance(error, BaseException) else error

    def fail(self, row: int, error: str | BaseException) -> None:
        self.values[row], self.violations[row] = np.nan, 0.0
        self.errors.setdefault(row, error)

    def constrain(self, row: int, constraints: Any) -> None:
        """Add to a row's violation what these values of constraints exceed 0 by."""
        numbers = as_numbers(constraints)
        if numbers is None or np.isnan(numbers).any():
            self.fail(row, f"a constraint returned {constraints}")
        elif row not in self.errors:
            self.violations[row] += np.maximum(numbers, 0).sum()

    def _read_one(self, row: int, outcome: Outcome) -> None:
        numbers = as_numbers(outcome.values)
        expected = self.values.shape[1]
        if outcome.details is not None:
            self.details[row] = outcome.details
        if outcome.error is not None:
            self.fail(row, outcome.error)
        elif numbers is None:
            self.fail(row, TypeError(f"the objective returned {outcome.values!r}, not a number"))
        elif not np.isfinite(numbers).all():
            self.fail(row, f"the objective returned {numbers}")
        elif numbers.size != expected:
            raise InputError(
                f"the objective returned {numbers.size} value(s) for one candidate, not "
                f"{expected}; return one number an objective, or set objectives={numbers.size}"
            )
        else:
            self.values[row] = numbers.ravel()
            self.constrain(row, outcome.violations)


def as_numbers(answer: Any) -> Floats | None:
    """A fresh array of floats, or None if the answer holds anything but numbers."""
    try:
        array = np.asarray(answer)
        if array.dtype.kind == "O" and array.ndim == 0:  # a Decimal, a Fraction, a huge int
            return np.array(float(answer))
    except (TypeError, ValueError, OverflowError):
        return None
    return array.astype(float) if array.dtype.kind in "fiub" else None

"""Evaluating candidates in this process, so that a failure harms only its own candidate."""

from collections.abc import Iterable, Iterator
from time import perf_counter
from typing import Any

import numpy as np

from heurika.core.arrays import Floats
from heurika.core.constraints import Constraints, Rule, TextConstraint, read_constraints
from heurika.core.errors import InputError
from heurika.core.objective import FunctionObjective, Objective, Outcome, Reported
from heurika.core.outcomes import KINDS, Kind, Outcomes
from heurika.core.pruning import Judge
from heurika.core.space import Space

#: Seconds of finished work that may be held back, so that cheap candidates travel together.
PATIENCE = 0.002


class Evaluator:
    """An objective with its constraints, as a map from codes to outcomes."""

    def __init__(
        self,
        objective: Objective,
        constraints: Constraints = None,
        equalities: Constraints = None,
        vectorized: bool = False,
    ) -> None:
        self.objective, self.space = objective, Space(objective.space)
        #: Those that are to be at most 0, and those that are to be 0. Text says itself which it is.
        self.constraints: dict[Kind, list[Rule]] = {kind: [] for kind in KINDS}
        for kind, given in zip(KINDS, (constraints, equalities), strict=True):
            for each in read_constraints(given, self.space, vectorized):
                self.constraints[getattr(each, "kind", kind)].append(each)
        self._square_sizes: set[int] = set()
        if _is_vectorized(objective):
            self._square_sizes = {self.space.width, len(objective.directions)} - {1}

    def stream(self, codes: Floats, judge: Judge | None = None) -> Iterator[Outcomes]:
        """The outcomes of these candidates, in order, a few at a time as they finish.

        One that has reported is the last of its piece, so that the next can get a new ``judge``.
        """
        if len(codes) in self._square_sizes:
            # A function that mixes up rows and columns would pass unnoticed, so split this batch.
            self._square_sizes = set()
            yield from self.stream(codes[:1])
            codes = codes[1:]
        done = 0
        for answers in self._answers(self.objective, codes, judge):
            outcomes = Outcomes.read(answers, len(self.objective.directions))
            first, done = done, done + len(answers)
            self.constrain(outcomes, codes[first:done])
            yield outcomes

    def constrain(self, outcomes: Outcomes, codes: Floats) -> None:
        """Add to the outcomes of these candidates what the constraints say of them."""
        for kind, constraints in self.constraints.items():
            for constraint in constraints:
                outcomes.constrain(kind, self._all_answers(constraint, codes))

    def _all_answers(self, constraint: Rule, codes: Floats) -> Any:
        if isinstance(constraint, TextConstraint):
            return constraint.margin(codes)
        pieces = list(self._answers(constraint, codes))
        if len(pieces) == 1 and not isinstance(pieces[0], list):
            return pieces[0]
        # It may share training code that reports. Only its value counts, or its failure.
        answers = (answer for piece in pieces for answer in piece)
        return [a.values if type(a) is Reported and a.error is None else a for a in answers]

    def _answers(self, objective: Any, codes: Floats, judge: Judge | None = None) -> Iterator[Any]:
        """What the objective says of each candidate, in pieces."""
        done = 0
        decode = self.space.arrays if _is_vectorized(objective) else self.space.candidates
        try:
            judged = {"judge": judge} if isinstance(objective, FunctionObjective) else {}
            for piece in _pieces(objective.evaluate(decode(codes), **judged)):
                done += len(piece)
                if done > len(codes):
                    break
                yield piece
        except Exception as error:
            if len(codes) == 1 and not done:
                yield [Outcome(error=error)]
                return
            for row in range(done, len(codes)):  # find out whose fault it was
                yield from self._answers(objective, codes[row : row + 1])
            return
        if done != len(codes):
            whose = "the objective" if objective is self.objective else "a constraint"
            raise InputError(
                f"{whose} gave {done} answer(s) for {len(codes)} candidate(s); "
                "it must return one value, or one row of values, for each"
            )


def _is_vectorized(objective: Objective) -> bool:
    return isinstance(objective, FunctionObjective) and objective.vectorized


def _pieces(answers: Any) -> Iterable[Any]:
    """Answers that are all there as one piece, and those that trickle in as they come."""
    if hasattr(answers, "__next__"):
        return _as_they_come(answers)
    listed = isinstance(answers, (list, tuple)) or (type(answers) is np.ndarray and answers.ndim)
    piece = answers if listed else np.atleast_1d(answers)
    return [piece] if len(piece) else []


def _as_they_come(answers: Iterator[Any]) -> Iterator[list[Any]]:
    held, due, buffers = [], perf_counter() + PATIENCE, {np.ndarray, list}
    try:
        for answer in answers:
            # An array or a list may be a buffer that the function is about to use again.
            held.append(answer.copy() if type(answer) in buffers else answer)
            if perf_counter() > due or type(answer) is Reported:
                ready, held = held, []
                yield ready
                due = perf_counter() + PATIENCE
    except (Exception, KeyboardInterrupt):
        if held:
            yield held
        raise
    if held:
        yield held

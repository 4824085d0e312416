"""Constraints on the candidates of a space, given as text or as functions."""

import re
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeAlias

import numpy as np

from heurika.core.arrays import Floats
from heurika.core.expressions import Constraint
from heurika.core.objective import FunctionObjective
from heurika.core.outcomes import constraint_values
from heurika.core.parameters.vector import BIT
from heurika.core.space import Space

ConstraintLike: TypeAlias = str | Callable[..., Any]
Constraints: TypeAlias = ConstraintLike | Iterable[ConstraintLike] | None


class TextConstraint:
    """One comparison or rule about a space's parameters. One on an inactive parameter is met."""

    def __init__(self, text: str, rule: Constraint, space: Space) -> None:
        #: The text as the user wrote it, of which ``rule`` may be a part.
        self.text, self._rule, self._space = text, rule, space
        self.kind = "inequalities" if rule.residual is None else "equalities"

    def margin(self, codes: Floats) -> Floats:
        """What a function would return: at most 0 where it is met or, for an equation, 0."""
        return self._apply(self._rule.margin, codes)

    def violation(self, codes: Floats) -> Floats:
        return self._apply(self._rule.violation, codes)

    def _apply(self, measure: Callable[[dict[Hashable, Any]], Floats], codes: Floats) -> Floats:
        columns: dict[Hashable, Any] = {}
        inactive = np.zeros(len(codes), bool)
        for at, (name, part) in enumerate(self._space.parts.items()):
            if name in self._rule.columns:
                inactive |= np.isnan(codes[:, at])
                columns[name] = np.nan_to_num(codes[:, at])
                if part.options:
                    options = np.fromiter(part.options, object)
                    columns[name] = options[columns[name].astype(int)]
        return np.where(inactive, 0.0, measure(columns))


Rule: TypeAlias = TextConstraint | FunctionObjective


def read_constraints(given: Constraints, space: Space, vectorized: bool = False) -> list[Rule]:
    """Each function, and each comparison of each text. In text, ``x[0]`` is the first of bounds.

    >>> rules = read_constraints("1 <= x[0] + x[1] <= 4", Space([(0, 9)] * 2))
    >>> [rule.margin(np.array([[2.0, 3.0]])).item() for rule in rules]
    [-4.0, 1.0]
    """
    found: list[Rule] = []
    for each in [given] if callable(given) or isinstance(given, str) else given or ():
        if isinstance(each, str):
            found += [TextConstraint(each, part, space) for part in _parsed(each, space).parts()]
        else:
            found.append(FunctionObjective(each, space, vectorized=vectorized))
    return found


class KnownConstraints:
    """Constraints that cost nothing to compute, so that no trial need be spent on learning them.

    >>> known = KnownConstraints(Space({"x": (0, 10)}), ["x <= 8", lambda x: 2 - x])
    >>> (known.violation(np.array([[-1.0], [0.0], [1.0]])) == 0).tolist()
    [False, True, False]
    """

    def __init__(self, space: Space, given: Constraints) -> None:
        self._space = space
        self.given = [given] if callable(given) or isinstance(given, str) else list(given or ())
        self._each = read_constraints(self.given, space)
        #: What a message or a journal calls each row of `violations`.
        self.names = [
            each.text if isinstance(each, TextConstraint) else function_name(each.function)
            for each in self._each
        ]

    def violations(self, points: Floats) -> Floats:
        """A row a constraint and a column a point; 0 where it is met."""
        codes = self._space.resolve(points)
        return np.array([self._violation(each, codes) for each in self._each])

    def violation(self, points: Floats) -> Floats:
        return np.asarray(self.violations(points).sum(axis=0))

    def equations(self) -> list[Callable[[Floats], Floats]]:
        """For each equation, its left side less its right at some points."""
        return [
            lambda points, each=each: each.margin(self._space.resolve(points))  # type: ignore[misc]
            for each in self._each
            if isinstance(each, TextConstraint) and each.kind == "equalities"
        ]

    def _violation(self, each: Rule, codes: Floats) -> Floats:
        if isinstance(each, TextConstraint):
            return each.violation(codes)
        answers = list(each.evaluate(self._space.candidates(codes)))
        margins, errors = constraint_values("inequalities", answers)
        if len(errors) == len(codes) > 100 and isinstance(errors[0], BaseException):
            raise errors[0]  # it is more likely wrong than undefined everywhere
        violation: Floats = np.fmax(margins, 0).sum(axis=1)
        violation[list(errors)] = 1.0  # as for text, where it is undefined it is not met
        return violation


def function_name(function: object) -> str:
    return f"the function {getattr(function, '__name__', type(function).__name__)}"


def _parsed(text: str, space: Space) -> Constraint:
    as_words = re.search("true|false", text, re.IGNORECASE)  # else bits are 0 and 1, and add up
    vocabulary: Any = {
        name: None if part.numeric or (part == BIT and not as_words) else part.options
        for name, part in space.parts.items()
    }
    if not any(re.search(r"\w\[\d", str(each)) for each in vocabulary.items()):
        # w[0] is the part w_0, and x[0] is x0, unless a name or an option is spelt like that.
        text = re.sub(r"(?<=\w)(?<!\bin)\[ *(\d+) *\]", r"\1", text)
    return Constraint(text, vocabulary)

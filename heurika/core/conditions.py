"""Which parameters are active, given the values of the others."""

import math
from collections import Counter
from collections.abc import Mapping

import numpy as np

from heurika.core.arrays import Floats, Mask
from heurika.core.errors import InputError, unknown
from heurika.core.parameters import Choice, Parameter, Real


class Conditions:
    """The ``when`` clauses of a space, by column.

    ``needs[child][parent]`` holds the parent's codes for which the child is active, and ``order``
    lists every column after its parents.
    """

    def __init__(self, parameters: Mapping[str, Parameter]) -> None:
        columns = {name: column for column, name in enumerate(parameters)}
        self.needs: dict[int, dict[int, list[float]]] = {}
        for name, parameter in parameters.items():
            for parent, wanted in (parameter.when or {}).items():
                if parent not in parameters:
                    raise unknown("parameter", parent, parameters, f'in the condition of "{name}"')
                codes = _wanted_codes(name, parent, parameters[parent], wanted)
                self.needs.setdefault(columns[name], {})[columns[parent]] = codes
        self.order = self._parents_first(len(columns))
        if len(self.order) < len(columns):
            circular = [name for name in columns if columns[name] not in self.order]
            raise InputError(f"the conditions of {', '.join(circular)} depend on each other")

    def active(self, column: int, codes: Floats) -> Mask:
        """The rows in which a parameter is active, once its parents' columns are settled."""
        active = np.ones(len(codes), bool)
        for parent, wanted in self.needs.get(column, {}).items():
            active &= (codes[:, parent, None] == wanted).any(axis=1)
        return active

    def blank_inactive(self, codes: Floats) -> None:
        """Write NaN over the codes of inactive parameters."""
        if self.needs:
            for column in filter(self.needs.__contains__, self.order):
                codes[~self.active(column, codes), column] = np.nan

    def count(self, sizes: Mapping[int, float]) -> float:
        """The number of distinct candidates, if each column takes so many values."""
        if math.inf in sizes.values():
            return math.inf
        ways: Counter[frozenset[int]] = Counter({frozenset(): 1})  # by the columns switched off
        for column in self.order:
            children = self._children(column)
            named = {code for child in children for code in self.needs[child][column]}
            effects = Counter({frozenset(children): int(sizes[column]) - len(named)})
            effects.update(
                frozenset(child for child in children if code not in self.needs[child][column])
                for code in named
            )
            before, ways = ways, Counter()
            for off, number in before.items():
                cases = {frozenset(children): 1} if column in off else +effects
                for effect, values in cases.items():
                    ways[(off | effect) - {column}] += number * values
        return ways.total()

    def _children(self, column: int) -> list[int]:
        return [child for child, parents in self.needs.items() if column in parents]

    def _parents_first(self, width: int) -> list[int]:
        # Depth first, so that `count` has few parents to remember at any time.
        placed: dict[int, None] = {}
        waiting = list(reversed(range(width)))
        while waiting:
            column = waiting.pop()
            if column not in placed and self.needs.get(column, {}).keys() <= placed.keys():
                placed[column] = None
                waiting += self._children(column)
        return list(placed)


def _wanted_codes(name: str, parent: str, parameter: Parameter, wanted: object) -> list[float]:
    if isinstance(parameter, Real):
        raise InputError(f'"{name}" depends on the real "{parent}"; use a Choice or an Integer')
    options = parameter.options if isinstance(parameter, Choice) else ()
    several = isinstance(wanted, list | tuple | set | range) and wanted not in options
    try:
        return [parameter.code(value) for value in (wanted if several else [wanted])]  # type: ignore[attr-defined]
    except InputError as error:
        raise InputError(f'in the condition of "{name}" on "{parent}": {error}') from None

"""Which parameters are active, given the values of the others."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from heurika.core.arrays import Floats, Mask
from heurika.core.block import Block
from heurika.core.errors import InputError, unknown
from heurika.core.parameters import Parameter, Scalar


class Conditions:
    """The ``when`` clauses of a space, by the positions of its parameters.

    ``needs[child][parent]`` holds the parent's codes for which the child is active, and ``order``
    lists every position after its parents.
    """

    def __init__(self, blocks: Sequence[Block]) -> None:
        self._blocks = blocks
        positions = {block.name: position for position, block in enumerate(blocks)}
        self.needs: dict[int, dict[int, list[float]]] = {}
        for name, parameter, _, _ in blocks:
            when = parameter.when or {}
            if not isinstance(when, Mapping):
                raise InputError(
                    f'the condition of "{name}" is a dict, as in when={{"kernel": "linear"}}, '
                    f"not {when!r}"
                )
            for parent, wanted in when.items():
                if parent not in positions:
                    raise unknown("parameter", parent, positions, f'in the condition of "{name}"')
                codes = _wanted_codes(name, parent, blocks[positions[parent]].parameter, wanted)
                self.needs.setdefault(positions[name], {})[positions[parent]] = codes
        self.order = self._parents_first(len(positions))
        if len(self.order) < len(positions):
            circular = [name for name in positions if positions[name] not in self.order]
            raise InputError(f"the conditions of {', '.join(circular)} depend on each other")

    def active(self, position: int, codes: Floats) -> Mask:
        """The rows in which a parameter is active, once its parents' codes are settled."""
        active = np.ones(len(codes), bool)
        for parent, wanted in self.needs.get(position, {}).items():
            active &= (codes[:, self._blocks[parent].columns] == wanted).any(axis=1)
        return active

    def blank_inactive(self, codes: Floats) -> None:
        """Write NaN over the codes of inactive parameters."""
        if self.needs:
            for position in filter(self.needs.__contains__, self.order):
                codes[~self.active(position, codes), self._blocks[position].columns] = np.nan

    def count(self, sizes: Sequence[float]) -> float:
        """The number of distinct candidates, if each parameter takes so many values."""
        if math.inf in sizes:
            return math.inf
        ways: Counter[frozenset[int]] = Counter({frozenset(): 1})  # by what is switched off
        for position in self.order:
            children = self._children(position)
            named = {code for child in children for code in self.needs[child][position]}
            effects = Counter({frozenset(children): int(sizes[position]) - len(named)})
            effects.update(
                frozenset(child for child in children if code not in self.needs[child][position])
                for code in named
            )
            before, ways = ways, Counter()
            for off, number in before.items():
                cases = {frozenset(children): 1} if position in off else +effects
                for effect, values in cases.items():
                    ways[(off | effect) - {position}] += number * values
        return ways.total()

    def _children(self, position: int) -> list[int]:
        return [child for child, parents in self.needs.items() if position in parents]

    def _parents_first(self, length: int) -> list[int]:
        # Depth first, so that `count` has few parents to remember at any time.
        placed: dict[int, None] = {}
        waiting = list(reversed(range(length)))
        while waiting:
            position = waiting.pop()
            if position not in placed and self.needs.get(position, {}).keys() <= placed.keys():
                placed[position] = None
                waiting += self._children(position)
        return list(placed)


def _wanted_codes(name: str, parent: str, parameter: Parameter, wanted: object) -> list[float]:
    if not isinstance(parameter, Scalar) or parameter.size == math.inf:
        kind = type(parameter).__name__.lower()
        raise InputError(f'"{name}" depends on the {kind} "{parent}"; use a Choice or an Integer')
    several = isinstance(wanted, list | tuple | set | range) and wanted not in parameter.options
    try:
        return [parameter.code(value) for value in (wanted if several else [wanted])]  # type: ignore[attr-defined]
    except InputError as error:
        raise InputError(f'in the condition of "{name}" on "{parent}": {error}') from None

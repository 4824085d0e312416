"""The space of a search, and its map from points in the cube to candidates."""

import math
import numbers
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from heurika.core.arrays import Floats, Mask
from heurika.core.errors import InputError, unknown
from heurika.core.parameters import Choice, Parameter, Range, Real, Scalar
from heurika.core.parameters.ranges import centre_and_radius
from heurika.core.parameters.vector import Vector

Params: TypeAlias = dict[str, Any]

MAX_PARAMETERS = 100_000
#: The name of a parameter that is a whole space by itself.
BARE = "x"


class Block(NamedTuple):
    """A parameter, with its ``coordinates`` in a point and its ``columns`` among the codes.

    An optimizer with moves of its own reads values from points through it, and writes them back.

    >>> from heurika.core.parameters import Permutation
    >>> import heurika as hk
    >>> space = hk.Space({"speed": (0, 1), "tour": Permutation(3)})
    >>> [tour], points = space.blocks_of(Permutation), np.array([[0, 0.4, 0.9, -0.1]])
    >>> tour.read(points).tolist()
    [[2, 0, 1]]
    >>> tour.write(points, [[1, 0, 2]])
    >>> space.decode(points)
    [{'speed': 0.5, 'tour': array([1, 0, 2])}]
    """

    name: str
    parameter: Parameter
    coordinates: slice
    columns: slice

    def read(self, points: Floats) -> NDArray[Any]:
        """Its codes, a row a point: positions of items, bools, or the parts of a mixture."""
        codes = self.parameter.resolve(points[:, self.coordinates])
        return codes.astype(self.parameter.dtype, copy=False)

    def write(self, points: Floats, codes: ArrayLike) -> None:
        """Change its coordinates in these points, so that they `read` as these codes."""
        points[:, self.coordinates] = self.parameter.locate(np.asarray(codes, float))


class Space:
    """Parameters by name, or a list of bounds for a function of one array.

    In a mapping, a ``(low, high)`` tuple is a `Real`, a list is a `Choice`, and any other value is
    a constant. Constants take no dimension of the cube. A `Permutation`, `Binary` or `Mixture` is
    also a space by itself, for a function of that one value.

    >>> space = Space({"rate": (0, 10), "depth": [2, 4], "verbose": False})
    >>> space.dimensions
    2
    >>> space.decode(np.array([[0.0, 1.0]]))
    [{'rate': 5.0, 'depth': 4, 'verbose': False}]
    """

    def __init__(self, parameters: "SpaceLike") -> None:
        self.named: bool = getattr(parameters, "named", isinstance(parameters, Mapping))
        self.parameters: dict[str, Parameter] = _parameters(parameters)
        #: The parameters side by side. A constant takes no coordinate.
        self.blocks: list[Block] = []
        self.dimensions = self.width = 0  # the coordinates of a point, and the codes of a candidate
        for name, each in self.parameters.items():
            coordinates = slice(self.dimensions, self.dimensions + len(each.axes) * (each.size > 1))
            columns = slice(self.width, self.width + len(each.parts))
            self.blocks.append(Block(name, each, coordinates, columns))
            self.dimensions, self.width = coordinates.stop, columns.stop
        self.conditions = Conditions(self.blocks)
        #: The blocks that are not constants.
        self.varying = [block for block in self.blocks if block.parameter.size > 1]
        #: What each coordinate of a point is, taken alone, by a column among the codes.
        self.free = {
            column: axis
            for block in self.varying
            for column, axis in enumerate(block.parameter.axes, block.columns.start)
        }
        self._constants = np.zeros((1, self.width))
        for _, parameter, _, columns in self.blocks:
            if parameter.size == 1:
                self._constants[:, columns] = parameter.resolve(np.zeros((1, len(parameter.axes))))
        listed = list(self.parameters.values())
        self._box = _box(listed)
        self._bare = (
            listed[0] if listed and not self.named and isinstance(listed[0], Vector) else None
        )

    def __repr__(self) -> str:
        return (
            f"Space({self.parameters if self.named else self._bare or [*self.parameters.values()]})"
        )

    @cached_property
    def size(self) -> float:
        """The number of distinct candidates; infinite if a real parameter varies."""
        return self.conditions.count([each.size for each in self.parameters.values()])

    @cached_property
    def parts(self) -> dict[str, Scalar]:
        """What each column of codes holds, by its heading in a table."""
        own = [(block, block.parameter.headings(block.name)) for block in self.blocks]
        uses = Counter(heading for _, headings in own for heading in headings)
        parts: dict[str, Scalar] = {}
        for (name, parameter, _, _), headings in own:
            clash = headings != [name] and any(uses[heading] > 1 for heading in headings)
            for heading, part in zip(headings, parameter.parts, strict=True):
                while clash and (heading in uses or heading in parts):
                    heading = f"{name}_{heading}"
                parts[heading] = part
        return parts

    def blocks_of(self, kind: type[Parameter]) -> list[Block]:
        """The parameters of this kind that vary, each with its place in a point."""
        return [block for block in self.varying if isinstance(block.parameter, kind)]

    def decode(self, points: Floats) -> Any:
        """The candidates at these points: a list of dicts, or for bounds a matrix."""
        return self.candidates(self.resolve(np.atleast_2d(points)))

    def encode(self, candidates: Iterable[Any]) -> Floats:
        """The points of these candidates."""
        return self.locate(self.codes(candidates))

    def resolve(self, points: Floats) -> Floats:
        """Points to codes: a row a candidate and a column a part, NaN where it is inactive."""
        if self._box is not None:
            centre, radius, low, high = self._box
            codes: Floats = points * radius
            codes += centre
            np.maximum(codes, low, out=codes)
            np.minimum(codes, high, out=codes)
            return codes
        codes = self._constants.repeat(len(points), axis=0)
        for _, parameter, coordinates, columns in self.varying:
            codes[:, columns] = parameter.resolve(points[:, coordinates])
        self.conditions.blank_inactive(codes)
        return codes

    def locate(self, codes: Floats) -> Floats:
        """Codes to points. Integers and choices lie mid-bin, and inactive parameters at 0."""
        points = np.zeros((len(codes), self.dimensions))
        for _, parameter, coordinates, columns in self.varying:
            active = ~np.isnan(codes[:, columns.start])
            points[active, coordinates] = parameter.locate(codes[active, columns])
        return points

    def candidates(self, codes: Floats) -> Any:
        """Codes to fresh candidates, which the receiver is free to change."""
        if not self.named:
            return self._bare.values(codes) if self._bare else codes.copy()
        candidates: list[Params] = [{} for _ in range(len(codes))]
        for name, parameter, _, columns in self.blocks:
            own, holders = codes[:, columns], candidates
            if parameter.when:
                active = np.flatnonzero(own[:, 0] == own[:, 0])
                own, holders = own[active], [candidates[row] for row in active]
            for candidate, value in zip(holders, parameter.values(own), strict=True):
                candidate[name] = value
        return candidates

    def arrays(self, codes: Floats) -> Any:
        """Codes to what a vectorized function takes: a matrix, or an array for each name."""
        if not self.named:
            return self._bare.array(codes) if self._bare else codes.copy()
        return {name: each.array(codes[:, columns]) for name, each, _, columns in self.blocks}

    def codes(self, candidates: Iterable[Any], strict: bool = True) -> Floats:
        """Candidates to codes, exactly. A candidate that is not in the space is refused.

        Unless ``strict``, numbers may miss their range, step or total, as measured ones do.
        """
        given = [self._by_name(candidate) for candidate in candidates]
        codes = np.full((len(given), self.width), np.nan)
        for position in self.conditions.order if given else ():
            name, parameter, _, columns = self.blocks[position]
            for row in np.flatnonzero(self.conditions.active(position, codes)):
                if name in given[row]:
                    try:
                        codes[row, columns] = parameter.code(given[row][name], strict)
                    except InputError as error:
                        raise InputError(f'parameter "{name}": {error}') from None
                elif parameter.size == 1:
                    codes[row, columns] = self._constants[0, columns]
                else:
                    raise InputError(f'the candidate {given[row]} lacks the parameter "{name}"')
        return codes

    def flatten(self, candidate: Any) -> Params:
        """A candidate as a row of a table: the value of each of its `parts`."""
        given, headings = self._by_name(candidate), list(self.parts)
        return {
            heading: cell
            for name, parameter, _, columns in self.blocks
            if name in given
            for heading, cell in zip(headings[columns], parameter.split(given[name]), strict=True)
        }

    def unflatten(self, row: Mapping[str, Any]) -> Params:
        """The parameters, by name, of which a row of a table has parts. It may lack fixed ones."""
        candidate, parts = {}, list(self.parts.items())
        for name, parameter, _, columns in self.blocks:
            if any(heading in row for heading, _ in parts[columns]):
                for heading, part in parts[columns]:
                    if heading not in row and part.size > 1:
                        raise InputError(f'parameter "{name}" lacks its part "{heading}"')
                cells = [row[h] if h in row else part.extremes()[0] for h, part in parts[columns]]
                candidate[name] = parameter.join(cells)
        return candidate

    def _by_name(self, candidate: Any) -> Mapping[str, Any]:
        if self._bare and not (isinstance(candidate, Mapping) and list(candidate) == [BARE]):
            return {BARE: candidate}
        if isinstance(candidate, Mapping):
            for name in candidate.keys() - self.parameters.keys():
                raise unknown("parameter", name, self.parameters)
            return candidate
        if self.named or np.shape(candidate) != (len(self.parameters),):
            form = "a dict of parameters" if self.named else f"{len(self.parameters)} numbers"
            raise InputError(f"expected a list of candidates, each {form}, but found {candidate!r}")
        return dict(zip(self.parameters, candidate, strict=True))


SpaceLike: TypeAlias = Space | Mapping[str, Any] | Sequence[Any] | Floats | Vector


def _parameters(given: SpaceLike) -> dict[str, Parameter]:
    if isinstance(given, Space):
        return given.parameters
    if isinstance(given, Vector) and not given.when:
        return {BARE: given}
    if not isinstance(given, Mapping | Sequence | np.ndarray):
        raise InputError(
            f"a space is a list of (low, high) bounds or a dict of parameters, not {given!r}"
        )
    if len(given) > MAX_PARAMETERS:
        raise InputError(f"a space has at most {MAX_PARAMETERS:,} parameters, not {len(given):,}")
    if isinstance(given, Mapping):
        return {name: _named_parameter(entry) for name, entry in given.items()}
    return {f"x{position}": _bounds(entry) for position, entry in enumerate(given)}


def _named_parameter(entry: Any) -> Parameter:
    if isinstance(entry, Parameter):
        return entry
    if isinstance(entry, tuple) and _is_pair(entry):
        return Real(*entry)
    return Choice(entry if isinstance(entry, list | tuple | range | np.ndarray) else [entry])


def _bounds(entry: Any) -> Parameter:
    if isinstance(entry, Range) and not entry.when:
        return entry
    if isinstance(entry, Sequence | np.ndarray) and _is_pair(entry):
        return Real(float(entry[0]), float(entry[1]))
    raise InputError(
        f"a list of bounds holds (low, high) pairs, as in [(-5, 5)] * 3, not {entry!r}; "
        "other kinds, and conditions, need a dict of parameters"
    )


def _is_pair(entry: Any) -> bool:
    return len(entry) == 2 and all(
        isinstance(end, numbers.Real) and not isinstance(end, bool) for end in entry
    )


def _box(parameters: list[Parameter]) -> tuple[Floats, ...] | None:
    """Centres, radii and ends, if all are plain reals and so resolve in one array operation."""
    plain = [p for p in parameters if isinstance(p, Real) and not p.log and p.size == np.inf]
    if not plain or len(plain) < len(parameters):
        return None
    rows = [(*centre_and_radius(p.low, p.high), p.low, p.high) for p in plain]
    # numpy is several times faster with one number for all than with a short row of them
    return tuple(np.array(rows[0] if len(set(rows)) == 1 else rows, float).T.copy())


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

"""Problems whose answer is an ordering or a string of bits: drawn from a seed, or read from files.

A gain has its sign changed, so that lower is better.
"""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from heurika.bench.problem import Problem
from heurika.bench.suites import batch_problem, files_in, naming
from heurika.core.arrays import Floats, Indices, Mask
from heurika.core.errors import InputError, one_of, whole_number
from heurika.core.parameters import Binary, Permutation

MOST_ITEMS, MOST_BITS = 2000, 10_000
BUDGET_PER_BIT = 100
#: The machines of a flow shop, the other bits on which each bit of a landscape depends, and the
#: edges of a graph for each vertex.
MACHINES, K, EDGES_PER_VERTEX = 10, 4, 5
#: A knapsack's optimum is worked out if its items times its capacity are no more than this.
LARGEST_TABLE = 3e8

#: The distances from some cities to others.
Legs: TypeAlias = Callable[[Indices, Indices], Floats]

WEIGHT_TYPES = ["EXPLICIT", "GEO", "ATT", "CEIL_2D"]
WEIGHT_TYPES += [f"{norm}_{n}D" for norm in ("EUC", "MAN", "MAX") for n in (2, 3)]
WEIGHT_FORMATS = ["FULL_MATRIX"] + [
    f"{side}{diagonal}_{way}"
    for side in ("UPPER", "LOWER")
    for diagonal in ("", "_DIAG")
    for way in ("ROW", "COL")
]
#: As TSPLIB defines them.
PI, EARTH_RADIUS = 3.141592, 6378.388


def orderings(
    dimensions: int | None = None, instance: int = 1, file: str | None = None
) -> list[Problem]:
    """A random tour, assignment and flow shop of so many items; or the problems of a file.

    >>> [problem.name for problem in orderings(12)]
    ['tour', 'assignment', 'flow-shop']

    Args:
        dimensions: By default 30.
        file: In the format of TSPLIB, of QAPLIB or of Taillard's flow shops; or a folder of them.
    """
    if file is not None:
        return _read(file, dimensions, instance, (".tsp", ".atsp", ".dat", ".fsp"), _parse_ordering)
    n = whole_number("dimensions", 30 if dimensions is None else dimensions, 2, MOST_ITEMS)
    rng = np.random.default_rng([n, whole_number("instance", instance)])
    legs = partial(tsplib_distances, "EUC", rng.uniform(0, 1000, (n, 2)))
    flows, distances = (half + half.T for half in np.triu(rng.integers(100, size=(2, n, n)), 1))
    objectives = {
        "tour": partial(tour_lengths, legs),
        "assignment": partial(assignment_costs, flows, distances),
        "flow-shop": partial(makespans, rng.integers(1, 100, (MACHINES, n)).astype(float)),
    }
    return [batch_problem(*each, Permutation(n), instance=instance) for each in objectives.items()]


def bits(
    dimensions: int | None = None, instance: int = 1, file: str | None = None
) -> list[Problem]:
    """A random knapsack, NK landscape and maximum cut of so many bits; or the problem of a file.

    >>> [problem.name for problem in bits(20)]
    ['knapsack', 'nk-landscape', 'max-cut']

    Args:
        dimensions: By default 200.
        file: A graph as in Gset: the numbers of vertices and edges, then two vertices, from 1, and
            a weight on each line. Or a knapsack: the number of items and the capacity, then a
            profit and a weight on each line. Or a folder of them.
    """
    if file is not None:  # the graphs of Gset have no suffix
        return _read(file, dimensions, instance, ("", ".txt", ".mc", ".kp"), _parse_bits)
    n = whole_number("dimensions", 200 if dimensions is None else dimensions, 2, MOST_BITS)
    rng = np.random.default_rng([n, whole_number("instance", instance)])
    weights = rng.integers(1, 1001, n).astype(float)
    profits = np.maximum(weights + rng.integers(-100, 101, n), 1)  # "weakly correlated"
    others = [rng.choice(n - 1, min(K, n - 1), replace=False) + 1 for _ in range(n)]
    links = (np.arange(n)[:, None] + np.c_[np.zeros(n, int), others]) % n
    landscape = partial(nk_fitness, links, -rng.random((n, 2 ** links.shape[1])))
    ends = rng.integers(n, size=EDGES_PER_VERTEX * n)
    edges = np.array([ends, (ends + rng.integers(1, n, len(ends))) % n])
    return [
        _knapsack("knapsack", profits, weights, weights.sum() // 2, instance),
        _on_bits("nk-landscape", landscape, n, instance=instance),
        _on_bits("max-cut", partial(cut, edges, -np.ones(len(ends))), n, instance=instance),
    ]


def tour_lengths(legs: Legs, tours: Indices) -> Floats:
    """The travelling salesman's closed tours."""
    return np.asarray(legs(tours, np.concatenate([tours[:, 1:], tours[:, :1]], axis=1)).sum(axis=1))


def assignment_costs(flows: Floats, distances: Floats, orders: Indices) -> Floats:
    """Quadratic assignment: the sum of flows[i, j] · distances[order[i], order[j]]."""
    return np.array([np.vdot(flows, distances.take(order, 0).take(order, 1)) for order in orders])


def makespans(times: Floats, orders: Indices) -> Floats:
    """When the last job leaves the last machine. ``times`` has a row a machine."""
    finished = np.zeros(orders.shape)
    for machine in times:
        own = machine[orders]
        busy = own.cumsum(axis=1)
        # The machine's idle time so far is the most that it has had to wait for any job.
        finished = busy + np.maximum.accumulate(finished - busy + own, axis=1)
    return finished[:, -1]


def total(amounts: Floats, allowance: float, chosen: Mask) -> Floats:
    """By how much the amounts of the chosen items exceed an allowance."""
    return chosen @ amounts - allowance


def nk_fitness(links: Indices, tables: Floats, chosen: Mask) -> Floats:
    """Kauffman's landscape: the mean of each bit's table, at the state of its linked bits."""
    states = chosen[:, links] @ (1 << np.arange(links.shape[1]))
    return np.asarray(tables[np.arange(len(links)), states].mean(axis=1))


def cut(edges: Indices, weights: Floats, chosen: Mask) -> Floats:
    """The weight of the edges between the set bits and the others."""
    return np.asarray((chosen[:, edges[0]] != chosen[:, edges[1]]) @ weights)


def best_profit(profits: Floats, weights: Floats, capacity: float) -> float | None:
    """By dynamic programming; None unless the weights are whole, and the table small enough."""
    if (weights % 1).any() or len(weights) * capacity > LARGEST_TABLE or capacity > 1e7:
        return None
    best = np.zeros(int(capacity) + 1)
    for profit, weight in zip(profits, weights.astype(int), strict=True):
        best[weight:] = np.maximum(best[weight:], best[: max(len(best) - weight, 0)] + profit)
    return float(best[-1])


def _on_bits(name: str, objective: Callable[..., Floats], n: int, **known: Any) -> Problem:
    return batch_problem(name, objective, Binary(n), budget=BUDGET_PER_BIT * n, **known)


def _knapsack(
    name: str, profits: Floats, weights: Floats, capacity: float, instance: int = 1
) -> Problem:
    best = best_profit(profits, weights, capacity)
    return _on_bits(
        name,
        partial(total, -profits, 0),
        len(weights),
        constraints=[partial(total, weights, capacity)],
        optimum=None if best is None else -best,
        instance=instance,
    )


def _read(
    location: str,
    dimensions: int | None,
    instance: int,
    suffixes: Sequence[str],
    parse: Callable[[str, str], Iterable[Problem]],
) -> list[Problem]:
    """What ``parse`` makes of the name and text of a file, or of each such file in a folder."""
    if dimensions is not None or instance != 1:
        raise InputError("a file has its own dimensions and instance; give it without them")
    problems: list[Problem] = []
    for path in files_in(location, suffixes):
        with naming(path):
            problems += parse(path.stem, path.read_text("utf-8-sig", errors="replace"))
    return problems


def _numbers(text: str, subject: str, shape: tuple[int, ...]) -> Floats:
    """The numbers in a text, which must fill this shape exactly."""
    try:
        found = np.array(text.split(), float)
    except ValueError as error:
        raise InputError(f"{subject} must be numbers; {error!s:.80}") from None
    if not np.isfinite(found).all():
        raise InputError(f"{subject} must be finite")
    if len(found) != math.prod(shape):
        raise InputError(f"expected {math.prod(shape):,} numbers in {subject}, not {len(found):,}")
    return found.reshape(shape)


def _parse_bits(name: str, text: str) -> Iterator[Problem]:
    lines = [line for line in text.splitlines() if line.strip()]
    heading = re.fullmatch(r"\s*(\d+)\s+(\d+\.?\d*)\s*", lines[0]) if len(lines) > 1 else None
    if not heading:
        raise InputError("it must begin with vertices and edges, or with items and a capacity")
    n, amount = int(heading[1]), float(heading[2])
    if len(lines[1].split()) == 2:
        # Pisinger's files end with a line that holds the best choice.
        items = lines[1:-1] if len(lines) == n + 2 and len(lines[-1].split()) == n else lines[1:]
        profits, weights = _numbers(" ".join(items), "the profits and weights", (n, 2)).T.copy()
        if (weights < 0).any():
            raise InputError(f"a weight cannot be negative, as {weights.min():g} is")
        yield _knapsack(name, profits, weights, amount)
        return
    *ends, weights = _numbers(" ".join(lines[1:]), "the edges", (int(amount), 3)).T
    for vertex in np.extract((np.mod(ends, 1) > 0) | (np.clip(ends, 1, n) != ends), ends):
        raise InputError(f"its vertices are numbered from 1 to {n:,}, but an edge has {vertex:g}")
    yield _on_bits(name, partial(cut, np.array(ends, int) - 1, -weights), n)


def _parse_ordering(name: str, text: str) -> Iterator[Problem]:
    if "DIMENSION" in text or "_SECTION" in text:
        cities, legs = _read_tsplib(text)
        yield batch_problem(name, partial(tour_lengths, legs), Permutation(cities))
    elif shops := re.split(r"number of jobs.*", text, flags=re.IGNORECASE)[1:]:
        for number, shop in enumerate(shops, start=1):
            times = _processing_times(shop)
            title = f"{name}-{number}" if len(shops) > 1 else name
            yield batch_problem(title, partial(makespans, times), Permutation(times.shape[1]))
    elif heading := re.match(r"\s*(\d+)(?: +\d+ *(?=\n))?", text):  # the optimum may follow n
        n = int(heading[1])
        matrices = _numbers(text[heading.end() :], "QAPLIB's two matrices", (2, n, n))
        yield batch_problem(name, partial(assignment_costs, *matrices), Permutation(n))
    else:
        raise InputError("it is not in the format of TSPLIB, QAPLIB or Taillard's flow shops")


def _processing_times(shop: str) -> Floats:
    found = re.match(r"\s*(\d+)\s+(\d+)[\d\s]*processing times *:", shop, re.IGNORECASE)
    if not found:
        raise InputError('a flow shop gives its jobs and machines, and then "processing times :"')
    return _numbers(shop[found.end() :], "the processing times", (int(found[2]), int(found[1])))


def _read_tsplib(text: str) -> tuple[int, Legs]:
    """The number of cities, and their distances, in the format of TSPLIB (Reinelt, 1991)."""
    head, *rest = re.split(r"^\s*([A-Z_]+_SECTION|EOF)\b *:?", text, flags=re.MULTILINE)
    entries = dict(re.findall(r"^\s*([A-Z_]+) *: *(\S+)", head, re.MULTILINE))
    entries |= zip(rest[::2], rest[1::2], strict=True)

    def entry(keyword: str) -> str:
        if keyword not in entries:
            raise InputError(f"it lacks TSPLIB's {keyword}")
        return str(entries[keyword])

    if entries.get("TYPE", "TSP") not in ("TSP", "ATSP"):
        raise InputError(f"its TYPE is {entries['TYPE']}, and only TSP and ATSP are read")
    if "FIXED_EDGES_SECTION" in entries:
        raise InputError("it has a FIXED_EDGES_SECTION, and a tour here is free to take any edge")
    if not entry("DIMENSION").isdecimal():
        raise InputError(f"its DIMENSION must be a whole number, not {entry('DIMENSION')}")
    n = int(entry("DIMENSION"))
    if (kind := one_of("EDGE_WEIGHT_TYPE", entry("EDGE_WEIGHT_TYPE"), WEIGHT_TYPES)) == "EXPLICIT":
        layout = one_of("EDGE_WEIGHT_FORMAT", entry("EDGE_WEIGHT_FORMAT"), WEIGHT_FORMATS)
        return n, partial(_listed, _matrix(n, layout, entry("EDGE_WEIGHT_SECTION")))
    columns = 4 if kind.endswith("3D") else 3
    nodes = _numbers(entry("NODE_COORD_SECTION"), "the NODE_COORD_SECTION", (n, columns))
    cities = nodes[nodes[:, 0].argsort(stable=True), 1:]
    return n, partial(tsplib_distances, kind.partition("_")[0], cities)


def tsplib_distances(rule: str, cities: Floats, origins: Indices, ends: Indices) -> Floats:
    """Whole distances between cities that have these coordinates."""
    if rule == "GEO":
        return _great_circles(cities[origins], cities[ends])
    gaps = np.abs(cities.take(origins, 0) - cities.take(ends, 0))
    if rule in ("MAN", "MAX"):
        return np.asarray(np.floor((gaps.sum(-1) if rule == "MAN" else gaps.max(-1)) + 0.5))
    lengths = np.sqrt(np.einsum("...k,...k", gaps, gaps) / (10 if rule == "ATT" else 1))
    return np.asarray(np.floor(lengths + 0.5) if rule == "EUC" else np.ceil(lengths))


def _great_circles(origins: Floats, ends: Floats) -> Floats:
    """Kilometres between latitudes and longitudes that are written as degrees.minutes."""
    minutes, degrees = np.modf([origins, ends])
    latitudes, longitudes = np.moveaxis(PI * (degrees + 5 * minutes / 3) / 180, -1, 0)
    across = np.cos(longitudes[0] - longitudes[1])
    apart, together = np.cos(latitudes[0] - latitudes[1]), np.cos(latitudes[0] + latitudes[1])
    cosines = ((1 + across) * apart - (1 - across) * together) / 2
    return np.asarray(np.floor(EARTH_RADIUS * np.arccos(cosines.clip(-1, 1)) + 1))


def _listed(matrix: Floats, origins: Indices, ends: Indices) -> Floats:
    return matrix[origins, ends]


def _matrix(n: int, layout: str, text: str) -> Floats:
    subject = "the EDGE_WEIGHT_SECTION"
    if layout == "FULL_MATRIX":
        return _numbers(text, subject, (n, n))
    offset = 0 if "DIAG" in layout else 1
    weights = _numbers(text, subject, ((n - offset) * (n - offset + 1) // 2,))
    # The matrix is symmetric, so one triangle by columns is the other by rows.
    upper = layout.startswith("UPPER") == layout.endswith("ROW")
    rows, columns = np.triu_indices(n, offset) if upper else np.tril_indices(n, -offset)
    matrix = np.zeros((n, n))
    matrix[rows, columns] = matrix[columns, rows] = weights
    return matrix

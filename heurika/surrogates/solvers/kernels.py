"""Kernels, each a function of one number for a pair of rows: a distance or a dot product."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist, pdist, squareform
from threadpoolctl import threadpool_info

from heurika.core.arrays import Floats, Indices
from heurika.core.equation import Equation

KERNELS = ("gaussian", "laplacian", "polynomial", "sigmoid", "linear")
MATERN = {0.5: "matern12", 1.5: "matern32", 2.5: "matern52"}

#: The kernels that are (1 + at + bt²)·exp(−t), where t is a rate times a distance in units of σ:
#: that distance, the rate, a and b. The others are functions of the dot product.
RADIAL = {
    "gaussian": ("sqeuclidean", 0.5, 0.0, 0.0),
    "laplacian": ("cityblock", 1.0, 0.0, 0.0),
    "matern12": ("euclidean", 1.0, 0.0, 0.0),
    "matern32": ("euclidean", 3**0.5, 1.0, 0.0),
    "matern52": ("euclidean", 5**0.5, 1.0, 1 / 3),
}
WITHOUT_SIGMA = ("polynomial", "linear")
BLOCK = 2**20  # entries that are worked on at once, where a whole matrix would waste memory
TILE, TILE_ROWS = 2**15, 64  # and those that stay in the cache through many operations
MAX_PACKED_ROWS = 6_000  # beyond this, a triangle beside the matrix is too much memory
MANY_DESCRIPTORS = 32  # from here on, Euclidean distances come far quicker from a matrix product
MANY_PAIRS = 20_000_000  # from here on, it pays to load numba and to start threads
#: A k-d tree is quickest up to so many columns. Beyond that, brute force on up to so many rows
#: takes less time than importing scikit-learn's search.
TREE_COLUMNS, BRUTE_FORCE_ROWS = 8, 4_000
#: For a row of z and the support rows s: each measure, or whole kernel, in words and as code.
_WRITTEN_OUT = {
    "sqeuclidean": ("Σ_j ((z_j − s_ij) / σ_j)²", "(((s - row) / sigma) ** 2).sum(axis=1)"),
    "euclidean": ("√Σ_j ((z_j − s_ij) / σ_j)²", "np.linalg.norm((s - row) / sigma, axis=1)"),
    "cityblock": ("Σ_j |z_j − s_ij| / σ_j", "np.abs((s - row) / sigma).sum(axis=1)"),
    "sigmoid": ("tanh(Σ_j z_j·s_ij / σ_j²)", "np.tanh((s / sigma) @ (row / sigma))"),
    "polynomial": ("(1 + Σ_j z_j·s_ij)^{degree}", "(s @ row + 1) ** {degree}"),
    "linear": ("Σ_j z_j·s_ij", "s @ row"),
}


@dataclass(frozen=True, eq=False)
class Kernel:
    """A kernel with its settings. ``sigma`` is one width, or an array with one a descriptor.

    With u = x/σ, v = z/σ and r = ‖u − v‖: ``gaussian`` is exp(−r²/2), ``laplacian``
    exp(−‖u − v‖₁), ``sigmoid`` tanh(u·v), ``polynomial`` (x·z + 1)^degree, ``linear`` x·z,
    ``matern12`` exp(−r), ``matern32`` (1 + √3r)exp(−√3r), ``matern52`` (1 + √5r + 5r²/3)exp(−√5r).

    >>> Kernel("polynomial", degree=2).matrix(np.array([[1.0, 2.0]]), np.array([[3.0, 4.0]]))
    array([[144.]])
    """

    name: str
    sigma: float | Floats = 1.0
    degree: int = 3
    compiled: bool = False

    @property
    def measure(self) -> str:
        """What it is a function of: a distance by scipy's name, or "dot"."""
        return RADIAL[self.name][0] if self.name in RADIAL else "dot"

    def prepared_for(self, X: Floats, Z: Floats) -> Self:
        """The same kernel, compiled if these rows repay it. They may then be taken in parts."""
        repaid = len(X) * len(Z) > MANY_PAIRS and self.name in RADIAL and _by_pairs(self.measure, X)
        return replace(self, compiled=True) if repaid else self

    def matrix(self, X: Floats, Z: Floats) -> Floats:
        """The kernel between each row of ``X`` and each row of ``Z``."""
        values = np.empty((len(X), len(Z)))
        for rows, columns, tile in self.prepared_for(X, Z)._tiles(X, Z):
            values[rows, columns] = tile
        return values

    def gram(self, X: Floats) -> Floats:
        """The same as ``matrix(X, X)``, for half the work."""
        if len(X) > MAX_PACKED_ROWS:
            return self.matrix(X, X)
        return unpack(self.of(measure_pairs(self.measure, self._scaled(X))))

    def diagonal(self, X: Floats) -> Floats:
        """The kernel between each row and itself."""
        return self.of((self._scaled(X) ** 2).sum(axis=1) * (self.measure == "dot"))

    def expand(self, X: Floats, support: Floats, coefficients: Floats) -> Floats:
        """Σ c·k(x, s) over the support rows s, for each row x."""
        kernel = self.prepared_for(X, support)

        def sums_of(part: Floats) -> Floats:
            sums = np.zeros(len(part))
            for rows, columns, tile in kernel._tiles(part, support):
                sums[rows] += tile @ coefficients[columns]
            return sums

        if not kernel.compiled:
            return sums_of(X)
        parts = [X[rows] for rows in blocks(len(X), len(support), 4 * BLOCK)]
        with ThreadPoolExecutor(_threads()) as pool:
            return np.concatenate(list(pool.map(sums_of, parts)))

    def _scaled(self, X: Floats) -> Floats:
        return X if self.name in WITHOUT_SIGMA else X / self.sigma

    def _tiles(self, X: Floats, Z: Floats) -> Iterator[tuple[slice, slice, Floats]]:
        """The kernel's matrix in pieces, each with its rows and columns."""
        X, Z = self._scaled(X), self._scaled(Z)
        if self.compiled:
            X, Z = (np.pad(each, [(0, 0), (0, -X.shape[1] % 4)]) for each in (X, Z))
        for columns in blocks(len(Z), min(len(X), TILE_ROWS), TILE):
            for rows in blocks(len(X), len(Z[columns]), TILE):
                yield rows, columns, self._tile(X[rows], Z[columns])

    def _tile(self, X: Floats, Z: Floats) -> Floats:
        if not self.compiled:
            return self.of(measure(self.measure, X, Z))
        from heurika.surrogates.solvers.pairwise import radial_matrix  # loads numba

        distance, *shape = RADIAL[self.name]
        power, root = 1 if distance == "cityblock" else 2, distance == "euclidean"
        return radial_matrix(X.copy(), Z.T.copy(), power, root, *shape)

    def of(self, measured: Floats, sigma: float = 1.0) -> Floats:
        """The kernel of pairs of rows that measure so much, and are still to be divided by σ."""
        values: Floats
        if self.name == "linear":
            return measured.copy()
        if self.name == "polynomial":
            base, values = measured + 1, measured + 1
            with np.errstate(over="ignore"):  # the solvers refuse what is not finite
                for _ in range(self.degree - 1):  # far quicker than a general power
                    values *= base
            return values
        if self.name == "sigmoid":
            return np.asarray(np.tanh(measured / sigma**2))
        distance, rate, a, b = RADIAL[self.name]
        minus_t = measured * (-rate / (sigma**2 if distance == "sqeuclidean" else sigma))
        # Lower values change no sum, but their products are subnormal numbers, which are very slow.
        np.maximum(minus_t, -46.0, out=minus_t)
        values = np.exp(minus_t, out=None if a else minus_t)
        if a:
            values *= 1 + minus_t * (b * minus_t - a)
        return values


def _threads() -> int:
    """As many as BLAS and OpenMP may use, so that a limit on those, as in a worker, holds here."""
    return int(min((library["num_threads"] for library in threadpool_info()), default=1))


def _by_pairs(name: str, X: Floats) -> bool:
    """Whether this measure is quicker taken pair by pair than from a matrix product."""
    return name == "cityblock" or (name != "dot" and X.shape[1] < MANY_DESCRIPTORS)


def measure(name: str, X: Floats, Z: Floats) -> Floats:
    """A distance, or the dot product, between each row of ``X`` and each row of ``Z``."""
    if name == "dot":
        return np.asarray(X @ Z.T)
    if _by_pairs(name, X) or not len(Z):
        return np.asarray(cdist(X, Z, name))
    X, Z = X - Z[0], Z - Z[0]  # far from the origin, the sum below would cancel
    sizes = (X**2).sum(axis=1)[:, None] + (Z**2).sum(axis=1)
    squares = sizes - 2 * X @ Z.T
    squares[squares < 1e-14 * sizes] = 0  # equal rows, but for rounding
    return np.asarray(squares if name == "sqeuclidean" else np.sqrt(squares))


def measure_pairs(name: str, X: Floats) -> Floats:
    """`measure` of each pair of rows once, and then of each row with itself."""
    pairs = pdist(X, name) if _by_pairs(name, X) else squareform(measure(name, X, X), checks=False)
    return np.concatenate([pairs, (X**2).sum(axis=1) if name == "dot" else np.zeros(len(X))])


def nearest(points: Floats, new: Floats, count: int) -> tuple[Floats, Indices]:
    """For each new row, the distances to so many nearest points and their positions, in order.

    >>> nearest(np.array([[0.0], [5], [2]]), np.array([[3.0]]), 2)
    (array([[1., 2.]]), array([[2, 1]]))
    """
    count = min(count, len(points))
    if points.shape[1] <= TREE_COLUMNS:
        threads = _threads() if len(new) * len(points) > MANY_PAIRS else 1
        distances, positions = KDTree(points).query(new, range(1, count + 1), workers=threads)
        return distances, positions
    if len(points) > BRUTE_FORCE_ROWS:
        from sklearn.neighbors import NearestNeighbors

        distances, positions = NearestNeighbors().fit(points).kneighbors(new, count)
        return distances, positions
    distances, positions = np.empty((len(new), count)), np.empty((len(new), count), int)
    for rows in blocks(len(new), len(points)):
        squares = cdist(new[rows], points, "sqeuclidean")
        found = squares.argpartition(count - 1)[:, :count]
        squares = np.take_along_axis(squares, found, 1)
        positions[rows] = np.take_along_axis(found, squares.argsort(), 1)
        distances[rows] = np.sqrt(np.sort(squares))
    return distances, positions


def unpack(packed: Floats) -> Floats:
    """The symmetric matrix of values that are in the order of `measure_pairs`."""
    rows = int((2 * len(packed)) ** 0.5)
    matrix: Floats = squareform(packed[:-rows], checks=False)
    matrix.ravel()[:: rows + 1] = packed[-rows:]
    return matrix


def blocks(rows: int, columns: int, entries: int | None = None) -> list[slice]:
    """Runs of rows of a matrix, each of about so many entries, or else `BLOCK`."""
    step = max(1, (entries or BLOCK) // max(1, columns))
    return [slice(start, start + step) for start in range(0, rows, step)]


def kernel_equation(
    kernel: Kernel, support: Floats, coefficients: Floats, intercept: float, symbols: Sequence[str]
) -> Equation:
    """``intercept + Σ coefficients[i] * kernel(z, support[i])``.

    >>> kernel_equation(Kernel("linear"), np.ones((2, 1)), np.ones(2), 0.5, ["z1"]).text
    ['f = 0.5 + Σ_i c_i·k_i, over the 2 rows of weights', 'k_i = Σ_j z_j·s_ij']
    """
    if kernel.name in RADIAL:
        distance, rate, a, b = RADIAL[kernel.name]
        factor = "(1 + t + t·t/3)·" if b else "(1 + t)·" if a else ""
        words, code = _WRITTEN_OUT[distance]
        words = f"{factor}exp(−t), where t = {rate!r}·{words}"
        lines = [f"t = {rate!r} * {code}", f"k = {factor.replace('·', ' * ')}np.exp(-t)"]
    else:
        words, code = (text.format(degree=int(kernel.degree)) for text in _WRITTEN_OUT[kernel.name])
        lines = [f"k = {code}"]
    text = [
        f"f = {float(intercept)!r} + Σ_i c_i·k_i, over the {len(support)} rows of weights",
        f"k_i = {words}",
    ]
    constants: dict[str, ArrayLike] = {"s": support, "c": coefficients, "b": intercept}
    if kernel.name not in WITHOUT_SIGMA:
        constants["sigma"], widths = kernel.sigma, np.ravel(kernel.sigma).tolist()
        if len(set(widths)) == 1:
            text.append(f"every σ_j = {widths[0]!r}")
        else:
            text += [f"σ of {z} = {width!r}" for z, width in zip(symbols, widths, strict=True)]
    rows = {f"s_{symbol}": column for symbol, column in zip(symbols, support.T, strict=True)}
    loop = ["f = np.empty(len(z))", "for i, row in enumerate(z):"]
    loop += [f"    {line}" for line in (*lines, "f[i] = k @ c + b")]
    return Equation(text, {"c": coefficients, **rows}, loop, constants)

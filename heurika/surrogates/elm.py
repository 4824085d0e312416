"""The extreme learning machine (Huang, Zhu and Siew, 2006)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack
from scipy.special import expit

from heurika.core.arrays import Floats, Indices
from heurika.core.equation import Equation
from heurika.core.errors import one_of, positive, seed_of, up_to
from heurika.core.folds import FoldData
from heurika.core.parameters import Choice, Integer, Parameter
from heurika.core.surrogate import ShortcutSurrogate
from heurika.surrogates.kernel_model import MAX_ROWS
from heurika.surrogates.solvers.duplicates import distinct_rows
from heurika.surrogates.solvers.kernels import blocks

#: Each activation, and the same for a reader and for numpy alone.
ACTIVATIONS: dict[str, tuple[Callable[[Floats], Floats], str, str]] = {
    "sigmoid": (expit, "1 / (1 + exp(−n))", "0.5 + 0.5 * np.tanh(n / 2)"),
    "sine": (np.sin, "sin(n)", "np.sin(n)"),
    "tanh": (np.tanh, "tanh(n)", "np.tanh(n)"),
    "radial": (lambda n: np.exp(-np.minimum(n**2, 100.0)), "exp(−n²)", "np.exp(-(n**2))"),
    "triangular": (lambda n: (1 - abs(n)).clip(0), "max(0, 1 − |n|)", "(1 - abs(n)).clip(0)"),
}
GRID_NODES = 100
MAX_NODES = 10_000
#: The pseudo-inverse is the limit of a vanishing ridge. Stopping at this one, for each unit of
#: weight, sets aside the directions that rounding decides, and keeps every size in one QR.
LEAST_RIDGE = 1e-14


@dataclass(eq=False, repr=False)
class ELM(ShortcutSurrogate):
    """An extreme learning machine: random nodes, with output weights by least squares.

    It predicts ``activation_(x @ input_weights_ + biases_) @ output_weights_``, in scaled units.
    For one ``random_state``, the first k nodes of any network are the network of k nodes.

    >>> X = np.linspace(0, 3, 30)[:, None]
    >>> ELM(nodes=10).fit(X, np.sin(X[:, 0])).predict([[np.pi / 2]]).round(3).tolist()
    [1.0]
    """

    name = "elm"
    title = "an extreme learning machine"
    citation = """@article{huang2006elm,
  author = {Huang, Guang-Bin and Zhu, Qin-Yu and Siew, Chee-Kheong},
  title = {Extreme Learning Machine: Theory and Applications},
  journal = {Neurocomputing},
  volume = {70},
  pages = {489--501},
  year = {2006}
}"""

    nodes: int = 50
    activation: str = "sigmoid"
    ridge: float = 0.0
    random_state: int | None = 0
    scale: bool = True

    def default_space(self, X: Floats, y: Floats) -> dict[str, Parameter]:
        self._checked_settings()
        return {"nodes": Integer(1, GRID_NODES), "activation": Choice(list(ACTIVATIONS))}

    def suits_default_blend(self, rows: int, descriptors: int, of_formulas: bool) -> bool:
        return rows > MAX_ROWS  # in place of the kernel models

    def cost(self, rows: int, descriptors: int) -> float:
        # One factorisation an activation, shared by about a hundred candidates.
        return 4e-5 + 4e-7 * rows + 1e-9 * rows * descriptors

    def fit_scaled(self, X: Floats, y: Floats, weights: Floats) -> None:
        nodes, self.activation_, ridge, seed = self._checked_settings()
        self.input_weights_, self.biases_ = draw_nodes(nodes, X.shape[1], seed)
        first, which = distinct_rows(X)
        hidden = hidden_layer(X, first, self.input_weights_, self.biases_, self.activation_)
        triangle, projected = factorise(hidden, which, y, weights, ridge)
        self.output_weights_ = blas.dtrsv(triangle, projected)

    def predict_scaled(self, X: Floats) -> Floats:
        activate = ACTIVATIONS[self.activation_][0]
        parts = blocks(len(X), len(self.biases_))
        hidden = (activate(X[rows] @ self.input_weights_ + self.biases_) for rows in parts)
        return np.concatenate([part @ self.output_weights_ for part in hidden])

    def equation(self, symbols: Sequence[str]) -> Equation:
        _, words, code = ACTIVATIONS[self.activation_]
        w, b, beta = self.input_weights_, self.biases_, self.output_weights_
        inputs = {f"w_{symbol}": row for symbol, row in zip(symbols, w, strict=True)}
        return Equation(
            text=[
                f"f = Σ_i beta_i·g(b_i + Σ_j w_ij·z_j), over the {len(b)} rows of weights",
                f"g(n) = {words}",
            ],
            weights={**inputs, "b": b, "beta": beta},
            code=["n = z @ w + b", f"f = ({code}) @ beta"],
            constants={"w": w, "b": b, "beta": beta},
        )

    def predict_folds(self, data: FoldData) -> Floats:
        nodes, activation, ridge, seed = self._checked_settings()
        # The width depends on this candidate alone, and so does the rounding.
        key = (-(-nodes // GRID_NODES) * GRID_NODES, activation, ridge, seed)
        recent: dict[object, Floats] = data.shared("elm", dict)
        if key not in recent:
            if len(recent) >= 2 * len(ACTIVATIONS):  # a searched ridge or seed seldom comes again
                del recent[next(iter(recent))]
            recent[key] = every_size(data, *key)
        return np.asarray(recent[key][nodes - 1])

    def _checked_settings(self) -> tuple[int, str, float, int]:
        return (
            up_to("nodes", self.nodes, MAX_NODES),
            one_of("activation", self.activation, ACTIVATIONS),
            positive("ridge", self.ridge, or_zero=True),
            seed_of(self.random_state),
        )


def draw_nodes(nodes: int, descriptors: int, seed: int) -> tuple[Floats, Floats]:
    """Input weights in [−1, 1), a column a node, and biases in [0, 1); drawn node by node."""
    uniform = np.random.default_rng(seed).random((nodes, descriptors + 1))
    return np.ascontiguousarray(2 * uniform[:, 1:].T - 1), uniform[:, 0].copy()


def hidden_layer(
    X: Floats, rows: Indices, input_weights: Floats, biases: Floats, activation: str
) -> Floats:
    """The nodes' outputs for these rows."""
    hidden = np.empty((len(rows), len(biases)))
    for part in blocks(*hidden.shape):
        hidden[part] = ACTIVATIONS[activation][0](X[rows[part]] @ input_weights + biases)
    return hidden


def factorise(
    hidden: Floats, rows: Indices, y: Floats, weights: Floats, ridge: float
) -> tuple[Floats, Floats]:
    """R and Qᵀy, from the QR of [√ridge·I; H]. Their leading parts are those of fewer nodes.

    ``hidden`` has each distinct row once, and ``rows`` says which one each target belongs to.
    """
    totals, sums = np.bincount(rows, weights), np.bincount(rows, weights * y)
    used = np.flatnonzero(totals)
    nodes, roots = hidden.shape[1], np.sqrt(totals[used])
    top = np.eye(nodes + 1, order="F") * np.sqrt(max(ridge, LEAST_RIDGE * totals.sum()))
    for part in blocks(len(used), nodes):
        below = np.empty((len(used[part]), nodes + 1), order="F")
        below[:, :-1] = hidden[used[part]] * roots[part, None]
        below[:, -1] = sums[used[part]] / roots[part]
        top = lapack.dtpqrt(0, min(8, nodes), top, below, overwrite_a=1, overwrite_b=1)[0]
    return top[:-1, :-1], top[:-1, -1]


def every_size(data: FoldData, nodes: int, activation: str, ridge: float, seed: int) -> Floats:
    """Out-of-fold predictions with a row for each size from 1 to ``nodes``."""
    first, which = data.shared("distinct rows", lambda: distinct_rows(data.X))
    hidden = hidden_layer(data.X, first, *draw_nodes(nodes, data.X.shape[1], seed), activation)
    weights, predictions = data.row_weights, []
    for train, test in data.folds:
        triangle, projected = factorise(hidden, which[train], data.y[train], weights[train], ridge)
        # Row k of R⁻ᵀHᵀ depends on the first k nodes alone, so each node adds one term.
        terms = blas.dtrsm(1.0, triangle, hidden[which[test]].T, trans_a=1) * projected[:, None]
        predictions.append(np.cumsum(terms, axis=0))
    return np.hstack(predictions)

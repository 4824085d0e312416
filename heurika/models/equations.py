"""Each built-in surrogate written out: its weights, its equation, and its lines of numpy.

All are in the model's scaled units: ``z`` holds the descriptors and ``f`` is the prediction.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from heurika.core.errors import InputError
from heurika.core.surrogate import Surrogate
from heurika.surrogates.elm import ELM
from heurika.surrogates.kernel_model import KernelExpansion
from heurika.surrogates.linear import Linear
from heurika.surrogates.mean import Mean
from heurika.surrogates.stepwise import Stepwise

_DISTANCE = "r = np.sqrt((((s - row) / sigma) ** 2).sum(axis=1))"
_RADIUS = "r = √Σ_j ((z_j − s_ij) / σ_j)²"
#: For a row of z and the support rows s: the kernel in words, and the lines that give its values.
_KERNELS = {
    "gaussian": (f"exp(−r² / 2), where {_RADIUS}", _DISTANCE, "k = np.exp(-(r**2) / 2)"),
    "laplacian": (
        "exp(−Σ_j |z_j − s_ij| / σ_j)",
        "k = np.exp(-np.abs((s - row) / sigma).sum(axis=1))",
    ),
    "sigmoid": ("tanh(Σ_j z_j·s_ij / σ_j²)", "k = np.tanh((s / sigma) @ (row / sigma))"),
    "polynomial": ("(1 + Σ_j z_j·s_ij)^{degree}", "k = (s @ row + 1) ** {degree}"),
    "linear": ("Σ_j z_j·s_ij", "k = s @ row"),
    "matern12": (f"exp(−r), where {_RADIUS}", _DISTANCE, "k = np.exp(-r)"),
    "matern32": (
        f"(1 + √3·r)·exp(−√3·r), where {_RADIUS}",
        _DISTANCE,
        "k = (1 + 3**0.5 * r) * np.exp(-(3**0.5) * r)",
    ),
    "matern52": (
        f"(1 + √5·r + 5r²/3)·exp(−√5·r), where {_RADIUS}",
        _DISTANCE,
        "k = (1 + 5**0.5 * r + 5 * r**2 / 3) * np.exp(-(5**0.5) * r)",
    ),
}
_ACTIVATIONS = {
    "sigmoid": ("1 / (1 + exp(−n))", "0.5 + 0.5 * np.tanh(n / 2)"),
    "sine": ("sin(n)", "np.sin(n)"),
    "tanh": ("tanh(n)", "np.tanh(n)"),
    "radial": ("exp(−n²)", "np.exp(-np.minimum(n**2, 100.0))"),
    "triangular": ("max(0, 1 − |n|)", "np.maximum(0.0, 1 - np.abs(n))"),
}


@dataclass(frozen=True, eq=False)
class Written:
    """``code`` computes ``f`` from ``z`` and from the arrays in ``constants``."""

    weights: pd.DataFrame
    equation: list[str]
    constants: dict[str, Any]
    code: list[str]


def write_out(surrogate: Any, symbols: list[str]) -> Written:
    """A fitted built-in surrogate, whose descriptors have these symbols."""
    for family, write in _FAMILIES.items():
        # A subclass that predicts in its own way must not pass for its parent.
        alike = isinstance(surrogate, family) and type(surrogate).predict is Surrogate.predict
        if alike and type(surrogate).predict_scaled is family.predict_scaled:
            return write(surrogate, symbols)
    raise InputError(
        f"only the built-in models can be written as an equation, and {type(surrogate).__name__} "
        "is not one; predict from its model file"
    )


def _kernel_expansion(model: Any, symbols: list[str]) -> Written:
    words, *lines = (text.format(degree=int(model.degree_)) for text in _KERNELS[model.kernel_])
    weights = pd.DataFrame(model.support_, columns=[f"s_{symbol}" for symbol in symbols])
    weights.insert(0, "c", model.dual_coef_)
    equation = [
        f"f = {float(model.intercept_)!r} + Σ_i c_i·k_i, over the {len(weights)} rows of weights",
        f"k_i = {words}",
    ]
    constants = {"s": model.support_, "c": model.dual_coef_, "b": model.intercept_}
    if "σ" in words:
        constants["sigma"] = model.sigma_
        widths = model.sigma_.tolist()
        pairs = (
            [("every σ_j", widths[0])]
            if len(set(widths)) == 1
            else zip((f"σ of {symbol}" for symbol in symbols), widths, strict=True)
        )
        equation += [f"{name} = {width!r}" for name, width in pairs]
    loop = ["f = np.empty(len(z))", "for i, row in enumerate(z):"]
    code = loop + [f"    {line}" for line in (*lines, "f[i] = k @ c + b")]
    return Written(weights, equation, constants, code)


def _network(model: Any, symbols: list[str]) -> Written:
    words, activation = _ACTIVATIONS[model.activation_]
    weights = pd.DataFrame(model.input_weights_.T, columns=[f"w_{symbol}" for symbol in symbols])
    weights = weights.assign(b=model.biases_, beta=model.output_weights_)
    equation = [
        f"f = Σ_i beta_i·g(b_i + Σ_j w_ij·z_j), over the {len(weights)} rows of weights",
        f"g(n) = {words}",
    ]
    constants = {"w": model.input_weights_, "b": model.biases_, "beta": model.output_weights_}
    return Written(weights, equation, constants, ["n = z @ w + b", f"f = ({activation}) @ beta"])


def _polynomial(model: Any, symbols: list[str]) -> Written:
    """The mean, a line and a stepwise fit: a constant, and terms of one or two descriptors."""
    coefficients = getattr(model, "coef_", np.empty(0))
    lines = np.array([(j, -1) for j in range(len(coefficients))], int).reshape(-1, 2)
    terms = getattr(model, "terms_", lines)
    names = ["·".join(symbols[j] for j in term if j >= 0) for term in terms]
    weights = pd.DataFrame({"term": ["1", *names], "c": [model.intercept_, *coefficients]})
    summands = (
        f"  {'−' if c < 0 else '+'} {abs(c)!r}·{name}"
        for c, name in zip(coefficients.tolist(), names, strict=True)
    )
    code = [
        "padded = np.column_stack([z, np.ones(len(z))])  # the factor at -1 is 1",
        "f = (padded[:, terms[:, 0]] * padded[:, terms[:, 1]]) @ c + b",
    ]
    constants = {"terms": terms, "c": coefficients, "b": model.intercept_}
    return Written(weights, [f"f = {float(model.intercept_)!r}", *summands], constants, code)


_FAMILIES: dict[type[Surrogate], Callable[[Any, list[str]], Written]] = {
    KernelExpansion: _kernel_expansion,
    ELM: _network,
    Linear: _polynomial,
    Stepwise: _polynomial,
    Mean: _polynomial,
}

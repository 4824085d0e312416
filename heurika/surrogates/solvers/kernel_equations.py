"""A sum of kernels, written out for a reader and for numpy alone."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from heurika.core.arrays import Floats
from heurika.core.equation import Equation
from heurika.surrogates.solvers.kernels import WITHOUT_SIGMA, Kernel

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


def kernel_equation(
    kernel: Kernel, support: Floats, coefficients: Floats, intercept: float, symbols: Sequence[str]
) -> Equation:
    """``intercept + Σ coefficients[i] * kernel(z, support[i])``.

    >>> kernel_equation(Kernel("linear"), np.ones((2, 1)), np.ones(2), 0.5, ["z1"]).text
    ['f = 0.5 + Σ_i c_i·k_i, over the 2 rows of weights', 'k_i = Σ_j z_j·s_ij']
    """
    words, *lines = (text.format(degree=int(kernel.degree)) for text in _KERNELS[kernel.name])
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
    code = ["f = np.empty(len(z))", "for i, row in enumerate(z):"]
    code += [f"    {line}" for line in (*lines, "f[i] = k @ c + b")]
    return Equation(text, {"c": coefficients, **rows}, code, constants)

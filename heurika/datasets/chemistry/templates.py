"""Formulas with free amounts, such as ``Pb(Zr{x}Ti{1-x})O3``. They are parsed, never run."""

import ast
import operator
import re
from collections.abc import Callable

from heurika.core.errors import InputError
from heurika.datasets.chemistry.formulas import MAX_LENGTH

_SLOT = re.compile(r"\{([^{}]*)\}")
_IMPLIED_PRODUCT = re.compile(r"(?<=[\d)])\s*(?=[A-Za-z(])")
_OPERATIONS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.USub: operator.neg,
}


class Template:
    """A formula whose braces hold arithmetic. Values are given in the order of ``variables``.

    >>> Template("Pb{1-3x}La{2x}TiO3").fill(0.1)
    'Pb0.7La0.2TiO3'
    """

    def __init__(self, text: str) -> None:
        self.text = text
        if len(text) > MAX_LENGTH:
            raise InputError(f"a template may have {MAX_LENGTH} characters, not {len(text):,}")
        parts = _SLOT.split(text)
        self._fixed, self._slots = parts[::2], [self._parse(slot) for slot in parts[1::2]]
        nodes = (node for slot in self._slots for node in ast.walk(slot))
        names = {node.id for node in nodes if isinstance(node, ast.Name)}
        if not names or {"{", "}"} & set("".join(self._fixed)):
            raise self._refusal("it needs one variable or more, in braces that close")
        self.variables = sorted(names)

    def amounts(self, *values: float) -> list[float]:
        """The value of each pair of braces."""
        given = dict(zip(self.variables, map(float, values), strict=True))
        try:
            return [round(_value(slot, given), 10) + 0.0 for slot in self._slots]
        except (ZeroDivisionError, OverflowError):
            raise self._refusal(f"it has no value at {self._place(values)}") from None

    def fill(self, *values: float) -> str:
        """The formula at these values of the variables."""
        amounts = self.amounts(*values)
        if min(amounts) < 0:
            raise self._refusal(f"an amount is negative at {self._place(values)}; narrow the range")
        written = [f"{amount:.10f}".rstrip("0").rstrip(".") for amount in amounts]
        return "".join(map(operator.add, self._fixed, [*written, ""]))

    def _parse(self, slot: str) -> ast.expr:
        arithmetic = _IMPLIED_PRODUCT.sub("*", slot.replace("−", "-").strip())
        try:
            tree = ast.parse(arithmetic, mode="eval").body
            _value(tree, {})
        except (SyntaxError, ValueError, ArithmeticError):
            raise self._refusal(
                f'"{slot}" is not made of numbers, a variable and + - * /'
            ) from None
        return tree

    def _place(self, values: tuple[float, ...]) -> str:
        return ", ".join(f"{n} = {x:g}" for n, x in zip(self.variables, values, strict=True))

    def _refusal(self, cause: str) -> InputError:
        return InputError(f'cannot use the template "{self.text}": {cause}')


def _value(node: ast.expr, given: dict[str, float]) -> float:
    match node:
        case ast.Constant(value=int() | float() as number):
            return float(number)
        case ast.Name(name):
            return given.get(name, float("nan"))
        case ast.BinOp(left, op, right) if type(op) in _OPERATIONS:
            return _OPERATIONS[type(op)](_value(left, given), _value(right, given))
        case ast.UnaryOp(op, operand) if type(op) in _OPERATIONS:
            return _OPERATIONS[type(op)](_value(operand, given))
    raise ValueError("not arithmetic")

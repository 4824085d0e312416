"""LaTeX that keeps within the margins in one column or two, and in which all text stays text."""

import math
import re
import unicodedata
from collections.abc import Sequence
from itertools import product
from numbers import Integral
from typing import Any

import numpy as np

PACKAGES = "% \\usepackage{booktabs,graphicx}\n"
#: A float cannot break across pages, so a longer table is continued in another.
MOST_ROWS = 32

_ASCII = (
    {character: "\\" + character for character in "#$%&_{}"}
    | {character: "{" + character + "}" for character in "[*"}  # which \\ would take as its own
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": "$<$", ">": "$>$", "|": r"\textbar{}", '"': "''", "\n": " ", "\r": " "}
)
#: What LaTeX sets as it is, with no package.
_NATIVE = "£§©®°·¼½¾¡¿ÆØßæøıŁłŒœ–—‘’“”†‡•…‰€™"
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
_SYMBOLS = "≈approx ≤le ≥ge ≠ne ≡equiv ∼sim ≪ll ≫gg ∝propto ±pm ∓mp ×times ÷div ⋅cdot ∞infty √surd "
_SYMBOLS += "→to ←gets ↔leftrightarrow ↑uparrow ↓downarrow ∈in ∂partial ∇nabla ∑Sigma ∆Delta ℓell"
_MATHS = (
    {word[0]: "\\" + word[1:] for word in _SYMBOLS.split()}
    | {"−": "-", "′": "'"}
    | {
        letter: "\\" + (name.lower() if letter.islower() else name.title())
        for letter in _GREEK
        for name in [unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")]
    }
)
#: LaTeX's accents, by the combining mark.
_MARKS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
_ACCENTS = dict(zip(_MARKS, "`'^~=u.\"rHvc", strict=True))
_POWER = re.compile(r"\b(\d(?:\.\d+)?)e([+-]\d+)\b")
_SHRUNK = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"
_LOWERED = r"\resizebox{!}{\ifdim\height>.88\textheight.88\textheight\else\height\fi}"


class Markup(str):
    """A cell that is LaTeX already."""


_ALIGNMENTS = {str: "l", bool: "l", Markup: "c"}


def text(content: object) -> str:
    r"""Any text, as it is.

    >>> print(text("50% of λ_1"))
    50\% of $\lambda$\_1
    >>> print(text("CO₂ ≈ é"))
    CO\textsubscript{2} $\approx$ {\'{e}}
    """
    return beyond_ascii(str(content).translate(str.maketrans(_ASCII)))


def beyond_ascii(source: str) -> str:
    """LaTeX, with its other characters than ASCII's in forms that every engine can set."""
    return re.sub(r"[^\0\t\n -~]", lambda m: _character(m[0]), unicodedata.normalize("NFC", source))


def prose(sentences: str) -> str:
    r"""Text whose powers of ten are set as such.

    >>> print(prose("below 1e-08"))
    below $10^{-8}$
    """
    return _POWER.sub(lambda match: _power(*match.groups()), text(sentences))


def cell(value: Any, digits: int = 3) -> str:
    r"""Text, or a number to so many digits.

    >>> print(cell(1.5e-7), cell(123.4), cell(float("inf")))
    $1.50 \times 10^{-7}$ $123$ $\infty$
    """
    if isinstance(value, str):
        return value if isinstance(value, Markup) else text(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral) or value == 0:
        return f"${int(value)}$"
    if not math.isfinite(value):
        return "--" if math.isnan(value) else rf"${'-' * (value < 0)}\infty$"
    mantissa, _, exponent = f"{value:#.{digits}g}".partition("e")
    return _power(mantissa, exponent) if exponent else f"${mantissa.removesuffix('.')}$"


def table(
    label: str,
    caption: str,
    rows: Sequence[Sequence[Any]],
    footer: Sequence[Sequence[Any]] = (),
    *,
    narrow: int,
    most: float = math.inf,
) -> str:
    """A table whose first row is its header. One that is too long is continued in others.

    Beside its first column a float has at ``most`` so many. With more than ``narrow``, it spans
    both columns of a page.
    """
    (header, *body), floats = rows, list[str]()
    groups = np.array_split(range(1, len(header)), max(math.ceil((len(header) - 1) / most), 1))
    for group, first in product(groups, range(0, len(body), MOST_ROWS)):
        columns, kind = [0, *group], "table" + "*" * (len(group) > narrow)
        end = first + MOST_ROWS
        parts = filter(None, [[header], body[first:end], footer if end >= len(body) else ()])
        lines = ([" & ".join(cell(r[j]) for j in columns) + " \\\\\n" for r in p] for p in parts)
        cells = "\\midrule\n".join(map("".join, lines))
        layout = "".join(_ALIGNMENTS.get(type(body[0][j]), "r") for j in columns)
        title = rf"Table~\ref{{tab:{label}}}, continued." if floats else prose(caption)
        name = f"{label}-{len(floats) + 1}" if floats else label
        floats.append(
            f"\\begin{{{kind}}}[tp]\n\\caption{{{title}}}\\label{{tab:{name}}}\n"
            "\\smallskip\\centering\\linespread{1}\\footnotesize\\setlength{\\tabcolsep}{4pt}\n"
            f"{_SHRUNK}{{\\begin{{tabular}}{{@{{}}{layout}@{{}}}}\n"
            f"\\toprule\n{cells}\\bottomrule\n\\end{{tabular}}}}\n\\end{{{kind}}}\n"
        )
    return "".join(floats)


def figure(stem: str, caption: str, wide: bool) -> str:
    """The figure of this PDF file, no larger than it was drawn."""
    kind = "figure*" if wide else "figure"
    drawing = rf"{_LOWERED}{{{_SHRUNK}{{\includegraphics{{{stem}.pdf}}}}}}"
    return (
        f"\\begin{{{kind}}}[tp]\n\\centering\n{drawing}\n"
        f"\\caption{{{prose(caption)}}}\\label{{fig:{stem}}}\n\\end{{{kind}}}\n"
    )


def contents(floats: str) -> str:
    r"""A sentence that refers to each of these floats, as journals demand.

    >>> print(contents(r"\label{tab:a} \label{fig:b} \label{fig:c}"))
    The results are in Table~\ref{tab:a} and Figures~\ref{fig:b}--\ref{fig:c}.
    """
    spans = []
    for word in "Table", "Figure":
        first, *rest = re.findall(rf"\\label\{{({word[:3].lower()}:.*?)\}}", floats)
        span = rf"s~\ref{{{first}}}--\ref{{{rest[-1]}}}" if rest else rf"~\ref{{{first}}}"
        spans.append(word + span)
    return f"The results are in {' and '.join(spans)}."


def _character(character: str) -> str:
    if character in _NATIVE:
        return character
    if character in _MATHS:
        return f"${_MATHS[character]}$"
    plain, kind = unicodedata.normalize("NFKC", character), unicodedata.decomposition(character)
    if kind.startswith(("<sub>", "<super>")):
        return rf"\text{kind[1 : kind.index('>')]}script{{{text(plain)}}}"
    if plain != character:
        return text(plain)
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and len(marks) == 1 and marks[0] in _ACCENTS:
        return rf"{{\{_ACCENTS[marks[0]]}{{{letter}}}}}"
    if not character.isprintable():
        return ""
    # XeTeX and LuaTeX have \Umathcode, and can set it. pdfTeX would stop, and shows its number.
    return rf"{{\ifdefined\Umathcode {character}\else(U+{ord(character):04X})\fi}}"


def _power(mantissa: str, exponent: str) -> str:
    factor = "" if mantissa == "1" else rf"{mantissa} \times "
    return f"${factor}10^{{{int(exponent)}}}$"

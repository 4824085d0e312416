"""What a cell says: a number, with any unit or limit; a gap; or a word.

A row or a column is held as one string with a line a cell. That takes no more memory than the
file did, and lets string methods work on a whole column at once.
"""

import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from heurika.core.arrays import Floats

OTHER_MARK = {".": ",", ",": "."}
#: A number such as 1,234, whose mark may be a decimal one or part the thousands.
AMBIGUOUS_NUMBER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}(?!\d)")

#: Among text only these exact spellings are gaps, since "Na", "Nd" and "None" mean something there.
TEXT_GAPS = frozenset(("", "-", "--", "—", "–", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan"))
TEXT_GAPS |= {"NULL", "null", "<NA>"}
_GAP = re.compile(
    r"|-{1,3}|\?+|\.|\.\.\.|…|n[./]? ?[adm]\.?|-?nan|null|none|nil|missing|unknown|<na>|\\n|k\.a\."
    r"|failed|not (?:available|measured|reported|determined)|#n/a|#nv|#[a-z/\d]+[!?]",
    re.IGNORECASE,
)
_UNDETECTED = re.compile(r"n\.? ?d\.?", re.IGNORECASE)
#: Stands in a workbook's cell whose formula has no stored value.
UNCALCULATED = "=uncalculated"

_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u200e\u200f\u2060\ufeff]")
#: Not NFKC, which would turn 10² into 102.
_TO_ASCII = {
    **dict.fromkeys(map(ord, "−‐‑‒–—﹣"), "-"),
    **dict.fromkeys(map(ord, "\xa0\u2009\u202f\u3000"), " "),
    **{ord("！") + offset: chr(ord("!") + offset) for offset in range(94)},
    ord("’"): "'",
}
_SWAP_MARKS = str.maketrans(".,", ",.")
_TIDY = bytes(range(ord("!"), ord("~") + 1)) + b"\n"
_TO_NINES = str.maketrans("12345678", "99999999")
_TO_SHAPE = str.maketrans("012345678\0", "9999999990")
_PIECE = re.compile(r"(?s:.{0,20000})\n|.*\n")
#: pandas parses twice as fast as numpy, and as exactly up to 15 digits, but is slow to start.
_EXACT_SHAPE, _LONG_COLUMN = re.compile(r"[^eE]{0,15}"), 100_000

#: A plain number, for each decimal mark.
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|(?!0\D)\d{{1,3}}(?:[{other} ']\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][+-]?\d+)?",
        re.ASCII,
    )
    for mark, other in OTHER_MARK.items()
}
_RANGE = re.compile(r"([+-]?\d+(?:[.,]\d+)?) ?(?:-|~|to|\.\.\.?|…) ?([+-]?\d+(?:[.,]\d+)?)(.*)")
#: What was meant for a number and is none: inf, 0.5-, 5 (see text), (3.2).
_MISWRITTEN = re.compile(
    r"[+-]?(?:(?i:inf|infinity)|∞)|=uncalculated|\(?[+-]?[.,]?\d[\d.,]*+(?:[ (×*·].*|[)-])"
)
_LETTERED = re.compile(r"\d+[A-Za-z]")
DATE = re.compile(
    r"(?:\d{1,4}([./-])\d{1,2}\1|\d{1,2}\.?[ -][^\W\d]{3,9}\.?,?[ -]|[^\W\d]{3,9}\.? \d{1,2}, )"
    r"\d{1,4}(?:,?[ T].*)?"
)
_PREFIXED = (
    r"[fpnµμumcdhkMG]?(?:[msgKATVWJNCFHSLlΩ]|Hz|Pa|eV|mol|bar|Oe|[Oo]hms?|Ah|Wh|[Tt]orr|cal|M)"
)
_SYMBOL = rf"(?:{_PREFIXED}|Å|[°º] ?[CF]?|℃|%|‰|h|hrs?|min|sec|d|days?|rpm|psi|atm|emu|dB|H[VB])"
_UNIT = re.compile(
    rf"(?:1?/)?{_SYMBOL}(?:[\d²³⁻¹^/·* -]+{_SYMBOL})*[\d²³⁻¹^-]*"
    r"|(?:wt|at|mol|vol)\.? ?%|pp[mb]|deg ?[CF]?|a\.u\.|[$€£]"
)
_QUANTITY = re.compile(
    r"""
    (?P<limit>(?:[<>]=?|[≤≥⩽⩾]|(?i:over|under|above|below|(?:less|more)\ than))\ ?)?
    (?:[~≈]\ ?|ca?\.\ ?|(?i:about|approx\.?)\ )?
    (?P<currency>[$€£])?\ ?
    (?P<bracket>\((?=.*(?:±|\+/?-)))?
    (?P<digits>[+-]?[.,]?\d(?:\d|[.,]\d*|[ ']\d{3}(?!\d))*+)
    (?P<exponent>[eE][+-]?\d+)?
    (?P<error>\ ?\([\d.,]+\) | \ ?(?:±|\+/?-)\ ?[\d.,]+(?(exponent)(?:[eE][+-]?\d+)?))?
    (?(bracket)\))
    (?(exponent)|(?:
        (?:[eE] | \ ?[×x*·]\ ?10(?:\^|\*\*|(?=[-⁻⁰¹²³⁴-⁹])))
        (?P<power>[-+⁻]?[\d⁰¹²³⁴-⁹]+)
    )?)
    (?P<suffix>\ ?(?![⁰¹²³⁴-⁹½¼¾])(?:[^\W\d_]|[%‰°℃$€£]|/(?!\d))\S{0,15}(?:\ \S{1,8})?)?
    """,
    re.VERBOSE,
)
_BELOW_DETECTION = re.compile(r"< ?(?:lo[dq]|m?d\.?l\.?)|b\.?d\.?l?\.?|not detected", re.IGNORECASE)
_SUPERSCRIPTS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")


class Cell(NamedTuple):
    """What a cell's ``text`` says. Its ``kind`` is "number" also if it was only meant for one.

    ``figure`` is its number, still as text, and ``marks`` are the decimal marks with which that
    can be read. A ``censored`` cell is a limit, a range, or a gap such as n.d. that may be a limit.
    """

    text: str
    kind: Literal["number", "gap", "word"]
    figure: str = ""
    marks: str = ""
    unit: str = ""
    censored: bool = False
    uncertain: bool = False

    @property
    def is_odd(self) -> bool:
        """Whether it is neither a plain number nor a plain gap."""
        plain = self.marks and self.figure == self.text.translate(_TO_ASCII)
        return self.censored or not (plain or self.kind == "gap")


@lru_cache(10_000)
def read_cell(text: str) -> Cell:
    """What a tidy cell says.

    >>> read_cell("3,905(2) Å")[1:5], read_cell("≥90%").censored, read_cell("4H").kind
    (('number', '3,905', ',.', 'Å'), True, 'word')
    """
    narrow = text.translate(_TO_ASCII)
    if _GAP.fullmatch(narrow):
        return Cell(text, "gap", censored=bool(_UNDETECTED.fullmatch(narrow)))
    if _BELOW_DETECTION.fullmatch(narrow):
        return Cell(text, "number", censored=True)
    if DATE.fullmatch(narrow):
        return Cell(text, "word")
    found = _QUANTITY.fullmatch(narrow)
    if found and (not found["suffix"] or _follows_as_unit(found["suffix"], found["digits"])):
        power = f"e{found['power'].translate(_SUPERSCRIPTS)}" if found["power"] else ""
        figure = found["digits"] + (found["exponent"] or power)
        marks = "".join(mark for mark in ",." if _NUMBER[mark].fullmatch(figure))
        unit = plain_unit(found["suffix"] or found["currency"] or "")
        cell = Cell(text, "number", figure, marks, unit, bool(found["limit"]), bool(found["error"]))
    else:
        cell = Cell(text, "number" if _MISWRITTEN.fullmatch(narrow) else "word")
    if (ends := _RANGE.fullmatch(narrow)) and not AMBIGUOUS_NUMBER.search(narrow):
        low, high = (Decimal(end.replace(",", ".")) for end in ends.group(1, 2))
        if low < high and (upper := read_cell(ends[2] + ends[3])).figure == ends[2]:
            # Written with no decimal mark, which would bear on how other cells are read.
            middle = f"{int((low + high) / 2 * 10**30)}e-30"
            return Cell(text, cell.kind, middle, ",.", upper.unit, censored=True)
    return cell


def spell(cell: object, mark: str = ".") -> str:
    """A cell of a workbook or a DataFrame as it would stand in a text file."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool | np.bool_):
        return str(bool(cell)).upper()
    if isinstance(cell, float | np.floating):
        return "" if cell != cell else repr(float(cell)).removesuffix(".0").replace(".", mark)
    return "" if cell is None or cell is pd.NA or cell is pd.NaT else str(cell)


def tidy(cell: str) -> str:
    """Text without invisible characters or stray spaces, and with each accent in one form."""
    if cell.isascii() and cell.isprintable() and " " not in cell:
        return cell
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).split())


def label_key(label: str) -> str:
    """A key that is equal for all spellings of a label. Case counts only in Co, CO and such."""
    label = unicodedata.normalize("NFKC", label).removesuffix(".")
    return label.casefold() if len(label) > 2 else label


def as_lines(cells: Sequence[str]) -> str:
    """Cells as one string with a line each."""
    lines = "\n".join(cells)
    return lines if lines.count("\n") == len(cells) - 1 else "\n".join(map(tidy, cells))


def is_unit(text: str) -> bool:
    """Whether this is made of the symbols of common units."""
    return _UNIT.fullmatch(text) is not None


def plain_unit(text: str) -> str:
    """A unit without what surrounds it, and with one spelling of the look-alike signs.

    >>> plain_unit("[º C]"), plain_unit("in K")
    ('°C', 'K')
    """
    text = re.sub(r"^[\[(](.*)[\])]$", r"\1", text.strip()).removeprefix("in ").strip()
    return re.sub("[°º] ?", "°", text).replace("℃", "°C").replace("μ", "µ")


def _follows_as_unit(suffix: str, digits: str) -> bool:
    """Whether this makes a quantity, as in 12K, and not a label, as in 12a, 4H, 316L or 1/T."""
    if suffix.startswith(" "):
        return True
    if is_unit(digits + suffix) or (digits.isdigit() and suffix in "HLl"):
        return False
    return is_unit(suffix) or (len(suffix) > 2 and suffix[:2].islower())


class Cells:
    """The cells of one column.

    A cell's shape is its text with every digit made a 9, except a 0 before a decimal mark. A long
    column has only a few distinct shapes, so those are read, and not each cell.

    >>> cells = Cells("1,5\\nn/a\\n−1.234,5")
    >>> cells.numeric, cells.marks, cells.numbers(",").tolist()
    (True, {','}, [1.5, nan, -1234.5])
    """

    def __init__(self, lines: str) -> None:
        if not lines.isascii() or lines.encode().translate(None, _TIDY):
            cells = lines.split("\n")
            lines = "\n".join(map({cell: tidy(cell) for cell in set(cells)}.__getitem__, cells))
        self.lines = lines

    def written(self) -> list[str]:
        """Every cell, gaps included."""
        return self.lines.split("\n")

    def text(self) -> list[str | None]:
        """The cells as text, with None for the gaps."""
        return [None if cell in TEXT_GAPS else cell for cell in self.written()]

    @cached_property
    def shapes(self) -> dict[str, Cell]:
        """What each distinct shape says."""
        patterns: set[str] = set()  # made in pieces that fit the processor's cache
        for piece in _PIECE.finditer(f"{self.lines}\n".translate(_TO_NINES)):
            patterns.update(piece[0][:-1].split("\n"))
        return {shape: read_cell(shape) for shape in set(_shape("\n".join(patterns)).split("\n"))}

    @cached_property
    def odd(self) -> dict[int, Cell]:
        """The cells that are neither plain numbers nor plain gaps, by position."""
        return self.where(lambda cell: cell.is_odd)

    def where(self, is_wanted: Callable[[Cell], object]) -> dict[int, Cell]:
        """The cells whose shapes pass this test, by position."""
        if not (wanted := {shape for shape, cell in self.shapes.items() if is_wanted(cell)}):
            return {}
        pairs = zip(self.written(), _shape(self.lines).split("\n"), strict=True)
        return {i: read_cell(cell) for i, (cell, shape) in enumerate(pairs) if shape in wanted}

    @cached_property
    def numeric(self) -> bool:
        """Whether these are measurements: `mostly_numbers`, and not codes."""
        return self.mostly_numbers and not (self.odd and _are_codes(self.written()))

    @cached_property
    def mostly_numbers(self) -> bool:
        """Whether at least half are numbers, by count or by distinct value."""
        kinds = {cell.kind for cell in self.shapes.values()}
        if not kinds >= {"number", "word"}:
            return "number" in kinds
        words = [cell.text for cell in self.odd.values() if cell.kind == "word"]
        gaps = {shape for shape, cell in self.shapes.items() if cell.kind == "gap"}
        known = [cell for cell in self.written() if _shape(cell) not in gaps]
        return 2 * len(words) <= len(known) or 2 * len(set(words)) <= len(set(known))

    @cached_property
    def figures(self) -> set[tuple[str, str]]:
        """The distinct ways in which its numbers are written, each with its possible marks."""
        plain = (cell for cell in self.shapes.values() if not cell.is_odd)
        return {(cell.figure, cell.marks) for cell in (*plain, *self.odd.values())}

    @property
    def marks(self) -> set[str]:
        """The decimal marks that some cell needs in order to be a number."""
        return {marks for _, marks in self.figures if len(marks) == 1}

    def holds(self, sign: str, marks: str) -> bool:
        """Whether some number has this sign in it, and can be read with just these ``marks``."""
        return any(sign in figure and each == marks for figure, each in self.figures)

    def numbers(self, mark: str) -> Floats:
        """The values, or NaN. ``mark`` is the decimal mark of every cell that can be read so."""
        lines = self.lines
        if others := self.odd | self.where(lambda cell: cell.marks == OTHER_MARK[mark]):
            cells = self.written()
            for position, cell in others.items():
                figure = cell.figure if mark in cell.marks else cell.figure.translate(_SWAP_MARKS)
                cells[position] = figure if cell.marks else ""
            lines = "\n".join(cells)
        lines = "\n" + (lines if lines.isascii() else lines.translate(_TO_ASCII))
        if others or any(cell.kind == "gap" for cell in self.shapes.values()):
            lines = re.sub(r"\n(?![+-]?[.,]?\d).*", "\nnan", lines)
        for separator in (OTHER_MARK[mark], " ", "'"):
            lines = lines.replace(separator, "")
        lines = lines.replace(mark, ".")
        if lines[_LONG_COLUMN:] and not others and all(map(_EXACT_SHAPE.fullmatch, self.shapes)):
            return np.array(pd.read_csv(io.BytesIO(lines.encode()), header=None, dtype=float)[0])
        return np.fromstring(lines, sep="\n")


def _shape(text: str) -> str:
    return text.replace("0.", "\0.").replace("0,", "\0,").translate(_TO_SHAPE)


def _are_codes(column: list[str]) -> bool:
    """Whether these are labels, as in 1, 2, 1/2, 2; in 1A, 1B; or in "1 cast", "2 rolled"."""
    counts = {read_cell(text): count for text, count in Counter(column).items()}
    cells = [cell for cell in counts if cell.kind != "gap"]
    units = {cell.unit if cell.kind == "number" else "" for cell in cells}
    if len(units) > 1 and all(units) and not any(map(is_unit, units)):
        return True
    codes = [cell for cell in cells if cell.kind == "number"]
    if len(codes) < len(cells) and all(_LETTERED.fullmatch(cell.text) for cell in cells):
        return True
    coded, rows = (sum(counts[cell] for cell in some) for some in (codes, cells))
    # One word among many numbers is more likely a slip.
    several_words = rows - coded > 1 or 8 * (rows - coded) >= rows
    small = all(code.text.isdecimal() and len(code.text) <= 2 for code in codes)
    return several_words and small and len(codes) <= 0.8 * coded

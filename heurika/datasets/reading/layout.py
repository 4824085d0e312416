"""Finding the table in a file's rows: its header below any titles, its units, and where it ends.

Of several tables, the one with most numbers is taken. Its commonest kind of row shows what a
sample looks like, and every other row is judged beside that.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, groupby, pairwise, takewhile

import numpy as np

from heurika.core.errors import InputError
from heurika.core.wording import listed
from heurika.datasets.reading.cells import Cells, is_unit, plain_unit, read_cell, tidy
from heurika.datasets.reading.headings import Hint
from heurika.datasets.reading.summaries import statistic_label

#: How many rows are looked at to find the table, its titles and its shape.
_HEAD_ROWS, _TITLE_ROWS, _TOP_ROWS = 1_000, 6, 40
#: A line drawn in text, such as ===== or |---|---|, or the fence around a block of Markdown.
_RULE = re.compile(r"(?=\D*?[-=_*]{3})[-=_*+|:\s]+|```\w*\s*")
#: How a footnote opens, or a sentence. A formula with spaces has no word in lower case.
_REMARK = re.compile(r"[#*†]|(?i:notes?|sources?)\b|(?=.*[^\W\dA-Z]{3})(?:\S+ ){3}")
_PLAIN_NUMBER = re.compile(r"^ *-?[\d.,]+(?:[eE][-+]?\d+)? *$", re.MULTILINE)


class Row:
    """A row's number in the file, and its cells as ``lines``. The sets hold positions of cells."""

    def __init__(self, number: int, lines: str) -> None:
        self.number, self.lines = number, lines

    @cached_property
    def text(self) -> list[str]:
        return list(map(tidy, self.lines.split("\n")))

    @cached_property
    def filled(self) -> frozenset[int]:
        return frozenset(i for i, cell in enumerate(self.text) if cell)

    @cached_property
    def numbers(self) -> frozenset[int]:
        return frozenset(i for i in self.filled if read_cell(self.text[i]).kind == "number")

    @cached_property
    def words(self) -> frozenset[int]:
        others = self.filled - self.numbers
        return frozenset(i for i in others if read_cell(self.text[i]).kind == "word")

    @property
    def values(self) -> frozenset[int]:
        """Its numbers, unless it is a comment."""
        return frozenset() if re.match(r"#(?!\d)", self.text[0]) else self.numbers

    @property
    def uncommented(self) -> list[str]:
        """Its text, less the # that numpy and gnuplot put before a header."""
        return [self.text[0].removeprefix("# "), *self.text[1:]]

    @property
    def is_header(self) -> bool:
        return len({self.text[i] for i in self.words}) > 1 and not self.values

    def repeats(self, header: "Row") -> bool:
        """Whether it has every name of the header. One that was pasted may have more."""
        return all(self.text[i : i + 1] == [header.text[i]] for i in header.filled)

    def is_suggestion(self, width: int = 1) -> bool:
        """Whether it has what `suggest` adds after the ``width``: a value, its bounds, a flag."""
        cells = [cell.lower() for cell in self.text[width:]]
        flag = next((i for i, cell in enumerate(cells) if cell in ("true", "false")), 0)
        x = Cells("\n".join(cells[:flag])).numbers(".")
        return bool(np.any((x[1:-1] <= x[:-2]) & (x[:-2] <= x[2:])))


class Layout:
    """The ``headings``, their ``units``, the ``rows`` of samples, and ``notes`` on all others.

    ``lines`` are the file's rows, blank ones included, each with a line a cell.
    """

    def __init__(self, lines: list[str], header_row: int | None) -> None:
        self.notes: list[str] = []
        if not (rows := _filled(lines, header_row or 1)):
            raise InputError("no row is that far down" if header_row else "the table is empty")
        table = self._main_table(self._main_columns(rows), lines, first=bool(header_row))
        self._learn_samples(table[:_HEAD_ROWS][-_TOP_ROWS:])
        at = 0 if header_row else self._header_position(table)
        header = self._split(table[at])
        if header.number != rows[0].number:
            self.notes.append(
                f"The header is row {header.number}; what is above it was passed over."
            )
        below = list(takewhile(lambda row: self._is_units(row, header), table[at + 1 : at + 4]))
        units = next((row for row in below if any(map(_is_unit, row.text))), Row(0, ""))
        for row in below:
            fate = "was taken for units" if row is units else "holds no numbers and was passed over"
            self.notes.append(f"Row {row.number} {fate}.")
        self.headings = header.uncommented
        stated = map(read_cell, units.uncommented)
        self.units = ["" if cell.kind == "gap" else plain_unit(cell.text) for cell in stated]
        self.rows = list(self._samples(table[at + 1 + len(below) :], header, below))

    def _main_columns(self, rows: list[Row]) -> list[Row]:
        """Where blank columns part several tables, the cells of the one with most numbers."""
        top = rows[:_TOP_ROWS]
        filled = sorted({i for row in top for i in row.filled if row.text[i] != "|"})
        runs = [[i for _, i in run] for _, run in groupby(enumerate(filled), lambda p: p[1] - p[0])]
        if len(runs) < 2:
            return rows
        blocks = [_cut(top, run[0], run[-1] + 1) for run in runs]
        left = right = max(range(len(runs)), key=lambda i: _size(blocks[i]))
        main = blocks[left]
        while left and _line_up(main, blocks[left - 1]):
            left -= 1
        while blocks[right + 1 :] and _line_up(main, blocks[right + 1]):
            right += 1
        if right - left + 1 == len(runs):
            return rows
        start, stop = runs[left][0], runs[right][-1] + 1
        self.notes.append(
            f"The table is columns {start + 1} to {stop}; another beside it was passed over."
        )
        kept = _cut(rows, start if left else None, stop if blocks[right + 1 :] else None)
        return [row for row in kept if row.lines.strip()]

    def _main_table(self, rows: list[Row], lines: list[str], first: bool) -> list[Row]:
        """Of tables below one another, the rows of the one with most numbers, or the ``first``.

        A header below a blank row or a rule starts another table. One that repeats the last goes
        on with the same table, unless a rule and a title open a new section.
        """
        table: list[Row] = []
        tables = {0: table}  # by the number of the header's row
        for at, row in enumerate(rows):
            parted = table and row.number > table[-1].number + 1
            if parted and (header := _next_header(table, rows[at : at + _TITLE_ROWS])):
                ruled = any(map(_RULE.fullmatch, lines[table[-1].number : row.number]))
                same = any(each.is_header and header.repeats(each) for each in table[:_TOP_ROWS])
                if not same or (ruled and header is not row):
                    table = tables[header.number] = []
                elif header is not row:
                    continue
            table.append(row)
        main = 0 if first or len(tables) == 1 else max(tables, key=lambda n: _size(tables[n]))
        if later := next((number for number in tables if number > main), None):
            self.notes.append(f"Another table was passed over; --header-row {later} reads it.")
        return tables[main]

    def _learn_samples(self, rows: list[Row]) -> None:
        """The kind of row that holds most cells stands for the samples. Numbers count twice."""
        own = [row for row in rows if not row.is_suggestion()]
        rows = own if _size(own) else rows
        cells = Counter[tuple[frozenset[int], frozenset[int]]]()
        for place, row in enumerate(rows, 1):  # settings come first, so later rows count for more
            cells[row.filled, row.words] += place * (len(row.filled) + len(row.values))
        kind = max(cells, key=lambda kind: (len(kind[0]) > 1, cells[kind]))
        samples = [row for row in rows if (row.filled, row.words) == kind]
        self._used, self._width = samples[-1].filled, len(samples[-1].text)
        self._numeric = {i for row in samples for i in row.values}

    def _is_sample(self, row: Row) -> bool:
        """Whether the row is nearly full, and has mostly numbers in the numeric columns."""
        label = row.text[min(row.filled, default=0)]
        numbers, words = len(row.values & self._numeric), len(row.words & self._numeric)
        full = 4 * len(row.filled) > 3 * len(self._used)
        return full and numbers >= max(words, 1) and not label.endswith((":", "="))

    def _is_units(self, row: Row, header: Row) -> bool:
        """Whether a row below the header has units or tags, and is no sample with a bad cell."""
        if not self._numeric or any(row.text[i] != "1" for i in row.numbers & self._numeric):
            return False
        if not (words := [row.text[i] for i in row.words & self._numeric]):
            return not (row.words or row.numbers)
        if len(words) > 1 or _is_unit(words[0]):
            return True
        labels = [cell for i, cell in enumerate(row.text) if i not in self._numeric]
        tags = (read_cell(c).kind == "gap" or _is_unit(c) or c in header.text for c in labels)
        return bool(labels) and all(tags)

    def _split(self, row: Row) -> Row:
        """The row with its one cell split, if wide spaces part a name for each column."""
        names = re.split(r"\s{2,}|\t", row.lines.strip())
        fits = row.filled == {0} and len(names) == self._width
        return Row(row.number, "\n".join(names)) if fits else row

    def _names_numbers(self, row: Row) -> bool:
        """Whether the row has text in a numeric column. That may be a gap such as NA."""
        others = self._numeric & row.filled - row.numbers
        return any(i in row.words or any(map(str.isalpha, row.text[i])) for i in others)

    def _names(self, row: Row) -> float:
        """How many of the samples' columns the row names; 0 if it cannot be the header."""
        sparse = 2 * len((row.filled | {0}) & self._used) <= len(self._used)
        if sparse or self._is_sample(row) or (self._numeric and not self._names_numbers(row)):
            return 0
        names = {row.text[i] for i in (row.words | row.numbers) & self._used}
        return len(names) - 0.5 * (row.text[0].startswith("#") or row.text[0].endswith(":"))

    def _parts(self, upper: Row, row: Row) -> bool:
        """Whether a setting or a blank row stands above the row, so that it may open the table."""
        is_sample = self._is_sample(upper) or _is_failed_sample(row, upper)
        after_blank = row.number > upper.number + 1 and not self._is_units(row, Row(0, ""))
        return after_blank or bool(upper.words and upper.numbers and not is_sample)

    def _header_position(self, table: list[Row]) -> int:
        """The row above the samples that names most columns.

        Of equals it is the first, unless settings or a blank row come between them.
        """
        head = table[:_HEAD_ROWS]
        # A row of numbers and words may be settings, a sample with a bad cell, or the header.
        first = next((i for i, row in enumerate(head) if self._is_sample(row)), len(head) - 1)
        above = list(takewhile(lambda r: r.words & self._numeric or not self._is_sample(r), head))
        parting = (self._parts(upper, row) for upper, row in pairwise(above))
        parts = list(accumulate(parting, initial=0)) if self._numeric else [0] * len(above)
        scores = [self._names(self._split(r) if i == first - 1 else r) for i, r in enumerate(above)]
        at = max(range(len(above)), key=lambda i: (scores[i], parts[i]), default=0)
        if any(scores) and (at <= first or scores[at] >= len(self._used)):
            return [row.lines for row in above].index(above[at].lines)
        if self._names_numbers(row := head[first]) and len(set(row.text)) == len(row.text):
            return first  # most of its names are numbers, such as wavelengths
        raise InputError(
            f"no row of column names stands above the {len(row.text)} values in row {row.number}; "
            "add one, or quote any cell that holds the delimiter; if these are the names, give "
            f"--header-row {row.number}"
        )

    def _samples(self, rows: list[Row], header: Row, units: list[Row]) -> Iterator[Row]:
        """The rows less remarks and repeats of the header, each as wide as the header.

        In a row of another width the cells may have slipped a column, so it is refused. But
        suggestions that were pasted below the table have more cells, which are left out.
        """
        width, named = len(self.headings), 0
        needed = max((i + 1 for i, heading in enumerate(self.headings) if heading), default=1)
        foot, remarks = self._foot(rows), []
        repeats = {row.lines.replace(" ", "") for row in (header, *units)}
        for row in rows:
            cells, is_foot = row.lines.count("\n") + 1, row.number >= foot
            is_repeat = row.lines.replace(" ", "") in repeats
            fits = cells == width and not (is_foot or is_repeat)
            if fits and _PLAIN_NUMBER.search(row.lines):  # most rows need no closer look
                yield row
            elif is_repeat or row.repeats(header):
                named = max(named, cells)
            elif is_foot or self._is_remark(row, short=cells < needed):
                remarks.append(f'row {row.number} ("{next(filter(None, row.text), "")[:30]}")')
            elif cells < needed:
                raise _ragged(row, width, "give it a cell for each column, even an empty one")
            elif any(row.text[width:]) and cells > named and not row.is_suggestion(width):
                fix = "quote any cell that holds the delimiter, or name each column"
                raise _ragged(row, width, fix)
            else:
                yield Row(row.number, "\n".join((row.text + [""] * width)[:width]))
        self.notes += [f"Passed over as no sample: {listed(remarks, 8)}."] * bool(remarks)
        self.notes += ["Repeats of the header were passed over."] * bool(named)

    def _is_remark(self, row: Row, short: bool) -> bool:
        """Whether the row holds only text that is not a sample's name, or is a short summary."""
        text, *others = set(row.text) - {""} or {""}
        if short and self._numeric and (not row.values or statistic_label(row.text)):
            return True
        misplaced = row.words & self._numeric or _REMARK.match(text)
        return bool(misplaced) and not others and len(self.headings) > 1

    def _foot(self, rows: list[Row]) -> float:
        """The number of the row that opens a last block with words in the numeric columns.

        Instruments close a list of numbered rows with one of zeros, which counts as a foot too.
        """
        foot, worded = np.inf, False
        for row, upper in pairwise(reversed(rows[-_TOP_ROWS:])):
            if set(row.text) == {"0"} and Hint.COUNTER.fits(self.headings[0]):
                return row.number
            if row.numbers & self._numeric:
                break
            worded = worded or bool(row.words & self._numeric)
            if worded and row.number > upper.number + 1:
                foot, worded = row.number, False
        return foot


def _filled(lines: list[str], start: int) -> list[Row]:
    """The rows from this number on that are neither blank nor rules."""
    numbered = enumerate(lines[start - 1 :], start)
    return [Row(n, each) for n, each in numbered if each.strip() and not _RULE.fullmatch(each)]


def _cut(rows: list[Row], start: int | None, stop: int | None) -> list[Row]:
    return [Row(row.number, "\n".join(row.lines.split("\n")[start:stop])) for row in rows]


def _size(rows: list[Row]) -> int:
    return sum(len(row.values) for row in rows[:_HEAD_ROWS])


def _ragged(row: Row, width: int, fix: str) -> InputError:
    cause = f"row {row.number} has {len(row.text)} cells and the header has {width}"
    return InputError(f"{cause}; {fix}")


def _is_unit(cell: str) -> bool:
    return is_unit(plain_unit(cell)) or cell.startswith(("(", "[")) or cell in ("unit", "units")


def _next_header(table: list[Row], rows: list[Row]) -> Row | None:
    """The row of words that stands over numbers among these, unless the ``table`` goes on."""
    if all(_PLAIN_NUMBER.search(row.lines) for row in rows):  # as in a double-spaced file
        return None
    if not (last := next((row for row in table[:-_TITLE_ROWS:-1] if row.values), None)):
        return None
    for position, row in enumerate(rows):
        if 2 * len(row.values & last.values) > len(last.values):
            break
        below = next((each.values for each in rows[position + 1 :] if each.values), None)
        if below and row.is_header and below <= row.words:
            return None if _is_failed_sample(row, last) else row
    return None


def _is_failed_sample(row: Row, above: Row) -> bool:
    """Whether a row of words is labelled like the sample ``above``, as "S3, broke, lost" is."""
    if not above.words or len(row.text) != len(above.text):
        return False
    pairs = ((row.text[i], above.text[i]) for i in above.words)
    return all(len({(len(c), any(map(str.isdigit, c))) for c in pair}) == 1 for pair in pairs)


def _line_up(main: list[Row], other: list[Row]) -> bool:
    """Whether two blocks of columns belong to one table.

    They do not if one's header is beside the other's numbers, if they have the same header over
    different numbers of rows, or if the other is a short list of named values.
    """
    for block, beside in ((main, other), (other, main)):
        numeric = [i for i, row in enumerate(block) if row.values]
        start = min(numeric, key=lambda i: bool(block[i].words), default=0)
        if start and block[start - 1].is_header and beside[start - 1].values:
            return False
    own, others = ([row for row in block if row.filled] for block in (main, other))
    shared = any(a.is_header and a.text == b.text for a in own for b in others)
    named = len(others) > 1 and all(0 in row.words and row.values for row in others[1:])
    short = 2 * len(others[1:]) <= sum(bool(row.values) for row in main)
    return not ((shared and len(own) != len(others)) or (named and short))

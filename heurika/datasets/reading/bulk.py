"""The middle of a long text file, read a column at a time.

Titles, units and totals stand at the ends of a file, and only those are read row by row. The lines
between them must all be alike. If they are not, the whole file is read row by row.
"""

import io
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from heurika.core.arrays import Floats
from heurika.datasets.reading.blocks import HEAD_ROWS, Row
from heurika.datasets.reading.cells import TEXT_GAPS, Cells, as_lines, is_gap, is_quantity
from heurika.datasets.reading.raw_rows import records

_HEAD = re.compile(rb"(?:.*+\n){%d}" % (2 * HEAD_ROWS))
_FOOT_LINES, _LEAST_LINES = 100, 2_000
_NEWLINE = ord("\n")
_CHUNK = 2**18  # bytes that stay in the processor's cache
#: pandas' quick parser rounds correctly up to so many digits, for numbers between these sizes.
_EXACT_DIGITS, _EXACT_SIZES = 15, (1e-7, 1e22)


@dataclass(frozen=True, eq=False)
class Bulk:
    """Unquoted lines of ``text`` that have equally many cells, from line ``first`` on.

    A cell lies between two neighbouring ``bounds``, the places of delimiters and newlines.
    """

    text: bytes
    delimiter: str
    first: int
    lines: int
    bounds: NDArray[np.int32]

    @classmethod
    def of(cls, text: bytes, delimiter: str) -> Self | None:
        """The middle of this UTF-8 text, if it is long and regular."""
        if delimiter == " " or not delimiter.isascii() or not (head := _HEAD.match(text)):
            return None
        start, stop = head.end(), len(text)
        for _ in range(_FOOT_LINES):
            stop = max(start, text.rfind(b"\n", start, stop - 1) + 1)
        if any(text.find(mark, start, stop) >= 0 for mark in (b'"', b"\0")):
            return None
        if b"\r" in text and text.count(b"\r", 0, stop) != text.count(b"\r\n", 0, stop):
            return None
        codes, places, lines = (
            np.frombuffer(text, np.uint8)[:stop],
            [np.array([start - 1], np.int32)],
            0,
        )
        for at in range(start, stop, _CHUNK):
            newlines = codes[at : at + _CHUNK] == _NEWLINE
            lines += int(np.count_nonzero(newlines))
            found = np.flatnonzero(newlines | (codes[at : at + _CHUNK] == ord(delimiter)))
            places.append(found.astype(np.int32) + at)
        bulk = cls(text, delimiter, 2 * HEAD_ROWS + 1, lines, np.concatenate(places))
        if lines < _LEAST_LINES or (len(bulk.bounds) - 1) % lines:
            return None
        return bulk if (codes[bulk.bounds[:: bulk.width]] == _NEWLINE).all() else None

    @property
    def width(self) -> int:
        return (len(self.bounds) - 1) // self.lines

    @property
    def numbers(self) -> range:
        """The numbers of its rows in the file."""
        return range(self.first, self.first + self.lines)

    def surroundings(self) -> bytes:
        """The file with blank lines in place of all of these but the first and the last."""
        after_first, before_last = self.bounds[[self.width, -1 - self.width]]
        return self.text[:after_first] + b"\n" * (self.lines - 2) + self.text[before_last:]

    def columns(self, headings: Sequence[str], rows: list[Row]) -> list[Cells] | None:
        """Each column in full, given the table that was found in the `surroundings`.

        It is None unless these lines are sure to be rows of that table, and nothing else.
        """
        above = [row for row in rows if row[0] < self.first]
        own = [(self.numbers[line], self._row(line)) for line in (0, self.lines - 1)]
        if not above or rows[len(above) : len(above) + 2] != own:
            return None
        others = [cells for _, cells in above + rows[len(above) + 2 :]]
        written = list(zip(*others, strict=True))
        samples = [Cells(as_lines(column)) for column in written]
        mark = "," if self.delimiter != "," and any(s.marks == {","} for s in samples) else "."
        parsed = self._parsed(samples, mark)
        # A repeated header would have put a word among the numbers, and a blank row has none.
        if all(is_quantity(headings[column]) or is_gap(headings[column]) for column in parsed):
            return None
        if np.logical_and.reduce([np.isnan(values) for values in parsed.values()]).any():
            return None

        def whole(column: int) -> str:
            cells = written[column]
            ends = [as_lines(part) for part in (cells[: len(above)], cells[len(above) :]) if part]
            return "\n".join([ends[0], self._written(column), *ends[1:]])

        return [
            _Parsed(sample, len(above), parsed[column], mark, partial(whole, column))
            if column in parsed
            else Cells(whole(column))
            for column, sample in enumerate(samples)
        ]

    def _row(self, line: int) -> list[str]:
        start, stop = self.bounds[[line * self.width, (line + 1) * self.width]] + 1
        return next(records(self.text[start:stop], self.delimiter))

    def _written(self, column: int) -> str:
        """A column's cells, a line each."""
        ends = self.bounds[1 + column :: self.width]
        lengths = ends - self.bounds[column : -1 : self.width]
        totals = lengths.cumsum()
        places = np.arange(totals[-1]) + np.repeat(ends + 1 - totals, lengths)
        codes = np.frombuffer(self.text, np.uint8)[places]
        codes[totals - 1] = _NEWLINE
        return bytes(codes[:-1]).decode().replace("\r", "")

    def _parsed(self, samples: list[Cells], mark: str) -> dict[int, np.ndarray]:
        """The columns of plain numbers that are written as in the ``samples`` of them."""
        plain = [
            i for i, s in enumerate(samples) if s.numeric and s.marks <= {mark} and not s.odd()
        ]
        if not plain:
            return {}
        longest = np.diff(self.bounds).reshape(self.lines, -1).max(axis=0)[plain].max() - 1
        quick = longest <= _EXACT_DIGITS
        stream = io.BytesIO(self.text)
        stream.seek(self.bounds[0] + 1)
        with warnings.catch_warnings(action="ignore"):  # of columns with a word among numbers
            frame = pd.read_csv(
                stream,
                sep=self.delimiter,
                decimal=mark,
                header=None,
                nrows=self.lines,
                usecols=plain,
                skip_blank_lines=False,
                keep_default_na=False,
                na_values=list(filter(is_gap, TEXT_GAPS)),
                float_precision="high" if quick else "round_trip",
            )
        least, most = _EXACT_SIZES if quick else (0, np.finfo(float).max)

        def is_sure(column: int) -> bool:
            if frame[column].dtype != float or not samples[column].marks:
                return bool(frame[column].dtype == np.int64)
            sizes = np.abs(frame[column].to_numpy())
            return not ((sizes > most) | ((sizes > 0) & (sizes < least))).any()

        return {column: frame[column].to_numpy() for column in filter(is_sure, plain)}


class _Parsed(Cells):
    """A long column of plain numbers, whose text is fetched only if it is asked for.

    The ``sample`` has its other cells, and shows how all are written. The ``values`` go in at
    the position ``at``.
    """

    def __init__(
        self, sample: Cells, at: int, values: np.ndarray, mark: str, read: Callable[[], str]
    ) -> None:
        self._sample, self._at, self._values, self._mark = sample, at, values, mark
        self._read, self.shapes = read, sample.shapes

    @cached_property
    def _whole(self) -> Cells:
        return Cells(self._read())

    @property
    def lines(self) -> str:  # type: ignore[override]
        return self._whole.lines

    def numbers(self, mark: str) -> Floats:
        if mark != self._mark and self._values.dtype == float:
            return self._whole.numbers(mark)
        others = self._sample.numbers(mark)
        return np.concatenate([others[: self._at], self._values, others[self._at :]])

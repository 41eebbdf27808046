"""Delimited text, a chunk at a time: finds its cells and edits them, leaving every other byte."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driveratlas.arrays import Bools, Ints, cut_text, text_parts, text_scalar, to_arrow
from driveratlas.errors import InputError
from driveratlas.formats.lines import Lines

_TAB, _LF, _CR, _SPACE, _QUOTE, _HASH = b'\t\n\r "#'
_SMALL_CHUNK, _BIG_CHUNK, _ROWS_A_CHUNK = 1 << 19, 1 << 21, 8000
_NOTHING = text_scalar("")
# A row whose first cell is one of these is no comment.
_SPREADSHEET_ERROR = re.compile(rb"#(N/A|NAME\?|(REF|VALUE|NUM|NULL|DIV/0)!)[\t,;| ]")


def chunks(lines: Lines, separator: str, quoted: bool) -> Iterator["Cells"]:
    """The rest of the lines. Long rows get larger chunks, since each chunk has a fixed cost."""
    size = _SMALL_CHUNK
    while data := lines.peek(size):
        cells = Cells(data, separator, quoted, lines.name, lines.number)
        if cells.size:
            lines.skip(cells.size, cells.line_count)
            size = min(
                max(cells.size * _ROWS_A_CHUNK // (len(cells) + 1), _SMALL_CHUNK), _BIG_CHUNK
            )
            yield cells
        elif lines.ended:
            raise InputError(f'{lines.name}, line {lines.number + 1}: a quote (") is never closed.')


class Cells:
    """The rows of a chunk, without its empty lines and `#` comments.

    CR and LF each end a line, so CRLF is a line end and an empty line.
    """

    def __init__(
        self, data: bytes, separator: str, quoted: bool, name: str, lines_before: int
    ) -> None:
        self.data, self.separator, self.quoted = data, separator, quoted
        self._name, self._lines_before = name, lines_before
        self.bytes = text = np.frombuffer(data, np.uint8)
        marks, is_separator = _find_marks(text, ord(separator))
        if quoted and b'"' in data:
            outside = self._outside_quotes(marks, is_separator)
            marks, is_separator = marks[outside], is_separator[outside]
        last = np.flatnonzero(~is_separator)
        ends = marks[last]
        self.size = int(ends[-1]) + 1 if len(ends) else 0
        self.line_count = len(ends) - int(
            np.count_nonzero((text[ends] == _LF) & (text[ends - 1] == _CR))
        )
        self._bounds = np.empty(len(marks) + 1, np.int32)
        self._bounds[0], self._bounds[1:] = -1, marks
        self._first = np.append(0, last + 1)[:-1]
        self.widths = last - self._first + 1
        starts = self.starts(0)
        leading = text[starts]
        comment = leading == _HASH
        comment[comment] = [not _SPREADSHEET_ERROR.match(data, at) for at in starts[comment]]
        self.keep((leading != _LF) & (leading != _CR) & ~comment)

    def __len__(self) -> int:
        return len(self._first)

    def keep(self, rows: Bools) -> None:
        if not rows.all():
            self._first, self.widths = self._first[rows], self.widths[rows]

    def drop_blank(self, suspects: Bools, header: bytes = b"") -> None:
        """Forgets the suspected rows that repeat the header or hold only separators and spaces."""
        blank = np.zeros(len(self), np.bool_)
        filler = b' \t"\x1a' + self.separator.encode()
        lines = map(self.line, np.flatnonzero(suspects).tolist())
        blank[suspects] = [line == header or not line.strip(filler) for line in lines]
        self.keep(~blank)

    def starts(self, column: int | Ints) -> Ints:
        return np.asarray(self._bounds.take(self._first + column) + 1)

    def ends(self, column: int | Ints) -> Ints:
        return np.asarray(self._bounds.take(self._first + column + 1))

    def grid_starts(self, columns: Ints) -> Ints:
        return np.asarray(self._bounds.take(self._first[:, np.newaxis] + columns) + 1)

    def column(self, column: int) -> pa.Array:
        return self.slices(self.starts(column), self.ends(column))

    def line(self, row: int) -> bytes:
        first = self._first[row]
        return self.data[self._bounds[first] + 1 : self._bounds[first + self.widths[row]]]

    def slices(self, starts: Ints, ends: Ints) -> pa.Array:
        """Stretches of the chunk, which must be in order."""
        bounds = np.zeros(2 * len(starts) + 1, np.int32)
        bounds[1::2], bounds[2::2] = starts, ends
        return cut_text(self.data, bounds).take(
            to_arrow(np.arange(1, len(bounds), 2, dtype=np.int32))
        )

    def splice(self, starts: Ints, ends: Ints, texts: Sequence[pa.Array | pa.Scalar]) -> memoryview:
        """The chunk with each stretch, in order, replaced by its row of the texts."""
        if not len(starts):
            return memoryview(self.data)[: self.size]
        kept_from = np.append(0, ends)
        if np.array_equal(starts, ends):
            kept = cut_text(self.data, kept_from)
        else:
            kept = self.slices(kept_from[:-1], starts)
        edited = text_bytes(join_text(kept, *texts))
        return memoryview(b"".join([edited, memoryview(self.data)[kept_from[-1] : self.size]]))

    def edited(self, data: memoryview) -> "Cells":
        return Cells(bytes(data), self.separator, self.quoted, self._name, self._lines_before)

    def place(self, row: int) -> str:
        return self._place(self._bounds[self._first[row]] + 1)

    def _place(self, offset: int) -> str:
        before = self.data[:offset]
        lines = before.count(b"\n") + before.count(b"\r") - before.count(b"\r\n")
        return f"{self._name}, line {self._lines_before + lines + 1}"

    def _outside_quotes(self, marks: Ints, is_separator: Bools) -> Bools:
        """As spreadsheets read them: only a quote at the start of a cell opens a quoted stretch."""
        quotes = np.flatnonzero(self.bytes == _QUOTE)
        run_starts = np.flatnonzero(np.diff(quotes, prepend=-2) > 1)
        # A run of even length is escaped quotes or an empty cell, and changes nothing.
        runs = quotes[run_starts[np.diff(run_starts, append=len(quotes)) % 2 == 1]]
        before = runs - 1
        before -= (self.bytes[before] == _SPACE) & (self.separator != " ")
        may_open = np.isin(self.bytes[before], (ord(self.separator), _LF, _CR)) | (before < 0)
        toggles = np.cumsum(may_open)
        opened = (toggles - np.maximum.accumulate(np.where(may_open, 0, toggles))) % 2 == 1
        run = np.searchsorted(runs, marks)
        inside = np.append(False, opened)[run]
        # A cell may hold line breaks. One that holds whole rows is a stray quote that hides them.
        breaks = np.bincount(run[inside & ~is_separator], minlength=len(runs) + 1)
        hidden = np.bincount(run[inside & is_separator], minlength=len(runs) + 1)
        row_width = is_separator.sum() / max(
            1, *((self.bytes[marks] == end).sum() for end in (_LF, _CR))
        )
        for stray in np.flatnonzero((breaks > 0) & (hidden >= max(3, row_width))):
            raise InputError(
                f'{self._place(runs[stray - 1])}: a quote (") opens a cell and runs on into the '
                "next row. Close it or remove it."
            )
        return ~inside


def _find_marks(text: Ints, separator: int) -> tuple[Ints, Bools]:
    """Where the separators and line ends are, and which of them are separators."""
    marks = np.flatnonzero(
        text <= _CR if separator == _TAB else (text <= _CR) | (text == separator)
    )
    found = text.take(marks)
    is_separator = found == separator
    real = is_separator | (found == _LF) | (found == _CR)
    if separator == _SPACE:
        real &= ~is_separator | ((text[marks - 1] > _SPACE) & (marks > 0))
    return (marks, is_separator) if real.all() else (marks[real], is_separator[real])


def join_text(*parts: pa.Array | pa.Scalar, separator: pa.Scalar = _NOTHING) -> pa.Array:
    return pc.binary_join_element_wise(*parts, separator)


def text_bytes(strings: pa.Array) -> memoryview:
    """All strings of an array, end to end."""
    data, bounds = text_parts(strings)
    return data[bounds[0] : bounds[-1]].data


def cell_text(coded: tuple[Ints, pa.Array, Bools], gap: str, unsafe: str) -> pa.Array:
    """A field's text for each row, percent-encoded where it holds a character that is unsafe."""
    codes, names, valid = coded
    present = bytes(text_bytes(names))
    for character in "%" + unsafe:
        if character.encode() in present:
            names = pc.replace_substring(names, character, f"%{ord(character):02X}")
    names = pa.concat_arrays([names, cut_text(gap.encode(), np.array([0, len(gap)]))])
    return names.take(to_arrow(np.where(valid, codes.astype(np.int32), len(names) - 1)))

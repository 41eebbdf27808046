"""Lines of a text file that may end in LF, CRLF or CR."""

import re
from collections.abc import Iterator

from driveratlas.errors import InputError
from driveratlas.formats.streams import Input

MAX_LINE_BYTES = 16 << 20
_CHUNK_BYTES = 1 << 16
_LINE_END = re.compile(rb"\r\n|\n|\r(?=[^\n])")


class Lines:
    """Gives lines one by one, or many at once through `peek` and `skip`."""

    def __init__(self, source: Input) -> None:
        self.name = source.name
        self.number = 0
        self.ended = False
        self._source = source
        self._data, self._at = b"", 0

    def __iter__(self) -> Iterator[bytes]:
        while (end := _LINE_END.search(self._data, self._at)) or not self.ended:
            if end:
                line = self._data[self._at : end.end()]
                self.skip(len(line), 1)
                yield line
            else:
                self.peek()

    def peek(self, size: int = _CHUNK_BYTES) -> bytes:
        """What is unread, and `size` more. A last line gains the line end that it may lack."""
        rest = self._data[self._at :]
        if len(rest) > MAX_LINE_BYTES:
            raise InputError(
                f"{self.name}, line {self.number + 1}: longer than the limit of "
                f"{MAX_LINE_BYTES >> 20} MiB. Is this a text file, and is every quote closed?"
            )
        # A line longer than a chunk doubles the read, so that it is not scanned again and again.
        more = b"" if self.ended else self._source.read(max(size, len(rest)))
        self.ended = not more
        if self.ended and rest and not rest.endswith(b"\n"):
            more = b"\n"
        self._data, self._at = rest + more, 0
        return self._data

    def skip(self, size: int, lines: int) -> None:
        self._at += size
        self.number += lines

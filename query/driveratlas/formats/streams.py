"""Bytes in and out: pipes, gzip and BGZF, and output that appears only when it is whole."""

import io
import os
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from isal import igzip, isal_zlib

from driveratlas.errors import InputError

PathLike = str | os.PathLike[str]
Write = Callable[[bytes | memoryview], object]

STANDARD_STREAM = "-"
_MAGIC_BYTES = 16
_GZIP = b"\x1f\x8b"
_BGZF_HEADER = bytes.fromhex("1f8b08040000000000ff060042430200")
_BGZF_END = _BGZF_HEADER + bytes.fromhex("1b0003000000000000000000")
_BGZF_BLOCK = 0xFF00
_NOT_READ = {
    b"PK\x03\x04": "a zip archive or Excel workbook",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"BZh": "compressed with bzip2",
    b"\xfd7zXZ": "compressed with xz",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
    b"BAM\x01": "a BAM file, with reads and no variants",
}


class _Peekable(io.RawIOBase):
    """Knows the first bytes of a stream that cannot seek, and the last that it has read."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self.head = self._unread = stream.read(_MAGIC_BYTES)
        self.tail = b""

    def read(self, size: int = -1) -> bytes:
        if self._unread:
            data, self._unread = self._unread[:size], self._unread[size:]
        else:
            data = self._stream.read(size)
        self.tail = (self.tail + data[-len(_BGZF_END) :])[-len(_BGZF_END) :]
        return data

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


class Input:
    """The content of a file or pipe, decompressed. `head` is its first bytes."""

    def __init__(self, name: str, stream: BinaryIO) -> None:
        self.name = name
        self._raw = self._content = _Peekable(stream)
        if self._raw.head.startswith(_GZIP):
            with self._decompressing():
                self._content = _Peekable(igzip.open(self._raw))  # type: ignore[no-untyped-call]
        self.head = self._content.head
        for magic, what in _NOT_READ.items():
            if self.head.startswith(magic):
                raise InputError(f"{name} is {what}. Give a text file, plain or gzipped.")

    def read(self, size: int) -> bytes:
        with self._decompressing():
            data = self._content.read(size)
            # Cut between two blocks, BGZF is still valid gzip.
            is_bgzf = self._raw.head.startswith(_GZIP) and self._raw.head[12:14] == b"BC"
            if not data and is_bgzf and self._raw.tail != _BGZF_END:
                raise EOFError("the BGZF end-of-file marker is missing")
        return data

    @contextmanager
    def _decompressing(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, igzip.BadGzipFile, isal_zlib.error) as error:  # type: ignore[misc]
            raise InputError(
                f"{self.name} is truncated or damaged ({error}). Copy or download it again."
            ) from error


@contextmanager
def open_input(path: PathLike) -> Iterator[Input]:
    if path == STANDARD_STREAM:
        yield Input("standard input", sys.stdin.buffer)
        return
    with ExitStack() as stack:
        try:
            stream = stack.enter_context(Path(path).expanduser().open("rb"))
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from error
        yield Input(os.fspath(path), stream)


def refuse_overwriting(source: PathLike, output: PathLike) -> None:
    if output == STANDARD_STREAM or not (target := Path(output).expanduser()).is_file():
        return
    if source == STANDARD_STREAM:
        same = os.path.samestat(os.fstat(0), target.stat())
    else:
        same = Path(source).expanduser().exists() and target.samefile(Path(source).expanduser())
    if same:
        raise InputError(f"The output {output} is the input file. Choose another name.")


@contextmanager
def whole_file(path: PathLike) -> Iterator[Path]:
    """A temporary name to write to, which becomes `path` if nothing goes wrong."""
    given = Path(path).expanduser()
    if given.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Give a file name.")
    if given.exists() and not given.is_file():
        yield given  # a pipe or a device
        return
    target = given.resolve()
    partial = target.with_name(f".{os.urandom(6).hex()}.partial")
    try:
        # A file that is replaced must not become readable by more people.
        partial.touch(target.stat().st_mode & 0o777 | 0o600 if target.exists() else 0o666)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    try:
        yield partial
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def open_output(path: PathLike) -> Iterator[Write]:
    """Writes BGZF if the name ends in .gz or .bgz."""
    if path == STANDARD_STREAM:
        yield sys.stdout.buffer.write
        sys.stdout.buffer.flush()
        return
    with whole_file(path) as partial, partial.open("wb") as file:
        if Path(path).suffix.lower() in (".gz", ".bgz"):
            with bgzf_writer(file) as write:
                yield write
        else:
            yield file.write


@contextmanager
def bgzf_writer(file: BinaryIO) -> Iterator[Write]:
    """Several times faster than htslib's, which would be most of the time of a BGZF output."""
    yield lambda data: file.write(_bgzf_blocks(data))
    file.write(_BGZF_END)


def _bgzf_blocks(data: bytes | memoryview) -> bytes:
    parts, view = [], memoryview(data)
    for start in range(0, len(view), _BGZF_BLOCK):
        block = view[start : start + _BGZF_BLOCK]
        packed = isal_zlib.compress(block, 1, -15)
        size = struct.pack("<H", len(_BGZF_HEADER) + len(packed) + 9)
        trailer = struct.pack("<II", isal_zlib.crc32(block), len(block))
        parts += [_BGZF_HEADER, size, packed, trailer]
    return b"".join(parts)

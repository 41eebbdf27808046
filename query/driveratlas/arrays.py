"""Bridges between numpy and Arrow.

pyarrow's own (`array`, `scalar`, `to_numpy`) import pandas, which takes longer than a whole lookup.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]


def contiguous(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(array, pa.Array):
        return array
    return array.combine_chunks() if array.num_chunks else pa.nulls(0, array.type)


def to_numpy(array: pa.Array | pa.ChunkedArray) -> NDArray[Any]:
    """A read-only view of numbers or booleans with no nulls."""
    array = contiguous(array)
    if pa.types.is_boolean(array.type):
        return to_numpy(array.cast(pa.uint8())).view(np.bool_)
    return np.from_dlpack(array)


def to_arrow(values: NDArray[Any], valid: Bools | None = None) -> pa.Array:
    mask = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
    data = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [mask, data])


def cut_text(data: bytes | Ints, bounds: Ints) -> pa.Array:
    """The stretches of `data` between consecutive bounds, as strings that share its memory."""
    offsets = pa.py_buffer(np.ascontiguousarray(bounds, np.int32))
    return pa.Array.from_buffers(pa.string(), len(bounds) - 1, [None, offsets, pa.py_buffer(data)])


def text_array(values: Sequence[str]) -> pa.Array:
    encoded = [value.encode(errors="replace") for value in values]
    return cut_text(b"".join(encoded), np.cumsum([0, *map(len, encoded)]))


def text_scalar(value: str) -> pa.Scalar:
    return text_array([value])[0]


def text_parts(strings: pa.Array) -> tuple[Ints, Ints]:
    """The bytes behind a string array, and the bounds of each string in them."""
    _, offsets, data = strings.buffers()
    bounds = np.frombuffer(offsets or bytes(4), np.int32)
    return np.frombuffer(data or b"\0", np.uint8), bounds[strings.offset :][: len(strings) + 1]


def concatenate_text(*parts: NDArray[np.bytes_]) -> pa.Array:
    """Row by row, the fixed-width byte strings of all parts as one string."""
    padded = np.hstack([part.view(np.uint8).reshape(len(part), part.itemsize) for part in parts])
    used = padded != 0
    return cut_text(padded[used], np.append(0, np.cumsum(used.sum(axis=1))))


def labels(codes: Ints, names: Sequence[str] | pa.Array, valid: Bools | None = None) -> pa.Array:
    """`names[codes]` as a dictionary array, with nulls where not `valid`."""
    names = names if isinstance(names, pa.Array) else text_array(names)
    return pa.DictionaryArray.from_arrays(
        to_arrow(codes.astype(np.int32), valid), names, safe=False
    )


def distinct_text(strings: pa.Array | pa.ChunkedArray) -> tuple[list[str], Ints]:
    """The distinct strings, and which of them each row holds."""
    strings = contiguous(strings)
    encoded = strings if pa.types.is_dictionary(strings.type) else strings.dictionary_encode()
    values = encoded.dictionary.view(pa.binary()).to_pylist()
    return [value.decode(errors="replace") for value in values], to_numpy(encoded.indices)


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """`start, start + 1, ...` for each start, one range after another."""
    before = np.cumsum(lengths) - lengths
    return np.asarray(np.repeat(starts - before, lengths) + np.arange(lengths.sum()))


def run_starts(values: NDArray[Any]) -> Bools:
    """Where a value differs from the one before it."""
    first = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=first[1:])
    return first


def distinct(values: Ints) -> Ints:
    """Sorted. `np.unique` hashes instead, which takes ten times as long."""
    ordered = np.sort(values)
    return np.asarray(ordered[run_starts(ordered)])

"""Prints results as an aligned table, TSV, CSV or JSON."""

import csv
import io
import itertools
import json
import math
import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.csv

from driveratlas.cli.common import Format

# A spreadsheet runs a cell that starts like this, unless it is a number or a lone dash.
_FORMULA_START = r"[=+@]|-(?![\d.]*(?:e[-+]?\d+)?(?:,|\r?$))"
_FORMULA_CELL = re.compile(rf"\s*(?:{_FORMULA_START})")
_FORMULA_IN_CSV = re.compile(rf"(?:^|,)\s*(?:{_FORMULA_START})".encode(), re.MULTILINE)
_ROWS_THAT_SET_WIDTHS = 2000


def print_tables(tables: Iterable[pa.Table], format: Format | None) -> None:
    default = Format.table if sys.stdout.isatty() else Format.tsv
    sys.stdout.buffer.writelines(formatted(tables, format or default))
    sys.stdout.buffer.flush()


def formatted(tables: Iterable[pa.Table], format: Format) -> Iterator[bytes]:
    """Batches of one table as text. There must be at least one."""
    rest = iter(tables)
    first = next(rest)
    batches = itertools.chain([first], rest)
    if format == Format.table:
        yield from map(str.encode, aligned(first.column_names, rows(batches)))
    elif format == Format.json:
        yield from _json(first.column_names, rows(batches))
    else:
        separator = "," if format == Format.csv else "\t"
        yield _quoted([first.column_names], separator)
        yield from (_delimited(batch, separator) for batch in batches)


def aligned(names: list[str], rows: Iterator[tuple[Any, ...]]) -> Iterator[str]:
    # Escapes keep a file's control characters from reaching the terminal.
    texts = (
        ["" if cell is None else repr(str(cell))[1:-1] for cell in row]
        for row in itertools.chain([names], rows)
    )
    head = list(itertools.islice(texts, _ROWS_THAT_SET_WIDTHS))
    widths = [max(map(len, column)) for column in zip(*head, strict=True)]
    for row in itertools.chain(head, texts):
        yield "  ".join(map(str.ljust, row, widths)).rstrip() + "\n"


def rows(batches: Iterable[pa.Table]) -> Iterator[tuple[Any, ...]]:
    for batch in batches:
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def _delimited(table: pa.Table, separator: str) -> bytes:
    options = pyarrow.csv.WriteOptions(
        include_header=False, delimiter=separator, quoting_style="none", batch_size=1 << 16
    )
    sink = pa.BufferOutputStream()
    try:
        pyarrow.csv.write_csv(table, sink, options)
    except pa.ArrowException:  # a cell needs quotes, or is a list
        return _quoted(rows([table]), separator)
    text: bytes = sink.getvalue().to_pybytes()
    is_safe = separator != "," or not _FORMULA_IN_CSV.search(text)
    return text if is_safe else _quoted(rows([table]), separator)


def _quoted(rows: Iterable[Iterable[Any]], separator: str) -> bytes:
    def safe(cell: Any) -> Any:
        is_formula = separator == "," and isinstance(cell, str) and _FORMULA_CELL.match(cell)
        return f"'{cell}" if is_formula else cell

    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(
        map(safe, row) for row in rows
    )
    return text.getvalue().encode()


def _json(names: list[str], rows: Iterator[tuple[Any, ...]]) -> Iterator[bytes]:
    from decimal import Decimal

    def plain(value: Any) -> Any:
        if isinstance(value, Decimal):
            return int(value) if value == value.to_integral_value() else float(value)
        return None if isinstance(value, float) and not math.isfinite(value) else value

    yield b"["
    for index, row in enumerate(rows):
        record = json.dumps(dict(zip(names, map(plain, row), strict=True)), default=str)
        yield f"{',' if index else ''}\n{record}".encode()
    yield b"\n]\n"

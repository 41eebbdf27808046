"""Tables in memory, Arrow or pandas, as records."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from driveratlas.arrays import contiguous, text_scalar
from driveratlas.errors import InputError
from driveratlas.formats.columns import find_roles, has_variants, missing_columns, table_records
from driveratlas.formats.records import Records
from driveratlas.loci import Contigs

BATCH_ROWS = 1 << 17


def is_pandas(frame: Any) -> bool:
    return type(frame).__module__.startswith("pandas") or hasattr(frame, "iloc")


def as_arrow(frame: Any, variants_only: bool = False) -> pa.Table:
    if not is_pandas(frame):
        try:
            return pa.table(frame)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"Expected a path, a DataFrame or an Arrow table, not {type(frame).__name__}."
            ) from error
    names = [str(name) for name in frame.columns]
    wanted = (
        find_roles(names).values() if variants_only and has_variants(names) else range(len(names))
    )
    columns = {index: frame.iloc[:, index] for index in wanted}
    return pa.Table.from_arrays(
        list(map(_from_pandas, columns.values())), [names[at] for at in columns]
    )


def _from_pandas(column: Any) -> pa.Array:
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowInvalid, pa.ArrowTypeError):  # mixed types, as in chromosomes 1, 2 and "X"
        return pa.array(column.astype("string"), from_pandas=True)


def frame_batches(
    contigs: Contigs, batches: Iterator[pa.Table], name: str, sample: str
) -> Iterator[tuple[pa.Table, Records]]:
    rows_before = 0
    for batch in batches:
        if not has_variants(batch.column_names):
            raise missing_columns(batch.column_names, name)
        roles = find_roles(batch.column_names)
        columns = {role: _as_text(batch.column(index), role) for role, index in roles.items()}

        def place(row: int, first: int = rows_before + 1) -> str:
            return f"{name}, row {first + row}"

        yield batch, table_records(contigs, columns, place, sample)
        rows_before += len(batch)


def slices(table: pa.Table) -> Iterator[pa.Table]:
    return (table.slice(start, BATCH_ROWS) for start in range(0, len(table) or 1, BATCH_ROWS))


def _as_text(column: pa.ChunkedArray, role: str) -> pa.Array:
    if role == "pos" and pa.types.is_integer(column.type) and not column.null_count:
        return contiguous(column)
    if role == "pos" and pa.types.is_floating(column.type):
        column = column.cast(pa.float64())
    text = contiguous(column.cast(pa.string()))
    return text.fill_null(text_scalar("")) if text.null_count else text

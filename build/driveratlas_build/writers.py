"""Writes a release's tables, database and manifest as `driveratlas_schema` declares them."""

import contextlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from driveratlas.inspection import fingerprint
from driveratlas_build.workspace import Workspace, made_for
from driveratlas_schema import manifest, tables

# DuckDB's default of 256 KiB pads small tables to many times their size.
_BLOCK_BYTES = 16384
# Readable by DuckDB 1.2 and later.
_STORAGE_VERSION = "v1.2.0"


def as_table(table: tables.Table, columns: Mapping[str, Any]) -> pa.Table:
    schema = pa.schema([(column.name, pa.type_for_alias(column.type)) for column in table.columns])
    return pa.table({name: columns[name] for name in table.names}).cast(schema)


def write_parquet(data: pa.Table, path: Path, level: int = 9, **options: Any) -> None:
    rising = [field.name for field in data.schema if field.type == pa.int32()]
    small = [field.name for field in data.schema if field.type == pa.uint8()]
    # Parquet pads every integer to four bytes. Split by byte, the padding compresses to nothing.
    split = small + (["pattern"] if data.column_names == tables.POSITIONS.names else [])
    encodings = dict.fromkeys(rising, "DELTA_BINARY_PACKED")
    pq.write_table(
        data,
        made_for(path),
        compression="zstd",
        compression_level=level,
        use_dictionary=[name for name in data.column_names if name.endswith("chrom")],
        column_encoding=encodings | dict.fromkeys(split, "BYTE_STREAM_SPLIT"),
        write_page_checksum=True,
        store_schema=False,
        **options,
    )


def _table_path(work: Workspace, table: tables.Table) -> Path:
    name = manifest.table_file(table.name)
    return work.release / name if table.parquet else work.scratch(name)


def write_table(work: Workspace, table: tables.Table, columns: Mapping[str, Any]) -> None:
    write_parquet(as_table(table, columns), _table_path(work, table))


def write_rows(work: Workspace, table: tables.Table, rows: list[dict[str, Any]]) -> None:
    write_table(work, table, {name: [row[name] for row in rows] for name in table.names})


def read_table(work: Workspace, table: tables.Table) -> pa.Table:
    return pq.read_table(_table_path(work, table))


def write_database(work: Workspace) -> None:
    for leftover in work.release.glob(f"{manifest.DATABASE}*"):
        leftover.unlink()
    # The view names the score files by a relative path, so that the release can be moved.
    with contextlib.chdir(work.release), duckdb.connect(config={"threads": 1}) as connection:
        connection.execute(
            f"ATTACH '{manifest.DATABASE}' AS atlas "
            f"(BLOCK_SIZE {_BLOCK_BYTES}, STORAGE_VERSION '{_STORAGE_VERSION}'); USE atlas"
        )
        for table in tables.TABLES:
            connection.from_arrow(read_table(work, table)).create(table.name)
        view = tables.select_scores(tables.read_positions(manifest.SCORE_FILES))
        connection.execute(f"CREATE VIEW {tables.SCORES.name} AS {view}")


def write_manifest(folder: Path, facts: Mapping[str, Any]) -> None:
    """The facts, with the checksum of every file that is in the folder."""
    path = folder / manifest.MANIFEST
    files = {
        file.relative_to(folder).as_posix(): fingerprint(file)
        for file in sorted(folder.rglob("*"))
        if file.is_file() and file != path
    }
    whole = {**facts, "files": files}
    path.write_text(json.dumps({key: whole[key] for key in manifest.MANIFEST_FIELDS}, indent=1))

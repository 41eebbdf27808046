"""SQL on a release and the user's own tables, with DuckDB."""

import glob
import os
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from driveratlas.errors import InputError, ReleaseError
from driveratlas.release import Release
from driveratlas_schema import tables
from driveratlas_schema.manifest import DATABASE, SCORE_FILES

_BATCH_ROWS = 1 << 16
# DuckDB would otherwise download extensions, and read Python variables as tables.
_SETTINGS = {"autoinstall_known_extensions": False, "python_enable_replacements": False}


def sql(
    release: Release, query: str, user_tables: Mapping[str, Any], assembly: str | None = None
) -> Iterator[pa.Table]:
    """The result in batches, of which there is at least one."""
    from driveratlas.sql_joins import narrow_scores

    with (
        tempfile.TemporaryDirectory() as spill,
        duckdb.connect(config={**_SETTINGS, "temp_directory": spill}) as connection,
    ):
        _attach(connection, release)
        try:
            for name, source in user_tables.items():
                _add_table(connection, release, name, source, assembly)
            result = connection.sql(narrow_scores(connection, release, query))
            if result is None:
                raise InputError("The query returns no rows. End it with a SELECT.")
            reader = result.to_arrow_reader(_BATCH_ROWS)
            yield pa.Table.from_batches([], reader.schema)
            for batch in reader:
                yield pa.Table.from_batches([batch])
        except (duckdb.Error, pa.ArrowException, OSError) as error:
            if str(release.folder) in str(error):
                raise _damaged(release, error) from error
            raise InputError(f"The query failed. {error}") from error


def _attach(connection: duckdb.DuckDBPyConnection, release: Release) -> None:
    files = f"{glob.escape(str(release.folder))}/{SCORE_FILES}"
    # A glob would pass over a missing chromosome in silence.
    for name in release.manifest["files"]:
        if Path(name).match(SCORE_FILES) and not (release.folder / name).is_file():
            raise _damaged(release, FileNotFoundError(f"{name} is missing"))
    try:
        connection.execute(
            f"ATTACH {tables.sql_literal(str(release.folder / DATABASE))} AS atlas (READ_ONLY)"
        )
        for table in tables.TABLES:
            connection.execute(f"CREATE VIEW {table.name} AS FROM atlas.{table.name}")
        connection.execute(
            f"CREATE VIEW scores AS {tables.select_scores(tables.read_positions(files))}"
        )
    except duckdb.Error as error:
        raise _damaged(release, error) from error


def _damaged(release: Release, error: Exception) -> ReleaseError:
    return ReleaseError(
        f"The release {release.folder} is damaged ({error}). "
        "Run `driveratlas verify`, then install or copy it again."
    )


def _add_table(
    connection: duckdb.DuckDBPyConnection,
    release: Release,
    name: str,
    source: Any,
    assembly: str | None,
) -> None:
    from driveratlas.formats.files import NoVariantColumns
    from driveratlas.user_tables import load_table

    if name.lower() in {table.name for table in (tables.SCORES, *tables.TABLES)}:
        raise InputError(f"The release has a table named {name}. Give yours another name.")
    try:
        connection.register(name, load_table(release, source, assembly))
    except NoVariantColumns as error:
        if source == "-" or str(source).lower().removesuffix(".gz").endswith((".maf", ".vcf")):
            raise InputError(error) from error
        connection.read_csv(glob.escape(os.path.expanduser(source))).create_view(name)  # noqa: PTH111

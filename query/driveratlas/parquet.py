"""Opens a release's Parquet files quickly, and reports damage as such."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

# The class that pyarrow.parquet re-exports. That module also loads every cloud file system (35 ms).
from pyarrow._parquet import ParquetReader as ParquetReader

from driveratlas.errors import ReleaseError


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowException) as error:
        raise ReleaseError(
            f"The release is damaged: {path} cannot be read ({str(error).strip()}). "
            "Run `driveratlas verify`, then install or copy the release again."
        ) from error


def open_parquet(path: Path, dictionaries: list[str] | None = None) -> ParquetReader:
    reader = ParquetReader()
    reader.open(
        path, read_dictionary=dictionaries, pre_buffer=False, page_checksum_verification=True
    )
    return reader

"""The Python API: each method is the command of the same name, with pandas for its tables."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa

from driveratlas import annotate, export, inspection, lookup, region, sql
from driveratlas.formats.streams import PathLike
from driveratlas.release import Release
from driveratlas.summary import Summary


class Atlas:
    def __init__(self, release: PathLike | None = None) -> None:
        self.release = Release(release)

    def __repr__(self) -> str:
        return f"<Atlas {self.release.manifest['name']} ({self.release.assembly})>"

    def lookup(self, *variants: str | Iterable[str], assembly: str | None = None) -> pd.DataFrame:
        """Scores variants such as `"7:140453136:A:T"` or `"BRAF V600E"`."""
        return _to_pandas([lookup.lookup(self.release, _flatten(variants), assembly)])

    def region(
        self,
        *regions: PathLike | Iterable[PathLike],
        min_score: float = 0.0,
        assembly: str | None = None,
    ) -> pd.DataFrame:
        """Every scored SNV in ranges, genes or BED files."""
        found = region.find_regions(self.release, _flatten(regions), assembly)
        return _to_pandas(region.region(self.release, found, min_score))

    def annotate(
        self,
        source: Any,
        output: PathLike | None = None,
        *,
        assembly: str | None = None,
        fields: str | Sequence[str] = (),
    ) -> Any | Summary:
        """Adds `driver_` columns to a pandas or Arrow table, and returns the same kind.

        A path gives a DataFrame. With `output` it is streamed to that file, in the format of the
        input, and the result is a summary.
        """
        names = annotate.parse_fields(fields)
        if not isinstance(source, str | os.PathLike):
            if output is not None:
                raise TypeError("`output` is for a file. Save the returned frame instead.")
            return annotate.annotate_frame(self.release, source, assembly, names)
        if output is not None:
            return annotate.annotate_file(self.release, source, output, assembly, names)
        return _to_pandas([annotate.annotate_as_table(self.release, source, assembly, names)])

    def sql(
        self,
        query: str,
        tables: Mapping[str, Any] | None = None,
        /,
        *,
        assembly: str | None = None,
        **named: Any,
    ) -> pd.DataFrame:
        """Runs DuckDB SQL on the release. Each keyword adds a frame or a file as a table."""
        return _to_pandas(sql.sql(self.release, query, {**(tables or {}), **named}, assembly))

    def export(self, output: PathLike, *, assembly: str | None = None) -> None:
        """Writes every score as a BGZF table, with its tabix index."""
        export.export(self.release, output, assembly)

    def info(self) -> dict[str, Any]:
        return inspection.info(self.release)

    def verify(self) -> int:
        """Checks every file against the manifest, and returns their number."""
        return inspection.verify(self.release)


def _flatten(items: Iterable[PathLike | Iterable[PathLike]]) -> list[str]:
    groups = ([item] if isinstance(item, str | os.PathLike) else item for item in items)
    return [str(text) for group in groups for text in group]


def _to_pandas(tables: Iterable[pa.Table]) -> pd.DataFrame:
    table = pa.concat_tables(tables)
    plain = [
        field.with_type(field.type.value_type) if pa.types.is_dictionary(field.type) else field
        for field in table.schema
    ]
    return table.cast(pa.schema(plain)).to_pandas()

"""Adds scores to a user's file or frame, keeping every row."""

import itertools
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from driveratlas.arrays import to_arrow
from driveratlas.errors import InputError
from driveratlas.formats import files, frames, streams
from driveratlas.formats.columns import plain_name
from driveratlas.formats.records import Records
from driveratlas.formats.streams import PathLike
from driveratlas.formats.table import TableFile, best_alleles, table_fields
from driveratlas.formats.vcf import VcfFile
from driveratlas.release import Release
from driveratlas.scoring import FIELDS, Scored
from driveratlas.stream import ScoredStream
from driveratlas.summary import Summary


def parse_fields(fields: str | Sequence[str]) -> list[str]:
    words = (fields if isinstance(fields, str) else ",".join(fields)).replace(",", " ").split()
    names = [word.lower().removeprefix("driver_") for word in words]
    if unknown := [name for name in names if name not in FIELDS and name != "all"]:
        raise InputError(
            f"There is no field {unknown[0]!r}. Choose from {', '.join(FIELDS)} or all."
        )
    return list(FIELDS) if "all" in names else names


def annotate_file(
    release: Release, path: PathLike, output: PathLike, assembly: str | None, fields: Sequence[str]
) -> Summary:
    streams.refuse_overwriting(path, output)
    suffix = Path(output).suffix.lower()
    with files.open_variants(path) as file:
        stream = ScoredStream(release, file.name, files.declared_assembly(file, release), assembly)
        summary = Summary(stream)
        is_parquet = isinstance(file, files.ParquetFile)
        if is_parquet != (suffix == ".parquet") or (
            suffix == ".bcf" and not isinstance(file, VcfFile)
        ):
            kind = (
                "Parquet: use -o FILE.parquet"
                if is_parquet
                else f"text, which {output} does not suit"
            )
            raise InputError(f"The output has the format of the input, and {file.name} is {kind}.")
        if isinstance(file, files.ParquetFile):
            batches = frames.frame_batches(
                release.contigs, file.tables(), file.name, files.sample_name(path)
            )
            _write_parquet(_annotated_tables(stream, batches, fields, summary), output)
        elif suffix == ".bcf":
            with streams.whole_file(output) as partial, tempfile.TemporaryDirectory() as folder:
                _write_text(file, stream, Path(folder, "output.vcf"), fields, summary)
                files.convert(Path(folder, "output.vcf"), partial, "b1", file.name)
        else:
            _write_text(file, stream, output, fields, summary)
    return summary


def annotate_frame(
    release: Release, frame: Any, assembly: str | None, fields: Sequence[str]
) -> Any:
    table = frames.as_arrow(frame, variants_only=True)
    stream = ScoredStream(release, "the table", None, assembly)
    batches = frames.frame_batches(release.contigs, frames.slices(table), stream.name, "sample")
    if not frames.is_pandas(frame):
        result = pa.concat_tables(_annotated_tables(stream, batches, fields))
        return _one_batch(result) if isinstance(frame, pa.RecordBatch) else result
    fields = table_fields(fields, [str(name) for name in frame.columns])
    added = pa.concat_tables(_annotated_tables(stream, batches, fields))
    names = {plain_name(str(name)): name for name in frame.columns}
    result = frame.copy(deep=False)
    for field in fields:
        name = f"driver_{field}"
        result[names.get(plain_name(name), name)] = added[name].to_pandas().array
    return result


def annotate_as_table(
    release: Release, path: PathLike, assembly: str | None, fields: Sequence[str]
) -> pa.Table:
    with files.open_variants(path) as file:
        stream = ScoredStream(release, file.name, files.declared_assembly(file, release), assembly)
        tables = files.read_tables(file, release.contigs)
        batches = frames.frame_batches(release.contigs, tables, file.name, files.sample_name(path))
        return pa.concat_tables(_annotated_tables(stream, batches, fields))


def _one_batch(table: pa.Table) -> pa.RecordBatch:
    return pa.record_batch([column.combine_chunks() for column in table.columns], table.schema)


def _write_text(
    file: VcfFile | TableFile,
    stream: ScoredStream,
    output: PathLike,
    extra: Sequence[str],
    summary: Summary,
) -> None:
    fields = file.fields(extra)
    batches = stream.score(file.batches(stream.release.contigs))
    with streams.open_output(output) as write:
        # The first batch settles the assembly, so a refusal comes before any output.
        first = list(itertools.islice(batches, 1))
        write(file.header(fields))
        for cells, records, scored in itertools.chain(first, batches):
            write(file.annotated(cells, records, scored, fields))
            summary.add(records, scored)
        summary.finish()


def _write_parquet(tables: Iterator[pa.Table], output: PathLike) -> None:
    import pyarrow.parquet

    first = next(tables)
    with (
        streams.whole_file(output) as partial,
        pyarrow.parquet.ParquetWriter(partial, first.schema, compression="zstd") as writer,
    ):
        for table in itertools.chain([first], tables):
            writer.write_table(table)


def _annotated_tables(
    stream: ScoredStream,
    batches: Iterator[tuple[pa.Table, Records]],
    extra: Sequence[str],
    summary: Summary | None = None,
) -> Iterator[pa.Table]:
    for table, records, scored in stream.score(batches):
        if summary:
            summary.add(records, scored)
        yield _with_fields(table, records, scored, table_fields(extra, table.column_names))
    if summary:
        summary.finish()


def _with_fields(
    table: pa.Table, records: Records, scored: Scored, fields: Sequence[str]
) -> pa.Table:
    best = to_arrow(best_alleles(records, scored))
    names = [plain_name(name) for name in table.column_names]
    for field in fields:
        column = scored.column(field).take(best)
        column = column if field == "score" else column.cast(pa.string())
        if f"driver{field}" in names:
            at = names.index(f"driver{field}")
            table = table.set_column(at, table.column_names[at], column)
        else:
            table = table.append_column(f"driver_{field}", column)
    return table

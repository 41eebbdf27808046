"""A user's file or frame as a table for SQL, with its variants spelled as in `scores`."""

import os
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driveratlas.arrays import labels, to_arrow
from driveratlas.formats import files, frames
from driveratlas.formats.columns import has_variants
from driveratlas.formats.records import Records
from driveratlas.loci import position_of
from driveratlas.release import Release
from driveratlas.scoring import Scored
from driveratlas.stream import ScoredStream
from driveratlas_schema.coordinates import BASES, NO_BASE


def load_table(release: Release, source: Any, assembly: str | None) -> pa.Table:
    if isinstance(source, str | os.PathLike):
        with files.open_variants(source) as file:
            table = pa.concat_tables(files.read_tables(file, release.contigs))
        name, sample = file.name, files.sample_name(source)
        declared = files.declared_assembly(file, release)
    else:
        table, name, declared, sample = frames.as_arrow(source), "the table", None, "sample"
    if not has_variants(table.column_names):
        return table
    stream = ScoredStream(release, name, declared, assembly)
    batches = frames.frame_batches(release.contigs, frames.slices(table), name, sample)
    return pa.concat_tables(_with_variant_columns(*batch) for batch in stream.score(batches))


def _with_variant_columns(table: pa.Table, records: Records, scored: Scored) -> pa.Table:
    """Puts sample, chrom, pos, ref and alt first. A column of such a name becomes `input_NAME`."""
    if records.has_multiallelic:
        table = table.take(to_arrow(records.record))
    loci, ref, alt = scored.variants
    placed, is_snv = (loci >= 0) & (position_of(loci) > 0), ref != NO_BASE
    names, _, sample = records.carriers()
    added = {
        "sample": labels(sample, names, np.array(list(map(bool, names)), np.bool_)[sample]),
        "chrom": scored.release.contigs.spell(loci),
        "pos": to_arrow(position_of(loci).astype(np.int32), placed),
    }
    for name, bases, text in (("ref", ref, records.refs), ("alt", alt, records.alts)):
        base = labels(bases & 3, BASES).cast(pa.string())
        added[name] = pc.if_else(
            to_arrow(is_snv.view(np.uint8)).cast(pa.bool_()), base, pc.ascii_upper(text)
        )
    renamed = [f"input_{name}" if name.lower() in added else name for name in table.column_names]
    columns = [
        column if name == "pos" else column.cast(pa.string()) for name, column in added.items()
    ]
    return pa.Table.from_arrays([*columns, *table.columns], [*added, *renamed])

"""Reads the training cohort: the calls that count as mutations, and why the others do not."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from driveratlas import assembly, mutations
from driveratlas.arrays import Bools, Floats, Ints, to_numpy
from driveratlas.errors import InputError
from driveratlas.formats import files, frames
from driveratlas.formats.columns import plain_name
from driveratlas.formats.records import Records
from driveratlas.loci import Contigs, contig_of, position_of
from driveratlas.variants import Variants
from driveratlas_build.recipe import Cohort as CohortSource
from driveratlas_build.reference.part import load_contigs, load_genome
from driveratlas_build.workspace import Workspace
from driveratlas_schema.coordinates import NO_BASE


class Cohort(NamedTuple):
    """One entry a mutation. Both bases are NO_BASE for an indel or a longer substitution."""

    sample: Ints
    locus: Ints
    ref: Ints
    alt: Ints
    frameshift: Bools
    batch: Ints
    read_share: Floats  # NaN where the cohort has no read counts
    population_frequency: Floats

    def take(self, which: Ints | Bools) -> "Cohort":
        return Cohort(*(field[which] for field in self))  # type: ignore[arg-type]

    def relative_reads(self) -> Floats:
        """Each read share over its tumour's median, which follows the tumour's purity."""
        reads = pd.Series(self.read_share)
        return np.asarray(reads / reads.groupby(self.sample).transform("median"))


def read_variants(path: str, contigs: Contigs) -> Iterator[tuple[pa.Table, Records]]:
    with files.open_variants(path) as file:
        tables = files.read_tables(file, contigs)
        yield from frames.frame_batches(contigs, tables, file.name, files.sample_name(path))


def read_cohort(work: Workspace) -> None:
    source = work.recipe.cohort
    batches = read_variants(source.path, load_contigs(work))
    calls = pd.concat([_calls(table, records, source) for table, records in batches])
    for name in ("sample", "batch"):
        calls[name] = pd.factorize(calls[name], sort=True)[0].astype(np.int32)
    cohort = Cohort(*(calls[name].to_numpy() for name in Cohort._fields))
    expected = load_genome(work).bases(cohort.locus)
    checked = (cohort.ref != NO_BASE) & (expected != NO_BASE)
    wrong = checked & (expected != cohort.ref)
    assembly.check_mismatches(
        int((checked & ~wrong).sum()),
        int(wrong.sum()),
        work.recipe.assembly,
        f"the one at position {position_of(cohort.locus[wrong][:1]).sum():,}",
        source.path,
    )
    skipped = {
        "failed_filter": ~calls["passing"].to_numpy(),
        "unknown_contig": (cohort.locus < 0) | (position_of(cohort.locus) == 0),
        "ref_mismatch": wrong,
    }
    counts = {"calls": len(calls), "tumours": calls["sample"].nunique()}
    kept = np.ones(len(calls), np.bool_)
    for reason, rows in skipped.items():
        counts[f"skipped_{reason}"] = int((rows & kept).sum())
        kept &= ~rows
    if not kept.any():
        raise InputError(
            f"{source.path} has no call that counts: {counts}. If its FILTER flags mark good "
            "calls, list them as the cohort's accepted_filters."
        )
    merged, repeats = _as_mutations(cohort.take(kept))
    counts["skipped_repeat"] = repeats
    counts["merged_into_substitution"] = int(kept.sum()) - repeats - len(merged.sample)
    work.save(**{f"cohort_{name}": np.asarray(array) for name, array in merged._asdict().items()})
    work.note("calls", counts)


def load_cohort(work: Workspace) -> Cohort:
    return Cohort(*(work.load(f"cohort_{name}") for name in Cohort._fields))


def _calls(table: pa.Table, records: Records, source: CohortSource) -> pd.DataFrame:
    columns = dict(zip(map(plain_name, table.column_names), table.columns, strict=True))
    for name in filter(None, [source.batch_column, *source.population_frequency_columns]):
        if plain_name(name) not in columns:
            raise InputError(f"{source.path} has no column {name}, which the recipe names.")

    def numbers(name: str) -> Floats:
        if (column := columns.get(plain_name(name))) is None:
            return np.full(len(records.record), np.nan, np.float32)
        values = pd.to_numeric(column.to_pandas(), errors="coerce")
        return np.asarray(values.to_numpy(np.float32, na_value=np.nan)[records.record])

    def length(alleles: pa.Array) -> Ints:
        return to_numpy(pc.binary_length(pc.ascii_trim(alleles, "-.")))

    names, _, sample = records.carriers()
    batch = columns.get(plain_name(source.batch_column or "?"), pa.nulls(len(table), pa.string()))
    frequencies = [np.zeros(len(sample)), *map(numbers, source.population_frequency_columns)]
    alt_reads = numbers("t_alt_count")
    calls = pd.DataFrame(
        {
            "sample": np.array(names, object)[sample],
            **records.variants._asdict(),
            "frameshift": (length(records.refs) - length(records.alts)) % 3 != 0,
            "batch": batch.cast(pa.string()).fill_null("").take(records.record).to_pandas(),
            "read_share": alt_reads / np.maximum(alt_reads + numbers("t_ref_count"), 1),
            "population_frequency": np.fmax.reduce(frequencies).astype(np.float32),
            "passing": records.passing(source.accepted_filters),
        }
    )
    return calls[calls["sample"] != ""]


def _as_mutations(calls: Cohort) -> tuple[Cohort, int]:
    """Drops repeats, which it counts, and makes each run of adjacent SNVs one substitution."""
    packed = mutations.pack_calls(calls.sample, position_of(calls.locus), calls.alt)
    contigs, parts, repeats = contig_of(calls.locus), [], 0
    for contig in np.unique(contigs):
        rows = np.flatnonzero(contigs == contig)
        rows = rows[np.argsort(packed[rows], kind="stable")]
        distinct = rows[mutations.distinct_calls(packed[rows])]
        repeats += len(rows) - len(distinct)
        starts = mutations.starts_mutation(packed[distinct])
        part = calls.take(distinct[starts])
        extended = ~np.append(starts[1:], True)[starts]
        part.ref[extended] = part.alt[extended] = NO_BASE
        parts.append(part)
    return Cohort(*map(np.concatenate, zip(*parts, strict=True))), repeats


def read_germline(path: str, contigs: Contigs) -> Variants:
    return Variants.concatenate([records.variants for _, records in read_variants(path, contigs)])

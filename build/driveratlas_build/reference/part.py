"""The part of the build that reads the reference: transcripts, sequence, symbols and liftover."""

from typing import Any

import pyarrow as pa

from driveratlas.loci import Contigs, Intervals
from driveratlas.transcripts import Transcripts
from driveratlas_build.reference.annotation import read_gtf, transcript_tables
from driveratlas_build.reference.chain import read_chain
from driveratlas_build.reference.genes import gene_aliases
from driveratlas_build.reference.genome import Genome, read_genome
from driveratlas_build.workspace import Workspace
from driveratlas_build.writers import read_table, write_rows, write_table
from driveratlas_schema import tables


def read_reference(work: Workspace) -> None:
    recipe = work.recipe
    rows = read_gtf(recipe.annotation.path)
    spans = {
        chrom: Intervals(part["start"].to_numpy(), part["end"].to_numpy())
        for chrom, part in rows.groupby("chrom")
    }
    genome, lengths = read_genome(recipe.genome.path, spans)
    work.save(**{f"genome_{name}": array for name, array in genome._asdict().items()})
    transcripts, exons = transcript_tables(rows[rows["chrom"].isin(lengths)], Contigs(lengths))
    write_table(work, tables.TRANSCRIPTS, transcripts)
    write_table(work, tables.EXONS, exons)
    aliases = gene_aliases(recipe.symbols, transcripts)
    columns = {"alias": list(aliases), "gene": list(aliases.values())}
    write_table(work, tables.GENE_ALIASES, columns)
    contigs = {recipe.assembly: lengths}
    blocks: list[dict[str, Any]] = []
    if recipe.chain:
        blocks, contigs[recipe.chain.assembly] = read_chain(recipe.chain.path, lengths)
    write_rows(work, tables.LIFTOVER, blocks)
    work.note("contigs", contigs)


def load_contigs(work: Workspace) -> Contigs:
    return Contigs(work.recall("contigs")[work.recipe.assembly])


def load_genome(work: Workspace) -> Genome:
    return Genome(*(work.load(f"genome_{name}") for name in Genome._fields))


def load_transcripts(work: Workspace) -> Transcripts:
    stored: list[pa.Table] = [read_table(work, at) for at in (tables.TRANSCRIPTS, tables.EXONS)]
    return Transcripts(stored[0], stored[1], load_contigs(work))


def load_aliases(work: Workspace) -> dict[str, str]:
    table = read_table(work, tables.GENE_ALIASES)
    return dict(zip(table["alias"].to_pylist(), table["gene"].to_pylist(), strict=True))

"""Scores every allele of a chromosome, and then writes its file of the release."""

import numpy as np

from driveratlas.arrays import Ints, run_starts
from driveratlas_build.reference.part import load_contigs
from driveratlas_build.scores.counts import load_counts
from driveratlas_build.scores.evidence import Evidence
from driveratlas_build.scores.exome import Exome, Kind
from driveratlas_build.scores.expectations import KINDS, NeutralRates
from driveratlas_build.scores.levels import LEVEL_SCORES
from driveratlas_build.scores.selection import load_final_model
from driveratlas_build.workspace import Workspace
from driveratlas_build.writers import as_table, write_parquet, write_table
from driveratlas_schema import tables
from driveratlas_schema.coordinates import NO_BASE
from driveratlas_schema.manifest import score_file

_COMPRESSION_LEVEL = 17
_COMMON = 50
# A hotspot scores near 1 in every gene that overlaps it, so the levels cannot tell whose it is.
_CERTAIN = int(np.searchsorted(LEVEL_SCORES, 0.95))


def score_chromosome(work: Workspace, contig: int) -> None:
    exome, model = Exome(work), load_final_model(work)
    evidence = Evidence(exome, load_counts(exome))
    layers = exome.transcripts.exon_layer[exome.transcripts.first_exon[:-1]]
    # Of genes with one score, the more selected is named. Positive floats sort as their bits do.
    selection = evidence.rates.genes.excess.astype(np.float16).view(np.uint16).astype(np.uint32)
    sites, levels, keys = [], [], []
    for block in exome.blocks(contig):
        span = exome.span(block, 3)
        known = span.start + np.flatnonzero(exome["ref"][span] != NO_BASE)
        alleles = 3 * known[:, np.newaxis] + np.arange(3)
        level = model.levels(evidence, alleles.ravel()).reshape(-1, 3)
        gene = exome["transcript"][known // 3, np.newaxis]
        tie_break = selection.take(gene * KINDS + exome["kind"][alleles])
        keys.append(
            level.clip(max=_CERTAIN).astype(np.uint32) << 24 | tie_break << 8 | layers[gene]
        )
        levels.append(level)
        sites.append(known)
    site = np.concatenate(sites)
    order = np.argsort(exome["position"][site], kind="stable")
    first = np.flatnonzero(run_starts(exome["position"][site[order]]))
    positions = exome["position"][site[order[first]]]
    highest, named = (
        np.maximum.reduceat(np.concatenate(at)[order], first) for at in (levels, keys)
    )
    # The bytes of a row of `patterns`, in one integer.
    columns = [exome["ref"][site[order[first]], np.newaxis], highest, named]
    packed = np.hstack([*columns, 0 * columns[0]], dtype=np.uint8, casting="unsafe")
    distinct, which, counts = np.unique(packed.view("<i8").ravel(), False, True, True)
    work.save(
        **{
            f"runs/{contig}": _runs(positions),
            f"shards/{contig}": np.stack([positions, which], dtype=np.int32),
            f"patterns/{contig}": np.stack([distinct, counts]),
        }
    )


def write_patterns(work: Workspace) -> None:
    exome = Exome(work)
    found = np.hstack([exome[f"patterns/{at}"] for at in np.unique(exome.transcripts.contig)])
    distinct, which = np.unique(found[0], return_inverse=True)
    # Common patterns get small numbers. The rare ones stay in order, which compresses their table.
    counts = np.bincount(which, found[1])
    patterns = distinct[np.argsort(-counts * (counts >= _COMMON), kind="stable")]
    columns = [np.arange(len(patterns)), *patterns.astype("<i8").view(np.uint8).reshape(-1, 8).T]
    write_table(work, tables.PATTERNS, dict(zip(tables.PATTERNS.names, columns, strict=False)))
    work.save(pattern_bytes=patterns)


def write_chromosome(work: Workspace, contig: int) -> None:
    (positions, which), patterns = work.load(f"shards/{contig}"), work.load("pattern_bytes")
    if not len(positions):
        return
    order = np.argsort(patterns)
    numbers = order[np.searchsorted(patterns, work.load(f"patterns/{contig}")[0], sorter=order)]
    write_parquet(
        as_table(tables.POSITIONS, {"pos": positions, "pattern": numbers[which]}),
        work.release / score_file(load_contigs(work).names[contig]),
        _COMPRESSION_LEVEL,
        row_group_size=tables.ROW_GROUP_SIZE,
        write_statistics=["pos"],
    )


def _runs(positions: Ints) -> Ints:
    first = run_starts(positions - np.arange(len(positions)))
    return np.stack([positions[first], positions[np.roll(first, -1)]])


def write_score_tables(work: Workspace) -> None:
    exome, names = Exome(work), load_contigs(work).names
    transcripts = exome.transcripts
    runs = {names[at]: exome[f"runs/{at}"] for at in np.unique(transcripts.contig)}
    start, end = np.hstack(list(runs.values()))
    chrom = np.repeat(list(runs), [run.shape[1] for run in runs.values()])
    write_table(work, tables.COVERAGE, {"chrom": chrom, "start": start, "end": end})

    rates = NeutralRates(exome, load_counts(exome))
    expected = exome["gene_rates"] * rates.genes.neutral[:, np.newaxis]
    columns = {
        "gene": transcripts.genes,
        "transcript": transcripts.names,
        "synonymous": rates.observed[:, Kind.silent],
        "missense": rates.observed[:, Kind.missense],
        "truncating": rates.observed[:, Kind.truncating],
        "frameshift": rates.frameshifts,
        "missense_expected": expected[:, Kind.missense].round(2),
        "truncating_expected": expected[:, Kind.truncating].round(2),
        "selected": rates.genes.selected.round(3),
    }
    write_table(work, tables.GENE_SELECTION, columns)

    within = np.arange(exome.slots) - exome.first_slot[exome["transcript"]]
    coding = np.repeat(within < exome.codons[exome["transcript"]], 3)
    coverage = {
        "positions": (end - start + 1).sum(),
        "coding_positions": transcripts.cds_length.sum(),
        "scored_coding_positions": np.count_nonzero(coding & (exome["ref"] != NO_BASE)),
        "genes": len(exome),
    }
    work.note("coverage", {name: int(count) for name, count in coverage.items()})

"""Scores every allele of a chromosome, and writes its file of the release."""

import numpy as np

from driveratlas.arrays import Ints, run_starts
from driveratlas_build.reference.part import load_contigs
from driveratlas_build.scores.boosting import load_model, model_path
from driveratlas_build.scores.counts import load_counts
from driveratlas_build.scores.evidence import Evidence
from driveratlas_build.scores.exome import Exome, Kind
from driveratlas_build.scores.levels import to_levels
from driveratlas_build.scores.selection import MODEL, score_alleles
from driveratlas_build.workspace import Workspace
from driveratlas_build.writers import as_table, write_parquet, write_table
from driveratlas_schema import tables
from driveratlas_schema.coordinates import NO_BASE
from driveratlas_schema.manifest import score_file

_COMPRESSION_LEVEL = 12


def write_scores(work: Workspace, contig: int) -> None:
    exome, model = Exome(work), load_model(model_path(work, MODEL))
    evidence = Evidence(exome, load_counts(exome))
    layers = exome.transcripts.exon_layer[exome.transcripts.first_exon[:-1]]
    sites, keys = [], []
    for block in exome.blocks(contig):
        span = exome.span(block, 3)
        known = span.start + np.flatnonzero(exome["ref"][span] != NO_BASE)
        scores = score_alleles(model, evidence, (3 * known[:, np.newaxis] + np.arange(3)).ravel())
        # Positive floats sort as their bits do. The lowest byte makes way for the layer.
        layer = layers[exome["transcript"][known // 3], np.newaxis]
        keys.append(scores.view(np.uint32).reshape(-1, 3) >> 8 << 8 | layer)
        sites.append(known)
    site = np.concatenate(sites)
    order = np.argsort(exome["position"][site], kind="stable")
    first = np.flatnonzero(run_starts(exome["position"][site[order]]))
    positions = exome["position"][site[order[first]]]
    work.save(**{f"runs/{contig}": _runs(positions)})
    if not len(positions):
        return
    best = np.maximum.reduceat(np.concatenate(keys)[order], first)
    columns = {"pos": positions, "ref": exome["ref"][site[order[first]]]}
    for allele, key in zip(tables.ALLELES, np.ascontiguousarray(best.T), strict=True):
        columns[f"level{allele}"] = to_levels(key.view(np.float32))
        columns[f"layer{allele}"] = key.astype(np.uint8)
    write_parquet(
        as_table(tables.POSITIONS, columns),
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

    rates = Evidence(exome, load_counts(exome)).rates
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

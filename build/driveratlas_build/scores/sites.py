"""Fills the exome's arrays: each allele's consequence, and the sequence around each site."""

import numpy as np

from driveratlas import consequences
from driveratlas.arrays import Ints
from driveratlas.loci import Intervals, position_of
from driveratlas.transcripts import Sites
from driveratlas.variants import complement
from driveratlas_build.reference.genome import FLANK, Genome
from driveratlas_build.reference.part import load_genome
from driveratlas_build.scores.exome import Exome, Kind
from driveratlas_build.workspace import Workspace
from driveratlas_schema.coordinates import NO_BASE
from driveratlas_schema.tables import ALLELES
from driveratlas_schema.terms import Consequence

EDGES, HAIRPINS = 16, 16
# Name: rows a slot, type, and the value of a site that is unknown or unused.
ARRAYS = {
    "transcript": (1, np.int32, 0),
    "codon": (1, np.int32, 0),  # the slot of the nearest codon
    "segment": (1, np.int32, 0),
    "residue": (1, np.uint8, consequences.UNKNOWN_RESIDUE),
    "position": (3, np.int32, 0),
    "ref": (3, np.uint8, NO_BASE),
    # Bases on the coding strand, as digits of base five: -1, 0, +1, -2, +2; and -3, +3, -4, +4.
    "pentamer": (3, np.uint16, 0),
    "flanks": (3, np.uint16, 0),
    "edge": (3, np.uint8, 0),  # how near the site is to an intron
    "hairpin": (3, np.uint8, 0),
    "kind": (9, np.uint8, Kind.absent),
    "new_residue": (9, np.uint8, consequences.UNKNOWN_RESIDUE),
}
_KINDS = np.full(len(Consequence), Kind.truncating, np.uint8)
_KINDS[[Consequence.synonymous_variant, Consequence.stop_retained_variant]] = Kind.silent
_KINDS[[Consequence.missense_variant, Consequence.stop_lost]] = Kind.missense
_KINDS[Consequence.coding_sequence_variant] = Kind.missense
_EDGE_BINS = np.searchsorted([1, 2, 3, 6, 12, 24, 48], np.arange(256), "right").astype(np.uint8)
_C, _G, _T = 1, 2, 3


def allocate_sites(work: Workspace) -> None:
    slots = Exome(work).slots
    for name, (per_slot, dtype, _) in ARRAYS.items():
        work.allocate(name, (per_slot * slots,), dtype)
    for name in ("sequence_rate", "rate", "impact"):
        work.allocate(name, (9 * slots,), np.float16)


def describe_sites(work: Workspace, contig: int) -> None:
    exome, genome = Exome(work), load_genome(work)
    for block in exome.blocks(contig):
        for name, values in _describe(exome, genome, block).items():
            work.fill(name, exome.span(block, ARRAYS[name][0]).start, values)


def _describe(exome: Exome, genome: Genome, block: slice) -> dict[str, Ints]:
    transcripts, slots = exome.transcripts, exome.span(block)
    arrays = {
        name: np.full(per_slot * (slots.stop - slots.start), default, dtype)
        for name, (per_slot, dtype, default) in ARRAYS.items()
    }
    exon = np.arange(*transcripts.first_exon[[block.start, block.stop]])
    padded = Intervals(*(bound[exon] for bound in transcripts.padded_exons))
    loci = padded.loci()
    index = np.repeat(genome.offsets(padded.starts) - padded.starts, padded.lengths) + loci
    sites = transcripts.sites(loci, np.repeat(exon, padded.lengths))
    number, scored = exome.site_numbers(sites)
    sites, loci, index = sites.take(scored), loci[scored], index[scored]
    number = number[scored] - 3 * slots.start
    arrays["position"][number] = position_of(loci)
    arrays["ref"][number] = genome.sequence[index]

    sizes = np.diff(exome.first_slot[block.start : block.stop + 1])
    arrays["transcript"] = owner = np.repeat(np.arange(block.start, block.stop), sizes)
    nearest = np.zeros(len(owner), np.int64)
    nearest[number // 3] = sites.cds // 3
    arrays["codon"] = exome.first_slot[owner] + np.clip(nearest, 0, exome.codons[owner] - 1)
    arrays["segment"] = np.searchsorted(exome.segment_starts, arrays["codon"], "right") - 1
    strand = complement(arrays["ref"], np.repeat(transcripts.reverse[owner], 3))
    codons = consequences.pack_codons(strand)
    arrays["residue"] = consequences.TRANSLATION[codons]

    known = genome.sequence[index] != NO_BASE
    sites, loci, index, number = sites.take(known), loci[known], index[known], number[known]
    in_leader_or_tail = (sites.cds < 0) | (sites.cds >= transcripts.cds_length[sites.transcript])
    for change in ALLELES:
        effect = consequences.effects(
            transcripts, sites, codons[number // 3], np.array(change, "B")
        )
        kind = np.where(in_leader_or_tail, np.uint8(Kind.silent), _KINDS[effect.consequence])
        arrays["kind"][3 * number + change - 1] = kind
        arrays["new_residue"][3 * number + change - 1] = effect.after

    reverse = transcripts.reverse[sites.transcript]
    step = np.where(reverse, -1, 1)
    for name, offsets in {"pentamer": (-1, 0, 1, -2, 2), "flanks": (-3, 3, -4, 4)}.items():
        code: Ints = np.zeros(len(index), np.uint16)
        for offset in offsets:
            code = 5 * code + complement(_read(genome, index + offset * step), reverse)
        arrays[name][number] = code
    arrays["edge"][number] = _edges(exome, sites, loci)
    arrays["hairpin"][number] = _hairpins(genome, index)
    return arrays


def _read(genome: Genome, index: Ints) -> Ints:
    return genome.sequence.take(index, mode="clip")


def _edges(exome: Exome, sites: Sites, loci: Ints) -> Ints:
    """0 to 7 by distance from a donor, and 8 to 15 from an acceptor: capture thins out there."""
    transcripts = exome.transcripts
    exons, reverse = transcripts.exons, transcripts.reverse[sites.transcript]
    left, right = loci - exons.starts[sites.exon], exons.ends[sites.exon] - loci
    is_first = sites.exon == transcripts.first_exon[sites.transcript]
    is_last = sites.exon + 1 == transcripts.first_exon[sites.transcript + 1]
    acceptor = np.where(is_first, 255, np.where(reverse, right, left) + 1).clip(0, 255)
    donor = np.where(is_last, 255, np.where(reverse, left, right) + 1).clip(0, 255)
    return np.asarray(
        np.where(donor <= acceptor, _EDGE_BINS[donor], EDGES // 2 + _EDGE_BINS[acceptor])
    )


def _hairpins(genome: Genome, index: Ints) -> Ints:
    """APOBEC3A favours a TpC that ends the short loop of a strong hairpin (Buisson et al. 2019).

    0 for no such hairpin, and otherwise five strengths of stem for each of three loops.
    """
    forward = (_read(genome, index) == _C) & (_read(genome, index - 1) == _T)
    backward = (_read(genome, index) == _G) & (_read(genome, index + 1) == _T ^ 3)
    rows = np.flatnonzero(forward | backward)
    at, step = index[rows], np.where(forward[rows], 1, -1)
    best, codes = np.zeros(len(rows), np.int64), np.zeros(len(index), np.uint8)
    for loop, (before, after) in enumerate([(4, 2), (4, 1), (3, 1)]):
        strength, paired = np.zeros(len(rows), np.int64), np.ones(len(rows), np.bool_)
        for pair in range(FLANK // 2):
            left = _read(genome, at - step * (before + pair))
            paired &= (left ^ _read(genome, at + step * (after + pair)) == 3) & (left != NO_BASE)
            strength += paired * np.where((left == _C) | (left == _G), 3, 1)
        grade = np.searchsorted([5, 8, 11, 14, 17], strength, "right")
        stronger = (grade > 0) & (grade >= best)
        codes[rows[stronger]] = 5 * loop + grade[stronger]
        best = np.maximum(best, grade)
    return codes

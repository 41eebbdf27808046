"""Scores variants that are named by position, protein change or coding change."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from driveratlas import assembly as assemblies
from driveratlas.arrays import labels, text_array, to_arrow
from driveratlas.consequences import RESIDUES, TRANSLATION, read_codons
from driveratlas.errors import InputError
from driveratlas.genes import GeneNames
from driveratlas.loci import NOWHERE, POSITION_BITS, Intervals
from driveratlas.notation import Coding, Genomic, Indel, Protein, join_split, parse_variant
from driveratlas.release import Release
from driveratlas.scoring import FIELDS, Scored
from driveratlas.variants import Variants
from driveratlas_schema.coordinates import BASES, canonical_chromosome
from driveratlas_schema.terms import Status


class _Row(NamedTuple):
    """A variant on the genome, or as much of one as is known."""

    chrom: str = ""
    pos: int = 0
    ref: str = ""
    alt: str = ""
    status: Status | None = None
    note: str = ""


def lookup(release: Release, texts: Sequence[str], assembly: str | None = None) -> pa.Table:
    """One row for each SNV that a text can mean, in the order given."""
    queries = list(join_split(texts))
    parsed = [parse_variant(query) for query in queries]
    stated = assembly and assemblies.supported(release, assembly)
    typed = [_Row(*variant) for variant in parsed if isinstance(variant, Genomic)]
    if typed:
        who = queries[0] if len(queries) == 1 else "this list of variants"
        stated = assemblies.choose(release, _variants(release, typed), stated, who)
    placer = _Placer(release, stated or release.assembly)
    placed = [placer.rows(variant) for variant in parsed]
    rows = [row for group in placed for row in group]
    scored = Scored(release, _variants(release, rows), placer.assembly != release.assembly)
    for index, row in enumerate(rows):
        if row.status is not None:
            scored.status[index] = row.status
    notes = [row.note for row in rows]
    for index in np.flatnonzero(scored.status == Status.ref_mismatch).tolist():
        notes[index] = scored.describe(index)
    positions = np.array([row.pos for row in rows], np.int64)
    columns = {
        "chrom": _text([canonical_chromosome(row.chrom) for row in rows]),
        "pos": to_arrow(positions, positions > 0),
        "ref": _text([row.ref for row in rows]),
        "alt": _text([row.alt for row in rows]),
        **{field: scored.column(field) for field in FIELDS},
        "assembly": _text([placer.assembly] * len(rows)),
        "query": _text(
            [query for query, group in zip(queries, placed, strict=True) for _ in group]
        ),
        "note": _text(notes),
    }
    return pa.Table.from_arrays(list(columns.values()), list(columns))


def _text(values: list[str]) -> pa.Array:
    return labels(np.arange(len(values)), values, np.array(list(map(bool, values)), np.bool_))


def _variants(release: Release, rows: list[_Row]) -> Variants:
    loci = [release.contigs.number(row.chrom) << POSITION_BITS | row.pos for row in rows]
    refs, alts = text_array([row.ref for row in rows]), text_array([row.alt for row in rows])
    return Variants.from_alleles(np.array(loci, np.int64), refs, alts)


class _Placer:
    """Puts changes that are named within a gene on the genome."""

    def __init__(self, release: Release, assembly: str) -> None:
        self.release, self.assembly = release, assembly

    @cached_property
    def _genes(self) -> GeneNames:
        return GeneNames(self.release)

    def rows(self, variant: Genomic | Coding | Protein | Indel) -> list[_Row]:
        if isinstance(variant, Genomic):
            return [_Row(*variant)]
        transcript = self._genes.transcript(variant.gene)
        if isinstance(variant, Indel):
            return [_Row(status=Status.unsupported_allele, note="only SNVs are scored")]
        if isinstance(variant, Coding):
            return [self._coding(transcript, variant)]
        return self._protein(transcript, variant)

    def _protein(self, transcript: int, change: Protein) -> list[_Row]:
        transcripts, bases = self.release.transcripts, self.release.store.bases
        residues = int(transcripts.cds_length[transcript]) // 3
        if not 0 < change.residue <= residues:
            raise InputError(
                f"{self._name(transcript)} has {residues} codons and no residue {change.residue}."
            )
        residue = np.array([change.residue - 1])
        codon = int(read_codons(transcripts, np.array([transcript]), residue, bases)[0])
        found = RESIDUES[TRANSLATION[codon]]
        if found == "X":
            return [
                _Row(status=Status.not_covered, note="the codon's sequence is not in this release")
            ]
        if found != change.before:
            raise InputError(
                f"{self._name(transcript)} has {found} at residue {change.residue}, not "
                f"{change.before}. For another isoform, give the genomic position."
            )
        rows = [
            self._row(transcript, 3 * (change.residue - 1) + place, 0, ref, ref ^ allele)
            for place, shift in enumerate((4, 2, 0))
            for ref in [codon >> shift & 3]
            for allele in (1, 2, 3)
            if change.after in (None, RESIDUES[TRANSLATION[codon ^ allele << shift]])
        ]
        rows.sort(key=lambda row: (row.pos, row.alt))
        return rows or [
            _Row(status=Status.unsupported_allele, note="no single SNV makes this change")
        ]

    def _coding(self, transcript: int, change: Coding) -> _Row:
        length = int(self.release.transcripts.cds_length[transcript])
        cds = {"-": -change.number, "": change.number - 1, "*": length + change.number - 1}[
            change.zone
        ]
        if not change.number or (not change.zone and change.number > length):
            raise InputError(
                f"{self._name(transcript)} has {length} coding bases and no c.{change.number}."
            )
        if change.intronic:
            here, beside = (
                self._locus(transcript, cds + step) for step in (0, np.sign(change.intronic))
            )
            if abs(here - beside) == 1:
                raise InputError(
                    f"c.{change.zone}{change.number} is not at an exon's edge in "
                    f"{self._name(transcript)}. Give the genomic position."
                )
        return self._row(
            transcript, cds, change.intronic, BASES.index(change.ref), BASES.index(change.alt)
        )

    def _locus(self, transcript: int, cds: int) -> int:
        return int(self.release.transcripts.loci(np.array([transcript]), np.array([cds]))[0])

    def _row(self, transcript: int, cds: int, intronic: int, ref: int, alt: int) -> _Row:
        locus, reverse = self._locus(transcript, cds), self.release.transcripts.reverse[transcript]
        if locus == NOWHERE:
            return _Row(status=Status.not_covered, note="beyond the end of the transcript")
        locus += -intronic if reverse else intronic
        if self.assembly != self.release.assembly:
            sources = self.release.liftover.sources(
                Intervals(np.array([locus]), np.array([locus]))
            ).starts
            if not len(sources):
                return _Row(status=Status.unmapped, note=f"has no place on {self.assembly}")
            locus, reverse = int(sources[0]), reverse ^ self.release.liftover.loci(sources)[1][0]
        contig, position = divmod(locus, 1 << POSITION_BITS)
        flip = 3 * int(reverse)
        return _Row(
            self.release.contigs.names[contig], position, BASES[ref ^ flip], BASES[alt ^ flip]
        )

    def _name(self, transcript: int) -> str:
        transcripts = self.release.transcripts
        return f"{transcripts.genes[transcript]} ({transcripts.names[transcript]})"

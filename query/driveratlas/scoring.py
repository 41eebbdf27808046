"""Scores variants. Every command and interface comes through here."""

from functools import cached_property

import numpy as np
import pyarrow as pa

from driveratlas import consequences
from driveratlas.arrays import Bools, Ints, labels, run_starts, text_array, to_arrow
from driveratlas.loci import POSITION_BITS, position_of
from driveratlas.release import Release
from driveratlas.transcripts import Sites
from driveratlas.variants import Variants
from driveratlas_schema.coordinates import BASES, NO_BASE
from driveratlas_schema.terms import Call, Consequence, Status

LOCUS_FIELDS = ("chrom", "pos", "ref", "alt")
FIELDS = {
    "score": "Probability that the change, when seen in a tumour, is a driver",
    "call": "driver (5% false discovery rate), possible or passenger",
    "status": "ok, or why there is no score",
    "gene": "The gene that gave the score",
    "transcript": "The transcript of that gene",
    "consequence": "Sequence Ontology term",
    "protein": "HGVS protein change",
    "cdna": "HGVS coding change",
}
_CALLS, _STATUSES, _CONSEQUENCES = (
    text_array([term.name for term in terms]) for terms in (Call, Status, Consequence)
)


def to_release(release: Release, variants: Variants, other: Bools | bool) -> Variants:
    """Lifts the variants that are on the `other` assembly."""
    if not np.any(other):
        return variants
    lifted = release.liftover.variants(variants)
    if np.all(other):
        return lifted
    return Variants(*(np.where(other, new, old) for new, old in zip(lifted, variants, strict=True)))


class Scored:
    """A status for each variant, and for those that are `ok` a level and a consequence."""

    def __init__(self, release: Release, variants: Variants, other: Bools | bool = False) -> None:
        self.release = release
        self.given = variants
        self.variants = lifted = to_release(release, variants, other)
        rows, covered = release.store.rows(np.where(lifted.ref == NO_BASE, -1, lifted.locus))
        self.expected = np.full(len(covered), NO_BASE, np.uint8)
        patterns = release.store.patterns(rows)
        self.expected[covered] = release.store.refs(patterns)
        self.ok = covered & (self.expected == lifted.ref)
        self.status = np.where(covered, np.uint8(Status.ref_mismatch), np.uint8(Status.not_covered))
        self.status[self.ok] = Status.ok
        self.status[(lifted.locus < 0) | (position_of(variants.locus) == 0)] = Status.unmapped
        self.status[variants.ref == NO_BASE] = Status.unsupported_allele
        self.status[variants.locus < 0] = Status.unknown_contig
        self._patterns = patterns[self.ok[covered]]
        self._alleles = (lifted.ref ^ lifted.alt)[self.ok]

    @cached_property
    def level(self) -> Ints:
        return self._spread(self.release.store.of_alleles("level", self._patterns, self._alleles))

    @cached_property
    def call(self) -> Ints:
        return np.asarray(self.release.level_calls.take(self.level) * self.ok)

    @cached_property
    def _sites(self) -> Sites:
        layers = self.release.store.of_alleles("layer", self._patterns, self._alleles)
        return self.release.transcripts.locate(self.variants.locus[self.ok], layers)[0]

    @cached_property
    def _effects(self) -> consequences.Effects:
        transcripts, sites = self.release.transcripts, self._sites
        residue, bases = sites.cds // 3, self.release.store.bases
        new = run_starts(sites.transcript) | run_starts(residue)
        codons = consequences.read_codons(transcripts, sites.transcript[new], residue[new], bases)
        codons = codons.take(np.cumsum(new) - 1)
        return consequences.effects(transcripts, sites, codons, self._alleles)

    def column(self, field: str) -> pa.Array:
        """One of LOCUS_FIELDS or FIELDS, with nulls for gaps. Text is dictionary-encoded."""
        match field:
            case "chrom":
                return self.release.contigs.spell(self.given.locus)
            case "pos":
                return to_arrow(position_of(self.given.locus))
            case "ref" | "alt":
                bases = getattr(self.given, field)
                return labels(bases & 3, BASES, bases != NO_BASE)
            case "score":
                return to_arrow(self.release.level_scores.take(self.level), self.ok)
        return labels(*self.coded(field))

    def coded(self, field: str) -> tuple[Ints, pa.Array, Bools]:
        """One of FIELDS as text: each variant's code, the text of each code, and which have one."""
        match field:
            case "score":
                return self.level, self.release.level_texts, self.ok
            case "call":
                return self.call, _CALLS, self.ok
            case "status":
                return self.status, _STATUSES, np.ones_like(self.ok)
            case "consequence":
                return self._spread(self._effects.consequence), _CONSEQUENCES, self.ok
        transcripts, sites = self.release.transcripts, self._sites
        if field in ("gene", "transcript"):
            names = transcripts.genes if field == "gene" else transcripts.names
            return self._spread(sites.transcript), names, self.ok
        rows = self._spread(np.arange(len(self._patterns)))
        if field == "protein":
            has_codon = self._spread(self._effects.before != consequences.UNKNOWN_RESIDUE) > 0
            return rows, consequences.protein_names(sites, self._effects), has_codon
        _, ref, alt = self.variants.take(self.ok)
        return rows, consequences.cdna_names(transcripts, sites, ref, alt), self.ok

    def table(self, fields: tuple[str, ...] = (*LOCUS_FIELDS, *FIELDS)) -> pa.Table:
        return pa.Table.from_arrays([self.column(field) for field in fields], list(fields))

    def describe(self, index: int) -> str:
        """One variant as given, and what is wrong with its REF."""
        locus, ref, alt = (int(field[index]) for field in self.given)
        chrom, pos = divmod(locus, 1 << POSITION_BITS)
        text = f"{self.release.contigs.names[chrom]}:{pos}:{BASES[ref]}:{BASES[alt]}"
        flip = ref ^ self.variants.ref[index]
        return f"{text} (the reference has {BASES[self.expected[index] ^ flip]})"

    def _spread(self, values: Ints | Bools) -> Ints:
        """Values of the scored variants, among zeros for the rest."""
        spread = np.zeros(len(self.ok), values.dtype)
        spread[self.ok] = values
        return np.asarray(spread)

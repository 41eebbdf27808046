"""Numbers every coding and splice-site SNV, so that the models can work on flat arrays.

A transcript has one run of *slots*: its codons in order, then two for each exon, which hold the
exon's acceptor and donor. A slot has three *sites*, and a site has three *alleles*. So allele `a`
is at site `a // 3` in slot `a // 9`, and its base is `ref ^ (a % 3 + 1)`. A *segment* is up to
SEGMENT_CODONS codons of one exon, and shares a mutation rate.
"""

from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driveratlas.arrays import Bools, Ints, ranges
from driveratlas.loci import POSITION_BITS
from driveratlas.transcripts import Sites
from driveratlas_build.reference.part import load_transcripts
from driveratlas_build.workspace import Workspace

SEGMENT_CODONS = 80
_BLOCK_SLOTS = 30_000


class Kind(IntEnum):
    """How selection acts on an allele."""

    silent = 0
    missense = 1
    truncating = 2
    absent = 3  # its site is unknown or unused


class Exome:
    """`exome[name]` is a stored array with a row for each slot, site or allele."""

    def __init__(self, work: Workspace) -> None:
        self.work = work
        self.transcripts = transcripts = load_transcripts(work)
        self.codons = -(-transcripts.cds_length.astype(np.int64) // 3)
        slots = self.codons + 2 * np.diff(transcripts.first_exon)
        self.first_slot = np.append(0, np.cumsum(slots))
        self.slots = int(self.first_slot[-1])
        self._arrays: dict[str, NDArray[Any]] = {}

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._arrays:
            self._arrays[name] = self.work.load(name)
        return self._arrays[name]

    def __len__(self) -> int:
        return len(self.transcripts)

    def blocks(self, contig: int | None = None) -> Iterator[slice]:
        """Runs of transcripts, small enough for their arrays to stay in the processor's cache."""
        first, last = 0, len(self)
        if contig is not None:
            first, last = np.searchsorted(self.transcripts.contig, [contig, contig + 1]).tolist()
        while first < last:
            end = np.searchsorted(self.first_slot, self.first_slot[first] + _BLOCK_SLOTS)
            yield slice(first, min(int(end), last))
            first = int(end)

    def span(self, block: slice, per_slot: int = 1) -> slice:
        """The slots of a run of transcripts, or with `per_slot` its sites (3) or alleles (9)."""
        return slice(*(per_slot * int(self.first_slot[at]) for at in (block.start, block.stop)))

    def site_numbers(self, sites: Sites) -> tuple[Ints, Bools]:
        """The number of each site, and whether it is coding or a splice site at all."""
        transcript = sites.transcript
        exon = sites.exon - self.transcripts.first_exon[transcript]
        splice = 3 * (self.codons[transcript] + 2 * exon + (sites.intronic > 0))
        within = np.where(sites.intronic == 0, sites.cds, splice + np.abs(sites.intronic) - 1)
        scored = self.transcripts.is_coding(sites) | (sites.intronic != 0)
        return 3 * self.first_slot[transcript] + within, scored

    def context(self, alleles: Ints) -> Ints:
        """Each allele's trinucleotide and change, as one number."""
        return np.asarray(self["pentamer"][alleles // 3] // 25 * 3 + alleles % 3)

    def find_sites(self, loci: Ints) -> tuple[Ints, Ints]:
        """Pairs of an index into `loci` and a site there, one for each gene at the locus."""
        order = np.argsort(loci, kind="stable")
        exons = self.transcripts.padded_exons
        first = np.searchsorted(loci[order], exons.starts)
        counts = np.searchsorted(loci[order], exons.ends, "right") - first
        which, exon = order[ranges(first, counts)], np.repeat(np.arange(len(counts)), counts)
        sites, scored = self.site_numbers(self.transcripts.sites(loci[which], exon))
        return which[scored], sites[scored]

    def find_alleles(self, loci: Ints, changes: Ints) -> tuple[Ints, Ints]:
        """As `find_sites`, for SNVs on known sequence. A change is `ref ^ alt`."""
        snvs = np.flatnonzero((changes > 0) & (changes < 4))
        which, sites = self.find_sites(loci[snvs])
        alleles = 3 * sites + changes[snvs[which]] - 1
        known = self["kind"][alleles] != Kind.absent
        return snvs[which][known], alleles[known]

    def loci(self, sites: Ints) -> Ints:
        contig = self.transcripts.contig[self["transcript"][sites // 3]]
        return np.asarray(contig << POSITION_BITS | self["position"][sites])

    @cached_property
    def segment_starts(self) -> Ints:
        """The first slot of each segment."""
        transcripts = self.transcripts
        exon, owner = np.arange(len(transcripts.exon_transcript)), transcripts.exon_transcript
        five_prime = np.where(transcripts.reverse[owner], *transcripts.exons[::-1])
        cds = transcripts.sites(five_prime, exon).cds
        first, end = (
            np.clip((at + 1) // 3, 0, self.codons[owner])
            for at in (cds, cds + transcripts.exons.lengths)
        )
        pieces = -(-(end - first) // SEGMENT_CODONS)
        exon, piece = np.repeat(exon, pieces), ranges(np.zeros_like(pieces), pieces)
        within = first[exon] + piece * (end - first)[exon] // pieces[exon]
        return np.union1d(self.first_slot[owner[exon]] + within, self.first_slot[:-1])

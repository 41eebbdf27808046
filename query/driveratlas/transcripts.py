"""Transcripts as arrays: where a locus lies in one, and where one's bases lie in the genome."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from driveratlas.arrays import Bools, Ints, contiguous, run_starts, to_numpy
from driveratlas.loci import NOWHERE, POSITION_BITS, Contigs, Intervals

SPLICE_SITE = 2
_LAYER_SHIFT = 52


class Sites(NamedTuple):
    """Loci in their transcripts."""

    transcript: Ints
    exon: Ints
    cds: Ints  # of the nearest exonic base, from 0 at the first coding base; negative before it
    intronic: Ints  # bases after (+) or before (-) the exon, in the transcript's direction

    def take(self, which: Ints | Bools) -> "Sites":
        return Sites(*(field[which] for field in self))


def with_splice_sites(exons: Intervals, transcript: Ints, reverse: Bools) -> Intervals:
    """Exons, each widened into its introns. Two exons share a very short intron between them."""
    # Introns are counted by the exon that follows them in the transcript.
    gaps = np.where(
        reverse, np.roll(exons.starts, 1) - exons.ends, exons.starts - np.roll(exons.ends, 1)
    )
    introns = np.where(run_starts(transcript), 0, np.maximum(gaps - 1, 0))
    before = np.minimum(introns // 2, SPLICE_SITE)
    after = np.roll(np.minimum(introns - introns // 2, SPLICE_SITE), -1)
    return Intervals(
        exons.starts - np.where(reverse, after, before),
        exons.ends + np.where(reverse, before, after),
    )


class Transcripts:
    def __init__(self, transcripts: pa.Table, exons: pa.Table, contigs: Contigs) -> None:
        self.genes = contiguous(transcripts["gene"])
        self.names = contiguous(transcripts["transcript"])
        self.contig = contigs.numbers(transcripts["chrom"])
        self.reverse = to_numpy(transcripts["strand"]) < 0
        self.cds_length = to_numpy(transcripts["cds_length"])
        self.exon_transcript = to_numpy(exons["transcript_index"])
        self.exon_layer = to_numpy(exons["layer"])
        offset = (self.contig << POSITION_BITS)[self.exon_transcript]
        self.exons = Intervals(offset | to_numpy(exons["start"]), offset | to_numpy(exons["end"]))
        # All spliced transcripts laid end to end give each exonic base one number.
        self._spliced = np.append(0, np.cumsum(self.exons.lengths))
        self.first_exon = np.searchsorted(self.exon_transcript, np.arange(len(self.genes) + 1))
        self._first_coding = self._spliced[self.first_exon[:-1]] + to_numpy(
            transcripts["cds_start"]
        )

    def __len__(self) -> int:
        return len(self.genes)

    @cached_property
    def padded_exons(self) -> Intervals:
        transcript = self.exon_transcript
        return with_splice_sites(self.exons, transcript, self.reverse[transcript])

    @cached_property
    def _layered(self) -> tuple[Intervals, Ints]:
        layer = self.exon_layer.astype(np.int64) << _LAYER_SHIFT
        starts, ends = self.padded_exons.starts | layer, self.padded_exons.ends | layer
        order = np.argsort(starts, kind="stable")
        return Intervals(starts[order], ends[order]), order

    def locate(self, loci: Ints, layers: Ints) -> tuple[Sites, Bools]:
        """Each locus in the transcript of its layer, and whether there is one."""
        layered, order = self._layered
        index, found = layered.find(loci | layers.astype(np.int64) << _LAYER_SHIFT)
        return self.sites(loci, order[index]), found

    def sites(self, loci: Ints, exon: Ints) -> Sites:
        transcript = self.exon_transcript[exon]
        starts, ends = self.exons.starts[exon], self.exons.ends[exon]
        along = np.where(self.reverse[transcript], ends - loci, loci - starts)
        exonic = np.clip(along, 0, ends - starts)
        cds = self._spliced[exon] + exonic - self._first_coding[transcript]
        return Sites(transcript, exon, cds, along - exonic)

    def is_coding(self, sites: Sites) -> Bools:
        inside = (sites.cds >= 0) & (sites.cds < self.cds_length[sites.transcript])
        return np.asarray(inside & (sites.intronic == 0))

    def loci(self, transcript: Ints, cds: Ints) -> Ints:
        """The locus of each spliced base, or NOWHERE beyond the transcript's ends."""
        spliced = self._first_coding[transcript] + cds
        exon = np.searchsorted(self._spliced[:-1], spliced, "right") - 1
        along = spliced - self._spliced[exon]
        starts, ends = self.exons.starts[exon], self.exons.ends[exon]
        inside = (exon >= 0) & (self.exon_transcript[exon] == transcript) & (along <= ends - starts)
        return np.where(
            inside, np.where(self.reverse[transcript], ends - along, starts + along), NOWHERE
        )

    def span(self, transcript: int) -> tuple[int, int]:
        exons = slice(self.first_exon[transcript], self.first_exon[transcript + 1])
        return int(self.exons.starts[exons].min()), int(self.exons.ends[exons].max())

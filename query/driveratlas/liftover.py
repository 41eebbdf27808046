"""Maps loci between the other assembly and the release's."""

import numpy as np
import pyarrow as pa

from driveratlas.arrays import Bools, Ints, to_numpy
from driveratlas.loci import NOWHERE, Contigs, Intervals
from driveratlas.variants import Variants, complement


class Liftover:
    def __init__(self, blocks: pa.Table, contigs: Contigs) -> None:
        last = to_numpy(blocks["length"]) - 1
        other = contigs.loci(blocks["other_chrom"], blocks["other_start"])
        own = contigs.loci(blocks["chrom"], blocks["start"])
        self._other, self._own = Intervals(other, other + last), Intervals(own, own + last)
        self._reversed = to_numpy(blocks["strand"]) < 0

    def loci(self, loci: Ints) -> tuple[Ints, Bools]:
        """The release's loci, NOWHERE where there is none, and whether the strand flips."""
        block, mapped = self._other.find(loci)
        offset, flipped = loci - self._other.starts[block], self._reversed[block] & mapped
        lifted = np.where(flipped, self._own.ends[block] - offset, self._own.starts[block] + offset)
        return np.where(mapped, lifted, NOWHERE), flipped

    def variants(self, variants: Variants) -> Variants:
        loci, flipped = self.loci(variants.locus)
        return Variants(loci, complement(variants.ref, flipped), complement(variants.alt, flipped))

    def sources(self, intervals: Intervals) -> Intervals:
        """The stretches of the other assembly that lift into these sorted, disjoint intervals."""
        parts, block = intervals.intersect(self._own)
        offset = np.where(
            self._reversed[block],
            self._own.ends[block] - parts.ends,
            parts.starts - self._own.starts[block],
        )
        starts = self._other.starts[block] + offset
        return Intervals(starts, starts + parts.lengths - 1).merged()

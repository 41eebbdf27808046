"""Loci: a chromosome's number and a position in one integer, so that one search finds both."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from driveratlas.arrays import Bools, Ints, distinct_text, labels, ranges, to_numpy
from driveratlas_schema.coordinates import HUMAN_CHROMOSOMES, canonical_chromosome

POSITION_BITS = 32
NOWHERE = -1


def contig_of(loci: Ints) -> Ints:
    return loci >> POSITION_BITS


def position_of(loci: Ints) -> Ints:
    return loci & ((1 << POSITION_BITS) - 1)


class Contigs:
    """Numbers the human chromosomes, then any other contigs of a release."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self.names = list(dict.fromkeys([*HUMAN_CHROMOSOMES, *names]))
        self._numbers = {name: number for number, name in enumerate(self.names)}

    def number(self, spelling: str) -> int:
        return self._numbers.get(canonical_chromosome(spelling), NOWHERE)

    def numbers(self, spellings: pa.Array) -> Ints:
        distinct, which = distinct_text(spellings)
        return np.array([self.number(name) for name in distinct], np.int64)[which]

    def loci(self, spellings: pa.Array, positions: pa.Array) -> Ints:
        """Negative where the chromosome is unknown."""
        return np.asarray(self.numbers(spellings) << POSITION_BITS | to_numpy(positions))

    def spell(self, loci: Ints) -> pa.Array:
        return labels(np.maximum(contig_of(loci), 0), self.names, loci >= 0)


class Intervals(NamedTuple):
    """Inclusive ranges of loci. Searching them needs them sorted and disjoint."""

    starts: Ints
    ends: Ints

    @property
    def lengths(self) -> Ints:
        return self.ends - self.starts + 1

    def find(self, loci: Ints) -> tuple[Ints, Bools]:
        """For each locus the interval that starts at or before it, and whether it is inside."""
        if not len(self.starts) or not len(loci):
            return np.full(len(loci), -1), np.zeros(len(loci), np.bool_)
        # Sorted input touches few intervals at a time, and a short search is twice as fast.
        low, high = np.searchsorted(self.starts, [loci.min(), loci.max()], "right")
        index = np.searchsorted(self.starts[low:high], loci, "right") + (low - 1)
        return index, (index >= 0) & (loci <= self.ends[index])

    def intersect(self, other: "Intervals") -> tuple["Intervals", Ints]:
        """The parts of `other` (in any order) that lie in these, and which of `other` each is."""
        first = np.searchsorted(self.ends, other.starts)
        counts = np.searchsorted(self.starts, other.ends, "right") - first
        mine, theirs = ranges(first, counts), np.repeat(np.arange(len(counts)), counts)
        starts = np.maximum(self.starts[mine], other.starts[theirs])
        return Intervals(starts, np.minimum(self.ends[mine], other.ends[theirs])), theirs

    def merged(self) -> "Intervals":
        """Sorted, with overlapping intervals joined."""
        order = np.argsort(self.starts, kind="stable")
        starts, reach = self.starts[order], np.maximum.accumulate(self.ends[order])
        first = np.ones(len(starts), np.bool_)
        first[1:] = starts[1:] > reach[:-1]
        return Intervals(starts[first], reach[np.roll(first, -1)])

    def loci(self) -> Ints:
        return ranges(self.starts, self.lengths)

"""The genome's bases around the exons, read from a FASTA in one pass."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pysam

from driveratlas.arrays import Ints
from driveratlas.errors import InputError
from driveratlas.loci import POSITION_BITS, Contigs, Intervals
from driveratlas.variants import BASE_CODES
from driveratlas_schema.coordinates import NO_BASE, canonical_chromosome

FLANK = 16


class Genome(NamedTuple):
    """Stretches of the genome, laid end to end."""

    starts: Ints
    ends: Ints
    sequence: Ints

    def offsets(self, loci: Ints) -> Ints:
        """Where each locus is in `sequence`, or -1."""
        kept = Intervals(self.starts, self.ends)
        stretch, inside = kept.find(loci)
        offsets = np.cumsum(kept.lengths) - kept.lengths - kept.starts
        return np.where(inside, loci + offsets[stretch], -1)

    def bases(self, loci: Ints) -> Ints:
        index = self.offsets(loci)
        return np.where(index < 0, np.uint8(NO_BASE), self.sequence[index])


def read_genome(path: str, exons: Mapping[str, Intervals]) -> tuple[Genome, dict[str, int]]:
    """The exons of each chromosome with their flanks, and the length of every chromosome."""
    lengths: dict[str, int] = {}
    kept: dict[str, tuple[Intervals, Ints]] = {}
    try:
        with pysam.FastxFile(path, persist=False) as fasta:
            for entry in fasta:
                name = canonical_chromosome(entry.name)
                # A name becomes a folder's, so it must be plain.
                if name in lengths or not re.fullmatch(r"\w[\w.-]*", name, re.ASCII):
                    continue
                text = entry.sequence
                lengths[name] = len(text)
                if name in exons:
                    kept[name] = _cut(text, exons[name], f"{path}: chromosome {name}")
    except (OSError, ValueError) as error:
        raise InputError(f"{path} is truncated, or not a FASTA file ({error}).") from error
    if not kept:
        raise InputError(f"{path} has none of the annotation's chromosomes. Is it the genome?")
    contigs = Contigs(lengths)
    parts = [
        (*(contigs.number(name) << POSITION_BITS | at for at in kept[name][0]), kept[name][1])
        for name in sorted(kept, key=contigs.number)
    ]
    return Genome(*map(np.concatenate, zip(*parts, strict=True))), lengths


def _cut(text: str, exons: Intervals, who: str) -> tuple[Intervals, Ints]:
    if exons.ends.max() > len(text):
        raise InputError(
            f"{who} has {len(text):,} bases, but an exon ends at {exons.ends.max():,}. "
            "The genome is cut short, or the annotation is of another assembly."
        )
    wide = Intervals(np.maximum(exons.starts - FLANK, 1), exons.ends + FLANK).merged()
    spans = zip(wide.starts.tolist(), wide.ends.tolist(), strict=True)
    letters = "".join(text[start - 1 : end].ljust(end - start + 1, "N") for start, end in spans)
    return wide, BASE_CODES[np.frombuffer(letters.encode("ascii", "replace"), np.uint8)]

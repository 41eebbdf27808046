"""Variants as arrays: what every reader produces and every scorer takes."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from driveratlas.arrays import Bools, Ints, ranges, text_parts
from driveratlas.loci import position_of
from driveratlas_schema.coordinates import BASES, NO_BASE

BASE_CODES = np.full(256, NO_BASE, np.uint8)
BASE_CODES[list(BASES.encode())] = BASE_CODES[list(BASES.lower().encode())] = range(4)
_COMPLEMENTS = np.array([3, 2, 1, 0, NO_BASE], np.uint8)


def complement(bases: Ints, where: Bools) -> Ints:
    return np.where(where, _COMPLEMENTS[bases], bases)


class Variants(NamedTuple):
    """One entry an allele. Both bases are NO_BASE where the change is not an SNV."""

    locus: Ints
    ref: Ints
    alt: Ints

    def take(self, which: Ints | Bools) -> "Variants":
        return Variants(self.locus[which], self.ref[which], self.alt[which])

    @staticmethod
    def concatenate(parts: "list[Variants]") -> "Variants":
        return Variants(*map(np.concatenate, zip(*parts, strict=True)))

    @staticmethod
    def from_alleles(loci: Ints, refs: pa.Array, alts: pa.Array) -> "Variants":
        """Reads alleles in any letter case, and trims shared bases: `CAT>CGT` is `A>G`."""
        (ref_text, ref_bounds), (alt_text, alt_bounds) = text_parts(refs), text_parts(alts)
        lengths = np.diff(ref_bounds)
        is_snv = (lengths == np.diff(alt_bounds)) & (lengths > 0)
        ref_at, alt_at = ref_bounds[:-1], alt_bounds[:-1]
        padded = np.flatnonzero(is_snv & (lengths > 1))
        if len(padded):
            spans = lengths[padded]
            within = ranges(np.zeros_like(spans), spans)
            row = np.repeat(padded, spans)
            differs = ref_text[ref_at[row] + within] | 32 != alt_text[alt_at[row] + within] | 32
            is_snv[padded] = np.bincount(row[differs], minlength=len(loci))[padded] == 1
            shift = np.zeros(len(loci), np.int64)
            shift[row[differs]] = within[differs]
            shift *= is_snv & (position_of(loci) > 0)
            loci, ref_at, alt_at = loci + shift, ref_at + shift, alt_at + shift
        ref = BASE_CODES.take(ref_text.take(ref_at, mode="clip"))
        alt = BASE_CODES.take(alt_text.take(alt_at, mode="clip"))
        is_snv &= (ref != alt) & (ref | alt < NO_BASE)
        ref[~is_snv] = alt[~is_snv] = NO_BASE
        return Variants(loci, ref, alt)

    @staticmethod
    def all_snvs(loci: Ints, ref: Ints) -> "Variants":
        """The three SNVs of each locus, with ALT in alphabetical order."""
        others = np.array([[1, 2, 3], [0, 2, 3], [0, 1, 3], [0, 1, 2]], np.uint8)
        return Variants(np.repeat(loci, 3), np.repeat(ref, 3), others.take(ref, axis=0).ravel())

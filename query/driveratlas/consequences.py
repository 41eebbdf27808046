"""What an SNV does to its transcript: a Sequence Ontology term and HGVS names."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from driveratlas.arrays import Ints, concatenate_text
from driveratlas.transcripts import Sites, Transcripts
from driveratlas.variants import complement
from driveratlas_schema.coordinates import BASES, NO_BASE
from driveratlas_schema.terms import Consequence

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
RESIDUES = AMINO_ACIDS + "*X"
STOP, UNKNOWN_RESIDUE = RESIDUES.index("*"), RESIDUES.index("X")

# A codon is three base codes of two bits each. Every code from NO_CODON up is unknown.
NO_CODON = 64
_GENETIC_CODE = "KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLF"
TRANSLATION = np.array([RESIDUES.index(letter) for letter in _GENETIC_CODE + "X" * 64], np.uint8)


def _codon_consequence(before: str, after: str) -> Consequence:
    if before == "X":
        return Consequence.coding_sequence_variant
    if before == "*":
        return Consequence.stop_retained_variant if after == "*" else Consequence.stop_lost
    if after == "*":
        return Consequence.stop_gained
    return Consequence.synonymous_variant if after == before else Consequence.missense_variant


_CODON_CONSEQUENCES = np.array(
    [_codon_consequence(before, after) for before in RESIDUES for after in RESIDUES], np.uint8
)


class Effects(NamedTuple):
    consequence: Ints
    before: Ints  # index into RESIDUES
    after: Ints


def read_codons(
    transcripts: Transcripts, transcript: Ints, residue: Ints, bases: Callable[[Ints], Ints]
) -> Ints:
    """The codon of each residue (from 0), across exon borders. `bases` reads the genome."""
    cds = (3 * residue[:, np.newaxis] + np.arange(3)).ravel()
    transcript = np.repeat(transcript, 3)
    read = complement(bases(transcripts.loci(transcript, cds)), transcripts.reverse[transcript])
    return pack_codons(read)


def pack_codons(bases: Ints) -> Ints:
    first, second, third = bases.reshape(-1, 3).T
    return np.where(first | second | third < NO_BASE, first << 4 | second << 2 | third, NO_CODON)


def effects(transcripts: Transcripts, sites: Sites, codons: Ints, alleles: Ints) -> Effects:
    """`alleles` is `ref ^ alt`, which is the same on both strands."""
    shift = (4 - 2 * (sites.cds % 3)).astype(np.uint8)
    codons = np.where(transcripts.is_coding(sites), codons, NO_CODON)
    before, after = TRANSLATION.take(codons), TRANSLATION.take(codons ^ alleles << shift)
    consequence = _CODON_CONSEQUENCES.take(before.astype(np.int16) * len(RESIDUES) + after)
    consequence[(sites.cds < 3) & (before == RESIDUES.index("M"))] = Consequence.start_lost
    consequence[sites.intronic > 0] = Consequence.splice_donor_variant
    consequence[sites.intronic < 0] = Consequence.splice_acceptor_variant
    return Effects(consequence, before, after)


def protein_names(sites: Sites, effect: Effects) -> pa.Array:
    """HGVS p. in one-letter code, as a MAF's HGVSp_Short. Meaningless where no codon is known."""
    after = _letters(RESIDUES).astype("S6")[effect.after]
    after[effect.before == effect.after] = b"="
    after[effect.consequence == Consequence.start_lost] = b"?"
    lost = effect.consequence == Consequence.stop_lost
    after[lost] = np.strings.add(after[lost], b"ext*?")
    before = np.strings.add(b"p.", _letters(RESIDUES))[effect.before]
    return concatenate_text(before, _digits(sites.cds // 3 + 1), after)


def cdna_names(transcripts: Transcripts, sites: Sites, ref: Ints, alt: Ints) -> pa.Array:
    """HGVS c., such as `c.1799T>A`, `c.375+1G>T` and `c.-28-2A>G`."""
    past_stop = sites.cds - transcripts.cds_length[sites.transcript]
    zone = (sites.cds >= 0).astype(np.uint8) + (past_stop >= 0)
    number = np.choose(zone, [-sites.cds, sites.cds + 1, past_stop + 1])
    reverse = transcripts.reverse[sites.transcript]
    return concatenate_text(
        np.array([b"c.-", b"c.", b"c.*"])[zone],
        _digits(number),
        np.array([b"-2", b"-1", b"", b"+1", b"+2"])[sites.intronic + 2],
        np.strings.add(_letters(BASES), b">")[complement(ref, reverse)],
        _letters(BASES)[complement(alt, reverse)],
    )


def _letters(text: str) -> NDArray[np.bytes_]:
    return np.frombuffer(text.encode(), "S1")


def _digits(numbers: Ints) -> NDArray[np.bytes_]:
    """Positive numbers as text, padded in front with zero bytes."""
    width = len(str(numbers.max(initial=0)))
    leading = numbers.astype(np.int32)[:, np.newaxis] // 10 ** np.arange(
        width - 1, -1, -1, dtype=np.int32
    )
    digits = np.where(leading > 0, leading % 10 + ord("0"), 0).astype(np.uint8)
    return digits.view(f"S{width}").ravel()

"""The closed vocabularies of results. A member's name is what users read."""

from enum import IntEnum


class Status(IntEnum):
    ok = 0
    not_covered = 1
    ref_mismatch = 2
    unknown_contig = 3
    unmapped = 4
    unsupported_allele = 5


class Call(IntEnum):
    passenger = 0
    possible = 1
    driver = 2


class Consequence(IntEnum):
    """Sequence Ontology terms."""

    synonymous_variant = 0
    missense_variant = 1
    stop_gained = 2
    splice_donor_variant = 3
    splice_acceptor_variant = 4
    start_lost = 5
    stop_lost = 6
    stop_retained_variant = 7
    coding_sequence_variant = 8  # another base of the codon is unknown

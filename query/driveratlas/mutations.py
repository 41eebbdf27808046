"""What counts as a mutation, for training and for every command that counts.

A call counts if it passed its caller's filters. A sample's repeats of one call count once, and its
SNVs at adjacent positions are one substitution.
"""

import re
from collections.abc import Collection

import numpy as np
import pyarrow as pa

from driveratlas.arrays import Bools, Ints, distinct_text, run_starts
from driveratlas_schema.coordinates import NO_BASE

_ALWAYS_PASSING = frozenset({"", ".", "pass", "na", "nan"})

# A call on one chromosome, as an integer that sorts by sample and position. From the top:
# sample (21 bits), not an SNV (1), position (32), alt (2), and 7 spare bits for the caller.
MAX_SAMPLES = 1 << 21
SPARE_BITS = 7
_POSITION_SHIFT = SPARE_BITS + 2
_NOT_SNV_SHIFT = _POSITION_SHIFT + 32
_SAMPLE_SHIFT = _NOT_SNV_SHIFT + 1


def flags(filters: str) -> set[str]:
    return {flag.strip() for flag in re.split("[;,]", filters.lower())}


def passes(filters: pa.Array, accepted: Collection[str]) -> Bools:
    """Whether all of each call's FILTER flags are empty, PASS or accepted."""
    allowed = _ALWAYS_PASSING | {flag.lower() for flag in accepted}
    distinct, which = distinct_text(filters)
    return np.array([flags(text) <= allowed for text in distinct], np.bool_)[which]


def pack_calls(sample: Ints, position: Ints, alt: Ints) -> Ints:
    change = (alt == NO_BASE).astype(np.int64) << _NOT_SNV_SHIFT | (alt & 3).astype(
        np.int64
    ) << SPARE_BITS
    return np.asarray(
        sample.astype(np.int64) << _SAMPLE_SHIFT | position << _POSITION_SHIFT | change
    )


def sample_of(calls: Ints) -> Ints:
    return calls >> _SAMPLE_SHIFT


def distinct_calls(calls: Ints) -> Bools:
    """Among sorted calls, those that do not repeat the one before."""
    return run_starts(calls >> SPARE_BITS)


def starts_mutation(calls: Ints) -> Bools:
    """Among sorted, distinct calls, those that do not extend the one before to a substitution."""
    starts = np.ones(len(calls), np.bool_)
    starts[1:] = np.diff(calls >> _POSITION_SHIFT) != 1
    return np.asarray(starts | (calls >> _NOT_SNV_SHIFT & 1 == 1))

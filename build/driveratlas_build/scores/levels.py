"""The scores that a release stores, one byte each: finely spaced where they decide a call."""

import numpy as np

from driveratlas.arrays import Floats, Ints

# Nearly all alleles score below 0.05, so the first few levels set the size of a release.
LEVEL_SCORES = np.concatenate(
    [
        [0.001, 0.004, 0.01, 0.02, 0.03, 0.045, 0.06, 0.08],
        np.arange(10, 30, 2) / 100,
        np.arange(30, 90) / 100,
        np.arange(900, 970, 5) / 1000,
        np.arange(970, 995) / 1000,
        np.arange(9950, 10000, 5) / 10000,
    ]
)
_BOUNDS = ((LEVEL_SCORES[1:] + LEVEL_SCORES[:-1]) / 2).astype(np.float32)


def to_levels(scores: Floats) -> Ints:
    return np.searchsorted(_BOUNDS, scores).astype(np.uint8)

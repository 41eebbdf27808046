"""The scores that a release stores, one byte each: finely spaced where they decide something."""

import numpy as np

from driveratlas.arrays import Bools, Floats, Ints

# Nearly all alleles score below 0.05, so the first few levels set the size of a release.
_COARSE = np.concatenate(
    [
        [0.001, 0.004, 0.01, 0.02, 0.03, 0.045, 0.06, 0.08],
        np.arange(10, 30, 2) / 100,
        np.arange(30, 90) / 100,
        np.arange(900, 970, 5) / 1000,
        np.arange(970, 995) / 1000,
        np.arange(9950, 10000, 5) / 10000,
    ]
)
# In a gene that may be selected, users rank low scores too, so ties there are worth their bytes.
_BETWEEN = [0.0016, 0.0025, 0.0055, 0.0075, 0.0125, 0.016, 0.025, 0.037, 0.052, 0.07, 0.09]
MAY_BE_SELECTED = 0.05
LEVEL_SCORES = np.union1d(_COARSE, _BETWEEN)


def to_levels(scores: Floats, fine: Bools) -> Ints:
    levels = np.searchsorted(LEVEL_SCORES, _COARSE).astype(np.uint8).take(_nearest(_COARSE, scores))
    levels[fine] = _nearest(LEVEL_SCORES, scores[fine])
    return levels


def _nearest(steps: Floats, scores: Floats) -> Ints:
    return np.searchsorted(((steps[1:] + steps[:-1]) / 2).astype(np.float32), scores)

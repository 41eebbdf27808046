"""How often an allele recurs with no selection, learnt from silent alleles.

Most alleles have the expected rate times a gamma factor. A few are *stray*: they recur at a rate of
their own, whatever the background says, as rare germline variants and calling errors do.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from driveratlas.arrays import Floats, Ints
from driveratlas_build.scores.gene_effects import log_negative_binomial

_NEUTRAL_REPEATS = 3


def explicable(count: Ints | Floats, expected: Floats) -> Floats:
    """The part of an allele's count that uneven rates could explain."""
    return np.minimum(count, _NEUTRAL_REPEATS + 2 * expected, dtype=np.float32)


class Recurrence(NamedTuple):
    shape: float
    stray_share: float
    stray_count: float  # the mean, in the whole cohort

    @staticmethod
    def fit(count: Ints, expected: Floats, weight: Floats) -> "Recurrence":
        # Alleles with like counts and rates are one row.
        key = count * 1024 + np.round(8 * np.log(expected + 1e-9)).astype(np.int64) + 512
        _, first, row = np.unique(key, return_index=True, return_inverse=True)
        total = np.bincount(row, weight)
        count, expected = count[first], np.bincount(row, weight * expected) / total + 1e-9

        def misfit(logs: Floats) -> float:
            likelihoods = Recurrence(*np.exp(logs))._log_likelihoods(count, expected, 1.0)
            return -float(total @ np.logaddexp(*likelihoods))

        bounds = [(-1, 5), (-16, -4), (-2, 1)]
        found = minimize(misfit, [1, -9, 0], method="Nelder-Mead", bounds=bounds)
        return Recurrence(*np.exp(found.x).tolist())

    def _log_likelihoods(
        self, count: Ints | Floats, expected: Floats, share: float
    ) -> tuple[Floats, Floats]:
        count = np.asarray(count, np.float64)
        usual = log_negative_binomial(count, expected, self.shape) + np.log1p(-self.stray_share)
        stray = log_negative_binomial(count, np.array(self.stray_count * share), 1.0)
        return usual, stray + np.log(self.stray_share)

    def neutral_count(
        self, count: Floats, expected: Floats, share: float, unselected: Floats
    ) -> Floats:
        """The posterior mean of an allele's neutral count, given its count in `share` of tumours.

        `unselected` is the prior chance that selection plays no part. Where it does, it is a far
        likelier cause of recurrence than an uneven rate is.
        """
        neutral = explicable(count, expected)
        mean = expected * (self.shape + neutral) / (self.shape + expected)
        seen = np.flatnonzero(count)
        usual, stray = self._log_likelihoods(neutral[seen], expected[seen], share)
        own = (1 + neutral[seen]) / (1 + 1 / (self.stray_count * share))
        mean[seen] += unselected[seen] * expit(stray - usual) * np.maximum(own - mean[seen], 0)
        return np.asarray(expected + unselected * (mean - expected))

"""Splits each gene's mutations into its own mutation rate and selection, by empirical Bayes.

A gene's rate is the background times a gamma-distributed factor. Selection multiplies its missense
and truncating mutations by a pair of factors from a grid, whose prior is learnt from all genes.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import gammaln, softmax, xlogy

from driveratlas.arrays import Floats, Ints
from driveratlas_build.scores.exome import Kind

_MISSENSE, _TRUNCATING = (
    grid.ravel()
    for grid in np.meshgrid([1, 1.3, 1.6, 2, 3, 5, 10, 25, 70], [1, 1.7, 2.5, 4, 7, 12, 25, 70])
)
ODDS = 2 ** (np.arange(-10, 9) / 2)
_FLOOR = 1e-3
_WIDE_SHAPE = 2.0
_ROUNDS = 100
_EVEN_DRIVERS, _BATCH_ROUNDS = 6.0, 4


class GeneEffects(NamedTuple):
    """Posterior means. Rates are multiples of the background."""

    neutral: Floats
    excess: Floats  # a column for each Kind
    selected: Floats

    @property
    def loss_of_function(self) -> Floats:
        """Near 1 in a tumour suppressor, and near 0 in an oncogene."""
        return np.asarray(
            self.excess[:, Kind.truncating] / (self.excess.sum(axis=1) + self.neutral)
        )


def log_negative_binomial(count: Floats, mean: Floats, shape: float) -> Floats:
    return np.asarray(
        gammaln(count + shape)
        - gammaln(shape)
        + xlogy(count, mean / shape)
        - (count + shape) * np.log1p(mean / shape)
    )


def fit_shape(count: Floats, mean: Floats, weight: Floats | float = 1.0) -> float:
    """The shape of the gamma factor that best explains how counts scatter about their means."""

    def misfit(log_shape: float) -> float:
        return -float(np.sum(weight * log_negative_binomial(count, mean, np.exp(log_shape))))

    return float(np.exp(minimize_scalar(misfit, bounds=(-1, 6), options={"xatol": 0.01}).x))


def odds_steps(odds: Floats) -> Ints:
    return np.searchsorted(np.sqrt(ODDS[1:] * ODDS[:-1]), odds)


def fit_gene_effects(
    by_odds: Floats, expected: Floats, frameshifts: Floats, codons: Floats
) -> GeneEffects:
    """`expected` has a row for each gene and a column for each Kind.

    `by_odds` splits the observed counts of each by the step of ODDS that their calls have.
    """
    observed = by_odds.sum(axis=2)
    silent, missense, truncating = Kind.silent, Kind.missense, Kind.truncating
    shape = fit_shape(observed[:, silent], expected[:, silent])
    # A few genes are far from the background, as where reads map badly: they get a wider gamma.
    shapes = np.array([1.5 * shape, min(shape, _WIDE_SHAPE)])[:, np.newaxis, np.newaxis]
    seen = observed.sum(axis=1, keepdims=True) + shapes
    exposure = expected @ np.stack([np.ones_like(_MISSENSE), _MISSENSE, _TRUNCATING]) + shapes
    likelihood = (
        by_odds[:, missense] @ np.log1p(np.outer(ODDS, _MISSENSE - 1))
        + by_odds[:, truncating] @ np.log1p(np.outer(ODDS, _TRUNCATING - 1))
        + (gammaln(seen) - gammaln(shapes) + shapes * np.log(shapes) - seen * np.log(exposure))
    )
    # Frameshifts follow length and not the SNV rate, and share the selection on truncation.
    plain = observed[:, truncating] <= 2 * expected[:, truncating] + 2
    usual = codons * max(frameshifts[plain].sum(), 1) / codons[plain].sum()
    indel_shape = fit_shape(frameshifts[plain], usual[plain])
    likelihood += log_negative_binomial(
        frameshifts[:, np.newaxis], usual[:, np.newaxis] * _TRUNCATING, indel_shape
    )
    likelihood = softmax(likelihood, axis=(0, 2))
    prior, widths = np.where(_MISSENSE * _TRUNCATING == 1, 1.0, _FLOOR), np.array([0.95, 0.05])
    for _ in range(_ROUNDS):
        by_width = likelihood @ prior
        scale = 1 / (widths @ by_width)
        prior = prior * (widths @ (scale @ likelihood)) + 0.1
        widths = widths * (by_width @ scale) / len(scale)
    posterior = likelihood * prior * widths[:, np.newaxis, np.newaxis]
    posterior /= posterior.sum(axis=(0, 2), keepdims=True)
    rate = (posterior * seen / exposure).sum(axis=0)
    neutral = rate.sum(axis=1)
    excess = np.stack([0 * neutral, rate @ (_MISSENSE - 1), rate @ (_TRUNCATING - 1)], axis=1)
    selected = 1 - posterior[..., 0].sum(axis=0)
    return GeneEffects(neutral, excess + _FLOOR * neutral[:, np.newaxis], selected)


def odds_of_batch(gene: Ints, batch: Ints, odds: Floats, excess: Floats) -> Floats:
    """For each call, its cancer type's share of the gene's other drivers, over the usual share."""
    usual = (np.bincount(batch, odds) / odds.sum())[batch]
    cell, ratio = gene.astype(np.int64) * (batch.max() + 1) + batch, np.ones(len(odds))
    for _ in range(_BATCH_ROUNDS):
        driver = 1 - 1 / (1 + excess * odds * ratio)
        in_cell, in_gene = (np.bincount(at, driver)[at] - driver for at in (cell, gene))
        ratio = (in_cell / usual + _EVEN_DRIVERS) / (in_gene + _EVEN_DRIVERS)
    return ratio

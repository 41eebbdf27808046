"""Figures with 95% bootstrap intervals."""

from collections.abc import Callable
from typing import Any

import numpy as np

from driveratlas.arrays import Bools, Floats, Ints

# A row of the table `evaluations`.
Figure = dict[str, Any]
_RESAMPLES = 500


def figure(
    measure: str, data: str, method: str, statistic: Callable[[Floats], float], n: int
) -> Figure:
    """`statistic` takes a weight for each of the `n` units that are resampled."""
    random = np.random.default_rng(0)
    draws = (np.bincount(random.integers(n, size=n), minlength=n) for _ in range(_RESAMPLES))
    with np.errstate(invalid="ignore", divide="ignore"):
        resampled = np.array([statistic(weights.astype(np.float64)) for weights in draws])
    values = [statistic(np.ones(n)), *np.percentile(resampled[np.isfinite(resampled)], [2.5, 97.5])]
    value, low, high = (float(f"{value:.4g}") for value in values)
    names = {"measure": measure, "data": data, "method": method}
    return names | {"value": value, "low": low, "high": high, "n": n}


def ratio_figure(measure: str, data: str, method: str, above: Floats, below: Floats) -> Figure:
    return figure(measure, data, method, lambda w: float(w @ above / (w @ below)), len(above))


def auroc(scores: Floats, labels: Bools, groups: Ints) -> Callable[[Floats], float]:
    """AUROC within each group, averaged with the size of the group's smaller class as weight."""
    pairs = np.stack([groups, np.unique(scores, return_inverse=True)[1]])
    ties, tie = np.unique(pairs, axis=1, return_inverse=True)
    group = ties[0]

    def statistic(weights: Floats) -> float:
        positive, negative = (np.bincount(tie, weights * side) for side in (labels, ~labels))
        positives, negatives = np.bincount(group, positive), np.bincount(group, negative)
        below = np.cumsum(negative) - negative / 2 - (np.cumsum(negatives) - negatives)[group]
        area = np.bincount(group, positive * below) / np.maximum(positives * negatives, 1)
        smaller = np.minimum(positives, negatives)
        return float(area @ smaller / smaller.sum())

    return statistic

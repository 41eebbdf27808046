"""A small neural network for the same counts as in boosting.py.

It learns smooth trends, on which trees would waste the few drivers that a cohort has.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize

from driveratlas.arrays import Floats
from driveratlas_build.scores.boosting import Examples

_UNITS, _ROUNDS = 16, 80
# The optimiser's first step has length 1, which must be a small change of the weights.
_STEP = 1 / 30
_LARGEST_OUTPUT = 12
_ROWS_IN_CACHE = 4096


class Network(NamedTuple):
    """Hidden unit 0 is linear and adds to the output as it is. The others are tanh."""

    centre: Floats  # also stands in for a gap
    weights: Floats  # a row for each feature
    biases: Floats
    outputs: Floats  # one for each tanh unit

    @staticmethod
    def fit(examples: Examples, ridge: float, least_spread: float, seed: int) -> "Network":
        """Features are scaled by their spread, plus `least_spread` to keep rare ones small."""
        known = np.ma.masked_invalid(examples.features)
        centre = known.mean(axis=0).filled(0).astype(np.float32)
        spread = known.std(axis=0).filled(0).astype(np.float32) + least_spread
        inputs = np.nan_to_num((examples.features - centre) / spread)
        inputs = np.hstack([inputs, np.ones((len(inputs), 1), np.float32)])
        prior = examples.exposure * np.exp(examples.margin)
        columns = (inputs, prior, examples.neutral, examples.observed, examples.weight)
        pieces = len(inputs) // _ROWS_IN_CACHE + 1
        batches = list(zip(*(np.array_split(at, pieces) for at in columns), strict=True))

        def unpack(point: Floats) -> tuple[Floats, Floats]:
            values = (point * _STEP).astype(np.float32)
            return values[_UNITS:].reshape(-1, _UNITS + 1), values[:_UNITS]

        def misfit(point: Floats) -> tuple[float, Floats]:
            losses, slopes = zip(*(_misfit(*unpack(point), *at) for at in batches), strict=True)
            values = point * _STEP
            loss = sum(losses) + ridge * values @ values / 2
            return loss, (np.sum(slopes, axis=0, dtype=np.float64) + ridge * values) * _STEP

        start = np.random.default_rng(seed).normal(0, 3, _UNITS + inputs.shape[1] * (_UNITS + 1))
        start[_UNITS :: _UNITS + 1] = 0
        best = minimize(misfit, start, jac=True, method="L-BFGS-B", options={"maxiter": _ROUNDS})
        weights, outputs = unpack(best.x)
        return Network(centre, weights[:-1] / spread[:, np.newaxis], weights[-1], outputs)

    def predict(self, features: Floats) -> Floats:
        parts = []
        for batch in np.array_split(features, len(features) // _ROWS_IN_CACHE + 1):
            inputs = batch - self.centre
            np.copyto(inputs, 0, where=np.isnan(inputs))
            parts.append(_forward(self.weights.T @ inputs.T + self.biases[:, None], self.outputs))
        return np.concatenate(parts)

    def to_json(self) -> dict[str, Any]:
        return {name: array.tolist() for name, array in self._asdict().items()}

    @staticmethod
    def from_json(stored: dict[str, Any]) -> "Network":
        return Network(*(np.array(stored[name], np.float32) for name in Network._fields))


def _forward(hidden: Floats, outputs: Floats) -> Floats:
    """Takes a row of sums for each unit, and leaves the units' values in their place."""
    np.tanh(hidden[1:], out=hidden[1:])
    return np.asarray(np.clip(hidden[0] + outputs @ hidden[1:], -_LARGEST_OUTPUT, _LARGEST_OUTPUT))


def _misfit(
    weights: Floats,
    outputs: Floats,
    inputs: Floats,
    prior: Floats,
    neutral: Floats,
    observed: Floats,
    weight: Floats,
) -> tuple[float, Floats]:
    """The negative Poisson log-likelihood, and its slope in `outputs` and then `weights`."""
    hidden = weights.T @ inputs.T
    excess = prior * np.exp(_forward(hidden, outputs))
    loss = weight.astype(np.float64) @ (excess - observed * np.log1p(excess / neutral))
    slope = weight * excess * (1 - observed / (excess + neutral))
    by_output = hidden[1:] @ slope
    hidden[0] = 1
    hidden[1:] = (1 - hidden[1:] ** 2) * outputs[:, np.newaxis]
    return float(loss), np.append(by_output, ((hidden * slope) @ inputs).T)

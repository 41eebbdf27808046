"""The selection model: predicts some tumours' mutations from the evidence in the others.

An allele's rate is neutral plus an excess, and its score is the excess's share. A log-linear model
for each kind of allele scales the prior excess, and XGBoost's trees correct the result: on their
own, trees waste the few hotspots on learning smooth trends.
"""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import xgboost as xgb
from scipy.optimize import minimize
from scipy.special import expit

from driveratlas.arrays import Floats, Ints
from driveratlas_build.recipe import Settings
from driveratlas_build.scores.boosting import Examples, fit_excess, load_model, model_path, predict
from driveratlas_build.scores.counts import load_counts
from driveratlas_build.scores.evidence import Described, Evidence
from driveratlas_build.scores.exome import Exome
from driveratlas_build.scores.expectations import KINDS
from driveratlas_build.scores.sampling import Sample, draw_sample
from driveratlas_build.workspace import Workspace

_TREES, _WEIGHTS = "selection.ubj", "selection.json"
_SETTINGS = {"eta": 0.1, "min_child_weight": 20, "reg_lambda": 300, "colsample_bynode": 0.6}
# By kind. An excess of silent mutations is nearly always an error of the background.
_RIDGES = (600.0, 40.0, 40.0)
_DENSITY = 3.0
# Most alleles are so far below the lowest stored score that the trees need not run.
_HOPELESS = -7.5


class Model(NamedTuple):
    # For each kind a row of weights, and a row that is added in step with the gene's selection.
    # A row has a weight for each feature, and then the intercept.
    weights: Floats
    trees: xgb.Booster

    @staticmethod
    def fit(sample: Sample, settings: Settings) -> "Model":
        weights = np.stack([_fit_weights(sample, kind) for kind in range(KINDS)])
        examples, directions = _examples(weights, sample), sample.alleles.directions
        tuned = {"max_depth": settings.depth, "seed": settings.seed, **_SETTINGS}
        return Model(weights, fit_excess(examples, directions, settings.trees, **tuned))

    def gain(self, sample: Sample) -> float:
        return _examples(self.weights, sample).gain(predict(self.trees, sample.alleles.features))

    def score(self, evidence: Evidence, alleles: Ints) -> Floats:
        found = evidence.describe(alleles)
        log_odds = _margin(self.weights, found) - np.log(found.neutral)
        hopeful = np.flatnonzero(log_odds > _HOPELESS)
        log_odds[hopeful] += predict(self.trees, found.features.take(hopeful, axis=0))
        scores = expit(log_odds)
        # What is common in healthy people is no driver, whatever gene it is in.
        germline = evidence.exome["germline"]
        scores[np.append(germline, -1)[np.searchsorted(germline, alleles)] == alleles] = 0
        return np.asarray(scores, np.float32)


def _scale(linear: Floats) -> Floats:
    return np.exp(np.clip(linear, -12, 12))


def _strength(found: Described) -> Floats:
    return found.features[:, list(found.directions).index("gene_missense_share")]


def _margin(weights: Floats, found: Described) -> Floats:
    sums = found.features @ weights[..., :-1].reshape(2 * KINDS, -1).T + weights[..., -1].ravel()
    cell = 2 * (np.arange(len(found.kind)) * KINDS + found.kind)
    linear = sums.take(cell) + _strength(found) * sums.take(cell + 1)
    return np.log(found.prior * _scale(linear) + found.hotspot)


def _examples(weights: Floats, sample: Sample) -> Examples:
    found, exposure, count, weight = sample
    margin = _margin(weights, found)
    return Examples(found.features, margin, exposure, exposure * found.neutral, count, weight)


def _fit_weights(sample: Sample, kind: int) -> Floats:
    found, rows = sample.alleles, np.flatnonzero(sample.alleles.kind == kind)
    design = np.hstack([found.features[rows], np.ones((len(rows), 1), np.float32)])
    design = np.hstack([design, design * _strength(found)[rows, np.newaxis]])
    count, weight = sample.observed[rows], sample.weight[rows].astype(np.float64)
    prior, fixed = (at[rows] * sample.exposure[rows] for at in (found.prior, found.hotspot))
    ridge = _RIDGES[kind]
    fixed += found.neutral[rows] * sample.exposure[rows]

    def misfit(weights: Floats) -> tuple[float, Floats]:
        excess = prior * _scale(design @ weights.astype(np.float32))
        loss = weight @ (excess - count * np.log1p(excess / fixed)) + ridge * weights @ weights / 2
        slope = (weight * excess * (1 - count / (excess + fixed))).astype(np.float32) @ design
        return float(loss), slope + ridge * weights

    start, options = np.zeros(design.shape[1]), {"maxiter": 60}
    best = minimize(misfit, start, jac=True, method="L-BFGS-B", options=options)
    return np.asarray(best.x, np.float32).reshape(2, -1)


def training_sample(exome: Exome, folds: Sequence[int]) -> Sample:
    """Each fold in turn is the target, and the others are the evidence."""
    parts = []
    for target in folds:
        evidence = Evidence(exome, load_counts(exome, [at for at in folds if at != target]))
        parts.append(draw_sample(evidence, target, _DENSITY))
    return Sample.concatenate(parts)


def fit_final_model(work: Workspace) -> None:
    settings = work.recipe.model
    model = Model.fit(training_sample(Exome(work), range(settings.folds)), settings)
    model.trees.save_model(model_path(work, _TREES))
    names = [*(model.trees.feature_names or []), "intercept"]
    by_name = dict(zip(names, model.weights.T.tolist(), strict=True))
    model_path(work, _WEIGHTS).write_text(json.dumps(by_name))


def load_final_model(work: Workspace) -> Model:
    by_name = json.loads(model_path(work, _WEIGHTS).read_text())
    weights = np.array(list(by_name.values()), np.float32).T
    return Model(weights, load_model(model_path(work, _TREES)))

"""The selection model: predicts some tumours' mutations from the evidence in the others.

An allele's rate is neutral plus an excess, and its score is the excess's share. A network for each
kind of allele scales the prior excess, and XGBoost's trees correct the result.
"""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import xgboost as xgb
from scipy.special import expit

from driveratlas.arrays import Floats, Ints
from driveratlas_build.recipe import Settings
from driveratlas_build.scores.boosting import Examples, fit_excess, load_model, model_path, predict
from driveratlas_build.scores.counts import load_counts
from driveratlas_build.scores.evidence import Described, Evidence
from driveratlas_build.scores.exome import Exome
from driveratlas_build.scores.levels import MAY_BE_SELECTED, to_levels
from driveratlas_build.scores.network import Network
from driveratlas_build.scores.sampling import Sample, draw_sample
from driveratlas_build.workspace import Workspace

_TREES, _NETWORKS = "selection.ubj", "selection.json"
_SETTINGS = {"eta": 0.1, "min_child_weight": 20, "reg_lambda": 300, "colsample_bynode": 0.6}
# By kind. An excess of silent mutations is nearly always an error of the background.
_RIDGES = (1500.0, 150.0, 60.0)
_LEAST_SPREAD = 0.2
_DENSITY = 3.0
# Most alleles are so far below the lowest stored score that the trees need not run.
_HOPELESS = -7.5


class Model(NamedTuple):
    networks: list[Network]  # by kind
    trees: xgb.Booster

    @staticmethod
    def fit(sample: Sample, settings: Settings) -> "Model":
        networks = _fit_networks(sample, settings.seed)
        examples, directions = _examples(networks, sample), sample.alleles.directions
        tuned = {"max_depth": settings.depth, "seed": settings.seed, **_SETTINGS}
        return Model(networks, fit_excess(examples, directions, settings.trees, **tuned))

    def gain(self, sample: Sample) -> float:
        return _examples(self.networks, sample).gain(predict(self.trees, sample.alleles.features))

    def levels(self, evidence: Evidence, alleles: Ints) -> Ints:
        found = evidence.describe(alleles)
        log_odds = _margin(self.networks, found) - np.log(found.neutral)
        hopeful = np.flatnonzero(log_odds > _HOPELESS)
        log_odds[hopeful] += predict(self.trees, found.features.take(hopeful, axis=0))
        scores = expit(log_odds)
        # What is common in healthy people is no driver, whatever gene it is in.
        germline = evidence.exome["germline"]
        scores[np.append(germline, -1)[np.searchsorted(germline, alleles)] == alleles] = 0
        gene = evidence.exome["transcript"][alleles // 9]
        return to_levels(scores, (evidence.rates.genes.selected >= MAY_BE_SELECTED)[gene])


def _margin(networks: list[Network], found: Described) -> Floats:
    output = np.zeros(len(found.kind), np.float32)
    for kind, network in enumerate(networks):
        rows = np.flatnonzero(found.kind == kind)
        output[rows] = network.predict(found.features.take(rows, axis=0))
    return np.asarray(np.log(found.prior * np.exp(output) + found.hotspot))


def _examples(networks: list[Network], sample: Sample) -> Examples:
    found, exposure, count, weight = sample
    margin = _margin(networks, found)
    return Examples(found.features, margin, exposure, exposure * found.neutral, count, weight)


def _fit_networks(sample: Sample, seed: int) -> list[Network]:
    found, exposure, count, weight = sample
    # No network scales a hotspot's proven excess.
    fixed = exposure * (found.neutral + found.hotspot)
    examples = Examples(found.features, np.log(found.prior), exposure, fixed, count, weight)
    return [
        Network.fit(examples.take(found.kind == kind), ridge, _LEAST_SPREAD, seed)
        for kind, ridge in enumerate(_RIDGES)
    ]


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
    stored = [network.to_json() for network in model.networks]
    model_path(work, _NETWORKS).write_text(json.dumps(stored))


def load_final_model(work: Workspace) -> Model:
    stored = json.loads(model_path(work, _NETWORKS).read_text())
    return Model(list(map(Network.from_json, stored)), load_model(model_path(work, _TREES)))

"""XGBoost for counts whose rate is a known neutral part plus an excess that the trees learn."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xgboost as xgb

from driveratlas.arrays import Bools, Floats
from driveratlas_build.workspace import Workspace, made_for
from driveratlas_schema.manifest import MODELS

SHARED_SETTINGS = {"nthread": 1, "tree_method": "hist", "max_bin": 64, "base_score": 0.0}


class Examples(NamedTuple):
    """Alleles whose count is Poisson, with mean `neutral + exposure * exp(margin + trees)`."""

    features: Floats
    margin: Floats
    exposure: Floats
    neutral: Floats
    observed: Floats
    weight: Floats

    @staticmethod
    def concatenate(parts: "list[Examples]") -> "Examples":
        return Examples(*(np.concatenate(at, dtype=np.float32) for at in zip(*parts, strict=True)))

    def take(self, rows: Bools) -> "Examples":
        return Examples(*(column[rows] for column in self))

    def gain(self, trees: Floats | float) -> float:
        """The log-likelihood, less that of no selection."""
        excess = self.exposure * np.exp(self.margin + trees, dtype=np.float64)
        return float(self.weight @ (self.observed * np.log1p(excess / self.neutral) - excess))


def fit_excess(
    examples: Examples, directions: Mapping[str, int], trees: int, **settings: Any
) -> xgb.Booster:
    """`directions` names the features: 1 where the excess may only rise with one, -1 fall."""

    def derivatives(output: Floats, _: xgb.DMatrix) -> tuple[Floats, Floats]:
        excess = examples.exposure * np.exp(examples.margin + output)
        share = excess / (excess + examples.neutral)
        gradient = excess - examples.observed * share
        return examples.weight * gradient, examples.weight * excess * share

    data = xgb.QuantileDMatrix(
        examples.features, feature_names=list(directions), max_bin=64, nthread=1
    )
    constraints = {"monotone_constraints": tuple(directions.values()), "max_delta_step": 1.0}
    return xgb.train(SHARED_SETTINGS | constraints | settings, data, trees, obj=derivatives)


def predict(model: xgb.Booster, features: Floats) -> Floats:
    if not len(features):
        return np.zeros(0, np.float32)
    return np.asarray(
        model.inplace_predict(features, predict_type="margin", validate_features=False)
    )


def model_path(work: Workspace, name: str) -> Path:
    return made_for(work.release / MODELS / name)


def load_model(path: Path) -> xgb.Booster:
    return xgb.Booster({"nthread": 1}, model_file=path)

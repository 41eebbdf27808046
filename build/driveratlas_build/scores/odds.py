"""How much likelier a call's circumstances are for a driver than for a passenger.

A driver is more often in a tumour with few mutations, and in a large share of the reads. The odds
average 1 over the passengers of each context and kind of region.
"""

import numpy as np
import pandas as pd
import xgboost as xgb
from scipy.optimize import minimize

from driveratlas.arrays import Floats, Ints
from driveratlas_build.cohort import load_cohort
from driveratlas_build.scores.boosting import SHARED_SETTINGS, predict
from driveratlas_build.scores.counts import load_counts
from driveratlas_build.scores.exome import Exome
from driveratlas_build.scores.expectations import NeutralRates
from driveratlas_build.workspace import Workspace

_READ_SHARES = (0.2, 2.5)
_RIDGE = 20.0
_PRIOR_CALLS = 10
_SETTINGS = {"objective": "reg:gamma", "base_score": 1.0, "max_depth": 5, "min_child_weight": 2000}
_TREES = 50


def fit_odds(work: Workspace) -> None:
    """With the weights that best tell the calls of selected genes from the rest."""
    exome, cohort = Exome(work), load_cohort(work)
    _, alleles, rows = exome["mutated"]
    excess = NeutralRates(exome, load_counts(exome, odds=np.ones(len(rows)))).excess_of_calls
    chance = excess / (1 + excess)

    # Only a hypermutator's quiet contexts count, and those are as in a tumour at the limit.
    burden = np.log(
        exome["burden"].clip(max=work.recipe.model.hypermutator_burden)[cohort.sample[rows]]
    )
    burden -= burden.mean()
    reads = np.log(np.clip(np.nan_to_num(cohort.relative_reads()[rows], nan=1), *_READ_SHARES))
    # A man's X, and an arm that tumours often lose, have a high share in every call.
    contig = exome.transcripts.contig[exome["transcript"][alleles // 9]]
    reads -= pd.Series(reads).groupby(contig).transform("mean").to_numpy()
    design = np.stack([burden, burden**2, reads, reads**2], axis=1)

    def odds(weights: Floats) -> Floats:
        unscaled = np.exp(design @ weights)
        return np.asarray(unscaled / np.average(unscaled, weights=1 - chance))

    def misfit(weights: Floats) -> tuple[float, Floats]:
        ratio = odds(weights)
        mixture = 1 - chance + chance * ratio
        driver = chance * ratio / mixture
        usual = ((1 - chance) * ratio) @ design / (1 - chance).sum()
        loss = _RIDGE * weights @ weights / 2 - np.log(mixture).sum()
        return float(loss), _RIDGE * weights + driver.sum() * usual - driver @ design

    best = minimize(misfit, np.zeros(design.shape[1]), jac=True, method="L-BFGS-B").x
    work.save(odds=_levelled(exome, alleles, odds(best), 1 - chance).astype(np.float32))


def _levelled(exome: Exome, alleles: Ints, odds: Floats, passenger: Floats) -> Floats:
    """Light tumours favour CpGs, and thin coverage high read shares, in any gene that has them."""
    context = exome.context(alleles)
    total, calls = (np.bincount(context, passenger * at) + _PRIOR_CALLS for at in (odds, 1))
    odds = odds / (total / calls)[context]
    segments, row = np.unique(exome["segment"][alleles // 9], return_inverse=True)
    total, calls = (np.bincount(row, passenger * at) for at in (odds, 1))
    features = exome["segment_features"][segments]
    data = xgb.QuantileDMatrix(features, total / calls, weight=calls, max_bin=64, nthread=1)
    usual = np.exp(predict(xgb.train(SHARED_SETTINGS | _SETTINGS, data, _TREES), features))
    return np.asarray(odds / usual[row])

"""The selection model: predicts other tumours' mutations from the evidence in some.

The score of an allele is the share of its predicted rate that is excess over the neutral rate.
"""

from collections.abc import Sequence

import numpy as np
import xgboost as xgb
from scipy.special import expit

from driveratlas.arrays import Floats, Ints
from driveratlas_build.scores.boosting import Examples, fit_excess, model_path, predict
from driveratlas_build.scores.counts import load_counts
from driveratlas_build.scores.evidence import Evidence
from driveratlas_build.scores.exome import Exome, Kind
from driveratlas_build.workspace import Workspace

MODEL = "selection.ubj"
SETTINGS = {"eta": 0.1, "min_child_weight": 20, "reg_lambda": 50, "colsample_bynode": 0.6}
# Alleles of unselected genes teach little, so few of them are drawn.
_LEAST_INTEREST = 0.04
_UNSEEN_FOR_EACH_SEEN = 2.0


def draw_examples(evidence: Evidence, target_fold: int) -> tuple[Examples, dict[str, int]]:
    """A weighted sample of all alleles, with their counts in a fold that the evidence lacks."""
    exome, genes = evidence.exome, evidence.rates.genes
    random = exome.work.random(f"examples {target_fold}")
    target = load_counts(exome, [target_fold])
    boost = 1 + genes.excess[:, Kind.missense :].mean(axis=1) / genes.neutral
    gene_interest = np.clip(1.5 * (1 - 1 / boost) ** 1.5, _LEAST_INTEREST, 1)
    plenty = _UNSEEN_FOR_EACH_SEEN * target.share * genes.neutral * boost * gene_interest

    def recurrence(slots: Ints) -> Floats:
        """Rises with the evidence's mutations at each slot, beyond those expected."""
        seen = evidence.rates.count_in_slots(slots)
        return np.asarray(np.maximum(seen - 1 - exome["slot_rates"][Kind.missense][slots], 0) ** 2)

    # First slots are drawn, and then their alleles, so that no array has a row for every allele.
    chance = exome["slot_rates"].sum(axis=0) * plenty.astype(np.float32)[exome["transcript"]]
    hit = np.unique(evidence.rates.mutated // 9)
    chance[hit] += recurrence(hit) * gene_interest[exome["transcript"][hit]] ** 0.5
    slots = np.flatnonzero(random.random(exome.slots, np.float32) < chance)
    unseen = (9 * slots[:, np.newaxis] + np.arange(9)).ravel()
    gene = exome["transcript"][unseen // 9]
    own = exome["rate"][unseen] * plenty[gene] + np.repeat(recurrence(slots), 9) * (
        gene_interest[gene] ** 0.5 * np.where(evidence.rates.count(unseen) > 0, 1, 0.2)
    )
    slot_chance = np.repeat(np.minimum(chance[slots], 1), 9)
    unseen_chance = np.minimum(own, slot_chance)
    drawn = random.random(len(unseen)) * slot_chance < unseen_chance
    seen, repeats = np.unique(target.alleles, return_counts=True)
    drawn &= (exome["kind"][unseen] != Kind.absent) & ~np.isin(unseen, seen)

    interest = gene_interest[exome["transcript"][seen // 9]]
    seen_chance = np.minimum(interest + recurrence(seen // 9) * interest**0.5 + (repeats > 2), 1)
    kept = random.random(len(seen)) < seen_chance
    alleles = np.append(seen[kept], unseen[drawn])
    count = np.append(repeats[kept], np.zeros(drawn.sum()))
    weight = 1 / np.append(seen_chance[kept], unseen_chance[drawn])
    directions, features, margin, neutral = evidence.describe(alleles)
    exposure = exome["rate"][alleles].astype(np.float32) * target.share + 1e-9
    # A large hotspot's count is noisier than Poisson, and must not outweigh everything else.
    weight /= 1 + exposure * np.exp(margin) / 2
    return Examples(features, margin, exposure, exposure * neutral, count, weight), directions


def fit_selection(exome: Exome, folds: Sequence[int]) -> xgb.Booster:
    """Each fold in turn is the target, and the others are the evidence."""
    parts = []
    for target in folds:
        evidence = Evidence(exome, load_counts(exome, [at for at in folds if at != target]))
        examples, directions = draw_examples(evidence, target)
        parts.append(examples)
    settings = exome.work.recipe.model
    tuned = {"max_depth": settings.depth, "seed": settings.seed, **SETTINGS}
    return fit_excess(Examples.concatenate(parts), directions, settings.trees, **tuned)


def fit_final_model(work: Workspace) -> None:
    model = fit_selection(Exome(work), range(work.recipe.model.folds))
    model.save_model(model_path(work, MODEL))


def score_alleles(model: xgb.Booster, evidence: Evidence, alleles: Ints) -> Floats:
    _, features, margin, neutral = evidence.describe(alleles)
    scores = expit(margin + predict(model, features) - np.log(neutral))
    # What is common in healthy people is no driver, whatever gene it is in.
    scores[np.isin(alleles, evidence.exome["germline"])] = 0
    return np.asarray(scores, np.float32)

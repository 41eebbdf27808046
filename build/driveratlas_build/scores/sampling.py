"""Draws a weighted sample of all alleles, dense where selection is likely."""

from typing import NamedTuple

import numpy as np

from driveratlas.arrays import Floats, Ints, distinct
from driveratlas_build.scores.counts import load_counts
from driveratlas_build.scores.evidence import Described, Evidence
from driveratlas_build.scores.exome import Kind

# Alleles of unselected genes teach little, so few of them are drawn.
_LEAST_INTEREST = 0.04
_UNSEEN_FOR_EACH_SEEN = 2.0


class Sample(NamedTuple):
    """Alleles, with their counts in a fold that the evidence lacks."""

    alleles: Described
    exposure: Floats
    observed: Floats
    weight: Floats

    @staticmethod
    def concatenate(parts: "list[Sample]") -> "Sample":
        described, *others = zip(*parts, strict=True)
        directions, *columns = zip(*described, strict=True)
        alleles = Described(directions[0], *map(np.concatenate, columns))
        return Sample(alleles, *map(np.concatenate, others))


def draw_sample(evidence: Evidence, target_fold: int, density: float) -> Sample:
    exome, rates, genes = evidence.exome, evidence.rates, evidence.rates.genes
    random = exome.work.random(f"sample {target_fold}")
    target = load_counts(exome, [target_fold])
    boost = 1 + genes.excess[:, Kind.missense :].mean(axis=1) / genes.neutral
    interest = np.minimum(density * np.maximum(1.5 * (1 - 1 / boost) ** 1.5, _LEAST_INTEREST), 1)
    plenty = _UNSEEN_FOR_EACH_SEEN * density**0.5 * target.share * genes.neutral * boost * interest

    def recurrence(slots: Ints) -> Floats:
        """A further chance for slots where the evidence has more mutations than expected."""
        beyond = rates.count_in_slots(slots) - 1 - exome["slot_rates"][Kind.missense][slots]
        return np.asarray(np.maximum(beyond, 0) ** 2 * interest[exome["transcript"][slots]] ** 0.5)

    seen, repeats = np.unique(target.alleles, return_counts=True)
    seen_chance = interest[exome["transcript"][seen // 9]] + recurrence(seen // 9) + (repeats > 2)
    kept = random.random(len(seen)) < seen_chance

    # First slots are drawn, and then their alleles, so that no array has a row for every allele.
    chance = exome["slot_rates"].sum(axis=0) * plenty.astype(np.float32)[exome["transcript"]]
    hit = distinct(rates.mutated // 9)
    chance[hit] += recurrence(hit)
    slots = np.flatnonzero(random.random(exome.slots, np.float32) < chance)
    unseen = (9 * slots[:, np.newaxis] + np.arange(9)).ravel()
    own = exome["rate"][unseen] * plenty[exome["transcript"][unseen // 9]]
    own += np.repeat(recurrence(slots), 9) * np.where(rates.count(unseen) > 0, 1, 0.2)
    slot_chance = np.repeat(np.minimum(chance[slots], 1), 9)
    unseen_chance = np.minimum(own, slot_chance)
    drawn = np.flatnonzero(random.random(len(unseen)) * slot_chance < unseen_chance)
    is_seen = np.isin(unseen[drawn], seen, assume_unique=True)
    drawn = drawn[(exome["kind"][unseen[drawn]] != Kind.absent) & ~is_seen]

    alleles = np.append(seen[kept], unseen[drawn])
    weight = 1 / np.minimum(np.append(seen_chance[kept], unseen_chance[drawn]), 1)
    # A large hotspot's count is noisier than Poisson, and must not outweigh everything else.
    weight /= 1 + rates.count(alleles) * target.share / evidence.share / 2
    return Sample(
        evidence.describe(alleles),
        exome["rate"][alleles].astype(np.float32) * target.share + 1e-9,
        np.append(repeats[kept], np.zeros(len(drawn))).astype(np.float32),
        weight.astype(np.float32),
    )

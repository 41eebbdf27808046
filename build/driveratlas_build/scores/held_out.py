"""Scores each fold's tumours with a model that has not seen them, and again moved at random."""

import numpy as np

from driveratlas.arrays import Ints
from driveratlas_build.cohort import load_cohort
from driveratlas_build.scores.counts import load_counts
from driveratlas_build.scores.evidence import Evidence
from driveratlas_build.scores.exome import Exome, Kind
from driveratlas_build.scores.sampling import draw_sample
from driveratlas_build.scores.selection import Model, training_sample
from driveratlas_build.workspace import Workspace
from driveratlas_schema.coordinates import NO_BASE

MOVES = 3
_BATCH = 200_000


def score_held_out(work: Workspace, fold: int) -> None:
    exome, cohort = Exome(work), load_cohort(work)
    others = [at for at in range(work.recipe.model.folds) if at != fold]
    model = Model.fit(training_sample(exome, others), work.recipe.model)
    evidence = Evidence(exome, load_counts(exome, others))

    def best(loci: Ints, changes: Ints) -> tuple[Ints, Ints, Ints]:
        """The SNVs that have a score, and of each the allele with the highest, and its level."""
        which, alleles = exome.find_alleles(loci, changes)
        batches = np.array_split(alleles, len(alleles) // _BATCH + 1)
        levels = np.concatenate([model.levels(evidence, batch) for batch in batches])
        order = np.lexsort((~levels, which))
        chosen = order[np.unique(which[order], return_index=True)[1]]
        return which[chosen], alleles[chosen], levels[chosen]

    snvs = cohort.take(exome["fold"][cohort.sample] == fold)
    which, alleles, levels = best(snvs.locus, snvs.ref ^ snvs.alt)
    silent = exome["kind"][alleles] == Kind.silent
    seen = np.stack([snvs.sample[which], levels, silent])

    sample, changes = np.tile(seen[0], MOVES), np.tile(alleles % 3 + 1, MOVES)
    sites = _same_context(exome, np.tile(alleles // 3, MOVES), work.random(f"moves {fold}"))
    which, _, levels = best(exome.loci(sites), changes)
    ref = exome["ref"][sites[which]]
    moved = np.stack([sample[which], levels, ref << 2 | ref ^ changes[which]])

    work.save(**{f"held_out/seen_{fold}": seen, f"held_out/moved_{fold}": moved.astype(np.int32)})
    work.note(f"held_out/gain_{fold}", model.gain(draw_sample(evidence, fold, density=8)))


def _same_context(exome: Exome, sites: Ints, random: np.random.Generator) -> Ints:
    """For each site, a random known site with its trinucleotide."""
    context = np.where(exome["ref"] == NO_BASE, 255, exome["pentamer"] // 25).astype(np.uint8)
    wanted, moved = context[sites], np.empty_like(sites)
    for value in np.unique(wanted):
        rows = np.flatnonzero(wanted == value)
        moved[rows] = random.choice(np.flatnonzero(context == value), len(rows))
    return moved

"""Puts the cohort's mutations on the exome, and deals its tumours into folds."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from driveratlas.arrays import Bools, Floats, Ints, distinct
from driveratlas.errors import InputError
from driveratlas_build.cohort import load_cohort, read_germline
from driveratlas_build.reference.part import load_contigs
from driveratlas_build.scores.exome import Exome
from driveratlas_build.workspace import Workspace
from driveratlas_schema.coordinates import NO_BASE

# Population frequencies. A common allele is never a driver, and a rare one's recurrence is no
# evidence. Clonal haematopoiesis puts true drivers into databases at frequencies below both.
_COMMON, _RARE = 0.01, 0.001
_FEWEST_SNVS = 100


class Counts(NamedTuple):
    """The mutations of some training tumours, with a repeat for each tumour."""

    alleles: Ints  # sorted
    odds: Floats  # see odds.py
    batch: Ints
    frameshifts: Ints  # slots, once for each distinct indel
    share: float  # of all training tumours' SNVs


def count_mutations(work: Workspace) -> None:
    exome, cohort, settings = Exome(work), load_cohort(work), work.recipe.model
    which, sites = exome.find_sites(cohort.locus)
    burden = np.bincount(cohort.sample[distinct(which)], minlength=cohort.sample.max() + 1)
    # Dealing tumours out by burden gives the folds equal shares.
    order = np.lexsort((work.random("folds").random(len(burden)), burden))
    fold = np.argsort(order) % settings.folds
    training = (burden <= settings.hypermutator_burden) & (burden > 0)

    indels = cohort.frameshift[which] & training[cohort.sample[which]]
    frameshifts = np.stack([fold[cohort.sample[which[indels]]], sites[indels]])

    which, alleles = exome.find_alleles(cohort.locus, cohort.ref ^ cohort.alt)
    snvs = cohort.take(which)
    germline = np.union1d(_listed(exome), alleles[snvs.population_frequency >= _COMMON])
    inherited = np.isin(alleles, np.append(germline, alleles[snvs.population_frequency >= _RARE]))
    usable = training[snvs.sample] | _in_quiet_context(exome, snvs.sample, alleles)
    kept = np.flatnonzero(usable & ~inherited)
    kept = kept[np.argsort(alleles[kept], kind="stable")]
    if np.bincount(fold[snvs.sample[kept]], minlength=settings.folds).min() < _FEWEST_SNVS:
        raise InputError(
            f"{work.recipe.cohort.path} is too small to learn from: {len(kept):,} SNVs of "
            f"{training.sum():,} tumours are on known coding sequence, and each of the "
            f"{settings.folds} folds needs {_FEWEST_SNVS}. Check its assembly and sample column."
        )
    called = np.stack([which[kept], alleles[kept]])
    work.save(burden=burden, fold=fold, germline=germline, frameshifts=frameshifts, called=called)
    facts = {
        "training_tumours": training.sum(),
        "hypermutated_tumours": (burden > settings.hypermutator_burden).sum(),
        "skipped_hypermutated": np.count_nonzero(~usable),
        "skipped_germline": np.count_nonzero(usable & inherited),
    }
    work.note("counted", work.recall("calls") | {name: int(at) for name, at in facts.items()})


def load_counts(
    exome: Exome, folds: Collection[int] | None = None, odds: Floats | None = None
) -> Counts:
    chosen = list(range(exome.work.recipe.model.folds) if folds is None else folds)
    (fold, alleles, rows), (indel_fold, sites) = exome["mutated"], exome["frameshifts"]
    kept = np.isin(fold, chosen)
    slots = distinct(sites[np.isin(indel_fold, chosen)]) // 3
    odds, batch = exome["odds"] if odds is None else odds, load_cohort(exome.work).batch[rows[kept]]
    return Counts(alleles[kept], odds[kept], batch, slots, float(kept.mean()))


def _in_quiet_context(exome: Exome, sample: Ints, alleles: Ints) -> Bools:
    """SNVs of a kind that is no more frequent in their tumour than in an ordinary one.

    A hypermutator's own process swamps a few contexts. The rest show its drivers, POLE's included.
    """
    trinucleotide = exome["pentamer"] // 25
    sites = np.bincount(trinucleotide[exome["ref"] != NO_BASE], minlength=125)
    context = trinucleotide[alleles // 3]
    cell = (sample.astype(np.int64) * 125 + context) * 3 + alleles % 3
    _, which, count = np.unique(cell, return_inverse=True, return_counts=True)
    ordinary = exome.work.recipe.model.hypermutator_burden / (3 * sites.sum())
    return np.asarray(count[which] <= ordinary * sites[context])


def _listed(exome: Exome) -> Ints:
    if not (source := exome.work.recipe.germline):
        return np.zeros(0, np.int64)
    loci, ref, alt = read_germline(source.path, load_contigs(exome.work))
    which, alleles = exome.find_alleles(loci, ref ^ alt)
    return np.asarray(alleles[exome["ref"][alleles // 3] == ref[which]])

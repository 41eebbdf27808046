"""Sets aside recurrence that may be technical: a suspect allele counts in one tumour only."""

import numpy as np
import pandas as pd
from scipy.special import pdtrc

from driveratlas.arrays import Bools, Ints
from driveratlas_build.cohort import Cohort, load_cohort
from driveratlas_build.reference.part import load_contigs
from driveratlas_build.reference.tracks import read_track
from driveratlas_build.scores.exome import Exome, Kind
from driveratlas_build.workspace import Workspace

_LOW_READ_SHARE = 0.45
_SURPRISING, _PRIVATE = 1e-5, 0.8
_FEWEST_SILENT, _ARTEFACT_SHARE = 3, 0.3


def drop_artefacts(work: Workspace) -> None:
    exome = Exome(work)
    rows, alleles = exome["called"]
    snvs = load_cohort(work).take(rows)
    suspect = _misplaced_reads(snvs, alleles) | np.isin(
        alleles, _of_one_batch(exome, snvs, alleles)
    )
    for track in work.recipe.tracks_for("artefacts").values():
        suspect |= (read_track(track, load_contigs(work), snvs.locus) > 0).any(axis=1)
    shuffled = work.random("suspects").permutation(len(alleles))
    repeat = np.zeros(len(alleles), np.bool_)
    repeat[shuffled] = pd.Series(alleles[shuffled]).duplicated()
    kept = ~(suspect & repeat)
    work.save(mutated=np.stack([exome["fold"][snvs.sample[kept]], alleles[kept]]))
    facts = {"skipped_suspect_recurrence": int((~kept).sum()), "training_snvs": int(kept.sum())}
    work.note("cohort", work.recall("counted") | facts)


def _misplaced_reads(snvs: Cohort, alleles: Ints) -> Bools:
    """Misplaced reads are a small share of a site's, beside the tumour's other mutations."""
    reads = pd.Series(snvs.read_share)
    reads = reads / reads.groupby(snvs.sample).transform("median")
    by_allele = reads.groupby(alleles)
    return np.asarray(by_allele.transform("median") < _LOW_READ_SHARE)


def _of_one_batch(exome: Exome, snvs: Cohort, alleles: Ints) -> Ints:
    """A batch's private hotspots, if so many are silent that the others cannot be trusted.

    A gene that has a hotspot in other batches too keeps its private ones.
    """
    counts = pd.DataFrame({"allele": alleles, "batch": snvs.batch}).value_counts(sort=False)
    calls = counts.reset_index().sort_values(["allele", "count", "batch"])
    calls["total"] = calls.groupby("allele")["count"].transform("sum")
    hot = calls[calls["total"] >= 3].drop_duplicates("allele", keep="last")
    # Twice the background allows for its errors.
    expected = 2 * exome["rate"][hot["allele"]].astype(np.float64)
    hot = hot[pdtrc(hot["total"] - 1, expected) < _SURPRISING]
    hot = hot.assign(
        silent=exome["kind"][hot["allele"]] == Kind.silent,
        gene=exome["transcript"][hot["allele"] // 9],
    )
    private = hot[hot["count"] >= _PRIVATE * hot["total"]]
    silent = private.groupby("batch")["silent"]
    by_chance = np.mean(exome["kind"][alleles] == Kind.silent)
    noisy = (silent.transform("sum") >= _FEWEST_SILENT) & (
        silent.transform("mean") >= _ARTEFACT_SHARE * by_chance
    )
    others = hot.drop(private.index[noisy])
    supported = private["gene"].isin(others["gene"][~others["silent"]]) & ~private["silent"]
    return np.asarray(private["allele"][noisy & ~supported])

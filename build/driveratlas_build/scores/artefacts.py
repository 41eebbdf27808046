"""Sets aside recurrence that is not selection: a suspect allele counts in one tumour only."""

import numpy as np
import pandas as pd
from scipy.special import pdtrc

from driveratlas.arrays import Bools, Ints
from driveratlas_build.cohort import Cohort, load_cohort
from driveratlas_build.reference.part import load_contigs
from driveratlas_build.reference.tracks import read_track
from driveratlas_build.scores.background import hairpin_factor
from driveratlas_build.scores.exome import Exome, Kind
from driveratlas_build.workspace import Workspace

_LOW_READ_SHARE = 0.45
_SURPRISING, _PRIVATE = 1e-5, 0.8
_FEWEST_SILENT, _ARTEFACT_SHARE = 3, 0.3
_STRONG_HAIRPIN = 2.5


def drop_artefacts(work: Workspace) -> None:
    exome = Exome(work)
    rows, alleles = exome["called"]
    snvs = load_cohort(work).take(rows)
    suspect = _misplaced_reads(snvs, alleles)
    suspect |= np.isin(alleles, _doubtful_hotspots(exome, snvs, alleles))
    for track in work.recipe.tracks_for("artefacts").values():
        suspect |= (read_track(track, load_contigs(work), snvs.locus) > 0).any(axis=1)
    shuffled = work.random("suspects").permutation(len(alleles))
    repeat = np.zeros(len(alleles), np.bool_)
    repeat[shuffled] = pd.Series(alleles[shuffled]).duplicated()
    kept = ~(suspect & repeat)
    work.save(mutated=np.stack([exome["fold"][snvs.sample], alleles, rows])[:, kept])
    facts = {"skipped_suspect_recurrence": int((~kept).sum()), "training_snvs": int(kept.sum())}
    work.note("cohort", work.recall("counted") | facts)


def _misplaced_reads(snvs: Cohort, alleles: Ints) -> Bools:
    """Misplaced reads are a small share of a site's, beside the tumour's other mutations."""
    reads = pd.Series(snvs.relative_reads())
    return np.array(reads.groupby(alleles).transform("median") < _LOW_READ_SHARE)


def _doubtful_hotspots(exome: Exome, snvs: Cohort, alleles: Ints) -> Ints:
    """Those in a strong APOBEC hairpin, and a batch's private ones if many of them are silent.

    A gene that also has a hotspot beyond doubt keeps them all.
    """
    counts = pd.DataFrame({"allele": alleles, "batch": snvs.batch}).value_counts(sort=False)
    calls = counts.reset_index().sort_values(["allele", "count", "batch"])
    calls["total"] = calls.groupby("allele")["count"].transform("sum")
    hot = calls[calls["total"] >= 3].drop_duplicates("allele", keep="last")
    # Twice the background allows for its errors.
    expected = 2 * exome["rate"][hot["allele"]].astype(np.float64)
    hot = hot[pdtrc(hot["total"] - 1, expected) < _SURPRISING]
    allele, batch = hot["allele"].to_numpy(), hot["batch"].to_numpy()
    silent, gene = exome["kind"][allele] == Kind.silent, exome["transcript"][allele // 9]
    private = (hot["count"] >= _PRIVATE * hot["total"]).to_numpy()
    by_chance = np.mean(exome["kind"][alleles] == Kind.silent)
    enough = np.maximum(_FEWEST_SILENT, _ARTEFACT_SHARE * by_chance * np.bincount(batch, private))
    noisy = np.bincount(batch, private & silent) >= enough
    doubtful = (private & noisy[batch]) | (hairpin_factor(exome, allele) >= _STRONG_HAIRPIN)
    supported = np.isin(gene, gene[~doubtful & ~silent]) & ~silent
    return np.asarray(allele[doubtful & ~supported])

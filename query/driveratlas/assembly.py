"""Decides which assembly an input is on: by its header, the user's word, and its REF bases."""

import math
from typing import NamedTuple

import numpy as np

from driveratlas.errors import AssemblyError
from driveratlas.release import Release
from driveratlas.scoring import to_release
from driveratlas.variants import Variants
from driveratlas_schema.coordinates import NO_BASE, canonical_chromosome, named_assembly

# The share of covered rows whose REF is wrong, on the right assembly and on a wrong one.
_MISMATCHES_IF_RIGHT, _MISMATCHES_IF_WRONG = 0.02, 0.75
# The share of an exome's rows that are covered, on the right assembly and on a wrong one.
_COVERED_IF_RIGHT, _COVERED_IF_WRONG = 0.6, 0.05
_CHECKED_ROWS = 100
# Log-likelihood ratios. One covered row with the right REF is worth about 3.
_ENOUGH_TO_CHOOSE, _ENOUGH_TO_OVERRULE, _ENOUGH_TO_STOP_READING = 4.0, 8.0, 50.0
_FEWEST_MISMATCHES_TO_REFUSE, _MOST_MISMATCHES = 5, 0.3


class Fit(NamedTuple):
    """How well some SNVs fit one assembly."""

    rows: int
    covered: int
    checked: int
    matching: int

    @property
    def support(self) -> float:
        """Log-likelihood ratio of this assembly being right, for an exome or a genome."""
        wrong = self.checked - self.matching
        by_ref = _log_ratio(wrong, self.checked, _MISMATCHES_IF_RIGHT, _MISMATCHES_IF_WRONG)
        as_exome = _log_ratio(self.covered, self.rows, _COVERED_IF_RIGHT, _COVERED_IF_WRONG)
        return by_ref + float(np.logaddexp(as_exome, 0)) - math.log(2)

    def __str__(self) -> str:
        return (
            f"{self.covered:,} of {self.rows:,} SNVs are on scored positions and REF is right "
            f"in {self.matching:,} of {self.checked:,} checked"
        )


def _log_ratio(hits: int, trials: int, right: float, wrong: float) -> float:
    return hits * math.log(right / wrong) + (trials - hits) * math.log((1 - right) / (1 - wrong))


def supported(release: Release, name: str, who: str = "--assembly") -> str:
    """The assembly that `name` means, if the release takes input on it."""
    assembly = named_assembly(name) or name
    if assembly not in release.assemblies:
        raise AssemblyError(
            f"{who} says {name!r}, but this release reads {' and '.join(release.assemblies)} only. "
            "Give one of those, or lift the variants over first."
        )
    return assembly


def from_contig_lengths(release: Release, lengths: dict[str, int], who: str) -> str | None:
    lengths = {canonical_chromosome(name): length for name, length in lengths.items()}
    lengths.pop("MT", None)  # hg19 and GRCh37 differ here
    known = release.manifest["contigs"]
    shared = lengths.keys() & known[release.assembly].keys()
    fitting = [
        assembly
        for assembly in release.assemblies
        if any(known[assembly].get(name) == lengths[name] for name in shared)
    ]
    # One or two odd lengths are likelier a typed header than another genome.
    if not fitting and len({lengths[name] for name in shared}) > 2:
        raise AssemblyError(
            f"{who}: the header's contig lengths are not those of "
            f"{' or '.join(release.assemblies)}. Lift the variants over first."
        )
    return fitting[0] if len(fitting) == 1 else None


def reconcile(release: Release, declared: str | None, flag: str | None, who: str) -> str | None:
    """The assembly that the file and the flag state, which must be the same."""
    declared = declared and supported(release, declared, who)
    flag = flag and supported(release, flag)
    if declared and flag and declared != flag:
        raise AssemblyError(
            f"{who} declares {declared}, but --assembly says {flag}. "
            "Leave the flag out, or correct the file."
        )
    return declared or flag


def fit(release: Release, variants: Variants, assembly: str) -> Fit:
    snvs = variants.take((variants.ref != NO_BASE) & (variants.locus >= 0))
    # Tables often repeat a variant, and a repeat is no further evidence.
    snvs = snvs.take(np.unique(snvs.locus, return_index=True)[1])
    lifted = to_release(release, snvs, assembly != release.assembly)
    rows, covered = release.store.rows(lifted.locus)
    sample = slice(None, None, len(rows) // _CHECKED_ROWS + 1)
    matches = release.store.bases(lifted.locus[covered][sample]) == lifted.ref[covered][sample]
    return Fit(len(covered), len(rows), len(matches), int(matches.sum()))


def is_decisive(release: Release, variants: Variants) -> bool:
    """Whether more rows would add nothing to the choice."""
    supports = [fit(release, variants, assembly).support for assembly in release.assemblies]
    return len(supports) == 1 or max(supports) - min(supports) > _ENOUGH_TO_STOP_READING


def choose(release: Release, variants: Variants, stated: str | None, who: str) -> str:
    """The assembly of these variants. A stated one is checked, and refused if plainly wrong."""
    fits = {assembly: fit(release, variants, assembly) for assembly in release.assemblies}
    best, *others = sorted(fits, key=lambda assembly: -fits[assembly].support)
    evidence = "; ".join(f"on {assembly}, {found}" for assembly, found in fits.items())
    if stated:
        overruled = fits[best].support - fits[stated].support > _ENOUGH_TO_OVERRULE
        if overruled and fits[best].support > _ENOUGH_TO_CHOOSE:
            raise AssemblyError(
                f"{who} is said to be on {stated}, but looks like {best}: {evidence}. "
                f"Correct its header or use --assembly {best}."
            )
        return stated
    if not others or not any(found.matching for found in fits.values()):
        return release.assembly
    winner, loser = fits[best], fits[others[0]]
    if winner.support - loser.support > _ENOUGH_TO_CHOOSE and winner.matching:
        return best
    if not loser.matching and winner.matching == winner.checked:
        return best
    if np.array_equal(release.liftover.loci(variants.locus)[0], variants.locus):
        return release.assembly
    raise AssemblyError(
        f"Cannot tell which assembly {who} is on: {evidence}. "
        f"Say which with --assembly {' or --assembly '.join(fits)}."
    )


def check_mismatches(
    matching: int, mismatching: int, assembly: str, example: str, who: str
) -> None:
    """Refuses input whose REF is wrong too often for a few stray rows."""
    covered = matching + mismatching
    if mismatching >= _FEWEST_MISMATCHES_TO_REFUSE and mismatching > _MOST_MISMATCHES * covered:
        raise AssemblyError(
            f"{who}: REF differs from {assembly} in {mismatching:,} of {covered:,} SNVs on scored "
            f"positions, such as {example}. Check that all rows are on one supported assembly, "
            "that positions count from 1, and that alleles are on the plus strand."
        )

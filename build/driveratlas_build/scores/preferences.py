"""How a selected gene's own missense mutations depart from the impact that all genes share."""

import numpy as np

from driveratlas.arrays import Floats, Ints, ranges
from driveratlas.consequences import RESIDUES
from driveratlas_build.scores.exome import Exome, Kind
from driveratlas_build.scores.expectations import NeutralRates
from driveratlas_build.scores.recurrence import explicable

_LEAST_EXCESS = 0.15
# In drivers: how many it takes for a gene's own to count as much as the shared model.
_RESIDUE_PRIOR, _SLOPE_PRIOR = 8, 15


class Preferences:
    def __init__(self, exome: Exome, rates: NeutralRates) -> None:
        self._exome, genes = exome, rates.genes
        selected = np.flatnonzero(genes.excess[:, Kind.missense] > _LEAST_EXCESS * genes.neutral)
        alleles = ranges(9 * exome.first_slot[selected], 9 * exome.codons[selected])
        alleles = alleles[exome["kind"][alleles] == Kind.missense]
        gene = exome["transcript"][alleles // 9]
        impact = exome["impact"][alleles].astype(np.float32)
        excess = genes.excess[gene, Kind.missense] * np.exp(impact)
        multiple = excess + genes.neutral[gene]
        mean = multiple * exome["rate"][alleles] * rates.share
        # An allele counts by its share of drivers, and not more for having a high rate.
        weight = excess / multiple / (1 + mean)
        observed, expected = explicable(rates.count(alleles), mean) * weight, mean * weight

        def total(values: Floats) -> Floats:
            return np.asarray(np.bincount(gene, values, len(exome)), np.float64)

        expected *= ((total(observed) + 1) / (total(expected) + 1))[gene]
        impact -= (total(expected * impact) / (total(expected) + 1e-9))[gene]
        slope = total((observed - expected) * impact) / (total(expected * impact**2) + _SLOPE_PRIOR)
        self.impact_slope = slope.astype(np.float32)
        self._by_residue = []
        for cell in self._cells(alleles):
            seen, due = (
                np.bincount(cell, at, len(exome) * len(RESIDUES)) + _RESIDUE_PRIOR
                for at in (observed, expected)
            )
            self._by_residue.append(np.log(seen / due, dtype=np.float32))

    def _cells(self, alleles: Ints) -> tuple[Ints, Ints]:
        exome, slots = self._exome, alleles // 9
        first = exome["transcript"][slots].astype(np.intp) * len(RESIDUES)
        return first + exome["residue"][slots], first + exome["new_residue"][alleles]

    def of_residues(self, alleles: Ints) -> list[Floats]:
        """The gene's log enrichment of changes from each allele's residue, and to its new one."""
        return [
            at.take(cell) for at, cell in zip(self._by_residue, self._cells(alleles), strict=True)
        ]

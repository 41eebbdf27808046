"""The selection model's features for any allele, from the mutations of some training tumours."""

from typing import NamedTuple

import numpy as np

from driveratlas.arrays import Floats, Ints, run_starts
from driveratlas.consequences import STOP, UNKNOWN_RESIDUE
from driveratlas_build.reference.genes import read_covariates
from driveratlas_build.reference.part import load_aliases
from driveratlas_build.scores.counts import Counts
from driveratlas_build.scores.exome import Exome, Kind
from driveratlas_build.scores.expectations import NeutralRates, load_recurrence
from driveratlas_build.scores.recurrence import explicable
from driveratlas_build.scores.sites import edge_distance
from driveratlas_build.workspace import Workspace

# A name, and 1 if the excess may only rise with the feature, -1 if it may only fall, or else 0.
Columns = dict[tuple[str, int], Floats | Ints]
_REACHES = (1, 4, 15, 60)
_TRUNCATING_REACH = 100


class Described(NamedTuple):
    directions: dict[str, int]
    features: Floats
    margin: Floats  # log of the excess that the gene, the impact and a hotspot's own count imply
    neutral: Floats  # both are multiples of the background


def prepare_evidence(work: Workspace) -> None:
    exome = Exome(work)
    genes, columns = exome.transcripts.genes.to_pylist(), {}
    for name, table in work.recipe.gene_tables.items():
        if table.use == "selection":
            values = read_covariates(table, genes, load_aliases(work))
            columns |= {f"gene_{name}_{column}": values[column] for column in values}
    work.note("gene_covariates", list(columns))
    work.save(gene_covariates=np.array(list(columns.values()), np.float32))
    weighted = np.zeros(exome.slots, np.float32)
    for block in exome.blocks():
        span = exome.span(block, 9)
        rate = exome["rate"][span] * np.exp(exome["impact"][span], dtype=np.float32)
        rate *= exome["kind"][span] == Kind.missense
        weighted[exome.span(block)] = rate.reshape(-1, 9) @ np.ones(9, np.float32)
    rates = [*exome["slot_rates"][Kind.missense :], weighted]
    work.save(summed_rates=np.stack([_running(row) for row in rates]))


def _running(values: Floats) -> Floats:
    return np.append(0, np.cumsum(values, dtype=np.float64))


class _Tally:
    """Sums of weights over runs of slots."""

    def __init__(self, slots: Ints, weights: Floats | Ints, size: int) -> None:
        self._sums = np.zeros(size + 1, np.int32)
        np.add.at(self._sums, slots + 1, weights.astype(np.int32))
        np.cumsum(self._sums, out=self._sums)

    def __call__(self, low: Ints, high: Ints) -> Ints:
        return np.asarray(self._sums.take(high) - self._sums.take(low))


def _log_ratio(observed: Floats | Ints, expected: Floats, prior: float = 1.0) -> Floats:
    return np.asarray(np.log((observed + prior) / (expected + prior)))


class Evidence:
    def __init__(self, exome: Exome, counts: Counts) -> None:
        self.exome, self.share = exome, counts.share
        self.rates = rates = NeutralRates(exome, counts)
        self._recurrence = load_recurrence(exome.work)
        slot, kind = rates.mutated // 9, exome["kind"][rates.mutated]
        expected = self.share * exome["rate"][rates.mutated] * rates.regional(rates.mutated)
        spread = explicable(rates.repeats, expected)
        missense, truncating = kind == Kind.missense, kind == Kind.truncating
        self.missense = _Tally(slot[missense], rates.repeats[missense], exome.slots)
        self._spread = _Tally(slot[missense], spread[missense], exome.slots)
        lost = exome["codon"][np.append(slot[truncating], counts.frameshifts)]
        weights = np.append(spread[truncating], np.ones(len(counts.frameshifts)))
        self._truncating = _Tally(lost, weights, exome.slots)
        self._genes = self._by_gene(np.unique(slot[missense]))

    def _expected(self, row: int, low: Ints, high: Ints) -> Floats:
        sums = self.exome["summed_rates"][row]
        return np.asarray((sums.take(high) - sums.take(low)) * self.share)

    def _by_gene(self, hit: Ints) -> Columns:
        exome, rates = self.exome, self.rates
        genes, expected = rates.genes, exome["gene_rates"] * self.share
        count, gene = self.missense(hit, hit + 1), exome["transcript"][hit]
        mean = self._expected(0, hit, hit + 1) * rates.regional(9 * hit) + 0.02
        surprise = np.maximum(count * np.log(count / mean) - count + mean - 6, 0) * (count > mean)
        # How far a gene's missense mutations lean toward high impact.
        damaging = rates.mutated[exome["kind"][rates.mutated] == Kind.missense]
        lean = np.bincount(
            exome["transcript"][damaging // 9], exome["impact"][damaging], len(exome)
        ) / np.sqrt(rates.observed[:, Kind.missense] + 1)
        covariates = zip(
            exome.work.recall("gene_covariates"), exome["gene_covariates"], strict=True
        )
        return {
            ("gene_selected", 1): genes.selected,
            ("gene_missense_excess", 1): genes.excess[:, Kind.missense] / genes.neutral,
            ("gene_truncating_excess", 1): genes.excess[:, Kind.truncating] / genes.neutral,
            ("gene_hotspots", 1): np.bincount(gene, surprise, len(exome)),
            ("gene_impact_lean", 1): lean,
            ("gene_expected", 0): expected[:, Kind.missense] * genes.neutral,
            **{(name, 0): values for name, values in covariates},
        }

    def _by_codon(self, slots: Ints) -> Columns:
        exome, genes = self.exome, self.rates.genes
        codon, gene = exome["codon"][slots].astype(np.int64), exome["transcript"][slots]
        first = exome.first_slot[gene]
        end = first + exome.codons[gene]
        neutral, excess = genes.neutral[gene], genes.excess[gene, Kind.missense]

        def around(reach: int) -> tuple[Ints, Ints]:
            return np.maximum(codon - reach, first), np.minimum(codon + reach + 1, end)

        def predicted(low: Ints, high: Ints) -> Floats:
            """Missense mutations if the gene's selection followed the impact alone."""
            return neutral * self._expected(0, low, high) + excess * self._expected(2, low, high)

        own, own_mean = self._spread(codon, codon + 1), predicted(codon, codon + 1)
        count = self.missense(codon, codon + 1)
        columns: Columns = {
            ("residue_count", 1): count,
            ("residue_excess", 1): _log_ratio(count, own_mean, 0.5),
        }
        for reach in _REACHES:
            window = around(reach)
            others, mean = self._spread(*window) - own, predicted(*window) - own_mean
            columns[f"within_{reach}", 1] = _log_ratio(others, np.maximum(mean, 0), 1 + reach**0.5)
        columns["neighbour_count", 1] = self.missense(*around(2)) - count
        low, high = around(_TRUNCATING_REACH)
        even = self._truncating(first, end) * (high - low) / (end - first)
        columns["truncating_nearby", 1] = _log_ratio(self._truncating(low, high), even, 4)
        columns["share_lost", 0] = (end - codon) / (end - first)
        return columns | {name: values[gene] for name, values in self._genes.items()}

    def describe(self, alleles: Ints) -> Described:
        exome, genes, slots = self.exome, self.rates.genes, alleles // 9
        starts = run_starts(slots)
        by_codon, row = self._by_codon(slots[starts]), np.cumsum(starts) - 1
        gene, kind = exome["transcript"][slots], exome["kind"][alleles]
        count, impact = self.rates.count(alleles), exome["impact"][alleles].astype(np.float32)
        exposure = exome["rate"][alleles].astype(np.float32) * np.float32(self.share) + 1e-9
        expected = exposure * self.rates.regional(alleles)
        unselected = np.where(kind == Kind.silent, 1, 1 - genes.selected[gene])
        neutral = self._recurrence.neutral_count(count, expected, self.share, unselected)
        prior = genes.excess.astype(np.float32).take(gene * 3 + kind) * np.exp(impact)
        margin = np.log(prior + (count - explicable(count, expected)).astype(np.float32) / exposure)
        after = exome["new_residue"][alleles]
        by_allele: Columns = {
            ("allele_count", 1): count,
            ("allele_expected", -1): expected,
            ("beyond_prior", 0): margin - np.log(prior),
            ("kind", 0): kind
            + (kind == Kind.truncating) * ((after != STOP) + (after == UNKNOWN_RESIDUE) * 1),
            ("impact", 1): impact,
            ("exon_edge", -1): np.minimum(edge_distance(exome["edge"][alleles // 3]), 4),
        }
        features = np.empty((len(alleles), len(by_codon) + len(by_allele)), np.float32)
        shared = np.stack(list(by_codon.values()), axis=1, dtype=np.float32)
        features[:, : len(by_codon)] = shared.take(row, axis=0)
        features[:, len(by_codon) :] = np.stack(list(by_allele.values()), axis=1, dtype=np.float32)
        return Described(dict([*by_codon, *by_allele]), features, margin, neutral / exposure)

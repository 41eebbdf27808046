"""The selection model's features for any allele, from the mutations of some training tumours."""

from typing import NamedTuple

import numpy as np

from driveratlas.arrays import Floats, Ints, distinct, run_starts
from driveratlas.consequences import STOP
from driveratlas_build.reference.genes import read_covariates
from driveratlas_build.reference.part import load_aliases
from driveratlas_build.scores.counts import Counts
from driveratlas_build.scores.exome import Exome, Kind
from driveratlas_build.scores.expectations import NeutralRates, load_recurrence
from driveratlas_build.scores.preferences import Preferences
from driveratlas_build.scores.recurrence import explicable
from driveratlas_build.scores.sites import EDGES
from driveratlas_build.workspace import Workspace

# A name, and 1 if the trees may only rise with the feature, -1 if they may only fall, or else 0.
Columns = dict[tuple[str, int], Floats | Ints]
_REACHES, _IMPACT_REACHES, _ODDS_REACHES = (1, 4, 15, 60), (0, 4), (0, 4, 15)
_TRUNCATING_REACH = 100
# A first guess, by `edge`, at the share of changes in an exon's last three or first base that
# break splicing.
_SPLICING = np.zeros(EDGES, np.float32)
_SPLICING[[1, 2, 3, EDGES // 2 + 1]] = 0.3, 0.06, 0.03, 0.03


class Described(NamedTuple):
    """Rates are multiples of the background."""

    directions: dict[str, int]
    features: Floats
    kind: Ints
    neutral: Floats
    prior: Floats  # the excess that the gene's selection and the allele's impact imply
    hotspot: Floats  # the excess that the allele's own count proves


def prepare_evidence(work: Workspace) -> None:
    exome = Exome(work)
    genes = exome.transcripts.genes.to_pylist()
    columns: dict[str, Floats] = {}
    for name, table in work.recipe.gene_tables.items():
        if table.use == "selection":
            ranks = read_covariates(table, genes, load_aliases(work)).rank(pct=True) * 2 - 1
            columns |= {f"gene_{name}_{column}": ranks[column] for column in ranks}
    work.note("gene_covariates", list(columns))
    work.save(gene_covariates=np.array(list(columns.values()), np.float32))
    weighted = np.zeros(exome.slots, np.float32)
    for block in exome.blocks():
        span = exome.span(block, 9)
        rate = exome["rate"][span] * np.exp(exome["impact"][span], dtype=np.float32)
        rate *= exome["kind"][span] == Kind.missense
        weighted[exome.span(block)] = rate.reshape(-1, 9) @ np.ones(9, np.float32)
    rates = {"missense": exome["slot_rates"][Kind.missense], "impact": weighted}
    for name, rate in rates.items():
        work.save(**{f"summed_{name}": np.append(0, np.cumsum(rate, dtype=np.float64))})


def _running(slots: Ints, weights: Floats | Ints, size: int) -> Ints:
    sums = np.zeros(size + 1, np.int32)
    np.add.at(sums, slots + 1, weights.astype(np.int32))
    return np.cumsum(sums, out=sums)


def _between(sums: Floats | Ints, low: Ints, high: Ints) -> Floats:
    return (sums.take(high) - sums.take(low)).astype(np.float32)


def _log_ratio(observed: Floats, expected: Floats, prior: float) -> Floats:
    return np.asarray(np.log((observed + prior) / (np.maximum(expected, 0) + prior)))


def _plausibility(rates: NeutralRates) -> Floats:
    """In thousandths, how much more like a driver's each missense call's odds are than usual."""
    gene, weight, odds = rates.gene_of_calls, rates.weight_of_calls, rates.odds_of_calls
    value = 2 * odds / (1 + odds)
    usual = (np.bincount(gene, value * weight) + 10 * value.mean()) / (
        np.bincount(gene, weight) + 10
    )
    weight = weight * (rates.kind_of_calls == Kind.missense)
    return np.asarray(np.round(1000 * (value - usual[gene]) * weight))


class Evidence:
    def __init__(self, exome: Exome, counts: Counts) -> None:
        self.exome, self.share = exome, counts.share
        self.rates = rates = NeutralRates(exome, counts)
        self._recurrence = load_recurrence(exome.work)
        slot, kind = rates.mutated // 9, exome["kind"][rates.mutated]
        missense, truncating = kind == Kind.missense, kind == Kind.truncating
        self._missense = _running(slot[missense], rates.repeats[missense], exome.slots)
        # Windows count a hotspot only a few times, or its neighbours would all look selected.
        self._spread = _running(slot[missense], rates.spread[missense], exome.slots)
        lost = exome["codon"][np.append(slot[truncating], counts.frameshifts)]
        weights = np.append(rates.spread[truncating], np.ones(len(counts.frameshifts)))
        self._truncating = _running(lost, weights, exome.slots)
        self._plausible = _running(counts.alleles // 9, _plausibility(rates), exome.slots)
        self._genes = self._by_gene(distinct(slot[missense]))
        self._preferences = Preferences(exome, rates)
        self._loss_of_function = rates.genes.loss_of_function.astype(np.float32)
        self._neutral, self._excess = (at.astype(np.float32) for at in rates.genes[:2])

    def _expected(self, name: str, low: Ints, high: Ints) -> Floats:
        return _between(self.exome[f"summed_{name}"], low, high) * self.share

    def _by_gene(self, hit: Ints) -> Columns:
        exome, genes = self.exome, self.rates.genes
        count = _between(self._missense, hit, hit + 1)
        mean = self._expected("missense", hit, hit + 1) * self.rates.regional(9 * hit) + 0.02
        surprise = np.maximum(count * np.log(count / mean) - count + mean - 6, 0) * (count > mean)
        hotspots = np.bincount(exome["transcript"][hit], surprise, len(exome))
        _, missense, truncating = genes.excess.T / genes.neutral
        expected = exome["gene_rates"][:, Kind.missense] * self.share * genes.neutral
        names = exome.work.recall("gene_covariates")
        columns = {
            ("gene_selected", 1): genes.selected,
            ("gene_missense_excess", 1): np.log(missense),
            ("gene_missense_share", 1): missense / (1 + missense),
            ("gene_truncating_excess", 1): np.log(truncating),
            ("gene_hotspots", 1): np.log1p(hotspots),
            ("gene_expected", 0): np.log1p(expected) - np.log1p(expected).mean(),
        }
        # What a gene is like matters only until its mutations have spoken.
        for name, ranks in zip(names, exome["gene_covariates"], strict=True):
            columns[name, 0] = ranks * (1 - genes.selected)
        return {name: values.astype(np.float32) for name, values in columns.items()}

    def _by_codon(self, slots: Ints) -> Columns:
        exome = self.exome
        codon, gene = exome["codon"][slots].astype(np.intp), exome["transcript"][slots]
        first = exome.first_slot[gene]
        end = first + exome.codons[gene]
        neutral, excess = self._neutral[gene], self._excess[gene, Kind.missense]

        def around(reach: int) -> tuple[Ints, Ints]:
            return np.maximum(codon - reach, first), np.minimum(codon + reach + 1, end)

        def predicted(low: Ints, high: Ints) -> Floats:
            """Missense mutations, if the gene's selection followed the impact alone."""
            plain, weighted = (self._expected(name, low, high) for name in ("missense", "impact"))
            return np.asarray(neutral * plain + excess * weighted)

        own, own_mean = _between(self._spread, codon, codon + 1), predicted(codon, codon + 1)
        count = _between(self._missense, codon, codon + 1)
        columns: Columns = {
            ("residue_others", 0): count,
            ("residue_excess", 1): _log_ratio(count, own_mean, 0.5),
        }
        for reach in _REACHES:
            window = around(reach)
            others, mean = _between(self._spread, *window) - own, predicted(*window) - own_mean
            columns[f"within_{reach}", 1] = _log_ratio(others, mean, 1 + reach**0.5)
        for reach in _IMPACT_REACHES:
            plain, weighted = (self._expected(at, *around(reach)) for at in ("missense", "impact"))
            columns[f"impact_within_{reach}", 0] = _log_ratio(weighted.clip(0), plain, 1e-5)
        for reach in _ODDS_REACHES:
            calls, total = (_between(at, *around(reach)) for at in (self._spread, self._plausible))
            columns[f"odds_within_{reach}", 1] = total * 0.003 / (calls + 3)
        low, high = around(_TRUNCATING_REACH)
        even = _between(self._truncating, first, end) * (high - low) / (end - first)
        columns["truncating_nearby", 1] = _log_ratio(_between(self._truncating, low, high), even, 4)
        columns["share_lost", 0] = (end - codon) / (end - first) - 0.5
        return columns | {name: values[gene] for name, values in self._genes.items()}

    def _alike(self, alleles: Ints, hit: Ints) -> Floats:
        """For the alleles at `hit`, mutations of other alleles that give the same residue."""
        exome, alike = self.exome, np.zeros(len(alleles), np.float32)
        own = alleles[hit, np.newaxis]
        others = own // 9 * 9 + np.arange(9)
        same = (exome["new_residue"][others] == exome["new_residue"][own]) & (others != own)
        row, column = np.nonzero(same)
        alike[hit] = np.bincount(row, self.rates.count(others[row, column]), len(hit))
        return alike

    def describe(self, alleles: Ints) -> Described:
        exome, slots = self.exome, alleles // 9
        starts = run_starts(slots)
        by_codon, row = self._by_codon(slots[starts]), np.cumsum(starts) - 1
        gene, kind = exome["transcript"][slots], exome["kind"][alleles]
        count = self.rates.count(alleles).astype(np.float32)
        exposure = exome["rate"][alleles].astype(np.float32) * self.share + 1e-9
        regional = self.rates.regional(alleles)
        expected = exposure * regional
        impact = exome["impact"][alleles].astype(np.float32)
        splicing = _SPLICING.take(exome["edge"][alleles // 3]) * (kind != Kind.truncating)
        prior = self._excess.take(gene * 3 + kind) * np.exp(impact)
        prior += splicing * self._excess[gene, Kind.truncating]
        unselected = 1 - self._genes["gene_selected", 1][gene] * (kind != Kind.silent)
        unselected /= 1 + prior / regional
        neutral = self._recurrence.neutral_count(count, expected, self.share, unselected)
        explained, rarity = explicable(count, expected), -np.log(expected + 0.01)
        hotspot = (count - explained) / exposure
        at_residue = by_codon.pop(("residue_others", 0)).take(row)
        before, after = self._preferences.of_residues(alleles)
        by_allele: Columns = {
            ("allele_count", 1): np.log1p(explained),
            ("allele_rarity", 1): rarity - 3,
            ("allele_surprise", 1): np.minimum(count, 3) * rarity,
            ("allele_excess", 1): _log_ratio(count, expected + exposure * prior, 0.7),
            ("allele_hotspot", 0): np.log1p(hotspot / prior),
            ("same_change", 1): np.log1p(self._alike(alleles, np.flatnonzero(at_residue))),
            ("residue_others", 0): np.log1p(at_residue - count * (kind == Kind.missense)),
            ("background", 0): np.log(exposure / self.share + 1e-3) + 3.5,
            ("prior_odds", 0): np.log(prior / regional + 0.02) / 2,
            ("impact", 1): impact,
            ("impact_in_suppressor", 0): impact * self._loss_of_function[gene],
            ("impact_in_this_gene", 1): impact * self._preferences.impact_slope[gene],
            ("gene_prefers_residue", 1): before * (kind == Kind.missense),
            ("gene_prefers_new_residue", 1): after * (kind == Kind.missense),
            ("splicing", 1): splicing,
            ("kind", 0): kind,
            ("stop", 0): exome["new_residue"][alleles] == STOP,
        }
        shared = np.zeros((starts.sum(), len(by_codon) + len(by_allele)), np.float32)
        shared[:, : len(by_codon)] = np.array(list(by_codon.values()), np.float32).T
        features = shared.take(row, axis=0)
        features[:, len(by_codon) :] = np.array(list(by_allele.values()), np.float32).T
        directions = dict([*by_codon, *by_allele])
        return Described(directions, features, kind, neutral / exposure, prior, hotspot)

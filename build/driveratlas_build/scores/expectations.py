"""Sums of the background rate, and the neutral rate of any allele given some tumours' mutations."""

import json
import math

import numpy as np

from driveratlas.arrays import Floats, Ints
from driveratlas_build.scores.boosting import model_path
from driveratlas_build.scores.counts import Counts, load_counts
from driveratlas_build.scores.exome import Exome, Kind
from driveratlas_build.scores.gene_effects import (
    ODDS,
    fit_gene_effects,
    fit_shape,
    odds_of_batch,
    odds_steps,
)
from driveratlas_build.scores.recurrence import Recurrence, explicable
from driveratlas_build.workspace import Workspace

KINDS = 3


def sum_rates(work: Workspace) -> None:
    exome = Exome(work)
    by_slot = np.zeros((KINDS, exome.slots), np.float32)
    for block in exome.blocks():
        slots, span = exome.span(block), exome.span(block, 9)
        rate, kind = exome["rate"][span].astype(np.float32), exome["kind"][span]
        for which in range(KINDS):
            by_slot[which, slots] = (rate * (kind == which)).reshape(-1, 9) @ np.ones(9, np.float32)
    by_gene, by_segment = (
        np.stack([np.bincount(exome[name], rates) for rates in by_slot], axis=1)
        for name in ("transcript", "segment")
    )
    work.save(slot_rates=by_slot, segment_rates=by_segment, gene_rates=by_gene)


def fit_recurrence(work: Workspace) -> None:
    exome = Exome(work)
    rates = NeutralRates(exome, load_counts(exome))
    silent = exome["kind"][rates.mutated] == Kind.silent
    step = exome.slots // 100_000 * 3 + 1
    unseen = step * np.flatnonzero(exome["kind"][::step] == Kind.silent)
    unseen = unseen[rates.count(unseen) == 0]
    alleles = np.append(rates.mutated[silent], unseen)
    weight = np.repeat([1.0, step], [silent.sum(), len(unseen)])
    expected = exome["rate"][alleles] * rates.regional(alleles)
    model = Recurrence.fit(rates.count(alleles), expected, weight)
    model_path(work, "recurrence.json").write_text(json.dumps(model._asdict()))


def load_recurrence(work: Workspace) -> Recurrence:
    return Recurrence(**json.loads(model_path(work, "recurrence.json").read_text()))


class NeutralRates:
    """Multiples of the background: for each gene, and for each of its segments."""

    def __init__(self, exome: Exome, counts: Counts) -> None:
        self._exome, self._counts, self.share = exome, counts, counts.share
        self.mutated, self.repeats = np.unique(counts.alleles, return_counts=True)
        gene, kind = exome["transcript"][self.mutated // 9], exome["kind"][self.mutated]
        self.observed = _table((gene, kind), (len(exome), KINDS), self.repeats)
        self.frameshifts = np.bincount(exome["transcript"][counts.frameshifts], None, len(exome))
        # A hotspot says little about the rest of its gene.
        rate = exome["rate"][self.mutated].astype(np.float32) * self.share
        self.spread = spread = explicable(self.repeats, rate)
        self.gene_of_calls, self.kind_of_calls, self.weight_of_calls = (
            np.repeat(values, self.repeats) for values in (gene, kind, spread / self.repeats)
        )
        cells = (self.gene_of_calls, self.kind_of_calls, odds_steps(counts.odds))
        self.genes = fit_gene_effects(
            _table(cells, (len(exome), KINDS, len(ODDS)), self.weight_of_calls),
            exome["gene_rates"] * self.share,
            self.frameshifts.astype(np.float64),
            exome.codons.astype(np.float64),
        )

        # In a selected gene, only silent mutations tell a segment's rate.
        owner = exome["transcript"][exome.segment_starts]
        informs = np.where(
            np.arange(KINDS) == Kind.silent, 1, 1 - self.genes.selected[:, np.newaxis]
        )
        scale = self.share * self.genes.neutral[owner, np.newaxis]
        expected = np.einsum("sk,sk->s", exome["segment_rates"], informs[owner] * scale)
        segment = exome["segment"][self.mutated // 9]
        observed = _table((segment,), (len(owner),), spread * informs[gene, kind])
        self._segments = (_shrunk(observed, expected) * self.genes.neutral[owner]).astype(
            np.float32
        )

    @property
    def excess_of_calls(self) -> Floats:
        """Drivers for each passenger, among the calls of the same gene and kind."""
        gene = self.gene_of_calls
        return np.asarray(self.genes.excess[gene, self.kind_of_calls] / self.genes.neutral[gene])

    @property
    def odds_of_calls(self) -> Floats:
        """From burden, read share and cancer type."""
        _, odds, batch, *_ = self._counts
        return odds * odds_of_batch(self.gene_of_calls, batch, odds, self.excess_of_calls)

    def count(self, alleles: Ints) -> Ints:
        at = np.minimum(np.searchsorted(self.mutated, alleles), len(self.mutated) - 1)
        return np.where(self.mutated[at] == alleles, self.repeats[at], 0)

    def count_in_slots(self, slots: Ints) -> Ints:
        before = np.append(0, np.cumsum(self.repeats))
        low, high = (np.searchsorted(self.mutated, 9 * at) for at in (slots, slots + 1))
        return np.asarray(before[high] - before[low])

    def regional(self, alleles: Ints) -> Floats:
        return np.asarray(self._segments.take(self._exome["segment"][alleles // 9]))


def _table(cell: tuple[Ints, ...], shape: tuple[int, ...], weights: Floats | Ints) -> Floats:
    flat = np.bincount(np.ravel_multi_index(cell, shape), weights, math.prod(shape))
    return np.asarray(flat, np.float64).reshape(shape)


def _shrunk(observed: Floats, expected: Floats) -> Floats:
    """Observed over expected, drawn toward 1 as far as the scatter of all cells warrants."""
    step = observed.size // 50_000 * 2 + 1
    shape = fit_shape(observed[::step], expected[::step] + 1e-9)
    return (observed + shape) / (expected + shape)

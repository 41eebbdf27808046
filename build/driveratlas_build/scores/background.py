"""The background model: how many training tumours would have each allele with no selection.

The rate is a product of factors for the sequence around a site, and of its segment's rate for that
mutational process, which XGBoost predicts from tracks and gene covariates. Every consequence
informs it, and its level is that of synonymous changes.
"""

import json

import numpy as np
import xgboost as xgb

from driveratlas.arrays import Floats, Ints
from driveratlas_build.reference.genes import read_covariates
from driveratlas_build.reference.part import load_aliases, load_contigs
from driveratlas_build.reference.tracks import read_track
from driveratlas_build.scores.boosting import SHARED_SETTINGS, model_path, predict
from driveratlas_build.scores.exome import Exome, Kind
from driveratlas_build.scores.sites import EDGES, HAIRPINS
from driveratlas_build.workspace import Workspace
from driveratlas_schema.coordinates import NO_BASE

PROCESSES = 6
_A, _C, _G, _T = range(4)
_SAMPLED_SITES = 1_500_000
# Each factor is drawn toward 1 as if it had this many more mutations, all as expected.
_PRIOR_MUTATIONS = 10.0
_MOST_REPEATS = 3
_FACTORS = "background.json"


def _processes() -> Ints:
    """By `3 * trinucleotide + change`: CpG>TpG, APOBEC, then by the coding strand's base."""
    before, ref, after, change = np.unravel_index(np.arange(125 * 3), (5, 5, 5, 3))
    at_cpg = ((ref == _C) & (after == _G)) | ((ref == _G) & (before == _C))
    at_tpc = ((ref == _C) & (before == _T)) | ((ref == _G) & (after == _A))
    return np.select([at_cpg & (change == 1), at_tpc & (change > 0)], [0, 1], 2 + ref % 4)


_PROCESSES = _processes().astype(np.uint8)
_FACTOR_SIZES = {
    "trinucleotide": 125 * 3,
    "pentamer": 3125 * 3,
    "near_flanks": 25 * 15 * PROCESSES,
    "far_flanks": 25 * 15 * PROCESSES,
    "edge": EDGES * PROCESSES,
    "hairpin": HAIRPINS * 3,
    "kind": len(Kind),
}


def _cells(exome: Exome, sites: Ints | slice) -> tuple[dict[str, Ints], Ints]:
    """For the three alleles of each site, their cell of each factor, and their process."""
    pentamer, flanks, edge, hairpin = (
        exome[name][sites].astype(np.intp)[:, np.newaxis]
        for name in ("pentamer", "flanks", "edge", "hairpin")
    )
    change = np.arange(3)
    trinucleotide = pentamer // 25 * 3 + change
    process = _PROCESSES.take(trinucleotide)
    substitution = (pentamer // 125 % 5 * 3 + change) * PROCESSES + process
    cells = {
        "trinucleotide": trinucleotide,
        "pentamer": pentamer * 3 + change,
        "near_flanks": substitution * 25 + flanks // 25,
        "far_flanks": substitution * 25 + flanks % 25,
        "edge": edge * PROCESSES + process,
        "hairpin": hairpin * 3 + change,
        "kind": exome["kind"].reshape(-1, 3)[sites],
    }
    return cells, process


def process_of(exome: Exome, alleles: Ints | slice) -> Ints:
    if isinstance(alleles, slice):
        trinucleotide = exome["pentamer"][alleles.start // 3 : alleles.stop // 3] // 25
        return np.asarray(_PROCESSES.reshape(-1, 3).take(trinucleotide, axis=0).ravel())
    return np.asarray(_PROCESSES.take(exome.context(alleles)))


def _unselected(exome: Exome) -> tuple[Ints, Floats]:
    """Mutations to learn rates from, with hotspots cut down, and which genes (1) they are from."""
    alleles, repeats = np.unique(exome["called"][1], return_counts=True)
    gene, kind = exome["transcript"][alleles // 9], exome["kind"][alleles]
    changing = np.bincount(gene, repeats * (kind != Kind.silent), len(exome))
    total = np.bincount(gene, repeats, len(exome))
    usual = np.median((changing + 0.75)[total > 0] / (total + 1)[total > 0])
    ordinary = changing - usual * total <= 4 * np.sqrt(total * usual * (1 - usual)) + 0.05 * total
    kept = np.minimum(repeats, _MOST_REPEATS) * ordinary[gene]
    return np.repeat(alleles, kept), ordinary.astype(np.float64)


def fit_sequence_factors(work: Workspace) -> None:
    """Iterative proportional fitting, with a sample of sites standing for all."""
    exome = Exome(work)
    mutated, ordinary = _unselected(exome)
    usable = (exome["ref"] != NO_BASE) & np.repeat(ordinary.astype(bool)[exome["transcript"]], 3)
    # Strong hairpins are rare, so all are kept.
    rare = exome["hairpin"] > 0
    chance = min(1.0, _SAMPLED_SITES / usable.sum())
    drawn = work.random("sites").random(len(usable), np.float32) < chance
    sites = np.flatnonzero(usable & (drawn | rare))
    weight = np.where(rare[sites], 1.0, 1 / chance)
    pentamer = exome["pentamer"][sites]
    exact = np.bincount(exome["pentamer"][usable], minlength=3125)
    weight *= exact[pentamer] / np.bincount(pentamer, weight)[pentamer]

    observed = {
        name: np.bincount(cell[np.arange(len(mutated)), mutated % 3], None, _FACTOR_SIZES[name])
        for name, cell in _cells(exome, mutated // 3)[0].items()
    }
    cells = {name: cell.ravel().astype(np.uint16) for name, cell in _cells(exome, sites)[0].items()}
    factors = {name: np.ones(size) for name, size in _FACTOR_SIZES.items()}
    level = len(mutated) / (3 * weight.sum())
    rate = np.repeat(weight * level, 3)
    for name in list(factors) * 4:
        expected = np.bincount(cells[name], rate, _FACTOR_SIZES[name]) / factors[name]
        prior = 1.0 if name == "trinucleotide" else _PRIOR_MUTATIONS
        fitted = (observed[name] + prior) / (expected + prior)
        rate *= (fitted / factors[name]).take(cells[name])
        factors[name] = fitted
    factors["trinucleotide"] *= level
    rounded = {name: [float(f"{at:.4g}") for at in factor] for name, factor in factors.items()}
    model_path(work, _FACTORS).write_text(json.dumps(rounded, separators=(",", ":")))


def _load_factors(work: Workspace) -> dict[str, Floats]:
    stored = json.loads(model_path(work, _FACTORS).read_text())
    return {name: np.array(factor, np.float32) for name, factor in stored.items()}


def hairpin_factor(exome: Exome, alleles: Ints) -> Floats:
    factors = _load_factors(exome.work)["hairpin"].reshape(HAIRPINS, 3)
    return np.asarray((factors / factors[0])[exome["hairpin"][alleles // 3], alleles % 3])


def apply_sequence_factors(work: Workspace, contig: int) -> None:
    exome = Exome(work)
    factors = _load_factors(work)
    by_kind = factors.pop("kind")
    expected = np.zeros(len(exome.segment_starts) * PROCESSES)
    for block in exome.blocks(contig):
        cells, process = _cells(exome, exome.span(block, 3))
        rate = (cells["kind"] != Kind.absent) * by_kind[Kind.silent]
        for name, factor in factors.items():
            rate *= factor.take(cells[name])
        work.fill("sequence_rate", exome.span(block, 9).start, rate.ravel())
        group = np.repeat(exome["segment"][exome.span(block)], 9) * PROCESSES + process.ravel()
        seen = rate * (by_kind / by_kind[Kind.silent]).take(cells["kind"])
        totals = np.bincount(group - group[0] // PROCESSES * PROCESSES, seen.ravel())
        expected[group[0] // PROCESSES * PROCESSES :][: len(totals)] += totals
    cell = np.flatnonzero(expected)
    work.save(**{f"segments/{contig}": np.stack([cell, expected[cell]])})


def describe_segments(work: Workspace) -> None:
    exome, contigs = Exome(work), load_contigs(work)
    starts, transcripts = exome.segment_starts, exome.transcripts
    gene = exome["transcript"][starts]
    ends = np.minimum(
        np.append(starts[1:], exome.slots), (exome.first_slot[:-1] + exome.codons)[gene]
    )
    middle = 3 * ((starts + ends) // 2)
    loci = exome.loci(middle)
    ref = exome["ref"]
    trinucleotide = exome["pentamer"] // 25

    def share(sites: Ints) -> Floats:
        """Of each segment's known sites."""
        bounds = np.stack([3 * starts, 3 * ends], axis=1).ravel()
        count, known = (np.add.reduceat(at, bounds, dtype=np.int16)[::2] for at in (sites, ref < 4))
        return np.asarray(count / np.maximum(known, 1))

    columns = [
        share((ref == _C) | (ref == _G)),
        share(trinucleotide % 25 == 5 * _C + _G),
        ends - starts,
        starts - exome.first_slot[gene],
        exome.first_slot[gene] + exome.codons[gene] - ends,
        np.abs(loci - exome.loci(3 * exome.first_slot[gene])),
        transcripts.contig[gene] == contigs.number("X"),
        transcripts.contig[gene] == contigs.number("Y"),
    ]
    for track in work.recipe.tracks_for("mutation_rate").values():
        columns += list(read_track(track, contigs, loci).T)
    for table in work.recipe.gene_tables.values():
        if table.use == "mutation_rate":
            values = read_covariates(table, transcripts.genes.to_pylist(), load_aliases(work))
            columns += list(values.to_numpy(np.float32)[gene].T)
    work.save(segment_features=np.stack(columns, axis=1, dtype=np.float32))


def fit_segment_rates(work: Workspace, process: int) -> None:
    exome = Exome(work)
    mutated, ordinary = _unselected(exome)
    mutated = mutated[process_of(exome, mutated) == process]
    features = exome["segment_features"]
    observed = np.bincount(exome["segment"][mutated // 9], minlength=len(features))
    expected = np.zeros(len(features) * PROCESSES)
    for contig in np.unique(exome.transcripts.contig):
        cell, total = exome[f"segments/{contig}"]
        expected[cell.astype(np.intp)] = total
    expected = expected[process::PROCESSES] * ordinary[exome["transcript"][exome.segment_starts]]
    rows = np.flatnonzero(expected)
    data = xgb.QuantileDMatrix(
        features[rows], observed[rows], base_margin=np.log(expected[rows]), max_bin=64, nthread=1
    )
    # Leaves hold hundreds of mutations, so that no tree can learn a single gene's selection.
    settings = {"objective": "count:poisson", "base_score": 1.0, "max_delta_step": 0.3}
    settings |= {
        "eta": 0.25,
        "max_depth": 4,
        "min_child_weight": 600,
        "seed": work.recipe.model.seed,
    }
    model = xgb.train(SHARED_SETTINGS | settings, data, 70)
    model.save_model(model_path(work, f"background_{process}.ubj"))
    work.save(**{f"segment_rate_{process}": np.exp(predict(model, features))})


def combine_rates(work: Workspace, contig: int) -> None:
    exome = Exome(work)
    by_segment = np.stack([exome[f"segment_rate_{at}"] for at in range(PROCESSES)], axis=1).ravel()
    for block in exome.blocks(contig):
        span = exome.span(block, 9)
        group = np.repeat(exome["segment"][exome.span(block)], 9) * PROCESSES + process_of(
            exome, span
        )
        work.fill("rate", span.start, exome["sequence_rate"][span] * by_segment.take(group))

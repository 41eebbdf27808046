"""The impact model: which missense changes of a selected gene are the selected ones.

It sees a gene's role but not where it is mutated, so it orders the changes of a rarely mutated gene
as well. Its output has the same mean in every gene, so that having conservation or a language model
tells nothing. A gene's impact comes from a model that was trained on other genes.

The model is a network, averaged with XGBoost's trees where the language model has seen a residue.
Elsewhere trees add little, and would take a fifth of the build's time.
"""

import json

import numpy as np

from driveratlas.arrays import Ints, ranges
from driveratlas_build.scores.boosting import (
    Examples,
    fit_excess,
    load_model,
    model_path,
    predict,
)
from driveratlas_build.scores.counts import load_counts
from driveratlas_build.scores.exome import Exome, Kind
from driveratlas_build.scores.expectations import NeutralRates
from driveratlas_build.scores.network import Network
from driveratlas_build.scores.proteins import Residues, is_substitution
from driveratlas_build.workspace import Workspace

GENE_GROUPS = 4
_MOST_GENES = 400
# Weights keep a few heavily mutated genes, and their hotspots, from being all that is learnt.
_DRIVERS_A_GENE, _REPEATS = 150.0, 3
_SETTINGS = {"eta": 0.06, "max_depth": 5, "min_child_weight": 50, "colsample_bynode": 0.15}
_TREES, _RIDGE, _LEAST_SPREAD = 160, 60.0, 0.01


def gather_examples(work: Workspace) -> None:
    exome, random = Exome(work), work.random("impact")
    rates = NeutralRates(exome, counts := load_counts(exome))
    work.save(loss_of_function=rates.genes.loss_of_function)
    excess = rates.genes.excess[:, Kind.missense]
    drivers = excess * exome["gene_rates"][:, Kind.missense]
    information = drivers * excess / (excess + rates.genes.neutral)
    ranked = np.argsort(-information, kind="stable")
    group = np.argsort(ranked) % GENE_GROUPS
    genes = np.sort(ranked[:_MOST_GENES])

    alleles = ranges(9 * exome.first_slot[genes], 9 * exome.codons[genes])
    alleles = alleles[is_substitution(exome, alleles) & (exome["kind"][alleles] == Kind.missense)]
    gene, count = exome["transcript"][alleles // 9], rates.count(alleles)
    rate, neutral = exome["rate"][alleles].astype(np.float32), rates.regional(alleles)
    prior = rate * (neutral + excess[gene])
    kept = np.where(count > 0, 1, np.minimum(1, 3 * prior))
    drawn = random.random(len(alleles)) < kept
    weight = 1 / kept / (1 + prior / _REPEATS) / (1 + drivers[gene] / _DRIVERS_A_GENE)
    directions, features = Residues(exome, genes).features(alleles[drawn])
    # A call with the odds of a driver has less to fear from the neutral rate.
    logs = np.append(0, np.cumsum(np.log(rates.odds_of_calls)))
    first = np.searchsorted(counts.alleles, alleles)
    neutral = neutral / np.exp((logs[first + count] - logs[first]) / np.maximum(count, 1))
    count = np.minimum(count, _REPEATS + 3 * prior)
    columns = (np.log(excess[gene]), rate, rate * neutral, count, weight)
    examples = Examples(features, *(column[drawn] for column in columns))

    # Copies that lack a source teach the model what to do in the genes that lack it.
    copies = [examples]
    for hidden, share in [(("language",), 0.6), (("language", "conservation"), 0.3)]:
        gaps = np.array([name.startswith(hidden) for name in directions])
        blanks = [1 if name.endswith("_gap") else np.nan for name in directions]
        masked = np.where(gaps, np.array(blanks, np.float32), features)
        copies.append(examples._replace(features=masked, weight=examples.weight * share))
    arrays = Examples.concatenate(copies)._asdict()
    work.save(**{f"impact_examples/{name}": array for name, array in arrays.items()})
    work.save(gene_group=group, impact_genes=np.tile(gene[drawn], len(copies)))
    work.note("impact_features", directions)


def load_examples(exome: Exome, groups: list[int]) -> Examples:
    rows = np.isin(exome["gene_group"][exome["impact_genes"]], groups)
    return Examples(*(exome[f"impact_examples/{name}"][rows] for name in Examples._fields))


def fit_impact(work: Workspace, group: int) -> None:
    examples = load_examples(Exome(work), [at for at in range(GENE_GROUPS) if at != group])
    directions, seed = work.recall("impact_features"), work.recipe.model.seed
    model = fit_excess(examples, directions, _TREES, seed=seed, **_SETTINGS)
    model.save_model(model_path(work, f"impact_{group}.ubj"))
    network = Network.fit(examples, _RIDGE, _LEAST_SPREAD, seed)
    model_path(work, f"impact_{group}.json").write_text(json.dumps(network.to_json()))


def apply_impact(work: Workspace, contig: int) -> None:
    exome = Exome(work)
    models = [load_model(model_path(work, f"impact_{at}.ubj")) for at in range(GENE_GROUPS)]
    networks = [
        Network.from_json(json.loads(model_path(work, f"impact_{at}.json").read_text()))
        for at in range(GENE_GROUPS)
    ]
    for block in exome.blocks(contig):
        span = exome.span(block, 9)
        alleles: Ints = span.start + np.flatnonzero(exome["kind"][span] == Kind.missense)
        alleles = alleles[is_substitution(exome, alleles)]
        gene = exome["transcript"][alleles // 9]
        features = Residues(exome, np.arange(block.start, block.stop)).features(alleles)[1]
        output, group = np.zeros(len(alleles), np.float32), exome["gene_group"][gene]
        modelled = exome["language_row"][alleles // 9] >= 0
        for number, (network, model) in enumerate(zip(networks, models, strict=True)):
            rows = np.flatnonzero(group == number)
            output[rows] = network.predict(features.take(rows, axis=0))
            rows = rows[modelled[rows]]
            output[rows] = (output[rows] + predict(model, features.take(rows, axis=0))) / 2
        gene, rate = gene - block.start, exome["rate"][alleles].astype(np.float32) + 1e-9
        mean = np.bincount(gene, rate * np.exp(output))[gene] / np.bincount(gene, rate)[gene]
        impact = np.zeros(span.stop - span.start, np.float32)
        impact[alleles - span.start] = output - np.log(mean)
        work.fill("impact", span.start, impact)

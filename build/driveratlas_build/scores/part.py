"""The order in which the score model's tasks run."""

from collections.abc import Callable, Iterator

import numpy as np

from driveratlas_build.cohort import read_cohort
from driveratlas_build.scores import (
    artefacts,
    background,
    calls,
    counts,
    evidence,
    expectations,
    held_out,
    impact,
    odds,
    proteins,
    selection,
    shards,
    sites,
)
from driveratlas_build.scores.exome import Exome
from driveratlas_build.tasks import Stage, Task
from driveratlas_build.workspace import Workspace


def score_stages(work: Workspace) -> Iterator[Stage]:
    contigs, genes = np.unique(Exome(work).transcripts.contig, return_counts=True)
    largest_first = contigs[np.argsort(-genes, kind="stable")].tolist()

    def each(function: Callable[[Workspace, int], None], count: int | None = None) -> list[Task]:
        return [Task(function, at) for at in (largest_first if count is None else range(count))]

    yield Stage("Cohort", [Task(read_cohort), Task(sites.allocate_sites)])
    yield Stage("Consequences", each(sites.describe_sites))
    annotations = [proteins.read_conservation, proteins.read_domains, proteins.read_language_model]
    yield Stage(
        "Mutations and tracks",
        list(map(Task, [background.describe_segments, counts.count_mutations, *annotations])),
    )
    yield Stage("Background: sequence", [Task(background.fit_sequence_factors)])
    yield Stage("Background: sites", each(background.apply_sequence_factors))
    yield Stage("Background: regions", each(background.fit_segment_rates, background.PROCESSES))
    yield Stage("Background: rates", each(background.combine_rates))
    yield Stage("Artefacts", [Task(artefacts.drop_artefacts), Task(expectations.sum_rates)])
    yield Stage("Odds of calls", [Task(odds.fit_odds)])
    yield Stage("Selected genes", [Task(impact.gather_examples), Task(expectations.fit_recurrence)])
    yield Stage("Impact: training", each(impact.fit_impact, impact.GENE_GROUPS))
    yield Stage("Impact: sites", each(impact.apply_impact))
    yield Stage("Selection: evidence", [Task(evidence.prepare_evidence)])
    yield Stage(
        "Selection: training",
        [Task(selection.fit_final_model), *each(held_out.score_held_out, work.recipe.model.folds)],
    )
    yield Stage("Scores", [*each(shards.score_chromosome), Task(calls.set_calls)])
    yield Stage("Tables", [Task(shards.write_score_tables), Task(shards.write_patterns)])
    yield Stage("Score files", each(shards.write_chromosome))

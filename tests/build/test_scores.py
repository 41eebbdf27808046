"""The model finds what was planted in the generated cohort, and nothing else."""

import itertools
import json
from statistics import mean

import pytest

from helpers import name


def test_the_hotspot_is_a_driver_and_names_its_gene(atlas, world):
    (row,) = atlas.lookup(name(world.hotspot)).itertuples()
    assert (row.call, row.gene) == ("driver", "ONCO")
    assert row.score > 0.95


def test_an_accepted_flag_counts(scores, world):
    assert scores[world.planted["flagged_but_accepted"]] > 0.9


@pytest.mark.parametrize("why", ["germline", "failed", "doublet", "blacklisted", "few_reads"])
def test_recurrence_that_is_not_selection_makes_no_driver(scores, world, why):
    assert scores[world.planted[why]] < 0.2


def test_a_suppressor_scores_high_where_the_cohort_has_no_mutation(scores, world):
    gene, seen = world.genes["SUPP"], {call[:4] for call in world.calls}
    unseen = set(world.changes(gene, "stop_gained")) - seen
    assert unseen and min(scores[snv] for snv in unseen) > 0.8
    assert mean(scores[snv] for snv in world.changes(gene, "synonymous_variant")) < 0.05


def test_a_rarely_mutated_suppressor_ranks_damaging_changes_first(scores, world):
    gene = world.genes["RARE"]
    missense = world.changes(gene, "missense_variant")
    damaging = [scores[snv] for snv in missense if world.is_damaging(gene, snv)]
    harmless = [scores[snv] for snv in missense if not world.is_damaging(gene, snv)]
    pairs = itertools.product(damaging[::5], harmless[::5])
    assert mean((high > low) + (high == low) / 2 for high, low in pairs) > 0.9


def test_unselected_genes_have_no_drivers(atlas):
    found = atlas.region([f"G{number}" for number in range(30, 90)])
    assert found["score"].mean() < 0.02
    assert (found["call"] == "driver").mean() < 0.001


def test_gene_selection_marks_the_planted_suppressors(atlas):
    selected = set(atlas.sql("select gene from gene_selection where selected > 0.99")["gene"])
    assert selected - {"RARE", "ONCO"} == {"SUPP", *(f"G{number}" for number in range(100, 112))}


def test_the_manifest_accounts_for_calls_and_reports_held_out_figures(release, world):
    manifest = json.loads((release / "manifest.json").read_text())
    cohort = manifest["cohort"]
    assert cohort["calls"] == len(world.calls)
    assert cohort["skipped_failed_filter"] == 40
    assert cohort["merged_into_substitution"] >= 40
    assert (cohort["training_tumours"], cohort["hypermutated_tumours"]) == (399, 1)
    figures = {row["measure"]: row for row in reversed(manifest["accuracy"])}
    assert figures["False discovery rate"]["value"] <= 0.05
    # 1,026 drivers were planted in 400 tumours.
    total = figures["Sum of scores a tumour"]
    assert 2.0 < total["value"] < 3.2
    assert total["low"] < total["value"] < total["high"]

"""Stored positions and their consequences, against the generated genome's plain-Python answers."""

import pandas as pd


def test_every_coding_and_splice_snv_is_scored_and_no_other(scores, world):
    expected = {snv for gene in world.genes.values() for snv in world.effects(gene)}
    assert scores.keys() == expected


def test_consequences_and_names_on_both_strands_and_across_exons(atlas, world):
    genes = [*list(world.genes)[:25], "ONCO", "ANTI", "GAPPY", "SUPP"]
    expected = {name: world.effects(world.genes[name]) for name in genes}
    found = atlas.region(genes).astype(object)
    terms = set()
    for row in found.where(pd.notna(found), None).itertuples():
        effect = expected[row.gene][row.chrom, row.pos, row.ref, row.alt]
        assert (row.consequence, row.protein, row.cdna) == effect
        assert row.transcript == f"TX_{row.gene}.1"
        terms.add(row.consequence)
    assert len(terms) == 9
    assert {"ONCO", "ANTI"} <= set(found["gene"])

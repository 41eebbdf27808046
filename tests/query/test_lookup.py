"""`lookup` and `region`."""

import json

import pytest

import driveratlas
from helpers import name, rows
from world import on_other


def snvs_of(frame):
    return list(frame[["chrom", "pos", "ref", "alt"]].itertuples(index=False, name=None))


def test_each_notation_finds_the_same_snv(cli, world, scores):
    chrom, pos, ref, alt = world.hotspot
    _, protein, cdna = world.effects(world.genes["ONCO"])[world.hotspot]
    texts = [
        name(world.hotspot),
        f"chr{chrom}-{pos}-{ref}-{alt}".lower(),
        f"{chrom}:g.{pos:,}{ref}>{alt}",
        f"ONCO:{cdna}",
        f"TX_ONCO.1:{cdna}",
        f"newonco {cdna}",
    ]
    found = rows(cli("lookup", *texts, "--assembly", "GRCh37").stdout)
    assert [(int(row["pos"]), row["alt"]) for row in found] == [(pos, alt)] * len(texts)
    assert {float(row["score"]) for row in found} == {scores[world.hotspot]}
    unquoted = rows(cli("lookup", "OLDONCO", protein[2:]).stdout)
    assert (str(pos), alt) in {(row["pos"], row["alt"]) for row in unquoted}


@pytest.mark.parametrize("gene", ["G1", "G2", "G4", "G150", "G151"])
def test_names_lead_back_to_their_snvs(atlas, world, gene):
    effects = world.effects(world.genes[gene])
    chosen = list(effects)[::37] + list(effects)[-12:]
    assert snvs_of(atlas.lookup(f"{gene}:{effects[snv][2]}" for snv in chosen)) == chosen
    for snv in chosen[1:8]:
        same = sorted(other for other in effects if effects[other][1] == effects[snv][1])
        assert snvs_of(atlas.lookup(f"{gene} {effects[snv][1]}")) == same


def test_a_name_on_the_other_assembly(atlas, world, scores):
    snv, (_, _, cdna) = list(world.effects(world.genes["SUPP"]).items())[99]
    found = atlas.lookup(f"SUPP:{cdna}", assembly="hg38")
    assert (snvs_of(found), found["score"][0]) == ([on_other(*snv)], scores[snv])


def test_a_variant_that_fits_both_assemblies_asks_which(atlas, scores):
    lifted = {on_other(*snv): snv for snv in scores if snv[0] == "2"}
    both = next(snv for snv in lifted if snv in scores and scores[snv] != scores[lifted[snv]])
    with pytest.raises(driveratlas.AssemblyError, match="--assembly GRCh37 or --assembly GRCh38"):
        atlas.lookup(name(both))
    assert atlas.lookup(name(both), assembly="GRCh38")["score"][0] == scores[lifted[both]]


def test_a_missing_score_is_empty_with_its_reason(cli):
    result = cli("lookup", "1:5:A:C", "9x:5:A:C", "--format", "json")
    found = [(row["score"], row["status"]) for row in json.loads(result.stdout)]
    assert found == [(None, "not_covered"), (None, "unknown_contig")]
    assert "of the coding bases" in result.stderr


@pytest.mark.parametrize(
    ("command", "text", "message"),
    [
        ("lookup", "what?", "Cannot read the variant"),
        ("lookup", "ONCA V5E", "Did you mean ONCO"),
        ("lookup", "TWICE V5E", "no gene or transcript"),
        ("lookup", "ONCO V1E", "has M at residue 1, not V"),
        ("lookup", "ONCO V9999E", "no residue 9999"),
        ("region", "1:200-100", "ends before it starts"),
        ("region", "chr99:1-5", "no chromosome"),
        ("region", "absent.bed", "Cannot read absent.bed"),
    ],
)
def test_mistakes_are_named(cli_refuses, command, text, message):
    assert message in cli_refuses(command, text)


def test_ranges_and_bed_files_agree_with_tabix(cli, atlas, world, scores, tmp_path):
    pos = world.hotspot[1]
    inside = {snv: at for snv, at in scores.items() if snv[0] == "1" and abs(snv[1] - pos) <= 900}
    (tmp_path / "a.bed").write_text(
        f"track name=x\r\nchr1\t{pos - 901}\t{pos}\r\n\r\nchr1 {pos - 5} {pos + 900} b\r\n"
    )
    for region in (f"chr1:{pos - 900:,}-{pos + 900:,}", tmp_path / "a.bed"):
        found = atlas.region(region)
        assert list(zip(snvs_of(found), found["score"], strict=True)) == list(inside.items())
    high = rows(cli("region", "ONCO", "--min-score", "0.95", "--format", "csv").stdout, ",")
    assert [int(row["pos"]) for row in high] == [pos]


def test_a_gene_on_the_reversed_chromosome(atlas):
    own, other = atlas.region("SUPP"), atlas.region("SUPP", assembly="GRCh38")
    expected = {
        on_other(*snv): score for snv, score in zip(snvs_of(own), own["score"], strict=True)
    }
    assert dict(zip(snvs_of(other), other["score"], strict=True)) == expected

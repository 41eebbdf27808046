"""`sql`, `export`, and reading a release with other tools."""

import sys

import pandas as pd
import pytest

import driveratlas
from helpers import rows, run
from world import OTHER_LENGTHS, on_other, table, vcf

COLUMNS = ["chrom", "pos", "ref", "alt"]
ON = " and ".join(f"m.{name} = s.{name}" for name in COLUMNS)


def test_plain_duckdb_reads_what_tabix_reads(release, scores):
    code = (
        "import duckdb; connection = duckdb.connect('atlas.duckdb', read_only=True)\n"
        "for row in connection.sql(\"from scores where chrom = 'X'\").fetchall(): print(*row)"
    )
    lines = map(str.split, run(sys.executable, "-I", "-c", code, cwd=release).stdout.splitlines())
    found = {(chrom, int(pos), ref, alt): float(score) for chrom, pos, ref, alt, score, _ in lines}
    assert found == {snv: score for snv, score in scores.items() if snv[0] == "X"}


def test_a_vcf_on_the_other_assembly_joins_with_scores(cli, snvs, scores, tmp_path):
    lifted = [(f"chr{chrom}", *rest) for chrom, *rest in (on_other(*snv) for snv in snvs)]
    (tmp_path / "tumour.vcf").write_text(vcf(lifted, OTHER_LENGTHS))
    query = "select sample, score from m join scores using (chrom, pos, ref, alt) "
    query += "order by chrom, pos, alt"
    found = rows(cli("sql", query, "--table", f"m={tmp_path / 'tumour.vcf'}").stdout)
    assert [(row["sample"], float(row["score"])) for row in found] == [
        ("tumour", scores[snv]) for snv in snvs
    ]


@pytest.mark.parametrize(
    "query",
    [
        f"select count(*), sum(score) from m join SCORES s on {ON}",
        f"select count(*), sum(score) from m left join SCORES s on {ON}",
        f"select count(*), sum(score) from SCORES s left join m on {ON}",
        f"select count(*), sum(score) from m full join SCORES s on {ON}",
        f"select count(*), sum(score) from SCORES s, m where {ON} and score > 0.003",
        f"select count(*), sum(score) from SCORES s anti join m on {ON}",
        "select count(*), sum(score) from m natural join SCORES s",
        "select count(*), sum(score) from m join SCORES s on m.chrom=s.chrom and s.pos=m.pos + 1",
        "with few as (from m where pos % 2 = 0) select count(*), sum(score) from few "
        "join SCORES s using (chrom, pos)",
    ],
)
def test_a_join_means_the_same_as_with_all_scores(atlas, snvs, query):
    m = pd.DataFrame([*snvs, snvs[0], ("1", 5, "A", "C")], columns=COLUMNS)
    narrowed = atlas.sql(query.replace("SCORES", "scores"), m=m)
    whole = atlas.sql(query.replace("SCORES", "(from scores where pos + 0 > 0)"), m=m)
    assert narrowed.iloc[0].tolist() == pytest.approx(whole.iloc[0].tolist())


def test_other_tables_join_and_formulas_stay_text(cli, tmp_path):
    (tmp_path / "notes.csv").write_text(table([("gene", "note"), ("SUPP", "=1+1")], ","))
    query = "select note, -selected as n from notes join gene_selection using (gene)"
    result = cli("sql", query, "--table", f"notes={tmp_path / 'notes.csv'}", "--format", "csv")
    assert result.stdout == "note,n\n'=1+1,-1.0\n"


def test_a_bad_query_gets_a_message(atlas):
    with pytest.raises(driveratlas.InputError, match="nothing"):
        atlas.sql("select nothing from scores")


def test_export_on_the_other_assembly(cli, scores, tmp_path):
    cli("export", "-o", tmp_path / "38.tsv.gz", "--assembly", "GRCh38")
    lines = map(str.split, run("tabix", tmp_path / "38.tsv.gz", "2", "X").stdout.splitlines())
    found = {(chrom, int(pos), ref, alt): float(score) for chrom, pos, ref, alt, score, _ in lines}
    lifted = {on_other(*snv): score for snv, score in scores.items() if snv[0] != "1"}
    assert found == {snv: score for snv, score in lifted.items() if snv[1] > 0}

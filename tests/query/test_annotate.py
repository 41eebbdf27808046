"""`annotate` on VCF, BCF, MAF and tables."""

import gzip
import random

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from helpers import rows, run
from world import LENGTHS, OTHER_LENGTHS, on_other, table, vcf

HEADER = ("chrom", "pos", "ref", "alt")


def infos(text):
    return [line.split("\t")[7] for line in text.splitlines() if not line.startswith("#")]


def vcf_scores(text):
    return [float(info.removeprefix("DRIVER_SCORE=")) for info in infos(text)]


def table_scores(text, separator="\t"):
    return [float(row["driver_score"]) for row in rows(text, separator) if row["driver_score"]]


def test_agrees_with_bcftools_on_the_tabix_file(cli, release, scores, tmp_path):
    chosen = sorted(random.Random(1).sample(list(scores), 40_000))
    (tmp_path / "in.vcf").write_text(vcf(chosen, LENGTHS))
    (tmp_path / "header").write_text('##INFO=<ID=DRIVER_SCORE,Number=A,Type=Float,Description="">')
    columns = "CHROM,POS,REF,ALT,DRIVER_SCORE"
    options = ["-a", release / "scores.tsv.gz", "-h", tmp_path / "header", "-c", columns]
    theirs = run("bcftools", "annotate", *options, tmp_path / "in.vcf").stdout
    cli("annotate", tmp_path / "in.vcf", "-o", tmp_path / "out.vcf.gz")
    run("tabix", tmp_path / "out.vcf.gz")
    ours = run("bcftools", "view", tmp_path / "out.vcf.gz").stdout
    assert vcf_scores(ours) == vcf_scores(theirs) == [scores[snv] for snv in chosen]


def test_every_allele_has_a_score_or_a_reason(cli, world, scores):
    chrom, pos, ref, alt = world.hotspot
    other, wrong = [base for base in "ACGT" if base not in (ref, alt)]
    after = world.genome[chrom][pos + 1]
    high, low = scores[world.hotspot], scores[chrom, pos, ref, other]
    cases = {
        (chrom, pos, ref, f"{other},{alt}"): f"{low},{high}",
        (chrom, pos, ref, f"{alt},{ref}T,*"): f"{high},.,.;DRIVER_STATUS=ok,"
        "unsupported_allele,unsupported_allele",
        ("Chr1", pos, ref.lower(), alt.lower()): f"{high}",
        ("NC_000001.10", pos, ref + after, alt + after): f"{high}",
        (chrom, pos, wrong, alt): ".;DRIVER_STATUS=ref_mismatch",
        (chrom, pos, ref, "<DEL>"): ".;DRIVER_STATUS=unsupported_allele",
        (chrom, 5, "A", "C"): ".;DRIVER_STATUS=not_covered",
        (chrom, world.unknown[5], "A", "C"): ".;DRIVER_STATUS=not_covered",
        ("chrUn_1", pos, ref, alt): ".;DRIVER_STATUS=unknown_contig",
    }
    found = infos(cli("annotate", "-", stdin=vcf(cases, LENGTHS)).stdout)
    assert found == [f"DRIVER_SCORE={value}" for value in cases.values()]


def test_annotating_twice_replaces_our_fields_and_keeps_the_rest(cli, world):
    text = vcf([(*world.hotspot, "PASS", "DP=3;MY_DRIVER_SCORE=1")], LENGTHS)
    once = cli("annotate", "-", stdin=text).stdout
    wide = cli("annotate", "-", "--fields", "call,gene", stdin=once).stdout
    assert infos(wide)[0] == infos(once)[0] + ";DRIVER_CALL=driver;DRIVER_GENE=ONCO"
    assert cli("annotate", "-", stdin=wide).stdout == once
    assert infos(once)[0].startswith("DP=3;MY_DRIVER_SCORE=1;DRIVER_SCORE=0.9")
    maf = cli("annotate", "-", stdin=table([HEADER, world.hotspot])).stdout
    stale = maf.replace("\tdriver\t", "\tpassenger\t")
    assert stale != maf == cli("annotate", "-", stdin=stale).stdout


def test_gzip_bgzf_and_bcf_in_any_order(cli, snvs, scores, tmp_path):
    shuffled = random.Random(2).sample(snvs, len(snvs))
    expected = [scores[snv] for snv in shuffled]
    plain = tmp_path / "in.vcf"
    plain.write_text(vcf(shuffled, LENGTHS))
    assert (
        vcf_scores(cli("annotate", "-", stdin=gzip.compress(plain.read_bytes())).stdout) == expected
    )
    for kind, suffix in {"z": "vcf.gz", "b": "bcf"}.items():
        run("bcftools", "view", f"-O{kind}", "-o", tmp_path / f"in.{suffix}", plain)
        cli("annotate", tmp_path / f"in.{suffix}", "-o", tmp_path / f"out.{suffix}")
        assert vcf_scores(run("bcftools", "view", tmp_path / f"out.{suffix}").stdout) == expected


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_tables_as_people_save_them(cli, snvs, scores, separator, newline):
    header = ("Note", "CHROMOSOME", "Start_position", "reference_allele", "Tumor_Seq_Allele2")
    body = [(f'"a{separator} ""b"""', f"chr{chrom}", *rest) for chrom, *rest in snvs]
    text = table([("\ufeffMy cohort",), (), header, *body[:3], ("",) * 5, *body[3:]], separator)
    output = cli("annotate", "-", stdin=text.replace("\n", newline).rstrip()).stdout
    _, _, *lines = output.split(newline)
    assert table_scores("\n".join(lines), separator) == [scores[snv] for snv in snvs]
    assert all(map(str.startswith, lines, text.splitlines()[2:]))


def test_a_spreadsheet_error_in_the_first_cell_is_no_comment(cli, world, scores):
    body = [("#N/A", *world.hotspot), ("# left out", *world.hotspot)]
    output = cli("annotate", "-", stdin=table([("gene", *HEADER[:4]), *body])).stdout
    _, scored, comment = (line.split("\t") for line in output.splitlines())
    assert (float(scored[5]), len(comment)) == (scores[world.hotspot], 5)


def test_the_summary_counts_mutations_and_not_rows(cli, world, snvs, tmp_path):
    neighbour = world.snvs("1", world.hotspot[1] + 1)[0]
    calls = [
        (*world.hotspot, "A", ""),
        (*snvs[-1], "A", "wga"),
        (*world.hotspot, "A", "PASS"),  # again, for another transcript
        (*neighbour, "A", "."),  # one substitution with the hotspot
        (*neighbour, "B", "PASS"),
        (*world.hotspot, "B", "oxog"),
    ]
    text = table([(*HEADER, "sample", "FILTER"), *calls])
    result = cli("annotate", "-", "--samples", tmp_path / "samples.tsv", stdin=text)
    assert len(table_scores(result.stdout)) == len(calls)
    a, b = rows((tmp_path / "samples.tsv").read_text())
    assert (a["sample"], a["mutations"], a["drivers"]) == ("A", "2", "1")
    assert (b["sample"], b["mutations"]) == ("B", "1")
    assert float(a["expected_false_drivers"]) > float(b["expected_false_drivers"]) > 0
    assert "1 calls that failed FILTER, 1 repeats" in result.stderr


def test_genotypes_say_whose_mutation_it_is(atlas, world, snvs, tmp_path):
    records = [(*world.hotspot, "PASS", ".", "0/1", "0/0"), (*snvs[-1], "PASS", ".", "1|1", "0/1")]
    for samples, expected in [(["P", "Q"], {"P": 2, "Q": 1}), (["TUMOR", "NORMAL"], {"TUMOR": 2})]:
        (tmp_path / "in.vcf").write_text(vcf(records, LENGTHS, samples))
        found = atlas.annotate(tmp_path / "in.vcf", tmp_path / "out.vcf").samples.to_pydict()
        assert dict(zip(found["sample"], found["mutations"], strict=True)) == expected


@pytest.mark.parametrize("how", ["lengths", "reference", "flag", "bases", "column"])
def test_the_other_assembly_gives_the_same_scores(cli, snvs, scores, how):
    lifted, expected = [on_other(*snv) for snv in snvs], [scores[snv] for snv in snvs]
    if how == "column":
        text = table([(*HEADER, "NCBI_Build"), *((*snv, "GRCh38") for snv in lifted)])
        assert table_scores(cli("annotate", "-", stdin=text).stdout) == expected
        return
    meta = "##reference=file:///genomes/hg38.fa\n" * (how == "reference")
    text = vcf(lifted, OTHER_LENGTHS if how == "lengths" else None, meta=meta)
    flag = ["--assembly", "hg38"] * (how == "flag")
    assert vcf_scores(cli("annotate", "-", *flag, stdin=text).stdout) == expected


def test_a_position_with_no_place_on_the_release_is_unmapped(cli):
    text = vcf([("1", 20, "A", "C")], OTHER_LENGTHS)
    assert infos(cli("annotate", "-", stdin=text).stdout) == [
        "DRIVER_SCORE=.;DRIVER_STATUS=unmapped"
    ]


def test_a_wrong_assembly_is_refused(cli_refuses, snvs):
    lifted = [on_other(*snv) for snv in snvs]
    assert "looks like GRCh38" in cli_refuses("annotate", "-", stdin=vcf(lifted, LENGTHS))
    assert "looks like GRCh37" in cli_refuses("annotate", "-", "--assembly", "38", stdin=vcf(snvs))
    message = cli_refuses("annotate", "-", "--assembly", "hg19", stdin=vcf(lifted, OTHER_LENGTHS))
    assert "declares GRCh38, but --assembly says GRCh37" in message
    from_zero = [(chrom, pos - 1, ref, alt) for chrom, pos, ref, alt in snvs]
    assert "positions count from 1" in cli_refuses("annotate", "-", stdin=vcf(from_zero, LENGTHS))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: gzip.compress(data)[:-200], "truncated or damaged"),
        (lambda data: data[:-12], "tab-separated columns"),
        (lambda data: data + b"1\t12x\t.\tA\tC\t.\t.\t.\n", "the position '12x'"),
        (lambda data: b"gene\tpos\nTP53\t5\n", "no column for chrom, ref, alt"),
        (lambda data: b"", "is empty"),
        (lambda data: b"PK\x03\x04" + data, "Excel workbook"),
        (lambda data: data + b"A" * (40 << 20), "longer than the limit"),
    ],
)
def test_bad_input_leaves_the_old_output(cli_refuses, snvs, tmp_path, damage, message):
    (tmp_path / "in").write_bytes(damage(vcf(snvs).encode()))
    (tmp_path / "out").write_text("old")
    assert message in cli_refuses("annotate", tmp_path / "in", "-o", tmp_path / "out")
    assert (tmp_path / "out").read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2


def test_bgzf_that_is_cut_between_blocks_is_refused(cli_refuses, snvs):
    packed = run("bgzip", stdin=vcf(snvs)).stdout.encode("latin-1")
    assert "truncated" in cli_refuses("annotate", "-", stdin=packed[:-28])


def test_the_input_is_never_the_output(cli_refuses, snvs, tmp_path):
    (tmp_path / "in.vcf").write_text(vcf(snvs))
    (tmp_path / "link.vcf").symlink_to(tmp_path / "in.vcf")
    message = cli_refuses("annotate", tmp_path / "in.vcf", "-o", tmp_path / "link.vcf")
    assert "is the input file" in message
    assert (tmp_path / "in.vcf").read_text() == vcf(snvs)


def test_frames_come_back_as_the_same_kind(atlas, cli, snvs, scores, tmp_path):
    expected = [scores[snv] for snv in snvs]
    frame = pd.DataFrame(snvs, columns=HEADER, index=range(len(snvs), 0, -1))
    annotated = atlas.annotate(frame)
    assert annotated["driver_score"].tolist() == expected
    assert annotated[list(HEADER)].equals(frame)
    arrow = pa.Table.from_pandas(frame, preserve_index=False)
    assert atlas.annotate(arrow)["driver_score"].to_pylist() == expected
    assert atlas.annotate(frame[:0]).empty
    pq.write_table(arrow, tmp_path / "in.parquet")
    cli("annotate", tmp_path / "in.parquet", "-o", tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet")["driver_score"].to_pylist() == expected
    assert atlas.annotate(tmp_path / "in.parquet")["driver_score"].tolist() == expected

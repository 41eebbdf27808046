"""Property tests of the readers, against plain Python and pysam."""

import csv
import io

import pysam
import pytest
from hypothesis import given
from hypothesis import strategies as st

import driveratlas
from helpers import rows
from world import LENGTHS, vcf

alleles = st.text("ACGT", min_size=1, max_size=3)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


def plain_score(scores, chrom, pos, ref, alt):
    differing = [at for at, pair in enumerate(zip(ref, alt, strict=False)) if len(set(pair)) > 1]
    if len(ref) != len(alt) or len(differing) != 1:
        return None
    return scores.get((chrom, pos + differing[0], ref[differing[0]], alt[differing[0]]))


@given(data=st.data())
def test_vcf_output_as_pysam_reads_it(atlas, world, scores, snvs, folder, data):
    records = []
    for chrom, pos, _, _ in data.draw(st.lists(st.sampled_from(snvs), max_size=8)):
        ref = "".join(world.genome[chrom][pos : pos + data.draw(st.integers(1, 3))])
        alts = data.draw(st.lists(alleles, min_size=1, max_size=3))
        info = data.draw(st.sampled_from([".", "DP=5", "DRIVER_SCORE=7", "DRIVER_STATUS=x;DP=5"]))
        records.append((chrom, pos, ref, ",".join(alts), "PASS", info, "0/1"))
    meta = '##INFO=<ID=DP,Number=1,Type=Integer,Description="Depth">\n'
    newline = data.draw(st.sampled_from(["\n", "\r\n"]))
    (folder / "in.vcf").write_text(vcf(records, LENGTHS, ["T"], meta), newline=newline)
    atlas.annotate(folder / "in.vcf", folder / "out.vcf")
    with pysam.VariantFile(folder / "out.vcf") as file:
        for record, (chrom, pos, ref, alts, _, info, _) in zip(file, records, strict=True):
            expected = [plain_score(scores, chrom, pos, ref, alt) for alt in alts.split(",")]
            found = [score and round(score, 4) for score in record.info["DRIVER_SCORE"]]
            assert found == expected
            assert ("DRIVER_STATUS" in record.info) == (None in expected)
            assert ("DP" in record.info, record.samples["T"]["GT"]) == ("DP" in info, (0, 1))


@given(
    notes=st.lists(st.text('ab ,;"\t\n', max_size=3), min_size=1, max_size=6),
    separator=st.sampled_from("\t,;"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_quoted_cells_as_the_csv_module_reads_them(
    atlas, scores, snvs, folder, notes, separator, quoting
):
    text = io.StringIO()
    body = [(*snv, note) for snv, note in zip(snvs, notes, strict=False)]
    writer = csv.writer(text, delimiter=separator, quoting=quoting)
    writer.writerows([("chrom", "pos", "ref", "alt", "note"), *body])
    (folder / "in.txt").write_text(text.getvalue(), newline="")
    atlas.annotate(folder / "in.txt", folder / "out.txt", assembly="GRCh37")
    found = rows((folder / "out.txt").read_text(), separator)
    expected = [(row[4], scores[row[:4]]) for row in body]
    assert [(row["note"], float(row["driver_score"])) for row in found] == expected


@given(data=st.data())
def test_a_damaged_file_is_read_or_refused(atlas, snvs, folder, data):
    table = "chrom,pos,ref,alt,sample\n" + "".join(",".join(map(str, s)) + ",T\n" for s in snvs[:4])
    text = bytearray(data.draw(st.sampled_from([vcf(snvs[:4]), table])).encode())
    for at in data.draw(st.lists(st.integers(0, len(text) - 1), max_size=4)):
        text[at : at + 1] = data.draw(
            st.sampled_from([*b'\t \n \r , " # \0 \xff - 99'.split(b" "), b""])
        )
    (folder / "damaged").write_bytes(text)
    (folder / "result").unlink(missing_ok=True)
    try:
        summary = atlas.annotate(folder / "damaged", folder / "result")
    except driveratlas.InputError:
        assert not (folder / "result").exists()
    else:
        assert sum(summary.statuses.values()) >= summary.records
        assert (folder / "result").stat().st_size > len(text)

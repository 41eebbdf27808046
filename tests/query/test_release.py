"""`info`, `verify`, damaged releases, and the starter."""

import json
import shutil

import pytest

import driveratlas
from helpers import BIN, ROOT, name, refused, rows, run

CLI = BIN / "driveratlas"


@pytest.fixture
def copy(release, tmp_path):
    return shutil.copytree(release, tmp_path / "copy")


def test_info_and_verify(cli, scores, release, monkeypatch):
    facts = {row["property"]: row["value"] for row in rows(cli("info").stdout)}
    assert (facts["assembly"], int(facts["positions"])) == ("GRCh37", len(scores) // 3)
    assert cli("verify").stdout.startswith("ok")
    monkeypatch.setenv("DRIVERATLAS_RELEASE", str(release))
    assert driveratlas.open().info()["name"] == "generated"


@pytest.mark.parametrize("file", ["scores/chrom=1/scores.parquet", "tables/patterns.parquet"])
def test_damage_is_never_a_wrong_score(copy, file):
    data = bytearray((copy / file).read_bytes())
    data[len(data) // 2] ^= 1
    (copy / file).write_bytes(data)
    assert f"{file} has changed" in refused(CLI, "verify", "--release", copy)
    assert "is damaged" in refused(CLI, "region", "1", "--release", copy)


def test_a_missing_file_a_newer_format_and_no_release(copy, world):
    (copy / "scores/chrom=1/scores.parquet").unlink()
    assert "is damaged" in refused(CLI, "lookup", name(world.hotspot), "--release", copy)
    assert "is damaged" in refused(CLI, "sql", "select count(*) from scores", "--release", copy)
    manifest = json.loads((copy / "manifest.json").read_text())
    (copy / "manifest.json").write_text(json.dumps(manifest | {"format_version": 99}))
    assert "version 99, but this driveratlas reads up to version 1" in refused(
        CLI, "info", "--release", copy
    )
    assert "is not a release" in refused(CLI, "info", "--release", copy / "tables")


def test_the_starter_is_whole_and_within_its_size():
    starter = driveratlas.open()
    assert starter.verify()
    assert starter.info()["bytes"] < 70_000_000


@pytest.mark.parametrize(
    ("variant", "gene", "protein"),
    [
        ("17:7578406:C:T", "TP53", "p.R175H"),
        ("chr7-140453136-A-T", "BRAF", "p.V600E"),
        ("chr7:140753336:A:T", "BRAF", "p.V600E"),  # GRCh38
        ("BRAF:p.Val600Glu", "BRAF", "p.V600E"),
        ("BRAF:c.1799T>A", "BRAF", "p.V600E"),
        ("12:25398284:C:T", "KRAS", "p.G12D"),
        ("3:178952085:A:G", "PIK3CA", "p.H1047R"),
        ("2:209113112:C:T", "IDH1", "p.R132H"),
    ],
)
def test_the_starter_calls_well_known_drivers(variant, gene, protein):
    (row,) = driveratlas.open().lookup(variant).itertuples()
    assert (row.gene, row.protein, row.call) == (gene, protein, "driver")


def test_the_readme_shows_what_the_demo_prints():
    demo = run("make", "--silent", "show-demo", f"BIN={BIN}", cwd=ROOT).stdout
    assert "p.V600E" in demo
    assert demo in (ROOT / "README.md").read_text()

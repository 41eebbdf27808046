"""`driveratlas-build`: resuming, refusing bad input, downloads, the starter and evaluation."""

import functools
import gzip
import hashlib
import http.server
import json
import shutil
import subprocess
import threading

import numpy as np
import pytest
from scipy.stats import mannwhitneyu

import driveratlas
from driveratlas_build.scores.language_table import write_language_table
from helpers import BIN, refused, rows, run
from world import CODE, RECIPE, complement, table

BUILD = BIN / "driveratlas-build"
ORDER = "ACDEFGHIKLMNPQRSTVWY"


def files_of(release):
    return json.loads((release / "manifest.json").read_text())["files"]


@pytest.fixture
def own(sources, tmp_path):
    """A copy of the sources, to change."""
    return shutil.copytree(sources, tmp_path / "sources")


def test_a_killed_build_harms_nothing_and_resumes_to_the_same_release(sources, release, tmp_path):
    target = tmp_path / "release"
    run(BUILD, "starter", release, "-o", target)
    old = files_of(target)
    command = [BUILD, "release", sources / "recipe.toml", "-o", target, "--jobs", "1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as build:
        assert build.stderr.readline().startswith("Reference")
        assert "Another build" in refused(BUILD, "starter", release, "-o", target)
        next(line for line in build.stderr if line.startswith("Background: rates"))
        build.kill()
    assert driveratlas.open(target).verify() == len(old)
    assert "Consequences: 0 s (3 of 3 tasks were already done)" in run(*command).stderr
    # A DuckDB file has a random identifier, so its tables are compared and not its bytes.
    assert files_of(target) | {"atlas.duckdb": 0} == files_of(release) | {"atlas.duckdb": 0}
    for query in ("from gene_selection", "from evaluations"):
        assert driveratlas.open(target).sql(query).equals(driveratlas.open(release).sql(query))
    assert [path.name for path in tmp_path.iterdir()] == ["release"]


def test_the_starter_has_all_but_the_tabix_file(release, tmp_path):
    run(BUILD, "starter", release, "-o", tmp_path / "starter")
    missing = files_of(release).keys() - files_of(tmp_path / "starter").keys()
    assert missing == {"scores.tsv.gz", "scores.tsv.gz.tbi"}
    assert driveratlas.open(tmp_path / "starter").verify()


def test_a_folder_with_other_files_is_never_replaced(sources, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    message = refused(BUILD, "release", sources / "recipe.toml", "-o", tmp_path)
    assert "notes.txt is not part of a release" in message
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("recipe.toml", lambda text: text + "[", "is not TOML"),
        ("recipe.toml", lambda text: text.replace("folds", "fold"), "model.fold: Extra inputs"),
        (
            "recipe.toml",
            lambda text: text.replace("genes.gtf", "no.gtf"),
            "`annotation` is missing",
        ),
        ("recipe.toml", lambda text: text.replace("credit", "sha256"), "has SHA-256"),
        ("recipe.toml", lambda text: text.replace('"centre"', '"lab"'), "has no column lab"),
        ("genes.gtf", lambda text: text.replace("\t", " "), "line 2: a GTF row has nine"),
        ("genome.fa", lambda text: text[:200_000], "The genome is cut short"),
        ("genome.fa", lambda text: text.replace("\n", "\na", 1), "does not lead to the recipe's"),
        (
            "cohort.maf",
            lambda text: text.replace("\tA\t", "\tN\t").replace("\tC\t", "\tA\t"),
            "REF",
        ),
        ("cohort.maf", lambda text: "".join(text.splitlines(True)[:50]), "too small to learn"),
    ],
)
def test_bad_sources_get_a_message_and_leave_nothing(own, tmp_path, file, change, message):
    (own / file).write_text(change((own / file).read_text()))
    assert message in refused(BUILD, "release", own / "recipe.toml", "-o", tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["sources"]


def test_a_bare_recipe_with_a_url_and_a_protein_model(own, world, tmp_path, monkeypatch):
    """With no conservation, the order within a rarely mutated gene must come from the model."""

    def protein(gene):
        bases = "".join(world.genome[gene.chrom][pos] for pos in gene.coding[:-3])
        bases = bases if gene.strand == 1 else complement(bases)
        sequence = "".join(CODE.get(bases[at : at + 3], "X") for at in range(0, len(bases), 3))
        logits = [
            [
                -(letter != own) * (8 if (gene.name, at) in world.conserved else 1)
                for letter in ORDER
            ]
            for at, own in enumerate(sequence)
        ]
        return f"TX_{gene.name}", sequence.replace("*", "X"), np.array(logits, float)

    write_language_table(map(protein, world.genes.values()), own / "language.parquet")
    packed = gzip.compress((own / "genome.fa").read_bytes(), 1)
    (own / "genome.fa.gz").write_bytes(packed)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=own)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/genome.fa.gz"
        recipe = RECIPE.partition("genome =")[0] + (
            f'genome = {{ path = "{url}", sha256 = "{hashlib.sha256(packed).hexdigest()}" }}\n'
            'annotation.path = "genes.gtf"\ncohort.path = "cohort.maf"\n'
            'protein_model.path = "language.parquet"\nmodel.folds = 3\n'
        )
        (tmp_path / "recipe.toml").write_bytes(recipe.replace("\n", "\r\n").encode("utf-8-sig"))
        arguments = ["-o", tmp_path / "out", "--data", own, "--only", "scores"]
        run(BUILD, "release", tmp_path / "recipe.toml", *arguments)
        server.shutdown()
    assert "scores.tsv.gz" not in files_of(tmp_path / "out")
    atlas = driveratlas.open(tmp_path / "out")
    found = atlas.region("RARE").query("consequence == 'missense_variant'")
    damaging = [world.is_damaging(world.genes["RARE"], ("", pos)) for pos in found["pos"]]
    means = found.groupby(np.array(damaging))["score"].mean()
    assert means[True] > 2 * means[False]
    with pytest.raises(driveratlas.AssemblyError, match="reads GRCh37 only"):
        atlas.region("RARE", assembly="GRCh38")


def test_evaluate_agrees_with_the_mann_whitney_statistic(release, world, scores, tmp_path):
    labelled, expected = [], {}
    for name, size in {"RARE": 300, "G50": 100}.items():
        gene = world.genes[name]
        snvs = world.changes(gene, "missense_variant")[:size]
        labels = [world.is_damaging(gene, snv) ^ (snv[1] % 5 == 0) for snv in snvs]
        labelled += [(*snv, name, int(at), int(at)) for snv, at in zip(snvs, labels, strict=True)]
        high, low = (np.compress(np.equal(labels, at), [scores[s] for s in snvs]) for at in (1, 0))
        expected[mannwhitneyu(high, low).statistic / len(high) / len(low)] = min(
            len(high), len(low)
        )
    header = ("chrom", "pos", "ref", "alt", "gene", "label", "peer_CHASMplus")
    (tmp_path / "truth").mkdir()
    path = tmp_path / "truth" / "mutagene_brown2019.tsv.gz"
    path.write_bytes(gzip.compress(table([header, *labelled]).encode()))
    ours, peer, *others = rows(run(BUILD, "evaluate", release, "--data", tmp_path).stdout)
    within = np.average(list(expected), weights=list(expected.values()))
    assert (ours["measure"], ours["n"]) == ("AUROC within gene", "400")
    assert float(ours["value"]) == pytest.approx(within, abs=1e-4)
    assert float(ours["low"]) < within < float(ours["high"])
    assert (peer["method"], float(peer["value"])) == ("CHASMplus", 1)
    assert "Driver SNVs a tumour" in {row["measure"] for row in others}
    assert "has no benchmark" in refused(BUILD, "evaluate", release, "--data", tmp_path / "truth")

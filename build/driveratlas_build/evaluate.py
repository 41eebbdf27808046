"""Measures a release's stored scores against labelled variants, beside peers on the same rows."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from driveratlas.annotate import annotate_frame
from driveratlas.errors import InputError
from driveratlas.release import Release
from driveratlas.sql import sql
from driveratlas_build.metrics import Figure, auroc, figure
from driveratlas_build.reference.genes import read_named_table
from driveratlas_build.writers import as_table
from driveratlas_schema.tables import EVALUATIONS

OURS = "driveratlas"
_COHORT = "cohort/tcga_mutations.grch37.parquet"
_ASSEMBLY = "GRCh37"


class Benchmark(NamedTuple):
    name: str
    file: str
    peers: tuple[str, ...]  # only rows that all of them score are used
    within_gene: bool


BENCHMARKS = (
    Benchmark("MutaGene rows that CHASMplus scores", "mutagene_brown2019", ("CHASMplus",), True),
    Benchmark("MutaGene, all rows", "mutagene_brown2019", (), True),
    Benchmark("TP53 Kato", "tp53_kato", ("BoostDM_mean",), False),
    Benchmark("TP53 Kato rows that REVEL scores", "tp53_kato", ("REVEL", "CADD"), False),
    Benchmark("Martelotto", "martelotto2014", ("VEST",), True),
)


def all_figures(release: Release, data: Path | None, assembly: str | None = None) -> pa.Table:
    """Those measured now on `data`, then the others that the build stored."""
    stored = pa.concat_tables(sql(release, f"FROM {EVALUATIONS.name}", {})).to_pylist()
    measured = evaluate(release, data, assembly or _ASSEMBLY) if data else []
    table = pd.DataFrame(measured + stored, columns=EVALUATIONS.names)
    return as_table(EVALUATIONS, table.drop_duplicates(["measure", "data", "method"]))


def evaluate(release: Release, data: Path, assembly: str = _ASSEMBLY) -> list[Figure]:
    """The figures of each benchmark that `data` has."""
    figures: list[Figure] = []
    for benchmark in BENCHMARKS:
        if (path := data / "truth" / f"{benchmark.file}.tsv.gz").is_file():
            figures += _measure(release, benchmark, path, assembly)
    if (data / _COHORT).is_file():
        figures += _protein_agreement(release, data / _COHORT)
    if not figures:
        files = ", ".join(dict.fromkeys(f"truth/{at.file}.tsv.gz" for at in BENCHMARKS))
        raise InputError(f"{data} has no benchmark that this release covers. It needs: {files}.")
    return figures


def _measure(release: Release, benchmark: Benchmark, path: Path, assembly: str) -> Iterator[Figure]:
    peers = {
        name.partition("_")[0]: f"peer{name.replace('_', '').lower()}" for name in benchmark.peers
    }
    table = read_named_table(str(path), ["chrom", "pos", "gene", "label", *peers.values()])
    methods = {OURS: "driver_score", **peers}
    table = annotate_frame(release, table, assembly, []).dropna(subset=list(methods.values()))
    labels, genes = table["label"].to_numpy() == 1, pd.factorize(table["gene"])[0]
    scores = {name: table[column].to_numpy(float) for name, column in methods.items()}
    if labels.all() or not labels.any():
        return
    if benchmark.within_gene:
        for name, values in scores.items():
            statistic = auroc(values, labels, genes)
            yield figure("AUROC within gene", benchmark.name, name, statistic, len(table))
        # Pooled, a set of many genes mostly tells the genes apart.
        by_gene = table.groupby("gene")
        scores["each gene's share of drivers"] = by_gene["label"].transform("mean").to_numpy()
        scores["each gene's mean score"] = by_gene["driver_score"].transform("mean").to_numpy()
    for name, values in scores.items():
        measure = "AUROC pooled" if benchmark.within_gene else "AUROC"
        yield figure(measure, benchmark.name, name, auroc(values, labels, 0 * genes), len(table))


def _protein_agreement(release: Release, path: Path) -> Iterator[Figure]:
    names = "Chromosome Start_Position Reference_Allele Tumor_Seq_Allele2 Transcript_ID HGVSp_Short"
    calls = pq.read_table(path, columns=names.split(), filters=[("source", "=", "MC3")])
    scored: pa.Table = annotate_frame(release, calls, _ASSEMBLY, ["transcript"])
    table = scored.to_pandas().dropna(subset=["driver_protein", "HGVSp_Short"])
    table = table[table["Transcript_ID"] == table["driver_transcript"]]

    def change(names: pd.Series) -> pd.Series:
        """MC3 spells no change as `p.L10L`, and may give the length of an extension."""
        names = names.str.replace(r"ext.*", "", regex=True)
        return names.str.replace(r"^p\.(.)(\d+)=$", r"p.\1\2\1", regex=True)

    agrees = (change(table["HGVSp_Short"]) == change(table["driver_protein"])).to_numpy()
    if n := len(agrees):
        # Resampling rows that agree or not is drawing from a binomial.
        low, high = np.percentile(
            np.random.default_rng(0).binomial(n, agrees.mean(), 999), [2.5, 97.5]
        )
        values = {"value": agrees.mean(), "low": low / n, "high": high / n}
        yield {
            "measure": "Protein changes that agree",
            "data": "MC3 SNVs on the same transcript",
            "method": OURS,
            **{name: round(float(value), 5) for name, value in values.items()},
            "n": n,
        }

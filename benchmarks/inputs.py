"""Writes the benchmark's inputs into a folder: `python benchmarks/inputs.py DIR`."""

import itertools
import sys
from pathlib import Path

import numpy as np
import pysam

import driveratlas

SIZES = (200, 10_000, 1_000_000, 10_000_000)
HEADER = """##fileformat=VCFv4.2
{contigs}
##INFO=<ID=DP,Number=1,Type=Integer,Description="Depth">
##INFO=<ID=SOMATIC,Number=0,Type=Flag,Description="Somatic">
##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">
##FORMAT=<ID=DP,Number=1,Type=Integer,Description="Depth">
##FORMAT=<ID=AF,Number=1,Type=Float,Description="Allele fraction">
#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tNORMAL\tTUMOUR
"""
MAF_HEADER = "Chromosome\tStart_Position\tReference_Allele\tTumor_Seq_Allele2\tTumor_Sample_Barcode"


def variants(atlas, size):
    """Sorted records at random scored sites: 3% insertions, 1% with two ALTs, 1% moved away."""
    random = np.random.default_rng(size)
    store, names = atlas.release.store, atlas.release.contigs.names
    loci = np.sort(random.choice(store.coverage.loci(), size, replace=False))
    kinds = random.random(size)
    moved = loci + 5000
    loci = np.sort(np.where((kinds > 0.99) & ~store.rows(moved)[1], moved, loci))
    refs = store.bases(loci) & 3
    alts = refs ^ random.integers(1, 4, size)
    columns = (column.tolist() for column in (loci, refs, alts, kinds))
    for locus, ref, alt, kind in zip(*columns, strict=True):
        text = "ACGT"[alt]
        if kind < 0.03:
            text = "ACGT"[ref] + text
        elif kind < 0.04:
            text += "," + "ACGT"[ref ^ ((ref ^ alt) % 3 + 1)]
        yield names[locus >> 32], locus & 0xFFFFFFFF, "ACGT"[ref], text


def write_vcf(atlas, size, path):
    lengths = atlas.release.manifest["contigs"][atlas.release.assembly]
    contigs = "\n".join(f"##contig=<ID={name},length={bases}>" for name, bases in lengths.items())
    depths = np.random.default_rng(0).integers(20, 200, (10_007, 3)).tolist()
    tails = itertools.cycle(
        f"DP={normal + tumour};SOMATIC\tGT:DP:AF\t0/0:{normal}:0\t0/1:{tumour}:{share / 400}"
        for normal, tumour, share in depths
    )
    plain = path.with_suffix("")
    with plain.open("w") as file:
        file.write(HEADER.format(contigs=contigs))
        for (chrom, pos, ref, alt), tail in zip(variants(atlas, size), tails, strict=False):
            file.write(f"{chrom}\t{pos}\t.\t{ref}\t{alt}\t.\tPASS\t{tail}\n")
    pysam.tabix_index(str(plain), preset="vcf", force=True)


def write_maf(atlas, size, path):
    """Sample by sample, as cohorts come."""
    snvs = [row for row in variants(atlas, size) if len(row[3]) == 1]
    samples = max(1, size // 200)
    with path.open("w") as file:
        print(MAF_HEADER, file=file)
        for sample in range(samples):
            for row in snvs[sample::samples]:
                print(*row, f"tumour{sample}", sep="\t", file=file)


def main(folder):
    atlas = driveratlas.open()
    folder.mkdir(parents=True, exist_ok=True)
    atlas.export(folder / "scores.tsv.gz")
    for size in SIZES:
        write_vcf(atlas, size, folder / f"{size}.vcf.gz")
    for size in SIZES[1:3]:
        write_maf(atlas, size, folder / f"{size}.maf")
    rows = (row for row in variants(atlas, 10_000) if len(row[3]) == 1)
    sites = dict.fromkeys(f"{chrom}\t{pos - 1}\t{pos}\n" for chrom, pos, *_ in rows)
    (folder / "sites.bed").write_text("".join(sites))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

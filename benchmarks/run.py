"""Times each command beside its peer and checks that they agree: `python benchmarks/run.py DIR`.

It imports nothing large, because a child's peak memory starts at its parent's.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

PROGRAMS = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
BCFTOOLS = "bcftools annotate -a scores.tsv.gz -h header.txt -c CHROM,POS,REF,ALT,DRIVER_SCORE,-"
HEADER = '##INFO=<ID=DRIVER_SCORE,Number=A,Type=Float,Description="Driver score">\n'
JOIN = "select chrom, pos, ref, alt, score from m join scores using (chrom, pos, ref, alt)"
SECONDS_A_COMMAND, MOST_RUNS = 4, 15


def measure(command, output):
    """The least CPU and wall seconds of several runs, and the most memory in MB."""
    runs, (program, *arguments) = [], shlex.split(command)
    while len(runs) < MOST_RUNS and sum(run[1] for run in runs) < SECONDS_A_COMMAND:
        with Path(output).open("wb") as out, Path("errors.txt").open("wb") as errors:
            started = time.perf_counter()
            child = subprocess.Popen(
                [shutil.which(program, path=PROGRAMS), *arguments], stdout=out, stderr=errors
            )
            _, child.returncode, usage = os.wait4(child.pid, 0)
        if child.returncode:
            sys.exit(f"{command} failed: {Path('errors.txt').read_text()}")
        megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
        runs.append((usage.ru_utime + usage.ru_stime, time.perf_counter() - started, megabytes))
    cpu, wall, memory = zip(*runs, strict=True)
    return min(cpu), min(wall), max(memory)


def vcf_scores(path):
    """Of records with one ALT: bcftools fills in only one allele of the others."""
    import pysam

    with pysam.BGZFile(path) as file:
        for line in file:
            if not line.startswith(b"#") and b"," not in line:
                score = re.search(rb"DRIVER_SCORE=(\d[^;\t]*)", line)
                yield line.split(b"\t", 2)[:2], score and float(score[1])


def table_scores(path):
    with Path(path).open() as file:
        return sorted(line.split()[:5] for line in file if not line.startswith("chrom"))


def scores_of_maf(maf):
    def read(path):
        with Path(maf).open() as file:
            wanted = {tuple(line.split()[:4]) for line in file}
        return [row for row in table_scores(path) if tuple(row[:4]) in wanted]

    return read


def cases():
    """A name, our command, the peer's, and how to read what both write."""
    for size in (200, 10_000, 1_000_000, 10_000_000):
        vcf = f"{size}.vcf.gz"
        yield f"annotate, {size:,} records", f"annotate {vcf}", f"{BCFTOOLS} {vcf}", vcf_scores
    vcf = "1000000.vcf.gz"
    yield (
        "the same, 1,000,000 to BGZF",
        f"annotate {vcf} -o ours.gz",
        f"{BCFTOOLS} -Oz {vcf}",
        (lambda path: vcf_scores("ours.gz" if path == "ours" else path)),
    )
    yield "annotate --fields all, 1,000,000", f"annotate {vcf} --fields all", None, None
    yield "annotate, 1,000,000 MAF rows", "annotate 1000000.maf", None, None
    tabix = "tabix scores.tsv.gz"
    yield (
        "lookup, one position",
        "lookup 7:140453136:A:T",
        f"{tabix} 7:140453136-140453136",
        (lambda path: [row for row in table_scores(path) if row[3] == "T"]),
    )
    yield "lookup, a protein change", "lookup 'BRAF V600E'", None, None
    for name, region in {"TP53": "17:7571720-7590868", "chromosome 20": "20"}.items():
        yield f"region, {name}", f"region {region}", f"{tabix} {region}", table_scores
    sites = f"{tabix} -R sites.bed"
    yield "region, 10,000 sites", "region sites.bed", sites, table_scores
    sql = f"sql '{JOIN}' --table m="
    yield "sql join, 10,000 rows", f"{sql}10000.maf", sites, scores_of_maf("10000.maf")
    yield "sql join, 1,000,000 rows", f"{sql}1000000.maf", None, None
    for command in ("export -o exported.tsv.gz", "info", "verify"):
        yield command.split()[0], command, None, None


def main(folder):
    if missing := [name for name in ("bcftools", "tabix") if not shutil.which(name)]:
        sys.exit(f"The benchmark needs {' and '.join(missing)}.")
    subprocess.run([sys.executable, Path(__file__).with_name("inputs.py"), folder], check=True)
    os.chdir(folder)
    Path("header.txt").write_text(HEADER)
    print("| Job | CPU s | Wall s | Peak MB | Peer | Its CPU s | Its time over ours |")
    print("|---|---|---|---|---|---|---|")
    for name, ours, theirs, read in cases():
        cpu, wall, memory = measure(f"driveratlas {ours}", "ours")
        peer = " | |"
        if theirs:
            their_cpu = measure(theirs, "theirs")[0]
            if not agree(read):
                sys.exit(f"{name}: `ours` and `theirs` in {folder} differ.")
            peer = f"{theirs.split()[0]} | {their_cpu:.3f} | {their_cpu / cpu:.2f}"
        print(f"| {name} | {cpu:.3f} | {wall:.3f} | {memory:.0f} | {peer} |", flush=True)


def agree(read):
    """In a child, so that this process stays small."""
    if not (child := os.fork()):
        same = [ours == theirs for ours, theirs in zip(read("ours"), read("theirs"), strict=True)]
        os._exit(not (same and all(same)))
    return not os.waitpid(child, 0)[1]


if __name__ == "__main__":
    main(sys.argv[1])

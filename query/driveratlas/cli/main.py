"""The commands. Each imports what it needs, since imports are most of a small query's time."""

import gc
import os
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from driveratlas.cli.common import (
    AssemblyOption,
    Format,
    FormatOption,
    ReleaseOption,
    new_app,
    progress_bar,
    run,
    tell,
)
from driveratlas.errors import InputError

if TYPE_CHECKING:
    from driveratlas.release import Release

app = new_app("Which mutations drive this tumour? For research, not for diagnosis.")
_SAMPLES_SHOWN = 10


def _open(folder: str | None) -> "Release":
    from driveratlas.release import Release

    return Release(folder)


@app.command()
def lookup(
    variants: Annotated[
        list[str], typer.Argument(metavar="VARIANT...", help="`-` reads one a line.")
    ],
    assembly: AssemblyOption = None,
    format: FormatOption = None,
    release: ReleaseOption = None,
) -> None:
    """Score single variants.

    Example: driveratlas lookup 7:140453136:A:T "BRAF V600E" BRAF:p.Val600Glu
    """
    from driveratlas.cli.output import print_tables
    from driveratlas.lookup import lookup

    if variants == ["-"]:
        text = sys.stdin.buffer.read().decode("utf-8-sig", errors="replace")
        variants = list(filter(str.strip, text.splitlines()))
    opened = _open(release)
    table = lookup(opened, variants, assembly)
    print_tables([table], format)
    if not assembly and (found := set(table["assembly"].to_pylist()) - {opened.assembly}):
        tell(f"Read as {found.pop()}, where the REF bases fit. --assembly overrides that.")
    if "not_covered" in table["status"].to_pylist():
        tell(opened.scope())


@app.command()
def region(
    regions: Annotated[
        list[str], typer.Argument(metavar="REGION...", help="Ranges, genes or BED files.")
    ],
    min_score: Annotated[float, typer.Option(help="Leave out lower scores.")] = 0.0,
    assembly: AssemblyOption = None,
    format: FormatOption = None,
    release: ReleaseOption = None,
) -> None:
    """List every scored SNV in regions.

    Example: driveratlas region TP53 12:25,398,280-25,398,290 --min-score 0.5
    """
    from driveratlas.cli.output import print_tables
    from driveratlas.region import find_regions, region

    opened = _open(release)
    found = find_regions(opened, regions, assembly)
    print_tables(region(opened, found, min_score), format)
    if not len(found.covered.starts):
        tell(f"No position in that part of {found.assembly} has a score. {opened.scope()}")


@app.command()
def annotate(
    file: Annotated[str, typer.Argument(help="VCF, BCF, MAF, table or Parquet; `-` for a pipe.")],
    output: Annotated[
        str, typer.Option("--output", "-o", help="A name ending in .gz gives BGZF.")
    ] = "-",
    fields: Annotated[
        list[str] | None,
        typer.Option(
            help="More of: call, status, gene, transcript, consequence, protein, cdna, all."
        ),
    ] = None,
    samples: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write every sample's counts here, as TSV.")
    ] = None,
    assembly: AssemblyOption = None,
    release: ReleaseOption = None,
) -> None:
    """Add scores to a file of variants, keeping its format and every row.

    Example: driveratlas annotate tumour.vcf.gz -o scored.vcf.gz --fields call,gene,protein
    """
    from driveratlas.annotate import annotate_file, parse_fields
    from driveratlas.cli.output import aligned, formatted, rows
    from driveratlas.formats.streams import open_output, refuse_overwriting

    if samples:
        refuse_overwriting(file, samples)
        if os.path.realpath(samples) == os.path.realpath(output):
            raise InputError("--samples and --output name the same file. Choose another name.")
    with open_output(samples or os.devnull) as write_samples:
        summary = annotate_file(_open(release), file, output, assembly, parse_fields(fields or []))
        for chunk in formatted([summary.samples], Format.tsv):
            write_samples(chunk)
    tell(summary)
    if shown := summary.samples.slice(0, _SAMPLES_SHOWN):
        tell("".join(aligned(shown.column_names, rows([shown]))).rstrip())
    if (more := len(summary.samples) - _SAMPLES_SHOWN) > 0:
        tell(f"... and {more:,} more samples. --samples FILE writes them all.")


@app.command()
def sql(
    query: Annotated[str, typer.Argument(help="DuckDB SQL; `-` reads it from a pipe.")],
    table: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=FILE", help="Add a MAF, VCF, CSV or Parquet file."),
    ] = None,
    assembly: AssemblyOption = None,
    format: FormatOption = None,
    release: ReleaseOption = None,
) -> None:
    """Query `scores`, the release's tables and your own with SQL.

    Example: driveratlas sql --table m=cohort.maf "select sample, count(*) from m join scores
    using (chrom, pos, ref, alt) where call = 'driver' group by all"
    """
    from driveratlas.cli.output import print_tables
    from driveratlas.sql import sql

    tables: dict[str, str] = {}
    for option in table or []:
        name, _, path = option.partition("=")
        if not name or not path or name.lower() in tables:
            raise InputError(f"--table {option}: write NAME=FILE, with a new name for each table.")
        tables[name.lower()] = path
    print_tables(
        sql(_open(release), sys.stdin.read() if query == "-" else query, tables, assembly), format
    )


@app.command()
def export(
    output: Annotated[str, typer.Option("--output", "-o", help="A name ending in .gz.")],
    assembly: AssemblyOption = None,
    release: ReleaseOption = None,
) -> None:
    """Write every score as a tabix file, for bcftools, VEP or vcfanno.

    Example: driveratlas export -o scores.tsv.gz --assembly GRCh38
    """
    from driveratlas.export import export

    with progress_bar("Exporting") as progress:
        export(_open(release), output, assembly, progress)
    tell(f"Wrote {output} and {output}.tbi.")


@app.command()
def info(format: FormatOption = None, release: ReleaseOption = None) -> None:
    """Show what the release covers and where it came from.

    Example: driveratlas info --format json
    """
    import pyarrow as pa

    from driveratlas.arrays import text_array
    from driveratlas.cli.output import print_tables
    from driveratlas.inspection import info

    facts = info(_open(release))
    columns = [text_array(list(facts)), text_array(list(map(str, facts.values())))]
    print_tables([pa.Table.from_arrays(columns, ["property", "value"])], format)


@app.command()
def verify(release: ReleaseOption = None) -> None:
    """Check the release's files against their checksums.

    Example: driveratlas verify --release my-release
    """
    from driveratlas.inspection import verify

    print(f"ok: all {verify(_open(release))} files match the manifest")


def main() -> None:
    # No command does linear algebra, and starting BLAS's threads takes longer than a lookup.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's own allocator holds on to a third more memory, and is no faster here.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Collections during imports, and tearing the interpreter down, are a fifth of a small query.
    gc.set_threshold(200_000)
    status = run(app)
    sys.stderr.flush()
    os._exit(status)

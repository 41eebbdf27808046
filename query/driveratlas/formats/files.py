"""Opens a user's variant file, telling its format from its content."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from driveratlas.errors import InputError
from driveratlas.formats.columns import find_roles, has_variants, missing_columns
from driveratlas.formats.frames import BATCH_ROWS, slices
from driveratlas.formats.lines import Lines
from driveratlas.formats.streams import Input, PathLike, open_input
from driveratlas.formats.table import SEPARATORS, TableFile, split_header
from driveratlas.formats.vcf import HEADER, VcfFile
from driveratlas.loci import Contigs
from driveratlas.release import Release

MAX_HEADER_BYTES = 32 << 20
_MOST_TITLE_LINES = 200
_BOM = "\ufeff".encode()


class NoVariantColumns(InputError):
    """The file may be a good table, but it holds no variants."""


class ParquetFile:
    def __init__(self, name: str, path: Path) -> None:
        self.name, self._path = name, path

    def tables(self) -> Iterator[pa.Table]:
        import pyarrow.parquet

        try:
            with pyarrow.parquet.ParquetFile(self._path) as file:
                if not file.metadata.num_rows:
                    yield file.schema_arrow.empty_table()
                for batch in file.iter_batches(BATCH_ROWS):
                    yield pa.Table.from_batches([batch])
        except (OSError, pa.ArrowException) as error:
            raise InputError(f"{self.name} is truncated or damaged ({error}).") from error


VariantFile = VcfFile | TableFile | ParquetFile


def declared_assembly(file: VariantFile, release: Release) -> str | None:
    return file.declared_assembly(release) if isinstance(file, VcfFile) else None


def read_tables(file: VariantFile, contigs: Contigs) -> Iterator[pa.Table]:
    """Every column of a file, in batches."""
    return file.tables() if isinstance(file, ParquetFile) else slices(file.to_arrow(contigs))


def sample_name(path: PathLike) -> str:
    """For variants that name no sample."""
    return "sample" if path == "-" else Path(Path(path).name.removesuffix(".gz")).stem


@contextmanager
def open_variants(path: PathLike) -> Iterator[VariantFile]:
    with open_input(path) as source:
        if not source.head.startswith((b"BCF\x02", b"PAR1")):
            yield _text_file(source, sample_name(path))
            return
        # Both formats need a file to seek in, and the input may be a pipe.
        with tempfile.TemporaryDirectory() as folder:
            copy, text = Path(folder, "input"), Path(folder, "input.vcf")
            with copy.open("wb") as file:
                file.writelines(iter(lambda: source.read(1 << 20), b""))
            if source.head.startswith(b"PAR1"):
                yield ParquetFile(source.name, copy)
                return
            convert(copy, text, "v", source.name)
            with text.open("rb") as stream:
                yield _text_file(Input(source.name, stream), sample_name(path))


def convert(source: Path, target: Path, output_type: str, who: str) -> None:
    """Between VCF and BCF, with htslib."""
    import pysam
    import pysam.bcftools

    try:
        arguments = ["--no-version", f"-O{output_type}", "-o", str(target), str(source)]
        pysam.bcftools.view(*arguments, catch_stdout=False)
    except pysam.SamtoolsError as error:
        cause = str(error.value).partition("stderr=")[2].replace(str(source), who).strip()
        raise InputError(f"{who} cannot be converted between BCF and VCF: {cause}") from error


def _text_file(source: Input, sample: str) -> VcfFile | TableFile:
    lines = Lines(source)
    head: list[bytes] = []
    likeliest: list[str] = []
    size = titles = 0
    is_vcf = False
    for line in lines:
        head.append(line)
        size += len(line)
        text = line.removeprefix(_BOM).lstrip()
        is_vcf |= text.lstrip(b'"').lower().startswith(b"##fileformat=vcf")
        if HEADER.match(text) and (is_vcf or text.startswith(b"#")):
            return VcfFile(lines, head, sample)
        if size > MAX_HEADER_BYTES or titles > _MOST_TITLE_LINES:
            break
        if not text or text.startswith(b"##"):
            continue
        if is_vcf:
            raise InputError(
                f"{source.name}, line {lines.number}: expected a ## line or the tab-separated "
                "header #CHROM POS ID REF ALT QUAL FILTER INFO. Was the VCF saved by a spreadsheet?"
            )
        titles += not text.startswith(b"#")
        for separator in SEPARATORS:
            names = split_header(line, separator)
            if has_variants(names):
                return TableFile(lines, head, separator, sample)
            if not likeliest or len(find_roles(names)) > len(find_roles(likeliest)):
                likeliest = names
    if size > MAX_HEADER_BYTES:
        raise InputError(f"{source.name}: no header within the first {MAX_HEADER_BYTES >> 20} MiB.")
    if not likeliest:
        raise InputError(f"{source.name} is empty, or ends before its header line.")
    raise NoVariantColumns(missing_columns(likeliest, source.name))

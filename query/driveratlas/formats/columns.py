"""Which columns of a MAF or table hold the variant, whatever they are called."""

import re
from collections.abc import Callable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from driveratlas.errors import InputError
from driveratlas.formats.records import MISSING, Records
from driveratlas.loci import Contigs

REQUIRED = ("chrom", "pos", "ref", "alt")
# Names in lower case without punctuation, the most specific first.
_NAMES = {
    "chrom": "chromosome chrom chr contig seqnames chromosomename",
    "pos": "startposition chromosomestart pos position start startpos",
    "ref": "referenceallele referencegenomeallele ref refallele reference refbase",
    "alt": "tumorseqallele2 tumourseqallele2 mutatedtoallele alt altallele alternateallele "
    "alternativeallele alternate alternative tumorallele variantallele mutantallele mut altbase "
    "tumorseqallele1",
    "other_alt": "tumorseqallele1 tumourseqallele1",
    "sample": "tumorsamplebarcode tumoursamplebarcode icgcsampleid sample sampleid samplename "
    "patient patientid donorid",
    "filter": "filter",
    "assembly": "ncbibuild assemblyversion assembly genomebuild",
}


def plain_name(name: str) -> str:
    return re.sub("[^a-z0-9]", "", name.lower())


def find_roles(names: Sequence[str]) -> dict[str, int]:
    plain = [plain_name(name) for name in names]
    return {
        role: plain.index(found[0])
        for role, candidates in _NAMES.items()
        if (found := [name for name in candidates.split() if name in plain])
    }


def has_variants(names: Sequence[str]) -> bool:
    return find_roles(names).keys() >= set(REQUIRED)


def missing_columns(names: Sequence[str], who: str) -> InputError:
    missing = [role for role in REQUIRED if role not in find_roles(names)]
    seen = ", ".join(ascii(name[:30]) for name in names[:20]) + (", ..." if len(names) > 20 else "")
    return InputError(
        f"{who} has no column for {', '.join(missing)}. It has: {seen}. A table in UTF-8 needs a "
        "header with chrom, pos, ref and alt, or a MAF's Chromosome, Start_Position, "
        "Reference_Allele and Tumor_Seq_Allele2."
    )


def table_records(
    contigs: Contigs, columns: dict[str, pa.Array], place: Callable[[int], str], sample: str
) -> Records:
    """`columns` are named by their roles."""
    columns = {
        role: pc.ascii_trim(column, ' \t"') if pa.types.is_string(column.type) else column
        for role, column in columns.items()
    }
    if other := columns.pop("other_alt", None):
        # A MAF may hold the tumour's change in either allele column.
        alt = pc.ascii_upper(columns["alt"])
        unchanged = pc.equal(alt, pc.ascii_upper(columns["ref"]))
        absent = pc.match_substring_regex(alt, MISSING.replace("[.-]", r"\."))
        columns["alt"] = pc.if_else(pc.or_(unchanged, absent), other, columns["alt"])
    return Records(contigs, columns, place, sample)

"""Reads variants as people type them."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from driveratlas.consequences import RESIDUES
from driveratlas.errors import InputError
from driveratlas_schema.coordinates import MAX_POSITION

MAX_LENGTH = 10_000
_THREE_LETTERS = (
    "ALA CYS ASP GLU PHE GLY HIS ILE LYS LEU MET ASN PRO GLN ARG SER THR VAL TRP TYR TER"
)
_RESIDUE_CODES = {
    **dict(zip(_THREE_LETTERS.split(), RESIDUES, strict=False)),
    **{letter: letter for letter in RESIDUES},
    "X": "*",
}
_RESIDUE = "|".join(map(re.escape, _RESIDUE_CODES))
_GENOMIC = re.compile(
    r"([A-Z0-9_.]{1,60}?)[:\s_-]+(?:G\.)?(\d[\d,]{0,14})[:\s_-]*"
    r"([ACGTN]+|-)\s*[:>/\s_-]\s*([ACGTN]+|[-*.]|<[A-Z:]+>)"
)
_NAME = r"[A-Z][A-Z0-9_.-]{0,60}"
_IN_GENE = re.compile(rf"({_NAME}?)(?:\({_NAME}\))?[:\s_-]+(?=[CP]\.|[A-Z*(]+\d)(.+)")
_CODING = re.compile(r"C\.([-*]?)(\d{1,7})([-+]\d{1,7})?([ACGT])>([ACGT])")
_PROTEIN = re.compile(rf"(?:P\.)?\(?({_RESIDUE})(\d{{1,7}})({_RESIDUE}|=|\?)?(?:EXT.*)?\)?")
_INDEL = re.compile(r".*\d.*(DEL|INS|DUP|FS).*")


class Genomic(NamedTuple):
    chrom: str
    pos: int
    ref: str
    alt: str


class Coding(NamedTuple):
    gene: str
    zone: str  # "-" before the first codon, "*" after the last
    number: int
    intronic: int
    ref: str
    alt: str


class Protein(NamedTuple):
    gene: str
    before: str
    residue: int
    after: str | None  # None for every change of the residue


class Indel(NamedTuple):
    gene: str


def join_split(words: Sequence[str]) -> Iterator[str]:
    """`BRAF V600E` reaches us as two words when it is typed with no quotes."""
    pending = ""
    for word in map(str.strip, words):
        if (
            not pending
            and re.fullmatch(r"[A-Za-z][A-Za-z0-9]*(-[A-Za-z0-9]+)?", word)
            and not _IN_GENE.fullmatch(word.upper())
        ):
            pending = word
        else:
            yield f"{pending} {word}".strip()
            pending = ""
    if pending:
        yield pending


def parse_variant(text: str) -> Genomic | Coding | Protein | Indel:
    if len(text) > MAX_LENGTH:
        raise InputError(f"{text[:40]!r}... is longer than the limit of {MAX_LENGTH:,} characters.")
    upper = " ".join(text.upper().split())
    if found := _GENOMIC.fullmatch(upper):
        position = int(found[2].replace(",", ""))
        if not 0 < position <= MAX_POSITION:
            raise InputError(f"{text!r}: a position is a number from 1 to {MAX_POSITION:,}.")
        return Genomic(found[1], position, found[3], found[4])
    # A symbol may hold a hyphen (HLA-A, NKX2-1), so the last way to split is the likeliest.
    for split in reversed(list(re.finditer(r"[:\s_-]+", upper[:100]))):
        gene = re.sub(r"\(.*\)$", "", upper[: split.start()])
        change = upper[split.end() :].replace(" ", "")
        if not re.fullmatch(_NAME, gene):
            continue
        if found := _CODING.fullmatch(change):
            return Coding(gene, found[1], int(found[2]), int(found[3] or 0), found[4], found[5])
        if found := _PROTEIN.fullmatch(change):
            before = _RESIDUE_CODES[found[1]]
            return Protein(
                gene, before, int(found[2]), {**_RESIDUE_CODES, "=": before}.get(found[3])
            )
    if (found := _IN_GENE.fullmatch(upper[:200])) and _INDEL.fullmatch(found[2]):
        return Indel(found[1])
    raise InputError(
        f'Cannot read the variant {text[:60]!r}. Write it as 7:140453136:A:T, "BRAF V600E", '
        "BRAF:p.Val600Glu or 'BRAF:c.1799T>A' (in quotes, for the shell). For a whole gene, use "
        "`driveratlas region`."
    )

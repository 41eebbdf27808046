"""Every table and column of a release. Writers, readers and docs all work from these."""

from typing import NamedTuple


class Column(NamedTuple):
    name: str
    type: str  # an Arrow type alias
    doc: str


class Table(NamedTuple):
    name: str
    doc: str
    columns: tuple[Column, ...]
    # Also stored as Parquet, which a query opens in a fraction of DuckDB's start-up time.
    parquet: bool = False

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]


ROW_GROUP_BITS = 14
ROW_GROUP_SIZE = 1 << ROW_GROUP_BITS

# Allele k of a position is the base `ref ^ k`.
ALLELES = (1, 2, 3)
_CHANGES = ("A<>C or G<>T", "A<>G or C<>T", "A<>T or C<>G")

_CHROM = Column("chrom", "string", "Chromosome, without `chr`.")
_POS = Column("pos", "int32", "Position, 1-based.")
_START = Column("start", "int32", "First position, 1-based.")
_END = Column("end", "int32", "Last position, inclusive.")
_GENE = Column("gene", "string", "Gene symbol, as in the annotation.")
_REF = Column("ref", "string", "Reference base, on the plus strand.")
_ALT = Column("alt", "string", "Alternative base, on the plus strand.")
_SCORE = Column("score", "float64", "Probability that the change, seen in a tumour, is a driver.")
_CALL = Column("call", "string", "`driver`, `possible` or `passenger`.")

POSITIONS = Table(
    "positions",
    f"The files under `scores/`: one row a position, in order, {ROW_GROUP_SIZE:,} to a row group.",
    (_POS, Column("pattern", "int32", "Row of `patterns`.")),
)

PATTERNS = Table(
    "patterns",
    "Each distinct set of a reference base and its three scores, the commonest first.",
    (
        Column("pattern", "int32", "Row number, from 0."),
        Column("ref", "uint8", "Reference base: 0 A, 1 C, 2 G, 3 T."),
        *(
            Column(f"level{k}", "uint8", f"Row of `levels` for the base `ref XOR {k}` ({change}).")
            for k, change in zip(ALLELES, _CHANGES, strict=True)
        ),
        *(
            Column(f"layer{k}", "uint8", f"`exons.layer` of the gene that gave `level{k}`.")
            for k in ALLELES
        ),
    ),
    parquet=True,
)

SCORES = Table(
    "scores",
    "One row an allele: a view in `atlas.duckdb`, and the columns of `scores.tsv.gz`.",
    (_CHROM, _POS, _REF, _ALT, _SCORE, _CALL),
)

LEVELS = Table(
    "levels",
    "The scores that a release can store, in rising order.",
    (Column("level", "uint8", "The stored byte."), _SCORE, _CALL),
    parquet=True,
)

COVERAGE = Table(
    "coverage",
    "Runs of scored positions, in the order of the rows under `scores/`.",
    (_CHROM, _START, _END),
    parquet=True,
)

TRANSCRIPTS = Table(
    "transcripts",
    "The one transcript chosen for each coding gene.",
    (
        Column("transcript_index", "int32", "Row number, from 0."),
        Column("transcript", "string", "Identifier, as in the annotation."),
        _GENE,
        _CHROM,
        Column("strand", "int8", "1 or -1."),
        Column("cds_start", "int32", "Bases of the spliced transcript before its first codon."),
        Column("cds_length", "int32", "Coding bases, with the stop codon."),
    ),
    parquet=True,
)

EXONS = Table(
    "exons",
    "Exons, by transcript and from 5' to 3'.",
    (
        Column("transcript_index", "int32", "Row of `transcripts`."),
        _START,
        _END,
        Column("layer", "uint8", "Transcripts of one layer share no exonic or splice-site base."),
    ),
    parquet=True,
)

GENE_ALIASES = Table(
    "gene_aliases",
    "Other symbols that mean exactly one gene of the release.",
    (Column("alias", "string", "A newer or older symbol, in upper case."), _GENE),
    parquet=True,
)

LIFTOVER = Table(
    "liftover",
    "Gapless blocks that map the other assembly onto the release's, in the other's order.",
    (
        Column("other_chrom", "string", "Chromosome on the other assembly."),
        Column("other_start", "int32", "First position on the other assembly."),
        _CHROM,
        Column("start", "int32", "Lowest position on the release's assembly."),
        Column("length", "int32", "Bases in the block."),
        Column("strand", "int8", "-1 where the block is reversed and complemented."),
    ),
    parquet=True,
)

FALSE_CALL_RATES = Table(
    "false_call_rates",
    "How often an SNV that is not selected lands on a `driver` allele.",
    (_REF, _ALT, Column("rate", "float64", "Share of moved held-out SNVs called `driver`.")),
    parquet=True,
)

GENE_SELECTION = Table(
    "gene_selection",
    "Pan-cancer evidence of selection, as the score model saw it.",
    (
        _GENE,
        Column("transcript", "string", "The gene's row of `transcripts`."),
        Column("synonymous", "int32", "Synonymous SNVs in the training tumours."),
        Column("missense", "int32", "Missense SNVs."),
        Column("truncating", "int32", "Nonsense and splice-site SNVs."),
        Column("frameshift", "int32", "Distinct frameshift indels."),
        Column("missense_expected", "float32", "Missense SNVs expected with no selection."),
        Column("truncating_expected", "float32", "Truncating SNVs expected with no selection."),
        Column("selected", "float32", "Posterior probability that the gene is under selection."),
    ),
)

EVALUATIONS = Table(
    "evaluations",
    "Accuracy of the stored scores, beside peers and baselines on the same rows.",
    (
        Column("measure", "string", "What was measured."),
        Column("data", "string", "On which rows."),
        Column("method", "string", "`driveratlas`, a peer or a baseline."),
        Column("value", "float64", "The figure."),
        Column("low", "float64", "Lower end of its 95% bootstrap interval."),
        Column("high", "float64", "Upper end."),
        Column("n", "int64", "Variants or tumours behind the figure."),
    ),
)

TABLES = (
    PATTERNS,
    LEVELS,
    COVERAGE,
    TRANSCRIPTS,
    EXONS,
    GENE_ALIASES,
    LIFTOVER,
    FALSE_CALL_RATES,
    GENE_SELECTION,
    EVALUATIONS,
)


def sql_literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def read_positions(files: str) -> str:
    """DuckDB's table function for the score files that the glob `files` matches."""
    return f"read_parquet({sql_literal(files)}, hive_types = {{'chrom': VARCHAR}})"


def select_scores(positions: str) -> str:
    """The query that turns rows of positions into the rows of `scores`."""
    levels = ", ".join(f"level{k}" for k in ALLELES)
    return f"""SELECT chrom, pos, 'ACGT'[ref + 1] AS ref, 'ACGT'[xor(ref, k) + 1] AS alt,
       score, call
FROM (SELECT chrom, pos, ref, unnest({list(ALLELES)}) AS k, unnest([{levels}]) AS level
      FROM {positions} JOIN patterns USING (pattern))
JOIN levels USING (level)"""

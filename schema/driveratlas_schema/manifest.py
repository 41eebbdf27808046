"""The files of a release, and the manifest that lists them."""

from typing import Any, TypedDict

FORMAT_VERSION = 1

MANIFEST = "manifest.json"
DATABASE = "atlas.duckdb"
TABIX = "scores.tsv.gz"
SCORE_FILES = "scores/chrom=*/scores.parquet"
MODELS = "models"


def score_file(chromosome: str) -> str:
    return SCORE_FILES.replace("*", chromosome)


def table_file(table: str) -> str:
    return f"tables/{table}.parquet"


class Source(TypedDict):
    name: str
    file: str
    sha256: str
    credit: str
    licence: str


class File(TypedDict):
    bytes: int
    sha256: str


class Manifest(TypedDict):
    format_version: int
    name: str
    built_by: str
    assembly: str
    contigs: dict[str, dict[str, int]]
    coverage: dict[str, int]
    thresholds: dict[str, float]
    accepted_filters: list[str]
    cohort: dict[str, int]
    parameters: dict[str, Any]
    sources: list[Source]
    accuracy: list[dict[str, Any]]
    files: dict[str, File]


MANIFEST_FIELDS = {
    "format_version": "A reader refuses a version newer than its own.",
    "name": "The recipe's name for the release.",
    "built_by": "The version of driveratlas that built it.",
    "assembly": "The assembly of every coordinate, but for the `other_` columns of `liftover`.",
    "contigs": "Chromosome lengths, for each assembly that the release accepts as input.",
    "coverage": "Counts of scored `positions`, `coding_positions`, `scored_coding_positions` "
    "and `genes`.",
    "thresholds": "The lowest score that is called `driver`, and `possible`.",
    "accepted_filters": "FILTER flags that count as passing, besides `PASS`, `.` and empty.",
    "cohort": "The training cohort's counts: what was used, and what was skipped by reason.",
    "parameters": "The recipe's model settings, with the seed.",
    "sources": "Each source's name, file name, SHA-256, credit and licence.",
    "accuracy": "The rows of `evaluations` that describe this release's own scores.",
    "files": "Size and SHA-256 of every other file.",
}

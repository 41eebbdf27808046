"""An open release: its manifest, and its tables, each read when it is first needed."""

import json
import os
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from driveratlas.arrays import Floats, Ints, text_array, to_numpy
from driveratlas.errors import ReleaseError
from driveratlas.liftover import Liftover
from driveratlas.loci import Contigs, Intervals
from driveratlas.parquet import open_parquet, reading
from driveratlas.store import ScoreStore
from driveratlas.transcripts import Transcripts
from driveratlas_schema import tables
from driveratlas_schema.manifest import FORMAT_VERSION, MANIFEST, Manifest, table_file
from driveratlas_schema.terms import Call

STARTER = Path(__file__).parent / "starter"


class Release:
    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        chosen = folder or os.environ.get("DRIVERATLAS_RELEASE") or STARTER
        self.folder = Path(chosen).expanduser().resolve()
        self.manifest = _read_manifest(self.folder)
        self.assembly = self.manifest["assembly"]
        # The release's own assembly comes first.
        self.assemblies = list(dict.fromkeys([self.assembly, *self.manifest["contigs"]]))
        self.contigs = Contigs(self.manifest["contigs"][self.assembly])

    def table(self, table: tables.Table) -> pa.Table:
        path = self.folder / table_file(table.name)
        chromosomes = [name for name in table.names if name.endswith("chrom")]
        with reading(path):
            return open_parquet(path, chromosomes).read_all(use_threads=False)

    @cached_property
    def store(self) -> ScoreStore:
        runs = self.table(tables.COVERAGE)
        starts = self.contigs.loci(runs["chrom"], runs["start"])
        ends = starts + (to_numpy(runs["end"]) - to_numpy(runs["start"]))
        patterns = self.table(tables.PATTERNS)
        return ScoreStore(self.folder, self.contigs, Intervals(starts, ends), patterns)

    @cached_property
    def transcripts(self) -> Transcripts:
        return Transcripts(self.table(tables.TRANSCRIPTS), self.table(tables.EXONS), self.contigs)

    @cached_property
    def liftover(self) -> Liftover:
        return Liftover(self.table(tables.LIFTOVER), self.contigs)

    @cached_property
    def level_scores(self) -> Floats:
        return to_numpy(self.table(tables.LEVELS)["score"])

    @cached_property
    def level_texts(self) -> pa.Array:
        return text_array([np.format_float_positional(score) for score in self.level_scores])

    @cached_property
    def level_calls(self) -> Ints:
        calls = self.table(tables.LEVELS)["call"].to_pylist()
        return np.array([Call[name] for name in calls], np.uint8)

    def covered(self, assembly: str) -> Intervals:
        """The scored loci, in the coordinates of an assembly."""
        coverage = self.store.coverage
        return coverage if assembly == self.assembly else self.liftover.sources(coverage)

    def scope(self) -> str:
        """What has a score, and how to get more."""
        coverage = self.manifest["coverage"]
        share = coverage["scored_coding_positions"] / coverage["coding_positions"]
        return (
            f"This release scores SNVs at {coverage['positions']:,} coding and splice-site "
            f"positions of {self.assembly}: {share:.0%} of the coding bases of "
            f"{coverage['genes']:,} genes. `driveratlas-build release` with a complete "
            "genome scores every coding base."
        )


def _read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise ReleaseError(
            f"{folder} is not a release: it has no {MANIFEST}. Check --release and "
            "DRIVERATLAS_RELEASE, or leave both out to use the starter."
        )
    try:
        manifest: Manifest = json.loads(path.read_bytes())
        if manifest["format_version"] > FORMAT_VERSION:
            raise ReleaseError(
                f"{folder} has format version {manifest['format_version']}, but this driveratlas "
                f"reads up to version {FORMAT_VERSION}. Upgrade driveratlas."
            )
        if missing := Manifest.__required_keys__ - manifest.keys():
            raise KeyError(min(missing))
    except (ValueError, KeyError, TypeError) as error:
        raise ReleaseError(
            f"The release is damaged: {path} is not a valid manifest ({error!r}). "
            "Install or copy the release again."
        ) from error
    return manifest

"""Reads the score files: finds a locus's row by arithmetic, and decodes only its row group."""

import threading
from pathlib import Path

import numpy as np
import pyarrow as pa

from driveratlas.arrays import Bools, Ints, run_starts, to_numpy
from driveratlas.loci import Contigs, Intervals, contig_of
from driveratlas.parquet import ParquetReader, open_parquet, reading
from driveratlas_schema.coordinates import NO_BASE
from driveratlas_schema.manifest import score_file
from driveratlas_schema.tables import ALLELES, POSITIONS, ROW_GROUP_BITS, ROW_GROUP_SIZE

_FEWEST_CACHED_GROUPS = 64
_MOST_CACHED_GROUPS = 2048
_GROUPS_A_READ = 16


class ScoreStore:
    """Rows are numbered across chromosomes, and each chromosome starts a new row group."""

    def __init__(self, folder: Path, contigs: Contigs, coverage: Intervals) -> None:
        self.coverage = coverage
        contig, lengths = contig_of(coverage.starts), coverage.lengths
        first_runs = np.flatnonzero(run_starts(contig))
        rows = np.add.reduceat(lengths, first_runs)
        groups = -(-rows // ROW_GROUP_SIZE)
        self._first_groups = np.append(0, np.cumsum(groups))
        padding = self._first_groups[:-1] * ROW_GROUP_SIZE - (np.cumsum(rows) - rows)
        padding = np.repeat(padding, np.diff(first_runs, append=len(contig)))
        self._row_offsets = np.cumsum(lengths) - lengths + padding - coverage.starts
        self._paths = [folder / score_file(contigs.names[number]) for number in contig[first_runs]]
        self._readers: dict[int, ParquetReader] = {}
        self._caches = {name: _Cache(self._first_groups[-1]) for name in POSITIONS.names}
        self._lock = threading.Lock()

    def rows(self, loci: Ints) -> tuple[Ints, Bools]:
        """The rows of those loci that are covered, and which those are."""
        run, covered = self.coverage.find(loci)
        return (loci + self._row_offsets[run])[covered], covered

    def bases(self, loci: Ints) -> Ints:
        rows, covered = self.rows(loci)
        bases = np.full(len(loci), NO_BASE, np.uint8)
        bases[covered] = self.read("ref", rows)
        return bases

    def read_alleles(self, prefix: str, rows: Ints, alleles: Ints) -> Ints:
        """For each row, the column `level` or `layer` of its allele, `ref ^ alt`."""
        values = np.zeros(len(rows), np.uint8)
        for allele in ALLELES:
            which = np.flatnonzero(alleles == allele)
            values[which] = self.read(f"{prefix}{allele}", rows[which])
        return values

    def read(self, column: str, rows: Ints) -> Ints:
        groups = rows >> ROW_GROUP_BITS
        needed = np.flatnonzero(np.bincount(groups))
        if len(needed) > _MOST_CACHED_GROUPS:
            values = np.empty(len(rows), np.uint8)
            early = groups < needed[len(needed) // 2]
            for half in (early, ~early):
                values[half] = self.read(column, rows[half])
            return values
        with self._lock:
            cache = self._caches[column]
            self._decode(column, cache.make_room(needed), cache)
            within = rows & (ROW_GROUP_SIZE - 1)
            return cache.values.take(cache.slots[groups] << ROW_GROUP_BITS | within)

    def _decode(self, column: str, groups: Ints, cache: "_Cache") -> None:
        files = np.searchsorted(self._first_groups, groups, "right") - 1
        for file in set(files.tolist()):
            in_file = groups[files == file]
            for start in range(0, len(in_file), _GROUPS_A_READ):
                batch = in_file[start : start + _GROUPS_A_READ]
                values = self._read_groups(file, batch - self._first_groups[file], column)
                cache.add(batch, to_numpy(values))

    def _read_groups(self, file: int, groups: Ints, column: str) -> pa.ChunkedArray:
        with reading(self._paths[file]):
            if file not in self._readers:
                self._readers[file] = open_parquet(self._paths[file])
            index = POSITIONS.names.index(column)
            return self._readers[file].read_row_groups(groups.tolist(), [index], False).column(0)


class _Cache:
    """Decoded row groups of one column.

    It grows with the groups that one request needs, so sorted input keeps it small, and unsorted
    input, which returns to every group, decodes each once.
    """

    def __init__(self, groups: int) -> None:
        self.slots = np.full(groups, -1, np.int64)
        self.values: Ints = np.empty(0, np.uint8)
        self._used = 0

    def make_room(self, needed: Ints) -> Ints:
        """Returns the groups that must be decoded and added."""
        missing = needed[self.slots[needed] < 0]
        if (self._used + len(missing)) * ROW_GROUP_SIZE <= len(self.values):
            return missing
        capacity = min(max(_FEWEST_CACHED_GROUPS, 8 * len(needed)), _MOST_CACHED_GROUPS)
        self.values = np.empty(max(capacity * ROW_GROUP_SIZE, len(self.values)), np.uint8)
        self.slots[:] = -1
        self._used = 0
        return needed

    def add(self, groups: Ints, values: Ints) -> None:
        self.values[self._used * ROW_GROUP_SIZE :][: len(values)] = values
        self.slots[groups] = self._used + np.arange(len(groups))
        self._used += len(groups)

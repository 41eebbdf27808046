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

_FEW_GROUPS, _MANY_GROUPS = 256, 2048
_STEPS_BACK_IF_SORTED = 16
_GROUPS_A_READ = 16


class ScoreStore:
    """Rows are numbered across chromosomes, and each chromosome starts a new row group."""

    def __init__(
        self, folder: Path, contigs: Contigs, coverage: Intervals, patterns: pa.Table
    ) -> None:
        self.coverage, self._patterns = coverage, patterns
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
        self._cache = _Cache(self._first_groups[-1])
        self._lock = threading.Lock()
        self._refs = to_numpy(patterns["ref"])

    def rows(self, loci: Ints) -> tuple[Ints, Bools]:
        """The rows of those loci that are covered, and which those are."""
        run, covered = self.coverage.find(loci)
        return (loci + self._row_offsets[run])[covered], covered

    def bases(self, loci: Ints) -> Ints:
        rows, covered = self.rows(loci)
        bases = np.full(len(loci), NO_BASE, np.uint8)
        bases[covered] = self.refs(self.patterns(rows))
        return bases

    def refs(self, patterns: Ints) -> Ints:
        return np.asarray(self._refs.take(patterns))

    def of_alleles(self, prefix: str, patterns: Ints, alleles: Ints) -> Ints:
        """For each pattern, the column `level` or `layer` of its allele, `ref ^ alt`."""
        first, second, third = (
            to_numpy(self._patterns[f"{prefix}{allele}"]).take(patterns) for allele in ALLELES
        )
        return np.where(alleles == 1, first, np.where(alleles == 2, second, third))

    def patterns(self, rows: Ints) -> Ints:
        groups = rows >> ROW_GROUP_BITS
        needed = np.flatnonzero(np.bincount(groups))
        with self._lock:
            if len(needed) <= self._cache.capacity_for(groups):
                self._decode(self._cache.make_room(needed))
                cells = self._cache.slots[groups] << ROW_GROUP_BITS | rows & (ROW_GROUP_SIZE - 1)
                return np.asarray(self._cache.values.take(cells))
        values = np.empty(len(rows), np.int32)
        early = groups < needed[len(needed) // 2]
        for half in (early, ~early):
            values[half] = self.patterns(rows[half])
        return values

    def _decode(self, groups: Ints) -> None:
        files = np.searchsorted(self._first_groups, groups, "right") - 1
        for file in set(files.tolist()):
            in_file = groups[files == file]
            for start in range(0, len(in_file), _GROUPS_A_READ):
                batch = in_file[start : start + _GROUPS_A_READ]
                values = self._read_groups(file, batch - self._first_groups[file])
                self._cache.add(batch, to_numpy(values))

    def _read_groups(self, file: int, groups: Ints) -> pa.ChunkedArray:
        with reading(self._paths[file]):
            if file not in self._readers:
                self._readers[file] = open_parquet(self._paths[file])
            index = POSITIONS.names.index("pattern")
            return self._readers[file].read_row_groups(groups.tolist(), [index], False).column(0)


class _Cache:
    """Decoded row groups: a few for sorted input, and many once input returns to earlier groups."""

    def __init__(self, groups: int) -> None:
        self.slots = np.full(groups, -1, np.int64)
        self.values: Ints = np.empty(_FEW_GROUPS * ROW_GROUP_SIZE, np.int32)
        self._used = 0
        self._decodes = np.zeros(groups, np.int64)

    def capacity_for(self, groups: Ints) -> int:
        capacity = len(self.values) // ROW_GROUP_SIZE
        if capacity < _MANY_GROUPS and (
            np.count_nonzero(groups[1:] + 1 < groups[:-1]) > _STEPS_BACK_IF_SORTED
            or np.count_nonzero(self._decodes > 2) > _FEW_GROUPS
        ):
            held, capacity = self.values[: self._used * ROW_GROUP_SIZE], _MANY_GROUPS
            self.values = np.empty(capacity * ROW_GROUP_SIZE, np.int32)
            self.values[: len(held)] = held
        return capacity

    def make_room(self, needed: Ints) -> Ints:
        """Returns the groups that must be decoded and added."""
        missing = needed[self.slots[needed] < 0]
        if (self._used + len(missing)) * ROW_GROUP_SIZE <= len(self.values):
            return missing
        self.slots[:] = -1
        self._used = 0
        return needed

    def add(self, groups: Ints, values: Ints) -> None:
        self.values[self._used * ROW_GROUP_SIZE :][: len(values)] = values
        self.slots[groups] = self._used + np.arange(len(groups))
        self._decodes[groups] += 1
        self._used += len(groups)

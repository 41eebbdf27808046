"""What `annotate` found: alleles by status, and each sample's drivers and expected false calls."""

import tempfile
from typing import IO

import numpy as np
import pyarrow as pa

from driveratlas import mutations
from driveratlas.arrays import Ints, text_array, to_arrow, to_numpy
from driveratlas.errors import InputError
from driveratlas.formats.records import Records
from driveratlas.loci import contig_of, position_of
from driveratlas.scoring import Scored
from driveratlas.stream import ScoredStream
from driveratlas_schema.coordinates import BASES
from driveratlas_schema.tables import FALSE_CALL_RATES
from driveratlas_schema.terms import Call, Status

# In a packed call's spare bits: its lifted REF and ALT (4 bits), scored, and driver.
_SCORED, _DRIVER = 1 << 4, 1 << 5
_SPILL_BYTES = 1 << 17
_SLICE = 1 << 16


class Summary:
    """Repeats and neighbours come in any order, so calls wait in a temporary file a chromosome."""

    def __init__(self, stream: ScoredStream) -> None:
        self._stream = stream
        self.records = self.failed = self.repeated = 0
        self._samples: dict[str, int] = {}
        self._spills: dict[int, IO[bytes]] = {}
        self.samples = pa.table({})

    @property
    def statuses(self) -> dict[str, int]:
        return {status.name: int(self._stream.statuses[status]) for status in Status}

    @property
    def assemblies(self) -> list[str]:
        return sorted(self._stream.assemblies)

    def add(self, records: Records, scored: Scored) -> None:
        self.records += len(records)
        names, allele, sample = records.carriers()
        numbers = np.zeros(len(names), np.int64)
        for used in np.flatnonzero(np.bincount(sample)).tolist():
            numbers[used] = self._samples.setdefault(names[used], len(self._samples))
        if len(self._samples) > mutations.MAX_SAMPLES:
            raise InputError(
                f"{self._stream.name} has more than {mutations.MAX_SAMPLES:,} samples."
            )
        passing = records.passing(scored.release.manifest["accepted_filters"])
        self.failed += len(passing) - int(np.count_nonzero(passing))
        given, lifted = scored.given, scored.variants
        counted = (passing & (given.locus > 0)).take(allele)
        allele, sample = allele[counted], numbers.take(sample[counted])
        spare = (lifted.ref << 2 | lifted.alt | _SCORED) * scored.ok | (
            scored.call == Call.driver
        ) * np.uint8(_DRIVER)
        loci = given.locus.take(allele)
        calls = mutations.pack_calls(
            sample, position_of(loci), given.alt.take(allele)
        ) | spare.take(allele)
        contigs = contig_of(loci)
        for contig in np.flatnonzero(np.bincount(contigs)).tolist():
            if contig not in self._spills:
                self._spills[contig] = tempfile.SpooledTemporaryFile(_SPILL_BYTES)  # noqa: SIM115
            self._spills[contig].write(calls[contigs == contig].tobytes())

    def finish(self) -> None:
        table = self._stream.release.table(FALSE_CALL_RATES)
        changes = zip(table["ref"].to_pylist(), table["alt"].to_pylist(), strict=True)
        rates = np.zeros(1 << mutations.SPARE_BITS)
        for (ref, alt), rate in zip(changes, to_numpy(table["rate"]), strict=True):
            code = BASES.index(ref) << 2 | BASES.index(alt) | _SCORED
            rates[[code, code | _DRIVER]] = rate
        totals = np.zeros((4, len(self._samples)))
        for spill in self._spills.values():
            with spill:
                calls = np.empty(spill.tell() // 8, np.int64)
                spill.seek(0)
                spill.readinto(calls)  # type: ignore[attr-defined]
            calls.sort()
            totals += self._totals(calls, rates)
        counts = [to_arrow(count.astype(np.int64)) for count in totals[:3]]
        self.samples = pa.Table.from_arrays(
            [text_array(list(self._samples)), *counts, to_arrow(totals[3].round(3))],
            ["sample", "mutations", "scored", "drivers", "expected_false_drivers"],
        )

    def _totals(self, calls: Ints, rates: np.ndarray) -> np.ndarray:
        """A substitution is scored, or a driver, if one of its SNVs is."""
        distinct = mutations.distinct_calls(calls)
        self.repeated += len(calls) - int(np.count_nonzero(distinct))
        calls = calls if distinct.all() else calls[distinct]
        firsts = mutations.starts_mutation(calls)
        totals, start = np.zeros((4, len(self._samples))), 0
        while start < len(calls):
            # Slices bound the memory, and end between two mutations.
            later = firsts[start + _SLICE :]
            end = start + _SLICE + int(later.argmax()) if later.any() else len(calls)
            part, first = calls[start:end], np.flatnonzero(firsts[start:end])
            spare, sample = part & (len(rates) - 1), mutations.sample_of(part)
            found, owner = np.bitwise_or.reduceat(spare, first), sample[first]
            for total, counted in zip(
                totals, (found >= 0, found & _SCORED > 0, found & _DRIVER > 0), strict=False
            ):
                total += np.bincount(owner[counted], minlength=len(total))
            totals[3] += np.bincount(sample, rates.take(spare), len(self._samples))
            start = end
        return totals

    def __str__(self) -> str:
        found = ", ".join(f"{count:,} {name}" for name, count in self.statuses.items() if count)
        lines = [
            f"{self.records:,} records"
            + (f" on {' and '.join(self.assemblies)}. Alleles: {found}." if found else ".")
        ]
        if self._stream.first_mismatch:
            lines.append(f"First ref_mismatch: {self._stream.first_mismatch}.")
        if self.statuses["not_covered"] or self.statuses["unsupported_allele"]:
            lines.append(self._stream.release.scope())
        if self.failed or self.repeated:
            lines.append(
                f"Kept in the output but not counted as mutations: {self.failed:,} calls that "
                f"failed FILTER, {self.repeated:,} repeats."
            )
        return "\n".join(lines)

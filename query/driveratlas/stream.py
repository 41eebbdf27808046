"""Scores a user's records batch by batch, once their assembly is settled."""

import itertools
import re
from collections.abc import Iterator
from typing import TypeVar

import numpy as np

from driveratlas import assembly
from driveratlas.arrays import Ints, distinct_text
from driveratlas.formats.records import MISSING, Records
from driveratlas.release import Release
from driveratlas.scoring import Scored
from driveratlas.variants import Variants
from driveratlas_schema.terms import Status

Chunk = TypeVar("Chunk")
_MOST_BATCHES_HELD, _MOST_ALLELES_HELD = 24, 200_000
_UNDECLARED = -1


class ScoredStream:
    def __init__(self, release: Release, name: str, declared: str | None, flag: str | None) -> None:
        self.release, self.name = release, name
        self.stated = assembly.reconcile(release, declared, flag, name)
        self.assemblies: set[str] = set()
        self.statuses = np.zeros(len(Status), np.int64)
        self.first_mismatch = ""

    def score(
        self, batches: Iterator[tuple[Chunk, Records]]
    ) -> Iterator[tuple[Chunk, Records, Scored]]:
        held: list[tuple[Chunk, Records]] = []
        for batch in batches:
            held.append(batch)
            variants = Variants.concatenate([records.variants for _, records in held])
            enough = len(held) >= _MOST_BATCHES_HELD or len(variants.locus) > _MOST_ALLELES_HELD
            if enough or assembly.is_decisive(self.release, variants):
                break
        if not held:
            return
        default = self._settle(variants, np.concatenate([self._declared(r) for _, r in held]))
        for chunk, records in itertools.chain((held.pop(0) for _ in range(len(held))), batches):
            declared = self._declared(records)
            used = np.where(declared == _UNDECLARED, np.int8(default), declared)
            self.assemblies.update(
                self.release.assemblies[at] for at in np.flatnonzero(np.bincount(used))
            )
            scored = Scored(self.release, records.variants, used > 0)
            self._count(scored)
            yield chunk, records, scored
        self._check_mismatches()

    def _declared(self, records: Records) -> Ints:
        """For each allele, the index of the assembly that its row names."""
        if "assembly" not in records.columns:
            return np.full(len(records.record), _UNDECLARED, np.int8)
        names, which = distinct_text(records.columns["assembly"])
        indices = [
            _UNDECLARED
            if re.match(MISSING, name)
            else self.release.assemblies.index(
                assembly.reconcile(self.release, name, self.stated, self.name) or ""
            )
            for name in names
        ]
        return np.array(indices, np.int8)[which][records.record]

    def _settle(self, variants: Variants, declared: Ints) -> int:
        """Checks the declared assemblies, and returns the one for rows that name none."""
        assemblies = self.release.assemblies
        named = [assemblies[index] for index in np.unique(declared) if index != _UNDECLARED]
        for name in named:
            assembly.choose(
                self.release, variants.take(declared == assemblies.index(name)), name, self.name
            )
        stated = self.stated or (named[0] if len(named) == 1 else None)
        rest = variants.take(declared == _UNDECLARED)
        return assemblies.index(assembly.choose(self.release, rest, stated, self.name))

    def _count(self, scored: Scored) -> None:
        is_first = not self.statuses.any()
        self.statuses += np.bincount(scored.status, minlength=len(Status))
        if self.statuses[Status.ref_mismatch] and not self.first_mismatch:
            self.first_mismatch = scored.describe(
                int((scored.status == Status.ref_mismatch).argmax())
            )
        if is_first:
            self._check_mismatches()

    def _check_mismatches(self) -> None:
        ok, wrong = self.statuses[[Status.ok, Status.ref_mismatch]].tolist()
        used = " and ".join(sorted(self.assemblies))
        assembly.check_mismatches(ok, wrong, used, self.first_mismatch, self.name)

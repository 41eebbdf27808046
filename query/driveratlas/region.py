"""Every scored SNV in ranges, genes or BED files."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from driveratlas import assembly as assemblies
from driveratlas.errors import InputError
from driveratlas.formats.bed import read_bed
from driveratlas.genes import GeneNames
from driveratlas.loci import NOWHERE, POSITION_BITS, Intervals
from driveratlas.release import Release
from driveratlas.scoring import Scored
from driveratlas.variants import Variants, complement
from driveratlas_schema.coordinates import MAX_POSITION

_BATCH_POSITIONS = 1 << 16
_NUMBER = r"(\d[\d,_]{0,15}(?:\.\d{1,9}(?=[km]))?)([km]?)b?"
_RANGE = re.compile(
    rf"([^:\s]+)[:\s]\s*{_NUMBER}(?:\s*(-|\u2013|\.\.|:|\s)\s*(?:{_NUMBER})?)?", re.IGNORECASE
)


class Regions(NamedTuple):
    assembly: str
    asked: Intervals
    covered: Intervals


def find_regions(release: Release, texts: Sequence[str], assembly: str | None = None) -> Regions:
    """Overlapping regions are merged. Coordinates are on `assembly`, by default the release's."""
    assembly = assemblies.supported(release, assembly) if assembly else release.assembly
    parts, genes = [Intervals(np.zeros(0, np.int64), np.zeros(0, np.int64))], None
    for text in map(str.strip, texts):
        if typed := _parse_range(release, text):
            parts.append(typed)
        elif (
            text == "-"
            or "/" in text
            or re.search(r"\.(bed|gz|txt|tsv|csv)$", text, re.IGNORECASE)
            or Path(text[:255]).is_file()
        ):
            parts.append(read_bed(text, release.contigs)[0])
        else:
            genes = genes or GeneNames(release)
            span = Intervals(
                *(np.array([end]) for end in release.transcripts.span(genes.transcript(text)))
            )
            parts.append(span if assembly == release.assembly else release.liftover.sources(span))
    asked = Intervals(*map(np.concatenate, zip(*parts, strict=True))).merged()
    return Regions(assembly, asked, release.covered(assembly).intersect(asked)[0])


def region(release: Release, regions: Regions, min_score: float = 0.0) -> Iterator[pa.Table]:
    if not 0 <= min_score <= 1:
        raise InputError(f"The lowest score must be between 0 and 1, not {min_score}.")
    for scored in score_all(release, regions.covered, regions.assembly):
        if min_score:
            high = release.level_scores[scored.level] >= min_score
            scored = Scored(release, scored.given.take(high), regions.assembly != release.assembly)
        yield scored.table()


def score_all(release: Release, covered: Intervals, assembly: str) -> Iterator[Scored]:
    """The three SNVs of each covered locus, in batches. There is at least one batch."""
    other = assembly != release.assembly
    ends = np.cumsum(covered.lengths)
    by_count = Intervals(ends - covered.lengths, ends - 1)
    for start in range(0, int(covered.lengths.sum()) or 1, _BATCH_POSITIONS):
        counts = np.arange(start, min(start + _BATCH_POSITIONS, ends[-1] if len(ends) else 0))
        run = by_count.find(counts)[0]
        loci = counts + (covered.starts[run] - by_count.starts[run])
        lifted, flipped = (
            release.liftover.loci(loci) if other else (loci, np.zeros(len(loci), np.bool_))
        )
        ref = complement(release.store.bases(lifted), flipped)
        yield Scored(release, Variants.all_snvs(loci, ref), other)


def _parse_range(release: Release, text: str) -> Intervals | None:
    found = _RANGE.fullmatch(text)
    contig = release.contigs.number(found[1] if found else text)
    if contig == NOWHERE:
        if found and not Path(text[:255]).is_file():
            raise InputError(f"{text[:60]!r}: this release has no chromosome {found[1][:30]!r}.")
        if ":" in text and not Path(text[:255]).is_file():
            raise InputError(
                f"Cannot read the region {text[:60]!r}. Write it as 17:7,577,000-7,577,100."
            )
        return None
    start, end = 1, MAX_POSITION
    if found:
        start = _bases(found[2], found[3])
        end = _bases(found[5], found[6]) if found[5] else MAX_POSITION if found[4] else start
    if start > end:
        raise InputError(f"The region {text!r} ends before it starts.")
    return Intervals(
        *(np.array([contig << POSITION_BITS | min(at, MAX_POSITION)]) for at in (start, end))
    )


def _bases(number: str, unit: str) -> int:
    return int(Decimal(number.replace(",", "")) * {"": 1, "k": 1000, "m": 10**6}[unit.lower()])

"""BED files: intervals that start at 0 and exclude their end."""

import itertools
import re

import numpy as np

from driveratlas.errors import InputError
from driveratlas.formats.lines import Lines
from driveratlas.formats.streams import PathLike, open_input
from driveratlas.loci import NOWHERE, POSITION_BITS, Contigs, Intervals
from driveratlas_schema.coordinates import MAX_POSITION

_NUMBER = r"(\d{1,3}(?:,\d{3}){1,3}(?=[\t\";]|\s*$)|\d{1,10})(?:\.0+)?"
_GAP = r'[\s",;|]+'
_ROW = re.compile(rf'"?([^\s",;|]+){_GAP}{_NUMBER}{_GAP}{_NUMBER}(?:{_GAP}|$)')
_NOT_A_ROW = re.compile(r'#|(track|browser)\b|[\s",;|\x1a]*$')
_MOST_TITLE_LINES = 20


def read_bed(path: PathLike, contigs: Contigs) -> tuple[Intervals, list[str]]:
    """The intervals, and what follows each on its line.

    Leaves out contigs that the release does not have, unless that is all of them.
    """
    numbers: dict[str, int] = {}
    rows: list[tuple[int, int, int]] = []
    rests, titles = [], 0
    with open_input(path) as source:
        for raw in (lines := Lines(source)):
            line = raw.decode("utf-8-sig", errors="replace").strip()
            if _NOT_A_ROW.match(line):
                continue
            found = _ROW.match(line)
            # Above the first row, a line with no long number in it is a title or a header.
            if (
                not found
                and not rows
                and titles < _MOST_TITLE_LINES
                and not re.match(r"(chr)?\w{1,2}\W+-?\d", line)
            ):
                titles += 1
                continue
            start, end = (int(found[at].replace(",", "")) if found else -1 for at in (2, 3))
            if not found or not start <= end <= MAX_POSITION:
                raise InputError(
                    f"{source.name}, line {lines.number}: expected a chromosome, a start and an "
                    f"end that is not before it, but found {line[:60]!r}."
                )
            if found[1] not in numbers:
                numbers[found[1]] = contigs.number(found[1])
            rows.append((numbers[found[1]], start + 1, end))
            rests.append(line[found.end() :])
    contig, starts, ends = np.array(rows, np.int64).reshape(-1, 3).T
    if (rows or titles) and (contig == NOWHERE).all():
        raise InputError(f"{path} has no BED row (chromosome, start, end) on a known chromosome.")
    keep = (contig != NOWHERE) & (starts <= ends)
    intervals = Intervals(*((contig << POSITION_BITS | at)[keep] for at in (starts, ends)))
    return intervals, list(itertools.compress(rests, keep))

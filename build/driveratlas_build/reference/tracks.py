"""A track's values at any loci, from BED or bigWig."""

import re

import numpy as np
import pandas as pd
import pybigtools

from driveratlas.arrays import Floats, Ints
from driveratlas.errors import InputError
from driveratlas.formats.bed import read_bed
from driveratlas.formats.streams import open_input
from driveratlas.loci import Contigs, Intervals, contig_of, position_of
from driveratlas_build.recipe import Track

_BIGWIG = b"\x26\xfc\x8f\x88"
_WINDOW_BITS = 18


def read_track(track: Track, contigs: Contigs, loci: Ints) -> Floats:
    """A row for each locus, NaN for no value. A BED with no `columns` is 1 inside and 0 outside."""
    with open_input(track.path) as source:
        is_bigwig = source.head.startswith(_BIGWIG)
    return _bigwig(track.path, contigs, loci) if is_bigwig else _bed(track, contigs, loci)


def _bed(track: Track, contigs: Contigs, loci: Ints) -> Floats:
    intervals, rests = read_bed(track.path, contigs)
    if not track.columns or not rests:
        inside = intervals.merged().find(loci)[1]
        return np.tile(inside[:, np.newaxis], len(track.columns) or 1).astype(np.float32)
    cells = pd.DataFrame([re.split(r"[\t;,]| +", rest) for rest in rests])
    values = cells.reindex(columns=[column - 4 for column in track.columns])
    numbers = values.apply(pd.to_numeric, errors="coerce").to_numpy(np.float32)
    for column in np.compress(np.isnan(numbers).all(axis=0), track.columns):
        raise InputError(f"{track.path} has no numbers in column {column}. Correct the recipe.")
    order = np.argsort(intervals.starts, kind="stable")
    starts, ends = intervals.starts[order], intervals.ends[order]
    # Where rows overlap, the one that reaches furthest gives the value.
    reach = np.maximum.accumulate(ends)
    furthest = np.maximum.accumulate(np.where(ends == reach, np.arange(len(ends)), 0))
    row, inside = Intervals(starts, reach).find(loci)
    return np.where(inside[:, np.newaxis], numbers[order[furthest[row]]], np.float32("nan"))


def _bigwig(path: str, contigs: Contigs, loci: Ints) -> Floats:
    values = np.full((len(loci), 1), np.nan, np.float32)
    order = np.argsort(loci, kind="stable")
    windows = np.split(order, np.flatnonzero(np.diff(loci[order] >> _WINDOW_BITS)) + 1)
    try:
        with pybigtools.open(open(path, "rb")) as file:  # noqa: PTH123
            names = {contigs.number(name): name for name in file.chroms()}
            for rows in windows:
                if len(rows) and loci[rows[0]] > 0 and contig_of(loci[rows[0]]) in names:
                    at = position_of(loci[rows]) - 1
                    name = names[int(contig_of(loci[rows[0]]))]
                    read = file.values(name, int(at[0]), int(at[-1]) + 1, fillna=None)
                    values[rows, 0] = read[at - at[0]]
    except Exception as error:  # pybigtools raises plain Exceptions
        raise InputError(f"{path} is a truncated or damaged bigWig ({error}).") from error
    return values

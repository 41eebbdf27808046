"""A batch of a user's records, in any format: its alleles, samples, filters and assemblies."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driveratlas import mutations
from driveratlas.arrays import Bools, Ints, distinct_text, text_parts, to_arrow, to_numpy
from driveratlas.errors import InputError
from driveratlas.loci import Contigs
from driveratlas.variants import Variants
from driveratlas_schema.coordinates import MAX_POSITION

MISSING = r"(?i)^(|[.-]|NA|N/A|#N/A|NaN|null|none|<NA>)$"
_GROUPED_DIGITS = "^\\d{1,3}(([,' _\u00a0\u202f]\\d{3})+|(\\.\\d{3}){2,})$"


class Carriers(NamedTuple):
    """Pairs of an allele and a sample that has it."""

    names: list[str]
    allele: Ints
    sample: Ints


class Records:
    def __init__(
        self,
        contigs: Contigs,
        columns: dict[str, pa.Array],
        place: Callable[[int], str],
        default_sample: str,
    ) -> None:
        """`columns` has chrom, pos, ref and alt, and may have sample, filter and assembly."""
        self.columns, self.default_sample = columns, default_sample
        self.refs, self.alts = columns["ref"], columns["alt"]
        positions = _positions(columns["pos"], place)
        self.positions = to_numpy(positions)
        loci = contigs.loci(columns["chrom"], positions)
        # Alleles `bounds[i]` up to `bounds[i + 1]` belong to record i.
        self.bounds: Ints = np.arange(len(loci) + 1, dtype=np.int32)
        self.record = self.bounds[:-1]
        text, text_bounds = text_parts(self.alts)
        if (text[text_bounds[0] : text_bounds[-1]] == ord(",")).any():
            split = pc.split_pattern(self.alts, ",")
            self.bounds = to_numpy(split.offsets)
            self.record = np.repeat(self.record, np.diff(self.bounds))
            self.refs, self.alts = self.refs.take(to_arrow(self.record)), split.values
            loci = loci.take(self.record)
        self.variants = Variants.from_alleles(loci, self.refs, self.alts)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def has_multiallelic(self) -> bool:
        return len(self.record) > len(self)

    def passing(self, accepted: Collection[str]) -> Bools:
        if "filter" not in self.columns:
            return np.ones(len(self.record), np.bool_)
        return mutations.passes(self.columns["filter"], accepted).take(self.record)

    def carriers(self) -> Carriers:
        alleles = np.arange(len(self.record))
        if "sample" not in self.columns:
            return Carriers([self.default_sample], alleles, np.zeros_like(alleles))
        names, which = distinct_text(self.columns["sample"])
        return Carriers(names, alleles, which.take(self.record))


def _positions(column: pa.Array, place: Callable[[int], str]) -> pa.Array:
    """Positions as people write them: `1234`, `1,234` or `1234.0`. A missing one becomes 0."""
    try:
        numbers = column.cast(pa.int64())
    except pa.ArrowInvalid:
        text = pc.replace_substring_regex(
            pc.ascii_trim_whitespace(column.cast(pa.string())), MISSING, "0"
        )
        grouped = pc.match_substring_regex(text, _GROUPED_DIGITS)
        text = pc.if_else(grouped, pc.replace_substring_regex(text, r"\D", ""), text)
        # 1.40453136E+08 is exact, but a spreadsheet's 1.40453E+08 has lost digits.
        exact = "|".join(rf"\d\.\d{{{digits}}}0*[eE]\+?0?{digits}" for digits in range(1, 10))
        valid = pc.match_substring_regex(text, rf"^(\d+([.,]0{{1,2}})?|{exact})$")
        _refuse(~to_numpy(valid), column, place)
        text = pc.replace_substring(text, ",", ".")
        numbers = pc.min_element_wise(text.cast(pa.float64()), 2.0 * MAX_POSITION).cast(pa.int64())
    values = to_numpy(numbers)
    _refuse((values < 0) | (values > MAX_POSITION), column, place)
    return numbers


def _refuse(wrong: Bools, column: pa.Array, place: Callable[[int], str]) -> None:
    if wrong.any():
        row = int(wrong.argmax())
        value = distinct_text(column.slice(row, 1).cast(pa.string()))[0][0]
        raise InputError(
            f"{place(row)}: the position {value[:40]!r} is not a whole number from 1 to "
            f"{MAX_POSITION:,}. Correct the row, and write positions in full."
        )

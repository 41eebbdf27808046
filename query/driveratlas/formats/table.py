"""MAF and other delimited tables: read in chunks, and written back with our columns."""

import csv
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driveratlas.arrays import Ints, text_scalar, to_arrow, to_numpy
from driveratlas.errors import InputError
from driveratlas.formats.cells import Cells, cell_text, chunks, join_text, text_bytes
from driveratlas.formats.columns import REQUIRED, find_roles, plain_name, table_records
from driveratlas.formats.lines import Lines
from driveratlas.formats.records import Records
from driveratlas.loci import Contigs
from driveratlas.scoring import FIELDS, Scored

SEPARATORS = "\t,;| "
DEFAULT_FIELDS = ("score", "call", "status", "gene", "consequence", "protein")


def split_header(line: bytes, separator: str) -> list[str]:
    text = line.decode("utf-8-sig", errors="replace").rstrip("\r\n")
    try:
        return next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return [text]


def table_fields(extra: Sequence[str], names: Sequence[str]) -> list[str]:
    """The fields to write: also those that an earlier run left, so that none goes stale."""
    present = [field for field in FIELDS if f"driver{field}" in map(plain_name, names)]
    return list(dict.fromkeys([*DEFAULT_FIELDS, *extra, *present]))


def best_alleles(records: Records, scored: Scored) -> Ints:
    """For each row, its allele with the highest score. A table has one cell for all of them."""
    if not records.has_multiallelic:
        return records.record
    rank = np.where(scored.ok, -scored.level.astype(np.int16), scored.status)
    return np.lexsort((rank, records.record))[records.bounds[:-1]]


class TableFile:
    def __init__(self, lines: Lines, head: list[bytes], separator: str, sample: str) -> None:
        self.name = lines.name
        self._lines, self._head, self._separator, self._sample = lines, head, separator, sample
        self.names = split_header(head[-1], separator)
        self._roles = find_roles(self.names)
        self._plain_names = [plain_name(name) for name in self.names]

    def batches(self, contigs: Contigs) -> Iterator[tuple[Cells, Records]]:
        for cells in self._chunks():
            columns = {role: cells.column(index) for role, index in self._roles.items()}
            yield cells, table_records(contigs, columns, cells.place, self._sample)

    def _chunks(self) -> Iterator[Cells]:
        """Chunks whose rows all have the header's width, or more cells that are empty."""
        width, needed = len(self.names), max(self._roles[role] for role in REQUIRED) + 1
        for cells in chunks(self._lines, self._separator, quoted=True):
            self._drop_other_lines(cells)
            for row in np.flatnonzero(cells.widths < needed)[:1]:
                raise self._wrong_width(cells, row)
            if (cells.widths > width).any():
                extra = cells.slices(
                    cells.ends(np.minimum(cells.widths, width) - 1), cells.ends(cells.widths - 1)
                )
                filled = to_numpy(pc.binary_length(pc.ascii_trim(extra, self._separator + ' "')))
                for row in np.flatnonzero(filled)[:1]:
                    raise self._wrong_width(cells, row)
            if (cells.widths < width).any():
                ends = cells.ends(cells.widths - 1)
                filler = text_scalar(" ." if self._separator == " " else self._separator)
                padding = pc.binary_repeat(filler, to_arrow(np.maximum(width - cells.widths, 0)))
                cells = cells.edited(cells.splice(ends, ends, [padding]))
                self._drop_other_lines(cells)
            yield cells

    def _drop_other_lines(self, cells: Cells) -> None:
        """Blank rows, and the header again in files that were joined end to end."""
        column = np.minimum(self._roles["pos"], cells.widths - 1)
        last = cells.bytes[cells.ends(column) - 1]
        suspects = (last < ord("0")) | (last > ord("9"))
        cells.drop_blank(suspects, self._head[-1].rstrip(b"\r\n"))

    def _wrong_width(self, cells: Cells, row: int) -> InputError:
        return InputError(
            f"{cells.place(row)}: {cells.widths[row]} cells, but the header has "
            f"{len(self.names)}. The row is cut short, is no variant (start it with #), or has "
            f"an unquoted {self._separator!r} in a cell."
        )

    def fields(self, extra: Sequence[str]) -> list[str]:
        return table_fields(extra, self.names)

    def header(self, fields: Sequence[str]) -> bytes:
        line = self._head[-1]
        text = line.rstrip(b"\r\n")
        added = [f"driver_{field}" for field in fields if self._column_of(field) is None]
        names = "".join(self._separator + name for name in added).encode()
        return b"".join([*self._head[:-1], text, names, line[len(text) :]])

    def _column_of(self, field: str) -> int | None:
        name = f"driver{field}"
        return self._plain_names.index(name) if name in self._plain_names else None

    def annotated(
        self, cells: Cells, records: Records, scored: Scored, fields: Sequence[str]
    ) -> memoryview:
        best, gap = best_alleles(records, scored), "." if self._separator == " " else ""
        replaced, added = {}, []
        for field in fields:
            codes, names, valid = scored.coded(field)
            text = cell_text((codes[best], names, valid[best]), gap, self._separator + '"')
            if (column := self._column_of(field)) is None:
                added += [text_scalar(self._separator), text]
            else:
                replaced[column] = text
        end = cells.ends(len(self.names) - 1)
        if not replaced:
            return cells.splice(end, end, added)
        edits = [(cells.starts(at), cells.ends(at), replaced[at]) for at in sorted(replaced)]
        starts, ends, texts = zip(
            *edits, *([(end, end, join_text(*added))] if added else []), strict=True
        )
        by_row = np.arange(len(texts) * len(cells)).reshape(len(texts), -1).T.ravel()
        text = pa.concat_arrays(list(texts)).take(to_arrow(by_row))
        return cells.splice(np.concatenate(starts)[by_row], np.concatenate(ends)[by_row], [text])

    def to_arrow(self, contigs: Contigs) -> pa.Table:
        """Every column, with numbers as numbers."""
        import pyarrow.csv

        rows = []
        tab, newline = text_scalar("\t"), text_scalar("\n")
        for cells, _ in self.batches(contigs):
            if self._separator == " ":
                parts = [pc.ascii_trim(cells.column(at), " ") for at in range(len(self.names))]
                lines = join_text(*parts, separator=tab)
            else:
                lines = cells.slices(cells.starts(0), cells.ends(len(self.names) - 1))
            rows.append(text_bytes(join_text(lines, newline)))
        keys = [str(index) for index in range(len(self.names))]
        as_text = {keys[index]: pa.string() for role, index in self._roles.items() if role != "pos"}
        separator = self._separator.replace(" ", "\t")
        table = pyarrow.csv.read_csv(
            pa.BufferReader(b"".join([separator.join(keys).encode(), b"\n", *rows])),
            pyarrow.csv.ReadOptions(block_size=1 << 26),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(column_types=as_text, strings_can_be_null=True),
        )
        return table.rename_columns([name.strip().lstrip("#") for name in self.names])

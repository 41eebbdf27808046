"""VCF: read in chunks, and written back with our INFO fields and every other byte unchanged."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driveratlas import assembly
from driveratlas.arrays import Bools, Ints, text_array, text_scalar, to_arrow
from driveratlas.errors import InputError
from driveratlas.formats.cells import Cells, cell_text, chunks, join_text
from driveratlas.formats.lines import Lines
from driveratlas.formats.records import Carriers, Records
from driveratlas.loci import Contigs
from driveratlas.release import Release
from driveratlas.scoring import FIELDS, Scored
from driveratlas_schema.coordinates import named_assembly

HEADER = re.compile(rb"#?CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO(?=\s|$)", re.IGNORECASE)
_CHROM, _POS, _ID, _REF, _ALT, _QUAL, _FILTER, _INFO, _FORMAT, _FIRST_SAMPLE = range(10)
_READ = {"chrom": _CHROM, "pos": _POS, "ref": _REF, "alt": _ALT, "filter": _FILTER}
_OUR_KEYS = "DRIVER_(?:" + "|".join(FIELDS).upper() + ")"
_OUR_HEADER_LINE = re.compile(f"##INFO=<ID={_OUR_KEYS},".encode())
_UNSAFE = ";=, "
_COMMA = text_scalar(",")


class VcfFile:
    def __init__(self, lines: Lines, head: list[bytes], sample: str) -> None:
        self.name = lines.name
        self._lines, self._head = lines, head
        *meta, columns = (line.decode(errors="replace").strip() for line in head)
        self._meta = meta
        self._samples = [name.strip() for name in columns.split("\t")[_FIRST_SAMPLE:]]
        self._tumours = _tumour_columns(meta, self._samples)
        self._sample = self._samples[self._tumours[0]] if len(self._tumours) == 1 else sample

    def declared_assembly(self, release: Release) -> str | None:
        return _declared_assembly(self._meta, release, self.name)

    def batches(self, contigs: Contigs) -> Iterator[tuple[Cells, Records]]:
        width = _FIRST_SAMPLE + len(self._samples) if self._samples else _INFO + 1
        for cells in chunks(self._lines, "\t", quoted=False):
            cells.drop_blank(cells.bytes.take(cells.starts(0)) <= ord(" "))
            for row in np.flatnonzero(cells.widths < width)[:1]:
                raise InputError(
                    f"{cells.place(row)}: {cells.widths[row]} tab-separated columns, but the "
                    f"header has {width}. The file is cut short, or spaces stand in for tabs."
                )
            columns = {role: cells.column(index) for role, index in _READ.items()}
            if b" " in cells.data:
                columns = {role: pc.ascii_trim(column, " ") for role, column in columns.items()}
            records = _VcfRecords(contigs, columns, cells.place, self._sample)
            records.genotypes = (cells, self._samples, self._tumours)
            yield cells, records

    def fields(self, extra: Sequence[str]) -> list[str]:
        return list(dict.fromkeys(["score", *extra]))

    def header(self, fields: Sequence[str]) -> bytes:
        *meta, columns = self._head
        newline = columns[len(columns.rstrip(b"\r\n")) :]
        ours = [
            f"##INFO=<ID=DRIVER_{field.upper()},Number=A,"
            f"Type={'Float' if field == 'score' else 'String'},"
            f'Description="driveratlas: {FIELDS[field]}">'.encode()
            + newline
            for field in dict.fromkeys([*fields, "status"])
        ]
        return b"".join(
            [*(line for line in meta if not _OUR_HEADER_LINE.match(line)), *ours, columns]
        )

    def annotated(
        self, cells: Cells, records: Records, scored: Scored, fields: Sequence[str]
    ) -> memoryview:
        if b"DRIVER_" in cells.data:
            cells = _without_our_fields(cells)
        starts, ends = cells.starts(_INFO), cells.ends(_INFO)
        while (spaces := cells.bytes.take(ends - 1) == ord(" ")).any():
            ends = ends - spaces
        last = cells.bytes.take(ends - 1)
        is_dot = (ends - starts == 1) & (last == ord("."))
        follows = (ends > starts) & ~is_dot & (last != ord(";"))
        texts = [
            text_array(["DRIVER_SCORE=", ";DRIVER_SCORE="]).take(to_arrow(follows.view(np.int8)))
        ]
        for field in fields:
            if field != "score":
                texts.append(text_scalar(f";DRIVER_{field.upper()}="))
            texts.append(_by_record(cell_text(scored.coded(field), ".", _UNSAFE), records.bounds))
        if "status" not in fields and not scored.ok.all():
            texts.append(_status_of_gaps(records, scored))
        return cells.splice(ends - is_dot, ends, texts)

    def to_arrow(self, contigs: Contigs) -> pa.Table:
        """One row for each allele and sample that has it. An allele that none has keeps a row."""
        parts = []
        for cells, records in self.batches(contigs):
            names, allele, sample = records.carriers()
            alone = np.flatnonzero(np.bincount(allele, minlength=len(records.record)) == 0)
            order = np.argsort(np.append(allele, alone), kind="stable")
            allele = np.append(allele, alone)[order]
            sample = np.append(sample, np.full(len(alone), -1))[order]
            record = records.record[allele]
            quality = pc.extract_regex(
                cells.column(_QUAL), r"^(?P<n>-?\d*\.?\d+(?:[eE][-+]?\d+)?)$"
            )
            by_record = {
                "chrom": records.columns["chrom"],
                "pos": to_arrow(records.positions),
                "id": cells.column(_ID),
                "qual": pc.struct_field(quality, "n").cast(pa.float64()),
                "filter": records.columns["filter"],
                "info": cells.column(_INFO),
            }
            columns = {name: column.take(record) for name, column in by_record.items()}
            columns |= {"ref": records.refs.take(allele), "alt": records.alts.take(allele)}
            columns["sample"] = text_array(names).take(to_arrow(sample, sample >= 0))
            parts.append(pa.table(columns, _TABLE))
        return pa.concat_tables([_TABLE.empty_table(), *parts])


_TABLE = pa.schema(
    (name, {"pos": pa.int64(), "qual": pa.float64()}.get(name, pa.string()))
    for name in ("sample", "chrom", "pos", "ref", "alt", "id", "qual", "filter", "info")
)


class _VcfRecords(Records):
    genotypes: tuple[Cells, list[str], list[int]]

    def carriers(self) -> Carriers:
        """A lone tumour has every call. Among several, a sample has the alleles of its GT."""
        cells, names, tumours = self.genotypes
        if len(tumours) < 2:
            return super().carriers()
        text = cells.bytes
        keys = cells.starts(_FORMAT)
        has_gt = ((text.take(keys) == ord("G")) & (text.take(keys + 1) == ord("T")))[self.record]
        starts = cells.grid_starts(_FIRST_SAMPLE + np.array(tumours))
        starts = starts[self.record] if self.has_multiallelic else starts
        number = np.arange(len(self.record)) - self.bounds[self.record] + 1
        allele, column = np.nonzero(_has_allele(text, starts, number) & has_gt[:, np.newaxis])
        unowned = np.flatnonzero(~has_gt)
        sample = np.append(np.array(tumours)[column], np.full(len(unowned), len(names)))
        return Carriers([*names, self.default_sample], np.append(allele, unowned), sample)


def _has_allele(text: Ints, starts: Ints, number: Ints) -> Bools:
    """Whether the GT at each start names its row's allele. Reads alleles 1 to 9, any ploidy."""
    digit = np.where(number < 10, number + ord("0"), 0).astype(np.uint8)[:, np.newaxis]
    found, going = np.zeros(starts.shape, np.bool_), np.ones(starts.shape, np.bool_)
    while going.any():
        after = text.take(starts + 1, mode="clip")
        is_whole = (after < ord("0")) | (after > ord("9"))
        found |= going & is_whole & (text.take(starts, mode="clip") == digit)
        going &= (after == ord("/")) | (after == ord("|"))
        starts = starts + 2
    return found


def _by_record(values: pa.Array, bounds: Ints) -> pa.Array:
    """Joins the values of each record's ALTs."""
    if len(values) == len(bounds) - 1:
        return values
    return pc.binary_join(pa.ListArray.from_arrays(to_arrow(bounds), values), _COMMA)


def _status_of_gaps(records: Records, scored: Scored) -> pa.Array:
    has_gap = np.zeros(len(records), np.bool_)
    has_gap[records.record[~scored.ok]] = True
    codes, names, _ = scored.coded("status")
    statuses = names.take(to_arrow(codes[has_gap.take(records.record)]))
    bounds = np.cumsum(np.append(0, np.diff(records.bounds)[has_gap]), dtype=np.int32)
    texts = join_text(text_scalar(";DRIVER_STATUS="), _by_record(statuses, bounds))
    choice = to_arrow(np.cumsum(has_gap, dtype=np.int32) * has_gap)
    return pa.concat_arrays([text_array([""]), texts]).take(choice)


def _without_our_fields(cells: Cells) -> Cells:
    info = join_text(text_scalar(";"), cells.column(_INFO)).view(pa.binary())
    info = pc.replace_substring_regex(info, f";{_OUR_KEYS}=[^;]*", "")
    info = pc.replace_substring_regex(info, "^;", "", max_replacements=1).view(pa.string())
    cleaned = cells.edited(cells.splice(cells.starts(_INFO), cells.ends(_INFO), [info]))
    cleaned.drop_blank(cleaned.bytes.take(cleaned.starts(0)) <= ord(" "))
    return cleaned


def _declared_assembly(meta: list[str], release: Release, who: str) -> str | None:
    """Contig lengths decide. Without them, the name of the reference does."""
    contigs = [line for line in meta if line.startswith("##contig=")]
    lengths = {
        name[1]: int(length[1])
        for line in contigs
        if (name := re.search("[<,]ID=([^,>]+)", line))
        and (length := re.search(r"[<,]length=(\d{1,12})", line))
    }
    named = [line for line in meta if re.match("##(reference|assembly|genome_?build)=", line, re.I)]
    # A folder's name says less than the file's.
    names = [line.partition("=")[2].rpartition("/")[2] for line in named] + named
    names += [found[1] for line in contigs[:1] if (found := re.search("assembly=([^,>]+)", line))]
    by_name = next(filter(None, map(named_assembly, names)), None)
    return assembly.from_contig_lengths(release, lengths, who) or by_name


def _tumour_columns(meta: list[str], samples: list[str]) -> list[int]:
    """The samples that the header names as tumours, or else all that it does not name as normal."""

    def named(key: str) -> set[str]:
        return {line.partition("=")[2] for line in meta if line.startswith(f"##{key}_sample=")}

    tumours, normals = named("tumor") & set(samples), named("normal")
    return [
        index
        for index, name in enumerate(samples)
        if (name in tumours if tumours else name not in normals and name.lower() != "normal")
    ]

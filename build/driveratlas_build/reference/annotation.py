"""Reads a GTF, and chooses one coding transcript for each gene."""

from collections import defaultdict

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from driveratlas.arrays import Ints, run_starts
from driveratlas.errors import InputError
from driveratlas.formats.cells import Cells, chunks
from driveratlas.formats.lines import Lines
from driveratlas.formats.streams import open_input
from driveratlas.loci import POSITION_BITS, Contigs, Intervals, contig_of, position_of
from driveratlas.transcripts import with_splice_sites
from driveratlas_schema.coordinates import canonical_chromosome

_CHROM, _SOURCE, _FEATURE, _START, _END, _SCORE, _STRAND, _FRAME, _ATTRIBUTES = range(9)
# What makes a transcript its gene's choice, in order. The longest coding sequence breaks a tie.
_PREFERRED = ('tag "MANE[ _]Select"', '(?i)tag "([^"]*canonical|RefSeq.Select)"')
_AVOIDED = "cds_start_NF|cds_end_NF|nonsense_mediated_decay|non_stop_decay"


def read_gtf(path: str) -> pd.DataFrame:
    """The exon, CDS and stop_codon rows of the chosen transcripts."""
    with open_input(path) as source:
        parts = [_rows(cells) for cells in chunks(Lines(source), "\t", quoted=False)]
    rows = pa.concat_tables(parts).to_pandas() if parts else pd.DataFrame({"feature": []})
    if not (rows["feature"] == "cds").any():
        raise InputError(f"{path} has no CDS row with a transcript_id. Is it a GTF file?")
    rows["chrom"] = rows["chrom"].map({n: canonical_chromosome(n) for n in rows["chrom"].unique()})
    rows["coding"] = (rows["end"] - rows["start"] + 1) * (rows["feature"] == "cds")
    ranked = (
        rows.groupby(["chrom", "gene_id", "transcript"], as_index=False)
        .agg(rank=("rank", "max"), coding=("coding", "sum"))
        .query("coding >= 3")
        .sort_values(["rank", "coding", "transcript"], ascending=[False, False, True])
    )
    chosen = ranked.drop_duplicates(["chrom", "gene_id"])[["chrom", "transcript"]]
    return rows[rows["feature"] != "transcript"].merge(chosen.drop_duplicates())


def _rows(cells: Cells) -> pa.Table:
    cells.drop_blank(cells.bytes.take(cells.starts(0)) <= ord(" "))
    for row in np.flatnonzero(cells.widths <= _ATTRIBUTES)[:1]:
        raise InputError(f"{cells.place(row)}: a GTF row has nine tab-separated columns.")
    wanted = pa.array(["transcript", "exon", "cds", "stop_codon"])
    cells.keep(np.asarray(pc.is_in(pc.ascii_lower(cells.column(_FEATURE)), wanted)))
    attributes = cells.column(_ATTRIBUTES)

    def attribute(name: str) -> pa.Array:
        found = pc.extract_regex(attributes, rf'(?:^|; *){name} "?(?P<value>[^";]+)')
        return pc.struct_field(found, "value")

    def has(pattern: str) -> Ints:
        return np.asarray(pc.match_substring_regex(attributes, pattern)).astype(np.int8)

    positions = {"start": cells.column(_START), "end": cells.column(_END)}
    for column in positions.values():
        for row in np.flatnonzero(~np.asarray(pc.match_substring_regex(column, r"^\d{1,9}$")))[:1]:
            raise InputError(f"{cells.place(row)}: {str(column[row])[:20]!r} is not a position.")
    transcript = attribute("transcript_id")
    gene_id = pc.coalesce(attribute("gene_id"), transcript)
    table = {
        "chrom": cells.column(_CHROM),
        "feature": pc.ascii_lower(cells.column(_FEATURE)),
        **{name: column.cast(pa.int64()) for name, column in positions.items()},
        "reverse": pc.equal(cells.column(_STRAND), "-"),
        "frame": pc.index_in(cells.column(_FRAME), pa.array(["0", "1", "2"])).fill_null(0),
        "transcript": transcript,
        "gene_id": gene_id,
        "gene": pc.coalesce(attribute("gene_name"), attribute("gene"), gene_id),
        "rank": 4 * has(_PREFERRED[0]) + 2 * has(_PREFERRED[1]) - has(_AVOIDED),
    }
    return pa.table(table).filter(pc.is_valid(transcript))


def transcript_tables(rows: pd.DataFrame, contigs: Contigs) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The `transcripts` and `exons` of a release, in the order of the genome."""
    rows = rows.assign(contig=contigs.numbers(pa.array(rows["chrom"], pa.string())))
    rows["first"] = rows.groupby(["contig", "transcript"])["start"].transform("min")
    rows["index"] = rows.groupby(["contig", "first", "transcript"]).ngroup()
    heads = rows.sort_values(["index", "start"]).drop_duplicates("index").reset_index(drop=True)
    reverse = heads["reverse"].to_numpy()

    # With the transcript in the chromosome's place, merging joins the features of one exon.
    offset = rows["index"].to_numpy() << POSITION_BITS
    joined = Intervals(offset | rows["start"].to_numpy(), offset | rows["end"].to_numpy() + 1)
    starts, after = joined.merged()
    owner = contig_of(starts)
    order = np.lexsort((np.where(reverse[owner], -starts, starts), owner))
    exons = Intervals(position_of(starts)[order], position_of(after)[order] - 1)

    coding = rows[rows["feature"] != "exon"].groupby("index")
    low, high = coding["start"].min().to_numpy()[owner], coding["end"].max().to_numpy()[owner]
    leader = np.where(reverse[owner], exons.ends - high, low - exons.starts)
    translated = np.minimum(exons.ends, high) - np.maximum(exons.starts, low) + 1
    # A coding sequence whose start is unknown may begin inside a codon.
    cds = rows[rows["feature"] == "cds"]
    cds = cds.assign(along=np.where(cds["reverse"], -cds["end"], cds["start"]))
    frame = cds.sort_values(["index", "along"]).drop_duplicates("index")["frame"].to_numpy()
    transcripts = heads.assign(
        transcript_index=heads["index"],
        strand=np.where(reverse, -1, 1),
        cds_start=np.bincount(owner, np.clip(leader, 0, exons.lengths)).astype(int) + frame,
        cds_length=np.bincount(owner, np.maximum(translated, 0)).astype(int) - frame,
    )
    on_genome = Intervals(
        *(heads["contig"].to_numpy()[owner] << POSITION_BITS | at for at in exons)
    )
    layers = _layers(with_splice_sites(on_genome, owner, reverse[owner]), owner)
    return transcripts, pd.DataFrame(
        {
            "transcript_index": owner,
            "start": exons.starts,
            "end": exons.ends,
            "layer": layers[owner],
        }
    )


def _layers(exons: Intervals, owner: Ints) -> Ints:
    """Gives each transcript the lowest layer that no transcript it overlaps has."""
    cluster = exons.merged().find(exons.starts)[0]
    shared = np.bincount(cluster)[cluster] > 1
    layers = np.zeros(np.count_nonzero(run_starts(owner)), np.int64)
    taken: defaultdict[int, set[int]] = defaultdict(set)
    for transcript, clusters in pd.Series(cluster[shared]).groupby(owner[shared]):
        used = set().union(*(taken[at] for at in clusters))
        layers[transcript] = min(set(range(len(used) + 1)) - used)
        for at in clusters:
            taken[at].add(layers[transcript])
    if layers.max() > np.iinfo(np.uint8).max:
        raise InputError("The annotation has more than 256 coding genes on top of each other.")
    return layers

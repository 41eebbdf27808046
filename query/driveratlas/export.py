"""Writes every score as a BGZF table with a tabix index."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa

from driveratlas import assembly as assemblies
from driveratlas.arrays import text_array, text_scalar, to_arrow
from driveratlas.errors import InputError
from driveratlas.formats.cells import join_text, text_bytes
from driveratlas.formats.streams import PathLike, bgzf_writer, whole_file
from driveratlas.loci import position_of
from driveratlas.region import score_all
from driveratlas.release import Release
from driveratlas_schema.coordinates import BASES
from driveratlas_schema.tables import SCORES
from driveratlas_schema.terms import Call


def export(
    release: Release,
    output: PathLike,
    assembly: str | None = None,
    progress: Callable[[float], object] = lambda done: None,
) -> None:
    import pysam

    assembly = assemblies.supported(release, assembly) if assembly else release.assembly
    if Path(output).suffix.lower() not in (".gz", ".bgz"):
        raise InputError(
            f"An export is a BGZF file with an index: name it {output}.gz, not {output}."
        )
    covered = release.covered(assembly)
    levels = zip(release.level_texts.to_pylist(), release.level_calls.tolist(), strict=True)
    endings = [f"{score}\t{Call(call).name}\n" for score, call in levels]
    # Everything after the position is one of a few thousand texts.
    tails = text_array(
        [f"\t{ref}\t{alt}\t{end}" for end in endings for ref in BASES for alt in BASES]
    )
    done, total = 0, 3 * int(covered.lengths.sum())
    with whole_file(f"{output}.tbi") as index, whole_file(output) as partial:
        with partial.open("wb") as file, bgzf_writer(file) as write:
            write(("#" + "\t".join(SCORES.names) + "\n").encode())
            for scored in score_all(release, covered, assembly):
                loci, ref, alt = scored.given
                heads = join_text(
                    release.contigs.spell(loci[::3]).cast(pa.string()),
                    to_arrow(position_of(loci[::3])).cast(pa.string()),
                    separator=text_scalar("\t"),
                )
                tail = scored.level.astype("int32") << 4 | ref << 2 | alt
                write(
                    text_bytes(
                        join_text(
                            heads.take(to_arrow(np.arange(len(loci)) // 3)),
                            tails.take(to_arrow(tail)),
                        )
                    )
                )
                done += len(loci)
                progress(done / max(total, 1))
        pysam.tabix_index(str(partial), True, seq_col=0, start_col=1, end_col=1, index=str(index))

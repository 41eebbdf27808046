"""Reads a UCSC chain file from another assembly to the release's."""

from collections.abc import Mapping
from typing import Any

from driveratlas.errors import InputError
from driveratlas.formats.lines import Lines
from driveratlas.formats.streams import open_input
from driveratlas.loci import Contigs
from driveratlas_schema.coordinates import canonical_chromosome
from driveratlas_schema.tables import LIFTOVER


def read_chain(
    path: str, lengths: Mapping[str, int]
) -> tuple[list[dict[str, Any]], dict[str, int]]:
    """Rows of `liftover` between the chromosomes in `lengths`, and their lengths on the other."""
    blocks, other_lengths = [], {}
    wanted = False
    with open_input(path) as source:
        for line in (lines := Lines(source)):
            words = line.decode(errors="replace").split()
            try:
                if words[:1] == ["chain"]:
                    other, own = canonical_chromosome(words[2]), canonical_chromosome(words[7])
                    size, reverse = int(words[8]), words[9] == "-"
                    other_at, own_at = int(words[5]), int(words[10])
                    # hg19 and GRCh37 have different mitochondria.
                    wanted = other in lengths and own in lengths and own != "MT"
                    if wanted and size != lengths[own]:
                        raise InputError(
                            f"{path} does not lead to the recipe's genome: chromosome {own} has "
                            f"{size:,} bases there, and {lengths[own]:,} in the genome."
                        )
                    if wanted:
                        other_lengths[other] = int(words[3])
                elif wanted and words and not words[0].startswith("#"):
                    length, other_gap, own_gap = map(int, (*words, "0", "0")[:3])
                    start = size - own_at - length if reverse else own_at
                    blocks.append((other, other_at + 1, own, start + 1, length, 1 - 2 * reverse))
                    other_at, own_at = other_at + length + other_gap, own_at + length + own_gap
            except (ValueError, IndexError) as error:
                raise InputError(
                    f"{path}, line {lines.number}: not a chain file's line."
                ) from error
    if not blocks:
        raise InputError(f"{path} has no chain between chromosomes of the genome.")
    order = {name: Contigs(lengths).number(name) for name in other_lengths}
    blocks.sort(key=lambda block: (order[block[0]], block[1]))
    return [dict(zip(LIFTOVER.names, block, strict=True)) for block in blocks], other_lengths

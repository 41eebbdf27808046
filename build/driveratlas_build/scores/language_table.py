"""A protein language model's view of each residue, as a Parquet table that a recipe can name.

Each row has `transcript`, `residue` (its one-letter code), and a column for each amino acid: how
much less likely the model finds it than its first choice, in steps of half a nat.
"""

import itertools
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from driveratlas.arrays import Floats, run_starts
from driveratlas.consequences import AMINO_ACIDS
from driveratlas.errors import InputError

_STEP, _MOST_STEPS = 0.5, 31


def write_language_table(proteins: Iterable[tuple[str, str, Floats]], path: Path) -> None:
    """Takes each protein's transcript, sequence and logits."""
    parts = []
    for transcript, sequence, logits in proteins:
        steps = np.minimum((logits.max(axis=1, keepdims=True) - logits) / _STEP, _MOST_STEPS)
        steps[np.array(list(sequence)) == "X"] = 0
        columns = dict(zip(AMINO_ACIDS, steps.round().astype(np.uint8).T, strict=True))
        names = {"transcript": [transcript] * len(sequence), "residue": list(sequence)}
        parts.append(pa.table(names | columns))
    pq.write_table(pa.concat_tables(parts), path, compression="zstd", compression_level=19)


def read_language_table(path: str) -> dict[str, tuple[str, Floats]]:
    """For each transcript without its version, its sequence and logits."""
    try:
        table = pq.read_table(path, columns=["transcript", "residue", *AMINO_ACIDS])
    except (OSError, pa.ArrowException) as error:
        raise InputError(
            f"{path} is not a table from `driveratlas-build protein-model` ({error})."
        ) from error
    logits = np.stack([table[letter].to_numpy() for letter in AMINO_ACIDS], axis=1)
    logits = logits * np.float16(-_STEP)
    names = table["transcript"].combine_chunks().dictionary_encode()
    sequence = "".join(table["residue"].to_pylist())
    bounds = [*np.flatnonzero(run_starts(names.indices.to_numpy())).tolist(), len(table)]
    return {
        str(names[start]).partition(".")[0]: (sequence[start:end], logits[start:end])
        for start, end in itertools.pairwise(bounds)
    }

"""Amino-acid preferences from the ESM-2 protein language model. Needs the `protein` extra."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from driveratlas.arrays import Floats
from driveratlas.consequences import AMINO_ACIDS, RESIDUES, TRANSLATION, read_codons
from driveratlas.formats.streams import whole_file
from driveratlas.region import Regions, region
from driveratlas.release import Release
from driveratlas.sql import sql
from driveratlas_build.scores.language_table import write_language_table

LONGEST_PROTEIN = 6000
_HIGH_SCORE = 0.2
WINDOW = 800
OVERLAP = 128


def likeliest_genes(release: Release) -> list[int]:
    """Transcripts, by their gene's chance of being selected plus its highest score."""
    everywhere = Regions(release.assembly, release.store.coverage, release.store.coverage)
    high = pa.concat_tables(region(release, everywhere, _HIGH_SCORE)).select(["gene", "score"])
    query = f"""SELECT transcript_index
        FROM gene_selection JOIN transcripts USING (gene, transcript)
        LEFT JOIN (SELECT gene, max(score) AS score FROM high GROUP BY gene) USING (gene)
        WHERE cds_length < {3 * LONGEST_PROTEIN} AND missense_expected > 0
        ORDER BY selected + coalesce(score, 0) DESC, transcript_index"""
    return list(pa.concat_tables(sql(release, query, {"high": high})).column(0).to_pylist())


def protein_of(release: Release, transcript: int) -> str:
    residues = np.arange(release.transcripts.cds_length[transcript] // 3 - 1)
    owner = np.full_like(residues, transcript)
    codons = read_codons(release.transcripts, owner, residues, release.store.bases)
    return "".join(RESIDUES[at] for at in TRANSLATION[codons]).replace("*", "X")


def run_language_model(
    release: Release, name: str, genes: int, output: Path, progress: Callable[[float], object]
) -> None:
    """On the likeliest cancer genes only, since a whole proteome takes days."""
    chosen = likeliest_genes(release)[:genes]

    def proteins(model: LanguageModel) -> Iterator[tuple[str, str, Floats]]:
        for done, index in enumerate(chosen):
            progress(done / len(chosen))
            protein = protein_of(release, index)
            yield str(release.transcripts.names[index]), protein, model.logits(protein)

    with whole_file(output) as partial:
        write_language_table(proteins(LanguageModel(name)), partial)


class LanguageModel:
    def __init__(self, name: str) -> None:
        from transformers import AutoTokenizer, EsmForMaskedLM

        self._tokenizer = AutoTokenizer.from_pretrained(name)
        # In float32: bfloat16 is eight times slower on a CPU that lacks it.
        self._network = EsmForMaskedLM.from_pretrained(name).eval()
        self._tokens = self._tokenizer.convert_tokens_to_ids(list(AMINO_ACIDS))

    def logits(self, protein: str) -> NDArray[np.float32]:
        """One row a residue, one column an amino acid, from one unmasked pass a window."""
        windows = max(1, math.ceil((len(protein) - OVERLAP) / (WINDOW - OVERLAP)))
        step = math.ceil(max(1, len(protein) - OVERLAP) / windows)
        logits = np.zeros((len(protein), len(self._tokens)), np.float32)
        for start in range(0, windows * step, step):
            window = protein[start : start + step + OVERLAP]
            if window.strip("X"):
                # Each overlap is split in the middle, so every residue has context on both sides.
                skip = OVERLAP // 2 if start else 0
                logits[start + skip : start + len(window)] = self._run(window)[skip:]
        return logits

    def _run(self, window: str) -> NDArray[np.float32]:
        import torch

        with torch.inference_mode():
            output = self._network(**self._tokenizer(window, return_tensors="pt")).logits
        return np.asarray(output[0, 1:-1, self._tokens].numpy())

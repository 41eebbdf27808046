"""Amino-acid preferences from the ESM-2 protein language model. Needs the `protein` extra."""

import math

import numpy as np
from numpy.typing import NDArray

DEFAULT_MODEL = "facebook/esm2_t33_650M_UR50D"
WINDOW = 800
OVERLAP = 128


class LanguageModel:
    def __init__(self, name: str, amino_acids: str) -> None:
        import torch
        from transformers import AutoTokenizer, EsmForMaskedLM

        self._tokenizer = AutoTokenizer.from_pretrained(name)
        self._network = EsmForMaskedLM.from_pretrained(name, dtype=torch.bfloat16).eval()
        self._tokens = self._tokenizer.convert_tokens_to_ids(list(amino_acids))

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
        return np.asarray(output[0, 1:-1, self._tokens].float().numpy())

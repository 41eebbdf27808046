"""What is known of each residue without the cohort: conservation, domains, the language model."""

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from driveratlas.arrays import Bools, Floats, Ints, ranges
from driveratlas.consequences import AMINO_ACIDS, RESIDUES, UNKNOWN_RESIDUE
from driveratlas_build.reference.genes import read_named_table, with_own_symbols
from driveratlas_build.reference.part import load_aliases, load_contigs
from driveratlas_build.reference.tracks import read_track
from driveratlas_build.scores.amino_acids import PROPERTIES, SCALED
from driveratlas_build.scores.exome import Exome
from driveratlas_build.scores.language_table import read_language_table
from driveratlas_build.workspace import Workspace

_LETTERS = np.frombuffer(RESIDUES.encode(), np.uint8)
_HYDROPATHY, _DISORDER = PROPERTIES.index("hydropathy"), PROPERTIES.index("disorder")
_CLASSES = ("P", "G", "DE", "KR", "FWY", "ILV")


def read_conservation(work: Workspace) -> None:
    """Each track's value at each codon's middle base, which nearly always sets its amino acid."""
    exome, columns = Exome(work), []
    coding = np.flatnonzero(exome["residue"] != UNKNOWN_RESIDUE)
    for track in work.recipe.tracks_for("conservation").values():
        for values in read_track(track, load_contigs(work), exome.loci(3 * coding + 1)).T:
            columns.append(np.full(exome.slots, np.nan, np.float16))
            columns[-1][coding] = values
    work.save(conservation=np.array(columns, np.float16).reshape(len(columns), exome.slots))


def read_domains(work: Workspace) -> None:
    """Marks residues in domains: NaN throughout a protein that the table lacks."""
    exome = Exome(work)
    inside = np.full(exome.slots, np.nan, np.float16)
    if source := work.recipe.domains:
        numbers = ["proteinlength", "start", "end"]
        table = read_named_table(source.path, ["gene", "protein_length", "start", "end"])
        table[numbers] = table[numbers].apply(pd.to_numeric, errors="coerce")
        own = {
            "gene": list(map(str.upper, exome.transcripts.genes.to_pylist())),
            "proteinlength": exome.codons - 1,
            "first": exome.first_slot[:-1],
        }
        table = with_own_symbols(table.dropna(subset=numbers), load_aliases(work))
        found = table[["gene", *numbers]].merge(pd.DataFrame(own))
        first, length, start, end = found[["first", *numbers]].to_numpy(np.int64).T
        start, end = start.clip(1, length), end.clip(1, length)
        inside[ranges(first, length)] = 0
        inside[ranges(first + start - 1, np.maximum(end - start + 1, 0))] = 1
    work.save(domain=inside)


def read_language_model(work: Workspace) -> None:
    exome, source = Exome(work), work.recipe.protein_model
    table = read_language_table(source.path) if source else {}
    slots, logits = [np.zeros(0, np.int64)], [np.zeros((0, len(AMINO_ACIDS)), np.float16)]
    for index, name in enumerate(exome.transcripts.names.to_pylist()):
        sequence, values = table.get(name.partition(".")[0], ("", logits[0]))
        if sequence and len(sequence) <= exome.codons[index]:
            own = exome.first_slot[index] + np.arange(len(sequence))
            residue = exome["residue"][own]
            same = (_LETTERS[residue] == list(sequence.encode())) & (residue < len(AMINO_ACIDS))
            slots.append(own[same])
            logits.append(values[same])
    modelled = np.concatenate(slots)
    row = np.full(exome.slots, -1, np.int32)
    row[modelled] = np.arange(len(modelled))
    # The last row stands for every residue that the model has not seen.
    chances = np.vstack([*logits, np.full((1, len(AMINO_ACIDS)), np.nan)], dtype=np.float32)
    chances[:-1] = log_softmax(chances[:-1], axis=1)
    residue = exome["residue"][modelled]
    relative = chances[:-1] - chances[np.arange(len(residue)), residue, np.newaxis]
    usual = np.zeros((len(RESIDUES), len(RESIDUES)), np.float32)
    for before in np.unique(residue):
        usual[before, : len(AMINO_ACIDS)] = relative[residue == before].mean(axis=0)
    work.save(language_row=row, language=chances, substitutions=usual)


class Residues:
    """Features of the missense changes in some whole transcripts."""

    def __init__(self, exome: Exome, transcripts: Ints) -> None:
        self._exome = exome
        codons = exome.codons[transcripts]
        self.slots = ranges(exome.first_slot[transcripts], codons)
        self._ends = np.repeat(np.cumsum(codons), codons)
        self._starts = self._ends - np.repeat(codons, codons)
        self._residue = exome["residue"][self.slots]
        self._language_row = exome["language_row"][self.slots]

    def _mean(self, values: Floats, *reaches: int) -> list[Floats]:
        """Of the values that are known, within each reach of each residue."""
        known = ~np.isnan(values)
        sums = np.append(0, np.cumsum(np.where(known, values, 0), dtype=np.float64))
        counts, at, means = np.append(0, np.cumsum(known)), np.arange(len(values)), []
        for reach in reaches:
            low, high = np.maximum(at - reach, self._starts), np.minimum(at + reach + 1, self._ends)
            with np.errstate(invalid="ignore"):
                means.append((sums[high] - sums[low]) / (counts[high] - counts[low]))
        return means

    def _by_residue(self) -> dict[tuple[str, int], Floats]:
        exome, whole = self._exome, 1 << 30
        columns = {("role", 0): exome["loss_of_function"][exome["transcript"][self.slots]]}
        for number, track in enumerate(exome["conservation"]):
            values = track[self.slots].astype(np.float32)
            near, wide, gene = self._mean(values, 2, 12, whole)
            named = {"": values, "_near": near, "_wide": wide, "_over_gene": values - gene}
            columns |= {(f"conservation{number}{at}", 1): value for at, value in named.items()}
            columns[f"conservation{number}_gene", 0] = gene
            columns[f"conservation{number}_gap", 0] = np.isnan(values)
        own = SCALED[self._residue]
        columns |= {(f"from_{name}", 0): own[:, at] for at, name in enumerate(PROPERTIES)}
        columns["hydropathy_near", 0] = self._mean(own[:, _HYDROPATHY], 3)[0]
        columns["disorder_wide", -1] = self._mean(own[:, _DISORDER], 15)[0]
        domain = exome["domain"][self.slots].astype(np.float32)
        columns["domain", 1] = domain - self._mean(domain, whole)[0]
        columns["domain_gap", 0] = np.isnan(domain)
        columns["language_gap", 0] = self._language_row < 0

        modelled = np.flatnonzero(self._language_row >= 0)
        chances = exome["language"][self._language_row[modelled]]
        strictness, entropy = np.full((2, len(self.slots)), np.nan, np.float32)
        own_chance = chances[np.arange(len(modelled)), self._residue[modelled]]
        strictness[modelled] = own_chance - chances.mean(axis=1)
        entropy[modelled] = -(np.exp(chances) * chances).sum(axis=1)
        near, wide, gene = self._mean(strictness, 3, 15, whole)
        named = {"": strictness, "_near": near, "_wide": wide, "_over_gene": strictness - gene}
        columns |= {(f"language{at}", 1): value for at, value in named.items()}
        columns["language_gene", 0], columns["language_entropy", -1] = gene, entropy
        # Which amino acids a site tolerates tells a buried one from a helix or a turn.
        for letters in _CLASSES:
            liking = columns[f"language_likes_{letters}", 0] = np.full_like(entropy, np.nan)
            members = [AMINO_ACIDS.index(letter) for letter in letters]
            liking[modelled] = chances[:, members].mean(axis=1) - chances.mean(axis=1)
        return columns

    def features(self, alleles: Ints) -> tuple[dict[str, int], Floats]:
        """Each feature's direction, and a row for each allele."""
        exome, by_residue = self._exome, self._by_residue()
        at = np.searchsorted(self.slots, alleles // 9)
        before, after = self._residue[at], exome["new_residue"][alleles]
        pair = before.astype(np.intp) * len(RESIDUES) + after
        differences = SCALED[np.newaxis] - SCALED[:, np.newaxis]
        by_pair = {(f"change_{name}", 0): differences[..., k] for k, name in enumerate(PROPERTIES)}
        by_pair["distance", 1] = np.linalg.norm(differences[..., :4], axis=2)
        by_pair["substitution", -1] = exome["substitutions"]
        cell = self._language_row[at] * len(AMINO_ACIDS)
        chances = exome["language"].ravel()
        change = chances[cell + after] - chances[cell + before]
        by_allele = {
            ("language_change", -1): change,
            ("language_change_over_gene", -1): change + by_residue["language_gene", 0][at],
        }
        parts = [
            np.stack(list(by_residue.values()), axis=1, dtype=np.float32).take(at, axis=0),
            np.stack([v.ravel() for v in by_pair.values()], axis=1).take(pair, axis=0),
            np.stack(list(by_allele.values()), axis=1, dtype=np.float32),
        ]
        return dict([*by_residue, *by_pair, *by_allele]), np.hstack(parts)


def is_substitution(exome: Exome, alleles: Ints) -> Bools:
    """Whether each allele turns one amino acid into another."""
    before, after = exome["residue"][alleles // 9], exome["new_residue"][alleles]
    return np.asarray((np.maximum(before, after) < len(AMINO_ACIDS)) & (before != after))

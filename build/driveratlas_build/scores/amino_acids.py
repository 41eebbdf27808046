"""Physical properties of the amino acids."""

import numpy as np

from driveratlas.consequences import AMINO_ACIDS

PROPERTIES = ("hydropathy", "volume", "charge", "helix_cost", "aromatic", "branched", "disorder")
# Hydropathy: Kyte and Doolittle 1982. Volume in cubic angstroms: Zamyatnin 1972. Helix cost in
# kcal/mol: Pace and Scholtz 1998. Disorder: the TOP-IDP scale of Campen et al. 2008.
_VALUES = {
    "A": (1.8, 88.6, 0, 0.00, 0, 0, 0.06),
    "C": (2.5, 108.5, 0, 0.68, 0, 0, 0.02),
    "D": (-3.5, 111.1, -1, 0.69, 0, 0, 0.19),
    "E": (-3.5, 138.4, -1, 0.40, 0, 0, 0.74),
    "F": (2.8, 189.9, 0, 0.54, 1, 0, -0.70),
    "G": (-0.4, 60.1, 0, 1.00, 0, 0, 0.17),
    "H": (-3.2, 153.2, 0.3, 0.61, 0.5, 0, 0.30),
    "I": (4.5, 166.7, 0, 0.41, 0, 1, -0.49),
    "K": (-3.9, 168.6, 1, 0.26, 0, 0, 0.59),
    "L": (3.8, 166.7, 0, 0.21, 0, 0, -0.33),
    "M": (1.9, 162.9, 0, 0.24, 0, 0, -0.40),
    "N": (-3.5, 114.1, 0, 0.65, 0, 0, 0.01),
    "P": (-1.6, 112.7, 0, 3.16, 0, 0, 0.99),
    "Q": (-3.5, 143.8, 0, 0.39, 0, 0, 0.32),
    "R": (-4.5, 173.4, 1, 0.21, 0, 0, 0.18),
    "S": (-0.8, 89.0, 0, 0.50, 0, 0, 0.34),
    "T": (-0.7, 116.1, 0, 0.66, 0, 1, 0.06),
    "V": (4.2, 140.0, 0, 0.61, 0, 1, -0.12),
    "W": (-0.9, 227.8, 0, 0.49, 1, 0, -0.88),
    "Y": (-1.3, 193.6, 0, 0.53, 1, 0, -0.51),
}
_RAW = np.array([_VALUES[letter] for letter in AMINO_ACIDS])
# A row for each of RESIDUES, in standard deviations. A stop or an unknown residue is average.
SCALED = np.vstack([(_RAW - _RAW.mean(axis=0)) / _RAW.std(axis=0), np.zeros((2, _RAW.shape[1]))])
SCALED = SCALED.astype(np.float32)

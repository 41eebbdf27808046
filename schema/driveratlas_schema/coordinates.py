"""Assemblies, chromosome names and base codes. Positions are 1-based and ends are inclusive."""

import re

# With these codes the complement of a base is `base ^ 3` and its transition is `base ^ 2`.
BASES = "ACGT"
NO_BASE = 4
MAX_POSITION = 2**31 - 1

HUMAN_CHROMOSOMES = (*map(str, range(1, 23)), "X", "Y", "MT")

_ALIASES = {"23": "X", "24": "Y", "25": "MT", "M": "MT", "12920": "MT"}
_NUMBERED = re.compile(r"(?:NC_)?0*(\d+)(?:\.\d+)?")
_ASSEMBLY_NAMES = {
    "GRCh37": r"grch[ _-]?37|hg[ _-]?19|hs37|g1k_v37|assembly19|(?<![a-z0-9])b37|build[ _-]?37",
    "GRCh38": r"grch[ _-]?38|hg[ _-]?38|hs38|assembly38|(?<![a-z0-9])b38|build[ _-]?38",
    "NCBI36": r"ncbi[ _-]?36|hg18|assembly18",
    "T2T-CHM13": r"chm13",
    "a mouse genome": r"grcm3\d|(?<![a-z0-9])mm(?:9|10|39)(?![a-z0-9])",
}
_ASSEMBLY_NUMBERS = {"19": "GRCh37", "37": "GRCh37", "38": "GRCh38", "36": "NCBI36"}


def canonical_chromosome(name: str) -> str:
    """The release's spelling: `chr7`, `Chr07` and `NC_000007.13` are all `7`, and `23` is `X`."""
    name = name.strip().upper().removeprefix("CHROM").removeprefix("CHR").lstrip("_ ")
    if numbered := _NUMBERED.fullmatch(name):
        name = numbered[1]
    return _ALIASES.get(name, name)


def named_assembly(text: str) -> str | None:
    """The one assembly that a name, number or file path mentions, if there is just one."""
    if number := _ASSEMBLY_NUMBERS.get(text.strip().partition(".")[0]):
        return number
    found = [name for name, words in _ASSEMBLY_NAMES.items() if re.search(words, text.lower())]
    return found[0] if len(found) == 1 else None

"""Finds a gene's transcript by symbol, alias or transcript identifier, in any letter case."""

from functools import cached_property

from driveratlas.errors import InputError
from driveratlas.release import Release
from driveratlas_schema.tables import GENE_ALIASES


class GeneNames:
    def __init__(self, release: Release) -> None:
        self._release = release
        self._symbols: list[str] = release.transcripts.genes.to_pylist()
        rows = range(len(self._symbols) - 1, -1, -1)
        # Backwards, so that the first of two genes with one symbol (on X and Y) stands.
        self._by_symbol = dict(zip(map(str.upper, reversed(self._symbols)), rows, strict=True))

    @cached_property
    def _by_other_name(self) -> dict[str, int]:
        table = self._release.table(GENE_ALIASES)
        aliases = zip(table["alias"].to_pylist(), table["gene"].to_pylist(), strict=True)
        names = self._release.transcripts.names.to_pylist()
        return {alias: self._by_symbol[gene.upper()] for alias, gene in aliases} | {
            name.upper().partition(".")[0]: row for row, name in enumerate(names)
        }

    def transcript(self, name: str) -> int:
        key = name.upper()
        if key in self._by_symbol:
            return self._by_symbol[key]
        for other in (key, key.partition(".")[0]):
            if other in self._by_other_name:
                return self._by_other_name[other]
        import difflib

        close = difflib.get_close_matches(key[:40], self._by_symbol, 3, 0.7)
        hint = f" Did you mean {' or '.join(close)}?" if close else ""
        raise InputError(f"This release has no gene or transcript {name[:40]!r}.{hint}")

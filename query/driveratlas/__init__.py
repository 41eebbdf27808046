"""Precomputed cancer driver scores. Start with `driveratlas.open()`."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from driveratlas.errors import AssemblyError, DriverAtlasError, InputError, ReleaseError

if TYPE_CHECKING:
    from driveratlas.atlas import Atlas

__all__ = ["AssemblyError", "DriverAtlasError", "InputError", "ReleaseError", "open"]


def open(release: str | os.PathLike[str] | None = None) -> Atlas:
    """Opens the release in a folder; by default `DRIVERATLAS_RELEASE`, or else the starter."""
    from driveratlas.atlas import Atlas

    return Atlas(release)

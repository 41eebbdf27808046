"""What a release holds, and whether it is whole."""

import hashlib
from pathlib import Path
from typing import Any

from driveratlas.errors import ReleaseError
from driveratlas.release import Release
from driveratlas_schema.manifest import File


def info(release: Release) -> dict[str, Any]:
    manifest = release.manifest
    return {
        "name": manifest["name"],
        "path": str(release.folder),
        "format_version": manifest["format_version"],
        "built_by": manifest["built_by"],
        "assembly": release.assembly,
        "input_assemblies": ", ".join(release.assemblies),
        "covers": release.scope(),
        **manifest["coverage"],
        **{f"{call}_threshold": score for call, score in manifest["thresholds"].items()},
        "training_tumours": manifest["cohort"]["training_tumours"],
        "bytes": sum(file["bytes"] for file in manifest["files"].values()),
        "sources": "; ".join(dict.fromkeys(source["credit"] for source in manifest["sources"])),
        "use": "For research, not for diagnosis.",
    }


def fingerprint(path: Path) -> File:
    with path.open("rb") as file:
        return {
            "bytes": path.stat().st_size,
            "sha256": hashlib.file_digest(file, "sha256").hexdigest(),
        }


def verify(release: Release) -> int:
    """The number of files checked. Raises if one is missing or changed."""
    files = release.manifest["files"]
    problems = [
        f"{name} {'has changed' if path.is_file() else 'is missing'}"
        for name, expected in files.items()
        if not (path := release.folder / name).is_file() or fingerprint(path) != expected
    ]
    if problems:
        raise ReleaseError(
            f"The release {release.folder} is damaged: {'; '.join(problems)}. "
            "Install or copy it again."
        )
    return len(files)

"""Cuts the starter from a full release: everything but what a command can derive."""

import shutil
from pathlib import Path

from driveratlas.inspection import verify
from driveratlas.release import Release
from driveratlas_build.workspace import building, made_for
from driveratlas_build.writers import write_manifest
from driveratlas_schema.manifest import TABIX


def cut_starter(release: Release, target: Path) -> None:
    verify(release)
    with building(target, repr(release.manifest)) as folder:
        for name in release.manifest["files"]:
            if not name.startswith(TABIX):
                shutil.copyfile(release.folder / name, made_for(folder / "release" / name))
        name = f"{release.manifest['name']} (starter)"
        write_manifest(folder / "release", {**release.manifest, "name": name})

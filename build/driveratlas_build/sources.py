"""Finds or downloads a recipe's sources, and takes their checksums."""

from pathlib import Path
from urllib.parse import urlsplit

import pooch

from driveratlas.errors import InputError
from driveratlas.inspection import fingerprint
from driveratlas_build.recipe import Recipe, Source
from driveratlas_schema import manifest


def fetch_sources(recipe: Recipe, recipe_folder: Path, data: Path) -> list[manifest.Source]:
    """Points each of the recipe's sources at a local file, and describes it for the manifest."""
    described: list[manifest.Source] = []
    for name, source in recipe.sources():
        file = Path(urlsplit(source.path).path).name
        path = _local_path(name, source, recipe_folder, data)
        if not path.is_file():
            raise InputError(
                f"The source `{name}` is missing: there is no file {path}. "
                "Correct the recipe, or give the folder of its sources with --data."
            )
        checksum = fingerprint(path)["sha256"]
        if source.sha256 and source.sha256.lower() != checksum:
            raise InputError(
                f"The source `{name}` ({path}) has SHA-256 {checksum}, but the recipe says "
                f"{source.sha256}. Fetch the file again, or correct the recipe."
            )
        source.path = str(path.resolve())
        described.append(
            {
                "name": name,
                "file": file,
                "sha256": checksum,
                "credit": source.credit,
                "licence": source.licence,
            }
        )
    return described


def _local_path(name: str, source: Source, recipe_folder: Path, data: Path) -> Path:
    if urlsplit(source.path).scheme not in ("http", "https", "ftp"):
        folder = recipe_folder if source.path.startswith("./") else data
        return folder / Path(source.path).expanduser()
    try:
        return Path(pooch.retrieve(source.path, source.sha256, path=pooch.os_cache("driveratlas")))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot download the source `{name}`: {error}") from error

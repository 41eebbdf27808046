"""The folder where a build works, beside its target, until the release is whole."""

import fcntl
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from driveratlas.errors import InputError
from driveratlas_build.recipe import Recipe
from driveratlas_schema.manifest import MANIFEST


@dataclass
class Workspace:
    """All that a task needs. Tasks pass their results to later ones as files."""

    folder: Path
    recipe: Recipe

    @property
    def release(self) -> Path:
        return self.folder / "release"

    def scratch(self, name: str) -> Path:
        return made_for(self.folder / "scratch" / name)

    def save(self, **arrays: NDArray[Any]) -> None:
        for name, array in arrays.items():
            np.save(self.scratch(f"{name}.npy"), array)

    def allocate(self, name: str, shape: tuple[int, ...], dtype: DTypeLike) -> None:
        """An array that several tasks fill, each its own part."""
        np.lib.format.open_memmap(self.scratch(f"{name}.npy"), "w+", dtype, shape)

    def fill(self, name: str, start: int, values: NDArray[Any]) -> None:
        # Written and not mapped, so that a full disk is an error and not a signal.
        array = np.load(path := self.scratch(f"{name}.npy"), mmap_mode="r")
        with path.open("r+b") as file:
            file.seek(array.offset + start * array.strides[0])
            file.write(np.ascontiguousarray(values, array.dtype).data)

    def load(self, name: str) -> NDArray[Any]:
        return np.asarray(np.load(self.scratch(f"{name}.npy"), mmap_mode="r"))

    def note(self, name: str, facts: Any) -> None:
        self.scratch(f"{name}.json").write_text(json.dumps(facts))

    def recall(self, name: str) -> Any:
        return json.loads(self.scratch(f"{name}.json").read_text())

    def random(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng([self.recipe.model.seed, *purpose.encode()])


def made_for(path: Path) -> Path:
    """The path, once its folder exists."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


@contextmanager
def building(target: Path, identity: str) -> Iterator[Path]:
    """A folder whose `release` becomes `target`. What a killed build of this identity did stays."""
    target = target.expanduser().resolve()
    _check_replaceable(target)
    folder = target.with_name(f".{target.name}.building")
    with made_for(folder / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise InputError(f"Another build is writing {target}. Wait for it to end.") from error
        work, old, stamp = folder / "work", folder / "old", folder / "work" / "identity"
        if old.exists() and not target.exists():
            old.rename(target)
        if not (stamp.exists() and stamp.read_text() == identity and (work / "release").exists()):
            shutil.rmtree(work, ignore_errors=True)
            (work / "release").mkdir(parents=True)
            stamp.write_text(identity)
        try:
            yield work
        except InputError:  # the input has to change, so there is nothing to resume
            shutil.rmtree(folder)
            raise
        _check_replaceable(target)
        if target.exists():
            shutil.rmtree(old, ignore_errors=True)
            target.rename(old)
        (work / "release").rename(target)
        shutil.rmtree(folder)


def _check_replaceable(target: Path) -> None:
    """Only a release is replaced, and only if nobody has put other files in it."""
    if not target.exists():
        return
    try:
        own = {MANIFEST, *json.loads((target / MANIFEST).read_bytes())["files"]}
    except (OSError, ValueError, KeyError, TypeError):
        own = set()
    files = (path for path in target.rglob("*") if not path.is_dir())
    other = next((path for path in files if path.relative_to(target).as_posix() not in own), None)
    if other or not target.is_dir():
        raise InputError(
            f"{other or target} is not part of a release, and a build would replace it. "
            "Move it, or choose another folder with -o."
        )

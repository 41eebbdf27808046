"""Builds a release from a recipe, part by part."""

import hashlib
import json
from collections.abc import Collection, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import driveratlas_build
from driveratlas.errors import InputError
from driveratlas.export import export
from driveratlas.release import Release
from driveratlas_build.evaluate import OURS, evaluate
from driveratlas_build.recipe import read_recipe
from driveratlas_build.reference.part import read_reference
from driveratlas_build.scores.part import score_stages
from driveratlas_build.sources import fetch_sources
from driveratlas_build.tasks import Stage, Task, local_pool, run_stage
from driveratlas_build.workspace import Workspace, building
from driveratlas_build.writers import write_database, write_manifest, write_rows
from driveratlas_schema import tables
from driveratlas_schema.manifest import FORMAT_VERSION, TABIX

# Every other part reads the scores, so those are always built.
PARTS = ("scores", "tabix", "evaluation")


def build_release(
    recipe_path: Path,
    target: Path,
    data: Path | None = None,
    parts: Collection[str] = PARTS,
    jobs: int = 1,
) -> None:
    if unknown := sorted(set(parts) - set(PARTS)):
        raise InputError(f"There is no part {unknown[0]!r}. Choose from {', '.join(PARTS)}.")
    recipe = read_recipe(recipe_path)
    data = (data or recipe_path.parent).resolve()
    sources = fetch_sources(recipe, recipe_path.parent, data)
    code = [path.read_text() for path in sorted(Path(driveratlas_build.__path__[0]).rglob("*.py"))]
    inputs = json.dumps([recipe.model_dump(), sources, sorted(parts), str(data), code])
    with building(target, hashlib.sha256(inputs.encode()).hexdigest()) as folder:
        work = Workspace(folder, recipe)
        work.note("sources", sources)
        work.note("benchmarks", recipe.evaluate and "evaluation" in parts and str(data))
        with local_pool(jobs) as pool:
            for stage in _stages(work, parts):
                run_stage(pool, work, stage)


def _stages(work: Workspace, parts: Collection[str]) -> Iterator[Stage]:
    yield Stage("Reference", [Task(read_reference)])
    yield from score_stages(work)
    # A first manifest lets the last parts read the scores as users will.
    write_manifest(work.release, _facts(work, []))
    last = [Task(write_tabix)] if "tabix" in parts else []
    yield Stage("Tabix and evaluation", [*last, Task(measure)])
    figures = work.recall("figures")
    write_rows(work, tables.EVALUATIONS, figures)
    write_database(work)
    write_manifest(work.release, _facts(work, [row for row in figures if row["method"] == OURS]))


def write_tabix(work: Workspace) -> None:
    for leftover in work.release.glob(".*.partial"):
        leftover.unlink()
    export(Release(work.release), work.release / TABIX)


def measure(work: Workspace) -> None:
    data = work.recall("benchmarks")
    on_benchmarks = evaluate(Release(work.release), Path(data)) if data else []
    work.note("figures", on_benchmarks + work.recall("held_out_figures"))


def _facts(work: Workspace, accuracy: list[dict[str, Any]]) -> dict[str, Any]:
    recipe = work.recipe
    noted = ("contigs", "coverage", "thresholds", "cohort", "sources")
    return {
        "format_version": FORMAT_VERSION,
        "name": recipe.name,
        "built_by": f"driveratlas {version('driveratlas')}",
        "assembly": recipe.assembly,
        "accepted_filters": recipe.cohort.accepted_filters,
        "parameters": recipe.model.model_dump(),
        "accuracy": accuracy,
        **{name: work.recall(name) for name in noted},
    }

"""The commands of `driveratlas-build`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from driveratlas.cli.common import (
    AssemblyOption,
    FormatOption,
    ReleaseOption,
    new_app,
    progress_bar,
    tell,
)
from driveratlas.errors import InputError

app = new_app("Builds and measures driveratlas releases.")
OutputFolder = Annotated[Path, typer.Option("--output", "-o", metavar="DIR")]
ReleaseArgument = Annotated[
    str | None, typer.Argument(metavar="[RELEASE]", help="Default: as for --release.")
]


@app.command()
def release(
    recipe: Annotated[Path, typer.Argument(help="A TOML file.")],
    output: OutputFolder,
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The sources' folder. Default: the recipe's.")
    ] = None,
    only: Annotated[
        str | None, typer.Option(metavar="PART,...", help="Of scores, tabix and evaluation.")
    ] = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="Default: the cores, up to 8.")] = None,
) -> None:
    """Build a release, or resume a build that was stopped.

    Example: driveratlas-build release recipes/tcga.toml --data data -o my-release
    """
    from driveratlas_build.pipeline import PARTS, build_release

    parts = only.lower().replace(",", " ").split() if only else PARTS
    build_release(recipe, output, data, parts, jobs or min(os.cpu_count() or 1, 8))
    tell(f"Wrote {output}. Use it with: driveratlas --release {output} ...")


@app.command()
def evaluate(
    folder: ReleaseArgument = None,
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Holds truth/. Without it: stored figures.")
    ] = None,
    assembly: AssemblyOption = None,
    format: FormatOption = None,
    release: ReleaseOption = None,
) -> None:
    """Print accuracy figures beside the peers', with 95% bootstrap intervals.

    Example: driveratlas-build evaluate my-release --data data
    """
    from driveratlas.cli.output import print_tables
    from driveratlas.release import Release
    from driveratlas_build.evaluate import all_figures

    print_tables([all_figures(Release(folder or release), data, assembly)], format)


@app.command()
def starter(
    output: OutputFolder, folder: ReleaseArgument = None, release: ReleaseOption = None
) -> None:
    """Copy a release without the files that can be derived from it.

    Example: driveratlas-build starter my-release -o my-starter
    """
    from driveratlas.release import Release
    from driveratlas_build.starter import cut_starter

    cut_starter(Release(folder or release), output)
    tell(f"Wrote {output}.")


@app.command()
def protein_model(
    output: Annotated[Path, typer.Option("--output", "-o", help="A Parquet file.")],
    genes: Annotated[int, typer.Option(min=1, help="How many, the most selected first.")] = 1000,
    model: Annotated[
        str, typer.Option(help="An ESM-2 model's name, or its folder.")
    ] = "facebook/esm2_t33_650M_UR50D",
    release: ReleaseOption = None,
) -> None:
    """Run a protein language model on a release's proteins, for a recipe's `protein_model`.

    Example: driveratlas-build protein-model --genes 1000 -o esm2.parquet
    """
    from importlib.util import find_spec

    if not (find_spec("torch") and find_spec("transformers")):
        raise InputError('This needs the `protein` extra. In a clone: pip install ".[protein]"')
    from driveratlas.release import Release
    from driveratlas_build.scores.language_model import run_language_model

    with progress_bar("Proteins") as progress:
        run_language_model(Release(release), model, genes, output, progress)
    tell(f"Wrote {output}.")

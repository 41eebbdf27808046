"""What both command lines share: options, progress bars, and how a run ends."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import Annotated

import typer

from driveratlas.errors import DriverAtlasError


class Format(StrEnum):
    table = "table"
    tsv = "tsv"
    csv = "csv"
    json = "json"


ReleaseOption = Annotated[
    str | None,
    typer.Option(
        "--release", metavar="DIR", help="A release. Default: DRIVERATLAS_RELEASE, or the starter."
    ),
]
FormatOption = Annotated[
    Format | None,
    typer.Option("--format", case_sensitive=False, help="Default: table on a terminal, else tsv."),
]
AssemblyOption = Annotated[
    str | None,
    typer.Option("--assembly", metavar="NAME", help="GRCh37 (hg19) or GRCh38 (hg38)."),
]


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"driveratlas {version('driveratlas')}")
        raise typer.Exit


def new_app(description: str) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

    @app.callback(help=description)
    def before_the_command(
        context: typer.Context,
        release: ReleaseOption = None,
        format: FormatOption = None,
        assembly: AssemblyOption = None,
        version: Annotated[
            bool,
            typer.Option(
                "--version", callback=_print_version, is_eager=True, help="Show the version."
            ),
        ] = False,
    ) -> None:
        shared = {"release": release, "format": format, "assembly": assembly}
        given = {name: value for name, value in shared.items() if value}
        context.default_map = {context.invoked_subcommand or "": given}

    return app


def tell(message: object) -> None:
    print(message, file=sys.stderr)


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[float], object]]:
    """Takes the share that is done. It shows on a terminal only."""
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(description, total=1)
        yield lambda done: bar.update(task, completed=done)


def run(app: typer.Typer) -> int:
    """Runs a command to its exit status. A mistake gets one message and no traceback."""
    # Unwinding, as after Ctrl-C, removes half-written files.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        try:
            app()
        finally:
            sys.stdout.flush()
    except SystemExit as exit:
        return exit.code if isinstance(exit.code, int) else int(exit.code is not None)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (DriverAtlasError, OSError) as error:
        tell(f"error: {error}")
    return 1

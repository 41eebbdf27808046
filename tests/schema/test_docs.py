"""The docs keep up with the schema and the commands."""

import pytest

from driveratlas.cli.main import app as query_app
from driveratlas_build.commands import app as build_app
from driveratlas_schema import docs, tables
from helpers import ROOT


def test_the_format_page_is_current():
    assert (ROOT / "docs/format.md").read_text() == docs.render(), "Run `make docs`."


@pytest.mark.parametrize("table", [tables.SCORES, *tables.TABLES], ids=lambda table: table.name)
def test_a_release_has_the_declared_columns(atlas, table):
    assert list(atlas.sql(f"from {table.name} limit 0").columns) == table.names


@pytest.mark.parametrize(
    ("program", "app"), [("driveratlas", query_app), ("driveratlas-build", build_app)]
)
def test_each_command_has_an_example_and_a_place_in_the_manual(program, app):
    manual = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    for command in app.registered_commands:
        usage = f"{program} {command.callback.__name__.replace('_', '-')}"
        assert f"Example: {usage}" in command.callback.__doc__
        assert usage in manual

"""Runs the commands as a user does."""

import csv
import io
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

BIN = Path(sys.executable).parent
ROOT = Path(__file__).parent.parent


def run(*command, stdin=None, check=True, **options):
    if command[0] in ("bcftools", "tabix") and not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    stdin = stdin.encode() if isinstance(stdin, str) else stdin
    result = subprocess.run(list(map(str, command)), input=stdin, capture_output=True, **options)
    result.stdout, result.stderr = (at.decode("latin-1") for at in (result.stdout, result.stderr))
    assert "Traceback" not in result.stderr, result.stderr
    assert not check or result.returncode == 0, result.stderr
    return result


def refused(*command, **options):
    """The message of a command that must fail."""
    result = run(*command, check=False, **options)
    assert result.returncode != 0
    return result.stderr


def rows(text, separator="\t"):
    return list(csv.DictReader(io.StringIO(text, newline=None), delimiter=separator))


def name(snv):
    return ":".join(map(str, snv))

"""Starts `driveratlas-build`, which a plain install has without the libraries that it needs."""

import os
import sys
from importlib.util import find_spec

from driveratlas.cli.common import run, tell
from driveratlas_build.commands import app

_NEEDED = ("pooch", "pybigtools", "pydantic", "scipy", "xgboost")


def main() -> None:
    if missing := [name for name in _NEEDED if not find_spec(name)]:
        tell(
            f"error: driveratlas-build needs {', '.join(missing)}, from the `build` extra. "
            'In a clone: pip install ".[build]"'
        )
        sys.exit(1)
    # Workers inherit these. With one thread each, no sum depends on the machine's cores.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    sys.exit(run(app))

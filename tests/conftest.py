import functools
import gzip

import pytest
from hypothesis import settings

import driveratlas
from helpers import BIN, refused, run
from world import World

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def no_release_from_the_environment(monkeypatch):
    monkeypatch.delenv("DRIVERATLAS_RELEASE", raising=False)


@pytest.fixture(scope="session")
def world():
    return World()


@pytest.fixture(scope="session")
def sources(world, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    world.write(folder)
    return folder


@pytest.fixture(scope="session")
def release(sources, tmp_path_factory):
    built = tmp_path_factory.mktemp("release") / "built"
    run(BIN / "driveratlas-build", "release", sources / "recipe.toml", "-o", built, "--jobs", 2)
    # A release can be moved, to a folder with any name.
    return built.rename(built.with_name("it's [moved]"))


@pytest.fixture(scope="session")
def atlas(release):
    return driveratlas.open(release)


@pytest.fixture(scope="session")
def scores(release):
    """Every score, from the text of the tabix file."""
    lines = gzip.decompress((release / "scores.tsv.gz").read_bytes()).decode().splitlines()
    rows = map(str.split, lines[1:])
    return {(chrom, int(pos), ref, alt): float(score) for chrom, pos, ref, alt, score, _ in rows}


@pytest.fixture(scope="session")
def cli(release):
    return functools.partial(run, BIN / "driveratlas", "--release", release)


@pytest.fixture(scope="session")
def cli_refuses(release):
    return functools.partial(refused, BIN / "driveratlas", "--release", release)


@pytest.fixture(scope="session")
def snvs(world):
    """A tumour's worth of scored SNVs, in order, that both assemblies have."""
    calls = {call[:4] for call in world.calls[2000:2200] if call[0] != "X"}
    return sorted({world.hotspot, *calls})

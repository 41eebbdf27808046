"""A recipe: the sources and settings of a release, from TOML."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
)

from driveratlas.errors import InputError
from driveratlas_schema.coordinates import named_assembly

MAX_RECIPE_BYTES = 1 << 20
Assembly = Annotated[str, AfterValidator(lambda name: named_assembly(name) or name)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Source(_Section):
    path: str
    sha256: str | None = None
    credit: str = ""
    licence: str = ""


class Chain(Source):
    assembly: Assembly


class Cohort(Source):
    accepted_filters: list[str] = []
    population_frequency_columns: list[str] = []
    batch_column: str | None = None


class Track(Source):
    use: Literal["mutation_rate", "conservation", "artefacts"]
    columns: list[Annotated[int, Field(ge=4)]] = []


class GeneTable(Source):
    use: Literal["mutation_rate", "selection"]
    columns: list[str] = []


class Settings(_Section):
    seed: NonNegativeInt = 1
    folds: Annotated[int, Field(ge=3, le=20)] = 5
    hypermutator_burden: PositiveInt = 1000
    calling_burden: PositiveInt = 500
    false_discovery_rate: Annotated[float, Field(gt=0, lt=1)] = 0.05
    possible_score: Annotated[float, Field(gt=0, lt=1)] = 0.2
    trees: PositiveInt = 20
    depth: Annotated[int, Field(ge=1, le=12)] = 6


class Recipe(_Section):
    name: str
    assembly: Assembly
    evaluate: bool = False
    genome: Source
    annotation: Source
    cohort: Cohort
    chain: Chain | None = None
    germline: Source | None = None
    symbols: Source | None = None
    domains: Source | None = None
    protein_model: Source | None = None
    tracks: dict[str, Track] = {}
    gene_tables: dict[str, GeneTable] = {}
    model: Settings = Settings()

    def sources(self) -> Iterator[tuple[str, Source]]:
        for name, value in self:
            if isinstance(value, Source):
                yield name, value
            elif isinstance(value, dict):
                yield from ((f"{name}.{key}", source) for key, source in value.items())

    def tracks_for(self, use: str) -> dict[str, Track]:
        return {name: track for name, track in self.tracks.items() if track.use == use}


def read_recipe(path: Path) -> Recipe:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_RECIPE_BYTES + 1)
        if len(data) > MAX_RECIPE_BYTES:
            raise InputError(f"{path} is larger than a recipe's limit of 1 MiB.")
        return Recipe.model_validate(tomllib.loads(data.decode("utf-8-sig")))
    except OSError as error:
        raise InputError(f"Cannot read the recipe {path}: {error.strerror}.") from error
    except ValidationError as error:
        problems = [f"{'.'.join(map(str, at['loc']))}: {at['msg']}" for at in error.errors()]
        raise InputError(f"{path} is not a valid recipe. {'; '.join(problems[:10])}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}.") from error

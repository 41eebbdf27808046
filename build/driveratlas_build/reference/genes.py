"""Tables with a row for a gene: symbols, covariates and protein domains."""

import io
from collections.abc import Sequence

import numpy as np
import pandas as pd

from driveratlas.errors import InputError
from driveratlas.formats.columns import plain_name
from driveratlas.formats.lines import Lines
from driveratlas.formats.streams import open_input
from driveratlas.formats.table import SEPARATORS, split_header
from driveratlas_build.recipe import GeneTable, Source

_MOST_TITLE_LINES = 200


def read_named_table(path: str, required: Sequence[str]) -> pd.DataFrame:
    """The table under the first line that names the required columns. Names become plain."""
    wanted = set(map(plain_name, required))
    with open_input(path) as source:
        for line in (lines := Lines(source)):
            for separator in SEPARATORS:
                names = list(map(plain_name, split_header(line, separator)))
                if wanted <= set(names):
                    return _parse(b"".join([line, *lines]), separator, path)
            if lines.number > _MOST_TITLE_LINES:
                break
    raise InputError(f"{path} has no header with the columns {', '.join(required)}.")


def _parse(data: bytes, separator: str, path: str) -> pd.DataFrame:
    try:
        table = pd.read_csv(
            io.BytesIO(data), sep=separator, index_col=False, low_memory=False, encoding="latin-1"
        )
    except ValueError as error:
        raise InputError(f"{path} is not a regular table: {error}") from error
    return table.dropna(how="all").rename(columns=plain_name)


def gene_aliases(symbols: Source | None, genes: pd.DataFrame) -> dict[str, str]:
    """Other HGNC symbols of the annotation's genes, where they mean just one of them."""
    if not symbols:
        return {}
    table = read_named_table(
        symbols.path, ["symbol", "prev_symbol", "alias_symbol", "ensembl_gene_id"]
    ).fillna("")
    own = dict(zip(genes["gene"].str.upper(), genes["gene"], strict=True))
    by_id = dict(zip(genes["gene_id"].str.partition(".")[0], genes["gene"], strict=True))
    gene = table["ensemblgeneid"].map(by_id).fillna(table["symbol"].str.upper().map(own))
    claims = pd.concat(
        pd.DataFrame({"alias": table[name].str.upper().str.split("|"), "gene": gene, "rank": rank})
        for rank, name in enumerate(["symbol", "prevsymbol", "aliassymbol"])
    ).explode("alias")
    # An approved symbol beats another gene's former one, which beats a mere alias.
    best = claims[claims["rank"] == claims.groupby("alias")["rank"].transform("min")]
    single = best.drop_duplicates().drop_duplicates("alias", keep=False).dropna()
    single = single[~single["alias"].isin([*own, ""])].sort_values("alias")
    return dict(zip(single["alias"], single["gene"], strict=True))


def with_own_symbols(table: pd.DataFrame, aliases: dict[str, str]) -> pd.DataFrame:
    """Genes in upper case and as the annotation names them. Rows that needed no alias go first."""
    given = table["gene"].astype(str).str.strip().str.upper()
    renamed = given.map(aliases).astype("str").str.upper()
    table = table.assign(gene=renamed.fillna(given))
    return table.iloc[np.argsort(renamed.notna().to_numpy(), kind="stable")]


def read_covariates(source: GeneTable, genes: list[str], aliases: dict[str, str]) -> pd.DataFrame:
    """A row for each gene. A gap gets its column's median, so that no model learns from gaps."""
    table = with_own_symbols(read_named_table(source.path, ["gene", *source.columns]), aliases)
    table = table.drop_duplicates("gene").set_index("gene").reindex(map(str.upper, genes))
    if source.columns:
        table = table[list(map(plain_name, source.columns))].apply(pd.to_numeric, errors="coerce")
    numbers = table.select_dtypes("number").replace([np.inf, -np.inf], np.nan)
    if numbers.empty or numbers.isna().all().any():
        raise InputError(
            f"{source.path} has a column with no number for any annotated gene. "
            "Check its symbols, and that its decimals have a point."
        )
    return numbers.fillna(numbers.median()).reset_index(drop=True)

"""Makes a join with `scores` take time in step with the other table, not with the release.

DuckDB reads every score to join a few. So where a query joins `scores` on equal `chrom` and `pos`,
we run the other side first and put just the rows at its positions in the view's place. A query of
any other shape runs as written.
"""

import json
from collections.abc import Iterator
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from driveratlas.arrays import distinct, to_arrow
from driveratlas.loci import position_of
from driveratlas.release import Release
from driveratlas_schema.coordinates import MAX_POSITION
from driveratlas_schema.tables import select_scores

Node = dict[str, Any]
# The sides of each join whose unmatched rows do not reach its result.
_FILTERED_SIDES = {
    "INNER": ("left", "right"),
    "SEMI": ("left", "right"),
    "LEFT": ("right",),
    "ANTI": ("right",),
    "RIGHT": ("left",),
}
_PURE_FUNCTIONS = (
    "abs|avg|concat|contains|count|count_star|left|len|length|lower|ltrim|max|min|read_csv|"
    "read_parquet|regexp_matches|regexp_replace|replace|right|round|split_part|starts_with|"
    "substr|substring|sum|trim|upper"
)


def narrow_scores(connection: duckdb.DuckDBPyConnection, release: Release, query: str) -> str:
    tree = _parse(connection, query)
    if tree["error"] or len(tree["statements"]) != 1:
        return query
    names = [entry["key"].lower() for node in _nodes(tree) for entry in _ctes(node)]
    # The other side runs twice, so its names must have one meaning and its rows be repeatable.
    if "scores" in names or len(set(names)) < len(names):
        return query
    narrowed = 0
    for select in list(_nodes(tree)):
        if select.get("type") != "SELECT_NODE":
            continue
        for scores, other, keys in _joins(
            select["from_table"], _conjuncts(select.get("where_clause"))
        ):
            positions = _positions(connection, tree, other, keys)
            if positions is not None:
                narrowed += 1
                name = f"scores_in_join_{narrowed}"
                connection.register(f"{name}_rows", _stored_rows(release, positions))
                connection.execute(f"CREATE VIEW {name} AS {select_scores(f'{name}_rows')}")
                scores |= {"alias": scores["alias"] or "scores", "table_name": name}
                scores["qualified_name"] = {"path": [name]}
    return _write(connection, tree) if narrowed else query


def _parse(connection: duckdb.DuckDBPyConnection, query: str) -> Node:
    tree: Node = json.loads(
        connection.execute("SELECT json_serialize_sql(?)", [query]).fetchall()[0][0]
    )
    return tree


def _write(connection: duckdb.DuckDBPyConnection, tree: Node) -> str:
    return str(
        connection.execute("SELECT json_deserialize_sql(?)", [json.dumps(tree)]).fetchall()[0][0]
    )


def _nodes(tree: Any) -> Iterator[Node]:
    pending = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, dict):
            yield node
            pending += reversed(node.values())
        elif isinstance(node, list):
            pending += reversed(node)


def _ctes(node: Node) -> list[Node]:
    return list((node.get("cte_map") or {}).get("map", []))


def _conjuncts(condition: Node | None) -> list[Node]:
    if condition and condition["type"] == "CONJUNCTION_AND":
        return [part for child in condition["children"] for part in _conjuncts(child)]
    return [condition] if condition else []


def _joins(table: Node, where: list[Node]) -> Iterator[tuple[Node, Node, list[Node]]]:
    """Each joined `scores`, with the other side and its expressions for chrom and pos."""
    if table["type"] != "JOIN" or table["ref_type"] not in ("REGULAR", "CROSS"):
        return
    for side, other in (("left", "right"), ("right", "left")):
        scores = table[side]
        yield from _joins(scores, where if table["join_type"] == "INNER" else [])
        is_scores = [name.lower() for name in scores.get("qualified_name", {}).get("path", [])] == [
            "scores"
        ]
        if not is_scores or scores.get("sample") or scores.get("column_name_alias"):
            continue
        if side in _FILTERED_SIDES.get(table["join_type"], ()):
            conditions = _conjuncts(table.get("condition")) + (
                where if table["join_type"] == "INNER" else []
            )
            keys = [
                _key(table, scores["alias"] or "scores", column, conditions)
                for column in ("chrom", "pos")
            ]
            if keys[0] and keys[1]:
                yield scores, table[other], [keys[0], keys[1]]


def _key(join: Node, alias: str, column: str, conditions: list[Node]) -> Node | None:
    """What a column of `scores` must equal."""
    if column in map(str.lower, join.get("using_columns") or []):
        return {"class": "COLUMN_REF", "type": "COLUMN_REF", "column_names": [column]}
    for condition in conditions:
        if condition["type"] == "COMPARE_EQUAL":
            for side, other in (("left", "right"), ("right", "left")):
                names = [name.lower() for name in condition[side].get("column_names", [])]
                if names == [alias.lower(), column]:
                    return dict(condition[other])
    return None


def _positions(
    connection: duckdb.DuckDBPyConnection, tree: Node, other: Node, keys: list[Node]
) -> pa.Table | None:
    """The other side's distinct positions, if it runs alone and gives the same rows each time."""
    probe = _parse(connection, "SELECT 1")
    select = probe["statements"][0]["node"]
    ctes = {entry["key"].lower(): entry for node in _nodes(tree) for entry in _ctes(node)}
    used, pending = set(), [other, *keys]
    while pending:
        for node in _nodes(pending.pop()):
            if (name := str(node.get("table_name")).lower()) in ctes and name not in used:
                used.add(name)
                pending.append(ctes[name])
    select |= {"select_list": keys, "from_table": other}
    select["cte_map"] = {"map": [entry for name, entry in ctes.items() if name in used]}
    if not all(map(_is_repeatable, _nodes(select))):
        return None
    try:
        return connection.sql(
            f"SELECT DISTINCT chrom::VARCHAR AS chrom, pos::BIGINT AS pos "
            f"FROM ({_write(connection, probe)}) AS other(chrom, pos) "
            f"WHERE chrom IS NOT NULL AND pos::BIGINT BETWEEN 1 AND {MAX_POSITION}"
        ).to_arrow_table()
    except duckdb.Error:  # it refers to an outer query, say
        return None


def _is_repeatable(node: Node) -> bool:
    """False for anything that picks among rows, or calls a function outside a short list."""
    picks_rows = (
        node.get("sample")
        or node.get("distinct_on_targets")
        or node.get("class") == "WINDOW"
        or "LIMIT" in str(node.get("type"))
        or node.get("table_name") == "scores"
    )
    is_call = node.get("class") == "FUNCTION" and not node.get("is_operator")
    return not picks_rows and (
        not is_call or node["function_name"].lower() in _PURE_FUNCTIONS.split("|")
    )


def _stored_rows(release: Release, positions: pa.Table) -> pa.Table:
    loci = distinct(release.contigs.loci(positions["chrom"], positions["pos"]))
    rows, covered = release.store.rows(loci)
    columns = {
        "chrom": release.contigs.spell(loci[covered]).cast(pa.string()),
        "pos": to_arrow(position_of(loci[covered]).astype(np.int32)),
        "pattern": to_arrow(release.store.patterns(rows)),
    }
    return pa.Table.from_arrays(list(columns.values()), list(columns))

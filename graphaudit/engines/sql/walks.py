"""Homophily of the one- and two-hop operators in SQL, by the method of `engines.memory.walks`.

An operator is a product of adjacency matrices. For each node, `total_X` is its row sum under the
operator X, `same_X` is the part of that on its own class, and `own_X` is its self-loop. The strict
scores leave out self-loops and walks that return to their start, and the published ones do not.
"""

from collections.abc import Mapping

import numpy as np

from graphaudit.engines.memory.walks import TRANSPOSE
from graphaudit.engines.sql.backend import Backend
from graphaudit.kernels.types import Array
from graphaudit.model.summaries import MATRIX_CLASSES, ONE_WAY, RowShares, Walks, operators

_MATRICES = tuple(TRANSPOSE)


def walks(db: Backend, hops: int, classes: int, edges: int) -> Walks:
    """Return the scores for one or two hops, and leave the tables that `concentration` reads."""
    requested = operators(hops)
    _one_hop(db)
    strict, published = _shares(db, "{one_hop}", {f: ("0", "0", f"own_{f}") for f in _MATRICES})
    if products := {name: factors for name, factors in requested.items() if len(factors) == 2}:
        _two_hops(db, products, edges)
        added = {name: _with_loops(name, *factors) for name, factors in products.items()}
        strict_products, published_products = _shares(db, "{two_hops}", added)
        strict, published = strict | strict_products, published | published_products
    return Walks(
        published={name: published[name] for name in requested},
        strict={name: strict[name] for name in requested},
        arcs=_arcs(db, classes),
        one_way=_runs_one_way(db),
    )


def _shares(
    db: Backend, table: str, added: Mapping[str, tuple[str, str, str]]
) -> tuple[dict[str, RowShares], dict[str, RowShares]]:
    """Return the strict and the published score of each operator, from a table of strict sums.

    `added` gives three SQL terms that the published score adds to a row: the weight on its class,
    the total weight, and the weight on its own node.
    """
    parts = []
    for name, (more_same, more_total, returning) in added.items():
        strict = f"same_{name}", f"total_{name}", "0"
        published = f"same_{name} + {more_same}", f"total_{name} + {more_total}", returning
        for same, others, own in (strict, published):
            total = f"nullif({others} + {own}, 0)"
            share = f"({same} + {own}) / {total}"
            parts.append(f"count({total}), avg({share}), var_pop({share}), avg(({own}) / {total})")
    numbers = db.numbers(f"SELECT {', '.join(parts)} FROM {table} WHERE centre_class >= 0")
    shares = [RowShares(int(rows), *rest) for rows, *rest in np.reshape(numbers, (-1, 4)).tolist()]
    return dict(zip(added, shares[0::2], strict=True)), dict(zip(added, shares[1::2], strict=True))


def _for_each_matrix(template: str) -> str:
    """Repeat a column's SQL for each adjacency matrix, whose name replaces the suffix `_F`."""
    return ", ".join(template.replace("_F", f"_{matrix}") for matrix in _MATRICES)


def _one_hop(db: Backend) -> None:
    """Create {cells}, with each node's weight on each class, and {one_hop}, with its row sums."""
    same_class = "sum(CASE WHEN centre_class = other_class THEN w_F ELSE 0 END) AS same_F"
    db.keep(
        "cells",
        f"""
        SELECT centre, centre_class, other_class, {_for_each_matrix("sum(w_F * is_edge) AS w_F")}
        FROM {{endpoints}} WHERE other_class >= 0 GROUP BY centre, centre_class, other_class""",
    )
    db.keep(
        "one_hop",
        f"""
        SELECT c.*, {_for_each_matrix("coalesce(w_F, 0) AS own_F")} FROM (
            SELECT centre AS node, centre_class, {_for_each_matrix("sum(w_F) AS total_F")},
                {_for_each_matrix(same_class)}
            FROM {{cells}} GROUP BY centre, centre_class) c
        LEFT JOIN (SELECT * FROM {{endpoints}} WHERE is_edge = 0) l ON node = centre""",
    )


def _two_hops(db: Backend, products: Mapping[str, tuple[str, ...]], edges: int) -> None:
    """Create {two_hops}, with the strict row sums and the columns that `_with_loops` refers to."""
    db.step(
        "with_cells",
        f"""
        SELECT e.*, {_for_each_matrix("c.w_F AS onward_F")} FROM {{endpoints}} e
        JOIN {{cells}} c ON e.centre = c.centre AND e.other_class = c.other_class
        WHERE is_edge = 1""",
        2 * edges,
    )
    db.step(
        "with_totals",
        f"""
        SELECT e.*, {_for_each_matrix("total_F")}
        FROM {{with_cells}} e JOIN {{one_hop}} ON centre = node""",
        2 * edges,
    )
    sums = {}
    for name, (first, second) in products.items():
        entering, back = f"w_{TRANSPOSE[first]}", f"w_{second}"
        sums[f"same_{name}"] = f"{entering} * (onward_{second} - {back})"
        sums[f"total_{name}"] = f"{entering} * (total_{second} - {back})"
        sums[f"back_{name}"] = f"{entering} * {back}"
    db.keep(
        "products",
        f"""
        SELECT other AS node, other_class AS centre_class,
            {", ".join(f"sum({term}) AS {name}" for name, term in sums.items())}
        FROM {{with_totals}} GROUP BY other, other_class""",
    )
    same_class = "CASE WHEN e.centre_class = other_class THEN w_F * own_F ELSE 0 END"
    db.keep(
        "into_loops",
        f"""
        SELECT centre AS node, {_for_each_matrix("sum(w_F * own_F) AS total_into_F")},
            {_for_each_matrix(f"sum({same_class}) AS same_into_F")}
        FROM {{endpoints}} e JOIN {{one_hop}} t ON other = node
        WHERE is_edge = 1 AND own_U > 0 AND other_class >= 0 GROUP BY centre""",
    )
    prefixes = ("own", "same", "total", "same_into", "total_into")
    names = [*sums, *(f"{prefix}_{matrix}" for prefix in prefixes for matrix in _MATRICES)]
    db.view(
        "two_hops",
        f"""
        SELECT node, centre_class, {", ".join(f"coalesce({name}, 0) AS {name}" for name in names)}
        FROM {{products}} FULL JOIN {{one_hop}} USING (node, centre_class)
        LEFT JOIN {{into_loops}} USING (node)""",
    )


def _with_loops(name: str, first: str, second: str) -> tuple[str, str, str]:
    """Return the terms that self-loops and returning walks add to a two-hop operator.

    With self-loops L, (P + L)(Q + L) is the strict PQ plus LQ, PL, LL and the diagonal of PQ.
    """
    same, total = (
        f"own_{first} * {column}_{second} + {column}_into_{first}" for column in ("same", "total")
    )
    return same, total, f"back_{name} + own_{first} * own_{second}"


def _runs_one_way(db: Backend) -> bool:
    """Return whether nearly all one-way edges follow the order of the ids or of the node table."""
    a_length, b_length = (f"length(CAST({end}.id AS STRING))" for end in "ab")
    natural = f"CASE WHEN {a_length} = {b_length} THEN a.id < b.id ELSE {a_length} < {b_length} END"
    pairs, *ascending = db.numbers(f"""
        SELECT count(*), count_if(a.id < b.id), count_if({natural}),
            count_if(a.position < b.position)
        FROM {{endpoints}} JOIN {{nodes}} a ON centre = a.node JOIN {{nodes}} b ON other = b.node
        WHERE is_edge = 1 AND w_At = 0""")
    if db.row("SELECT 1 FROM {nodes} WHERE position IS NULL"):
        ascending.pop()
    return any(min(count, pairs - count) <= (1 - ONE_WAY) * pairs for count in ascending)


def _arcs(db: Backend, classes: int) -> Array | None:
    """Return the directed class-by-class weights, or None if there are too many classes."""
    if classes > MATRIX_CLASSES:
        return None
    arcs = np.zeros((classes, classes))
    for centre_class, other_class, weight in db.rows(
        "SELECT centre_class, other_class, sum(w_A) FROM {cells} "
        "WHERE centre_class >= 0 GROUP BY centre_class, other_class"
    ):
        arcs[centre_class, other_class] = weight
    return arcs


def concentration(db: Backend, name: str, rows: int) -> float:
    """Return `Engine.concentration` for a strict operator with `rows` non-empty rows."""
    first, *rest = operators(2)[name]
    total = f"total_{name}"
    start = f"""
        SELECT node, 1 / ({total} * {rows}) AS mass
        FROM {"{two_hops}" if rest else "{one_hop}"} WHERE centre_class >= 0 AND {total} > 0"""
    steps = f"""
        SELECT e.*, mass * w_{first} AS mass FROM {{endpoints}} e
        JOIN ({start}) s ON e.centre = s.node WHERE is_edge = 1"""
    reached = f"SELECT other AS node, mass FROM ({steps}) WHERE other_class >= 0"
    for second in rest:
        db.keep("middles", f"SELECT other AS node, sum(mass) AS mass FROM ({steps}) GROUP BY other")
        reached = f"""
            SELECT other AS node, mass * w_{second} AS mass FROM {{endpoints}} e
            JOIN {{middles}} m ON e.centre = m.node WHERE is_edge = 1 AND other_class >= 0
            UNION ALL SELECT centre, -mass * w_{TRANSPOSE[second]} FROM ({steps})"""
    per_node = f"SELECT sum(mass) AS mass FROM ({reached}) GROUP BY node"
    return float(db.numbers(f"SELECT sum(mass * mass) FROM ({per_node})")[0])

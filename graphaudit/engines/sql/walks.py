"""Scores of the one- and two-hop operators. engines/memory/walks.py explains the method."""

from collections.abc import Mapping

import numpy as np

from graphaudit.engines.memory.walks import TRANSPOSE
from graphaudit.engines.sql.backend import Backend
from graphaudit.kernels.types import Array
from graphaudit.model.summaries import MATRIX_CLASSES, ONE_WAY, RowShares, Walks, operators

_FACTORS = tuple(TRANSPOSE)


def walks(db: Backend, hops: int, classes: int, edges: int) -> Walks:
    wanted = operators(hops)
    _one_hop(db)
    strict, published = _shares(db, "{one_hop}", {f: ("0", "0", f"own_{f}") for f in _FACTORS})
    if products := {name: factors for name, factors in wanted.items() if len(factors) == 2}:
        _two_hops(db, products, edges)
        added = {name: _with_loops(name, *factors) for name, factors in products.items()}
        strict_products, published_products = _shares(db, "{two_hops}", added)
        strict, published = strict | strict_products, published | published_products
    return Walks(
        published={name: published[name] for name in wanted},
        strict={name: strict[name] for name in wanted},
        arcs=_arcs(db, classes),
        one_way=_runs_one_way(db),
    )


def _shares(
    db: Backend, table: str, added: Mapping[str, tuple[str, str, str]]
) -> tuple[dict[str, RowShares], dict[str, RowShares]]:
    """Strict and published, from a table of strict sums.

    The published reading adds three weights: on the row's label, in total, and on its own node.
    """
    parts = []
    for name, (more_same, more_total, returning) in added.items():
        strict = f"same_{name}", f"total_{name}", "0"
        published = f"same_{name} + {more_same}", f"total_{name} + {more_total}", returning
        for same, others, own in (strict, published):
            total = f"nullif({others} + {own}, 0)"
            share = f"({same} + {own}) / {total}"
            parts.append(f"count({total}), avg({share}), var_pop({share}), avg(({own}) / {total})")
    numbers = db.numbers(f"SELECT {', '.join(parts)} FROM {table} WHERE near >= 0")
    found = [RowShares(int(rows), *rest) for rows, *rest in np.reshape(numbers, (-1, 4)).tolist()]
    return dict(zip(added, found[0::2], strict=True)), dict(zip(added, found[1::2], strict=True))


def _each(template: str) -> str:
    """A column for each factor, which stands in place of F."""
    return ", ".join(template.replace("_F", f"_{factor}") for factor in _FACTORS)


def _one_hop(db: Backend) -> None:
    db.keep(
        "cells",
        f"""
        SELECT centre, near, far, {_each("sum(w_F * apart) AS w_F")}
        FROM {{ends}} WHERE far >= 0 GROUP BY centre, near, far""",
    )
    db.keep(
        "one_hop",
        f"""
        SELECT c.*, {_each("coalesce(w_F, 0) AS own_F")} FROM (
            SELECT centre AS node, near, {_each("sum(w_F) AS total_F")},
                {_each("sum(CASE WHEN near = far THEN w_F ELSE 0 END) AS same_F")}
            FROM {{cells}} GROUP BY centre, near) c
        LEFT JOIN (SELECT * FROM {{ends}} WHERE apart = 0) l ON node = centre""",
    )


def _two_hops(db: Backend, products: Mapping[str, tuple[str, ...]], edges: int) -> None:
    """{two_hops} has the strict sums, and beside them all that `_with_loops` names."""
    db.step(
        "with_cells",
        f"""
        SELECT e.*, {_each("c.w_F AS onward_F")} FROM {{ends}} e
        JOIN {{cells}} c ON e.centre = c.centre AND e.far = c.far WHERE apart = 1""",
        2 * edges,
    )
    db.step(
        "with_totals",
        f"SELECT e.*, {_each('total_F')} FROM {{with_cells}} e JOIN {{one_hop}} ON centre = node",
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
        SELECT other AS node, far AS near,
            {", ".join(f"sum({term}) AS {name}" for name, term in sums.items())}
        FROM {{with_totals}} GROUP BY other, far""",
    )
    db.keep(
        "into_loops",
        f"""
        SELECT centre AS node, {_each("sum(w_F * own_F) AS total_into_F")},
            {_each("sum(CASE WHEN e.near = far THEN w_F * own_F ELSE 0 END) AS same_into_F")}
        FROM {{ends}} e JOIN {{one_hop}} t ON other = node
        WHERE apart = 1 AND own_U > 0 AND far >= 0 GROUP BY centre""",
    )
    kinds = ("own", "same", "total", "same_into", "total_into")
    names = [*sums, *(f"{kind}_{factor}" for kind in kinds for factor in _FACTORS)]
    db.view(
        "two_hops",
        f"""
        SELECT node, near, {", ".join(f"coalesce({name}, 0) AS {name}" for name in names)}
        FROM {{products}} FULL JOIN {{one_hop}} USING (node, near)
        LEFT JOIN {{into_loops}} USING (node)""",
    )


def _with_loops(name: str, first: str, second: str) -> tuple[str, str, str]:
    """With loops L, (P + L)(Q + L) adds to the strict PQ: LQ and PL, and its diagonal and LL."""
    same, total = (f"own_{first} * {of}_{second} + {of}_into_{first}" for of in ("same", "total"))
    return same, total, f"back_{name} + own_{first} * own_{second}"


def _runs_one_way(db: Backend) -> bool:
    one, other = (f"length(CAST({end}.id AS STRING))" for end in "ab")
    natural = f"CASE WHEN {one} = {other} THEN a.id < b.id ELSE {one} < {other} END"
    pairs, *ascending = db.numbers(f"""
        SELECT count(*), count_if(a.id < b.id), count_if({natural}),
            count_if(a.position < b.position)
        FROM {{ends}} JOIN {{nodes}} a ON centre = a.node JOIN {{nodes}} b ON other = b.node
        WHERE apart = 1 AND w_At = 0""")
    if db.row("SELECT 1 FROM {nodes} WHERE position IS NULL"):
        ascending.pop()
    return any(min(count, pairs - count) <= (1 - ONE_WAY) * pairs for count in ascending)


def _arcs(db: Backend, classes: int) -> Array | None:
    if classes > MATRIX_CLASSES:
        return None
    arcs = np.zeros((classes, classes))
    for near, far, weight in db.rows(
        "SELECT near, far, sum(w_A) FROM {cells} WHERE near >= 0 GROUP BY near, far"
    ):
        arcs[near, far] = weight
    return arcs


def concentration(db: Backend, name: str, rows: int) -> float:
    """Of a strict operator with this many rows, from the tables that `walks` left."""
    first, *rest = operators(2)[name]
    total = f"total_{name}"
    start = f"""
        SELECT node, 1 / ({total} * {rows}) AS mass
        FROM {"{two_hops}" if rest else "{one_hop}"} WHERE near >= 0 AND {total} > 0"""
    steps = f"""
        SELECT e.*, mass * w_{first} AS mass FROM {{ends}} e
        JOIN ({start}) s ON e.centre = s.node WHERE apart = 1"""
    reached = f"SELECT other AS node, mass FROM ({steps}) WHERE far >= 0"
    for second in rest:
        db.keep("middles", f"SELECT other AS node, sum(mass) AS mass FROM ({steps}) GROUP BY other")
        reached = f"""
            SELECT other AS node, mass * w_{second} AS mass FROM {{ends}} e
            JOIN {{middles}} m ON e.centre = m.node WHERE apart = 1 AND far >= 0
            UNION ALL SELECT centre, -mass * w_{TRANSPOSE[second]} FROM ({steps})"""
    per_node = f"SELECT sum(mass) AS mass FROM ({reached}) GROUP BY node"
    return float(db.numbers(f"SELECT sum(mass * mass) FROM ({per_node})")[0])

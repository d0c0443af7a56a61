"""Scores of the one- and two-hop operators. engines/memory/walks.py explains the method."""

import numpy as np

from graphaudit.engines.memory.walks import TRANSPOSE
from graphaudit.engines.sql.backend import Backend
from graphaudit.kernels.types import Array
from graphaudit.model.summaries import MATRIX_CLASSES, ONE_WAY, RowShares, Walks, operators

_FACTORS = tuple(TRANSPOSE)
_READINGS = {"published": "1", "strict": "apart"}  # what multiplies an entry


def walks(db: Backend, hops: int, classes: int) -> Walks:
    wanted = operators(hops)
    sums = [
        (f"{reading}_{f}", f"w_{f} * {kept}")
        for reading, kept in _READINGS.items()
        for f in _FACTORS
    ]
    db.keep(
        "cells",
        f"""
        SELECT centre, near, far, {", ".join(f"sum({entry}) AS {name}" for name, entry in sums)},
            {", ".join(f"sum(w_{f} * (1 - apart)) AS loop_{f}" for f in _FACTORS)}
        FROM {{ends}} WHERE far >= 0 GROUP BY centre, near, far""",
    )
    db.keep(
        "one_hop",
        f"""
        SELECT centre AS node, near, {", ".join(f"sum(loop_{f}) AS own_{f}" for f in _FACTORS)},
            {", ".join(f"sum({n}) AS total_{n}" for n, _ in sums)},
            {", ".join(f"sum({n} * CAST(near = far AS INT)) AS same_{n}" for n, _ in sums)}
        FROM {{cells}} GROUP BY centre, near""",
    )
    columns = []
    for name, (first, second) in ((n, f) for n, f in wanted.items() if len(f) == 2):
        entering = f"w_{TRANSPOSE[first]}"
        columns.append(f"sum({entering} * w_{second}) AS own_{name}")
        for part, table in (("same", "c."), ("total", "t.total_")):
            columns.append(
                f"sum({entering} * {table}published_{second}) AS {part}_published_{name}"
            )
            columns.append(
                f"sum({entering} * apart * ({table}strict_{second} - w_{second})) "
                f"AS {part}_strict_{name}"
            )
    if columns:
        db.keep(
            "two_hops",
            f"""
            SELECT other AS node, e.far AS near, {", ".join(columns)} FROM {{ends}} e
            JOIN {{cells}} c ON e.centre = c.centre AND e.far = c.far
            JOIN {{one_hop}} t ON e.centre = t.node GROUP BY other, e.far""",
        )
    found: dict[str, dict[str, RowShares]] = {reading: {} for reading in _READINGS}
    for length in range(1, hops + 1):
        keys = [(r, name) for r in _READINGS for name, f in wanted.items() if len(f) == length]
        parts = []
        for reading, name in keys:
            total = f"nullif(total_{reading}_{name}, 0)"
            share, own = (
                f"same_{reading}_{name} / {total}",
                f"own_{name}" if reading == "published" else "0",
            )
            parts.append(f"count({total}), avg({share}), var_pop({share}), avg({own} / {total})")
        numbers = db.numbers(f"SELECT {', '.join(parts)} FROM {_table(length)} WHERE near >= 0")
        for at, (reading, name) in enumerate(keys):
            found[reading][name] = RowShares(
                numbers[4 * at], *map(float, numbers[4 * at + 1 : 4 * at + 4])
            )
    return Walks(
        published={name: found["published"][name] for name in wanted},
        strict={name: found["strict"][name] for name in wanted},
        arcs=_arcs(db, classes),
        one_way=_runs_one_way(db),
    )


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


def _table(length: int) -> str:
    return "{one_hop}" if length == 1 else "{two_hops}"


def _arcs(db: Backend, classes: int) -> Array | None:
    if classes > MATRIX_CLASSES:
        return None
    arcs = np.zeros((classes, classes))
    for near, far, weight in db.rows(
        "SELECT near, far, sum(strict_A) FROM {cells} WHERE near >= 0 GROUP BY near, far"
    ):
        arcs[near, far] = weight
    return arcs


def concentration(db: Backend, name: str, rows: int) -> float:
    """Of a strict operator with this many rows, from the tables that `walks` left."""
    first, *rest = operators(2)[name]
    total = f"total_strict_{name}"
    start = f"""
        SELECT node, 1 / ({total} * {rows}) AS mass
        FROM {_table(1 + len(rest))} WHERE near >= 0 AND {total} > 0"""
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

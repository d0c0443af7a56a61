"""The class-by-class summary. Only class-level rows leave the database."""

import numpy as np

from graphaudit.engines.sql.backend import Backend
from graphaudit.graph import Array
from graphaudit.summaries import Summary

MEASURED = "apart = 1 AND near >= 0 AND far >= 0"


def per_class(db: Backend, classes: int, query: str) -> Array:
    found = np.zeros(classes, np.int64)
    for label, count in db.rows(query):
        found[label] = count
    return found


def summarise(db: Backend, sizes: Array, *, has_targets: bool) -> Summary:
    db.keep(
        "degrees",
        f"""
        SELECT centre, near, sum(w_U) AS degree, count(*) AS n, sum(w_U * w_U) AS squares
        FROM {{ends}} WHERE {MEASURED} GROUP BY centre, near""",
    )
    cells = db.fetch("""
        SELECT e.near, far, sum(w_U), sum(w_U / degree) FROM {ends} e
        JOIN {degrees} USING (centre)
        WHERE apart = 1 AND far >= 0 GROUP BY e.near, far ORDER BY e.near, far""")
    first, second, ends, shares = (column.to_numpy() for column in cells.columns)
    count, squares = db.numbers("SELECT sum(n), sum(squares) FROM {degrees}")
    return Summary(
        sizes=sizes,
        connected=per_class(db, len(sizes), "SELECT near, count(*) FROM {degrees} GROUP BY near"),
        first=first,
        second=second,
        ends=ends,
        shares=shares,
        measured_edges=int(count) // 2,
        effective_edges=float(ends.sum() ** 2 / squares / 2) if squares else 0.0,
        target_moments=_target_moments(db) if has_targets else None,
    )


def _target_moments(db: Backend) -> tuple[float, float]:
    db.keep(
        "centred",
        """
        WITH linked AS (SELECT node, degree, value FROM {nodes} JOIN {degrees} ON node = centre)
        SELECT node, degree, CASE WHEN varies THEN value - mean ELSE 0 END AS value FROM linked
        CROSS JOIN (SELECT sum(degree * value) / sum(degree) AS mean,
            min(value) < max(value) AS varies FROM linked)""",
    )
    (covariance,) = db.numbers("""
        SELECT sum(w_U * a.value * b.value) FROM {ends}
        JOIN {centred} a ON centre = a.node JOIN {centred} b ON other = b.node
        WHERE apart = 1""")
    return covariance, db.numbers("SELECT sum(degree * value * value) FROM {centred}")[0]

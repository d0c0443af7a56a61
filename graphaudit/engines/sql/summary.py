"""The class-by-class summary. Only class-level rows leave the database.

Shared neighbours in SQL, by the formulas that `engines.memory.shared` gives.

{members} has each pair of a node and a `far` node once, and {linked} those that are measured.
"""

import numpy as np
from msgspec import Struct

from graphaudit.build.memberships import check_chain
from graphaudit.engines.sql import inputs
from graphaudit.engines.sql.backend import Backend
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array
from graphaudit.measures.tally import tally
from graphaudit.model.dataset import Route
from graphaudit.model.links import RowCounts
from graphaudit.model.row_accounts import RowTally
from graphaudit.model.summaries import (
    CORE_NODES,
    CORE_SHARE,
    HUB_LINKS,
    HUB_SHARE,
    Cells,
    Summary,
    Wiring,
    core_cut,
    hubs_of,
    largest_hubs,
)

MEASURED = "apart = 1 AND near >= 0 AND far >= 0"


def per_class(db: Backend, classes: int, query: str) -> Array:
    found = np.zeros(classes, np.int64)
    for label, count in db.rows(query):
        found[label] = count
    return found


class Queries(Struct, frozen=True, kw_only=True):
    """What differs between edges and shared neighbours."""

    degrees: str  # for each node: `centre`, its class `near`, `degree`, `n` links and `squares`
    cells: str  # two classes, their ends and their shares
    core: str  # two nodes among CORE, and the weight between them
    hubs: str | None = None  # ids and shares, where the hubs are not the graph's own nodes
    covariance: str  # of the values in {centred}


EDGES = Queries(
    degrees=f"""
        SELECT centre, near, sum(w_U) AS degree, count(*) AS n, sum(w_U * w_U) AS squares
        FROM {{ends}} WHERE {MEASURED} GROUP BY centre, near""",
    cells="""
        SELECT e.near, far, sum(w_U), sum(w_U / degree) FROM {ends} e
        JOIN {degrees} USING (centre)
        WHERE apart = 1 AND far >= 0 GROUP BY e.near, far""",
    core="""
        SELECT centre, other, w_U FROM {ends}
        WHERE centre < other AND centre IN (CORE) AND other IN (CORE)""",
    covariance="""
        SELECT sum(w_U * a.value * b.value) FROM {ends}
        JOIN {centred} a ON centre = a.node JOIN {centred} b ON other = b.node
        WHERE apart = 1""",
)


def summarise(db: Backend, queries: Queries, sizes: Array, *, has_targets: bool) -> Summary:
    db.keep("degrees", queries.degrees)
    cells = (Cells(*map(arrays.to_numpy, batch.columns)) for batch in db.batches(queries.cells))
    table = tally(cells, sizes)
    edges = (int(db.numbers("SELECT sum(n) FROM {degrees}")[0]) + 1) // 2
    return Summary(
        sizes=sizes,
        connected=per_class(db, len(sizes), "SELECT near, count(*) FROM {degrees} GROUP BY near"),
        table=table,
        measured_edges=edges,
        wiring=_wiring(db, queries, edges),
        target_moments=_target_moments(db, queries) if has_targets else None,
    )


def _wiring(db: Backend, queries: Queries, measured: int) -> Wiring:
    nodes, ends, weight_squares, degree_squares = db.numbers(
        "SELECT count(*), sum(degree), sum(squares) / 2, sum(degree * degree) FROM {degrees}"
    )
    least = 0.0 if nodes <= CORE_NODES else CORE_SHARE * ends
    query = f"""
        SELECT CAST(id AS STRING), node, degree FROM {{degrees}} JOIN {{nodes}} ON node = centre
        WHERE degree > {least:.17e}"""
    heavy = sorted(db.rows(query))
    cut = core_cut(np.array([degree for *_, degree in heavy]))
    core = {node: degree for _, node, degree in heavy if degree > cut}
    position, members = {node: at for at, node in enumerate(core)}, ", ".join(map(str, [-1, *core]))
    edges, degrees = db.rows(queries.core.replace("CORE", members)), np.array(list(core.values()))
    ids = [name for name, node, _ in heavy if node in core]
    hubs = db.rows(queries.hubs) if queries.hubs else hubs_of(ids, degrees, ends, measured)
    return Wiring(
        weight_squares=weight_squares,
        degree_squares=degree_squares,
        degrees=degrees.astype(np.float64),
        low=np.array([position[edge[0]] for edge in edges], np.int64),
        high=np.array([position[edge[1]] for edge in edges], np.int64),
        weights=np.array([edge[2] for edge in edges], np.float64),
        hubs=largest_hubs(hubs),
    )


def _target_moments(db: Backend, queries: Queries) -> tuple[float, float]:
    db.keep(
        "centred",
        """
        WITH linked AS (SELECT node, degree, value FROM {nodes} JOIN {degrees} ON node = centre)
        SELECT node, degree, CASE WHEN varies THEN value - mean ELSE 0 END AS value FROM linked
        CROSS JOIN (SELECT sum(degree * value) / sum(degree) AS mean,
            min(value) < max(value) AS varies FROM linked)""",
    )
    (covariance,) = db.numbers(queries.covariance)
    return covariance, db.numbers("SELECT sum(degree * value * value) FROM {centred}")[0]


def merge_members(db: Backend, route: Route, onward: RowTally) -> tuple[int, RowCounts]:
    """Also the number of memberships. `onward` counts the rows of a chain's second step."""
    db.keep(
        "members",
        """
        SELECT node, class, target AS far, count(*) AS n
        FROM {edge_rows} JOIN {names} ON source = id GROUP BY node, class, target""",
    )
    if len(route.steps) > 1:
        second_step = inputs.onward_rows(db, route.steps[1], onward)
        db.keep("onward", f"SELECT DISTINCT * FROM ({second_step}) o")
        (rows,) = db.numbers("""
            SELECT sum(CAST(a.n AS DOUBLE) * b.n)
            FROM (SELECT far, count(*) AS n FROM {members} GROUP BY far) a
            JOIN (SELECT source, count(*) AS n FROM {onward} GROUP BY source) b ON far = source""")
        check_chain(route.path, rows)
        db.keep(
            "members",
            """
            SELECT DISTINCT node, class, target AS far, 1 AS n
            FROM {members} JOIN {onward} ON far = source""",
        )
    members, rows = map(int, db.numbers("SELECT count(*), sum(n) FROM {members}"))
    db.view(
        "linked",
        """
        SELECT node AS centre, class AS near, far, k FROM {members} JOIN (
            SELECT far, count(*) AS k FROM {members} WHERE class >= 0
            GROUP BY far HAVING count(*) > 1) sizes USING (far)
        WHERE class >= 0""",
    )
    return members, RowCounts(
        rows=rows, self_loops=0, duplicate_rows=rows - members, reciprocal_pairs=0
    )


_OTHERS = "(b.c - CASE WHEN a.near = b.near THEN 1 ELSE 0 END) / CAST(a.k - 1 AS DOUBLE)"

QUERIES = Queries(
    degrees="""
        SELECT centre, near, CAST(count(*) AS DOUBLE) AS degree, count(*) AS n,
            power(sum(1 / sqrt(k - 1)), 2) AS squares
        FROM {linked} GROUP BY centre, near""",
    cells=f"""
        WITH counts AS (
            SELECT far, k, l.near, count(*) AS c, sum(1 / degree) AS u
            FROM {{linked}} l JOIN {{degrees}} USING (centre) GROUP BY far, k, l.near)
        SELECT a.near AS one, b.near AS other, sum(a.c * {_OTHERS}), sum(a.u * {_OTHERS})
        FROM counts a JOIN counts b USING (far) WHERE a.near <> b.near OR b.c > 1
        GROUP BY a.near, b.near""",
    core="""
        WITH core AS (SELECT * FROM {linked} WHERE centre IN (CORE))
        SELECT a.centre AS one, b.centre AS other, sum(1 / CAST(a.k - 1 AS DOUBLE))
        FROM core a JOIN core b USING (far) WHERE a.centre < b.centre
        GROUP BY a.centre, b.centre""",
    hubs=f"""
        SELECT DISTINCT far, k / total FROM {{linked}}
        CROSS JOIN (SELECT sum(degree) AS total FROM {{degrees}}) t
        WHERE k >= {HUB_LINKS} AND k >= {HUB_SHARE}e0 * total""",
    covariance="""
        SELECT sum(products) FROM (
            SELECT (power(sum(value), 2) - sum(value * value)) / (k - 1) AS products
            FROM {linked} JOIN {centred} ON centre = node GROUP BY far, k) p""",
)

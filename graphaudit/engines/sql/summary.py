"""The class-by-class summary in SQL. Only class-level rows leave the database.

Shared neighbours follow the formulas in `engines.memory.shared`. {members} has each pair of a node
and a `shared_node` once. {linked} has those of labelled nodes whose shared node has `k` >= 2
labelled members.
"""

import numpy as np
from msgspec import Struct

from graphaudit.build.memberships import check_chain_size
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
    EdgeStatistics,
    Summary,
    core_threshold,
    find_hubs,
    largest_hubs,
)

# The measures use the edges between two different labelled nodes.
_IS_MEASURED = "is_edge = 1 AND centre_class >= 0 AND other_class >= 0"


def per_class(db: Backend, classes: int, query: str) -> Array:
    """Return a query's rows of a class and a count as an array over the classes."""
    counts = np.zeros(classes, np.int64)
    for label, count in db.rows(query):
        counts[label] = count
    return counts


class Queries(Struct, frozen=True, kw_only=True):
    """The queries that differ between direct edges and shared neighbours."""

    degrees: str  # `centre`, `centre_class`, `degree`, `n` links and the weights' `squares`
    cells: str  # two classes, the weight between them, and that weight divided by degree
    core: str  # two nodes among the list that replaces CORE, and the weight between them
    hubs: str | None = None  # the ids and weight shares of hubs, if these are shared nodes
    covariance: str  # the weighted sum of products of the linked values in {centred}


EDGE_QUERIES = Queries(
    degrees=f"""
        SELECT centre, centre_class, sum(w_U) AS degree, count(*) AS n, sum(w_U * w_U) AS squares
        FROM {{endpoints}} WHERE {_IS_MEASURED} GROUP BY centre, centre_class""",
    cells="""
        SELECT e.centre_class, other_class, sum(w_U), sum(w_U / degree) FROM {endpoints} e
        JOIN {degrees} USING (centre)
        WHERE is_edge = 1 AND other_class >= 0 GROUP BY e.centre_class, other_class""",
    core="""
        SELECT centre, other, w_U FROM {endpoints}
        WHERE centre < other AND centre IN (CORE) AND other IN (CORE)""",
    covariance="""
        SELECT sum(w_U * a.value * b.value) FROM {endpoints}
        JOIN {centred} a ON centre = a.node JOIN {centred} b ON other = b.node
        WHERE is_edge = 1""",
)


def summarise(db: Backend, queries: Queries, sizes: Array, *, has_targets: bool) -> Summary:
    """Return the summary, and leave the table {degrees} for later queries."""
    db.keep("degrees", queries.degrees)
    cells = (Cells(*map(arrays.to_numpy, batch.columns)) for batch in db.batches(queries.cells))
    table = tally(cells, sizes)
    edges = (int(db.numbers("SELECT sum(n) FROM {degrees}")[0]) + 1) // 2
    return Summary(
        sizes=sizes,
        connected=per_class(
            db, len(sizes), "SELECT centre_class, count(*) FROM {degrees} GROUP BY centre_class"
        ),
        table=table,
        measured_edges=edges,
        edge_statistics=_edge_statistics(db, queries, edges),
        target_moments=_target_moments(db, queries) if has_targets else None,
    )


def _edge_statistics(db: Backend, queries: Queries, measured: int) -> EdgeStatistics:
    """Return the degree statistics and the edges among the nodes of highest degree.

    The tests against chance need them for the variance of a measure.
    """
    nodes, total_degree, weight_squares, degree_squares = db.numbers(
        "SELECT count(*), sum(degree), sum(squares) / 2, sum(degree * degree) FROM {degrees}"
    )
    min_degree = 0.0 if nodes <= CORE_NODES else CORE_SHARE * total_degree
    query = f"""
        SELECT CAST(id AS STRING), node, degree FROM {{degrees}} JOIN {{nodes}} ON node = centre
        WHERE degree > {min_degree:.17e}"""
    candidates = sorted(db.rows(query))
    cut = core_threshold(np.array([degree for *_, degree in candidates]))
    core = {node: degree for _, node, degree in candidates if degree > cut}
    position, members = (
        {node: index for index, node in enumerate(core)},
        ", ".join(map(str, [-1, *core])),
    )
    edges, degrees = db.rows(queries.core.replace("CORE", members)), np.array(list(core.values()))
    ids = [name for name, node, _ in candidates if node in core]
    hubs = (
        db.rows(queries.hubs) if queries.hubs else find_hubs(ids, degrees, total_degree, measured)
    )
    return EdgeStatistics(
        weight_squares=weight_squares,
        degree_squares=degree_squares,
        degrees=degrees.astype(np.float64),
        low=np.array([position[edge[0]] for edge in edges], np.int64),
        high=np.array([position[edge[1]] for edge in edges], np.int64),
        weights=np.array([edge[2] for edge in edges], np.float64),
        hubs=largest_hubs(hubs),
    )


def _target_moments(db: Backend, queries: Queries) -> tuple[float, float]:
    """Return the covariance of the target across edges and its variance, both unnormalised."""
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


def merge_members(db: Backend, route: Route, second_tally: RowTally) -> tuple[int, RowCounts]:
    """Create {members} and {linked}, and return the number of memberships and the row counts.

    `second_tally` counts the rows of a chain's second relation.
    """
    db.keep(
        "members",
        """
        SELECT node, class, target AS shared_node, count(*) AS n
        FROM {edge_rows} JOIN {names} ON source = id GROUP BY node, class, target""",
    )
    if len(route.steps) > 1:
        second_step = inputs.second_step_rows(db, route.steps[1], second_tally)
        db.keep("second_step", f"SELECT DISTINCT * FROM ({second_step}) o")
        (rows,) = db.numbers("""
            SELECT sum(CAST(a.n AS DOUBLE) * b.n)
            FROM (SELECT shared_node, count(*) AS n FROM {members} GROUP BY shared_node) a
            JOIN (SELECT source, count(*) AS n FROM {second_step} GROUP BY source) b
                ON shared_node = source""")
        check_chain_size(route.path, rows)
        db.keep(
            "members",
            """
            SELECT DISTINCT node, class, target AS shared_node, 1 AS n
            FROM {members} JOIN {second_step} ON shared_node = source""",
        )
    members, rows = map(int, db.numbers("SELECT count(*), sum(n) FROM {members}"))
    db.view(
        "linked",
        """
        SELECT node AS centre, class AS centre_class, shared_node, k FROM {members} JOIN (
            SELECT shared_node, count(*) AS k FROM {members} WHERE class >= 0
            GROUP BY shared_node HAVING count(*) > 1) sizes USING (shared_node)
        WHERE class >= 0""",
    )
    return members, RowCounts(
        rows=rows, self_loops=0, duplicate_rows=rows - members, reciprocal_pairs=0
    )


# The share of a shared node's other members that are in class b, seen from a member in class a.
_SHARE_OF_OTHERS = """
    (b.class_size - CASE WHEN a.centre_class = b.centre_class THEN 1 ELSE 0 END)
    / CAST(a.k - 1 AS DOUBLE)"""

SHARED_QUERIES = Queries(
    degrees="""
        SELECT centre, centre_class, CAST(count(*) AS DOUBLE) AS degree, count(*) AS n,
            power(sum(1 / sqrt(k - 1)), 2) AS squares
        FROM {linked} GROUP BY centre, centre_class""",
    cells=f"""
        WITH counts AS (
            SELECT shared_node, k, l.centre_class, count(*) AS class_size,
                sum(1 / degree) AS inverse_degrees
            FROM {{linked}} l JOIN {{degrees}} USING (centre)
            GROUP BY shared_node, k, l.centre_class)
        SELECT a.centre_class AS row_class, b.centre_class AS column_class,
            sum(a.class_size * {_SHARE_OF_OTHERS}), sum(a.inverse_degrees * {_SHARE_OF_OTHERS})
        FROM counts a JOIN counts b USING (shared_node)
        WHERE a.centre_class <> b.centre_class OR b.class_size > 1
        GROUP BY a.centre_class, b.centre_class""",
    core="""
        WITH core AS (SELECT * FROM {linked} WHERE centre IN (CORE))
        SELECT a.centre AS low, b.centre AS high, sum(1 / CAST(a.k - 1 AS DOUBLE))
        FROM core a JOIN core b USING (shared_node) WHERE a.centre < b.centre
        GROUP BY a.centre, b.centre""",
    hubs=f"""
        SELECT DISTINCT shared_node, k / total FROM {{linked}}
        CROSS JOIN (SELECT sum(degree) AS total FROM {{degrees}}) t
        WHERE k >= {HUB_LINKS} AND k >= {HUB_SHARE}e0 * total""",
    covariance="""
        SELECT sum(products) FROM (
            SELECT (power(sum(value), 2) - sum(value * value)) / (k - 1) AS products
            FROM {linked} JOIN {centred} ON centre = node GROUP BY shared_node, k) p""",
)

"""Shared neighbours in SQL, by the formulas that `engines.memory.shared` gives.

{members} has each pair of a node and a `far` node once, and {linked} those that are measured.
"""

from graphaudit.clean.memberships import check_chain
from graphaudit.engines.sql import inputs, summary
from graphaudit.engines.sql.backend import Backend
from graphaudit.model.graph import RowCounts
from graphaudit.model.routes import Route
from graphaudit.model.row_accounts import RowTally
from graphaudit.model.summaries import HUB_LINKS, HUB_SHARE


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

QUERIES = summary.Queries(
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

"""Connected components."""

from itertools import pairwise

from graphaudit.engines.sql.backend import Backend
from graphaudit.engines.sql.fetching import columns, ids_where
from graphaudit.model.id_order import id_order
from graphaudit.model.summaries import Components, Profile


def components(db: Backend, profile: Profile) -> Components:
    """A sample of the edges joins most nodes, so that only a few of the others still cross."""
    db.keep("parts", "SELECT node, node AS part FROM {nodes}")
    links = "SELECT low, high FROM {pairs} WHERE low <> high"
    if (step := profile.edges // (2 * profile.nodes + 1)) > 1:
        db.keep("links", f"{links} AND {{hash}}(low, high) % {step} = 0")
        _join(db, "SELECT * FROM {links}")
        links = _crossing(db, links, "parts")
    _join(db, links)
    sizes = "SELECT part, count(*) AS size FROM {parts} GROUP BY part"
    number, largest, part = db.numbers(
        f"SELECT count(*), max(size), max_by(part, size) FROM ({sizes})"
    )
    tied = f"SELECT part FROM ({sizes}) WHERE size = {largest}"
    if db.numbers(f"SELECT count(*) FROM ({tied})")[0] > 1:
        ids, parts = columns(
            db, f"SELECT id, part FROM {{nodes}} JOIN {{parts}} USING (node) WHERE part IN ({tied})"
        )
        part = parts[id_order(ids)[0]]
    outside = ids_where(db, f"node IN (SELECT node FROM {{parts}} WHERE part <> {int(part)})")
    return Components(count=number, largest=largest, outside=outside)


def _join(db: Backend, links: str) -> None:
    """Merge the linked parts. In a round each follows the neighbour with the least hash.

    A round's table gives each `node`, which stands for a part, its new `part`. These tables shrink
    fast, so they are applied to each other, last to first, and only then to {parts}.
    """
    tables = ["parts"]
    while db.row(links):
        own, other = (f"{{hash}}({end} + {len(tables)} * 1000003, 1)" for end in ("node", "other"))
        tables.append(f"round_{len(tables)}")
        db.keep(
            tables[-1],
            f"""
            SELECT node, CASE WHEN {own} < {other} THEN node ELSE other END AS part FROM (
                SELECT node, min_by(other, {other}) AS other FROM (
                    SELECT low AS node, high AS other FROM ({links})
                    UNION ALL SELECT high, low FROM ({links}))
                GROUP BY node)""",
        )
        links = _crossing(db, links, tables[-1])
    for later, earlier in pairwise(reversed(tables)):
        db.keep(
            earlier,
            f"""
            SELECT a.node, coalesce(b.part, a.part) AS part
            FROM {{{earlier}}} a LEFT JOIN {{{later}}} b ON a.part = b.node""",
        )


def _crossing(db: Backend, links: str, parts: str) -> str:
    """The links between two parts of that table."""
    db.keep(
        "links",
        f"""
        SELECT DISTINCT least(a.part, b.part) AS low, greatest(a.part, b.part) AS high
        FROM ({links}) l JOIN {{{parts}}} a ON low = a.node JOIN {{{parts}}} b ON high = b.node
        WHERE a.part <> b.part""",
    )
    return "SELECT * FROM {links}"

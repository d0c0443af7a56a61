"""Connected components."""

from itertools import pairwise

from graphaudit.engines.sql.backend import Backend, columns, ids_where
from graphaudit.model.ids import id_order
from graphaudit.model.summaries import Components, Profile


def components(db: Backend, profile: Profile) -> Components:
    """A sample of the edges joins most nodes, so that only a few of the others still cross."""
    db.keep("parts", "SELECT node, node AS part FROM {nodes}")
    links = "SELECT low, high FROM {pairs} WHERE low <> high"
    if (step := profile.edges // (2 * profile.nodes + 1)) > 1:
        db.keep("links", f"{links} AND {{hash}}(low, high) % {step} = 0")
        _join(db, "SELECT * FROM {links}", profile.nodes)
        links = _crossing(db, links, "parts", profile.nodes)
    _join(db, links, profile.nodes)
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


def _join(db: Backend, links: str, nodes: int) -> None:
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
        links = _crossing(db, links, tables[-1], nodes)
    for later, earlier in pairwise(reversed(tables)):
        db.keep(
            earlier,
            f"""
            SELECT a.node, coalesce(b.part, a.part) AS part
            FROM {{{earlier}}} a LEFT JOIN {{{later}}} b ON a.part = b.node""",
        )


def _crossing(db: Backend, links: str, parts: str, nodes: int) -> str:
    """The links between two parts of that table."""
    first = f"SELECT part AS one, high FROM ({links}) l JOIN {{{parts}}} ON low = node"
    db.step("from_parts", first, nodes)
    db.step(
        "crossing",
        f"""
        SELECT least(one, part) AS low, greatest(one, part) AS high
        FROM {{from_parts}} JOIN {{{parts}}} ON high = node WHERE one <> part""",
        nodes,
    )
    db.keep("links", "SELECT DISTINCT * FROM {crossing}")
    return "SELECT * FROM {links}"

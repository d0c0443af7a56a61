"""Twins and connected components."""

from itertools import count

from graphaudit.engines.sql.backend import Backend
from graphaudit.engines.sql.nodes import some_ids
from graphaudit.summaries import EXAMPLES, TWIN_NEIGHBOURS, Components, Profile, Twins

_FACTORS = {"out": "A", "in": "At", "undirected": "U"}


def twins(db: Backend, profile: Profile, *, has_splits: bool) -> list[Twins]:
    kinds = ["undirected"] if profile.origin.directed is False else list(_FACTORS)
    columns = (
        f"bit_xor(CASE WHEN w_{f} > 0 THEN {{hash}}(other, 1) END) AS set_{f}, "
        f"count_if(w_{f} > 0) AS size_{f}"
        for f in map(_FACTORS.get, kinds)
    )
    db.keep(
        "signatures",
        f"SELECT centre, near, {', '.join(columns)} FROM {{ends}} "
        "WHERE apart = 1 GROUP BY centre, near",
    )
    found = []
    for kind in kinds:
        factor = _FACTORS[kind]
        db.view(
            "sets",
            f"SELECT centre, near, set_{factor} AS signature FROM {{signatures}} "
            f"WHERE size_{factor} >= {TWIN_NEIGHBOURS}",
        )
        db.keep(
            "twins",
            """
            SELECT signature, sum(n) AS size, sum(known) AS known, sum(known * (known - 1)) AS alike
            FROM (SELECT signature, count(*) AS n, count_if(near >= 0) AS known FROM {sets}
            GROUP BY signature, near)
            GROUP BY signature HAVING sum(n) > 1""",
        )
        nodes, compared, groups, agreement = db.numbers("""
            SELECT sum(size), sum(CASE WHEN known > 1 THEN known END), count_if(known > 1),
                sum(alike / greatest(known - 1, 1)) FROM {twins}""")
        largest = "SELECT signature FROM {twins} ORDER BY size DESC, signature LIMIT 1"
        members = f"node IN (SELECT centre FROM {{sets}} JOIN ({largest}) USING (signature))"
        found.append(
            Twins(
                neighbours=kind,
                nodes=int(nodes),
                compared=int(compared),
                groups=int(groups),
                agreement=float(agreement),
                examples=some_ids(db, members, EXAMPLES) if nodes else (),
            )
        )
    return found


def components(db: Backend) -> Components:
    """Each round joins every node to the neighbour with the least hash, so rounds are few."""
    db.keep("parts", "SELECT node, node AS part FROM {nodes}")
    links = "SELECT low, high FROM {pairs} WHERE low <> high"
    for turn in count():
        if not db.row(links):
            break
        ends = " UNION ALL ".join(
            f"SELECT {one} AS part, {other} AS other FROM ({links})"
            for one in ("low", "high")
            for other in ("low", "high")
        )
        db.keep(
            "leaders",
            f"SELECT part, min_by(other, {{hash}}(other + {turn} * 1000003, 1)) AS leader "
            f"FROM ({ends}) GROUP BY part",
        )
        db.keep(
            "parts",
            "SELECT node, coalesce(leader, part) AS part "
            "FROM {parts} LEFT JOIN {leaders} USING (part)",
        )
        db.keep(
            "links",
            f"""
            SELECT DISTINCT least(a.leader, b.leader) AS low, greatest(a.leader, b.leader) AS high
            FROM ({links}) l JOIN {{leaders}} a ON l.low = a.part
            JOIN {{leaders}} b ON l.high = b.part
            WHERE a.leader <> b.leader""",
        )
        links = "SELECT low, high FROM {links}"
    sizes = "SELECT part, count(*) AS size FROM {parts} GROUP BY part"
    number, largest, part = db.numbers(
        f"SELECT count(*), max(size), max_by(part, size) FROM ({sizes})"
    )
    outside = some_ids(
        db, f"node IN (SELECT node FROM {{parts}} WHERE part <> {int(part)})", EXAMPLES
    )
    return Components(count=number, largest=largest, outside=outside)

"""Connected components."""

from itertools import count

from graphaudit.engines.sql.backend import Backend
from graphaudit.engines.sql.fetching import columns, ids_where
from graphaudit.model.id_order import id_order
from graphaudit.model.summaries import Components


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
    tied = f"SELECT part FROM ({sizes}) WHERE size = {largest}"
    if db.numbers(f"SELECT count(*) FROM ({tied})")[0] > 1:
        ids, parts = columns(
            db, f"SELECT id, part FROM {{nodes}} JOIN {{parts}} USING (node) WHERE part IN ({tied})"
        )
        part = parts[id_order(ids)[0]]
    outside = ids_where(db, f"node IN (SELECT node FROM {{parts}} WHERE part <> {int(part)})")
    return Components(count=number, largest=largest, outside=outside)

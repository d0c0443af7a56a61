"""Connected components."""

from itertools import count

from graphaudit.engines.sql.backend import Backend
from graphaudit.engines.sql.fetching import columns, ids_where
from graphaudit.model.id_order import id_order
from graphaudit.model.summaries import Components, Profile


def components(db: Backend, profile: Profile) -> Components:
    """A sample of the edges joins most nodes, so that only a few of the others still cross."""
    db.keep("parts", "SELECT node, node AS part FROM {nodes}")
    links = "SELECT low, high FROM {pairs} WHERE low <> high"
    if (step := profile.edges // (profile.nodes + 1)) > 2:
        db.keep("links", f"{links} AND {{hash}}(low, high) % {step} = 0")
        _join(db, "SELECT * FROM {links}")
        links = _crossing(db, links, "SELECT node AS was, part AS becomes FROM {parts}")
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
    """Each round joins every part to the neighbour with the least hash, so rounds are few."""
    for turn in count():
        if not db.row(links):
            return
        rank = f"{{hash}}(%s + {turn} * 1000003, 1)"
        db.keep(
            "leaders",
            f"""
            SELECT part AS was, min_by(other, {rank % "other"}) AS becomes FROM (
                SELECT CASE WHEN falls THEN low ELSE high END AS part,
                    CASE WHEN falls THEN high ELSE low END AS other
                FROM (SELECT *, {rank % "low"} > {rank % "high"} AS falls FROM ({links})))
            GROUP BY part""",
        )
        db.keep(
            "parts",
            "SELECT node, coalesce(becomes, part) AS part "
            "FROM {parts} LEFT JOIN {leaders} ON was = part",
        )
        links = _crossing(db, links, "SELECT * FROM {leaders}")


def _crossing(db: Backend, links: str, renamed: str) -> str:
    """The links that still join two parts, once ends are renamed from `was` to `becomes`."""
    db.keep(
        "links",
        f"""
        SELECT DISTINCT least(one, other) AS low, greatest(one, other) AS high FROM (
            SELECT coalesce(a.becomes, low) AS one, coalesce(b.becomes, high) AS other
            FROM ({links}) l
            LEFT JOIN ({renamed}) a ON low = a.was LEFT JOIN ({renamed}) b ON high = b.was)
        WHERE one <> other""",
    )
    return "SELECT * FROM {links}"

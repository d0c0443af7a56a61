"""Connected components in SQL, by repeated random contraction of the graph."""

from itertools import pairwise

from graphaudit.engines.sql.backend import Backend, columns, ids_where
from graphaudit.model.ids import id_order
from graphaudit.model.summaries import Components, Profile

_ROUND_SALT = 1_000_003  # an arbitrary prime, so that each round hashes the nodes differently


def find_components(db: Backend, profile: Profile) -> Components:
    """Return the number of components, and the nodes outside the largest.

    A sample of about two edges a node is contracted first. That connects most nodes, so few of
    the remaining edges still run between components.
    """
    db.keep("components", "SELECT node, node AS component FROM {nodes}")
    links = "SELECT low, high FROM {pairs} WHERE low <> high"
    if (step := profile.edges // (2 * profile.nodes + 1)) > 1:
        db.keep("links", f"{links} AND {{hash}}(low, high) % {step} = 0")
        _merge_components(db, "SELECT * FROM {links}", profile.nodes)
        links = _links_between_components(db, links, "components", profile.nodes)
    _merge_components(db, links, profile.nodes)
    sizes = "SELECT component, count(*) AS size FROM {components} GROUP BY component"
    number, largest, component = db.numbers(
        f"SELECT count(*), max(size), max_by(component, size) FROM ({sizes})"
    )
    tied = f"SELECT component FROM ({sizes}) WHERE size = {largest}"
    if db.numbers(f"SELECT count(*) FROM ({tied})")[0] > 1:
        ids, components = columns(
            db,
            f"SELECT id, component FROM {{nodes}} JOIN {{components}} USING (node) "
            f"WHERE component IN ({tied})",
        )
        component = components[id_order(ids)[0]]
    outside = ids_where(
        db, f"node IN (SELECT node FROM {{components}} WHERE component <> {int(component)})"
    )
    return Components(count=number, largest=largest, outside=outside)


def _merge_components(db: Backend, links: str, nodes: int) -> None:
    """Merge the linked components in {components}.

    In each round, a component takes the number with the smallest hash among its own and its
    neighbours'. A round's table maps each `node`, which stands for a component, to its new
    `component`. These tables shrink fast, so they are composed from last to first, and only then
    applied to {components}.
    """
    tables = ["components"]
    while db.row(links):
        own, other = (
            f"{{hash}}({column} + {len(tables)} * {_ROUND_SALT}, 1)" for column in ("node", "other")
        )
        tables.append(f"round_{len(tables)}")
        db.keep(
            tables[-1],
            f"""
            SELECT node, CASE WHEN {own} < {other} THEN node ELSE other END AS component FROM (
                SELECT node, min_by(other, {other}) AS other FROM (
                    SELECT low AS node, high AS other FROM ({links})
                    UNION ALL SELECT high, low FROM ({links}))
                GROUP BY node)""",
        )
        links = _links_between_components(db, links, tables[-1], nodes)
    for later, earlier in pairwise(reversed(tables)):
        db.keep(
            earlier,
            f"""
            SELECT a.node, coalesce(b.component, a.component) AS component
            FROM {{{earlier}}} a LEFT JOIN {{{later}}} b ON a.component = b.node""",
        )


def _links_between_components(db: Backend, links: str, components: str, nodes: int) -> str:
    """Return a query for the distinct links between different components of that table."""
    first = f"""
        SELECT component AS low_component, high
        FROM ({links}) l JOIN {{{components}}} ON low = node"""
    db.step("from_components", first, nodes)
    db.step(
        "crossing",
        f"""
        SELECT least(low_component, component) AS low, greatest(low_component, component) AS high
        FROM {{from_components}} JOIN {{{components}}} ON high = node
        WHERE low_component <> component""",
        nodes,
    )
    db.keep("links", "SELECT DISTINCT * FROM {crossing}")
    return "SELECT * FROM {links}"

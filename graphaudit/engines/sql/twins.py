"""Finding twins, which are nodes with identical neighbours, by a 64-bit hash of each set."""

from graphaudit.engines.sql import backend
from graphaudit.engines.sql.backend import Backend
from graphaudit.kernels import arrays
from graphaudit.model.summaries import (
    TWIN_EXPECTED_COUNT,
    TWIN_NEIGHBOURS,
    TWIN_TYPICAL_RATIO,
    Profile,
    Twins,
)

# The adjacency matrix for each direction of neighbour.
_MATRICES = {"out": "A", "in": "At", "undirected": "U"}


def find_twins(db: Backend, profile: Profile, least: float, *, has_splits: bool) -> list[Twins]:
    """Return the twins for each direction in which more than `least` labelled nodes have one."""
    directions = ["undirected"] if profile.origin.directed is False else list(_MATRICES)
    columns = (
        f"bit_xor(CASE WHEN w_{matrix} > 0 THEN {{hash}}(other, 1) END) AS set_{matrix}, "
        f"count_if(w_{matrix} > 0) AS size_{matrix}"
        for matrix in map(_MATRICES.get, directions)
    )
    db.keep(
        "signatures",
        f"SELECT centre, {', '.join(columns)} FROM {{endpoints}} "
        "WHERE is_edge = 1 AND centre_class >= 0 GROUP BY centre",
    )
    label = "class"
    if profile.regression:  # the two classes are the values up to the median, and those above
        (median,) = db.numbers("""
            SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY value) FROM {nodes}
            WHERE class >= 0""")
        label = f"CAST(value > {median:.17e} AS INT)"
    db.view("labelled", f"SELECT node, {label} AS label FROM {{nodes}} WHERE class >= 0")
    results = []
    for direction in directions:
        matrix = _MATRICES[direction]
        sets = f"""
            SELECT centre AS node, set_{matrix} AS signature FROM {{signatures}}
            WHERE size_{matrix} >= {TWIN_NEIGHBOURS}"""
        db.keep(
            "twins",
            f"""
            SELECT node, signature, label, other_twins FROM ({sets}) JOIN {{labelled}} USING (node)
            JOIN (SELECT signature, count(*) - 1 AS other_twins FROM ({sets})
                GROUP BY signature HAVING count(*) > 1) USING (signature)""",
        )
        if db.numbers("SELECT count(*) FROM {twins}")[0] > least:
            results.append(_summarise_twins(db, direction, has_splits))
    return results


def _summarise_twins(db: Backend, direction: str, has_splits: bool) -> Twins:
    """Summarise the groups in {twins} whose neighbours are unlikely for their class.

    A cell is the twins with one set of neighbours and one class. It is unlikely if the rest of
    its class is expected to have that set fewer than `TWIN_EXPECTED_COUNT` times, with each
    neighbour drawn independently (`Twins` gives the formula). A cell with `TWIN_TYPICAL_RATIO`
    times as many nodes as the rest of its class is typical of the class, and is left out.
    """
    links = f"""
        SELECT centre AS node, other FROM {{endpoints}}
        WHERE is_edge = 1 AND w_{_MATRICES[direction]} > 0"""
    db.keep("class_sizes", "SELECT label, count(*) AS size FROM {labelled} GROUP BY label")
    db.keep(
        "unlikely",
        f"""
        WITH cells AS (
            SELECT signature, label, min(node) AS node, count(*) AS same_class,
                max(other_twins) AS other_twins, max(size) - count(*) AS rest_of_class
            FROM {{twins}} JOIN {{class_sizes}} USING (label) GROUP BY signature, label),
        linked AS (
            SELECT other, label, count(*) AS linked_nodes
            FROM ({links}) JOIN {{labelled}} USING (node)
            GROUP BY other, label)
        SELECT signature, label, same_class, other_twins
        FROM cells JOIN ({links}) USING (node) JOIN linked USING (other, label)
        WHERE same_class < {TWIN_TYPICAL_RATIO} * greatest(rest_of_class, 1)
        GROUP BY signature, label, same_class, other_twins, rest_of_class
        HAVING {TWIN_EXPECTED_COUNT} > rest_of_class
            * exp(sum(ln((linked_nodes - same_class + 0.5e0) / (rest_of_class + 1))))""",
    )
    db.view(
        "counted",
        "SELECT * FROM {twins} JOIN {unlikely} USING (signature, label) WHERE same_class > 1",
    )
    nodes, compared, agreement = db.numbers("""
        SELECT sum(CASE WHEN same_class > 1 THEN same_class END), sum(same_class),
            sum(same_class * (same_class - 1) / other_twins)
        FROM {unlikely}""")
    (chance,) = db.numbers("SELECT sum(power(size, 2)) / power(sum(size), 2) FROM {class_sizes}")
    representatives = (
        "SELECT signature, label, min(node) AS cell FROM {counted} GROUP BY signature, label"
    )
    ids, cells = backend.columns(
        db,
        f"SELECT id, cell FROM {{counted}} JOIN ({representatives}) USING (signature, label) "
        "JOIN {nodes} USING (node)",
    )
    crosses_parts, leaks = _across_splits(db) if has_splits else (False, None)
    return Twins(
        neighbours=direction,
        nodes=int(nodes),
        compared=int(compared),
        agreement=float(agreement),
        chance=float(chance),
        ids=ids,
        cells=arrays.to_numpy(cells),
        crossing=crosses_parts,
        training_twin_leak=leaks,
    )


def _across_splits(db: Backend) -> tuple[bool, tuple[int, int] | None]:
    """Return whether any cell spans parts of a split, and the leak of the worst split.

    The leak is the number of test nodes with a same-class twin in the training set, and the
    number of labelled test nodes.
    """
    rows = db.rows("""
        WITH cells AS (
            SELECT split, max(in_train) * sum(in_test) AS leaked,
                max(in_train) + max(in_validation) + max(in_test) AS parts
            FROM {counted} JOIN {splits} USING (node) GROUP BY split, signature, label)
        SELECT parts, leaked, test_nodes
        FROM (SELECT split, max(parts) AS parts, sum(leaked) AS leaked
            FROM cells GROUP BY split)
        JOIN (SELECT split, sum(in_test) AS test_nodes FROM {splits} JOIN {labelled} USING (node)
            GROUP BY split) USING (split)""")
    leaks = [(int(leaked), int(test_nodes)) for _, leaked, test_nodes in rows]
    return any(parts > 1 for parts, *_ in rows), max(leaks, default=(0, 0))

"""Twins, found by giving each set of neighbours a 64-bit signature."""

from graphaudit.engines.sql import backend
from graphaudit.engines.sql.backend import Backend
from graphaudit.kernels import arrays
from graphaudit.model.summaries import (
    TWIN_HABIT,
    TWIN_NEIGHBOURS,
    TWIN_ODDS,
    Profile,
    Twins,
)

_FACTORS = {"out": "A", "in": "At", "undirected": "U"}


def find_twins(db: Backend, profile: Profile, least: float, *, has_splits: bool) -> list[Twins]:
    """For each kind of neighbour under which more than `least` labelled nodes have a twin."""
    kinds = ["undirected"] if profile.origin.directed is False else list(_FACTORS)
    columns = (
        f"bit_xor(CASE WHEN w_{f} > 0 THEN {{hash}}(other, 1) END) AS set_{f}, "
        f"count_if(w_{f} > 0) AS size_{f}"
        for f in map(_FACTORS.get, kinds)
    )
    db.keep(
        "signatures",
        f"SELECT centre, {', '.join(columns)} FROM {{ends}} "
        "WHERE apart = 1 AND near >= 0 GROUP BY centre",
    )
    grade = "class"
    if profile.regression:
        (median,) = db.numbers("""
            SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY value) FROM {nodes}
            WHERE class >= 0""")
        grade = f"CAST(value > {median:.17e} AS INT)"
    db.view("graded", f"SELECT node, {grade} AS grade FROM {{nodes}} WHERE class >= 0")
    found = []
    for kind in kinds:
        factor = _FACTORS[kind]
        sets = f"""
            SELECT centre AS node, set_{factor} AS signature FROM {{signatures}}
            WHERE size_{factor} >= {TWIN_NEIGHBOURS}"""
        db.keep(
            "twins",
            f"""
            SELECT node, signature, grade, others FROM ({sets}) JOIN {{graded}} USING (node)
            JOIN (SELECT signature, count(*) - 1 AS others FROM ({sets})
                GROUP BY signature HAVING count(*) > 1) USING (signature)""",
        )
        if db.numbers("SELECT count(*) FROM {twins}")[0] > least:
            found.append(_describe(db, kind, has_splits))
    return found


def _describe(db: Backend, kind: str, has_splits: bool) -> Twins:
    """A cell is the twins of one group and one class."""
    links = f"SELECT centre AS node, other FROM {{ends}} WHERE apart = 1 AND w_{_FACTORS[kind]} > 0"
    db.keep("grades", "SELECT grade, count(*) AS size FROM {graded} GROUP BY grade")
    db.keep(
        "unlikely",
        f"""
        WITH cells AS (
            SELECT signature, grade, min(node) AS node, count(*) AS alike, max(others) AS others,
                max(size) - count(*) AS rest
            FROM {{twins}} JOIN {{grades}} USING (grade) GROUP BY signature, grade),
        linked AS (
            SELECT other, grade, count(*) AS linkers FROM ({links}) JOIN {{graded}} USING (node)
            GROUP BY other, grade)
        SELECT signature, grade, alike, others
        FROM cells JOIN ({links}) USING (node) JOIN linked USING (other, grade)
        WHERE alike < {TWIN_HABIT} * greatest(rest, 1)
        GROUP BY signature, grade, alike, others, rest
        HAVING rest * exp(sum(ln((linkers - alike + 0.5e0) / (rest + 1)))) < {TWIN_ODDS}""",
    )
    db.view(
        "counted", "SELECT * FROM {twins} JOIN {unlikely} USING (signature, grade) WHERE alike > 1"
    )
    nodes, compared, agreement = db.numbers("""
        SELECT sum(CASE WHEN alike > 1 THEN alike END), sum(alike),
            sum(alike * (alike - 1) / others)
        FROM {unlikely}""")
    (chance,) = db.numbers("SELECT sum(power(size, 2)) / power(sum(size), 2) FROM {grades}")
    leaders = "SELECT signature, grade, min(node) AS cell FROM {counted} GROUP BY signature, grade"
    ids, cells = backend.columns(
        db,
        f"SELECT id, cell FROM {{counted}} JOIN ({leaders}) USING (signature, grade) "
        "JOIN {nodes} USING (node)",
    )
    crossing, copyable = _across_splits(db) if has_splits else (False, None)
    return Twins(
        neighbours=kind,
        nodes=int(nodes),
        compared=int(compared),
        agreement=float(agreement),
        chance=float(chance),
        ids=ids,
        cells=arrays.to_numpy(cells),
        crossing=crossing,
        copyable=copyable,
    )


def _across_splits(db: Backend) -> tuple[bool, tuple[int, int] | None]:
    rows = db.rows("""
        WITH cells AS (
            SELECT split, max(in_train) * sum(in_test) AS answered,
                max(in_train) + max(in_validation) + max(in_test) AS parts
            FROM {counted} JOIN {splits} USING (node) GROUP BY split, signature, grade)
        SELECT parts, answered, asked
        FROM (SELECT split, max(parts) AS parts, sum(answered) AS answered
            FROM cells GROUP BY split)
        JOIN (SELECT split, sum(in_test) AS asked FROM {splits} JOIN {graded} USING (node)
            GROUP BY split) USING (split)""")
    copyable = [(int(answered), int(asked)) for _, answered, asked in rows]
    return any(parts > 1 for parts, *_ in rows), max(copyable, default=(0, 0))

"""Matching ids that are left over by their numeric value, as `clean.overlap` does in memory."""

from graphaudit.clean.overlap import numeric_values, same_number
from graphaudit.engines.sql.backend import Backend
from graphaudit.engines.sql.staging import apply_rule

_NUMERIC = "{matches}(id, {whole_number})"


def match_numbers(db: Backend, name: str, sides: tuple[str, str], files: tuple[str, str]) -> bool:
    """Keep a table from an `id` of the first side to a `node` of the second, if any are matched.

    Each side is a query for `id`, `node`, and `spare`: whether the other side lacks that id.
    """
    if not all(db.row(f"SELECT 1 FROM ({side}) s WHERE spare AND {_NUMERIC}") for side in sides):
        return False
    ids = " UNION ".join(f"SELECT id FROM ({side}) s WHERE {_NUMERIC}" for side in sides)
    numbers = apply_rule(db, f"{name}_numbers", ids, numeric_values)
    ours, theirs = (f"(SELECT * FROM ({side}) s JOIN {numbers} USING (id))" for side in sides)
    db.keep(
        name,
        f"SELECT a.id, b.node FROM {ours} a JOIN {theirs} b USING (value) "
        "WHERE a.spare AND b.spare",
    )
    if not db.row(f"SELECT 1 FROM {{{name}}}"):
        return False
    for file, side in zip(files, (ours, theirs), strict=True):
        if pair := db.row(
            f"SELECT min(id), max(id) FROM {side} s GROUP BY value HAVING count(*) > 1"
        ):
            raise same_number(file, *pair)
    return True

"""The type of node that a title or a table's name speaks of, and whether an end has its own ids."""

import re
from dataclasses import replace

import numpy as np

from graphaudit.errors import AmbiguousError, quoted
from graphaudit.infer import evidence
from graphaudit.kernels import arrays, text
from graphaudit.kernels.types import Array, Column
from graphaudit.model import names
from graphaudit.model.dataset import NODE, EdgeTable, NodeTable
from graphaudit.model.id_equality import id_keys
from graphaudit.model.table import SAMPLE_ROWS, Table

OTHER = "other"
_ID_ENDING = re.compile(r"(?i:[\W_](id|key|uuid|code|no|nr|hash))$|(?<=[a-z])I[dD]$")
_NO_KIND = {"", "label", "node", "vertex", "target", "class", "y", "id", "data", "train", "name"}
# Words for the part that a node plays in a link, which say nothing of its type.
_PARTS = {
    *(word for pair in names.EDGE_PAIRS for word in pair),
    *("friend", "follower", "followee", "followed", "following", "contact", "neighbor"),
    *("neighbour", "other", "peer", "partner", "parent", "child", "manager", "boss", "referrer"),
    *("referred", "inviter", "invitee", "payer", "payee", "sender", "receiver", "recipient"),
    *("caller", "callee", "citing", "cited", "head", "tail", "start", "end", "origin", "ego"),
    *("alter", "a", "b", "i", "j", "left", "right", "first", "second", "node", "related"),
    *("linked", "similar", "reply", "mentioned", "coauthor", "spouse", "beneficiary"),
    *("buyer", "seller", "reference", "citation", "lender", "borrower", "rater", "ratee"),
}


def singular(word: str) -> str:
    return re.sub(r"(?<=ss)es$|(?<=x)es$|(?<![su])s$", "", re.sub(r"(?<=[^v])ies$", "y", word))


def id_space(title: str) -> str | None:
    """As Neo4j writes it, in :START_ID(User)."""
    found = re.search(r":(?:START_|END_)?ID\((.+)\)", title, re.IGNORECASE)
    return found[1] if found else None


def is_id_title(title: str) -> bool:
    return bool(_ID_ENDING.search(title) or id_space(title))


def of_title(title: str) -> str:
    """user for user_id, userId, User and user_id_2."""
    bare = _ID_ENDING.sub("", re.sub(r"[\W_]*\d+$", "", title))
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", bare)
    return id_space(title) or singular(re.sub(r"[\W_]+", "_", words.casefold()).strip("_"))


def stem(path: str) -> str:
    """The name of a file or a folder, without its suffixes."""
    return re.split(r"[/\\]", path.rstrip("/*"))[-1].split(".")[0]


def of_table(table: Table) -> str:
    return of_table_name(table.name_in_database or stem(table.name))


def of_table_name(name: str) -> str:
    return singular(name.casefold())


def of_nodes(nodes: NodeTable) -> str:
    return of_key(nodes.table, nodes.id)


def of_key(table: Table, at: int | None) -> str:
    """The type of a table's own rows."""
    title = table.columns[at] if at is not None and table.has_header else ""
    if table.keys and title in table.keys.foreign:
        return of_table_name(table.keys.foreign[title][0])
    if table.keys and title == table.keys.primary:
        return of_table(table)
    named = (of_title(title), of_table(table))
    return next((kind for kind in named if kind not in _NO_KIND and len(kind) > 1), NODE)


def may_be(title: str, kind: str) -> bool:
    """Whether a title leaves it open that the column holds this type, as friend_id does."""
    words = of_title(title).casefold()
    last = re.sub(r"_(by|of|with)$", "", words).split("_")[-1]
    return not words or words.removesuffix("s").endswith(kind.casefold()) or last in _PARTS


def with_types(edges: EdgeTable, source: str, target: str) -> EdgeTable:
    """Between two types, a row that lacks an end is no link, as where a foreign key is null."""
    return replace(edges, source_type=source, target_type=target, is_optional=source != target)


def far_end(edges: EdgeTable, nodes: NodeTable, kind: str) -> int | None:
    """The column that holds nodes of another type than `kind`, if there is one."""
    if (found := _stranger(edges, nodes)) is None:
        _refuse_two_kinds(edges, kind)
    return found


def _stranger(edges: EdgeTable, nodes: NodeTable) -> int | None:
    """The column that never meets the labels' ids or the other end's, and that repeats."""
    table, ends = edges.table, (edges.source, edges.target)
    if nodes.by_row or nodes.other_end or table.is_on_spark or nodes.table.is_on_spark:
        return None
    one, other = (set(map(str, table.sample(at))) for at in ends)
    if not one.isdisjoint(other) or _meet(*(evidence.sample(table, at) for at in ends)):
        return None
    labels = nodes.table, nodes.id or 0
    firsts = [
        _loose_keys(next(evidence.pieces(table, [at]), np.empty(0))[:SAMPLE_ROWS]) for at in ends
    ]
    if all(_occurs(keys, *labels) for keys in firsts):  # as is usual, and then little is read
        return None
    known = _loose_keys(nodes.table.read(nodes.id or 0))
    apart = [at for at in ends if not _occurs(known, table, at)]
    if len(apart) != 1:
        return None
    far = arrays.to_arrow(table.read(apart[0]))
    distinct, (near,) = far.unique(), set(ends) - set(apart)
    is_stranger = len(distinct) < len(far) and not _occurs(_loose_keys(distinct), table, near)
    return apart[0] if is_stranger else None


def _loose_keys(column: Column) -> Array:
    """Distinct and sorted. Near misses count as meeting, so that they are reported as such."""
    if arrays.is_text(column := arrays.plain(column)):
        column = text.only_ascii(text.folded(arrays.to_text(column.unique())))
    return evidence.id_set(id_keys(column))


def _occurs(keys: Array, table: Table, at: int) -> bool:
    """Whether a column has any of these keys. It is read only until one turns up."""
    pieces = (_loose_keys(piece) for piece in evidence.pieces(table, [at]))
    return any(evidence.count_known(piece, keys) for piece in pieces)


def _meet(one: Array, other: Array) -> bool:
    return evidence.count_known(evidence.id_set(one), evidence.id_set(other)) > 0


def _refuse_two_kinds(edges: EdgeTable, kind: str) -> None:
    """As in user_id,movie_id, where numbers that overlap cannot show that the types differ."""
    table = edges.table
    titles = [table.columns[at] for at in (edges.source, edges.target)]
    if not table.has_header or not all(map(is_id_title, titles)):
        return
    first, second = map(of_title, titles)
    if kind == NODE and first != second and not may_be(titles[0], kind):
        kind = first
    if kind not in (first, second):
        return
    for at, title in zip((edges.source, edges.target), titles, strict=True):
        if not may_be(title, kind) and all(names.is_number(str(v)) for v in table.sample(at)[:20]):
            raise AmbiguousError(
                f"Column {quoted(title)} of {table.name} may hold ids of the type {quoted(kind)}, "
                "or of a type with numbers of its own.",
                f"give --via {of_title(title)} if it is another type, or --exact-ids if not",
            )

"""Which type of node a column holds, judged by its name, its table's name and its values."""

import re
from collections.abc import Collection, Iterable

import numpy as np

from graphaudit.errors import AmbiguousError, Candidate, quoted
from graphaudit.infer.profiles import ColumnProfile, TableProfile, count_known, id_set
from graphaudit.kernels import arrays, text
from graphaudit.kernels.types import Array, Column
from graphaudit.model import names
from graphaudit.model.dataset import NODE
from graphaudit.model.ids import id_keys
from graphaudit.model.keys import composite_name
from graphaudit.model.table import SAMPLE_ROWS, Table
from graphaudit.options import ReadOptions

_ID_ENDING = re.compile(r"(?i:[\W_](id|key|uuid|code|no|nr|hash))$|(?<=[a-z])I[dD]$")
# After the name of a table, these words name its key. Alone they do not, as phoneNumber shows.
_KEY_WORDS = ("id", "key", "code", "number", "num", "no", "nr")
UNIQUE = 0.99  # the share of distinct values in a key column, which allows a few duplicates
_MOST_NODES = 0.7  # a judgement: two types rarely have ranges of ids as alike as this
_NOT_TYPES = {"", "label", "node", "vertex", "target", "class", "y", "id", "data", "train", "name"}
# Words for the role that a node plays in a link, which say nothing about its type.
_ROLE_WORDS = {
    *(word for pair in names.EDGE_PAIRS for word in pair),
    *("friend", "follower", "followee", "followed", "following", "contact", "neighbor"),
    *("neighbour", "other", "peer", "partner", "parent", "child", "manager", "boss", "referrer"),
    *("referred", "inviter", "invitee", "payer", "payee", "sender", "receiver", "recipient"),
    *("caller", "callee", "citing", "cited", "head", "tail", "start", "end", "origin", "ego"),
    *("alter", "a", "b", "i", "j", "left", "right", "first", "second", "node", "related"),
    *("linked", "similar", "reply", "mentioned", "coauthor", "spouse", "beneficiary"),
    *("buyer", "seller", "reference", "citation", "lender", "borrower", "rater", "ratee"),
    *("winner", "loser", "home", "away", "mentor", "mentee", "supervisor"),
}
_OWN_TYPE = re.compile(
    r"parent|child|manager|boss|similar|related|linked|other|(in_)?(reports?|reply)_?(to|of)"
)
_LDBC_PART = re.compile(r"_\d{1,2}_0$")  # LDBC's generator numbers its files, as in person_0_0.csv
# Words for a row's link to another row of its own table. Numbers alone cannot show such a link,
# because the ids of any two tables may overlap.
_SELF_REFERENCE = re.compile(
    r"(^|_)(manager|mgr|boss|supervisor|mentor|reports?_?to|parent|mother|father|spouse|friend"
    r"|referrer|referred_?by|inviter|invited_?by|reply_?to|duplicate_?of|predecessor|successor)(_|$)"
)

# A row's manager is another row of its table only if the rows are people.
_MANAGER = re.compile(r"(^|_)(manager|mgr|boss|supervisor)$")
_PEOPLE = {
    *("person", "people", "user", "member", "employee", "emp", "staff", "personnel", "worker"),
    *("manager", "agent", "rep", "salesperson", "officer", "colleague", "contact", "student"),
}


def singular(word: str) -> str:
    """Return the singular of a regular English plural, in lower case."""
    word = re.sub(r"(?<=[^v])ies$", "y", word.casefold())
    return re.sub(r"(?:(?<=ss|sh)|(?<=x)|(?<=[tr]ch))es$|(?<![su])s$", "", word)


def id_space(column_name: str) -> str | None:
    """Return the node type that Neo4j declares in a column name, as in :START_ID(User)."""
    match = re.search(r":(?:START_|END_)?ID\((.+)\)", column_name, re.IGNORECASE)
    return match[1] if match else None


def is_self_reference_name(name: str) -> bool:
    """Return whether a column's name, such as manager_id, suggests a node of its own type."""
    return bool(_SELF_REFERENCE.search(type_in_name(name)))


def is_manager_of_things(column_name: str, node_type: str) -> bool:
    """Return whether a column such as manager_id belongs to nodes that are not named as people."""
    return bool(_MANAGER.search(type_in_name(column_name))) and _PEOPLE.isdisjoint(
        _words(node_type)
    )


def is_id_name(column_name: str) -> bool:
    """Return whether a name such as user_id says that the column holds ids."""
    return bool(_ID_ENDING.search(column_name) or id_space(column_name))


def type_in_name(column_name: str) -> str:
    """Return "user" for user_id, userId, User and user_id_2."""
    bare = _ID_ENDING.sub("", re.sub(r"[\W_]*\d+$", "", column_name))
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", bare).casefold()
    return id_space(column_name) or singular(re.sub(r"[\W_]+", "_", words).strip("_"))


def path_stem(path: str) -> str:
    """Return the name of a file or a folder, without its suffixes."""
    return _LDBC_PART.sub("", re.split(r"[/\\]", path.rstrip("/*"))[-1].split(".")[0])


def name_in_keys(table: Table) -> str:
    """Return the name by which a foreign key refers to a table."""
    return table.name_in_database or path_stem(table.name)


def type_in_table_name(table: Table) -> str:
    """Return "user" for users.csv."""
    return singular(name_in_keys(table))


def type_of_rows(table: Table, id_column: int | None) -> str:
    """Return the type of the nodes that a table lists."""
    name = table.columns[id_column] if id_column is not None and table.has_header else ""
    if table.keys and (reference := table.keys.reference(name)):
        return singular(reference.parent)
    if table.keys and name and name == composite_name(table.keys.primary):
        return type_in_table_name(table)
    candidates = (type_in_name(name), type_in_table_name(table))
    return next((word for word in candidates if word not in _NOT_TYPES and len(word) > 1), NODE)


def may_hold(column_name: str, node_type: str) -> bool:
    """Return whether a column with this name may hold nodes of this type, as friend_id may."""
    words = type_in_name(column_name).casefold()
    is_named = words.removesuffix("s").endswith(node_type.casefold())
    return not words or is_named or role_in_name(column_name) is not None


def role_in_name(column_name: str) -> str | None:
    """Return the role in a link that a name gives its column, such as "payer" for payer_id."""
    words = type_in_name(column_name).casefold()
    last = re.sub(r"_(by|of|with)$", "", words).split("_")[-1]
    return last if last in _ROLE_WORDS else None


def links_own_type(column_name: str) -> bool:
    """Return whether a name such as parent_id or ReportsTo links a row to others of its type."""
    return bool(_OWN_TYPE.fullmatch(type_in_name(column_name)))


def _words(name: str) -> set[str]:
    """Return the singular words of a name, such as forum and tag for forum_hasTags."""
    return set(map(singular, re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)))


def _table_words(table: Table) -> set[str]:
    return _words(name_in_keys(table))


def is_named_as_key(column_name: str, table: Table) -> bool:
    """Return whether a name is that of a table's own key, as order_id and orderNumber in orders."""
    row_type, named_type = type_in_table_name(table), type_in_name(column_name)
    spellings = ("id", *(names.key(row_type) + word for word in _KEY_WORDS))
    return names.key(column_name) in spellings or (
        is_id_name(column_name) and named_type == row_type
    )


def own_key(table: TableProfile) -> int | None:
    """Return the column that identifies a table's own entities, as in orders.order_id."""
    if (keys := table.table.keys) and keys.primary:
        return table.columns.index(keys.primary_column) if keys.primary_column else None
    return named_key(table)


def named_key(table: TableProfile) -> int | None:
    """Return the column that is named like the table's own key, and whose values are unique."""
    for position in table.candidates if table.has_header else ():
        column = table[position]
        if is_named_as_key(column.name, table.table) and column.is_distinct(UNIQUE):
            return position
    return None


def _declared_type(table: Table, column_name: str) -> str | None:
    """Return the type that a column refers to, if it is a foreign key."""
    if table.keys and (reference := table.keys.reference(column_name)):
        return singular(reference.parent)
    return None


def _names_type(column: ColumnProfile, nodes: Table, node_type: str) -> bool:
    """Return whether a column is named after the labelled nodes, their table or a role."""
    named_type = type_in_name(column.header)
    return may_hold(column.header, node_type) or bool(_words(named_type) & _table_words(nodes))


def has_column_for(
    edges: TableProfile,
    nodes: TableProfile,
    id_column: int | None,
    columns: Iterable[int] | None = None,
) -> bool:
    """Return whether a key, a name or text values let one of the columns hold the nodes' ids."""
    node_type = type_of_rows(nodes.table, id_column)
    node_types = {node_type, type_in_table_name(nodes.table)}

    def may_hold_nodes(column: ColumnProfile) -> bool:
        if declared := _declared_type(edges.table, column.name):
            return declared in node_types
        if column.starts_with_numbers():
            return _names_type(column, nodes.table, node_type)
        return id_column is not None and column.overlap(nodes[id_column].leading_ids).known > 0

    return any(may_hold_nodes(edges[c]) for c in (edges.candidates if columns is None else columns))


def other_type_columns(
    edges: TableProfile,
    nodes: TableProfile,
    id_column: int | None,
    options: ReadOptions,
    siblings: Collection[str] = (),
) -> dict[int, str]:
    """Return the columns of numbers that identify another type than the nodes, with their types.

    The numbers of two types overlap by accident, so declared keys and names decide. A name counts
    if the node ids are named after their type too, or if a table is named after the other type:
    the edge table itself, or one of the `siblings`.
    """
    node_type = options.node_type or type_of_rows(nodes.table, id_column)
    if id_column is None or node_type == NODE or options.exact_ids or not edges.has_header:
        return {}
    node_types = {node_type, type_of_rows(nodes.table, id_column), type_in_table_name(nodes.table)}
    entities = _table_words(edges.table).union(
        *(_words(path_stem(name.rpartition("#")[2])) for name in siblings)
    )
    has_typed_ids = is_id_name(nodes[id_column].header) or bool(
        nodes.table.keys and nodes.table.keys.foreign
    )

    def other_type(column: ColumnProfile) -> str | None:
        if declared := _declared_type(edges.table, column.name):
            return None if declared in node_types else declared
        named_type = type_in_name(column.name)
        if not is_id_name(column.name) or _names_type(column, nodes.table, node_type):
            return None
        is_clear = has_typed_ids or named_type in entities
        return named_type if is_clear and not _covers(column, nodes[id_column]) else None

    types = {position: other_type(edges[position]) for position in edges.candidates}
    return {
        position: name
        for position, name in types.items()
        if name and edges[position].starts_with_numbers()
    }


def _covers(column: ColumnProfile, ids: ColumnProfile) -> bool:
    """Return whether a column has only node ids, and most of them, as under another name."""
    overlap = column.overlap(ids.leading_ids)
    return overlap.share == 1 and overlap.known > _MOST_NODES * len(ids.leading_ids)


def find_other_type(
    edges: TableProfile, endpoints: tuple[int, int], nodes: Table, id_column: int
) -> int | None:
    """Return the endpoint column that holds nodes of another type than the labelled ones, if any.

    Such a column repeats its values, and shares none with the node ids or the other endpoint.
    """
    table = edges.table
    if table.is_on_spark or nodes.is_on_spark:
        return None
    source, target = (edges[column] for column in endpoints)
    if not source.distinct_texts.isdisjoint(target.distinct_texts):
        return None
    if count_known(source.sampled_ids, target.sampled_ids):
        return None
    first_ids = [
        _loose_id_set(next(table.batches([column]), np.empty(0))[:SAMPLE_ROWS])
        for column in endpoints
    ]
    if all(_has_any(nodes, id_column, ids) for ids in first_ids):  # the usual case reads little
        return None
    node_ids = _loose_id_set(nodes.read(id_column))
    unmatched = [column for column in endpoints if not _has_any(table, column, node_ids)]
    if len(unmatched) != 1:
        return None
    values = arrays.to_arrow(table.read(unmatched[0]))
    distinct, (labelled,) = values.unique(), set(endpoints) - set(unmatched)
    is_shared = len(distinct) < len(values) and not _has_any(
        table, labelled, _loose_id_set(distinct)
    )
    return unmatched[0] if is_shared else None


def _loose_id_set(column: Column) -> Array:
    """Return an id set that ignores case and accents, so that a misspelling is not a new type."""
    if arrays.is_text(column := arrays.plain(column)):
        column = text.only_ascii(text.folded(arrays.to_text(column.unique())))
    return id_set(id_keys(column))


def _has_any(table: Table, column: int, ids: Array) -> bool:
    """Return whether a column has any of these ids. It is read only until one turns up."""
    return any(count_known(_loose_id_set(batch), ids) for batch in table.batches([column]))


def refuse_ambiguous_types(edges: TableProfile, endpoints: tuple[int, int], node_type: str) -> None:
    """Ask about columns such as user_id,movie_id, whose numbers overlap across two types."""
    source, target = (edges[column] for column in endpoints)
    if not (is_id_name(source.header) and is_id_name(target.header)):
        return
    source_type, target_type = type_in_name(source.name), type_in_name(target.name)
    if node_type == NODE and source_type != target_type and not may_hold(source.name, NODE):
        node_type = source_type
    if node_type not in (source_type, target_type):
        return
    for column in (source, target):
        may_be_other_type = not may_hold(column.name, node_type) or (
            node_type != NODE and is_manager_of_things(column.name, node_type)
        )
        if may_be_other_type and column.starts_with_numbers():
            raise AmbiguousError(
                f"Column {quoted(column.name)} of {edges.name} may hold ids of the type "
                f"{quoted(node_type)}, or of a type with numbers of its own.",
                f"give --via {type_in_name(column.name)} if it is another type, or --exact-ids "
                "if not",
            ).offering([Candidate({"via": type_in_name(column.name)})])

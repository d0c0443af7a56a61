"""Recognising a source that is one table of labelled nodes, without any edge table."""

from graphaudit.errors import attributed_to
from graphaudit.infer import columns, node_types
from graphaudit.infer.edge_columns import has_endpoint_labels
from graphaudit.infer.headers import has_node_sheet
from graphaudit.infer.inputs import attempt, open_labels
from graphaudit.infer.node_columns import Nodes, nodes_in_table, possible_ids
from graphaudit.infer.profiles import ColumnProfile, InputTable, count_known
from graphaudit.model import missing_values, names
from graphaudit.options import ReadOptions
from graphaudit.readers.inputs import Input


def nodes_in_single_table(source: Input, options: ReadOptions) -> Nodes | None:
    """Describe the source as a node table, or return None if it should be read as edges."""
    if options.source_col or options.target_col or options.via or options.type_col:
        return None
    if source.is_table_file:
        if has_node_sheet(source):
            return None
    elif source.is_file or source.frame(with_index=False) is None:
        return None
    table = attempt(open_labels, source, options)
    if not isinstance(table, InputTable) or not _lists_nodes(table, options):
        return None
    with attributed_to(table.name):
        return nodes_in_table(table, _id_column(table, options), "edges", options)


def _lists_nodes(table: InputTable, options: ReadOptions) -> bool:
    """Return whether the table has a label for each row, and its rows do not look like edges."""
    if has_endpoint_labels(table, options):
        return False
    if options.relation and (options.label_col or options.id_col):
        return True
    if not table.has_header or not table.matching(columns.label_spellings(options.label_col)):
        return False
    if options.relation or options.id_col:
        return True
    if any(table.matching([a]) and table.matching([b]) for a, b in names.EDGE_PAIRS):
        return False
    # The label of a table such as user1,user2,label belongs to a pair of nodes.
    first_two = [column for column in table if not names.is_index(column.name)][:2]
    if len(first_two) < 2 or _is_unique(first_two[0]):
        return True
    left, right = first_two
    if node_types.type_in_name(left.name) == node_types.type_in_name(right.name):
        return False
    if node_types.is_self_reference_name(right.name):  # as in user,friend,label
        return False
    is_text = not (left.starts_with_numbers() or right.starts_with_numbers())
    shared = count_known(left.sampled_ids, right.sampled_ids)
    return not (is_text and 2 * shared > min(len(left.sampled_ids), len(right.sampled_ids)))


def _id_column(table: InputTable, options: ReadOptions) -> int | None:
    """Return the column that identifies the rows, or None if they go by their order."""
    if options.id_col is not None:
        return possible_ids(table, options).likeliest
    keys = table.table.keys
    if keys and keys.primary_column:
        return table.columns.index(keys.primary_column)
    label = attempt(table.given, options.label_col, "--label-col")
    free = [table[position] for position in table.candidates if position != label]
    standard = [column for column in free if names.key(column.name) in set(names.IDS) - {"name"}]
    if standard:
        return standard[0].position
    keys_by_name = [column for column in free if node_types.is_id_name(column.header)]
    texts = [
        column
        for column in free
        if all(isinstance(value, str) and not names.is_number(value) for value in column.values)
    ]
    is_index = table.table.starts_with_index and label != 0
    candidates = [*keys_by_name, *([table[0]] if is_index else []), *texts]
    return next((column.position for column in candidates if attempt(_is_unique, column)), None)


def _is_unique(column: ColumnProfile) -> bool:
    """Return whether every row has a value of its own."""
    if len(column.distinct_texts) < len(column.texts) or column.has_fractions:
        return False
    if any(text.strip().casefold() in missing_values.WORDS for text in column.texts):
        return False
    return column.is_key()

"""Which columns to suggest as the label, where no option or standard name says which it is."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from graphaudit.errors import (
    MAX_CHOICES,
    AmbiguousError,
    Candidate,
    InputError,
    listed,
    quoted,
    suggestion,
)
from graphaudit.infer import node_types
from graphaudit.infer.profiles import ColumnProfile, TableProfile
from graphaudit.model import names

# These thresholds are judgements. They only order and limit suggestions.
_MAX_CANDIDATES = 2 * MAX_CHOICES  # some of them will be refused
_MAX_CLASSES = 100
_MIN_CLASS_SIZE = 3  # on average
_MAX_CLASS_LENGTH = 40  # characters
# Words in the names of label columns, and then those that many other columns have too.
_CLASS_WORDS = (
    re.compile(r"label|class|categor|genre|gender|topic|segment|fraud|churn|communit"),
    re.compile(r"group|type|kind|status"),
)


@contextmanager
def suggesting_labels(table: TableProfile, positions: Iterable[int]) -> Iterator[None]:
    """If the block cannot choose the label, propose those of the columns that look like classes."""
    try:
        yield
    except InputError as error:
        columns = (table[position] for position in positions if position in table.candidates)
        plausible = sorted(filter(_has_classes, columns), key=_rank)
        error.offering(_candidates(table.option_value(column.position) for column in plausible))
        raise


def _candidates(column_names: Iterable[str]) -> list[Candidate]:
    likeliest = list(dict.fromkeys(column_names))[:_MAX_CANDIDATES]
    return [Candidate({"label_col": name}) for name in likeliest]


def _has_classes(column: ColumnProfile) -> bool:
    values = column.filled_texts
    most_classes = min(_MAX_CLASSES, len(values) / _MIN_CLASS_SIZE)
    is_split = names.key(column.header) in names.SPLIT
    if column.has_fractions or is_split or not 2 <= len(set(values)) <= most_classes:
        return False
    return max(map(len, values)) <= _MAX_CLASS_LENGTH


def _rank(column: ColumnProfile) -> tuple[int, bool, int]:
    """Order by name, then text before numbers, which may be amounts, then by fewest classes."""
    is_named = [bool(words.search(column.header.casefold())) for words in _CLASS_WORDS]
    may_be_amount = not any(is_named) and names.is_number(column.filled_texts[0])
    return [*is_named, True].index(True), may_be_amount, len(column.distinct_texts)


def has_only_references(table: TableProfile) -> bool:
    """Return whether all columns beside the first are ids of other entities, such as artist_id."""
    return len(table.columns) > 1 and all(
        node_types.is_id_name(name)
        and not any(words.search(name.casefold()) for words in _CLASS_WORDS)
        for name in table.columns[1:]
    )


def no_such_label(
    source_name: str, tables: Sequence[TableProfile], label_col: str
) -> InputError | None:
    """Return an error if no table has the column that `--label-col` names, or else None."""
    column_names = dict.fromkeys(name for table in tables for name in table.columns)
    is_position_or_list = label_col.isdecimal() or "," in label_col
    if is_position_or_list or names.key(label_col) in map(names.key, column_names):
        return None
    plausible = sorted(
        (
            table[position]
            for table in tables
            for position in table.candidates
            if _has_classes(table[position])
        ),
        key=_rank,
    )
    likeliest = list(dict.fromkeys(column.name for column in plausible))[:MAX_CHOICES]
    example = f", such as {listed(likeliest)}" if likeliest else ""
    return InputError(
        f"No table of {source_name} has the column {quoted(label_col)}.",
        suggestion(
            label_col, column_names, f"give --label-col a column of the node table{example}"
        ),
    )


def ask_for_label(source_name: str, tables: Iterable[TableProfile]) -> AmbiguousError | None:
    """Return an error that suggests label columns, if this is a schema of several entity types.

    Return None if it is not, or if a column has a standard label name.
    """
    entities = {
        table.table.name_in_database or node_types.path_stem(table.name): (table, key)
        for table in tables
        if (key := node_types.own_key(table)) is not None
    }
    if len(entities) < 2 or any(table.matching(names.LABELS) for table, _ in entities.values()):
        return None
    attributes = [
        (name, table[position])
        for name, (table, key) in entities.items()
        for position in table.candidates
        if position != key
    ]
    plausible = sorted(
        ((name, column) for name, column in attributes if _has_classes(column)),
        key=lambda pair: _rank(pair[1]),
    )
    if not plausible:
        return None
    likeliest = [f"{name}.{column.name}" for name, column in plausible[:MAX_CHOICES]]
    return AmbiguousError(
        f"{source_name} does not say which column is the label. "
        f"The likeliest are {listed(likeliest)}.",
        "name the label column with --label-col",
    ).offering(_candidates(column.name for _, column in plausible))

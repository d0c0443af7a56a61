"""Finding the column of a side table that says which node each row belongs to.

A side table holds features, splits or predictions. Its id column is found by name if possible,
and otherwise by comparing each column with the ids of the node table.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from graphaudit.build import transforms
from graphaudit.errors import InputError, quoted
from graphaudit.infer.columns import mostly_distinct, only
from graphaudit.infer.profiles import TableProfile
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Arrow, Column
from graphaudit.model import names
from graphaudit.model.dataset import NodeTable
from graphaudit.model.ids import canonical_texts
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions

_ENDS_IN_ID = re.compile(r"[\W_](id|ID)$|[a-z](Id|ID)$")
_FRACTION = re.compile(r"[-+]?\d*[.,]\d*[1-9]\d*([eE][-+]?\d+)?")
# Shares of a column's values. They are judgements.
_MOST = 0.5
_NEARLY_ALL = 0.9


@dataclass(frozen=True, eq=False)
class LabelTable:
    """The node table, as a side table is compared with it."""

    nodes: NodeTable
    column_names: Mapping[str, str]  # by role, such as "id" and "label"
    options: ReadOptions

    @property
    def row_count(self) -> int:
        return self.nodes.exact_rows

    @cached_property
    def distinct_ids(self) -> Arrow:
        """The ids of all the labelled nodes, as text."""
        nodes = self.nodes
        if nodes.id is None or not nodes.target_columns:
            return _distinct_texts(self.row_ids())
        endpoints = [nodes.table.read(nodes.id), nodes.table.read(nodes.target_columns[0])]
        return _distinct_texts(arrays.concatenate(endpoints))

    @cached_property
    def leftover_index(self) -> Arrow | None:
        """The row index that pandas left in the table, if it has one that differs from its ids."""
        nodes, table = self.nodes, self.nodes.table
        if nodes.target_columns or table.is_on_spark:
            return None
        for column, name in enumerate(table.columns):
            if names.is_index(name) and column not in nodes.roles.values():
                index = canonical_texts(table.read(column))
                return None if index.equals(canonical_texts(self.row_ids())) else index
        return None

    def row_ids(self) -> Column:
        nodes = self.nodes
        return np.arange(self.row_count) if nodes.id is None else nodes.table.read(nodes.id)

    def respell_table(self, table: Table, id_column: int | None) -> Table:
        """Apply --id-case and --skip-id to a side table."""
        if id_column is None:
            return table
        return transforms.respell_ids(table, [id_column], self.options)

    def respell_ids(self, ids: Column) -> tuple[Column, Array]:
        """Return the ids under --id-case and --skip-id, and the rows that they come from."""
        rows = np.arange(len(ids))
        original = Table.of("ids", {"id": ids, "row": rows})
        if (table := self.respell_table(original, 0)) is original:
            return ids, rows
        return table.read(0), arrays.to_numpy(table.read(1))

    def count_known(self, values: Column) -> int:
        """Count the distinct values that are ids of the node table."""
        from pyarrow import compute

        texts = _distinct_texts(self.respell_ids(values)[0])
        return compute.is_in(texts, self.distinct_ids).true_count

    def require_row_order(self, name: str) -> None:
        """Refuse the side table `name`, which has no ids, if the nodes have no order to follow."""
        self.nodes.table.require_row_order()
        if self.nodes.target_columns:
            raise InputError(
                f"{name} has no ids, and labels on the edge rows give the nodes no order.",
                "add a column or an array named id",
            )


def _distinct_texts(column: Column) -> Arrow:
    return canonical_texts(column).unique()


def find_id_column(
    table: TableProfile, candidates: Sequence[int], likely: Sequence[int], labels: LabelTable
) -> int | None:
    """Return the id column among the `candidates`, or None if the rows follow the label rows.

    The evidence is, in this order: a standard name, values that are the ids of the node table,
    a name that ends in "id", being one of the `likely` columns, and being the row index.
    """
    column = _best_id_column(table, candidates, likely, labels)
    if column is None:
        table.table.require_row_order()
        return None
    if not names.is_index(table.columns[column]):
        return column
    index = table.table.read(column)
    if len(index) == labels.row_count and _is_only_an_index(index, labels):
        return None
    if _is_reordered_leftover(index, labels):
        raise InputError(
            f"The index of {table.name} may hold node ids, or refer to the index of "
            f"{labels.nodes.name}, which is not its ids.",
            "name the index id if it holds ids; otherwise add a column with that name",
        )
    return column


def _best_id_column(
    table: TableProfile, candidates: Sequence[int], likely: Sequence[int], labels: LabelTable
) -> int | None:
    indexes = [column for column in candidates if names.is_index(table.columns[column])]
    named = [column for column in candidates if column not in indexes]

    def the_only(columns: list[int]) -> int:
        return only(table.name, table.columns, columns, "node id", "the header id")

    id_name = labels.column_names.get("id")
    for spellings in ([names.key(id_name)] if id_name else [], names.SIDE_IDS):
        if chosen := [column for column in table.matching(spellings) if column in named]:
            return the_only(chosen)

    profiles, stored = table.one_at_a_time(candidates), table.table
    possible = [column.position for column in profiles if _may_be_ids(column.values)]
    suffixed = [column for column in possible if _ENDS_IN_ID.search(table.columns[column])]
    evidence = {column: _compare_with_ids(stored, column, labels) for column in possible}
    if chosen := [column for column in possible if evidence[column] == "matches"]:
        return the_only([column for column in chosen if column in suffixed] or chosen)

    groups = [column for column in suffixed if _may_be_groups(stored.read(column), labels)]
    for preferred in (suffixed, [column for column in likely if column in named]):
        if chosen := [column for column in preferred if column not in groups]:
            return the_only(chosen)

    for column in groups:
        if labels.count_known(values := stored.read(column)) == len(_distinct_texts(values)):
            evidence[column] = "ambiguous"
    if ambiguous := [column for column in named if evidence.get(column) == "ambiguous"]:
        raise InputError(
            f"Column {quoted(stored.column_name(ambiguous[0]))} of {table.name} may hold node ids, "
            f"or be data that only resembles those of {labels.nodes.name}.",
            "rename it to id if it does; otherwise add a column of ids with that name",
        )
    return indexes[0] if indexes else None


def _may_be_ids(sample: list[Any]) -> bool:
    """Return whether the values are mostly distinct, and are text or whole numbers."""
    is_scalar = all(
        isinstance(value, str | int | float) and not isinstance(value, bool) for value in sample
    )
    has_fractions = any(_FRACTION.fullmatch(str(value)) for value in sample)
    return is_scalar and not has_fractions and mostly_distinct(sample, _MOST)


def _may_be_groups(values: Column, labels: LabelTable) -> bool:
    """Return whether a column such as shop_id repeats, in a table that needs no ids."""
    return len(values) == labels.row_count and len(_distinct_texts(values)) < len(values)


def _compare_with_ids(
    table: Table, column: int, labels: LabelTable
) -> Literal["matches", "ambiguous", "differs"]:
    """Say how well a column's values agree with the ids of the node table."""
    name, values = table.columns[column], table.read(column)
    if names.is_index(name) and _is_only_an_index(values, labels):
        return "differs"
    values, _ = labels.respell_ids(values)
    distinct = _distinct_texts(values)
    # A graph may have more nodes than labels, and then this table may have more ids too.
    known, expected = labels.count_known(distinct), min(len(distinct), len(labels.distinct_ids))
    is_unique = len(distinct) == len(values)
    is_first = all(map(names.is_index, table.columns[:column]))
    if is_unique and known == expected:
        # A feature such as a rank has the same values as ids that count up.
        has_id_name = names.is_index(name) or _ENDS_IN_ID.search(name)
        return "matches" if has_id_name or not _is_a_range(distinct) else "ambiguous"
    if is_unique and is_first and _is_a_range(distinct):
        return "ambiguous"
    is_mostly_known = known > (_MOST if is_first else _NEARLY_ALL) * expected
    is_nearly_unique = len(distinct) > _NEARLY_ALL * len(values)
    return "ambiguous" if is_mostly_known and is_nearly_unique else "differs"


def _is_a_range(distinct: Arrow) -> bool:
    """Return whether these are three or more consecutive integers, in any order."""
    try:
        numbers = arrays.to_numpy(distinct.cast("int64"))
    except (ValueError, TypeError):
        return False
    return len(numbers) > 2 and int(numbers.max()) - int(numbers.min()) == len(numbers) - 1


def _counts_rows(values: Column) -> bool:
    return arrays.to_text(values).equals(arrays.to_text(np.arange(len(values))))


def _is_only_an_index(index: Column, labels: LabelTable) -> bool:
    """Return whether an index counts the rows, or is left from the frame that held the labels."""
    if _counts_rows(index):
        return True
    leftover = labels.leftover_index
    return leftover is not None and canonical_texts(index).equals(leftover)


def _is_reordered_leftover(index: Column, labels: LabelTable) -> bool:
    """Return whether an index has the values of the node table's leftover index, in other rows."""
    from pyarrow import compute

    leftover, texts = labels.leftover_index, canonical_texts(index)
    if (
        leftover is None
        or _counts_rows(leftover)
        or texts.equals(canonical_texts(labels.row_ids()))
    ):
        return False
    return compute.is_in(texts, leftover).true_count >= min(len(texts), len(leftover))

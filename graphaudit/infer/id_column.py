"""Which column of a table of splits or features says which node a row is about."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from graphaudit.errors import InputError, quoted
from graphaudit.infer import respelling
from graphaudit.infer.columns import matching, mostly_distinct, only
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Arrow, Column
from graphaudit.model import names
from graphaudit.model.dataset import NodeTable
from graphaudit.model.id_equality import canonical_texts
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions

_ENDS_IN_ID = re.compile(r"[\W_](id|ID)$|[a-z](Id|ID)$")
_FRACTION = re.compile(r"[-+]?\d*[.,]\d*[1-9]\d*([eE][-+]?\d+)?")


@dataclass(frozen=True, eq=False)
class LabelTable:
    """What a table of splits or features is read against."""

    id_title: str | None
    label_title: str | None
    nodes: NodeTable
    options: ReadOptions

    def count_rows(self) -> int:
        return self.nodes.exact_rows

    @cached_property
    def ids(self) -> Arrow:
        nodes = self.nodes
        if nodes.id is None:
            return _comparable(np.arange(self.count_rows()))
        ends = [nodes.id, nodes.other_end[0]] if nodes.other_end else [nodes.id]
        return _comparable(arrays.concatenate(list(map(nodes.table.read, ends))))

    @cached_property
    def leftover_index(self) -> Arrow | None:
        """The table's row index, where that is not its ids."""
        nodes, table = self.nodes, self.nodes.table
        if nodes.other_end or table.is_on_spark:
            return None
        others = [at for at in range(len(table.columns)) if at not in nodes.roles.values()]
        indexes = [at for at in others if names.is_index(table.columns[at])]
        if not indexes:
            return None
        index = canonical_texts(table.read(indexes[0]))
        return None if index.equals(canonical_texts(self.row_ids())) else index

    def row_ids(self) -> Column:
        nodes = self.nodes
        return np.arange(self.count_rows()) if nodes.id is None else nodes.table.read(nodes.id)

    def as_asked(self, ids: Column) -> tuple[Column, Array]:
        """The ids under --id-case and --skip-id, and the rows that they come from."""
        rows = np.arange(len(ids))
        whole = Table.of("ids", {"id": ids, "row": rows})
        table = respelling.as_asked(whole, [0], self.options)
        return (ids, rows) if table is whole else (table.read(0), arrays.to_numpy(table.read(1)))

    def count_known(self, column: Column) -> int:
        """How many of the distinct values are ids of the label table."""
        from pyarrow import compute

        return compute.is_in(_comparable(self.as_asked(column)[0]), self.ids).true_count


def _comparable(column: Column) -> Arrow:
    return canonical_texts(column).unique()


def id_column(table: Table, free: list[int], likely: list[int], labels: LabelTable) -> int | None:
    """One of the `free` columns: by its name, by its values, a `likely` one, or the row index."""
    columns = table.columns
    indexes = [at for at in free if names.is_index(columns[at])]
    titled = [at for at in free if at not in indexes]

    def one_of(found: list[int]) -> int:
        return only(table.name, columns, found, "node id", "the title id")

    for spellings in ([names.key(labels.id_title)] if labels.id_title else [], names.SIDE_IDS):
        if found := [at for at in matching(columns, spellings) if at in titled]:
            return one_of(found)
    possible = [at for at in free if _may_be_ids(table.sample(at))]
    suffixed = [at for at in possible if _ENDS_IN_ID.search(columns[at])]
    evidence = {at: _evidence(table, at, labels) for at in possible}
    if fitting := [at for at in possible if evidence[at] == "fits"]:
        return one_of([at for at in fitting if at in suffixed] or fitting)
    groups = [at for at in suffixed if _may_be_groups(table.read(at), labels)]
    for candidates in (suffixed, [at for at in likely if at in titled]):
        if found := [at for at in candidates if at not in groups]:
            return one_of(found)
    for at in groups:
        if labels.count_known(column := table.read(at)) == len(_comparable(column)):
            evidence[at] = "doubtful"
    if doubtful := [at for at in titled if evidence.get(at) == "doubtful"]:
        raise InputError(
            f"Column {quoted(table.title(doubtful[0]))} of {table.name} may hold node ids, "
            f"or be data that only resembles those of {labels.nodes.name}.",
            "give it the title id if it does; otherwise add a column of ids with that title",
        )
    return indexes[0] if indexes else None


def _may_be_ids(sample: list[Any]) -> bool:
    is_plain = all(
        isinstance(value, str | int | float) and not isinstance(value, bool) for value in sample
    )
    has_fractions = any(_FRACTION.fullmatch(str(value)) for value in sample)
    return is_plain and not has_fractions and mostly_distinct(sample, 0.5)


def _may_be_groups(column: Column, labels: LabelTable) -> bool:
    """Whether a column such as shop_id repeats, in a table that can go by row without it."""
    return len(column) == labels.count_rows() and len(_comparable(column)) < len(column)


def _evidence(table: Table, at: int, labels: LabelTable) -> str | None:
    """Whether a column "fits" the label table's ids, is "doubtful", or is something else."""
    column = table.read(at)
    if names.is_index(table.columns[at]) and (_counts_rows(column) or _is_leftover(column, labels)):
        return None
    column, _ = labels.as_asked(column)
    values = _comparable(column)
    known, most = labels.count_known(values), min(len(values), len(labels.ids))
    is_distinct = len(values) == len(column)
    # A graph may have more nodes than labels, and then so may this table.
    leads = all(map(names.is_index, table.columns[:at]))
    if is_distinct and known == most:
        is_titled = names.is_index(table.columns[at]) or _ENDS_IN_ID.search(table.columns[at])
        # A feature such as a rank has the values of ids that count up.
        return "fits" if is_titled or not _is_a_range(values) else "doubtful"
    if is_distinct and leads and _is_a_range(values):
        return "doubtful"
    mostly_known = known > (0.5 if leads else 0.9) * most
    return "doubtful" if mostly_known and len(values) > 0.9 * len(column) else None


def _is_a_range(values: Arrow) -> bool:
    try:
        numbers = arrays.to_numpy(values.cast("int64"))
    except (ValueError, TypeError):
        return False
    return len(numbers) > 2 and int(numbers.max()) - int(numbers.min()) == len(numbers) - 1


def _counts_rows(column: Column) -> bool:
    return arrays.to_text(column).equals(arrays.to_text(np.arange(len(column))))


def _is_leftover(index: Column, labels: LabelTable) -> bool:
    """Whether both tables were cut from one frame, and still have its rows in one order."""
    return labels.leftover_index is not None and canonical_texts(index).equals(
        labels.leftover_index
    )


def _may_be_leftover(index: Column, labels: LabelTable) -> bool:
    """Whether it has the values of the label table's leftover index, in other rows."""
    from pyarrow import compute

    leftover, texts = labels.leftover_index, canonical_texts(index)
    if (
        leftover is None
        or _counts_rows(leftover)
        or texts.equals(canonical_texts(labels.row_ids()))
    ):
        return False
    return compute.is_in(texts, leftover).true_count >= min(len(texts), len(leftover))


def ids_in(table: Table, at: int, pieces: Sequence[Column], labels: LabelTable) -> Column | None:
    """The ids; None for a nameless index that only follows the label rows."""
    ids = arrays.concatenate(pieces)
    if not names.is_index(table.columns[at]):
        return ids
    if len(ids) == labels.count_rows() and (_counts_rows(ids) or _is_leftover(ids, labels)):
        return None
    if _may_be_leftover(ids, labels):
        raise InputError(
            f"The index of {table.name} may hold node ids, or refer to the index of "
            f"{labels.nodes.name}, which is not its ids.",
            "give the index the title id if it holds ids; otherwise add a column with that title",
        )
    return ids

"""The rows of a node table, with clean ids and one label each."""

from collections.abc import Callable, Iterator
from functools import partial

from msgspec import Struct

from graphaudit.clean.ids import clean_ids
from graphaudit.clean.label_columns import single_labels
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Column, Ids
from graphaudit.model.table import Part, Where
from graphaudit.model.tables import NodeTable


class NodeRows(Struct, frozen=True, eq=False):
    ids: Ids | None  # None: row i is node i
    labels: Column
    where: Where


def _of_both_ends(ends: list[Column]) -> Column:
    """Integers beside floats are floats, even where nulls keep them out of NumPy."""
    if any(arrays.is_numpy(end) and end.dtype.kind == "f" for end in ends):
        ends = list(map(_widened, ends))
    return arrays.concatenate(ends)


def _widened(labels: Column) -> Column:
    if arrays.is_numpy(labels) or not str(labels.type).startswith(("int", "uint")):
        return labels
    return labels.to_numpy(zero_copy_only=False)  # floats, with NaN for null


def node_rows(nodes: NodeTable) -> Iterator[Callable[[], NodeRows]]:
    """In parts. Edge rows give their sources, and then their targets."""
    roles = nodes.roles

    def clean(part: Part) -> NodeRows:
        batch = part()
        cells, where = dict(zip(roles, batch.columns, strict=True)), batch.where
        labels = cells["label"] if nodes.has_sets else single_labels(cells["label"], where)
        if "id" not in cells:
            return NodeRows(None, labels, where)
        ids = clean_ids(cells["id"], where)
        if "other_id" not in cells:
            return NodeRows(ids, labels, where)
        return NodeRows(
            arrays.concatenate([ids, clean_ids(cells["other_id"], where)]),
            _of_both_ends([labels, single_labels(cells["other_label"], where)]),
            lambda row: where(row % len(ids)),
        )

    return (partial(clean, part) for part in nodes.table.parts(list(roles.values())))

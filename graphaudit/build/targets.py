"""Reading the rows of a node table, and building each node's class, value or set of labels."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from msgspec import Struct

from graphaudit import budget, footprint, limits
from graphaudit.build.ids import clean_ids
from graphaudit.build.labels import encode_labels, factorize, has_equal_binned_values
from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays, bits, parallel
from graphaudit.kernels.hashing import HashTable, fingerprints, scramble
from graphaudit.kernels.runs import distinct_pairs
from graphaudit.kernels.types import Array, Column, Ids
from graphaudit.model.dataset import NodeTable
from graphaudit.model.table import Part, RowLocator
from graphaudit.model.targets import UNLABELLED, Classification, MultiLabel, Regression, Target
from graphaudit.options import ReadOptions


class NodeRows(Struct, frozen=True, eq=False):
    """A batch of rows of the node table, with clean ids."""

    ids: Ids | None  # None: row i is node i
    labels: Column
    where: RowLocator


def read_node_rows(nodes: NodeTable) -> list[NodeRows]:
    """Read all batches. Labels on the edge rows repeat for every edge, so they are deduplicated."""
    if nodes.target_columns:
        return list(_drop_duplicates(node_row_readers(nodes)))
    return list(parallel.ordered_map(lambda read: read(), node_row_readers(nodes)))


def node_row_readers(nodes: NodeTable) -> Iterator[Callable[[], NodeRows]]:
    """Return a function for each batch that reads it. Edge rows give sources, and then targets."""
    if nodes.by_row:
        nodes.table.require_row_order()
    roles = nodes.roles

    def read(part: Part) -> NodeRows:
        batch = part()
        columns, where = dict(zip(roles, batch.columns, strict=True)), batch.where
        labels = (
            columns["label"] if nodes.is_multilabel else _scalar_labels(columns["label"], where)
        )
        if "id" not in columns:
            return NodeRows(None, labels, where)
        ids = clean_ids(columns["id"], where)
        if "other_id" not in columns:
            return NodeRows(ids, labels, where)
        return NodeRows(
            arrays.concatenate([ids, clean_ids(columns["other_id"], where)]),
            _concatenate_labels([labels, _scalar_labels(columns["other_label"], where)]),
            lambda row: where(row % len(ids)),
        )

    return (partial(read, part) for part in nodes.table.parts(list(roles.values())))


def _scalar_labels(column: Column, where: RowLocator) -> Column:
    """Return one value for each row, from scalar labels, one-hot rows or lists of one item."""
    column = column if arrays.is_numpy(column) and column.ndim == 2 else arrays.plain(column)
    if not arrays.is_numpy(column):
        if hasattr(column, "value_lengths"):
            return _scalars_from_lists(column, where)
        if str(column.type) not in ("halffloat", "float", "double"):
            return column
        return column.cast("float64").to_numpy(zero_copy_only=False)  # with NaN for null
    if column.ndim == 1:
        return column.astype(np.float64, copy=False) if column.dtype.kind == "f" else column
    if column.dtype.kind not in "biuf":
        raise _several_labels_error(where(0), column[0].tolist())
    ones = column == 1
    not_one_hot = ((column != 0) & ~ones & ~np.isnan(column)).any(axis=1) | (ones.sum(axis=1) > 1)
    if (row := arrays.first_true(not_one_hot)) is not None:
        raise _several_labels_error(where(row), column[row].tolist())
    return np.where(ones.any(axis=1), ones.argmax(axis=1), np.nan)


def _scalars_from_lists(column: Column, where: RowLocator) -> Column:
    lists = arrays.python_values(column)
    if all(len(labels or ()) <= 1 for labels in lists):
        return arrays.to_column([labels[0] if labels else None for labels in lists])
    try:
        return _scalar_labels(arrays.lists_to_matrix(column), where)
    except ValueError:
        row = next(row for row, labels in enumerate(lists) if len(labels or ()) > 1)
        raise _several_labels_error(where(row), lists[row]) from None


def _several_labels_error(location: str, value: object) -> InputError:
    return InputError(
        f"{location} gives a node several labels ({quoted(value)}).",
        "give --label-type multi for multi-label data",
    )


def _concatenate_labels(columns: list[Column]) -> Column:
    """Concatenate columns. If one has floats, nullable integers become floats and not text."""
    if any(arrays.is_numpy(column) and column.dtype.kind == "f" for column in columns):
        columns = list(map(_integers_to_numpy, columns))
    return arrays.concatenate(columns)


def _integers_to_numpy(labels: Column) -> Column:
    if arrays.is_numpy(labels) or not str(labels.type).startswith(("int", "uint")):
        return labels
    return labels.to_numpy(zero_copy_only=False)  # floats, with NaN for null


def _drop_duplicates(readers: Iterator[Callable[[], NodeRows]]) -> Iterator[NodeRows]:
    """Yield each batch with only the first row of each pair of an id and a label."""
    seen = HashTable(2)

    def read_unseen(read: Callable[[], NodeRows]) -> tuple[NodeRows, Array, Array]:
        batch, rows, keys = read(), [], []
        for block in parallel.blocks(len(batch.labels)) or [slice(0, 0)]:
            hashes = _hash_pairs(batch.ids[block], batch.labels[block])  # type: ignore[index]
            unseen = np.flatnonzero(seen.find(hashes) < 0)
            rows.append(unseen + block.start)
            keys.append(hashes.take(unseen, axis=0))
        return batch, np.concatenate(rows), np.concatenate(keys)

    for batch, rows, keys in parallel.ordered_map(read_unseen, readers):
        yield _take_rows(batch, rows.take(np.sort(seen.add(keys)[1])))


def _take_rows(batch: NodeRows, rows: Array) -> NodeRows:
    ids, where = None if batch.ids is None else arrays.take(batch.ids, rows), batch.where
    return NodeRows(ids, arrays.take(batch.labels, rows), lambda row: where(int(rows[row])))


def _hash_pairs(ids: Column, labels: Column) -> Array:
    """Return a 128-bit key for each pair of an id and a label, as two columns of uint64."""
    node, label = _to_uint64(ids), _to_uint64(labels)
    second = label[:, -1] + node[:, 1] if node.shape[1] > 1 else label[:, -1]
    return np.column_stack([scramble(node[:, 0] ^ scramble(label[:, 0])), second])


def _to_uint64(column: Column) -> Array:
    """Return the bits of numbers as one column, or the fingerprints of text as two."""
    if arrays.is_numpy(column):
        dtype = np.float64 if column.dtype.kind == "f" else np.int64
        return column.astype(dtype, copy=False).view(np.uint64)[:, None]
    texts = arrays.to_text(column)
    return fingerprints(texts.fill_null("") if texts.null_count else texts)


class SingleLabels:
    """An encoded column of classes or regression targets. `row_nodes` has the node of each row."""

    def __init__(
        self, table: NodeTable, column: Column, row_nodes: Array, nodes: int, options: ReadOptions
    ) -> None:
        self._values, self._codes = values, codes = factorize(table.name, column)
        self._is_typed_text = table.table.delimiter is None and arrays.is_text(column)
        if nodes != len(row_nodes):
            row_nodes, codes = distinct_pairs(row_nodes, codes)
        encoding = encode_labels(table, values, np.bincount(codes, minlength=len(values)), options)
        if has_equal_binned_values(encoding, np.arange(len(values))):  # count each node only once
            labelled = np.flatnonzero(encoding.labels.take(codes) != UNLABELLED)
            _, first_rows = np.unique(row_nodes.take(labelled), return_index=True)
            counts = np.bincount(codes.take(labelled[first_rows]), minlength=len(values))
            encoding = encode_labels(table, values, counts, options)
        self._encoding, self.notes = encoding, encoding.notes

    def target(self, ids: Ids, row_nodes: Array, batches: list[NodeRows]) -> Target:
        """Return the class or regression target of each of the nodes `ids`."""
        encoding, spellings = self._encoding, None
        per_node = partial(self._per_node, ids=ids, row_nodes=row_nodes, batches=batches)
        labels = per_node(encoding.labels, UNLABELLED)
        values = None if encoding.targets is None else per_node(encoding.targets, np.nan)
        if values is not None and not encoding.classes:
            return Regression(values)
        if self._is_typed_text:
            classes, first_values = np.unique(encoding.labels, return_index=True)
            spellings = tuple(self._values[first_values[classes != UNLABELLED]])
        return Classification(labels, encoding.classes, spellings, values)

    def _per_node(
        self, per_value: Array, fill: float, ids: Ids, row_nodes: Array, batches: list[NodeRows]
    ) -> Array:
        """Return each node's entry of `per_value`. The labelled rows of a node must agree."""
        values, codes = self._values, self._codes
        is_labelled = self._encoding.labels.take(codes) != UNLABELLED
        rows = slice(None) if is_labelled.all() else np.flatnonzero(is_labelled)
        per_node, per_row = np.full(len(ids), fill, per_value.dtype), per_value.take(codes[rows])
        per_node[row_nodes[rows]] = per_row
        if (conflict := arrays.first_true(per_node.take(row_nodes[rows]) != per_row)) is not None:
            row = int(np.flatnonzero(is_labelled)[conflict])
            last_row = np.flatnonzero(is_labelled & (row_nodes == row_nodes[row]))[-1]
            pair = values[codes[row]], values[codes[last_row]]
            raise conflicting_labels_error(_locate(batches, row), ids[int(row_nodes[row])], *pair)
        return per_node


def _locate(batches: list[NodeRows], row: int) -> str:
    """Return the location in the file of a row that is counted across all batches."""
    for batch in batches:
        if row < len(batch.labels):
            break
        row -= len(batch.labels)
    return batch.where(row)


def conflicting_labels_error(
    location: str, node: object, label: object, other: object
) -> InputError:
    return InputError(
        f"{location} gives node {quoted(node)} the label {quoted(label)}, but it also has "
        f"{quoted(other)}.",
        "keep one label per node, or check --id-col; for multi-label data give --label-type multi",
    )


_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)\"""")


def build_multi_label(
    table: NodeTable, column: Column, row_nodes: Array, node_count: int, options: ReadOptions
) -> MultiLabel:
    """Return each node's set of labels. `row_nodes` has the node of each row of `column`."""
    if arrays.is_numpy(column) and column.ndim == 2:
        return _from_indicator_matrix(table, column, row_nodes, node_count)
    if arrays.is_text(column):
        cells, codes = factorize(table.name, column)
        delimiter = _detect_delimiter(cells.tolist())
        lists = [_split_cell(cell, delimiter) for cell in cells]
        if (matrix := _parse_indicator_matrix(lists)) is not None:
            return _from_indicator_matrix(table, matrix[codes], row_nodes, node_count)
        import pyarrow as pa

        column = arrays.take(pa.array(lists, pa.list_(pa.string())), codes)
    rows, values, codes = _flatten(table.name, column)
    as_classes = replace(options, label_type="classes", bins=None)
    encoding = encode_labels(table, values, np.bincount(codes, minlength=len(values)), as_classes)
    _check_label_count(table.name, len(encoding.classes))
    labels = encoding.labels.take(codes).astype(np.int64)
    is_labelled, shape = labels != UNLABELLED, (node_count, len(encoding.classes))
    return MultiLabel(
        encoding.classes, bits.from_pairs(row_nodes[rows[is_labelled]], labels[is_labelled], shape)
    )


def _check_label_count(name: str, labels: int) -> None:
    if labels > limits.SET_LABELS:
        raise InputError(
            f"{name} has {labels:,} different labels, over the multi-label limit of "
            f"{limits.SET_LABELS:,}.",
            "drop the rarest labels, or check --label-col",
        )


def _from_indicator_matrix(
    table: NodeTable, matrix: Array, row_nodes: Array, node_count: int
) -> MultiLabel:
    _check_label_count(table.name, width := matrix.shape[1])
    ones = matrix == 1
    if np.count_nonzero(matrix) > np.count_nonzero(ones):
        is_invalid = ((matrix != 0) & ~ones & (matrix == matrix)).any(axis=1)  # NaN counts as 0
        if (row := arrays.first_true(is_invalid)) is not None:
            raise InputError(
                f"{table.name}, row {row + 1}, has {quoted(matrix[row].tolist())} as its labels.",
                "give a 0 or a 1 for each label, or lists of labels",
            )
    bitsets = bits.packed(ones)
    if not np.array_equal(row_nodes, np.arange(node_count)):
        rows, bitsets = bitsets, np.zeros((node_count, bitsets.shape[1]), bitsets.dtype)
        np.bitwise_or.at(bitsets, row_nodes, rows)
    return MultiLabel(table.class_names or tuple(map(str, range(width))), bitsets)


def _flatten(name: str, column: Any) -> tuple[Array, Array, Array]:
    """Flatten lists of labels, and return each entry's row, the distinct values, and the codes."""
    if not hasattr(column, "value_lengths"):
        return np.arange(len(column)), *factorize(name, column)
    lengths = arrays.list_lengths(column)
    budget.claim(footprint.MULTI_LABEL_ENTRY * int(lengths.sum()), f"Reading the labels of {name}")
    return np.arange(len(column)).repeat(lengths), *factorize(name, arrays.plain(column.flatten()))


def _parse_indicator_matrix(lists: list[list[str]]) -> Array | None:
    """Return cells such as [0, 1, 1] as a matrix, or None if they could all be sets of labels."""
    rows = [[word.strip().rstrip(".") for word in row if word.strip()] for row in lists]
    width = max(map(len, rows), default=0)
    is_matrix = all(len(row) in (0, width) and set(row) <= {"0", "1", "0.0", "1.0"} for row in rows)
    if not is_matrix or all(len(set(row)) == len(row) for row in rows):
        return None
    return np.array([row or ["0"] * width for row in rows], float)


def _detect_delimiter(cells: list[str]) -> str | None:
    """Choose one delimiter for the whole column, so that labels may contain the others."""
    text = "\n".join(cells)
    spaces = " " if re.fullmatch(r"[-.\d\s\[\](){}]*", text) else None  # only for numbers
    # AC/DC is one label. A slash or a plus is a delimiter only if the parts recur in combinations.
    recurring = [sep for sep in "/+" if len(set(sep.join(cells).split(sep))) < len(cells) - 1]
    return next((sep for sep in (*";|,", *recurring) if sep in text), spaces)


def _split_cell(cell: str, delimiter: str | None) -> list[str]:
    """Return the labels in a cell, which may be written as a Python list, tuple or set."""
    cell = re.sub(r"^(frozen)?set\((.*)\)$", r"\2", cell.strip())
    if cell[:1] + cell[-1:] in ("[]", "{}", "()"):
        if quoted_labels := _QUOTED.findall(cell):
            return [single or double for single, double in quoted_labels]
        cell = cell[1:-1]
    return cell.split(delimiter) if delimiter else [cell]

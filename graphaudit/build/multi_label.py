"""Building a multi-label target from a 0/1 matrix, lists, delimited text or repeated rows."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from graphaudit import budget, footprint, limits
from graphaudit.build.labels import encode_labels, factorize
from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays, bits
from graphaudit.kernels.types import Array, Column
from graphaudit.model.dataset import NodeTable
from graphaudit.model.targets import UNLABELLED, MultiLabel
from graphaudit.options import ReadOptions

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
        encoding.classes, bits.of_pairs(row_nodes[rows[is_labelled]], labels[is_labelled], shape)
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

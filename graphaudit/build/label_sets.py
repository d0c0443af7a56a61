"""Several labels a node: from a 0/1 matrix, lists, delimited cells or repeated rows."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from graphaudit import budget, footprint, limits
from graphaudit.build.labels import distinct, interpret
from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays, bits
from graphaudit.kernels.types import Array, Column
from graphaudit.model.dataset import NodeTable
from graphaudit.model.targets import UNLABELLED, MultiLabel
from graphaudit.options import ReadOptions

_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)\"""")


def label_sets(
    table: NodeTable, column: Column, nodes: Array, count: int, options: ReadOptions
) -> MultiLabel:
    """`nodes` has the node of each row, and `count` is the number of nodes."""
    if arrays.is_numpy(column) and column.ndim == 2:
        return _of_matrix(table, column, nodes, count)
    if arrays.is_text(column):
        cells, codes = distinct(table.name, column)
        mark = _delimiter(cells.tolist())
        lists = [_split(cell, mark) for cell in cells]
        if (matrix := _as_matrix(lists)) is not None:
            return _of_matrix(table, matrix[codes], nodes, count)
        import pyarrow as pa

        column = arrays.take(pa.array(lists, pa.list_(pa.string())), codes)
    rows, values, codes = _tokens(table.name, column)
    as_classes = replace(options, label_type="classes", bins=None)
    meaning = interpret(table, values, np.bincount(codes, minlength=len(values)), as_classes)
    _check_count(table.name, len(meaning.classes))
    labels = meaning.labels.take(codes).astype(np.int64)
    known, shape = labels != UNLABELLED, (count, len(meaning.classes))
    return MultiLabel(meaning.classes, bits.of_pairs(nodes[rows[known]], labels[known], shape))


def _check_count(name: str, labels: int) -> None:
    if labels > limits.SET_LABELS:
        raise InputError(
            f"{name} has {labels:,} different labels, and sets take at most {limits.SET_LABELS:,}.",
            "drop the rarest, or check --label-col",
        )


def _of_matrix(table: NodeTable, matrix: Array, nodes: Array, count: int) -> MultiLabel:
    _check_count(table.name, width := matrix.shape[1])
    ones = matrix == 1
    if np.count_nonzero(matrix) > np.count_nonzero(ones):
        odd = ((matrix != 0) & ~ones & (matrix == matrix)).any(axis=1)  # NaN is no label
        if (row := arrays.first_true(odd)) is not None:
            raise InputError(
                f"{table.name}, row {row + 1}, has {quoted(matrix[row].tolist())} as its labels.",
                "give a 0 or a 1 for each label, or lists of labels",
            )
    words = bits.packed(ones)
    if not np.array_equal(nodes, np.arange(count)):
        rows, words = words, np.zeros((count, words.shape[1]), words.dtype)
        np.bitwise_or.at(words, nodes, rows)
    return MultiLabel(table.class_names or tuple(map(str, range(width))), words)


def _tokens(name: str, column: Any) -> tuple[Array, Array, Array]:
    """Each single label's row, the distinct ones, and each one's index into those."""
    if not hasattr(column, "value_lengths"):
        return np.arange(len(column)), *distinct(name, column)
    lengths = arrays.list_lengths(column)
    budget.claim(footprint.MULTI_LABEL_ENTRY * int(lengths.sum()), f"Reading the labels of {name}")
    return np.arange(len(column)).repeat(lengths), *distinct(name, arrays.plain(column.flatten()))


def _as_matrix(lists: list[list[str]]) -> Array | None:
    """Cells such as [0, 1, 1]. Only one that repeats a value cannot be a set."""
    rows = [[word.strip().rstrip(".") for word in row if word.strip()] for row in lists]
    width = max(map(len, rows), default=0)
    is_even = all(len(row) in (0, width) and set(row) <= {"0", "1", "0.0", "1.0"} for row in rows)
    if not is_even or all(len(set(row)) == len(row) for row in rows):
        return None
    return np.array([row or ["0"] * width for row in rows], float)


def _delimiter(cells: list[str]) -> str | None:
    """One for the whole column, so that a comma may stand in a label. Spaces part only numbers."""
    whole = "\n".join(cells)
    spaces = " " if re.fullmatch(r"[-.\d\s\[\](){}]*", whole) else None
    # AC/DC is one label; a slash or a plus parts labels only if the parts come in many mixtures.
    mixing = [mark for mark in "/+" if len(set(mark.join(cells).split(mark))) < len(cells) - 1]
    return next((mark for mark in (*";|,", *mixing) if mark in whole), spaces)


def _split(cell: str, mark: str | None) -> list[str]:
    cell = re.sub(r"^(frozen)?set\((.*)\)$", r"\2", cell.strip())
    if cell[:1] + cell[-1:] in ("[]", "{}", "()"):
        if found := _QUOTED.findall(cell):
            return [single or double for single, double in found]
        cell = cell[1:-1]
    return cell.split(mark) if mark else [cell]
